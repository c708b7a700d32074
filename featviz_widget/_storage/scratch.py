"""Room for an array that may be too large to allocate.

These arrays go to a nameless temporary file when they pass 256 MiB, which is freed with the array:

- the features of a Keras or PyTorch model, written batch by batch: rows × features × 4 bytes, or 8 in float64; twice
  that during `record`
- the copy of X, and of the features given to `record`: that array
- the rows that `sample=` chose from an array or a file: those rows
- a Zarr or HDF5 array sorted by class, while `"lanes"` are laid out: the whole array, uncompressed

Without room on the disk, the call raises `OSError`.
"""

import mmap
import shutil
import tempfile
from math import prod
from typing import Any

import numpy as np

from .._arrays import Array, block_spans, spans
from .._errors import NoSpaceError
from .threads import in_threads

MOST_ALLOCATED_BYTES = 256 << 20
_THREAD_BYTES = 8 << 20  # that a thread copies at a time


def scratch(shape: tuple[int, ...], dtype: Any, multiple: float = 1) -> Array:
    """Zeros: in memory, or past a size in a nameless temporary file that goes when the array does.

    Arrays that are made together count together: all of them take that `multiple` of this one's room.
    """
    size = prod(shape) * np.dtype(dtype).itemsize
    if size * multiple <= MOST_ALLOCATED_BYTES:
        return np.zeros(shape, dtype)
    # Writing to a map on a full disk would end the process, with no exception.
    if size > (free := shutil.disk_usage(folder := tempfile.gettempdir()).free):
        raise NoSpaceError(
            f"This needs {size / 1e9:,.1f} GB of temporary space, but {folder} has {free / 1e9:,.1f} GB free. "
            "Set tempfile.tempdir to a folder on a larger disk, or use fewer rows."
        )
    with tempfile.TemporaryFile() as file:
        return np.asarray(np.memmap(file, dtype, "w+", shape=shape))


def scratch_copy(array: Array) -> Array:
    """A copy, in the same places as `scratch`."""
    if array.nbytes <= MOST_ALLOCATED_BYTES:
        return _copy_in_threads(array) if array.nbytes > 2 * _THREAD_BYTES else array.copy("K")
    with tempfile.TemporaryFile() as file:
        for span in block_spans(array):  # writing is several times as fast as filling a map
            file.write(np.ascontiguousarray(array[span]).view(np.uint8).data)
        file.flush()
        return np.asarray(np.memmap(file, array.dtype, "c", shape=array.shape))


def _copy_in_threads(array: Array) -> Array:
    """Most of a large copy's time is the system finding fresh pages, which threads can share."""
    copy = np.empty_like(array)
    rows = max(1, _THREAD_BYTES * len(array) // array.nbytes)
    in_threads(lambda span: copy.__setitem__(span, array[span]), spans(len(array), rows))
    return copy


def is_mapped(array: Any) -> bool:
    """Whether an array's memory is a file's."""
    return isinstance(array, mmap.mmap) or (hasattr(array, "base") and is_mapped(array.base))
