"""Running statistics of how each row fared in training. They cover every epoch, whether or not it is still held."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from .._arrays import Array, frozen
from .._data.tasks import Labels
from .._models.model_output import ModelOutput
from .tabular import Tabular


@dataclass(frozen=True, repr=False)
class Dynamics(Tabular):
    """How each row fared in training. A row with no label has NaN.

    Attributes
    ----------
    mean_margin : array of shape (N,)
        The mean lead of its label's logit over the best other; for a regression, minus the mean absolute error.
    learned_at : array of shape (N,)
        The epoch since which it has always been right. NaN if it is wrong now, and for a regression.
    forgotten : array of shape (N,)
        How often it went from right to wrong, not counting lucky guesses at epoch 0.
    """

    mean_margin: Array
    learned_at: Array
    forgotten: Array
    _seen: Array

    @classmethod
    def _empty(cls, count: int) -> "Dynamics":
        nothing = np.full(count, np.nan, np.float32)
        return cls(nothing, nothing, np.zeros(count, np.int32), np.zeros(count, np.int32))

    def _after(self, epoch: int, model_output: ModelOutput, labels: Labels) -> "Dynamics":
        counts = labels.known & model_output.drawn
        margin, right = model_output.margins(labels), labels.correct(model_output.predicted)
        seen = self._seen + counts
        mean, learned = self.mean_margin.copy(), np.fmin(self.learned_at, epoch)
        mean[self._seen == 0] = 0
        with np.errstate(all="ignore"):
            mean += (margin.astype(np.float32) - mean) / seen.astype(np.float32)
        learned[np.flatnonzero(~right)] = np.nan
        skipped = np.flatnonzero(~counts)
        mean[skipped], learned[skipped] = self.mean_margin[skipped], self.learned_at[skipped]
        was_right = ~np.isnan(self.learned_at)
        forgotten = self.forgotten + (counts & was_right & ~right & (self._seen > 1))
        return Dynamics(frozen(mean), frozen(learned), frozen(forgotten), seen)

    def to_frame(self) -> pd.DataFrame:
        """The statistics side by side.

        Returns
        -------
        pandas.DataFrame
            A line for each row, and a column for each attribute.
        """
        return pd.DataFrame({name: getattr(self, name) for name in ("mean_margin", "learned_at", "forgotten")})

    def __repr__(self) -> str:
        return f"<Dynamics over {self._seen.max():,} epochs: mean_margin, learned_at, forgotten>"
