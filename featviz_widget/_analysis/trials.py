"""Changed rows that were run through the model, and that did not join the view."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from .._arrays import Array, counted
from .breakdown import written
from .tabular import Tabular


@dataclass(frozen=True, eq=False, repr=False)
class WhatIf(Tabular):
    """What the model makes of a row with some changes.

    Attributes
    ----------
    prediction : a label or a value
        Under the view's threshold, if it has one.
    probabilities : array of shape (K,), or None
        In the order of `classes`. None for a regression, or a model that gives none.
    classes : array of shape (K,), or None
        The model's, in its own order.
    coords : array of shape (dims,)
        Where the row would be drawn; NaN if the plot has no place for it.
    X
        The changed row, in X's kind of container.
    scope : str
        Which row was changed, and at which epoch.
    """

    prediction: Any
    probabilities: Array | None
    classes: Array | None
    coords: Array
    X: Any
    _lines: list[tuple[Any, Any, Any]]
    _verdicts: tuple[str, str]  # before and after

    @property
    def summary(self) -> str:
        """The prediction before and after, in a sentence."""
        return f"With these changes to {self.scope}, the prediction goes from {' to '.join(self._verdicts)}."

    def to_frame(self) -> pd.DataFrame:
        """The changes and their effect.

        Returns
        -------
        pandas.DataFrame
            What it "was" and is "now", for the "name" of each changed column, the prediction and each probability.
        """
        return pd.DataFrame(self._lines, columns=["name", "was", "now"], dtype=object)

    def __repr__(self) -> str:
        return f"<WhatIf: {self.summary}>"


@dataclass(frozen=True, eq=False, repr=False)
class Counterfactuals(Tabular):
    """The smallest plausible changes to a row that get another prediction. `len()` is how many were found.

    They say what would move the model, and not what would happen in the world.

    Attributes
    ----------
    X
        The changed rows, in X's kind of container, with the fewest changes first.
    changes : list of dict
        For each, from a column to its new value, as `what_if` takes them.
    predictions : array of shape (M,)
    probabilities : array of shape (M, K), or None
    coords : array of shape (M, dims)
    scope : str
        Which row they are for, and at which epoch.
    """

    X: Any
    changes: list[dict[Any, Any]]
    predictions: Array
    probabilities: Array | None
    coords: Array
    _described: list[str]
    _sizes: list[int]
    _confidence: Array | None
    _goal: str
    _limits: str  # what was searched

    def __len__(self) -> int:
        return len(self.changes)

    @property
    def summary(self) -> str:
        """How many were found, or that none was."""
        if not self.changes:
            return f"No counterfactual was found for {self.scope}: no {self._limits} that was tried gets {self._goal}."
        return f"{counted(len(self), 'way')} to get {self._goal} for {self.scope}, each checked by the model."

    def to_frame(self) -> pd.DataFrame:
        """The table.

        Returns
        -------
        pandas.DataFrame
            A line for each: its "changes" in words, how many columns or words are "changed", the "prediction" and,
            if the model gives one, that prediction's "probability".
        """
        table = pd.DataFrame({"changes": self._described, "changed": self._sizes, "prediction": self.predictions})
        return table if self._confidence is None else table.assign(probability=self._confidence)

    def __repr__(self) -> str:
        return "\n".join([f"<Counterfactuals: {self.summary}>", *self._described])


def differences(own: pd.DataFrame, changed: pd.DataFrame) -> list[list[tuple[Any, Any, Any]]]:
    """For each changed row: the name, the old value and the new of each cell that differs."""
    (before,), after = own.to_numpy(object), changed.to_numpy(object)
    return [
        [(name, was, now) for name, was, now in zip(own.columns, before, line, strict=True) if not _is_same(was, now)]
        for line in after
    ]


def _is_same(was: Any, now: Any) -> bool:
    gaps = [np.ndim(cell) == 0 and pd.isna(cell) for cell in (was, now)]
    return all(gaps) if any(gaps) else bool(np.array_equal(was, now) if np.ndim(was) else was == now)


def in_words(cells: list[tuple[Any, Any, Any]]) -> str:
    return "; ".join(
        f"{name} from {'a gap' if pd.isna(was) else written(was)} to {written(now)}" for name, was, now in cells
    )
