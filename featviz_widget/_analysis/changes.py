"""What a second model fixed and broke."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import stats

from .._arrays import Positions, frozen
from .._data.dataset import Dataset
from .._data.judging import judges, were_edited
from .._errors import InputError
from .._models.model_output import ModelOutput
from .tabular import Tabular


@dataclass(frozen=True, repr=False)
class Changes(Tabular):
    """How the second model of a `diff` does beside the first, on the held-out rows if there are any.

    Attributes
    ----------
    before, after : float
        The accuracy, or a regression's mean absolute error.
    fixed, broken : int
        How many rows got better, and how many worse.
    p_value : float
        Of so large a change by chance: McNemar's exact test, or for a regression Wilcoxon's signed-rank test.
    as_given : Changes or None
        Once some of those rows were relabelled or dropped, the same for all of them under their first labels.
    scope : str
        Which rows these figures are of.
    """

    before: float
    after: float
    fixed: int
    broken: int
    p_value: float
    _table: pd.DataFrame
    as_given: "Changes | None" = None

    @property
    def summary(self) -> str:
        """The change and its rows, in a sentence; and the change as given, if that may differ."""
        counts = f"{self.fixed:,} fixed, {self.broken:,} broken"
        as_given = f" As given, before the edits: {self.as_given.summary}" if self.as_given else ""
        return f"{self.before:.4g} to {self.after:.4g} on {self.scope}; {counts}; p = {self.p_value:.2g}.{as_given}"

    def to_frame(self) -> pd.DataFrame:
        """The change for each class, worst first.

        Returns
        -------
        pandas.DataFrame
            "class", "rows", "before", "after", "change", "fixed" and "broken". A regression has one line.
        """
        return self._table.copy()

    def __repr__(self) -> str:
        return f"<Changes: {self.summary}>"


def changed_groups(before: ModelOutput, after: ModelOutput, dataset: Dataset) -> dict[str, Positions]:
    """The rows that `changes` counts."""
    labels, both = dataset.labels, _predicted_by_both(before, after)
    if not labels.known.any():
        return {"changed": frozen(both[(dataset.kept & (before.predicted != after.predicted))[both]])}
    rows = np.flatnonzero(judges(dataset, after.predicted, both).rows)
    gain = (labels.errors(before.predicted) - labels.errors(after.predicted))[rows]
    return {"fixed": frozen(rows[gain > 0]), "broken": frozen(rows[gain < 0])}


def _predicted_by_both(before: ModelOutput, after: ModelOutput) -> Positions:
    return np.flatnonzero(before.drawn & after.drawn)


def changes(before: ModelOutput, after: ModelOutput, dataset: Dataset) -> Changes:
    found = _changes(before, after, dataset)
    if were_edited(dataset, after.predicted, _predicted_by_both(before, after)):
        return replace(found, as_given=_changes(before, after, dataset.as_given))
    return found


def _changes(before: ModelOutput, after: ModelOutput, dataset: Dataset) -> Changes:
    labels, judged = dataset.labels, judges(dataset, after.predicted, _predicted_by_both(before, after))
    if not judged.count:
        raise InputError("With no labels, neither model is better. The group 'changed' has the rows that differ.")
    rows = pd.DataFrame({"before": labels.errors(before.predicted), "after": labels.errors(after.predicted)})
    rows = rows.assign(code=labels.cells if labels.names else 0)[judged.rows]
    rows = rows.assign(fixed=rows.after < rows.before, broken=rows.after > rows.before)
    fixed, broken = int(rows.fixed.sum()), int(rows.broken.sum())
    if labels.names:
        rows[["before", "after"]] = 1 - rows[["before", "after"]]
    if not fixed + broken:
        p_value = 1.0
    elif labels.names:
        p_value = stats.binomtest(fixed, fixed + broken).pvalue
    else:
        p_value = stats.wilcoxon(rows.before, rows.after).pvalue
    sums = {name: (name, "sum") for name in ("fixed", "broken")}
    table = rows.groupby("code").agg(rows=("code", "size"), before=("before", "mean"), after=("after", "mean"), **sums)
    table.insert(0, "class", np.array(labels.names or ["all"], object)[table.index])
    table.insert(4, "change", table.after - table.before)
    table = table.sort_values("change", kind="stable", ignore_index=True)
    scores = float(rows.before.mean()), float(rows.after.mean())
    return Changes(*scores, fixed, broken, float(p_value), table, scope=str(judged))
