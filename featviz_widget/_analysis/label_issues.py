"""Rows whose label disagrees with their neighbours' and with the model."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import special

from .._arrays import Array, Positions, counted, frozen
from .._data.dataset import Dataset
from .._data.tasks import Classes, Targets, class_margins
from .._errors import InputError
from .._models.model_output import ModelOutput
from .._projection.search import nearest
from .._projection.space import WHITENING, Space, check_reducible, principal_coordinates, sample, searchable
from .._storage.blocks import reduced
from .neighbours import Score, in_batches, screened
from .out_of_fold import out_of_bag, parse_out_of_fold
from .ranking import Ranking, chosen_rows, parse_count, rank

_PROGRESS = "Checking labels"
_NEIGHBOURS = 10  # whose targets are compared
_VOTERS = 30
_AXES = 64
_RIDGE = 0.02
_OUT_OF_FOLD_WEIGHT = 4  # the weight of such probabilities, beside 1 for the votes
_EXACT = 3072  # the highest scores are exact for so many rows, so that a shorter list has the same scores
EVEN_ODDS = 0.5
_FAR_TARGET = 3.5  # standard deviations, as in Iglewicz and Hoaglin's modified z-score
_PROBES = 1024


@dataclass(frozen=True)
class _LabelCheck:
    """How rows' labels are checked against a pool of labelled rows."""

    doubt: Score
    likelier: Score  # a class's code, or a target
    limit: float  # the doubt above which a label looks wrong


def label_issues(
    model_output: ModelOutput,
    dataset: Dataset,
    k: int | None = 20,
    within: Positions | None = None,
    mean_margin: Array | None = None,
    probabilities: Any = None,
) -> Ranking:
    """Rank labelled rows by the doubt about their label, and give the likelier one. With no `k`, all that look wrong.

    `mean_margin` is each row's mean, over the epochs of training, of its label's logit minus the best other logit.
    """
    k = None if k is None else parse_count(k, "k")
    sides = _rows_and_pools(model_output, dataset, within)
    if mean_margin is not None and np.shape(mean_margin) != (dataset.count,):
        raise InputError(
            f"mean_margin needs one value for each of {counted(dataset.count, 'row')}, "
            f"but has the shape {np.shape(mean_margin)}."
        )
    asked = np.concatenate([rows for rows, _ in sides])
    given = None if probabilities is None else parse_out_of_fold(probabilities, dataset, asked)
    checks = [_check(model_output, dataset, pool, mean_margin, given) for _, pool in sides]
    scores, looks_wrong = np.full(dataset.count, np.nan), np.zeros(dataset.count, bool)
    for check, (rows, pool) in zip(checks, sides, strict=True):
        scores[rows] = screened(check.doubt, rows, pool, max(k or 0, _EXACT), _PROGRESS)
        looks_wrong[rows] = scores[rows] > check.limit
    eligible = looks_wrong if k is None else np.ones(dataset.count, bool)
    if dataset.confirmed is not None:
        eligible = eligible & ~dataset.confirmed
    ranking = rank(scores, k or dataset.count, dataset, eligible)
    likelier = np.zeros(len(ranking), dataset.labels.cells.dtype)
    for check, (rows, pool) in zip(checks, sides, strict=True):
        if (is_here := np.isin(ranking.indices, rows)).any():
            likelier[is_here] = in_batches(check.likelier, ranking.indices[is_here], pool, _PROGRESS)
    return replace(ranking, likelier=frozen(dataset.labels.decode(likelier)))


def _rows_and_pools(
    model_output: ModelOutput, dataset: Dataset, within: Positions | None
) -> list[tuple[Positions, Positions]]:
    """For each side of the split, the rows to check and the rows to check them against.

    Held-out labels never teach: a training row is checked against training rows alone.
    """
    labels, held_out, rows = dataset.labels, dataset.held_out, chosen_rows(model_output, within)
    rows, pool = rows[labels.known[rows]], np.flatnonzero(labels.known & model_output.drawn)
    if len(pool) < 2:
        raise InputError(f"Label issues need at least two labelled rows, but found {len(pool)}. Pass the labels as y.")
    if len(labels.names) == 1:
        raise InputError("Label issues need two classes or more, but every label is the same.")
    if not len(rows):
        raise InputError("None of the selected rows has a label. Select some labelled rows.")
    check_reducible(pool, "Checking labels", "Make the view with sample=.")
    sides = [(rows[~held_out[rows]], pool[~held_out[pool]])]
    # A lasso or a filter that happens to take in both sides does not ask for the held-out rows.
    if within is not None and (held_out[within].all() or len(within) == dataset.count):
        sides.append((rows[held_out[rows]], pool))
    if not (sides := [(rows, pool) for rows, pool in sides if len(rows) and len(pool) > 1]):
        raise InputError(
            "Label issues are looked for among training rows, and fewer than two of those have a label. "
            "To check held-out rows, select them or pass within='test'."
        )
    return sides


def _check(
    model_output: ModelOutput, dataset: Dataset, pool: Positions, mean_margin: Array | None, given: Array | None
) -> _LabelCheck:
    labels, in_pool = dataset.labels, np.zeros(dataset.count, bool)
    in_pool[pool] = True
    space = searchable(model_output.features, in_pool)
    if labels.task == "regression":
        return _check_targets(space, labels, pool)
    space, forest = _whitened(space, pool), out_of_bag(model_output, dataset, pool)
    if given is None:
        return _check_classes(
            model_output, space, labels, *_model_support(model_output, labels, pool, mean_margin), forest
        )
    # They take the place of the model's own scores, which have seen the labels.
    probabilities = given if forest is None else given + forest / 2
    return _check_classes(model_output, space, labels, np.zeros(dataset.count), 0, probabilities)


def _check_targets(space: Space, targets: Targets, pool: Positions) -> _LabelCheck:
    def typical(rows: Positions, pool: Positions) -> Array:
        # The median, so that one wrong target does not implicate its neighbours.
        return np.median(targets.values[nearest(space, rows, pool, _NEIGHBOURS)[1]], axis=1)

    def gap(rows: Positions, pool: Positions) -> Array:
        return np.abs(targets.values[rows] - typical(rows, pool))

    # The standard deviation of normal noise with this median gap; or with this mean, where most gaps are zero.
    gaps = gap(sample(pool, _PROBES), pool)
    deviation = np.median(gaps) / special.ndtri(0.75) or gaps.mean() * np.sqrt(np.pi / 2)
    return _LabelCheck(gap, typical, _FAR_TARGET * float(deviation))


def _model_support(
    model_output: ModelOutput, classes: Classes, pool: Positions, mean_margin: Array | None
) -> tuple[Array, float]:
    """The model's support for each label, and the weight that it gives a logit."""
    margins = np.nan_to_num(model_output.margins(classes))  # with no model, the neighbours alone decide
    margins[classes.codes >= classes.model_count] = 0  # as they do for a class that the model lacks
    unit = _typical_size(margins[pool])
    # The last margin counts for less than the mean one, because the model may have learnt a wrong label by heart.
    model_support = margins / unit / 2
    if mean_margin is not None and (recorded := pool[np.isfinite(mean_margin[pool])]).size:
        model_support[recorded] = (
            model_support[recorded] + mean_margin[recorded] / _typical_size(mean_margin[recorded])
        ) / 2
    logit_weight = 1 / unit / 2 if model_output.predicts else 0.0
    return model_support, logit_weight


def _check_classes(
    model_output: ModelOutput,
    space: Space,
    classes: Classes,
    model_support: Array,
    logit_weight: float,
    probabilities: Array | None,
) -> _LabelCheck:
    codes = classes.codes

    def doubt(rows: Positions, pool: Positions) -> Array:
        support = class_margins(_votes(space, classes, rows, pool), codes[rows])[0] + model_support[rows]
        if probabilities is not None:
            support += _OUT_OF_FOLD_WEIGHT * class_margins(probabilities[rows], codes[rows])[0]
        return special.expit(-support)

    def likelier(rows: Positions, pool: Positions) -> Array:
        support = _votes(space, classes, rows, pool)
        if logit_weight:
            support[:, : classes.model_count] += _logits(model_output, rows) * logit_weight
        if probabilities is not None:
            support += _OUT_OF_FOLD_WEIGHT * probabilities[rows]
        support[np.arange(len(rows)), codes[rows]] = -np.inf
        return support.argmax(axis=1)

    return _LabelCheck(doubt, likelier, EVEN_ODDS)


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
    """The logits of some rows, with a column for each class, even for two."""
    scores = model_output.scores[rows]
    return scores if scores.shape[1] > 1 else np.hstack([np.zeros_like(scores), scores])
