"""One scene on one matplotlib Axes."""

import textwrap
from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import ScaledTranslation

from ..._arrays import Array, Positions
from ..._layouts.camera import Camera
from .backdrop import paint
from .border import border_thumbnails
from .marks import density, discs
from .palette import GREY, INK, MUTED, PAPER, RULE
from .scene import Scene
from .space import box_labels, box_shapes, lettered_pixels
from .ticks import BETWEEN, Ticks, named_ticks, probability_ticks, shorten

POINT = 0.75  # the points in a CSS pixel
_NARROW = 300
_MOST_VECTORS = 5000
_BACKDROP_DETAIL = 2.5  # its pixels along a CSS pixel
_MOST_BACKDROP_PIXELS = 1200


def colour(ink: Array) -> Any:
    return tuple((ink / 255).clip(0, 1).tolist())


def lettering(ink: Array = INK, size: float = 8.5) -> dict[str, Any]:
    """The style of text that is shown as it is written, whatever dollar signs it has."""
    return {"color": colour(ink), "fontsize": size, "parse_math": False, "usetex": False}


def style_ticks(ax: Any) -> None:
    ax.tick_params(color=colour(GREY), labelcolor=colour(MUTED), labelsize=7.5, length=2.5, width=0.6, pad=2)
    for axis in (ax.xaxis, ax.yaxis):
        axis.get_offset_text().set(color=colour(MUTED), fontsize=7.5)
    for spine in ax.spines.values():
        spine.set(color=colour(RULE), linewidth=0.6)


def area(ax: Axes) -> tuple[float, float]:
    width, height = np.asarray(ax.bbox.size) / ax.figure.dpi * 72 / POINT
    return float(width), float(height)


def draw_axes(ax: Axes, scene: Scene, titled: tuple[bool, bool]) -> None:
    """All that takes room round the plot. `titled` says which of the two axes are named."""
    size = area(ax)
    narrow = size[0] < _NARROW
    ax.set(xlim=scene.limits[0], ylim=scene.limits[1], facecolor=colour(PAPER))
    ax.grid(False)
    if scene.heading:
        ax.set_title(scene.heading, loc="left", fontweight="bold", **lettering())
    ax.set_title("   ".join(scene.scores[-1:] if narrow else scene.scores), loc="right", **lettering(MUTED, 7.5))
    if notes := " · ".join(filter(None, [scene.caution, scene.sample])):
        plate = {"boxstyle": "round,pad=0.35", "facecolor": "#fdf1d8", "edgecolor": "#e0b25a", "linewidth": 0.5}
        corner: dict[str, Any] = {"xycoords": "axes fraction", "textcoords": "offset points", "va": "top", "zorder": 9}
        ax.annotate(notes, (0, 1), (7, -7), bbox=plate, **corner, **lettering(size=7.5)).set_in_layout(False)
    if scene.camera:
        ax.set_axis_off()
        return
    style_ticks(ax)
    for number, axis in enumerate((ax.xaxis, ax.yaxis)):
        if (names := named_ticks(scene, number, scene.limits[number], size[number])) is not None:
            _set_ticks(axis, names)
        else:
            axis.set_major_locator(MaxNLocator(max(4, int(size[number] / 50)), steps=[1, 2, 5, 10], min_n_ticks=3))
        if titled[number]:
            axis.set_label_text(_wrapped(scene.frame.titles[number], size[number]), **lettering())
    if scene.frame.odds and scene.frame.background.kind != "blank":
        top = ax.secondary_xaxis("top")
        style_ticks(top)
        _set_ticks(top.xaxis, probability_ticks(scene.limits[0], size[0]))
        top.set_xlabel(_wrapped("probability" if narrow else scene.frame.odds, size[0]), **lettering(MUTED, 7.5))


def draw_scene(ax: Axes, scene: Scene) -> None:
    size = area(ax)
    extent = (*scene.limits[0], *scene.limits[1])
    if scene.camera:
        _draw_box(ax, scene, scene.camera)
    else:
        backdrop = paint(scene, *(int(np.clip(side * _BACKDROP_DETAIL, 2, _MOST_BACKDROP_PIXELS)) for side in size))
        _show(ax, backdrop.image, extent, 0)
        lines = LineCollection(list(backdrop.lines), colors=backdrop.inks / 255, linewidths=0.8, capstyle="round")
        lines.set(zorder=1, rasterized=len(backdrop.lines) > 4 * _MOST_VECTORS)
        ax.add_collection(lines, autolim=False)
    for image in density(scene, *(max(1, int(side * 1.5)) for side in size)):
        _show(ax, image, extent, 2)
    marks = discs(scene, size)
    if len(marks.places):
        ax.scatter(
            marks.places[:, 0],
            marks.places[:, 1],
            s=(2 * POINT * marks.radii) ** 2,
            marker="o",
            facecolors=(marks.faces / 255).clip(0, 1),
            edgecolors=(marks.edges / 255).clip(0, 1).tolist(),
            linewidths=(POINT * marks.widths).tolist(),
            rasterized=len(scene.rows) > _MOST_VECTORS,
            zorder=3,
        )


def draw_thumbnails(ax: Axes, scene: Scene, thumbnails: Callable[[Positions], Array]) -> None:
    """In the units of the axes, so that they stay apart if the figure is resized."""
    size = area(ax)
    side = float(np.clip(min(size) / 12, 14, 32))
    codes = scene.classes.codes if scene.classes.names else np.zeros(len(scene.rows), int)
    lettered = lettered_pixels(scene, scene.camera, size) if scene.camera else np.zeros((0, 2))
    placed = border_thumbnails(scene.pixels(scene.places, size), codes, size, side, lettered)
    if not placed:
        return
    for (which, centre), image in zip(placed.items(), thumbnails(scene.rows[list(placed)]), strict=True):
        reach = np.array(image.shape[1::-1]) / max(image.shape[:2]) * side / 2
        (left, top), middle, (right, bottom) = scene.places_of(np.array([centre - reach, centre, centre + reach]), size)
        ink = colour(scene.classes.ink(which))
        ax.plot(*np.transpose([scene.places[which], middle]), "-", color=ink, linewidth=0.6, zorder=2.5)
        _show(ax, np.broadcast_to(image, (*image.shape[:2], 3)), (left, right, bottom, top), 5)
        ax.add_patch(Rectangle((left, bottom), right - left, top - bottom, fill=False, color=ink, lw=1, zorder=6))


def _draw_box(ax: Axes, scene: Scene, camera: Camera) -> None:
    shapes = box_shapes(scene, camera, area(ax))
    box = PolyCollection(
        [shape.places for shape in shapes],
        facecolors=[(*colour(shape.fill), shape.opacity) for shape in shapes],
        edgecolors=[colour(shape.outline) for shape in shapes],
        linewidths=0.6,
        zorder=1,
    )
    ax.add_collection(box, autolim=False)
    low, high = np.transpose(scene.limits)
    for label in box_labels(scene, camera, area(ax)):
        if ((label.place >= low) & (label.place <= high)).all():
            right, down = label.offset * POINT / 72
            x, y = label.place
            text = ax.text(x, y, label.text, ha="center", va="center", zorder=4, **lettering(label.ink, 7.5))
            text.set_transform(ax.transData + ScaledTranslation(right, -down, ax.figure.dpi_scale_trans))
            if label.along is not None:
                angle = np.degrees(np.arctan2(label.along[1], label.along[0]))
                text.set(rotation=angle, rotation_mode="anchor", transform_rotates_text=True)


def _show(ax: Axes, image: Array, extent: Any, zorder: float) -> None:
    # Without interpolation, a PDF or an SVG holds the image's own pixels.
    ax.imshow(image, extent=extent, origin="upper", aspect="auto", interpolation="none", zorder=zorder)


def _set_ticks(axis: Axis, ticks: Ticks) -> None:
    axis.set_ticks(list(ticks), list(ticks.values()), parse_math=False, usetex=False)


def _wrapped(title: str, length: float) -> str:
    most = max(24, int(length / 5.2))
    return textwrap.fill(shorten(title if len(title) <= most else title.replace(BETWEEN, " · "), 160), most)
