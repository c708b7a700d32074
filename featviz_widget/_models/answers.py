"""Asking a model about rows in batches, and checking that the batches changed nothing.

Rows are run in batches, and about a hundred are run again alone: those nearest the boundary, those farthest from it,
and a spread.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from .._arrays import Array, Mask, Positions, evenly, finite_rows, spans, stacked
from .._data.table import Table
from .head import unsupported

Answers: TypeAlias = dict[str, Any]
"""By the name of each of a model's methods, what it gave: an array with a line for each row."""

Ask: TypeAlias = Callable[[Any], Answers]
FEATURES = "features"  # among the answers, what the rows are compared by

_BATCH_VALUES = 1 << 22
_CHECKED_ROWS = 32  # of each kind
_CHECKED_ALONE = 16  # where rows differ in shape, and so are run one by one
_ROUNDING = 1e-3  # of the largest output. Batches of other sizes are summed in another order


@dataclass(frozen=True)
class Answered:
    answers: Answers
    usable: Mask  # the rows that the model took. The others borrow a row's answers
    is_row_by_row: bool = True  # a row's answer does not depend on the rows that come with it


def ask_about_all(table: Table, ask: Ask, size: int | None = None) -> Answered:
    step = size or max(256, _BATCH_VALUES // int(np.prod(getattr(table.source, "shape", (0, 256))[1:])))

    def read(positions: Positions) -> Answered:
        parts = (positions[span] for span in spans(len(positions), step, "Predicting"))
        batches = ((rows, table.take(rows)) for rows in parts) if table.is_uniform else table.groups(step, "Predicting")
        order, answers = ask_in_batches(batches, ask)
        places = np.full(table.count, -1)
        places[order] = np.arange(len(order))
        if not np.array_equal(places, np.arange(table.count)):
            answers = {name: each[places] for name, each in answers.items()}
        return Answered(answers, (places >= 0) & (table.is_uniform or table.complete()))

    return table.where_accepted(read)


def ask_in_batches(batches: Iterable[tuple[Positions, Any]], ask: Ask) -> tuple[Positions, Answers]:
    """The rows in the order that they came in, and their answers."""
    order, found = [], []
    for rows, batch in batches:
        order.append(rows)
        found.append(answers := ask(batch))
        for each in answers.values():
            if each.shape[:1] != (len(rows),):
                raise unsupported(f"The model gives an output of shape {each.shape} for {len(rows)} rows.")
    return np.concatenate(order), {name: stacked([each[name] for each in found]) for name in found[0]}


def ask_about_some(table: Table, rows: Positions, ask: Ask) -> Answers:
    parts = [rows] if table.is_uniform else rows[:, None]
    return ask_in_batches(((part, table.take(part)) for part in parts), ask)[1]


def own_answers(name: str, table: Table, ask: Ask, size: int | None = None) -> Answered:
    """What the model gives when it is called on all the rows. Batches stand in for that only if they give the same."""
    answered = ask_about_all(table, ask, size)
    if not len(rows := telling_rows(table, answered)):
        return answered
    alone = ask_about_some(table, rows, ask)
    if agree({method: each[rows] for method, each in answered.answers.items() if method != FEATURES}, alone):
        return answered
    if not agree(alone, ask_about_some(table, rows, ask)):
        raise unsupported(f"{name} gives different outputs for the same rows. Turn off its dropout or random sampling.")
    whole = ask_about_all(table, ask, table.count)
    return Answered(whole.answers, whole.usable, is_row_by_row=False)


def telling_rows(table: Table, answered: Answered) -> Positions:
    """Rows that would show up a short cut: those nearest the boundary, those farthest from it, and a spread."""
    usable = np.flatnonzero(answered.usable)
    if not len(usable):
        return usable
    chosen = [usable[evenly(len(usable), _CHECKED_ROWS)]]
    if (scores := _finest(answered.answers)).dtype.kind == "f":
        some = usable[evenly(len(usable), 100_000)]
        scores = np.nan_to_num(scores[some].reshape(len(some), -1), posinf=0, neginf=0)
        leads = np.abs(scores[:, 0]) if scores.shape[1] == 1 else np.diff(np.partition(scores, -2)[:, -2:])[:, 0]
        by_lead = some[np.argsort(leads)]
        chosen += [by_lead[:_CHECKED_ROWS], by_lead[-_CHECKED_ROWS:]]
    if not table.is_uniform:
        chosen = [each[evenly(len(each), _CHECKED_ALONE // len(chosen))] for each in chosen]
    return np.unique(np.concatenate(chosen))


def agree(one: Answers, other: Answers, rounding: float = _ROUNDING) -> bool:
    """Whether two sets of answers agree to within rounding, in their scores if they have any."""
    first, second = _finest(one), _finest(other)
    if first.shape != second.shape:
        return False
    if first.dtype.kind != "f":
        return np.array_equal(first.astype(str), second.astype(str))
    size = np.abs(first[finite_rows(first.reshape(len(first), -1))]).max(initial=0)
    return bool(np.allclose(first, second, rtol=0, atol=rounding * size, equal_nan=True))


def _finest(answers: Answers) -> Array:
    """The answer to compare: scores if there are any, since a label may flip at a tie."""
    return answers[next((name for name in answers if name not in ("predict", FEATURES)), "predict")]
