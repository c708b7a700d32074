"""The view that users hold. Its members only delegate."""

from typing import Any

import numpy as np

from .._arrays import Array, Positions, counted, finite_rows, frozen
from .._inputs.limits import Limits, read_coords, read_limits
from .._inputs.positions import read_positions
from .._selected import Selected
from .._training.run import Run
from .channel import Channel
from .messages import describe_frame, describe_rows
from .setting import setting
from .wire import decode_rows, encode_rows


class FeatureView(Channel):
    """A model's feature space, with its prediction behind the points. `explore` and `explore_features` make one.

    Display it, drag to lasso, and read `selection` or `selected`.
    """

    def __init__(self, run: Run, height: int) -> None:
        self._open_run: Run | None = run
        self._selection: Positions = frozen(np.zeros(0, np.int64))
        self._zoom: Limits | None = None
        super().__init__(rows=describe_rows(run.dataset) | {"height": height}, frame=describe_frame(run.frame))

    @property
    def _run(self) -> Run:
        if self._open_run is None:
            raise RuntimeError("This view is closed. Make a new one with explore().")
        return self._open_run

    @setting
    def selection(self) -> Positions:
        """The selected rows' positions, sorted. Set it with positions, a mask, `[]` or `None`."""
        return self._selection

    @selection.writer
    def _select(self, value: Any) -> None:
        count = self._run.dataset.count
        self._selection = frozen(read_positions(value, count, "selection"))
        self._share("selection", encode_rows(self._selection, count))

    @property
    def selected(self) -> Selected:
        """The selected rows: `.indices`, `.X`, `.y`, `.index`, `.features`, `.coords` and `.predictions`."""
        return Selected(self._selection, self._run.dataset, self._run.reading, self._run.frame, 2)

    @setting
    def limits(self) -> Limits:
        """`((x0, x1), (y0, y1))` of the plot area. Set it to zoom, or to `None` to fit the rows."""
        return self._zoom or (self._run.frame.bounds[0], self._run.frame.bounds[1])

    @limits.writer
    def _zoom_to(self, value: Any) -> None:
        self._zoom = None if value is None else read_limits(value)
        self._share("limits", self._zoom)

    @property
    def coords(self) -> Array:
        """(N, 2), as drawn; NaN for a row that is not. The first column is the logit, or the predicted value."""
        return self._run.frame.coords(2)

    @property
    def predictions(self) -> Array:
        """The model's own label or value for each row; None or NaN for a row that is not drawn."""
        return self._run.decode(self._run.frame.predicted.copy())

    def predict_at(self, coords: Any) -> Array:
        """The label or value that the background shows at each of these (M, 2) places."""
        places = read_coords(coords, 2)
        finite = finite_rows(places)
        shown = self._run.frame.background.at(np.where(finite[:, None], places, 0))
        shown[~finite] = np.nan if shown.dtype.kind == "f" else -1
        return self._run.decode(shown)

    def close(self) -> None:
        """Remove the view from the page, and free its features and frames."""
        super().close()
        self._open_run = None

    def _accept(self, name: str, value: Any, data: bytes) -> None:
        if name == "selection":
            self.selection = decode_rows(value["encoding"], data, self._run.dataset.count)
        elif name == "limits":
            self.limits = value
        else:
            self._share(name, value)  # the browser's own business, kept here so that it outlives a reload

    def __repr__(self) -> str:
        if self._open_run is None:
            return "<FeatureView: closed>"
        return f"<FeatureView: {counted(self._run.dataset.count, 'row')}, {len(self._selection):,} selected>"
