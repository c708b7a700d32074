"""What a second model fixed and broke."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from .._arrays import Positions, frozen
from .._data.dataset import Dataset
from .._models.model_output import ModelOutput
from .tabular import Tabular


@dataclass(frozen=True, repr=False)
class Changes(Tabular):
    """How the second model of a `diff` does beside the first, on the rows that have a label and are kept.

    Attributes
    ----------
    before, after : float
        The accuracy, or a regression's mean absolute error.
    fixed, broken : int
        How many rows got better, and how many worse.
    p_value : float
        Of so large a change by chance: McNemar's exact test, or for a regression Wilcoxon's signed-rank test.
    """

    before: float
    after: float
    fixed: int
    broken: int
    p_value: float
    _table: pd.DataFrame

    def to_frame(self) -> pd.DataFrame:
        """The change for each class, worst first.

        Returns
        -------
        pandas.DataFrame
            "class", "rows", "before", "after", "change", "fixed" and "broken". A regression has one line.
        """
        return self._table.copy()

    def __repr__(self) -> str:
        counts = f"{self.fixed:,} fixed, {self.broken:,} broken"
        return f"<Changes: {self.before:.4g} to {self.after:.4g}; {counts}; p = {self.p_value:.2g}>"


def changed_groups(before: ModelOutput, after: ModelOutput, dataset: Dataset) -> dict[str, Positions]:
    labels = dataset.labels
    if not labels.known.any():
        return {"changed": frozen(np.flatnonzero(before.drawn & after.drawn & (before.predicted != after.predicted)))}
    gain = labels.errors(before.predicted) - labels.errors(after.predicted)
    return {"fixed": frozen(np.flatnonzero(gain > 0)), "broken": frozen(np.flatnonzero(gain < 0))}


def changes(before: ModelOutput, after: ModelOutput, dataset: Dataset) -> Changes:
    labels = dataset.labels
    rows = pd.DataFrame({"before": labels.errors(before.predicted), "after": labels.errors(after.predicted)})
    rows = rows.assign(code=labels.cells if labels.names else 0)[dataset.kept].dropna()
    if rows.empty:
        raise ValueError("With no labels, neither model is better. The group 'changed' has the rows that differ.")
    rows = rows.assign(fixed=rows.after < rows.before, broken=rows.after > rows.before)
    fixed, broken = int(rows.fixed.sum()), int(rows.broken.sum())
    if labels.names:
        rows[["before", "after"]] = 1 - rows[["before", "after"]]
    if not fixed + broken:
        chance = 1.0
    else:
        chance = (
            stats.binomtest(fixed, fixed + broken) if labels.names else stats.wilcoxon(rows.before, rows.after)
        ).pvalue
    sums = {name: (name, "sum") for name in ("fixed", "broken")}
    table = rows.groupby("code").agg(rows=("code", "size"), before=("before", "mean"), after=("after", "mean"), **sums)
    table.insert(0, "class", np.array(labels.names or ["all"], object)[table.index])
    table.insert(4, "change", table.after - table.before)
    table = table.sort_values("change", kind="stable", ignore_index=True)
    return Changes(float(rows.before.mean()), float(rows.after.mean()), fixed, broken, float(chance), table)
