"""A small PNG of some scenes, for where a widget cannot run."""

import io
import warnings
from math import ceil

import numpy as np
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from .scene import Scene

MOST_ROWS = 1500
STILL = "A still picture. For the live view, run the notebook down to this cell."
_FOOTER = 22  # pixels
_MOST_COLUMNS = 3
_MOST_NAMED_LANES = 100  # the picture grows until each of up to this many has room for its name
# Pillow's quick quantiser has 16 levels a channel. Stretched like this, half of them go to the pale backgrounds.
_PLAIN, _STRETCHED = [0, 200, 254, 255], [0, 111, 239, 255]


def snapshot(scenes: list[tuple[str, Scene]]) -> bytes:
    """Of named scenes, side by side."""
    from matplotlib import style

    from .figure import draw_footer, draw_still
    from .ticks import shorten

    columns = ceil(len(scenes) / ceil(len(scenes) / _MOST_COLUMNS))
    width, height = (600, 400) if len(scenes) == 1 else (360, 350)
    if (lanes := len(scenes[0][1].lanes or ())) <= _MOST_NAMED_LANES:
        height = max(height, 11 * lanes + 130)
    page = Image.new("RGB", (width * columns, height * ceil(len(scenes) / columns) + _FOOTER), "white")
    # The user asked for a widget, so neither their settings nor a letter that the font lacks should trouble them.
    with style.context("default"), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph |Matplotlib currently does not support")
        for number, (name, scene) in enumerate(scenes):
            corner = (number % columns * width, number // columns * height)
            page.paste(Image.fromarray(draw_still(scene.named(shorten(name, 20)), width, height)), corner)
        page.paste(Image.fromarray(draw_footer(STILL, page.width, _FOOTER)), (0, page.height - _FOOTER))
    stretch = np.interp(np.arange(256), _PLAIN, _STRETCHED).round().astype(int).tolist()
    page = page.point(stretch * 3).quantize(256, Image.Quantize.FASTOCTREE)
    page.putpalette(np.interp(page.getpalette() or [], _STRETCHED, _PLAIN).round().astype(np.uint8).tobytes())
    (words := PngInfo()).add_text("Description", STILL)
    page.save(file := io.BytesIO(), "PNG", compress_level=4, pnginfo=words)
    return file.getvalue()
