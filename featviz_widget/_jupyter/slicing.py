"""The members of a view of the input space."""

from dataclasses import replace
from typing import Any

from .._data.limits import parse_limits
from .._data.numbering import Numbering
from .._data.positions import parse_positions
from .._layouts.backgrounds import Blank, Mesh
from .._layouts.boundary.planes import parse_plane
from .._layouts.boundary.slices import Slicer, failure
from .plotting import Plotting
from .setting import setting


class Slicing(Plotting):
    _loaded_plane: tuple[Any, Any] | None = None  # a loaded view has no columns to look the names up in

    @setting
    def plane(self) -> tuple[Any, Any] | None:
        """The two columns of X on a decision boundary's axes; `None` for the first two principal components."""
        slicer, chosen = self._run.options.slicer, self._run.layout.plane
        if slicer and chosen:
            return slicer.columns.names[chosen[0]], slicer.columns.names[chosen[1]]
        return self._loaded_plane or chosen

    @plane.writer
    def _set_plane(self, plane: Any) -> None:
        with self._changing("limits", "epoch"):
            self._lay_out(replace(self._run.layout, plane=parse_plane(plane, self._movable().columns)))

    @setting
    def through(self) -> int | None:
        """The row whose values a slice holds fixed, which shows "what if" for that row; `None` for typical values."""
        place = self._run.layout.through
        return None if place is None else self._numbering.position(place)

    @through.writer
    def _set_through(self, row: Any) -> None:
        self._movable()
        with self._changing("epoch"):
            zoom = self._shared("limits")
            self._lay_out(replace(self._run.layout, through=parse_row(row, self._numbering)))
            self._share("limits", zoom)

    @setting
    def fade(self) -> bool:
        """Whether a decision boundary's background fades where no training row is near."""
        return bool(self._shared("fade"))

    @fade.writer
    def _set_fade(self, fade: bool) -> None:
        if fade and not self._run.frame.slice:
            raise ValueError("Only a decision boundary fades. Make one with decision_boundary().")
        self._share("fade", bool(fade))

    @property
    def agreement(self) -> float:
        """The share of the drawn rows whose own prediction is the one behind them. Only a slice's is below 1.

        It is NaN where there is no background.
        """
        frame = self._run.frame
        if isinstance(frame.background, Blank):
            return float("nan")
        if not frame.slice or frame.slice.unmatched is None:
            return 1.0
        return float(1 - frame.slice.unmatched.sum() / (frame.columns[0] == frame.columns[0]).sum())

    def _movable(self) -> Slicer:
        slicer = self._run.options.slicer
        if not slicer and self._run.frame.slice:
            raise ValueError("This view was loaded from a file, so it has no model to draw on another plane.")
        if not slicer or slicer.fixed:
            raise ValueError("This view has no plane to move: that needs decision_boundary(), without refit=True.")
        slicer.require_unchanged()
        return slicer

    def _zoomed(self, limits: Any) -> Mesh | None:
        """The background of the frame shown over another window, if its model is still there to ask."""
        run, window = self._run, parse_limits(limits)
        if not run.slicer:
            return None
        run.slicer.require_unchanged()
        try:
            return run.slicer.zoomed(run.frame, run.layout, window)
        except Exception as error:
            raise ValueError(failure(error)) from error


def parse_row(row: Any, numbering: Numbering) -> int | None:
    rows = parse_positions(row, numbering.total, "through")
    if len(rows) > 1:
        raise ValueError(f"through must be one row's position, but names {len(rows):,} rows.")
    return numbering.held_row(int(rows[0]), "through") if len(rows) else None
