"""The forces of t-SNE in a plane of fixed size. A place is a complex number, and the push's range is the unit."""

from collections.abc import Callable

import numpy as np
from scipy import fft

from ..._arrays import Array, spans
from ..._storage.threads import in_threads
from .graph import Graph

_ASPECT = 1.35
_RIM, _REACH = 2.1, 2.7  # in standard deviations from the middle: where rows are held back, and where they stop
_SOFTNESS = 3.5  # the grid blurs the push at close range, and rows would clump unless the pull were as soft
_RATE, _MOMENTUM = 5, 0.85
_BLOCK, _MANY = 8192, 50_000  # rows


def pairs(places: Array) -> Array:
    """Places as rows of x and y."""
    return np.column_stack([places.real, places.imag])


def spread(count: int) -> float:
    """The standard deviation of the places' height."""
    return min(0.55 * (count + 100) ** 0.4, 70)


def easing(lengths: Array, knee: float, limit: float) -> Array:
    """Factors that leave lengths up to the knee alone, and bring any longer one smoothly under the limit."""
    factors, long = np.ones_like(lengths), np.flatnonzero(lengths > knee)
    factors[long] = (knee + (limit - knee) * np.tanh((lengths[long] - knee) / (limit - knee))) / lengths[long]
    return factors


def standardised(places: Array) -> Array:
    """The places, centred and stretched to the plane's size."""
    places = (places - places.mean()).astype(np.complex64, copy=False)
    for axis in places.real, places.imag:
        axis /= max(float(np.einsum("i,i", axis, axis) / len(axis)) ** 0.5, 1e-20)
    # Without a rim, a cluster with no ties would fly off and leave the rest a speck.
    places *= easing(np.abs(places), _RIM, _REACH) * spread(len(places))
    places.real *= _ASPECT
    return places


class Repulsion:
    """The push of all rows on each, as a convolution on a grid."""

    def __init__(self, count: int) -> None:
        height = spread(count)
        self._pitch = min(1, height / 16)  # on a coarser grid, a few rows would draw together into beads
        # The push fades with the cube of the distance, so a narrow border is enough to keep it from wrapping round.
        self._shape = [
            fft.next_fast_len(int(2.15 * _REACH * size / self._pitch)) for size in (height, _ASPECT * height)
        ]
        y, x = (fft.fftfreq(size, 1 / size).astype(np.float32) * self._pitch for size in self._shape)
        offsets = x + 1j * y[:, None]
        kernel = 1 / (1 + np.abs(offsets) ** 2)
        self._similarity, self._push = fft.fft2(kernel).real / kernel.size, fft.fft2(offsets * kernel**2)

    def __call__(self, places: Array) -> Array:
        rows, columns = self._shape
        density, push = np.zeros(rows * columns, np.float32), np.zeros_like(places)
        blocks = [(span, *self._corners(places[span])) for span in spans(len(places), 4 * _BLOCK)]
        for _, nodes, corners in blocks:
            for shift, share in corners:
                np.add.at(density[shift:], nodes, share)
        spectrum = fft.fft2(density.reshape(rows, columns))
        total = float(np.sum(np.abs(spectrum) ** 2 * self._similarity))
        field = fft.ifft2(spectrum * self._push, overwrite_x=True).ravel()
        for span, nodes, corners in blocks:
            for shift, share in corners:
                push[span] += field[shift:].take(nodes, mode="wrap") * share
        return push * (2 * len(places) / total)

    def _corners(self, places: Array) -> tuple[Array, list[tuple[int, Array]]]:
        """The grid's node below and left of each place, and for the four round it their offset and share."""
        rows, columns = self._shape
        x = (places.real / self._pitch + columns // 2).clip(0, columns - 1.01)
        y = (places.imag / self._pitch + rows // 2).clip(0, rows - 1.01)
        left, low = np.floor(x), np.floor(y)
        nodes, x, y = (low * columns + left).astype(np.intp), x - left, y - low
        return nodes, [(0, (1 - x) * (1 - y)), (1, x * (1 - y)), (columns, (1 - x) * y), (columns + 1, x * y)]


def attraction(places: Array, graph: Graph, rows: slice) -> Array:
    """The pull of some rows' edges on both their ends."""
    pull = np.zeros_like(places)
    for start in range(rows.start, rows.stop, _BLOCK):
        span = slice(start, min(start + _BLOCK, rows.stop))
        neighbours = graph.neighbours[:, span].astype(np.intp, copy=False)
        offsets = places.take(neighbours, mode="wrap")  # the mode skips a check, and is twice as fast
        offsets -= places[span]
        offsets *= graph.weights[:, span] / (_SOFTNESS + np.abs(offsets) ** 2)
        pull[span] += offsets.sum(axis=0)
        np.subtract.at(pull, neighbours.ravel(), offsets.ravel())
    return pull


def _force(places: Array, graph: Graph, repulsion: Repulsion, push: float) -> Array:
    """For many rows the push and three parts of the pull, which take about as long as each other, share the threads."""
    count = len(places)
    if count < _MANY:
        return attraction(places, graph, slice(0, count)) + repulsion(places) * push
    parts = [None, *spans(count, count // 3 + 1)]
    force, *others = in_threads(
        lambda rows: attraction(places, graph, rows) if rows else repulsion(places) * push, parts
    )
    for other in others:
        force += other
    return force


def relax(places: Array, graph: Graph, exaggerations: Array, confine: Callable[[Array], Array] | None = None) -> Array:
    """Take a step for each of the factors on the attraction, and confine the places after every fourth."""
    repulsion, velocity = Repulsion(len(places)), np.zeros_like(places)
    degrees = graph.weights.sum(axis=0)
    np.add.at(degrees, graph.neighbours.ravel(), graph.weights.ravel())
    strength = 1.8 * max(1, len(places) / 5000) ** 0.13  # or the clusters of many rows would swell until they touch
    rates = _RATE / (degrees + 0.1)
    for span in spans(len(exaggerations), 1, "Arranging the map", "steps"):
        force = _force(places, graph, repulsion, float(1 / exaggerations[span.start] / strength))
        velocity *= _MOMENTUM
        velocity += rates * force
        places = standardised(places + velocity)
        if confine and span.start % 4 == 3:
            free, places = places, confine(places)
            velocity += (places - free) / 4
    return places
