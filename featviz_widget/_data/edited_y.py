"""The labels as edited, in the kind of container that y came in."""

from collections.abc import Callable
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd

from .._arrays import Array, Positions, dense
from .dataset import Dataset
from .labels import parse_labels
from .table import Table, parse_table

_NO_LABEL_IN_TENSOR = -100  # PyTorch's own, for whole numbers, which have no NaN


def edited_y(datasets: list[Dataset], number: int) -> Any:
    """The edited y of all the caller's rows: one output's, or every output's if they are the columns of one y."""
    dataset, numbering = datasets[number], datasets[number].numbering
    table = dataset.y if numbering.sample is None else dataset.whole_y
    if table is None:
        labels = dataset.labels
        return labels.decode(numbering.to_caller_values(labels.cells, labels.missing))
    y = _written(table, datasets, number, numbering.to_caller_rows, numbering.total, numbering.index)
    return _restored(y, table)


def given_y(datasets: list[Dataset], number: int) -> Table | None:
    """The unedited y of the rows in the view, added rows included."""
    dataset = datasets[number]
    if dataset.y is None or dataset.y.count == dataset.count:
        return dataset.y
    as_given = [each.changed(audited=None).as_given for each in datasets]
    y = _written(dataset.y, as_given, number, lambda rows: rows, dataset.count, dataset.numbering.held_index)
    return parse_table(_restored(y, dataset.y), "y")


def _restored(y: Any, like: Table) -> Any:
    if not like.restore:
        return y
    if isinstance(y, np.ndarray) and y.dtype == object:
        if _has_text(y):  # which no tensor can hold
            return y
        y = np.where(pd.isna(y), _NO_LABEL_IN_TENSOR, y).astype(np.int64)
    return like.restore(y)


def _written(
    table: Table, datasets: list[Dataset], number: int, place: Callable[[Positions], Positions], count: int, index: Any
) -> Any:
    """`table` continued to `count` rows, with the labels of the rows that were edited or added.

    `place` gives the line of each row held, and `index` is the pandas index of all `count` lines.
    """
    dataset, more = datasets[number], count - table.count
    sharing = [each for each in datasets if each.y and dataset.y and each.y.source is dataset.y.source]
    y, given = table.take(np.r_[: table.count, np.zeros(more, np.int64)]), parse_labels(table.source, table.count)
    if more and table.pandas_index is not None:
        later = pd.RangeIndex(table.count, count) if index is None else index[table.count :]
        y = y.set_axis(table.pandas_index.append(later))
    is_added = np.arange(dataset.count) >= dataset.count - more
    is_one_target = given.values.ndim == 1 and dataset.labels.task == "regression"  # of any number of outputs
    is_sets = len(sharing) > 1 and not is_one_target and (given.is_sets or given.values.shape[1:] != (len(sharing),))
    for column, each in enumerate(sharing):
        if not len(rows := np.flatnonzero(each.edited | (is_added & (column == 0 or not is_one_target)))):
            continue
        positions, labels, examples = place(rows), each.labels, place(np.flatnonzero(~is_added))
        if is_sets:
            sets = [
                sorted({*y_row} | {column} if code == 1 else {*y_row} - {column})
                for y_row, code in zip(_cells(y, positions), labels.cells[rows], strict=True)
            ]
            y = _put(y, positions, np.fromiter(sets, object))
        elif is_one_target:
            y = _put(y, positions, labels.values[rows], 0)
        elif len(sharing) > 1 or given.values.ndim == 1:
            cells = given.values[:, column] if len(sharing) > 1 else given.values
            y = _put(y, positions, _spelled(each, rows, cells[examples]), column)
        else:  # one-hot, with its columns in any order
            lines = _spelled(each, rows, given.values.argmax(axis=1)[examples])
            for line in range(given.values.shape[1]):
                y = _put(y, positions, (lines == line).astype(given.values.dtype), line)
    return y


def _spelled(dataset: Dataset, rows: Positions, cells: Array) -> Array:
    """The rows' new labels as y writes them, which may be by name or by another number than the model's.

    `cells` are what y has for the first rows held.
    """
    labels = dataset.labels
    if labels.task == "regression":
        return labels.values[rows]
    is_named = cells.dtype.kind in "UO" and len(labels.values) > 0 and not isinstance(labels.values[0], str)
    spellings = [*(labels.names if is_named else labels.values.tolist()), None]
    codes, firsts = np.unique((dataset.given or labels).cells[: len(cells)], return_index=True)
    for code, cell in zip(codes, cells[firsts].tolist(), strict=True):
        spellings[code] = cell if code >= 0 else None
    spelled = [spellings[code] for code in labels.codes[rows]]
    return np.array(spelled, None if len(set(map(type, spelled))) == 1 and spelled[0] is not None else object)


def _has_text(values: Array) -> bool:
    return values.dtype.kind in "US" or (values.dtype == object and any(isinstance(each, str) for each in values.flat))


def _cells(y: Any, positions: Positions) -> list[Any]:
    cells = list(y)
    return [cells[position] for position in positions]


def _put(y: Any, positions: Positions, values: Array, column: int = 0) -> Any:
    """Write values into a container, and widen its type only as far as they need."""
    if isinstance(y, pd.DataFrame):
        y = y.copy()
        y.isetitem(column, _put(y.iloc[:, column], positions, values))
        return y
    if isinstance(y, pd.Series):
        if isinstance(y.dtype, pd.CategoricalDtype):
            y = y.cat.add_categories(pd.Index(values).dropna().unique().difference(y.cat.categories))
        elif _has_text(values) and pd.api.types.is_numeric_dtype(y):
            y = y.astype(object)
        elif isinstance(y.dtype, np.dtype) and y.dtype.kind in "iub" and values.dtype == object:
            y = y.convert_dtypes()  # which has room for a missing label
        elif isinstance(y.dtype, np.dtype):
            return pd.Series(_put(y.to_numpy(), positions, values), y.index, name=y.name)
        (y := y.copy()).iloc[positions] = values
        return y
    if isinstance(y, list | tuple):
        cells = list(y)
        for position, value in zip(positions, values.tolist(), strict=True):
            is_line = isinstance(old := cells[position], list | tuple | np.ndarray) and not isinstance(value, list)
            cells[position] = [*old[:column], value, *old[column + 1 :]] if is_line else value
        return type(y)(cells)
    wrapped = nw.from_native(y, eager_only=True, allow_series=True, pass_through=True)
    if isinstance(wrapped, nw.DataFrame):
        return y.with_columns(_put(y[:, column], positions, values))
    if isinstance(wrapped, nw.Series):
        cells = _put(wrapped.to_list(), positions, values)
        is_widened = (values.dtype.kind == "f" and y.dtype.is_integer()) or (_has_text(values) and y.dtype.is_numeric())
        lacks_category = wrapped.dtype == nw.Enum and not set(cells) <= {*y.dtype.categories, None}
        return type(y)(y.name, cells, None if is_widened or lacks_category else y.dtype, strict=False)
    array = dense(y)
    if array.dtype.kind == "f" and values.dtype == object and not _has_text(values):
        values = values.astype(float)  # with NaN for None
    if (array.dtype.kind in "US") != (values.dtype.kind in "US"):  # a name among numbers, which must stay numbers
        values = values.astype(object)
    with np.errstate(invalid="ignore"):
        fits = values.dtype != object and np.array_equal(values.astype(array.dtype), values)
    is_alike = fits or (array.dtype.kind == values.dtype.kind == "f")
    array = array.astype(array.dtype if is_alike else np.result_type(array.dtype, values.dtype))
    array[(positions, column)[: array.ndim]] = values
    return array
