"""Recording a Keras model while it is fitted."""

from collections.abc import Mapping
from functools import wraps
from typing import Any, Literal

import numpy as np

from .._files import PathLike
from .recorder import Recorder, with_bases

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

    def __init__(
        self, view: Any, every: int = 1, unit: Literal["epoch", "batch"] = "epoch", *, save: PathLike | None = None
    ) -> None:
        super().__init__()
        self._recorder = Recorder(view, every, unit, save)
        self._weights: list[Any] = []

    @wraps(__init__)  # type: ignore[misc]
    def __new__(cls: Any, *args: Any, **kwargs: Any) -> Any:
        return super().__new__(with_bases(cls, "Callback", "keras.callbacks"))

    def on_train_begin(self, logs: Logs = None) -> None:
        ours = set(map(id, self.model.variables))
        self._recorder.begin(lambda shown: not ours.isdisjoint(map(id, getattr(shown, "variables", ()))))

    def on_train_batch_end(self, batch: int, logs: Logs = None) -> None:
        if self._recorder.unit == "batch":
            self._recorder.step(logs or {})

    def on_epoch_end(self, epoch: int, logs: Logs = None) -> None:
        if self._recorder.unit == "epoch":
            self._recorder.step(logs or {})
        else:
            self._recorder.note({name: value for name, value in (logs or {}).items() if name.startswith("val_")})
        self._weights = self._last_weights()

    def on_train_end(self, logs: Logs = None) -> None:
        pairs = zip(self._weights, self._last_weights(), strict=False)
        self._recorder.end(not all(np.array_equal(then, now, equal_nan=True) for then, now in pairs))

    def _last_weights(self) -> list[Any]:
        return [np.array(variable.numpy()) for variable in self.model.trainable_variables[-2:]]
