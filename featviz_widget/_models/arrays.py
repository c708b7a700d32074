"""Features and weights that the caller computed."""

from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from sklearn.utils.validation import check_array

from .._arrays import Features
from .._data.vectors import stacked_vectors, vector_columns
from .._errors import InputError
from .._storage.stored import Stored
from .head import Head, LinkFunction, apply_link, parse_weights
from .model_output import ModelOutput
from .verify import classified


def parse_features(features: Any, name: str = "features") -> Features:
    """The caller's features as a numeric (N, D) matrix, copied only where their type needs it."""
    if (vectors := stacked_vectors(features)) is not None:
        features = vectors
    frame = nw.from_native(features, eager_only=True, pass_through=True)
    if isinstance(frame, nw.DataFrame) and len(frame.columns) > 1 and (columns := vector_columns(frame)):
        raise InputError(f"{name} has other columns beside one of vectors. Pass that alone, as {name}[{columns[0]!r}].")
    if np.ndim(features) != 2:
        raise InputError(
            f"{name} must have the shape (rows, features), not {np.shape(features)}. "
            f"Use {name}.reshape(len({name}), -1)."
        )
    if isinstance(features, Stored):
        return features
    try:
        return check_array(features, accept_sparse="csr", ensure_all_finite=False, input_name=name)
    except ValueError as error:
        raise InputError(f"{name} must be numbers, and any other columns go in display=: {error}") from None


def linear_output(features: Features, weights: Any, bias: Any, link: LinkFunction) -> ModelOutput:
    """The output of `link(features @ weights + bias)`."""
    if link not in ("sigmoid", "softmax", "identity"):
        raise InputError(f"link must be 'sigmoid', 'softmax' or 'identity', not {link!r}.")
    weights, bias = parse_weights(weights, bias, features.shape[1])
    if link == "softmax" and weights.shape[1] == 1:
        raise InputError("A softmax over one output is constant. Use link='sigmoid', or weights with a column a class.")
    return _evaluate(features, Head(weights, bias, link, "regression" if link == "identity" else "classification"))


def updated_output(before: ModelOutput, features: Features, weights: Any, bias: Any) -> ModelOutput:
    """The same kind of model with new arrays. Those that are None stay as they were."""
    if not (head := before.head):
        raise InputError("This view can only be recorded from its model. Call record() with metrics alone.")
    features = before.with_features().features if features is None else features
    if weights is not None and bias is None and head.bias.any():
        raise InputError("record() got new weights but no bias, and the last bias was not zero. Pass bias= too.")
    if bias is None:
        bias = head.bias if weights is None else 0.0
    weights, bias = parse_weights(head.weights if weights is None else weights, bias, features.shape[1])
    # Two classes are held as the difference of their logits, but may come as a column each.
    as_pair = head.link == "sigmoid" and head.outputs == 1 and weights.shape[1] == 2
    return _evaluate(features, Head(weights, bias, "softmax" if as_pair else head.link, head.task))


def _evaluate(features: Features, head: Head) -> ModelOutput:
    logits = head.logits(features)
    if head.task == "regression":
        return ModelOutput.of(features, head, apply_link(head.link, logits))
    return classified(features, head, logits)
