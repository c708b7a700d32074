"""The colours of the widget's light theme, as RGB from 0 to 1. js/render/palette.ts has the same ones."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any

import numpy as np

from ..._arrays import Array
from ..._protocol.messages import colour_slots
from ..._session.state import State


def _parse_colours(*colours: int) -> Array:
    return (np.array(colours)[:, None] >> [16, 8, 0] & 255).astype(np.float32) / 255


def mix(start: Array, end: Array, share: Any) -> Array:
    return (start + (end - start) * np.asarray(share, np.float32)[..., None]).clip(0, 1)


PAPER, INK, GREY = _parse_colours(0xFFFFFF, 0x1F2430, 0x8B93A1)
MUTED, RULE, WALL = mix(INK, PAPER, [0.35, 0.86, 0.97])
RAMP_STEPS = 255

_CLASSES = _parse_colours(
    0x2A72D4, 0xEE7F1B, 0x12A182, 0xCF5C9F, 0x58BDEE, 0x8C4A2F, 0xD9B310, 0x5B3FB0, 0xC9303E, 0x86B83F, 0x14626E,
    0xB59AF0,
)  # fmt: skip


def class_colours(codes: Array) -> Array:
    """Past twelve classes the colours return, each time tinted another way."""
    count = len(_CLASSES)
    lap = codes // count
    return mix(_CLASSES[codes % count], _CLASSES[(codes + lap * 5) % count], (lap > 0) * (0.25 + lap * 0.13 % 0.25))


def class_palette(state: State) -> Array:
    """Each class's colour: the user's, or ours."""
    colours = class_colours(colour_slots(state))
    for code, colour in state.view.palette.items():
        colours[code] = _parse_colours(colour)[0]
    return colours


def palette_by_label(state: State) -> Mapping[Any, str]:
    labels, colours = state.dataset.labels, (class_palette(state) * 255).round().astype(np.uint8)
    keys = labels.values.tolist() if labels.names else []
    return MappingProxyType({key: f"#{colour.tobytes().hex()}" for key, colour in zip(keys, colours, strict=True)})


def ramp_colours() -> Array:
    """Without the end of viridis that would vanish against the paper."""
    from matplotlib import colormaps

    return colormaps["viridis"](np.linspace(0, 0.95, RAMP_STEPS))[:, :3].astype(np.float32)


def with_alpha(colours: Array, alpha: Array) -> Array:
    return np.concatenate([np.broadcast_to(colours, (*alpha.shape, 3)), alpha[..., None]], axis=-1)
