"""Rows that are unlike the rest of their class."""

import numpy as np

from .._arrays import Array, Positions
from .._inputs.dataset import Dataset
from .._inputs.labels import Classes
from .._models.head import Reading
from .neighbours import measure, nearest, screened
from .ranking import Ranking, chosen_rows, rank, read_count


def outliers(reading: Reading, dataset: Dataset, k: int = 20, within: Positions | None = None) -> Ranking:
    """Rank rows by their mean distance to the ten nearest of their class, whether or not those are `within`."""
    k = read_count(k, "k")
    rows, drawn = chosen_rows(reading, within), np.flatnonzero(reading.drawn)
    if len(drawn) < 2:
        raise ValueError("Outliers need at least two rows to compare, but only one is drawn.")
    space, groups = measure(reading), _groups(reading, dataset)

    def isolation(rows: Positions, pool: Positions) -> Array:
        return nearest(space, rows, pool, "Finding outliers")[0].mean(axis=1)

    scores = np.full(dataset.count, np.nan)
    for group in np.unique(groups[rows]):
        members, pool = rows[groups[rows] == group], drawn[groups[drawn] == group]
        scores[members] = screened(isolation, members, pool if len(pool) > 1 else drawn, k)
    return rank(scores, k)


def _groups(reading: Reading, dataset: Dataset) -> Array:
    """Each row's label, or its predicted class where it has none. A regression is one group."""
    if isinstance(dataset.labels, Classes):
        return np.where(dataset.labels.known, dataset.labels.codes, reading.predicted)
    return np.zeros(dataset.count, np.int32)
