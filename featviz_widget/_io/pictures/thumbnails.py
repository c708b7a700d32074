"""Thumbnails round the border of each class, none over another. js/geometry/thumbnails.ts places them the same way."""

from collections.abc import Callable
from itertools import product

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from ..._arrays import Array, Positions
from .axes import draw_image, size_of
from .scene import Scene

_SECTORS = 28
_CELL = 6
_MOST_THUMBNAILS = 64
_GAP = 3
_MOST_COST = 6
_DISTANCES, _TURNS = np.transpose(list(product([0.95, 1.4, 1.9], [0, 0.6, -0.6, 1.2, -1.2, 2, -2])))


def draw_thumbnails(ax: Axes, scene: Scene, thumbnails: Callable[[Positions], Array], text_pixels: Array) -> None:
    """In the units of the axes, so that they stay apart if the figure is resized."""
    size = size_of(ax)
    side = float(np.clip(min(size) / 12, 14, 32))
    codes = scene.classes.codes if scene.classes.names else np.zeros(len(scene.rows), int)
    if not (placed := _place(scene.to_pixels(scene.places, size), codes, size, side, text_pixels)):
        return
    for (which, centre), image in zip(placed.items(), thumbnails(scene.rows[list(placed)]), strict=True):
        reach = np.array(image.shape[1::-1]) / max(image.shape[:2]) * side / 2
        (left, top), middle, (right, bottom) = scene.to_coords(np.array([centre - reach, centre, centre + reach]), size)
        colour = scene.classes.colours(which)
        ax.plot(*np.transpose([scene.places[which], middle]), "-", color=colour, linewidth=0.6, zorder=2.5)
        draw_image(ax, np.broadcast_to(image, (*image.shape[:2], 3)), ((left, right), (bottom, top)), 5)
        ax.add_patch(Rectangle((left, bottom), right - left, top - bottom, fill=False, color=colour, lw=1, zorder=6))


def _place(points: Array, codes: Array, size: tuple[float, float], side: float, text_pixels: Array) -> dict[int, Array]:
    """For some of the points, the centre of a square nearby: in the plot, off the text, and over few points."""
    half, placed = side / 2, dict[int, Array]()
    if not len(points) or min(size) < 2 * side:
        return placed
    filled = np.zeros((np.array(size) // _CELL).astype(int) + 2, bool)
    filled[tuple((points // _CELL).astype(np.intp).T)] = True
    for which, angle in zip(*_outermost(points, codes), strict=True):
        point, taken, marked = points[which], np.reshape(list(placed.values()), (-1, 2)), points[list(placed)]
        if len(placed) == _MOST_THUMBNAILS or not _apart(point[None], taken, half + _GAP)[0]:
            continue
        steps = np.column_stack([np.cos(angle + _TURNS), np.sin(angle + _TURNS)]) * _DISTANCES[:, None] * side
        centres = np.vstack([point + steps, point]).clip(half + 1, np.array(size) - half - 1)
        corners = np.hstack([centres - half, centres + half + _CELL]).astype(int) // _CELL
        costs = [filled[x0:x1, y0:y1].sum() for x0, y0, x1, y1 in corners[:-1]] + _DISTANCES + np.abs(_TURNS) / 2
        free = _apart(centres, taken, side + _GAP) & _apart(centres, text_pixels, half + 2 * _GAP)
        good = free[:-1] & _apart(centres[:-1], np.vstack([marked, point]), half + _GAP) & (costs < _MOST_COST)
        if good.any():
            placed[int(which)] = centres[np.where(good, costs, np.inf).argmin()]
        elif free[-1] and (centres[-1] != point).any():
            # Where points fill the plot, as in a zoom into a crowd, a thumbnail at the edge has to cover some.
            placed[int(which)] = centres[-1]
    return placed


def _outermost(points: Array, codes: Array) -> tuple[Array, Array]:
    """Each class's farthest point in each direction from its centre, farthest first, and those directions."""
    codes = codes.astype(np.intp) + 1
    counts = np.bincount(codes).clip(1)
    offsets = [column - (np.bincount(codes, column) / counts)[codes] for column in points.T]
    u, v = (each / np.sqrt((np.bincount(codes, each**2) / counts).clip(1))[codes] for each in offsets)
    angles, reach = np.arctan2(v, u), u * u + v * v
    sectors = codes * (_SECTORS + 1) + ((angles / np.pi + 1) * _SECTORS / 2).astype(np.intp)
    farthest = np.zeros(sectors.max() + 1)
    np.maximum.at(farthest, sectors, reach)
    best = np.flatnonzero(reach == farthest[sectors])
    best = best[np.unique(sectors[best], return_index=True)[1]]
    best = best[np.argsort(-reach[best], kind="stable")][: 16 * _MOST_THUMBNAILS]
    return best, angles[best]


def _apart(places: Array, others: Array, by: float) -> Array:
    return (np.abs(places[:, None] - others).max(axis=2) >= by).all(axis=1)
