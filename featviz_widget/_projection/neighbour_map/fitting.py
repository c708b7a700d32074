"""Making a map: arrange the rows, fit regions round their classes, and let the rows settle inside those."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from ..._arrays import Array, Mask, Positions
from ..._storage.threads import one_thread
from ..neighbour_graph import NeighbourGraph
from ..space import sample
from .arranging import Ties, arrange, sketch
from .cells import PowerDiagram, Regions
from .fidelity import Probes
from .forces import pairs, relax, spread
from .graph import Graph

_HEIGHT = 4  # the standard deviation of the coordinates' y
_HEAP = 0.03 * _HEIGHT  # the radius of the largest heap of copies
_TANGLED = 0.25  # with a larger share of rows astray, as before training, the classes first get time to part


@dataclass(frozen=True)
class NeighbourMap:
    """Where each row is drawn, the regions behind the rows, and how true that is."""

    coords: Array
    cells: PowerDiagram | None
    fidelity: dict[str, float]  # with "moved", the share of the rows that was moved into its region
    ties: Ties | None = None


@one_thread()  # the products are small, and a different last bit would grow into a different map
def fit_map(
    source: NeighbourGraph,
    drawn: Mask,
    predicted: Array | None = None,
    margins: Array | None = None,
    start: Array | None = None,
    ties: Ties | None = None,
) -> NeighbourMap:
    """Map the drawn rows. With `predicted` classes the map has regions, and with `start` it drifts from that map.

    With that map's `ties` too, many rows need no new search for their neighbours.
    """
    if not drawn.any():
        return NeighbourMap(np.full((len(drawn), 2), np.nan, np.float32), None, {})
    # Copies would push each other apart, and be all of each other's neighbours. So the first stands for them.
    originals = source.originals(drawn, predicted)
    is_first = originals == np.arange(len(drawn))
    found = _fitted(source, drawn & is_first, predicted, margins, start, ties)
    if len(copies := np.flatnonzero(~is_first)):
        found.coords[copies] = _heaped(found, copies, originals[copies])
    return found


@one_thread()
def coarse_map(source: NeighbourGraph, drawn: Mask) -> Array:
    """Coordinates that show the clusters of many rows, before any row's neighbours are known."""
    coords = np.full((len(drawn), 2), np.nan, np.float32)
    rows, places = sketch(source, np.flatnonzero(drawn))
    coords[rows] = pairs(places) * (_HEIGHT / spread(len(rows)))
    return coords


def _heaped(found: NeighbourMap, copies: Positions, originals: Positions) -> Array:
    """Places in a small spiral round the originals, and in the same regions."""
    ranks = pd.Series(copies).groupby(originals).cumcount().to_numpy() + 1
    centres = found.coords[originals]
    places = (centres + pairs(_HEAP * np.sqrt(ranks / (ranks + 100)) * np.exp(2.4j * ranks))).astype(np.float32)
    if cells := found.cells:
        return np.where((cells.classes_at(places) == cells.classes_at(centres))[:, None], places, centres)
    return places


def _fitted(
    source: NeighbourGraph,
    drawn: Mask,
    predicted: Array | None,
    margins: Array | None,
    start: Array | None,
    ties: Ties | None,
) -> NeighbourMap:
    coords = np.full((len(drawn), 2), np.nan, np.float32)
    codes = np.zeros(0) if predicted is None else np.unique(predicted[drawn])
    probes = Probes.of(source.space, np.flatnonzero(drawn))
    rough = arrange(source, probes, start, ties)
    rows, graph, places, steps = rough.rows, rough.graph, rough.places, np.ones(rough.steps)
    scale, ties = _HEIGHT / spread(len(rows)), Ties(rows, graph.neighbours, graph.lengths)
    if predicted is None:
        coords[rows] = pairs(relax(places, graph, steps)) * scale
        return NeighbourMap(coords, None, probes.fidelity(coords) | {"moved": 0.0}, ties)
    classes = np.searchsorted(codes, predicted[rows])
    padding = spread(len(rows)) * _padding(rows, margins)
    regions, places, moved = _divided(places, classes, graph, padding)
    crossing = classes[graph.neighbours] != classes
    graph.weights[crossing] /= 4  # or rows would be pressed against the borders
    if moved > _TANGLED:
        graph.weights[crossing] /= 8
        regions, places, _ = _divided(relax(places, graph, np.geomspace(2, 1, len(steps))), classes, graph, padding)
    confine, cells = partial(regions.confine, padding=padding), regions.cells(codes, scale)
    coords[rows] = pairs(confine(relax(places, graph, steps, confine))) * scale
    if (cells.classes_at(coords[rows]) != predicted[rows]).any():
        raise RuntimeError("The map could not hold every row in its class's region. Pass regions=False.")
    return NeighbourMap(coords, cells, probes.fidelity(coords) | {"moved": moved}, ties)


def _divided(places: Array, classes: Array, graph: Graph, padding: Array) -> tuple[Regions, Array, float]:
    """Regions round the classes, the places once they are all inside, and the share that was not."""
    regions = Regions(places, classes, graph)
    strays = regions.cells(np.arange(classes.max() + 1), 1).classes_at(pairs(places)) != classes
    return regions, regions.confine(_rejoined(places, strays, classes, graph), padding), float(strays.mean())


def _padding(rows: Positions, margins: Array | None) -> Array:
    """How far each row stays from a border: more for a surer one, and unevenly, so that no line of rows forms."""
    sureness = 0 if margins is None else np.searchsorted(np.sort(margins[sample(rows, 64)]), margins[rows]) / 64
    return (0.035 + 0.06 * sureness + 0.06 * (rows * 0.618034 % 1) ** 2).astype(np.float32)


def _rejoined(places: Array, strays: Mask, classes: Array, graph: Graph) -> Array:
    """Put each stray row beside a neighbour of its class that is in its region, or strays would line the borders."""
    places, strays = places.copy(), strays.copy()
    for _ in range(4):
        rows = np.flatnonzero(strays)
        neighbours = graph.neighbours[:, rows]
        ties = graph.weights[:, rows] * ((classes[neighbours] == classes[rows]) & ~strays[neighbours])
        tied = ties.max(axis=0) > 0.02  # a far row has no such tie, and stays apart
        hosts = neighbours[ties.argmax(axis=0), np.arange(len(rows))][tied]
        places[rows[tied]], strays[rows[tied]] = places[hosts] + 0.2 * np.exp(2.4j * rows[tied]), False
    return places
