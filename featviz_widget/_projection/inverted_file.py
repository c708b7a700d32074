"""The search among many rows: each row is compared with those that lie round the same k-means centre as it does.

It is an inverted file in which each row is listed under its few nearest centres, so that the work is dense products.
"""

from collections.abc import Callable

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import row_norms

from .._arrays import Array, Mask, Positions, spans
from .._storage.threads import in_threads
from .search import take_highest
from .space import sample

POOL = 400  # rows among which a row's neighbours are sought, at least
_TILE_VALUES = 1 << 18


def _nearest_centres(points: Array, centres: Array, count: int) -> Array:
    """Each point's `count` nearest centres, as (count, N) with the nearest first."""
    found = np.empty((count, len(points)), np.int16)
    # The product of (p, 1) with (c, −|c|²/2) is greatest for the c nearest to p.
    columns = np.vstack([centres.T, row_norms(centres, squared=True) / -2])

    def assign(span: slice) -> None:
        padded = np.column_stack([points[span], np.ones(span.stop - span.start, np.float32)])
        for part in spans(len(padded), max(64, _TILE_VALUES // len(centres))):
            found[:, span][:, part] = take_highest(padded[part] @ columns, count)[1].T

    in_threads(assign, spans(len(points), 4096, "Grouping rows"))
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
    return _nearest_centres(points, centres, min(int(np.clip(POOL * count // len(points), 2, 6)), len(centres)))


def nearby(
    points_of: Callable[[Positions], Array], groups: Array, k: int, allowed: Mask | None = None
) -> tuple[Array, Array]:
    """The (N, k) distances and positions of each row's nearest among the `allowed` rows that list its first group."""
    count = groups.shape[1]
    # Each group's rows, with those that list it first before those that list it second.
    listings = np.split(np.argsort(groups.ravel(), kind="stable") % count, np.bincount(groups.ravel()).cumsum())
    residents, allowed = np.bincount(groups[0]), np.ones(count, bool) if allowed is None else allowed
    distances, found = np.empty((count, k), np.float32), np.empty((count, k), np.int32)
    anywhere = sample(np.flatnonzero(allowed), POOL)

    def search(group: int) -> None:
        members = listings[group][allowed[listings[group]]]
        if len(members) <= k:
            related = [listings[other] for other in np.unique(groups[:, listings[group]])]
            members = np.unique(np.concatenate(related))
            members = members[allowed[members]]
            members = members if len(members) > k else np.union1d(members, anywhere)
        for part in spans(residents[group], 2 * POOL):
            # A cap keeps the cost linear where very many rows are alike.
            pool = members.take(np.arange(min(len(members), 4 * POOL)) + part.start, mode="wrap")
            rows, local = listings[group][part], points_of(pool)
            is_leading = np.array_equal(rows, pool[: len(rows)])
            origin = local[0].copy()
            local = np.subtract(local, origin, out=local).astype(np.float32, copy=False)
            queries = local[: len(rows)] if is_leading else (points_of(rows) - origin).astype(np.float32)
            closeness = queries @ local.T
            closeness -= row_norms(local, squared=True) / 2
            closeness[np.diag_indices(len(rows)) if is_leading else rows[:, None] == pool] = -np.inf
            closest, best = take_highest(closeness, k)
            distances[rows] = np.maximum(row_norms(queries, squared=True)[:, None] / 2 - closest, 0)
            found[rows] = pool[best]

    def search_some(span: slice) -> None:
        for group in np.flatnonzero(residents[span]):
            search(span.start + group)

    in_threads(search_some, spans(len(residents), 16, "Finding neighbours", "groups"))
    return distances, found
