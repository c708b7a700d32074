"""The prediction behind the points of a flat plot, read from the background that `predict_at` reads."""

from dataclasses import dataclass

import numpy as np

from ..._arrays import Array
from ..._layouts.backgrounds import Lanes, Mesh, Regions, Values
from .colouring import ramp_codes
from .palette import INK, PAPER, mix
from .regions import meetings
from .scene import Scene

_BOUNDARY = mix(INK, PAPER, 0.15)
_MOST_FADE = 0.62  # an unsure region keeps enough of its colour to be named
_MOST_FAR_FADE = 0.88
_MOST_PARTED_LANES = 40


@dataclass(frozen=True)
class Backdrop:
    image: Array  # bytes over the scene's limits, from the top left
    lines: Array  # (lines, 2, 2) places
    inks: Array  # of each line


def paint(scene: Scene, width: int, height: int) -> Backdrop:
    """With an image of at most that many pixels."""
    background = scene.background
    (x0, x1), (y0, y1) = scene.limits
    if isinstance(background, Values) or (isinstance(background, Regions) and len(background.classes) == 2):
        height = 1
    across, up = x0 + (x1 - x0) * _centres(width), y1 + (y0 - y1) * _centres(height)
    places = np.stack(np.meshgrid(across, up), axis=-1).reshape(-1, 2)

    shown = background.at(places).astype(np.float64)
    domain = scene.prediction.domain
    codes = ramp_codes(shown, domain) if domain else np.nan_to_num(shown, nan=-1).astype(np.intp)
    strength = (~np.isnan(shown)).astype(np.float32)
    lines = np.reshape(
        [ends[[k, k + 1]] for _, ends in meetings(background, scene.limits) for k in range(len(ends) - 1)], (-1, 2, 2)
    )
    inks = np.tile(_BOUNDARY, (len(lines), 1))

    if isinstance(background, Regions) and background.softmax:
        scores = np.array(background.slopes)[:, :2] @ places.T + np.array(background.offsets)[:, None]
        winner = 1 / np.exp(scores - scores.max(axis=0)).sum(axis=0)
        strength *= 1 - _MOST_FADE * (1 - winner) * len(scores) / (len(scores) - 1)
    elif isinstance(background, Lanes) and y1 - y0 <= _MOST_PARTED_LANES:
        parts = [[(x0, y), (x1, y)] for y in 0.5 - np.arange(background.count + 1) if y0 < y < y1]
        lines = np.vstack([np.reshape(parts, (-1, 2, 2)), lines])
        inks = np.vstack([np.tile(PAPER, (len(parts), 1)), inks])
    elif isinstance(background, Mesh):
        if not domain:
            lines = scene.places_of(_borders(shown.reshape(height, width)) + 0.5, (width, height))
            inks = np.tile(_BOUNDARY, (len(lines), 1))
        if background.certainty is not None:
            strength *= 1 - _MOST_FADE * _lack(background, background.certainty, across, up[:, None]).ravel()
        if scene.fade:
            strength *= 1 - _MOST_FAR_FADE * _lack(background, background.nearness, across, up[:, None]).ravel()
            inks = mix(inks, PAPER, _MOST_FAR_FADE * _lack(background, background.nearness, *lines[:, 0].T))

    image = mix(PAPER, scene.prediction.pale.take(codes, axis=0), strength) + 0.5
    return Backdrop(image.astype(np.uint8).reshape(height, width, 3), lines, inks)


def _centres(count: int) -> Array:
    return (np.arange(count) + 0.5) / count


def _lack(mesh: Mesh, square: Array, across: Array, up: Array) -> Array:
    """How far a square of bytes over the mesh's window is from full at these places, from 0 to 1."""
    (i, u), (j, v) = (
        np.divmod(np.interp(places, ends, (0, len(square) - 1.001)).astype(np.float32), 1)
        for places, ends in zip((across, up), mesh.window, strict=True)
    )
    corner, flat = (j * len(square) + i).astype(np.intp), square.ravel()
    below, above = (flat[at] * (1 - u) + flat[at + 1] * u for at in (corner, corner + len(square)))
    return 1 - (below * (1 - v) + above * v) / 255


def _borders(grid: Array) -> Array:
    """Segments, in columns and rows, from the middle of each edge whose ends differ to a hub in its cell."""
    sideways, upright = np.abs(np.diff(grid, axis=1)) > 0, np.abs(np.diff(grid, axis=0)) > 0
    sides = [sideways[:-1], sideways[1:], upright[:, :-1], upright[:, 1:]]
    middles = np.array([[0.5, 0], [0.5, 1], [0, 0.5], [1, 0.5]])
    cells = np.nonzero(sides[0] | sides[1] | sides[2] | sides[3])
    cut = np.column_stack([side[cells] for side in sides])
    hubs = cut @ middles / cut.sum(axis=1, keepdims=True)
    cell, side = np.nonzero(cut)
    return np.stack([middles[side], hubs[cell]], axis=1) + np.column_stack(cells[::-1])[cell, None]
