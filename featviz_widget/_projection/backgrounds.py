"""What the model predicts at each place of the plot. The browser draws from these same numbers."""

from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np

from .._arrays import Array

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
    """Class k has the lane around y = -k, and is predicted in it where the first coordinate is positive."""

    count: int
    kind: str = field(default="lanes", init=False)

    def at(self, coords: Array) -> Array:
        lane = np.round(-coords[:, 1])
        return np.where((coords[:, 0] > 0) & (lane >= 0) & (lane < self.count), lane, ANOTHER)


@dataclass(frozen=True)
class Blank:
    """No prediction anywhere."""

    kind: str = field(default="blank", init=False)

    def at(self, coords: Array) -> Array:
        return np.full(len(coords), np.nan)


Background: TypeAlias = Regions | Values | Lanes | Blank


def either_side(negative: int, positive: int, softmax: bool) -> Regions:
    """Two classes that meet where the first coordinate is zero."""
    return Regions([negative, positive], [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0]], [0.0, 0.0], softmax)
