"""The colours of the widget's light theme. js/render/palette.ts has the same ones."""

from typing import Any

import numpy as np

from ..._arrays import Array


def _inks(*colours: int) -> Array:
    return (np.array(colours)[:, None] >> [16, 8, 0] & 255).astype(np.float32)


def mix(start: Array, end: Array, share: Any) -> Array:
    return start + (end - start) * np.asarray(share, np.float32)[..., None]


PAPER, INK, GREY = _inks(0xFFFFFF, 0x1F2430, 0x8B93A1)
MUTED, RULE, WALL = mix(INK, PAPER, [0.35, 0.86, 0.97])
RAMP_STEPS = 255

_CLASSES = _inks(
    0x2A72D4, 0xEE7F1B, 0x12A182, 0xCF5C9F, 0x58BDEE, 0x8C4A2F, 0xD9B310, 0x5B3FB0, 0xC9303E, 0x86B83F, 0x14626E,
    0xB59AF0,
)  # fmt: skip
# Nine even samples of viridis (van der Walt and Smith, CC0).
_VIRIDIS = _inks(0x440154, 0x472D7B, 0x3B528B, 0x2C728E, 0x21918C, 0x28AE80, 0x5EC962, 0xADDC30, 0xFDE725)


def class_colours(codes: Array) -> Array:
    """Past twelve classes the colours return, each time tinted another way."""
    count = len(_CLASSES)
    lap = codes // count
    return mix(_CLASSES[codes % count], _CLASSES[(codes + lap * 5) % count], (lap > 0) * (0.25 + lap * 0.13 % 0.25))


def ramp_colours() -> Array:
    """Without the end of viridis that would vanish against the paper."""
    step, share = np.divmod(np.linspace(0, 0.95 * (len(_VIRIDIS) - 1), RAMP_STEPS), 1)
    return mix(_VIRIDIS[step.astype(int)], _VIRIDIS[step.astype(int) + 1], share)
