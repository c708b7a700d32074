"""Where the rows lie before there are regions: from nothing or from an earlier map, and for many rows by landmarks."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import orthogonal_procrustes

from ..._arrays import Array, Positions, finite_rows
from ..._storage.threads import in_threads
from ..inverted_file import group_means
from ..neighbour_graph import NeighbourGraph
from ..space import Space, plain_space, reduced_points, sample
from .fidelity import Probes
from .forces import pairs, relax, spread, standardised
from .graph import Graph, followed_graph, landmarks, pulls, quick_pulls

_FEW = 8000  # rows
_AFRESH = 0.75  # an earlier map that needs more effort than this says so little that it would leave clusters in pieces
_STILL = 0.1  # one that needs no more keeps its edges, which then need no new search
_XY = np.array([1, 1j])


@dataclass(frozen=True)
class Ties:
    """What the next epoch's search starts from: rows in the order of their graph, its edges, and their mean lengths."""

    rows: Positions
    neighbours: Array
    lengths: Array


@dataclass(frozen=True)
class Arrangement:
    """Rows in the order of their graph and their places, and the steps that those still need."""

    rows: Positions
    graph: Graph
    places: Array
    steps: int


def arrange(source: NeighbourGraph, probes: Probes, start: Array | None, ties: Ties | None = None) -> Arrangement:
    space, rows = probes.space, probes.rows
    if len(rows) <= _FEW:
        graph = pulls(source, rows) if start is None else quick_pulls(source, rows)
        places, effort = _resumed(start, rows, graph)
        return Arrangement(rows, graph, _clustered(space, rows, graph, places, effort), int(12 + 108 * effort))
    if start is not None and ties and (followed := _followed(probes, start, ties)):
        return followed
    rows = _by_group(source, rows)
    graph = pulls(source, rows)
    places, effort = _resumed(start, rows, graph)
    if places is None or effort > 0:
        places = _at_landmarks(source, rows, places, effort)
        places = _jittered(_gathered(places, graph), 0.02 * spread(len(rows)))
    places = relax(places, graph, np.geomspace(1 + effort, 1, int(4 + 20 * effort)))
    return Arrangement(rows, graph, places, int(8 + 24 * effort))


def sketch(source: NeighbourGraph, rows: Positions) -> tuple[Positions, Array]:
    """Many rows in another order, and places round their landmarks, where `arrange` will start them."""
    rows = _by_group(source, rows)
    return rows, _jittered(_at_landmarks(source, rows, None, 1), 0.02 * spread(len(rows)))


def _by_group(source: NeighbourGraph, rows: Positions) -> Positions:
    """The rows in an order in which neighbours lie near each other in memory."""
    return rows[np.argsort(source.groups[0, np.searchsorted(source.rows, rows)], kind="stable")]


def _at_landmarks(source: NeighbourGraph, rows: Positions, start: Array | None, effort: float) -> Array:
    """Each row at its landmark's place in a map of the landmarks alone."""
    in_order = np.sort(rows)
    means, homes = landmarks(source.reduced(in_order), source.groups[0, np.searchsorted(source.rows, in_order)])
    homes = homes[np.argsort(np.argsort(rows))]
    space, each = plain_space(means), np.arange(len(means))
    earlier = None if start is None else standardised(group_means(start[:, None], homes)[:, 0])
    return _clustered(space, each, pulls(NeighbourGraph(space, each), each), earlier, effort)[homes]


def _followed(probes: Probes, start: Array, ties: Ties) -> Arrangement | None:
    """The earlier map with its edges improved, if true neighbours are still near in it and few rows have jumped."""
    rows = ties.rows
    if not np.array_equal(np.sort(rows), probes.rows) or not finite_rows(start)[rows].all():
        return None
    places = np.zeros(len(start), np.complex64)
    places[rows] = _jittered(start[rows] @ _XY, 0.01)
    if _effort(places[probes.neighbours.T], places[probes.rows[probes.asked]], len(rows)) > _STILL:
        return None
    order = np.zeros(len(start), np.int32)
    order[probes.rows] = np.arange(len(rows))
    width = probes.space.features.shape[1]
    width = 64 if width <= 64 else int(np.clip(width // 4, 32, 64))
    points = reduced_points(probes.space, probes.rows, width).take(order[rows], axis=0)
    graph, stretched = followed_graph(probes.space, rows, points, ties.neighbours, ties.lengths)
    caught_up = _caught_up(places[rows], graph)
    more_jumped = np.mean((caught_up != places[rows])[stretched[-16:]]) > 0.5
    return None if more_jumped else Arrangement(rows, graph, caught_up, 4)


def _effort(ends: Array, places: Array, count: int) -> float:
    """The work that a map of `count` rows needs, from some of its places and their neighbours'. It needs none at 0."""
    settled = 0.07 + 3 / count**0.5  # the edges of a finished map are somewhat shorter
    return float((np.abs(ends - places) / (1.7 * spread(count))).clip(max=1).mean() - settled) / 0.15


def _resumed(start: Array | None, rows: Positions, graph: Graph) -> tuple[Array | None, float]:
    """The rows' earlier places, and the effort from 0 to 1 that they need: the more, the longer the edges are there."""
    if start is None or not (known := finite_rows(start)[rows]).any():
        return None, 1
    places, new = np.where(known[:, None], start[rows], 0) @ _XY, np.flatnonzero(~known)
    places[new] = places[graph.neighbours[known[graph.neighbours[:, new]].argmax(axis=0), new]]
    places, some = _jittered(places, 0.01), sample(np.arange(len(rows)), 4096)
    effort = _effort(places[graph.neighbours[:, some]], places[some], len(rows))
    return _caught_up(places, graph), float(np.clip(max(effort, 1 - known.mean()), 0, 1))


def _caught_up(places: Array, graph: Graph) -> Array:
    """Move each row whose neighbours now lie together far from it. The pull is too weak to carry it so far."""
    reach, most = spread(len(places)) / 2, 0.75 * len(graph.neighbours)
    is_left = sum((np.abs(places.take(ends) - places) > reach).view(np.int8) for ends in graph.neighbours) > most
    rows = np.flatnonzero(is_left & (graph.weights.sum(axis=0) > 0.5))
    ends = places[graph.neighbours[:, rows]]
    middles = np.median(ends.real, axis=0) + 1j * np.median(ends.imag, axis=0)
    together = (np.abs(ends - middles) < np.abs(ends - places[rows]) / 2).sum(axis=0) > most
    places[rows[together]] = middles[together]
    return places


def _clustered(space: Space, rows: Positions, graph: Graph, start: Array | None, effort: float) -> Array:
    """Gather the clusters under a strong attraction, let them swell as it fades, and turn them to face as they did."""
    if start is None or effort > _AFRESH:
        principal = _jittered(reduced_points(space, rows, 2)[:, :2] @ _XY, 0.1)
        start = principal if start is None else _turned(principal, start)
    return _turned(relax(start, graph, np.geomspace(10**effort, 1, int(16 + 204 * effort))), start)


def _turned(places: Array, target: Array) -> Array:
    return standardised(pairs(places) @ orthogonal_procrustes(pairs(places), pairs(target))[0] @ _XY)


def _gathered(places: Array, graph: Graph) -> Array:
    """Move rows to their neighbours' median, which joins a cluster that was cut among distant landmarks."""
    held = graph.weights.sum(axis=0) > 0.5

    def gather(axis: Array) -> None:
        for _ in range(3):
            axis[held] = np.sort(np.ascontiguousarray(axis)[graph.neighbours[:7].T])[held, 3]

    in_threads(gather, [places.real, places.imag])
    return places


def _jittered(places: Array, size: float) -> Array:
    """Standardised places with noise, without which rows at one place would never part."""
    noise = np.random.default_rng(0).standard_normal(2 * len(places), np.float32).view(np.complex64)
    return standardised(standardised(places) + size * noise)
