"""Recording a Lightning module while it is fitted."""

import sys
from functools import partial, wraps
from importlib import import_module
from typing import Any, Literal

from .._files import PathLike
from .ordering import after_the_others
from .recorder import Recorder, with_bases
from .weights import torch_weights

_PACKAGES = ("lightning.pytorch", "pytorch_lightning")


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
        self._seen: dict[str, Any] = {}

    @wraps(__init__)  # type: ignore[misc]
    def __new__(cls: Any, *args: Any, **kwargs: Any) -> Any:
        # It comes under two names, and each takes only its own callbacks.
        names = [name for name in _PACKAGES if name in sys.modules]
        return super().__new__(with_bases(cls, "Callback", *names or ["lightning.pytorch"]))

    def on_train_start(self, trainer: Any, module: Any) -> None:
        self._recorder.begin(torch_weights(module), trainer.is_global_zero)
        self._new_metrics(trainer)  # those so far are from before

    def on_train_batch_end(self, trainer: Any, *_: Any) -> None:
        if self._recorder.unit == "batch":
            self._recorder.step(self._new_metrics(trainer))

    def on_validation_end(self, trainer: Any, module: Any) -> None:
        if self._recorder.unit == "batch" and trainer.state.fn == "fit" and not trainer.sanity_checking:
            self._recorder.note_validation(self._new_metrics(trainer))

    def on_train_epoch_end(self, trainer: Any, module: Any) -> None:
        if self._recorder.unit == "epoch":
            self._recorder.step(self._new_metrics(trainer))
        self._recorder.remember_weights()
        # The module's own hook, which may log more, is yet to come. Only checkpoints are called after it.
        after_the_others(trainer, _checkpoint_class(trainer), "on_train_epoch_end", partial(self._after_epoch, trainer))

    def _after_epoch(self, trainer: Any) -> None:
        self._recorder.note(self._new_metrics(trainer))
        is_last = trainer.current_epoch + 1 == trainer.max_epochs or trainer.global_step == trainer.max_steps
        if is_last or trainer.should_stop:
            self._recorder.catch_up()  # while these are still the weights

    def on_train_end(self, trainer: Any, module: Any) -> None:
        self._recorder.end()

    def teardown(self, trainer: Any, module: Any, stage: str) -> None:
        if stage == "fit":
            self._recorder.close()

    def _new_metrics(self, trainer: Any) -> dict[str, Any]:
        """Lightning keeps the last value of every metric. One that was not logged again is the same tensor."""
        before, self._seen = self._seen, dict(trainer.callback_metrics)
        return {name: value for name, value in self._seen.items() if not _is_same(value, before.get(name))}


def _is_same(one: Any, other: Any) -> bool:
    """Tensors by their memory, since Lightning detaches a value anew whenever it is read."""
    if hasattr(one, "data_ptr") and hasattr(other, "data_ptr"):
        return bool(one.data_ptr() == other.data_ptr())
    return one is other


def _checkpoint_class(trainer: Any) -> type:
    """From the package that the trainer is from."""
    packages = (sys.modules[name] for name in _PACKAGES if name in sys.modules)
    own = next(package for package in packages if isinstance(trainer, package.Trainer))
    return import_module(f"{own.__name__}.callbacks").Checkpoint
