"""Features and weights that the caller computed."""

from typing import Any

import numpy as np
from sklearn.utils.validation import check_array

from .._arrays import Features
from .head import Head, Link, Reading, read_weights
from .verify import classified


def read_features(features: Any) -> Features:
    """The caller's features as a numeric (N, D) matrix, copied only where their type needs it."""
    if np.ndim(features) != 2:
        raise ValueError(
            f"features must have the shape (rows, features), but have {np.shape(features)}. "
            "Use features.reshape(len(features), -1)."
        )
    return check_array(features, accept_sparse="csr", ensure_all_finite=False, input_name="features")


def read_given(features: Features, weights: Any, bias: Any, link: Link) -> Reading:
    """The reading of `link(features @ weights + bias)`."""
    if link not in ("sigmoid", "softmax", "identity"):
        raise ValueError(f"link must be 'sigmoid', 'softmax' or 'identity', not {link!r}.")
    weights, bias = read_weights(weights, bias, features.shape[1])
    if link == "softmax" and weights.shape[1] == 1:
        raise ValueError("A softmax over one output is constant. Use link='sigmoid', or weights with a column a class.")
    head = Head(weights, bias, link, "regression" if link == "identity" else "classification")
    logits = head.logits(features)
    return Reading(features, head, logits) if link == "identity" else classified(features, head, logits)
