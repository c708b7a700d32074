"""A model of no known family: anything with `predict`, or a function."""

from typing import Any

from .._arrays import counted, listed
from .family import Branch, Family, ModelArguments
from .predictor import Predictor
from .scored import ScoredModel


class PlainModel(Family):
    def __init__(self, model: Any) -> None:
        self.model = model
        self.columns = tuple(map(str, getattr(model, "feature_names_in_", ())))
        count = getattr(model, "n_features_in_", None)
        named = f" ({listed(self.columns, 8)})" if self.columns else ""
        self.expects = counted(count, "column") + named if count else "rows like those that it was made for"

    def branches(self, arguments: ModelArguments) -> list[Branch]:
        arguments.require_no_layer()
        return [Branch(ScoredModel(self.predictor(arguments), arguments.table, arguments.y), arguments.y)]

    def predictor(self, arguments: ModelArguments) -> Predictor:
        return Predictor(self.model, arguments.task)
