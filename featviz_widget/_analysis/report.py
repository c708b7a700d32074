"""How well the model does, class by class."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from .._arrays import Array, Mask, Positions
from .._data.dataset import Dataset
from .._data.entities import entity_scores, has_entities
from .._data.judging import judges, scorable, were_edited
from .._data.tasks import Classes, Labels
from .._errors import InputError
from .tabular import Tabular


@dataclass(frozen=True, repr=False)
class Report(Tabular):
    """The model's scores. They are of the held-out rows, where there are any that are kept and have a label.

    Attributes
    ----------
    accuracy : float
        NaN for a regression.
    accuracy_as_given : float or None
        Once some of those rows were relabelled or dropped, the accuracy on all of them under their first labels.
    confusion : array of shape (K, K) or None
        Counts, with a line for each label and a column for each prediction, in the order of `classes`.
    classes : array or None
    entities : pandas.DataFrame or None
        For a tagger, the "precision", "recall" and "f1" of whole "entities": a line for each type, and one for "all".
    scope : str
        Which rows `accuracy` and `confusion` are of, and at which epoch.
    """

    accuracy: float
    accuracy_as_given: float | None
    confusion: Array | None
    classes: Array | None
    _score: str
    _score_as_given: str | None
    _table: pd.DataFrame
    entities: pd.DataFrame | None = None

    @property
    def summary(self) -> str:
        """The main score and its rows, in a sentence; and the score as given, if that may differ."""
        as_given = f" As given, before the edits: {self._score_as_given}." if self._score_as_given else ""
        return f"{self._score[0].upper()}{self._score[1:]} on {self.scope}.{as_given}"

    def to_frame(self) -> pd.DataFrame:
        """The scores on each side of the split.

        Returns
        -------
        pandas.DataFrame
            A line for each "split" ("train" and "test", or "all") and "class" that occurs, with "precision", "recall",
            "f1" and "rows". For a regression, a line for each split, with "mae", "rmse", "r2" and "rows". Once held-out
            rows were relabelled or dropped, the split "test as given" has them as they were.
        """
        return self._table.copy()

    def __repr__(self) -> str:
        return f"<Report: {self.summary}>\n{self._table}"


def report(predicted: Array, dataset: Dataset, within: Positions | None, within_as_given: Positions | None) -> Report:
    """Score the model. `within_as_given` is the rows that `within` chose before the edits, as "label == 1" may."""
    labels, judged = dataset.labels, judges(dataset, predicted, within)
    if not judged.count and dataset.audited is not None:
        raise InputError("A taught head is scored on rows that did not teach it. Label those of view.audit() first.")
    if not judged.count:
        raise InputError("A report needs rows with both a label and a prediction, and there is none.")
    sides: dict[str, tuple[Labels, Mask]] = {judged.side: (labels, judged.rows)}
    if judged.side == "test" and (training := scorable(dataset, predicted, within) & ~dataset.held_out).any():
        sides = {"train": (labels, training)} | sides
    accuracy_as_given = score_as_given = None
    either = None if within is None or within_as_given is None else np.union1d(within, within_as_given)
    if were_edited(dataset, predicted, either) and judges(dataset.as_given, predicted, within_as_given).count:
        first_labels, first_judges = dataset.as_given.labels, judges(dataset.as_given, predicted, within_as_given)
        sides[f"{first_judges.side} as given"] = first_labels, first_judges.rows
        accuracy_as_given = _accuracy(first_labels, predicted, first_judges.rows)
        score_as_given = f"{_main_score(first_labels, predicted, first_judges.rows)} on {first_judges}"
    table = pd.concat([_lines(name, each, predicted, rows) for name, (each, rows) in sides.items()], ignore_index=True)
    confusion = classes = None
    if labels.task == "classification":
        confusion, classes = _confusion(labels, predicted, judged.rows), labels.values.copy()
        is_used = (np.arange(len(classes)) < labels.model_count) | np.isin(np.arange(len(classes)), labels.codes)
        confusion, classes = confusion[np.ix_(is_used, is_used)], classes[is_used]
    accuracy, score = _accuracy(labels, predicted, judged.rows), _main_score(labels, predicted, judged.rows)
    entities = entity_scores(dataset, predicted, judged.rows) if has_entities(dataset) else None
    if entities is not None:
        score = f"entity F1 {entities.f1.iloc[-1]:.1%} and word {score}"
    return Report(
        accuracy, accuracy_as_given, confusion, classes, score, score_as_given, table, entities, scope=str(judged)
    )


def _accuracy(labels: Labels, predicted: Array, rows: Mask) -> float:
    return labels.score(predicted, rows).get("accuracy", np.nan)


def _main_score(labels: Labels, predicted: Array, rows: Mask) -> str:
    if labels.task == "classification":
        return f"accuracy {_accuracy(labels, predicted, rows):.1%}"
    return f"mean absolute error {labels.errors(predicted)[rows].mean():.4g}"


def _lines(split: str, labels: Labels, predicted: Array, rows: Mask) -> pd.DataFrame:
    if labels.task == "classification":
        return _by_class(split, _confusion(labels, predicted, rows), labels)
    errors, r2 = labels.errors(predicted)[rows], labels.score(predicted, rows).get("R²", np.nan)
    scores = {"mae": errors.mean(), "rmse": np.sqrt(np.mean(errors**2)), "r2": r2}
    return pd.DataFrame([{"split": split, **scores, "rows": len(errors)}])


def _confusion(labels: Classes, predicted: Array, rows: Mask) -> Array:
    count = len(labels.names)
    cells = labels.codes[rows].astype(np.int64) * count + predicted[rows]
    return np.bincount(cells, minlength=count * count).reshape(count, count)


def _by_class(split: str, confusion: Array, labels: Classes) -> pd.DataFrame:
    right, labelled, predicted_counts = confusion.diagonal(), confusion.sum(axis=1), confusion.sum(axis=0)
    with np.errstate(invalid="ignore"):
        scores = {
            "precision": right / predicted_counts,
            "recall": right / labelled,
            "f1": 2 * right / (labelled + predicted_counts),
        }
    return pd.DataFrame({"split": split, "class": labels.names, **scores, "rows": labelled})[
        labelled + predicted_counts > 0
    ]
