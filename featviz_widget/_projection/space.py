"""How far apart rows are in the feature space."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import randomized_svd, row_norms

from .._arrays import Array, Features, Mask, Positions, dense, spans
from .._errors import InputError
from .._models.model_output import Origin
from .._storage.blocks import collected, subset
from .._storage.threads import in_threads
from .scales import column_scales, reach

FAR = 1000  # in scales. Past it a distance grows by its logarithm, so that its square cannot overflow
_COORDINATES = 3  # columns. So few are a place on a line, in a plane or in space, whatever gave them
_OTHER_UNIT, _OTHER_UNIT_IF_LEARNED = 30, 1000  # times a usual column's reach. Some activations are nearly dead
_SAMPLE_VALUES, _BLOCK_VALUES = 1 << 21, 1 << 18
_WHITENED_AXES = 64
_WHITENING = 0.75  # the power of its spread that an axis is divided by: 0 leaves it, and 1 makes all axes equal
_SAMPLE = 4096  # rows that stand in for all of them, to choose a measure or fit axes
MOST_REDUCED_ROWS = 2_000_000  # each has up to 64 principal coordinates in memory


@dataclass(frozen=True)
class Space:
    """The features as points, between which Euclidean distance orders rows as the chosen measure does."""

    features: Features
    cosine: bool
    centre: Array
    scale: Array
    longest: float = np.inf  # under cosine distance, a longer row is wild
    is_rough: bool = False

    @property
    def is_sparse(self) -> bool:
        """Whether its points are."""
        return self.cosine and sparse.issparse(self.features)

    def points(self, rows: Positions) -> Features:
        """Unit vectors, or scaled columns, in float64."""
        return self.placed(self.features[rows])

    def of_rows(self, rows: Positions) -> "Space":
        """The same space with only some sorted rows, which are numbered anew and held in memory."""
        is_whole = len(rows) == self.features.shape[0] and isinstance(self.features, np.ndarray)
        return self if is_whole else replace(self, features=self.features[rows])

    def rough(self) -> "Space":
        """The same space with unit vectors in float32, if the features are, and their squares fit in it."""
        return replace(self, is_rough=self.features.dtype == np.float32 and 1e-3 < self.longest < 1e18)

    def each(self, function: Callable[[Features], Array], rows: Positions) -> Array:
        """What the function gives for the points of some sorted rows, worked out where the features are."""
        if isinstance(self.features, np.ndarray) and len(rows) > _SAMPLE:
            return self._each_in_threads(function, rows)
        bare = replace(self, features=None)  # it may be sent to a cluster
        return collected(lambda block: function(bare.placed(block)), subset(self.features, rows))

    def _each_in_threads(self, function: Callable[[Features], Array], rows: Positions) -> Array:
        example = function(self.points(rows[:1]))
        found = np.empty((len(rows), *example.shape[1:]), example.dtype)

        def fill(span: slice) -> None:
            with np.errstate(all="ignore"):
                found[span] = function(self.points(rows[span]))

        in_threads(fill, spans(len(rows), max(64, _BLOCK_VALUES // self.features.shape[1])))
        return found

    def placed(self, block: Features) -> Features:
        """The points of any features, which need not be rows of the space."""
        block = block if self.is_rough else block.astype(np.float64, copy=False)
        if not self.cosine:
            with np.errstate(over="ignore"):
                points = (dense(block) - self.centre) / self.scale
            if (far := np.abs(points) > FAR).any():
                sizes = np.nan_to_num(np.abs(points[far]))
                points[far] = np.sign(points[far]) * FAR * (1 + np.log(sizes / FAR))
            return points
        # A row of zeros has no direction, and a wild one's means nothing. An extra column sets each kind apart.
        lengths = _lengths(block)
        apart = (lengths == 0) - 1.0 * (lengths > self.longest)
        lengths[apart != 0] = np.inf
        if sparse.issparse(block) and block.shape[0]:
            return sparse.hstack([sparse.diags(1 / lengths) @ block, sparse.csr_matrix(apart[:, None])], "csr")
        points = np.empty((block.shape[0], block.shape[1] + 1), block.dtype)
        np.divide(dense(block), lengths[:, None], out=points[:, :-1])
        points[:, -1] = apart
        return points


def _lengths(block: Features) -> Array:
    with np.errstate(over="ignore"):
        return row_norms(block)


def measure(features: Features, drawn: Mask, origin: Origin = "unknown") -> Space:
    """Cosine distance for activations, embeddings and words; Euclidean distance on scaled columns for a table."""
    rows, width = np.flatnonzero(drawn), features.shape[1]
    some = dense(features[sample(rows, int(np.clip(_SAMPLE_VALUES // width, 32, _SAMPLE)))], np.float64)
    if origin == "scaled" and not sparse.issparse(features):
        return plain_space(features)
    if width <= _COORDINATES or not _are_directions(some[:: 1 + len(some) // 1024], origin):
        centre, scale = column_scales(subset(features, rows), some)
        if _rectified(some) and not _has_units(some, origin):  # or a pixel at the edge would outweigh the others
            scale = np.maximum(scale, np.median(scale))
        return Space(features, False, centre, scale)
    lengths = _lengths(features[rows[:256]].astype(np.float64))
    usual = np.quantile(lengths[lengths > 0], 0.9, method="lower") if lengths.any() else np.inf
    return Space(features, True, np.zeros(width), np.ones(width), min(1e6 * float(usual), 1e150))


def _are_directions(some: Array, origin: Origin) -> bool:
    """Whether rows differ in their direction, and their length says little."""
    if origin == "scaled":  # and sparse
        return True
    if _has_units(some, origin):
        return False
    low, high = np.quantile(_lengths(some), [0.1, 0.9], method="nearest")
    is_normalised, is_words = high <= 1.001 * low, np.mean(some != 0) < 1 / 3
    if origin == "learned" or is_normalised or is_words:
        return True
    is_pixels = np.mean(some == 0) > 1 / 3 and np.median(some.max(axis=0)) == some.max() and len(np.unique(some)) > 8
    return _rectified(some) and bool(origin == "unknown" or is_pixels)


def _has_units(some: Array, origin: Origin) -> bool:
    """Whether it is plainly a table: one column dwarfs the others, or flags stand beside measurements."""
    measurements = some[:, np.mean(some > 0 if origin == "learned" else some != 0, axis=0) > 0.9]
    if not len(sizes := (each := reach(measurements)[1])[each > 0]):
        return False
    is_flag = ((some == 0) | (some == 1)).all(axis=0) & (np.minimum(some.mean(axis=0), 1 - some.mean(axis=0)) > 0.05)
    has_flags = is_flag.any() and ((measurements != 0) & (measurements != 1)).any()
    others = reach(some)[1]
    limit = _OTHER_UNIT_IF_LEARNED if origin == "learned" else _OTHER_UNIT
    return bool((has_flags and some.shape[1] <= 1024) or sizes.max() > limit * np.quantile(others[others > 0], 0.4))


def check_reducible(rows: Positions, task: str, remedy: str) -> None:
    if len(rows) > MOST_REDUCED_ROWS:
        raise InputError(f"{task} takes at most {MOST_REDUCED_ROWS:,} rows, but there are {len(rows):,}. {remedy}")


def _rectified(block: Array) -> bool:
    return bool(block.min() >= 0 and np.mean(block == 0) >= 0.1)


def sample(rows: Positions, size: int) -> Positions:
    """At most `size` of the rows, the same ones every time."""
    return rows if len(rows) <= size else np.sort(np.random.default_rng(0).choice(rows, size, replace=False))


def principal_axes(space: Space, rows: Positions, count: int) -> tuple[Array, Array]:
    """The centre of some rows' points, and as columns their `count` leading axes, or the identity if it is narrower."""
    fitted = space.points(rows)
    centre = np.asarray(fitted.mean(axis=0)).ravel()
    if fitted.shape[1] <= count:
        axes = np.eye(fitted.shape[1])
    else:
        # Centring would fill a sparse matrix; without it, one axis is spent on the mean.
        centred = fitted if sparse.issparse(fitted) else fitted - centre
        axes = randomized_svd(centred, min(count, len(rows)), n_iter=4, random_state=0)[2].T
    return centre * space.cosine, axes  # scaled columns have a centre that no wild cell moves


def whitened(space: Space, fitted: Positions) -> Space:
    """Cosine distance on the principal axes of the `fitted` rows, with the leading ones shrunk.

    Those carry a network's logits. Along them, a row whose wrong label was memorised lies among rows of that label,
    but the lesser axes still say what it looks like.
    """
    centre, axes = principal_axes(space, sample(fitted, _SAMPLE), min(_WHITENED_AXES, max(2, len(fitted) // 10)))
    # Rounded, or the last bits of the product would tell duplicates apart.
    points = space.each(lambda points: np.round((points - centre) @ axes, 9), np.arange(space.features.shape[0]))
    spread = points[fitted].std(axis=0)
    points /= np.maximum(spread, max(1e-3 * spread.max(), 1e-9)) ** _WHITENING
    return Space(points, True, np.zeros(len(spread)), np.ones(len(spread)))


def principal_coordinates(space: Space, rows: Positions, count: int) -> Array:
    """The rows' centred points on `count` leading principal axes, or as they are if they have no more columns."""
    centre, axes = principal_axes(space, sample(rows, _SAMPLE), count)
    offset = centre @ axes
    # Rounded, or the last bits of the product would tell duplicates apart.
    return space.each(lambda points: np.round(dense(points @ axes) - offset, 9).astype(np.float32), rows)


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
