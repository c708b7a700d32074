"""How three dimensions are seen. js/geometry/camera.ts does the same sums."""

from typing import Any, TypeAlias

import numpy as np

from .._arrays import Array
from .._errors import InputError
from .frame import Frame

Camera: TypeAlias = tuple[float, float]

DEFAULT_CAMERA: Camera = (28.0, 18.0)
WINDOW = ((-1.6, 1.6), (-1.74, 1.74))  # holds the box from any angle


def parse_camera(value: Any) -> Camera:
    try:
        turn, tilt = map(float, value)
    except (TypeError, ValueError):
        turn = tilt = np.nan
    if not (np.isfinite(turn) and -90 <= tilt <= 90):
        raise InputError(f"camera must be (turn, tilt) in degrees, with a tilt from -90 to 90, not {value!r}.")
    return turn, tilt


def seen_from(camera: Camera, frame: Frame) -> Array:
    """(N, 2) places in the picture: the frame's box scaled to -1..1, turned, and seen without perspective."""
    low, high = np.transpose(frame.bounds)
    x, y, z = ((2 * frame.coords(3) - low - high) / (high - low)).T
    turn, tilt = np.radians(camera)
    towards = np.cos(turn) * z - np.sin(turn) * x
    return np.column_stack([np.cos(turn) * x + np.sin(turn) * z, np.cos(tilt) * y - np.sin(tilt) * towards])
