"""Rows whose label disagrees with their neighbours' and with the model."""

from dataclasses import replace

import numpy as np
from scipy import special

from .._arrays import Array, Positions, counted, frozen
from .._inputs.dataset import Dataset
from .._inputs.labels import Classes, Targets
from .._models.head import Reading
from .neighbours import Space, measure, nearest, screened
from .ranking import Ranking, chosen_rows, rank, read_count

_PROGRESS = "Checking labels"


def label_issues(
    reading: Reading,
    dataset: Dataset,
    k: int = 20,
    within: Positions | None = None,
    mean_margin: Array | None = None,
) -> Ranking:
    """Rank labelled rows by the doubt about their label, and give the likelier one.

    `mean_margin` is each row's mean, over the epochs of training, of its label's logit minus the best other logit.
    """
    k = read_count(k, "k")
    labels, rows = dataset.labels, chosen_rows(reading, within)
    rows, pool = rows[labels.known[rows]], np.flatnonzero(labels.known & reading.drawn)
    if len(pool) < 2:
        raise ValueError(f"Label issues need at least two labelled rows, but found {len(pool)}. Pass the labels as y.")
    if not len(rows):
        raise ValueError("None of the selected rows has a label. Select some labelled rows.")
    if mean_margin is not None and np.shape(mean_margin) != (dataset.count,):
        raise ValueError(
            f"mean_margin needs one value for each of {counted(dataset.count, 'row')}, "
            f"but has the shape {np.shape(mean_margin)}."
        )
    if isinstance(labels, Targets):
        return _odd_targets(measure(reading), labels, rows, pool, k)
    return _odd_classes(measure(reading), reading, labels, rows, pool, k, mean_margin)


def _odd_targets(space: Space, targets: Targets, rows: Positions, pool: Positions, k: int) -> Ranking:
    def typical(rows: Positions, pool: Positions) -> Array:
        # The median, so that one wrong target does not implicate its neighbours.
        return np.median(targets.values[nearest(space, rows, pool, _PROGRESS)[1]], axis=1)

    scores = np.full(len(targets.values), np.nan)
    scores[rows] = screened(lambda rows, pool: np.abs(targets.values[rows] - typical(rows, pool)), rows, pool, k)
    ranking = rank(scores, k)
    return replace(ranking, likelier=frozen(typical(ranking.indices, pool)))


def _odd_classes(
    space: Space, reading: Reading, classes: Classes, rows: Positions, pool: Positions, k: int, history: Array | None
) -> Ranking:
    codes = classes.codes

    def doubt(rows: Positions, pool: Positions) -> Array:
        disagreement = (codes[nearest(space, rows, pool, _PROGRESS)[1]] != codes[rows, None]).mean(axis=1)
        margin = _margins(_logits(reading, rows), codes[rows])
        if history is not None:
            margin = np.where(np.isfinite(history[rows]), history[rows], margin)
        return (disagreement + special.expit(-margin)) / 2

    scores = np.full(len(codes), np.nan)
    scores[rows] = screened(doubt, rows, pool, k)
    ranking = rank(scores, k)
    top = ranking.indices
    voters = codes[nearest(space, top, pool, _PROGRESS)[1]]
    support = special.softmax(_logits(reading, top), axis=1)
    np.add.at(support, (np.arange(len(top))[:, None], voters), 1 / voters.shape[1])
    support[np.arange(len(top)), codes[top]] = -1
    return replace(ranking, likelier=frozen(classes.decode(support.argmax(axis=1))))


def _logits(reading: Reading, rows: Positions) -> Array:
    """A column for each class, even for two."""
    scores = reading.scores[rows]
    return scores if scores.shape[1] > 1 else np.hstack([np.zeros_like(scores), scores])


def _margins(logits: Array, codes: Array) -> Array:
    own = np.arange(logits.shape[1]) == codes[:, None]
    return logits[own] - np.where(own, -np.inf, logits).max(axis=1)
