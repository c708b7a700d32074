"""A model of no known family: anything with `predict`, or a function."""

from typing import Any

from .._arrays import counted, listed
from .._errors import InputTypeError
from .family import Branch, Family, Problem
from .predictors import Predictor, from_estimator, from_function, with_owners_classes
from .scored_estimator import ScoredEstimator


class PlainModel(Family):
    def __init__(self, model: Any) -> None:
        self.model = model
        self.columns = tuple(map(str, getattr(model, "feature_names_in_", ())))
        count = getattr(model, "n_features_in_", None)
        named = f" ({listed(self.columns, 8)})" if self.columns else ""
        self.expects = counted(count, "column") + named if count else "rows like those that it was made for"

    def branches(self, problem: Problem) -> list[Branch]:
        problem.require_no_layer()
        return [Branch(ScoredEstimator(self.model, problem), problem.y)]

    def predictor(self, problem: Problem) -> Predictor:
        model = self.model
        if hasattr(model, "predict"):
            return from_estimator(model, problem.table, problem.task, problem.y)
        if callable(model):
            return with_owners_classes(from_function(model, problem.table, problem.task, problem.y), model)
        raise InputTypeError(f"The model must have predict(), or be a function, but is a {type(model).__name__}.")
