"""Finding the numeric columns that a model reads as categories, so that it is asked only about values that occur."""

from dataclasses import replace

import numpy as np

from ..._arrays import Array, evenly
from ..._data.columns import Columns
from ..._models.black_box import BlackBox

_PROBED_ROWS = 256
_MOST_PROBED_COLUMNS = 200


def with_codes(columns: Columns, box: BlackBox) -> Columns:
    """A column is a code if the output jumps, or the model raises, at a tiny step to either side of its values."""
    complete = np.flatnonzero(columns.table.complete())
    rows = complete if len(complete) else np.arange(len(columns.values))
    some = columns.values[rows[evenly(len(rows), _PROBED_ROWS)]].astype(np.float64)
    steps = {}
    for number in columns.numeric.tolist():
        distinct = np.unique(some[:, number][~np.isnan(some[:, number])])
        if len(distinct) and (2 * len(distinct) <= len(some) or not (distinct % 1).any()):
            steps[number] = max(np.diff(distinct).min(initial=1) / 1000, 1e-6 * np.abs(distinct).max())

    def output(numbers: list[int], sign: int) -> Array | None:
        nudged = some.copy()
        nudged[:, numbers] += [sign * steps[number] for number in numbers]
        try:
            return np.nan_to_num(box.scores(columns.rebuilt(nudged)), nan=1e30)
        except Exception:  # an encoder refuses what it has not seen, each in its own way
            return None

    def jumps(numbers: list[int]) -> bool:
        below, above = output(numbers, -1), output(numbers, 1)
        if own is None or below is None or above is None:
            return own is not None and below is None and above is None
        return bool((np.abs(above - own) > 100 * np.abs(above - below) + 0.01 * np.ptp(own) + 1e-9).any())

    own = output([], 0) if steps else None
    if own is None or not jumps(list(steps)):
        return columns
    coded = [number for number in list(steps)[:_MOST_PROBED_COLUMNS] if jumps([number])]
    distinct_values = (np.unique(columns.values[:, number]).astype(np.float64) for number in coded)
    return replace(columns, codes={n: each[~np.isnan(each)] for n, each in zip(coded, distinct_values, strict=True)})
