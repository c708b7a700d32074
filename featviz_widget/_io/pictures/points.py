"""The points: discs and rings for few, shading by density for many. js/render/points.ts makes the same choices."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.markers import MarkerStyle
from scipy import ndimage

from ..._arrays import Array, Mask
from .axes import POINT, draw_image, size_of
from .palette import GREY, PAPER, mix, with_alpha
from .scene import Scene

MARKERS = "o^sDvPX<>p*h"
ADDED = "D"
_MOST_DISCS = 20_000
_MOST_RINGS = 2500  # more would bury the points under them
_MOST_VECTORS = 5000
_DIMMED = 0.2
_LABELLED_RADIUS = 3.6
_KERNEL = np.array([[0.3, 0.7, 0.3], [0.7, 1, 0.7], [0.3, 0.7, 0.3]])
_LONE_ALPHA = 0.7


def ring_masks(scene: Scene) -> tuple[Mask, Mask]:
    """The misclassified and the held-out rows that get a ring; the latter are the first to go without."""
    none = np.zeros(len(scene.rows), bool)
    if (scene.wrong | scene.held_out).sum() <= _MOST_RINGS:
        return scene.wrong, scene.held_out
    return scene.wrong if scene.wrong.sum() <= _MOST_RINGS else none, none


def draw_points(ax: Axes, scene: Scene) -> None:
    count, size = len(scene.rows), size_of(ax)
    rings = np.logical_or(*ring_masks(scene)) | scene.hollow
    selected = np.ones(count, bool) if scene.selected is None else scene.selected
    radius = float(np.clip(0.9 * (size[0] * size[1] / max(count, 1)) ** 0.185, 1.3, 3.6))
    which, labelled = np.arange(count), _few_labelled(scene)
    if count > _MOST_DISCS:  # only the rows that must stand out from the crowd are discs
        _draw_density(ax, scene, *(max(1, int(side * 1.5)) for side in size))
        few_selected = selected & (selected.sum() <= _MOST_RINGS)
        which = np.flatnonzero(
            rings & (rings.sum() <= _MOST_DISCS) | few_selected | labelled & (labelled.sum() <= _MOST_RINGS)
        )
    # Dimmed rows first, mistakes last, and else by depth or shuffled, so that no class buries another.
    shuffled = scene.rows[which] * 0x9E3779B1 % 2**32
    which = which[np.lexsort((shuffled, (scene.wrong | labelled)[which], scene.nearness[which], selected[which]))]

    near, hollow, lit, rings = scene.nearness[which], scene.hollow[which], selected[which], rings[which]
    radii = np.where(labelled[which], _LABELLED_RADIUS, radius) * (0.65 + 0.55 * near if scene.camera else near)
    fill = mix(scene.fill.colours(which), PAPER, (0.75 - near).clip(0) * 0.7)
    fill = with_alpha(mix(fill, GREY, 0.35 * ~lit), np.where(lit, 0.92 if radius > 2 else 0.75, _DIMMED))
    halo = with_alpha(PAPER, 0.7 * (lit & ~rings) * (radius > 2))
    gap, band = min(1.3, radius * 0.38), min(1.4, 0.4 + radius * 0.28)
    ring_colours = with_alpha(scene.prediction.colours(which), np.where(lit, 1, _DIMMED))
    # Of each circle: its radius, the width of its edge, and the colours of its face and of its edge.
    ring = np.column_stack([radii + gap + band / 2, band + 0 * radii, with_alpha(PAPER, 0.85 * lit), ring_colours])
    outline = np.column_stack([0.825 * radii, 0.35 * radii, halo, fill])
    dot = np.where(hollow[:, None], outline, np.column_stack([radii, 0.5 * (halo[:, 3] > 0), fill, halo]))
    # Each ring goes just under its own dot.
    circles = np.stack([ring, dot], axis=1)[np.column_stack([rings, np.ones_like(rings)])]
    if len(circles):
        x, y = scene.places[which].repeat(1 + rings, axis=0).T
        points = ax.scatter(x, y, (2 * POINT * circles[:, 0]) ** 2, marker="o", facecolors=circles[:, 2:6], zorder=3)
        points.set(linewidth=POINT * circles[:, 1], edgecolor=circles[:, 6:], rasterized=count > _MOST_VECTORS)
        added = scene.added[which]
        if added.any() or (scene.has_markers and scene.fill.names):
            numbers = scene.fill.codes[which] % len(MARKERS) if scene.has_markers else added * MARKERS.index(ADDED)
            shapes = [(style := MarkerStyle(each)).get_path().transformed(style.get_transform()) for each in MARKERS]
            numbers = np.column_stack([0 * numbers, numbers])[np.column_stack([rings, np.ones_like(rings)])]
            points.set_paths([shapes[number] for number in numbers])


def _few_labelled(scene: Scene) -> Mask:
    """Where few rows have a class, or few words are in an entity, those. They are drawn larger, over the others."""
    labelled = (scene.fill.codes >= 0) & (scene.fill.codes != scene.outside)
    return labelled & (scene.fill.title == "label" and 4 * labelled.sum() < len(labelled))


def _draw_density(ax: Axes, scene: Scene, width: int, height: int) -> None:
    """Images that do not depend on the order of the rows."""
    across, down = np.minimum(scene.to_pixels(scene.places, (width, height)), [width - 1, height - 1]).astype(np.intp).T
    cells, colours, selected = down * width + across, scene.fill.colours(slice(None)), scene.selected
    draw_image(ax, _density(cells, colours, width, height, 1 if selected is None else _DIMMED), scene.limits, 2)
    if selected is not None and selected.sum() > _MOST_RINGS:
        draw_image(ax, _density(cells[selected], colours[selected], width, height, 1), scene.limits, 2)


def _density(cells: Array, colours: Array, width: int, height: int, alpha: float) -> Array:
    weight, *sums = (
        ndimage.convolve(np.bincount(cells, each, width * height).reshape(height, -1) * 1.0, _KERNEL, mode="constant")
        for each in (None, *colours.T)
    )
    level = np.log(weight.clip(1)) / np.log(max(weight.max(), 40))
    means = np.stack(sums, axis=-1) * ((1 - 0.55 * level**3) / weight.clip(1e-9))[..., None]
    cover = np.minimum(1, _LONE_ALPHA * (weight.clip(max=1) + level))
    return (255 * with_alpha(means, cover * alpha)).round().astype(np.uint8)
