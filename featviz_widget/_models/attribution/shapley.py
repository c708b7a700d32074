"""Shapley values of any model, estimated by putting a row's cells or words in one by one, in random orders.

Each order is also walked backwards (antithetic sampling), and each pair of walks starts from another real row.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from ..._arrays import Array, spans
from ..._data.cells import Cells
from ..._data.variants import CellVariants, WordVariants
from ..._errors import InputError
from .result import SAMPLED, Attribution, Target, thinned

Scorer = Callable[[Cells], Callable[[pd.DataFrame], Array]]
"""From a row's cells, what gives the model's scores for variants of it."""

MOST_COLUMNS = 1024
_CALLS = 20_000  # rows that the model is asked about, for one row
_CALLS_FOR_TEXT = 4000
_GROUP_CALLS = 5  # times as many, for a whole group
_MOST_ROWS = 40  # of a group
_LEAST_WALKS = 4
_BATCH_CELLS = 1 << 22


def sampled(targets: list[Target], scorer: Scorer) -> list[Attribution]:
    targets = thinned(targets, _MOST_ROWS)
    share = min(1.0, _GROUP_CALLS / len(targets))
    return [_of_row(target, scorer, share) for target in targets]


def _of_row(target: Target, scorer: Scorer, share: float) -> Attribution:
    dataset, output, (row,) = target.dataset, target.output, target.rows
    cells, random = Cells(dataset.table, int(row)), np.random.default_rng(row)
    scores = scorer(cells)

    def score(frame: pd.DataFrame) -> Array:
        return _on_own_scale(target, scores(frame)[:, target.column])

    own = float(_on_own_scale(target, output.scores[row, target.column]))
    if cells.is_text:
        words = WordVariants(cells.own)
        walks = max(_LEAST_WALKS, int(share * _CALLS_FOR_TEXT) // (2 * len(words.spans) + 1))
        values, errors, base = _walked(words, np.ones((walks, len(words.spans)), int), score, own, random)
        places = [(*span, value) for span, value in zip(words.spans, values.tolist(), strict=True)]
        found = target.result(values, words.words, SAMPLED, base, own)
        return replace(found, kind="words", spans=places, errors=errors)
    usable = output.drawn & dataset.kept
    pool = np.flatnonzero(training if (training := usable & ~dataset.held_out).any() else usable)
    walks = max(_LEAST_WALKS, int(share * _CALLS) // (len(cells.names) + 1))
    donors = np.resize(random.choice(pool, min(walks, len(pool)), replace=False), walks)
    variants = CellVariants(pd.concat([cells.own, cells.frame(np.sort(donors))], ignore_index=True))
    codes = np.column_stack([pd.factorize(column)[0] for _, column in variants.donors.items()])
    starts = np.where(codes[1:] == codes[0], 0, np.arange(1, walks + 1)[:, None])
    # Cells that are the row's own already need no step, so the budget is for those that differ.
    steps = np.cumsum(2 * np.count_nonzero(starts, axis=1))
    starts = starts[random.permutation(walks)[: max(_LEAST_WALKS, np.searchsorted(steps, share * _CALLS))]]
    values, errors, base = _walked(variants, starts, score, own, random)
    return replace(target.result(values, cells.names, SAMPLED, base, own), errors=errors)


def _on_own_scale(target: Target, scores: Array) -> Array:
    """Two classes' votes are drawn as their difference, and explained as the second's probability."""
    return (1 + scores) / 2 if target.output.threshold_scale == "difference" else scores


def _walked(
    variants: CellVariants | WordVariants,
    starts: Array,
    score: Callable[[pd.DataFrame], Array],
    own: float,
    random: np.random.Generator,
) -> tuple[Array, Array, float]:
    """The mean effect of each place over walks from `starts` to the row, its standard error, and the mean start."""
    count, width = starts.shape
    lengths = np.tile(np.count_nonzero(starts, axis=1), 2)
    keys = random.random(starts.shape)
    starts = np.vstack([starts, starts])
    ranks = np.where(starts != 0, np.vstack([keys, 1 - keys]), np.inf).argsort(axis=1).argsort(axis=1)
    walks, steps = np.nonzero(np.arange(width) < lengths[:, None])
    is_asked = (walks < count) | (steps > 0)  # a walk and its reverse start alike
    walks, steps = walks[is_asked], steps[is_asked]
    along = np.full((2 * count, width + 1), own)
    for span in spans(len(walks), max(1, _BATCH_CELLS // max(1, width)), "Sampling"):
        choices = np.where(ranks[walks[span]] < steps[span, None], 0, starts[walks[span]])
        along[walks[span], steps[span]] = score(variants.frame(choices))
    along[count:, 0] = along[:count, 0]
    effects = np.take_along_axis(np.diff(along, axis=1), ranks, axis=1)
    effects = (effects[:count] + effects[count:]) / 2
    is_whole = np.isfinite(effects).all(axis=1)
    if is_whole.sum() < 2:
        raise InputError("The model gives no score for rows that are partly this one, so it cannot be attributed.")
    effects = effects[is_whole]
    errors = effects.std(axis=0, ddof=1) / np.sqrt(len(effects))
    return effects.mean(axis=0), errors, float(along[:count][is_whole, 0].mean())
