"""Probabilities for each row from a model that has not seen its label: the caller's, a linear head's or a forest's."""

import math
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse, special
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.utils.extmath import row_norms

from .._arrays import Array, Features, Positions, counted, dense
from .._data.dataset import Dataset
from .._errors import InputError
from .._projection.space import Space, sample
from .._storage.threads import one_thread

_FOLDS = 3, 10  # the more, the less work each is
_FITTED_ROWS, _FIT_WORK = (4000, 20_000), 4 * 10**8  # the least and the most; and rows × columns × classes
_LONGEST = 5  # times the usual length of a row, beyond which it would pull the head about
_FOREST_ROWS, _FOREST_CELLS = 10_000, 500_000  # a forest holds a share for each class in each leaf


def parse_out_of_fold(probabilities: Any, dataset: Dataset, rows: Positions) -> Array:
    """A line for each row held, and a column for each class. Only the lines of `rows` need hold probabilities."""
    if (labels := dataset.labels).task == "regression":
        raise InputError("probabilities= is for classes, but this model is a regression.")
    if isinstance(probabilities, pd.DataFrame) and set(probabilities.columns) == set(labels.values.tolist()):
        probabilities = probabilities[labels.values.tolist()]
    try:
        chances = np.asarray(probabilities, np.float32)
    except (TypeError, ValueError):
        raise InputError("probabilities must be numbers, with a line for each row.") from None
    total, count = dataset.numbering.total, len(labels.names)
    if count == 2 and chances.ndim and chances.shape[1:] in ((), (1,)):
        chances = np.column_stack([1 - chances, chances])
    training = np.flatnonzero(~dataset.held_out)
    if dataset.numbering.sample is None and chances.shape == (len(training), count):
        chances, of_training = np.full((total, count), np.nan, np.float32), chances
        chances[training] = of_training
    if chances.shape != (total, count):
        lines = counted(total, "row")
        if dataset.numbering.sample is None and len(training) < total:
            lines = f"the {counted(len(training), 'training row')}, or of all {total:,},"
        raise InputError(
            f"probabilities needs a line for each of {lines} and a column for each of {count} classes, "
            f"but has the shape {np.shape(probabilities)}."
        )
    chances = dataset.numbering.from_caller_values(chances)
    if not ((chances[rows] >= 0).all() and np.allclose(chances[rows].sum(axis=1), 1, atol=0.02)):
        raise InputError(
            "Each row that is checked needs probabilities that lie from 0 to 1 and sum to 1. Pass no logits or NaN."
        )
    return chances


def out_of_fold_head(space: Space, codes: Array, class_count: int) -> Callable[[Positions], Array]:
    """What gives rows their probabilities, from logistic regressions that each leave out a fold of the rows."""
    size = int(np.clip(_FIT_WORK // (row_work := space.features.shape[1] * class_count), *_FITTED_ROWS))
    fitted, space = sample(np.flatnonzero(codes >= 0), size), space.rough()
    count = int(np.clip(_FIT_WORK // 10 // (row_work * len(fitted)), *_FOLDS))
    folds = np.random.default_rng(0).integers(count, size=len(codes), dtype=np.int8)
    points = space.points(fitted)
    centre = None if space.is_sparse else np.median(points[:: 1 + len(points) // 1024], axis=0)
    points = points if centre is None else points - centre
    lengths = row_norms(points)
    usual = float(np.median(lengths) or lengths.max() or 1)
    points = (sparse.diags(1 / np.maximum(usual, lengths / _LONGEST)) @ points).astype(np.float32)
    heads = [_head(points[folds[fitted] != f], codes[fitted[folds[fitted] != f]], class_count) for f in range(count)]

    def chances(rows: Positions) -> Array:
        logits = np.empty((len(rows), class_count), np.float32)
        for fold, (weights, bias) in enumerate(heads):
            if (is_here := folds[rows] == fold).any():
                origin = bias if centre is None else bias - centre @ weights / usual
                logits[is_here] = dense(space.points(rows[is_here]) @ weights) / usual + origin
        return special.softmax(logits, axis=1)

    return chances


def _head(points: Features, codes: Array, class_count: int) -> tuple[Array, Array]:
    """The weights and the bias. A class that these rows lack is very unlikely."""
    weights, bias = np.zeros((points.shape[1], class_count), np.float32), np.full(class_count, -30, np.float32)
    bias[classes := np.unique(codes)] = 0
    if len(classes) > 1:
        with warnings.catch_warnings(), one_thread():
            warnings.simplefilter("ignore", UserWarning)  # that it has not quite converged, or that classes are many
            model = LogisticRegression(C=3, max_iter=50).fit(points, codes)
        columns = classes[1:] if len(classes) == 2 else classes
        weights[:, columns], bias[columns] = model.coef_.T, model.intercept_
    return weights, bias


def out_of_bag_forest(space: Space, codes: Array, class_count: int) -> Callable[[Positions], Array]:
    """The same from extremely randomised trees, of which each row hears those that were grown without it."""
    fitted = sample(np.flatnonzero(codes >= 0), min(_FOREST_ROWS, max(1000, _FOREST_CELLS // class_count)))
    columns_per_split = min(math.ceil(space.features.shape[1] / 2), 20)
    forest = ExtraTreesClassifier(
        min_samples_leaf=2, max_features=columns_per_split, bootstrap=True, oob_score=True, random_state=0
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # that many classes for few rows might be a regression
        forest.fit(space.points(fitted), codes[fitted])

    def chances(rows: Positions) -> Array:
        found, is_fitted = np.zeros((len(rows), class_count), np.float32), np.isin(rows, fitted)
        found[np.ix_(is_fitted, forest.classes_)] = forest.oob_decision_function_[fitted.searchsorted(rows[is_fitted])]
        if not is_fitted.all():
            found[np.ix_(~is_fitted, forest.classes_)] = forest.predict_proba(space.points(rows[~is_fitted]))
        return found

    return chances
