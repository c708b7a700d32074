"""A model of no known family: anything with `predict`, or a function."""

from typing import Any

from .._arrays import counted, listed
from .family import Branch, Family, Problem
from .predictor import Predictor
from .scored import ScoredModel


class PlainModel(Family):
    def __init__(self, model: Any) -> None:
        self.model = model
        self.columns = tuple(map(str, getattr(model, "feature_names_in_", ())))
        count = getattr(model, "n_features_in_", None)
        named = f" ({listed(self.columns, 8)})" if self.columns else ""
        self.expects = counted(count, "column") + named if count else "rows like those that it was made for"

    def branches(self, problem: Problem) -> list[Branch]:
        problem.require_no_layer()
        return [Branch(ScoredModel(self.predictor(problem), problem.table, problem.y), problem.y)]

    def predictor(self, problem: Problem) -> Predictor:
        return Predictor(self.model, problem.task)
