"""A scene: what one plot shows, however it is then drawn."""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from ..._analysis import ANALYSES
from ..._analysis.colours import Colours
from ..._arrays import Array, Mask, Positions
from ..._data.dataset import Dataset
from ..._data.entities import outside_code
from ..._data.judging import MAY_BE_TRAINING
from ..._data.limits import Limits
from ..._data.previews import ImagePreviews
from ..._layouts.backgrounds import Background, Lanes, Mesh
from ..._layouts.camera import WINDOW, Camera
from ..._layouts.diff import parts
from ..._layouts.frame import Frame, frame_scores
from ..._layouts.pair import PairOptions
from ..._session.findings import current_topics
from ..._session.staleness import is_current
from ..._session.state import State
from .colouring import Colouring, colourings
from .palette import class_palette
from .topics import TopicAnchors, topic_anchors

_LOOKED_AT = 20  # rows for each one of a sample, so that a zoom or a pair of classes still has some
_FEWEST_CELLS = 128  # of a mesh across the plot, below which its steps could be taken for the model's


@dataclass(frozen=True, eq=False)
class Scene:
    frame: Frame
    background: Background  # the frame's, unless a zoomed slice has a finer one
    heading: str  # the epoch, if the run has several, and the layer, if the picture depends on one
    limits: Limits
    camera: Camera | None  # None in 2D
    lanes: list[str] | None  # their names, from the top
    is_map: bool
    in_strip: bool  # beside other epochs
    predicts: bool
    hidden: list[int]  # class codes
    fade: bool
    sampled_from: int | None  # how many rows there are, if these are a sample
    # The rest is about the rows in view.
    rows: Positions
    places: Array  # in the units of the limits
    nearness: Array  # from 0 at the back to 1 at the front
    classes: Colouring
    prediction: Colouring
    fill: Colouring
    wrong: Mask
    held_out: Mask
    hollow: Mask  # the background is not the row's prediction
    selected: Mask | None  # None when the view has no selection
    added: Mask  # after the view was made
    corners: dict[str, str] | None  # of a diff: the name of each part, in the order of `parts`, and its count in words
    scores_before: dict[str, float]  # of a diff's first model
    outside: int = -1  # the class of a tagger's words that are in no entity
    topics: TopicAnchors | None = None
    topic_pictures: Array | None = None  # which stand in place of their names
    title: str | None = None  # the user's
    has_markers: bool = False  # categories differ by shape too
    is_terse: bool = False  # in a small figure, with as little as can be round the plot

    def named(self, name: str) -> "Scene":
        """As one of several models'."""
        return replace(self, heading=" · ".join(filter(None, [name, self.heading])))

    @property
    def scores(self) -> dict[str, str]:
        """Each in words, by its name."""
        texts = {}
        for name, value in self.frame.scores.items():
            values = [self.scores_before[name], value] if name in self.scores_before else [value]
            numbers = (f"{each:.3f}".replace("-", "−") if "R²" in name else _percent(each) for each in values)
            caveat = "" if name.startswith(("train", "test")) else f" ({MAY_BE_TRAINING})"
            texts[name] = f"{name} {' → '.join(numbers)}{caveat}"
        return texts

    @property
    def sample(self) -> str | None:
        return f"sample: {len(self.rows):,} of {self.sampled_from:,} rows" if self.sampled_from else None

    @property
    def caution(self) -> str | None:
        """Why the background is not simply the model's prediction."""
        if self.frame.background.kind == "blank":
            return "No prediction on this plane" if self.frame.scores or len(self.rows) else "Training diverged"
        tags = [tag.text] if (tag := self.frame.tag) and not tag.exact and not self.is_map else []
        if tags and self.frame.unmatched is not None:  # a figure has no click, so it gives its measure at once
            tags += [each.removeprefix("The ").rstrip(".") for each in self.frame.details]
        if isinstance(mesh := self.background, Mesh):
            share = (np.ptp(self.limits, axis=1) / np.ptp(mesh.window, axis=1)).min()
            if share * mesh.size < _FEWEST_CELLS:
                tags.append("Coarse mesh")
        return " · ".join(tags) or None

    def to_pixels(self, coords: Array, size: tuple[float, float]) -> Array:
        """From the top left of a plot area of that size."""
        (x0, x1), (y0, y1) = self.limits
        return (coords - [x0, y1]) / [x1 - x0, y0 - y1] * size

    def to_coords(self, pixels: Array, size: tuple[float, float]) -> Array:
        (x0, x1), (y0, y1) = self.limits
        return pixels / size * [x1 - x0, y0 - y1] + [x0, y1]


def turned(coords: Array, frame: Frame, camera: Camera) -> Array:
    """Across, up and towards the viewer. The first two are as `seen_from` gives them for the frame's own rows."""
    low, high = np.transpose(frame.bounds)
    (sin, sin_tilt), (cos, cos_tilt) = np.sin(np.radians(camera)), np.cos(np.radians(camera))
    axes = [[cos, 0, sin], [sin_tilt * sin, cos_tilt, -sin_tilt * cos], [-cos_tilt * sin, sin_tilt, cos_tilt * cos]]
    return (2 * coords - low - high) / (high - low) @ np.transpose(axes)


def build_scenes(state: State, epochs: list[int], most: int | None = None) -> list[Scene]:
    """One for each epoch, on common colour scales. With `most`, of a sample, at a cost that ignores the run's size."""
    dataset, labels, view = state.dataset, state.dataset.labels, state.view
    frames = [state.frame if epoch == state.epoch else state.shown(state.frames[epoch]) for epoch in epochs]
    rows = _spread(dataset.count, most and most * _LOOKED_AT)
    some_selected = view.selection[_spread(len(view.selection), most and most // 4)]
    if len(rows) < dataset.count and len(some_selected):
        rows = np.sort(np.concatenate([rows, some_selected[~_among(some_selected, rows)]]))
    predicts = state.model_output.predicts
    colours = _dated_colours(state, epochs)
    classes, prediction, fill = colourings(frames, labels, colours, rows, class_palette(state), predicts)
    total, held_out = dataset.numbering.total, dataset.held_out[rows]
    on_shown_side = np.where(held_out, "test" not in view.hidden, "train" not in view.hidden)
    on_shown_side &= True if dataset.dropped is None else ~dataset.dropped[rows]
    hidden = [code if code < len(classes.names) else -1 for code in view.hidden if isinstance(code, int)]

    topics, previews = current_topics(state) if state.topics else None, dataset.previews
    scenes = []
    for number, (epoch, frame) in enumerate(zip(epochs, frames, strict=True)):
        camera = view.camera if view.dims == 3 else None
        limits = view.limits or (WINDOW if camera else (frame.bounds[0], frame.bounds[1]))
        coords = frame.coords(view.dims, rows)
        coords = turned(coords, frame, camera) if camera else coords
        shown = on_shown_side & ~np.isin(classes.codes[number], hidden if classes.names else [])
        for column, (low, high) in zip(coords.T, limits, strict=False):
            shown &= (column >= low) & (column <= high)
        kept = np.flatnonzero(shown)
        if most and len(kept) > most:
            kept = np.union1d(kept[_spread(len(kept), most)], kept[_among(rows[kept], some_selected)])
        own, predicted = classes.of(number, kept), prediction.of(number, kept)
        before = state.source.earlier_predictions()
        anchors = topic_anchors(topics, frame, limits) if topics else None
        pictures = previews.thumbnails(anchors.typical) if anchors and isinstance(previews, ImagePreviews) else None
        scenes.append(
            Scene(
                frame=frame,
                background=frame.background,
                heading=_heading(state, epoch),
                limits=limits,
                camera=camera,
                lanes=_lane_names(state, epoch),
                is_map=state.layout.is_map,
                in_strip=len(epochs) > 1,
                predicts=predicts,
                hidden=hidden,
                fade=view.fade,
                sampled_from=total if len(rows) < total or len(kept) < shown.sum() else None,
                rows=rows[kept],
                places=coords[kept, :2],
                nearness=(0.5 + coords[kept, 2] / 2.4).clip(0, 1) if camera else np.ones(len(kept)),
                classes=own,
                prediction=predicted,
                fill=fill.of(number, kept),
                wrong=(own.codes != predicted.codes) & (own.codes >= 0) & bool(labels.names),
                held_out=held_out[kept],
                hollow=_unmatched(state, frame, rows[kept]),
                selected=_among(rows[kept], view.selection) if len(view.selection) else None,
                added=rows[kept] >= (dataset.first_added or dataset.count),
                corners=_corners(frame, dataset) if state.mode == "diff" else None,
                scores_before={} if before is None else frame_scores(before, dataset),
                outside=outside_code(dataset),
                topics=anchors,
                topic_pictures=pictures,
            )
        )
    return scenes


def with_detail(scene: Scene, state: State) -> Scene:
    """With the model's prediction over a boundary that was zoomed or has grown, where the model can still be asked."""
    drawn_for = scene.background.window if isinstance(scene.background, Mesh) else scene.frame.bounds
    if scene.frame is state.frame and scene.limits != drawn_for:
        with suppress(ValueError):  # the frame's own mesh stays, as it does in the page
            return replace(scene, background=state.detail(scene.limits) or scene.background)
    return scene


def _heading(state: State, epoch: int) -> str:
    words = [f"{state.timeline.unit} {epoch}"] if len(state.timeline.epochs) > 1 else []
    if state.space_name and (state.layout.is_map or state.view.colours.key in ANALYSES):
        words.append(state.space_name)
    return " · ".join(words)


def _dated_colours(state: State, epochs: list[int]) -> Colours:
    """An analysis is of the newest epoch, and says so where it colours another."""
    colours, newest = state.colours, state.timeline.evaluated_at
    if epochs == [newest] or not is_current(state, colours.key):
        return colours
    return replace(colours, title=f"{colours.title} at {state.timeline.unit} {newest}")


def _corners(frame: Frame, dataset: Dataset) -> dict[str, str]:
    """A part counts its points. Only the held-out ones judge the models, so they are counted apart."""
    held_out = dataset.held_out & dataset.kept
    is_mixed = held_out.any() and (dataset.kept & ~held_out).any()
    return {
        name: f"{rows.sum():,} ({(rows & held_out).sum():,} held out)" if is_mixed else f"{rows.sum():,}"
        for name, rows in parts(frame, dataset).items()
    }


def _lane_names(state: State, epoch: int) -> list[str] | None:
    """An epoch that diverged keeps the lanes of the one before."""
    earlier = (frame.background for number, frame in reversed(state.frames.items()) if number <= epoch)
    lanes = next((background for background in earlier if background.kind != "blank"), None)
    return [state.dataset.labels.names[code] for code in lanes.classes] if isinstance(lanes, Lanes) else None


def _spread(count: int, most: int | None) -> Positions:
    """One position from each of `most` even runs, at random, since rows often take their classes in turn."""
    if most is None or count <= most:
        return np.arange(count)
    starts = np.arange(most + 1) * count // most
    return starts[:-1] + (np.random.default_rng(0).random(most) * np.diff(starts)).astype(np.int64)


def _among(rows: Positions, ordered: Positions) -> Mask:
    return np.searchsorted(ordered, rows, "right") > np.searchsorted(ordered, rows)


def _unmatched(state: State, frame: Frame, rows: Positions) -> Mask:
    if frame.unmatched is not None:
        return frame.unmatched[rows]
    if state.mode == "pair":
        return ~np.isin(frame.predicted[rows], state.key.options_as(PairOptions).classes)
    return np.zeros(len(rows), bool)


def _percent(share: float) -> str:
    return ">99.9%" if 0.999 < share < 1 else "<0.1%" if 0 < share < 0.001 else f"{round(100 * share, 1):g}%"
