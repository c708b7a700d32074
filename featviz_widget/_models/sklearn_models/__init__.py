"""scikit-learn estimators: the wrappers around them, and a file for each kind that has a head.

Neighbours, Gaussian processes, QDA, other naive Bayes, voting, stacking, bagging, AdaBoost and `OneVsRestClassifier`
have no linear head. Nor have these:

- `SVC` or `NuSVC` with three classes or more: pairs vote
- a sigmoid, additive χ², precomputed or callable kernel; a polynomial one with negative `coef0`: it has no known
  feature space
- calibration that is isotonic, averages several models or starts from a sigmoid; any other threshold or target
  transform: the result is not a known link of the head
- gradient boosting with an `init` model: the leaves do not hold that model's prediction
- a multi-label classifier other than `MLPClassifier`; a subclass with its own `predict`: one head does not give its
  decisions
"""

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
