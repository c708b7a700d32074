"""The 3D box behind the points, as flat shapes. js/render/box.ts draws the same. The walls show no prediction."""

from collections.abc import Iterator
from itertools import product
from math import ceil
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.transforms import ScaledTranslation

from ..._arrays import Array
from ..._layouts.camera import Camera
from .axes import POINT, SEPARATOR, size_of, text_style
from .boundaries import boundaries
from .palette import INK, MUTED, PAPER, RULE, WALL, mix
from .scene import Scene, turned
from .ticks import Ticks, axis_ticks, linear_ticks, shorten

_SHORTEST_NAMED = 50  # an axis seen nearly end on has no room for words
_LETTER = 5.8  # about the width of one, in a title
_OVERHANG = 20  # how much longer than its axis a title may be
_NEVER_CUT = 32  # letters, which is enough for the titles that hold no user's words
_TICK_LENGTH = 240  # ticks are chosen as for an upright axis this long, and then thinned to fit


def draw_box(ax: Axes, scene: Scene, camera: Camera) -> Array:
    """Returns pixels along every label, a few letters apart, for thumbnails to keep clear of."""
    size, (low, high), text_pixels = size_of(ax), np.transpose(scene.limits), [np.zeros((0, 2))]
    ticks = [linear_ticks(limits, _TICK_LENGTH, vertical=True) for limits in scene.frame.bounds]
    ticks[1] = axis_ticks(scene, 1, scene.frame.bounds[1], size[1] * 0.8) if scene.lanes else ticks[1]
    ax.add_collection(_polygons(scene, camera, ticks), autolim=False)
    for label, anchor, offset, along in _labels(scene, camera, size, ticks):
        if not ((anchor >= low) & (anchor <= high)).all():
            continue
        style = text_style(MUTED if along is None else INK, 7.5)
        shift = ScaledTranslation(offset[0] * POINT / 72, -offset[1] * POINT / 72, ax.figure.dpi_scale_trans)
        text = ax.text(anchor[0], anchor[1], label, ha="center", va="center", zorder=4, **style)
        text.set_transform(ax.transData + shift)
        middle, run = scene.to_pixels(anchor, size), np.array([1, 0])
        if along is not None:
            text.set(rotation=np.degrees(np.arctan2(*along[::-1])), rotation_mode="anchor", transform_rotates_text=True)
            run = scene.to_pixels(anchor + along, size) - middle
        steps = np.linspace(-0.5, 0.5, 2 + len(label) // 2) * len(label) * _LETTER
        text_pixels.append(middle + offset + np.outer(steps, run) / np.hypot(*run))
    return np.vstack(text_pixels)


def _polygons(scene: Scene, camera: Camera, ticks: list[Ticks]) -> PolyCollection:
    """The far walls, their grid lines and the boundaries, from back to front."""
    bounds, walls, lines = scene.frame.bounds, list[Any](), list[Any]()
    low, high = np.transpose(bounds)
    depths = turned(np.vstack([low, low + np.diag(high - low)]), scene.frame, camera)[:, 2]
    for axis, far in enumerate(np.where(depths[1:] >= depths[0], low, high)):
        u, v = (axis + 1) % 3, (axis + 2) % 3
        corners = np.array(list(product([far], bounds[u], bounds[v])))[[0, 1, 3, 2]]
        grid = [[(far, at, end) for end in bounds[v]] for at in ticks[u]]
        grid += [[(far, end, at) for end in bounds[u]] for at in ticks[v]]
        walls.append((np.roll(corners, axis, axis=1), (*WALL, 1), RULE))
        lines += [(np.roll(np.array(line), axis, axis=1), (*WALL, 0), RULE) for line in grid]
    planes = [
        (polygon, (*scene.prediction.palette[classes].mean(axis=0), 0.19), mix(INK, PAPER, 0.25))
        for classes, polygon in boundaries(scene.frame.background, bounds)
    ]
    polygons, faces, edges = zip(*walls, *lines, *planes, strict=True)
    flat = [turned(polygon, scene.frame, camera)[:, :2] for polygon in polygons]
    return PolyCollection(flat, facecolors=faces, edgecolors=np.array(edges), linewidths=0.6, zorder=1)


def _labels(
    scene: Scene, camera: Camera, size: tuple[float, float], ticks: list[Ticks]
) -> Iterator[tuple[str, Array, Array, Array | None]]:
    """Text, anchor, offset in pixels and a title's direction: on the lowest outline edge or, if upright, leftmost."""
    bounds = scene.frame.bounds
    for axis, (low, high) in enumerate(bounds):
        others = product(bounds[(axis + 1) % 3], bounds[(axis + 2) % 3])
        coords = np.roll([[(low, *other), (high, *other)] for other in others], axis, axis=2)
        edges = turned(coords, scene.frame, camera)[..., :2]
        pixels = scene.to_pixels(edges, size)
        run = pixels[0, 1] - pixels[0, 0]
        if (length := float(np.hypot(*run))) < _SHORTEST_NAMED:
            continue
        upright = abs(run[0]) < 1
        outwards = np.array([-run[1], run[0]]) / length * np.sign(run[int(upright)])
        start, stop = edges[(pixels[:, 0] @ outwards).argmax()]
        letters = min(8, max(map(len, ticks[axis].values()), default=0))
        gap, every = (
            11 + 3 * letters * abs(outwards[0]),
            len(ticks[axis]) * (13 + 4 * letters * abs(outwards[1])) / length,
        )
        for at, text in list(ticks[axis].items())[:: max(1, ceil(every))]:
            anchor = start + (stop - start) * (at - low) / (high - low)
            yield shorten(text, 8) if scene.lanes else text, anchor, outwards * gap, None
        backwards = run[1] > 0 if upright else run[0] < 0
        title = _reversed(scene.frame.titles[axis]) if backwards else scene.frame.titles[axis]
        title = _abridged(title, int((length + _OVERHANG) / _LETTER))
        yield title, (start + stop) / 2, outwards * (2 * gap + 5), start - stop if backwards else stop - start


def _abridged(title: str, most: int) -> str:
    """A long title loses its wide spaces, then the names of its two ends, and only then letters."""
    parts = title.split(SEPARATOR)
    forms = [title, " · ".join(parts)]
    if len(parts) == 3:
        forms.append(parts[1])
    return shorten(next((form for form in forms if len(form) <= most), forms[-1]), max(most, _NEVER_CUT))


def _reversed(title: str) -> str:
    """A title names the two ends of its axis, so it turns round with the axis."""
    if not (title.startswith("← ") and title.endswith(" →")):
        return title
    return f"← {SEPARATOR.join(title[2:-2].split(SEPARATOR)[::-1])} →"
