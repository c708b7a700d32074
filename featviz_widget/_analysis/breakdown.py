"""Dividing rows by a column: into its levels, or into ranges that hold about as many rows each."""

from typing import Any

import numpy as np
import pandas as pd

from .._arrays import Array

_MOST_LEVELS = 20  # of numbers or dates
_RANGES = 5
MISSING = "(missing)"


def divided(cells: pd.Series) -> tuple[Array, list[Any]]:
    """Each row's group, and the groups' levels or ranges in order. Gaps are a last group."""
    cells = cells.infer_objects()
    try:
        codes, levels = pd.factorize(cells, sort=True)
    except TypeError:  # cells that have no order, or are lists
        codes, levels = pd.factorize(cells.map(str, na_action="ignore"), sort=True)
    names = list(levels.tolist())
    if len(names) > _MOST_LEVELS and (cells.dtype.kind in "iufmM" or pd.api.types.infer_dtype(cells) == "date"):
        ordered = np.sort(codes[codes >= 0])
        ends = np.unique(ordered[np.ceil(np.arange(1, _RANGES + 1) * len(ordered) / _RANGES).astype(int) - 1])
        starts = np.r_[0, ends[:-1] + 1]
        names = [_range_name(names[start], names[end]) for start, end in zip(starts, ends, strict=True)]
        codes = np.where(codes < 0, -1, np.searchsorted(ends, codes))
    if (codes < 0).any():
        return np.where(codes < 0, len(names), codes), [*names, MISSING]
    return codes, names


def _range_name(low: Any, high: Any) -> str:
    return written(low) if low == high else f"{written(low)} to {written(high)}"


def written(cell: Any) -> str:
    """A cell as a person would write it."""
    if isinstance(cell, float | np.floating):
        return f"{cell:.6g}" if abs(float(cell)) < 1e6 else f"{cell:.0f}"
    return str(cell).removesuffix(" 00:00:00") if isinstance(cell, pd.Timestamp) else str(cell)
