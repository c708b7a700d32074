"""Spreading labels over the neighbour graph, as in Zhou and others, "Learning with local and global consistency"."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from .._arrays import Array, Positions
from .._data.dataset import Dataset
from .._data.judging import teaching_rows
from .._errors import InputError
from .._models.model_output import ModelOutput
from .._projection.neighbour_graph import NeighbourGraph, graph_of
from .._projection.space import sample

_NEIGHBOURS = 10
_KEPT = 0.9  # of what a row's neighbours hold, at each step
_STEPS, _FEW_STEPS = 20, 8
_MOST_ROWS = 20_000  # a label would reach too little of a larger graph, so a sample stands in for it
_MOST_OF_CLASS = 100  # labelled rows that join such a sample


@dataclass(frozen=True, eq=False)
class Spread:
    rows: Positions  # the graph's nodes: training rows, or a sample of them with the labelled ones
    links: sparse.csr_matrix  # between those, normalised by the roots of their degrees
    labels: Array  # their own class codes, or -1
    classes: Array  # the codes that have a label
    shares: Array  # (rows, classes): how much of each class reached each row

    @property
    def likeliest(self) -> Array:
        """Each row's own label, or else the class that reached it most; -1 where none did."""
        if not len(self.classes):
            return self.labels
        reached = np.where(self.shares.max(axis=1) > 0, self.classes[self.shares.argmax(axis=1)], -1)
        return np.where(self.labels >= 0, self.labels, reached)


def spread_labels(model_output: ModelOutput, dataset: Dataset, also: Positions | None = None) -> Spread:
    """Held-out rows take no part. Where the rows are sampled, some of those in `also` are sure to be among them."""
    rows, codes = teaching_rows(dataset, model_output.drawn), dataset.labels.cells
    if len(rows) < 2:
        raise InputError("Teaching needs training rows, and all are held out or dropped.")
    if len(rows) <= 2 * _MOST_ROWS:
        among = np.zeros(dataset.count, bool)
        among[rows] = True
        distances, neighbours = graph_of(model_output).nearest(rows, _NEIGHBOURS, among)
    else:
        rows = _sampled(rows, codes, also)
        distances, neighbours = NeighbourGraph(graph_of(model_output).space, rows).nearest(rows, _NEIGHBOURS)
    links, labels = _links(distances, np.searchsorted(rows, neighbours)), codes[rows]
    labelled = np.flatnonzero(labels >= 0)
    classes, columns = np.unique(labels[labelled], return_inverse=True)
    shares = np.zeros((len(rows), len(classes)), np.float32)
    for _ in range(_STEPS):
        shares = links @ shares
        shares *= _KEPT
        shares[labelled, columns] += 1 - _KEPT
    shares /= np.sqrt(shares.sum(axis=0))  # or a class with many labels would flood the others
    return Spread(rows, links, labels, classes, shares)


def spread_from(links: sparse.csr_matrix, row: int) -> Array:
    """About how much of one new label would reach each row."""
    shares = np.zeros(links.shape[0], np.float32)
    for _ in range(_FEW_STEPS):
        shares = _KEPT * (links @ shares)
        shares[row] += 1 - _KEPT
    return shares / np.sqrt(shares.sum())


def _sampled(rows: Positions, codes: Array, also: Positions | None) -> Positions:
    labelled = np.random.default_rng(0).permutation(rows[codes[rows] >= 0])
    by_class = labelled[np.argsort(codes[labelled], kind="stable")]
    ranks = np.arange(len(by_class)) - np.searchsorted(codes[by_class], codes[by_class])
    chosen = [sample(rows, _MOST_ROWS), by_class[ranks < _MOST_OF_CLASS]]
    if also is not None and len(also) < len(rows) / 2:
        chosen.append(sample(np.intersect1d(also, rows), _MOST_ROWS // 4))
    return np.unique(np.concatenate(chosen))


def _links(distances: Array, neighbours: Array) -> sparse.csr_matrix:
    count, k = neighbours.shape
    weights = np.exp(-distances / (np.median(distances[:, -1]) + 1e-12)).clip(1e-6).astype(np.float32)
    links = sparse.csr_matrix((weights.ravel(), neighbours.ravel(), np.arange(0, count * k + 1, k)), (count, count))
    links = links.maximum(links.T)
    scale = sparse.diags(np.asarray(links.sum(axis=1)).ravel() ** -0.5)
    return (scale @ links @ scale).tocsr()
