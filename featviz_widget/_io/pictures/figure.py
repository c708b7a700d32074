"""Scenes side by side in a matplotlib figure, with one legend."""

import io
from collections.abc import Callable
from dataclasses import dataclass, replace
from math import ceil
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from ..._arrays import Array, Positions, counted
from ..._errors import InputError, InputTypeError
from ..._layouts.backgrounds import Cells
from .axes import draw_axes, map_title, score_lines, size_of, text_style
from .background import draw_background
from .box import draw_box
from .cells import cell_polygons, draw_cells
from .legend import colour_bars, draw_colour_bar, draw_legend, legend_entries
from .names import draw_names
from .palette import MUTED, PAPER
from .points import draw_points
from .quadrants import draw_quadrants
from .scene import Scene
from .thumbnails import draw_thumbnails
from .ticks import axis_ticks, shorten

_MOST_COLUMNS = 5
_ENTRIES = (24, 12, 6, 3, 1)  # in the legend. A figure of a given size takes fewer until the plot has its share
_LEAST_SHARE = 0.6  # of the figure's height
_BAR_WIDTH = 84  # of a still's colour bar, with its text


class NotebookFigure(Figure):
    """Shows itself in a notebook. pyplot does not know of it, so it is neither shown twice nor kept alive."""

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        self.savefig(file := io.BytesIO(), format="png", dpi=200, facecolor=self.get_facecolor())
        return file.getvalue(), {"width": round(100 * self.get_figwidth())}


@dataclass(frozen=True)
class FigureOptions:
    """As `FeatureView.figure` takes them."""

    ax: Any = None
    figsize: Any = None
    legend: bool = True
    title: str | None = None
    markers: bool = False


def draw_figure(
    rows: list[list[Scene]], thumbnails: Callable[[Positions], Array] | None, options: FigureOptions
) -> Figure:
    """`rows` holds the scenes of the same epochs in each number of dimensions."""
    is_small = (
        options.ax is not None and size_of(_parse_axes(options.ax, sum(map(len, rows)), options.figsize)[0])[1] < 220
    )
    for most in _ENTRIES[int(is_small) :]:
        style: dict[str, Any] = {"has_markers": options.markers, "is_terse": most != _ENTRIES[0]}
        scenes = [replace(scene, **style) for row in rows for scene in row]
        figure, axes = _laid_out(scenes, len(rows[0]), most, options)
        heights = {round(each.get_position().y0, 3): each.get_position().height for each in axes}
        if options.figsize is None or sum(heights.values()) >= _LEAST_SHARE:
            break
    for each, scene in zip(axes, scenes, strict=True):
        text_pixels = draw_scene(each, scene)
        if thumbnails:
            draw_thumbnails(each, scene, thumbnails, text_pixels)
    return figure


def _laid_out(scenes: list[Scene], epochs: int, most: int, options: FigureOptions) -> tuple[Figure, list[Axes]]:
    """With all that takes room round the plots, and at most that many categories in the legend."""
    is_strip, is_ours = epochs > 1, options.ax is None
    if is_ours:
        columns = ceil(epochs / ceil(epochs / _MOST_COLUMNS)) if is_strip else ceil(len(scenes) / ceil(len(scenes) / 3))
        axes = _new_axes(scenes, columns, is_strip, options.figsize)
    else:
        axes, columns = _parse_axes(options.ax, len(scenes), options.figsize), len(scenes)
    figure: Any = axes[0].figure
    shares_title = is_strip and is_ours and not any(scene.camera for scene in scenes)
    if shares_title and scenes[0].is_map:
        figure.supxlabel(map_title(scenes[0], figure.get_figwidth() * 96), **text_style(MUTED, "small"))
    elif shares_title:
        figure.supxlabel(shorten(scenes[0].frame.titles[0], 160), **text_style())
    if options.title and is_ours and len(scenes) > 1:
        figure.suptitle(options.title, weight="bold", **text_style(size="title"))
    elif options.title:
        scenes = [replace(scenes[0], title=options.title), *scenes[1:]]
    for number, (each, scene) in enumerate(zip(axes, scenes, strict=True)):
        draw_axes(each, scene, (not shares_title, not is_strip or not is_ours or number % columns == 0))
    for ramp in colour_bars(scenes[0])[::-1] if options.legend else ():
        draw_colour_bar(figure, ramp, ax=axes, aspect=28, pad=0.02, fraction=0.06)
    entries, legend = legend_entries(scenes, most) if options.legend else [], None
    if entries:
        side = "lower" if not is_strip else "right" if options.title else "upper"
        legend = draw_legend(axes[-1], entries, f"outside {side} center" if is_ours else None)
    while figure is not figure.figure:  # a subfigure has no layout of its own
        figure = figure.figure
    if layout := figure.get_layout_engine():
        layout.execute(figure)  # the size of each plot decides that of its points and thumbnails
    elif legend:  # nothing else will make room for it
        left, bottom, width, height = axes[-1].get_position().bounds
        room = min(legend.get_window_extent().height / axes[-1].figure.bbox.height, height / 2)
        axes[-1].set_position((left, bottom + room, width, height - room))
        axes[-1].set_in_layout(True)
    return figure, axes


def draw_still(scene: Scene, width: int, height: int, among: list[Scene] | None = None) -> Array:
    """RGBA pixels. Margins and titles are placed by hand, since matplotlib would measure every tick again to do it.

    The legend is for all the scenes that it is `among`.
    """
    canvas = FigureCanvasAgg(figure := Figure((width / 96, height / 96), dpi=96))
    ax, ramps, entries = figure.add_subplot(), colour_bars(scene), legend_entries(among or [scene], width // 50)
    left, bottom = 20.0, 10 + (draw_legend(ax, entries, "lower center").get_window_extent().y1 if entries else 0)
    right, above = width - 16 - _BAR_WIDTH * len(ramps), 32 * bool(scene.frame.odds and not scene.camera)
    if scene.is_map:
        bottom += 14 + 12 * map_title(scene, right - left).count("\n")
    elif not scene.camera:
        letters = max(map(len, axis_ticks(scene, 1, scene.limits[1], height).values()), default=0)
        left, bottom = 42 + 6.5 * letters, bottom + 40
    top = 24 + 12 * max(score_lines(each, right - left)[1] for each in among or [scene])
    wide, high = right - left, height - top - above - bottom
    ax.set_position((left / width, bottom / height, wide / width, high / height))
    ax.xaxis.set_label_coords(0.5, (-5 if scene.is_map else -22) / high)
    ax.yaxis.set_label_coords((31 - left) / wide, 0.5)
    with rc_context({"axes.titley": 1 + above / high}):
        draw_axes(ax, scene)
    for number, ramp in enumerate(ramps):
        box = ((right + 12 + _BAR_WIDTH * number) / width, bottom / height, 10 / width, high / height)
        draw_colour_bar(figure, ramp, cax=figure.add_axes(box))
    draw_scene(ax, scene, draft=True)
    canvas.draw()
    return np.asarray(canvas.buffer_rgba())


def draw_footer(text: str, width: int, height: int) -> Array:
    """RGBA pixels of one line of text."""
    canvas = FigureCanvasAgg(figure := Figure((width / 96, height / 96), dpi=96, facecolor=PAPER))
    figure.text(0.5, 0.45, text, ha="center", va="center", style="italic", **text_style())
    canvas.draw()
    return np.asarray(canvas.buffer_rgba())


def draw_scene(ax: Axes, scene: Scene, draft: bool = False) -> Array:
    """What is inside the plot; a draft has a coarser background. Returns the pixels that text covers."""
    draw_points(ax, scene)
    if scene.camera:
        return draw_box(ax, scene, scene.camera)
    regions = []
    if isinstance(cells := scene.background, Cells):
        draw_cells(ax, scene, cells, polygons := cell_polygons(cells, scene.limits))
        regions = [(cells.classes[cell], polygon) for cell, polygon in polygons.items()]
    elif scene.corners:
        draw_quadrants(ax, scene, scene.corners)
    elif not scene.is_map:
        draw_background(ax, scene, draft)
    return draw_names(ax, scene, regions)


def _new_axes(scenes: list[Scene], columns: int, is_strip: bool, figsize: Any) -> list[Axes]:
    lines, in_3d = ceil(len(scenes) / columns), any(scene.camera for scene in scenes)
    width, height = ((3.4, 3) if in_3d else (2.3, 2.2)) if is_strip else [(6.4, 4), (5.4, 4), (3.8, 3.3)][columns - 1]
    height = max(
        height, 5 * (scenes[0].is_map and not is_strip and columns < 3), min(12, 0.17 * len(scenes[0].lanes or ()) + 1)
    )
    size = (width * columns, height * lines + 0.5) if figsize is None else figsize
    figure = NotebookFigure(size, dpi=150, facecolor=PAPER, layout="constrained")
    FigureCanvasAgg(figure)
    if scenes[0].is_terse:
        figure.set_layout_engine("constrained", h_pad=0.02, w_pad=0.02)
    grid = figure.add_gridspec(lines, columns)
    return [figure.add_subplot(grid[number]) for number in range(len(scenes))]


def _parse_axes(ax: Any, count: int, figsize: Any) -> list[Axes]:
    axes = list(np.ravel(ax))
    if not all(isinstance(each, Axes) and each.name == "rectilinear" for each in axes):
        raise InputTypeError("ax must be ordinary matplotlib Axes, even for a 3D view, which is drawn flat.")
    if len(axes) != count:
        raise InputError(f"The figure has {counted(count, 'plot')}, so ax must hold that many Axes, not {len(axes)}.")
    if figsize is not None:
        raise InputError("Pass ax or figsize, not both: the Axes already belong to a figure with a size.")
    return axes
