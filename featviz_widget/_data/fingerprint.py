"""Digests that tell whether two views hold the same rows in the same order. No row can be read from one."""

import hashlib
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from math import prod
from pathlib import PurePath
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from scipy import sparse

from .._arrays import Array, spans
from .dataset import Dataset
from .pictures import Pictures
from .table import MultiInput, Table

_DIGITS = 20
_BLOCK_CELLS = 1 << 21


class Fingerprint:
    """The digest of the rows that a view was made with. It reads them all, so not until it is needed."""

    def __init__(self, stored: str | None = None) -> None:
        self._digest = stored

    @property
    def is_known(self) -> bool:
        return self._digest is not None

    def of(self, dataset: Dataset) -> str:
        if self._digest is None:
            rows, sample = range(dataset.first_added or dataset.count), dataset.numbering.sample
            positions = None if sample is None else sample[: len(rows)]
            self._digest = _digest(_value_bytes(positions), _table_bytes(dataset.table, rows))
        return self._digest


def labels_digest(datasets: Sequence[Dataset]) -> str:
    """Of the labels that a view was made with, whatever order its model has the classes in."""
    given = [(each.given or each.labels, np.arange(each.first_added or each.count)) for each in datasets]
    return _digest(*(_column_bytes(np.asarray(labels.truth(rows))) for labels, rows in given))


def added_digest(dataset: Dataset, count: int) -> str:
    """Of the rows that were added, up to the view's row `count`."""
    return _digest(_table_bytes(dataset.table, range(dataset.first_added or dataset.count, count)))


def _digest(*streams: Iterator[Any]) -> str:
    digest = hashlib.sha256()
    for stream in streams:
        for piece in stream:
            digest.update(piece)
    return digest.hexdigest()[:_DIGITS]


def _table_bytes(table: Table, rows: range) -> Iterator[Any]:
    source, part = table.source, slice(rows.start, rows.stop)
    if isinstance(table, MultiInput):
        for each in source.values():
            yield from _table_bytes(each, rows)
    elif isinstance(table, Pictures):
        for row in rows:
            path = table.path(row)
            yield from _value_bytes(_file_marks(path) if path else table.cells[row])
    elif table.is_numbers:
        yield from _value_bytes(tuple(source.shape[1:]))
        for span in spans(len(rows), max(1, _BLOCK_CELLS // max(1, prod(source.shape[1:])))):
            yield _raw(source[rows.start + span.start : rows.start + span.stop])
    elif sparse.issparse(source):
        matrix = source[part].sorted_indices()
        yield from map(_raw, (matrix.indptr.astype(np.int64), matrix.indices.astype(np.int64), matrix.data))
    elif isinstance(source, pd.DataFrame):
        for _, column in source.iloc[part].items():
            yield from _column_bytes(column)
    elif table.frame is not None:
        for column in table.frame[part].iter_columns():
            is_plain = column.dtype.is_numeric() and column.dtype not in (nw.Int128, nw.UInt128, nw.Decimal)
            yield from _column_bytes(column.to_numpy() if is_plain else np.fromiter(column.to_list(), object))
    else:
        yield from _column_bytes(np.fromiter(table.take(np.arange(rows.start, rows.stop)), object))


def _file_marks(path: str) -> tuple[Any, ...]:
    """Its folder's name, its own name and its size, which stay the same when the data set is moved."""
    with suppress(OSError):
        return *PurePath(path).parts[-2:], os.path.getsize(path)
    return PurePath(path).parts[-2:]


def _column_bytes(column: Any) -> Iterator[Any]:
    """The same for the same values, whatever type holds them."""
    if column.dtype.kind in "biuf":
        is_plain = isinstance(column, np.ndarray)
        yield _raw(column.astype(np.float64) if is_plain else column.to_numpy(np.float64, na_value=np.nan))
        return
    try:
        codes, distinct = pd.factorize(column)
    except (TypeError, ValueError, NotImplementedError):  # cells such as lists, which cannot be hashed
        distinct = column
    else:
        yield _raw(codes.astype(np.int64))
    yield from _value_bytes(distinct.tolist())


def _value_bytes(value: Any) -> Iterator[Any]:
    if isinstance(value, list | tuple) and all(type(cell) in (str, int, float) for cell in value):
        yield repr(list(value)).encode()
    elif isinstance(value, list | tuple | Mapping):
        yield b"[%d]" % len(value)
        for cell in value.items() if isinstance(value, Mapping) else value:
            yield from _value_bytes(cell)
    elif hasattr(value, "__array_interface__"):  # an array, or a picture
        array = np.asarray(value)
        yield repr(array.shape).encode()
        yield from _value_bytes(array.tolist()) if array.dtype.hasobject else [array.tobytes()]
    else:
        yield repr(str(value)).encode()


def _raw(array: Array) -> Array:
    return np.ascontiguousarray(array).reshape(-1).view(np.uint8)
