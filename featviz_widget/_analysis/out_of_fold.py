"""Probabilities for each row from a model that has not seen its label: the caller's, or a small forest's."""

import math
import warnings
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import ExtraTreesClassifier

from .._arrays import Array, Positions, counted, spans
from .._data.dataset import Dataset
from .._errors import InputError
from .._models.model_output import ModelOutput
from .._projection.space import sample
from .fingerprints import column_points

_MOST_FITTED = 10_000
_MOST_CLASSES = 50
_LEAST_ROWS = 50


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


def out_of_bag(model_output: ModelOutput, dataset: Dataset, pool: Positions) -> Array | None:
    """Out-of-bag probabilities from a small forest on the table's columns; None where they are not needed.

    They are needed where the model's features are leaves or hold its scores. Such features were fitted to the labels,
    wrong ones included, so they cannot reveal a wrong label by themselves.
    """
    count = len(dataset.labels.names)
    is_fitted = model_output.has_leaves or (model_output.head is None and bool(model_output.note))
    if not (is_fitted and count <= _MOST_CLASSES and len(pool) >= _LEAST_ROWS):
        return None
    if (points := column_points(dataset, pool)) is None:
        return None
    fitted, chances = sample(np.arange(len(pool)), _MOST_FITTED), np.zeros((dataset.count, count), np.float32)
    columns_per_split = min(math.ceil(points.shape[1] / 2), 20)
    forest = ExtraTreesClassifier(
        min_samples_leaf=2, max_features=columns_per_split, bootstrap=True, oob_score=True, random_state=0
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # that many classes for few rows might be a regression
        forest.fit(points[fitted], dataset.labels.cells[pool[fitted]])
    if len(fitted) < len(pool):
        for span in spans(len(pool), 65536, "Checking labels"):
            chances[pool[span, None], forest.classes_] = forest.predict_proba(points[span])
    chances[pool[fitted, None], forest.classes_] = forest.oob_decision_function_
    return chances
