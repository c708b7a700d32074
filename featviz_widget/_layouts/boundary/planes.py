"""A plane through a model's input space: where rows fall on it, and which input each place on it stands for."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np
from sklearn.decomposition import PCA

from ..._arrays import Array, Mask, extent, finite_rows, listed
from ..._data.columns import MOST_LEVELS, Columns
from ..._data.limits import Limits
from ..._errors import InputError

Chosen: TypeAlias = tuple[int, int] | None
"""Two columns' numbers, or None for the first two principal components."""

_DOMINANT = 0.99
_JITTER = 0.3  # rows of one level are spread this far either side of it


@dataclass(frozen=True)
class Plane:
    """The place (x, y) stands for the input `origin + (x, y) @ directions`."""

    origin: Array
    directions: Array  # (2, D)
    coords: Array  # (N, 2); NaN for a row with a gap
    locate: Callable[[Array, int], Array]  # the coords of any rows, from their values and the first one's number
    titles: list[str]
    levels: list[list[str] | None]  # the names along an axis that is categorical
    whole: bool  # the plane holds every row, so nothing is held fixed
    remark: str = ""  # for the caption
    reach: tuple[float, ...] = (0, 0)  # how far the band of a code extends beyond its value, on each axis

    def lift(self, places: Array) -> Array:
        return self.origin + self.snapped(places) @ self.directions

    def snapped(self, places: Array) -> Array:
        """On a categorical axis, a place stands for the nearest level."""
        places = places.astype(np.float64)
        for axis, names in enumerate(self.levels):
            if names is not None:
                places[:, axis] = places[:, axis].round().clip(0, len(names) - 1)
        return places

    def window(self, coords: Array, padding: float) -> Limits:
        """What holds those coordinates, with a margin of that share of each axis's range."""
        ends = []
        for column, names, reach in zip(coords.T, self.levels, self.reach, strict=True):
            low, high = extent(column)
            size = max(abs(low), abs(high))
            # A component with no variance still holds the rounding of the other.
            is_flat = high - low <= 1e-13 * (size if np.count_nonzero(self.directions) <= 2 else np.nanmax(abs(coords)))
            margin = max(size * 0.1, 1.0) if is_flat else max((high - low) * padding, reach)
            ends.append((-0.5, len(names) - 0.5) if names else (low - margin, high + margin))
        return ends[0], ends[1]

    def through(self, columns: Columns, row: int, keeps_gaps: bool) -> "Plane":
        """The parallel plane that holds a row. Its gaps take this plane's own values, unless the model takes gaps."""
        values, place = columns.values[row], self.snapped(np.nan_to_num(self.coords[[row]]))[0]
        is_level = np.isin(np.arange(len(values)), list(columns.levels))  # where a gap is a level new to the view
        filled = np.isnan(values) & (self.directions.any(axis=0) | is_level | (not keeps_gaps))
        origin = np.where(filled, self.origin, values) - place @ self.directions
        if np.count_nonzero(self.directions) <= 2:  # two named columns, which the row's own values must not shift
            origin[self.directions.any(axis=0)] = 0
        remark = " Its gaps hold typical values." if (filled & ~self.directions.any(axis=0)).any() else ""
        return replace(self, origin=origin, remark=self.remark + remark)


def parse_plane(plane: Any, names: Mapping[int, Any]) -> tuple[int, int]:
    """Two columns' numbers, from their names or numbers."""
    if isinstance(plane, str) or not hasattr(plane, "__len__") or len(plane) != 2:
        raise InputError(f"plane must be two columns of X, or None for principal components, not {plane!r}.")
    known, numbers = list(names.values()), []
    for name in plane:
        if name not in known and not (isinstance(name, Integral) and int(name) in names):
            raise InputError(f"X has no column {name!r}. Its columns are {listed(known, 12)}.")
        numbers.append(list(names)[known.index(name)] if name in known else int(name))
    if numbers[0] == numbers[1]:
        raise InputError(f"plane must be two different columns, not {plane!r}.")
    return numbers[0], numbers[1]


def chosen_plane(plane: Any, columns: Columns) -> Chosen:
    if plane is None:
        return (0, len(columns.names) - 1) if len(columns.names) <= 2 else None
    return parse_plane(plane, dict(enumerate(columns.names)))


def build_plane(columns: Columns, chosen: Chosen, training: Mask, standardize: bool, keeps_gaps: bool = False) -> Plane:
    """With `keeps_gaps`, a row that lacks a value still has a place among principal components."""
    if chosen is None:
        return _principal(columns, training, standardize, keeps_gaps)
    origin, directions = columns.typical(training), np.zeros((2, len(columns.names)))
    origin[list(chosen)], directions[[0, 1], chosen] = 0, 1
    titles = [columns.title(number) for number in chosen]
    levels = [columns.levels[number].names if number in columns.levels else None for number in chosen]
    if chosen[0] == chosen[1]:  # the only column
        directions[1], titles[1], levels[1] = 0, "rows, spread at random", [""]
    for axis, names in enumerate(levels):
        if names and len(names) > MOST_LEVELS:
            raise InputError(
                f"{titles[axis]} is not numeric and has {len(names):,} values, but an axis holds {MOST_LEVELS}. "
                "Choose other columns with plane=, or use explore()."
            )
    gaps = (np.diff(columns.codes.get(number, [])) for number in chosen)
    reach = tuple(float(gap.min() / 2) if len(gap) else 0.0 for gap in gaps)
    locate, whole = partial(_on_columns, chosen, levels), len(columns.names) <= 2
    return Plane(origin, directions, locate(columns.values, 0), locate, titles, levels, whole, reach=reach)


def _on_columns(chosen: tuple[int, int], levels: list[list[str] | None], values: Array, start: int) -> Array:
    coords = values[:, chosen].astype(np.float64)
    if chosen[0] == chosen[1]:
        coords[:, 1] = 0
    for axis, names in enumerate(levels):
        if names:  # a row has the same jitter whenever it came
            random = np.random.Generator(np.random.PCG64(axis).advance(start))
            coords[:, axis] += random.uniform(-_JITTER, _JITTER, len(coords))
    coords[~finite_rows(coords)] = np.nan
    return coords


def _on_components(numeric: Array, mean: Array, axes: Array, keeps_gaps: bool, values: Array, _: int) -> Array:
    centred = values[:, numeric] - mean
    if keeps_gaps:
        centred[np.isnan(centred)] = 0
    return centred @ axes


def _principal(columns: Columns, training: Mask, standardize: bool, keeps_gaps: bool) -> Plane:
    numeric = columns.numeric
    values = columns.values[:, numeric]
    fitted = values[training & finite_rows(values)].astype(np.float64)
    if min(fitted.shape) < 2:
        raise InputError(
            "Principal components need two numeric columns and two training rows without gaps. "
            "Choose two columns with plane=, or use explore()."
        )
    spread = fitted.std(axis=0)
    scale = np.where(spread > 0, spread, 1) if standardize else np.ones(len(numeric))
    mean = fitted.mean(axis=0)
    with np.errstate(invalid="ignore"):  # when every column is constant
        pca = PCA(2, random_state=0).fit((fitted - mean) / scale)
    origin, directions = columns.typical(training), np.zeros((2, len(columns.names)))
    origin[numeric], directions[:, numeric] = mean, pca.components_ * scale
    shares = np.nan_to_num(pca.explained_variance_ratio_)
    titles = [f"principal component {number} ({share:.0%} of the variance)" for number, share in enumerate(shares, 1)]
    remark = " A missing value is placed at its column's mean." if keeps_gaps and np.isnan(values).any() else ""
    if not standardize and spread.max() ** 2 > _DOMINANT * (spread**2).sum():
        remark += f" Nearly all the variance is in {columns.title(numeric[spread.argmax()])}: try standardize=True."
    locate = partial(_on_components, numeric, mean, (pca.components_ / scale).T, keeps_gaps)
    return Plane(origin, directions, locate(columns.values, 0), locate, titles, [None, None], False, remark)
