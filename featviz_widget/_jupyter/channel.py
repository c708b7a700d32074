"""The anywidget under the view: the transport of its `Connection`, by traits and comm messages."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import anywidget
import traitlets

from .._protocol.connection import TRAITS, Connection
from .._protocol.wire import Packed
from .._session.session import Session
from .subshell import listen_on_subshells

_STATIC = Path(__file__).parent.parent / "static"


class Bundled(anywidget.AnyWidget):
    # As text: anywidget watches a path for changes, and so keeps every widget alive.
    _esm = (_STATIC / "widget.js").read_text("utf-8")
    _css = (_STATIC / "widget.css").read_text("utf-8")

    _gesture = traitlets.Unicode().tag(sync=True, echo_update=False)  # only for marimo to notice; see js/widget.ts


class _CommTransport:
    def __init__(self, widget: "Channel") -> None:
        self._widget = widget

    def write_trait(self, name: str, value: Packed) -> None:
        setattr(self._widget, f"_wire_{name}", value)

    def one_update(self) -> AbstractContextManager[Any]:
        return self._widget.hold_sync()

    def tell(self, message: Packed) -> None:
        for send in (self._widget.send, *self._widget._relays):
            send(message["json"], message["buffers"])


class Channel(Bundled):
    _wire_rows = traitlets.Dict().tag(sync=True)
    _wire_added = traitlets.Dict().tag(sync=True)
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
    _wire_journal = traitlets.Dict().tag(sync=True)

    def __init__(self, session: Session) -> None:
        self._session = session
        self._relays: list[Callable[[Any, Any], None]] = []  # for comparisons that show this view
        self._connection = Connection(session, _CommTransport(self))
        super().__init__(**{f"_wire_{name}": value for name, value in self._connection.open().items()})
        self.on_msg(self._receive)
        listen_on_subshells(self)

    def _receive(self, _: Any, message: dict[str, Any], buffers: Sequence[memoryview]) -> None:
        self._connection.receive(message, buffers)

    def _flush(self) -> None:
        with self._session.lock:
            self._connection.flush()
            self.send_state("_wire_frame")  # again, because a server under load drops messages

    def close(self) -> None:
        """Remove the view from the page, and free its rows, features and frames."""
        if "_connection" in vars(self):
            self._connection.close()
            self._relays = []
        # JupyterLab keeps a closed model, and the values before its last change, so that change is a small one.
        for name in TRAITS:
            setattr(self, f"_wire_{name}", {})
        super().close()
