"""Readable rules under which the model does worst."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from functools import partial
from itertools import islice
from typing import Annotated

import numpy as np
import pandas as pd
from scipy import stats

from .._arrays import Array, Positions, counted, frozen
from .._data.dataset import Dataset
from .._data.judging import judges
from .._data.per_row import Each
from .._data.row_frames import Column
from .._errors import InputError
from .._models.model_output import ModelOutput
from .._projection.space import sample
from .colours import Colours
from .conditions import MOST_COLUMNS, Conditions, parse_conditions, readable_columns
from .query import Query
from .ranking import chosen_rows, parse_count
from .result import Result, RowNumbers
from .rules import Rule, RuleSearch

_MOST_CONDITIONS = 3
_MOST_ROWS = 200_000
_MOST_CELLS = 10_000_000
_CHANCE = 0.005  # for the rule from each half
_LEAST_RATIO = 1.2  # of the error inside to that elsewhere


@dataclass(frozen=True, eq=False)
class WeakSpot:
    rule: str
    rows: Annotated[Positions, RowNumbers()]
    error: float
    error_elsewhere: float
    p_value: float
    rows_elsewhere: int


@dataclass(frozen=True, eq=False, repr=False)
class WeakSpots(Result):
    """Rules under which the model does worst, the clearest first. It is empty if nothing stands out.

    Attributes
    ----------
    labels : array of shape (N,)
        The number of the first rule that holds for each row, held out or not; or -1.
    scope : str
        Which rows the error rates are of: the held-out ones, where there are any.
    """

    _legend_title = "weak spot"

    _spots: list[WeakSpot]
    labels: Annotated[Array, Each()]

    @property
    def summary(self) -> str:
        """What was searched and found, in a sentence."""
        if not len(self):
            return f"Nothing stands out in {self.scope}: under no rule does the model do worse than chance explains."
        return f"{counted(len(self), 'weak spot')} in {self.scope}, confirmed on rows that took no part in the choice."

    @property
    def rules(self) -> list[str]:
        """Each as an expression for `FeatureView.query`."""
        return [spot.rule for spot in self._spots]

    def __len__(self) -> int:
        return len(self._spots)

    def rows(self, i: int) -> Positions:
        """The rows that a rule's error is of. `FeatureView.query` selects training rows under it as well.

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
            A line for each "rule": its count of "rows" and their "error" (a rate, or a regression's mean absolute
            error); the "error_elsewhere" of the "rows_elsewhere", which are under neither it nor a rule above it;
            and the "p_value" of that difference.
        """
        lines = [vars(spot) | {"rows": len(spot.rows)} for spot in self._spots]
        return pd.DataFrame(lines, columns=[field.name for field in fields(WeakSpot)])

    def __repr__(self) -> str:
        return f"{self.summary}\n{self.to_frame().to_string()}" if len(self) else self.summary

    def _colours(self, key: str, title: str) -> Colours:
        codes = np.where(self.labels < 0, np.int32(len(self)), self.labels)
        return Colours(key, title, names=[*self.rules, "elsewhere"], codes=codes)


def weak_spots(model_output: ModelOutput, dataset: Dataset, k: int = 10, within: Positions | None = None) -> WeakSpots:
    k = parse_count(k, "k")
    errors, chosen = dataset.labels.errors(model_output.predicted), chosen_rows(model_output, within)
    judged = judges(dataset, model_output.predicted, chosen)
    if not len(rows := np.flatnonzero(judged.rows)):
        raise InputError("Weak spots need rows with both a label and a prediction, and none of these has.")
    columns = _columns(dataset)
    searched = sample(rows, min(_MOST_ROWS, _MOST_CELLS // int(np.clip(len(columns), 1, MOST_COLUMNS))))
    conditions, spots = parse_conditions(columns, searched), list[WeakSpot]()
    labels, readers = np.full(dataset.count, -1, np.int32), {name: partial(columns[name], chosen) for name in columns}
    for rule in islice(_cross_validated_rules(conditions, errors[searched]), 2 * k):
        holds = np.zeros(dataset.count, bool)
        # By the query itself, so that the rule as written selects exactly these rows.
        text = conditions.text(rule)
        holds[chosen] = Query(text, readers).mask()
        # The spots above would hide this one, if they counted as elsewhere.
        inside, elsewhere = rows[holds[rows]], rows[~holds[rows] & (labels[rows] < 0)]
        is_mostly_new = 2 * np.count_nonzero(labels[inside] < 0) > len(inside)
        if is_mostly_new and (p_value := _p_value(errors[inside], errors[elsewhere])) < _CHANCE:
            labels[holds & (labels < 0)] = len(spots)
            rates = float(errors[inside].mean()), float(errors[elsewhere].mean())
            spots.append(WeakSpot(text, frozen(inside), *rates, p_value, len(elsewhere)))
        if len(spots) == k:
            break
    limits = [f"a sample of {counted(len(searched), 'row')}"] if len(searched) < len(rows) else []
    if len(columns) > MOST_COLUMNS:
        limits.append(f"the first {MOST_COLUMNS:,} columns")
    scope = f"{judged} (searched in {' and '.join(limits)})" if limits else str(judged)
    return WeakSpots(spots, frozen(labels), scope=scope)


def _columns(dataset: Dataset) -> dict[str, Column]:
    """The columns to search. For pictures, of which a rule can say little else, they include the label."""
    columns = readable_columns(dataset)
    if columns and dataset.previews.kind != "image":
        return columns
    return {"label": lambda rows: _as_levels(dataset, rows)} | columns


def _as_levels(dataset: Dataset, rows: Positions) -> pd.Series:
    labels = pd.Series(dataset.labels.truth(rows))
    return labels.astype("category") if dataset.labels.names else labels


def _cross_validated_rules(conditions: Conditions, errors: Array) -> Iterator[Rule]:
    """Each half of the rows chooses a rule, and the other tests it. The better rule's rows are then removed."""
    values = np.minimum(errors / (np.quantile(errors, 0.99, method="higher") or errors.max() or 1), 1)
    rows, half = np.arange(len(errors)), np.random.default_rng(0).permutation(len(errors)) % 2
    while True:
        passed = []
        for side in (0, 1):
            if rule := RuleSearch(conditions, values, rows[half[rows] == side]).best(_MOST_CONDITIONS):
                others = rows[half[rows] != side]
                is_inside = np.isin(others, conditions.matching(rule, others))
                if _p_value(values[others[is_inside]], values[others[~is_inside]]) < _CHANCE:
                    passed.append(rule)
        if not passed:
            return
        best = max(passed, key=RuleSearch(conditions, values, rows).score)
        yield best
        rows = np.setdiff1d(rows, conditions.matching(best, rows), assume_unique=True)


def _p_value(inside: Array, outside: Array) -> float:
    """Test that errors are higher inside: Fisher's exact test, or for a regression the Mann-Whitney U test."""
    if not len(inside) or not len(outside) or inside.mean() <= _LEAST_RATIO * outside.mean():
        return 1.0
    if np.isin(errors := np.concatenate([inside, outside]), (0, 1)).all():
        return float(stats.hypergeom.sf(inside.sum() - 1, len(errors), errors.sum(), len(inside)))
    return float(stats.mannwhitneyu(inside, outside, alternative="greater", method="asymptotic").pvalue)
