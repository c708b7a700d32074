"""Recording a Lightning module while it is fitted."""

import sys
from functools import wraps
from typing import Any, Literal

from .._files import PathLike
from .recorder import Recorder, shares_parameters, with_bases


class LightningCallback:
    """Adds an epoch to a view as `trainer.fit` goes, with the metrics that were logged, on the main process only.

    Parameters
    ----------
    view : FeatureView
        Made by `explore` from the Lightning module, or from a module inside it.
    every, unit, save
        As in `KerasCallback`.

    Examples
    --------
    >>> import featviz_widget as fv
    >>> import lightning, torch
    >>> view = fv.explore(torch.nn.Linear(2, 2), torch.eye(2), [0, 1])
    >>> isinstance(fv.LightningCallback(view), lightning.Callback)  # for Trainer(callbacks=[...])
    True
    """

    def __init__(
        self, view: Any, every: int = 1, unit: Literal["epoch", "batch"] = "epoch", *, save: PathLike | None = None
    ) -> None:
        super().__init__()
        self._recorder = Recorder(view, every, unit, save)

    @wraps(__init__)  # type: ignore[misc]
    def __new__(cls: Any, *args: Any, **kwargs: Any) -> Any:
        # It comes under two names, and each takes only its own callbacks.
        names = [name for name in ("lightning.pytorch", "pytorch_lightning") if name in sys.modules]
        return super().__new__(with_bases(cls, "Callback", *names or ["lightning.pytorch"]))

    def on_train_start(self, trainer: Any, module: Any) -> None:
        self._recorder.begin(shares_parameters(module), trainer.is_global_zero)

    def on_train_batch_end(self, trainer: Any, *_: Any) -> None:
        if self._recorder.unit == "batch":
            self._recorder.step(trainer.callback_metrics)

    def on_train_epoch_end(self, trainer: Any, module: Any) -> None:
        (self._recorder.step if self._recorder.unit == "epoch" else self._recorder.note)(trainer.callback_metrics)

    def on_train_end(self, trainer: Any, module: Any) -> None:
        self._recorder.end()
