"""What a family of models provides."""

from dataclasses import dataclass
from typing import Any, Protocol

from .._arrays import Array
from .._data.labels import RawLabels
from .._data.streams import Signature
from .._data.table import Table
from .._data.tasks import Task
from .embeddings import Layers
from .model_output import ModelOutput
from .predictors import Predictor


class Adapter(Protocol):
    """Holds a model and the rows, and changes neither."""

    model: Any
    classes: Array | None
    """The labels that the model predicts, in the order of its outputs, where it knows them."""
    layers: Layers | None

    def evaluate(self) -> ModelOutput:
        """The model as it is now, verified, or an `UnsupportedModelError`."""


@dataclass(frozen=True)
class Branch:
    """An output of a model that has a head of its own."""

    adapter: Adapter
    y: RawLabels | None
    name: str = "output"
    class_names: list[str] | None = None  # where the model knows them
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Problem:
    """What the caller passed beside the model. The labels tell the task only if nothing else does."""

    table: Table
    targets: dict[Any, RawLabels]
    task: Task | None
    layer: Any = None
    output: Any = None

    @property
    def y(self) -> RawLabels | None:
        if len(self.targets) > 1:
            raise ValueError("y must be one array or frame, with a line for each row.")
        return next(iter(self.targets.values()), None)


class Family(Protocol):
    """One model, opened by the family that knows it."""

    signature: Signature | None = None
    """How a batch from a loader divides into the model's inputs."""

    def branches(self, problem: Problem) -> list[Branch]:
        """For `explore`: an adapter for each output that has a head."""

    def predictor(self, problem: Problem) -> Predictor:
        """For `decision_boundary`: the model as a black box."""
