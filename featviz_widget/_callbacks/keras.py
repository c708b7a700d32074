"""Recording a Keras model while it is fitted."""

from collections.abc import Mapping
from functools import wraps
from importlib import import_module
from typing import Any, Literal

from .._files import PathLike
from .ordering import after_the_others, calling_loop
from .recorder import Recorder, with_bases
from .weights import keras_weights

Logs = Mapping[str, Any] | None


class KerasCallback:
    """Adds an epoch to a view as `fit` goes, with Keras's metrics. It never changes or stops training.

    Weights that replace the last epoch's, as `EarlyStopping` or an average may, are added as one more epoch.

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
    >>> import featviz_widget as fv
    >>> import keras
    >>> from sklearn.datasets import make_moons
    >>> X, y = make_moons(64, random_state=0)
    >>> model = keras.Sequential([keras.layers.Dense(8, "relu"), keras.layers.Dense(1, "sigmoid")])
    >>> model.compile("adam", "binary_crossentropy")
    >>> view = fv.explore(model, X, y)
    >>> _ = model.fit(X, y, epochs=3, verbose=0, callbacks=[fv.KerasCallback(view)])
    >>> view.epochs
    [0, 1, 2, 3]
    """

    model: Any
    params: Any

    def __init__(
        self, view: Any, every: int = 1, unit: Literal["epoch", "batch"] = "epoch", *, save: PathLike | None = None
    ) -> None:
        super().__init__()
        self._recorder = Recorder(view, every, unit, save)
        self._batches = 0  # in this epoch so far

    @wraps(__init__)  # type: ignore[misc]
    def __new__(cls: Any, *args: Any, **kwargs: Any) -> Any:
        return super().__new__(with_bases(cls, "Callback", "keras.callbacks"))

    def on_train_begin(self, logs: Logs = None) -> None:
        self._recorder.begin(keras_weights(self.model))

    def on_epoch_begin(self, epoch: int, logs: Logs = None) -> None:
        self._batches = 0

    def on_train_batch_end(self, batch: int, logs: Logs = None) -> None:
        if self._recorder.unit != "batch":
            return
        count = getattr(self.model, "steps_per_execution", 1)  # it is called once for so many
        if in_epoch := (self.params or {}).get("steps"):
            count = max(1, min(count, in_epoch - self._batches))
        self._batches += count
        self._recorder.step(logs or {}, count)

    def on_epoch_end(self, epoch: int, logs: Logs = None) -> None:
        logs = logs or {}
        if self._recorder.unit == "epoch":
            self._recorder.step(logs)
        else:
            self._recorder.note_validation({name: value for name, value in logs.items() if name.startswith("val_")})
        self._recorder.remember_weights()
        if epoch + 1 == (self.params or {}).get("epochs") or getattr(self.model, "stop_training", False):
            self._recorder.catch_up()  # while these are still the weights

    def on_train_end(self, logs: Logs = None) -> None:
        self._recorder.end()
        after_the_others(
            calling_loop(self), import_module("keras.callbacks").Callback, "on_train_end", self._recorder.close
        )
