"""Classification and regression. Each answers for itself what a prediction means, and how wrong it is."""

from dataclasses import dataclass, replace
from typing import Annotated, Any, ClassVar, Literal, TypeAlias

import numpy as np

from .._arrays import Array, Mask, Positions, block_spans
from .per_row import Each, PerRow

Task = Literal["classification", "regression"]


@dataclass(frozen=True)
class Classes(PerRow):
    """A classifier's classes, in the order of its outputs, and each row's class. A prediction is a class code."""

    values: Array
    names: tuple[str, ...]
    codes: Annotated[Array, Each()]  # (N,) int32; -1 without a label that the model knows
    first_new: int | None = None  # the classes from this one on came later, and the model has no output for them
    task: ClassVar[Literal["classification"]] = "classification"
    missing: ClassVar[float] = -1

    @property
    def known(self) -> Mask:
        return self.codes >= 0

    @property
    def cells(self) -> Array:
        """The array that an edit changes, with a value for each row."""
        return self.codes

    def with_cells(self, cells: Array) -> "Classes":
        return replace(self, codes=cells)

    def with_classes(self, new: list[Any]) -> "Classes":
        every = [*self.values.tolist(), *new]
        is_mixed = len({isinstance(value, str) for value in every}) > 1 or self.values.dtype in (object, bool)
        names = (*self.names, *(str(int(each) if isinstance(each, float) else each) for each in new))
        values = np.array(every, object if is_mixed else None)
        return self._with(values=values, names=names, first_new=self.model_count)

    def renamed(self, code: int, label: Any) -> "Classes":
        values, names = self.values.tolist(), list(self.names)
        values[code], names[code] = label, str(label)
        is_mixed = len({isinstance(value, str) for value in values}) > 1
        return self._with(values=np.array(values, object if is_mixed else None), names=tuple(names))

    @property
    def model_count(self) -> int:
        """How many of the classes the view was made with."""
        return len(self.names) if self.first_new is None else self.first_new

    def decode(self, predicted: Array) -> Array:
        """The labels with these codes, and None for -1 or NaN."""
        codes = np.nan_to_num(predicted, nan=-1).astype(np.intp)
        if self.first_new and ((codes >= 0) & (codes < self.first_new)).all():  # in their own type, whatever came later
            return np.array(self.values[: self.first_new].tolist())[codes]
        return self.values[codes] if (codes >= 0).all() else np.array([*self.values.tolist(), None], object)[codes]

    def truth(self, rows: Positions) -> Array:
        return self.decode(self.codes[rows])

    def own(self, predicted: Array) -> Array:
        """Each row's label, or without one its prediction."""
        return np.where(self.known, self.codes, np.maximum(predicted, 0))

    def correct(self, predicted: Array) -> Mask:
        return predicted == self.codes

    def errors(self, predicted: Array) -> Array:
        """1 for a mistake and 0 for none; NaN without a label or a prediction."""
        return np.where(self.known & (predicted >= 0), predicted != self.codes, np.nan)

    def margins(self, scores: Array, predicted: Array) -> Array:
        """The lead of each row's `own` class over the best other."""
        own = self.own(predicted)
        margins = class_margins(scores, own)[0]
        margins[(margins == 0) & (own == predicted)] = 1e-30  # a tie belongs on the side of the class that won it
        return margins

    def score(self, predicted: Array, rows: Mask) -> dict[str, float]:
        return {"accuracy": float(np.mean((predicted == self.codes)[rows]))}

    def mix(self, predicted: Array, rows: Positions) -> dict[str, int]:
        """How many of the rows have each label, commonest first; each prediction, if no row has a label."""
        codes = (self.codes if self.known.any() else predicted)[rows]
        counts = np.bincount(codes[codes >= 0])
        return {self.names[code]: int(counts[code]) for code in np.argsort(-counts, kind="stable") if counts[code]}

    def disagree(self, decoded: list[Array]) -> Mask:
        """Which rows several models label differently."""
        return np.any([other != decoded[0] for other in decoded[1:]], axis=0)


@dataclass(frozen=True)
class Targets(PerRow):
    """A regressor's target for each row. A prediction is a value."""

    values: Annotated[Array, Each()]  # (N,) float64; NaN without one
    name: str
    names: ClassVar[tuple[str, ...]] = ()
    task: ClassVar[Literal["regression"]] = "regression"
    missing: ClassVar[float] = np.nan

    @property
    def known(self) -> Mask:
        return ~np.isnan(self.values)

    @property
    def cells(self) -> Array:
        return self.values

    def with_cells(self, cells: Array) -> "Targets":
        return replace(self, values=cells)

    def decode(self, predicted: Array) -> Array:
        return predicted.copy()

    def truth(self, rows: Positions) -> Array:
        return self.values[rows]

    def correct(self, predicted: Array) -> Mask:
        return np.zeros(len(predicted), bool)

    def errors(self, predicted: Array) -> Array:
        return np.abs(predicted - self.values)

    def margins(self, scores: Array, predicted: Array) -> Array:
        return -self.errors(predicted)

    def score(self, predicted: Array, rows: Mask) -> dict[str, float]:
        with np.errstate(over="ignore"):
            variance, error = self.values[rows].var(), np.mean((predicted[rows] - self.values[rows]) ** 2)
        return {"R²": float(1 - error / variance)} if variance > 0 else {}

    def mix(self, predicted: Array, rows: Positions) -> dict[str, int]:
        return {}

    def disagree(self, decoded: list[Array]) -> Mask:
        """Which rows get values that are over 5% of the range of all predictions apart."""
        return np.ptp(decoded, axis=0) > 0.05 * np.ptp(decoded)


Labels: TypeAlias = Classes | Targets


def class_margins(scores: Array, codes: Array) -> tuple[Array, Array]:
    """Each code's lead over the best other class, and that class. One column is the second class's lead of two.

    A class with no column trails by as much as the highest score leads.
    """
    if (is_new := codes >= max(2, scores.shape[1])).any():
        highest = (scores[:, 0] > 0).astype(np.intp) if scores.shape[1] == 1 else scores.argmax(axis=1)
        margins, rivals = class_margins(scores, np.where(is_new, highest, codes))
        return np.where(is_new, np.minimum(-margins, -1e-30), margins), np.where(is_new, highest, rivals)
    margins, rivals = scores[:, 0] * (2 * codes - 1), 1 - codes
    for span in block_spans(scores) if scores.shape[1] > 1 else ():
        block = scores[span].copy()
        rows = np.arange(len(block))
        margins[span], block[rows, codes[span]] = block[rows, codes[span]], -np.inf
        rivals[span] = block.argmax(axis=1)
        margins[span] -= block[rows, rivals[span]]
    return margins, rivals
