"""Any model as a black box: what it predicts for a batch of inputs, and how sure it is."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, is_regressor

from .._arrays import Array, dense, finite_rows, listed, spans
from .._data.labels import NO_LABEL, RawLabels
from .._data.table import Table
from .._data.tasks import Task
from .._errors import InputError
from .estimators import as_fitted, decides_by_probability, require_fitted, unshared
from .head import LinkFunction, UnsupportedModelError, decide
from .network import Network, batch_rows
from .network_adapter import meaning
from .splitting import Splitter

_MOST_CLASSES = 1000


@dataclass(frozen=True)
class Predictor:
    decide: Callable[[Any], Array]
    """A batch's class codes, -1 for none; or its values."""
    score: Callable[[Any], Array] | None = None
    """(M, classes), highest for the likeliest."""
    classes: Array | None = None  # where the model knows its labels
    class_count: int = 0  # none, for a regression
    link: LinkFunction = "identity"  # "softmax" when the scores are logits
    both: Callable[[Any], tuple[Array, Array]] | None = None
    """The codes and the scores from one call, where the model's decision is known to follow its scores."""


def from_estimator(model: Any, table: Table, task: Task | None, y: RawLabels | None) -> Predictor:
    """For an object with `predict`, and perhaps `classes_`, `predict_proba` or `decision_function`."""
    if isinstance(model, BaseEstimator):
        require_fitted(model)
        if is_regressor(model) and task == "classification":
            raise InputError(f"task={task!r} contradicts the model: {type(model).__name__} does regression.")
        task = "regression" if is_regressor(model) else task

    def call(method: str) -> Callable[[Any], Array]:
        return lambda batch: np.asarray(getattr(model, method)(as_fitted(model, batch)))

    if getattr(model, "classes_", None) is None or not len(model.classes_):
        return from_function(call("predict"), table, task, y)
    if task == "regression":
        raise InputError(f"task={task!r} contradicts the model: {type(model).__name__} does classification.")
    if isinstance(model.classes_, list) and np.ndim(model.classes_[0]):
        _require_one(len(model.classes_))
    classes = np.asarray(model.classes_)

    def codes(batch: Any) -> Array:
        labels = call("predict")(batch)
        _require_one(np.size(labels[0]))
        return class_codes(labels.ravel(), classes)

    def both(batch: Any) -> tuple[Array, Array]:
        chances = call("predict_proba")(batch)
        return chances.argmax(axis=1), _log(chances)

    if hasattr(model, "predict_proba"):
        at_once = both if decides_by_probability(model) else None
        return Predictor(codes, lambda batch: both(batch)[1], classes, len(classes), "softmax", at_once)
    has_scores = hasattr(model, "decision_function") and getattr(model, "decision_function_shape", None) != "ovo"
    if has_scores and _per_class(_try_some(call("decision_function"), table)).shape[1] == len(classes):
        return Predictor(codes, lambda batch: _per_class(call("decision_function")(batch)), classes, len(classes))
    return Predictor(codes, None, classes, len(classes))


def from_function(function: Callable[[Any], Any], table: Table, task: Task | None, y: RawLabels | None) -> Predictor:
    """For a function that gives labels, values, one probability or score, or one for each class."""

    def call(batch: Any) -> Array:
        outputs = dense(function(unshared(batch)))
        if outputs.shape[:1] != (len(batch) if isinstance(batch, list) else batch.shape[0],):
            raise InputError(f"The model must give one prediction for each row, but gave the shape {outputs.shape}.")
        return outputs.reshape(len(outputs), -1)

    seen = _try_some(call, table, table.count)
    task = task or ("classification" if seen.shape[1] > 1 and y and y.values.ndim == 1 else y and y.likely_task) or None
    if task == "regression" and seen.dtype.kind == "f":
        whole = y and y.values.dtype.kind in "iu" and np.isin(seen[np.isfinite(seen)], y.values).all()
        if not whole or len(np.unique(seen)) > 20:
            return from_outputs(call, seen.shape[1], "identity", task, False)
    if seen.shape[1] == 1 and (seen.dtype.kind != "f" or (seen == seen.round())[np.isfinite(seen)].all()):
        classes = np.unique(seen[pd.notna(seen)])
        if y and y.values.ndim == 1 and np.isin(classes, y.values).any():
            classes = np.union1d(y.values[~y.missing & ~_is_marker(y.values)], classes.astype(y.values.dtype))
        if len(classes) > _MOST_CLASSES:
            raise InputError(f"The model gives {len(classes):,} labels ({listed(classes)}). Pass task='regression'.")
        is_chance = seen.dtype.kind == "f" and set(classes.tolist()) <= {0, 1}
        if not is_chance:
            return Predictor(lambda batch: class_codes(call(batch)[:, 0], classes), None, classes, len(classes))
    finite = seen[finite_rows(seen)]
    bounded = bool(((finite >= 0) & (finite <= 1)).all())
    if seen.shape[1] > 1:
        is_softmax = bounded and np.allclose(finite.sum(axis=1), 1, atol=1e-2)
        return from_outputs(call, seen.shape[1], "softmax" if is_softmax else "identity", "classification", is_softmax)
    return from_outputs(call, 1, "sigmoid" if bounded and task else "identity", task or "regression", bounded)


def _is_marker(labels: Array) -> Array:
    return np.isin(labels, NO_LABEL) if labels.dtype.kind in "if" else np.zeros(len(labels), bool)


def with_owners_classes(predictor: Predictor, function: Any) -> Predictor:
    """The columns of a method such as `model.predict_proba` are in the order of that model's classes."""
    owner, name = getattr(function, "__self__", None), getattr(function, "__name__", "")
    classes = getattr(owner, "classes_", ())
    if name == "decision_function" and getattr(owner, "decision_function_shape", None) == "ovo" and len(classes) > 2:
        raise InputError("That decision_function scores pairs of classes. Pass the model itself.")
    is_per_class = name in ("predict_proba", "predict_log_proba", "decision_function")
    fits = is_per_class and predictor.score and len(classes) == predictor.class_count
    return replace(predictor, classes=np.asarray(classes)) if fits else predictor


def from_outputs(
    call: Callable[[Any], Array], width: int, link: LinkFunction, task: Task, is_linked: bool
) -> Predictor:
    """For (M, `width`) outputs whose meaning is known. `is_linked` says that they are past the link."""
    if task == "regression" or link == "sigmoid":
        _require_one(width)
    if task == "regression":
        return Predictor(lambda batch: call(batch)[:, 0].astype(np.float64))
    is_linked &= link != "identity"

    def codes(outputs: Array) -> Array:
        return np.where(finite_rows(outputs), decide(outputs, 0.5 * is_linked), -1)

    def scores(outputs: Array) -> Array:
        outputs = outputs.astype(np.float64)
        if not is_linked:
            return _per_class(outputs)
        return _log(outputs if width > 1 else np.hstack([1 - outputs, outputs]))

    return Predictor(
        lambda batch: codes(call(batch)),
        lambda batch: scores(call(batch)),
        class_count=max(2, width),
        link="identity" if link == "identity" else "softmax",
        both=lambda batch: (codes(outputs := call(batch)), scores(outputs)),
    )


def _try_some(call: Callable[[Any], Array], table: Table, most: int = 8) -> Array:
    return table.where_accepted(
        lambda positions: call(table.take(positions[:: -(-len(positions) // min(most, 100_000))]))
    )


def _require_one(outputs: int) -> None:
    if outputs > 1:
        raise InputError(
            f"The model has {outputs} separate outputs, but a boundary shows one. "
            "Pass a function that picks it, such as lambda X: model.predict(X)[:, 0]."
        )


def class_codes(labels: Array, classes: Array) -> Array:
    """-1 for a missing label, or one that is not among the classes."""
    if labels.dtype == object:
        return pd.Index(classes, object).get_indexer(pd.Index(labels, object))
    order = np.argsort(classes)
    codes = order[np.searchsorted(classes[order], labels).clip(max=len(classes) - 1)]
    return np.where(classes[codes] == labels, codes, -1)


def _per_class(scores: Array) -> Array:
    scores = scores.reshape(len(scores), -1)
    return scores if scores.shape[1] > 1 else np.hstack([np.zeros_like(scores), scores])


def _log(chances: Array) -> Array:
    return np.log(np.maximum(chances, 1e-12, dtype=np.float64))


def from_network(network: Network, table: Table, task: Task | None, y: RawLabels | None) -> Predictor:
    """Where the network has a head, that says whether its outputs are logits or probabilities."""
    prepared = network.prepared(table)
    with network.inference_mode():
        splitter = Splitter(network, prepared, None)
        if len(splitter.outputs) != 1:
            raise InputError(f"{network.name} has several outputs. Pass a function that returns the one to draw.")
        (name,) = splitter.outputs
        try:
            split = splitter.split(name)
        except UnsupportedModelError:
            split = None
    size = batch_rows(network, prepared) * 4

    def call(batch: Any) -> Array:
        inputs = network.prepared(Table(batch, len(batch) if isinstance(batch, list | tuple) else batch.shape[0]))
        with network.inference_mode():
            parts = [network.outputs(inputs.take(np.r_[span]))[name] for span in spans(inputs.count, size)]
        outputs = np.concatenate(parts).reshape(inputs.count, -1)
        return np.exp(outputs) if split and split.is_logged else outputs

    if split is None:
        return from_function(call, table, task, y)
    width = len(split.transform.offset)
    link, task = meaning(network.name, split.transform.link, width, network.loss(name), y, task)
    return from_outputs(call, width, link, task, link == split.transform.link)
