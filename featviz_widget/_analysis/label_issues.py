"""Rows whose label is unlikely, by evidence that has not seen it."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import special

from .._arrays import Array, Mask, Positions, counted, frozen
from .._data.dataset import Dataset
from .._errors import InputError
from .._models.model_output import ModelOutput
from .._projection.neighbour_graph import graph_of
from .._projection.space import check_reducible, sample
from .label_check import LabelCheck, check_of
from .neighbours import FINALISTS, highest, with_exact
from .opinion_pool import OpinionPool, log_chances, odds_against
from .out_of_fold import parse_out_of_fold
from .ranking import Ranking, chosen_rows, parse_count, rank

EVEN_ODDS = 0.5
_NEIGHBOURS = 10  # whose targets are compared
_FAR_TARGET = 3.5  # standard deviations, as in Iglewicz and Hoaglin's modified z-score
_PROBES = 4096
_MEAN_MARGIN_WEIGHT = 0.5  # beside the other evidence, when both are of their usual size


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
    k, labels = None if k is None else parse_count(k, "k"), dataset.labels
    sides = _rows_and_pools(model_output, dataset, within)
    if mean_margin is not None and np.shape(mean_margin) != (dataset.count,):
        raise InputError(
            f"mean_margin needs one value for each of {counted(dataset.count, 'row')}, "
            f"but has the shape {np.shape(mean_margin)}."
        )
    if probabilities is not None:
        probabilities = parse_out_of_fold(probabilities, dataset, np.concatenate([rows for rows, _ in sides]))
    eligible = np.ones(dataset.count, bool) if dataset.confirmed is None else ~dataset.confirmed
    scores, likelier = np.full(dataset.count, np.nan), np.zeros(dataset.count, labels.cells.dtype)
    for rows, among in sides:
        limit = EVEN_ODDS
        if labels.task == "regression":
            scores[rows], likelier[rows], limit = _by_targets(model_output, labels.values, rows, among, k or 1)
        elif probabilities is not None:
            scores[rows], likelier[rows] = _by_probabilities(probabilities[rows], labels.codes[rows])
        else:
            check = check_of(model_output, dataset, among, bool(dataset.held_out[rows[0]]))
            history = np.zeros(dataset.count, np.float32)
            if mean_margin is not None:  # as in Pleiss and others' area under the margin
                weight = _MEAN_MARGIN_WEIGHT * _usual_size(check.odds[among]) / _usual_size(mean_margin[among])
                history = weight * np.nan_to_num(mean_margin, posinf=0, neginf=0)
            scores[rows], likelier[rows] = _by_check(check, rows, history[rows], eligible[rows], k or 1)
        if k is None:
            eligible[rows] &= scores[rows] > limit
    ranking = rank(scores, k or dataset.count, dataset, eligible)
    return replace(ranking, likelier=frozen(labels.decode(likelier[ranking.indices])))


def _rows_and_pools(
    model_output: ModelOutput, dataset: Dataset, within: Positions | None
) -> list[tuple[Positions, Mask]]:
    """For each side of the split, the rows to check and the rows to check them against.

    Held-out labels never teach: a training row is checked against training rows alone.
    """
    labels, held_out, rows = dataset.labels, dataset.held_out, chosen_rows(model_output, within)
    rows, among = rows[labels.known[rows]], labels.known & model_output.drawn
    if (count := np.count_nonzero(among)) < 2:
        raise InputError(f"Label issues need at least two labelled rows, but found {count}. Pass the labels as y.")
    if len(labels.names) == 1:
        raise InputError("Label issues need two classes or more, but every label is the same.")
    if not len(rows):
        raise InputError("None of the selected rows has a label. Select some labelled rows.")
    check_reducible(np.flatnonzero(among), "Checking labels", "Make the view with sample=.")
    sides = [(rows[~held_out[rows]], among & ~held_out)]
    # A lasso or a filter that happens to take in both sides does not ask for the held-out rows.
    if within is not None and (held_out[within].all() or len(within) == dataset.count):
        sides.append((rows[held_out[rows]], among))
    if not (sides := [(rows, among) for rows, among in sides if len(rows) and np.count_nonzero(among) > 1]):
        raise InputError(
            "Label issues are looked for among training rows, and fewer than two of those have a label. "
            "To check held-out rows, select them or pass within='test'."
        )
    return sides


def _by_check(check: LabelCheck, rows: Positions, history: Array, eligible: Mask, k: int) -> tuple[Array, Array]:
    odds = check.odds[rows] - history
    if not check.is_exact:
        places, odds = check.finalists(rows, np.where(eligible, odds, -np.inf), k), check.odds[rows] - history
        odds = with_exact(odds, places, odds[places], k) if len(places) else odds
    return _as_scores(odds), check.likelier[rows]


def _as_scores(doubts: Array) -> Array:
    """From 0 to 1, with zero at a half. A logistic curve would round great doubts to ties."""
    doubts = doubts.astype(np.float64)
    return 0.5 + doubts / (2 * (np.abs(doubts) + 2))


def _usual_size(values: Array) -> float:
    sizes = np.abs(values[np.isfinite(values)])
    return float(np.median(sizes) or sizes.max() or 1) if len(sizes) else 1


def _by_probabilities(chances: Array, codes: Array) -> tuple[Array, Array]:
    """In the order of the label's own probability. Once they are calibrated, they say how many look wrong."""
    own = chances[np.arange(len(codes)), codes].astype(np.float64).clip(max=1)
    odds, likelier = np.log(1 + 1e-12 - own) - np.log(own + 1e-300), odds_against(log_chances(chances), codes)[1]
    some = sample(np.arange(len(codes)), _PROBES)
    opinions = log_chances(chances[some])[None]
    count = np.count_nonzero(OpinionPool.fitted(opinions, codes[some]).doubts(opinions, codes[some])[0] > 0)
    highest_first = np.sort(odds[some])[::-1]
    limit = max(highest_first[min(int(count), len(some) - 1)] + 1e-6, 0)
    return _as_scores(odds - limit), likelier


def _by_targets(
    model_output: ModelOutput, targets: Array, rows: Positions, among: Mask, k: int
) -> tuple[Array, Array, float]:
    """Each target's gap from the median of its neighbours', which one wrong target does not move; and its limit."""
    graph, probes = graph_of(model_output), sample(np.flatnonzero(among), _PROBES)
    both = np.union1d(rows, probes)
    typical = np.median(targets[graph.nearest(both, _NEIGHBOURS, among)[1]], axis=1)
    # The standard deviation of normal noise with this median gap; or with this mean, where most gaps are zero.
    gaps = np.abs(targets[probes] - typical[np.searchsorted(both, probes)])
    deviation = np.median(gaps) / special.ndtri(0.75) or gaps.mean() * np.sqrt(np.pi / 2)
    typical = typical[np.searchsorted(both, rows)]
    gaps = np.abs(targets[rows] - typical)
    if not graph.is_exact:
        places = highest(gaps, max(FINALISTS, 2 * k))
        typical[places] = np.median(targets[graph.exactly(rows[places], _NEIGHBOURS, among)[1]], axis=1)
        gaps = with_exact(gaps, places, np.abs(targets[rows[places]] - typical[places]), k)
    return gaps, typical, _FAR_TARGET * float(deviation)
