"""A model's prediction on a fine grid, from few calls: start coarse, and halve only the cells where it changes."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from scipy import ndimage

from ..._arrays import Array, Mask, extent
from ..._data.limits import Limits

Predict: TypeAlias = Callable[[Array], Array]
"""A function from (M, 2) places to class codes, which are integers, or to values."""

_COARSE_CELLS = 128
_VALUE_TOLERANCE = 1 / 256  # of the range of the values: one step of the colour scale


def coarse_cells(resolution: int) -> tuple[int, int]:
    """The cells a side to start from, and how often to halve them to reach at least `resolution`."""
    halvings = max(0, int(np.ceil(np.log2(resolution / _COARSE_CELLS))))
    return -(-resolution // 2**halvings), halvings


def nodes(window: Limits, cells: int, which: Array | None = None) -> Array:
    """The places of a grid's nodes, row by row from the bottom left."""
    up, across = np.divmod(np.arange((cells + 1) ** 2) if which is None else which, cells + 1)
    (x0, x1), (y0, y1) = window
    return np.column_stack([x0 + (x1 - x0) * (across / cells), y0 + (y1 - y0) * (up / cells)])


def refined(predict: Predict, window: Limits, coarse: Array, halvings: int, places: Array, known: Array) -> Array:
    """The `coarse` grid, halved that many times.

    `known` is the prediction at the rows' `places`. A cell that contradicts a row in it is halved too, so that
    an island round one row is not lost between the coarse nodes.
    """
    low, high = np.transpose(window)
    shares = (places - low) / (high - low)
    inside = ((shares >= 0) & (shares < 1)).all(axis=1)
    shares, known = shares[inside], known[inside]
    is_value = coarse.dtype.kind == "f"
    tolerance = _VALUE_TOLERANCE * float(np.ptp(extent(coarse.ravel()))) if is_value else 0

    grid = coarse if is_value else coarse.astype(np.int16 if coarse.max() < 1 << 15 else np.int32)
    for halving in range(halvings):
        cells = len(grid) - 1
        across, up = (shares * cells).astype(np.intp).T
        if is_value:
            unsure, near = _bent(grid, tolerance), ndimage.map_coordinates(grid, shares.T[::-1] * cells, order=1)
        else:
            unsure, near = _mixed(grid), grid[up, across]
        contradicted = np.abs(near - known) > tolerance
        unsure[up[contradicted], across[contradicted]] = True
        grid = _doubled(grid, is_value)
        asked = np.zeros(grid.shape, bool)
        # While cells are large, a thin tip can reach into a neighbour without touching its corners.
        asked[1::2, 1::2] = _grown(unsure) if halving < halvings - 1 else unsure
        asked = _grown(asked)
        asked[::2, ::2] = False
        if len(which := np.flatnonzero(asked)):
            grid.flat[which] = predict(nodes(window, 2 * cells, which))
    return grid


def _mixed(grid: Array) -> Mask:
    corner = grid[:-1, :-1]
    return (corner != grid[1:, :-1]) | (corner != grid[:-1, 1:]) | (corner != grid[1:, 1:])


def _bent(grid: Array, tolerance: float) -> Mask:
    """The cells at whose corners the values curve or jump, so that interpolating would be wrong."""
    bent = np.zeros(grid.shape, bool)
    bent[1:-1] |= np.abs(np.diff(grid, 2, axis=0)) > 2 * tolerance
    bent[:, 1:-1] |= np.abs(np.diff(grid, 2, axis=1)) > 2 * tolerance
    return bent[:-1, :-1] | bent[1:, :-1] | bent[:-1, 1:] | bent[1:, 1:] | _mixed(np.isnan(grid))


def _grown(mask: Mask) -> Mask:
    """Grow a mask by each cell's eight neighbours. This is ten times as fast as scipy's dilation."""
    wide = np.pad(mask, 1)
    wide = wide[:-2] | wide[1:-1] | wide[2:]
    return wide[:, :-2] | wide[:, 1:-1] | wide[:, 2:]


def _doubled(grid: Array, interpolate: bool) -> Array:
    fine = np.empty((2 * len(grid) - 1,) * 2, grid.dtype)
    fine[::2, ::2], fine[::2, 1::2] = grid, grid[:, :-1]
    fine[1::2] = fine[:-1:2]
    if interpolate:
        fine[1::2] = (fine[:-1:2] + fine[2::2]) / 2
        fine[:, 1::2] = (fine[:, :-1:2] + fine[:, 2::2]) / 2
    return fine
