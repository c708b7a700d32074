"""The caller's rows as a matrix of numbers, and back from such a matrix to what their model takes."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from scipy import sparse

from .._arrays import Array, Mask, Positions, dense
from .._errors import InputError
from .previews import TablePreviews
from .table import Table

_MOST_SPARSE_VALUES = 1 << 27
MOST_LEVELS = 50


@dataclass(frozen=True)
class Levels:
    """The values of a column that is not numeric."""

    names: list[str]
    examples: Positions  # a row that holds each


@dataclass(frozen=True)
class Columns:
    table: Table  # of the first rows: those added later are in `values` alone
    names: list[Any]
    values: Array  # (N, D); a level's number where the column has levels; NaN for a gap
    levels: dict[int, Levels]
    whole: bool = False  # whether the model takes only whole numbers where it was given them
    codes: dict[int, Array] = field(
        default_factory=dict
    )  # the sorted values of a number that the model reads as a name

    def title(self, number: int) -> str:
        name = self.names[number]
        return name if isinstance(name, str) else f"column {name}"

    @cached_property
    def numeric(self) -> Positions:
        return np.setdiff1d(np.arange(len(self.names)), list(self.levels))

    @cached_property
    def integral(self) -> list[int]:
        """The columns whose type is an integer."""
        if (frame := self.table.frame) is not None:
            return [number for number, dtype in enumerate(frame.schema.values()) if dtype.is_integer()]
        return self.numeric.tolist() if self._first.dtype.kind in "iu" else []

    @cached_property
    def _first(self) -> Array:
        first = dense(self.table.take(np.zeros(1, np.int64)))
        return first.astype(object) if first.dtype.kind in "US" else first

    def keeping_whole(self) -> "Columns":
        return replace(self, whole=True)

    def typical(self, among: Mask) -> Array:
        """Each column's median or commonest level: always a value that some row has."""
        rows = np.flatnonzero(among)
        values = np.sort(self.values[rows[:: -(-len(rows) // 20_001)]], axis=0)
        counts = np.count_nonzero(~np.isnan(values), axis=0)
        typical = values[np.maximum(counts - 1, 0) // 2, np.arange(len(counts))].astype(np.float64)
        for number in self.levels:
            typical[number] = np.bincount(values[:, number].astype(int)).argmax()
        return typical

    def features(self, among: Mask, values: Array | None = None) -> Array:
        """What the analyses compare: the numbers with their gaps filled, and a 0 or 1 for each level.

        With `values`, of those rows in place of its own.
        """
        values = self.values if values is None else values
        numbers = values[:, self.numeric] if self.levels else values
        if np.isnan(numbers.sum()):
            numbers = np.where(np.isnan(numbers), np.nan_to_num(self.typical(among))[self.numeric], numbers)
        few = {number: len(levels.names) for number, levels in self.levels.items() if len(levels.names) <= MOST_LEVELS}
        flags = [values[:, [number]] == np.arange(count) for number, count in few.items()]
        return np.hstack([numbers, *flags]) if flags else numbers

    def values_of(self, table: Table) -> Array:
        """The `values` of other rows with the same columns. A level that these columns lack is a gap."""
        if sparse.issparse(table.source) or table.is_numbers:
            return parse_columns(table).values
        values = np.empty((table.count, len(self.names)))
        for number, cells in enumerate(TablePreviews(table).columns(np.arange(table.count), [*range(len(self.names))])):
            if number in self.levels:
                known = TablePreviews(self.table).columns(self.levels[number].examples, [number])[0]
                codes = {_level_key(cell): code for code, cell in enumerate(known)}
                values[:, number] = [codes.get(_level_key(cell), np.nan) for cell in cells]
            else:
                values[:, number] = pd.to_numeric(cells, errors="coerce")
        return np.where(np.isfinite(values), values, np.nan)

    def rebuilt(self, matrix: Array) -> Any:
        """Rows with these values, in the caller's kind of container, with its names and types."""
        matrix = matrix.copy() if self.whole or self.codes else matrix
        for number, codes in self.codes.items():
            nearest = codes[np.searchsorted((codes[1:] + codes[:-1]) / 2, matrix[:, number])]
            matrix[:, number] = np.where(np.isnan(matrix[:, number]), np.nan, nearest)
        if self.whole:
            known = self.values[:, self.integral]
            matrix[:, self.integral] = matrix[:, self.integral].round().clip(np.nanmin(known, 0), np.nanmax(known, 0))
        if (frame := self.table.frame) is not None:
            series = [self._series(frame, number, values) for number, values in enumerate(matrix.T)]
            return nw.from_dict(dict(zip(self.names, series, strict=True))).to_native()
        if sparse.issparse(self.table.source):
            return type(self.table.source)(matrix)
        dtype = self._first.dtype
        if dtype.kind == "O" and self.levels:
            matrix, codes = matrix.astype(object), matrix
            for number, levels in self.levels.items():
                cells = TablePreviews(self.table).matrix(levels.examples)[:, number]
                matrix[:, number] = cells[codes[:, number].astype(int)]
        elif dtype.kind == "f" or self.whole or len(self.codes) == len(self.names):
            matrix = matrix.astype(dtype)
        return matrix.reshape(-1, *self._first.shape[1:])

    def _series(self, frame: nw.DataFrame[Any], number: int, values: Array) -> nw.Series[Any]:
        column = frame[:, number]
        if number in self.levels:
            return nw.maybe_reset_index(column[self.levels[number].examples[values.astype(int)]])
        series = nw.new_series("values", values, backend=frame.implementation)
        if column.dtype.is_float() or _fit(values, column.dtype):
            series = series.cast(column.dtype)
        return series.fill_nan(None) if np.isnan(values).any() else series


def parse_columns(table: Table) -> Columns:
    source = table.source
    if sparse.issparse(source) and np.prod(source.shape, dtype=float) > _MOST_SPARSE_VALUES:
        raise InputError(
            f"A plane through sparse X is dense, and {source.shape} is over {_MOST_SPARSE_VALUES:,} values. "
            "Pass fewer rows, or use explore(), which keeps it sparse."
        )
    if sparse.issparse(source) or table.is_numbers:
        values = dense(source).reshape(table.count, -1)
        values = np.where(np.isfinite(values), values, np.float32(np.nan))
        return Columns(table, list(range(values.shape[1])), values, {})

    previews, levels = TablePreviews(table), {}
    values = np.empty((table.count, len(previews.names)))
    for number, cells in enumerate(previews.columns(np.arange(table.count), list(range(len(previews.names))))):
        if cells.dtype == object:
            names, examples, cells = np.unique(_spelled(cells), return_index=True, return_inverse=True)
            order = _level_order(table, number, names.tolist())
            names, examples, cells = names[order], examples[order], np.argsort(order)[cells]
            levels[number] = Levels(names.tolist(), examples)
        values[:, number] = np.where(np.isfinite(cells), cells, np.nan)
    return Columns(table, previews.names, values, levels)


def _fit(values: Array, dtype: Any) -> bool:
    """Whether a column's type holds these values as they are."""
    if not (values == values.round()).all():
        return False
    bounds = np.iinfo(str(dtype).lower().replace("128", "64")) if dtype.is_integer() else np.finfo(float)
    return bool(bounds.min <= values.min(initial=0) and values.max(initial=0) <= bounds.max)


def _spelled(cells: Array) -> Array:
    """Each cell as text. A gap or a number that would read like one of the texts is put in brackets."""
    texts = {cell for cell in cells if isinstance(cell, str)}

    def other(cell: Any) -> str:
        spelling = "none" if cell is None else str(cell)
        while spelling in texts:
            spelling = "(missing)" if cell is None and spelling == "none" else f"({spelling})"
        return spelling

    return np.array([cell if isinstance(cell, str) else other(cell) for cell in cells], object)


def _level_key(cell: Any) -> Any:
    """The same for a cell in any batch, though a batch with no text in a column is read as floats."""
    if isinstance(cell, float):
        return None if np.isnan(cell) else cell
    return cell if cell is None or isinstance(cell, str | int) else (str(cell),)


def _level_order(table: Table, number: int, names: list[str]) -> Positions:
    """The levels in the order that the column's type declares, or else in their present order."""
    column = None if (frame := table.frame) is None else frame[:, number]
    declared: Any = column.cat.get_categories() if column is not None and nw.is_ordered_categorical(column) else []
    ranks = {str(level): rank for rank, level in enumerate(declared)}
    return np.argsort([ranks.get(name, len(ranks)) for name in names], kind="stable")
