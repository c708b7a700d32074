"""scikit-learn estimators: the wrappers around them, and a file for each kind that has a head."""

from typing import Any

from ..._data.tensors import libraries
from ..family import Branch, Family, Problem
from ..plain import PlainModel
from ..scored import HeadOrScores, ScoredModel
from .adapter import SklearnAdapter


class Estimator(PlainModel):
    def branches(self, problem: Problem) -> list[Branch]:
        problem.require_no_layer()
        head = SklearnAdapter(self.model, problem.table, problem.task)
        scored = ScoredModel(self.predictor(problem), problem.table, problem.y, head.layers)
        return [Branch(HeadOrScores(head, scored), problem.y)]


def open_estimator(model: Any) -> Family | None:
    return Estimator(model) if "sklearn" in libraries(model) else None
