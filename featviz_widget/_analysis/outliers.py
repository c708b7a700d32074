"""Rows that are unlike any others, by the distance to their neighbours.

That score is from Ramaswamy and others (2000), "Efficient algorithms for mining outliers from large data sets".

Here it is the geometric mean of two distances: to the 15th nearest of all rows, and on average to the 15 nearest of
the row's class.

- The class is a training row's label, or else the prediction. A class of 15 rows or fewer is compared with all rows.
- In dense activations and embeddings, the class distance is also taken on whitened axes, and the two are averaged
  geometrically. Among words, the 5th nearest stands in for the 15th.
- A row that is ordinary in its predicted class (below the 80th percentile) takes its distance there: it is a label
  issue.

Whitened axes are up to 64 principal axes, each divided by its spread to the power 0.75. A network's leading axes
carry its logits, so along them a row with a memorised label lies among rows of that label. The lesser axes still say
what it looks like.

Class distances are found among up to 32,768 rows, and at least the top 256 rows are compared with all.
"""

from functools import partial

import numpy as np
import pandas as pd

from .._arrays import Array, Mask, Positions
from .._data.dataset import Dataset
from .._data.judging import teaching_labels
from .._errors import InputError
from .._models.model_output import ModelOutput
from .._projection.neighbour_graph import NEIGHBOURS, NeighbourGraph, graph_of
from .._projection.search import nearest
from .._projection.space import Space, sample, whitened
from .neighbours import FINALISTS, REFERENCE, column_graph, highest, with_exact
from .ranking import Ranking, chosen_rows, parse_count, rank

_ORDINARY = 0.8  # the quantile of the distances up to which a row is like the others
_WORDS_NEIGHBOUR = 5  # among words, the farther neighbours of any row are about as far
_PROBES = 256
_CANDIDATES = 8192  # of very many rows, those that are compared with their class
_ANY = -1  # in place of a class
_HEAP = 0.05  # of the rows. So many copies are a kind of row, and not one row repeated
_MOST_COPIED = 0.25  # of the rows. Beyond it the features are discrete, and their counts are what is usual


def outliers(model_output: ModelOutput, dataset: Dataset, k: int = 20, within: Positions | None = None) -> Ranking:
    """Rank rows by the geometric mean of their distance from all rows and from their class, which need not be `within`.

    A held-out row's class is the predicted one, so that its label has no say in any score.
    """
    k, rows, among = parse_count(k, "k"), chosen_rows(model_output, within), model_output.drawn.copy()
    if among.sum() < 2:
        raise InputError("Outliers need at least two rows to compare, but only one is drawn.")
    # Even a far row ends in an ordinary leaf of a tree.
    graph = (column_graph(dataset, among) if model_output.has_leaves else None) or graph_of(model_output)
    own, predicted = _classes(model_output, dataset)
    originals = _originals(graph, among, own)
    among &= originals == np.arange(len(among))  # a far row's copies must not keep it company
    asked, lines = np.unique(originals[rows], return_inverse=True)
    neighbour = _WORDS_NEIGHBOUR if graph.space.is_sparse else NEIGHBOURS
    from_all = graph.roughly(asked, among, neighbour).astype(np.float64)
    candidates = highest(from_all, len(asked) if len(asked) <= REFERENCE else max(_CANDIDATES, 2 * k))
    probes = sample(np.flatnonzero(among), _PROBES)
    measured = np.union1d(asked[candidates], probes)
    found = _from_class(graph.space, measured, probes, np.flatnonzero(among), own, predicted)
    # The other rows are taken to be as far from their class as is usual for their distance from all.
    from_class = from_all * found[np.isin(measured, probes)].sum() / (from_all.mean() * len(probes) or 1)
    from_class[candidates] = found[np.searchsorted(measured, asked[candidates])]
    found = np.sqrt(from_all * from_class)
    if not graph.is_exact:
        finalists = candidates[highest(found[candidates], max(FINALISTS, 2 * k))]
        exact = np.sqrt(graph.exactly(asked[finalists], neighbour, among)[0][:, -1] * from_class[finalists])
        found = with_exact(found, finalists, exact, k)
    scores = np.full(dataset.count, np.nan)
    scores[rows] = found[lines]
    return rank(scores, k, dataset)


def _classes(model_output: ModelOutput, dataset: Dataset) -> tuple[Array, Array]:
    """Each row's own class, and the one that the model takes it for."""
    labels = teaching_labels(dataset)
    if labels.task != "classification":
        return np.full(dataset.count, _ANY), np.full(dataset.count, _ANY)
    own = np.where(labels.known, labels.codes, model_output.predicted)
    return own, np.where(model_output.predicted >= 0, model_output.predicted, own)


def _originals(graph: NeighbourGraph, among: Mask, classes: Array) -> Positions:
    """For each row, the first row with the same features and class. A row in a great heap stands for itself."""
    originals, each, count = graph.originals(among, classes), np.arange(len(among)), np.count_nonzero(among)
    (copies, numbers), sizes = graph.copies, np.ones(len(among), np.int64)
    sizes[copies] = np.bincount(numbers)[numbers]
    is_copied = (sizes > 1) & (sizes <= _HEAP * count)
    return np.where(is_copied, originals, each) if is_copied.sum() <= _MOST_COPIED * count else each


def _from_class(
    space: Space, rows: Positions, probes: Positions, pool: Positions, own: Array, predicted: Array
) -> Array:
    """Each row's mean distance to the nearest of its class. The probes are among the rows."""
    if len(pool) > REFERENCE:  # and a few of each class, however rare
        firsts = pd.Series(own[pool]).groupby(own[pool]).head(2 * NEIGHBOURS).index
        pool = np.union1d(sample(pool, REFERENCE), pool[firsts])
    both = np.union1d(rows, pool)
    spaces = [space.of_rows(both)]
    if space.cosine and not space.is_sparse and len(pool) > 10 * NEIGHBOURS:
        spaces.append(whitened(spaces[0], np.searchsorted(both, pool)))
    lines, own, predicted = np.searchsorted(both, rows), own[both], predicted[both]
    distance = partial(_in_class, spaces, np.searchsorted(both, pool), own)
    found = distance(lines, own[lines])
    # A row that is ordinary in the class that the model takes it for is a label issue, and no outlier.
    ordinary = np.quantile(found[np.isin(rows, probes)], _ORDINARY)
    if len(doubted := np.flatnonzero((predicted[lines] != own[lines]) & (found > ordinary))):
        other = distance(lines[doubted], predicted[lines[doubted]])
        found[doubted] = np.where(other < ordinary, other, found[doubted])
    return found


def _in_class(spaces: list[Space], pool: Positions, classes: Array, rows: Positions, wanted: Array) -> Array:
    """The geometric mean over the spaces. Where the wanted class has too few rows, all rows stand in for it."""
    codes, counts = np.unique(classes[pool], return_counts=True)
    wanted, found = np.where(np.isin(wanted, codes[counts > NEIGHBOURS]), wanted, _ANY), np.ones(len(rows))
    for code in np.unique(wanted):
        members = pool if code == _ANY else pool[classes[pool] == code]
        for space in spaces:
            found[wanted == code] *= nearest(space, rows[wanted == code], members, NEIGHBOURS)[0].mean(axis=1)
    return found ** (1 / len(spaces))


def novelty(model_output: ModelOutput, dataset: Dataset, k: int = 20, within: Positions | None = None) -> Ranking:
    """Rank rows by the distance to the nearest training row other than themselves."""
    k, rows, among = parse_count(k, "k"), chosen_rows(model_output, within), model_output.drawn & ~dataset.held_out
    if among.sum() < 2:
        raise InputError(f"Novelty needs at least two training rows, but test= leaves {among.sum()}.")
    graph, scores = graph_of(model_output), np.full(dataset.count, np.nan)
    found = graph.roughly(rows, among, 1).astype(np.float64)
    if not graph.is_exact:
        finalists = highest(found, max(FINALISTS, 2 * k))
        found = with_exact(found, finalists, graph.exactly(rows[finalists], 1, among)[0][:, 0], k)
    scores[rows] = found if graph.space.cosine else np.sqrt(2 * found)
    return rank(scores, k, dataset)
