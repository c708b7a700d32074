"""The limit on rows, and the stratified sample that gets under it."""

from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from .._arrays import Array, Mask, Positions, frozen
from .._errors import InputError
from .labels import RawLabels

MOST_ROWS = 10_000_000
_VALUE_STRATA = 20
_MOST_NUMBERED_CLASSES = 100_000


def check_count(count: int, sample: Any) -> int:
    """How many of `count` rows a view will hold."""
    if sample is not None:
        if isinstance(sample, bool) or not isinstance(sample, Real) or not (float(sample) >= 1 and sample % 1 == 0):
            raise InputError(f"sample must be a whole number of rows, such as 1_000_000, not {sample!r}.")
        count = min(count, int(float(sample)))
    if count > MOST_ROWS:
        raise InputError(
            f"A view holds at most {MOST_ROWS:,} rows, and this one would have {count:,}. Pass sample=1_000_000 "
            "to draw a stratified sample; selections are still positions in the full data."
        )
    return count


def draw_sample(size: int, y: RawLabels | None, held_out: Mask) -> Positions:
    """`size` sorted positions, the same every time. Each side of the split keeps its share, and each training class.

    Held-out rows are drawn blind, so that their labels have no say in which rows the view holds.
    """
    if held_out.all():  # with no training row to teach
        held_out = ~held_out
    training, others = np.flatnonzero(~held_out), np.flatnonzero(held_out)
    from_training, from_others = _shares(np.array([len(training), len(others)]), size)
    strata = _strata(y.values[training], y.missing[training], from_training) if y else np.zeros(len(training), int)
    chosen = training[_stratified(strata, from_training)], np.random.default_rng(0).choice(others, from_others, False)
    return frozen(np.sort(np.concatenate(chosen)).astype(np.int64))


def _shares(sizes: Array, total: int) -> Array:
    """`total` divided in proportion to the sizes. One too small for its share to be a row still gets one."""
    least = np.minimum(sizes, int(np.count_nonzero(sizes) <= total))
    shares = (sizes - least) * ((total - least.sum()) / max((sizes - least).sum(), 1))
    takes = least + shares.astype(np.int64)
    takes[np.argsort(-(shares % 1), kind="stable")[: total - takes.sum()]] += 1
    return takes


def _stratified(strata: Array, size: int) -> Positions:
    sizes, random = np.bincount(strata), np.random.default_rng(0)
    order = np.argsort(strata.astype(np.min_scalar_type(len(sizes))), kind="stable")
    members = zip(np.split(order, sizes.cumsum()[:-1]), _shares(sizes, size), strict=True)
    return np.concatenate([random.choice(rows, take, replace=False, shuffle=False) for rows, take in members])


def _strata(values: Array, missing: Mask, size: int) -> Array:
    """A number for each class, or for each band of a target's values; 0 for a row with no label."""
    values = values.argmax(axis=1) if values.ndim > 1 else values
    is_number, codes = values.dtype.kind in "iuf", None
    known = values[~missing]
    if not (values.dtype.kind == "f" and (known % 1).any()):
        codes = np.zeros(len(values), np.intp)
        codes[~missing], distinct = pd.factorize(known)
        if is_number and len(distinct) > min(size // 2, _MOST_NUMBERED_CLASSES):
            codes = None
    if codes is None:
        edges = np.quantile(known[:: max(1, len(known) // 100_000)], np.arange(1, _VALUE_STRATA) / _VALUE_STRATA)
        codes = np.searchsorted(edges, values)
    return np.where(missing, 0, codes + 1).astype(np.int32)
