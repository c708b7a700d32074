"""Everything about the rows that does not change as the model trains."""

from dataclasses import dataclass

from .._arrays import Mask
from .labels import Classes, Targets
from .rows import Rows


@dataclass(frozen=True)
class Dataset:
    rows: Rows
    y: Rows | None
    labels: Classes | Targets
    held_out: Mask
    notes: tuple[str, ...]

    @property
    def count(self) -> int:
        return self.rows.count
