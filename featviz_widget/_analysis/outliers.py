"""Rows that are unlike any others."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils.extmath import row_norms

from .._arrays import Array, Positions
from .._data.dataset import Dataset
from .._data.judging import teaching_labels
from .._errors import InputError
from .._models.model_output import ModelOutput
from .._projection.search import nearest
from .._projection.space import Space, leading_directions, sample, searchable
from .fingerprints import column_points
from .neighbours import Score, screened
from .ranking import Ranking, chosen_rows, parse_count, rank

_NEIGHBOURS = 20  # more than a far row is likely to have near copies
_ORDINARY = 0.8  # the quantile of the scores up to which a row is like the others
_PROBES = 256
_AXES = 24
_LEAST_VARIANCE = 0.9  # in those axes. With less, as in sentence embeddings, outliers differ along the others
_ANY = -1  # in place of a class
_ANY_CLASS = 10_000  # rows that stand in for all classes
_HEAP = 0.05  # of the rows. So many copies are a kind of row, and not one row repeated
_MOST_COPIED = 0.25  # of the rows. Beyond it the features are discrete, and their counts are what is usual


def outliers(model_output: ModelOutput, dataset: Dataset, k: int = 20, within: Positions | None = None) -> Ranking:
    """Rank rows by how far they are from the nearest of their class, which need not be `within`.

    A held-out row's class is the predicted one, so that its label has no say in any score.
    """
    k = parse_count(k, "k")
    rows, pool = chosen_rows(model_output, within), np.flatnonzero(model_output.drawn)
    if len(pool) < 2:
        raise InputError("Outliers need at least two rows to compare, but only one is drawn.")
    space, labels = _space(model_output, dataset, pool), teaching_labels(dataset)
    own = predicted = np.zeros(dataset.count, int)
    if labels.task == "classification":
        own = np.where(labels.known, labels.codes, model_output.predicted)
        own[own < 0] = len(labels.names)  # no label and no prediction
        predicted = np.where(model_output.predicted >= 0, model_output.predicted, own)
    originals, heaped = _copies(space, pool, own)
    wanted = np.where(own < len(labels.names), own, _ANY)
    wanted[heaped] = _ANY
    pool = pool[originals[pool] == pool]
    leading = leading_directions(space, pool, _AXES, _LEAST_VARIANCE) if len(pool) > 10 * _AXES else None

    def scored_by(isolation: Callable[[Array, Positions, Positions], Array]) -> Score:
        ordinary = np.quantile(isolation(wanted, sample(pool, _PROBES), pool), _ORDINARY)

        def score(rows: Positions, pool: Positions) -> Array:
            found = isolation(wanted, originals[rows], pool)
            # A row that is ordinary in the class that the model takes it for is a label issue, and no outlier.
            if len(doubted := np.flatnonzero((predicted[rows] != own[rows]) & (found > ordinary))):
                other = isolation(predicted, originals[rows[doubted]], pool)
                found[doubted] = np.where(other < ordinary, other, found[doubted])
            return found

        return score

    plain = scored_by(partial(_isolation_in_class, space, own))
    full = scored_by(partial(_blended_isolation, space, leading, own)) if leading else plain
    scores = np.full(dataset.count, np.nan)
    scores[rows] = screened(full, rows, pool, k, "Finding outliers", rough=plain)
    return rank(scores, k, dataset)


def _space(model_output: ModelOutput, dataset: Dataset, pool: Positions) -> Space:
    """The space to search. For trees it is the table's columns, since even a far row ends in an ordinary leaf."""
    if not model_output.has_leaves or (points := column_points(dataset, pool)) is None:
        return searchable(model_output.features, model_output.drawn)
    columns = np.zeros((dataset.count, width := points.shape[1]), np.float32)
    columns[pool] = points
    return Space(columns, False, np.zeros(width), np.ones(width))


def _copies(space: Space, pool: Positions, classes: Array) -> tuple[Positions, Positions]:
    """For each row, the first row with the same features and class; and the rows that have very many copies."""
    weights = np.random.default_rng(0).standard_normal(space.points(pool[:1]).shape[1])
    # Not by a dense product, whose last bits depend on a row's place in its block.
    keys = space.each(
        lambda points: points @ weights if sparse.issparse(points) else np.einsum("ij,j", points, weights), pool
    )
    _, places, counts = np.unique(keys, return_inverse=True, return_counts=True)
    is_heaped = counts[places] > max(1, _HEAP * len(pool))
    originals, is_copied = np.arange(len(classes)), (counts[places] > 1) & ~is_heaped
    if is_copied.mean() <= _MOST_COPIED:  # a far row's copies must not keep it company
        copies = pool[is_copied]
        originals[copies] = pd.Series(copies).groupby([places[is_copied], classes[copies]]).transform("min")
    return originals, pool[is_heaped]


def _blended_isolation(
    space: Space, leading: Space, classes: Array, wanted: Array, rows: Positions, pool: Positions
) -> Array:
    """A weighted geometric mean of a row's isolation in its class, there on the leading axes, and among all rows.

    The leading axes weigh most: after the first few, which carry the logits, they say what a row looks like.
    """
    by_looks = _isolation_in_class(leading, classes, wanted, rows, pool)
    among_all = _isolation(space, rows, sample(pool, _ANY_CLASS))
    return (_isolation_in_class(space, classes, wanted, rows, pool) * by_looks**4 * among_all**2) ** (1 / 7)


def _isolation_in_class(space: Space, classes: Array, wanted: Array, rows: Positions, pool: Positions) -> Array:
    """Each row's isolation among the pool's rows of the class wanted for it; among all, if that has too few."""
    scores, of_pool = np.empty(len(rows)), classes[pool]
    codes = np.where(
        np.bincount(of_pool, minlength=max(wanted.max(), 0) + 1)[wanted[rows]] > _NEIGHBOURS, wanted[rows], _ANY
    )
    for code in np.unique(codes):
        scores[codes == code] = _isolation(space, rows[codes == code], pool if code == _ANY else pool[of_pool == code])
    return scores


def _isolation(space: Space, rows: Positions, pool: Positions) -> Array:
    """The mean distance to the neighbours, over the fourth root of their mean distance from each other.

    Distance alone ranks every row of a thin region first, and the plain ratio ranks first whatever lies just beside
    a dense one. The fourth root goes a quarter of the way from the first to the second.
    """
    if sparse.issparse(space.features) and space.cosine:  # such as words, where all neighbours are as far apart
        return nearest(space, rows, pool, _NEIGHBOURS // 2)[0].mean(axis=1)
    distances, found = nearest(space, rows, pool, _NEIGHBOURS)
    apart = distances.mean(axis=1)
    # The tenth keeps the score finite when the neighbours are duplicates.
    scale = (_mutual_distance(space, found) + apart / 10) ** 0.25
    return np.divide(apart, scale, out=np.zeros(len(rows)), where=scale > 0)


def _mutual_distance(space: Space, groups: Positions) -> Array:
    """The mean distance between two rows of each group, which equals the group's variance."""
    count, size = groups.shape
    members, places = np.unique(groups.ravel(), return_inverse=True)
    points = space.points(members)
    adder = sparse.csr_matrix((np.ones(len(places)), places, np.arange(count + 1) * size), (count, len(members)))
    scatter = adder @ row_norms(points, squared=True) - row_norms(adder @ points, squared=True) / size
    return np.maximum(scatter, 0) / max(size - 1, 1)


def novelty(model_output: ModelOutput, dataset: Dataset, k: int = 20, within: Positions | None = None) -> Ranking:
    """Rank rows by the distance to the nearest training row other than themselves."""
    k = parse_count(k, "k")
    rows, pool = chosen_rows(model_output, within), np.flatnonzero(model_output.drawn & ~dataset.held_out)
    if len(pool) < 2:
        raise InputError(f"Novelty needs at least two training rows, but test= leaves {len(pool)}.")
    space, scores = searchable(model_output.features, model_output.drawn), np.full(dataset.count, np.nan)
    scores[rows] = screened(lambda rows, pool: nearest(space, rows, pool, 1)[0][:, 0], rows, pool, k, "Finding novelty")
    return rank(scores if space.cosine else np.sqrt(2 * scores), k, dataset)
