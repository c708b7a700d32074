"""scikit-learn estimators: the wrappers around them, and a file for each kind that has a head."""

from typing import Any

from ..._data.tensors import libraries
from ..family import Branch, Family, Problem
from ..plain import PlainModel
from .adapter import SklearnAdapter


class Estimator(PlainModel):
    def branches(self, problem: Problem) -> list[Branch]:
        if problem.layer is not None:
            raise ValueError("layer= is for Keras and PyTorch models. A scikit-learn model has one head.")
        return [Branch(SklearnAdapter(self.model, problem.table, problem.task), problem.y)]


def open_estimator(model: Any) -> Family | None:
    return Estimator(model) if "sklearn" in libraries(model) else None
