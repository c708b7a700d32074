"""Running statistics of how each row fared in training. They cover every epoch, whether or not it is still held."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from .._arrays import Array, block_spans, frozen
from .._data.dataset import Dataset
from .._data.per_row import Each, PerRow
from .._models.model_output import ModelOutput
from .result import Result


@dataclass(frozen=True, repr=False)
class Dynamics(Result):
    """How each row fared in training, judged by the label that it has now. A row with no label has NaN.

    Attributes
    ----------
    mean_margin : array of shape (N,)
        The mean lead of its label's logit over the best other; for a regression, minus the mean absolute error.
    learned_at : array of shape (N,)
        The epoch since which it has always been right. NaN if it is wrong now, and for a regression.
    forgotten : array of shape (N,)
        How often it went from right to wrong, not counting lucky guesses at epoch 0.
    """

    _legend_title = "mean margin"

    mean_margin: Annotated[Array, Each()]
    learned_at: Annotated[Array, Each()]
    forgotten: Annotated[Array, Each(0)]
    _seen: Annotated[Array, Each(0)]

    def __repr__(self) -> str:
        return f"<Dynamics over {self._seen.max():,} epochs, of {self.scope}: mean_margin, learned_at, forgotten>"


@dataclass(frozen=True, eq=False)
class RunningStatistics(PerRow):
    """What `Dynamics` are read from. They are kept for every class, since a row's label can change at any time."""

    seen: Annotated[Array, Each(0)]  # (N,) in how many epochs the row was drawn
    margins: Annotated[Array, Each(0)]  # (N, K) each score's mean lead; or the given target's mean margin
    predicted: Annotated[Array, Each()]  # (N,) the class last predicted; -1 for none
    since: Annotated[Array, Each()]  # (N,) the epoch since which it has been
    losses: Annotated[Array, Each(0)]  # (N, classes) how often each class stopped being the prediction

    @classmethod
    def empty(cls, count: int, like: ModelOutput) -> "RunningStatistics":
        return cls(
            np.zeros(count, np.int32),
            np.zeros((count, like.width), np.float32),
            np.full(count, -1, np.int32),
            np.full(count, np.nan, np.float32),
            np.zeros((count, like.class_count or 0), np.uint16),
        )

    def after(self, epoch: int, output: ModelOutput, dataset: Dataset) -> "RunningStatistics":
        drawn = output.drawn & output.predicts
        seen, margins = self.seen + drawn, self.margins.copy()
        scores = output.scores if output.class_count else output.margins(dataset.given or dataset.labels)[:, None]
        with np.errstate(all="ignore"):
            for span in block_spans(scores):
                steps = (_leads(scores[span]) - margins[span]) / seen[span, None].astype(np.float32)
                np.add(margins[span], steps, out=margins[span], where=drawn[span, None])
        if not output.class_count:
            return RunningStatistics(seen, margins, self.predicted, self.since, self.losses)
        changed = drawn & (output.predicted != self.predicted)
        predicted, since, losses = self.predicted.copy(), self.since.copy(), self.losses.copy()
        np.copyto(predicted, output.predicted, "unsafe", changed)
        np.copyto(since, epoch, where=changed)
        lost = np.flatnonzero(changed & (self.seen > 1) & (self.predicted >= 0))  # a first prediction is a guess
        cells = lost, self.predicted[lost]
        losses[cells] += losses[cells] < np.iinfo(losses.dtype).max
        return RunningStatistics(seen, margins, predicted, since, losses)

    def of(self, dataset: Dataset, held: Iterable[ModelOutput]) -> Dynamics:
        """The dynamics under the labels as they are now.

        No running sum gives the absolute error against any target, so that of an edited one is over the epochs `held`.
        """
        labels, rows = dataset.labels, np.arange(dataset.count)
        counts = labels.known & (self.seen > 0)
        mean, learned, forgotten = self.margins[:, 0].copy(), self.since, np.zeros(dataset.count, np.int32)
        if labels.task == "classification":
            counts &= labels.codes < self.losses.shape[1]  # a class that the model lacks has no history
            codes = np.where(counts, labels.codes, 0)
            mean = self.margins[rows, codes] if self.margins.shape[1] > 1 else np.where(codes == 1, mean, -mean)
            learned = np.where(counts & (self.predicted == codes), self.since, np.float32("nan"))
            forgotten[counts] = self.losses[rows, codes][counts]
        elif (edited := dataset.edited).any():
            errors = np.abs([output.predicted[edited] - labels.values[edited] for output in held])
            mean[edited] = -np.ma.masked_invalid(errors).mean(axis=0).filled(np.nan)
        mean[~counts] = np.nan
        return Dynamics(frozen(mean), frozen(learned), frozen(forgotten), self.seen * counts)


def _leads(scores: Array) -> Array:
    """Each class's lead over the best other. A single column is a lead already."""
    if scores.shape[1] == 1:
        return scores
    rows, best = np.arange(len(scores)), scores.argmax(axis=1)
    leads = scores - scores[rows, best, None]
    leads[rows, best] = -np.inf
    leads[rows, best] = -leads.max(axis=1)
    return leads
