"""The members of the view that say what is drawn where."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from .._arrays import Array, finite_rows
from .._data.labels import Classes
from .._data.limits import Limits, parse_coords, parse_limits
from .._data.names import parse_output, parse_pair
from .._layouts.camera import DEFAULT_CAMERA, WINDOW, Camera, parse_camera, seen_from
from .._layouts.layout import Layout, Mode, check_dims, check_mode, default_mode, most_confused
from .._session.selected import Selected
from .base import ViewBase
from .._protocol.messages import describe_labels, sends_depth
from .setting import setting
from .._protocol.wire import pack


class Plotting(ViewBase):
    _mode_was_chosen = False
    _last_pair: tuple[int, int] | None = None

    @property
    def selected(self) -> Selected:
        """Those rows: `.indices`, `.X`, `.y`, `.index`, `.features`, `.coords`, `.predictions`, `.to_frame()`."""
        return Selected(
            self.selection, self._selection, self._run.dataset, self._run.model_output, self._run.frame, self.dims
        )

    @property
    def coords(self) -> Array:
        """(N, dims), as drawn; NaN for a row that is not. With one output, the first is the logit or the value."""
        return self._numbering.to_caller_values(self._run.frame.coords(self.dims))

    @property
    def screen_coords(self) -> Array:
        """(N, 2) places in the picture, in the units of `limits`. In 2D these are `coords`."""
        return self.coords if self.dims == 2 else self._numbering.to_caller_values(seen_from(self.camera, self._run.frame))

    @property
    def predictions(self) -> Array:
        """The model's own label or value for each row, at the epoch shown; None or NaN where it has none."""
        predicted = self._run.frame.predicted.copy()
        return self._run.decode(self._numbering.to_caller_values(predicted, np.nan if predicted.dtype.kind == "f" else -1))

    def predict_at(self, coords: Any) -> Array:
        """The label or value that the background shows at these (M, dims) places; None for "another class"."""
        places, frame = parse_coords(coords, self.dims), self._run.frame
        finite = finite_rows(places)
        shown = frame.background.at(np.where(finite[:, None], places, 0))
        if self._run.slicer and finite.any():
            # The mesh is the model to within a pixel. Where the model cannot be asked, the mesh is what stays in view.
            with suppress(Exception):
                shown[finite] = self._run.slicer.predict_at(self._run.layout, places[finite])
        if isinstance(self._run.dataset.labels, Classes):
            return self._run.decode(np.where(finite & ~np.isnan(shown), shown, -1).astype(int))
        return np.where(finite, shown, np.nan)

    @setting
    def limits(self) -> Limits:
        """`((x0, x1), (y0, y1))` of the plot area. Set it to zoom, or to `None` to fit the rows."""
        bounds = self._run.frame.bounds if self.dims == 2 else WINDOW
        return self._shared("limits") or (bounds[0], bounds[1])

    @limits.writer
    def _zoom(self, value: Any) -> None:
        self._share("limits", None if value is None else parse_limits(value))

    @setting
    def camera(self) -> Camera:
        """The turn and the tilt of the 3D view, in degrees. (0, 0) looks along the boundary."""
        return self._shared("camera") or DEFAULT_CAMERA

    @camera.writer
    def _look(self, value: Any) -> None:
        self._share("camera", DEFAULT_CAMERA if value is None else parse_camera(value))

    @setting
    def dims(self) -> int:
        """2 or 3. Four classes have a plane only in 3D, so this can move them between "plane" and "lanes"."""
        return self._shared("dims")

    @dims.writer
    def _set_dims(self, dims: int) -> None:
        self._check_dims(dims)
        with self._changing("limits", "mode", "epoch"):
            layout, before = self._run.layout, self.dims
            if self.mode == "plane" or (self.mode == "lanes" and not self._mode_was_chosen):
                self._lay_out(replace(layout, mode=default_mode(self._logits, dims)))
            self._share("dims", int(dims))
            if dims != before:
                self._share("limits", None)
                if not all(sends_depth(frame, 2) for frame in self._frames()):
                    self._stream.flush()

    def _check_dims(self, dims: int) -> None:
        check_dims(dims)
        if dims == 3 and self._run.frame.slice:
            raise ValueError("A decision boundary is drawn on a plane, so it has no 3D view. Use explore().")

    @setting
    def mode(self) -> Mode:
        """How three classes or more are drawn: "plane", "lanes", "pair" or "rest"."""
        return self._run.layout.mode

    @mode.writer
    def _set_mode(self, mode: Mode) -> None:
        check_mode(mode, self._logits, self.dims)
        with self._changing("limits", "pair", "epoch"):
            self._lay_out(
                replace(self._run.layout, mode=mode, pair=self._pair_codes() if mode in ("pair", "rest") else None)
            )
            self._mode_was_chosen = True

    @setting
    def pair(self) -> tuple[Any, Any] | None:
        """Two class labels, at first the most confused. Setting it enters "pair" mode."""
        codes = self._pair_codes()
        return codes and tuple(self._run.decode(np.array(codes)).tolist())

    @pair.writer
    def _set_pair(self, pair: Any) -> None:
        check_mode("pair", self._logits, self.dims)
        self._open_pair(parse_pair(pair, self._run.dataset.labels), "pair")

    @property
    def _logits(self) -> int:
        return self._run.logits(self.output)

    def _open_pair(self, codes: tuple[int, int], mode: Mode) -> None:
        with self._changing("limits", "mode", "epoch"):
            self._lay_out(replace(self._run.layout, mode=mode, pair=codes))

    def _pair_codes(self) -> tuple[int, int] | None:
        labels = self._run.dataset.labels
        if not isinstance(labels, Classes):
            return None
        return self._last_pair or (most_confused(self._run.model_output, labels) if len(labels.names) > 2 else (0, 1))

    @property
    def outputs(self) -> list[str]:
        """The names of a multi-label or multi-output model's outputs; for any other model, one name."""
        return [dataset.output for dataset in self._run.datasets]

    @setting
    def output(self) -> int:
        """The number of the output that is drawn. Set it with a number or a name."""
        return self._run.layout.output

    @output.writer
    def _set_output(self, output: Any) -> None:
        number = parse_output(output, self.outputs)
        if number == self.output:
            return
        with self._changing("limits", "epoch", "color_by", "mode", "pair"):
            self._last_pair = None
            self._lay_out(Layout(default_mode(self._run.logits(number), self.dims), None, number))
            self._share("hidden", [])
            self._findings.forget()
            self._wire_labels = pack(describe_labels(self._run.dataset))
            if self._findings.is_finding(self._colours.key):
                self._colours = self._findings.colours("label")
                self._share("color_by", "label")

    def _lay_out(self, layout: Layout) -> None:
        if layout == self._run.layout:
            return
        self._run.lay_out(layout)
        self._last_pair = layout.pair or self._last_pair
        self._share("limits", None)
        self._share("epoch", self._run.pinned)
        self._stream.flush()
