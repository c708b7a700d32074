"""scikit-learn's multi-layer perceptrons and linear models, alone or at the end of a pipeline."""

import copy
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse, special
from sklearn.base import is_classifier, is_regressor
from sklearn.pipeline import Pipeline
from sklearn.svm import SVC, NuSVC
from sklearn.utils.validation import check_array

from .._arrays import Array, Features, dense, spans
from .._inputs.rows import Rows
from .estimators import require_fitted
from .head import Head, Link, Reading, Task, apply_link, read_weights, unsupported
from .verify import verified

_ACTIVATIONS: dict[str, Callable[[Array], Array]] = {
    "identity": lambda values: values,
    "logistic": special.expit,
    "tanh": np.tanh,
    "relu": lambda values: np.maximum(values, 0),
}
_MLP_LINKS: dict[str, Link] = {"logistic": "sigmoid", "softmax": "softmax", "identity": "identity", "exp": "exp"}
_BATCH_ROWS = 16384


class SklearnAdapter:
    """The features are the last hidden layer of a perceptron, or the input of a linear model."""

    def __init__(self, model: Any, rows: Rows, task: Task | None) -> None:
        self.model, self._rows = model, rows
        self._steps: list[Any] = []
        self._last = model
        while isinstance(self._last, Pipeline):
            self._steps += [step for _, step in self._last.steps[:-1] if step not in (None, "passthrough")]
            self._last = self._last.steps[-1][1]
        self._name = type(self._last).__name__
        if not (is_classifier(self._last) or is_regressor(self._last)):
            raise unsupported(f"{self._name} is neither a classifier nor a regressor.")
        require_fitted(self._last)
        if isinstance(self._last, SVC | NuSVC) and len(self._last.classes_) > 2:
            raise unsupported(
                f"{self._name} decides among three classes or more by votes between pairs, not by one head."
            )
        self._task: Task = "classification" if is_classifier(self._last) else "regression"
        if task not in (None, self._task):
            raise ValueError(f"task={task!r} contradicts the model: {self._name} does {self._task}.")
        self._is_mlp = hasattr(self._last, "coefs_") and hasattr(self._last, "out_activation_")
        if not self._is_mlp and not hasattr(self._last, "coef_"):
            raise unsupported(f"{self._name} is not a multi-layer perceptron or a linear model: it has no linear head.")
        several = self._is_mlp and self._last.out_activation_ == "logistic" and self._last.n_outputs_ > 1
        has_classes = self._task == "classification" and not several
        self.classes: Array | None = np.asarray(self._last.classes_) if has_classes else None

    def read(self) -> Reading:
        return self._rows.where_accepted(self._read)

    def _read(self, positions: Array) -> Reading:
        usable = np.zeros(self._rows.count, bool)
        usable[positions] = True
        batches = [
            self._pass(self._rows.take(positions[span]))
            for span in spans(len(positions), _BATCH_ROWS, "Computing features")
        ]
        stack = sparse.vstack if sparse.issparse(batches[0][0]) else np.concatenate
        # A row that the model cannot take borrows a neighbour's place, and is then left undrawn.
        source = slice(None) if usable.all() else np.maximum(np.cumsum(usable) - 1, 0)
        features = stack([batch[0] for batch in batches])[source]
        outputs = np.concatenate([batch[1] for batch in batches])[source]
        own = np.concatenate([batch[2] for batch in batches])[source] if self.classes is not None else None
        precision = "float32" if np.float32 in (features.dtype, outputs.dtype, self._weights().dtype) else "float64"

        head = self._head(features.shape[1])
        if head.outputs != outputs.shape[1]:
            raise unsupported(
                f"{self._name} has {head.outputs} linear functions for {outputs.shape[1]} outputs, "
                "so it does not decide by the largest of them."
            )
        reading = verified(self._name, features, head, outputs, precision, usable, own)
        if self._is_mlp or self._task == "regression":
            return reading
        return replace(reading, head=replace(reading.head, link=self._probability_link(reading)))

    def _pass(self, batch: Any) -> tuple[Features, Array, Array]:
        """A batch's features, the model's outputs and its class codes. The batch is a copy, which steps may change."""
        last = self._last
        for step in self._steps:
            batch = step.transform(batch)
        predicted = outputs = np.asarray(last.predict(batch))
        if self.classes is not None:
            if predicted.ndim > 1 and predicted.shape[1] > 1:
                raise unsupported(f"This {self._name} is multi-label, which explore() draws only for an MLPClassifier.")
            order = np.argsort(self.classes)
            predicted = order[np.searchsorted(self.classes[order], predicted.ravel())]
        if self._task == "classification" and self._is_mlp:
            outputs = last.predict_proba(batch)[:, -last.n_outputs_ :]
        elif self._task == "classification":
            outputs = np.asarray(last.decision_function(batch))
        features = check_array(batch, accept_sparse="csr", dtype=[np.float64, np.float32])
        if self._is_mlp:
            for weights, bias in zip(last.coefs_[:-1], last.intercepts_[:-1], strict=True):
                features = _ACTIVATIONS[last.activation](features @ weights + bias)
        return features, outputs.reshape(len(outputs), -1), predicted

    def _weights(self) -> Array:
        return self._last.coefs_[-1] if self._is_mlp else np.atleast_2d(dense(self._last.coef_)).T

    def _head(self, width: int) -> Head:
        last = self._last
        if self._is_mlp:
            weights, bias = read_weights(self._weights(), last.intercepts_[-1], width)
            return Head(weights, bias, _MLP_LINKS[last.out_activation_], self._task)
        weights, bias = read_weights(self._weights(), getattr(last, "intercept_", 0.0), width)
        if self._task == "classification":
            return Head(weights, bias, "identity", self._task)
        # Ask the model where it starts and how it bends: PLS centres its input, and Poisson has a log link.
        probes = _inputs_giving(np.outer([0.0, 1.0, -1.0], np.ones(len(bias))), weights)
        origin, up, down = np.reshape(self._unnamed().predict(probes), (3, -1))
        if np.allclose(up + down, 2 * origin, rtol=1e-5, atol=1e-5) or (origin <= 0).any():
            return Head(weights, origin.astype(np.float64), "identity", self._task)
        return Head(weights, np.log(origin), "exp", self._task)

    def _probability_link(self, reading: Reading) -> Link:
        """The link, if the model's probabilities are just that. Otherwise the plot shows scores, which are exact."""
        head = reading.head
        if not hasattr(self._last, "predict_proba"):
            return "identity"
        link: Link = "sigmoid" if head.outputs == 1 else "softmax"
        chosen = np.random.default_rng(0).uniform(-3, 3, (8, head.outputs))
        probes = _inputs_giving(chosen - head.bias, head.weights)
        own = self._unnamed().predict_proba(probes)[:, -head.outputs :]
        return link if np.allclose(own, apply_link(link, head.logits(probes)), rtol=0, atol=1e-4) else "identity"

    def _unnamed(self) -> Any:
        """A shallow copy of the last step that takes plain arrays without a warning about column names."""
        twin = copy.copy(self._last)
        vars(twin).pop("feature_names_in_", None)
        return twin


def _inputs_giving(products: Array, weights: Array) -> Array:
    return products @ np.linalg.pinv(weights)
