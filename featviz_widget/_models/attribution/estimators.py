"""Attribution to the columns or terms that an estimator's last step reads."""

from contextlib import suppress
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from scipy import sparse
from sklearn import svm
from sklearn.kernel_ridge import KernelRidge
from sklearn.neural_network import MLPClassifier, MLPRegressor

from ..._arrays import Array, dense, evenly
from ..._errors import InputError
from ..boosters import BoosterPredictor
from ..estimators import final_step, transformed
from ..scored import ScoredModel
from ..sklearn_models.adapter import SklearnAdapter
from ..sklearn_models.split import as_numbers
from ..sklearn_models.unwrap import split_estimator
from .integration import integrated
from .result import INTEGRATED, Attribution, Target, no_method, numbered, outdated

_SMOOTH = (MLPClassifier, MLPRegressor, svm.SVC, svm.NuSVC, svm.SVR, svm.NuSVR, KernelRidge)


def of_features(target: Target) -> Attribution:
    """The attribution in a view with no model, whose rows are the features themselves."""
    output, table = target.output, target.dataset.table
    is_given = (
        output.head and output.features is not None and getattr(table.source, "shape", None) == output.features.shape
    )
    if not is_given or not np.allclose(dense(output.features[target.rows]), dense(table.take(target.rows), float)):
        raise InputError("This view has no model to ask, so its prediction cannot be attributed. Use explore().")
    return _linear(target, output.features[target.rows], _typical(output.features), target.column_names(table))


def of_estimator(adapter: SklearnAdapter, target: Target) -> Attribution:
    model, last, drawn = adapter.model, final_step(adapter.model)[1], np.flatnonzero(target.output.drawn)
    batch = transformed(model, adapter.table.take(np.r_[target.rows, drawn[evenly(len(drawn), 200)]]))
    inputs, features = None, target.output.features[target.rows]
    with suppress(ValueError, TypeError):
        inputs = as_numbers(batch)
    if inputs is None:
        raise no_method(model)
    names, typical = _names(model, batch, target.column_names(adapter.table)), _typical(inputs[1:])
    if (
        features.shape == inputs[:1].shape
        and np.allclose(dense(features), dense(inputs[:1]))
        and not hasattr(last, "apply")
    ):
        return _linear(target, inputs[:1], typical, names)
    if not isinstance(last, _SMOOTH):
        raise no_method(model)
    row, (weights, bias), head = dense(inputs[:1], np.float64)[0], target.head, split_estimator(last, 1).features
    used = np.flatnonzero(row != typical)
    nudges = sparse.csr_matrix(((row - typical)[used] * 1e-4, (np.arange(len(used)), used)), (len(used), len(row)))

    def score(rows: Array) -> Array:
        return head(sparse.csr_matrix(rows) if sparse.issparse(inputs) else rows) @ weights + bias

    def along(steps: Array) -> tuple[Array, Array]:
        points = typical + np.outer(steps, row - typical)
        scores = score(points)
        nudged = np.array([score(point + nudges.toarray()) for point in points])
        return scores, (nudged - scores[:, None]) / 1e-4

    values, start = np.zeros(len(row)), target.score
    if len(used):
        values[used], start = integrated(along)
    return _named(target, values, inputs[:1], names, INTEGRATED, start)


def of_booster(adapter: ScoredModel, predictor: BoosterPredictor, target: Target) -> Attribution:
    if not adapter.is_unchanged():
        raise outdated()
    booster = predictor.booster
    batch = booster.in_own_order(transformed(predictor.estimator, adapter.table.take(target.rows)))
    margins = np.ravel(booster.margins(batch)).astype(np.float64)
    are_rivals = (
        adapter.output_format and adapter.output_format.task == "classification" and not adapter.output_format.separate
    )
    weights = (
        np.array([-1, 1]) if are_rivals and len(margins) == 2 else np.eye(len(margins))[target.column + target.part]
    )
    *values, base = weights @ np.asarray(booster.contributions(batch), np.float64)[0]
    names = _names(predictor.estimator, batch, target.column_names(adapter.table))
    return _named(target, np.array(values), batch, names, "the booster's own contributions", base, weights @ margins)


def _linear(target: Target, row: Any, typical: Array, names: Any) -> Attribution:
    weights, bias = target.head
    values = (dense(row)[0] - typical) * weights
    return _named(target, values, row, names, "the model's weights", typical @ weights + bias)


def _typical(rows: Any) -> Array:
    """The baseline: the mean row; or for sparse rows, such as words, an empty one."""
    if sparse.issparse(rows):
        return np.zeros(rows.shape[1])
    return np.nanmean(np.asarray(rows[evenly(rows.shape[0], 2000)], np.float64), axis=0)


def _named(
    target: Target, values: Array, row: Any, names: Any, method: str, base: float, score: float | None = None
) -> Attribution:
    names = np.array(numbered(len(values)) if names is None else list(names), object)
    if not sparse.issparse(row) or target.dataset.previews.kind != "text":
        return target.result(values, names, method, base, score)
    used = np.union1d(row.tocsr().indices, np.flatnonzero(values))
    return target.as_words(target.result(values[used], names[used], method, base, score))


def _names(model: Any, batch: Any, given: list[Any] | None) -> Any:
    """The names, if any, of the columns that the last step reads. `given` are those of the model's input."""
    if hasattr(batch, "columns"):
        return nw.from_native(batch).columns
    names, steps = None if given is None else np.array(given, object), final_step(model)[0]
    try:
        for step in steps:
            names = step.get_feature_names_out(None if hasattr(step, "feature_names_in_") else names)
    except (AttributeError, ValueError):  # a step that does not name its outputs
        return None
    return names
