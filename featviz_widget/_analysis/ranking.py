"""What a search returns, and the checks that every search makes of its arguments."""

from dataclasses import dataclass
from numbers import Integral
from typing import Annotated, Any

import numpy as np
import pandas as pd

from .._arrays import Array, Mask, Positions, frozen, listed
from .._data.dataset import Dataset
from .._data.judging import name_rows
from .._data.per_row import Each
from .._errors import InputError
from .._models.model_output import ModelOutput
from .result import Result, RowNumbers


@dataclass(frozen=True, eq=False)
class Ranking(Result):
    """The rows that score highest, and every row's score.

    Attributes
    ----------
    indices : array of shape (k,)
        Row positions, strongest first.
    scores : array of shape (N,)
        Higher is stronger. NaN for a row that was not scored.
    likelier : array of shape (k,) or None
        For label issues, the likelier label of each row in `indices`.
    scope : str
        Which rows were scored, and at which epoch and layer.
    """

    indices: Annotated[Positions, RowNumbers()]
    scores: Annotated[Array, Each()]
    likelier: Array | None = None

    def __len__(self) -> int:
        return len(self.indices)

    def __repr__(self) -> str:
        scores = [float(f"{score:.3g}") for score in self.scores[self.indices[:6]]]
        likelier = "" if self.likelier is None else f", likelier [{listed(self.likelier)}]"
        return f"<Ranking of {len(self):,} among {self.scope}: indices [{listed(self.indices)}], " + (
            f"scoring [{listed(scores)}]{likelier}>"
        )

    def to_frame(self) -> pd.DataFrame:
        """The ranked rows, strongest first.

        Returns
        -------
        pandas.DataFrame
            The columns are "position", "score" and, for label issues, "likelier"; then each row's "label", and its
            own columns or text.
        """
        likelier = {} if self.likelier is None else {"likelier": self.likelier}
        ours = pd.DataFrame({"position": self.indices, "score": self.scores[self.indices], **likelier})
        return self._beside_rows(ours, self.indices)


def rank(scores: Array, k: int, dataset: Dataset, eligible: Mask | bool = True) -> Ranking:
    """The `k` highest scores among the `eligible` rows. A tie goes to the earlier row."""
    is_scored = ~np.isnan(scores)
    rows = np.flatnonzero(is_scored & eligible)
    if len(rows) > k:
        rows = rows[scores[rows] >= np.partition(scores[rows], -k)[-k]]
    order = np.argsort(-scores[rows], kind="stable")[:k]
    scope = name_rows(dataset, np.flatnonzero(is_scored))
    return Ranking(frozen(rows[order].astype(np.int64)), frozen(scores), scope=scope)


def parse_count(value: Any, name: str) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < 1:
        raise InputError(f"{name} must be a whole number, 1 or more, not {value!r}.")
    return int(value)


def chosen_rows(model_output: ModelOutput, within: Positions | None) -> Positions:
    """The drawn rows among `within`: at least one."""
    if within is not None and not len(within):
        raise InputError(
            "No row was chosen: the selection is empty, or nothing matches. Choose some rows, or analyse all."
        )
    rows = np.flatnonzero(model_output.drawn) if within is None else within[model_output.drawn[within]]
    if not len(rows):
        raise InputError("Every one of these rows gives NaN or infinity. Choose rows that are drawn.")
    return rows
