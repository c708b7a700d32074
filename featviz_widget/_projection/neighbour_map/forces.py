"""The forces of t-SNE in a plane of fixed size. A place is a complex number, and the kernel's width is the unit."""

from collections.abc import Callable

import numpy as np
from scipy import fft

from ..._arrays import Array, spans
from .graph import Graph

ASPECT = 1.3
_REACH = 2.6  # in standard deviations: no row goes farther from the middle
_MOMENTUM = 0.85
_BLOCK = 8192


def spread(count: int) -> float:
    """The standard deviation of the places' height."""
    return min(0.6 * count**0.4, 100)


def standardised(places: Array) -> Array:
    """The places, centred and stretched to the plane's size."""
    height = spread(len(places))
    places = (places - places.mean()).astype(np.complex64, copy=False)
    for axis, size in [(places.real, ASPECT * height), (places.imag, height)]:
        axis *= size / max(float(np.sqrt(np.mean(axis * axis))), 1e-20)
        np.clip(axis, -_REACH * size, _REACH * size, out=axis)
    return places


class Repulsion:
    """The push of all rows on each, as a convolution on a grid."""

    def __init__(self, count: int) -> None:
        height = spread(count)
        self._pitch = min(1, height / 10)
        # The push fades with the cube of the distance, so a narrow border is enough to keep it from wrapping round.
        self._shape = [fft.next_fast_len(int(2.3 * _REACH * size / self._pitch)) for size in (height, ASPECT * height)]
        y, x = (fft.fftfreq(size, 1 / size) * self._pitch for size in self._shape)
        offsets = x + 1j * y[:, None]
        kernel = 1 / (1 + np.abs(offsets) ** 2)
        self._similarity = (fft.fft2(kernel).real / kernel.size).astype(np.float32)
        self._push = fft.fft2(offsets * kernel**2).astype(np.complex64)

    def __call__(self, places: Array) -> Array:
        rows, columns = self._shape
        x, y = places.real / self._pitch + columns // 2, places.imag / self._pitch + rows // 2
        left, low = np.floor(x).clip(0, columns - 2), np.floor(y).clip(0, rows - 2)
        x, y = (x - left).clip(0, 1), (y - low).clip(0, 1)
        nodes = (low * columns + left).astype(np.intp)
        corners = [(0, (1 - x) * (1 - y)), (1, x * (1 - y)), (columns, (1 - x) * y), (columns + 1, x * y)]
        density = np.zeros(rows * columns, np.float32)
        for shift, share in corners:
            np.add.at(density[shift:], nodes, share)
        spectrum = fft.fft2(density.reshape(rows, columns))
        total = float(np.sum(np.abs(spectrum) ** 2 * self._similarity))
        spectrum *= self._push
        field = fft.ifft2(spectrum, overwrite_x=True).ravel()
        return sum(field[shift:].take(nodes) * share for shift, share in corners) * (2 * len(places) / total)


def attraction(places: Array, graph: Graph) -> Array:
    """The pull on each row along its edges, from both their ends."""
    pull = np.zeros_like(places)
    for span in spans(len(places), _BLOCK):
        neighbours = graph.neighbours[:, span].astype(np.intp)
        offsets = places.take(neighbours, mode="wrap")
        offsets -= places[span]
        offsets *= graph.weights[:, span] / (1 + np.abs(offsets) ** 2)
        pull[span] += offsets.sum(axis=0)
        np.subtract.at(pull, neighbours.ravel(), offsets.ravel())
    return pull


def relax(places: Array, graph: Graph, exaggerations: Array, confine: Callable[[Array], Array] | None = None) -> Array:
    """Take a step for each of the factors on the attraction."""
    repulsion, velocity = Repulsion(len(places)), np.zeros_like(places)
    degrees = graph.weights.sum(axis=0) + np.bincount(graph.neighbours.ravel(), graph.weights.ravel(), len(places))
    rates = (2 / (degrees + 0.05)).astype(np.float32)
    for step in spans(len(exaggerations), 1, "Arranging the map", "steps"):
        force = attraction(places, graph) + repulsion(places) / float(exaggerations[step.start])
        velocity = _MOMENTUM * velocity + rates * force
        places = standardised(places + velocity)
        if confine and step.start % 4 == 3:
            places = confine(places)
    return places
