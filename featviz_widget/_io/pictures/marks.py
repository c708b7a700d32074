"""The points: discs and rings for few, shading by density for many. js/render/points.ts makes the same choices."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from ..._arrays import Array, Mask
from .palette import GREY, PAPER, mix
from .scene import Scene

MOST_DISCS = 20_000
_MOST_RINGS = 2500  # more would bury the points under them
_DIMMED = 0.2
_SPREAD = np.array([[0.3, 0.7, 0.3], [0.7, 1, 0.7], [0.3, 0.7, 0.3]])
_LONE_OPACITY = 0.7


@dataclass(frozen=True)
class Discs:
    """From back to front. Colours have a fourth channel, the opacity."""

    places: Array
    radii: Array  # to the middle of the edge
    faces: Array
    edges: Array
    widths: Array  # of the edges


def ringed(scene: Scene) -> tuple[Mask, Mask]:
    """The misclassified and the held-out rows that get a ring; the latter are the first to go without."""
    none = np.zeros(len(scene.rows), bool)
    if (scene.wrong | scene.held_out).sum() <= _MOST_RINGS:
        return scene.wrong, scene.held_out
    return scene.wrong if scene.wrong.sum() <= _MOST_RINGS else none, none


def discs(scene: Scene, size: tuple[float, float]) -> Discs:
    """Of every row; or, where `density` draws the crowd, of those that must stand out from it."""
    count = len(scene.rows)
    rings = np.logical_or(*ringed(scene)) | scene.hollow
    selected = np.ones(count, bool) if scene.selected is None else scene.selected
    radius = float(np.clip(0.9 * (size[0] * size[1] / max(count, 1)) ** 0.185, 1.3, 3.6))
    which = np.arange(count)
    if count > MOST_DISCS:
        few_selected = selected & (selected.sum() <= _MOST_RINGS)
        which = np.flatnonzero(rings & (rings.sum() <= MOST_DISCS) | few_selected)
    # Dimmed rows first, mistakes last, and otherwise by depth or shuffled, so that no class buries another.
    shuffled = scene.rows[which] * 0x9E3779B1 % 2**32
    which = which[np.lexsort((shuffled, scene.wrong[which], scene.nearness[which], selected[which]))]

    near, hollow, lit, rings = scene.nearness[which], scene.hollow[which], selected[which], rings[which]
    radii = radius * (0.65 + 0.55 * near if scene.camera else near)
    fill = mix(scene.fill.ink(which), PAPER, (0.75 - near).clip(0) * 0.7)
    fill = _with_opacity(mix(fill, GREY, 0.35 * ~lit), np.where(lit, 0.92 if radius > 2 else 0.75, _DIMMED))
    halo = _with_opacity(PAPER, 0.7 * (lit & ~rings) * (radius > 2))
    gap, band = min(1.3, radius * 0.38), min(1.4, 0.4 + radius * 0.28)
    ring = (
        radii + gap + band / 2,
        _with_opacity(PAPER, 0.85 * lit),
        _with_opacity(scene.prediction.ink(which), np.where(lit, 1, _DIMMED)),
        np.full(len(which), band),
    )
    dot = (
        np.where(hollow, 0.825 * radii, radii),
        np.where(hollow[:, None], halo, fill),
        np.where(hollow[:, None], fill, halo),
        np.where(hollow, 0.35 * radii, 0.5),
    )
    # Each ring goes just under its own dot.
    drawn = np.column_stack([rings, np.ones_like(rings)])
    parts = (np.stack(pair, axis=1)[drawn] for pair in zip(ring, dot, strict=True))
    return Discs(scene.places[which].repeat(1 + rings, axis=0), *parts)


def density(scene: Scene, width: int, height: int) -> list[Array]:
    """RGBA images over the limits, which do not depend on the order of the rows; none for few rows."""
    if len(scene.rows) <= MOST_DISCS:
        return []
    across, down = np.minimum(scene.pixels(scene.places, (width, height)), [width - 1, height - 1]).astype(np.intp).T
    cells, inks = down * width + across, scene.fill.ink(slice(None))
    if scene.selected is None:
        return [_shaded(cells, inks, width, height, 1)]
    chosen = [_shaded(cells[scene.selected], inks[scene.selected], width, height, 1)]
    return [_shaded(cells, inks, width, height, _DIMMED), *chosen * int(scene.selected.sum() > _MOST_RINGS)]


def _shaded(cells: Array, inks: Array, width: int, height: int, opacity: float) -> Array:
    weight, *sums = (
        ndimage.convolve(np.bincount(cells, each, width * height).reshape(height, -1) * 1.0, _SPREAD, mode="constant")
        for each in (None, *inks.T)
    )
    level = np.log(weight.clip(1)) / np.log(max(weight.max(), 40))
    colours = np.stack(sums, axis=-1) * ((1 - 0.55 * level**3) / weight.clip(1e-9))[..., None]
    cover = np.minimum(1, _LONE_OPACITY * (weight.clip(max=1) + level))
    return _with_opacity(colours, cover * opacity).round().astype(np.uint8)


def _with_opacity(colours: Array, opacity: Array) -> Array:
    return np.concatenate([np.broadcast_to(colours, (*opacity.shape, 3)), 255 * opacity[..., None]], axis=-1)
