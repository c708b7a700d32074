"""The tag and the caption of a boundary, which say how far its background can be trusted."""

from typing import NamedTuple

import numpy as np

from ..._arrays import counted
from .planes import Chosen, Plane

VALUE_MATCH = 0.05
"""As a share of the range of a regressor's predictions."""


class Tally(NamedTuple):
    """How many rows a frame has, with those that were added to it."""

    rows: int = 0
    drawn: int = 0
    unmatched: int = 0
    unshown: int = 0  # in a region that the mesh is too coarse for


def wording(
    plane: Plane, chosen: Chosen, row: int | None, tally: Tally, has_mesh: bool, has_classes: bool, is_refitted: bool
) -> tuple[str, str, tuple[str, ...]]:
    """The tag, the caption and the details. `row` is the caller's position of the one that the plane goes through."""
    matches = (f"The background matches {_percent(1 - tally.unmatched / tally.drawn)} of the rows.",)
    if is_refitted:
        axes = "columns" if chosen else "components"
        return (
            f"Refitted on two {axes}",
            (
                f"Not your model: a clone fitted on these two {axes} of the training rows. "
                f"The background, the predictions and the scores are the clone's.{plane.remark}"
            ),
            (),
        )
    if plane.whole and not has_mesh:
        return "No background", "The model gives no prediction between the rows.", ()
    if plane.whole:
        caption = "The model's own prediction over all its inputs, sampled on a fine mesh."
        if tally.unmatched:
            hollow = "A point is hollow where the model gives its row another prediction than its place."
            return "Not exact", f"{caption} {hollow}", matches
        if tally.unshown:
            thin = f"{counted(tally.unshown, 'row')} in regions thinner than a cell: zoom in to see them."
            shows = f"The background matches {_percent(1 - tally.unshown / tally.drawn)} of the rows."
            return "Mesh", f"{caption} {thin}", (shows,)
        return "Exact", caption, ()
    held = "typical values" if row is None else f"the values of row {row}"
    where = f"with the {counted(len(plane.origin) - 2, 'other column')} held at {held}"
    if chosen is None:
        where = f"through {'the mean' if row is None else f'row {row}'}"
    caption = f"Not exact: the model on this plane, {where}. Rows lie off the plane.{plane.remark}"
    if not has_mesh:
        return "Slice", caption, ()
    differs = "differs" if has_classes else f"differs by over {VALUE_MATCH:.0%} of the range"
    return "Slice", f"{caption} A point is hollow where its own prediction {differs}.", matches


def _percent(share: float) -> str:
    return f"{np.floor(1000 * share + 1e-9) / 10:g}%"
