"""A linear head, and the refusal of a model that has none."""

from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import numpy as np
from scipy import special

from .._arrays import Array, Features, affine, counted
from .._data.tasks import Task
from .._data.tensors import to_array
from .._errors import InputError
from .._storage.blocks import collected
from .._storage.threads import threads_for

LinkFunction = Literal["sigmoid", "softmax", "identity", "exp", "expm1"]


class UnsupportedModelError(InputError):
    """The model gives no scores that can be drawn."""


class NoHeadError(UnsupportedModelError):
    """No linear head reproduces the model's output. It can still be drawn from its own scores."""


class DivergedError(InputError):
    """The model holds or gives NaN or infinity."""


def unsupported(cause: str) -> UnsupportedModelError:
    """A refusal that names its cause and the way round."""
    return UnsupportedModelError(
        f"{cause} Pass explore() a function from rows to scores; or pass features and the last linear map to "
        "explore_features(), or embeddings to explore_embeddings()."
    )


@dataclass(frozen=True)
class Head:
    """`link(features @ weights + bias)`. A classifier with the identity link has scores, but no probabilities."""

    weights: Array  # (D, K), float64
    bias: Array  # (K,)
    link: LinkFunction
    task: Task
    note: str = ""  # what the scores are, where the axis titles would not say enough

    @property
    def outputs(self) -> int:
        return int(self.weights.shape[1])

    @property
    def is_several(self) -> bool:
        """Whether each output is a prediction of its own, and not one class among rivals."""
        return self.outputs > 1 and (self.task == "regression" or self.link == "sigmoid")

    def logits(self, features: Features) -> Array:
        """The (N, K) logits, summed in float64; NaN where a row's features are not finite."""
        with threads_for(features):
            return collected(partial(affine, matrix=self.weights, offset=self.bias), features)


def apply_link(link: LinkFunction, logits: Array) -> Array:
    if link == "softmax":
        return special.softmax(logits, axis=1)
    if link in ("exp", "expm1"):
        with np.errstate(over="ignore"):
            return np.exp(logits) if link == "exp" else np.expm1(logits)
    return special.expit(logits) if link == "sigmoid" else logits


def decide(scores: Array, threshold: float = 0.0) -> Array:
    """Class codes from (N, K) scores. A tie goes to the first class, as in scikit-learn."""
    return (scores[:, 0] > threshold).astype(np.intp) if scores.shape[1] == 1 else scores.argmax(axis=1)


def parse_weights(weights: Any, bias: Any, width: int) -> tuple[Array, Array]:
    """The caller's weights and bias as checked float64 copies of shape (D, K) and (K,)."""
    matrix, offsets = to_array(weights).astype(np.float64), to_array(bias).astype(np.float64).ravel()
    if matrix.shape in {(width,), (1, width)}:
        matrix = matrix.reshape(width, 1)
    if matrix.ndim != 2 or len(matrix) != width or not matrix.size:
        hint = " Transpose them." if matrix.ndim == 2 and matrix.shape[1] == width else ""
        raise InputError(
            f"The features have {counted(width, 'column')}, so the weights need the shape ({width},) or "
            f"({width}, K), but theirs is {matrix.shape}.{hint}"
        )
    if len(offsets) not in (1, matrix.shape[1]):
        raise InputError(f"The weights give {counted(matrix.shape[1], 'output')}, but bias has {len(offsets)} values.")
    if not (np.isfinite(matrix).all() and np.isfinite(offsets).all()):
        raise DivergedError("The weights or the bias hold NaN or infinity. Did training diverge?")
    return matrix, np.broadcast_to(offsets, matrix.shape[1]).copy()
