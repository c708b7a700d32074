"""The labels and the predictions of the rows that judge a model, and what is measured on them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from .._arrays import Array, Positions
from .._data.dataset import Dataset
from .._data.tasks import Labels
from .._models.model_output import ModelOutput
from .._models.probabilities import class_probabilities
from .intervals import Grouped, one_group

_BINS = 10
_FEW_ROWS = 30  # below which a group's figures are marked as uncertain


@dataclass(frozen=True, eq=False)
class Outcomes:
    rows: Positions
    labels: Labels  # of those rows, as is all that follows
    predicted: Array
    sentences: Array | None
    output: ModelOutput | None  # of all the rows. None at an epoch whose scores are no longer kept

    @classmethod
    def of(cls, dataset: Dataset, predicted: Array, rows: Positions, output: ModelOutput | None = None) -> "Outcomes":
        sentences = dataset.sentences[rows] if dataset.sentence_count else None
        return cls(rows, dataset.labels.take(rows), predicted[rows], sentences, output)

    @property
    def together(self) -> Grouped:
        return one_group(len(self.rows), self.sentences)

    @property
    def is_right(self) -> Array:
        return self.labels.cells == self.predicted

    @property
    def is_binary(self) -> bool:
        return self.labels.task == "classification" and self.labels.model_count == 2

    @cached_property
    def probabilities(self) -> Array | None:
        return class_probabilities(self.output, self.rows) if self.output else None

    @cached_property
    def _ranked_by(self) -> Array | None:
        """A column for each class: its probability, or else its score."""
        output = self.output
        if self.probabilities is not None or not output or output.class_total or output.task == "regression":
            return self.probabilities
        scores = output.scores[self.rows]
        return np.hstack([-scores, scores]) if output.width == 1 else scores

    def auc(self, among: Array | slice = slice(None)) -> float:
        """Of the second of two classes; or the mean over the classes that occur, each against the rest."""
        if self._ranked_by is None:
            return np.nan
        scores, codes = self._ranked_by[among], self.labels.cells[among]
        occurring = np.unique(codes)
        scored = [code for code in occurring if code == 1 or (not self.is_binary and code < scores.shape[1])]
        if len(occurring) < 2 or not scored:
            return np.nan
        return float(np.mean([_area(scores[:, code], codes == code) for code in scored]))

    @cached_property
    def forecasts(self) -> tuple[Array, Array] | None:
        """What the model expects of each row, and what came about.

        That is the second of two classes; of more, that the prediction is right; or a regression's target.
        """
        if self.labels.task == "regression":
            return self.predicted, self.labels.cells
        if self.is_binary and self.probabilities is not None:
            return self.probabilities[:, 1], self.labels.cells == 1
        confidence = self.output.confidence if self.output else None
        return None if confidence is None else (confidence[self.rows].astype(np.float64), self.is_right)

    @cached_property
    def bins(self) -> Grouped | None:
        """Tenths of the range of a probability, or of the rows of a regression. Empty ones are left out."""
        if self.forecasts is None:
            return None
        expected, edges = self.forecasts[0], np.linspace(0, 1, _BINS + 1)[1:-1]
        edges = np.quantile(expected, edges) if self.labels.task == "regression" else edges
        used, groups = np.unique(np.searchsorted(edges, expected), return_inverse=True)
        return Grouped(groups, len(used), self.sentences)

    def calibration(self) -> pd.DataFrame | None:
        if not self.bins or not self.forecasts:
            return None
        predicted, observed = map(self.bins.mean, self.forecasts)
        return pd.DataFrame({"predicted": predicted, "observed": observed, "rows": self.bins.sizes})

    def by_class(self) -> pd.DataFrame:
        count, is_right = len(self.labels.names), self.is_right
        labelled, called = (Grouped(codes, count, self.sentences) for codes in (self.labels.cells, self.predicted))
        rates = called.share_with_interval("precision", is_right) | labelled.share_with_interval("recall", is_right)
        either = labelled.sizes + called.sizes
        f1 = 2 * labelled.among(is_right).sizes / np.maximum(either, 1)
        table = pd.DataFrame({"class": self.labels.names, **rates, "f1": f1, "rows": labelled.sizes})
        return _intervals_last(table[either > 0])

    def errors(self, grouped: Grouped) -> dict[str, Array]:
        """A regression's. The bias is above zero where the predictions are too high."""
        targets = self.labels.cells
        misses = self.predicted - targets
        squared, variance = (
            grouped.mean(misses**2),
            grouped.mean((targets - grouped.mean(targets)[grouped.groups]) ** 2),
        )
        return {
            **grouped.mean_with_interval("mae", np.abs(misses)),
            "rmse": np.sqrt(squared),
            "r2": 1 - squared / np.where(variance > 0, variance, np.nan),
            **grouped.mean_with_interval("bias", misses),
        }

    def overall_errors(self) -> pd.DataFrame:
        return _intervals_last(pd.DataFrame(self.errors(self.together) | {"rows": [len(self.rows)]}))

    def rates(self, grouped: Grouped) -> dict[str, Array]:
        """A classifier's accuracy; and of the second of two classes, the usual rates."""
        rates = grouped.share_with_interval("accuracy", self.is_right)
        if self.is_binary:
            is_so, is_called = self.labels.cells == 1, self.predicted == 1
            rates |= grouped.among(is_called).share_with_interval("precision", is_so[is_called])
            rates |= grouped.among(is_so).share_with_interval("recall", is_called[is_so])
            rates |= grouped.among(~is_so).share_with_interval("false_positive_rate", is_called[~is_so])
            rates |= grouped.share_with_interval("positive_rate", is_called)
        return rates

    def by_group(self, grouped: Grouped) -> pd.DataFrame:
        columns = {"rows": grouped.sizes}
        if self.labels.task == "regression":
            columns |= self.errors(grouped)
        else:
            members = np.split(np.argsort(grouped.groups, kind="stable"), np.cumsum(grouped.sizes)[:-1])
            columns |= self.rates(grouped) | {"auc": np.array([self.auc(each) for each in members])}
        if self.forecasts:
            columns |= {"predicted": grouped.mean(self.forecasts[0]), "observed": grouped.mean(self.forecasts[1])}
        return _intervals_last(pd.DataFrame(columns | {"uncertain": grouped.sizes < _FEW_ROWS}))


def _intervals_last(table: pd.DataFrame) -> pd.DataFrame:
    return table[sorted(table, key=lambda name: name.endswith(("_low", "_high")))]


def _area(scores: Array, is_so: Array) -> float:
    """How often a row that is so outscores one that is not, with a tie as a half (Mann and Whitney)."""
    others, own = np.sort(scores[~is_so]), np.sort(scores[is_so])
    beaten = np.searchsorted(others, own, "left") + np.searchsorted(others, own, "right")
    return float(beaten.mean() / (2 * len(others)))
