"""Turning a value for each row into something to colour by."""

from dataclasses import dataclass, replace
from typing import Annotated, Any

import numpy as np

from .._arrays import Array, compact
from .._data.labels import parse_labels
from .._data.per_row import Each, PerRow
from .._errors import InputError

_MOST_CATEGORIES = 24


@dataclass(frozen=True)
class Colours(PerRow):
    """A colouring. With neither values nor codes, the browser works it out from the frame."""

    key: str
    title: str
    values: Annotated[Array | None, Each()] = None
    names: list[str] | None = None
    codes: Annotated[Array | None, Each()] = None  # -1 for none

    @property
    def cells(self) -> Array | None:
        return self.codes if self.values is None else self.values

    def with_cells(self, cells: Array) -> "Colours":
        return replace(self, codes=cells) if self.values is None else replace(self, values=cells)

    def titled(self, title: str) -> "Colours":
        return self._with(title=title)

    def without_unused_names(self) -> "Colours":
        if self.codes is None or self.names is None:
            return self
        used = np.unique(self.codes[self.codes >= 0])
        codes = np.where(self.codes < 0, -1, np.searchsorted(used, self.codes))
        return replace(self, names=[self.names[code] for code in used], codes=codes)


def by_values(key: str, title: str, values: Array) -> Colours:
    return Colours(key, title, values=compact(np.where(np.isfinite(values), values, np.nan)))


def by_column(key: str, column: Any, count: int, title: str | None = None) -> Colours:
    """Numbers go on a ramp. Text, booleans, categories and a few whole numbers get a colour each."""
    given = parse_labels(column, count, "color_by")
    if given.values.ndim > 1:
        raise InputError(f"color_by needs one value for each row, but has the shape {given.values.shape}.")
    title = title or given.name or "your values"
    distinct, inverse, counts = np.unique(given.values[~given.missing], return_inverse=True, return_counts=True)
    if distinct.dtype.kind in "iuf" and not given.categories and (len(distinct) > 10 or (distinct % 1).any()):
        return by_values(key, title, np.where(given.missing, np.nan, given.values.astype(np.float64)))
    common = np.sort(np.argsort(-counts, kind="stable")[:_MOST_CATEGORIES])
    recode = np.full(len(distinct), len(common))
    recode[common] = np.arange(len(common))
    codes = np.full(count, -1)
    codes[~given.missing] = recode[inverse]
    names = _names(distinct[common])
    if len(distinct) > len(common):
        names.append("other")
    return Colours(key, title, names=names, codes=codes)


def on_scale_of(old: Colours, column: Array) -> Colours | None:
    """Colour more rows of the column that `old` was made from; None if they have a category that it lacks."""
    if old.names is None:
        return by_values(old.key, old.title, column) if column.dtype.kind in "iuf" else None
    given, known = parse_labels(column, len(column), "color_by"), {name: code for code, name in enumerate(old.names)}
    distinct, inverse = np.unique(given.values[~given.missing], return_inverse=True)
    other = _MOST_CATEGORIES if len(old.names) > _MOST_CATEGORIES else None
    found = [known.get(name, other) for name in _names(distinct)]
    if None in found:
        return None
    codes = np.full(len(column), -1)
    codes[~given.missing] = np.array(found, int)[inverse]
    return old.with_cells(codes)


def _names(categories: Array) -> list[str]:
    return [f"{value:g}" if categories.dtype.kind == "f" else str(value) for value in categories]
