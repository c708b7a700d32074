"""From any estimator, through its pipelines, searches and other wrappers, to the family that has its head."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from sklearn import ensemble, svm
from sklearn.base import is_classifier, is_regressor
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor
from sklearn.feature_selection import RFE
from sklearn.frozen import FrozenEstimator
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import RANSACRegressor
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.naive_bayes import ComplementNB, MultinomialNB
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import Pipeline
from sklearn.semi_supervised import SelfTrainingClassifier
from sklearn.tree import BaseDecisionTree

from ..._arrays import Features
from ..estimators import require_fitted
from ..head import NoHeadError, unsupported
from .kernels import split_kernel_machine
from .linear import split_bayes, split_linear, split_perceptron
from .split import EstimatorSplit
from .tails import calibrated, calibrated_member, retargeted, thresholded
from .trees import split_boosting, split_forest, split_histogram_boosting

_KERNEL_MACHINES = (svm.SVC, svm.NuSVC, svm.SVR, svm.NuSVR, KernelRidge)
_FORESTS = (
    BaseDecisionTree,
    ensemble.RandomForestClassifier,
    ensemble.RandomForestRegressor,
    ensemble.ExtraTreesClassifier,
    ensemble.ExtraTreesRegressor,
)


def split_estimator(model: Any, rows: int) -> EstimatorSplit:
    """`rows` is how many there will be features for, so that too many are refused before any work."""
    if isinstance(model, Pipeline):
        *steps, last = (step for _, step in model.steps)
        if last is None or isinstance(last, str):
            raise unsupported("This Pipeline ends in no estimator, so it is neither a classifier nor a regressor.")
        return _after([step for step in steps if hasattr(step, "transform")], split_estimator(last, rows))
    if isinstance(model, FrozenEstimator):
        return split_estimator(model.estimator, rows)
    if isinstance(model, FixedThresholdClassifier):  # which needs no fitting around a fitted classifier
        return thresholded(model, split_estimator(getattr(model, "estimator_", model.estimator), rows))

    require_fitted(model)
    if isinstance(model, TunedThresholdClassifierCV):
        return thresholded(model, split_estimator(model.estimator_, rows))
    if isinstance(model, CalibratedClassifierCV):
        member = calibrated_member(model)
        return calibrated(member, split_estimator(member.estimator, rows))
    if isinstance(model, TransformedTargetRegressor):
        return retargeted(model, split_estimator(model.regressor_, rows))
    if isinstance(model, RFE):
        return _after([model], split_estimator(model.estimator_, rows))
    if isinstance(model, RANSACRegressor | SelfTrainingClassifier):
        return split_estimator(model.estimator_, rows)
    if hasattr(model, "cv_results_") and hasattr(model, "refit"):
        if not hasattr(model, "best_estimator_"):
            raise unsupported(
                f"This {type(model).__name__} was run with refit=False, so it holds no model. "
                "Fit one with its best parameters."
            )
        return split_estimator(model.best_estimator_, rows)
    return _split_family(model, rows)


def _split_family(model: Any, rows: int) -> EstimatorSplit:
    name = type(model).__name__
    if not (is_classifier(model) or is_regressor(model)):
        raise (NoHeadError if hasattr(model, "predict") else unsupported)(
            f"{name} is neither a classifier nor a regressor."
        )
    if is_classifier(model) and not isinstance(model.classes_, list) and len(model.classes_) < 2:
        raise unsupported(f"This {name} was fitted on one class, so it has no boundary.")
    if isinstance(model, MLPClassifier | MLPRegressor):
        return split_perceptron(model)
    if isinstance(model, _KERNEL_MACHINES):
        return split_kernel_machine(model, rows)
    if isinstance(model, _FORESTS):
        return split_forest(model, rows)
    if isinstance(model, ensemble.GradientBoostingClassifier | ensemble.GradientBoostingRegressor):
        return split_boosting(model, rows)
    if isinstance(model, ensemble.HistGradientBoostingClassifier | ensemble.HistGradientBoostingRegressor):
        return split_histogram_boosting(model, rows)
    if isinstance(model, MultinomialNB | ComplementNB):
        return split_bayes(model)
    if hasattr(model, "coef_") and (is_regressor(model) or hasattr(model, "decision_function")):
        return split_linear(model)
    raise NoHeadError(
        f"{name} has no linear head that explore() can read: it is not a linear model, a perceptron, "
        "a kernel machine, a forest or gradient boosting."
    )


def _after(steps: Sequence[Any], inner: EstimatorSplit) -> EstimatorSplit:
    def features(batch: Any) -> Features:
        for step in steps:
            batch = step.transform(batch)
        return inner.features(batch)

    return replace(inner, features=features)
