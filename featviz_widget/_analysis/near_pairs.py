"""Pairs of points that are far closer than chance would put them."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.cluster.hierarchy import linkage
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import squareform
from sklearn.metrics import euclidean_distances
from sklearn.utils.extmath import row_norms

from .._arrays import Array, Positions, spans
from .._projection.search import take_highest
from .._projection.space import sample

_NEIGHBOURS = 10  # the distance to the last of them is a row's spacing
_MOST_RATIO = 0.5  # of a pair's distance to the spacing round it
_CHANCE_PAIRS = 0.02  # expected in all the data
_LEAST_ORIGINALS = 20  # with fewer heaps and lone points, the heaps are clusters
_HEAPED_SHARE = 0.01  # of the points: fewer change no estimate
_WIDEST = 2  # a heap's farthest point, over its usual one
_LINKED = 1024
_PROBES = 256
_POOL = 8192
_EXACT_ROWS = 10_000
_TREES = 8
_LEAF = 160
_PARTNERS = 4  # for each row, in each tree


@dataclass(frozen=True)
class NearPairs:
    pairs: Positions  # (M, 2)
    distances: Array  # each pair's, over the spacing round it
    heaps: Positions  # a number for each point, which it shares only with the other points of its heap


def near_pairs(points: Array, tightness: float) -> NearPairs:
    """No two points should be exact copies.

    `tightness` is how far apart many copies of one row may be, as a share of the usual spacing.
    """
    everything = np.arange(len(points))
    nothing = NearPairs(np.zeros((0, 2), np.int64), np.zeros(0), everything)
    if len(points) < 4 or not points.shape[1]:
        return nothing
    points = points - np.median(points[sample(everything, 1024)], axis=0)
    # Many copies would pass for a dense region, so spacing is measured among one point of each heap.
    heaps = _heaps(points, tightness)
    originals = np.sort(np.unique(heaps, return_index=True)[1])
    probes, pool = sample(originals, _PROBES), sample(originals, _POOL)
    around = _distances(points, probes, originals)
    if not len(spacings := around[:, -1][around[:, -1] > 0]):
        return nothing
    ratio = _unlikely_ratio(around, len(originals), points.shape[1])
    pairs = _candidates(points, ratio * np.quantile(spacings, 0.9))
    # Neighbours in a sample are farther away, so the probes bring those distances to the scale of all the rows.
    shrink = around[:, -1].sum() / (_distances(points, probes, pool)[:, -1].sum() or 1)
    members, places = np.unique(pairs.ravel(), return_inverse=True)
    # The floor is for a heap that is too small a share of the rows to have been noticed.
    spacing = np.maximum(shrink * _distances(points, members, pool)[:, -1], np.quantile(spacings, 0.05))
    relative = _lengths(points, pairs) / spacing[places].reshape(-1, 2).min(axis=1)
    return NearPairs(pairs[relative < ratio], relative[relative < ratio], heaps)


def _lengths(points: Array, pairs: Positions) -> Array:
    lengths = np.zeros(len(pairs))
    for span in spans(len(pairs), 8192):
        lengths[span] = row_norms(points[pairs[span, 0]] - points[pairs[span, 1]])
    return lengths


def _heaps(points: Array, tightness: float) -> Positions:
    """Number the points, with one number for all those of a heap.

    A heap is a cluster by single linkage, with links under `tightness` times the usual, that lies as far apart.
    """
    everything = np.arange(len(points))
    if len(points) <= _LEAST_ORIGINALS:
        return everything
    radius = tightness * _usual_link(points[sample(everything, _LINKED)], tightness)
    if np.mean(_distances(points, sample(everything, _PROBES), everything)[:, 1] < radius) < _HEAPED_SHARE:
        return everything
    pairs = _candidates(points, radius)
    links = sparse.coo_matrix((np.ones(len(pairs), bool), tuple(pairs.T)), (len(points),) * 2)
    parts = connected_components(links, directed=False)[1]
    _, heads, sizes = np.unique(parts, return_index=True, return_counts=True)
    if len(heads) < _LEAST_ORIGINALS:
        return everything
    radii = np.zeros(len(heads))
    np.maximum.at(radii, parts, _lengths(points, np.column_stack([everything, heads[parts]])))
    several, is_heap = np.flatnonzero(sizes > 1), np.zeros(len(heads), bool)
    apart = _distances(points, heads[several], sample(np.sort(heads), _POOL))[:, 0]
    is_heap[several] = radii[several] < _WIDEST * tightness * apart
    return np.where(is_heap[parts], heads[parts], everything)


def _usual_link(points: Array, tightness: float) -> float:
    """The median length of a link in the minimum spanning tree, without the far shorter links between copies."""
    links = linkage(squareform(euclidean_distances(points.astype(np.float64)), checks=False), "single")[:, 2]
    usual = links[-_LEAST_ORIGINALS]
    for _ in range(3):
        usual = np.median(links[links >= tightness * usual])
    return float(usual)


def _unlikely_ratio(around: Array, count: int, width: int) -> float:
    """The ratio of distance to spacing below which a pair is unlikely to be chance.

    In m dimensions, a row has k rᵐ others by chance within r times the distance of its k-th nearest.
    """
    k = around.shape[1]
    usable = around[around[:, 1] > 0]
    # Levina and Bickel's estimate, without the nearest, which may be a copy. The median ignores rows with many.
    slopes = np.log(usable[:, -1:] / usable[:, 1:-1]).mean(axis=1) * 1.2
    dimension = min(width, 1 / max(float(np.median(slopes)), 1e-3)) if len(slopes) else 1
    return float(min(_MOST_RATIO, (2 * _CHANCE_PAIRS / (k * count)) ** (1 / dimension)))


def _distances(points: Array, rows: Positions, pool: Positions) -> Array:
    """The distances from each row to its nearest others in the pool, nearest first."""
    members = points if len(pool) == len(points) else points[pool]
    k, halves = min(_NEIGHBOURS, len(pool) - 1), row_norms(members, squared=True) / 2
    distances = np.empty((len(rows), k))
    for span in spans(len(rows), max(32, (1 << 21) // len(pool))):
        closeness = points[rows[span]] @ members.T
        closeness -= halves
        own = np.searchsorted(pool, rows[span]).clip(max=len(pool) - 1)
        closeness[np.flatnonzero(pool[own] == rows[span]), own[pool[own] == rows[span]]] = -np.inf
        found = take_highest(closeness, k)[1]
        distances[span] = np.sort(np.linalg.norm(members[found] - points[rows[span], None], axis=2))
    return distances


def _candidates(points: Array, radius: float) -> Positions:
    """Pairs within the radius: among all of few rows, and else within the leaves of random projection trees."""
    count, found = len(points), [np.zeros(0, np.int64)]
    halves = row_norms(points, squared=True) / 2
    # Less a little, for the rounding of a difference of large squares.
    limits = halves * (1 - 1e-5) - np.float32(radius**2 / 4)

    def compare(rows: Positions, others: Positions) -> None:
        """Compare each line of `rows` with the same line of `others`, and note the close pairs."""
        left = points[rows]
        closeness = left @ (left if others is rows else points[others]).transpose(0, 2, 1)
        closeness -= limits[others][:, None]
        closeness[rows[:, :, None] == others[:, None]] = -np.inf
        leaves, places = np.nonzero(closeness.max(axis=2) >= limits[rows])
        if len(leaves):
            best, partners = take_highest(closeness[leaves, places], min(_PARTNERS, others.shape[1]))
            first, second = rows[leaves, places, None], others[leaves[:, None], partners]
            found.append((np.minimum(first, second) * count + np.maximum(first, second))[best >= limits[first]])

    if count <= _EXACT_ROWS:
        for span in spans(count, 256):
            compare(np.arange(count)[None, span], np.arange(count)[None])
    else:
        for seed in range(_TREES):
            leaves = _leaves(points, np.random.default_rng(seed))
            for span in spans(len(leaves), 16):
                some = leaves[span]
                compare(some, some)
    return np.column_stack(np.divmod(np.unique(np.concatenate(found)), count))


def _leaves(points: Array, random: np.random.Generator) -> Positions:
    """The rows, halved again and again at the median of a random direction. A few come twice, to fill the leaves."""
    depth = int(np.ceil(np.log2(len(points) / _LEAF)))
    ends = points[random.integers(len(points), size=(2, depth))]
    along = (ends[0] - ends[1]) @ points.T  # between two rows, so mostly where the data vary
    leaf_size = math.ceil(len(points) / 2**depth)
    rows = np.resize(random.permutation(len(points)), (1, leaf_size * 2**depth))
    for values in along:
        half = rows.shape[1] // 2
        rows = np.take_along_axis(rows, np.argpartition(values[rows], half, axis=1), axis=1).reshape(-1, half)
    return rows
