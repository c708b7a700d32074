"""Which rows judge the model. Every score asks here; js/state/judging.ts does the same where there is no kernel."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from .._arrays import Array, Mask, Positions, counted
from .dataset import Dataset

Side: TypeAlias = Literal["test", "train", "all"]
"""A side of the split; "all" in a view that was not told which rows the model trained on."""

MAY_BE_TRAINING = "may be training rows"


@dataclass(frozen=True, eq=False)
class Judges:
    """The rows that a score is measured on. They are all on one side of the split."""

    rows: Mask
    side: Side

    @property
    def count(self) -> int:
        return int(np.count_nonzero(self.rows))

    def __str__(self) -> str:
        if self.side == "all":
            return f"{counted(self.count, 'row')}, which {MAY_BE_TRAINING}"
        return counted(self.count, "held-out row" if self.side == "test" else "training row")


def scorable(dataset: Dataset, predicted: Array) -> Mask:
    """The rows that are kept, and have both a label and a prediction."""
    return dataset.kept & ~np.isnan(dataset.labels.errors(predicted))


def judges(dataset: Dataset, predicted: Array, within: Positions | None = None) -> Judges:
    """The held-out rows that can be scored. Only where there is none do the other rows stand in for them."""
    rows = scorable(dataset, predicted)
    if within is not None:
        chosen = np.zeros(dataset.count, bool)
        chosen[within] = True
        rows &= chosen
    if (held_out := rows & dataset.held_out).any():
        return Judges(held_out, "test")
    # Added rows count as held out, which says nothing about the rows that the view was made with.
    has_split = dataset.held_out[: dataset.first_added].any()
    return Judges(rows, "train" if has_split else "all")
