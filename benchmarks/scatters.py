"""The same four jobs in each scatter widget. This runs in the notebook's kernel."""

import time
from pathlib import Path

import anywidget
import bqplot as bq
import numpy as np
import pandas as pd
import traitlets
from IPython.display import display

import featviz_widget as fv
from benchmarks.measure import best_time, relu_features

WIDTH, HEIGHT = 860, 440
COLOURS = ["#2a72d4", "#ee7f1b"]


class Data:
    """Two epochs of 32 features. The peers are given the finished coordinates."""

    def __init__(self, count: int) -> None:
        first, self.weights = relu_features(count, 32)
        self.bias = -float(np.median(first @ self.weights))
        self.labels = (first @ self.weights + self.bias > 0).astype(np.int64)
        self.features = [first, first * np.where(self.labels, np.float32(0.5), np.float32(1))[:, None]]
        self.coords = []
        for features in self.features:
            view = fv.explore_features(features, self.weights, self.bias)
            self.coords.append(view.coords.T.astype(np.float32, order="C"))
            view.close()

    def projection_time(self) -> float:
        return best_time(lambda: fv.CompatibleProjection(self.weights, self.bias).fit_transform(self.features[0]), 1)


class Scatter:
    heard: tuple[float, int] | None = None  # when a selection arrived, and its size

    def __init__(self, data: Data) -> None:
        self.data = data

    def hear(self, rows: object) -> None:
        if rows is not None and len(rows):
            self.heard = (time.time(), len(rows))


class Ours(Scatter):
    def show(self) -> None:
        data = self.data
        self.view = fv.explore_features(data.features[0], data.weights, data.bias, data.labels, height=HEIGHT)
        self.view.observe(lambda change: self.hear(change.new), "selection")
        display(self.view)

    def move(self) -> None:
        self.view.record(self.data.features[1])

    def use(self, tool: str) -> None:
        """The tool is chosen in the page."""


class OurMap(Ours):
    def show(self) -> None:
        data = self.data
        self.view = fv.explore_features(
            data.features[0], data.weights, data.bias, data.labels, height=HEIGHT, mode="map"
        )
        self.view.observe(lambda change: self.hear(change.new), "selection")
        display(self.view)


class Canvas(anywidget.AnyWidget):
    _esm = Path(__file__).with_name("floor.js").read_text()
    places = traitlets.Bytes().tag(sync=True)


class Floor(Scatter):
    """A bare canvas, which is handed its bytes ready to send."""

    def __init__(self, data: Data) -> None:
        self.data = data
        self.places = [((each.T - each.min(axis=1)) / np.ptp(each, axis=1)).tobytes() for each in data.coords]

    def show(self) -> None:
        self.canvas = Canvas(places=self.places[0])
        display(self.canvas)

    def move(self) -> None:
        self.canvas.places = self.places[1]

    def use(self, tool: str) -> None:
        """It only pans."""


class JupyterScatter(Scatter):
    def show(self) -> None:
        import jscatter

        x, y = self.data.coords[0]
        frame = pd.DataFrame({"x": x, "y": y, "label": pd.Categorical(self.data.labels)})
        self.plot = jscatter.Scatter(
            data=frame, x="x", y="y", color_by="label", color_map=COLOURS, width=WIDTH, height=HEIGHT
        )
        self.plot.widget.observe(lambda change: self.hear(change.new), "selection")
        display(self.plot.widget)

    def move(self) -> None:
        self.plot.xy(*self.data.coords[1], animate=False)

    def use(self, tool: str) -> None:
        self.plot.mouse(mode={"pan": "panZoom", "lasso": "lasso"}[tool])


class Plotly(Scatter):
    def show(self) -> None:
        import plotly.graph_objects as go

        x, y = self.data.coords[0]
        marker = {"size": 3, "color": self.data.labels.astype(np.uint8), "colorscale": COLOURS}
        layout = {"width": WIDTH, "height": HEIGHT, "margin": dict.fromkeys("tblr", 20), "hovermode": False}
        self.figure = go.FigureWidget(go.Scattergl(x=x, y=y, mode="markers", marker=marker), layout)
        self.figure.data[0].on_selection(lambda _, points, __: self.hear(points.point_inds))
        display(self.figure)

    def move(self) -> None:
        with self.figure.batch_update():
            self.figure.data[0].x, self.figure.data[0].y = self.data.coords[1]

    def use(self, tool: str) -> None:
        self.figure.layout.dragmode = tool


class Bqplot(Scatter):
    mark_type = bq.Scatter

    def show(self) -> None:
        x, y = self.data.coords[0]
        scales = {"x": bq.LinearScale(), "y": bq.LinearScale(), "color": bq.ColorScale(colors=COLOURS)}
        colour = self.data.labels.astype(np.float32)
        self.mark = self.mark_type(x=x, y=y, color=colour, scales=scales, default_size=8)
        self.mark.observe(lambda change: self.hear(change.new), "selected")
        self.figure = bq.Figure(
            marks=[self.mark],
            layout={"width": f"{WIDTH}px", "height": f"{HEIGHT}px"},
            fig_margin=dict.fromkeys(("top", "bottom", "left", "right"), 20),
        )
        display(self.figure)

    def move(self) -> None:
        with self.mark.hold_sync():
            self.mark.x, self.mark.y = self.data.coords[1]

    def use(self, tool: str) -> None:
        scales = {axis: [self.mark.scales[axis]] for axis in "xy"}
        lasso = tool == "lasso"
        self.figure.interaction = bq.interacts.LassoSelector(marks=[self.mark]) if lasso else bq.PanZoom(scales=scales)


class BqplotGL(Bqplot):
    def show(self) -> None:
        import bqplot_gl

        self.mark_type = bqplot_gl.ScatterGL
        super().show()
