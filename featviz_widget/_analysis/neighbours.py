"""Which rows are nearest to which."""

import math
from collections.abc import Callable
from numbers import Integral
from typing import TypeAlias

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import row_norms

from .._arrays import Array, Features, Positions, dense, spans
from .._data.dataset import Dataset
from .._models.head import ModelOutput
from .ranking import Ranking, chosen_rows, rank, parse_count
from .space import Space, measure, sample

Score: TypeAlias = Callable[[Positions, Positions], Array]
"""A value for each of some rows, from their neighbours in a pool."""

_ROUNDS = [(1024, 1 / 4), (8192, 0)]  # the size of a sample of the pool, and the share of the rows that go on
_FINALISTS = 6144
_PROBES = 128
_EXACT_PAIRS = 10_000**2
_BATCH = 3072
_NEVER = -1e300  # a closeness below any other
_TILE_VALUES = 1 << 21


def nearest(space: Space, rows: Positions, pool: Positions, k: int) -> tuple[Array, Positions]:
    """Each row's `k` nearest others in a pool of two or more, in no order: their distances, and their positions.

    A distance is half the squared length between two points, which for unit vectors is the cosine distance.
    """
    k = min(k, len(pool) - 1)
    closest, found = np.full((len(rows), k), _NEVER), np.zeros((len(rows), k), np.int64)
    # Single precision is twice as fast, and measuring from a typical point keeps its digits for the differences.
    origin = None if sparse.issparse(space.features) else np.median(space.points(sample(pool, 64)), axis=0)
    queries, own = _lifted(space, rows, origin, query=True)
    for tile in spans(len(pool), _block_rows(space)):
        members = pool[tile]
        columns = _lifted(space, members, origin, query=False)[0].T
        columns = columns.tocsr() if sparse.issparse(columns) else columns
        for span in spans(len(rows), max(256, _TILE_VALUES // 4 // len(members))):
            product = dense(queries[span] @ columns)
            places = _shortlist(product, k + 1)
            others = np.hstack([found[span], members[places]])
            closeness = np.hstack([closest[span], _pick(product, places)])
            closeness[others == rows[span, None]] = _NEVER
            best = _largest(closeness, k)
            closest[span], found[span] = _pick(closeness, best), _pick(others, best)
    return np.maximum(own[:, None] - closest, 0), found


def _block_rows(space: Space) -> int:
    """How many rows to turn into points at once."""
    return 4096 if sparse.issparse(space.features) else int(np.clip(_TILE_VALUES // len(space.centre), 256, 16384))


def _lifted(space: Space, rows: Positions, origin: Array | None, query: bool) -> tuple[Features, Array]:
    """Points with a column that makes a query's product with a member q·m − |m|²/2; and half their squared lengths."""
    points = space.points(rows)
    if sparse.issparse(points):
        return points, np.ones(len(rows))  # unit vectors: the distance is one minus the product
    points -= 0 if origin is None else origin
    halves = row_norms(points, squared=True) / 2
    lifted = np.empty((len(rows), points.shape[1] + 1), np.float32 if space.cosine else np.float64)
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
    leading = _largest(values[:, : depth * groups].reshape(count, depth, groups).max(axis=1), k)
    columns = (leading[:, :, None] + groups * np.arange(depth)).reshape(count, -1)
    return np.hstack([columns, np.tile(np.arange(depth * groups, width), (count, 1))])


def _largest(values: Array, k: int) -> Positions:
    """The columns of each row's `k` largest finite values, among at most 4,096."""
    # `partition` is several times as fast as `argpartition`, so each value carries its column in its last 12 bits.
    tagged = np.add(values, 1e-300, dtype=np.float64)  # a tagged zero would be subnormal, which may be read as zero
    bits = tagged.view(np.int64)
    bits &= ~0xFFF
    bits |= np.arange(values.shape[1])
    tagged.partition(-k, axis=1)
    return bits[:, -k:] & 0xFFF


def _pick(values: Array, columns: Positions) -> Array:
    return values.take(columns + values.shape[1] * np.arange(len(values))[:, None])


def in_batches(score: Score, rows: Positions, pool: Positions, progress: str) -> Array:
    return np.concatenate([score(rows[span], pool) for span in spans(len(rows), _BATCH, progress)])


def screened(score: Score, rows: Positions, pool: Positions, k: int, progress: str) -> Array:
    """`score(rows, pool)` at a cost linear in the rows: exact for the highest scores, estimated for the others.

    Every row is scored against a small sample of the pool, the highest against a larger one, and the finalists
    against all of it.
    """
    finalists = max(_FINALISTS, 2 * k)
    if len(rows) <= finalists or len(rows) * len(pool) <= _EXACT_PAIRS:
        return in_batches(score, rows, pool, progress)
    probes = sample(np.arange(len(rows)), _PROBES)
    level = in_batches(score, rows[probes], pool, progress).sum()
    scores, running = np.empty(len(rows)), np.arange(len(rows))
    for size, share in _ROUNDS:
        stand_ins, kept = sample(pool, size), max(int(share * len(rows)), finalists)
        # Neighbours in a sample are farther away, so the probes bring the estimates to the scale of the exact scores.
        estimated = score(rows[probes], stand_ins).sum()
        scores[running] = in_batches(score, rows[running], stand_ins, progress) * (
            level / estimated if estimated else 1
        )
        if len(stand_ins) == len(pool):
            break
        running = np.sort(running[np.argpartition(scores[running], -kept)[-kept:]])
    else:
        scores[running] = in_batches(score, rows[running], pool, progress)
    # No estimate may outrank the `k` best exact scores.
    others = np.setdiff1d(np.arange(len(rows)), running, assume_unique=True)
    scores[others] = np.minimum(scores[others], np.nextafter(np.partition(scores[running], -k)[-k], -np.inf))
    return scores


def neighbors(model_output: ModelOutput, dataset: Dataset, row: int, k: int = 10, within: Positions | None = None) -> Ranking:
    """The rows nearest to `row`, exactly. Scores are cosine similarities, or minus the scaled distances."""
    k = parse_count(k, "k")
    if isinstance(row, bool) or not isinstance(row, Integral) or not 0 <= row < dataset.count:
        raise ValueError(f"The row must be one position from 0 to {dataset.count - 1}, not {row!r}.")
    if not model_output.drawn[row]:
        raise ValueError(f"Row {row} gives NaN or infinity, so it has no neighbours. Choose a row that is drawn.")
    rows = chosen_rows(model_output, within)
    rows = rows[rows != row]
    if not len(rows):
        raise ValueError(f"Row {row} is the only row to search. Its neighbours need at least one other.")
    space, scores = measure(model_output), np.full(dataset.count, np.nan)
    point = dense(space.points(np.array([row])))[0]
    if space.cosine:
        scores[rows] = space.each(lambda points: np.clip(points @ point, -1, 1), rows)
    else:
        scores[rows] = space.each(lambda points: -np.linalg.norm(points - point, axis=1), rows)
    return rank(scores, k)
