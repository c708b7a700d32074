"""Attribution to the columns or terms that an estimator's last step reads."""

from collections.abc import Callable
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
from .result import INTEGRATED, MOST_SLOW_ROWS, Attribution, Target, no_method, numbered, outdated, thinned

_SMOOTH = (MLPClassifier, MLPRegressor, svm.SVC, svm.NuSVC, svm.SVR, svm.NuSVR, KernelRidge)


def of_features(targets: list[Target]) -> list[Attribution]:
    """The attribution in a view with no model, whose rows are the features themselves."""
    output, table, rows = targets[0].output, targets[0].dataset.table, _rows(targets)
    is_given = (
        output.head and output.features is not None and getattr(table.source, "shape", None) == output.features.shape
    )
    if not is_given or not _are_alike(output.features[rows], table.take(rows)):
        raise InputError("This view has no model to ask, so its prediction cannot be attributed. Use explore().")
    typical, names = _typical(output.features), targets[0].column_names(table)
    return [_linear(target, output.features[target.rows], typical, names) for target in targets]


def of_estimator(adapter: SklearnAdapter, targets: list[Target]) -> list[Attribution]:
    output, rows, count = targets[0].output, _rows(targets), len(targets)
    model, last, drawn = adapter.model, final_step(adapter.model)[1], np.flatnonzero(output.drawn)
    if hasattr(last, "apply"):  # trees
        raise no_method(model)
    batch = transformed(model, adapter.table.take(np.r_[rows, drawn[evenly(len(drawn), 200)]]))
    inputs = None
    with suppress(ValueError, TypeError):
        inputs = as_numbers(batch)
    if inputs is None:
        raise no_method(model)
    names, typical = _names(model, batch, targets[0].column_names(adapter.table)), _typical(inputs[count:])
    if _are_alike(output.features[rows], inputs[:count]):
        return [_linear(target, inputs[[at]], typical, names) for at, target in enumerate(targets)]
    if not isinstance(last, _SMOOTH):
        raise no_method(model)
    head = split_estimator(last, 1).features
    return [_smooth(targets[at], inputs[[at]], typical, names, head) for at in evenly(count, MOST_SLOW_ROWS)]


def _rows(targets: list[Target]) -> Array:
    return np.concatenate([target.rows for target in targets])


def _are_alike(features: Any, rows: Any) -> bool:
    if np.shape(features) != np.shape(rows):
        return False
    some = evenly(features.shape[0], 8)
    rows = rows[some] if sparse.issparse(rows) else dense(rows, float)[some]
    return bool(np.allclose(dense(features[some]), dense(rows)))


def _smooth(target: Target, inputs: Any, typical: Array, names: Any, head: Callable[[Any], Any]) -> Attribution:
    row, (weights, bias) = dense(inputs, np.float64)[0], target.head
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
    return _named(target, values, inputs, names, INTEGRATED, start)


def of_booster(adapter: ScoredModel, predictor: BoosterPredictor, targets: list[Target]) -> list[Attribution]:
    if not adapter.is_unchanged():
        raise outdated()
    booster, first = predictor.booster, targets[0]
    if first.dataset.previews.kind == "text":  # each row has a share for every word of the vocabulary
        targets = thinned(targets, MOST_SLOW_ROWS)
    batch = booster.in_own_order(transformed(predictor.estimator, adapter.table.take(_rows(targets))))
    margins = np.reshape(booster.margins(batch), (len(targets), -1)).astype(np.float64)
    are_rivals = (
        adapter.output_format and adapter.output_format.task == "classification" and not adapter.output_format.separate
    )
    width = margins.shape[1]
    weights = np.array([-1, 1]) if are_rivals and width == 2 else np.eye(width)[first.column + first.part]
    shares, scores = weights @ np.asarray(booster.contributions(batch), np.float64), margins @ weights
    names, method = (
        _names(predictor.estimator, batch, first.column_names(adapter.table)),
        "the booster's own contributions",
    )
    lines = [batch.tocsr()[[at]] if sparse.issparse(batch) else None for at in range(len(targets))]
    return [
        _named(target, own[:-1], line, names, method, own[-1], score)
        for target, own, line, score in zip(targets, shares, lines, scores, strict=True)
    ]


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
