"""How columns, words and pixels differ between some rows and a weighted set of others."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from .._arrays import Array, Features, Mask, dense, evenly, spans
from .._data.previews import TablePreviews, TextPreviews
from .._errors import InputError
from .._projection.scales import reach
from .distributions import CHANCE, Sides, bonferroni, differences, no_differences, share_differences, strengths
from .words import split_words, word_uses

_BINS = 14
_MOST_LEVELS = 50
_MOST_DENSE_VALUES = 2_000_000
_BLOCK_COLUMNS = 128  # columns: a call for each would cost more than its sums, and all at once outgrow the cache
_EXTREME = 1e6  # in reaches


@dataclass(frozen=True)
class Contrasts:
    """One entry for each column, word or pixel."""

    names: list[Any]
    effects: Array
    means: Array  # (2, entries): inside and outside. A share, where the entry is a level or a word
    levels: list[Any]  # the category that an entry's figures are about; None for a number
    histogram: Callable[[int], Array | None]  # (2, bins) shares of an entry's values
    alike: Callable[[int], Mask]  # which of all the rows are like the inside in an entry
    differences: Array  # a `DIFFERENCE` for each, with a p-value that allows for all the entries


def effect_sizes(values: Features, sides: Sides) -> tuple[Array, Array]:
    """Each column's difference of means in standard deviations (Cohen's d), and the means. Gaps are skipped."""
    origin: Any = 0.0
    total: Any = 1.0
    # In units of the largest value, whose own square might overflow.
    if sparse.issparse(values):
        values = values.astype(np.float64)
        unit = dense(abs(values).max(axis=0)).ravel().clip(1)
        values = values @ sparse.diags(1 / unit)
        squares = values.multiply(values)
    else:
        present = _usable(values, sides)
        origin = np.where(present.any(axis=0), values[present.argmax(axis=0), np.arange(values.shape[1])], 0)
        values = np.where(present, values - origin, 0).astype(np.float64)
        unit = np.abs(values).max(axis=0).clip(1)
        values /= unit
        total, squares = sides.weights @ present, values * values
    with np.errstate(all="ignore"):
        means = sides.weights @ values / total
        variances = np.maximum(sides.weights @ squares / total - means**2, 0)
        gap = means[0] - means[1]
        # The floor keeps a column that is constant on each side finite, at 20.
        effects = gap / np.sqrt(np.maximum(variances.mean(axis=0), (gap / 20) ** 2))
    return np.nan_to_num(effects), means * unit + origin


def _usable(values: Array, sides: Sides) -> Mask:
    """The cells that are neither gaps nor extreme outliers among those of their own side."""
    usable = np.isfinite(values)
    if values.dtype.kind != "f":
        return usable
    inside = np.count_nonzero(sides.weights[0])
    for side in (slice(inside), slice(inside, None)):
        with np.errstate(all="ignore"):
            median, far = reach(values[side][evenly(len(values[side]), 256)])
            usable[side] &= ~((np.abs(values[side] - median) > _EXTREME * far) & (far > 0))
    return usable


def contrast_columns(previews: TablePreviews, sides: Sides) -> Contrasts:
    """Compare numbers by their means and distributions, and any other column by the level that differs most."""
    names = previews.names
    levels: list[Any] = [None] * len(names)
    by_gap = np.zeros(len(names), bool)  # the level is a gap, not a word that reads like one
    matrix = previews.matrix(sides.rows) if previews.table.frame is None else None
    numbers: Features = matrix if matrix is not None and matrix.dtype.kind in "iuf" else None
    if numbers is not None:
        effects, means = effect_sizes(numbers, sides)
        found = (
            strongest_differences(numbers, effects, sides) if sparse.issparse(numbers) else differences(numbers, sides)
        )
    else:
        effects, means, found = np.zeros(len(names)), np.zeros((2, len(names))), no_differences(len(names))
        columns = previews.measures(sides.rows, list(range(len(names))))
        is_plain = np.array([column.dtype != object and not np.isnan(column).any() for column in columns])
        plain = np.flatnonzero(is_plain)
        for span in spans(len(plain), _BLOCK_COLUMNS):
            block = plain[span]
            together = np.stack([columns[number] for number in block]).T
            effects[block], means[:, block] = effect_sizes(together, sides)
            found[block] = differences(together, sides)
        for number in np.flatnonzero(~is_plain):
            candidates, indicators = _candidates(columns[number], sides)
            sizes, averages = effect_sizes(indicators, sides)
            each = share_differences(averages, sides)
            if candidates[0] is None:
                each[:1] = differences(indicators[:, :1], sides)
            each["p_value"] *= len(candidates)
            best = int(np.argmax(strengths(sizes, each) + 1e-9 * (sizes > 0) + 1e3 * (each["p_value"] < CHANCE)))
            found[number] = each[best]
            levels[number], effects[number], means[:, number] = candidates[best], sizes[best], averages[:, best]
            by_gap[number] = pd.isna(columns[number][indicators[:, best] > 0]).all()

    def histogram(number: int) -> Array | None:
        if levels[number] is not None:
            return None
        (column,) = (
            previews.measures(sides.rows, [number]) if numbers is None else dense(numbers[:, [number]], np.float64).T
        )
        present = np.isfinite(column)
        if not present.any():
            return None
        inside = column[present & (sides.weights[0] > 0)]
        ends = np.quantile(
            np.concatenate([np.quantile(part, [0.01, 0.99]) for part in (inside, column[present]) if len(part)]), [0, 1]
        )
        bins = ((column[present] - ends[0]) / (np.ptp(ends) or 1) * _BINS).clip(0, _BINS - 1).astype(int)
        return np.stack([np.bincount(bins, weights[present], _BINS) for weights in sides.weights])

    def alike(number: int) -> Mask:
        (column,) = previews.measures(np.arange(previews.table.count), [number])
        if levels[number] is not None:
            gaps = pd.isna(column)
            return (gaps if by_gap[number] else ~gaps & (_as_text(column) == levels[number])) == (effects[number] > 0)
        if (own := found[number])["is_band"] and own["p_value"] < CHANCE:
            is_within = (column >= own["low"]) & (column <= own["high"])
            return is_within if own["share_inside"] > own["share_outside"] else ~is_within & ~np.isnan(column)
        return (column - means[:, number].mean()) * effects[number] > 0

    return Contrasts(names, effects, means, levels, histogram, alike, bonferroni(found, len(names)))


def strongest_differences(numbers: Features, effects: Array, sides: Sides) -> Array:
    """Test only the columns with the largest effects: pixels and sparse columns are too many to sort them all."""
    found, strongest = no_differences(len(effects)), np.argsort(-np.abs(effects), kind="stable")
    strongest = strongest[: _MOST_DENSE_VALUES // len(sides.rows)]
    found[strongest] = differences(dense(numbers[:, strongest], np.float64), sides)
    return found


def _as_text(column: Array) -> Array:
    if column.dtype != object:
        return np.where(np.isnan(column), "missing", "")
    gap = "(missing)" if "missing" in column.tolist() else "missing"
    return np.array([gap if cell is None else str(cell) for cell in column], object)


def _candidates(column: Array, sides: Sides) -> tuple[list[Any], Array]:
    """What might set the sides apart in one column: its value or each common level, and being missing."""
    if column.dtype != object:
        return [None, "missing"], np.column_stack([column, np.isnan(column)])
    levels, codes = np.unique(_as_text(column), return_inverse=True)
    common = np.argsort(-np.bincount(codes, sides.weights.sum(axis=0)), kind="stable")[:_MOST_LEVELS]
    return levels[common].tolist(), (codes[:, None] == common).astype(np.float32)


def contrast_words(texts: TextPreviews, sides: Sides) -> Contrasts:
    """Compare words by the share of rows that use them, counting only those that are commoner inside."""
    vocabulary, uses = word_uses(texts.take(sides.rows))
    if not vocabulary:
        raise InputError("The rows hold no words to compare.")
    effects, means = effect_sizes(uses, sides)
    # One row's own words say nothing about a group.
    inside = int(np.count_nonzero(sides.weights[0]))
    repeated = means[0] * inside > min(2, inside) - 0.5
    kept = np.flatnonzero((effects > 0) & repeated)
    words = [vocabulary[number] for number in kept]

    def alike(number: int) -> Mask:
        return np.array([words[number] in split_words(text) for text in texts.take(np.arange(texts.table.count))])

    found = bonferroni(share_differences(means[:, kept], sides), len(effects))
    return Contrasts(words, effects[kept], means[:, kept], ["present"] * len(kept), lambda _: None, alike, found)
