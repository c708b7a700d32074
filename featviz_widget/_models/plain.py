"""A model of no known family: anything with `predict`, or a function."""

from dataclasses import dataclass
from typing import Any

from .family import Branch, Family, Problem
from .head import unsupported
from .predictors import Predictor, from_estimator, from_function, with_owners_classes


@dataclass
class PlainModel(Family):
    model: Any

    def branches(self, problem: Problem) -> list[Branch]:
        kind = type(self.model).__name__
        raise unsupported(f"explore() reads Keras 3, PyTorch and scikit-learn models, but got a {kind}.")

    def predictor(self, problem: Problem) -> Predictor:
        model = self.model
        if hasattr(model, "predict"):
            return from_estimator(model, problem.table, problem.task, problem.y)
        if callable(model):
            return with_owners_classes(from_function(model, problem.table, problem.task, problem.y), model)
        raise TypeError(f"The model must have predict(), or be a function, but is a {type(model).__name__}.")
