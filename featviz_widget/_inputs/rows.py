"""The caller's X, kept in the container that it came in."""

import copy
from dataclasses import dataclass
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from scipy import sparse
from sklearn.utils import _safe_indexing  # documented, despite its name
from sklearn.utils.validation import check_array

from .._arrays import Array, Mask, Positions, finite_rows

_MOST_COPIED_BYTES = 128 << 20


@dataclass(frozen=True)
class Rows:
    """Rows that are addressed by position, whatever index their container has."""

    source: Any
    count: int

    @property
    def frame(self) -> nw.DataFrame[Any] | None:
        frame = nw.from_native(self.source, eager_only=True, pass_through=True)
        return frame if isinstance(frame, nw.DataFrame) else None

    def take(self, positions: Positions) -> Any:
        """A copy of those rows, in the same kind of container."""
        return _safe_indexing(self.source, positions)

    def index(self, positions: Positions) -> Any:
        """A pandas object's own labels for those rows; otherwise the positions."""
        wrapped = nw.from_native(self.source, allow_series=True, pass_through=True)
        index = nw.maybe_get_index(wrapped) if isinstance(wrapped, nw.DataFrame | nw.Series) else None
        return positions if index is None else index[positions]

    def to_numpy(self) -> Array:
        """The rows as one array, with NaN for a missing number."""
        if isinstance(self.source, np.ndarray) and self.source.dtype != object:
            return self.source
        source = self.source.toarray() if sparse.issparse(self.source) else self.source
        array = check_array(source, ensure_2d=False, allow_nd=True, ensure_all_finite=False, input_name="X")
        return array.astype(np.float64) if array.dtype == object else array

    def complete(self) -> Mask:
        """Which rows have no missing or infinite value."""
        if (frame := self.frame) is not None:
            complete = np.ones(self.count, bool)
            for column in frame.iter_columns():
                complete &= ~column.is_null().to_numpy()
                if column.dtype.is_float():
                    complete &= column.is_finite().fill_null(False).to_numpy().astype(bool)
            return complete
        values = self.source if sparse.issparse(self.source) else np.asarray(self.source)
        if values.dtype == object:
            cells = values.reshape(self.count, -1)
            return ~(np.equal(cells, np.array(None)) | (cells != cells)).any(axis=1)
        return finite_rows(values) if values.dtype.kind == "f" else np.ones(self.count, bool)


def read_rows(data: Any, name: str = "X") -> Rows:
    """Check the caller's rows, and keep them safe from a later shuffle or sort in place."""
    if sparse.issparse(data):
        data = data.tocsr()
    elif isinstance(data, np.ma.MaskedArray):
        data = np.ma.filled(data.astype(np.result_type(data.dtype, np.float32)), np.nan)
    elif isinstance(data, np.ndarray):
        data = np.asarray(data)
    elif not isinstance(data, list | tuple):
        wrapped = nw.from_native(data, eager_only=True, allow_series=True, pass_through=True)
        if not isinstance(wrapped, nw.DataFrame | nw.Series):
            if not hasattr(data, "__array__"):
                raise TypeError(f"{name} must be an array, a data frame or a list of rows, not {type(data).__name__}.")
            data = np.asarray(data)
    shape = getattr(data, "shape", None)
    if shape == ():
        raise ValueError(f"{name} is a single value, not an array of rows.")
    count = int(shape[0] if shape else len(data))
    if not count:
        raise ValueError(f"{name} has no rows. Pass at least one.")
    large = isinstance(data, np.ndarray) and data.nbytes > _MOST_COPIED_BYTES
    return Rows(data if large else copy.copy(data), count)
