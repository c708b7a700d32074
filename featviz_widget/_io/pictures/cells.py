"""A map's regions as shapes. js/geometry/cells.ts cuts the same ones."""

from itertools import product

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PathCollection
from matplotlib.path import Path

from ..._arrays import Array
from ..._data.limits import Limits
from ..._layouts.backgrounds import Cells
from .boundaries import clip_polygon
from .palette import PAPER
from .scene import Scene


def cell_polygons(cells: Cells, limits: Limits) -> dict[int, Array]:
    """The vertices of each cell that is in view, by its number."""
    polygons = {}
    for cell in range(len(cells.classes)):
        polygon = np.array(list(product(*limits)))[[0, 1, 3, 2]]
        slopes, offsets = cells.slopes[cell] - cells.slopes, cells.offsets[cell] - cells.offsets
        # The rival that cuts deepest goes first, so that most need no cut at all.
        while len(polygon) > 2 and (leads := polygon @ slopes.T + offsets).min() < 0:
            rival = leads.min(axis=0).argmin()
            polygon, slopes[rival], offsets[rival] = clip_polygon(polygon, leads[:, rival]), 0, 0
        if len(polygon) > 2:
            polygons[cell] = polygon
    return polygons


def draw_cells(ax: Axes, scene: Scene, cells: Cells, polygons: dict[int, Array]) -> None:
    regions, borders = dict[int, list[Array]](), list[Array]()
    for cell, polygon in polygons.items():
        regions.setdefault(code := cells.classes[cell], []).append(np.vstack([polygon, polygon[0]]))
        edges = np.stack([polygon, np.roll(polygon, -1, axis=0)], axis=1)
        scores = edges.mean(axis=1) @ cells.slopes.T + cells.offsets
        scores[:, cell] = -np.inf
        borders += list(edges[cells.classes[scores.argmax(axis=1)] > code])
    # A class's cells are filled as one path, so that no seam shows between them.
    paths = [Path.make_compound_path(*(Path(each, closed=True) for each in region)) for region in regions.values()]
    fills = PathCollection(paths, facecolors=scene.prediction.pale[list(regions)], linewidths=0, zorder=0)
    ax.add_collection(fills, autolim=False)
    ax.add_collection(LineCollection(borders, colors=[tuple(PAPER)], linewidths=0.75, zorder=1), autolim=False)
