"""Where the regions of affine scores meet: lines in 2D, polygons in 3D."""

from collections.abc import Iterator, Sequence
from itertools import combinations, product

import numpy as np

from ..._arrays import Array
from ..._layouts.backgrounds import ANOTHER, Background, Lanes, Regions, either_side
from ..._layouts.frame import Interval


def boundaries(background: Background, box: Sequence[Interval]) -> Iterator[tuple[list[int], Array]]:
    """The classes of each two regions that meet inside the box, and the vertices of where they do."""
    regions = either_side(ANOTHER, ANOTHER, False) if isinstance(background, Lanes) else background
    if not isinstance(regions, Regions):
        return
    # In the unit box, so that the axes' scales do not matter.
    low, high = np.transpose(box)
    slopes = np.array(regions.slopes)[:, : len(box)]
    slopes, offsets = slopes * (high - low), slopes @ low + regions.offsets
    for first, second in combinations(range(len(slopes)), 2):
        polygon = _section(slopes[second] - slopes[first], offsets[second] - offsets[first])
        for rival in set(range(len(slopes))) - {first, second}:
            polygon = clip_polygon(polygon, polygon @ (slopes[first] - slopes[rival]) + offsets[first] - offsets[rival])
        if len(polygon) >= len(box):
            yield [regions.classes[first], regions.classes[second]], low + polygon * (high - low)


def _section(slope: Array, offset: float) -> Array:
    """Where an affine function is zero in the unit box, as vertices in order."""
    corners = np.array(list(product([0.0, 1.0], repeat=len(slope))))
    edges = [(a, b) for a, b in combinations(corners, 2) if np.abs(a - b).sum() == 1]
    ends = [(a, b, a @ slope + offset, b @ slope + offset) for a, b in edges]
    cuts = np.array([a + (b - a) * u / (u - v) for a, b, u, v in ends if (u > 0) != (v > 0)]).reshape(-1, len(slope))
    if len(cuts) <= 3:
        return cuts
    # Seen along the axis that the plane faces most, the cuts go round in order of angle.
    return cuts[np.argsort(np.arctan2(*np.delete(cuts - cuts.mean(axis=0), np.abs(slope).argmax(), axis=1).T))]


def clip_polygon(polygon: Array, sides: Array) -> Array:
    """The part of a convex polygon where `sides`, given at its vertices, is not negative."""
    kept = []
    for a, b, u, v in zip(polygon, np.roll(polygon, -1, axis=0), sides, np.roll(sides, -1), strict=True):
        kept += [a] if u >= 0 else []
        kept += [a + (b - a) * u / (u - v)] if (u >= 0) != (v >= 0) else []
    return np.reshape(kept, (-1, polygon.shape[1]))
