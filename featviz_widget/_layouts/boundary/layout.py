"""Frames of a model's input space, with its prediction on a plane through that space as the background."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ..._arrays import Array, Mask, compact, counted, extent, finite_rows, frozen, narrowed
from ..._data.columns import MOST_LEVELS
from ..._data.limits import Limits
from ..._data.tasks import Labels
from ..._models.model_output import ModelOutput
from ..backgrounds import Mesh
from ..frame import Frame, Tag, frame_scores, undrawn_notes
from ..layout import Layout, LayoutKey, Request
from .planes import Chosen, Plane, build_plane, chosen_plane, parse_plane
from .surface import GridError, Surface

_VALUE_MATCH = 0.05  # of the range of a regressor's predictions
_ROUNDING = 1e-4  # likewise
IMMOVABLE = "This view has no plane to move: that needs decision_boundary(), without refit=True."


class Boundary(Layout):
    """As it is after loading: it has only the frames that were saved. `names` has their columns, by number."""

    mode = "plane"
    hint = "The model's prediction over its inputs"

    def __init__(self, names: Mapping[int, Any]) -> None:
        self.names = names

    def refusal(self, model_output: ModelOutput, dims: int) -> str | None:
        flat = "A decision boundary is drawn on a plane, so it has no 3D view. Use explore()."
        return flat if dims == 3 else None

    def can_draw(self, model_output: ModelOutput) -> bool:
        return False

    def describe(self, key: LayoutKey, labels: Labels) -> str:
        return "this plane"

    def draw(self, request: Request) -> Frame:
        raise ValueError("This view was loaded from a file, so it has no model to draw on another plane.")

    def parse_plane(self, plane: Any) -> Chosen:
        return None if plane is None else parse_plane(plane, self.names)

    def require_movable(self) -> None:
        pass

    def choices(self) -> tuple[dict[int, str], bool]:
        """The titles of the columns that the plane can be moved to, and whether principal components can be drawn."""
        return {}, False


class LiveBoundary(Boundary):
    def __init__(self, surface: Surface) -> None:
        super().__init__(dict(enumerate(surface.columns.names)))
        self._surface = surface
        self._last: tuple[LayoutKey, Plane] | None = None
        self._taken = np.zeros(0, bool)  # the rows that the model gives a prediction for

    def can_draw(self, model_output: ModelOutput) -> bool:
        return True

    def parse_plane(self, plane: Any) -> Chosen:
        return chosen_plane(plane, self._surface.columns)

    def require_movable(self) -> None:
        if self._surface.fixed:
            raise ValueError(IMMOVABLE)
        self._surface.box.require_unchanged()

    def choices(self) -> tuple[dict[int, str], bool]:
        columns = self._surface.columns
        if self._surface.fixed or len(self.names) <= 2:
            return {}, False
        many = {number for number, levels in columns.levels.items() if len(levels.names) > MOST_LEVELS}
        empty = np.asarray(np.isnan(columns.values).all(axis=0))
        titles = {number: columns.title(number) for number in self.names if number not in many and not empty[number]}
        complete = self._surface.training & finite_rows(columns.values[:, columns.numeric])
        return titles, bool(min(len(columns.numeric), complete.sum()) >= 2)

    def _plane(self, key: LayoutKey) -> Plane:
        if self._last is None or self._last[0] != key:
            surface = self._surface
            columns, standardize = surface.columns, surface.grid.standardize
            plane = surface.fixed or build_plane(columns, key.plane, surface.training, standardize, keeps_gaps=True)
            if key.through is not None:
                plane = plane.through(columns, key.through, self._taken[key.through])
            self._last = key, plane
        return self._last[1]

    def draw(self, request: Request) -> Frame:
        output, labels, fixed = request.model_output, request.dataset.labels, self._surface.fixed
        self._taken = output.drawn
        plane = self._plane(request.key)
        drawn = output.drawn & finite_rows(plane.coords)
        if not drawn.any():
            raise ValueError("Every row has NaN or infinity on this plane. Choose other columns with plane=.")
        coords = np.where(drawn[:, None], plane.coords, np.nan)
        # Rounding a column's own value would move a row across a threshold that it lies on.
        columns = tuple(map(narrowed if request.key.plane or fixed else compact, coords.T))
        coords = np.column_stack(columns).astype(np.float64)
        predicted = frozen(np.where(drawn, output.predicted, labels.missing))

        behind, background, window, notes = self._surface.background(plane, coords, predicted)
        unmatched = None
        if behind is not None:
            share = 0 if labels.names else _ROUNDING if plane.whole or fixed else _VALUE_MATCH
            slack = share * (np.ptp(extent(predicted)) or np.abs(extent(predicted)).max())
            unmatched = drawn & ~(np.abs(behind - predicted) <= slack)
        tag, caption = self._wording(request, plane, drawn, unmatched)
        is_checked = tag == "Exact" and labels.names and isinstance(background, Mesh)
        if is_checked and not (shown := background.shows(coords[drawn], predicted[drawn])).all():  # type: ignore[union-attr]
            tag = f"Mesh · shows {_percent(shown.mean())}"
            caption += f" {counted(int((~shown).sum()), 'row')} in regions thinner than a cell: zoom in to see them."
        return Frame(
            columns=columns,
            predicted=predicted,
            confidence=output.confidence,
            margins=output.margins(labels).astype(np.float32) if labels.names else None,
            background=background,
            bounds=window,
            titles=tuple(plane.titles),
            odds=None,
            caption=caption,
            scores=frame_scores(predicted, drawn, request.dataset),
            notes=(*undrawn_notes(drawn), *notes),
            tag=Tag(tag, tag == "Exact"),
            unmatched=unmatched,
            levels=plane.levels,
        )

    def detail(self, key: LayoutKey, frame: Frame, window: Limits) -> Mesh:
        surface, plane, coords = self._surface, self._plane(key), frame.coords(2)
        surface.box.require_unchanged()
        low, high = np.transpose(window)
        inside = ((coords >= low) & (coords <= high)).all(axis=1)
        known = frame.predicted[inside]
        if inside.any() and not (plane.whole or surface.fixed):
            known = surface.predict(plane, coords[inside])
        return surface.mesh(plane, window, coords[inside], known)

    def predict_at(self, key: LayoutKey, places: Array) -> Array | None:
        try:
            return self._surface.predict(self._plane(key), places) if self._surface.box.is_unchanged() else None
        except GridError:  # where the model has no answer, the mesh is what stays in view
            return None

    def _wording(self, request: Request, plane: Plane, drawn: Mask, unmatched: Mask | None) -> tuple[str, str]:
        key = request.key
        row = None if key.through is None else request.dataset.numbering.position(key.through)
        if self._surface.fixed:
            axes = "columns" if key.plane else "components"
            return f"Refitted on two {axes}", (
                f"Not your model: a clone fitted on these two {axes} of the training rows. "
                f"The background, the predictions and the scores are the clone's.{plane.remark}"
            )
        if plane.whole and unmatched is None:
            return "No background", "The model gives no prediction between the rows."
        if plane.whole and unmatched is not None:
            caption = "The model's own prediction over all its inputs, sampled on a fine mesh."
            if not unmatched.any():
                return "Exact", caption
            tag = f"Not exact · matches {_percent(1 - unmatched.sum() / drawn.sum())}"
            return tag, f"{caption} A point is hollow where the model gives its row another prediction than its place."
        held = "typical values" if row is None else f"the values of row {row}"
        others = counted(len(self.names) - 2, "other column")
        where = f"with the {others} held at {held}"
        if key.plane is None:
            where = f"through {'the mean' if row is None else f'row {row}'}"
        caption = f"Not exact: the model on this plane, {where}. Rows lie off the plane.{plane.remark}"
        if unmatched is None:
            return "Slice", caption
        share = _percent(1 - unmatched.sum() / drawn.sum())
        differs = "differs" if request.dataset.labels.names else f"differs by over {_VALUE_MATCH:.0%} of the range"
        return f"Slice · matches {share}", f"{caption} A point is hollow where its own prediction {differs}."


def _percent(share: float) -> str:
    return f"{np.floor(1000 * share + 1e-9) / 10:g}%"
