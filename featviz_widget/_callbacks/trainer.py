"""Recording a model while Hugging Face's Trainer trains it."""

from collections.abc import Mapping
from functools import wraps
from importlib import import_module
from typing import Any, Literal

from .._files import PathLike
from .ordering import after_the_others, calling_loop
from .recorder import Recorder, with_bases
from .weights import torch_weights

_NOT_METRICS = ("epoch", "runtime", "per_second", "total_flos", "train_loss")


class TrainerCallback:
    """Adds an epoch to a view as `trainer.train` goes, with the metrics that it logs, on the main process only.

    Parameters
    ----------
    view : FeatureView
        Made by `explore` from the model that is being trained.
    every, unit, save
        As in `KerasCallback`. A "batch" is a step of the optimiser.

    Examples
    --------
    >>> import featviz_widget as fv
    >>> import torch, transformers
    >>> view = fv.explore(torch.nn.Linear(2, 2), torch.eye(2), [0, 1])
    >>> isinstance(fv.TrainerCallback(view), transformers.TrainerCallback)  # for Trainer(callbacks=[...])
    True
    """

    def __init__(
        self, view: Any, every: int = 1, unit: Literal["epoch", "batch"] = "epoch", *, save: PathLike | None = None
    ) -> None:
        super().__init__()
        self._recorder = Recorder(view, every, unit, save)
        self._logged: dict[str, Any] = {}  # within the step that is under way
        self._is_between = True

    @wraps(__init__)  # type: ignore[misc]
    def __new__(cls: Any, *args: Any, **kwargs: Any) -> Any:
        return super().__new__(with_bases(cls, "TrainerCallback", "transformers"))

    def on_train_begin(self, args: Any, state: Any, control: Any, *, model: Any, **_: Any) -> None:
        self._recorder.begin(torch_weights(model), state.is_world_process_zero)
        self._logged, self._is_between = {}, True

    def on_step_begin(self, *_: Any, **__: Any) -> None:
        self._is_between = False

    def on_step_end(self, *_: Any, **__: Any) -> None:
        self._step("batch")

    def on_epoch_end(self, args: Any = None, state: Any = None, control: Any = None, **_: Any) -> None:
        self._step("epoch")
        self._recorder.remember_weights()
        self._catch_up_if_last(control)

    def on_log(self, *_: Any, logs: Mapping[str, Any], **__: Any) -> None:
        self._logged |= {name: value for name, value in logs.items() if not name.endswith(_NOT_METRICS)}
        if self._is_between:
            is_validation = any(name.startswith("eval_") for name in self._logged)
            (self._recorder.note_validation if is_validation else self._recorder.note)(self._logged)
            self._logged = {}

    def on_save(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        if self._is_between:  # early stopping has had its say by now
            self._catch_up_if_last(control)

    def on_train_end(self, *_: Any, **__: Any) -> None:
        self._recorder.end()
        kind = import_module("transformers").TrainerCallback
        after_the_others(calling_loop(self), kind, "on_train_end", self._recorder.close)

    def _step(self, unit: str) -> None:
        if unit == self._recorder.unit:
            self._recorder.step(self._logged)
            self._logged, self._is_between = {}, True

    def _catch_up_if_last(self, control: Any) -> None:
        """The best model is loaded before any callback hears that training has ended."""
        if control and control.should_training_stop:
            self._recorder.catch_up()
