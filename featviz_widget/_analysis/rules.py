"""The search for the rule under which a value, such as the error, is highest."""

from collections.abc import Iterator
from functools import cached_property
from typing import TypeAlias

import numpy as np
from scipy import special

from .._arrays import Array, Positions
from .conditions import BINS, GAP, Condition, Conditions

Rule: TypeAlias = tuple[Condition, ...]

EVEN_SHARE = 0.55  # so that either half of a column such as sex can be a rule
_BEAM = 5
_SHORTLIST = 64  # columns, the strongest alone, on which a second or third condition is tried
_LEAST_ROWS = 4
_MOST_LEVELS = 4  # in one condition
_FIRST, _LAST = np.triu_indices(GAP)  # every range of bins


class RuleSearch:
    """A beam search among some rows, for `values` from 0 to 1.

    A rule scores the log-likelihood ratio of two rates, inside and outside, against one. Each condition pays the log
    of how many there were to choose from, so one that only fits noise is not added. A rule holds for at most
    `most_share` of the rows, or about half if it is one condition on a column with two values. Its values' mean is over
    `least_mean`.
    """

    def __init__(
        self, conditions: Conditions, values: Array, rows: Positions, most_share: float = 1, least_mean: float = 0
    ) -> None:
        self._conditions, self._values, self._rows = conditions, values, rows
        self._most_share, self._least_mean = most_share, least_mean
        self._numbers = list(range(len(conditions.columns)))
        self._total = float(values[rows].sum())
        self._mean = self._total / max(len(rows), 1)

    def best(self, most_conditions: int) -> Rule | None:
        if len(self._rows) < 2 * _LEAST_ROWS or not np.ptp(self._values[self._rows]):
            return None
        beam: list[Rule] = [()]
        found: list[tuple[float, Rule]] = []
        for _ in range(most_conditions):
            longer = sorted((each for rule in beam for each in self._extended(rule)), key=lambda each: -each[0])
            # One for each set of columns, or the beam would fill with variants of one rule.
            kinds: dict[frozenset[tuple[int, bool]], tuple[float, Rule]] = {}
            for score, rule in longer:
                kinds.setdefault(frozenset((each.number, each.bins is None) for each in rule), (score, rule))
            if len(self._numbers) > _SHORTLIST:
                self._numbers = [first.number for _, (first,) in longer if first.bins][:_SHORTLIST]
            leaders = list(kinds.values())[:_BEAM]
            if leaders:
                leaders[0] = self._refined(*leaders[0])
            beam, found = [rule for _, rule in leaders], found + leaders
        return max(found, key=lambda each: each[0])[1] if found else None

    def score(self, rule: Rule) -> float:
        rows = self._conditions.matching(rule, self._rows)
        evidence = self._evidence(np.array([len(rows)]), self._values[rows].sum(keepdims=True), 1)
        return float(evidence[0]) - sum(each.cost for each in rule)

    def _refined(self, score: float, rule: Rule) -> tuple[float, Rule]:
        """Choose each condition of a rule again, now that the others are known."""
        if len(rule) < 2:
            return score, rule
        for condition in rule:
            others = tuple(each for each in rule if each != condition)
            score, rule = max([(score, rule), *self._extended(others)], key=lambda each: each[0])
        return score, rule

    @cached_property
    def _dispersion(self) -> float:
        """The variance of the values over that of a coin with their mean. It is 1 if they are all 0 or 1."""
        return float(self._values[self._rows].var() / (self._mean * (1 - self._mean)))

    def _evidence(self, counts: Array, sums: Array, most_share: float) -> Array:
        def fit(count: Array | int, total: Array | float) -> Array:
            return special.entr(count) - special.entr(np.maximum(total, 0)) - special.entr(np.maximum(count - total, 0))

        size, evidence = len(self._rows), np.full(counts.shape, -np.inf)
        most_rows = min(size - _LEAST_ROWS, most_share * size)
        is_raised = (
            (sums > counts * max(self._mean, self._least_mean)) & (counts >= _LEAST_ROWS) & (counts <= most_rows)
        )
        counts, sums = counts[is_raised], sums[is_raised]
        gain = fit(counts, sums) + fit(size - counts, self._total - sums) - fit(size, self._total)
        evidence[is_raised] = gain / self._dispersion
        return evidence

    def _extended(self, rule: Rule) -> list[tuple[float, Rule]]:
        rows, paid = self._conditions.matching(rule, self._rows), sum(each.cost for each in rule)
        taken = {(each.number, each.bins is None) for each in rule}
        return [
            (evidence - condition.cost - paid, (*rule, condition))
            for evidence, condition in (*self._on_columns(rows, is_first=not rule), *self._on_words(rows))
            if evidence > -np.inf and (condition.number, condition.bins is None) not in taken
        ]

    def _on_words(self, rows: Positions) -> Iterator[tuple[float, Condition]]:
        if words := self._conditions.words:
            uses = self._conditions.uses[rows]
            evidence = self._evidence(uses.getnnz(axis=0), self._values[rows] @ uses, self._most_share)
            for number in np.argsort(-evidence, kind="stable")[: 2 * _BEAM]:
                yield evidence[number], Condition(int(number), None, np.log(len(words)) + 1)

    def _on_columns(self, rows: Positions, is_first: bool) -> Iterator[tuple[float, Condition]]:
        """The best condition on each column."""
        columns, codes, values = (
            self._conditions.columns,
            self._conditions.codes[rows].T[self._numbers],
            self._values[rows],
        )
        raised = np.flatnonzero(values)
        for number, bins in zip(self._numbers, codes, strict=True):
            column = columns[number]
            tallies = np.stack([np.bincount(bins, minlength=BINS), np.bincount(bins[raised], values[raised], BINS)])
            cost = np.log(len(columns)) + 1
            choices = _levels(tallies, len(column.marks), not column.is_ordered)
            share = max(self._most_share, EVEN_SHARE) if is_first and column.has_two_values else self._most_share
            counts, sums = tallies @ choices[0].T
            options = [(self._evidence(counts, sums, share), choices[1] + cost)]
            if column.is_ordered:
                options.append(self._ranges(tallies, len(column.marks), cost, share))
            evidence, costs = np.hstack(options)
            best = int(np.argmax(evidence - costs))
            if (place := best - len(choices[0])) < 0:
                chosen = tuple(np.flatnonzero(choices[0][best]).tolist())
            else:
                first, last = (ends[len(column.marks) >= _LAST][place] for ends in (_FIRST, _LAST))
                chosen = tuple(range(first, last + 1))
            yield evidence[best], Condition(number, chosen, costs[best])

    def _ranges(self, tallies: Array, marks: int, cost: float, most_share: float) -> tuple[Array, Array]:
        first, last = _FIRST[marks >= _LAST], _LAST[marks >= _LAST]
        running = np.cumsum(tallies, axis=1)
        counts, sums = running.take(last, 1) - (running - tallies).take(first, 1)
        evidence = self._evidence(counts, sums, most_share)
        ends = (first > 0).astype(int) + (last < marks)
        return np.where(ends > 0, evidence, -np.inf), cost + ends * 0.75 * np.log(max(marks, 1))


def _levels(tallies: Array, marks: int, has_levels: bool) -> tuple[Array, Array]:
    """Masks of bins to try, and their costs: a gap, no gap, each level, the worst few, and all but each level."""
    single = np.eye(BINS, dtype=bool)
    masks, sizes = [single[GAP], ~single[GAP]], [0.0, 0.0]
    if has_levels and marks:
        worst = np.argsort(-tallies[1, :marks] / (tallies[0, :marks] + _LEAST_ROWS), kind="stable")
        several = range(2, min(_MOST_LEVELS, marks - 1) + 1)
        masks += [
            *single[:marks],
            *(single[worst[:count]].any(axis=0) for count in several),
            *~single[:marks],
        ]
        sizes += [*[1] * marks, *several, *[1.5] * marks]
    return np.array(masks), np.array(sizes) * np.log(max(marks, 2))
