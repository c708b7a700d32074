"""A linear head, and the reading of a model that it is checked against."""

from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, Literal, Protocol

import numpy as np
from scipy import special

from .._arrays import Array, Features, Mask, affine, block_spans, counted
from .._data.labels import Classes
from .._data.tensors import to_array
from .._storage.blocks import collected
from .._storage.threads import threads_for

LinkFunction = Literal["sigmoid", "softmax", "identity", "exp", "expm1"]
Task = Literal["classification", "regression"]


class UnsupportedModelError(ValueError):
    """The model has no linear head that can be verified against its own output."""


class DivergedError(ValueError):
    """The model holds or gives NaN or infinity."""


def unsupported(cause: str) -> UnsupportedModelError:
    """A refusal that names its cause and the way round."""
    return UnsupportedModelError(
        f"{cause} Use decision_boundary(), which draws any model over its inputs; or, if you can compute the model's "
        "features and its last linear map, pass them to explore_features()."
    )


@dataclass(frozen=True)
class Head:
    """`link(features @ weights + bias)`. A classifier with the identity link has scores, but no probabilities.

    A black box's head has weights with no rows: it says only what the scores mean.
    """

    weights: Array  # (D, K), float64
    bias: Array  # (K,)
    link: LinkFunction
    task: Task
    note: str = ""  # what the scores are, where the axis titles would not say enough

    @property
    def outputs(self) -> int:
        return int(self.weights.shape[1])

    @property
    def class_count(self) -> int:
        return max(2, self.outputs)

    @property
    def is_several(self) -> bool:
        """Whether each output is a prediction of its own, and not one class among rivals."""
        return self.outputs > 1 and (self.task == "regression" or self.link == "sigmoid")

    def logits(self, features: Features) -> Array:
        """(N, K), summed in float64; NaN where a row's features are not finite."""
        with threads_for(features):
            return collected(partial(affine, matrix=self.weights, offset=self.bias), features)


@dataclass(frozen=True)
class ModelOutput:
    """A model at one moment, on the caller's rows."""

    features: Features
    head: Head
    scores: Array  # (N, K): logits, or a regressor's values. NaN for a row that cannot be drawn
    own: Array | None = None  # a black box's class codes, which need not follow its scores
    _margins: dict[int, Any] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def drawn(self) -> Mask:
        return ~np.isnan(self.scores[:, 0])

    @cached_property
    def predicted(self) -> Array:
        """Each row's class code, -1 where it is not drawn; or its predicted value."""
        if self.head.task == "regression":
            return self.scores[:, 0]
        codes = decide(self.scores) if self.own is None else self.own
        return np.where(self.drawn, codes, -1).astype(np.min_scalar_type(-self.head.class_count - 1))

    @cached_property
    def confidence(self) -> Array | None:
        """Under a softmax, the probability of each row's predicted class."""
        if self.head.link != "softmax":
            return None
        chances = np.empty(len(self.scores), np.float32)
        for span in block_spans(self.scores):
            block = self.scores[span].T.copy()  # NumPy is slow along short rows
            block -= block.max(axis=0)
            odds = np.exp(block.clip(-80, None, out=block), dtype=np.float32)
            chances[span] = odds[self.predicted[span], np.arange(odds.shape[1])] / odds.sum(axis=0, dtype=np.float64)
        return chances

    def margins(self, labels: Classes) -> tuple[Array, Array, Array]:
        """Each row's own class (its label, else its prediction), the best other, and its own's lead over that."""
        if id(labels) not in self._margins:
            own = np.where(labels.known, labels.codes, np.maximum(self.predicted, 0))
            rival, margin = 1 - own, self.scores[:, 0] * (2 * own - 1)
            for span in block_spans(self.scores) if self.head.outputs > 1 else ():
                block = self.scores[span].copy()
                rows = np.arange(len(block))
                margin[span], block[rows, own[span]] = block[rows, own[span]], -np.inf
                rival[span] = block.argmax(axis=1)
                margin[span] -= block[rows, rival[span]]
            # A tie that the model's own class wins belongs on that class's side.
            margin[(margin == 0) & (own == self.predicted)] = 1e-30
            self._margins[id(labels)] = (labels, (own, rival, margin))
        return self._margins[id(labels)][1]

    def parts(self) -> list["Reading"]:
        """A reading for each output that is a prediction of its own."""
        head = self.head
        if not head.is_several:
            return [self]
        heads = (replace(head, weights=head.weights[:, [k]], bias=head.bias[[k]]) for k in range(head.outputs))
        return [ModelOutput(self.features, part, self.scores[:, k : k + 1]) for k, part in enumerate(heads)]


class Adapter(Protocol):
    """What a family of models provides. The adapter holds the model and the rows, and changes neither."""

    model: Any
    classes: Array | None
    """The labels that the model predicts, in the order of its outputs, where it knows them."""

    def read(self) -> ModelOutput:
        """The model as it is now, verified, or an `UnsupportedModelError`."""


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
        raise ValueError(
            f"The features have {counted(width, 'column')}, so the weights need the shape ({width},) or "
            f"({width}, K), but theirs is {matrix.shape}.{hint}"
        )
    if len(offsets) not in (1, matrix.shape[1]):
        raise ValueError(f"The weights give {counted(matrix.shape[1], 'output')}, but bias has {len(offsets)} values.")
    if not (np.isfinite(matrix).all() and np.isfinite(offsets).all()):
        raise DivergedError("The weights or the bias hold NaN or infinity. Did training diverge?")
    return matrix, np.broadcast_to(offsets, matrix.shape[1]).copy()
