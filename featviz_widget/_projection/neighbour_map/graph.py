"""Each row's neighbours in the feature space: exact for few rows, and among nearby rows for many."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import row_norms

from ..._arrays import Array, Positions, spans
from ..search import largest

NEIGHBOURS = 10
_CENTRES = 2000
_POOL = 600  # rows among which a row's neighbours are sought
_TILE_VALUES = 1 << 17


@dataclass(frozen=True)
class Graph:
    """Edges from each row to its neighbours. Both arrays are (k, N), so that NumPy's loops run along the rows."""

    neighbours: Array
    weights: Array


def weighted(distances: Array, found: Positions) -> Graph:
    """Nearer neighbours pull harder, and a row that is far by its neighbours' standard is hardly pulled at all."""
    distances, neighbours = np.ascontiguousarray(distances.T, np.float32), np.ascontiguousarray(found.T)
    least, usual = distances.min(axis=0), distances.mean(axis=0)
    tiny = 1e-6 * usual.mean() + 1e-30
    weights = np.exp((least - distances) / (usual - least + tiny))
    remoteness = usual / (usual[neighbours].mean(axis=0) + 0.1 * np.median(usual) + tiny)
    weights /= weights.sum(axis=0) * (1 + (remoteness / 3) ** 4)
    return Graph(neighbours, weights)


def _lifted(points: Array) -> Array:
    """Columns whose product with (q, 1) is q·p − |p|²/2, which is greatest for the p nearest to q."""
    return np.vstack([points.T, row_norms(points, squared=True) / -2])


def _padded(points: Array) -> Array:
    return np.hstack([points, np.ones((len(points), 1), points.dtype)])


def nearest_centres(points: Array, centres: Array, count: int) -> Array:
    """Each point's `count` nearest centres, the nearest first."""
    found, columns = np.empty((len(points), count), np.int16), _lifted(centres)
    for span in spans(len(points), _TILE_VALUES // len(centres), "Grouping rows"):
        closeness = _padded(points[span]) @ columns
        rows = np.arange(len(closeness))
        for rank in range(count):
            found[span, rank] = best = closeness.argmax(axis=1)
            closeness[rows, best] = -np.inf
    return found


def group_means(values: Array, groups: Array) -> Array:
    """The mean of each group that has members."""
    members = sparse.csr_matrix((np.ones(len(groups), np.float32), (groups, np.arange(len(groups)))))
    sizes = members.getnnz(axis=1)
    return (members @ values)[sizes > 0] / sizes[sizes > 0, None].astype(np.float32)


def landmarks(points: Array) -> Array:
    """Points that stand in for all: one step of k-means from a seeded sample."""
    some = points[np.random.default_rng(0).choice(len(points), min(len(points), 8 * _CENTRES), replace=False)]
    return group_means(some, nearest_centres(some, some[:_CENTRES], 1)[:, 0])


def nearby(points: Array, centres: Array) -> tuple[Array, Array, Array]:
    """Distances to and positions of near neighbours, sought among the rows that share a centre; and that centre."""
    count = len(points)
    depth = min(int(np.clip(_POOL * len(centres) // count, 3, 8)), len(centres))
    homes = nearest_centres(points, centres, depth)
    # Each centre's rows, with those that have it first before those that have it second.
    order = np.argsort(homes.T.ravel(), kind="stable") % count
    sizes, residents = (np.bincount(part.ravel(), minlength=len(centres)) for part in (homes, homes[:, 0]))
    starts = sizes.cumsum() - sizes
    distances, found = np.empty((count, NEIGHBOURS), np.float32), np.empty((count, NEIGHBOURS), np.int32)
    for span in spans(len(centres), 1, "Finding neighbours", "groups"):
        centre = span.start
        members = order[starts[centre] : starts[centre] + sizes[centre]]
        if len(members) <= NEIGHBOURS:
            around = np.argsort(row_norms(centres - centres[centre]))
            enough = around[: np.searchsorted(residents[around].cumsum(), 2 * NEIGHBOURS) + 1]
            others = np.concatenate([order[starts[c] : starts[c] + residents[c]] for c in enough])
            members = np.append(members, np.setdiff1d(others, members))
        for part in spans(residents[centre], 2 * _POOL):
            pool = members.take(np.arange(min(len(members), 4 * _POOL)) + part.start, mode="wrap")
            rows, local = members[part], points[pool] - centres[centre]
            closeness = _padded(local[: len(rows)]) @ _lifted(local)
            own = closeness.diagonal().copy()
            np.fill_diagonal(closeness, -1e30)
            best = largest(closeness, NEIGHBOURS)
            distances[rows] = np.maximum(own[:, None] - np.take_along_axis(closeness, best, axis=1), 0)
            found[rows] = pool[best]
    return distances, found, homes[:, 0]
