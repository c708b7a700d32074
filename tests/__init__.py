"""The two ways in that the public API does not give: the session's state, and the page's side of the wire."""

from itertools import count

_serials = count(1)


def state_of(view):
    return view._session.state


def from_page(view, **message):
    """Deliver a message as the browser would."""
    message = {"author": "page", "serial": next(_serials), "piece": 0, "pieces": 1} | message
    view.comm.handle_msg({"content": {"data": {"method": "custom", "content": message}}, "buffers": []})


def sent(view, wire):
    """What a browser would be given, as JSON and buffers."""
    return view.get_state()[f"_wire_{wire}"]
