"""How well the model does: class by class, or group by group."""

from dataclasses import dataclass
from functools import cached_property
from numbers import Integral

import numpy as np
import pandas as pd

from .._arrays import Array, Positions, frozen
from .._data.dataset import Dataset
from .._data.entities import entity_scores, has_entities
from .._data.judging import judges, scorable, were_edited
from .._data.numbering import Numbering
from .._data.tasks import Classes
from .._errors import InputError
from .._models.model_output import ModelOutput
from .breakdown import divided
from .intervals import Grouped
from .measures import Outcomes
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
        Which rows the figures are of, and at which epoch.
    """

    accuracy: float
    accuracy_as_given: float | None
    confusion: Array | None
    classes: Array | None
    entities: pd.DataFrame | None
    _score: str
    _score_as_given: str | None
    _table: pd.DataFrame
    _outcomes: Outcomes
    _grouped: Grouped | None
    _numbering: Numbering

    @property
    def summary(self) -> str:
        """The main score, its rows and its interval; and the score as given, if that may differ."""
        as_given = f" As given, before the edits: {self._score_as_given}." if self._score_as_given else ""
        return f"{self._score[0].upper()}{self._score[1:]} on {self.scope}.{_interval(self._outcomes)}{as_given}"

    @cached_property
    def auc(self) -> float:
        """The area under the ROC curve; of more than two classes, the mean for each against the rest. Or NaN."""
        return self._outcomes.auc()

    @property
    def calibration(self) -> pd.DataFrame | None:
        """For each tenth of probability: the mean "predicted", the share "observed", and how many "rows".

        It is of the second of two classes; or, of more, of the prediction being right. A regression has the mean
        prediction and target of each tenth of its rows. None if the model gives no probabilities.
        """
        return self._outcomes.calibration()

    @property
    def confusions(self) -> pd.DataFrame | None:
        """Each kind of mistake, worst first: its "label", its "prediction" and how many "rows". Or None."""
        if self.confusion is None or self.classes is None:
            return None
        labels, predictions = np.nonzero(self.confusion * ~np.eye(len(self.classes), dtype=bool))
        counts = self.confusion[labels, predictions]
        table = pd.DataFrame({"label": self.classes[labels], "prediction": self.classes[predictions], "rows": counts})
        return table.sort_values("rows", ascending=False, kind="stable", ignore_index=True)

    def rows(self, line: int) -> Positions:
        """The rows of one group, in a report that was made with `by`.

        Parameters
        ----------
        line : int
            The group's place in `to_frame()`.

        Returns
        -------
        array of int
            The positions that its figures are of.
        """
        if not self._grouped:
            raise InputError("This report has no groups. Make one with report(by=).")
        if not isinstance(line, Integral) or not 0 <= line < self._grouped.count:
            raise InputError(f"line must be from 0 to {self._grouped.count - 1}, not {line!r}.")
        return self._numbering.to_caller_rows(frozen(self._outcomes.rows[self._grouped.groups == line]))

    def to_frame(self) -> pd.DataFrame:
        """The scores on each side of the split; or with `by`, those of each group.

        Returns
        -------
        pandas.DataFrame
            A line for each "split" ("train" and "test", or "all") and "class" that occurs, with "precision", "recall",
            "f1" and "rows". For a regression, a line for each split, with "mae", "rmse", "r2", "bias" and "rows". Once
            held-out rows were relabelled or dropped, the split "test as given" has them as they were.

            With `by`, a line for each "group": its "rows", "accuracy" and "auc", or a regression's errors; of two
            classes, the second's "precision", "recall", "false_positive_rate" and "positive_rate"; the means
            "predicted" and "observed", as in `calibration`; and whether it is "uncertain", with under 30 rows.

            Columns that end in "_low" and "_high" are 95% intervals.
        """
        return self._table.copy()

    def __repr__(self) -> str:
        return f"<Report: {self.summary}>\n{self._table}"


def report(
    predicted: Array,
    output: ModelOutput | None,
    dataset: Dataset,
    within: Positions | None = None,
    within_as_given: Positions | None = None,
    by: pd.Series | None = None,
) -> Report:
    """Score the model. `within_as_given` is the rows that `within` chose before the edits, as "label == 1" may."""
    labels, judged = dataset.labels, judges(dataset, predicted, within)
    if not judged.count and dataset.audited is not None:
        raise InputError("A taught head is scored on rows that did not teach it. Label those of view.audit() first.")
    if not judged.count:
        raise InputError("A report needs rows with both a label and a prediction, and there is none.")
    outcomes = Outcomes.of(dataset, predicted, np.flatnonzero(judged.rows), output)
    sides: dict[str, Outcomes] = {judged.side: outcomes}
    if judged.side == "test" and (training := scorable(dataset, predicted, within) & ~dataset.held_out).any():
        sides = {"train": Outcomes.of(dataset, predicted, np.flatnonzero(training))} | sides
    accuracy_as_given = score_as_given = None
    either = None if within is None or within_as_given is None else np.union1d(within, within_as_given)
    if (
        were_edited(dataset, predicted, either)
        and (first := judges(dataset.as_given, predicted, within_as_given)).count
    ):
        as_given = sides[f"{first.side} as given"] = Outcomes.of(
            dataset.as_given, predicted, np.flatnonzero(first.rows)
        )
        accuracy_as_given, score_as_given = _accuracy(as_given), f"{_main_score(as_given)} on {first}"
    table, grouped = (_by_side(sides), None) if by is None else _by_group(outcomes, by)
    confusion, classes = _confusion(labels, outcomes) if labels.task == "classification" else (None, None)
    score = _main_score(outcomes)
    entities = entity_scores(dataset, predicted, judged.rows) if has_entities(dataset) else None
    if entities is not None:
        score = f"entity F1 {entities.f1.iloc[-1]:.1%} and word {score}"
    return Report(
        accuracy=_accuracy(outcomes),
        accuracy_as_given=accuracy_as_given,
        confusion=confusion,
        classes=classes,
        entities=entities,
        _score=score,
        _score_as_given=score_as_given,
        _table=table,
        _outcomes=outcomes,
        _grouped=grouped,
        _numbering=dataset.numbering,
        scope=str(judged),
    )


def _accuracy(outcomes: Outcomes) -> float:
    return float(outcomes.is_right.mean()) if outcomes.labels.task == "classification" else np.nan


def _main_score(outcomes: Outcomes) -> str:
    if outcomes.labels.task == "classification":
        return f"accuracy {_accuracy(outcomes):.1%}"
    return f"mean absolute error {outcomes.labels.errors(outcomes.predicted).mean():.4g}"


def _interval(outcomes: Outcomes) -> str:
    if outcomes.labels.task == "classification":
        _, (low,), (high,) = outcomes.together.share_with_interval("", outcomes.is_right).values()
        return f" The accuracy's 95% interval is {low:.1%} to {high:.1%}."
    _, (low,), (high,) = outcomes.together.mean_with_interval("", outcomes.labels.errors(outcomes.predicted)).values()
    return f" Its 95% interval is {max(low, 0):.4g} to {high:.4g}." if low <= high else ""


def _by_side(sides: dict[str, Outcomes]) -> pd.DataFrame:
    tables = {name: each.by_class() if each.labels.names else each.overall_errors() for name, each in sides.items()}
    return pd.concat(tables, names=["split"]).reset_index(level=0).reset_index(drop=True)


def _by_group(outcomes: Outcomes, by: pd.Series) -> tuple[pd.DataFrame, Grouped]:
    groups, names = divided(by.iloc[outcomes.rows])
    grouped = Grouped(groups, len(names), outcomes.sentences)
    table = outcomes.by_group(grouped)
    table.insert(0, "group", names)
    return table, grouped


def _confusion(labels: Classes, outcomes: Outcomes) -> tuple[Array, Array]:
    """The matrix and its classes: the model's, and any other that a row has."""
    count = len(labels.names)
    cells = outcomes.labels.cells.astype(np.int64) * count + outcomes.predicted
    confusion = np.bincount(cells, minlength=count * count).reshape(count, count)
    is_used = (np.arange(count) < labels.model_count) | np.isin(np.arange(count), labels.codes)
    return confusion[np.ix_(is_used, is_used)], labels.values[is_used]
