"""Whether, and over which range, a column is distributed differently on two sides."""

from dataclasses import dataclass

import numpy as np
from scipy import special, stats

from .._arrays import Array, Positions, spans

CHANCE = 0.01  # that anything stands out when nothing differs
_TERMS = np.arange(1, 6)[:, None] ** 2  # of the series for Kuiper's statistic
_BLOCK_VALUES = 1 << 19

DIFFERENCE = np.dtype(
    [(name, float) for name in ("low", "high", "share_inside", "share_outside", "separation", "p_value")]
    + [("is_band", bool)]  # the range has ordinary values on both sides, so a difference of means would miss it
)


@dataclass(frozen=True)
class Sides:
    """The rows that are compared, the inside first, and each row's weight on each side."""

    rows: Positions
    weights: Array  # (2, rows); each side's weights sum to 1


def no_differences(count: int) -> Array:
    return np.array([(np.nan, np.nan, np.nan, np.nan, 0, 1, False)] * count, DIFFERENCE)


def bonferroni(found: Array, count: int) -> Array:
    """Correct the p-values for `count` tests, in place."""
    found["p_value"] = np.minimum(found["p_value"] * count, 1)
    return found


def share_differences(shares: Array, sides: Sides) -> Array:
    """A `DIFFERENCE` for each trait that a row has or lacks, from their (2, traits) shares."""
    found = no_differences(shares.shape[1])
    found["share_inside"], found["share_outside"], found["separation"] = *shares, np.abs(shares[0] - shares[1])
    found["p_value"] = _share_test(shares, 1 / np.square(sides.weights).sum(axis=1, keepdims=True))
    return found


def differences(values: Array, sides: Sides) -> Array:
    """A `DIFFERENCE` for each column. Gaps are skipped."""
    blocks = spans(values.shape[1], max(1, _BLOCK_VALUES // len(values)))
    return np.concatenate([no_differences(0), *(_differences(values[:, span].T.copy(), sides) for span in blocks)])


def _differences(values: Array, sides: Sides) -> Array:
    lines, order = np.arange(len(values)), np.argsort(values, axis=1, kind="stable" if values.itemsize == 1 else None)
    values = np.take_along_axis(values, order, axis=1)
    weights = sides.weights[:, order] * ~np.isnan(values)
    totals = weights.sum(axis=2, keepdims=True)
    weights /= np.where(totals > 0, totals, 1)
    sizes = 1 / np.square(weights).sum(axis=2).clip(1e-9)  # as many rows of equal weight would say as much
    size = 1 / (1 / sizes).sum(axis=0)
    below = np.cumsum(weights, axis=2)
    is_last = np.ones(values.shape, bool)  # of a run of equal values
    is_last[:, :-1] = values[:, 1:] != values[:, :-1]
    lead = np.where(is_last, below[0] - below[1], 0)
    top, bottom = lead.argmax(axis=1), lead.argmin(axis=1)
    rise, fall = lead[lines, top].clip(0), -lead[lines, bottom].clip(None, 0)

    # The range between the two is where the shares differ most. An end that chance explains is left open.
    is_band = np.minimum(rise, fall) > np.minimum(1.2 / np.sqrt(size), (rise + fall) / 4)
    is_inside = weights[0] > 0
    least, most = is_inside.argmax(axis=1), values.shape[1] - 1 - is_inside[:, ::-1].argmax(axis=1)
    first = np.where(is_band, np.minimum(top, bottom) + 1, np.where(rise > fall, least, bottom + 1))
    last = np.where(is_band, np.maximum(top, bottom), np.where(rise > fall, top, most))
    low, high = values[lines, np.minimum(first, last)], values[lines, last]
    shares = (weights * ((values >= low[:, None]) & (values <= high[:, None]))).sum(axis=2)

    # Three tests, since each is weak where another is strong: for any difference, a shift, and a heap such as zeros.
    scaled = np.square((np.sqrt(size) + 0.155 + 0.24 / np.sqrt(size)) * (rise + fall))
    kuiper = np.where(scaled > 1, 2 * ((4 * _TERMS * scaled - 1) * np.exp(-2 * _TERMS * scaled)).sum(axis=0), 1)
    ranks = stats.rankdata(values, axis=1, nan_policy="omit") / np.maximum((~np.isnan(values)).sum(1), 1)[:, None]
    shift = np.abs(np.nansum((weights[0] - weights[1]) * ranks, axis=1))
    by_ranks, heap = 2 * special.ndtr(-shift * np.sqrt(12 * size)), below[:, lines, is_last.argmax(axis=1)]
    p_values = np.minimum(3 * np.min([kuiper, by_ranks, _share_test(heap, sizes)], axis=0), 1)

    found, differ = no_differences(len(values)), (totals > 0).all(axis=0)[:, 0] & (rise + fall > 1e-9)
    for name, field in zip(DIFFERENCE.names or (), (low, high, *shares, rise + fall, p_values, is_band), strict=True):
        found[name][differ] = field[differ]
    return found


def _share_test(shares: Array, sizes: Array) -> Array:
    """Fisher's exact test, on both sides."""
    counts, sizes = np.round(shares * np.round(sizes)), np.broadcast_to(np.round(sizes), shares.shape)
    tables, places = np.unique(np.vstack([counts, sizes]), axis=1, return_inverse=True)
    counts, sizes = tables[:2], tables[2:]
    fewer = np.where(counts[0] * sizes[1] < counts[1] * sizes[0], sizes - counts, counts)
    with np.errstate(invalid="ignore"):
        tails = stats.hypergeom.sf(fewer[0] - 1, sizes.sum(axis=0), fewer.sum(axis=0), sizes[0])
    return np.nan_to_num(2 * tails, nan=1).clip(0, 1)[places.ravel()]


def strengths(effects: Array, found: Array) -> Array:
    """How strongly each column differs, in standard deviations.

    That is its effect size; or for a band of values, the shift that would separate two normal samples as well.
    """
    as_shift = 2 * special.ndtri((1 + found["separation"].clip(0, 0.9999)) / 2)
    return np.where(
        found["is_band"] & (found["p_value"] < CHANCE), np.maximum(np.abs(effects), as_shift), np.abs(effects)
    )
