"""Everything about the rows that does not change as the model trains."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from .._arrays import Array, Mask
from .._warn import warn
from .labels import NO_LABEL, RawLabels
from .matching import listed_names, match_classes, match_targets
from .numbering import Numbering
from .previews import Previews, TablePreviews, parse_previews
from .sampling import check_count, draw_sample, sampled_labels, sampled_table
from .sources import parse_targets
from .table import Table, parse_table
from .tasks import Labels

_REORDERED = "y has the index of X in another order, but is matched by position. Pass y.loc[X.index]."


@dataclass(frozen=True)
class Dataset:
    table: Table
    y: Table | None
    labels: Labels
    held_out: Mask
    notes: tuple[str, ...]
    numbering: Numbering
    display: Table | None = None
    output: str = "output"  # its name, among a model's several
    stand_in: bool = False  # loaded from a file that does not hold X, so `table` only previews it

    @property
    def count(self) -> int:
        return self.table.count

    @cached_property
    def previews(self) -> Previews:
        return parse_previews(self.display or self.table.shown)

    @cached_property
    def inputs(self) -> Previews:
        """What explains a row: its image, else a frame's named columns, else whatever is shown for it."""
        return (
            self.previews if self.table.frame is None or self.previews.kind == "image" else parse_previews(self.table)
        )

    @cached_property
    def named_columns(self) -> dict[str, tuple[TablePreviews, int]]:
        """Where each column of X and of the display is, if they are frames."""
        frames = [TablePreviews(each) for each in (self.table, self.display) if each and each.frame is not None]
        return {str(name): (frame, number) for frame in frames for number, name in enumerate(frame.names)}


@dataclass(frozen=True)
class Inputs:
    """The caller's arguments, checked against each other before the model is run."""

    table: Table
    y: RawLabels | None
    held_out: Mask
    display: Table | None
    class_names: Any
    numbering: Numbering

    def matched(self, class_count: int | None, classes: Array | None, predicted: Array) -> tuple[Dataset, list[str]]:
        """The dataset for a model with that many classes, or None for a regression; and what to warn of."""
        labels: Labels
        problems: list[str] = []
        remarks: list[str] = []
        if class_count is not None:
            labels, problems, remarks = match_classes(self.y, predicted, class_count, classes, self.class_names)
        elif self.class_names is not None:
            raise ValueError("class_names was given, but the model is a regression. If it is not, pass task=.")
        else:
            labels = match_targets(self.y, self.table.count)
        y = self.y.table if self.y else None
        if y and self.numbering.sample is None and is_reordered(self.table, y):
            problems.append(_REORDERED)
        if self.numbering.sample is not None:
            remarks.append(
                f"A sample of {self.table.count:,} of the {self.numbering.total:,} rows is drawn. "
                "Scores, selections and analyses cover only those."
            )
        return Dataset(
            self.table, y, labels, self.held_out, (*problems, *remarks), self.numbering, self.display
        ), problems

    def for_each_output(self, count: int, is_classifier: bool, title: str) -> tuple[list[Dataset], list[str]]:
        """A dataset for each output of a multi-label or multi-output model; and what to warn of."""
        y = self.y
        if y and y.values.shape[1:] != (count,):
            hint = " If they are rival classes, the link should be a softmax." if is_classifier else ""
            raise ValueError(f"The model has {count} separate outputs, so y needs {count} columns.{hint}")
        frame = y.table.frame if y else None
        names = listed_names(self.class_names, count) or (frame.columns if frame is not None else None)
        datasets, problems = [], []
        gaps = np.zeros((0, count), bool) if y is None else y.values != y.values
        if y and is_classifier and (y.values == 0).any():  # then -1 is no sign, even in a column without a 0
            gaps |= np.isin(y.values, NO_LABEL)
        for number, name in enumerate(map(str, names or (f"{title} {number}" for number in range(count)))):
            column = y and replace(y, values=y.values[:, number], missing=gaps[:, number], name=name)
            one = replace(self, y=column, class_names=[f"not {name}", name] if is_classifier else None)
            dataset, more = one.matched(2 if is_classifier else None, None, np.zeros(self.table.count))
            datasets.append(replace(dataset, output=name))
            problems += more
        return datasets, problems


def is_reordered(table: Table, other: Table) -> bool:
    first, second = table.pandas_index, other.pandas_index
    if first is None or second is None:
        return False
    # A reset index on either side is how people say that position is meant.
    plain = np.arange(table.count)
    if np.array_equal(first, plain) or np.array_equal(second, plain):
        return False
    return bool(not first.equals(second) and first.isin(second).all())


def parse_inputs(
    table: Table, y: Any, test: Any, display: Any, class_names: Any, sample: Any
) -> tuple[Inputs, dict[Any, RawLabels]]:
    """The inputs, as yet without labels, and the labels of each output; both cut down to the sample."""
    size = check_count(table.count, sample)
    targets = parse_targets(y, table.count)
    held_out = np.zeros(table.count, bool)
    shown = None if display is None else parse_table(display, "display")
    if shown and shown.count != table.count:
        raise ValueError(f"X has {table.count:,} rows but display has {shown.count:,}. Pass one item for each row.")
    indexes = (each.pandas_index for each in (table, shown, *(given.table for given in targets.values())) if each)
    numbering = Numbering(table.count, index=next((index for index in indexes if index is not None), None))
    held_out[numbering.from_caller_rows(test, "test")] = True
    if size == table.count:
        targets = {name: replace(given, table=given.table.copied()) for name, given in targets.items()}
        return Inputs(table.copied(), None, held_out, shown and shown.copied(), class_names, numbering), targets
    if any(is_reordered(table, given.table) for given in targets.values()):
        warn(_REORDERED)
    kept = draw_sample(size, next(iter(targets.values()), None), held_out)
    shown = shown and sampled_table(shown, kept)
    inputs = Inputs(
        sampled_table(table, kept), None, held_out[kept], shown, class_names, replace(numbering, sample=kept)
    )
    return inputs, {name: sampled_labels(given, kept) for name, given in targets.items()}
