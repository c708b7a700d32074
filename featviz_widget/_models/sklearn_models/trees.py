"""Trees, forests and gradient boosting. Each leaf is a feature: 1 for the rows that reach it, and 0 for the rest."""

import copy
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import is_classifier
from sklearn.dummy import DummyClassifier, DummyRegressor

from ..._arrays import Array, Features, Mask
from ..head import Head, LinkFunction, NoHeadError
from .split import EstimatorSplit, as_numbers, require_room, unnamed

_ENTRY_BYTES = 12  # a float64 and its column


def split_forest(model: Any, rows: int) -> EstimatorSplit:
    """Split a forest or a single tree into its leaves and their values."""
    if is_classifier(model) and model.n_outputs_ > 1:
        raise NoHeadError(f"This {type(model).__name__} is multi-label, which is drawn only for an MLPClassifier.")
    trees = [estimator.tree_ for estimator in getattr(model, "estimators_", [model])]
    leaves = [tree.children_left < 0 for tree in trees]
    features = _indicators(model, model.apply, leaves, rows)
    values = [tree.value[leaf].reshape(leaf.sum(), -1) / len(trees) for tree, leaf in zip(trees, leaves, strict=True)]
    weights, bias = _centred(values)
    if not is_classifier(model):
        return EstimatorSplit(features, {"predict": Head(weights, bias, "identity", "regression")})
    note = "The scores are differences between the probabilities that the trees give the classes."
    return EstimatorSplit(features, {"predict_proba": Head(weights, bias, "identity", "classification", note)})


def split_boosting(model: Any, rows: int) -> EstimatorSplit:
    if not isinstance(model.init_, str | DummyClassifier | DummyRegressor):
        raise NoHeadError(
            f"This {type(model).__name__} starts from the prediction of a {type(model.init_).__name__}, "
            "which its leaves do not hold."
        )

    def apply(batch: Any) -> Array:
        return model.apply(as_numbers(batch, np.float32))  # its trees would warn of column names

    trees = [estimator.tree_ for estimator in model.estimators_.flat]
    leaves = [tree.children_left < 0 for tree in trees]
    features = _indicators(model, apply, leaves, rows)
    values = [model.learning_rate * tree.value[leaf].ravel() for tree, leaf in zip(trees, leaves, strict=True)]
    weights, _ = _centred(_in_turn(values, model.estimators_.shape[1]))
    origin, twin = np.zeros((1, model.n_features_in_)), unnamed(model)
    start = twin.decision_function(origin) if is_classifier(model) else twin.predict(origin)
    return _boosted(model, features, weights, np.ravel(start - features(origin) @ weights))


def split_histogram_boosting(model: Any, rows: int) -> EstimatorSplit:
    """These trees are private, and have no `apply`. A copy whose leaves hold their own numbers stands in for it."""
    try:
        trees = [copy.copy(tree) for stage in model._predictors for tree in stage]
        leaves = [tree.nodes["is_leaf"].astype(bool) for tree in trees]
        values = [tree.nodes["value"][leaf] for tree, leaf in zip(trees, leaves, strict=True)]
        start, twin = model._baseline_prediction.ravel(), copy.copy(model)
        apply = twin._raw_predict
    except AttributeError as error:
        raise NoHeadError(f"The trees of {type(model).__name__} cannot be read in this scikit-learn.") from error
    for tree in trees:
        tree.nodes = tree.nodes.copy()
        tree.nodes["value"] = np.arange(len(tree.nodes))
    twin._predictors, twin.n_trees_per_iteration_ = [trees], len(trees)
    twin._baseline_prediction = np.zeros((1, len(trees)))
    weights, bias = _centred(_in_turn(values, len(start)))
    return _boosted(model, _indicators(model, apply, leaves, rows), weights, start + bias)


def _boosted(model: Any, features: Callable[[Any], Features], weights: Array, bias: Array) -> EstimatorSplit:
    if not is_classifier(model):
        link: LinkFunction = "exp" if model.loss in ("poisson", "gamma") else "identity"
        return EstimatorSplit(features, {"predict": Head(weights, bias, link, "regression")})
    scores = Head(weights, bias, "identity", "classification")
    logits = replace(scores, link="sigmoid" if scores.outputs == 1 else "softmax")
    if model.loss == "exponential":  # which fits half the logit
        logits = replace(logits, weights=2 * weights, bias=2 * bias)
    return EstimatorSplit(features, {"predict_proba": logits, "decision_function": scores})


def _in_turn(values: list[Array], outputs: int) -> list[Array]:
    """Boosted trees add to each output in turn."""
    return [np.outer(value, np.arange(outputs) == number % outputs) for number, value in enumerate(values)]


def _centred(values: list[Array]) -> tuple[Array, Array]:
    """Weights and bias from each tree's (leaves, K) values.

    A tree's indicators sum to 1, so their mean value is a constant. Left in, it would tilt the first axis towards a
    direction in which no row varies.
    """
    means = [value.mean(axis=0) for value in values]
    return np.concatenate([value - mean for value, mean in zip(values, means, strict=True)]), np.sum(means, axis=0)


def _indicators(model: Any, apply: Callable[[Any], Array], leaves: list[Mask], rows: int) -> Callable[[Any], Features]:
    """`apply` gives each row's node in each tree, and `leaves` says which of a tree's nodes are leaves."""
    require_room(model, rows, _ENTRY_BYTES * len(leaves))
    firsts = np.cumsum([0, *map(len, leaves[:-1])])
    columns = np.cumsum(np.concatenate(leaves)) - 1

    def features(batch: Any) -> Features:
        reached = columns[apply(batch).astype(np.intp).reshape(-1, len(leaves)) + firsts]
        starts = np.arange(len(reached) + 1) * len(leaves)
        return sparse.csr_matrix((np.ones(reached.size), reached.ravel(), starts), (len(reached), columns[-1] + 1))

    return features
