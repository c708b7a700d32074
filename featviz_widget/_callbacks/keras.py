"""Recording a Keras model while it is fitted."""

import time
import warnings
from collections.abc import Mapping
from functools import cache
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np

from .._io.files import PathLike, parse_target

if TYPE_CHECKING:
    from .._jupyter.view import FeatureView

Logs = Mapping[str, Any] | None


class KerasCallback:
    """Adds an epoch to a view as `fit` goes, with Keras's metrics. It never changes or stops training.

    List it after `EarlyStopping`, so that it sees the weights that are put back.

    Parameters
    ----------
    view : FeatureView
        Made by `explore` from the model that is being fitted.
    every : int, default 1
        Record after this many epochs or batches, and at the end.
    unit : {"epoch", "batch"}, default "epoch"
        What is counted, and so what the view's epoch numbers mean. They go on from one `fit` to the next.
    save : path, optional
        Keep a run file up to date there, as `view.save` writes it. Saves are spaced to take a tenth of the time at
        most, and there is one at the end.

    Examples
    --------
    >>> model.fit(X, y, epochs=20, callbacks=[KerasCallback(view)])  # doctest: +SKIP
    """

    model: Any
    _view: "FeatureView"
    _every: int
    _unit: str
    _steps: int
    _warned: set[str]
    _target: Path | None
    _next_save: float
    _unsaved: bool

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        return super().__new__(_with_keras(cls))  # type: ignore[arg-type]

    def __init__(
        self,
        view: "FeatureView",
        every: int = 1,
        unit: Literal["epoch", "batch"] = "epoch",
        *,
        save: PathLike | None = None,
    ) -> None:
        super().__init__()
        if not isinstance(every, Integral) or every < 1:
            raise ValueError(f"every must be a positive whole number, not {every!r}.")
        if unit not in ("epoch", "batch"):
            raise ValueError(f"unit must be 'epoch' or 'batch', not {unit!r}.")
        if not getattr(getattr(view, "_run", None), "adapters", None):
            raise ValueError("KerasCallback needs a view of the model: pass it fv.explore(model, X, y).")
        self._view, self._every, self._unit = view, int(every), unit
        self._target = None if save is None else parse_target(save)
        self._next_save, self._unsaved = 0.0, False
        self._steps = 0
        self._logs: Logs = None
        self._validated: dict[str, Any] = {}
        self._weights: list[Any] = []
        self._warned = set()

    def on_train_begin(self, logs: Logs = None) -> None:
        self._warned = set()

    def on_train_batch_end(self, batch: int, logs: Logs = None) -> None:
        if self._unit == "batch":
            self._step(logs)

    def on_epoch_end(self, epoch: int, logs: Logs = None) -> None:
        if self._unit == "epoch":
            self._step(logs)
        elif any(name.startswith("val_") for name in logs or ()):
            # Keras validates only here, so these go with the next record.
            self._validated = {name: value for name, value in (logs or {}).items() if name.startswith("val_")}

    def on_train_end(self, logs: Logs = None) -> None:
        pairs = zip(self._weights, self._last_weights(), strict=False)
        if not self._steps and not all(np.array_equal(then, now, equal_nan=True) for then, now in pairs):
            self._steps, self._logs = 1, None  # EarlyStopping has put the best weights back
        if self._steps:
            self._record()
        self._view._stream.flush(again=True)
        self._save()

    def _step(self, logs: Logs) -> None:
        self._steps, self._logs = self._steps + 1, logs
        if self._steps >= self._every:
            self._record()

    def _record(self) -> None:
        try:
            self._check_model()
            metrics = {name: value for name, value in (self._logs or {}).items() if np.shape(value) == ()}
            self._view._record((None, None, None), self._validated | metrics, self._steps, self._unit)
            self._steps, self._validated, self._weights = 0, {}, self._last_weights()
            self._unsaved = True
        except Exception as error:
            self._warn("record", f"The view could not record this {self._unit}, but training goes on: {error}")
        if time.monotonic() >= self._next_save:
            self._save()

    def _save(self) -> None:
        if not (self._target and self._unsaved):
            return
        start = time.monotonic()
        try:
            if note := self._view._save(self._target):
                self._warn("size", note)
            self._unsaved = False
        except Exception as error:
            self._warn("save", f"The run could not be saved, but training goes on: {error}")
        self._next_save = start + 10 * (time.monotonic() - start)

    def _warn(self, kind: str, message: str) -> None:
        if kind not in self._warned:
            self._warned.add(kind)
            with warnings.catch_warnings():
                warnings.simplefilter("always")  # even where warnings are errors, training goes on
                warnings.warn(message, stacklevel=1)

    def _last_weights(self) -> list[Any]:
        return [np.array(variable.numpy()) for variable in self.model.trainable_variables[-2:]]

    def _check_model(self) -> None:
        watched = {id(variable) for variable in getattr(self._view._run.adapters[0].model, "variables", ())}
        if watched.isdisjoint(map(id, self.model.variables)):
            raise ValueError("It shows another model than the one being fitted. Call explore() on this model.")


@cache
def _with_keras(cls: type) -> Any:
    """The class as a Keras callback. Keras is imported here, so that naming the class does not need it."""
    import keras

    return cls if issubclass(cls, keras.callbacks.Callback) else type(cls.__name__, (cls, keras.callbacks.Callback), {})
