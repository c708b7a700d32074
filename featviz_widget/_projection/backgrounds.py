"""What the model predicts at each place of the plot. The browser draws from these same numbers."""

from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np

from .._arrays import Array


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


Background: TypeAlias = Regions | Values


def either_side(negative: int, positive: int, softmax: bool) -> Regions:
    """Two classes that meet where the first coordinate is zero."""
    return Regions([negative, positive], [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0]], [0.0, 0.0], softmax)
