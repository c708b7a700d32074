"""Parsing places in the plot: a window to zoom to, and points to look up."""

from typing import Any, TypeAlias

import numpy as np

from .._arrays import Array
from .._errors import InputError

Limits: TypeAlias = tuple[tuple[float, float], tuple[float, float]]


def parse_limits(value: Any) -> Limits:
    try:
        (x0, x1), (y0, y1) = ((float(low), float(high)) for low, high in value)
    except (TypeError, ValueError):
        raise InputError(f"limits must be ((x0, x1), (y0, y1)) or None, not {value!r}.") from None
    if not (0 < x1 - x0 < np.inf and 0 < y1 - y0 < np.inf):
        raise InputError(f"limits must be finite, with x0 < x1 and y0 < y1, but are {value!r}.")
    return (x0, x1), (y0, y1)


def parse_coords(value: Any, dims: int) -> Array:
    coords = np.atleast_2d(np.asarray(value, np.float64))
    if coords.ndim != 2 or coords.shape[1] != dims:
        raise InputError(f"coords must have the shape (points, {dims}), but have {np.shape(value)}.")
    return coords
