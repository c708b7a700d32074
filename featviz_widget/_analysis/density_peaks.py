"""Clusters as the peaks of the rows' density on their neighbour graph.

It is ToMATo: Chazal and others (2013), "Persistence-based clustering in Riemannian manifolds".

Each row climbs to a peak, and peaks join unless a deep valley parts them. A cluster that keeps under 70% of its links
joins a neighbour, so noise is one cluster. A row that is twice as far from its neighbours as is usual in its cluster
(the 95th percentile) is in none; at most 5% stay out.
"""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.cluster.hierarchy import DisjointSet

from .._arrays import Array, Positions, spans
from .._models.model_output import ModelOutput
from .._projection.neighbour_graph import NEIGHBOURS, NeighbourGraph, graph_of
from .._projection.space import sample

_MOST_ROWS = 12_000  # the more rows, the higher the peaks that chance gives
_GUIDES = 4096  # rows, of which a row that the graph does not reach follows the nearest
_SAME = 1e-6  # a distance below which rows are copies
_VOTERS, _ROUNDS = 10, 3
_FAR = 4  # times the distance that is usual in a cluster. Distances are squared, so that is twice as far
_MOST_LEFT_OUT = 0.05
_LEAST_KEPT = 0.7  # of a cluster's links


def density_clusters(model_output: ModelOutput, rows: Positions) -> Array:
    """A cluster's number for each of some sorted rows, or -1 for a row that is far from all of them."""
    if len(rows) < 3:
        return np.zeros(len(rows), np.int64)
    graph, among = graph_of(model_output), np.zeros(len(model_output.drawn), bool)
    among[rows] = True
    places = among.cumsum(dtype=np.int32) - 1
    if len(rows) <= _MOST_ROWS:
        distances, neighbours = graph.nearest(rows, NEIGHBOURS, among)
        labels = _peaks(distances, places[neighbours])
    else:
        some = sample(rows, _MOST_ROWS)
        edges = NeighbourGraph(graph.space, some).edges
        labels = np.full(len(rows), -1)
        labels[places[some]] = _peaks(edges.distances, np.searchsorted(some, edges.neighbours))
        distances, neighbours = graph.nearest(rows, _VOTERS, among)
        labels = _filled(labels, places[neighbours])
        if len(left := np.flatnonzero(labels < 0)):  # parts of the graph that the sample missed
            guides = NeighbourGraph(graph.space, sample(some, _GUIDES))
            labels[left] = labels[places[guides.exactly(rows[left], 1)[1][:, 0]]]
    return _without_far_rows(labels, distances[:, :_VOTERS].mean(axis=1))


def _peaks(distances: Array, neighbours: Array) -> Array:
    """Each row climbs to a peak. A peak joins a higher one unless a deep valley parts them."""
    count, lengths = len(neighbours), np.sqrt(np.maximum(distances, _SAME, dtype=np.float64))
    dimension = _dimension(lengths)
    height = -dimension * np.log(np.square(lengths).mean(axis=1)) / 2  # the logarithm of the density
    order = np.argsort(np.argsort(-height, kind="stable"))
    # Chance leaves gaps in few dimensions, where more neighbours are needed to reach across them, and hubs in many.
    # These numbers are about the least that leave noise whole, in 1 to 384 dimensions.
    least_depth = 3.5 / dimension + min(dimension / 30, 1)
    near = neighbours[:, : int(6 + 30 / dimension**2)]
    is_higher = order[near] < order[:, None]
    peaks = np.where(is_higher.any(axis=1), near[np.arange(count), is_higher.argmax(axis=1)], np.arange(count))
    while not np.array_equal(peaks[peaks], peaks):
        peaks = peaks[peaks]
    smallest = max(5, min(count // 30, 10), count // 500)
    return _settled(_merged(peaks, height, near, least_depth, smallest), neighbours[:, :_VOTERS])


def _dimension(lengths: Array) -> float:
    """The median of Levina and Bickel's estimates of the intrinsic dimension round each row."""
    growth = np.log(lengths[:, -1:] / lengths[:, :-1]).mean(axis=1)
    return max(1.0, 1 / float(np.median(growth[growth > 0]))) if growth.any() else 1.0


def _merged(peaks: Array, height: Array, neighbours: Array, least_depth: float, smallest: int) -> Array:
    """Take the passes between peaks from the highest down, and join what is too low above its pass or too small."""
    starts, ranks = np.nonzero(peaks[neighbours] != peaks[:, None])
    ends = neighbours[starts, ranks]
    passes = pd.DataFrame({"one": peaks[starts], "other": peaks[ends], "at": np.minimum(height[starts], height[ends])})
    passes = passes.sort_values("at", ascending=False, kind="stable").drop_duplicates(["one", "other"])
    sizes, tops, joined = np.bincount(peaks), height.copy(), DisjointSet(np.unique(peaks).tolist())
    for one, other, at in passes.itertuples(index=False):
        both = [joined[one], joined[other]]
        if (tops[both].min() - at < least_depth or sizes[both].min() < smallest) and joined.merge(one, other):
            sizes[joined[one]], tops[joined[one]] = sizes[both].sum(), tops[both].max()
    return np.unique([joined[peak] for peak in peaks.tolist()], return_inverse=True)[1]


def _settled(labels: Array, neighbours: Array) -> Array:
    """Let each row follow most of the rows that it is linked to, since one link is a poor guide on a slope.

    Then each cluster that keeps too few of its links joins the one that has most of them. Noise in many dimensions
    has peaks too, but its links lead anywhere.
    """
    count, k = neighbours.shape
    links = sparse.csr_matrix((np.ones(count * k), neighbours.ravel(), np.arange(count + 1) * k), (count, count))
    links = links + links.T
    members = sparse.identity(labels.max() + 1, format="csr")
    for _ in range(_ROUNDS):
        labels = (links @ members[labels] + members[labels] / 2).toarray().argmax(axis=1)  # its own wins a tie
    between = (members[labels].T @ links @ members[labels]).toarray()
    while (kept := (between.diagonal() + 1e-9) / (between.sum(axis=1) + 1e-9)).min() < _LEAST_KEPT:
        weakest = kept.argmin()
        between[weakest, weakest], inside = 0, between[weakest, weakest]
        host = between[weakest].argmax()
        between[host] += between[weakest]
        between[:, host] += between[:, weakest]
        between[host, host] += inside
        between[weakest], between[:, weakest], labels[labels == weakest] = 0, 0, host
    return np.unique(labels, return_inverse=True)[1]


def _filled(labels: Array, neighbours: Array) -> Array:
    """Give each row that has no cluster that of its nearest neighbour with one, for as long as that reaches any."""
    left = np.flatnonzero(labels < 0)
    while len(left):
        before = labels.copy()
        for span in spans(len(left), 65_536):
            theirs = before[neighbours[left[span]]]
            labels[left[span]] = theirs[np.arange(len(theirs)), (theirs >= 0).argmax(axis=1)]
        is_left = labels[left] < 0
        if is_left.all():
            break
        left = left[is_left]
    return labels


def _without_far_rows(labels: Array, distances: Array) -> Array:
    usual = pd.Series(distances).groupby(labels).transform("quantile", 0.95, interpolation="lower").to_numpy()
    remoteness = distances / (usual + _SAME)
    return np.where(remoteness > max(_FAR, np.quantile(remoteness, 1 - _MOST_LEFT_OUT, method="higher")), -1, labels)
