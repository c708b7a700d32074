"""What a wrapper does to the output of the estimator inside it: a threshold, a calibration or a change of target."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import special

from ..._arrays import Array
from ..head import Head, LinkFunction, NoHeadError
from .split import EstimatorSplit, Method, unnamed

_INVERSES: dict[LinkFunction, Callable[[Array], Array]] = {"identity": np.asarray, "exp": np.log, "expm1": np.log1p}


def thresholded(model: Any, inner: EstimatorSplit) -> EstimatorSplit:
    """Move the boundary to the threshold. The axis is then no logit, so it loses its probability scale."""
    is_tuned = hasattr(model, "best_threshold_")
    threshold = model.best_threshold_ if is_tuned else model.threshold
    positive = model._curve_scorer._get_pos_label() if is_tuned else model.pos_label
    method: Method = model.response_method
    if model.response_method == "auto":
        method = "predict_proba" if hasattr(model, "predict_proba") else "decision_function"
    if method not in inner.heads:
        raise NoHeadError(
            f"This {type(model).__name__} puts its threshold on {method}, which is not a link of a linear head here."
        )
    if threshold == "auto":
        return replace(inner, decider=None)

    head, is_first = inner.heads[method], positive is not None and positive == model.classes_[0]
    if head.outputs == 2:
        head = replace(head, weights=np.diff(head.weights), bias=np.diff(head.bias))
    if method == "decision_function":
        cut = threshold
    else:
        cut = 2 * threshold - 1 if head.link == "identity" else special.logit(threshold)
    cut = -cut if is_first else cut
    if not np.isfinite(cut):
        raise NoHeadError(f"This {type(model).__name__} has a threshold of {threshold:g}, which no score crosses.")
    if cut == 0:
        return replace(inner, decider=None)
    note = (
        f"The model decides at a threshold of {threshold:.3g} on {method}. Across is its "
        f"{'score' if head.link == 'identity' else 'logit'} {'less' if cut > 0 else 'plus'} {abs(cut):.3g}, "
        "which puts that boundary at 0, so no probability is shown."
    )
    return replace(inner, decider=replace(head, bias=head.bias - cut, link="identity", note=note))


def calibrated_member(model: Any) -> Any:
    """The one classifier in a CalibratedClassifierCV, with its calibrators."""
    if model.method == "isotonic":
        raise NoHeadError("Isotonic calibration is a staircase, not a link. method='sigmoid' can be drawn.")
    if (count := len(model.calibrated_classifiers_)) > 1:
        raise NoHeadError(
            f"This CalibratedClassifierCV averages the probabilities of {count} models, so it has no one head. "
            "With ensemble=False it has."
        )
    return model.calibrated_classifiers_[0]


def calibrated(member: Any, inner: EstimatorSplit) -> EstimatorSplit:
    """Platt scaling is a sigmoid of an affine map of the score, and temperature scaling a softmax of its multiple."""
    method: Method = "decision_function" if hasattr(member.estimator, "decision_function") else "predict_proba"
    head, is_platt = inner.heads.get(method), member.method == "sigmoid"
    if head is None or head.link != "identity" or not (is_platt or method == "decision_function"):
        raise NoHeadError(
            f"The calibration of this {type(member.estimator).__name__} starts from its {method}, "
            "and is not a link of a linear head."
        )
    if is_platt:
        slope, offset = -np.array([(each.a_, each.b_) for each in member.calibrators], np.float64).T
    else:
        # One score stands for two opposite logits.
        slope, offset = float(member.calibrators[0].beta_) * (2 if head.outputs == 1 else 1), 0.0
    kept = slice(1, None) if head.outputs == 2 else slice(None)
    weights, bias = head.weights[:, kept] * slope, head.bias[kept] * slope + offset
    if is_platt and len(bias) > 1:
        # Normalised sigmoids keep the order of their logits, but are not their softmax.
        return replace(inner, heads={}, decider=Head(weights, bias, "identity", "classification"))
    link: LinkFunction = "sigmoid" if len(bias) == 1 else "softmax"
    return replace(inner, heads={"predict_proba": Head(weights, bias, link, "classification")}, decider=None)


def retargeted(model: Any, inner: EstimatorSplit) -> EstimatorSplit:
    """Fold a TransformedTargetRegressor's inverse transform into the head, if it is a link of an affine map."""
    head = inner.heads["predict"]
    steps = np.outer([0.0, 1.0, -1.0, 0.25, 2.0], np.ones(head.outputs))
    with np.errstate(all="ignore"):
        values = np.asarray(unnamed(model.transformer_).inverse_transform(steps.copy()), np.float64)
        if np.array_equal(values, steps):
            return inner
        for link, inverse in _INVERSES.items() if head.link == "identity" else ():
            line = inverse(values)
            offset, slope = line[0], line[1] - line[0]
            if np.allclose((line - offset) / slope, steps, rtol=0, atol=1e-5):
                folded = Head(head.weights * slope, head.bias * slope + offset, link, "regression")
                return replace(inner, heads={"predict": folded})
    raise NoHeadError(
        "This TransformedTargetRegressor's inverse transform is not a link of its regressor's head: "
        "only a rescaling, exp and expm1 of a linear output are."
    )
