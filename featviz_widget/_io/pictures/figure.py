"""Scenes side by side in a matplotlib figure, with one legend."""

import io
from collections.abc import Callable
from math import ceil
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from ..._arrays import Array, Positions, counted
from .colouring import Colouring
from .keys import Key, colour_bars, legend_keys
from .palette import PAPER, RULE
from .panel import colour, draw_axes, draw_scene, draw_thumbnails, lettering, style_ticks
from .scene import Scene
from .ticks import shorten

_MOST_COLUMNS = 5
_MOST_KEYS = 24


class NotebookFigure(Figure):
    """Shows itself in a notebook. pyplot does not know of it, so it is neither shown twice nor kept alive."""

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        self.savefig(file := io.BytesIO(), format="png", dpi=200, facecolor=self.get_facecolor())
        return file.getvalue(), {"width": round(100 * self.get_figwidth())}


def draw_figure(
    rows: list[list[Scene]], thumbnails: Callable[[Positions], Array] | None, ax: Any, figsize: Any
) -> Figure:
    """`rows` holds the scenes of the same epochs in each number of dimensions."""
    scenes = [scene for row in rows for scene in row]
    is_strip = len(rows[0]) > 1
    if ax is None:
        columns = ceil(len(rows[0]) / ceil(len(rows[0]) / _MOST_COLUMNS)) if is_strip else len(rows)
        axes = _new_axes(scenes, columns, is_strip, figsize)
    else:
        axes, columns = _parse_axes(ax, len(scenes), figsize), len(scenes)
    figure: Any = axes[0].figure
    shares_title = is_strip and ax is None and not any(scene.camera for scene in scenes)
    if shares_title:
        figure.supxlabel(shorten(scenes[0].frame.titles[0], 160), **lettering())
    for number, (each, scene) in enumerate(zip(axes, scenes, strict=True)):
        draw_axes(each, scene, (not shares_title, not is_strip or ax is not None or number % columns == 0))
    for ramp in colour_bars(scenes[0])[::-1]:
        is_shared = ramp.title != "prediction" and ramp.same_scale(scenes[0].prediction)
        _add_bar(axes, ramp, shorten(ramp.title, 32) + " and prediction" * is_shared)
    if keys := legend_keys(scenes, _MOST_KEYS):
        _add_legend(axes[-1], keys, None if ax is not None else "upper" if is_strip else "lower")

    while figure is not figure.figure:  # a subfigure has no layout of its own
        figure = figure.figure
    if layout := figure.get_layout_engine():
        layout.execute(figure)  # the size of each plot decides that of its points and thumbnails
    for each, scene in zip(axes, scenes, strict=True):
        draw_scene(each, scene)
        if thumbnails:
            draw_thumbnails(each, scene, thumbnails)
    return figure


def _new_axes(scenes: list[Scene], columns: int, is_strip: bool, figsize: Any) -> list[Axes]:
    lines, in_3d = ceil(len(scenes) / columns), any(scene.camera for scene in scenes)
    width, height = ((3.4, 3) if in_3d else (2.3, 2.2)) if is_strip else (5.4, 4) if columns > 1 else (6.4, 4)
    height = max(height, min(8, 0.17 * len(scenes[0].lanes or ()) + 1))
    size = (width * columns, height * lines + 0.5) if figsize is None else figsize
    figure = NotebookFigure(size, dpi=150, facecolor=colour(PAPER), layout="constrained")
    FigureCanvasAgg(figure)
    grid = figure.add_gridspec(lines, columns)
    return [figure.add_subplot(grid[number]) for number in range(len(scenes))]


def _parse_axes(ax: Any, count: int, figsize: Any) -> list[Axes]:
    axes = list(np.ravel(ax))
    if not all(isinstance(each, Axes) and each.name == "rectilinear" for each in axes):
        raise TypeError("ax must be ordinary matplotlib Axes, even for a 3D view, which is drawn flat.")
    if len(axes) != count:
        raise ValueError(f"The figure has {counted(count, 'plot')}, so ax must hold that many Axes, not {len(axes)}.")
    if figsize is not None:
        raise ValueError("Pass ax or figsize, not both: the Axes already belong to a figure with a size.")
    return axes


def _add_bar(axes: list[Axes], ramp: Colouring, title: str) -> None:
    scale = ScalarMappable(Normalize(*ramp.domain or ()), ListedColormap(ramp.palette[:-1] / 255))
    extend = "both" if ramp.clipped else "neither"
    bar = axes[0].figure.colorbar(scale, ax=axes, extend=extend, aspect=28, pad=0.02, fraction=0.06)
    bar.set_label(title, **lettering())
    style_ticks(bar.ax)


def _add_legend(ax: Axes, keys: list[Key], side: str | None) -> None:
    """On that side of the whole figure; with none, inside the Axes, since the rest of the figure is the caller's."""
    # The words come later, because matplotlib drops a label that starts with an underscore.
    handles, labels = [_handle(key) for key in keys], ["key"] * len(keys)
    style: dict[str, Any] = {"fontsize": 8, "handlelength": 1.1, "handletextpad": 0.45, "columnspacing": 1.4}
    if side:
        columns = _legend_columns([len(key.text) for key in keys], ax.figure.bbox.width / ax.figure.dpi)
        legend = ax.figure.legend(handles, labels, loc=f"outside {side} center", ncols=columns, frameon=False, **style)  # type: ignore[call-overload]
    else:
        plate: dict[str, Any] = {"facecolor": colour(PAPER), "edgecolor": colour(RULE), "framealpha": 0.85}
        legend = ax.legend(handles, labels, loc="best", ncols=ceil(len(keys) / 12), **plate, **style)
        legend.set(in_layout=False, zorder=8)
    for text, key in zip(legend.get_texts(), keys, strict=True):
        text.set(text=key.text, **lettering(size=8))


def _legend_columns(letters: list[int], inches: float) -> int:
    """As many as fit, in as few lines as that takes."""
    for lines in range(1, len(letters)):
        columns = np.array_split(letters, ceil(len(letters) / lines))
        if sum(0.33 + 0.062 * column.max() for column in columns) < inches:
            return len(columns)
    return 1


def _handle(key: Key) -> Any:
    def circle(size: float, face: Array, edge: Array) -> Line2D:
        return Line2D([], [], ls="", marker="o", ms=size, mfc=colour(face), mec=colour(edge), mew=0.9)

    if key.dot is None:
        return Patch(visible=False) if key.patch is None else Patch(fc=colour(key.patch), ec=colour(RULE), lw=0.5)
    if key.ring is None:
        return circle(4.5, key.dot, key.dot)
    return circle(7.5, PAPER, key.ring), circle(3.5, PAPER if key.hollow else key.dot, key.dot)
