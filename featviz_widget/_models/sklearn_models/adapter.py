"""Evaluating an estimator on the caller's rows, and checking its head against what the outermost model says."""

from dataclasses import replace
from typing import Any

import numpy as np

from ..._arrays import Array, Mask, dense, listed
from ..._data.table import Table
from ..._data.tasks import Task
from ..._errors import InputError
from ..answers import FEATURES, Answers, own_answers
from ..embeddings import Layers
from ..estimators import as_fitted
from ..head import NoHeadError
from ..model_output import ModelOutput
from ..verify import untied, verified
from .split import EstimatorSplit, Method
from .steps import Steps
from .unwrap import split_estimator

_BATCH_ROWS = 16384


class SklearnAdapter:
    """The model is split anew for each evaluation, because further fitting adds trees and replaces support vectors."""

    def __init__(self, model: Any, table: Table, task: Task | None) -> None:
        self.model, self.table, self._task = model, table, task
        self.layers: Layers | None = Steps(model, table)
        self._name = type(model).__name__
        self.classes: Array | None = None  # known from the first evaluation

    def on(self, table: Table, is_more: bool) -> "SklearnAdapter":
        twin = SklearnAdapter(self.model, table, self._task)
        twin.classes = self.classes
        return twin

    def evaluate(self) -> ModelOutput:
        split = split_estimator(self.model, self.table.count)
        head = split.decider or next(iter(split.heads.values()))
        if self._task not in (None, head.task):
            raise InputError(f"task={self._task!r} contradicts the model: {self._name} does {head.task}.")
        if head.task == "classification" and not head.is_several:
            classes = np.asarray(self.model.classes_)
            if self.classes is not None and not np.array_equal(classes, self.classes):
                raise InputError(f"The model's classes were {listed(self.classes)}, but are now {listed(classes)}.")
            self.classes = classes
        method: Method = next(iter(split.heads), "predict")
        # Where the head's link does not give the model's own probabilities, they are asked for too.
        is_linked = not split.decider and (method == "predict_proba" or head.link != "identity")
        has_chances = not is_linked and self.classes is not None and hasattr(self.model, "predict_proba")
        methods = dict.fromkeys([method, "predict", *(["predict_proba"] if has_chances else [])])
        calls = {name: getattr(self.model, name) for name in methods} | {FEATURES: split.features}

        def ask(batch: Any) -> Answers:
            # A copy for each call, because a step with copy=False changes what it is given.
            found = {name: call(as_fitted(self.model, batch)) for name, call in calls.items()}
            return {name: each if name == FEATURES else dense(each) for name, each in found.items()}

        answered = own_answers(self._name, self.table, ask, _BATCH_ROWS if self.table.is_uniform else 256)
        output = self._verified(split, method, answered.answers, answered.usable)
        chances = answered.answers["predict_proba"].astype(np.float32) if has_chances else None
        return replace(output, probabilities=chances, origin=split.origin)

    def _verified(self, split: EstimatorSplit, method: Method, found: Answers, usable: Mask) -> ModelOutput:
        features, outputs = found[FEATURES], found[method].reshape(len(usable), -1)
        own = None if self.classes is None else self._codes(dense(found["predict"]), self.classes)
        precision = "float32" if np.float32 in (features.dtype, outputs.dtype) else "float64"

        if head := split.heads.get(method):
            outputs = outputs[:, 1:] if method == "predict_proba" and head.outputs == 1 else outputs
            if head.outputs != outputs.shape[1] or len(head.weights) != features.shape[1]:
                raise NoHeadError(f"The weights of {self._name} do not match its features and outputs.")
            model_output = verified(
                self._name, features, head, outputs, precision, usable, None if split.decider else own
            )
            if method == "predict_proba" and head.link == "identity":  # as a forest's are
                model_output = replace(model_output, link="probability")
        if head := split.decider:
            model_output = verified(self._name, features, head, head.logits(features), precision, usable, own)
        return untied(model_output) if own is not None and model_output.width > 1 else model_output

    def _codes(self, predicted: Array, classes: Array) -> Array:
        if predicted.size != len(predicted):
            raise NoHeadError(f"This {self._name} is multi-label, which is drawn only for an MLPClassifier.")
        if not np.isin(predicted, classes).all():
            raise NoHeadError(f"This {self._name} predicts labels that are not among its classes_.")
        order = np.argsort(classes)
        return order[np.searchsorted(classes[order], predicted.ravel())]
