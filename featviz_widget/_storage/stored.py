"""Arrays that stay where they are, and give their rows a stripe at a time."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise
from math import prod
from numbers import Integral
from typing import Any

import numpy as np

from .._arrays import Array, Positions, block_spans

STRIPE_BYTES = 32 << 20
_LARGEST_STRIPE_BYTES = 256 << 20  # chunks that are taller than this allows are decoded more than once
_MOST_SINGLE_ROWS = 1024  # of one stripe; for more, reading the range that holds them is faster


class Stored(ABC):
    """Indexed by rows like a NumPy array, and reads only those."""

    def __init__(self, row_shape: tuple[int, ...], dtype: Any) -> None:
        self.no_rows = np.empty((0, *row_shape), np.dtype(dtype).newbyteorder("="))
        self.dtype, self.ndim = self.no_rows.dtype, self.no_rows.ndim
        self.row_bytes = max(1, prod(row_shape) * self.dtype.itemsize)

    @property
    @abstractmethod
    def edges(self) -> Positions:
        """Where each stripe starts, and then the number of rows."""

    @abstractmethod
    def _read(self, rows: slice | Positions) -> Array:
        """Some rows, sorted and distinct."""

    @property
    def shape(self) -> tuple[int, ...]:
        return (len(self), *self.no_rows.shape[1:])

    @property
    def nbytes(self) -> int:
        return len(self) * self.row_bytes

    def __len__(self) -> int:
        return int(self.edges[-1])

    def stripes(self) -> Iterator[slice]:
        """The rows in the slices that are cheapest to read."""
        return (slice(*ends) for ends in pairwise(self.edges.tolist()))

    def batches(self, size: int) -> Iterator[Array]:
        """The rows in order, `size` at a time, with each stripe read once."""
        rest = self.no_rows
        for stripe in self.stripes():
            rows, start = self[stripe], 0
            while len(rest) + len(rows) - start >= size:
                stop = start + size - len(rest)
                yield np.concatenate([rest, rows[start:stop]])
                rest, start = self.no_rows, stop
            rest = np.concatenate([rest, rows[start:]])
            del rows
        if len(rest):
            yield rest

    def __array__(self, dtype: Any = None, copy: Any = None) -> Array:
        return np.asarray(self[:], dtype)

    def __getitem__(self, rows: Any) -> Array:
        if isinstance(rows, slice):
            wanted = range(len(self))[rows]
            if wanted and wanted.step == 1:
                return np.asarray(self._read(slice(wanted.start, wanted.stop)), self.dtype)
            rows = np.arange(wanted.start, wanted.stop, wanted.step)
        rows = np.asarray(rows)
        positions = np.flatnonzero(rows) if rows.dtype == bool else rows.astype(np.int64, copy=False).ravel()
        if not len(positions):
            return self.no_rows
        if not -len(self) <= positions.min() <= positions.max() < len(self):
            raise IndexError(f"A position is out of range for {len(self):,} rows.")
        positions, places = positions % len(self), None
        if (np.diff(positions) <= 0).any():
            positions, places = np.unique(positions, return_inverse=True)
        taken = np.asarray(self._read(positions), self.dtype)
        return taken[0] if not rows.ndim else taken if places is None else taken[places]

    def by_stripe(self, positions: Positions) -> Iterator[tuple[int, slice]]:
        """The number of each stripe that holds any of these sorted positions, and which of them it holds."""
        cuts = np.searchsorted(positions, self.edges).tolist()
        return ((number, slice(*ends)) for number, ends in enumerate(pairwise(cuts)) if ends[0] < ends[1])


class Chunked(Stored):
    """A Zarr array, an HDF5 dataset, or anything that slices like them. A stripe is a whole number of its chunks."""

    def __init__(self, source: Any) -> None:
        super().__init__(source.shape[1:], source.dtype)
        self._source = source

    @cached_property
    def edges(self) -> Positions:
        count, chunk = self._source.shape[0], (getattr(self._source, "chunks", None) or (1,))[0]
        chunk = min(int(chunk), count) if isinstance(chunk, Integral) and count else 1
        pieces = -(-chunk * self.row_bytes // _LARGEST_STRIPE_BYTES)
        height = -(-chunk // pieces) * max(1, STRIPE_BYTES // (chunk * self.row_bytes))
        return np.append(np.arange(0, count, height), count)

    def _read(self, rows: slice | Positions) -> Array:
        if isinstance(rows, slice):
            return self._source[rows]
        taken = np.empty((len(rows), *self.shape[1:]), self.dtype)
        for _, held in self.by_stripe(rows):
            some = rows[held]
            first, stop = int(some[0]), int(some[-1]) + 1
            if len(some) > _MOST_SINGLE_ROWS or len(some) == stop - first:
                taken[held] = np.asarray(self._source[first:stop])[some - first]
            else:
                taken[held] = self._source[some]
        return taken


class Subset(Stored):
    """Some sorted rows of a NumPy array or a `Chunked` one, without a copy of them."""

    def __init__(self, whole: Any, positions: Positions) -> None:
        super().__init__(whole.shape[1:], whole.dtype)
        self._whole, self._positions = whole, positions

    @cached_property
    def edges(self) -> Positions:
        if isinstance(self._whole, Stored):
            return np.unique(np.searchsorted(self._positions, self._whole.edges))
        count = len(self._positions)
        return np.append(np.arange(0, count, next(block_spans(self._whole)).stop), count)

    def _read(self, rows: slice | Positions) -> Array:
        whole, positions = self._whole, self._positions[rows]
        # `take` is several times as fast as indexing, but first copies all of an array in any other layout.
        is_plain = isinstance(whole, np.ndarray) and whole.flags.c_contiguous and whole.flags.aligned
        return whole.take(positions, axis=0) if is_plain else whole[positions]
