"""A framework's tensors as NumPy arrays, and back. No framework is imported unless one of its objects is here."""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from .._arrays import Array


def libraries(value: Any) -> set[str]:
    """The packages that a value's class and its bases come from."""
    return {base.__module__.partition(".")[0] for base in type(value).__mro__}


def to_array(value: Any) -> Array:
    if "torch" in libraries(value):
        value = value.detach().cpu().to_dense()
        value = value.float() if value.dtype == sys.modules["torch"].bfloat16 else value
        return value.numpy()
    array = np.asarray(value)
    return array.astype(np.float32) if array.dtype.name == "bfloat16" else array


def maker(tensor: Any) -> Callable[[Array], Any] | None:
    """What turns an array into a tensor of this kind, type and device; None for anything but a tensor."""
    dtype, device, found = getattr(tensor, "dtype", None), getattr(tensor, "device", None), libraries(tensor)
    if "torch" in found:
        return lambda array: sys.modules["torch"].as_tensor(array, dtype=dtype, device=device)
    if "tensorflow" in found:
        return lambda array: sys.modules["tensorflow"].constant(array, dtype)
    if found & {"jax", "jaxlib"}:
        return lambda array: sys.modules["jax"].numpy.asarray(array, dtype)
    return None
