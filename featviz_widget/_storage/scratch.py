"""Room for an array that may be too large to allocate."""

import shutil
import tempfile
from math import prod
from typing import Any

import numpy as np

from .._arrays import Array

MOST_ALLOCATED_BYTES = 256 << 20


def scratch(shape: tuple[int, ...], dtype: Any) -> Array:
    """Zeros: in memory, or past a size in a nameless temporary file that goes when the array does."""
    size = prod(shape) * np.dtype(dtype).itemsize
    if size <= MOST_ALLOCATED_BYTES:
        return np.zeros(shape, dtype)
    # Writing to a map on a full disk would end the process, with no exception.
    if size > (free := shutil.disk_usage(folder := tempfile.gettempdir()).free):
        raise OSError(
            f"This needs {size / 1e9:,.1f} GB of temporary space, but {folder} has {free / 1e9:,.1f} GB free. "
            "Set tempfile.tempdir to a folder on a larger disk, or use fewer rows."
        )
    with tempfile.TemporaryFile() as file:
        return np.asarray(np.memmap(file, dtype, "w+", shape=shape))
