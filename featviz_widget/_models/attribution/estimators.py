"""Attribution to the columns or terms that an estimator's last step reads."""

from contextlib import suppress
from typing import Any

import numpy as np
from scipy import sparse
from sklearn import svm
from sklearn.kernel_ridge import KernelRidge
from sklearn.neural_network import MLPClassifier, MLPRegressor

from ..._arrays import Array, dense, evenly
from ..._data.table import Table
from ..._errors import InputError
from ..boosters import BoosterPredictor
from ..estimators import final_step, transformed
from ..sklearn_models.adapter import SklearnAdapter
from ..sklearn_models.split import as_numbers
from ..sklearn_models.unwrap import split_estimator
from .result import Attribution, Target, integrated, refusal

_SMOOTH = (MLPClassifier, MLPRegressor, svm.SVC, svm.NuSVC, svm.SVR, svm.NuSVR, KernelRidge)


def of_features(target: Target) -> Attribution:
    """For a view with no model, whose rows are the features themselves."""
    output, table = target.output, target.dataset.table
    is_given = (
        output.head and output.features is not None and getattr(table.source, "shape", None) == output.features.shape
    )
    if not is_given or not np.allclose(dense(output.features[target.rows]), dense(table.take(target.rows), float)):
        raise InputError("This view has no model to ask, so its prediction cannot be attributed. Use explore().")
    names = table.frame.columns if table.frame is not None else None
    return _linear(target, output.features[target.rows], _typical(output.features), names)


def of_estimator(adapter: SklearnAdapter, target: Target) -> Attribution:
    model, last, drawn = adapter.model, final_step(adapter.model)[1], np.flatnonzero(target.output.drawn)
    batch = transformed(model, adapter.table.take(np.r_[target.rows, drawn[evenly(len(drawn), 200)]]))
    inputs, features = None, target.output.features[target.rows]
    with suppress(ValueError, TypeError):
        inputs = as_numbers(batch)
    if inputs is None:
        raise refusal(model)
    names, typical = _names(model, batch, target), _typical(inputs[1:])
    if (
        features.shape == inputs[:1].shape
        and np.allclose(dense(features), dense(inputs[:1]))
        and not hasattr(last, "apply")
    ):
        return _linear(target, inputs[:1], typical, names)
    if not isinstance(last, _SMOOTH):
        raise refusal(model)
    row, (weights, bias), head = dense(inputs[:1], np.float64)[0], target.head, split_estimator(last, 1).features
    used = np.flatnonzero(row != typical)
    nudges = sparse.csr_matrix(((row - typical)[used] * 1e-4, (np.arange(len(used)), used)), (len(used), len(row)))

    def score(rows: Array) -> Array:
        return head(sparse.csr_matrix(rows) if sparse.issparse(inputs) else rows) @ weights + bias

    def shares(steps: Array) -> Array:
        points = (typical + step * (row - typical) for step in steps)
        return np.array([(score(point + nudges.toarray()) - score(point[None])) / 1e-4 for point in points])

    start, values = float(score(typical[None])[0]), np.zeros(len(row))
    values[used] = integrated(shares, target.score - start) if len(used) else 0
    return _named(target, values, inputs[:1], names, "integrated gradients", start)


def of_booster(predictor: BoosterPredictor, table: Table, target: Target) -> Attribution:
    batch = transformed(predictor.estimator, table.take(target.rows))
    shares = np.asarray(predictor.booster.contributions(batch), np.float64)[0]
    is_pair = len(shares) == 2 and target.output.width == 1 and target.output.task == "classification"
    shares = shares[1] - shares[0] if is_pair else shares[target.column + target.part]
    names = _names(predictor.estimator, batch, target)
    return _named(target, shares[:-1], batch, names, "the booster's own contributions", score=float(shares.sum()))


def _linear(target: Target, row: Any, typical: Array, names: Any) -> Attribution:
    return _named(target, (dense(row)[0] - typical) * target.head[0], row, names, "the model's weights")


def _typical(rows: Any) -> Array:
    """The baseline: the mean row; or for sparse rows, such as words, an empty one."""
    if sparse.issparse(rows):
        return np.zeros(rows.shape[1])
    return np.nanmean(np.asarray(rows[evenly(rows.shape[0], 2000)], np.float64), axis=0)


def _named(
    target: Target,
    values: Array,
    row: Any,
    names: Any,
    method: str,
    start: float | None = None,
    score: float | None = None,
) -> Attribution:
    names = np.array([f"x{number}" for number in range(len(values))] if names is None else list(names), object)
    if not sparse.issparse(row) or target.dataset.previews.kind != "text":
        return target.result(values, names, method, start, score)
    used = np.union1d(row.tocsr().indices, np.flatnonzero(values))
    return target.as_words(target.result(values[used], names[used], method, start, score))


def _names(model: Any, batch: Any, target: Target) -> Any:
    """Of the columns that the last step reads, where they have any."""
    frame, steps = target.dataset.table.frame, final_step(model)[0]
    if hasattr(batch, "columns"):
        return batch.columns
    names = None if frame is None else np.array(frame.columns, object)
    try:
        for step in steps:
            names = step.get_feature_names_out(None if hasattr(step, "feature_names_in_") else names)
    except (AttributeError, ValueError):  # a step that does not name its outputs
        return None
    return names
