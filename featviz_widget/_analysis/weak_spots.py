"""Readable rules under which the model does worst."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from scipy import stats

from .._arrays import Array, Positions, counted, frozen
from .._data.dataset import Dataset
from .._data.row_frames import Column
from .._models.model_output import ModelOutput
from .._projection.space import sample
from .conditions import MOST_COLUMNS, Conditions, parse_conditions, readable_columns
from .query import Query
from .ranking import chosen_rows, parse_count
from .rules import Rule, RuleSearch
from .tabular import Tabular

_MOST_CONDITIONS = 3
_MOST_ROWS = 200_000
_MOST_CELLS = 10_000_000
_CHANCE = 0.005  # for the rule from each half
_LEAST_RATIO = 1.2  # of the error inside to that elsewhere


@dataclass(frozen=True, eq=False)
class WeakSpot:
    rule: str
    rows: Positions
    error: float
    error_elsewhere: float
    p_value: float


@dataclass(frozen=True, eq=False, repr=False)
class WeakSpots(Tabular):
    """Rules under which the model does worst, the clearest first. It is empty if nothing stands out.

    Attributes
    ----------
    summary : str
        What was searched and found, in a sentence.
    labels : array of shape (N,)
        The number of the first rule that holds for each row, or -1.
    """

    _spots: list[WeakSpot]
    summary: str
    labels: Array

    @property
    def rules(self) -> list[str]:
        """Each as an expression for `FeatureView.query`."""
        return [spot.rule for spot in self._spots]

    def __len__(self) -> int:
        return len(self._spots)

    def rows(self, i: int) -> Positions:
        """The rows under one rule, apart from those that are dropped or have no label or prediction.

        Parameters
        ----------
        i : int
            The rule's line in the table.

        Returns
        -------
        array of int
            Their positions.
        """
        if not -len(self) <= i < len(self):
            raise IndexError(f"There is no rule {i}: the search found {counted(len(self), 'rule')}.")
        return self._spots[i].rows

    def to_frame(self) -> pd.DataFrame:
        """The table.

        Returns
        -------
        pandas.DataFrame
            A line for each "rule": its count of "rows", their "error" (a rate, or a regression's mean absolute error),
            the "error_elsewhere", and the "p_value" on the rows that did not choose it.
        """
        lines = [(each.rule, len(each.rows), each.error, each.error_elsewhere, each.p_value) for each in self._spots]
        return pd.DataFrame(lines, columns=["rule", "rows", "error", "error_elsewhere", "p_value"])

    def __repr__(self) -> str:
        return f"{self.summary}\n{self.to_frame().to_string()}" if len(self) else self.summary


def weak_spots(model_output: ModelOutput, dataset: Dataset, k: int = 10, within: Positions | None = None) -> WeakSpots:
    k = parse_count(k, "k")
    errors, rows = dataset.labels.errors(model_output.predicted), chosen_rows(model_output, within)
    if not len(rows := rows[np.isfinite(errors[rows])]):
        raise ValueError("Weak spots need rows with both a label and a prediction, and none of these has.")
    columns = _columns(dataset)
    searched = sample(rows, min(_MOST_ROWS, _MOST_CELLS // int(np.clip(len(columns), 1, MOST_COLUMNS))))
    conditions, spots = parse_conditions(columns, searched), list[WeakSpot]()
    labels, readers = np.full(dataset.count, -1, np.int32), {name: partial(columns[name], rows) for name in columns}
    for _, (rule, p_value) in zip(range(2 * k), _confirmed(conditions, errors[searched]), strict=False):
        # By the query itself, so that the rule as written selects exactly these rows.
        inside = Query(text := conditions.text(rule), readers).mask()
        is_new = inside & (labels[rows] < 0)
        if 2 * is_new.sum() > inside.sum() and errors[rows[inside]].mean() > errors[rows].mean():
            labels[rows[is_new]] = len(spots)
            rates = (float(errors[rows[side]].mean()) for side in (inside, ~inside))
            spots.append(WeakSpot(text, frozen(rows[inside]), next(rates), next(rates), p_value))
        if len(spots) == k:
            break
    scope = f"{'a sample of ' * (len(searched) < len(rows))}{counted(len(searched), 'row')}"
    scope += f" and the first {MOST_COLUMNS:,} columns" * (len(columns) > MOST_COLUMNS)
    summary = (
        f"{counted(len(spots), 'weak spot')} in {scope}, confirmed on rows that took no part in the choice."
        if spots
        else f"Nothing stands out in {scope}: under no rule does the model do worse than chance explains."
    )
    return WeakSpots(spots, summary, frozen(labels))


def _columns(dataset: Dataset) -> dict[str, Column]:
    """The rows' own; and the label for pictures, of which a rule can say little else."""
    columns = readable_columns(dataset)
    if columns and dataset.previews.kind != "image":
        return columns
    return {"label": lambda rows: _as_levels(dataset, rows)} | columns


def _as_levels(dataset: Dataset, rows: Positions) -> pd.Series:
    labels = pd.Series(dataset.labels.truth(rows))
    return labels.astype("category") if dataset.labels.names else labels


def _confirmed(conditions: Conditions, errors: Array) -> Iterator[tuple[Rule, float]]:
    """Each half of the rows chooses a rule, and the other tests it. The better one's rows then leave."""
    values = np.minimum(errors / (np.quantile(errors, 0.99, method="higher") or errors.max() or 1), 1)
    rows, half = np.arange(len(errors)), np.random.default_rng(0).permutation(len(errors)) % 2
    while True:
        passed = {}
        for side in (0, 1):
            rule = RuleSearch(conditions, values, rows[half[rows] == side]).best(_MOST_CONDITIONS)
            if rule and (p_value := _p_value(conditions, rule, values, rows[half[rows] != side])) < _CHANCE:
                passed[rule] = p_value
        if not passed:
            return
        best = max(passed, key=RuleSearch(conditions, values, rows).score)
        yield best, passed[best]
        rows = np.setdiff1d(rows, conditions.matching(best, rows), assume_unique=True)


def _p_value(conditions: Conditions, rule: Rule, values: Array, rows: Positions) -> float:
    """By Fisher's exact test for mistakes, and by ranks for a regression's errors."""
    is_inside = np.isin(rows, conditions.matching(rule, rows))
    inside, outside = values[rows[is_inside]], values[rows[~is_inside]]
    if not len(inside) or not len(outside) or inside.mean() <= _LEAST_RATIO * outside.mean():
        return 1.0
    if np.isin(values[rows], (0, 1)).all():
        return float(stats.hypergeom.sf(inside.sum() - 1, len(rows), values[rows].sum(), len(inside)))
    return float(stats.mannwhitneyu(inside, outside, alternative="greater", method="asymptotic").pvalue)
