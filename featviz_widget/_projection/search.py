"""The exact search for each row's nearest others.

On one thread scikit-learn's `NearestNeighbors` takes 1.6 to 2.1 times as long at the sizes that the map and the
analyses ask for (`exact_search` in `benchmarks/map.py`). It also needs all the pool's points in memory at once.
"""

import math
from functools import partial

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import row_norms

from .._arrays import Array, Features, Positions, dense, spans
from .._storage.threads import in_threads
from .space import Space, sample

_NEVER = -1e300  # a closeness below any other
_TILE_VALUES = 1 << 21
_FEW_QUERIES, _PART = 512, 65_536  # rows


def nearest(space: Space, rows: Positions, pool: Positions, k: int) -> tuple[Array, Positions]:
    """Each row's `k` nearest others in a pool of two or more, nearest first: their distances, and their positions.

    A distance is half the squared length between two points, which for unit vectors is the cosine distance.
    """
    return _nearest(space, space.points(rows), rows, pool, min(k, len(pool) - 1))


def nearest_to(space: Space, points: Features, pool: Positions, k: int) -> tuple[Array, Positions]:
    """The same for points that are no rows of the space."""
    return _nearest(space, points, np.full(points.shape[0], -1), pool, min(k, len(pool)))


def _nearest(space: Space, points: Features, rows: Positions, pool: Positions, k: int) -> tuple[Array, Positions]:
    if len(rows) <= _FEW_QUERIES and len(pool) > _PART and isinstance(space.features, np.ndarray):
        # Too few to share among threads, so the pool is shared.
        parts = np.array_split(pool, len(pool) // _PART + 1)
        found_in = in_threads(lambda part: _nearest(space, points, rows, part, min(k, len(part) - 1)), parts)
        distances, found = (np.hstack(each) for each in zip(*found_in, strict=True))
        order = distances.argsort(axis=1, kind="stable")[:, :k]
        return pick(distances, order), pick(found, order)
    closest, found = np.full((len(rows), k), _NEVER), np.zeros((len(rows), k), np.int64)
    # Single precision is twice as fast, and measuring from a typical point keeps its digits for the differences.
    origin = None if space.is_sparse else np.median(space.points(sample(pool, 64)), axis=0)
    queries, own = _lifted(space, points, origin, query=True)

    def improve(members: Positions, columns: Features, span: slice) -> None:
        product = dense(queries[span] @ columns)
        places = _shortlist(product, k + 1)
        others = np.hstack([found[span], members[places]])
        closeness = np.hstack([closest[span], pick(product, places)])
        closeness[others == rows[span, None]] = _NEVER
        closest[span], best = take_highest(closeness, k)
        found[span] = pick(others, best)

    for tile in spans(len(pool), _block_rows(space)):
        members = pool[tile]
        columns = _lifted(space, space.points(members), origin, query=False)[0].T
        columns = columns.tocsr() if sparse.issparse(columns) else columns
        in_threads(partial(improve, members, columns), spans(len(rows), max(256, _TILE_VALUES // 4 // len(members))))
    return np.maximum(own[:, None] - closest, 0), found


def squared_distances(space: Space, queries: Features, partners: Positions) -> Array:
    """From each of some points to each row in its line of `partners`."""
    return np.column_stack([row_norms(space.points(column) - queries, squared=True) for column in partners.T])


def _block_rows(space: Space) -> int:
    """How many rows to turn into points at once."""
    return 4096 if space.is_sparse else int(np.clip(_TILE_VALUES // len(space.centre), 256, 16384))


def _lifted(space: Space, points: Features, origin: Array | None, query: bool) -> tuple[Features, Array]:
    """Points with a column that makes a query's product with a member q·m − |m|²/2; and half their squared lengths."""
    if sparse.issparse(points):
        return points, np.ones(points.shape[0])  # unit vectors: the distance is one minus the product
    points = points - origin
    halves = row_norms(points, squared=True) / 2
    lifted = np.empty((len(points), points.shape[1] + 1), np.float32 if space.cosine else np.float64)
    lifted[:, :-1], lifted[:, -1] = points, 1 if query else -halves
    return lifted, halves


def _shortlist(values: Array, k: int) -> Positions:
    """Some columns for each row that include its `k` largest values, found faster than by partitioning them all."""
    count, width = values.shape
    if width <= 4 * k:
        return np.broadcast_to(np.arange(width), values.shape)
    # The largest values lie in the `k` groups of columns with the largest maxima, or in the columns left over.
    depth = math.isqrt(width // k) // 2 + 1
    groups = width // depth
    leading = take_highest(values[:, : depth * groups].reshape(count, depth, groups).max(axis=1), k)[1]
    columns = (leading[:, :, None] + groups * np.arange(depth)).reshape(count, -1)
    return np.hstack([columns, np.tile(np.arange(depth * groups, width), (count, 1))])


def take_highest(values: Array, k: int) -> tuple[Array, Positions]:
    """Each row's `k` highest values, the highest first, and their columns. `values` is overwritten."""
    # For so few, repeated `argmax` is faster than `argpartition`.
    highest, columns = np.empty((k, len(values)), values.dtype), np.empty((k, len(values)), np.int64)
    values = np.ascontiguousarray(values)
    flat, starts = values.ravel(), np.arange(0, values.size, values.shape[1])
    for rank in range(k):
        columns[rank] = values.argmax(axis=1)
        places = starts + columns[rank]
        highest[rank], flat[places] = flat[places], -np.inf
    return highest.T, columns.T


def pick(values: Array, columns: Positions) -> Array:
    """Each row's values in its own line of `columns`."""
    return values.take(columns + values.shape[1] * np.arange(len(values))[:, None])
