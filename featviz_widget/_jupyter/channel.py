"""The anywidget under the view: it sends what changed in a session, and hands it the page's messages.

The kernel writes traits, which survive a reload. The browser only sends messages, which are never merged or
held back, so a cell that runs after a gesture sees its result. Each shared value carries the stamp of the
write that made it: a browser that has changed the value again since then ignores the echo.
"""

import time
from collections.abc import Callable, Sequence
from itertools import count
from pathlib import Path
from typing import Any

import anywidget
import traitlets

from .._arrays import progress_listener
from .._errors import FeatvizError
from .._protocol.history import describe_edits, describe_history, describe_review
from .._protocol.messages import (
    describe_all,
    describe_arrival,
    describe_changes,
    describe_colours,
    describe_frame,
    describe_groups,
    describe_labels,
    describe_newest,
    describe_rows,
    describe_settings,
    given_labels,
    page_serial,
)
from .._protocol.requests import accept, answer
from .._protocol.schema import Arrival, Arrivals, Progress
from .._protocol.wire import encode_rows, pack
from .._session import arrival as added
from .._session.session import Change, Session
from .._session.state import State
from .subshell import listen_on_subshells
from .throttle import Throttle

_STATIC = Path(__file__).parent.parent / "static"
_LEAST_SECONDS = 0.1
_BYTES_A_SECOND = 30e6
_PROGRESS_SECONDS = 0.25
_OVERTAKEN = object()


TRAITS = (
    "rows",
    "arrivals",
    "labels",
    "edits",
    "history",
    "review",
    "frame",
    "selection",
    "settings",
    "colours",
    "groups",
    "changes",
)


class Bundled(anywidget.AnyWidget):
    # As text: anywidget watches a path for changes, and so keeps every widget alive.
    _esm = (_STATIC / "widget.js").read_text("utf-8")
    _css = (_STATIC / "widget.css").read_text("utf-8")

    _gesture = traitlets.Unicode().tag(sync=True, echo_update=False)  # only for marimo to notice; see js/widget.ts


class Channel(Bundled):
    _wire_rows = traitlets.Dict().tag(sync=True)
    _wire_arrivals = traitlets.Dict().tag(sync=True)
    _wire_labels = traitlets.Dict().tag(sync=True)
    _wire_edits = traitlets.Dict().tag(sync=True)
    _wire_history = traitlets.Dict().tag(sync=True)
    _wire_review = traitlets.Dict().tag(sync=True)
    _wire_frame = traitlets.Dict().tag(sync=True)
    _wire_selection = traitlets.Dict().tag(sync=True)
    _wire_settings = traitlets.Dict().tag(sync=True)
    _wire_colours = traitlets.Dict().tag(sync=True)
    _wire_groups = traitlets.Dict().tag(sync=True)
    _wire_changes = traitlets.Dict().tag(sync=True)

    def __init__(self, session: Session) -> None:
        self._session, self._sent = session, (state := session.state)
        wires = describe_all(
            state, describe_rows(state), describe_newest(state, state.timeline.epochs, state.dims), True
        )
        self._serials = count(1)
        self._settings = wires["settings"]
        self._due: dict[str, Any] = {}  # the stamps of what the page has just written, which it waits to hear back
        self._heard: dict[str, int] = {}  # the number of each page's last action
        self._selected: dict[str, int] = {}  # and of its last selection, which may come by two routes
        self._under_brush: object = None  # the selection when a brush of the dashboard began
        self._pieces: dict[tuple[str, bool], list[bytes]] = {}
        # Each frame goes once: a page that has missed some asks for them.
        self._sent_frames = {page_serial(state.frames[max(state.frames)], state.dims)}
        self._arrivals: list[Arrival] = []  # not yet sent
        self._recolours = False  # whether they change the old rows' colours
        self._frames = Throttle(session.lock, self._send_frames)
        self._groups = Throttle(session.lock, self._send_groups)
        self._added = Throttle(session.lock, self._send_arrivals)
        self._frame_listeners: list[Callable[[], None]] = []  # for charts that should keep the same pace
        self._relays: list[Callable[[Any, Any], None]] = []  # for comparisons that show this view
        super().__init__(**{f"_wire_{name}": pack(value) for name, value in wires.items()})
        self.on_msg(self._receive)
        listen_on_subshells(self)
        session.listeners.append(self._send_changes)
        session.greeters.append(self._greet)
        session.mergers.append(self._follow_merge)

    def _send_changes(self, _: Change | None = None, afresh: bool = False) -> None:
        """Send whatever differs from what the page has, as one update."""
        with self._session.lock, self.hold_sync():
            if self._session.closed:
                return
            state = self._session.state
            sent, self._sent = self._sent, state
            afresh |= state.dataset.count != sent.dataset.count
            if afresh or state.dataset.display is not sent.dataset.display:
                self._wire_rows = pack(describe_rows(state))
            if afresh:
                self._groups.flush()
                self._frames.flush()
            if afresh or given_labels(state) is not given_labels(sent):
                self._wire_labels = pack(describe_labels(state))
            if state.dataset is not sent.dataset:
                self._wire_edits = pack(describe_edits(state))
            if (state.review and state.review.id) != (sent.review and sent.review.id):
                self._wire_review = pack(describe_review(state))
            if state.edits is not sent.edits or state.review is not sent.review or "history" in self._due:
                self._due.pop("history", None)
                self._wire_history = pack(describe_history(state, self._heard))
            if state.before and state.basis != sent.basis:
                self._wire_changes = pack(describe_changes(state))
            if state.view.selection is not sent.view.selection or "selection" in self._due:
                self._wire_selection = pack(
                    self._stamped("selection", encode_rows(state.view.selection, state.dataset.count))
                )
            for name, value in describe_settings(state).items():
                if value != self._settings[name]["value"] or name in self._due:
                    self._settings[name] = self._stamped(name, value)
                    self._wire_settings = pack(self._settings)
            if state.view.groups is not sent.view.groups:
                self._groups.request()
            if (state.view.key, state.dims, state.space_name) != (sent.view.key, sent.dims, sent.space_name):
                self._frames.flush()
            elif state.timeline is not sent.timeline:
                self._frames.request()
            elif state.is_recoloured_since(sent) or state.findings is not sent.findings:
                self._wire_colours = pack(describe_colours(state))
            if state.view.epoch != sent.view.epoch:
                self._frames.settle()

    def _stamped(self, name: str, value: Any) -> dict[str, Any]:
        return {"value": value, "stamp": self._due.pop(name, None) or ["kernel", next(self._serials)]}

    def _greet(self, state: State, arrival: added.Arrival) -> None:
        self._arrivals.append(describe_arrival(state, arrival))
        self._recolours |= arrival.colours is None
        self._added.request()

    def _send_arrivals(self) -> float:
        if not self._arrivals:
            return 0
        start = time.monotonic()
        self._wire_arrivals, self._arrivals = pack(Arrivals(arrivals=self._arrivals)), []
        if self._recolours:
            self._send_changes()
            self._recolours = False
        return max(_LEAST_SECONDS, 10 * (time.monotonic() - start))

    def _follow_merge(self, change: Change) -> None:
        """The page has joined the same rows to what it had, so the state that results counts as sent."""
        before, after = change.before, change.after
        if self._sent is before and page_serial(before.frame, before.dims) == page_serial(after.frame, after.dims):
            self._sent = after.with_view(colours=before.view.colours) if self._recolours else after
            self._added.settle()

    def _send_frames(self) -> float:
        state = self._session.state
        if state.dataset.count != self._sent.dataset.count:
            self._send_changes()
        frames = {page_serial(frame, state.dims): frame for frame in state.frames.values()}
        *older, newest = frames
        if lacking := [frames[serial] for serial in older if serial not in self._sent_frames]:
            self._tell(frames=[describe_frame(frame, state.dataset, state.dims) for frame in lacking])
        with self.hold_sync():
            self._wire_frame = pack(describe_newest(state, state.timeline.epochs, state.dims))
            self._wire_colours = pack(describe_colours(state))
        self._sent_frames = set(frames)
        for listener in self._frame_listeners:
            listener()
        return max(_LEAST_SECONDS, sum(frame.nbytes for frame in (*lacking, frames[newest])) / _BYTES_A_SECOND)

    def _send_groups(self) -> float:
        self._wire_groups = pack(describe_groups(self._session.state))
        return _LEAST_SECONDS

    def _flush(self) -> None:
        with self._session.lock:
            self._groups.settle()
            self._frames.flush()
            self.send_state("_wire_frame")  # again, because a server under load drops messages

    def _receive(self, _: Any, message: dict[str, Any], buffers: Sequence[memoryview]) -> None:
        author = message["author"]
        route = author, message.get("early", False)
        if message["piece"] == 0:
            self._pieces[route] = []
        pieces = self._pieces.get(route, [])
        pieces.append(b"".join(buffers))
        if message["piece"] + 1 < message["pieces"]:
            return
        self._pieces.pop(route, None)
        listening = progress_listener.set(self._progress_reporter(author))  # a handler has no cell to show a bar in
        try:
            if len(pieces) != message["pieces"]:
                raise RuntimeError("Part of a message from the browser was lost. Repeat the gesture.")
            reply = {"value": self._handle(message, b"".join(pieces))}
        except (Exception, KeyboardInterrupt) as error:  # a handler has no cell to fail in, so the panel shows it
            reply = {"error": str(error) if isinstance(error, FeatvizError) else f"{type(error).__name__}: {error}"}
        finally:
            progress_listener.reset(listening)
        if "question" in message or "error" in reply:
            self._tell(author=author, serial=message["serial"], question=message.get("question"), **reply)

    def _progress_reporter(self, author: str) -> Callable[[str, float], None]:
        told_at = time.monotonic()

        def report(task: str, share: float) -> None:
            nonlocal told_at
            if time.monotonic() - told_at >= _PROGRESS_SECONDS:
                told_at = time.monotonic()
                self._tell(author=author, progress=Progress(task=task, share=share))

        return report

    def _handle(self, message: dict[str, Any], data: bytes) -> Any:
        with self._session.lock:
            self._added.settle()
            if message.get("question") == "resend":
                return self._send_changes(afresh=True)
            if message.get("question") == "brush":
                return self._begin_brush()
            if "question" in message:
                if message["question"] == "act":
                    self._heard[message["author"]] = self._due["history"] = message["value"]["number"]
                reply = answer(self._session, message["question"], message["value"], data)
                self._groups.settle()
                if message["question"] == "act":
                    self._frames.settle()
                return reply
            if (name := message["name"]) == "selection" and not self._is_news(message):
                return None
            self._due[name] = [message["author"], message["serial"]]
            try:
                self._session.apply(accept, name, message["value"], data)
            finally:
                if name in self._due:  # it was refused, so put the page back
                    self._due[name] = None
                    self._send_changes()

    def _is_news(self, selection: dict[str, Any]) -> bool:
        """Each selection comes in its turn, and may also come early, past a running cell. The first to come counts."""
        author, serial, overtakers = selection["author"], selection["serial"], self._session.overtakers
        if not selection.get("early") and serial >= overtakers.get(author, 0):
            overtakers.pop(author, None)
        if serial <= self._selected.get(author, 0):
            return False
        self._selected[author] = serial
        if selection.get("early"):
            overtakers[author] = serial
        return True

    def _is_overtaken(self) -> bool:
        """Whether the gesture that the kernel is handling in its turn is older than the selection.

        ipywidgets holds back the end of a brush until its start is answered, so the page says when one began.
        """
        if self._under_brush is not None and self._under_brush is not self._session.state.view.selection:
            return True
        self._under_brush = None  # this brush may now change the selection
        return self._session.is_overtaken

    def _begin_brush(self) -> None:
        self._under_brush = None
        self._under_brush = _OVERTAKEN if self._is_overtaken() else self._session.state.view.selection

    def _tell(self, **message: Any) -> None:
        packed = pack(message)
        for send in (self.send, *self._relays):
            send(packed["json"], packed["buffers"])

    def close(self) -> None:
        """Remove the view from the page, and free its rows, features and frames."""
        if "_frames" in vars(self):
            self._frames.close()
            self._groups.close()
            self._added.close()
            self._session.close()
            self._sent, self._frame_listeners, self._relays = self._session.state, [], []
        # JupyterLab keeps a closed model, and the values before its last change, so that change is a small one.
        for name in TRAITS:
            setattr(self, f"_wire_{name}", {})
        super().close()
