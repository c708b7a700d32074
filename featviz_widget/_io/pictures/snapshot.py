"""A small PNG of some scenes, for where a widget cannot run. It needs only Pillow."""

import io
from math import ceil

import numpy as np
from PIL import Image

from ..._layouts.camera import Camera
from .backdrop import paint
from .keys import Key, colour_bars, legend_keys
from .marks import discs
from .palette import GREY, INK, MUTED, PAPER, RULE
from .scene import Scene
from .sheet import Sheet, rgb, width_of
from .space import box_labels, box_shapes
from .ticks import axis_ticks, probability_ticks, shorten

MOST_ROWS = 1500
_LINE = 17
_HEADING = 22
_MOST_COLUMNS = 3
_MOST_KEYS = 12
_BAR = 90
_MOST_SEGMENTS = 4000  # more would be slow to draw, and would bury the regions that they part
# Pillow's quick quantiser has 16 levels a channel. Stretched like this, half of them go to the pale backgrounds.
_PLAIN, _STRETCHED = [0, 200, 254, 255], [0, 111, 239, 255]


def snapshot(scenes: list[tuple[str, Scene]]) -> bytes:
    """Of named scenes, side by side."""
    columns = ceil(len(scenes) / ceil(len(scenes) / _MOST_COLUMNS))
    width, height = (600, 380) if len(scenes) == 1 else (340, 330)
    page = Image.new("RGB", (width * columns, height * ceil(len(scenes) / columns)), "white")
    for number, (name, scene) in enumerate(scenes):
        page.paste(_picture(name, scene, width, height), (number % columns * width, number // columns * height))
    stretch = np.interp(np.arange(256), _PLAIN, _STRETCHED).round().astype(int).tolist()
    page = page.point(stretch * 3).quantize(256, Image.Quantize.FASTOCTREE)
    page.putpalette(np.interp(page.getpalette() or [], _STRETCHED, _PLAIN).round().astype(np.uint8).tobytes())
    page.save(file := io.BytesIO(), "PNG", compress_level=4)
    return file.getvalue()


def _picture(name: str, scene: Scene, width: int, height: int) -> Image.Image:
    sheet = Sheet(Image.new("RGB", (width, height), "white"))
    bottom = height - _legend(sheet, scene) - (4 if scene.camera else 2 * _LINE + 4)
    scores = "   ".join(scene.scores[-1:] if name else scene.scores)
    sheet.write((width - 10, 11), scores, MUTED, "rm")
    sheet.write((10, 11), " · ".join(filter(None, [name, scene.heading])), INK, "lm", width - 30 - width_of(scores))
    odds = scene.frame.odds if not scene.camera and scene.frame.background.kind != "blank" else None
    top = _HEADING + (2 * _LINE - 2) * bool(odds)
    left = 10 if scene.camera else _name_axes(sheet, scene, odds, top, bottom)

    size = (width - 10 - left, bottom - top)
    plot = _space(scene, scene.camera, size) if scene.camera else _flat(scene, size)
    marks = discs(scene, size)
    plot.stamp(scene.pixels(marks.places, size), marks.radii, marks.faces, marks.edges, marks.widths)
    if scene.caution:
        plot.tag((5, 13), scene.caution, "lm", "#fdf1d8")
    if scene.sample:
        plot.tag((size[0] - 5, 13 if scene.camera else size[1] - 13), scene.sample, "rm", "white")
    sheet.image.paste(plot.image, (left, top))
    return sheet.image


def _name_axes(sheet: Sheet, scene: Scene, odds: str | None, top: int, bottom: int) -> int:
    """Draws the ticks and titles round a flat plot, and returns where it starts on the left."""
    (x0, x1), (y0, y1) = scene.limits
    ticks = axis_ticks(scene, 1, (y0, y1), bottom - top)
    left, right = 30 + ceil(max(map(width_of, ticks.values()), default=0)), sheet.image.width - 10
    for at, text in ticks.items():
        y = bottom - (at - y0) / (y1 - y0) * (bottom - top)
        sheet.pen.line([(left - 4, y), (left, y)], rgb(GREY))
        sheet.write((left - 6, y), text, MUTED, "rm")
    sheet.write_along((11, (top + bottom) / 2), scene.frame.titles[1], INK, 90, bottom + top - 2 * _HEADING)
    scales = [(bottom, 1, scene.frame.titles[0], axis_ticks(scene, 0, (x0, x1), right - left))]
    scales += [(top - 1, -1, odds, probability_ticks((x0, x1), right - left))] if odds else []
    for y, outwards, title, ticks in scales:
        for at, text in ticks.items():
            x = left + (at - x0) / (x1 - x0) * (right - left)
            sheet.pen.line([(x, y), (x, y + 3 * outwards)], rgb(GREY))
            sheet.write((min(x, right + 9 - width_of(text) / 2), y + 11 * outwards), text, MUTED)
        sheet.write(((left + right) / 2, y + 26 * outwards), title, INK, room=right - left + 16)
    sheet.pen.rectangle([left - 1, top - 1, right, bottom], outline=rgb(RULE))
    return left


def _flat(scene: Scene, size: tuple[int, int]) -> Sheet:
    backdrop = paint(scene, size[0] // 2, size[1] // 2)
    # At twice the size, since Pillow does not smooth lines.
    large = Sheet(Image.fromarray(backdrop.image).resize((2 * size[0], 2 * size[1]), Image.Resampling.NEAREST))
    if len(backdrop.lines) <= _MOST_SEGMENTS:
        ends = scene.pixels(backdrop.lines, large.image.size).reshape(-1, 4)
        for line, ink in zip(ends.tolist(), backdrop.inks.astype(int).tolist(), strict=True):
            large.pen.line(line, tuple(ink), 3)
    return Sheet(large.image.reduce(2))


def _space(scene: Scene, camera: Camera, size: tuple[int, int]) -> Sheet:
    large = Sheet(Image.new("RGB", (2 * size[0], 2 * size[1]), "white"))
    for shape in box_shapes(scene, camera, size):
        outline = scene.pixels(shape.places, large.image.size).clip(-1e5, 1e5).ravel().tolist()
        if shape.opacity:
            large.pen.polygon(outline, (*rgb(shape.fill), round(255 * shape.opacity)))
        large.pen.line(outline + outline[:2], rgb(shape.outline), 2)
    sheet = Sheet(large.image.reduce(2))
    for label in box_labels(scene, camera, size):
        start = scene.pixels(label.place, size)
        x, y = (start + label.offset).clip(-1e4, 1e4)
        if label.along is None:
            sheet.write((x, y), label.text, label.ink)
        else:
            right, down = scene.pixels(label.place + label.along, size) - start
            sheet.write_along((x, y), label.text, label.ink, np.degrees(np.arctan2(-down, right)), size[0] * 0.7)
    return sheet


def _legend(sheet: Sheet, scene: Scene) -> int:
    """Draws lines of keys along the bottom, and returns their height."""
    width, height = sheet.image.size
    items: list[tuple[str, Key | Image.Image]] = []
    for ramp in colour_bars(scene):
        low, high = (f"{end:.4g}".replace("-", "−") for end in ramp.domain or ())
        bar = Image.fromarray(ramp.palette[None, :-1].astype(np.uint8)).resize((_BAR, 9))
        items += [(f"{shorten(ramp.title)}:  {low}", Key("")), (high, bar)]
    items += [(key.text, key) for key in legend_keys([scene], _MOST_KEYS if width > 400 else _MOST_KEYS // 2)]
    places, x, line = [], 10.0, 0
    for text, sign in items:
        lead = _BAR - 4 if isinstance(sign, Image.Image) else 15 * (sign.dot is not None or sign.patch is not None)
        if x + lead + width_of(text) > width - 4 and x > 10:
            x, line = 10.0, line + 1
        places.append((x, line, lead))
        x += lead + width_of(text) + 14
    for (text, sign), (x, own, lead) in zip(items, places, strict=True):
        y = height - 11 - (line - own) * _LINE
        sheet.write((x + lead, y), text, INK, "lm")
        if isinstance(sign, Image.Image):
            sheet.image.paste(sign, (round(x) - 9, y - 4))
        elif sign.patch is not None:
            sheet.pen.rectangle([x, y - 5, x + 10, y + 5], rgb(sign.patch), rgb(RULE))
        elif sign.dot is not None:
            if sign.ring is not None:
                sheet.circle((x + 5, y), 5, PAPER, sign.ring)
            sheet.circle((x + 5, y), 3.2 if sign.ring is None else 2.4, PAPER if sign.hollow else sign.dot, sign.dot)
    return (line + 1) * _LINE + 3
