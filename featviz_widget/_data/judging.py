"""Which rows judge the model. Every score asks here; js/state/judging.ts does the same where there is no kernel."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from .._arrays import Array, Mask, Positions, counted
from .dataset import Dataset
from .tasks import Labels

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


def scorable(dataset: Dataset, predicted: Array, within: Positions | None = None) -> Mask:
    """The rows that are kept, and have both a label and a prediction."""
    labels = dataset.labels
    has_both = (
        labels.known & (predicted >= 0) if labels.task == "classification" else ~np.isnan(labels.errors(predicted))
    )
    rows = dataset.may_judge & has_both
    if within is not None:
        chosen = np.zeros(dataset.count, bool)
        chosen[within] = True
        rows &= chosen
    return rows


def judges(dataset: Dataset, predicted: Array, within: Positions | None = None) -> Judges:
    """The held-out rows that can be scored. Only where there is none do the other rows stand in for them."""
    rows = scorable(dataset, predicted, within)
    if (held_out := rows & dataset.held_out).any():
        return Judges(held_out, "test")
    return Judges(rows, "train" if dataset.has_split else "all")


def were_edited(dataset: Dataset, predicted: Array, within: Positions | None = None) -> bool:
    """Whether rows that judge were relabelled or dropped, so that the score on them as given must stand beside."""
    if not (touched := dataset.tampered).any():
        return False
    before, now = (judges(each, predicted, within) for each in (dataset.as_given, dataset))
    had_no_labels = now.side == "test" and before.side != "test"
    return bool(before.count and not had_no_labels and touched[before.rows | now.rows].any())


def teaching_labels(dataset: Dataset) -> Labels:
    """The labels less the held-out ones, unless there is no training row that those could teach."""
    labels = dataset.labels
    if dataset.held_out.all():
        return labels
    return labels.with_cells(np.where(dataset.held_out, labels.missing, labels.cells).astype(labels.cells.dtype))


def teaching_rows(dataset: Dataset, drawn: Mask) -> Positions:
    """The rows that a head may learn from, with a label or without."""
    return np.flatnonzero(drawn & dataset.kept & ~dataset.held_out)


def name_rows(dataset: Dataset, rows: Positions) -> str:
    """Describe rows by their count and their side of the split, such as "1,200 training rows"."""
    held_out, first_added = dataset.held_out[rows], dataset.first_added or dataset.count
    if len(rows) and rows.min() >= first_added:
        return counted(len(rows), "added row")
    if not dataset.has_split or not len(rows):
        return counted(len(rows), "row")
    side = "held-out" if held_out.all() else "training and held-out" if held_out.any() else "training"
    return counted(len(rows), f"{side} row")


def name_rows_and_judges(dataset: Dataset, rows: Positions, judged: Judges) -> str:
    """Describe the rows of a result, and those among them that its error rates are measured on."""
    if judged.count == len(rows):
        return str(judged)
    return name_rows(dataset, rows) + (f", scored on {judged}" if judged.count else "")
