"""Frames of a model's input space, with its prediction on a plane through that space as the background."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np

from ..._arrays import Array, compact, extent, finite_rows, frozen, narrowed
from ..._data.columns import MOST_LEVELS
from ..._data.limits import Limits
from ..._data.table import Table
from ..._data.tasks import Labels
from ..._errors import InputError
from ..._models.model_output import ModelOutput
from ..backgrounds import Background, Mesh
from ..frame import Frame, Interval, Tag, frame_scores, undrawn_notes
from ..layout import Choices, Layout, LayoutKey, Options, Request
from .planes import Chosen, Plane, build_plane, chosen_plane, parse_plane
from .surface import GridError, Surface
from .wording import VALUE_MATCH, Tally, wording

_ROUNDING = 1e-4  # of the range of a regressor's predictions
IMMOVABLE = "This view has no plane to move: that needs decision_boundary(), without refit=True."


@dataclass(frozen=True)
class PlaneOptions(Options):
    plane: Chosen = None  # two columns, or None for principal components
    through: int | None = None  # the row that the plane holds


class Boundary(Layout):
    """A loaded decision boundary, which has only the frames that were saved. `names` has their columns, by number."""

    mode = "plane"
    hint = "The model's prediction over its inputs"
    options_type = PlaneOptions

    def __init__(self, names: Mapping[int, Any]) -> None:
        self.names = names

    def options_for(self, choices: Choices) -> Options:
        return choices.key.options_as(PlaneOptions)

    def refusal(self, model_output: ModelOutput, dims: int) -> str | None:
        flat = "A decision boundary is drawn on a plane, so it has no 3D view. Use explore()."
        return flat if dims == 3 else None

    def can_draw(self, model_output: ModelOutput) -> bool:
        return False

    def describe(self, key: LayoutKey, labels: Labels) -> str:
        return "this plane"

    def draw(self, request: Request) -> Frame:
        raise InputError("This view was loaded from a file, so it has no model to draw on another plane.")

    def parse_plane(self, plane: Any) -> Chosen:
        return None if plane is None else parse_plane(plane, self.names)


class LiveBoundary(Boundary):
    def __init__(self, surface: Surface) -> None:
        super().__init__(dict(enumerate(surface.columns.names)))
        self.surface = surface
        self._last: tuple[LayoutKey, Plane] | None = None
        self._taken = np.zeros(0, bool)  # the rows that the model gives a prediction for

    def can_draw(self, model_output: ModelOutput) -> bool:
        return True

    def parse_plane(self, plane: Any) -> Chosen:
        return chosen_plane(plane, self.surface.columns)

    def choices(self) -> tuple[dict[int, str], bool]:
        """The titles of the columns that the plane can be moved to, and whether principal components can be drawn."""
        columns = self.surface.columns
        if self.surface.fixed or len(self.names) <= 2:
            return {}, False
        many = {number for number, levels in columns.levels.items() if len(levels.names) > MOST_LEVELS}
        empty = np.asarray(np.isnan(columns.values).all(axis=0))
        titles = {number: columns.title(number) for number in self.names if number not in many and not empty[number]}
        complete = self.surface.training & finite_rows(columns.values[:, columns.numeric])
        return titles, bool(min(len(columns.numeric), complete.sum()) >= 2)

    def _plane(self, key: LayoutKey) -> Plane:
        if self._last is None or self._last[0] != key:
            surface, options = self.surface, key.options_as(PlaneOptions)
            columns, standardize = surface.columns, surface.grid.standardize
            plane = surface.fixed or build_plane(columns, options.plane, surface.training, standardize, keeps_gaps=True)
            if options.through is not None:
                plane = plane.through(columns, options.through, self._taken[options.through])
            self._last = key, plane
        return self._last[1]

    def draw(self, request: Request) -> Frame:
        output, labels, fixed = request.model_output, request.dataset.labels, self.surface.fixed
        self._taken = output.drawn
        plane = self._plane(request.key)
        drawn = output.drawn & finite_rows(plane.coords)
        if not drawn.any():
            raise InputError("Every row has NaN or infinity on this plane. Choose other columns with plane=.")
        coords = np.where(drawn[:, None], plane.coords, np.nan)
        # Rounding a column's own value would move a row across a threshold that it lies on.
        columns = tuple(map(narrowed if request.key.options_as(PlaneOptions).plane or fixed else compact, coords.T))
        coords = np.column_stack(columns).astype(np.float64)
        predicted = frozen(np.where(drawn, output.predicted, labels.missing))

        behind, background, window, notes = self.surface.background(plane, coords, predicted)
        share = 0 if labels.names else _ROUNDING if plane.whole or fixed else VALUE_MATCH
        slack = share * (np.ptp(extent(predicted)) or np.abs(extent(predicted)).max())
        bare = replace(plane, coords=np.zeros((0, 2)))
        request.fitted.update(plane=bare, slack=slack, tally=Tally())
        return self._frame(request, columns, predicted, behind, background, window, (*undrawn_notes(drawn), *notes))

    def place(self, request: Request, first: Callable[[], ModelOutput]) -> Frame:
        output, old, plane = request.model_output, cast(Frame, request.previous), request.fitted["plane"]
        coords = plane.locate(self.surface.columns.values_of(request.dataset.table), request.fitted["tally"].rows)
        drawn = output.drawn & finite_rows(coords)
        coords[~drawn] = np.nan
        is_own = request.key.options_as(PlaneOptions).plane or self.surface.fixed
        columns = tuple(
            narrowed(column) if is_own else column.astype(like.dtype)
            for column, like in zip(coords.T, old.columns, strict=True)
        )
        predicted = frozen(np.where(drawn, output.predicted, request.dataset.labels.missing))
        behind, places = None, np.column_stack(columns).astype(np.float64)[drawn]
        if old.unmatched is not None:
            behind = np.full(len(drawn), np.nan)
            try:
                behind[drawn] = self.surface.predict(plane, places) if len(places) else 0
            except GridError:
                behind[drawn] = old.background.at(places)
        return self._frame(request, columns, predicted, behind, old.background, old.bounds, old.notes)

    def with_more(self, more: Table, table: Table, output: ModelOutput) -> "LiveBoundary":
        """The layout with `more` after its own rows. `table` and `output` are of them all."""
        layout = LiveBoundary(self.surface.with_more(more, table, output.features))
        layout._taken = output.drawn
        return layout

    def _frame(
        self,
        request: Request,
        columns: tuple[Array, ...],
        predicted: Array,
        behind: Array | None,
        background: Background,
        bounds: tuple[Interval, ...],
        notes: tuple[str, ...],
    ) -> Frame:
        """`behind` is the plane's prediction at each row. The wording is about these rows and all before them."""
        output, labels, fitted = request.model_output, request.dataset.labels, request.fitted
        plane, drawn, is_refitted = fitted["plane"], ~np.isnan(columns[0]), self.surface.fixed is not None
        unmatched = None if behind is None else drawn & ~(np.abs(behind - predicted) <= fitted["slack"])
        unshown = 0
        if plane.whole and labels.names and not is_refitted and isinstance(background, Mesh):
            places = np.column_stack(columns).astype(np.float64)[drawn]
            unshown = (~background.shows(places, predicted[drawn]) & ~np.isnan(background.at(places))).sum()
        more = len(drawn), drawn.sum(), 0 if unmatched is None else unmatched.sum(), unshown
        tally = fitted["tally"] = Tally(*np.add(fitted["tally"], more).tolist())
        if not request.is_more:
            row = request.key.options_as(PlaneOptions).through
            fitted["through"] = None if row is None else request.dataset.numbering.position(row)
        tag, caption, details = wording(
            plane,
            request.key.options_as(PlaneOptions).plane,
            fitted["through"],
            tally,
            behind is not None,
            bool(labels.names),
            is_refitted,
        )
        return Frame(
            columns=columns,
            predicted=predicted,
            confidence=output.confidence,
            margins=output.margins(labels).astype(np.float32) if labels.names else None,
            background=background,
            bounds=bounds,
            titles=tuple(plane.titles),
            details=details,
            odds=None,
            caption=caption,
            scores=frame_scores(predicted, request.dataset),
            notes=notes,
            tag=Tag(tag, tag == "Exact"),
            unmatched=unmatched,
            levels=plane.levels,
            fitted=fitted,
        )

    def detail(self, key: LayoutKey, frame: Frame, window: Limits) -> Mesh:
        surface, plane, coords = self.surface, self._plane(key), frame.coords(2)
        surface.box.require_unchanged()
        low, high = np.transpose(window)
        inside = ((coords >= low) & (coords <= high)).all(axis=1)
        known = frame.predicted[inside]
        if inside.any() and not (plane.whole or surface.fixed):
            known = surface.predict(plane, coords[inside])
        return surface.mesh(plane, window, coords[inside], known)

    def predict_at(self, key: LayoutKey, places: Array) -> Array | None:
        try:
            return self.surface.predict(self._plane(key), places) if self.surface.box.is_unchanged() else None
        except GridError:  # where the model has no answer, the mesh is what stays in view
            return None
