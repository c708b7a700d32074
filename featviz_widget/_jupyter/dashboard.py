"""bqplot charts that are linked with a view, both ways."""

from collections.abc import Callable
from contextlib import suppress
from html import escape
from typing import Any, cast

import bqplot as bq
import ipywidgets as widgets
import numpy as np

from .._arrays import Array, Mask, extent
from .._data.judging import judges, name_rows
from .._layouts.frame import Frame
from .._session.commands import show_nearest
from .._session.findings import analyse
from .._session.session import Change, Session
from .._session.staleness import is_current
from .._session.state import State
from .._session.timeline import Epoch
from .showing import LiveFirst
from .view import FeatureView

_ACCENT, _SECOND, _GREY = "#2a72d4", "#ee7f1b", "#8b93a1"
_BINS = 40
_STRIPS = 151
_KEPT_BYTES = 64 << 20  # of the values behind earlier histograms
_ANALYSES = {"outlier score": "outliers", "label issue score": "label_issues"}
_SCORES = ("margin", "mean margin", *_ANALYSES)
_SIDES = {"test": "held-out rows", "train": "training rows", "all": "all rows"}


def _figure(marks: list[Any], scales: dict[str, Any], across: str, up: str = "", **options: Any) -> Any:
    style = {"grid_lines": "none", "label_color": _GREY, "tick_style": {"font-size": 10}}
    return bq.Figure(
        marks=marks,
        axes=[
            bq.Axis(scale=scales["x"], label=across, label_offset="30px", **style),
            bq.Axis(scale=scales["y"], label=up, label_offset="38px", side="left", **style),
        ],
        fig_margin={"top": 8, "bottom": 38, "left": 52, "right": 12},
        layout={"height": "210px", "width": "auto"},
        **options,
    )


def _span(scale: Any, low: float, high: float) -> None:
    with scale.hold_sync():
        scale.min, scale.max = float(low), float(high if high > low else low + 1)


def _ending_in_a_value(epochs: list[int], values: Array) -> tuple[Array, Array]:
    """A curve that repeats its last point, since bqplot fails on a gap at the end, and on a curve of one point."""
    is_finite = np.isfinite(values)
    points = np.minimum(np.arange(max(2, len(epochs))), np.flatnonzero(is_finite)[-1])
    return np.take(epochs, points), np.where(is_finite, values, np.nan)[points]


class _OverEpochs:
    """Curves against the epoch, with a rule at the one shown. A click anywhere shows the nearest."""

    def __init__(self, session: Session, colours: list[str], up: str) -> None:
        self._session = session
        scales = {"x": bq.LinearScale(), "y": bq.LinearScale()}
        tall = {"x": scales["x"], "y": bq.LinearScale(min=0, max=1)}
        self.lines = bq.Lines(scales=scales, colors=colours, stroke_width=2)
        self._colours, self.legend = (
            colours,
            widgets.HTML(layout={"margin": "0 auto"}),
        )  # outside, so that it hides no curve
        self._rule = bq.Lines(scales=tall, y=[0, 1], colors=[_GREY], line_style="dashed", stroke_width=1)
        # Unseen strips catch the clicks. They have a scale of their own, because bars pad any that they share.
        own = {"x": bq.LinearScale(), "y": bq.LinearScale(min=0.5, max=1)}
        self._targets = bq.Bars(
            scales=own, x=np.linspace(0, 1, _STRIPS), y=np.ones(_STRIPS), opacities=[0], padding=0, stroke_width=0
        )
        self._targets.on_element_click(self._clicked)
        self.figure = _figure([self.lines, self._rule, self._targets], scales, "epoch", up)

    def _clicked(self, _: Any, event: dict[str, Any]) -> None:
        self._session.apply(show_nearest, event["data"]["x"])  # as it was drawn, however long the click has waited

    def plot(self, epochs: list[int], curves: dict[str, Any]) -> None:
        coloured = zip(curves, self._colours, strict=False)
        keys = {name: colour for name, colour in coloured if np.isfinite(curves[name]).any()}
        lines = [_ending_in_a_value(epochs, np.asarray(curves[name], float)) for name in keys]
        with self.lines.hold_sync():
            self.lines.x, self.lines.y = (np.array([line[axis] for line in lines], float) for axis in (0, 1))
            self.lines.labels, self.lines.colors = list(keys), list(keys.values()) or self._colours
        self.legend.value = "&emsp;".join(f'<b style="color: {keys[name]}">━</b> {escape(name)}' for name in keys)
        # bqplot does not refit a scale that began with one value or none.
        _span(self.lines.scales["y"], *extent(self.lines.y.ravel()))
        for mark in (self.lines, self._targets):
            _span(across := mark.scales["x"], epochs[0], epochs[-1])
        self._targets.x = np.linspace(across.min, across.max, _STRIPS)
        self.figure.axes[0].label = self._session.state.timeline.unit
        self.mark()

    def mark(self) -> None:
        self._rule.x = [self._session.state.epoch] * 2


class _Histogram:
    """A value's distribution, with the selection's share of it. A brush selects.

    A brush that is drawn during training arrives many histograms later. So it lies on an unseen scale, on which
    histogram n spans 2n to 2n + 1, and its ends tell which one the user saw.
    """

    def __init__(self, session: Session, is_overtaken: Callable[[], bool]) -> None:
        self._session, self._is_overtaken = session, is_overtaken
        self._number = 0
        self._drawn: dict[int, tuple[Array, Array]] = {}  # values and edges
        self._brushed: Array | None = None
        scales = {"x": bq.LinearScale(), "y": bq.LinearScale(min=0)}
        numbered = scales | {"x": bq.LinearScale()}
        self._all = bq.Bars(scales=scales, colors=[_GREY], padding=0.1, stroke_width=0)
        self._chosen = bq.Bars(scales=numbered, colors=[_ACCENT], padding=0.1, stroke_width=0)
        self.brush = bq.interacts.BrushIntervalSelector(scale=numbered["x"], color=_ACCENT)
        self.brush.observe(self._select, ["selected", "brushing"])
        self.figure = _figure([self._all, self._chosen], scales, "", "rows", interaction=self.brush, padding_y=0)
        self.figure.add_class("featviz-brushed")  # by which js/ui/App.tsx knows it

    def plot(self, name: str, values: Array, rows: str) -> None:
        values = np.where(np.isfinite(values), values, np.nan)
        edges = np.histogram_bin_edges([], _BINS, extent(values))
        self._number += 1
        self._drawn[self._number] = values, edges
        self._drawn.pop(self._number - 1 - _KEPT_BYTES // (values.nbytes + 1024), None)
        self.figure.axes[0].label = f"{name}: drag to select"
        self.figure.axes[1].label = rows
        self._count(self._all, edges, np.histogram(values, edges)[0])
        self._all.scales["y"].max = max(1.0, float(np.max(self._all.y)))
        self.mark()

    def mark(self) -> None:
        values, edges = self._drawn[self._number]
        counts = np.histogram(values[self._session.state.view.selection], edges)[0]
        self._count(self._chosen, 2 * self._number + np.linspace(0, 1, _BINS + 1), counts)
        if self._brushed is not None and not np.array_equal(self._brushed, self._session.state.view.selection):
            self._brushed = None
            self.brush.reset()

    def _count(self, bars: Any, edges: Array, counts: Array) -> None:
        centres = (edges[1:] + edges[:-1]) / 2
        _span(bars.scales["x"], centres[0], centres[-1])
        with bars.hold_sync():
            bars.x, bars.y = centres, counts.astype(float)

    def _select(self, _: Any) -> None:
        ends = self.brush.selected
        if self.brush.brushing or ends is None or len(ends) != 2:
            return
        if self._is_overtaken():  # it waited for a cell, and a later lasso did not
            self.brush.reset()
            return
        number = round((np.mean(ends) - 0.5) / 2)
        if number not in self._drawn:
            self.figure.axes[0].label = "that histogram is gone: drag again"
            return
        values, edges = self._drawn[number]
        low, high = edges[0] + (np.sort(ends) - 2 * number) * (edges[-1] - edges[0])
        self._brushed = np.flatnonzero((values >= low) & (values <= high))
        self._session.set("selection", self._session.state.numbering.to_caller_rows(self._brushed))


class Dashboard(LiveFirst, widgets.VBox):
    """A view above charts that are linked with it. `dashboard` makes one."""

    def __init__(self, view: FeatureView) -> None:
        self._view, self._session = view, (session := view._session)
        self._curves = _OverEpochs(session, [_ACCENT, _SECOND], "")
        self._margins = _OverEpochs(session, [_GREY, _ACCENT], "mean margin")
        self._histogram = _Histogram(session, view._connection.is_brush_overtaken)
        self._scored_at = self._session.state.basis
        self._means: dict[int, list[float]] = {}  # by epoch
        self._means_of: tuple[Any, Any] = None, None  # the selection and the basis that those hold for
        self._metric = widgets.Dropdown(description="Metric", layout={"width": "95%"})
        scores = _SCORES if session.state.dataset.labels.known.any() else ("first axis", "outlier score")
        self._score = widgets.Dropdown(description="Histogram", options=scores, layout={"width": "95%"})
        self._judges = widgets.Label(layout={"margin": "2px auto"})
        parts = [
            (self._metric, self._curves.figure, self._curves.legend),
            (self._judges, self._margins.figure, self._margins.legend),
            (self._score, self._histogram.figure),
        ]
        columns = [widgets.VBox(part, layout={"flex": "1 1 260px", "overflow": "hidden"}) for part in parts]
        super().__init__([view, widgets.HBox(columns, layout={"flex_flow": "row wrap"})])

        view._connection.frame_listeners.append(self._recorded)
        session.listeners.append(self._changed)
        self._metric.observe(self._plot_metric, "value")
        self._score.observe(self._plot_score, "value")
        self._recorded()

    def close(self) -> None:
        """Remove the charts. The view stays."""
        with suppress(ValueError):  # the view was closed first
            self._session.listeners.remove(self._changed)
            self._view._connection.frame_listeners.remove(self._recorded)
        super().close()

    def _pictured(self) -> list[tuple[str, Session]]:
        return [("", self._session)]

    def _recorded(self) -> None:
        names = dict.fromkeys(
            name.removeprefix("val_") for line in self._session.state.timeline.metrics.values() for name in line
        )
        if set(names) != set(self._metric.options):
            chosen = self._metric.value
            self._metric.options = sorted(names, key=lambda name: name != "loss")
            self._metric.value = chosen or self._metric.options[0]
        self._plot_metric(None)
        self._plot_margins()
        self._follow_score()

    def _follow_score(self) -> None:
        # A score is a search of the features, which is too slow to repeat at every epoch or edit.
        if self._score.value in _ANALYSES and self._scored_at != self._session.state.basis:
            self._score.index = 0
        self._plot_score(None)

    def _changed(self, change: Change) -> None:
        # Other labels, rows, output or layer. `_recorded` follows the epochs, at the page's pace.
        if change.after.basis[1:] != self._scored_at[1:]:
            self._plot_margins()
            self._follow_score()
        elif change.of("selection"):
            self._plot_margins()
            self._histogram.mark()
        if change.before.view.epoch == change.after.view.epoch:
            return
        self._curves.mark()
        self._margins.mark()
        if self._score.value not in _ANALYSES:
            self._plot_score(None)

    def _plot_metric(self, _: Any) -> None:
        recorded = self._session.state.timeline.metrics
        numbers = list(recorded)[:: -max(1, len(recorded) // 1000)][::-1]
        curves = {}
        for name in (self._metric.value, f"val_{self._metric.value}"):
            # Validation has a value for only some of the batches, so its curve joins those.
            if known := {number: line[name] for number, line in recorded.items() if name in line}:
                curves[name] = np.interp(numbers, list(known), list(known.values()), np.nan, np.nan)
        self._curves.plot(numbers, curves)

    def _plot_margins(self) -> None:
        """Of the rows that judge the model. A selection is compared with the others on its own side of the split."""
        state = self._session.state
        dataset, predicted, selection = state.dataset, state.model_output.predicted, state.view.selection
        chosen = judges(dataset, predicted, selection)
        is_training = chosen.count and chosen.side != "test"
        side = judges(dataset, predicted, np.flatnonzero(~dataset.held_out) if is_training else None)
        if selection is not self._means_of[0] or state.basis[1:] != self._means_of[1]:
            self._means, self._means_of = {}, (selection, state.basis[1:])
        epochs = {epoch.number: epoch for epoch in state.timeline.epochs if _frame_of(state, epoch)}
        self._means = {
            number: self._means.get(number) or _means(_margins(state, epoch), side.rows & ~chosen.rows, chosen.rows)
            for number, epoch in epochs.items()
        }
        rest, selected = np.transpose(list(self._means.values()))
        curves = {"the rest": rest, "selection": selected} if chosen.count else {_SIDES[side.side]: rest}
        self._judges.value = f"Of {side}" if side.count else "No row has a label and a prediction"
        self._margins.plot(list(epochs), curves)

    def _plot_score(self, _: Any) -> None:
        state, name = self._session.state, self._score.value
        timeline, number = state.timeline, state.epoch
        self._scored_at = state.basis
        if key := _ANALYSES.get(name):
            state = state if is_current(state, key) else self._session.apply(analyse, key, {}).after
            values, number = state.findings[key].result._row_values, timeline.evaluated_at
            name += f" in {state.space_name}" if state.space else ""
        elif name == "mean margin":
            values = state.dynamics[state.output].mean_margin
        else:
            values = _margins(state, timeline.epoch(number)) if name == "margin" else state.frame.columns[0]
        if len(timeline.epochs) > 1:
            name += " so far" if name == "mean margin" else f" at {timeline.unit} {number}"
        values = np.where(state.dataset.kept, values, np.nan).astype(np.float64)
        rows = name_rows(state.dataset, np.flatnonzero(np.isfinite(values)))
        self._histogram.plot(name, values, rows.replace("training and held-out ", ""))  # too long for its axis


def _frame_of(state: State, epoch: Epoch) -> Frame | None:
    """A margin is the same in every mode, so any frame of the output shown will do."""
    return epoch.blank or next((frame for key, frame in epoch.frames.items() if key.output == state.output), None)


def _margins(state: State, epoch: Epoch) -> Array:
    """Under the labels as they are now. A frame has them under the labels that it was drawn with."""
    dataset, frame = state.dataset, cast(Frame, _frame_of(state, epoch))
    if dataset.given is None or frame.margins is None:
        return frame.margin(dataset.labels)
    if output := state.timeline.part_at(epoch, state.output):
        return np.where(dataset.labels.known, output.margins(dataset.labels), np.nan)
    return np.where(dataset.edited, np.nan, frame.margin(dataset.labels))


def _means(margins: Array, *sides: Mask) -> list[float]:
    found = (margins[side & np.isfinite(margins)] for side in sides)
    return [float(each.mean(dtype=np.float64)) if len(each) else np.nan for each in found]
