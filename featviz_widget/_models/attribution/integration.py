"""Integrated gradients, with more steps where the score turns sharply, as a transformer's does."""

from collections.abc import Callable

import numpy as np

from ..._arrays import Array

Path = Callable[[Array], tuple[Array, Array]]
"""From steps between the baseline (0) and the row (1): the score at each, and its slopes times the whole way."""

_BATCH = 16  # steps
_FIRST_STEPS = 32
_MOST_STEPS = 256
_PIECES = 5  # into which a stretch is cut, when its slopes miss the change in the score over it
_CLOSE = 0.02  # of the distance from the baseline's score


def integrated(along: Path) -> tuple[Array, float]:
    """The share of each input, by the trapezoid rule, and the baseline's score."""
    found: dict[float, tuple[float, Array]] = {}
    new = np.linspace(0, 1, _FIRST_STEPS)
    for _ in range(1 + (_MOST_STEPS - _FIRST_STEPS) // _BATCH):
        for batch in np.split(new, len(new) // _BATCH):
            found.update(zip(batch, zip(*along(batch), strict=True), strict=True))
        steps = np.array(sorted(found))
        scores, slopes = map(list, zip(*(found[step] for step in steps), strict=True))
        slopes[0] = slopes[1]  # at a baseline of zeros, a norm has no slope
        totals, widths = np.array([each.sum() for each in slopes]), np.diff(steps)
        misses = np.abs(np.diff(scores) - widths * (totals[:-1] + totals[1:]) / 2)
        if misses.sum() <= _CLOSE * abs(scores[-1] - scores[0]):
            break
        worst = np.argsort(misses)[-(_BATCH // (_PIECES - 1)) :]
        new = (steps[worst, None] + widths[worst, None] * np.arange(1, _PIECES) / _PIECES).ravel()
    weights = (np.r_[0, widths] + np.r_[widths, 0]) / 2
    return np.asarray(sum(weight * each for weight, each in zip(weights, slopes, strict=True))), float(scores[0])
