"""The 3D box behind the points, as flat shapes. js/render/space.ts draws the same. The walls show no prediction."""

from dataclasses import dataclass
from itertools import product
from math import ceil

import numpy as np

from ..._arrays import Array
from ..._layouts.camera import Camera
from .palette import INK, MUTED, PAPER, RULE, WALL, mix
from .regions import meetings
from .scene import Scene, turned
from .ticks import BETWEEN, axis_ticks, shorten

_SHORTEST_NAMED = 50  # an axis seen nearly end on has no room for words
_LETTER = 5.8  # about the width of one, in a title
_OVERHANG = 20  # how much longer than its axis a title may be
_NEVER_CUT = 32  # letters, which is enough for the titles that hold no user's words


@dataclass(frozen=True)
class Shape:
    places: Array
    fill: Array
    opacity: float  # of the fill
    outline: Array


@dataclass(frozen=True)
class Label:
    text: str
    place: Array
    offset: Array  # of its middle, right and down
    ink: Array
    along: Array | None = None  # the direction of a title, in the units of the limits


def box_shapes(scene: Scene, camera: Camera, size: tuple[float, float]) -> list[Shape]:
    """The far walls, their grid lines and the boundaries, from back to front."""
    bounds = scene.frame.bounds
    low, high = np.transpose(bounds)
    depths = turned(np.vstack([low, low + np.diag(high - low)]), scene.frame, camera)[:, 2]
    far = np.where(depths[1:] >= depths[0], low, high)
    walls: list[tuple[Array, Array, float, Array]] = []
    lines = walls.copy()
    for axis in range(3):
        u, v = (axis + 1) % 3, (axis + 2) % 3
        corners = np.array(list(product([far[axis]], bounds[u], bounds[v])))[[0, 1, 3, 2]]
        grid = [[(far[axis], at, end) for end in bounds[v]] for at in axis_ticks(scene, u, bounds[u], size[1] * 0.8)]
        grid += [[(far[axis], end, at) for end in bounds[u]] for at in axis_ticks(scene, v, bounds[v], size[1] * 0.8)]
        walls.append((np.roll(corners, axis, axis=1), WALL, 1.0, RULE))
        lines += [(np.roll(np.array(line), axis, axis=1), WALL, 0.0, RULE) for line in grid]
    planes = [
        (polygon, scene.prediction.palette[classes].mean(axis=0), 0.19, mix(INK, PAPER, 0.25))
        for classes, polygon in meetings(scene.frame.background, bounds)
    ]
    return [Shape(turned(coords, scene.frame, camera)[:, :2], *inks) for coords, *inks in walls + lines + planes]


def box_labels(scene: Scene, camera: Camera, size: tuple[float, float]) -> list[Label]:
    """The ticks and the title of each axis, on the outline edge that lies lowest or, if upright, leftmost."""
    bounds, labels = scene.frame.bounds, []
    for axis, (low, high) in enumerate(bounds):
        others = product(bounds[(axis + 1) % 3], bounds[(axis + 2) % 3])
        coords = np.roll([[(low, *other), (high, *other)] for other in others], axis, axis=2)
        edges = turned(coords, scene.frame, camera)[..., :2]
        pixels = scene.pixels(edges, size)
        run = pixels[0, 1] - pixels[0, 0]
        if (length := float(np.hypot(*run))) < _SHORTEST_NAMED:
            continue
        upright = abs(run[0]) < 1
        outwards = np.array([-run[1], run[0]]) / length * np.sign(run[int(upright)])
        start, stop = edges[(pixels[:, 0] @ outwards).argmax()]
        ticks = list(axis_ticks(scene, axis, (low, high), size[1] * 0.8).items())
        letters = min(8, max((len(text) for _, text in ticks), default=0))
        gap = 11 + 3 * letters * abs(outwards[0])
        for at, text in ticks[:: max(1, ceil(len(ticks) * (13 + 4 * letters * abs(outwards[1])) / length))]:
            place = start + (stop - start) * (at - low) / (high - low)
            labels.append(Label(shorten(text, 8) if scene.lanes else text, place, outwards * gap, MUTED))
        backwards = run[1] > 0 if upright else run[0] < 0
        title = _reversed(scene.frame.titles[axis]) if backwards else scene.frame.titles[axis]
        along = start - stop if backwards else stop - start
        title = _abridged(title, int((length + _OVERHANG) / _LETTER))
        labels.append(Label(title, (start + stop) / 2, outwards * (2 * gap + 5), INK, along))
    return labels


def lettered_pixels(scene: Scene, camera: Camera, size: tuple[float, float]) -> Array:
    """Places along every label, a few letters apart, for thumbnails to keep clear of."""
    pixels = [np.zeros((0, 2))]
    for label in box_labels(scene, camera, size):
        middle = scene.pixels(label.place, size)
        run = [1, 0] if label.along is None else scene.pixels(label.place + label.along, size) - middle
        steps = np.linspace(-0.5, 0.5, 2 + len(label.text) // 2) * len(label.text) * _LETTER
        pixels.append(middle + label.offset + np.outer(steps, run) / np.hypot(*run))
    return np.vstack(pixels)


def _abridged(title: str, most: int) -> str:
    """A long title loses its wide spaces, then the names of its two ends, and only then letters."""
    parts = title.split(BETWEEN)
    forms = [title, " · ".join(parts), *parts[1:2] * (len(parts) == 3)]
    return shorten(next((form for form in forms if len(form) <= most), forms[-1]), max(most, _NEVER_CUT))


def _reversed(title: str) -> str:
    """A title names the two ends of its axis, so it turns round with the axis."""
    if not (title.startswith("← ") and title.endswith(" →")):
        return title
    return f"← {BETWEEN.join(title[2:-2].split(BETWEEN)[::-1])} →"
