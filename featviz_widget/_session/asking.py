"""Asking a view's model about variants of its rows."""

from collections.abc import Callable
from contextlib import suppress
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from .._arrays import Array, evenly
from .._data.cells import Cells
from .._data.table import parse_table
from .._errors import InputError
from .._models.attribution.result import outdated
from .._models.quick_scores import quick_scores
from .adding import evaluate_rows
from .sources import are_same_scores
from .state import State

_USUAL_ROWS = 4


def one_row(state: State, row: Any) -> int:
    """The held row at one of the caller's positions."""
    total = state.numbering.total
    if isinstance(row, bool) or not isinstance(row, Integral) or not 0 <= int(row) < total:
        raise InputError(f"The row must be one position from 0 to {total - 1}, not {row!r}.")
    return int(state.numbering.held_row(row, "row"))


def model_input(state: State, cells: Cells, frame: pd.DataFrame) -> Any:
    """Changed rows after the row itself, which shows whether the model is still the one that is drawn.

    A view of embeddings has its texts in its display, and they go through its encoder.
    """
    rows = pd.concat([cells.own, frame], ignore_index=True)
    if cells.table is state.dataset.display and (encoder := state.source.encoder):
        return encoder(rows.iloc[:, 0].tolist())
    return cells.packed(rows)


def _is_as_drawn(state: State, row: int, scores: Array) -> bool:
    drawn = state.timeline.parts[state.output].scores
    return are_same_scores(scores, drawn[row], drawn[np.r_[row, evenly(len(drawn), _USUAL_ROWS)]])


def require_as_drawn(state: State, cells: Cells, scores: Array) -> None:
    if _is_as_drawn(state, cells.row, scores):
        return
    if cells.table is state.dataset.display:
        raise InputError("The encoder does not give this row's embedding for its text, so the text cannot be changed.")
    raise outdated()


def scorer(state: State, cells: Cells) -> Callable[[pd.DataFrame], Array]:
    """What gives the scores of the output shown, for rows with those cells' columns.

    The quick way is dropped unless it gives the row itself the score that is drawn.
    """
    owner = [each for each in state.timeline.model_outputs for _ in each.parts][state.output]
    ways: list[Callable[[Any], Array]] = [lambda X: evaluate_rows(state, X, is_checked=True).output.scores]
    with suppress(NotImplementedError):
        quick = quick_scores(state.adapter, getattr(state.source, "runner", None), owner)
        columns = [state.part_number] if owner.separate else slice(None)
        ways.insert(0, lambda X: quick(parse_table(X))[:, columns])

    def scores(frame: pd.DataFrame) -> Array:
        X = model_input(state, cells, frame)
        if len(ways) > 1:
            with suppress(Exception):  # the slow way knows what to do about a gap, and how to say what went wrong
                if _is_as_drawn(state, cells.row, (found := ways[0](X))[0]):
                    return found[1:]
            del ways[0]
        found = ways[0](X)
        require_as_drawn(state, cells, found[0])
        return found[1:]

    return scores
