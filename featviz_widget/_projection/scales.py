"""The scale of each column: unmoved by wild cells, and one for all the columns that share a unit.

Columns in different units, such as age and income, are each divided by their standard deviation. Columns that share a
unit are all divided by one number, so a column that sets groups far apart keeps its weight. They are taken to share
one when there are three continuous columns or more, and three quarters of them spread alike, to a factor of two, once
the gaps between groups are closed.
"""

import numpy as np

from .._arrays import Array, Features, dense
from .._storage.blocks import reduced

_WILD = 30  # in reaches
_GAP = 0.2  # in standard deviations: an empty stretch this wide parts two modes


def reach(values: Array) -> tuple[Array, Array]:
    """Each column's median, and the distance that covers nine tenths of the cells that differ from it."""
    columns, counts = np.arange(values.shape[1]), np.count_nonzero(values == values, axis=0)
    median = np.sort(values, axis=0)[(counts - 1) // 2, columns]
    distances = np.sort(np.abs(values - median), axis=0)
    same = np.count_nonzero(distances == 0, axis=0)
    return median, distances[np.minimum(same + (counts - same - 1).clip(0) * 9 // 10, counts - 1), columns]


def column_scales(features: Features, some: Array) -> tuple[Array, Array]:
    """The centre and the scale of each column, given a sample of the rows."""
    median, unit = reach(some)
    bound, unit = np.where(unit > 0, _WILD, 1e100), np.where(unit > 0, unit, 1)

    def offsets(block: Features) -> Array:
        with np.errstate(over="ignore"):
            return (dense(block) - median) / unit

    def sums(block: Features) -> Array:
        tame = np.abs(cells := offsets(block)) <= bound
        cells[~tame] = 0
        return np.stack([tame.sum(axis=0), cells.sum(axis=0), np.einsum("ij,ij->j", cells, cells)])

    count, total, squares = reduced(sums, features)
    spread = unit * np.sqrt(np.maximum(squares / count - (total / count) ** 2, 0))
    within = [_spread_within_modes(cells[np.abs(cells) <= _WILD]) for cells in offsets(some).T]
    if (shared := _sharing_a_unit(unit * within)).any():
        spread[shared] = np.median(spread[shared])
    return median + unit * total / count, np.where(spread > 0, spread, 1)


def _spread_within_modes(cells: Array) -> float:
    """The standard deviation that is left once the gaps between groups are closed: none, for flags and codes."""
    cells = np.sort(cells)
    starts = np.diff(cells, prepend=-np.inf) > _GAP * cells.std()
    modes = starts.cumsum() - 1
    cells = cells - cells[starts][modes]
    return float(np.std(cells - (np.bincount(modes, cells) / np.bincount(modes))[modes]))


def _sharing_a_unit(spreads: Array) -> Array:
    """Where most columns vary alike within their modes, one that varies more between them tells groups apart."""
    if (measured := spreads > 0).sum() < 3:  # two may be alike by chance
        return np.zeros_like(measured)
    octaves = np.full(len(spreads), np.inf)
    octaves[measured] = np.log2(spreads[measured])
    octaves = np.abs(octaves - np.quantile(octaves[measured], 0.5, method="lower"))
    return (octaves <= 2) & (np.mean(octaves[measured] <= 1) >= 0.75)
