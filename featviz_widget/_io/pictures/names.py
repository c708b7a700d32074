"""The names of classes and topics on a map, none over another. js/geometry/names.ts keeps them apart the same way."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.font_manager import FontProperties
from matplotlib.patheffects import withStroke
from matplotlib.textpath import text_to_path

from ..._arrays import Array
from ..._layouts.frame import ClassNames
from .axes import POINT, draw_image, size_of, text_style
from .palette import PAPER
from .scene import Scene
from .ticks import shorten
from .topics import TopicAnchors

_GAP = 8
_MOST_COVER = 0.09  # of the plot, by all the names together
_LEAST_REGION = 0.03  # of the plot, for a region to be named away from its rows
_REPEAT_AFTER = 150
_FEW_ROWS = 12  # for each name, which would hide them if it were written over them
_FEW_CLASSES = 12
_FULL_SIDE = 400  # a smaller plot has smaller names
_TOPIC_LETTERS = 44
_TOPIC_PICTURE = 34


class _Page:
    """The room that names take on a plot, in pixels."""

    def __init__(self, ax: Axes, scene: Scene) -> None:
        self.ax, self.scene, self.size = ax, scene, size_of(ax)
        self.shrink = min(1, min(self.size) / _FULL_SIDE) ** 0.5
        self.room = _MOST_COVER * self.size[0] * self.size[1]
        self.placed = np.zeros((0, 4))  # each name's class, centre and width
        self.text_pixels = [np.zeros((0, 2))]

    def take(self, place: Array, width: float, height: float, code: int = -1, repeat_after: float = 0) -> Array | None:
        """The centre of a name that fits near `place`, clear of the others."""
        reach = np.array([width, height]) / 2 + 3
        centre = place.clip(reach, self.size - reach)
        across, down = np.abs(self.placed[:, 1:3] - centre).T
        is_clear = (across >= (self.placed[:, 3] + width) / 2 + _GAP) | (down >= height + _GAP / 2)
        is_new = (code < 0) | (self.placed[:, 0] != code) | (np.hypot(across, down) > repeat_after + width)
        if self.room <= 0 or width + 6 > self.size[0] or not (is_clear & is_new).all():
            return None
        self.placed, self.room = np.vstack([self.placed, [code, *centre, width]]), self.room - width * height
        self.text_pixels.append(centre + np.outer(np.linspace(-0.5, 0.5, 2 + int(width) // 14), [width, 0]))
        return centre

    def write(self, text: str, place: Array, pixels: float, look: dict[str, Any], *which: Any) -> None:
        font = FontProperties(size=pixels * POINT, **look)
        width = text_to_path.get_text_width_height_descent(text, font, ismath=False)[0] / POINT
        if (centre := self.take(place, width, 1.25 * pixels, *which)) is not None:
            halo = [withStroke(linewidth=3.5 * POINT, foreground=(*PAPER, 0.85))]
            style = text_style(size=font.get_size_in_points()) | look
            x, y = self.scene.to_coords(centre, self.size)
            name = self.ax.text(x, y, text, ha="center", va="center", path_effects=halo, zorder=4, **style)
            name.set_in_layout(False)


def draw_names(ax: Axes, scene: Scene, regions: list[tuple[int, Array]]) -> Array:
    """`regions` are classes with polygons. Returns pixels along every name, for thumbnails to keep clear of."""
    page, names = _Page(ax, scene), scene.classes.names
    if anchors := scene.frame.names:
        full = 11 if len(set(anchors.classes)) > _FEW_CLASSES else 17 if max(map(len, names)) < 3 else 13
        pixels = max(9, full * page.shrink)
        for code, place, repeat_after in _candidates(scene, anchors, regions, page.size, 1.25 * pixels):
            if page.room > 0 and code not in scene.hidden and (text := shorten(names[code]).strip()):
                page.write(text, place, pixels, {"weight": "bold"}, code, repeat_after)
    if scene.topics:
        _draw_topics(page, scene, scene.topics)
    return np.vstack(page.text_pixels)


def _draw_topics(page: _Page, scene: Scene, topics: TopicAnchors) -> None:
    page.room, side = _MOST_COVER * page.size[0] * page.size[1], _TOPIC_PICTURE * page.shrink
    for number, place in enumerate(scene.to_pixels(topics.places, page.size)):
        if not ((place >= 0) & (place <= page.size)).all():
            continue
        if scene.topic_pictures is None:
            text = shorten(topics.names[number], _TOPIC_LETTERS)
            page.write(text, place, max(9, 12 * page.shrink), {"style": "italic", "weight": "bold"})
        elif (centre := page.take(place, side, side)) is not None:
            image = scene.topic_pictures[number]
            reach = np.array(image.shape[1::-1]) / max(image.shape[:2]) * side / 2
            (left, top), (right, bottom) = scene.to_coords(np.array([centre - reach, centre + reach]), page.size)
            draw_image(page.ax, np.broadcast_to(image, (*image.shape[:2], 3)), ((left, right), (bottom, top)), 5)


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
