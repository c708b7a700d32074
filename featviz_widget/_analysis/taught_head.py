"""Fitting a linear head to labels that were spread over the neighbour graph."""

import warnings
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.utils.extmath import row_norms

from .._arrays import Array, Features, Positions, dense
from .._data.dataset import Dataset
from .._models.head import Head
from .._models.model_output import ModelOutput
from .._projection.neighbour_graph import graph_of
from .spreading import spread_labels

_STRENGTH = 10  # scikit-learn's C, for features whose variances add up to 1
_WORK = 4e9  # multiplications that a fit to spread labels may take: more steps would only fit their errors
_FEWEST_STEPS, _MOST_STEPS = 15, 200
_NEVER = 30  # how far the logit of a class with no label lies below the others' mean


def fit_classifier(model_output: ModelOutput, dataset: Dataset) -> Any:
    """A `LogisticRegression` of the features as they are, fitted to every training row that a label reached."""
    spread = spread_labels(model_output, dataset)
    codes = spread.likeliest
    features, codes = model_output.features[spread.rows[codes >= 0]], codes[codes >= 0]
    classes = in_label_order(spread.classes, dataset.labels.values)
    columns = np.argsort(classes)[np.searchsorted(spread.classes, codes)]
    centre, scale = _standardising(features, is_table=not graph_of(model_output).space.cosine)
    points = features.multiply(1 / scale).tocsr() if sparse.issparse(features) else (features - centre) / scale
    steps = _MOST_STEPS
    if np.mean(spread.labels >= 0) < 0.5:
        steps = int(np.clip(_WORK / (points.size * len(spread.classes)), _FEWEST_STEPS, _MOST_STEPS))
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        warnings.filterwarnings("ignore", "The number of unique classes")  # which is usual in the first rounds
        classifier = LogisticRegression(C=_STRENGTH, max_iter=steps).fit(points.astype(np.float32), columns)
    classifier.coef_ = classifier.coef_.astype(np.float64) / scale
    classifier.intercept_ = classifier.intercept_ - classifier.coef_ @ centre
    classifier.classes_ = _as_labels(dataset.labels.values[classes])
    return classifier


def in_label_order(codes: Positions, values: Array) -> Positions:
    """scikit-learn's metrics take a classifier's columns to be in the sorted order of its labels."""
    return np.array(sorted(codes, key=lambda code: (isinstance(values[code], str), values[code])))


def _standardising(features: Features, is_table: bool) -> tuple[Array, Array]:
    """A table's columns each get their own scale, and the axes of an embedding share one."""
    width = features.shape[1]
    if sparse.issparse(features):
        return np.zeros(width), np.full(width, np.sqrt(row_norms(features, squared=True).mean()) or 1.0)
    features = dense(features)
    variances = features.var(axis=0, dtype=np.float64)
    scales = np.sqrt(variances * width if is_table else np.full(width, variances.sum()))
    return features.mean(axis=0, dtype=np.float64), np.where(scales > 0, scales, 1)


def _as_labels(values: Array) -> Array:
    is_mixed = len({type(value) for value in values.tolist()}) > 1
    return values if is_mixed else np.array(values.tolist())


def classifier_head(classifier: Any, codes: Positions, class_count: int) -> Head:
    """Its logits, with a column for each of the view's classes. The classifier knows these codes, in order."""
    weights, bias = classifier.coef_.T, classifier.intercept_
    if class_count == 2:
        sign = 1 if codes[1] == 1 else -1
        return Head(sign * weights, sign * bias, "sigmoid", "classification")
    if len(codes) == 2:
        weights, bias = weights * [-0.5, 0.5], bias * [-0.5, 0.5]
    every_weight = np.repeat(weights.mean(axis=1, keepdims=True), class_count, axis=1)
    every_bias = np.full(class_count, bias.mean() - _NEVER)
    every_weight[:, codes], every_bias[codes] = weights, bias
    return Head(every_weight, every_bias, "softmax", "classification")
