"""What judges a view's model: its report, and the choice of its threshold."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from .._analysis.analysis import Reads
from .._analysis.measures import Outcomes
from .._analysis.report import Report, report
from .._analysis.threshold_choice import FOLDS, Goal, ThresholdChoice, choose_threshold
from .._arrays import Positions, listed
from .._data.judging import judges
from .._data.positions import is_reordered
from .._data.row_frames import findable_columns
from .._errors import InputError
from .._models.model_output import ModelOutput
from .commands import set_threshold
from .questions import held_rows, name_choice, outcomes
from .scope import scoped
from .state import State


def report_of(state: State, by: Any, within: Any) -> Report:
    if within is None:
        return report_within(state, by, None, None, "")
    as_given = replace(state, datasets=[each.as_given for each in state.datasets])
    rows, rows_as_given = (held_rows(each, within, "within") for each in (state, as_given))
    return report_within(state, by, rows, rows_as_given, name_choice(state, within))


def report_within(state: State, by: Any, rows: Positions | None, as_given: Positions | None, choice: str) -> Report:
    column = None if by is None else _column(state, by)
    found = scoped(
        state,
        report(state.frame.predicted, _kept_output(state), state.dataset, rows, as_given, column),
        choice,
        epoch=state.epoch,
    )
    if state.threshold is None or state.threshold != state.view.chosen_threshold:
        return found
    choosers = "the held-out rows" if state.dataset.held_out.any() else "the view's rows"
    return replace(found, scope=f"{found.scope}, which {choosers} chose")


def _kept_output(state: State) -> ModelOutput | None:
    with suppress(InputError):  # an earlier epoch's predictions may outlast its scores
        return state.shown_output
    return None


def _column(state: State, by: Any) -> pd.Series:
    """A value for each row that is held, from a column's name or from a value for each of the caller's rows."""
    columns, known, total = findable_columns(state.dataset), outcomes(state), state.numbering.total
    if isinstance(by, str | int):
        name = str(by) if str(by) in columns or isinstance(by, str) else f"x{by}"
        if name in columns:
            return columns[name](np.arange(state.dataset.count))
        if name in known:
            return pd.Series(known[name]())
        raise InputError(
            f"There is no column {by!r}. by= takes a value for each row, or one of {listed([*columns], 30)}."
        )
    if np.ndim(by) != 1 or len(by) != total:
        raise InputError(f"by= takes a column's name, or one value for each of the {total:,} rows.")
    if is_reordered(by, state.numbering.index):
        raise InputError(
            "by= has the index of X in another order, but rows are matched by position. Pass by.loc[X.index]."
        )
    cells = by.to_pandas() if hasattr(by, "to_pandas") else pd.Series(by)
    return cells.iloc[state.numbering.from_caller_values(np.arange(total))]


def threshold_choice(state: State, goal: Goal) -> ThresholdChoice:
    if not state.threshold_scale:
        raise InputError(
            "A threshold needs a view from explore() of two classes, and a model that gives probabilities."
        )
    dataset, own = state.dataset, state.with_view(threshold=None).shown_output
    judged = judges(dataset, own.predicted)
    rows = np.flatnonzero(judged.rows)
    found = choose_threshold(
        Outcomes.of(dataset, own.predicted, rows, own), dataset.folds(FOLDS, rows), goal, str(judged)
    )
    return scoped(state, found, epoch=state.epoch, reads=Reads.EPOCH | Reads.LABELS | Reads.DROPS)


def with_chosen_threshold(state: State, choice: ThresholdChoice) -> State:
    return set_threshold(state, choice.threshold).with_view(chosen_threshold=choice.threshold)
