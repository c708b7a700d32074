"""The pull between each row and its neighbours, which come from the neighbour graph or from an earlier epoch's."""

from dataclasses import dataclass

import numpy as np
from sklearn.utils.extmath import row_norms

from ..._arrays import Array, Positions, block_spans, spans
from ..._storage.threads import in_threads
from ..inverted_file import POOL, group_means, grouped, nearby
from ..neighbour_graph import NeighbourGraph
from ..search import pick, squared_distances, take_highest
from ..space import Space

_NEIGHBOURS = 10
_STRETCHED = 64  # rows
_BLOCK = 1024  # rows
_WIDE = 1024  # columns
_MOST_FAR = 1024  # rows


@dataclass(frozen=True)
class Graph:
    """Edges from each row to its neighbours. Both arrays are (k, N), so that NumPy's loops run along the rows."""

    neighbours: Array
    weights: Array
    lengths: Array  # each row's mean distance to its neighbours


def _weighted(distances: Array, found: Array) -> Graph:
    """Nearer neighbours pull harder, and a row that is far by its neighbours' standard is hardly pulled at all."""
    least, usual = distances.min(axis=0), distances.mean(axis=0)
    tiny = 1e-6 * usual.mean() + 1e-30
    weights = np.exp((least - distances) / (usual - least + tiny), dtype=np.float32, order="C")
    remoteness = usual / (usual[found].mean(axis=0) + 0.1 * np.median(usual) + tiny)
    weights /= weights.sum(axis=0) * (1 + (remoteness / 4) ** 4)
    return Graph(np.ascontiguousarray(found), weights, usual)


def pulls(source: NeighbourGraph, rows: Positions) -> Graph:
    """The edges among some of a neighbour graph's rows, which may come in any order."""
    if len(rows) == 1:
        return Graph(np.zeros((1, 1), np.int64), np.ones((1, 1), np.float32), np.zeros(1))
    places = np.full(source.space.features.shape[0], -1, np.int32)
    places[rows] = np.arange(len(rows))
    distances, found = source.nearest(rows, min(_NEIGHBOURS, 1 + len(rows) // 5), places >= 0)
    return _weighted(distances.T, places[found.T])


def quick_pulls(source: NeighbourGraph, rows: Positions) -> Graph:
    """Nearly the same for a few rows, for a map that only has to follow an earlier one."""
    space = source.space
    if len(rows) <= 6 * POOL or space.is_sparse or space.features.shape[1] > _WIDE:
        return pulls(source, rows)
    points = space.points(rows).astype(np.float32)
    distances, found = nearby(lambda some: points[some], grouped(points, 5 * len(rows) // POOL), _NEIGHBOURS)
    return _weighted(distances.T, found.T)


def landmarks(points: Array, groups: Array) -> tuple[Array, Array]:
    """Points that stand in for all, and each row's: the mean of its group, or itself if it is far from that."""
    groups = np.unique(groups, return_inverse=True)[1]
    means = group_means(points, groups)
    gaps = np.concatenate([row_norms(points[span] - means[groups[span]]) for span in block_spans(points)])
    far = np.argsort(-gaps, kind="stable")[: len(means) // 5]
    far = far[gaps[far] > 2 * np.median(gaps)]
    groups[far] = len(means) + np.arange(len(far))
    return group_means(points, groups), np.unique(groups, return_inverse=True)[1]


def followed_graph(
    space: Space, rows: Positions, points: Array, earlier: Array, lengths: Array
) -> tuple[Graph, Positions]:
    """The graph of many rows, by one step of neighbour descent from earlier edges with these mean `lengths`.

    The rows whose edges grew most may have jumped, so they are compared with all. They are given too, in that order.
    """
    lists = np.ascontiguousarray(earlier.T)
    distances, found = np.empty(earlier.shape, np.float32), np.empty_like(earlier)
    # Each epoch tries the neighbours of another neighbour.
    tried = np.random.default_rng(earlier[0, :64]).integers(_NEIGHBOURS, size=len(rows) // _BLOCK + 1)
    halves = row_norms(points, squared=True) / 2

    def improve(span: slice) -> None:
        own = np.arange(span.start, span.stop, dtype=lists.dtype)[:, None]
        others = np.hstack([lists[span], lists.take(lists[span, tried[span.start // _BLOCK]], axis=0)[:, :6]])
        others.sort()
        gaps = halves.take(others) - (points.take(others, axis=0, mode="wrap") @ points[span, :, None])[..., 0]
        np.putmask(gaps, (others == own) | (np.diff(others, prepend=-1) == 0), np.inf)
        best = gaps.argsort()[:, :_NEIGHBOURS]
        distances[:, span], found[:, span] = np.maximum(halves[span] + pick(gaps, best).T, 0), pick(others, best).T

    in_threads(improve, spans(len(rows), _BLOCK, "Finding neighbours"))
    stretched = np.argsort(-distances.mean(axis=0) / (lengths + np.median(lengths) + 1e-30))[:_STRETCHED]
    for some in np.split(stretched, 4):
        closeness = points[some] @ points.T
        closeness -= halves
        closeness[np.arange(len(some)), some] = -np.inf
        closest, best = take_highest(closeness, _NEIGHBOURS)
        distances[:, some], found[:, some] = np.maximum(halves[some] - closest.T, 0), best.T
    return _measured(space, rows, points, distances, found), stretched


def _measured(space: Space, rows: Positions, points: Array, distances: Array, found: Array) -> Graph:
    # Rows far off the axes look alike there, though each may be off in its own direction. So they are measured in full.
    off = points[:, -1]
    far = np.flatnonzero(off > 3 * np.median(off))
    if len(far := far[np.argsort(-off[far], kind="stable")[:_MOST_FAR]]):
        distances[:, far] = squared_distances(space, space.points(rows[far]), rows[found[:, far].T]).T / 2
    return _weighted(distances, found)
