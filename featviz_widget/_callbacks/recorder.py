"""What every framework's callback does: count steps, record, save, and never stop training."""

import time
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from numbers import Integral
from typing import Any

import numpy as np

from .._errors import InputError
from .._files import PathLike, parse_target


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
        self._next_save, self._unsaved = 0.0, False
        self.steps = 0  # since the last record
        self._metrics: dict[str, Any] = {}
        self._warned: set[str] = set()
        self._refusal: str | None = None
        self._is_main = True

    def begin(self, is_same_model: Any, is_main: bool = True) -> None:
        """`is_same_model` is asked about the view's model. Only the main process of several records."""
        self._warned, self._is_main = set(), is_main
        with self._surviving("record", "The view cannot record"):
            other = "It shows another model than the one being fitted. Call explore() on this model."
            self._refusal = None if is_same_model(self.view.model) else other

    def step(self, metrics: Mapping[str, Any]) -> None:
        self.steps += 1
        self._metrics |= metrics
        if self.steps >= self._every:
            self._record()

    def note(self, metrics: Mapping[str, Any]) -> None:
        """Metrics that come between steps, as validation does. They go with the step that has just ended."""
        self._metrics |= metrics
        if metrics and not self.steps:
            self._record()

    def end(self, has_changed: bool = False) -> None:
        """`has_changed` says that the weights are no longer those of the last step, as after early stopping."""
        if self.steps or has_changed:
            self.steps = self.steps or 1
            self._record()
        with self._surviving("record", "The view could not be updated"):
            self.view.flush()
        self._save()

    def _record(self) -> None:
        if not self._is_main:
            return
        with self._surviving("record", f"The view could not record this {self.unit}"):
            if self._refusal:
                raise InputError(self._refusal)
            numbers = {name: value for name, value in self._metrics.items() if np.shape(value) == ()}
            self.view.record_steps(self.steps, numbers, self.unit)
            self.steps, self._metrics, self._unsaved = 0, {}, True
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


def shares_parameters(module: Any) -> Callable[[Any], bool]:
    ours = set(map(id, module.parameters()))
    return lambda shown: not ours.isdisjoint(map(id, getattr(shown, "parameters", tuple)()))
