"""A second way in for the page's messages, which a running cell does not block. js/model.ts is the other end.

ipykernel sends a comm's messages to the shell that last wrote to it. So this is a comm of its own, which the page
opens on a subshell, and its messages are handled in the main shell's context, so that the widget's comm stays there.
"""

from contextvars import Context, copy_context
from typing import Any
from weakref import WeakKeyDictionary

_TARGET = "featviz_widget"
_contexts: WeakKeyDictionary[Any, Context] = WeakKeyDictionary()


def listen_on_subshells(widget: Any) -> None:
    if manager := getattr(getattr(widget.comm, "kernel", None), "comm_manager", None):
        _contexts[widget] = copy_context()
        manager.register_target(_TARGET, lambda comm, _: comm.on_msg(_deliver))


def _deliver(message: dict[str, Any]) -> None:
    data = message["content"]["data"]
    for widget, context in list(_contexts.items()):
        if widget.comm and widget.comm.comm_id == data["to"]:
            context.copy().run(widget._receive, None, data["content"], message["buffers"])
