"""A session's conversation with its pages, over any transport: it sends what changed, and handles their messages.

The kernel writes traits, which survive a reload. A page only sends messages, which are never merged or held back, so a
cell that runs after a gesture sees its result. Each shared value carries the stamp of the write that made it: a page
that has changed the value again since then ignores the echo.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from itertools import count
from typing import Any, Protocol

from .._arrays import progress_listener
from .._errors import FeatvizError
from .._session.journal import Journal
from .._session.session import Change, Session
from .._session.state import AddedRows, State
from . import schema
from .history import describe_edits, describe_history, describe_review
from .messages import (
    describe_added,
    describe_all,
    describe_changes,
    describe_colours,
    describe_frame,
    describe_groups,
    describe_journal,
    describe_labels,
    describe_newest,
    describe_rows,
    describe_settings,
    given_labels,
    page_serial,
    recoloured_pair,
)
from .requests import accept, answer
from .throttle import Throttle
from .wire import Packed, encode_rows, pack

TRAITS = (
    "rows",
    "added",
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
    "journal",
)

_LEAST_SECONDS = 0.1  # between two sendings of one trait
_BYTES_A_SECOND = 30e6
_PROGRESS_SECONDS = 0.25
_OVERTAKEN = object()


class Transport(Protocol):
    def write_trait(self, name: str, value: Packed) -> None:
        """Every page gets it, now or when it opens."""

    def one_update(self) -> AbstractContextManager[Any]:
        """The traits that are written meanwhile reach a page together."""

    def tell(self, message: Packed) -> None:
        """Every page that is open gets it."""


class Connection:
    """`first_traits` are for the transport to start with. From `open` on, it is kept up to date."""

    def __init__(self, session: Session, transport: Transport) -> None:
        self._session, self._transport, self._sent = session, transport, (state := session.state)
        traits = describe_all(
            state, describe_rows(state), describe_newest(state, state.timeline.epochs, state.dims), True
        )
        self._journal = Journal(session)  # it follows each change before the pages are told of it
        traits["journal"] = self._sent_journal = describe_journal(self._journal)
        self._first_traits = {name: pack(value) for name, value in traits.items()}
        self._settings, self._preview_kind = traits["settings"], traits["rows"]["previewKind"]
        self._serials = count(1)
        self._stamps: dict[str, Any] = {}  # of what a page has just written, which it waits to hear back
        self._heard: dict[str, int] = {}  # the number of each page's last action
        self._selected: dict[str, int] = {}  # and of its last selection, which may come by two routes
        self._under_brush: object = None  # the selection when a brush of the dashboard began
        self._pieces: dict[tuple[str, bool], list[bytes]] = {}
        # Each frame goes once: a page that has missed some asks for them.
        self._sent_frames = {page_serial(state.frames[max(state.frames)], state.dims)}
        self._unsent_rows: list[schema.AddedRows] = []
        self._frames = Throttle(session.lock, self._send_frames)
        self._groups = Throttle(session.lock, self._send_groups)
        self._added = Throttle(session.lock, self._send_added)
        self.frame_listeners: list[Callable[[], None]] = []  # for charts that should keep the same pace

    def open(self) -> dict[str, Packed]:
        """Returns each trait's first value."""
        self._session.listeners.append(self._follow)
        first, self._first_traits = self._first_traits, {}
        return first

    def close(self) -> None:
        for throttle in (self._frames, self._groups, self._added):
            throttle.close()
        self._session.close()
        self._sent, self.frame_listeners = self._session.state, []

    def flush(self) -> None:
        with self._session.lock:
            self._groups.settle()
            self._frames.flush()

    def restore(self) -> int:
        try:
            return self._journal.restore()
        finally:
            self._send_journal()

    def show_ghosts(self, ghosts: schema.Ghosts) -> None:
        """Have the pages that are open draw where changed copies of a row would go."""
        self._frames.settle()
        self._tell(ghosts=ghosts)

    # To the page

    def _write(self, name: str, value: Any) -> None:
        self._transport.write_trait(name, pack(value))

    def _tell(self, **message: Any) -> None:
        self._transport.tell(pack(message))

    def _follow(self, change: Change) -> None:
        with self._session.lock:
            added = change.after.added
            if added and added is not change.before.added and self._can_continue(change, added):
                self._unsent_rows.append(describe_added(change.after, added, self._preview_kind))
                self._sent = change.after
                if added.colours is None or change.after.view.colours.title != change.before.view.colours.title:
                    self._write("colours", describe_colours(change.after))
                self._added.request()
            else:
                self._send_changes()
            self._send_journal()

    def _send_journal(self) -> None:
        if (described := describe_journal(self._journal)) != self._sent_journal:
            self._sent_journal = described
            self._write("journal", described)

    def _can_continue(self, change: Change, added: AddedRows) -> bool:
        """Whether the page gets to the new state by joining the added rows to what it has."""
        before, after = change.before, change.after
        serials = {page_serial(state.frames[state.epoch], state.dims) for state in (before, after)}
        has_same_classes = before.dataset.labels.names == after.dataset.labels.names
        return self._sent is before and len(serials) == 1 and has_same_classes

    def _send_changes(self, afresh: bool = False) -> None:
        """Whatever differs from what the page has, as one update."""
        with self._session.lock:
            if self._session.closed:
                return
            self._added.settle()
            state = self._session.state
            sent, self._sent = self._sent, state
            with self._transport.one_update():
                has_new_classes = (
                    state.output == sent.output and state.dataset.labels.names != sent.dataset.labels.names
                )
                self._send_rows(state, sent, afresh or has_new_classes or state.dataset.count != sent.dataset.count)
                self._send_decisions(state, sent, has_new_classes)
                self._send_settings(state, sent)
                self._send_picture(state, sent)

    def _send_rows(self, state: State, sent: State, afresh: bool) -> None:
        now, then = state.dataset, sent.dataset
        if afresh or (now is not then and (now.display is not then.display or now.audited is not then.audited)):
            rows = describe_rows(state)
            self._preview_kind = rows["previewKind"]
            self._write("rows", rows)
        if afresh:
            self._groups.flush()
            self._frames.flush()
        if afresh or given_labels(state) is not given_labels(sent) or recoloured_pair(state) != recoloured_pair(sent):
            self._write("labels", describe_labels(state))

    def _send_decisions(self, state: State, sent: State, afresh: bool) -> None:
        if state.dataset is not sent.dataset:
            self._write("edits", describe_edits(state))
        if afresh or (state.review and state.review.id) != (sent.review and sent.review.id):
            self._write("review", describe_review(state))
        if afresh or state.edits is not sent.edits or state.review is not sent.review or "history" in self._stamps:
            self._stamps.pop("history", None)
            self._write("history", describe_history(state, self._heard))
        if state.basis != sent.basis and state.source.earlier_predictions() is not None:
            self._write("changes", describe_changes(state))

    def _send_settings(self, state: State, sent: State) -> None:
        if state.view.selection is not sent.view.selection or "selection" in self._stamps:
            self._write("selection", self._stamped("selection", encode_rows(state.view.selection, state.dataset.count)))
        for name, value in describe_settings(state).items():
            if value != self._settings[name]["value"] or name in self._stamps:
                self._settings[name] = self._stamped(name, value)
                self._write("settings", self._settings)
        if state.view.groups is not sent.view.groups:
            self._groups.request()

    def _send_picture(self, state: State, sent: State) -> None:
        if (state.view.key, state.dims, state.space_name) != (sent.view.key, sent.dims, sent.space_name):
            self._frames.flush()
        elif state.timeline is not sent.timeline:
            self._frames.request()
        elif state.is_recoloured_since(sent) or state.findings is not sent.findings:
            self._write("colours", describe_colours(state))
        if state.view.epoch != sent.view.epoch:
            self._frames.settle()

    def _stamped(self, name: str, value: Any) -> dict[str, Any]:
        return {"value": value, "stamp": self._stamps.pop(name, None) or ["kernel", next(self._serials)]}

    # Each of these returns the seconds that must pass before it is called again.

    def _send_added(self) -> float:
        if not self._unsent_rows:
            return 0
        start = time.monotonic()
        batches, self._unsent_rows = self._unsent_rows, []
        self._write("added", schema.AddedMessage(batches=batches))
        return max(_LEAST_SECONDS, 10 * (time.monotonic() - start))

    def _send_frames(self) -> float:
        self._added.settle()
        state = self._session.state
        if state.dataset.count != self._sent.dataset.count:
            self._send_changes()
        frames = {page_serial(frame, state.dims): frame for frame in state.frames.values()}
        *older, newest = frames
        if lacking := [frames[serial] for serial in older if serial not in self._sent_frames]:
            self._tell(frames=[describe_frame(frame, state.dataset, state.dims) for frame in lacking])
        with self._transport.one_update():
            self._write("frame", describe_newest(state, state.timeline.epochs, state.dims))
            self._write("colours", describe_colours(state))
        self._sent_frames = set(frames)
        for listener in self.frame_listeners:
            listener()
        return max(_LEAST_SECONDS, sum(frame.nbytes for frame in (*lacking, frames[newest])) / _BYTES_A_SECOND)

    def _send_groups(self) -> float:
        self._added.settle()
        self._write("groups", describe_groups(self._session.state))
        return _LEAST_SECONDS

    # From the page

    def receive(self, message: dict[str, Any], buffers: Sequence[memoryview]) -> None:
        """Take one piece of a message. A handler has no cell to fail in, so the page is told of any error."""
        author = message["author"]
        route = author, message.get("early", False)
        if message["piece"] == 0:
            self._pieces[route] = []
        pieces = self._pieces.get(route, [])
        pieces.append(b"".join(buffers))
        if message["piece"] + 1 < message["pieces"]:
            return
        self._pieces.pop(route, None)
        try:
            if len(pieces) != message["pieces"]:
                raise FeatvizError("Part of a message from the browser was lost. Repeat the gesture.")
            with self._session.lock, self._reporting_progress(author):
                self._added.settle()
                handle = self._answer if "question" in message else self._accept
                reply = {"value": handle(message, b"".join(pieces))}
        except (Exception, KeyboardInterrupt) as error:
            reply = {"error": str(error) if isinstance(error, FeatvizError) else f"{type(error).__name__}: {error}"}
        if "question" in message or "error" in reply:
            self._tell(author=author, serial=message["serial"], question=message.get("question"), **reply)

    @contextmanager
    def _reporting_progress(self, author: str) -> Iterator[None]:
        told_at = time.monotonic()

        def report(task: str, share: float) -> None:
            nonlocal told_at
            if time.monotonic() - told_at >= _PROGRESS_SECONDS:
                told_at = time.monotonic()
                self._tell(author=author, progress=schema.Progress(task=task, share=share))

        listening = progress_listener.set(report)
        try:
            yield
        finally:
            progress_listener.reset(listening)

    def _answer(self, message: dict[str, Any], data: bytes) -> Any:
        question = message["question"]
        if question == "resend":
            return self._send_changes(afresh=True)
        if question == "journal":
            journal = self._journal
            {"check": journal.check, "restore": journal.restore, "dismiss": journal.dismiss}[message["value"]["do"]]()
            self._groups.settle()
            return self._send_journal()
        if question == "brush":
            self._under_brush = _OVERTAKEN if self._session.is_overtaken else self._session.state.view.selection
            return None
        if question == "act":
            self._heard[message["author"]] = self._stamps["history"] = message["value"]["number"]
        reply = answer(self._session, question, message["value"], data)
        self._groups.settle()
        if question in ("act", "teach"):
            self._frames.settle()
        return reply

    def _accept(self, message: dict[str, Any], data: bytes) -> None:
        """A setting that the page changed."""
        name = message["name"]
        if name == "selection" and not self._is_first_copy(message):
            return
        self._stamps[name] = [message["author"], message["serial"]]
        try:
            self._session.apply(accept, name, message["value"], data)
        finally:
            if name in self._stamps:  # it was refused, so put the page back
                self._stamps[name] = None
                self._send_changes()

    def _is_first_copy(self, selection: dict[str, Any]) -> bool:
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

    def is_brush_overtaken(self) -> bool:
        """Whether the dashboard's brush, which the kernel is handling now, is older than the selection.

        ipywidgets holds back the end of a brush until its start is answered, so the page says when one began.
        """
        if self._under_brush is not None and self._under_brush is not self._session.state.view.selection:
            return True
        self._under_brush = None  # this brush may now change the selection
        return self._session.is_overtaken
