"""Edits that several views share, so that their models are scored on the same labels."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import permutations
from typing import Any

import numpy as np

from .._arrays import Array, Positions, counted, listed
from .._data.names import parse_classes
from .._data.tasks import Labels
from .._errors import InputError
from .classes import with_classes
from .edits import applied, decisions_of, make, new_edit, redo, undo
from .history import Edit
from .session import Change, Session
from .state import State


class SharedEdits:
    """A drop reaches every view. A label reaches those that have the same labels."""

    def __init__(self, sessions: Sequence[Session]) -> None:
        self._sessions, self._following = list(sessions), False
        pairs = list(permutations(sessions, 2))
        self._alike = {(one, other) for one, other in pairs if _have_same_labels(one.state, other.state)}
        # All are worked out before any is applied, so that a refusal changes nothing.
        joined = {session: session.state for session in sessions}
        for one, other in pairs:
            joined[other] = _with_edits_of(joined[other], one.state, (one, other) in self._alike)
        for session in sessions:
            session.apply(lambda _, state: state, joined[session])
            session.guards.append(self._guard)
            session.listeners.append(self._follow)

    def close(self) -> None:
        for session in self._open():
            session.guards.remove(self._guard)
            session.listeners.remove(self._follow)
        self._sessions = []

    def _open(self) -> list[Session]:
        return [session for session in self._sessions if not session.closed]

    def _guard(self, change: Change) -> None:
        """A class that one of the models lacks is refused by all."""
        if not self._following and (step := _step_of(change)):
            for session, shares_labels in self._others(change.before):
                _followed(session.state, change.after, step, shares_labels)

    def _follow(self, change: Change) -> None:
        if self._following or not (step := _step_of(change)):
            return
        self._following = True
        try:
            for session, shares_labels in self._others(change.after):
                session.apply(_followed, change.after, step, shares_labels)
        finally:
            self._following = False

    def _others(self, state: State) -> list[tuple[Session, bool]]:
        """The sessions other than the one in that state, and whether each has its labels."""
        leaders = [session for session in self._open() if session.state is state]
        return [(each, (one, each) in self._alike) for one in leaders for each in self._open() if each is not one]


def _step_of(change: Change) -> Edit | None:
    """The edit that was just made, or taken back."""
    longer = max(change.before.edits, change.after.edits, key=len)
    return None if len(change.before.edits) == len(change.after.edits) else longer[-1]


def _followed(state: State, leader: State, step: Edit, shares_labels: bool) -> State:
    if state.edits and state.edits[-1].id == step.id:
        return undo(state)
    if state.undone and state.undone[-1].id == step.id:
        return redo(state)
    dataset = leader.datasets[step.output]
    wanted, values, confirmed = decisions_of(dataset, step.rows), None, None
    output = step.output if len(state.datasets) == len(leader.datasets) > 1 else state.output
    if shares_labels and (output == step.output or step.output == leader.output):
        state = _with_new_classes(state, output, dataset.labels)
        values = _translated(wanted.values, dataset.labels, state.datasets[output].labels)
        confirmed = wanted.confirmed
    elif np.array_equal(step.was.dropped, step.now.dropped):
        return state
    made = replace(new_edit(state, output, step.rows, values, wanted.dropped, confirmed), id=step.id)
    # An edit from before the comparison is a step only of the view that it was made in.
    return make(state, made) if step in leader.edits[-1:] else applied(state, made, made.now)


def _with_new_classes(state: State, output: int, theirs: Labels) -> State:
    if theirs.task == "regression":
        return state
    return with_classes(state, output, theirs.values[theirs.model_count :].tolist())


def _with(state: State, rows: Positions, values: Any = None, dropped: Any = None, confirmed: Any = None) -> State:
    made = new_edit(state, state.output, rows, values, dropped, confirmed)
    return applied(state, made, made.now) if len(rows) else state


def _with_edits_of(state: State, other: State, shares_labels: bool) -> State:
    """The state with the drops and the labels that the other view got before the two were compared."""
    own, theirs = state.dataset, other.dataset
    state = _with(state, np.flatnonzero(own.kept & ~theirs.kept), dropped=True)
    if not shares_labels:
        return state
    state = _with_new_classes(state, state.output, theirs.labels)
    own = state.dataset
    rows: Positions = np.flatnonzero(theirs.edited)
    values = _translated(theirs.labels.cells[rows], theirs.labels, own.labels)
    differs = ~_equal(values, own.labels.cells[rows])
    rows, values = rows[differs], values[differs]
    if len(disputed := state.numbering.to_caller_rows(rows[own.edited[rows]])):
        raise InputError(
            f"These views give {counted(len(disputed), 'row')} different new labels ({listed(disputed)}), so their "
            "scores cannot be compared. Relabel them alike first."
        )
    state = _with(state, rows, values)
    if theirs.confirmed is None:
        return state
    return _with(state, np.flatnonzero(theirs.confirmed & (theirs.edited | ~own.edited)), confirmed=True)


def _have_same_labels(one: State, other: State) -> bool:
    """Whether two views have the same labels, either as given or as edited."""
    first, second, rows = one.dataset, other.dataset, np.arange(one.dataset.count)
    pairs = [(first.given or first.labels, second.given or second.labels), (first.labels, second.labels)]
    return any(a.task == b.task and _equal(a.truth(rows), b.truth(rows)).all() for a, b in pairs)


def _equal(one: Array, other: Array) -> Array:
    if one.dtype.kind == other.dtype.kind == "f":
        return (one == other) | (np.isnan(one) & np.isnan(other))
    return one == other if one.dtype == other.dtype else one.astype(object) == other.astype(object)


def _translated(cells: Array, source: Labels, target: Labels) -> Array:
    """Two models may hold the same classes in another order."""
    if source.task == "regression":
        return cells
    used, places = np.unique(cells, return_inverse=True)
    codes = [-1 if code < 0 else parse_classes([source.values[code]], target)[0] for code in used]
    return np.array(codes, np.int32)[places]
