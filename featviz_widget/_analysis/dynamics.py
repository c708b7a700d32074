"""Running statistics of how each row fared in training. They cover every epoch, whether or not it is still held."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from .._arrays import Array, frozen
from .._data.labels import Classes, Targets
from .._models.head import ModelOutput

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, repr=False)
class Dynamics:
    """An array over the rows for each statistic. A row with no label has NaN."""

    mean_margin: Array
    """The mean lead of its label's logit over the best other; for a regression, minus the mean absolute error."""
    learned_at: Array
    """The epoch since which it has always been right. NaN if it is wrong now, and for a regression."""
    forgotten: Array
    """How often it went from right to wrong, not counting lucky guesses at epoch 0."""
    _seen: Array

    @classmethod
    def empty(cls, count: int) -> "Dynamics":
        nothing = np.full(count, np.nan, np.float32)
        return cls(nothing, nothing, np.zeros(count, np.int32), np.zeros(count, np.int32))

    def after(self, epoch: int, model_output: ModelOutput, labels: Classes | Targets) -> "Dynamics":
        counts = labels.known & model_output.drawn
        if isinstance(labels, Classes):
            margin, right = model_output.margins(labels)[2], model_output.predicted == labels.codes
        else:
            margin, right = -np.abs(model_output.predicted - labels.values), np.zeros(len(counts), bool)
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

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame({name: getattr(self, name) for name in ("mean_margin", "learned_at", "forgotten")})

    def __repr__(self) -> str:
        return f"<Dynamics over {self._seen.max():,} epochs: mean_margin, learned_at, forgotten>"
