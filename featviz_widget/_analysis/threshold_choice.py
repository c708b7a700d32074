"""Choosing where to cut between two classes, and saying by cross-validation what that will do on new rows."""

from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from .._arrays import Array
from .._errors import InputError
from .measures import Outcomes
from .tabular import Tabular

FOLDS = 10


@dataclass(frozen=True, eq=False, repr=False)
class ThresholdChoice(Tabular):
    """A threshold, and what to expect of it on new rows.

    The figures are cross-validated: each tenth of the rows is cut where the other nine tenths would choose. So no row
    is scored by a threshold that it helped to choose.

    Attributes
    ----------
    threshold : float
    accuracy, precision, recall : float
        The last two are of the second class.
    cost : float
        The mean for a row; NaN unless `costs` were given.
    curve : pandas.DataFrame
        The "precision" and the "recall" at each "threshold", and any "cost", on the rows that chose.
    scope : str
        Which rows chose.
    """

    threshold: float
    accuracy: float
    precision: float
    recall: float
    cost: float
    curve: pd.DataFrame
    _table: pd.DataFrame

    @property
    def summary(self) -> str:
        """The threshold and what to expect of it, in two sentences."""
        rates = {"accuracy": self.accuracy, "precision": self.precision, "recall": self.recall}
        expected = [f"{name} {value:.1%}" for name, value in rates.items() if not np.isnan(value)]
        if not np.isnan(self.cost):
            before = self._table.set_index("measure").before["cost"]
            expected.append(f"a cost of {self.cost:.3g} a row (the model's own threshold costs {before:.3g})")
        return (
            f"Threshold {self.threshold:g}, chosen on {self.scope}. "
            f"On new rows, by cross-validation, expect {', '.join(expected[:-1])} and {expected[-1]}."
        )

    def to_frame(self) -> pd.DataFrame:
        """What to expect on new rows.

        Returns
        -------
        pandas.DataFrame
            A line for each "measure": the value "expected", its 95% interval from "low" to "high", and the value
            "before", at the model's own threshold.
        """
        return self._table.copy()

    def __repr__(self) -> str:
        return f"<ThresholdChoice: {self.summary}>"


@dataclass(frozen=True)
class Goal:
    """What a threshold is chosen for. Exactly one is set."""

    costs: tuple[float, float] | None
    precision: float | None
    recall: float | None

    def best(self, curve: pd.DataFrame) -> int:
        """The line of the curve that meets the goal, or else comes nearest to it."""
        if self.costs:
            cheapest = np.flatnonzero(curve.cost <= curve.cost.min() * (1 + 1e-12))
            return int(cheapest[len(cheapest) // 2])
        if self.precision:
            return int(np.argmax(curve.precision.fillna(0).clip(upper=self.precision)))
        return int(np.flatnonzero(curve.recall.fillna(1) >= self.recall)[-1])


def parse_goal(costs: Any, precision: Any, recall: Any) -> Goal:
    if sum(each is not None for each in (costs, precision, recall)) != 1:
        raise InputError("Pass choose_threshold() one of costs=, precision= and recall=, as in costs=(1, 5).")
    for name, share in (("precision", precision), ("recall", recall)):
        if share is not None and not (_is_number(share) and 0 < share <= 1):
            raise InputError(f"{name} must be a share above 0 and up to 1, such as 0.9, not {share!r}.")
    if costs is None:
        return Goal(None, precision, recall)
    pair = list(costs) if isinstance(costs, tuple | list | np.ndarray) else []
    if len(pair) != 2 or not all(_is_number(cost) and 0 <= cost < np.inf for cost in pair) or not any(pair):
        raise InputError(f"costs must be a false positive's and a false negative's, such as (1, 5), not {costs!r}.")
    return Goal((float(pair[0]), float(pair[1])), None, None)


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def threshold_curve(chances: Array, is_so: Array, costs: tuple[float, float] | None = None) -> pd.DataFrame:
    """A line for each way to cut the rows, from the lowest threshold. Each lies midway between two probabilities."""
    levels, places = np.unique(chances.astype(np.float32), return_inverse=True)  # the precision of a cut
    levels = levels.astype(np.float64)
    found, alarms = (
        np.r_[np.bincount(places[rows], minlength=len(levels))[::-1].cumsum()[::-1], 0] for rows in (is_so, ~is_so)
    )
    above, below = np.r_[levels, 1], np.r_[0, levels]
    with np.errstate(invalid="ignore"):
        rates = {"precision": found / (found + alarms), "recall": found / found[0]}
    curve = pd.DataFrame({"threshold": (above + below) / 2, **rates, "room": (above - below) / 2})
    if costs:
        curve["cost"] = (costs[0] * alarms + costs[1] * (found[0] - found)) / len(chances)
    return curve if levels[-1] < 1 else curve[:-1]  # no threshold leaves out a row that is certain


def choose_threshold(own: Outcomes, folds: Array, goal: Goal, scope: str) -> ThresholdChoice:
    """`own` has the model's own predictions."""
    assert own.probabilities is not None
    chances, is_so = own.probabilities[:, 1], own.labels.cells == 1
    if min(is_so.sum(), (~is_so).sum(), len(np.unique(folds))) < 2:
        raise InputError(f"Choosing a threshold needs two rows or more of each class, among the {scope}.")
    curve = threshold_curve(chances, is_so, goal.costs)
    chosen = curve.iloc[goal.best(curve)]
    if goal.precision and not chosen.precision >= goal.precision:
        raise InputError(
            f"No threshold gives a precision of {goal.precision:.1%} on {scope}. The best is {chosen.precision:.1%}."
        )
    predicted = np.zeros(len(chances), np.int8)
    for fold in np.unique(folds):
        others = threshold_curve(chances[folds != fold], is_so[folds != fold], goal.costs)
        predicted[folds == fold] = chances[folds == fold] >= others.threshold.iloc[goal.best(others)]
    expected, before = _measured(replace(own, predicted=predicted), goal), _measured(own, goal)
    names = [name for name in expected if f"{name}_low" in expected]
    lines = [(name, *(expected[name + end] for end in ("", "_low", "_high")), before[name]) for name in names]
    return ThresholdChoice(
        threshold=_rounded(chosen.threshold, chosen.room / 2),
        accuracy=expected["accuracy"],
        precision=expected["precision"],
        recall=expected["recall"],
        cost=expected.get("cost", np.nan),
        curve=curve.drop(columns="room"),
        _table=pd.DataFrame(lines, columns=["measure", "expected", "low", "high", "before"]),
        scope=scope,
    )


def _measured(outcomes: Outcomes, goal: Goal) -> dict[str, float]:
    figures = outcomes.rates(outcomes.together)
    if goal.costs:
        is_so, is_called = outcomes.labels.cells == 1, outcomes.predicted == 1
        costs = goal.costs[0] * (is_called & ~is_so) + goal.costs[1] * (is_so & ~is_called)
        figures = outcomes.together.mean_with_interval("cost", costs) | figures
    return {name: float(values[0]) for name, values in figures.items()}


def _rounded(value: float, room: float) -> float:
    """With the fewest digits that move it by no more than `room`."""
    return float(next((near for digits in range(1, 17) if abs((near := round(value, digits)) - value) <= room), value))
