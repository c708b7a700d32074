"""Dividing the plane among the predicted classes, and holding each row in its own part."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from ..._arrays import Array, Positions, spans
from ..space import sample
from .forces import easing, pairs
from .graph import Graph

_MOST_FITTED = 128  # cells. More stay a Voronoi diagram
_BLOCK = 8192  # rows
_MOST_RARE = 16  # small clusters with no neighbour outside them, which get a cell too


@dataclass(frozen=True)
class PowerDiagram:
    """A power diagram: at place p the cell with the highest `slopes @ p + offsets` wins, and the first wins a tie."""

    classes: Array
    slopes: Array
    offsets: Array

    def classes_at(self, coords: Array) -> Array:
        """The class whose region holds each of some (N, 2) places."""
        blocks = spans(len(coords), 1 + (1 << 17) // len(self.offsets))
        winners = [(coords[span] @ self.slopes.T + self.offsets).argmax(axis=1) for span in blocks]
        return self.classes[np.concatenate(winners)]


def _groups(labels: Array) -> list[Positions]:
    return np.split(np.argsort(labels, kind="stable"), np.bincount(labels).cumsum()[:-1])


def _parts(places: Array, classes: Array, graph: Graph) -> Array:
    """Number the sets of rows that short edges within a class join."""
    (k, count), reach = graph.neighbours.shape, places.std() / 8
    ends, own = np.empty((count, k), np.int32), np.arange(count, dtype=np.int32)
    for rank, others in enumerate(graph.neighbours):  # any other edge leads back to its own row
        ends[:, rank] = np.where((np.abs(places[others] - places) < reach) & (classes[others] == classes), others, own)
    links = sparse.csr_matrix((np.ones(ends.size), ends.ravel(), np.arange(0, ends.size + 1, k)), (count, count))
    return connected_components(links, directed=False)[1]


def _islands(places: Array, classes: Array, graph: Graph) -> Array:
    """Number the large, separate clusters of each class, and at least one of each; other rows get -1."""
    parts = _parts(places, classes, graph)
    sizes, owners = np.bincount(parts), classes[np.unique(parts, return_index=True)[1]]
    kept = sizes >= np.maximum(np.bincount(classes)[owners] / 12, 15)
    leaving = np.bincount(parts, (graph.weights * (parts[graph.neighbours] != parts)).sum(axis=0))
    kept[np.flatnonzero(~kept & (leaving == 0) & (sizes > 10))[:_MOST_RARE]] = True
    by_size = np.argsort(-sizes, kind="stable")
    kept[by_size[np.unique(owners[by_size], return_index=True)[1]]] = True
    return np.where(kept, kept.cumsum() - 1, -1)[parts]


def _spaced(sites: Array, gap: float) -> Array:
    """Push sites apart until each has room for a cell."""
    sites = sites + 1e-2 * gap * np.exp(2.4j * np.arange(len(sites)))
    for _ in range(50):
        first, second = KDTree(pairs(sites)).query_pairs(0.9 * gap, output_type="ndarray").T
        if not len(first):
            break
        offsets = sites[first] - sites[second]
        pushes = offsets * (gap / np.abs(offsets) - 1) / 2
        np.add.at(sites, first, pushes)
        np.subtract.at(sites, second, pushes)
    return sites


def _softmax(places: Array, cells: Array, start: Array) -> Array:
    """The (C, 3) weights of a softmax that tells each place's cell, kept near the start."""
    inputs, sizes = np.vstack([places.real, places.imag, np.ones(len(places))]), np.bincount(cells)
    weights, columns = sizes[cells] ** -0.5 / np.sqrt(sizes).sum(), np.arange(len(places))

    def loss(change: Array) -> tuple[float, Array]:
        logits = (start + change.reshape(-1, 3)) @ inputs
        chances = np.exp(np.maximum(logits - logits.max(axis=0), -30), dtype=np.float32)
        chances /= chances.sum(axis=0)
        # The floor keeps a row deep in another class from dragging the border.
        own = chances[cells, columns]
        chances[cells, columns] -= 1
        slope = (chances * (weights * own / (own + 0.02))) @ inputs.T
        return 1e-5 * change @ change - weights @ np.log(own + 0.02), 2e-5 * change + slope.ravel()

    change = minimize(loss, np.zeros(start.size), jac=True, method="L-BFGS-B", options={"maxiter": 20}).x
    return start + change.reshape(-1, 3)


class Regions:
    """Convex cells fitted round the classes. Each holds an anchor, towards which its stray rows are drawn."""

    def __init__(self, places: Array, classes: Array, graph: Graph) -> None:
        islands, size = _islands(places, classes, graph), float(places.std())
        members = _groups(islands + 1)[1:]
        self.classes = classes[[rows[0] for rows in members]]
        sites = np.array([places[rows].mean() for rows in members], complex)
        gap = size * min(0.2, 1.2 / np.sqrt(len(sites)))
        self.anchors = _spaced(sites, gap)
        strays = np.flatnonzero(islands < 0)
        for rows, cells in zip(_groups(classes[strays]), _groups(self.classes), strict=False):
            islands[strays[rows]] = cells[np.abs(places[strays[rows], None] - sites[cells]).argmin(axis=1)]
        self._homes = islands
        self._blocks = [
            (cell, rows[span]) for cell, rows in enumerate(_groups(islands)) for span in spans(len(rows), _BLOCK)
        ]
        self.slopes, self.offsets = self.anchors, np.abs(self.anchors) ** 2 / -2
        if 1 < len(sites) <= _MOST_FITTED:
            self._fit(places, size, gap)

    def _fit(self, places: Array, size: float, gap: float) -> None:
        """Turn and shift the borders to suit the clusters' shapes, as far as leaves room round every anchor."""
        cells, some = np.arange(len(self.anchors)), sample(np.arange(len(places)), 2000)
        voronoi = np.column_stack([pairs(self.slopes) / size, self.offsets / size**2]) * 3 * len(cells)
        fitted = _softmax(np.append(places[some], self.anchors) / size, np.append(self._homes[some], cells), voronoi)
        for share in (1, 0.75, 0.5, 0.25, 0):
            x, y, self.offsets = (voronoi + share * (fitted - voronoi)).T
            self.slopes = (x + 1j * y) / size
            if self._walls(cells[:, None], cells)[1].min() > gap / 4:
                break

    def _walls(self, own: Array, rivals: Array) -> tuple[Array, Array]:
        """The conjugate of the outward normal of the border with each rival, and its distance from the anchor."""
        normals = np.conj(self.slopes[rivals] - self.slopes[own])
        lead = self.offsets[own] - self.offsets[rivals] - (normals * self.anchors[own]).real
        lengths = np.abs(normals) + (own == rivals)
        return normals / lengths, np.where(own == rivals, np.inf, lead / lengths)

    def cells(self, codes: Array, scale: float) -> PowerDiagram:
        """The diagram with these codes for its classes, for places multiplied by `scale`."""
        return PowerDiagram(codes[self.classes], pairs(self.slopes) / scale, self.offsets)

    def confine(self, places: Array, padding: Array) -> Array:
        """The places, each moved towards its anchor until it is `padding` inside its cell, or as far as has room."""
        places, cells = places.copy(), np.arange(len(self.anchors))
        for cell, rows in self._blocks:
            normals, rooms = self._walls(cells[cell], cells)
            offsets = places[rows] - self.anchors[cell]
            near = rooms < (np.abs(offsets) + padding[rows]).max(initial=0)
            normals, rooms = normals[near, None], rooms[near, None]
            reach = ((normals * offsets).real / np.maximum(rooms - padding[rows], rooms / 2)).max(axis=0, initial=0)
            places[rows] = self.anchors[cell] + offsets * easing(reach, 0.85, 1)
        return places
