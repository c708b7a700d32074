"""bqplot charts that are linked with a view, both ways."""

from typing import Any

import bqplot as bq
import ipywidgets as widgets
import numpy as np

from .._arrays import Array, extent
from .picturing import still_picture
from .view import FeatureView

_ACCENT, _SECOND, _GREY = "#2a72d4", "#ee7f1b", "#8b93a1"
_BINS = 40
_STRIPS = 151
_KEPT_BYTES = 64 << 20  # of the values behind earlier histograms
_SCORES = ("margin", "mean margin", "outlier score", "label issue score")


def _figure(marks: list[Any], scales: dict[str, Any], across: str, up: str = "", **options: Any) -> Any:
    style = {"grid_lines": "none", "tick_style": {"font-size": 10}}
    return bq.Figure(
        marks=marks,
        axes=[
            bq.Axis(scale=scales["x"], label=across, label_offset="30px", **style),
            bq.Axis(scale=scales["y"], label=up, label_offset="38px", side="left", **style),
        ],
        fig_margin={"top": 8, "bottom": 38, "left": 52, "right": 12},
        legend_style={"stroke-width": 0, "fill": "none"},
        layout={"height": "210px", "width": "auto"},
        **options,
    )


def _span(scale: Any, low: float, high: float) -> None:
    with scale.hold_sync():
        scale.min, scale.max = float(low), float(high if high > low else low + 1)


class _OverEpochs:
    """Curves against the epoch, with a rule at the one shown. A click anywhere shows the nearest."""

    def __init__(self, view: FeatureView, colours: list[str], up: str, legend: str) -> None:
        self._view = view
        scales = {"x": bq.LinearScale(), "y": bq.LinearScale()}
        tall = {"x": scales["x"], "y": bq.LinearScale(min=0, max=1)}
        self.lines = bq.Lines(scales=scales, colors=colours, stroke_width=2, display_legend=True)
        self._rule = bq.Lines(scales=tall, y=[0, 1], colors=[_GREY], line_style="dashed", stroke_width=1)
        # Unseen strips catch the clicks. They have a scale of their own, because bars pad any that they share.
        own = {"x": bq.LinearScale(), "y": bq.LinearScale(min=0.5, max=1)}
        self._targets = bq.Bars(
            scales=own, x=np.linspace(0, 1, _STRIPS), y=np.ones(_STRIPS), opacities=[0], padding=0, stroke_width=0
        )
        self._targets.on_element_click(self._clicked)
        self.figure = _figure([self.lines, self._rule, self._targets], scales, "epoch", up, legend_location=legend)

    def _clicked(self, _: Any, event: dict[str, Any]) -> None:
        self._view._accept("epoch", event["data"]["x"], b"")  # as it was drawn, however long the click has waited

    def plot(self, epochs: list[int], curves: dict[str, Any]) -> None:
        values = np.array(list(curves.values()) or [[np.nan] * len(epochs)], float)
        if len(epochs) == 1:  # bqplot would squeeze that axis away
            epochs, values = epochs * 2, values.repeat(2, axis=1)
        with self.lines.hold_sync():
            self.lines.x, self.lines.y = epochs, np.where(np.isfinite(values), values, np.nan)
            self.lines.labels, self.lines.display_legend = list(curves), bool(curves)
        # bqplot does not refit a scale that began with one value or none.
        _span(self.lines.scales["y"], *extent(self.lines.y.ravel()))
        for mark in (self.lines, self._targets):
            _span(across := mark.scales["x"], epochs[0], epochs[-1])
        self._targets.x = np.linspace(across.min, across.max, _STRIPS)
        self.figure.axes[0].label = self._view._run.unit
        self.mark()

    def mark(self) -> None:
        self._rule.x = [self._view.epoch] * 2


class _Histogram:
    """A value's distribution, with the selection's share of it. A brush selects.

    A brush that is drawn during training arrives many histograms later. So it lies on an unseen scale, on which
    histogram n spans 2n to 2n + 1, and its ends tell which one the user saw.
    """

    def __init__(self, view: FeatureView) -> None:
        self._view = view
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

    def plot(self, name: str, values: Array) -> None:
        values = np.where(np.isfinite(values), values, np.nan)
        edges = np.histogram_bin_edges([], _BINS, extent(values))
        self._number += 1
        self._drawn[self._number] = values, edges
        self._drawn.pop(self._number - 1 - _KEPT_BYTES // (values.nbytes + 1024), None)
        self.figure.axes[0].label = f"{name}: drag to select"
        self._count(self._all, edges, np.histogram(values, edges)[0])
        self._all.scales["y"].max = max(1.0, float(np.max(self._all.y)))
        self.mark()

    def mark(self) -> None:
        values, edges = self._drawn[self._number]
        counts = np.histogram(values[self._view._selection], edges)[0]
        self._count(self._chosen, 2 * self._number + np.linspace(0, 1, _BINS + 1), counts)
        if self._brushed is not None and not np.array_equal(self._brushed, self._view._selection):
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
        number = round((np.mean(ends) - 0.5) / 2)
        if number not in self._drawn:
            self.figure.axes[0].label = "that histogram is gone: drag again"
            return
        values, edges = self._drawn[number]
        low, high = edges[0] + (np.sort(ends) - 2 * number) * (edges[-1] - edges[0])
        self._brushed = np.flatnonzero((values >= low) & (values <= high))
        self._view.selection = self._view._numbering.to_caller_rows(self._brushed)


class Dashboard(widgets.VBox):
    def __init__(self, view: FeatureView) -> None:
        self._view = view
        self._watching: dict[str, Any] = {}
        self._curves = _OverEpochs(view, [_ACCENT, _SECOND], "", "top-right")
        self._margins = _OverEpochs(view, [_GREY, _ACCENT], "mean margin", "top-left")
        self._histogram = _Histogram(view)
        self._scored_at = self._state()
        self._means: dict[int, list[float]] = {}
        self._metric = widgets.Dropdown(description="Metric", layout={"width": "95%"})
        scores = _SCORES if view._run.dataset.labels.known.any() else ("first axis", "outlier score")
        self._score = widgets.Dropdown(description="Histogram", options=scores, layout={"width": "95%"})
        title = widgets.Label("The selection against the rest", layout={"margin": "2px auto"})
        parts = [
            (self._metric, self._curves.figure),
            (title, self._margins.figure),
            (self._score, self._histogram.figure),
        ]
        columns = [widgets.VBox(part, layout={"flex": "1 1 260px", "overflow": "hidden"}) for part in parts]
        super().__init__([view, widgets.HBox(columns, layout={"flex_flow": "row wrap"})])

        self._watching = {"_revision": self._recorded, "selection": self._selected, "epoch": self._moved}
        for name, handler in self._watching.items():
            view.observe(handler, name)
        self._metric.observe(self._plot_metric, "value")
        self._score.observe(self._plot_score, "value")
        self._recorded(None)

    def close(self) -> None:
        for name, handler in self._watching.items():
            self._view.unobserve(handler, name)
        self._watching = {}
        super().close()

    def _repr_mimebundle_(self, **options: Any) -> Any:
        return super()._repr_mimebundle_(**options) | still_picture([("", self._view)])

    def _recorded(self, _: Any) -> None:
        names = dict.fromkeys(name.removeprefix("val_") for line in self._view._run.metrics.values() for name in line)
        if set(names) != set(self._metric.options):
            chosen = self._metric.value
            self._metric.options = sorted(names, key=lambda name: name != "loss")
            self._metric.value = chosen or self._metric.options[0]
        self._plot_metric(None)
        self._plot_margins()
        # A score is a search of the features, which is too slow to repeat at every epoch.
        if self._score.value.endswith("score") and self._scored_at != self._state():
            self._score.index = 0
        self._plot_score(None)

    def _state(self) -> tuple[int, int]:
        return self._view._run.epochs[-1].number, self._view.output

    def _selected(self, _: Any) -> None:
        self._means = {}
        self._plot_margins()
        self._histogram.mark()

    def _moved(self, _: Any) -> None:
        if self._view._stream.pending:  # the charts follow when those frames are sent
            return
        self._curves.mark()
        self._margins.mark()
        if not self._score.value.endswith("score"):
            self._plot_score(None)

    def _plot_metric(self, _: Any) -> None:
        recorded = self._view._run.metrics
        numbers = list(recorded)[:: -max(1, len(recorded) // 1000)][::-1]
        names = [
            name
            for name in (self._metric.value, f"val_{self._metric.value}")
            if any(name in recorded[n] for n in numbers)
        ]
        self._curves.plot(numbers, {name: [recorded[number].get(name, np.nan) for number in numbers] for name in names})

    def _plot_margins(self) -> None:
        run = self._view._run
        chosen = np.zeros(run.dataset.count, bool)
        chosen[self._view._selection] = True
        # A margin is the same in every mode, so any frame of this output will do.
        frames = {
            epoch.number: frame
            for epoch in run.epochs
            for layout, frame in ({run.layout: epoch.blank} if epoch.blank else epoch.frames).items()
            if layout.output == run.layout.output
        }
        self._means = {
            frame.serial: self._means.get(frame.serial) or _means(frame.margin(run.dataset.labels), chosen)
            for frame in frames.values()
        }
        rest, selection = np.transpose([self._means[frame.serial] for frame in frames.values()])
        curves = {"the rest": rest, "selection": selection} if chosen.any() else {"all rows": rest}
        self._margins.plot(list(frames), curves)

    def _plot_score(self, _: Any) -> None:
        view, name = self._view, self._score.value
        sources = {
            "margin": lambda: view._run.frame.margin(view._run.dataset.labels),
            "first axis": lambda: view._run.frame.columns[0],
            "mean margin": lambda: view._run.dynamics.mean_margin,
            "outlier score": lambda: view._findings.colours("outliers").values,
            "label issue score": lambda: view._findings.colours("label_issues").values,
        }
        self._scored_at = self._state()
        self._histogram.plot(name, np.asarray(sources[name](), np.float64))


def _means(margins: Array, chosen: Array) -> list[float]:
    sides = (margins[side & np.isfinite(margins)] for side in (~chosen, chosen))
    return [float(side.mean(dtype=np.float64)) if len(side) else np.nan for side in sides]
