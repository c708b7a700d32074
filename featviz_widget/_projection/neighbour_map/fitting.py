"""The stages of a map: neighbours, a rough arrangement, regions, and a fine arrangement."""

from dataclasses import dataclass

import numpy as np
from scipy.stats import rankdata

from ..._arrays import Array, Features, Mask
from ..search import nearest
from ..space import Space, measure, principal_coordinates
from .cells import Cells, Regions, pairs
from .forces import relax, spread, standardised
from .graph import NEIGHBOURS, Graph, group_means, landmarks, nearby, weighted

_EXACT = 8000  # rows
_AXES = 32
_HEIGHT = 4  # the standard deviation of the coordinates' y


@dataclass(frozen=True)
class NeighbourMap:
    """Where each row is drawn, the regions behind the rows, and the share of them that was moved into its region."""

    coords: Array
    cells: Cells | None
    moved: float


def fit_map(
    features: Features,
    drawn: Mask,
    predicted: Array | None = None,
    margins: Array | None = None,
    start: Array | None = None,
) -> NeighbourMap:
    """Map the drawn rows. With `predicted` classes the map has regions, and with `start` it drifts from that map."""
    rows = np.flatnonzero(drawn)
    count, coords = len(rows), np.full((len(drawn), 2), np.nan, np.float32)
    if not count:
        return NeighbourMap(coords, None, 0.0)
    space = measure(features, drawn)
    points = principal_coordinates(space, rows, 2 if count <= _EXACT else _AXES)
    earlier = None if start is None else np.nan_to_num(start[rows, 0] + 1j * start[rows, 1])
    if count <= _EXACT:
        graph = _exact_graph(Space(features[rows], space.cosine, space.centre, space.scale, space.longest))
        places = _rough(points, graph, earlier)
    else:
        centres = landmarks(points)
        distances, found, homes = nearby(points, centres)
        graph = weighted(distances, found)
        centres, homes = group_means(points, homes), np.unique(homes, return_inverse=True)[1]
        coarse = _exact_graph(Space(centres, False, np.zeros(centres.shape[1]), np.ones(centres.shape[1])))
        means = None if earlier is None else group_means(earlier[:, None], homes)[:, 0]
        places = relax(_jittered(_rough(centres, coarse, means)[homes]), graph, np.full(30, 2))
    steps, scale = np.ones(100 if count <= _EXACT and start is None else 30), _HEIGHT / spread(count)
    if predicted is None:
        coords[rows] = pairs(relax(places, graph, steps)) * scale
        return NeighbourMap(coords, None, 0.0)
    codes, classes = np.unique(predicted[rows], return_inverse=True)
    sureness = 0.5 if margins is None else rankdata(np.nan_to_num(margins[rows])) / count
    padding = spread(count) * (0.03 + 0.1 * sureness) * np.ones(count)
    regions = Regions(places, classes, graph)
    moved = float(np.mean(np.abs(regions.confine(places, 0 * padding) - places) > 1e-3))
    graph = Graph(graph.neighbours, np.where(classes[graph.neighbours] == classes, graph.weights, graph.weights / 5))
    places = relax(regions.confine(places, padding), graph, steps, lambda places: regions.confine(places, padding))
    coords[rows] = pairs(regions.confine(places, padding)) * scale
    return NeighbourMap(coords, Cells(codes[regions.classes], pairs(regions.slopes) / scale, regions.offsets), moved)


def _exact_graph(space: Space) -> Graph:
    rows = np.arange(space.features.shape[0])
    if len(rows) == 1:
        return weighted(np.zeros((1, 1)), rows[:, None])
    return weighted(*nearest(space, rows, rows, NEIGHBOURS))


def _jittered(places: Array) -> Array:
    noise = np.random.default_rng(0).standard_normal(2 * len(places), np.float32).view(np.complex64)
    return standardised(standardised(places) + 0.02 * spread(len(places)) * noise)


def _rough(points: Array, graph: Graph, earlier: Array | None) -> Array:
    if earlier is not None:
        return relax(_jittered(earlier), graph, np.geomspace(4, 1, 50))
    return relax(_jittered(points[:, 0] + 1j * points[:, min(1, points.shape[1] - 1)]), graph, np.geomspace(12, 1, 200))
