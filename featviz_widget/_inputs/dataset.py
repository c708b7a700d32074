"""Everything about the rows that does not change as the model trains."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from .._arrays import Array, Mask
from .labels import Classes, Given, Targets, match_classes, match_targets, read_labels
from .positions import read_positions
from .previews import Previews, read_previews
from .rows import Rows, read_rows


@dataclass(frozen=True)
class Dataset:
    rows: Rows
    y: Rows | None
    labels: Classes | Targets
    held_out: Mask
    notes: tuple[str, ...]
    display: Rows | None = None

    @property
    def count(self) -> int:
        return self.rows.count

    @cached_property
    def previews(self) -> Previews:
        return read_previews(self.display or self.rows)

    @cached_property
    def inputs(self) -> Previews:
        """What explains a row: a frame's named columns, else whatever is shown for it."""
        return self.previews if self.rows.frame is None else read_previews(self.rows)


@dataclass(frozen=True)
class Inputs:
    """The caller's arguments, checked against each other before the model is run."""

    rows: Rows
    y: Given | None
    held_out: Mask
    display: Rows | None
    class_names: Any

    def matched(self, class_count: int | None, classes: Array | None) -> tuple[Dataset, list[str]]:
        """The dataset for a model with that many classes, or None for a regression; and what to warn of."""
        labels: Classes | Targets
        problems: list[str] = []
        remarks: list[str] = []
        if class_count:
            labels, problems, remarks = match_classes(self.y, self.rows.count, class_count, classes, self.class_names)
        elif self.class_names is not None:
            raise ValueError("class_names was given, but the model is a regression. If it is not, pass task=.")
        else:
            labels = match_targets(self.y, self.rows.count)
        y = self.y.rows if self.y else None
        return Dataset(self.rows, y, labels, self.held_out, (*problems, *remarks), self.display), problems


def read_inputs(rows: Rows, y: Any, test: Any, display: Any, class_names: Any) -> Inputs:
    given = None if y is None else read_labels(y, rows.count)
    held_out = np.zeros(rows.count, bool)
    held_out[read_positions(test, rows.count, "test")] = True
    shown = None if display is None else read_rows(display, "display")
    if shown and shown.count != rows.count:
        raise ValueError(f"X has {rows.count:,} rows but display has {shown.count:,}. Pass one item for each row.")
    return Inputs(rows, given, held_out, shown, class_names)
