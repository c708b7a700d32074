"""Placing more rows on a map that stays as it is.

On the map, a row goes among its neighbours of the same prediction. One that is far from them all goes to an empty
part of its region, and a class that was never predicted gets a new band. With regions off, new rows that are more
like each other than like any old one go together to an empty place.
"""

from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree
from sklearn.utils.extmath import row_norms

from .._arrays import Array, Features, Positions, evenly, stacked
from .._models.model_output import ModelOutput
from .._projection.search import nearest
from .._projection.space import Space, measure, principal_coordinates, sample
from .backgrounds import Cells

_POOL = 20_000  # of the map's rows, among which neighbours are sought
_NEIGHBOURS = 5
_PEERS = 4096  # of the new rows, among which groups are sought
_GROUP_SPREAD = 0.015  # of the map's size
_ROOM = 0.06  # of the map's size: how far from every point a far row is put


class Placer:
    """A row goes among its neighbours of the same prediction. One that is far from them all goes to an empty place."""

    def __init__(self, first: ModelOutput, coords: Array, cells: Cells | None) -> None:
        drawn = np.flatnonzero(first.drawn & np.isfinite(coords[:, 0]))
        classes = first.predicted[drawn] if cells else np.zeros(len(drawn), np.int8)
        pool = np.union1d(sample(np.arange(len(drawn)), _POOL), np.unique(classes, return_index=True)[1])
        self._features, self._classes, self._places = first.features[drawn[pool]], classes[pool], coords[drawn[pool]]
        self._space, rows = measure(self._features, np.ones(len(pool), bool), first.origin), np.arange(len(pool))
        gaps = nearest(self._space, sample(rows, 1000), rows, 1)[0] if len(pool) > 1 else np.zeros(1)
        self._far = 2 * np.quantile(gaps, 0.99) + 1e-9  # distances are squared
        self._longest = 3 * row_norms(self._features.astype(np.float64)).max() if self._space.cosine else np.inf
        low, high = np.nanmin(coords, axis=0), np.nanmax(coords, axis=0)
        self._size, self._middle = float(np.max(high - low)) or 1.0, (low + high) / 2
        self._edge, self._first_cells = high[0] + 0.15 * self._size, len(cells.classes) if cells else 0
        ends = zip(low - 0.12 * self._size, high + 0.12 * self._size, strict=True)
        self._grid = np.stack(np.meshgrid(*(np.linspace(*each, 80) for each in ends)), 2).reshape(-1, 2)
        self._room = KDTree(coords[drawn[evenly(len(drawn), 200_000)]]).query(self._grid)[0] / self._size

    def place(self, output: ModelOutput, cells: Cells | None) -> tuple[Array, Cells | None]:
        coords, first = np.full((len(output.drawn), 2), np.nan, np.float32), len(self._classes)
        classes = output.predicted if cells else np.zeros(len(coords), np.int8)
        features: Features = stacked([self._features, output.features])
        space = replace(self._space, features=features)
        for code in np.unique(classes[output.drawn]):
            rows, pool = np.flatnonzero(output.drawn & (classes == code)), np.flatnonzero(self._classes == code)
            if cells and not len(pool):
                cells, home = self._home(cells, int(code))
                coords[rows] = home + self._jitter(len(rows))
                continue
            distances, found = nearest(space, first + rows, np.resize(pool, max(2, len(pool))), _NEIGHBOURS)
            anchors = self._places[found[:, 0]]
            is_long = row_norms(output.features[rows].astype(np.float64)) > self._longest
            is_far = (distances[:, 0] > self._far) | is_long
            places = self._among(distances, found)
            if is_far.any():
                anchors[is_far] = self._apart(anchors[is_far], cells, int(code))
                places[is_far] = anchors[is_far] + self._jitter(int(is_far.sum()))
            if not cells:
                groups = _new_groups(space, first + rows, distances[:, 0], first)
                self._gather(space, first + rows, groups, places, self._places[found[:, 0]])
            places = places.astype(np.float32)
            coords[rows] = np.where((cells.at(places) == code)[:, None], places, anchors) if cells else places
        return coords, cells

    def _gather(self, space: Space, rows: Positions, groups: Array, places: Array, anchors: Array) -> None:
        """Move each group to an empty place of its own, where its rows lie along its two principal axes."""
        room = self._room
        for number in np.unique(groups[groups >= 0]):
            members = np.flatnonzero(groups == number)
            empty = self._grid[room >= min(_ROOM, 0.9 * room.max())]
            home = empty[row_norms(empty - np.median(anchors[members], axis=0)).argmin()]
            room = np.minimum(room, row_norms(self._grid - home) / self._size)
            offsets = np.pad(principal_coordinates(space, rows[members], 2), [(0, 0), (0, 1)])[:, :2]
            offsets = (offsets - offsets.mean(axis=0)) / (offsets.std(axis=0) + 1e-12)
            places[members] = home + _GROUP_SPREAD * self._size * offsets.clip(-2.5, 2.5)

    def _among(self, distances: Array, found: Positions) -> Array:
        """Neighbours that the map has put elsewhere would pull a row into the gap between."""
        places = self._places[found]
        weights = (np.linalg.norm(places - places[:, :1], axis=2) <= _ROOM * self._size) / (distances + 1e-12)
        return np.einsum("ij,ijk->ik", weights / weights.sum(axis=1, keepdims=True), places)

    def _apart(self, anchors: Array, cells: Cells | None, code: int) -> Array:
        inside = cells.at(self._grid.astype(np.float32)) == code if cells else np.ones(len(self._grid), bool)
        if not inside.any():
            return anchors
        empty = self._grid[inside & (self._room >= min(_ROOM, 0.9 * self._room[inside].max()))]
        return empty[KDTree(empty).query(anchors)[1]]

    def _jitter(self, count: int) -> Array:
        return np.random.default_rng(count).uniform(-0.01, 0.01, (count, 2)) * self._size

    def _home(self, cells: Cells, code: int) -> tuple[Cells, Array]:
        """A class that was never predicted before gets a band beyond the map's right edge."""
        added, width = cells.classes[self._first_cells :].tolist(), 0.1 * self._size
        start = self._edge + width * (added.index(code) if code in added else len(added))
        home = np.array([start + width / 2, self._middle[1]])
        if code not in added:
            # The score of the cell that wins there, tilted to be higher right of `start` and lower left of it.
            winner, tilt = (cells.slopes @ home + cells.offsets).argmax(), 10 * np.abs(cells.slopes).max() + 1
            slopes = np.vstack([cells.slopes, cells.slopes[winner] + [tilt, 0]])
            offsets = np.append(cells.offsets, cells.offsets[winner] - tilt * start)
            cells = Cells(np.append(cells.classes, np.int32(code)), slopes, offsets)
        return cells, home


def _new_groups(space: Space, rows: Positions, from_old: Array, old_count: int) -> Array:
    """A number for each group of new rows that are more like each other than like any old one; -1 for the others."""
    peers, none = sample(rows, min(old_count, _PEERS)), np.full(len(rows), -1)
    k = 3 + round(4 * len(peers) / old_count)  # by chance, so many peers are nearer for under one row in a hundred
    if len(peers) <= 2 * k:
        return none
    distances, found = nearest(space, rows, peers, k)
    is_novel, found = distances[:, -1] < from_old, np.searchsorted(rows, found)
    starts, ranks = np.nonzero(is_novel[:, None] & is_novel[found])
    links = sparse.coo_matrix((np.ones(len(starts)), (starts, found[starts, ranks])), (len(rows), len(rows)))
    groups = connected_components(links, directed=False)[1]
    sizes = np.bincount(groups[np.searchsorted(rows, peers)], minlength=len(rows))
    groups = np.where(sizes[groups] > 2 * k, groups, none)
    # A row at the edge of a group follows its nearest peer, if that is nearer than any old row.
    return np.where((groups < 0) & (distances[:, 0] < from_old), groups[found[:, 0]], groups)
