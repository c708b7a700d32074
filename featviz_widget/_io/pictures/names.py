"""Classes' names on a map, none over another. js/geometry/names.ts keeps them apart the same way."""

from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes
from matplotlib.font_manager import FontProperties
from matplotlib.patheffects import withStroke
from matplotlib.textpath import text_to_path

from ..._arrays import Array
from ..._layouts.frame import ClassNames
from .axes import POINT, size_of, text_style
from .palette import PAPER
from .scene import Scene
from .ticks import shorten

_GAP = 8
_MOST_COVER = 0.09  # of the plot, by all the names together
_LEAST_REGION = 0.03  # of the plot, for a region to be named away from its rows
_REPEAT_AFTER = 150
_FEW_ROWS = 12  # for each name, which would hide them if it were written over them
_FEW_CLASSES = 12
_FULL_SIDE = 400  # a smaller plot has smaller names


def draw_names(ax: Axes, scene: Scene, anchors: ClassNames, regions: list[tuple[int, Array]]) -> Array:
    """`regions` are classes with polygons. Returns pixels along every name, for thumbnails to keep clear of."""
    size, names = size_of(ax), scene.classes.names
    full = 11 if len(set(anchors.classes)) > _FEW_CLASSES else 17 if max(map(len, names)) < 3 else 13
    font = FontProperties(size=max(9, full * min(1, min(size) / _FULL_SIDE) ** 0.5) * POINT, weight="bold")
    height, room = 1.25 * font.get_size_in_points() / POINT, _MOST_COVER * size[0] * size[1]
    halo = [withStroke(linewidth=3.5 * POINT, foreground=(*PAPER, 0.85))]
    placed, text_pixels = np.zeros((0, 4)), [np.zeros((0, 2))]  # each name's class, centre and width
    for code, place, repeat_after in _candidates(scene, anchors, regions, size, height):
        if room <= 0 or code in scene.hidden or not (text := shorten(names[code]).strip()):
            continue
        width = text_to_path.get_text_width_height_descent(text, font, ismath=False)[0] / POINT
        reach = np.array([width, height]) / 2 + 3
        centre = place.clip(reach, size - reach)
        across, down = np.abs(placed[:, 1:3] - centre).T
        is_clear = (across >= (placed[:, 3] + width) / 2 + _GAP) | (down >= height + _GAP / 2)
        is_new = (placed[:, 0] != code) | (np.hypot(across, down) > repeat_after + width)
        if width + 6 > size[0] or not (is_clear & is_new).all():
            continue
        placed, room = np.vstack([placed, [code, *centre, width]]), room - width * height
        x, y = scene.to_coords(centre, size)
        style = text_style(size=font.get_size_in_points())
        name = ax.text(x, y, text, ha="center", va="center", weight="bold", path_effects=halo, zorder=4, **style)
        name.set_in_layout(False)
        text_pixels.append(centre + np.outer(np.linspace(-0.5, 0.5, 2 + len(text) // 2), [width, 0]))
    return np.vstack(text_pixels)


def _candidates(
    scene: Scene, anchors: ClassNames, regions: list[tuple[int, Array]], size: tuple[float, float], height: float
) -> Iterator[tuple[int, Array, float]]:
    """A class, a pixel, and how far it must be from the same name: the crowds in view, then the large regions."""
    lift = (height / 2 + 5) * (len(scene.frame.predicted) < _FEW_ROWS * len(anchors.classes))
    for code, place in zip(
        anchors.classes, scene.to_pixels(np.column_stack([anchors.x, anchors.y]), size), strict=True
    ):
        if ((place >= 0) & (place <= size)).all():
            yield code, place - [0, lift], _REPEAT_AFTER
    large = []
    for code, polygon in regions:
        start = scene.to_pixels(polygon, size)
        end = np.roll(start, -1, axis=0)
        cross = start[:, 0] * end[:, 1] - end[:, 0] * start[:, 1]
        if (area := abs(cross.sum()) / 2) > _LEAST_REGION * size[0] * size[1]:
            large.append((area, code, cross @ (start + end) / (3 * cross.sum())))
    for _, code, centre in sorted(large, key=lambda region: -region[0]):
        yield code, centre, np.inf
