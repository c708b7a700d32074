"""What a layout provides, and what it is asked for."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeVar

from .._arrays import Array, Positions
from .._data.dataset import Dataset
from .._data.limits import Limits
from .._data.tasks import Labels
from .._models.model_output import ModelOutput
from .._projection.axes import AxesRule
from .backgrounds import Mesh
from .frame import Frame


@dataclass(frozen=True)
class Options:
    """What a layout's picture depends on, beside the model's output. A layout that has any subclasses this."""


_Options = TypeVar("_Options", bound=Options)


@dataclass(frozen=True)
class LayoutKey:
    """Which picture of a model is drawn. An epoch holds its frames by this."""

    mode: str = "plane"
    output: int = 0
    options: Options = Options()

    def options_as(self, kind: type[_Options]) -> _Options:
        """Its options if they are of that kind, and else that kind's defaults."""
        return self.options if isinstance(self.options, kind) else kind()


class Choices(Protocol):
    """What the user has chosen, from which a layout takes its options."""

    @property
    def key(self) -> LayoutKey: ...
    @property
    def pair_codes(self) -> tuple[int, int] | None: ...
    @property
    def space_name(self) -> str | None: ...
    @property
    def regions(self) -> bool: ...
    @property
    def threshold(self) -> float | None: ...


@dataclass(frozen=True)
class Request:
    model_output: ModelOutput
    dataset: Dataset
    key: LayoutKey
    axes: AxesRule
    previous: Frame | None  # the last epoch's frame under this key, which the new one should follow without a jolt
    shown: Frame | None = None  # the frame that it will replace, if that is in the same mode
    fitted: dict[Any, Any] = field(default_factory=dict)  # what the layout fits to the rows, kept with the frame
    is_more: bool = False  # the rows are to join `previous`, on the axes that were `fitted` for it
    may_be_coarse: bool = False  # a slow layout may give a coarse frame, and is then asked again


class Layout(Protocol):
    """Subclass it to get the defaults. Only `mode`, `hint` and `draw` have none."""

    mode: str
    """What `view.mode` calls it."""
    hint: str
    """The tooltip of its button."""
    label: str = ""
    """What its button says, if not the mode."""
    options_type: type[Options] = Options
    is_map: bool = False
    """Whether it is flat and drawn from `view.embedding`, whose features the request then holds."""

    def draw(self, request: Request) -> Frame:
        """Place the rows, such that the background behind each is the model's own decision."""

    def options_for(self, choices: Choices) -> Options:
        return Options()

    def refusal(self, model_output: ModelOutput, dims: int) -> str | None:
        """Why it cannot draw this model in that many dimensions, if it cannot."""
        return None if model_output.width > 1 else needs_classes(self.mode, model_output)

    def can_draw(self, model_output: ModelOutput) -> bool:
        """False in a loaded view that lacks what `draw` needs."""
        return model_output.features is not None

    def describe(self, key: LayoutKey, labels: Labels) -> str:
        """Name this picture in a few words, for a message."""
        return f"{self.mode} mode"

    def place(self, request: Request, first: Callable[[], ModelOutput]) -> Frame:
        """A frame of more rows, for the picture that was drawn from `first()`. Its background may have grown."""
        return self.draw(request)

    def relabelled(self, request: Request, frame: Frame, rows: Positions) -> Frame:
        """The frame once those rows have other labels. Only a layout that places rows by their labels changes it."""
        return frame

    def predict_at(self, key: LayoutKey, places: Array) -> Array | None:
        """The model's own answer, where the newest frame's background only samples it."""
        return None

    def detail(self, key: LayoutKey, frame: Frame, window: Limits) -> Mesh | None:
        """A finer background for the newest frame over another window, where there is one."""
        return None


def needs_classes(mode: str, model_output: ModelOutput) -> str:
    if not model_output.predicts:
        return f"The mode {mode!r} is drawn from predictions, and this view has none. Pass probabilities=."
    if model_output.class_total:
        return f"The mode {mode!r} needs every class's score for every row, which here are too many. Use 'map'."
    if mode == "map":
        return "A decision boundary has no map. Use explore()."
    return f"The mode {mode!r} is for the feature space of three classes or more. Here, use 'plane'."
