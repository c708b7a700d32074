"""The leading axes of a large matrix, by subspace iteration on a sample and a check against every row."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse

from .._arrays import Array, Features, Mask, block_spans, counted, dense, finite_rows, listed, spans
from .._models.head import DivergedError

_SPARE_DIRECTIONS = 5  # carried beside the wanted ones, so that close rivals are ranked on all rows
_PROBES = 3  # random directions, on which a row that is extreme in any direction stands out
_NARROW = 256  # up to this width, the sample's scatter matrix costs less than iterating on it
_SAMPLE_VALUES = 1 << 22
_SAMPLE_ROWS = (4096, 32768)
_ALLOWED_LOSS = 6e-4  # share of the retained variance
_MOST_FULL_STEPS = 6
_MOST_EXTREME_ROWS = 256


@dataclass(frozen=True)
class Candidates:
    """Orthonormal directions, the head's first, and the rotation that turns them into the wanted axes."""

    directions: Array  # (D, L)
    rotation: Array  # (L, axes)
    coords: Array  # (N, L), of the features less `shift`
    shift: Array
    mean: Array
    spread: Array  # the standard deviation that each axis after the head's accounts for
    magnitude: Array  # root mean square of each feature


@dataclass(frozen=True)
class _Pass:
    """What one walk over the rows learns about some directions."""

    directions: Array
    coords: Array
    mean: Array  # of the coords
    unexplained: Array  # maps [coords, 1] to the deflated coordinates on each ranked direction
    ranked: Array  # (L - known, L - known), eigenvectors by falling variance
    variance: Array  # along each of those
    retained: float  # on the head's directions and the wanted axes
    total: float  # on all the directions


def require_finite(finite: Mask) -> None:
    bad = np.flatnonzero(~finite)
    if len(bad):
        raise ValueError(
            f"The features hold NaN or infinity in {counted(len(bad), 'row')} ({listed(bad)}). "
            "Drop or impute those rows."
        )


def iterate(features: Features, basis: Array, wanted: int, *, centred: bool, residual: bool) -> Candidates:
    """Directions that hold nearly all the variance of the best `wanted` axes orthogonal to `basis`."""
    rows, width = features.shape
    known = basis.shape[1]
    random = np.random.default_rng(0)
    size = int(np.clip(_SAMPLE_VALUES // width, *_SAMPLE_ROWS))
    sample = features if rows <= size else features[np.sort(random.choice(rows, size, replace=False))]
    dtype = np.float32 if features.dtype.kind == "f" and features.dtype.itemsize <= 4 else np.float64

    mean, squares = _moments(sample if sample is features else sample[:: size // _SAMPLE_ROWS[0]])
    if not np.isfinite(squares).all():
        _refuse_overflow(features)
    variance = max(float(squares.sum() - mean @ mean), 0.0)
    # Far from the origin, float32 products lose the spread. Near it, subtracting would only cost time.
    far = mean @ mean > 100 * variance and not sparse.issparse(features)
    walker = _Walker(basis, wanted, centred, residual, (mean * far).astype(dtype))

    guess = walker.leading(sample, mean, random)
    if sample is features:
        best = walker.refine(features, walker.measure(features, guess), tolerance=1e-5, steps=30)
    else:
        probes = random.standard_normal((width, min(_PROBES, width - known - guess.shape[1])))
        best = walker.measure(features, np.column_stack([guess, probes]))
        extreme = _extreme_directions(features, best, probes.shape[1], mean, variance - best.total)
        if len(extreme):
            best = walker.measure(features, np.column_stack([guess, extreme.T]))
        # Each axis fitted on m rows loses about 1/m of the variance that lies outside the directions.
        if len(extreme) or wanted * (variance - best.total) / size > _ALLOWED_LOSS * best.retained:
            best = walker.refine(features, best, tolerance=0.01, steps=_MOST_FULL_STEPS)

    rotation = linalg.block_diag(np.eye(known), best.ranked[:, :wanted])
    shift, spread = walker.shift.astype(np.float64), np.sqrt(best.variance[:wanted])
    return Candidates(best.directions, rotation, best.coords, shift, mean, spread, np.sqrt(squares))


@dataclass(frozen=True)
class _Walker:
    """Multiplies by the deflated scatter matrix a block of rows at a time, without forming it."""

    basis: Array
    wanted: int
    centred: bool
    residual: bool
    shift: Array  # taken from every row; its type is the one to multiply in

    def _block(self, features: Features, span: slice) -> Features:
        block = features[span].astype(self.shift.dtype, copy=False)
        return block - self.shift if self.shift.any() else block

    def leading(self, sample: Features, mean: Array, random: np.random.Generator) -> Array:
        """The sample's best directions, and a few of the next best."""
        width, known = self.basis.shape
        if width > _NARROW or sparse.issparse(sample):
            start = random.standard_normal((width, min(self.wanted + _SPARE_DIRECTIONS, width - known)))
            return self.refine(sample, self.measure(sample, start), tolerance=2e-4, steps=12).directions[:, known:]
        centre = mean.astype(self.shift.dtype)
        blocks = (sample[span] - centre for span in block_spans(sample))
        with np.errstate(all="ignore"):
            scatter = sum((block.T @ block).astype(np.float64) for block in blocks) / len(sample)
        scatter = np.nan_to_num(scatter, nan=0, posinf=0, neginf=0)  # the pass over all rows names the bad ones
        directions = np.linalg.qr(self.basis, mode="complete")[0]
        ranked = self._rank(
            directions, np.zeros(0), (mean - self.shift) @ directions, directions.T @ scatter @ directions
        )
        return directions[:, known:] @ ranked.ranked[:, : self.wanted + 2]

    def measure(self, features: Features, guess: Array) -> _Pass:
        """Project on the span of `guess`, and rank the directions in it."""
        directions = np.linalg.qr(np.column_stack([self.basis, guess]))[0]
        directions[:, : self.basis.shape[1]] = self.basis
        cast = np.ascontiguousarray(directions, self.shift.dtype)
        coords = np.empty((features.shape[0], cast.shape[1]), cast.dtype)
        with np.errstate(all="ignore"):
            for span in block_spans(features):
                coords[span] = self._block(features, span) @ cast
            mean, covariance = _covariance(coords)
        if not np.isfinite(covariance).all():
            _refuse_overflow(features)
        return self._rank(directions, coords, mean, covariance)

    def _rank(self, directions: Array, coords: Array, mean: Array, covariance: Array) -> _Pass:
        known = self.basis.shape[1]
        deflate = np.eye(len(mean))[:, known:]
        if self.residual:
            deflate[:known] = -np.linalg.lstsq(covariance[:known, :known], covariance[:known, known:], rcond=1e-13)[0]
        offset = -mean @ deflate if self.centred else self.shift @ directions @ deflate
        lifted = mean @ deflate + offset
        variance, ranked = np.linalg.eigh(deflate.T @ covariance @ deflate + np.outer(lifted, lifted))
        variance, ranked, total = variance[::-1], ranked[:, ::-1], float(np.trace(covariance))
        variance = np.where(variance > 1e-14 * abs(total), variance, 0)
        retained = float(np.trace(covariance[:known, :known]) + variance[: self.wanted].sum())
        return _Pass(directions, coords, mean, np.vstack([deflate, offset]) @ ranked, ranked, variance, retained, total)

    def refine(self, features: Features, best: _Pass, tolerance: float, steps: int) -> _Pass:
        """Take power steps until the wanted axes gain less than `tolerance` of their variance."""
        for _ in range(steps):
            before = best.variance[: self.wanted].sum()
            if not before or best.directions.shape[1] == len(self.basis):
                break
            best = self.measure(features, self._pull(features, best))
            if best.variance[: self.wanted].sum() <= before * (1 + tolerance):
                break
        return best

    def _pull(self, features: Features, best: _Pass) -> Array:
        scaled = best.unexplained / np.sqrt(np.maximum(best.variance, 1e-12 * best.variance[0]))
        pulled = np.zeros((len(self.basis), scaled.shape[1]))
        for span in block_spans(features):
            weights = best.coords[span] @ scaled[:-1] + scaled[-1]
            pulled += self._block(features, span).T @ weights.astype(self.shift.dtype)
            if not self.centred:
                pulled += np.outer(self.shift, weights.sum(axis=0))
        return pulled


def _moments(sample: Features) -> Array:
    """Each column's mean and mean square, summed in float64."""
    sums = np.zeros((2, sample.shape[1]))
    with np.errstate(all="ignore"):
        for span in block_spans(sample):
            block = sample[span].astype(np.float64)
            sums[0] += np.ones(block.shape[0]) @ block
            sums[1] += (
                np.ones(block.shape[0]) @ block.power(2)
                if sparse.issparse(block)
                else np.einsum("ij,ij->j", block, block)
            )
    return sums / sample.shape[0]


def _covariance(coords: Array) -> tuple[Array, Array]:
    sums, products = np.zeros(coords.shape[1]), np.zeros((coords.shape[1],) * 2)
    for span in spans(len(coords), 4096):
        block = coords[span].astype(np.float64)
        sums += np.ones(len(block)) @ block
        products += block.T @ block
    mean = sums / len(coords)
    return mean, products / len(coords) - np.outer(mean, mean)


def _extreme_directions(features: Features, best: _Pass, probes: int, mean: Array, typical: float) -> Array:
    """Where the rows point that lie so far outside the directions that a sample cannot stand for them.

    The last `probes` directions shortlist the rows. `typical` is a usual row's squared distance.
    """
    suspects = np.zeros(0, np.intp)
    most = max(8, min(_MOST_EXTREME_ROWS, _SAMPLE_VALUES // len(mean)))
    if probes:
        scores = np.empty(len(best.coords), best.coords.dtype)
        is_probe = (np.arange(best.coords.shape[1])[::-1] < probes).astype(scores.dtype)
        centre = np.tile(best.mean.astype(scores.dtype), (4096, 1))  # broadcasting over short rows is slow
        for span in spans(len(scores), len(centre)):
            scores[span] = np.square(best.coords[span] - centre[: span.stop - span.start]) @ is_probe
        suspects = np.flatnonzero(scores > 4 * np.median(scores[:: max(1, len(scores) // 2048)]))
        suspects = np.sort(suspects[np.argpartition(-scores[suspects], min(most, len(suspects)) - 1)[:most]])
    rest = dense(features[suspects]) - mean
    rest -= (rest @ best.directions) @ best.directions.T
    distances = np.vecdot(rest, rest)
    far = distances > 8 * typical
    if distances[far].sum() <= 0.05 * len(best.coords) * best.variance[0] + 1e-12 * len(best.coords) * best.total:
        return np.zeros((0, len(mean)))
    room = len(mean) - best.directions.shape[1]
    return np.linalg.svd(rest[far], full_matrices=False)[2][: min(room, best.ranked.shape[1])]


def _refuse_overflow(features: Features) -> None:
    require_finite(finite_rows(features))
    raise DivergedError("The features are too large to square in their precision. Rescale them, or use float64.")
