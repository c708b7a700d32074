"""What every framework's callback does: count steps, record, save, and never stop training."""

import time
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from numbers import Integral
from typing import Any

import numpy as np

from .._errors import InputError
from .._files import PathLike, parse_target
from .weights import Weights


class Recorder:
    def __init__(self, view: Any, every: Any, unit: str, save: PathLike | None) -> None:
        if not isinstance(every, Integral) or int(every) < 1:
            raise InputError(f"every must be a positive whole number, not {every!r}.")
        if unit not in ("epoch", "batch"):
            raise InputError(f"unit must be 'epoch' or 'batch', not {unit!r}.")
        if getattr(view, "model", None) is None:
            raise InputError("The callback needs a view of the model: pass it fv.explore(model, X, y).")
        self.view = view
        self.unit = unit
        self._every = int(every)
        self._target = None if save is None else parse_target(save)
        if self._target:
            view._require_continues(self._target)
        self._next_save, self._unsaved = 0.0, False
        self._steps = 0  # since training began
        self._pending = 0  # since the last record
        self._metrics: dict[str, Any] = {}  # of the last step, until it is recorded
        self._warned: set[str] = set()
        self._refusal: str | None = None
        self._weights: Weights | None = None  # only while this process is the main one of a training loop
        self._fingerprint: list[bytes] | None = None  # of the weights when they were last looked at

    def begin(self, weights: Weights, is_main: bool = True) -> None:
        """Only the main process of several records."""
        self._warned, self._steps, self._metrics, self._fingerprint = set(), 0, {}, None
        self._weights = weights if is_main else None
        with self._surviving("record", "The view cannot record"):
            other = "It shows another model than the one being fitted. Call explore() on this model."
            self._refusal = None if weights.are_shared_by(self.view.model) else other

    def step(self, metrics: Mapping[str, Any], count: int = 1) -> None:
        """`count` steps have ended. The metrics of a step that is not recorded are no other step's."""
        is_due = (self._steps + count) // self._every > self._steps // self._every
        self._steps, self._pending, self._metrics = self._steps + count, self._pending + count, dict(metrics)
        if is_due:
            self._record()

    def note(self, metrics: Mapping[str, Any]) -> None:
        """Metrics that come between steps. They go with the step that has just ended."""
        self._metrics |= metrics
        if metrics and not self._pending:
            self._record()

    def note_validation(self, metrics: Mapping[str, Any]) -> None:
        """Among batches a validation is rare, so the batch before it is always recorded."""
        self.note(metrics)
        if metrics and self.unit == "batch":
            self.catch_up()

    def catch_up(self) -> None:
        """Record the last step, if `every` passed it over."""
        if self._pending:
            self._record()

    def remember_weights(self) -> None:
        """Those of the last step, for `end` to compare with."""
        if self._weights:
            with self._surviving("record", "The weights could not be read"):
                self._fingerprint = self._weights.fingerprint()

    def end(self) -> None:
        """Weights that are no longer the last step's, as after early stopping, are a step of their own."""
        before = self._fingerprint
        self.remember_weights()
        if before is not None and self._fingerprint != before:
            self._pending, self._metrics = self._pending + 1, {}
        self.catch_up()
        with self._surviving("record", "The view could not be updated"):
            self.view.flush()
        self._save()

    def close(self) -> None:
        """`end`, for the last time: what is logged from now on is not about this training."""
        self.end()
        self._weights = None

    def _record(self) -> None:
        if not self._weights:
            return
        with self._surviving("record", f"The view could not record this {self.unit}"):
            if self._refusal:
                raise InputError(self._refusal)
            numbers = {name: value for name, value in self._metrics.items() if np.shape(value) == ()}
            self.view.record_steps(self._pending, numbers, self.unit)
            self._pending, self._metrics, self._unsaved = 0, {}, True
        if time.monotonic() >= self._next_save:
            self._save()

    def _save(self) -> None:
        if not (self._target and self._unsaved):
            return
        start = time.monotonic()
        with (
            self._surviving("save", "The run could not be saved"),
            warnings.catch_warnings(record=True, action="always") as notes,
        ):
            self.view._require_continues(self._target)  # another process may have begun to write there
            self.view.save(self._target)
            self._unsaved = False
        for note in notes:
            self._warn("size", str(note.message))
        self._next_save = start + 10 * (time.monotonic() - start)

    @contextmanager
    def _surviving(self, kind: str, failure: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self._warn(kind, f"{failure}, but training goes on: {error}")

    def _warn(self, kind: str, message: str) -> None:
        if kind not in self._warned:
            self._warned.add(kind)
            with warnings.catch_warnings(action="always"):  # even where warnings are errors, training goes on
                warnings.warn(message, stacklevel=1)


@cache
def with_bases(cls: Any, name: str, *modules: str) -> Any:
    """The class as a framework's callback. The framework is imported only now, when one is made."""
    bases = [getattr(import_module(module), name) for module in modules]
    return cls if issubclass(cls, bases[0]) else type(cls.__name__, (cls, *bases), {})
