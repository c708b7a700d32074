"""The anywidget under the view: what is synced, and how a change in the browser comes back.

The kernel writes traits, which survive a reload. The browser only sends messages, which are never merged or
held back, so a cell that runs after a gesture sees its result. Each shared value carries the stamp of the
write that made it: a browser that has changed the value again since then ignores the echo.
"""

import threading
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from typing import Any

import anywidget
import traitlets

from .._protocol.wire import pack

STATIC = Path(__file__).parent.parent / "static"


class Channel(anywidget.AnyWidget):
    _esm = STATIC / "widget.js"
    _css = STATIC / "widget.css"

    _wire_rows = traitlets.Dict().tag(sync=True)
    _wire_labels = traitlets.Dict().tag(sync=True)
    _wire_frame = traitlets.Dict().tag(sync=True)
    _wire_selection = traitlets.Dict().tag(sync=True)
    _wire_settings = traitlets.Dict().tag(sync=True)
    _wire_colours = traitlets.Dict().tag(sync=True)
    _wire_groups = traitlets.Dict().tag(sync=True)
    _gesture = traitlets.Unicode().tag(sync=True, echo_update=False)  # only for marimo to notice; see js/widget.ts

    def __init__(self, settings: dict[str, Any], **wires: Any) -> None:
        self._lock = threading.RLock()  # some kernels handle messages on a thread of their own
        self._serials = count(1)
        self._settings = {name: {"value": value, "stamp": ["kernel", 0]} for name, value in settings.items()}
        self._browser_stamps: dict[str, Any] = {}
        self._pieces: dict[str, list[bytes]] = {}
        super().__init__(
            **{f"_wire_{name}": pack(value) for name, value in (wires | {"settings": self._settings}).items()}
        )
        self.on_msg(self._receive)

    def _shared(self, name: str) -> Any:
        return self._settings.get(name, {}).get("value")

    def _share(self, name: str, value: Any) -> None:
        """Show a value in every browser."""
        with self._lock:
            shared = {"value": value, "stamp": self._browser_stamps.pop(name, ["kernel", next(self._serials)])}
            if name == "selection":
                self._wire_selection = pack(shared)
            else:
                self._settings[name] = shared
                self._wire_settings = pack(self._settings)

    def _receive(self, _: Any, message: dict[str, Any], buffers: Sequence[memoryview]) -> None:
        author = message["author"]
        if message["piece"] == 0:
            self._pieces[author] = []
        pieces = self._pieces.get(author, [])
        pieces.append(b"".join(buffers))
        if message["piece"] + 1 < message["pieces"]:
            return
        self._pieces.pop(author, None)
        try:
            if len(pieces) != message["pieces"]:
                raise RuntimeError("Part of a message from the browser was lost. Repeat the gesture.")
            reply = {"value": self._handle(message, b"".join(pieces))}
        except (Exception, KeyboardInterrupt) as error:  # a handler has no cell to fail in, so the panel shows it
            reply = {"error": str(error) if type(error) is ValueError else f"{type(error).__name__}: {error}"}
        if "question" in message or "error" in reply:
            self._tell(author=author, serial=message["serial"], question=message.get("question"), **reply)

    def _handle(self, message: dict[str, Any], data: bytes) -> Any:
        if "question" in message:
            with self._lock:
                return self._answer(message["question"], message["value"], data)
        name = message["name"]
        with self._lock:
            self._browser_stamps[name] = [message["author"], message["serial"]]
            try:
                return self._accept(name, message["value"], data)
            finally:
                if self._browser_stamps.pop(name, None) and name in self._settings:
                    self._share(name, self._settings[name]["value"])  # refused, so put the page back

    def _tell(self, **message: Any) -> None:
        packed = pack(message)
        self.send(packed["json"], packed["buffers"])

    def _answer(self, question: str, asked: dict[str, Any], data: bytes) -> Any:
        """Answer a question from the side panel."""
        raise NotImplementedError

    def _accept(self, name: str, value: Any, data: bytes) -> None:
        """Take a value that the browser changed."""
        raise NotImplementedError

    def close(self) -> None:
        """Remove the view from the page, and free what it holds."""
        # JupyterLab keeps a closed model, and the values before its last change, so that change is a small one.
        for name in ("rows", "labels", "frame", "selection", "colours", "groups", "settings"):
            setattr(self, f"_wire_{name}", {})
        super().close()
