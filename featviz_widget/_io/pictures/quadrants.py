"""Behind a diff: what got fixed and what broke, named and counted."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from .axes import text_style
from .palette import INK, MUTED, PAPER, class_colours, mix
from .scene import Scene

_CORNERS = ((1, 1), (0, 1), (1, 0), (0, 0))
_GOOD, _BAD = mix(PAPER, class_colours(np.array([2, 8])), 0.12)


def draw_quadrants(ax: Axes, scene: Scene, counts: dict[str, str]) -> None:
    (x0, x1), (y0, y1) = scene.limits
    line: dict[str, Any] = {"color": mix(INK, PAPER, 0.15), "linewidth": 0.8, "zorder": 1}
    if scene.prediction.domain:
        ends = np.array([min(x0, y0), max(x1, y1)])
        ax.plot(ends, ends, **line)
        if "worse" in counts:
            ax.fill_between(ends, ends, ends[1], color=_BAD, lw=0, zorder=0)
            ax.fill_between(ends, ends[0], ends, color=_GOOD, lw=0, zorder=0)
    else:
        ax.axhline(0, **line)
        ax.axvline(0, **line)
        if "fixed" in counts:
            ax.fill_between([min(x0, 0), 0], 0, max(y1, 0), color=_GOOD, lw=0, zorder=0)
            ax.fill_between([0, max(x1, 0)], min(y0, 0), 0, color=_BAD, lw=0, zorder=0)
    for (name, count), (x, y) in zip(counts.items(), _CORNERS, strict=False):
        place: dict[str, Any] = {"ha": ("left", "right")[x], "va": ("bottom", "top")[y], "xycoords": "axes fraction"}
        if name:
            text = ax.annotate(f"{name} {count}", (x, y), (5 - 10 * x, 4 - 8 * y), textcoords="offset points", **place)
            text.set(weight="bold", zorder=4, in_layout=False, **text_style(MUTED, "small"))
