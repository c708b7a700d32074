"""The caller's y, as it was given."""

from dataclasses import dataclass, replace
from numbers import Integral
from typing import Annotated, Any, Literal

import narwhals.stable.v2 as nw
import numpy as np

from .._arrays import Array, Mask
from .._errors import InputError
from .._storage.stored import Stored
from .per_row import Each, PerRow
from .table import Table, parse_table

_WIDEST = 32  # characters. In an array of strings, every row takes as much room as the longest
NO_LABEL = (-1, -100, -999, -9999)
"""The numbers that people put in place of a class."""


@dataclass(frozen=True)
class RawLabels(PerRow):
    """y as the caller gave it, before the model says what it means."""

    table: Annotated[Table, Each()]
    values: Annotated[Array, Each()]  # (N,) or (N, K); arbitrary where missing
    missing: Annotated[Mask, Each(True)]
    name: str | None
    categories: list[Any] | None
    is_sets: bool = False  # each row gave its labels' numbers; `values` has a column for each, up to the highest
    whole: Table | None = None  # where `table` is a sample

    def as_indicators(self, count: int) -> "RawLabels":
        """y as a column for each of `count` labels. Lists of equal length may still hold the labels' numbers."""
        values = self.values
        is_numbers = values.ndim == 2 and values.dtype.kind in "iu" and not self.is_sets and values.min() >= 0
        if is_numbers and (values.max() > 1 or values.shape[1] != count) and (np.diff(np.sort(values)) > 0).all():
            return replace(self, values=_indicators(values.tolist()), is_sets=True).as_indicators(count)
        if self.is_sets and values.shape[1] > count:
            raise InputError(f"y holds the label number {values.shape[1] - 1}, but the model has {count} labels.")
        return replace(self, values=np.pad(values, ((0, 0), (0, count - values.shape[1])))) if self.is_sets else self

    @property
    def likely_task(self) -> Literal["classification", "regression"] | None:
        known = self.values[~self.missing]
        if not known.size:
            return None
        if known.dtype.kind not in "iuf" or self.categories:
            return "classification"
        if (known != np.round(known)).any():
            return "regression"
        distinct = np.unique(known)
        is_binary = len(distinct) <= 2 or np.isin(distinct, (0, 1, *NO_LABEL)).all()
        return "classification" if is_binary else "regression"


def parse_labels(y: Any, count: int, name: str = "y") -> RawLabels:
    """Read labels, or any other value for each row, from an array, a list, a series or a frame."""
    table = parse_table(y, name)
    if table.count != count:
        raise InputError(f"X has {count:,} rows but {name} has {table.count:,}. Pass one value for each row.")
    if _is_sets(table):
        return RawLabels(table, _indicators(list(table.source)), np.zeros(count, bool), None, None, True)
    column = nw.from_native(table.source, allow_series=True, pass_through=True)
    if isinstance(column, nw.DataFrame) and len(column.columns) == 1:
        column = column.get_column(column.columns[0])
    title, categories = None, None
    if isinstance(column, nw.Series):
        title, missing = str(column.name or "") or None, column.is_null().to_numpy().astype(bool)
        present = column.drop_nulls()
        known = np.array(present.to_list(), object) if column.dtype == nw.String else present.to_numpy()
        if column.dtype == nw.Enum or (column.dtype == nw.Categorical and column.implementation.is_pandas_like()):
            categories = column.cat.get_categories().to_list()
    elif isinstance(column, nw.DataFrame):
        known, missing = table.to_numpy(), np.zeros(count, bool)
    else:
        categories = list(y.categories) if hasattr(y, "categories") else None
        # As objects, or NumPy would spell a NaN among strings as the label "nan".
        cells = column.toarray() if hasattr(column, "toarray") else column
        cells = np.asarray(cells) if isinstance(cells, np.ndarray | Stored) else np.array(cells, object)
        cells = cells[:, 0] if cells.shape[1:] == (1,) else cells
        missing = np.zeros(count, bool)
        if cells.dtype == object and cells.ndim == 1:
            missing = np.array([_is_missing(cell) for cell in cells])
        known = cells[~missing]
    if known.dtype == object:
        if len({isinstance(cell, str) for cell in known.flat}) > 1:
            raise InputError(f"{name} mixes text and numbers. Convert it to one or the other.")
        if not any(isinstance(cell, str | bytes) and len(cell) > _WIDEST for cell in known.flat):
            known = np.array(known.tolist())
    if known.ndim > 2:
        raise InputError(f"{name} must have one value for each row, but has the shape {known.shape}.")
    values = np.zeros((count, *known.shape[1:]), known.dtype)
    if known.dtype == object and known.size:
        values[missing] = known[:1]  # not 0, which could not be sorted with the others
    values[~missing] = known
    if values.dtype.kind == "f":
        missing = missing | ~np.isfinite(values).reshape(count, -1).all(axis=1)
    return RawLabels(table, values, missing, title, categories)


def _is_sets(table: Table) -> bool:
    if table.is_numbers or len(getattr(table.source, "shape", "1")) != 1:
        return False
    return isinstance(next(iter(table.source)), set | frozenset) or (
        isinstance(next(iter(table.source)), list | tuple | np.ndarray) and len(set(map(len, table.source))) > 1
    )


def _indicators(rows: list[Any]) -> Array:
    numbers = [number for row in rows for number in row]
    if odd := [number for number in numbers if not isinstance(number, Integral) or not 0 <= int(number) < 100_000]:
        raise InputError(
            f"y gives each row several labels, so they must be the numbers of the model's outputs, not {odd[0]!r}. "
            "Use scikit-learn's MultiLabelBinarizer."
        )
    values = np.zeros((len(rows), max(numbers, default=0) + 1), np.int8)
    values[np.repeat(np.arange(len(rows)), list(map(len, rows))), numbers] = 1
    return values


def _is_missing(cell: Any) -> bool:
    differs = cell != cell  # pandas' NA answers with itself
    return cell is None or not isinstance(differs, bool | np.bool_) or bool(differs)
