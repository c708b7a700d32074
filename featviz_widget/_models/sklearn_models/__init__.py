"""scikit-learn estimators: the wrappers around them, and a file for each kind that has a head."""

from typing import Any

from ..._data.tensors import libraries
from ..family import Branch, Family, ModelArguments
from ..plain import PlainModel
from ..scored import HeadOrScores, ScoredModel
from .adapter import SklearnAdapter


class Estimator(PlainModel):
    def branches(self, arguments: ModelArguments) -> list[Branch]:
        arguments.require_no_layer()
        head = SklearnAdapter(self.model, arguments.table, arguments.task)
        scored = ScoredModel(self.predictor(arguments), arguments.table, arguments.y, head.layers)
        return [Branch(HeadOrScores(head, scored), arguments.y)]


def open_estimator(model: Any) -> Family | None:
    return Estimator(model) if "sklearn" in libraries(model) else None
