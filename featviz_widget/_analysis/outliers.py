"""Rows that are unlike any others."""

from functools import partial

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import row_norms

from .._arrays import Array, Positions
from .._data.dataset import Dataset
from .._models.model_output import ModelOutput
from .._projection.search import nearest
from .._projection.space import Space, searchable
from .neighbours import screened
from .ranking import Ranking, chosen_rows, parse_count, rank

_NEIGHBOURS = 10


def outliers(model_output: ModelOutput, dataset: Dataset, k: int = 20, within: Positions | None = None) -> Ranking:
    """Rank rows by how far they are from their ten nearest, which may have any label and need not be `within`."""
    k = parse_count(k, "k")
    rows, pool = chosen_rows(model_output, within), np.flatnonzero(model_output.drawn)
    if len(pool) < 2:
        raise ValueError("Outliers need at least two rows to compare, but only one is drawn.")
    scores = np.full(dataset.count, np.nan)
    scores[rows] = screened(
        partial(_isolation, searchable(model_output.features, model_output.drawn)), rows, pool, k, "Finding outliers"
    )
    return rank(scores, k)


def _isolation(space: Space, rows: Positions, pool: Positions) -> Array:
    """The mean distance to the neighbours, over the root of their mean distance from each other.

    Distance alone ranks every row of a thin region first, and the plain ratio ranks first whatever lies just beside
    a dense one. The root is halfway between them.
    """
    distances, found = nearest(space, rows, pool, _NEIGHBOURS)
    apart = distances.mean(axis=1)
    # The tenth keeps the score finite when the neighbours are duplicates.
    scale = np.sqrt(_mutual_distance(space, found) + apart / 10)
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
        raise ValueError(f"Novelty needs at least two training rows, but test= leaves {len(pool)}.")
    space, scores = searchable(model_output.features, model_output.drawn), np.full(dataset.count, np.nan)
    scores[rows] = screened(lambda rows, pool: nearest(space, rows, pool, 1)[0][:, 0], rows, pool, k, "Finding novelty")
    return rank(scores if space.cosine else np.sqrt(2 * scores), k)
