"""The adapter of a function or an estimator that has no head: it is drawn from its own scores."""

import copy
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Protocol

import numpy as np
from sklearn.base import BaseEstimator, is_regressor
from sklearn.utils.validation import check_array

from .._arrays import Array, Features, dense, listed
from .._data.table import Table
from .._data.tensors import libraries, to_array
from .._errors import InputError
from . import scores
from .embeddings import Layers
from .estimators import as_fitted, final_step, transformed, unshared
from .family import Problem
from .head import unsupported
from .headless import over_rows, require_repeatable, with_space
from .model_output import ModelOutput
from .predictors import class_codes
from .terms import Terms

_WIDEST = 4096  # of the inputs, as an embedding
METHODS = ("predict_proba", "decision_function", "predict")


class Trees(Protocol):
    """What a booster gives beside its predictions, for a batch as its last step takes it."""

    def margins(self, batch: Any) -> Array: ...

    def leaves(self, batch: Any, rows: int) -> Array:
        """Each row's leaf in each of as many trees as suit that many rows."""


class ScoredEstimator:
    def __init__(self, model: Any, problem: Problem, layers: Layers | None = None, trees: Trees | None = None) -> None:
        self.model, self.layers, self.trees = getattr(model, "native", model), layers, trees
        self.estimator = model
        self.classes: Array | None = None
        self.table, self._y, self._task = problem.table, problem.y, problem.task
        self._name = getattr(model, "__name__", type(model).__name__)
        self._terms = Terms()

    def on(self, table: Table, is_more: bool) -> "ScoredEstimator":
        twin = copy.copy(self)
        twin.table, twin._terms = table, Terms(self._terms if is_more else None)
        twin.layers = self.layers and self.layers.on(table)
        return twin

    def evaluate(self) -> ModelOutput:
        model, table, trees = self.estimator, self.table, self.trees
        calls = {name: self._caller(getattr(model, name)) for name in METHODS if hasattr(model, name)}
        if not calls:
            if not callable(model):
                raise unsupported(f"A {self._name} has no predict(), and is not a function.")
            calls = {"predict": lambda batch: _as_array(model(unshared(batch)))}
        if trees:
            calls["decision_function"] = lambda batch: trees.margins(transformed(self.estimator, batch))
        if getattr(final_step(model)[1], "decision_function_shape", None) == "ovo" and len(model.classes_) > 2:
            del calls["decision_function"]  # which scores pairs
        classes = getattr(model, "classes_", None)
        classes = classes if classes is not None and len(classes) and "predict" in calls else None
        if isinstance(model, BaseEstimator) and (is_regressor(model) or classes is not None):
            own_task = "regression" if is_regressor(model) else "classification"
            if self._task not in (None, own_task):
                raise InputError(f"task={self._task!r} contradicts the model: {self._name} does {own_task}.")
            self._task = own_task  # type: ignore[assignment]
        if classes is None:
            first = "predict" if self._task == "regression" and "predict" in calls else next(iter(calls))
            calls = {first: calls[first]}
        require_repeatable(self._name, next(iter(calls.values())), table)
        if is_logit := self._terms.once("logit", lambda: len(calls) == 3 and self._gives_logits(calls)):
            del calls["predict_proba"]
        found, usable = over_rows(table, calls | self._embedder())
        inputs = found.pop("features", None)

        def read(found: dict[str, Array]) -> ModelOutput:
            if classes is None:
                return self._unnamed(*next(iter(found.items())))
            is_several = found["predict"].size > len(found["predict"])
            return self._several(found) if is_several else self._classified(found, np.asarray(classes), is_logit)

        output = self._terms.output(found, read)
        self._task = output.task
        if trees:
            features, space = self._terms.indicators(inputs), f"their leaves in {inputs.shape[1]} trees"
        else:
            features, space = self._terms.beside_scores(table, inputs, output), "their inputs and scores"
        return with_space(output, usable, features, space, table.note)

    def _caller(self, method: Callable[[Any], Any]) -> Callable[[Any], Array]:
        def call(batch: Any) -> Array:
            result = method(as_fitted(self.estimator, batch))
            is_per_label = isinstance(result, list) and np.ndim(result[0]) == 2
            return np.column_stack([each[:, -1] for each in result]) if is_per_label else _as_array(result)

        return call

    def _embedder(self) -> dict[str, Callable[[Any], Features]]:
        """Unless the rows reach the last step just as they are, or as something other than numbers."""
        if trees := self.trees:
            count = self._terms.once("count", lambda: self.table.count)
            return {"features": lambda batch: trees.leaves(transformed(self.estimator, batch), count)}

        def numbers(batch: Any) -> Features:
            return check_array(transformed(self.estimator, batch), accept_sparse="csr", ensure_all_finite=False)

        if final_step(self.estimator)[0] or not self.table.is_uniform:
            with suppress(ValueError, TypeError):
                if (some := numbers(self.table.probe(2))).size <= 2 * _WIDEST or not isinstance(some, np.ndarray):
                    return {"features": numbers}
        return {}

    def _gives_logits(self, calls: dict[str, Callable[[Any], Array]]) -> bool:
        """Whether the scores are the logits of the probabilities, which saturate where they do not."""
        chances, logits = (calls[name](self.table.probe(64)) for name in METHODS[:2])
        ours = scores.of_scores(logits, "softmax").confidence
        return chances.ndim == 2 and ours is not None and np.allclose(ours, chances.max(axis=1), 0, 1e-5)

    def _unnamed(self, method: str, outputs: Array) -> ModelOutput:
        if self._task == "regression" and outputs.dtype.kind in "iuf" and outputs.ndim <= 2:
            return scores.of_values(outputs)
        task = self._task or (None if method == "predict" else "classification")
        output, classes = scores.interpreted(self._name, outputs, task, self._y)
        owner = getattr(getattr(self.estimator, "__self__", None), "classes_", ())  # of a method such as predict_proba
        self._keep(np.asarray(owner) if classes is None and np.shape(owner) == (output.class_count,) else classes)
        return output

    def _several(self, found: dict[str, Array]) -> ModelOutput:
        own = found["predict"]
        if not np.isin(own, (0, 1)).all():
            raise unsupported(f"{self._name} predicts {own.shape[1]} labels for each row, and not each as 0 or 1.")
        best = next(found[name] for name in METHODS if name in found and found[name].shape == own.shape)
        return scores.of_several_labels(best, own.astype(bool))

    def _classified(self, found: dict[str, Array], classes: Array, is_logit: bool) -> ModelOutput:
        if len(classes) < 2:
            raise unsupported(f"This {self._name} was fitted on one class, so it has no boundary.")
        own = class_codes(found["predict"].ravel(), classes)
        if (own < 0).all():
            raise unsupported(f"This {self._name} predicts labels that are not among its classes_.")
        self._keep(classes)
        outputs = [scores.of_probabilities(found["predict_proba"])] if "predict_proba" in found else []
        if "decision_function" in found:
            outputs.append(scores.of_scores(found["decision_function"], "softmax" if is_logit else "identity"))
        outputs = [each for each in outputs if each.class_count == len(classes)] or [
            scores.of_labels(own, len(classes))
        ]
        return scores.following(min(outputs, key=lambda each: scores.disagreeing(each, np.maximum(own, 0))), own)

    def _keep(self, classes: Array | None) -> None:
        if "xgboost" in libraries(final_step(self.estimator)[1]) or getattr(
            self.estimator, "only_numbers_classes", False
        ):
            return  # y may hold the labels that were encoded for it
        if self.classes is not None and classes is not None and not np.array_equal(classes, self.classes):
            raise InputError(f"The model's classes were {listed(self.classes)}, but are now {listed(classes)}.")
        self.classes = classes


def _as_array(result: Any) -> Array:
    return to_array(result) if "torch" in libraries(result) else dense(result)
