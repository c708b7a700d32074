"""Everything about the rows that does not change as the model trains."""

import warnings
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from .._arrays import Array, Mask
from .labels import NO_LABEL, Classes, Given, Targets
from .matching import listed_names, match_classes, match_targets
from .numbering import Numbering
from .previews import Previews, read_previews
from .rows import Rows, read_rows
from .sampling import check_count, draw_sample, sampled_labels, sampled_rows
from .sources import read_targets

_REORDERED = "y has the index of X in another order, but is matched by position. Pass y.loc[X.index]."


@dataclass(frozen=True)
class Dataset:
    rows: Rows
    y: Rows | None
    labels: Classes | Targets
    held_out: Mask
    notes: tuple[str, ...]
    numbering: Numbering
    display: Rows | None = None
    output: str = "output"  # its name, among a model's several
    stand_in: bool = False  # loaded from a file that does not hold X, so `rows` only previews it

    @property
    def count(self) -> int:
        return self.rows.count

    @cached_property
    def previews(self) -> Previews:
        return read_previews(self.display or self.rows.shown)

    @cached_property
    def inputs(self) -> Previews:
        """What explains a row: its image, else a frame's named columns, else whatever is shown for it."""
        return self.previews if self.rows.frame is None or self.previews.kind == "image" else read_previews(self.rows)


@dataclass(frozen=True)
class Inputs:
    """The caller's arguments, checked against each other before the model is run."""

    rows: Rows
    y: Given | None
    held_out: Mask
    display: Rows | None
    class_names: Any
    numbering: Numbering

    def matched(self, class_count: int | None, classes: Array | None, predicted: Array) -> tuple[Dataset, list[str]]:
        """The dataset for a model with that many classes, or None for a regression; and what to warn of."""
        labels: Classes | Targets
        problems: list[str] = []
        remarks: list[str] = []
        if class_count:
            labels, problems, remarks = match_classes(self.y, predicted, class_count, classes, self.class_names)
        elif self.class_names is not None:
            raise ValueError("class_names was given, but the model is a regression. If it is not, pass task=.")
        else:
            labels = match_targets(self.y, self.rows.count)
        y = self.y.rows if self.y else None
        if y and self.numbering.sample is None and is_reordered(self.rows, y):
            problems.append(_REORDERED)
        if self.numbering.sample is not None:
            remarks.append(
                f"A sample of {self.rows.count:,} of the {self.numbering.total:,} rows is drawn. "
                "Scores, selections and analyses cover only those."
            )
        return Dataset(
            self.rows, y, labels, self.held_out, (*problems, *remarks), self.numbering, self.display
        ), problems

    def for_each_output(self, count: int, is_classifier: bool, title: str) -> tuple[list[Dataset], list[str]]:
        """A dataset for each output of a multi-label or multi-output model; and what to warn of."""
        y = self.y
        if y and y.values.shape[1:] != (count,):
            hint = " If they are rival classes, the link should be a softmax." if is_classifier else ""
            raise ValueError(f"The model has {count} separate outputs, so y needs {count} columns.{hint}")
        frame = y.rows.frame if y else None
        names = listed_names(self.class_names, count) or (frame.columns if frame is not None else None)
        datasets, problems = [], []
        gaps = np.zeros((0, count), bool) if y is None else y.values != y.values
        if y and is_classifier and (y.values == 0).any():  # then -1 is no sign, even in a column without a 0
            gaps |= np.isin(y.values, NO_LABEL)
        for number, name in enumerate(map(str, names or (f"{title} {number}" for number in range(count)))):
            column = y and replace(y, values=y.values[:, number], missing=gaps[:, number], name=name)
            one = replace(self, y=column, class_names=[f"not {name}", name] if is_classifier else None)
            dataset, more = one.matched(2 if is_classifier else None, None, np.zeros(self.rows.count))
            datasets.append(replace(dataset, output=name))
            problems += more
        return datasets, problems


def is_reordered(rows: Rows, other: Rows) -> bool:
    first, second = rows.pandas_index, other.pandas_index
    if first is None or second is None:
        return False
    # A reset index on either side is how people say that position is meant.
    plain = np.arange(rows.count)
    if np.array_equal(first, plain) or np.array_equal(second, plain):
        return False
    return bool(not first.equals(second) and first.isin(second).all())


def read_inputs(
    rows: Rows, y: Any, test: Any, display: Any, class_names: Any, sample: Any
) -> tuple[Inputs, dict[Any, Given]]:
    """The inputs, as yet without labels, and the labels of each output; both cut down to the sample."""
    size = check_count(rows.count, sample)
    targets = read_targets(y, rows.count)
    held_out = np.zeros(rows.count, bool)
    shown = None if display is None else read_rows(display, "display")
    if shown and shown.count != rows.count:
        raise ValueError(f"X has {rows.count:,} rows but display has {shown.count:,}. Pass one item for each row.")
    indexes = (each.pandas_index for each in (rows, shown, *(given.rows for given in targets.values())) if each)
    numbering = Numbering(rows.count, index=next((index for index in indexes if index is not None), None))
    held_out[numbering.inward(test, "test")] = True
    if size == rows.count:
        targets = {name: replace(given, rows=given.rows.copied()) for name, given in targets.items()}
        return Inputs(rows.copied(), None, held_out, shown and shown.copied(), class_names, numbering), targets
    if any(is_reordered(rows, given.rows) for given in targets.values()):
        warnings.warn(_REORDERED, stacklevel=3)
    kept = draw_sample(size, next(iter(targets.values()), None), held_out)
    shown = shown and sampled_rows(shown, kept)
    inputs = Inputs(sampled_rows(rows, kept), None, held_out[kept], shown, class_names, replace(numbering, sample=kept))
    return inputs, {name: sampled_labels(given, kept) for name, given in targets.items()}
