"""Arrays, sparse matrices, lists, frames, series and indexes as NumPy arrays, Arrow streams and JSON, and back.

A container has a `kind`. Keys between asterisks hold objects, as in `stored_objects`.

- `"sparse"`: CSR's `shape`, `data`, `indices` and `indptr`, and its `type`
- `"list"`, `"tuple"`: *`cells`*
- `"frame"`: pandas: `columns` as values, `names` and `index` as indexes, and *`attrs`*
- `"series"`: pandas: `values`, `index`, *`name`* and *`attrs`*
- `"polars"`: the frame as `arrow`; `objects` as `[name, objects]` for each column of objects; whether it is a
  `series`

By an index's `kind`:
- `"range"`: `start`, `stop`, `step`
- `"levels"`: a MultiIndex's `levels` as indexes, and its `codes`
- `"index"`: `values`, and `freq` as text or null

By values' `kind`:
- `"array"`: `values`, of any NumPy dtype but objects
- `"arrow"`: `arrow`, with one column; and unless that is of an `ArrowDtype`, pandas' `dtype`: nullable numbers, text
  or periods
- `"objects"`: *`cells`*, `shape`; and a `dtype` for text that Arrow refuses
- `"category"`: `codes`, `categories` as an index, `ordered`
- `"zoned"`: `utc`, *`zone`*
- `"interval"`: `left` and `right` as values, `closed`
- `"filled"`: pandas' sparse dtype: dense `values`, *`fill`*

A `dtype` has pandas' `name` for it. Text is `"string"`, with its `storage` and whether a gap is `nan`. The last four
kinds are split into parts because Arrow would refuse them or change their dtype.
"""

import io
from importlib.util import find_spec
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from pandas.tseries.frequencies import to_offset
from scipy import sparse

from .._errors import InputError
from .arrow_streams import flat_column, from_arrow, to_arrow
from .stored_objects import restore_objects, store_objects

SPARSE_TYPES = {
    name: getattr(sparse, name)
    for layout in ("csr", "csc", "coo", "bsr", "lil", "dok", "dia")
    for name in (f"{layout}_matrix", f"{layout}_array")
}


def store_container(source: Any, losses: set[str]) -> dict[str, Any]:
    """A description of anything that will not load as it was is added to `losses`."""
    if sparse.issparse(source):
        arrays = {"data": source.data, "indices": source.indices, "indptr": source.indptr}
        return {"kind": "sparse", "type": type(source).__name__, "shape": source.shape, **arrays}
    if isinstance(source, list | tuple):
        return {"kind": "list" if isinstance(source, list) else "tuple", "cells": store_objects(source, losses)}
    if isinstance(source, pd.Index):
        return _store_index(source, losses)
    if isinstance(source, pd.DataFrame | pd.Series):
        return _store_pandas(source, losses)
    wrapped = nw.from_native(source, eager_only=True, allow_series=True, pass_through=True)
    if not isinstance(wrapped, nw.DataFrame | nw.Series):
        return store_values(np.asarray(source), losses)
    frame = wrapped.to_frame() if isinstance(wrapped, nw.Series) else wrapped
    if frame.implementation.is_polars():
        return _store_polars(frame.to_native(), losses) | {"series": isinstance(wrapped, nw.Series)}
    losses.add(f"a frame of {frame.implementation} comes back as pandas")
    return _store_pandas(wrapped.to_pandas(), losses)


def _store_polars(frame: Any, losses: set[str]) -> dict[str, Any]:
    import polars as pl

    # In Arrow, a column of objects would hold their addresses.
    names = [name for name, dtype in frame.schema.items() if dtype == pl.Object]
    stream = frame.with_columns(pl.Series(name, [None] * len(frame)) for name in names).write_ipc_stream(
        None, compat_level=pl.CompatLevel.oldest()
    )
    objects = [[name, store_objects(frame[name], losses)] for name in names]
    return {"kind": "polars", "arrow": stream.getvalue(), "objects": objects}


def _store_pandas(source: Any, losses: set[str]) -> dict[str, Any]:
    if type(source) not in (pd.DataFrame, pd.Series):
        losses.add(f"a {type(source).__name__} comes back as plain pandas")
    stored = {"index": _store_index(source.index, losses), "attrs": store_objects([source.attrs], losses)}
    if isinstance(source, pd.Series):
        return stored | {
            "kind": "series",
            "name": store_objects([source.name], losses),
            "values": _store_column(source, losses),
        }
    columns = [_store_column(column, losses) for _, column in source.items()]
    return stored | {"kind": "frame", "names": _store_index(source.columns, losses), "columns": columns}


def _store_index(index: Any, losses: set[str]) -> dict[str, Any]:
    stored = {"names": store_objects(index.names, losses)}
    if isinstance(index, pd.RangeIndex):
        return stored | {"kind": "range", "start": index.start, "stop": index.stop, "step": index.step}
    if isinstance(index, pd.MultiIndex):
        levels = [_store_index(level, losses) for level in index.levels]
        return stored | {"kind": "levels", "levels": levels, "codes": list(map(np.asarray, index.codes))}
    freq = index.freq if isinstance(index, pd.DatetimeIndex | pd.TimedeltaIndex) else None
    if freq is not None and (freq.freqstr.startswith("<") or to_offset(freq.freqstr) != freq):
        losses.add(f"an index keeps its values, but not its frequency {freq!r}")
        freq = None
    return stored | {
        "kind": "index",
        "values": _store_column(index, losses),
        "freq": None if freq is None else freq.freqstr,
    }


def _store_column(column: Any, losses: set[str]) -> dict[str, Any]:
    return store_values(column.to_numpy() if isinstance(column.dtype, np.dtype) else column.array, losses)


def store_values(values: Any, losses: set[str]) -> dict[str, Any]:
    """Store a NumPy array, or one of pandas' own.

    Arrow takes pandas' arrays whole, except those that it refuses (sparse ones, intervals of zoned times) or would
    change (the dtype of categories, the library of a time zone). Those are split into parts.
    """
    dtype = values.dtype
    if isinstance(dtype, np.dtype) and not dtype.hasobject:
        return {"kind": "array", "values": values}
    if isinstance(dtype, pd.CategoricalDtype):
        categories = _store_index(dtype.categories, losses)
        return {"kind": "category", "codes": values.codes, "categories": categories, "ordered": bool(dtype.ordered)}
    if isinstance(dtype, pd.DatetimeTZDtype):
        return {"kind": "zoned", "utc": values.tz_convert(None).to_numpy(), "zone": store_objects([dtype.tz], losses)}
    if isinstance(dtype, pd.IntervalDtype):
        ends = {"left": _store_column(values.left, losses), "right": _store_column(values.right, losses)}
        return {"kind": "interval", "closed": dtype.closed, **ends}
    if isinstance(dtype, pd.SparseDtype):
        fill = store_objects([dtype.fill_value], losses)
        return {"kind": "filled", "values": store_values(values.to_dense(), losses), "fill": fill}
    if isinstance(dtype, pd.ArrowDtype):
        return {"kind": "arrow", "arrow": to_arrow(values)}
    if hasattr(dtype, "__from_arrow__") and type(dtype).__module__.startswith("pandas"):
        return _store_extension_array(values, losses)
    if dtype != np.dtype(object):
        losses.add(f"values of the dtype {dtype} come back as objects")
    return _store_as_objects(values, losses)


def _store_extension_array(values: Any, losses: set[str]) -> dict[str, Any]:
    """Store nullable numbers, text or periods by pandas' own conversion to Arrow."""
    dtype = {"name": values.dtype.name}
    if isinstance(values.dtype, pd.StringDtype):
        dtype = {"name": "string", "storage": values.dtype.storage, "nan": values.dtype.na_value is not pd.NA}
    try:
        column = values.__arrow_array__()
    except UnicodeEncodeError:  # half of a surrogate pair
        return _store_as_objects(values, losses) | {"dtype": dtype}
    if column.null_count:
        column = column.take(np.arange(len(column)))  # a copy, without the values that the gaps hide
    return {"kind": "arrow", "arrow": to_arrow(column), "dtype": dtype}


def _store_as_objects(values: Any, losses: set[str]) -> dict[str, Any]:
    return {"kind": "objects", "shape": values.shape, "cells": store_objects(np.asarray(values, object).flat, losses)}


def restore_container(stored: dict[str, Any]) -> Any:
    match stored["kind"]:
        case "sparse":
            arrays = stored["data"], stored["indices"], stored["indptr"]
            kind = sparse.csr_array if stored["type"] == "csr_array" else sparse.csr_matrix
            matrix = kind(arrays, tuple(stored["shape"]), copy=True)
            matrix.check_format()  # scipy's routines trust the indices
            return matrix
        case "list" | "tuple":
            return (list if stored["kind"] == "list" else tuple)(restore_objects(stored["cells"]))
        case "frame" | "series":
            return _restore_pandas(stored)
        case "range" | "levels" | "index":
            return _restore_index(stored)
        case "polars":
            return _restore_polars(stored)
    return _restore_values(stored)


def _restore_polars(stored: dict[str, Any]) -> Any:
    objects = {name: restore_objects(cells) for name, cells in stored["objects"]}
    if find_spec("polars"):
        import polars as pl

        frame: Any = pl.read_ipc_stream(io.BytesIO(stored["arrow"]))
        frame = frame.with_columns(pl.Series(name, cells, pl.Object) for name, cells in objects.items())
    else:
        frame = from_arrow(stored["arrow"]).to_pandas(types_mapper=pd.ArrowDtype)
        for name, cells in objects.items():
            frame[name] = pd.Series(cells, dtype=object)
    return frame[frame.columns[0]] if stored["series"] else frame


def _restore_pandas(stored: dict[str, Any]) -> Any:
    arrays = map(_restore_values, stored["columns"] if stored["kind"] == "frame" else [stored["values"]])
    columns = [pd.Series(values, dtype=values.dtype, copy=True) for values in arrays]
    if stored["kind"] == "frame":
        result = pd.DataFrame(dict(enumerate(columns)))
        result.columns = _restore_index(stored["names"])
    else:
        result = columns[0]
        (result.name,) = restore_objects(stored["name"])
    result.index = _restore_index(stored["index"])
    (result.attrs,) = restore_objects(stored["attrs"])
    return result


def _restore_index(stored: dict[str, Any]) -> Any:
    names = restore_objects(stored["names"])
    if stored["kind"] == "range":
        return pd.RangeIndex(stored["start"], stored["stop"], stored["step"], name=names[0])
    if stored["kind"] == "levels":
        return pd.MultiIndex(list(map(_restore_index, stored["levels"])), stored["codes"], names=names)
    values = _restore_values(stored["values"])
    index = pd.Index(values, values.dtype, copy=True, name=names[0], tupleize_cols=False)
    return type(index)(index, freq=stored["freq"]) if stored["freq"] else index


def _restore_values(stored: dict[str, Any]) -> Any:
    match stored["kind"]:
        case "array":
            return stored["values"]
        case "objects":
            cells = np.fromiter(restore_objects(stored["cells"]), object).reshape(stored["shape"])
            dtype = _restore_dtype(stored["dtype"]) if "dtype" in stored else None
            return cells if dtype is None else pd.array(cells, dtype)
        case "category":
            return pd.Categorical.from_codes(stored["codes"], _restore_index(stored["categories"]), stored["ordered"])
        case "zoned":
            (zone,) = restore_objects(stored["zone"])
            return pd.DatetimeIndex(stored["utc"], tz="UTC").tz_convert(zone or "UTC").array
        case "interval":
            left, right = _restore_values(stored["left"]), _restore_values(stored["right"])
            return pd.arrays.IntervalArray.from_arrays(left, right, stored["closed"])
        case "filled":
            values, (fill,) = _restore_values(stored["values"]), restore_objects(stored["fill"])
            return pd.arrays.SparseArray(values, dtype=pd.SparseDtype(values.dtype, fill))
        case "arrow":
            if "dtype" not in stored:
                return pd.arrays.ArrowExtensionArray(from_arrow(stored["arrow"])[0])
            column, dtype = flat_column(stored["arrow"]), _restore_dtype(stored["dtype"])
            return column.to_numpy() if dtype is None else dtype.__from_arrow__(column)
    raise InputError(f"there is no container of the kind {stored['kind']!r}")


def _restore_dtype(stored: dict[str, Any]) -> Any:
    """None for text whose gaps are NaN, where this pandas holds such text as objects."""
    if stored["name"] != "string":
        dtype = pd.api.types.pandas_dtype(stored["name"])
        if isinstance(dtype, np.dtype):
            raise InputError(f"{dtype} is not one of pandas' own dtypes")
        return dtype
    if not stored["nan"]:
        return pd.StringDtype(stored["storage"])
    has_str_dtype = pd.api.types.pandas_dtype("str") != np.dtype(str)
    return pd.StringDtype(stored["storage"], np.nan) if has_str_dtype else None
