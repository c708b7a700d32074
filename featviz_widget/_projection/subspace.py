"""The leading axes of a large matrix, by subspace iteration on a sample and a check against every row.

The axes are fitted on a seeded sample of 4,096 to 32,768 rows, and ranked with their runners-up in one pass over all
rows. That pass also projects on three random directions, which shortlist extreme rows that the sample missed. If such
rows matter, or the sample is too small for the spectrum, power steps over all rows follow.
"""

from dataclasses import dataclass
from functools import partial
from typing import TypeAlias

import numpy as np
from scipy import linalg, sparse

from .._arrays import Array, Features, Positions, block_spans, counted, dense, finite_rows, listed, spans
from .._errors import InputError
from .._models.head import DivergedError
from .._storage.blocks import at_once, collected, mapped, reduced, subset

_SPARE_DIRECTIONS = 5  # carried beside the wanted ones, so that close rivals are ranked on all rows
_PROBES = 3  # random directions, on which a row that is extreme in any direction stands out
_NARROW = 256  # up to this width, the sample's scatter matrix costs less than iterating on it
_SAMPLE_VALUES = 1 << 22
_SAMPLE_ROWS = (4096, 32768)
_ALLOWED_LOSS = 6e-4  # share of the retained variance
_MOST_FULL_STEPS = 6
_MOST_EXTREME_ROWS = 256

_Shortlist: TypeAlias = tuple[int, Positions, Array]
"""How many rows were searched, the positions of the most extreme, and their scores."""


@dataclass(frozen=True)
class Candidates:
    """Orthonormal directions, the head's first, and the rotation that turns them into the wanted axes."""

    directions: Array  # (D, L)
    rotation: Array  # (L, axes)
    coords: Features  # (N, L), of the features less `shift`; kept where the features are
    centre: Array  # (L,), the mean of the coords
    shift: Array
    mean: Array
    spread: Array  # the standard deviation that each axis after the head's accounts for
    magnitude: Array  # root mean square of each feature


@dataclass(frozen=True)
class _Pass:
    """What one walk over the rows learns about some directions."""

    directions: Array
    coords: Features
    mean: Array  # of the coords
    unexplained: Array  # maps [coords, 1] to the deflated coordinates on each ranked direction
    ranked: Array  # (L - known, L - known), eigenvectors by falling variance
    variance: Array  # along each of those
    retained: float  # on the head's directions and the wanted axes
    total: float  # on all the directions


def require_finite(features: Features) -> None:
    bad = np.flatnonzero(~collected(finite_rows, features))
    if len(bad):
        raise InputError(
            f"The features hold NaN or infinity in {counted(len(bad), 'row')} ({listed(bad)}). "
            "Drop or impute those rows."
        )


def iterate(features: Features, basis: Array, wanted: int, *, centred: bool, residual: bool) -> Candidates:
    """Directions that hold nearly all the variance of the best `wanted` axes orthogonal to `basis`."""
    rows, width = features.shape
    random = np.random.default_rng(0)
    size = int(np.clip(_SAMPLE_VALUES // width, *_SAMPLE_ROWS))
    begin = partial(_begin, basis, wanted, centred, residual, random)
    if rows <= size:
        return at_once(lambda whole: _on_all(whole, begin(1, whole)), features)
    sample = subset(features, np.sort(random.choice(rows, size, replace=False)))
    try:
        start = at_once(partial(begin, size // _SAMPLE_ROWS[0]), sample)
    except ValueError:
        require_finite(features)  # to name the rows by their own positions, not by those in the sample
        raise
    walker, guess = start.walker, start.guess
    best = walker.measure(features, np.column_stack([guess, start.probes]))
    extreme = _extreme_directions(features, best, start.probes.shape[1], start.mean, start.variance - best.total)
    if len(extreme):
        best = walker.measure(features, np.column_stack([guess, extreme.T]))
    # Each axis fitted on m rows loses about 1/m of the variance that lies outside the directions.
    if len(extreme) or wanted * (start.variance - best.total) / size > _ALLOWED_LOSS * best.retained:
        best = walker.refine(features, best, tolerance=0.01, steps=_MOST_FULL_STEPS)
    return start.finished(best)


@dataclass(frozen=True)
class _Start:
    """What the sample tells."""

    walker: "_Walker"
    guess: Array
    probes: Array
    mean: Array
    squares: Array  # each feature's mean square
    variance: float  # of all features together

    def finished(self, best: _Pass) -> Candidates:
        known, wanted = self.walker.basis.shape[1], self.walker.wanted
        return Candidates(
            directions=best.directions,
            rotation=linalg.block_diag(np.eye(known), best.ranked[:, :wanted]),
            coords=best.coords,
            centre=best.mean,
            shift=self.walker.shift.astype(np.float64),
            mean=self.mean,
            spread=np.sqrt(best.variance[:wanted]),
            magnitude=np.sqrt(self.squares),
        )


def _begin(
    basis: Array, wanted: int, centred: bool, residual: bool, random: np.random.Generator, step: int, sample: Features
) -> _Start:
    """Every `step`th row of the sample is enough for the moments."""
    dtype = np.float32 if sample.dtype.kind == "f" and sample.dtype.itemsize <= 4 else np.float64
    mean, squares = _moments(sample[::step])
    if not np.isfinite(squares).all():
        _refuse_overflow(sample)
    variance = max(float(squares.sum() - mean @ mean), 0.0)
    # Far from the origin, float32 products lose the spread. Near it, subtracting would only cost time.
    far = mean @ mean > 100 * variance and not sparse.issparse(sample)
    walker = _Walker(basis, wanted, centred, residual, (mean * far).astype(dtype))
    guess = walker.leading(sample, mean, random)
    probes = random.standard_normal((len(basis), min(_PROBES, len(basis) - basis.shape[1] - guess.shape[1])))
    return _Start(walker, guess, probes, mean, squares, variance)


def _on_all(whole: Features, start: _Start) -> Candidates:
    first = start.walker.measure(whole, start.guess)
    return start.finished(start.walker.refine(whole, first, tolerance=1e-5, steps=30))


@dataclass(frozen=True)
class _Walker:
    """Multiplies by the deflated scatter matrix a block of rows at a time, without forming it."""

    basis: Array
    wanted: int
    centred: bool
    residual: bool
    shift: Array  # taken from every row; its type is the one to multiply in

    def _shifted(self, block: Features) -> Features:
        block = block.astype(self.shift.dtype, copy=False)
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
        coords = mapped(lambda block: self._shifted(block) @ cast, features)
        with np.errstate(all="ignore"):
            moments = reduced(_products, coords) / features.shape[0]
            mean, covariance = moments[0], moments[1:] - np.outer(moments[0], moments[0])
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

        def pull(block: Features, coords: Array) -> Array:
            weights = coords @ scaled[:-1] + scaled[-1]
            pulled = (self._shifted(block).T @ weights.astype(self.shift.dtype)).astype(np.float64)
            return pulled if self.centred else pulled + np.outer(self.shift, weights.sum(axis=0))

        return reduced(pull, features, best.coords)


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


def _products(coords: Array) -> Array:
    """In float64, the sums of the columns, and under them the sums of their products."""
    sums = np.zeros((coords.shape[1] + 1, coords.shape[1]))
    for span in spans(len(coords), 4096):
        block = coords[span].astype(np.float64)
        sums[0] += np.ones(len(block)) @ block
        sums[1:] += block.T @ block
    return sums


def _extreme_directions(features: Features, best: _Pass, probes: int, mean: Array, typical: float) -> Array:
    """Where the rows point that lie so far outside the directions that a sample cannot stand for them.

    The last `probes` directions shortlist the rows. `typical` is a usual row's squared distance.
    """
    suspects = np.zeros(0, np.intp)
    most = max(8, min(_MOST_EXTREME_ROWS, _SAMPLE_VALUES // len(mean)))
    if probes:
        search = partial(_suspects, best.mean[-probes:].astype(best.coords.dtype), most)
        suspects = np.sort(reduced(search, best.coords, combine=partial(_joined, most))[1])
    rest = dense(features[suspects]) - mean
    rest -= (rest @ best.directions) @ best.directions.T
    distances = np.vecdot(rest, rest)
    far = distances > 8 * typical
    if distances[far].sum() <= 0.05 * len(best.coords) * best.variance[0] + 1e-12 * len(best.coords) * best.total:
        return np.zeros((0, len(mean)))
    room = len(mean) - best.directions.shape[1]
    return np.linalg.svd(rest[far], full_matrices=False)[2][: min(room, best.ranked.shape[1])]


def _suspects(centre: Array, most: int, coords: Array) -> _Shortlist:
    scores = np.zeros(len(coords), coords.dtype)
    for column, middle in zip(coords.T[-len(centre) :], centre, strict=True):  # broadcasting over short rows is slow
        scores += np.square(column - middle)
    places = np.argpartition(scores, -most)[-most:] if len(scores) > most else np.arange(len(scores))
    return len(coords), places, scores[places]


def _joined(most: int, first: _Shortlist, second: _Shortlist) -> _Shortlist:
    places, scores = np.concatenate([first[1], second[1] + first[0]]), np.concatenate([first[2], second[2]])
    kept = np.argpartition(-scores, most)[:most] if len(scores) > most else slice(None)
    return first[0] + second[0], places[kept], scores[kept]


def _refuse_overflow(features: Features) -> None:
    require_finite(features)
    raise DivergedError("The features are too large to square in their precision. Rescale them, or use float64.")
