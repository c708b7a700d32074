"""The labels as edited, in the kind of container that y came in."""

from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd

from .._arrays import Array, Positions, dense
from .dataset import Dataset
from .labels import parse_labels


def edited_y(datasets: list[Dataset], number: int) -> Any:
    """Of one output; or of all, where they are the columns of one y."""
    dataset = datasets[number]
    table = dataset.whole_y or dataset.y
    if table is None or table.count != dataset.numbering.total:
        labels = dataset.labels
        return labels.decode(dataset.numbering.to_caller_values(labels.cells, labels.missing))
    sharing = [each for each in datasets if each.y and dataset.y and each.y.source is dataset.y.source]
    y, given = table.take(np.arange(table.count)), parse_labels(table.source, table.count)
    is_one_target = given.values.ndim == 1 and dataset.labels.task == "regression"  # of any number of outputs
    is_sets = len(sharing) > 1 and not is_one_target and (given.is_sets or given.values.shape[1:] != (len(sharing),))
    for column, each in enumerate(sharing):
        if not len(rows := np.flatnonzero(each.edited)):
            continue
        positions, labels = each.numbering.to_caller_rows(rows), each.labels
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
            y = _put(y, positions, _spelled(each, rows, cells), column)
        else:  # one-hot, with its columns in any order
            lines = _spelled(each, rows, given.values.argmax(axis=1))
            for place in range(given.values.shape[1]):
                y = _put(y, positions, (lines == place).astype(given.values.dtype), place)
    return table.restore(y) if table.restore else y


def _spelled(dataset: Dataset, rows: Positions, cells: Array) -> Array:
    """The rows' new labels as y writes them, which may be by name or by another number than the model's."""
    labels = dataset.labels
    if labels.task == "regression":
        return labels.values[rows]
    is_named = cells.dtype.kind in "UO" and labels.values.dtype.kind not in "UO"
    spellings = [*(labels.names if is_named else labels.values.tolist()), None]
    codes, firsts = np.unique((dataset.given or labels).cells, return_index=True)
    for code, cell in zip(codes, cells[dataset.numbering.to_caller_rows(firsts)].tolist(), strict=True):
        spellings[code] = cell if code >= 0 else None
    return np.array([spellings[code] for code in labels.codes[rows]], None if labels.known[rows].all() else object)


def _cells(y: Any, positions: Positions) -> list[Any]:
    cells = list(y)
    return [cells[position] for position in positions]


def _put(y: Any, positions: Positions, values: Array, column: int = 0) -> Any:
    """A container's type is widened only as far as the new values need."""
    if isinstance(y, pd.DataFrame):
        y = y.copy()
        y.isetitem(column, _put(y.iloc[:, column], positions, values))
        return y
    if isinstance(y, pd.Series):
        if isinstance(y.dtype, pd.CategoricalDtype):
            y = y.cat.add_categories(pd.Index(values).dropna().unique().difference(y.cat.categories))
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
        return type(y)(
            y.name, cells, None if values.dtype.kind == "f" and y.dtype.is_integer() else y.dtype, strict=False
        )
    array = dense(y)
    with np.errstate(invalid="ignore"):
        fits = values.dtype != object and np.array_equal(values.astype(array.dtype), values)
    is_alike = fits or (array.dtype.kind == values.dtype.kind == "f")
    array = array.astype(array.dtype if is_alike else np.result_type(array.dtype, values.dtype))
    array[(positions, column)[: array.ndim]] = values
    return array
