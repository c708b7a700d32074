"""What is written round a plot: titles, ticks and notes."""

import textwrap
from typing import Any

from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.font_manager import FontProperties
from matplotlib.transforms import ScaledTranslation

from ..._arrays import Array
from .palette import GREY, INK, MUTED, PAPER, RULE
from .scene import Scene
from .ticks import Ticks, axis_ticks, probability_ticks, shorten

POINT = 0.75  # the points in a CSS pixel
SEPARATOR = "   ·   "  # between the parts of an axis's title
_NARROW = 300
_LINE = 1.2  # a line's height, for each point of its font
_LETTER = 0.74  # a letter's mean width in pixels, for each point of its font
_SIZES: dict[str, tuple[Any, float, float]] = {  # the setting, matplotlib's default and ours, in points
    "label": ("axes.labelsize", 10, 8.5),
    "small": ("xtick.labelsize", 10, 7.5),
    "legend": ("legend.fontsize", 10, 8),
    "title": ("axes.titlesize", 12, 9.5),
}


def text_style(colour: Array = INK, size: float | str = "label") -> dict[str, Any]:
    """For text that is shown as it is written, whatever dollar signs it has. `size` is points, or one of `_SIZES`."""
    points = font_size(size) if isinstance(size, str) else size
    return {"color": colour, "fontsize": points, "parse_math": False, "usetex": False}


def font_size(role: str) -> float:
    """The user's, if their rcParams change it; otherwise ours."""
    setting, usual, ours = _SIZES[role]
    theirs = FontProperties(size=rcParams[setting]).get_size_in_points()
    return ours if theirs == usual else theirs


def size_of(ax: Axes) -> tuple[float, float]:
    return ax.bbox.width / ax.figure.dpi * 72 / POINT, ax.bbox.height / ax.figure.dpi * 72 / POINT


def draw_axes(ax: Axes, scene: Scene, titled: tuple[bool, bool] = (True, True)) -> None:
    """All that takes room round the plot. `titled` says which of the two axes are named."""
    size = size_of(ax)
    narrow = size[0] < _NARROW
    ax.set(xlim=scene.limits[0], ylim=scene.limits[1], facecolor=PAPER)
    ax.grid(False)
    scores, lines_below = score_lines(scene, size[0])
    ax.set_title("\n".join(scores), loc="right", **text_style(MUTED, "small"))
    if left := scene.title or scene.heading:
        text = ax.set_title(left, loc="left", fontweight="bold", **text_style())
        rise = ScaledTranslation(0, lines_below * _LINE * font_size("small") / 72, ax.figure.dpi_scale_trans)
        text.set_transform(text.get_transform() + rise)
    box = {"boxstyle": "round,pad=0.35", "facecolor": "#fdf1d8", "edgecolor": "#e0b25a", "linewidth": 0.5}
    corner: dict[str, Any] = {"xycoords": "axes fraction", "textcoords": "offset points", "bbox": box, "zorder": 9}
    corner |= text_style(size="small")
    if notes := " · ".join(filter(None, [scene.caution, scene.sample])):
        down = 7 + bool(scene.corners) * _LINE * font_size("small")  # below a quadrant's name
        ax.annotate(notes, (0, 1), (7, -down), va="top", **corner).set_in_layout(False)
    if scene.camera:
        ax.set_axis_off()
        return
    if scene.is_map:  # its axes have no units
        draw_axis(ax.xaxis, {}, map_title(scene, size[0]) * titled[0], text_style(MUTED, "small"))
        draw_axis(ax.yaxis, {}, "", {})
        return
    for number, axis in enumerate((ax.xaxis, ax.yaxis)):
        title = _wrap(scene.frame.titles[number], size[number]) if titled[number] else ""
        title = _one_line(scene.frame.titles[number], size[number]) if scene.is_terse and title else title
        draw_axis(axis, axis_ticks(scene, number, scene.limits[number], size[number]), title, text_style())
    if scene.frame.odds and scene.frame.background.kind != "blank" and not scene.is_terse:
        ticks, title = probability_ticks(scene.limits[0], size[0]), "probability" if narrow else scene.frame.odds
        draw_axis(ax.secondary_xaxis("top").xaxis, ticks, _wrap(title, size[0]), text_style(MUTED, "small"))


def score_lines(scene: Scene, length: float) -> tuple[list[str], int]:
    """What is written above a plot on the right, and how many of those lines are lower than the title on the left.

    For lack of room the training score goes, but never a caveat or the epoch.
    """
    left = scene.title or scene.heading
    about = [scene.heading] if scene.title and scene.heading else []
    scores = {} if scene.is_terse and left else scene.scores
    judging = [text for name, text in scores.items() if len(scores) == 1 or not name.startswith("train")]
    letters = int(length / _LETTER / font_size("small"))
    beside = max(0, letters - int(1.25 * len(left) * font_size("label") / font_size("small")))  # bold is wider
    for words in (about + list(scores.values()), about + judging):
        if len(line := "   ".join(words)) <= beside:
            return [line], 0
    lines = "\n".join(words if len(words) <= letters else words.replace(" (", "\n(") for words in about + judging)
    first, *others = lines.split("\n")
    return [first, *others], len(others) + (len(first) > beside)


def map_title(scene: Scene, length: float) -> str:
    """What was mapped and how faithfully, then what is exact and what is not."""
    frame = scene.frame
    if scene.is_terse:
        return _one_line(frame.tag.text if frame.tag else frame.titles[0], length)
    # Each epoch of a strip has its own fidelity, and the strip has one title.
    tag = frame.tag.text if frame.tag and not scene.in_strip else None
    lines = [SEPARATOR.join(filter(None, [shorten(frame.titles[0], 60), tag])), frame.caption]
    return "\n".join(_wrap(line, length) for line in lines)


def draw_axis(axis: Any, ticks: Ticks, title: str, style: dict[str, Any]) -> None:
    axis.set_tick_params(
        color=GREY,
        labelcolor=MUTED,
        labelsize=font_size("small"),
        labelfontfamily=rcParams["font.family"],
        length=2.5,
        width=0.6,
        pad=2,
    )
    axis.set_ticks(list(ticks), list(ticks.values()), parse_math=False, usetex=False)
    if title:
        axis.set_label_text(title, **style)
    axis.axes.spines[:].set(edgecolor=RULE, linewidth=0.6)


def draw_image(ax: Axes, image: Array, limits: Any, zorder: float) -> None:
    # Without interpolation, a PDF or an SVG holds the image's own pixels.
    ax.imshow(
        image, extent=(*limits[0], *limits[1]), origin="upper", aspect="auto", interpolation="none", zorder=zorder
    )


def _one_line(title: str, length: float) -> str:
    """A title of three parts loses its middle first."""
    most, parts = int(length / 0.66 / font_size("label")), title.split(SEPARATOR)
    if len(" · ".join(parts)) > most and len(parts) == 3:
        parts[1] = "margin" if parts[1].startswith("lead") else parts[1]
    text = " · ".join(parts)
    return shorten(text if len(text) <= most else text.partition(" of ")[0], most)


def _wrap(title: str, length: float) -> str:
    most = max(24, int(length / 0.61 / font_size("label")))
    return textwrap.fill(shorten(title if len(title) <= most else title.replace(SEPARATOR, " · "), 160), most)
