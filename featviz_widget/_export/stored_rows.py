"""The caller's containers as arrays and JSON, and back. What is too large is stood in for by its previews."""

from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from scipy import sparse

from .._arrays import Array, evenly
from .._inputs.previews import Images, Previews, Texts
from .._inputs.rows import Bundle, Rows
from .stored_cells import PLAIN, restore_cell, store_cell

_SIZED_ROWS = 200


def nbytes(matrix: Any) -> int:
    """Of an array of any kind, in memory or not."""
    if sparse.issparse(matrix):
        return int(matrix.data.nbytes + matrix.indices.nbytes + matrix.indptr.nbytes)
    return int(np.prod(matrix.shape, dtype=np.int64)) * matrix.dtype.itemsize


def stored_size(rows: Rows) -> float:
    """About how many bytes `store_container` gives; infinite for rows that it cannot keep."""
    if sparse.issparse(rows.source) or rows.is_numbers:
        return nbytes(rows.source)
    some = evenly(rows.count, _SIZED_ROWS)
    if isinstance(rows, Bundle):
        return np.inf
    try:
        return _size(store_container(rows.take(some))) * rows.count / len(some)
    except TypeError:
        return np.inf


def _size(item: Any) -> int:
    if isinstance(item, dict | list):
        return sum(map(_size, item.values() if isinstance(item, dict) else item))
    return item.nbytes if isinstance(item, np.ndarray) else len(str(item)) + 3


def store_container(source: Any) -> dict[str, Any]:
    """Raises `TypeError` for rows that are neither numbers nor text, such as PIL images or ragged arrays."""
    if sparse.issparse(source):
        return {"kind": "sparse", **{part: getattr(source, part) for part in ("shape", "data", "indices", "indptr")}}
    wrapped = nw.from_native(source, eager_only=True, allow_series=True, pass_through=True)
    if isinstance(wrapped, nw.DataFrame | nw.Series):
        return _store_frame(wrapped)
    if isinstance(source, list | tuple):
        if all(isinstance(cell, PLAIN) for cell in source):
            return {"kind": "list", "cells": list(source)}
        if not all(isinstance(row, np.ndarray | np.generic | list | tuple) for row in source):
            raise TypeError("rows of objects")
        if len({np.shape(row) for row in source}) > 1:
            raise TypeError("rows of several shapes")
        # As objects, or NumPy would spell the numbers in a row of mixed cells.
        source = np.array(source, object) if np.asarray(source[0]).dtype.kind in "UO" else source
    array = np.asarray(source)
    if array.dtype.kind == "O" and array.size and hasattr(array.flat[0], "size") and np.ndim(array.flat[0]):
        raise TypeError("an array of arrays")
    return store_array(array)


def store_array(array: Array) -> dict[str, Any]:
    if array.dtype.kind in "biufcmMSU":
        return {"kind": "array", "values": array}
    return {"kind": "cells", "shape": array.shape, "cells": [store_cell(cell) for cell in array.ravel().tolist()]}


def _store_frame(wrapped: Any) -> dict[str, Any]:
    is_series, index = isinstance(wrapped, nw.Series), nw.maybe_get_index(wrapped)
    columns = [wrapped] if is_series else list(wrapped.iter_columns())
    stored = {
        "kind": "series" if is_series else "frame",
        "columns": [
            _store_column(column.to_native() if index is not None else _as_pandas(column)) for column in columns
        ],
    }
    if index is None or (
        isinstance(index, pd.RangeIndex) and index.name is None and index.equals(pd.RangeIndex(len(index)))
    ):
        return stored | {"index": None}
    return stored | {"index": [_store_column(index.get_level_values(level)) for level in range(index.nlevels)]}


def _as_pandas(column: Any) -> Any:
    """Without pyarrow, which the libraries' own conversions need."""
    if column.dtype.is_numeric() or (column.dtype == nw.Boolean and not column.null_count()):
        return pd.Series(column.to_numpy(), name=column.name)
    return pd.Series(column.to_list(), name=column.name, dtype="category" if column.dtype == nw.Enum else None)


def _store_column(column: Any) -> dict[str, Any]:
    dtype, stored = column.dtype, {"name": store_cell(column.name), "dtype": None}
    if isinstance(dtype, pd.CategoricalDtype):
        levels = {"categories": _store_column(dtype.categories), "ordered": dtype.ordered}
        return stored | levels | {"dtype": "category", "values": store_array(column.array.codes)}
    if isinstance(dtype, pd.DatetimeTZDtype):
        instants = column.array.tz_convert(None).to_numpy()
        return stored | {"dtype": "zoned", "zone": str(dtype.tz), "values": store_array(instants)}
    if isinstance(dtype, np.dtype):
        return stored | {"values": store_array(column.to_numpy())}
    nullable = dtype.kind in "biuf" or isinstance(dtype, pd.StringDtype)
    is_named = (nullable and "[" not in str(dtype)) or isinstance(dtype, pd.PeriodDtype | pd.IntervalDtype)
    name = str(dtype) if is_named else None
    return stored | {"dtype": name, "values": store_array(column.to_numpy(object, na_value=None))}


def restore_container(stored: dict[str, Any]) -> Any:
    match stored["kind"]:
        case "array":
            return stored["values"]
        case "list":
            return stored["cells"]
        case "cells":
            return np.fromiter(map(restore_cell, stored["cells"]), object, len(stored["cells"])).reshape(
                stored["shape"]
            )
        case "sparse":
            matrix = sparse.csr_matrix(
                (stored["data"], stored["indices"], stored["indptr"]), stored["shape"], copy=True
            )
            matrix.check_format()  # scipy's routines trust the indices
            return matrix
    columns = list(map(_restore_column, stored["columns"]))
    result = columns[0] if stored["kind"] == "series" else pd.DataFrame({column.name: column for column in columns})
    if levels := list(map(_restore_column, stored["index"] or ())):
        result.index = pd.MultiIndex.from_arrays(levels) if len(levels) > 1 else pd.Index(levels[0])
    return result


def _restore_column(stored: dict[str, Any]) -> Any:
    values, dtype = restore_container(stored["values"]), stored["dtype"]
    if dtype == "category":
        values = pd.Categorical.from_codes(values, pd.Index(_restore_column(stored["categories"])), stored["ordered"])
    elif dtype == "zoned":
        values = pd.DatetimeIndex(values, tz="UTC").tz_convert(stored["zone"])
    elif dtype:
        values = pd.array(values, dtype)
    return pd.Series(values, name=restore_cell(stored["name"]), dtype=values.dtype, copy=True)


def stand_in(previews: Previews) -> Any:
    """A container that previews as these rows do: their thumbnails, their texts cut short, or their first columns."""
    everything = np.arange(previews.rows.count)
    if isinstance(previews, Images):
        return previews.thumbnails(everything)
    described = previews.describe(everything)
    if isinstance(previews, Texts):
        return described["texts"]
    columns = dict(zip(described["names"], described["columns"], strict=True))
    index = previews.rows.index(everything)
    if index is not everything and len(columns) > len(previews.names) - described["more"]:
        del columns["index"]
    return pd.DataFrame(columns, None if index is everything else index)


def no_previews(count: int) -> Array:
    """Rows that preview as nothing."""
    return np.zeros(count, "S1")
