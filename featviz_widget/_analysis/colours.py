"""Turning a value for each row into something to colour by."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .._arrays import Array, compact
from .._data.labels import parse_labels

_MOST_CATEGORIES = 24


@dataclass(frozen=True)
class Colours:
    """A colouring. With neither values nor codes, the browser works it out from the frame."""

    key: str
    title: str
    values: Array | None = None
    names: list[str] | None = None
    codes: Array | None = None  # -1 for none


def by_values(key: str, title: str, values: Array) -> Colours:
    return Colours(key, title, values=compact(np.where(np.isfinite(values), values, np.nan)))


def by_column(key: str, column: Any, count: int, title: str | None = None) -> Colours:
    """Numbers go on a ramp. Text, booleans, categories and a few whole numbers get a colour each."""
    given = parse_labels(column, count, "color_by")
    if given.values.ndim > 1:
        raise ValueError(f"color_by needs one value for each row, but has the shape {given.values.shape}.")
    title = title or given.name or "your values"
    distinct, inverse, counts = np.unique(given.values[~given.missing], return_inverse=True, return_counts=True)
    if distinct.dtype.kind in "iuf" and not given.categories and (len(distinct) > 10 or (distinct % 1).any()):
        return by_values(key, title, np.where(given.missing, np.nan, given.values.astype(np.float64)))
    common = np.sort(np.argsort(-counts, kind="stable")[:_MOST_CATEGORIES])
    recode = np.full(len(distinct), len(common))
    recode[common] = np.arange(len(common))
    codes = np.full(count, -1)
    codes[~given.missing] = recode[inverse]
    names = [f"{value:g}" if distinct.dtype.kind == "f" else str(value) for value in distinct[common]]
    return Colours(key, title, names=names + ["other"] * (len(distinct) > len(common)), codes=codes)
