"""Between positions in the caller's data and the rows that a view holds, which may be a sample."""

from dataclasses import dataclass, replace
from numbers import Integral
from typing import Annotated, Any, Self

import numpy as np

from .._arrays import Array, Positions, counted, frozen
from .._errors import InputError
from .._warn import warn
from .per_row import Each, PerRow
from .positions import parse_positions, refuse_index_labels


@dataclass(frozen=True, eq=False)
class Numbering(PerRow):
    """Public members speak of positions. Everything behind them, and the page, numbers the rows held."""

    total: int  # the caller's rows
    sample: Annotated[Positions | None, Each()] = None  # the sorted positions of those held; None for all
    index: Annotated[Any, Each()] = None  # the pandas index of the caller's rows, if they have one
    sample_index: Annotated[Any, Each()] = (
        None  # that of the held rows alone, which is all that a sample's run file has
    )

    @property
    def count(self) -> int:
        """How many rows are held."""
        return self.total if self.first_chunks().sample is None else super().count

    def append(self, more: "Self | int", **changes: Any) -> Self:
        """Rows that are added are all held, and follow the caller's."""
        assert not isinstance(more, int)
        return super().append(more, total=self.total + more.total, **changes)

    def require_count(self, count: int) -> None:
        PerRow.require_count(replace(self, index=None), count)  # which is of the caller's rows

    @property
    def held_index(self) -> Any:
        """The pandas index of the rows held, or None."""
        if self.index is None or self.sample is None:
            return self.sample_index if self.index is None else self.index
        return self.index[self.sample]

    def to_caller_rows(self, held: Positions) -> Positions:
        return held if self.sample is None else frozen(self.sample[held])

    def position(self, held: int) -> int:
        return held if self.sample is None else int(self.sample[held])

    def from_caller_rows(self, value: Any, name: str) -> Positions:
        """The held rows at the caller's positions or mask. Rows outside the sample are left out, with a warning."""
        refuse_index_labels(value, self.index, name)
        refuse_index_labels(value, self.sample_index, name, self.sample)
        positions = parse_positions(value, self.total, name)
        held = self._held(positions)
        if left := len(positions) - len(held):
            warn(f"{name} leaves out {counted(left, 'row')} of {len(positions):,}: the view holds only a sample.")
        return held

    def held_row(self, position: Any, name: str) -> Any:
        """The held row at one position. What is not a whole number is passed on, to be refused later."""
        if self.sample is None or isinstance(position, bool) or not isinstance(position, Integral):
            return position
        if not len(held := self._held(parse_positions(position, self.total, name))):
            raise InputError(f"Row {position} is not in the sample that the view holds. Choose one that is drawn.")
        return int(held[0])

    def optional_row(self, row: Any, name: str) -> int | None:
        positions = parse_positions(row, self.total, name)
        if len(positions) > 1:
            raise InputError(f"{name} must be one row's position, but names {len(positions):,} rows.")
        return self.held_row(int(positions[0]), name) if len(positions) else None

    def _held(self, positions: Positions) -> Positions:
        if self.sample is None:
            return positions
        held = np.searchsorted(self.sample, positions).clip(max=len(self.sample) - 1).astype(np.int64)
        return held[self.sample[held] == positions]

    def to_caller_values(self, values: Array, fill: float = np.nan) -> Array:
        """A value for each of the caller's rows, with `fill` outside the sample."""
        if self.sample is None:
            return values
        full = np.full((self.total, *values.shape[1:]), fill, values.dtype)
        full[self.sample] = values
        return full

    def from_caller_values(self, values: Array) -> Array:
        """The sampled rows' values, taken from an array with a value for each of the caller's rows."""
        return values if self.sample is None else values[self.sample]

    def matches(self, other: "Numbering") -> bool:
        return self.total == other.total and np.array_equal(self.sample, other.sample)  # type: ignore[arg-type]
