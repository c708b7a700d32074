"""A model's own entry point: the methods that its user would call, on a batch as they would pass it."""

from collections.abc import Callable, Collection
from contextlib import AbstractContextManager, nullcontext, suppress
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, is_outlier_detector, is_regressor
from sklearn.utils.validation import check_array

from .._arrays import Array, Features, dense
from .._data.table import Table
from .._data.tasks import Task
from .._data.tensors import libraries, to_array
from .._errors import InputError
from .answers import FEATURES, Answered, Answers, Ask, ask_about_all
from .estimators import as_fitted, decides_by_probability, final_step, require_fitted, transformed, unshared
from .head import LinkFunction, unsupported
from .input_space import InputSpace
from .model_output import ModelOutput

METHODS = ("predict_proba", "decision_function", "predict")
_WIDEST = 4096  # of the inputs, as an embedding


class Predictor:
    """Calls an estimator, any object with one of `METHODS`, or a function, which counts as a `predict`."""

    is_network = False  # so its plain outputs are logits, and it is known to treat each row alike in any batch
    only_numbers_classes = False  # so y may hold the labels from before they were encoded for it
    link: LinkFunction | None = None  # what it is known to have applied to its scores
    loss = ""

    def __init__(self, model: Any, task: Task | None) -> None:
        self.model, self.estimator, self._task = model, model, task
        self.name = getattr(model, "__name__", type(model).__name__)

    @property
    def methods(self) -> list[str]:
        """The methods that are worth calling. The model may have been fitted again since the last time."""
        model = self.estimator
        if isinstance(model, BaseEstimator) and hasattr(model, "fit"):
            require_fitted(model)
        if not (methods := [name for name in METHODS if hasattr(model, name)]):
            if not callable(model):
                raise unsupported(f"A {self.name} has no predict(), and is not a function.")
            if getattr(model, "__name__", "") == "decision_function" and _scores_pairs(model.__self__):
                raise InputError("That decision_function scores pairs of classes. Pass the model itself.")
            return ["predict"]
        if self.task == "regression" and "predict" in methods:
            return ["predict"]
        if decides_by_probability(model) and self.classes is not None:
            return ["predict_proba"]
        return [name for name in methods if name != "decision_function" or not _scores_pairs(model)]

    @property
    def classes(self) -> Array | None:
        """The labels that it predicts, in the order of its scores, where it says."""
        model = self.estimator
        if isinstance(model, BaseEstimator) and is_outlier_detector(model):
            return np.array([-1, 1])
        classes = getattr(getattr(model, "__self__", model), "classes_", None)  # also of a method's own model
        if classes is None or not len(classes) or np.ndim(classes[0]):
            return None
        return np.asarray(classes)

    @property
    def task(self) -> Task | None:
        """The estimator's own task, or else the one that the caller passed."""
        model = self.estimator
        if not isinstance(model, BaseEstimator) or not (is_regressor(model) or hasattr(model, "classes_")):
            return self._task
        own: Task = "regression" if is_regressor(model) else "classification"
        if self._task not in (None, own):
            raise InputError(f"task={self._task!r} contradicts the model: {self.name} does {own}.")
        return own

    def prepared(self, table: Table) -> Table:
        return table

    def running(self) -> AbstractContextManager[None]:
        """A context to hold while the model is called."""
        return nullcontext()

    def batch_rows(self, table: Table) -> int | None:
        """How many rows go in a batch, or None to choose by the size of a row."""
        return None

    def ask_about_all(self, table: Table, ask: Ask) -> Answered:
        return ask_about_all(table, ask, self.batch_rows(table))

    def as_reported(self, output: ModelOutput, answers: Answers) -> ModelOutput:
        """The output with whatever the model's entry point makes of the answers."""
        return output

    def answer(self, methods: Collection[str], batch: Any) -> Answers:
        return {name: self._call(name, batch) for name in methods}

    def _call(self, method: str, batch: Any) -> Array:
        model = self.estimator
        result = getattr(model, method)(as_fitted(model, batch)) if hasattr(model, method) else model(unshared(batch))
        if method == "predict_proba" and isinstance(result, list) and np.ndim(result[0]) == 2:  # one for each label
            return np.column_stack([each[:, -1] for each in result])
        return to_array(result) if "torch" in libraries(result) else dense(result)

    def with_features(self, table: Table, space: InputSpace) -> Callable[[Collection[str], Any], Answers]:
        """`answer`, which also gives what the last step reads, unless that is the rows themselves or is no numbers."""

        def numbers(batch: Any) -> Features:
            return check_array(transformed(self.estimator, batch), accept_sparse="csr", ensure_all_finite=False)

        if final_step(self.estimator)[0] or not table.is_uniform:
            with suppress(ValueError, TypeError):
                some = numbers(table.probe(2))
                if not isinstance(some, np.ndarray) or some.size <= 2 * _WIDEST:
                    return lambda methods, batch: self.answer(methods, batch) | {FEATURES: numbers(batch)}
        return self.answer

    def features(self, table: Table, found: Features, output: ModelOutput, space: InputSpace) -> tuple[Features, str]:
        """What the rows are compared by, and the words for that. `found` came with the answers, or is None."""
        return space.beside_scores(table, found, output), "their inputs and scores"


def _scores_pairs(model: Any) -> bool:
    return getattr(final_step(model)[1], "decision_function_shape", None) == "ovo" and len(model.classes_) > 2
