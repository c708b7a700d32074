"""What a family of models provides."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Protocol

from .._arrays import Array, Positions
from .._data.labels import RawLabels
from .._data.parsed import ParsedX
from .._data.preprocessing import candidate_inputs
from .._data.sources import parse_source
from .._data.streams import Signature
from .._data.table import Table
from .._data.tasks import Task
from .._errors import InputError
from .embeddings import Layers
from .model_output import ModelOutput
from .predictor import Predictor


class Adapter(Protocol):
    """Holds a model and the rows, and changes neither."""

    model: Any
    classes: Array | None
    """The labels that the model predicts, in the order of its outputs, where it knows them."""
    layers: Layers | None

    def evaluate(self) -> ModelOutput:
        """The model as it is now, verified, or an `UnsupportedModelError`."""

    def on(self, table: Table, is_more: bool) -> "Adapter":
        """The same model on other rows. More rows for the same picture are read as the first were."""


def innermost(adapter: Any) -> Adapter:
    """The adapter that does the work now, behind any that only hand it on to their `current` one."""
    while hasattr(adapter, "current"):
        adapter = adapter.current
    return adapter


@dataclass(frozen=True)
class Branch:
    """An output of a model that has a head of its own."""

    adapter: Adapter
    y: RawLabels | None
    name: str = "output"
    class_names: list[str] | None = None  # where the model knows them
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class ModelArguments:
    """What the caller passed beside the model. The labels tell the task only if nothing else does."""

    table: Table
    targets: dict[Any, RawLabels]
    task: Task | None
    layer: Any = None
    output: Any = None
    answers: Any = None

    @property
    def y(self) -> RawLabels | None:
        if len(self.targets) > 1:
            raise InputError("y must be one array or frame, with a line for each row.")
        return next(iter(self.targets.values()), None)

    def require_no_layer(self) -> None:
        if self.layer is not None:
            raise InputError("layer= is for Keras and PyTorch models. A scikit-learn model has one head.")


class Family(Protocol):
    """One model, opened by the family that knows it."""

    signature: Signature | None = None
    """How a batch from a loader divides into the model's inputs."""
    columns: tuple[str, ...] = ()
    """The names of the columns that it reads, where it says."""
    expects: str = "rows like those that it was made for"
    """What it takes, in a few words, for when it fails."""

    def parse(self, X: Any, y: Any, has_display: bool, transform: Any) -> ParsedX:
        signature = self.signature if transform is None else Signature(1)  # a transform takes one row
        return parse_source(X, y, signature, has_display, self.columns)

    def with_context(self, table: Table, rows: Positions) -> Positions:
        """Those rows, with any others that the model reads to predict them."""
        return rows

    def candidate_inputs(self, table: Table, transform: Any) -> Iterator[Table]:
        """The ways to give it the caller's rows. The first that it accepts is used."""
        return candidate_inputs(table, transform, self.signature)

    def branches(self, arguments: ModelArguments) -> list[Branch]:
        """For `explore`: an adapter for each output that has a head."""

    def predictor(self, arguments: ModelArguments) -> Predictor:
        """The model's own entry point. A boundary is drawn from that alone, and so is a model with no head."""
