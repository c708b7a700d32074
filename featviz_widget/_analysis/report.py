"""How well the model does, class by class."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from .._arrays import Array, Mask
from .._data.dataset import Dataset
from .._data.tasks import Classes
from .tabular import Tabular


@dataclass(frozen=True, repr=False)
class Report(Tabular):
    """Scores over the rows that have a label and a prediction, and are kept.

    Attributes
    ----------
    accuracy : float
        Over training and held-out rows together; NaN for a regression.
    confusion : array of shape (K, K) or None
        Counts, with a line for each label and a column for each prediction, in the order of `classes`.
    classes : array or None
    """

    accuracy: float
    confusion: Array | None
    classes: Array | None
    _table: pd.DataFrame

    def to_frame(self) -> pd.DataFrame:
        """The scores on each side of the split.

        Returns
        -------
        pandas.DataFrame
            A line for each "split" ("train" and "test", or "all") and "class" that occurs, with "precision", "recall",
            "f1" and "rows". For a regression, a line for each split, with "mae", "rmse", "r2" and "rows".
        """
        return self._table.copy()

    def __repr__(self) -> str:
        return f"<Report{'' if self.classes is None else f': accuracy {self.accuracy:.1%}'}>\n{self._table}"


def report(predicted: Array, dataset: Dataset) -> Report:
    labels, held_out = dataset.labels, dataset.held_out
    usable = ~np.isnan(labels.errors(predicted)) & dataset.kept
    if not usable.any():
        raise ValueError("A report needs rows with both a label and a prediction, and this view has none.")
    sides = {"train": usable & ~held_out, "test": usable & held_out} if held_out.any() else {"all": usable}
    sides = {name: rows for name, rows in sides.items() if rows.any()}
    if labels.task == "regression":
        errors = labels.errors(predicted)
        lines = [
            (
                name,
                errors[rows].mean(),
                np.sqrt(np.mean(errors[rows] ** 2)),
                labels.score(predicted, rows).get("R²"),
                rows.sum(),
            )
            for name, rows in sides.items()
        ]
        return Report(np.nan, None, None, pd.DataFrame(lines, columns=["split", "mae", "rmse", "r2", "rows"]))
    counts = {name: _confusion(labels, predicted, rows) for name, rows in sides.items()}
    table = pd.concat([_by_class(name, each, labels) for name, each in counts.items()], ignore_index=True)
    confusion = np.sum(list(counts.values()), axis=0)
    return Report(float(confusion.trace() / confusion.sum()), confusion, labels.values.copy(), table)


def _confusion(labels: Classes, predicted: Array, rows: Mask) -> Array:
    count = len(labels.names)
    cells = labels.codes[rows].astype(np.int64) * count + predicted[rows]
    return np.bincount(cells, minlength=count * count).reshape(count, count)


def _by_class(split: str, confusion: Array, labels: Classes) -> pd.DataFrame:
    right, labelled, called = confusion.diagonal(), confusion.sum(axis=1), confusion.sum(axis=0)
    with np.errstate(invalid="ignore"):
        scores = {"precision": right / called, "recall": right / labelled, "f1": 2 * right / (labelled + called)}
    return pd.DataFrame({"split": split, "class": labels.names, **scores, "rows": labelled})[labelled + called > 0]
