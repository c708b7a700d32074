"""Readable rules under which the model does worst.

A rule has up to three conditions: a range of numbers, dates or `pd.cut` intervals, up to four levels or all but one,
a gap, or a word. A rule holds for a minority of the rows, or for about half if it is one value of a column with two.
Pictures have their `label`, and the words of their `path`. An array's columns (`x0`, `x1`, ...) are used where
nothing else is shown for the rows.

1. The held-out rows are split at random into halves. Each half chooses a rule, by a beam search for the highest
   likelihood ratio of two error rates against one. A condition must gain more than the log of how many there were to
   choose from.
2. The other half tests it, by Fisher's exact test, or by ranks for a regression. It must reach p < 0.005, with 1.2
   times the error elsewhere. So chance gives such a rule at most once in 100.
3. The better rule's rows leave, and the search starts again, until neither half's rule passes. A rule whose rows lie
   mostly under earlier ones is not listed.
4. The same search then runs within each of the ten classes with the most errors, for rules such as `label == "Yes"
   and Contract != "Month-to-month"`. It first looks, in all the class's rows and with Bonferroni's correction, for
   one condition under which over 97% are missed. A class's rule is set against the rest of its class, and is listed
   only if the other classes do better under it. All the classes together have one more chance in 100 of a false rule.

The table sets a rule's rows against those under neither it nor a rule above it. Its `p_value` is the same test of the
two errors shown, and must also be under 0.005. It counts the half that chose the rule, so step 2 is what rules out
chance.

Numbers are cut at up to 68 quantiles, each rounded to few digits. The search reads up to 200,000 rows, 10 million
cells, 1,000 columns and 5,000 words a column; the table's figures are of all held-out rows.
"""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from functools import partial
from itertools import chain, islice
from typing import Annotated, NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from .._arrays import Array, Mask, Positions, counted, frozen
from .._data.dataset import Dataset
from .._data.judging import judges
from .._data.per_row import Each
from .._data.row_frames import Column, own_columns
from .._errors import InputError
from .._models.model_output import ModelOutput
from .._projection.space import sample
from .colours import Colours
from .conditions import MOST_COLUMNS, Conditions, literal, parse_conditions, readable_columns
from .query import Query
from .ranking import chosen_rows, parse_count
from .result import Result, RowNumbers
from .rules import EVEN_SHARE, Rule, RuleSearch

_MOST_CONDITIONS = 3
_MOST_ROWS = 200_000
_MOST_CELLS = 10_000_000
_CHANCE = 0.005  # for the rule from each half
_MOST_SHARE = 0.45  # of the rows that choose a rule, so that it is still a minority of all rows
_MOST_CLASSES = 10  # that are searched by themselves: those with the most errors
_LEAST_ERRORS = 10  # in such a class
_NEARLY_ALL = 0.97  # of a class's rows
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
        return f"{counted(len(self), 'weak spot')} in {self.scope}, where the model does worse than chance explains."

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
            and the "p_value" of that difference. For a rule about one class, those are the other rows of that class.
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
    halves = dataset.folds(2, searched)
    search = _Search(parse_conditions(columns, searched), columns, errors, chosen, rows, searched, halves)
    found = search.spots(np.ones(dataset.count, bool), "", _CHANCE, k)
    classes = _often_missed(dataset, errors, searched)
    by_class = []
    for code in classes if len(found) < k else ():
        members = dataset.labels.known & (dataset.labels.cells == code)
        if own := search.spots(members, _is_of_class(dataset, code), _CHANCE / (2 * len(classes)), k):
            by_class.append(own)
    found += chain.from_iterable(sorted(by_class, key=lambda each: -each[0].spot.error))
    spots, labels = [each.spot for each in found[:k]], np.full(dataset.count, -1, np.int32)
    for number, each in enumerate(found[:k]):
        labels[each.holds & (labels < 0)] = number
    limits = [f"a sample of {counted(len(searched), 'row')}"] if len(searched) < len(rows) else []
    if len(columns) > MOST_COLUMNS:
        limits.append(f"the first {MOST_COLUMNS:,} columns")
    scope = f"{judged} (searched in {' and '.join(limits)})" if limits else str(judged)
    return WeakSpots(spots, frozen(labels), scope=scope)


class _Found(NamedTuple):
    spot: WeakSpot
    holds: Mask  # for all rows, held out or not


@dataclass(frozen=True)
class _Search:
    conditions: Conditions  # of the rows that are searched
    columns: dict[str, Column]
    errors: Array
    chosen: Positions
    judged: Positions  # among the chosen
    searched: Positions  # among the judged
    halves: Array  # 0 or 1, for each of those

    def spots(self, members: Mask, class_test: str, chance: float, k: int) -> list[_Found]:
        """The weak spots among all rows, or among the members of the class that `class_test` selects."""
        errors, rows, strangers = self.errors, self.judged[members[self.judged]], self.judged[~members[self.judged]]
        among, is_taken = np.flatnonzero(members[self.searched]), np.zeros(len(members), bool)
        found: list[_Found] = []
        rules = islice(
            _cross_validated_rules(self.conditions, errors[self.searched], self.halves, among, chance), 2 * k
        )
        # Where a class is never caught comes first, or a wider rule with a lower error would swallow it.
        for rule in chain(self._never_caught(among, chance) if class_test else (), rules):
            text = self.conditions.text(rule)
            holds = self._selected(text)
            # The spots above would hide this one, if they counted as elsewhere.
            inside, elsewhere = rows[holds[rows]], rows[~holds[rows] & ~is_taken[rows]]
            is_mostly_new = 2 * np.count_nonzero(~is_taken[inside]) > len(inside)
            is_minority = len(inside) <= self._most_share(rule) * len(self.judged)
            # Where the other classes fare as badly, the fault is not this class's.
            beside = strangers[holds[strangers]]
            is_shared = len(beside) >= _LEAST_ERRORS and _p_value(errors[inside], errors[beside]) >= chance
            p_value = _p_value(errors[inside], errors[elsewhere])
            if is_mostly_new and is_minority and not is_shared and p_value < chance:
                is_taken |= holds
                rates = float(errors[inside].mean()), float(errors[elsewhere].mean())
                text = f"{class_test} and {text}" if class_test else text
                spot = WeakSpot(text, frozen(inside), *rates, p_value, len(elsewhere))
                found.append(_Found(spot, holds & members))
            if len(found) == k:
                break
        return found

    def _never_caught(self, among: Positions, chance: float) -> Iterator[Rule]:
        """The condition under which nearly all of the most rows are missed.

        Its score pays for all the conditions that were tried, as in Bonferroni's rule, so it needs no second half.
        """
        search = RuleSearch(self.conditions, self.errors[self.searched], among, _MOST_SHARE, _NEARLY_ALL)
        if (rule := search.best(1)) and search.score(rule) > -np.log(chance):
            yield rule

    def _selected(self, text: str) -> Mask:
        """By the query itself, so that the rule as written selects exactly these rows."""
        holds = np.zeros(len(self.errors), bool)
        holds[self.chosen] = Query(
            text, {name: partial(read, self.chosen) for name, read in self.columns.items()}
        ).mask()
        return holds

    def _most_share(self, rule: Rule) -> float:
        first, *others = rule
        is_even = not others and first.bins is not None and self.conditions.columns[first.number].has_two_values
        return EVEN_SHARE if is_even else 0.5


def _often_missed(dataset: Dataset, errors: Array, rows: Positions) -> list[int]:
    """The codes of the classes that are worth a search of their own."""
    if not dataset.labels.names or not np.ptp(codes := dataset.labels.cells[rows]):
        return []
    misses = np.bincount(codes, errors[rows])
    return [int(code) for code in np.argsort(-misses, kind="stable")[:_MOST_CLASSES] if misses[code] >= _LEAST_ERRORS]


def _is_of_class(dataset: Dataset, code: int) -> str:
    """The expression for the rows with that label."""
    labels = dataset.labels
    value, name = labels.values.tolist()[code], labels.names[code]
    is_named = name != str(value) and labels.names.count(name) == 1 and name not in labels.values.tolist()
    written = literal(name if is_named or not isinstance(value, str | int | float) else value)
    return f"{'view.label' if 'label' in own_columns(dataset) else 'label'} == {written}"


def _columns(dataset: Dataset) -> dict[str, Column]:
    """The columns to search. For pictures, of which a rule can say little else, they include the label."""
    columns = readable_columns(dataset)
    if columns and dataset.previews.kind != "image":
        return columns
    return {"label": lambda rows: _as_levels(dataset, rows)} | columns


def _as_levels(dataset: Dataset, rows: Positions) -> pd.Series:
    labels = pd.Series(dataset.labels.truth(rows))
    return labels.astype("category") if dataset.labels.names else labels


def _cross_validated_rules(
    conditions: Conditions, errors: Array, half: Array, rows: Positions, chance: float
) -> Iterator[Rule]:
    """Each half of the rows chooses a rule, and the other tests it. The better rule's rows are then removed."""
    values = np.minimum(errors / (np.quantile(errors, 0.99, method="higher") or errors.max() or 1), 1)
    while True:
        passed = []
        for side in (0, 1):
            if rule := RuleSearch(conditions, values, rows[half[rows] == side], _MOST_SHARE).best(_MOST_CONDITIONS):
                others = rows[half[rows] != side]
                is_inside = np.isin(others, conditions.matching(rule, others))
                if _p_value(values[others[is_inside]], values[others[~is_inside]]) < chance:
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
