"""Between positions in the caller's data and places among the rows that a view holds, which may be a sample."""

import warnings
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from .._arrays import Array, Positions, counted, frozen
from .positions import parse_positions, refuse_index_labels


@dataclass(frozen=True, eq=False)
class Numbering:
    """Public members speak of positions. Everything behind them, and the page, speaks of places."""

    total: int  # the caller's rows
    sample: Positions | None = None  # the sorted positions of those held; None for all
    index: Any = None  # the pandas index of the caller's rows, if they have one

    def to_caller_rows(self, places: Positions) -> Positions:
        return places if self.sample is None else frozen(self.sample[places])

    def position(self, place: int) -> int:
        return place if self.sample is None else int(self.sample[place])

    def from_caller_rows(self, value: Any, name: str) -> Positions:
        """The places of the caller's positions or mask. Rows outside the sample are left out, with a warning."""
        refuse_index_labels(value, self.index, name)
        positions = parse_positions(value, self.total, name)
        places = self._places(positions)
        if left := len(positions) - len(places):
            message = f"{name} leaves out {counted(left, 'row')} of {len(positions):,}: the view holds only a sample."
            warnings.warn(message, stacklevel=4)
        return places

    def held_row(self, position: Any, name: str) -> Any:
        """The place of one row. What is not a whole number is passed on, for its reader to refuse."""
        if self.sample is None or isinstance(position, bool) or not isinstance(position, Integral):
            return position
        if not len(places := self._places(parse_positions(position, self.total, name))):
            raise ValueError(f"Row {position} is not in the sample that the view holds. Choose one that is drawn.")
        return int(places[0])

    def _places(self, positions: Positions) -> Positions:
        if self.sample is None:
            return positions
        places = np.searchsorted(self.sample, positions).clip(max=len(self.sample) - 1).astype(np.int64)
        return places[self.sample[places] == positions]

    def to_caller_values(self, values: Array, fill: float = np.nan) -> Array:
        """A value for each of the caller's rows, with `fill` outside the sample."""
        if self.sample is None:
            return values
        spread = np.full((self.total, *values.shape[1:]), fill, values.dtype)
        spread[self.sample] = values
        return spread

    def from_caller_values(self, values: Array) -> Array:
        """Of a value for each of the caller's rows, those in the sample."""
        return values if self.sample is None else values[self.sample]

    def matches(self, other: "Numbering") -> bool:
        return self.total == other.total and np.array_equal(self.sample, other.sample)  # type: ignore[arg-type]
