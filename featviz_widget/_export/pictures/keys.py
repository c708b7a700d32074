"""What a legend says about some scenes."""

from dataclasses import dataclass, replace

import numpy as np

from ..._arrays import Array
from ..._projection.backgrounds import ANOTHER, Mesh, Regions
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
    behind = {code for scene in scenes for code in _predicted(scene)} if prediction.names else set()
    own_scale = fill.same_scale(prediction)
    keys = []
    if fill.names and not (own_scale and scenes[0].lanes and len(fill.names) > most):
        prefix = "" if fill.title in ("label", "error") else "predicted " if own_scale else f"{shorten(fill.title)} "
        keys += _cut([Key(prefix + shorten(fill.names[k]), fill.palette[k]) for k in sorted(filled - {-1})], most)
    if -1 in filled:
        keys.append(Key("no label" if fill.title == "label" else "no value", fill.palette[-1]))
    if not scenes[0].lanes:  # lanes are named on their axis
        codes = sorted(behind - {ANOTHER} - (filled if own_scale else set()))
        keys += _cut([_behind(prediction, code, scenes[0]) for code in codes], most)
    if ANOTHER in behind and not scenes[0].camera:
        keys.append(Key("predicted another class", patch=prediction.pale[ANOTHER]))

    wrong, held_out = np.any([[mask.any() for mask in ringed(scene)] for scene in scenes], axis=0)
    rings = [Key("held out", MUTED, MUTED)] * int(held_out)
    rings += [Key("misclassified", *prediction.palette[:2])] * int(wrong)
    if any(scene.hollow.any() for scene in scenes):
        rings.append(Key("off the slice" if scenes[0].frame.slice else "third class", MUTED, MUTED, hollow=True))
    return keys + rings[:-1] + [replace(key, text=f"{key.text} (ring: prediction)") for key in rings[-1:]]


def colour_bars(scene: Scene) -> list[Colouring]:
    ramps = [scene.fill] if scene.fill.same_scale(scene.prediction) else [scene.fill, scene.prediction]
    return [ramp for ramp in ramps if ramp.domain and (ramp is scene.prediction or not _all_grey(ramp))]


def _all_grey(ramp: Colouring) -> bool:
    return ramp.domain == (0, 0) and bool((ramp.codes < 0).all())


def _behind(prediction: Colouring, code: int, scene: Scene) -> Key:
    text = f"predicted {shorten(prediction.names[code])}"
    return Key(text, PAPER, prediction.palette[code]) if scene.camera else Key(text, patch=prediction.pale[code])


def _predicted(scene: Scene) -> list[int]:
    """The classes that the rings and the background name."""
    codes = _distinct(scene.prediction.codes[np.logical_or(*ringed(scene)) | scene.hollow])
    background = scene.frame.background
    if scene.camera:
        return codes
    if isinstance(background, Mesh):
        return codes + _distinct(background.runs)
    return codes + (background.classes if isinstance(background, Regions) else [ANOTHER] * (background.kind == "lanes"))


def _distinct(codes: Array) -> list[int]:
    return (np.flatnonzero(np.bincount(codes.astype(np.intp) + 1)) - 1).tolist()


def _cut(keys: list[Key], most: int) -> list[Key]:
    return keys if len(keys) <= most else [*keys[: most - 1], Key(f"and {len(keys) - most + 1:,} more")]
