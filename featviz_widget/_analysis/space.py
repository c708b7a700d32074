"""How far apart rows are in the feature space."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from .._arrays import Array, Features, Positions, dense
from .._models.head import Reading
from .._storage.blocks import collected, reduced, subset
from .._storage.stored import Stored

_NARROW, _WIDE = 16, 64
_SAMPLE = 4096  # rows that stand in for all of them, to choose a measure or fit axes
_MOST_LOADED_BYTES = 512 << 20
_MOST_REDUCED_ROWS = 2_000_000  # each has up to 64 principal coordinates in memory


@dataclass(frozen=True)
class Space:
    """The features as points, between which Euclidean distance orders rows as the chosen measure does."""

    features: Features
    cosine: bool
    centre: Array
    scale: Array

    def points(self, rows: Positions) -> Features:
        """Unit vectors, or standardised columns, in float64."""
        return self._placed(self.features[rows])

    def each(self, function: Callable[[Features], Array], rows: Positions) -> Array:
        """What the function gives for the points of some sorted rows, worked out where the features are."""
        bare = replace(self, features=None)  # it may be sent to a cluster
        return collected(lambda block: function(bare._placed(block)), subset(self.features, rows))

    def _placed(self, block: Features) -> Features:
        block = block.astype(np.float64, copy=False)
        if not self.cosine:
            return (dense(block) - self.centre) / self.scale
        # A row of zeros has no direction. An extra column makes such rows like each other and unlike the rest.
        if sparse.issparse(block) and block.shape[0]:
            blank = np.asarray(abs(block).sum(axis=1)).reshape(-1, 1) == 0
            return sparse.hstack([normalize(block), sparse.csr_matrix(blank)], "csr")
        block = dense(block)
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
    origin = dense(features[drawn[:1]], np.float64)[0]

    def sums(block: Features) -> Array:
        offsets = dense(block) - origin
        return np.stack([offsets.sum(axis=0), np.einsum("ij,ij->j", offsets, offsets)])

    total, squares = reduced(sums, subset(features, drawn))
    mean = total / len(drawn)
    spread = np.sqrt(np.maximum(squares / len(drawn) - mean**2, 0))
    return Space(features, False, origin + mean, np.where(spread > 0, spread, 1))


def searchable(reading: Reading) -> Space:
    """The same space, for a search that comes back to any row many times."""
    if isinstance(features := reading.features, Stored):
        if features.nbytes > _MOST_LOADED_BYTES:
            raise ValueError(
                f"This search reads rows in any order, so it loads features from a file or a cluster, up to "
                f"{_MOST_LOADED_BYTES >> 20} MiB; these take {features.nbytes >> 20:,} MiB. "
                "Make the view with sample=, or from a NumPy memory map."
            )
        reading = replace(reading, features=collected(np.asarray, features))
    return measure(reading)


def check_reducible(rows: Positions, task: str, remedy: str) -> None:
    if len(rows) > _MOST_REDUCED_ROWS:
        raise ValueError(f"{task} takes at most {_MOST_REDUCED_ROWS:,} rows, but there are {len(rows):,}. {remedy}")


def _rectified(block: Array) -> bool:
    return bool(block.min() >= 0 and np.mean(block == 0) >= 0.1)


def sample(rows: Positions, size: int) -> Positions:
    """At most `size` of the rows, the same ones every time."""
    return rows if len(rows) <= size else np.sort(np.random.default_rng(0).choice(rows, size, replace=False))


def principal_coordinates(space: Space, rows: Positions, count: int) -> Array:
    """The rows' centred points on `count` leading principal axes, or as they are if they have no more columns."""
    fitted = space.points(sample(rows, _SAMPLE))
    centre = np.asarray(fitted.mean(axis=0)).ravel()
    if fitted.shape[1] <= count:
        axes = np.eye(fitted.shape[1])
    else:
        # Centring would fill a sparse matrix; without it, one axis is spent on the mean.
        centred = fitted if sparse.issparse(fitted) else fitted - centre
        axes = randomized_svd(centred, min(count, len(rows)), n_iter=4, random_state=0)[2].T
    offset = centre @ axes
    # Rounded, or the last bits of the product would tell duplicates apart.
    return space.each(lambda points: np.round(dense(points @ axes) - offset, 9).astype(np.float32), rows)
