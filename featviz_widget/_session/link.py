"""Sessions of the same rows that move together."""

from collections.abc import Sequence

import numpy as np

from .._arrays import Positions, counted, frozen
from .._data.dataset import is_reordered
from .._errors import InputError
from .session import Change, Session
from .state import State


class Link:
    """Keeps some settings equal in some views, until `unlink()`."""

    def __init__(self, sessions: Sequence[Session], names: Sequence[str]) -> None:
        self._sessions, self._names, self._following = list(sessions), names, False
        for session in sessions:
            session.guards.append(self._guard)
            session.listeners.append(self._follow)
            session.linked += [other for other in sessions if other is not session]

    def unlink(self) -> None:
        """Let each view go its own way."""
        for session in self._open():
            session.guards.remove(self._guard)
            session.listeners.remove(self._follow)
            for other in self._sessions:
                if other is not session:
                    session.linked.remove(other)
        self._sessions = []

    def _open(self) -> list[Session]:
        return [session for session in self._sessions if not session.closed]

    def _guard(self, change: Change) -> None:
        """Refuse added rows, and a change of plane that one of the views could not follow."""
        if change.before.dataset.count != change.after.dataset.count:
            raise InputError("Linked views must keep the same rows. Unlink this one before adding rows to it.")
        if "plane" in self._names and change.before.view.key != change.after.view.key and not self._following:
            for session in self._open():
                session.state.source.require_movable()

    def _follow(self, change: Change) -> None:
        if self._following:
            return
        self._following = True
        try:
            others = [session for session in self._open() if session.state is not change.after]
            for name in filter(change.of, self._names):
                # A view that fits its rows has no zoom to pass on.
                value = change.after.view.limits if name == "limits" else getattr(change.after, name)
                for session in others:
                    session.set(name, value)
        finally:
            self._following = False

    def __repr__(self) -> str:
        return f"<Link of {counted(len(self._sessions), 'view')}>"


def link_selections(sessions: Sequence[Session]) -> Link:
    states = [session.state for session in sessions]
    if len(set(counts := [state.numbering.total for state in states])) > 1:
        raise InputError(f"Linked views must show the same rows, but these have {counts} rows.")
    if not all(state.numbering.matches(states[0].numbering) for state in states):
        raise InputError("Linked views must show the same sample. Make them with the same y, test and sample.")
    if any(is_reordered(states[0].dataset.table, state.dataset.table) for state in states):
        raise InputError(
            "These views have the same index in another order, but rows are linked by position. Sort X alike."
        )
    selection = next((state.selection for state in states if len(state.selection)), None)
    for session in sessions:
        session.set("selection", selection)
    return Link(sessions, ["selection"])


def can_disagree(states: Sequence[State]) -> bool:
    outputs = [state.model_output for state in states]
    return all(output.predicts and output.task == outputs[0].task for output in outputs)


def disagreements(states: Sequence[State]) -> Positions:
    """Among the rows held."""
    if not can_disagree(states):
        raise InputError("Only classifiers can disagree with classifiers, and regressors with regressors.")
    rows = np.flatnonzero(np.all([state.frame.drawn for state in states], axis=0)).astype(np.int64)
    if len(rows):
        pairs = [(state.dataset.labels, state.frame.predicted[rows]) for state in states]
        first = pairs[0][0]
        if first.names and all(set(labels.names) == set(first.names) for labels, _ in pairs):  # whatever their order
            decoded = [np.argsort(np.argsort(labels.names))[predicted] for labels, predicted in pairs]
        else:
            decoded = [labels.decode(predicted) for labels, predicted in pairs]
        rows = rows[first.disagree(decoded)]
    return frozen(rows)
