"""The caller's X, kept in the container that it came in."""

import copy
from collections import Counter, UserDict
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import prod
from numbers import Real
from typing import Any, ClassVar, TypeVar

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils import _safe_indexing  # documented, despite its name
from sklearn.utils.validation import check_array

from .._arrays import Array, Mask, Positions, counted, finite_rows, listed, spans
from .._errors import InputError, InputTypeError
from .._storage.blocks import as_out_of_core, collected, local_copy
from .._storage.dask_rows import DaskRows
from .._storage.scratch import is_mapped, scratch_copy
from .._storage.stored import Stored
from .tensors import libraries, maker, to_array
from .vectors import stacked_vectors

Result = TypeVar("Result")

_MOST_COPIED_BYTES = 128 << 20
_MOST_DENSIFIED = 1 << 28  # cells


@dataclass(frozen=True)
class Table:
    """Rows that are addressed by position, whatever index their container has."""

    source: Any
    count: int
    restore: Callable[[Array], Any] | None = None  # where `source` stands for a tensor, or another sparse format
    origin: Callable[[Positions], Any] | None = None  # takes rows of the caller's container, if `source` is another
    is_uniform: ClassVar[bool] = True  # all batches have rows of one shape
    # Which of the model's own batches each row is in, in rising order; None where its caller would be free to choose.
    batch_numbers: Array | None = field(default=None, kw_only=True)

    @property
    def frame(self) -> nw.DataFrame[Any] | None:
        frame = nw.from_native(self.source, eager_only=True, pass_through=True)
        return frame if isinstance(frame, nw.DataFrame) else None

    @property
    def is_numbers(self) -> bool:
        """Whether they are a dense array of numbers, which may be too large to take at once."""
        return isinstance(self.source, np.ndarray | Stored) and self.source.dtype.kind in "biuf"

    @property
    def pandas_index(self) -> Any:
        """The index of a pandas container, or None for any other."""
        return self.source.index if isinstance(self.source, pd.DataFrame | pd.Series) else None

    def copied(self) -> "Table":
        """A copy that the caller's later changes cannot reach. A large file or a cluster's array is not copied."""
        source = self.source
        if isinstance(source, Stored):
            is_large = isinstance(source, DaskRows) or source.nbytes > _MOST_COPIED_BYTES
            return self if is_large else replace(self, source=local_copy(source))
        if isinstance(source, np.ndarray) and source.dtype != object:
            is_large = source.nbytes > _MOST_COPIED_BYTES and is_mapped(source)
            return self if is_large else replace(self, source=scratch_copy(source))
        if isinstance(source, np.ndarray | list | tuple) or self.pandas_index is not None or sparse.issparse(source):
            is_flat = isinstance(source, list) and all(isinstance(cell, str | Real) for cell in source)
            return replace(self, source=source.copy() if is_flat else copy.deepcopy(source))
        return replace(self, source=self.take(np.arange(self.count)))  # polars may share a NumPy array's memory

    def take(self, positions: Positions) -> Any:
        """A copy of those rows, in the same kind of container; from a file or a cluster, a NumPy array."""
        return self.source[positions] if isinstance(self.source, Stored) else _safe_indexing(self.source, positions)

    def batches(self, size: int) -> Iterator[Any]:
        """All the rows in order, as `take` gives them, with each chunk of a file read once."""
        if isinstance(self.source, Stored):
            return self.source.batches(size)
        return (self.take(np.arange(span.start, span.stop)) for span in spans(self.count, size))

    def groups(self, size: int, progress: str | None = None) -> Iterator[tuple[Positions, Any]]:
        """Every row once, in batches that a model can take, each after its rows' positions."""
        return zip((np.r_[span] for span in spans(self.count, size, progress)), self.batches(size), strict=True)

    def groups_of(self, positions: Positions) -> list[tuple[Positions, Any]]:
        """Those rows, in as few batches as their shapes allow."""
        return [(positions, self.take(positions))]

    def probe(self, count: int) -> Any:
        """A batch of that many rows, without gaps if possible, and the same every time."""
        return self.take(np.resize(self._probed, count))

    @cached_property
    def _probed(self) -> Positions:
        usable = np.flatnonzero(self.complete())[:64]
        return usable if len(usable) else np.zeros(1, np.int64)

    @property
    def unreadable(self) -> dict[int, str]:
        """The names of the files that could not be read, by position."""
        return {}

    @property
    def is_column(self) -> bool:
        """Whether each row is one value."""
        return self.frame is None and np.ndim(next(iter(self.take(np.zeros(1, np.int64))))) == 0

    def ragged_lengths(self) -> Array | None:
        """The size of each row, if the rows are arrays of several shapes."""
        is_cells = isinstance(self.source, list | tuple) or (getattr(self.source, "dtype", None) == np.dtype(object))
        if not is_cells or not all(isinstance(row, np.ndarray | list) for row in self.source):
            return None
        shapes = [row.shape if isinstance(row, np.ndarray) else (len(row),) for row in self.source]
        return np.array(list(map(prod, shapes))) if len(set(shapes)) > 1 else None

    def describe(self) -> str:
        """The container and its shape in a few words, for a message."""
        if (frame := self.frame) is not None:
            return f"a frame with {counted(len(frame.columns), 'column')} ({listed(frame.columns, 8)})"
        if len(getattr(self.source, "shape", ())) > 1:
            return f"an array of {self.source.dtype} whose rows have the shape {tuple(self.source.shape[1:])}"
        first = next(iter(self.source))
        shape = f" of the shape {np.shape(first)}" if isinstance(first, np.ndarray) else ""
        kind = "str" if isinstance(first, str) else type(first).__name__
        return f"{counted(self.count, 'row')} of the type {kind}{shape}"

    def give(self, positions: Positions) -> Any:
        """Those rows, for the caller: tensors, if tensors were given."""
        if self.origin:
            return self.origin(positions)
        taken = self.take(positions)
        if isinstance(taken, list | tuple):
            taken = copy.deepcopy(taken)  # its rows are still our own
        return self.restore(taken) if self.restore else taken

    @property
    def shown(self) -> "Table":
        """The table that previews are made from."""
        return self

    def as_arrays(self) -> "Table":
        """The same rows as a network takes them: an array of numbers or of text, or a sparse matrix."""
        if sparse.issparse(self.source) or isinstance(self.source, Stored):
            return self
        if (vectors := stacked_vectors(self.source)) is not None:
            return Table(vectors, self.count, batch_numbers=self.batch_numbers)
        first = np.asarray(self.take(np.zeros(1, np.int64)), object)
        is_text = all(isinstance(cell, str | bytes) for cell in first.flat)
        source = np.asarray(self.source, object) if is_text else self.to_numpy()
        return Table(source, self.count, batch_numbers=self.batch_numbers)

    def index(self, positions: Positions) -> Any:
        """A pandas object's own labels for those rows; otherwise the positions."""
        return positions if self.pandas_index is None else self.pandas_index[positions]

    def to_numpy(self) -> Array:
        """The rows as one array, with NaN for a missing number."""
        if isinstance(self.source, np.ndarray) and self.source.dtype != object:
            return self.source
        source = self.source.toarray() if sparse.issparse(self.source) else self.source
        if (frame := self.frame) is not None:
            words = [name for name, dtype in frame.schema.items() if dtype in (nw.String, nw.Datetime, nw.Date)]
            if words:
                raise InputError(
                    f"The model takes numbers, but the columns {listed(words)} are not. Encode them first."
                )
        array = check_array(source, ensure_2d=False, allow_nd=True, ensure_all_finite=False, input_name="X")
        return array.astype(np.float64) if array.dtype == object else array

    def where_accepted(self, read: Callable[[Positions], Result]) -> Result:
        """Read every row if the model takes them all, as one with an imputer does; else those without a gap."""
        try:
            return read(np.arange(self.count))
        except (ValueError, OSError):
            if (complete := self.complete()).all() or len(self.unreadable) == self.count:
                raise
        if not complete.any():
            raise InputError("Every row of X holds NaN or infinity, so there is nothing to draw. Impute them first.")
        return read(np.flatnonzero(complete))

    def complete(self) -> Mask:
        """Which rows have no missing or infinite value."""
        if (frame := self.frame) is not None:
            complete = np.ones(self.count, bool)
            for column in frame.iter_columns():
                complete &= ~column.is_null().to_numpy()
                if column.dtype.is_float():
                    complete &= column.is_finite().fill_null(False).to_numpy().astype(bool)
            return complete
        if self.ragged_lengths() is not None:
            return np.ones(self.count, bool)
        if (vectors := stacked_vectors(self.source)) is not None:
            return finite_rows(vectors.reshape(self.count, -1))
        is_matrix = sparse.issparse(self.source) or isinstance(self.source, Stored)
        values = self.source if is_matrix else np.asarray(self.source)
        if values.dtype == object:
            cells = values.reshape(self.count, -1)
            return ~(np.equal(cells, np.array(None)) | (cells != cells)).any(axis=1)
        return collected(finite_rows, values) if values.dtype.kind == "f" else np.ones(self.count, bool)


@dataclass(frozen=True)
class MultiInput(Table):
    """Several inputs with the same rows. `source` maps each one's name or number to its `Table`."""

    kind: Any = dict

    def only(self, names: Collection[Any]) -> "MultiInput":
        """The inputs with those names, if there are any."""
        return replace(self, source={key: part for key, part in self.source.items() if key in names} or self.source)

    def _packed(self, parts: dict[Any, Any]) -> Any:
        return self.kind(parts if issubclass(self.kind, Mapping) else parts.values())

    def take(self, positions: Positions) -> Any:
        return self._batch([part.take(positions) for part in self.source.values()])

    def copied(self) -> Table:
        return replace(self, source={name: part.copied() for name, part in self.source.items()})

    def batches(self, size: int) -> Iterator[Any]:
        return map(self._batch, zip(*(part.batches(size) for part in self.source.values()), strict=True))

    def _batch(self, parts: Any) -> Any:
        return dict(zip(self.source, parts, strict=True)) if issubclass(self.kind, Mapping) else self.kind(parts)

    def give(self, positions: Positions) -> Any:
        if self.origin:
            return self.origin(positions)
        return self._packed({name: part.give(positions) for name, part in self.source.items()})

    def ragged_lengths(self) -> Array | None:
        lengths = [each for part in self.source.values() if (each := part.ragged_lengths()) is not None]
        return np.sum(lengths, axis=0) if lengths else None

    def describe(self) -> str:
        return "; ".join(f"{name!r}, {part.describe()}" for name, part in self.source.items())

    @property
    def shown(self) -> Table:
        """A table, if every input is one column; otherwise the largest input."""
        if ragged := [part for part in self.source.values() if part.ragged_lengths() is not None]:
            return ragged[0]
        arrays = {name: part.source for name, part in self.as_arrays().source.items()}
        sizes = {name: np.prod(array.shape[1:]) for name, array in arrays.items()}
        if max(sizes.values()) > 1 or len(sizes) == 1:
            return self.source[max(sizes, key=sizes.__getitem__)]
        return Table(pd.DataFrame({name: np.ravel(array) for name, array in arrays.items()}), self.count)

    def as_arrays(self) -> Table:
        return replace(self, source={name: part.as_arrays() for name, part in self.source.items()}, origin=None)

    def complete(self) -> Mask:
        return np.all([part.complete() for part in self.source.values()], axis=0)


def parse_multi_input(data: Mapping[Any, Any] | list[Any] | tuple[Any, ...], name: str = "X") -> MultiInput:
    items = data.items() if isinstance(data, Mapping) else enumerate(data)
    parts = {
        key: (parse_multi_input if isinstance(part, Mapping) else parse_table)(part, f"{name}[{key!r}]")
        for key, part in items
    }
    counts = {key: part.count for key, part in parts.items()}
    if len(set(counts.values())) != 1:
        raise InputError(f"The inputs in {name} must have the same number of rows, but have {counts}.")
    kind = type(data) if isinstance(data, UserDict | list) else dict if isinstance(data, Mapping) else tuple
    return MultiInput(parts, max(counts.values()), kind=kind)


def parse_table(data: Any, name: str = "X") -> Table:
    """Check the caller's rows. They still share the caller's memory, until they are `copied` or sampled."""
    if "datasets" in libraries(data) and hasattr(data, "column_name"):
        return parse_table(data[:], name)
    if "datasets" in libraries(data) and hasattr(data, "select"):
        return replace(parse_table(data.with_format("arrow")[:], name), origin=data.select)
    if "pyarrow" in libraries(data):
        return replace(parse_table(data.to_pandas(), name), origin=data.take)
    if isinstance(data, pd.DataFrame) and any(isinstance(dtype, pd.SparseDtype) for dtype in data.dtypes):
        return _densified(data.copy(), name)
    restore = maker(data) if hasattr(data, "__array__") else None
    if restore:
        data = to_array(data)
    elif isinstance(data, list | tuple) and data and hasattr(data[0], "__array__") and maker(data[0]):
        data = [to_array(row) for row in data]
    if repeated := sorted(str(column) for column, times in Counter(getattr(data, "columns", ())).items() if times > 1):
        raise InputError(f"{name} has more than one column named {listed(repeated)}. Rename them.")
    if sparse.issparse(data):
        data, restore = data.tocsr(), type(data)
    elif isinstance(data, np.ma.MaskedArray):
        data = np.ma.filled(data.astype(np.result_type(data.dtype, np.float32)), np.nan)
    elif isinstance(data, np.ndarray):
        data = np.asarray(data)
    elif (stored := as_out_of_core(data)) is not None:
        data = stored
    elif not isinstance(data, list | tuple):
        wrapped = nw.from_native(data, eager_only=True, allow_series=True, pass_through=True)
        if not isinstance(wrapped, nw.DataFrame | nw.Series):
            if not hasattr(data, "__array__"):
                raise InputTypeError(
                    f"{name} must be an array, a data frame or a list of rows, not {type(data).__name__}."
                )
            data = np.asarray(data)
    shape = getattr(data, "shape", None)
    if shape == ():
        raise InputError(f"{name} is a single value, not an array of rows.")
    count = int(shape[0] if shape else len(data))
    if not count:
        raise InputError(f"{name} has no rows. Pass at least one.")
    return Table(data, count, restore)


def _densified(frame: pd.DataFrame, name: str) -> Table:
    if frame.size > _MOST_DENSIFIED:
        raise InputError(
            f"A sparse frame is read as a dense one, of up to {_MOST_DENSIFIED:,} cells, and {name} has "
            f"{frame.size:,}. Pass {name}.sparse.to_coo(), which stays sparse."
        )
    dense = frame.copy()
    for number, dtype in enumerate(frame.dtypes):
        if isinstance(dtype, pd.SparseDtype):
            dense.isetitem(number, frame.iloc[:, number].array.to_dense())
    return replace(parse_table(dense.copy(), name), origin=frame.take)
