"""Rows whose label disagrees with their neighbours' and with the model."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import special

from .._arrays import Array, Positions, counted, frozen
from .._data.dataset import Dataset
from .._data.tasks import Classes, Targets, class_margins
from .._models.model_output import ModelOutput
from .._projection.search import nearest
from .._projection.space import WHITENING, Space, check_reducible, principal_coordinates, searchable
from .._storage.blocks import reduced
from .neighbours import in_batches, screened
from .out_of_fold import out_of_bag, parse_out_of_fold
from .ranking import Ranking, chosen_rows, parse_count, rank

_PROGRESS = "Checking labels"
_NEIGHBOURS = 10  # whose targets are compared
_VOTERS = 30
_AXES = 64
_RIDGE = 0.02
_OUT_OF_FOLD = 4  # the weight of such probabilities, beside 1 for the votes


def label_issues(
    model_output: ModelOutput,
    dataset: Dataset,
    k: int = 20,
    within: Positions | None = None,
    mean_margin: Array | None = None,
    probabilities: Any = None,
) -> Ranking:
    """Rank labelled rows by the doubt about their label, and give the likelier one.

    `mean_margin` is each row's mean, over the epochs of training, of its label's logit minus the best other logit.
    """
    k = parse_count(k, "k")
    labels, rows = dataset.labels, chosen_rows(model_output, within)
    rows, pool = rows[labels.known[rows]], np.flatnonzero(labels.known & model_output.drawn)
    if len(pool) < 2:
        raise ValueError(f"Label issues need at least two labelled rows, but found {len(pool)}. Pass the labels as y.")
    if len(labels.names) == 1:
        raise ValueError("Label issues need two classes or more, but every label is the same.")
    if not len(rows):
        raise ValueError("None of the selected rows has a label. Select some labelled rows.")
    if mean_margin is not None and np.shape(mean_margin) != (dataset.count,):
        raise ValueError(
            f"mean_margin needs one value for each of {counted(dataset.count, 'row')}, "
            f"but has the shape {np.shape(mean_margin)}."
        )
    check_reducible(pool, "Checking labels", "Make the view with sample=.")
    given = None if probabilities is None else parse_out_of_fold(probabilities, dataset)
    if labels.task == "regression":
        return _odd_targets(searchable(model_output.features, model_output.drawn), labels, rows, pool, k)
    forest = out_of_bag(model_output, dataset, pool)
    if given is None:
        return _odd_classes(
            model_output, labels, rows, pool, k, *_trust(model_output, labels, pool, mean_margin), forest
        )
    # They take the place of the model's own scores, which have seen the labels.
    chances = given if forest is None else given + forest / 2
    return _odd_classes(model_output, labels, rows, pool, k, np.zeros(dataset.count), 0, chances)


def _odd_targets(space: Space, targets: Targets, rows: Positions, pool: Positions, k: int) -> Ranking:
    def typical(rows: Positions, pool: Positions) -> Array:
        # The median, so that one wrong target does not implicate its neighbours.
        return np.median(targets.values[nearest(space, rows, pool, _NEIGHBOURS)[1]], axis=1)

    def gap(rows: Positions, pool: Positions) -> Array:
        return np.abs(targets.values[rows] - typical(rows, pool))

    scores = np.full(len(targets.values), np.nan)
    scores[rows] = screened(gap, rows, pool, k, _PROGRESS)
    ranking = rank(scores, k)
    return replace(ranking, likelier=frozen(in_batches(typical, ranking.indices, pool, _PROGRESS)))


def _trust(
    model_output: ModelOutput, classes: Classes, pool: Positions, mean_margin: Array | None
) -> tuple[Array, float]:
    """The model's support for each label, and the weight that it gives a logit."""
    margins = np.nan_to_num(model_output.margins(classes))  # with no model, the neighbours alone decide
    unit = _typical_size(margins[pool])
    # The last margin counts for less than the mean one, because the model may have learnt a wrong label by heart.
    trust = margins / unit / 2
    if mean_margin is not None and (recorded := pool[np.isfinite(mean_margin[pool])]).size:
        trust[recorded] = (trust[recorded] + mean_margin[recorded] / _typical_size(mean_margin[recorded])) / 2
    return trust, model_output.predicts / unit / 2


def _odd_classes(
    model_output: ModelOutput,
    classes: Classes,
    rows: Positions,
    pool: Positions,
    k: int,
    trust: Array,
    logit_weight: float,
    chances: Array | None,
) -> Ranking:
    space, codes = _whitened(searchable(model_output.features, model_output.drawn), pool), classes.codes
    if chances is not None:
        trust[pool] += _OUT_OF_FOLD * class_margins(chances[pool], codes[pool])[0]

    def doubt(rows: Positions, pool: Positions) -> Array:
        votes = _votes(space, classes, rows, pool)
        return special.expit(-class_margins(votes, codes[rows])[0] - trust[rows])

    def likelier(rows: Positions, pool: Positions) -> Array:
        support = _votes(space, classes, rows, pool)
        support += _logits(model_output, rows) * logit_weight if logit_weight else 0
        support += 0 if chances is None else _OUT_OF_FOLD * chances[rows]
        support[np.arange(len(rows)), codes[rows]] = -np.inf
        return support.argmax(axis=1)

    scores = np.full(len(codes), np.nan)
    scores[rows] = screened(doubt, rows, pool, k, _PROGRESS)
    ranking = rank(scores, k)
    return replace(ranking, likelier=frozen(classes.decode(in_batches(likelier, ranking.indices, pool, _PROGRESS))))


def _whitened(space: Space, pool: Positions) -> Space:
    """The space with its leading axes shrunk.

    Those axes carry the logits. Along them, a row whose wrong label was memorised lies among rows of that label,
    but the lesser axes still say what it looks like.
    """
    if not space.cosine:
        return space
    points = principal_coordinates(space, pool, min(_AXES, max(2, len(pool) // 10)))
    mean = points.mean(axis=0, dtype=np.float64)
    spread = np.sqrt(reduced(lambda block: np.square(block - mean).sum(axis=0), points) / len(points))
    points /= np.maximum(spread, max(1e-3 * spread.max(), 1e-9)) ** WHITENING
    features = points
    if len(pool) < space.features.shape[0]:
        features = np.zeros((space.features.shape[0], points.shape[1]), np.float32)
        features[pool] = points
    return Space(features, True, np.zeros(len(spread)), np.ones(len(spread)))


def _votes(space: Space, classes: Classes, rows: Positions, pool: Positions) -> Array:
    """Each class's share of the weights that best rebuild a row from its neighbours, as in locally linear embedding."""
    voters = nearest(space, rows, pool, min(_VOTERS, max(3, len(pool) // 10)))[1]
    count = voters.shape[1]
    offsets = space.points(voters.ravel()).reshape(len(rows), count, -1) - space.points(rows)[:, None]
    gram = offsets @ offsets.transpose(0, 2, 1)
    gram += np.eye(count) * np.maximum(_RIDGE * np.trace(gram, axis1=1, axis2=2), 1e-18)[:, None, None]
    weights = np.linalg.solve(gram, np.ones((len(rows), count, 1)))[:, :, 0]
    votes = np.zeros((len(rows), len(classes.values)))
    np.add.at(votes, (np.arange(len(rows))[:, None], classes.codes[voters]), weights)
    return votes / weights.sum(axis=1, keepdims=True)


def _typical_size(margins: Array) -> float:
    return float(np.median(np.abs(margins)) or np.abs(margins).max() or 1)


def _logits(model_output: ModelOutput, rows: Positions) -> Array:
    """A column for each class, even for two."""
    scores = model_output.scores[rows]
    return scores if scores.shape[1] > 1 else np.hstack([np.zeros_like(scores), scores])
