"""The array types that the stages share, and walking a large matrix in blocks."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from math import prod
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from tqdm import tqdm

Array: TypeAlias = NDArray[Any]
Positions: TypeAlias = NDArray[np.int64]
Mask: TypeAlias = NDArray[np.bool_]
Features: TypeAlias = Any
"""An (N, D) NumPy array, SciPy CSR matrix or `Stored` array."""

_BLOCK_VALUES = 1 << 18  # 1 MB of float32: a block stays in the cache while it is used more than once

progress_listener: ContextVar[Callable[[str, float], None] | None] = ContextVar("progress_listener", default=None)
"""Hears each long task's name and the share of it that is done, in place of a bar."""


def spans(count: int, size: int, progress: str | None = None, unit: str = "rows") -> Iterator[slice]:
    """Cut `count` rows into slices. With `progress`, a bar of that name appears after a second."""
    if progress is None:
        yield from (slice(start, min(start + size, count)) for start in range(0, count, size))
        return
    with reported(count, progress, unit) as advance:
        for span in spans(count, size):
            yield span
            advance(span.stop - span.start)


@contextmanager
def reported(count: int, progress: str, unit: str = "rows") -> Iterator[Callable[[int], None]]:
    """Shows the progress of some work. Call what it gives with each number of rows done."""
    listener, done = progress_listener.get(), 0

    def advance(rows: int) -> None:
        nonlocal done
        done += rows
        bar.update(rows)
        if listener and done < count:
            listener(progress, done / count)

    with tqdm(total=count, desc=progress, unit=f" {unit}", delay=1, leave=False, disable=bool(listener)) as bar:
        if listener and count:
            listener(progress, 0.0)
        yield advance


def evenly(count: int, most: int) -> Positions:
    """Up to `most` of `count` rows, spread from the first to the last."""
    return np.unique(np.linspace(0, count - 1, most).astype(np.int64))


def block_spans(matrix: Features) -> Iterator[slice]:
    """Cut a matrix's rows into cache-sized blocks."""
    count = matrix.shape[0]
    per_row = matrix.nnz // max(count, 1) if sparse.issparse(matrix) else prod(matrix.shape[1:])
    return spans(count, max(64, _BLOCK_VALUES // max(per_row, 1)))


def dense(matrix: Features, dtype: Any = None) -> Array:
    """A matrix as a NumPy array, without a copy where it is one already."""
    return np.asarray(matrix.toarray() if sparse.issparse(matrix) else matrix, dtype=dtype)


def stacked(batches: list[Features]) -> Features:
    if sparse.issparse(batches[0]):
        return sparse.vstack(batches, "csr")
    return np.asarray(batches[0]) if len(batches) == 1 else np.concatenate(batches)


def finite_rows(values: Features) -> Mask:
    """Which rows hold no NaN and no infinity."""
    finite = np.ones(values.shape[0], bool)
    if sparse.issparse(values):
        entries = values.tocoo()
        finite[entries.row[~np.isfinite(entries.data)]] = False
        return finite
    for span in block_spans(values):
        block = np.isfinite(values[span])
        if not block.all():
            finite[span] = block.reshape(len(block), -1).all(axis=1)
    return finite


def affine(block: Features, matrix: Array, offset: Array | float = 0.0) -> Array:
    """`block @ matrix + offset`, with NaN for a row that is not finite before or after."""
    result = block @ matrix
    result += offset
    # NaN and infinity carry through a product, unless the library skips a row of zeros.
    if not (np.isfinite(result).all() and matrix.any(axis=1).all()):
        result[~(finite_rows(block) & finite_rows(result))] = np.nan
    return result


def frozen(array: Array) -> Array:
    """A read-only view, so that a caller cannot change what the widget holds."""
    view = array.view()
    view.flags.writeable = False
    return view


def extent(values: Array) -> tuple[float, float]:
    """The least and the greatest value that is not NaN; zeros if there is none."""
    if not len(values):
        return 0.0, 0.0
    low, high = float(np.fmin.reduce(values)), float(np.fmax.reduce(values))
    return (0.0, 0.0) if np.isnan(low) else (low, high)


def compact(values: Array) -> Array:
    """The values in float32, unless that would blur their spread or move one across zero."""
    low, high = extent(values)
    size = max(abs(low), abs(high))
    if size > 1e3 * (high - low) > 0 or size > 1e30 or 0 < size < 1e-20:
        return frozen(values.astype(np.float64))
    small = values.astype(np.float32)
    small[(small == 0) & (values > 0)] = 1e-30
    return frozen(small)


def narrowed(values: Array) -> Array:
    """In float32, if that loses nothing."""
    with np.errstate(over="ignore"):
        small = values.astype(np.float32)
    return frozen(small if np.array_equal(small, values, equal_nan=True) else values.astype(np.float64))


def counted(count: int, noun: str) -> str:
    """A count with its noun, such as '1 row' or '1,200 rows'."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(values: Any, most: int = 5) -> str:
    """The first few values, for a message."""
    shown = [repr(value.item() if isinstance(value, np.generic) else value) for value in values[:most]]
    return ", ".join(shown) + (", ..." if len(values) > most else "")
