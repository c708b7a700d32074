"""Each row's neighbours in the feature space: exact for few rows, and among nearby rows for many."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import row_norms

from ..._arrays import Array, Features, Positions, block_spans, dense, spans
from ..search import nearest, pick, squared_distances, take_highest
from ..space import Space, principal_axes, sample

_NEIGHBOURS = 10
_STRETCHED = 64  # rows
_EXACT_WORK = 10**10  # multiplications
_WIDE, _AXES = 1024, 100  # columns, and the principal axes that stand in for too many
_POOL = 400  # rows among which a row's neighbours are sought
_MOST_FAR = 1024  # rows
_TILE_VALUES = 1 << 17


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


def reduced_points(space: Space, rows: Positions, count: int) -> Array:
    """The rows on `count` principal axes, and last their distance from those, so that a far row stays far."""
    centre, axes = principal_axes(space, sample(rows, 2048), count)

    def reduce(points: Features) -> Array:
        if sparse.issparse(points):
            within = dense(points @ axes) - centre @ axes
            off = row_norms(points, squared=True) - 2 * (points @ centre) + centre @ centre - row_norms(within, True)
        else:
            points -= centre.astype(points.dtype)
            within = points @ axes.astype(points.dtype)
            off = row_norms(points, squared=True) - row_norms(within, squared=True)
        return np.column_stack([within, np.sqrt(off.clip(1e-9))]).astype(np.float32)

    return space.rough().each(reduce, rows)


def plain_space(points: Array) -> Space:
    """Euclidean distance between points as they are."""
    return Space(points, False, np.zeros(points.shape[1]), np.ones(points.shape[1]))


def exact_graph(space: Space, rows: Positions) -> Graph:
    """Compare every pair of a few rows; on their principal axes, if they are too wide."""
    count, width = len(rows), space.features.shape[1]
    if count == 1:
        return Graph(np.zeros((1, 1), np.int64), np.ones((1, 1), np.float32), np.zeros(1))
    if sparse.issparse(space.features) or max(count, 1000) * count * width <= _EXACT_WORK:
        space = replace(space, features=space.features[rows])
    else:
        space = plain_space(reduced_points(space, rows, _AXES))
    distances, found = nearest(space, np.arange(count), np.arange(count), min(_NEIGHBOURS, 1 + count // 5))
    return _weighted(distances.T, found.T)


def quick_graph(space: Space, rows: Positions) -> Graph:
    """Nearly the exact graph of a few rows, for a map that only has to follow an earlier one."""
    if len(rows) <= 6 * _POOL or sparse.issparse(space.features):
        return exact_graph(space, rows)
    is_wide = space.features.shape[1] > _WIDE
    points = reduced_points(space, rows, _AXES) if is_wide else space.points(rows).astype(np.float32)
    groups = grouped(points, 5 * len(rows) // _POOL)
    order = np.argsort(groups[0], kind="stable")
    distances, found = (each[:, np.argsort(order)] for each in _nearby(points[order], groups[:, order]))
    return _weighted(distances, order[found])


def _nearest_centres(points: Array, centres: Array, count: int) -> Array:
    """Each point's `count` nearest centres, as (count, N) with the nearest first."""
    found, size = np.empty((count, len(points)), np.int16), max(256, _TILE_VALUES // len(centres))
    # The product of (p, 1) with (c, −|c|²/2) is greatest for the c nearest to p.
    columns = np.vstack([centres.T, row_norms(centres, squared=True) / -2])
    padded = np.ones((size, len(columns)), np.float32)
    for span in spans(len(points), size, "Grouping rows"):
        block = padded[: span.stop - span.start]
        block[:, :-1] = points[span]
        found[:, span] = take_highest(block @ columns, count)[1].T
    return found


def group_means(values: Array, groups: Array) -> Array:
    """The mean of each group that has members."""
    members = sparse.csr_matrix((np.ones(len(groups), np.float32), (groups, np.arange(len(groups)))))
    sizes = members.getnnz(axis=1)
    return (members @ values)[sizes > 0] / sizes[sizes > 0, None].astype(np.float32)


def grouped(points: Array, count: int) -> Array:
    """The nearest few of about `count` centres for each row. The centres are one step of k-means on a sample."""
    some = points[np.random.default_rng(0).choice(len(points), min(len(points), 8 * count), replace=False)]
    centres = group_means(some, _nearest_centres(some, some[:count], 1)[0])
    # Near groups get near numbers. Rows that are sorted by group then find their neighbours in the processor's cache.
    centres = centres[np.argsort(_nearest_centres(centres, centres[:48], 1)[0], kind="stable")]
    return _nearest_centres(points, centres, min(int(np.clip(_POOL * count // len(points), 2, 6)), len(centres)))


def landmarks(points: Array, groups: Array) -> tuple[Array, Array]:
    """Points that stand in for all, and each row's: the mean of its group, or itself if it is far from that."""
    groups = np.unique(groups, return_inverse=True)[1]
    means = group_means(points, groups)
    gaps = np.concatenate([row_norms(points[span] - means[groups[span]]) for span in block_spans(points)])
    far = np.argsort(-gaps, kind="stable")[: len(means) // 5]
    far = far[gaps[far] > 2 * np.median(gaps)]
    groups[far] = len(means) + np.arange(len(far))
    return group_means(points, groups), np.unique(groups, return_inverse=True)[1]


def nearby_graph(space: Space, rows: Positions, points: Array, groups: Array) -> Graph:
    """The graph of many rows, from their reduced points. Rows are sorted by their first group."""
    return _measured(space, rows, points, *_nearby(points, groups))


def followed_graph(
    space: Space, rows: Positions, points: Array, earlier: Array, lengths: Array
) -> tuple[Graph, Positions]:
    """The graph of many rows, by one step of neighbour descent from earlier edges with these mean `lengths`.

    The rows whose edges grew most may have jumped, so they are compared with all. They are given too, in that order.
    """
    lists = np.ascontiguousarray(earlier.T)
    distances, found = np.empty(earlier.shape, np.float32), np.empty_like(earlier)
    random = np.random.default_rng(earlier[0, :64])  # so that each epoch tries other rows
    halves = row_norms(points, squared=True) / 2
    for span in spans(len(rows), 512):
        own = np.arange(span.start, span.stop, dtype=lists.dtype)[:, None]
        others = np.hstack([lists[span], lists.take(lists[span, random.integers(_NEIGHBOURS)], axis=0)[:, :6]])
        others.sort()
        gaps = halves.take(others) - (points.take(others, axis=0, mode="wrap") @ points[span, :, None])[..., 0]
        np.putmask(gaps, (others == own) | (np.diff(others, prepend=-1) == 0), np.inf)
        best = gaps.argsort()[:, :_NEIGHBOURS]
        distances[:, span], found[:, span] = np.maximum(halves[span] + pick(gaps, best).T, 0), pick(others, best).T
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


def _nearby(points: Array, groups: Array) -> tuple[Array, Array]:
    """Seek each row's neighbours among all the rows that list its first group."""
    count = len(points)
    # Each group's rows, with those that list it first before those that list it second.
    listings = np.split(np.argsort(groups.ravel(), kind="stable") % count, np.bincount(groups.ravel()).cumsum())
    residents = np.bincount(groups[0])
    distances, found = np.empty((_NEIGHBOURS, count), np.float32), np.empty((_NEIGHBOURS, count), np.int32)
    for span in spans(len(residents), 1, "Finding neighbours", "groups"):
        members = listings[span.start]
        for part in spans(residents[span.start], 2 * _POOL):
            if len(members) <= _NEIGHBOURS:
                others = np.flatnonzero(np.isin(groups, groups[:, members]).any(axis=0))
                others = others if len(others) > _NEIGHBOURS else sample(np.arange(count), _POOL)
                members = np.append(members, np.setdiff1d(others, members))
            # A cap keeps the cost linear where very many rows are alike.
            pool = members.take(np.arange(min(len(members), 3 * _POOL)) + part.start, mode="wrap")
            rows, local = members[part], points.take(pool, axis=0)
            local -= points[rows[0]]
            halves = np.einsum("ij,ij->i", local, local) / 2
            closeness = local[: len(rows)] @ local.T
            closeness -= halves
            np.fill_diagonal(closeness, -np.inf)
            closest, best = take_highest(closeness, _NEIGHBOURS)
            distances[:, rows], found[:, rows] = np.maximum(halves[: len(rows)] - closest.T, 0), pool[best.T]
    return distances, found
