"""Where the rows lie before there are regions: from nothing or from an earlier map, and for many rows by landmarks."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import orthogonal_procrustes

from ..._arrays import Array, Positions, finite_rows
from ..space import Space, sample
from .forces import pairs, relax, spread, standardised
from .graph import (
    Graph,
    exact_graph,
    group_means,
    grouped,
    landmarks,
    nearby_graph,
    plain_space,
    quick_graph,
    reduced_points,
)

_FEW = 8000  # rows
_AFRESH = 0.75  # an earlier map that needs more effort than this says so little that it would leave clusters in pieces
_XY = np.array([1, 1j])


@dataclass(frozen=True)
class Arrangement:
    """Rows in the order of their graph and their places, and the steps that those still need."""

    rows: Positions
    graph: Graph
    places: Array
    steps: int


def arrange(space: Space, rows: Positions, start: Array | None, class_count: int) -> Arrangement:
    if len(rows) <= _FEW:
        graph = exact_graph(space, rows) if start is None else quick_graph(space, rows)
        places, effort = _resumed(start, rows, graph)
        return Arrangement(rows, graph, _clustered(space, rows, graph, places, effort), int(12 + 108 * effort))
    points = reduced_points(space, rows, int(np.clip(space.features.shape[1] // 4, 32, 64)))
    groups = grouped(points, int(np.clip(max(min(3.5 * len(rows) ** 0.5, 2000), 3 * class_count), 1000, 3000)))
    order = np.argsort(groups[0], kind="stable")  # neighbours then lie near each other in memory
    rows, points, groups = rows[order], points[order], groups[:, order]
    graph = nearby_graph(space, rows, points, groups)
    places, effort = _resumed(start, rows, graph)
    if places is None or effort > 0:
        means, homes = landmarks(points, groups[0])
        coarse, each = plain_space(means), np.arange(len(means))
        earlier = None if places is None else standardised(group_means(places[:, None], homes)[:, 0])
        places = _clustered(coarse, each, exact_graph(coarse, each), earlier, effort)[homes]
        places = _jittered(_gathered(places, graph), 0.02 * spread(len(rows)))
    del points
    places = relax(places, graph, np.geomspace(1 + effort, 1, int(4 + 20 * effort)))
    return Arrangement(rows, graph, places, int(8 + 24 * effort))


def _resumed(start: Array | None, rows: Positions, graph: Graph) -> tuple[Array | None, float]:
    """The rows' earlier places, and the effort from 0 to 1 that they need: the more, the longer the edges are there."""
    if start is None or not (known := finite_rows(start)[rows]).any():
        return None, 1
    places, new = np.where(known[:, None], start[rows], 0) @ _XY, np.flatnonzero(~known)
    places[new] = places[graph.neighbours[known[graph.neighbours[:, new]].argmax(axis=0), new]]
    places, some = _jittered(places, 0.01), sample(np.arange(len(rows)), 4096)
    lengths = np.abs(places[graph.neighbours[:, some]] - places[some]) / (1.7 * spread(len(rows)))
    settled = 0.07 + 3 / len(rows) ** 0.5  # the edges of a finished map are somewhat shorter
    return places, float(np.clip(max((lengths.clip(max=1).mean() - settled) / 0.15, 1 - known.mean()), 0, 1))


def _clustered(space: Space, rows: Positions, graph: Graph, start: Array | None, effort: float) -> Array:
    """Gather the clusters under a strong attraction, let them swell as it fades, and turn them to face as they did."""
    if start is None or effort > _AFRESH:
        principal = _jittered(reduced_points(space, rows, 2)[:, :2] @ _XY, 0.1)
        start = principal if start is None else _turned(principal, start)
    return _turned(relax(start, graph, np.geomspace(10 ** (0.2 + 0.8 * effort), 1, int(16 + 204 * effort))), start)


def _turned(places: Array, target: Array) -> Array:
    return standardised(pairs(places) @ orthogonal_procrustes(pairs(places), pairs(target))[0] @ _XY)


def _gathered(places: Array, graph: Graph) -> Array:
    """Move rows to their neighbours' median, which joins a cluster that was cut among distant landmarks."""
    held = graph.weights.sum(axis=0) > 0.5
    for axis in [places.real, places.imag] * 3:
        axis[held] = np.sort(axis[graph.neighbours[:7].T])[held, 3]
    return places


def _jittered(places: Array, size: float) -> Array:
    """Standardised places with noise, without which rows at one place would never part."""
    noise = np.random.default_rng(0).standard_normal(2 * len(places), np.float32).view(np.complex64)
    return standardised(standardised(places) + size * noise)
