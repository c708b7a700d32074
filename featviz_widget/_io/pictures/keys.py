"""What a legend says about some scenes."""

from dataclasses import dataclass, replace

import numpy as np

from ..._arrays import Array
from ..._layouts.backgrounds import ANOTHER, Lanes, Mesh, Regions
from .colouring import Colouring
from .marks import ringed
from .palette import MUTED, PAPER
from .scene import Scene
from .ticks import shorten


@dataclass(frozen=True)
class Key:
    """A dot, perhaps hollow or ringed; a patch of background; or only words."""

    text: str
    dot: Array | None = None
    ring: Array | None = None
    hollow: bool = False
    patch: Array | None = None


def legend_keys(scenes: list[Scene], most: int) -> list[Key]:
    """With at most that many keys for each set of categories."""
    fill, prediction = scenes[0].fill, scenes[0].prediction
    filled = {code for scene in scenes for code in _distinct(scene.fill.codes)}
    behind = {code for scene in scenes if prediction.names for code in _behind(scene)}
    in_rings = {code for scene in scenes if prediction.names for code in _in_rings(scene)}
    own_scale = fill.same_scale(prediction)
    keys = []
    if fill.names and not (own_scale and scenes[0].lanes and len(fill.names) > most):
        prefix = "" if fill.title in ("label", "error") else "predicted " if own_scale else f"{shorten(fill.title)} "
        keys += _cut([Key(prefix + shorten(fill.names[k]), fill.palette[k]) for k in sorted(filled - {-1})], most)
    if -1 in filled:
        keys.append(Key("no label" if fill.title == "label" else "no value", fill.palette[-1]))
    if not scenes[0].lanes:  # lanes are named on their axis
        named = behind | in_rings if len(filled | in_rings) <= most else behind
        codes = sorted(named - {ANOTHER} - (filled if own_scale else set()))
        keys += _cut([_predicted(prediction, code, code in behind) for code in codes], most)
    if ANOTHER in behind:
        keys.append(Key("predicted another class", patch=prediction.pale[ANOTHER]))

    rings = [Key("held out", MUTED, MUTED)] * any(ringed(scene)[1].any() for scene in scenes)
    rings += [key for scene in scenes for key in _mistake(scene)][:1]
    if any(scene.hollow.any() for scene in scenes):
        rings.append(Key("off the slice" if scenes[0].frame.slice else "third class", MUTED, MUTED, hollow=True))
    return keys + rings[:-1] + [replace(key, text=f"{key.text} (ring: prediction)") for key in rings[-1:]]


def colour_bars(scene: Scene) -> list[Colouring]:
    ramps = [scene.fill] if scene.fill.same_scale(scene.prediction) else [scene.fill, scene.prediction]
    return [ramp for ramp in ramps if ramp.domain and (ramp is scene.prediction or not _all_grey(ramp))]


def _all_grey(ramp: Colouring) -> bool:
    return ramp.domain == (0, 0) and bool((ramp.codes < 0).all())


def _predicted(prediction: Colouring, code: int, is_behind: bool) -> Key:
    text = f"predicted {shorten(prediction.names[code])}"
    return Key(text, patch=prediction.pale[code]) if is_behind else Key(text, PAPER, prediction.palette[code])


def _mistake(scene: Scene) -> list[Key]:
    """In the colours of one that is in the plot, if any is."""
    rows = np.flatnonzero(ringed(scene)[0] & ~scene.hollow)[:1]
    return [Key("misclassified", scene.fill.ink(row), scene.prediction.ink(row)) for row in rows]


def _in_rings(scene: Scene) -> list[int]:
    return _distinct(scene.prediction.codes[np.logical_or(*ringed(scene)) | scene.hollow])


def _behind(scene: Scene) -> list[int]:
    """The classes that the background may show."""
    background = None if scene.camera else scene.background
    if isinstance(background, Mesh):
        return _distinct(background.runs)
    return background.classes if isinstance(background, Regions) else [ANOTHER] * isinstance(background, Lanes)


def _distinct(codes: Array) -> list[int]:
    return (np.flatnonzero(np.bincount(codes.astype(np.intp) + 1)) - 1).tolist()


def _cut(keys: list[Key], most: int) -> list[Key]:
    return keys if len(keys) <= most else [*keys[: most - 1], Key(f"and {len(keys) - most + 1:,} more")]
