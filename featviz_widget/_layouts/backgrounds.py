"""What the model predicts at each place of the plot. The browser draws from these same numbers."""

from dataclasses import dataclass, field
from itertools import product
from typing import TypeAlias

import numpy as np

from .._arrays import Array, Mask, compact, spans
from .._data.limits import Limits

ANOTHER = -1
"""The code of a region where the model predicts some other class, without saying which."""


@dataclass(frozen=True)
class Regions:
    """Each region has a score that is affine in the coordinates, and the highest wins; the first wins a tie."""

    classes: list[int]  # each region's class code
    slopes: list[list[float]]  # a row of three for each region
    offsets: list[float]
    softmax: bool  # the scores are logits, so they give probabilities
    kind: str = field(default="regions", init=False)

    def at(self, coords: Array) -> Array:
        scores = coords @ np.array(self.slopes)[:, : coords.shape[1]].T + self.offsets
        return np.array(self.classes)[scores.argmax(axis=1)]


@dataclass(frozen=True)
class Values:
    """The first coordinate is the predicted value."""

    kind: str = field(default="values", init=False)

    def at(self, coords: Array) -> Array:
        return coords[:, 0].copy()


@dataclass(frozen=True)
class Lanes:
    """The kth class has the lane around y = -k, and is predicted in it where the first coordinate is positive."""

    classes: list[int]
    kind: str = field(default="lanes", init=False)

    def at(self, coords: Array) -> Array:
        lanes = np.round(-coords[:, 1]).clip(-1, len(self.classes)).astype(np.intp)
        return np.where(coords[:, 0] > 0, np.array([*self.classes, ANOTHER])[lanes], ANOTHER)


@dataclass(frozen=True)
class Cells:
    """A map's regions: like `Regions`, but in two dimensions, and a class may have any number of them."""

    classes: Array  # (C,) int32
    slopes: Array  # (C, 2) float64
    offsets: Array  # (C,) float64
    kind: str = field(default="cells", init=False)

    def at(self, coords: Array) -> Array:
        parts = [(coords[span] @ self.slopes.T + self.offsets).argmax(axis=1) for span in spans(len(coords), 4096)]
        return self.classes[np.concatenate([np.zeros(0, np.intp), *parts])]


@dataclass(frozen=True)
class Blank:
    """No prediction anywhere: "blank" where one was wanted, and "plain" where none is claimed."""

    kind: str = "blank"

    def at(self, coords: Array) -> Array:
        return np.full(len(coords), np.nan)


@dataclass(frozen=True)
class Mesh:
    """The prediction at the nodes of a square grid, row by row from the bottom left, as runs of equal nodes."""

    window: Limits
    size: int  # nodes a side
    starts: Array
    runs: Array  # class codes, ANOTHER for none; or values
    certainty: Array | None  # a coarser square of bytes, from a guess to sure
    nearness: Array  # likewise, from far from every training row to near one
    kind: str = field(default="mesh", init=False)

    @classmethod
    def of(cls, window: Limits, grid: Array, certainty: Array | None, nearness: Array) -> "Mesh":
        flat = grid.ravel()
        starts = np.flatnonzero(np.concatenate([[True], flat[1:] != flat[:-1]])).astype(np.uint32)
        runs = compact(flat[starts]) if flat.dtype.kind == "f" else flat[starts].astype(np.int32)
        return cls(window, len(grid), starts, runs, certainty, nearness)

    def grid(self) -> Array:
        lengths: Array = np.diff(self.starts.astype(np.int64), append=self.size**2)
        return self.runs.repeat(lengths).reshape(self.size, -1)

    def at(self, coords: Array) -> Array:
        low, high = np.transpose(self.window)
        node = np.round((coords - low) / (high - low) * (self.size - 1))
        found = self.runs[np.searchsorted(self.starts, node @ [1, self.size], "right") - 1]
        return np.where(((node >= 0) & (node < self.size)).all(axis=1), found, np.nan)

    def shows(self, coords: Array, predicted: Array) -> Mask:
        """Whether each class is drawn within a cell of its place, as it is for a row that lies on a boundary."""
        cell = np.ptp(self.window, axis=1) / (self.size - 1)
        shown = self.at(coords) == predicted
        for step in product((-1, 0, 1), repeat=2):
            rest = np.flatnonzero(~shown)
            shown[rest] = self.at(coords[rest] + cell * step) == predicted[rest]
        return shown


Background: TypeAlias = Regions | Values | Lanes | Cells | Blank | Mesh


def either_side(negative: int, positive: int, softmax: bool) -> Regions:
    """Two classes that meet where the first coordinate is zero."""
    return Regions([negative, positive], [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0]], [0.0, 0.0], softmax)
