"""Embeddings that are held as one column of lists or arrays."""

from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from .._arrays import Array


def vector_columns(frame: nw.DataFrame[Any]) -> list[Any]:
    return [column.name for column in frame.iter_columns() if _holds_vectors(column)]


def stacked_vectors(source: Any) -> Array | None:
    """One array, with NaN for a row that has none. None for anything but one column of arrays of one shape."""
    column = nw.from_native(source, eager_only=True, allow_series=True, pass_through=True)
    if isinstance(column, nw.DataFrame) and len(column.columns) == 1:
        column = next(column.iter_columns())
    if isinstance(column, nw.Series):
        if not _holds_vectors(column):
            return None
        cells, present = column.drop_nulls().to_numpy(), ~column.is_null().to_numpy().astype(bool)
    elif isinstance(source, np.ndarray) and source.dtype == object and source.ndim == 1:
        present = np.array([_is_vector(cell) for cell in source])
        cells = source[present]
    else:
        return None
    if len({np.shape(cell) for cell in cells}) != 1:
        return None
    vectors = np.stack(list(cells))
    if present.all():
        return vectors
    every = np.full((len(present), *vectors.shape[1:]), np.nan, np.result_type(vectors.dtype, np.float32))
    every[present] = vectors
    return every


def _holds_vectors(column: Any) -> bool:
    is_plain = column.dtype.is_numeric() or column.dtype == nw.String
    return not is_plain and any(map(_is_vector, column.drop_nulls().head(1).to_list()))


def _is_vector(cell: Any) -> bool:
    while isinstance(cell, list | tuple) and cell and isinstance(cell[0], list | tuple | np.ndarray):
        cell = cell[0]
    is_sequence = isinstance(cell, list | tuple) or (hasattr(cell, "shape") and len(cell.shape) > 0)
    return is_sequence and len(cell) > 0 and np.asarray(cell[0]).dtype.kind in "biuf"
