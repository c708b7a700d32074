"""All that a view is at one moment. Its properties speak as the caller does, in positions and labels."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self, cast

import numpy as np

from .._analysis.colours import Colours, by_values
from .._analysis.dynamics import Dynamics, RunningStatistics
from .._analysis.result import Result
from .._arrays import Array, Features, Positions, finite_rows, frozen
from .._data.dataset import Dataset
from .._data.fingerprint import Fingerprint
from .._data.limits import Limits, parse_coords
from .._data.numbering import Numbering
from .._errors import InputError
from .._layouts.backgrounds import Blank, Mesh
from .._layouts.boundary.layout import PlaneOptions
from .._layouts.camera import DEFAULT_CAMERA, WINDOW, Camera, seen_from
from .._layouts.frame import LACKS_ADDED, Frame, frame_scores, undrawn_notes, with_answer_share
from .._layouts.layout import Layout, LayoutKey, Request
from .._layouts.map import MapLayout, MapOptions
from .._layouts.pair import most_confused
from .._layouts.threshold import thresholded
from .._models.embeddings import Embedding, Layers
from .._models.family import Adapter
from .._models.head import DivergedError
from .._models.model_output import ModelOutput
from .._projection.axes import AxesRule
from .._projection.neighbour_graph import graph_of
from .._projection.neighbour_map import map_fidelity
from .history import Edit, Review
from .sources import Source
from .timeline import Epoch, Timeline

_FEW_CLASSES = 3  # whose names leave room on a map for its topics
DYNAMICS = {"mean_margin": "mean margin", "learned_at": "when learned", "forgotten": "times forgotten"}


@dataclass(frozen=True, eq=False)
class AddedRows:
    """The labels, predictions, coordinates and colours of the rows of one call to `add`."""

    start: int  # the first of them, among the rows held
    positions: Positions  # among the caller's
    group: str | None
    datasets: list[Dataset]
    outputs: list[ModelOutput]
    embedded: Features
    frames: dict[LayoutKey, Frame]  # of the epoch last evaluated
    colours: Colours | None  # None if all the rows had to be coloured afresh


@dataclass(frozen=True, eq=False)
class ViewState:
    """What the user has set. Rows are numbered among those held."""

    key: LayoutKey
    dims: int = 2
    epoch: int | None = None  # None follows the newest
    limits: Limits | None = None  # None fits the rows
    camera: Camera = DEFAULT_CAMERA
    hidden: tuple[int | str, ...] = ()  # class codes, "train" and "test"
    palette: Mapping[int, int] = field(default_factory=dict)  # the user's colours as 0xRRGGBB, by class code
    fade: bool = False
    thumbnails: bool = False
    threshold: float | None = None  # None is the model's own
    chosen_threshold: float | None = None  # the last that the judging rows chose, which they then flatter
    regions: bool | None = None  # None is as the embedding suggests
    mode_chosen: bool = False
    last_pair: tuple[int, int] | None = None
    selection: Positions = field(default_factory=lambda: frozen(np.zeros(0, np.int64)))
    groups: Mapping[str, Positions] = field(default_factory=dict)
    asked: Positions = field(default_factory=lambda: frozen(np.zeros(0, np.int64)))  # in rounds of teaching so far
    topics: bool | None = None  # whether a map names them. None is where no model's classes would be named
    colours: Colours = field(default_factory=lambda: Colours("label", "label"))
    custom: Colours | None = None  # the user's own values, kept while another colouring is shown


@dataclass(frozen=True)
class Finding:
    """The latest result of an analysis. It is kept when it goes out of date; `staleness` tells whether it has."""

    result: Result
    inputs: Mapping[str, Any]  # the values of what the analysis read
    question: str | None  # a digest of its options; None if they cannot be compared
    rows_scope: str  # the result's scope as the analysis gave it, before the state added to it

    def with_more_rows(self, count: int) -> "Finding":
        """The result has no value for them."""
        return replace(self, result=self.result.append(count))


@dataclass(frozen=True, eq=False)
class State:
    numbering: Numbering
    source: Source
    datasets: list[Dataset]  # one for each output that can be chosen
    timeline: Timeline
    view: ViewState
    axes: AxesRule
    history_bytes: int
    height: int
    findings: Mapping[str, Finding] = field(default_factory=dict)  # the latest of each analysis
    space: Embedding | None = None  # None is the head's features
    edits: tuple[Edit, ...] = ()
    undone: tuple[Edit, ...] = ()
    review: Review | None = None
    revision: int = 0  # how often the labels or the rows have changed
    added: AddedRows | None = None  # the latest, which alone need to be sent to a page
    fingerprint: Fingerprint = field(default_factory=Fingerprint)

    def with_view(self, **changes: Any) -> Self:
        return replace(self, view=replace(self.view, **changes))

    @property
    def dataset(self) -> Dataset:
        return self.datasets[self.output]

    @cached_property
    def model_output(self) -> ModelOutput:
        """The newest output, decided by the user's threshold if there is one."""
        return self.timeline.parts[self.output].cut(self.threshold)

    @property
    def has_model(self) -> bool:
        """Whether the predictions are those of the caller's own model, and not absent or of a taught head."""
        return self.model_output.predicts and not self.source.is_taught

    @property
    def threshold_scale(self) -> str | None:
        return self.timeline.parts[self.output].threshold_scale if self.source.allows_threshold else None

    @property
    def analysed(self) -> ModelOutput:
        """What the analyses read. A row that was dropped is not drawn in it."""
        output = self.embedded
        return output if self.dataset.dropped is None else output.drawing_only(self.dataset.kept)

    @cached_property
    def embedded(self) -> ModelOutput:
        """The model's output with the features that the map and the analyses use."""
        return self.space.beside(self.model_output) if self.space else self.model_output

    @property
    def space_name(self) -> str | None:
        return self.space.name if self.space else None

    @property
    def adapter(self) -> Adapter | None:
        outputs = self.timeline.model_outputs
        owners = [adapter for adapter, output in zip(self.source.adapters, outputs, strict=False) for _ in output.parts]
        return owners[self.output] if owners else None

    @property
    def part_number(self) -> int:
        """The number of the output shown, among those of its own adapter."""
        return [number for output in self.timeline.model_outputs for number in range(len(output.parts))][self.output]

    @property
    def layers(self) -> Layers | None:
        return self.adapter.layers if self.adapter else None

    @property
    def can_have_regions(self) -> bool:
        layout = self.source.layouts.get("map")
        is_ours = isinstance(layout, MapLayout) and layout.coords is None
        return is_ours and self.model_output.predicts and self.model_output.task == "classification"

    @property
    def key(self) -> LayoutKey:
        return self.view.key

    def key_for(self, mode: str) -> LayoutKey:
        """The key of that layout, under what the user has chosen."""
        return LayoutKey(mode, self.output, self.source.layouts[mode].options_for(self))

    @property
    def layout(self) -> Layout:
        return self.source.layouts[self.mode]

    @property
    def layout_name(self) -> str:
        return self.layout.describe(self.view.key, self.dataset.labels)

    def regrouped(self) -> Self:
        """The state with the groups that its source keeps brought up to date."""
        own = self.source.groups(self.model_output, self.dataset)
        return self.with_view(groups={**self.view.groups, **own}) if own else self

    @cached_property
    def frames(self) -> dict[int, Frame]:
        """The frames in the current layout, by the number of their epoch."""
        return {epoch.number: frame for epoch in self.timeline.epochs if (frame := epoch.frame(self.view.key))}

    @cached_property
    def frame(self) -> Frame:
        return self.shown(self.frames[self.epoch])

    def shown(self, recorded: Frame) -> Frame:
        """One of `frames` under the user's threshold and edits, which the page applies for itself."""
        frame, dataset = recorded, self.dataset
        if self.threshold is not None and recorded.background.kind == "regions":
            frame = thresholded(recorded, self.threshold, self.threshold_scale or "")
        if frame is not recorded or dataset.given or dataset.dropped is not None or dataset.first_added:
            frame = frame.amended(scores=frame_scores(frame.predicted, dataset))
        return frame

    def opened(self, key: LayoutKey) -> Self:
        """A state that has no epoch yet, with its first drawn in that layout."""
        state = self.with_view(key=key)
        return replace(state, timeline=Timeline((Epoch(0, {}, {key: state.draw(key)}),), self.timeline.model_outputs))

    @property
    def is_live(self) -> bool:
        """Whether the frame shown is of the model as it was last evaluated."""
        return self.epoch == self.timeline.evaluated_at

    def draw_earlier(self, key: LayoutKey, epoch: Epoch, later: Frame) -> Frame:
        """Draw an epoch that has an `earlier_output`, such that it leads smoothly to the `later` frame."""
        output = cast(ModelOutput, self.earlier_output(key, epoch)).cut(key.options_as(MapOptions).threshold)
        dataset = self.datasets[key.output]
        frame = self.source.layouts[key.mode].draw(Request(output, dataset, key, self.axes, later))
        if any(LACKS_ADDED in each.notes for each in epoch.frames.values()):
            about_undrawn = undrawn_notes(output.drawn | dataset.unreadable)
            frame = replace(frame, notes=(*(note for note in frame.notes if note not in about_undrawn), LACKS_ADDED))
        return replace(frame, fitted=None)

    def earlier_output(self, key: LayoutKey, epoch: Epoch) -> ModelOutput | None:
        """An older epoch's output with the features that this layout needs, if they are kept."""
        output = self.timeline.part_at(epoch, key.output) if epoch.outputs else None
        embedding = key.options_as(MapOptions).embedding
        if output is None or embedding is None or not (space := self.space):
            return output
        if epoch.space and epoch.space.name == embedding:
            return epoch.space.beside(output)
        if not space.compute:  # an array, which training does not change
            return space.beside(output)
        return output if space.is_like(self.model_output.features) else None

    @property
    def shown_output(self) -> ModelOutput:
        """`model_output` at the epoch shown."""
        if self.view.epoch is None:
            return self.model_output
        epoch = self.timeline.epoch(self.epoch)
        if not (own := self.timeline.part_at(epoch, self.output)):
            reason = "training diverged there" if epoch.blank else "its scores are no longer kept"
            raise InputError(
                f"The view shows {self.timeline.unit} {self.epoch}, but {reason}. "
                "Set view.epoch to another, or to None for the newest."
            )
        return own.cut(self.threshold)

    def output_for(self, key: LayoutKey) -> ModelOutput:
        """The newest output, with the threshold and the features that this layout reads."""
        options = key.options_as(MapOptions)
        output = self.timeline.parts[key.output].cut(options.threshold)
        return self.space.beside(output) if self.space and options.embedding else output

    def draw(self, key: LayoutKey, may_be_coarse: bool = False) -> Frame:
        epochs: tuple[Epoch, ...] = self.timeline.epochs
        previous = next((epoch.frames[key] for epoch in reversed(epochs) if key in epoch.frames), None)
        shown = self.frames[self.epoch] if self.frames and self.mode == key.mode else None
        output = self.output_for(key)
        if not output.drawn.any():
            raise DivergedError("Every row of the embedding holds NaN or infinity, so there is nothing to draw.")
        request = Request(
            output, self.datasets[key.output], key, self.axes, previous, shown, may_be_coarse=may_be_coarse
        )
        frame = self.source.layouts[key.mode].draw(request)
        return frame if output.answer_share is None else with_answer_share(frame, output.answer_share)

    def detail(self, window: Limits) -> Mesh | None:
        """The background of the frame shown over another window, if its model is still there to ask."""
        return self.layout.detail(self.view.key, self.frame, window) if self.is_live else None

    @property
    def basis(self) -> tuple[Any, ...]:
        """What the scores depend on, the newest epoch first. It is cheap to compare, to see if they have changed."""
        return self.timeline.epochs[-1].number, self.output, self.space_name, (self.revision, self.threshold)

    @cached_property
    def statistics(self) -> list[RunningStatistics]:
        # Not before they are needed: most views never record an epoch.
        return self.timeline.statistics or [
            RunningStatistics.empty(dataset.count, part).after(0, part, dataset)
            for part, dataset in zip(self.timeline.parts, self.datasets, strict=True)
        ]

    @cached_property
    def dynamics(self) -> list[Dynamics]:
        """The training dynamics of each output."""
        if self.source.is_taught:
            raise InputError("Dynamics follow a model as it trains, and this view's head is taught afresh each round.")
        timeline, found = self.timeline, []
        for output, (statistics, dataset) in enumerate(zip(self.statistics, self.datasets, strict=True)):
            held = (part for epoch in timeline.epochs if (part := timeline.part_at(epoch, output)))
            found.append(statistics.of(dataset, held))
        return found

    @property
    def colours(self) -> Colours:
        if (key := self.view.colours.key) in DYNAMICS:
            return by_values(key, DYNAMICS[key], getattr(self.dynamics[self.output], key))
        return self.view.colours

    def is_recoloured_since(self, before: "State") -> bool:
        follows_labels = self.view.colours.key in DYNAMICS and self.dataset.labels is not before.dataset.labels
        return follows_labels or self.view.colours is not before.view.colours

    @property
    def pair_codes(self) -> tuple[int, int] | None:
        if (labels := self.dataset.labels).task == "regression":
            return None
        has_many = self.model_output.width > 2
        return self.view.last_pair or (most_confused(self.model_output, labels) if has_many else (0, 1))

    # What `FeatureView` shows under the same names.

    @property
    def selection(self) -> Positions:
        return self.numbering.to_caller_rows(self.view.selection)

    @property
    def coords(self) -> Array:
        return self.numbering.to_caller_values(self.frame.coords(self.dims))

    @property
    def screen_coords(self) -> Array:
        return self.coords if self.dims == 2 else self.numbering.to_caller_values(seen_from(self.camera, self.frame))

    @property
    def predictions(self) -> Array:
        labels = self.dataset.labels
        return labels.decode(self.numbering.to_caller_values(self.frame.predicted, labels.missing))

    def predict_at(self, coords: Any) -> Array:
        places, background = parse_coords(coords, self.dims), self.frame.background
        finite, shown = finite_rows(places), np.full(len(places), np.nan)
        asks = self.is_live and finite.any() and not isinstance(background, Blank)
        own = self.layout.predict_at(self.view.key, places[finite]) if asks else None
        shown[finite] = background.at(places[finite]) if own is None else own
        return self.dataset.labels.decode(shown)

    @property
    def agreement(self) -> float:
        frame = self.frame
        if isinstance(frame.background, Blank):
            return float("nan")
        return 1.0 if frame.unmatched is None else float(1 - frame.unmatched.sum() / frame.drawn.sum())

    @property
    def regions(self) -> bool:
        # Holding points in regions would hide the overlap of classes in an early layer.
        is_heads = not self.space or self.space.is_like(self.model_output.features)
        return self.can_have_regions and (is_heads if self.view.regions is None else self.view.regions)

    @property
    def can_name_topics(self) -> bool:
        dataset = self.dataset
        has_words = dataset.previews.kind in ("text", "image") or bool(dataset.named_columns)
        return has_words and "map" in self.source.layouts

    @property
    def topics(self) -> bool:
        if self.view.topics is not None:
            return self.view.topics
        given = self.dataset.given or self.dataset.labels
        has_own_names = len(given.names) > _FEW_CLASSES and given.known.mean() > 0.5
        return self.can_name_topics and not self.model_output.predicts and not has_own_names

    @property
    def fidelity(self) -> dict[str, float]:
        if self.frame.fidelity:
            return dict(self.frame.fidelity)
        if not self.is_live:
            raise InputError("Fidelity needs the features, which are kept for the newest epoch alone.")
        output = self.embedded
        return map_fidelity(graph_of(output).space, output.drawn & self.frame.drawn, self.frame.coords(self.dims))

    @property
    def limits(self) -> Limits:
        bounds = self.frame.bounds if self.dims == 2 else WINDOW
        return self.view.limits or (bounds[0], bounds[1])

    @property
    def epoch(self) -> int:
        return max(self.frames) if self.view.epoch is None else self.view.epoch

    @property
    def pair(self) -> tuple[Any, ...] | None:
        codes = self.pair_codes
        return codes and tuple(self.dataset.labels.decode(np.array(codes)).tolist())

    @property
    def plane(self) -> tuple[Any, ...] | None:
        chosen = self.key.options_as(PlaneOptions).plane
        return chosen and self.source.column_names(chosen)

    @property
    def through(self) -> int | None:
        row = self.key.options_as(PlaneOptions).through
        return None if row is None else self.numbering.position(row)

    @property
    def palette(self) -> dict[Any, str]:
        """The user's own colours alone."""
        return {self.dataset.labels.values.tolist()[code]: f"#{rgb:06x}" for code, rgb in self.view.palette.items()}

    @property
    def color_by(self) -> str:
        return self.view.colours.key.removeprefix("column:")

    embedding = property(lambda self: self.space and self.space.choice)
    mode = property(lambda self: self.view.key.mode)
    output = property(lambda self: self.view.key.output)
    dims = property(lambda self: self.view.dims)
    camera = property(lambda self: self.view.camera)
    threshold = property(lambda self: self.view.threshold)
    fade = property(lambda self: self.view.fade)
    thumbnails = property(lambda self: self.view.thumbnails)
