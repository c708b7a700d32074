"""The base type of an analysis's result.

Its table, its colours, its positions in a sampled view, its place in a run file and its rows after `add` all follow
from the annotations of its fields.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, fields, is_dataclass, replace
from functools import cache
from typing import Any, ClassVar, TypeVar, get_type_hints

import numpy as np
import pandas as pd

from .._arrays import Array, Positions, frozen
from .._data.numbering import Numbering
from .._data.per_row import PerRow
from .colours import Colours, by_column, by_values
from .tabular import Tabular, beside

_Result = TypeVar("_Result", bound="Result")


@dataclass(frozen=True)
class RowNumbers:
    """Marks a field that holds one row's number or an array of them, as in `Annotated[Positions, RowNumbers()]`.

    The field may be a result's own, or belong to a dataclass within the result.
    """


@dataclass(frozen=True, eq=False, repr=False)
class Result(Tabular, PerRow):
    """A subclass is a frozen dataclass that marks its fields with `Each` and `RowNumbers`.

    Its first field marked with `Each` has one number for each row. That colours the plot, and is the result's column
    in `FeatureView.to_frame`. A result with no such field does neither, and writes its own `to_frame`.
    """

    _legend_title: ClassVar[str] = "score"  # when the result itself is assigned to `color_by`

    _describe_rows: Callable[[Positions], pd.DataFrame] | None = field(default=None, kw_only=True, repr=False)
    """Gives the label and the own columns of some rows. Only the copy that the caller gets has it."""

    def _beside_rows(self, table: pd.DataFrame, positions: Positions) -> pd.DataFrame:
        """A table with a line for each of `positions`, followed by those rows' labels and own columns."""
        return beside(table, self._describe_rows(positions)) if self._describe_rows else table

    def to_frame(self) -> pd.DataFrame:
        """The table.

        Returns
        -------
        pandas.DataFrame
            A line for each row, and a column for each attribute that has one value for each row.
        """
        public = {name: getattr(self, name) for name in self._marks if not name.startswith("_")}
        return pd.DataFrame({name: values for name, values in public.items() if np.ndim(values) == 1})

    @classmethod
    def _has_row_values(cls) -> bool:
        return bool(cls._marks)

    @property
    def _row_values(self) -> Array:
        return getattr(self, next(iter(self._marks)))

    def _colours(self, key: str, title: str) -> Colours:
        """Floats go on a ramp. Whole numbers are coloured as a column is, and -1 is no value."""
        values = self._row_values
        if values.dtype.kind == "f":
            return by_values(key, title, values)
        if values.dtype.kind == "i":
            values = np.where(values < 0, np.nan, values)
        return by_column(key, values, len(values), title)


def in_caller_rows(result: _Result, numbering: Numbering) -> _Result:
    """A copy that speaks of positions in the caller's data, of which the view may hold only a sample."""
    renumbered = with_row_numbers(result, numbering.to_caller_rows)
    return renumbered if numbering.sample is None else renumbered.spread(numbering.sample, numbering.total)


def with_row_numbers(item: Any, change: Callable[[Positions], Positions]) -> Any:
    """A copy with every field marked `RowNumbers` changed. It shares nothing that can be written to with `item`."""
    if isinstance(item, np.ndarray):
        return frozen(item)
    if isinstance(item, pd.DataFrame):
        return item.copy()
    if isinstance(item, list | tuple):
        return type(item)(with_row_numbers(member, change) for member in item)
    if isinstance(item, dict):
        return {key: with_row_numbers(member, change) for key, member in item.items()}
    if not is_dataclass(item) or isinstance(item, type):
        return item
    values = {each.name: getattr(item, each.name) for each in fields(item)}
    for name in _row_number_fields(type(item)):
        if isinstance(values[name], np.ndarray):
            values[name] = change(values[name])
        elif values[name] is not None:
            values[name] = change(np.array([values[name]], np.int64))[0].tolist()
    return replace(item, **with_row_numbers(values, change))


@cache
def _row_number_fields(kind: type) -> list[str]:
    annotations = get_type_hints(kind, include_extras=True)
    return [name for name, each in annotations.items() if RowNumbers() in getattr(each, "__metadata__", ())]
