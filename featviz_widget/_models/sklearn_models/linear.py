"""Models whose head is among their attributes: perceptrons, linear models and naive Bayes on counts."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from scipy import special
from sklearn.base import is_classifier
from sklearn.naive_bayes import ComplementNB

from ..._arrays import Array, Features, dense
from ..head import Head, LinkFunction, apply_link, parse_weights
from .split import EstimatorSplit, as_numbers, unnamed

_ACTIVATIONS: dict[str, Callable[[Array], Array]] = {
    "identity": lambda values: values,
    "logistic": special.expit,
    "tanh": np.tanh,
    "relu": lambda values: np.maximum(values, 0),
}
_MLP_LINKS: dict[str, LinkFunction] = {
    "logistic": "sigmoid",
    "softmax": "softmax",
    "identity": "identity",
    "exp": "exp",
}


def hidden_layer(model: Any, depth: int, batch: Any) -> Features:
    values = as_numbers(batch)
    for weights, bias in zip(model.coefs_[:depth], model.intercepts_[:depth], strict=True):
        values = _ACTIVATIONS[model.activation](values @ weights + bias)
    return values


def split_perceptron(model: Any) -> EstimatorSplit:
    """Split a perceptron, whose features are its last hidden layer."""
    features = partial(hidden_layer, model, len(model.coefs_) - 1)
    weights, bias = parse_weights(model.coefs_[-1], model.intercepts_[-1], len(model.coefs_[-1]))
    link = _MLP_LINKS[model.out_activation_]
    if is_classifier(model):
        return EstimatorSplit(features, {"predict_proba": Head(weights, bias, link, "classification")}, None, "learned")
    return EstimatorSplit(features, {"predict": Head(weights, bias, link, "regression")}, None, "learned")


def split_bayes(model: Any) -> EstimatorSplit:
    prior = 0.0 if isinstance(model, ComplementNB) else model.class_log_prior_
    weights, bias = parse_weights(model.feature_log_prob_.T, prior, model.n_features_in_)
    return EstimatorSplit(as_numbers, {"predict_proba": Head(weights, bias, "softmax", "classification")})


def split_linear(model: Any) -> EstimatorSplit:
    """Split a linear model, whose features are its input."""
    matrix = np.atleast_2d(dense(model.coef_)).T
    weights, bias = parse_weights(matrix, getattr(model, "intercept_", 0.0), len(matrix))
    if not is_classifier(model):
        return EstimatorSplit(as_numbers, {"predict": _regression_head(model, weights)})
    scores = Head(weights, bias, "identity", "classification")
    logits = replace(scores, link="sigmoid" if scores.outputs == 1 else "softmax")
    if hasattr(model, "predict_proba") and _gives_probabilities(model, logits):
        return EstimatorSplit(as_numbers, {"predict_proba": logits, "decision_function": scores})
    return EstimatorSplit(as_numbers, {"decision_function": scores})


def _regression_head(model: Any, weights: Array) -> Head:
    """Ask the model where it starts and how it bends: PLS centres its input, and Poisson has a log link."""
    probes = np.outer([0.0, 1.0, -1.0], np.ones(weights.shape[1])) @ np.linalg.pinv(weights)
    origin, up, down = np.reshape(unnamed(model).predict(probes), (3, -1)).astype(np.float64)
    if (origin > 0).all() and np.allclose([up / np.e, down * np.e], origin, rtol=1e-4, atol=0):
        return Head(weights, np.log(origin), "exp", "regression")
    return Head(weights, origin, "identity", "regression")


def _gives_probabilities(model: Any, head: Head) -> bool:
    """Whether the link gives its probabilities. Chosen logits are used, since real rows may all be saturated."""
    chosen = np.random.default_rng(0).uniform(-3, 3, (8, head.outputs))
    probes = (chosen - head.bias) @ np.linalg.pinv(head.weights)
    own = unnamed(model).predict_proba(probes)[:, -head.outputs :]
    return np.allclose(own, apply_link(head.link, head.logits(probes)), rtol=0, atol=1e-6)
