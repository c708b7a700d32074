"""The legend and the colour bars. js/ui/panel/Legend.tsx uses the same words, and a browser test compares the two."""

from dataclasses import replace
from math import ceil
from typing import Any, TypeAlias

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.legend import Legend
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.transforms import ScaledTranslation

from ..._arrays import Array
from ..._layouts.backgrounds import ANOTHER, Cells, Lanes, Mesh, Regions
from .axes import draw_axis, font_size, size_of, text_style
from .colouring import Colouring
from .palette import MUTED, PAPER, RULE
from .points import ADDED, MARKERS, ring_masks
from .scene import Scene
from .ticks import linear_ticks, shorten

Entry: TypeAlias = tuple[str, Any]  # its text and its handle


def legend_entries(scenes: list[Scene], most: int) -> list[Entry]:
    """With at most that many for each set of categories."""
    fill, prediction = scenes[0].fill, scenes[0].prediction
    filled = {code for scene in scenes for code in _distinct(scene.fill.codes)}
    behind = {code for scene in scenes if prediction.names for code in _background_classes(scene)}
    in_rings = {code for scene in scenes if prediction.names and scene.predicts for code in _ring_classes(scene)}
    own_scale = fill.same_scale(prediction)

    def predicted(code: int) -> Entry:
        text = "predicted " + ("another class" if code == ANOTHER else shorten(prediction.names[code]))
        patch = Patch(fc=prediction.pale[code], ec=RULE, lw=0.5)
        return text, patch if code in behind else _dot(PAPER, prediction.palette[code])

    def cut(codes: list[int]) -> tuple[list[int], list[Entry]]:
        more = (f"and {len(codes) - most + 1:,} more", Patch(visible=False))
        return (codes, []) if len(codes) <= most else (codes[: most - 1], [more])

    entries: list[Entry] = []
    shapes = MARKERS if scenes[0].has_markers else "o"
    is_named = scenes[0].lanes or scenes[0].frame.names  # on the plot itself
    if fill.names and not (own_scale and is_named and len(filled) > most):
        prefix = "" if fill.title in ("label", "error") else "predicted " if own_scale else f"{shorten(fill.title)} "
        codes, more = cut(sorted(filled - {-1}))
        entries += [
            (prefix + shorten(fill.names[code]), _dot(fill.palette[code], marker=shapes[code % len(shapes)]))
            for code in codes
        ] + more
    if -1 in filled:
        entries.append(("no label" if fill.title == "label" else "no value", _dot(fill.palette[-1])))
    if not scenes[0].lanes and not (is_named and len(behind) > most):
        named = behind | in_rings if len(filled | in_rings) <= most else behind
        codes, more = cut(sorted(named - {ANOTHER} - (filled if own_scale else set())))
        entries += [*map(predicted, codes), *more]
    return entries + [predicted(ANOTHER) for _ in behind & {ANOTHER}] + _ring_entries(scenes)


def _ring_entries(scenes: list[Scene]) -> list[Entry]:
    split = any(ring_masks(scene)[1].any() for scene in scenes)
    entries = [("training", _dot(MUTED)), ("held out", _dot(MUTED, MUTED))] if split else []
    if any(scene.added.any() and not scene.has_markers for scene in scenes):
        entries.append(("added", _dot(MUTED, marker=ADDED)))
    if any(scene.hollow.any() for scene in scenes):
        entries.append(("off the slice" if scenes[0].frame.levels else "third class", _dot(MUTED, MUTED, hollow=True)))
    mistakes = [(scene, row) for scene in scenes for row in np.flatnonzero(ring_masks(scene)[0] & ~scene.hollow)[:1]]
    entries += [
        ("misclassified", _dot(scene.fill.colours(row), scene.prediction.colours(row))) for scene, row in mistakes[:1]
    ]
    meaning = " (ring: prediction)" * (scenes[0].predicts and not scenes[0].is_terse)
    return entries[:-1] + [(text + meaning, handle) for text, handle in entries[-1:]]


def draw_legend(ax: Axes, entries: list[Entry], loc: str | None) -> Legend:
    """At `loc` in the whole figure; with none, under the Axes, since the rest of the figure is the caller's."""
    # The words come later, because matplotlib drops a label that starts with an underscore.
    (texts, handles), labels = zip(*entries, strict=True), ["entry"] * len(entries)
    style: dict[str, Any] = {"handlelength": 1.1, "handletextpad": 0.45, "columnspacing": 1.4, "frameon": False}
    style |= {"fontsize": font_size("legend"), "labelspacing": 0.3, "borderaxespad": 0.1}
    style["ncols"] = _columns(list(map(len, texts)), (ax.figure if loc else ax).bbox.width / ax.figure.dpi)
    if loc:
        style["loc"] = loc
        legend = ax.figure.legend(handles, labels, **style)
    else:
        around = ax.get_tightbbox() or ax.bbox
        below = ax.transAxes + ScaledTranslation(0, (around.y0 - ax.bbox.y0) / ax.figure.dpi, ax.figure.dpi_scale_trans)
        legend = ax.legend(handles, labels, loc="upper center", bbox_to_anchor=(0.5, 0), bbox_transform=below, **style)
    for artist, text in zip(legend.get_texts(), texts, strict=True):
        artist.set(text=text, **text_style(size="legend"))
    return legend


def colour_bars(scene: Scene) -> list[Colouring]:
    fill, prediction = scene.fill, scene.prediction
    titled = replace(fill, title=shorten(fill.title, 32))
    if not scene.predicts:
        ramps = [titled]
    elif fill.domain and fill.title != "prediction" and fill.same_scale(prediction):
        ramps = [replace(titled, title=f"{titled.title} and prediction")]
    elif not fill.same_scale(prediction) and (fill.codes >= 0).any():
        ramps = [titled, prediction]
    else:
        ramps = [prediction]
    return [ramp for ramp in ramps if ramp.domain]


def draw_colour_bar(figure: Any, ramp: Colouring, **where: Any) -> None:
    scale = ScalarMappable(Normalize(*ramp.domain or ()), ListedColormap(ramp.palette[:-1]))
    ax = figure.colorbar(scale, extend="both" if ramp.clipped else "neither", **where).ax
    draw_axis(ax.yaxis, linear_ticks(ax.get_ylim(), size_of(ax)[1], vertical=True), ramp.title, text_style())


def _columns(letters: list[int], inches: float) -> int:
    """As many as fit, in as few lines as that takes."""
    splits = (np.array_split(letters, ceil(len(letters) / lines)) for lines in range(1, len(letters)))
    return next(
        (
            len(split)
            for split in splits
            if sum(0.33 + 0.062 * part.max() for part in split) * font_size("legend") / 8 < inches
        ),
        1,
    )


def _dot(colour: Array, ring: Array | None = None, hollow: bool = False, marker: str = "o") -> Any:
    def circle(size: float, face: Array, edge: Array) -> Line2D:
        return Line2D([], [], ls="", marker=marker, ms=size, mfc=tuple(face), mec=tuple(edge), mew=0.9)

    dot = circle(4.5 if ring is None else 3.5, PAPER if hollow else colour, colour)
    return dot if ring is None else (circle(7.5, PAPER, ring), dot)


def _ring_classes(scene: Scene) -> list[int]:
    return _distinct(scene.prediction.codes[np.logical_or(*ring_masks(scene)) | scene.hollow])


def _background_classes(scene: Scene) -> list[int]:
    background = None if scene.camera else scene.background
    if isinstance(background, Mesh):
        return _distinct(background.runs)
    if isinstance(background, Cells):
        return _distinct(background.classes)
    return background.classes if isinstance(background, Regions) else [ANOTHER] * isinstance(background, Lanes)


def _distinct(codes: Array) -> list[int]:
    return (np.flatnonzero(np.bincount(codes.astype(np.intp) + 1)) - 1).tolist()
