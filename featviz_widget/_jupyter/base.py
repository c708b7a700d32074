"""What every part of the view shares: the run, the selection, and sending frames."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import traitlets

from .._analysis.colours import Colours
from .._session.findings import DYNAMICS, Findings
from .._arrays import Positions, frozen
from .._layouts.frame import Frame
from .._session.run import Run
from .channel import Channel
from .._protocol.messages import describe_colours, describe_frame, describe_labels, describe_newest, describe_rows
from .setting import setting
from .stream import Stream
from .._protocol.wire import decode_rows, encode_rows, pack


class ViewBase(Channel):
    _revision = traitlets.Int(0)  # goes up when frames are sent, for charts that should keep the same pace

    def __init__(self, run: Run, height: int, dims: int) -> None:
        self._open: tuple[Run, Findings] | None = (run, Findings(run))
        self._selection: Positions = frozen(np.zeros(0, np.int64))
        self._colours = Colours("label", "label")
        self._numbering, self._height = run.dataset.numbering, height
        super().__init__(
            {"color_by": "label", "dims": dims},
            rows=describe_rows(run, height),
            labels=describe_labels(run.dataset),
            frame=describe_newest(run, run.epochs, dims),
            colours=describe_colours(self._colours, self._findings.choices()),
        )
        self._stream = Stream(self._lock, self._frames, self._send_frames)

    def _parts(self) -> tuple[Run, Findings]:
        if self._open is None:
            raise RuntimeError("This view is closed. Make a new one with explore().")
        return self._open

    @property
    def _run(self) -> Run:
        return self._parts()[0]

    @property
    def _findings(self) -> Findings:
        return self._parts()[1]

    @setting
    def selection(self) -> Positions:
        """The selected rows' positions, sorted. Set it with positions, a mask, `[]` or `None`."""
        return self._numbering.to_caller_rows(self._selection)

    @selection.writer
    def _select(self, value: Any) -> None:
        count = self._run.dataset.count
        self._selection = frozen(self._numbering.from_caller_rows(value, "selection"))
        self._share("selection", encode_rows(self._selection, count))

    def close(self) -> None:
        """Remove the view from the page, and free its features and frames."""
        if hasattr(self, "_stream"):
            self._stream.close()
        super().close()
        self._open = None

    @contextmanager
    def _changing(self, *names: str) -> Iterator[None]:
        """Make a change as one update to the page, then tell the observers of settings that it moved."""
        with self._lock, self.hold_sync():
            before = {name: getattr(self, name) for name in names}
            yield
        for name, old in before.items():
            getattr(type(self), name).announce(self, old)

    def _frames(self) -> list[Frame]:
        return [frame for epoch in self._run.epochs if (frame := epoch.frame(self._run.layout))]

    def _send_frames(self, older: list[Frame], again: bool) -> None:
        if older:
            self._tell(frames=[describe_frame(frame, self._run.dataset, self._shared("dims")) for frame in older])
        with self.hold_sync():
            self._wire_frame = pack(describe_newest(self._run, self._run.epochs, self._shared("dims")))
            if self._colours.key in DYNAMICS:
                self._colours = self._findings.colours(self._colours.key)
            self._send_colours()
        if again:
            self.send_state("_wire_frame")
        self._revision += 1

    def _send_colours(self) -> None:
        self._wire_colours = pack(describe_colours(self._colours, self._findings.choices()))

    def _accept(self, name: str, value: Any, data: bytes) -> None:
        if name == "selection":
            self.selection = self._numbering.to_caller_rows(decode_rows(value["encoding"], data, self._run.dataset.count))
        elif isinstance(getattr(type(self), name, None), setting):
            setattr(self, name, value)
        else:
            self._share(name, value)  # the browser's own business, kept here so that it outlives a reload
