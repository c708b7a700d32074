"""How far apart rows are in the feature space, and which are nearest."""

from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral

import numpy as np
from scipy import sparse
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import normalize

from .._arrays import Array, Features, Positions, block_spans, dense, spans
from .._inputs.dataset import Dataset
from .._models.head import Reading
from .ranking import Ranking, chosen_rows, rank, read_count

NEIGHBOURS = 10

_NARROW, _WIDE = 16, 64
_SAMPLE = 2048  # rows that stand in for a large pool
_SUSPECTS = 1536  # rows that are then scored against all of it
_PROBES = 128
_TILE_VALUES = 1 << 21


@dataclass(frozen=True)
class Space:
    """The features as points, between which Euclidean distance orders rows as the chosen measure does."""

    features: Features
    cosine: bool
    centre: Array
    scale: Array

    @property
    def block_rows(self) -> int:
        """How many rows to turn into points at once."""
        return 4096 if sparse.issparse(self.features) else int(np.clip(_TILE_VALUES // len(self.centre), 256, 16384))

    def points(self, rows: Positions) -> Features:
        """Unit vectors, or standardised columns, in float64."""
        block = self.features[rows].astype(np.float64, copy=False)
        if not self.cosine:
            return (dense(block) - self.centre) / self.scale
        # A row of zeros has no direction. An extra column makes such rows like each other and unlike the rest.
        if sparse.issparse(block):
            blank = np.asarray(abs(block).sum(axis=1)).reshape(-1, 1) == 0
            return sparse.hstack([normalize(block), sparse.csr_matrix(blank)], "csr")
        lengths = np.sqrt(np.einsum("ij,ij->i", block, block))
        points = np.empty((len(block), block.shape[1] + 1))
        np.divide(block, np.where(lengths > 0, lengths, 1)[:, None], out=points[:, :-1])
        points[:, -1] = lengths == 0
        return points


def measure(reading: Reading) -> Space:
    """Cosine distance for activations, counts and embeddings; else Euclidean distance on standardised columns."""
    features, drawn = reading.features, np.flatnonzero(reading.drawn)
    width = features.shape[1]
    cosine = width >= _WIDE or (width >= _NARROW and _rectified(dense(features[sample(drawn, _SAMPLE)])))
    if cosine:
        return Space(features, True, np.zeros(width), np.ones(width))
    # Measured from one row, so that a constant column has a spread of exactly zero.
    origin, total, squares = dense(features[drawn[:1]], np.float64)[0], np.zeros(width), np.zeros(width)
    for span in block_spans(features):
        block = dense(features[span])[reading.drawn[span]] - origin
        total += block.sum(axis=0)
        squares += np.einsum("ij,ij->j", block, block)
    mean = total / len(drawn)
    spread = np.sqrt(np.maximum(squares / len(drawn) - mean**2, 0))
    return Space(features, False, origin + mean, np.where(spread > 0, spread, 1))


def _rectified(block: Array) -> bool:
    return bool(block.min() >= 0 and np.mean(block == 0) >= 0.1)


def sample(rows: Positions, size: int) -> Positions:
    """At most `size` of the rows, the same ones every time."""
    return rows if len(rows) <= size else np.sort(np.random.default_rng(0).choice(rows, size, replace=False))


def nearest(space: Space, rows: Positions, pool: Positions, progress: str) -> tuple[Array, Positions]:
    """The distances and positions of each row's nearest others in a pool of two or more, nearest first."""
    k = min(NEIGHBOURS, len(pool) - 1)
    distances, found = np.full((len(rows), k), np.inf), np.zeros((len(rows), k), np.int64)
    size = space.block_rows
    # The bar follows whichever loop is the long one.
    for tile in spans(len(pool), size, progress if len(pool) > len(rows) else None):
        members = pool[tile]
        points = space.points(members)
        # scikit-learn's Euclidean search is the faster on dense rows, and far the slower on sparse ones.
        metric = "cosine" if sparse.issparse(points) else "sqeuclidean"
        search = NearestNeighbors(n_neighbors=min(k + 1, len(members)), algorithm="brute", metric=metric).fit(points)
        step = 1024 if metric == "cosine" else size
        for span in spans(len(rows), step, None if len(pool) > len(rows) else progress):
            apart, places = search.kneighbors(space.points(rows[span]))
            if metric != "cosine":
                apart = apart / 2 if space.cosine else np.sqrt(apart)
            apart[members[places] == rows[span, None]] = np.inf
            apart, others = np.hstack([distances[span], apart]), np.hstack([found[span], members[places]])
            best = np.argsort(apart, axis=1, kind="stable")[:, :k]
            distances[span], found[span] = np.take_along_axis(apart, best, 1), np.take_along_axis(others, best, 1)
    return distances, found


def screened(score: Callable[[Positions, Positions], Array], rows: Positions, pool: Positions, k: int) -> Array:
    """`score(rows, pool)` at a cost linear in the rows: exact for the highest scores, estimated for the others."""
    suspects = max(_SUSPECTS, 2 * k)
    if min(len(rows), len(pool)) <= _SAMPLE + suspects:
        return score(rows, pool)
    rough = score(rows, sample(pool, _SAMPLE))
    probes = sample(np.arange(len(rows)), _PROBES)
    checked = np.union1d(probes, np.argpartition(rough, -suspects)[-suspects:])
    exact = score(rows[checked], pool)
    # Neighbours in a sample are farther away, so the probes bring the estimates to the scale of the exact scores.
    estimated, true = rough[probes].sum(), exact[np.searchsorted(checked, probes)].sum()
    scores = rough * (min(true / estimated, 1) if estimated > 0 else 1)
    scores[checked] = exact
    return scores


def neighbors(reading: Reading, dataset: Dataset, row: int, k: int = 10, within: Positions | None = None) -> Ranking:
    """The rows nearest to `row`, exactly. Scores are cosine similarities, or minus the standardised distances."""
    k = read_count(k, "k")
    if isinstance(row, bool) or not isinstance(row, Integral) or not 0 <= row < dataset.count:
        raise ValueError(f"The row must be one position from 0 to {dataset.count - 1}, not {row!r}.")
    if not reading.drawn[row]:
        raise ValueError(f"Row {row} gives NaN or infinity, so it has no neighbours. Choose a row that is drawn.")
    rows = chosen_rows(reading, within)
    rows = rows[rows != row]
    if not len(rows):
        raise ValueError(f"Row {row} is the only row to search. Its neighbours need at least one other.")
    space, scores = measure(reading), np.full(dataset.count, np.nan)
    point = dense(space.points(np.array([row])))[0]
    for span in spans(len(rows), space.block_rows, "Finding neighbours"):
        points = space.points(rows[span])
        scores[rows[span]] = np.clip(points @ point, -1, 1) if space.cosine else -np.linalg.norm(points - point, axis=1)
    return rank(scores, k)
