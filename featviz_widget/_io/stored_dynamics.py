"""How each row fared in training, as a line of a run file's `dynamics`, and back."""

from dataclasses import fields, replace
from typing import Any

import numpy as np

from .._analysis.dynamics import Dynamics, RunningStatistics
from .._data.dataset import Dataset
from .._errors import InputError
from .._models.model_output import ModelOutput


def store_dynamics(dynamics: Dynamics, statistics: RunningStatistics) -> dict[str, Any]:
    return {
        "mean_margin": dynamics.mean_margin,
        "learned_at": dynamics.learned_at,
        "forgotten": dynamics.forgotten,
        "seen": dynamics._seen,
        "by_class": {each.name: getattr(statistics, each.name) for each in fields(statistics)},
    }


def restore_statistics(stored: dict[str, Any], output: ModelOutput, dataset: Dataset) -> RunningStatistics:
    empty = RunningStatistics.empty(dataset.count, output)
    found = RunningStatistics(**stored["by_class"]) if "by_class" in stored else _from_one_label(stored, empty, dataset)
    if any(array.shape != vars(empty)[name].shape for name, array in vars(found).items()):
        raise InputError("its dynamics are of other rows or classes")
    return found


def _from_one_label(stored: dict[str, Any], empty: RunningStatistics, dataset: Dataset) -> RunningStatistics:
    """Statistics from an older file, which has each row's dynamics under its given label alone."""
    labels, mean = dataset.given or dataset.labels, np.where(stored["seen"] > 0, stored["mean_margin"], np.float32(0))
    if labels.task == "regression":
        return replace(empty, seen=stored["seen"], margins=mean[:, None])
    rows = np.flatnonzero((stored["seen"] > 0) & labels.known)
    codes, margins, losses = labels.codes[rows], empty.margins.copy(), empty.losses.copy()
    if margins.shape[1] == 1:
        margins[rows, 0] = mean[rows] * (2 * codes - 1)
    else:
        margins[rows] = np.nan
        margins[rows, codes] = mean[rows]
    losses[rows, codes] = stored["forgotten"][rows]
    predicted = np.where(np.isnan(stored["learned_at"]), np.int32(-1), labels.codes)
    return RunningStatistics(stored["seen"], margins, predicted, stored["learned_at"], losses)
