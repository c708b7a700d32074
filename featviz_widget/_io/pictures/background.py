"""The prediction behind the points of a flat plot, read from the background that `predict_at` reads."""

from itertools import pairwise

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from ..._arrays import Array
from ..._layouts.backgrounds import Lanes, Mesh, Regions, Values
from .axes import draw_image, size_of
from .boundaries import boundaries
from .colouring import ramp_codes
from .palette import INK, PAPER, mix
from .scene import Scene

_BOUNDARY = mix(INK, PAPER, 0.15)
_MOST_FADE = 0.62  # an unsure region keeps enough of its colour to be named
_MOST_FAR_FADE = 0.88
_MOST_PARTED_LANES = 40
_MOST_VECTOR_LINES = 20_000
_MOST_DRAFT_LINES = 4000  # more would be slow to draw, and would bury the regions that they part


def draw_background(ax: Axes, scene: Scene, draft: bool) -> None:
    width, height = (int(np.clip(side * (0.5 if draft else 2.5), 2, 1200)) for side in size_of(ax))
    background = scene.background
    (x0, x1), (y0, y1) = scene.limits
    if isinstance(background, Values) or (isinstance(background, Regions) and len(background.classes) == 2):
        height = 1
    across, up = np.linspace(x0, x1, 2 * width + 1)[1::2], np.linspace(y1, y0, 2 * height + 1)[1::2]
    coords = np.stack(np.meshgrid(across, up), axis=-1).reshape(-1, 2)

    shown = background.at(coords).astype(np.float64)
    domain = scene.prediction.domain
    codes = ramp_codes(shown, domain) if domain else np.nan_to_num(shown, nan=-1).astype(np.intp)
    strength = (~np.isnan(shown)).astype(np.float32)
    lines = np.reshape(
        [ends for _, line in boundaries(background, scene.limits) for ends in pairwise(line)], (-1, 2, 2)
    )
    colours = np.tile(_BOUNDARY, (len(lines), 1))

    if isinstance(background, Regions) and background.softmax:
        scores = np.array(background.slopes)[:, :2] @ coords.T + np.array(background.offsets)[:, None]
        winner = 1 / np.exp(scores - scores.max(axis=0)).sum(axis=0)
        strength *= 1 - _MOST_FADE * (1 - winner) * len(scores) / (len(scores) - 1)
    elif isinstance(background, Lanes) and y1 - y0 <= _MOST_PARTED_LANES:
        parts = [[(x0, y), (x1, y)] for y in 0.5 - np.arange(len(background.classes) + 1) if y0 < y < y1]
        lines = np.vstack([np.reshape(parts, (-1, 2, 2)), lines])
        colours = np.vstack([np.tile(PAPER, (len(parts), 1)), colours])
    elif isinstance(background, Mesh):
        if not domain:
            lines = scene.to_coords(_contours(shown.reshape(height, width)) + 0.5, (width, height))
            colours = np.tile(_BOUNDARY, (len(lines), 1))
        if background.certainty is not None:
            strength *= 1 - _MOST_FADE * _fade(background, background.certainty, across, up[:, None]).ravel()
        if scene.fade:
            strength *= 1 - _MOST_FAR_FADE * _fade(background, background.nearness, across, up[:, None]).ravel()
            colours = mix(colours, PAPER, _MOST_FAR_FADE * _fade(background, background.nearness, *lines[:, 0].T))

    image = mix(PAPER, scene.prediction.pale.take(codes, axis=0), strength) * 255 + 0.5
    draw_image(ax, image.astype(np.uint8).reshape(height, width, 3), scene.limits, 0)
    if not draft or len(lines) <= _MOST_DRAFT_LINES:
        collection = LineCollection(list(lines), colors=colours, linewidths=0.8, capstyle="round", zorder=1)
        ax.add_collection(collection, autolim=False).set_rasterized(len(lines) > _MOST_VECTOR_LINES)


def _fade(mesh: Mesh, square: Array, across: Array, up: Array) -> Array:
    """How far a square of bytes over the mesh's window is from full at these coords, from 0 to 1."""
    (i, u), (j, v) = (
        np.divmod(np.interp(coords, ends, (0, len(square) - 1.001)).astype(np.float32), 1)
        for coords, ends in zip((across, up), mesh.window, strict=True)
    )
    corner, flat = (j * len(square) + i).astype(np.intp), square.ravel()
    below, above = (flat[at] * (1 - u) + flat[at + 1] * u for at in (corner, corner + len(square)))
    return 1 - (below * (1 - v) + above * v) / 255


def _contours(grid: Array) -> Array:
    """Segments, in columns and rows, from the middle of each edge whose ends differ to a hub in its cell."""
    sideways, upright = np.abs(np.diff(grid, axis=1)) > 0, np.abs(np.diff(grid, axis=0)) > 0
    sides = [sideways[:-1], sideways[1:], upright[:, :-1], upright[:, 1:]]
    middles = np.array([[0.5, 0], [0.5, 1], [0, 0.5], [1, 0.5]])
    cells = np.nonzero(sides[0] | sides[1] | sides[2] | sides[3])
    cut = np.column_stack([side[cells] for side in sides])
    hubs = cut @ middles / cut.sum(axis=1, keepdims=True)
    cell, side = np.nonzero(cut)
    return np.stack([middles[side], hubs[cell]], axis=1) + np.column_stack(cells[::-1])[cell, None]
