"""Smooth discs and fitted text on a Pillow image."""

from contextlib import suppress
from functools import cache, lru_cache
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from ..._arrays import Array
from .palette import INK
from .ticks import shorten

_FONTS = ("DejaVuSans.ttf", "Arial.ttf", "arial.ttf", "LiberationSans-Regular.ttf")
_PLAIN_SIGNS = str.maketrans({"←": "<", "→": ">", "−": "-", "²": "2", "·": "|", "…": "..."})
_REACH = 8  # of the largest disc


def rgb(ink: Array) -> tuple[int, ...]:
    return tuple(ink.round().astype(int).tolist())


@cache
def _font() -> tuple[Any, dict[int, str]]:
    """A font of the system's; or else Pillow's own, with stand-ins for the signs that it lacks."""
    for name in _FONTS:
        with suppress(OSError, ImportError):
            return ImageFont.truetype(name, 11, layout_engine=ImageFont.Layout.BASIC), {}
    return ImageFont.load_default(12), _PLAIN_SIGNS


def width_of(text: str) -> float:
    font, signs = _font()
    return float(font.getlength(text.translate(signs)))


def _fitted(text: str, room: float) -> str:
    text = shorten(text, 160)
    while len(text) > 2 and (width := width_of(text)) > room:
        text = shorten(text, max(2, min(len(text) - 1, int(len(text) * room / width))))
    return text.translate(_font()[1])


@lru_cache(1024)
def _mask(inner: float, outer: float, opacity: float) -> Image.Image:
    distance = np.hypot(*np.mgrid[-_REACH : _REACH + 1, -_REACH : _REACH + 1])
    cover = (outer + 0.5 - distance).clip(0, 1) - (inner + 0.5 - distance).clip(0, 1)
    return Image.fromarray((cover * opacity).round().astype(np.uint8))


class Sheet:
    def __init__(self, image: Image.Image) -> None:
        self.image, self.pen = image, ImageDraw.Draw(image, "RGBA")

    def write(self, at: tuple[float, float], text: str, ink: Array, anchor: str = "mm", room: float = 1e3) -> None:
        self.pen.text((round(at[0]), round(at[1])), _fitted(text, room), rgb(ink), _font()[0], anchor)

    def write_along(self, at: tuple[float, float], text: str, ink: Array, degrees: float, room: float) -> None:
        text = _fitted(text, room)
        mask = Image.new("L", (round(width_of(text)) + 4, 16))
        ImageDraw.Draw(mask).text((2, 8), text, 255, _font()[0], "lm")
        mask = mask.rotate(degrees, Image.Resampling.BICUBIC, expand=True)
        self.pen.bitmap((round(at[0] - mask.width / 2), round(at[1] - mask.height / 2)), mask, rgb(ink))

    def tag(self, at: tuple[float, float], text: str, anchor: str, plate: str) -> None:
        """Text on a plate, which starts ("lm") or ends ("rm") there."""
        width = width_of(text) + 10
        left = at[0] - width * (anchor == "rm")
        self.pen.rounded_rectangle([left, at[1] - 8, left + width, at[1] + 8], 4, plate)
        self.write((left + 5, at[1]), text, INK, "lm")

    def circle(self, at: tuple[float, float], radius: float, face: Array, edge: Array) -> None:
        self.stamp(*(np.array([part]) for part in (at, radius, [*face, 255], [*edge, 255], 1.2)))

    def stamp(self, centres: Array, radii: Array, faces: Array, edges: Array, widths: Array) -> None:
        """Discs with edges, in order. Sizes are rounded, so that a few masks do for all."""
        sizes = (np.column_stack([radii, radii - widths / 2, radii + widths / 2]) * 8).round() / 8
        parts = (centres.astype(int) - _REACH, sizes, faces.round().astype(int), edges.round().astype(int))
        for corner, (radius, inner, outer), face, edge in zip(*(part.tolist() for part in parts), strict=True):
            if face[3]:
                self.pen.bitmap(corner, _mask(-1, radius, face[3]), tuple(face[:3]))
            if edge[3]:
                self.pen.bitmap(corner, _mask(inner, outer, edge[3]), tuple(edge[:3]))
