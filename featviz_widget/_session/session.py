"""The one owner of a view's state."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np

from .._analysis.explain import Explanation
from .._arrays import Positions
from .colouring import recoloured
from .commands import SETTERS, is_coarse, refined, shows_coarse
from .findings import analyse, explanation
from .questions import for_caller, held_rows, name_choice
from .state import State


@dataclass(frozen=True)
class Change:
    before: State
    after: State

    def of(self, name: str) -> tuple[Any, Any] | None:
        """A property's old and new value, if they differ."""
        old, new = getattr(self.before, name), getattr(self.after, name)
        if name == "embedding":  # which may be any container
            return None if self.before.space_name == self.after.space_name else (old, new)
        return None if old is new or (np.array_equal(old, new) if name == "selection" else old == new) else (old, new)


class Session:
    """A command is a function from a state to the next. An error or an interrupt in one leaves the state as it was."""

    def __init__(self, state: State) -> None:
        self.state = state
        self.lock = threading.RLock()  # training threads and some kernels' handlers give commands too
        self.guards: list[Callable[[Change], None]] = []  # may refuse a change, by raising
        self.listeners: list[Callable[[Change], None]] = []
        self.linked: list[Session] = []  # the others that share its selection
        self.overtakers: dict[str, int] = {}  # by page, its selection that came ahead of messages that still wait

    def apply(self, command: Callable[..., State], *arguments: Any) -> Change:
        """A command that ends on a coarse map takes two steps, so that the listeners can show that one meanwhile."""
        change = self._step(command, arguments, bool(self.listeners))
        if change.after.timeline is change.before.timeline or not is_coarse(change.after):
            return change
        try:
            return Change(change.before, self._step(refined, (), False).after)
        except BaseException:
            self._step(lambda state: change.before.with_view(selection=state.view.selection), (), False)
            raise

    def _step(self, command: Callable[..., State], arguments: tuple[Any, ...], may_be_coarse: bool) -> Change:
        with self.lock:
            allowed = shows_coarse.set(may_be_coarse)
            try:
                change = Change(self.state, recoloured(self.state, command(self.state, *arguments)))
            finally:
                shows_coarse.reset(allowed)
            for guard in self.guards:
                guard(change)
            self.state = change.after
        for listener in self.listeners.copy():
            listener(change)
        return change

    def set(self, name: str, value: Any) -> None:
        self.apply(SETTERS[name], value)

    def analyse(self, key: str, within: Any = None, **options: Any) -> Any:
        """Run one of `ANALYSES`, and give its result in the caller's positions."""
        options["within"] = None if within is None else held_rows(self.state, within, "within")
        state = self.apply(analyse, key, options, name_choice(self.state, within)).after
        return for_caller(state, state.findings[key].result)

    def select_by(self, question: Callable[[State, str], Positions], text: str) -> Positions:
        return self.apply(lambda state: state.with_view(selection=question(state, text))).after.selection

    def explain(self, rows: Any = None, by: str | None = None) -> Explanation:
        state = self.state
        return explanation(state, held_rows(state, rows), by, name_choice(state, rows))

    @property
    def is_overtaken(self) -> bool:
        """Whether the message that the kernel is handling in its turn is older than the selection."""
        return any(session.overtakers for session in (self, *self.linked))

    @property
    def closed(self) -> bool:
        return isinstance(self.state.source, _Closed)

    def close(self) -> None:
        """Free the rows, the features and the frames. The selection and the groups can still be read."""
        with self.lock:
            gone = cast(Any, _Closed())
            freed = {"source": gone, "datasets": gone, "timeline": gone, "space": None, "added": None}
            self.state = replace(self.state, **freed, findings={}, edits=(), undone=())
            self.guards, self.listeners, self.linked = [], [], []


class _Closed:
    def _refuse(self, *_: Any) -> Any:
        raise RuntimeError("This view is closed. Make a new one with explore().")

    __getattr__ = __getitem__ = __iter__ = _refuse
