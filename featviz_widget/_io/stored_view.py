"""What the user set in a view, as the `view` of a run file, and back."""

from typing import Any

from .._analysis.colours import Colours
from .._arrays import frozen
from .._data.positions import parse_positions
from .._layouts import check_dims
from .._session.commands import SETTERS
from .._session.state import State
from .containers import store_container
from .stored_findings import restore_findings, store_findings
from .stored_frames import require_rows
from .stored_history import restore_history, store_history


def store_view(state: State, losses: set[str]) -> dict[str, Any]:
    view = state.view
    return {
        "dims": view.dims,
        "height": state.height,
        "epoch": view.epoch,
        "limits": view.limits,
        "camera": view.camera,
        "hidden": view.hidden,
        "fade": view.fade,
        "thumbnails": view.thumbnails,
        "plane": store_container(state.plane, losses) if state.plane else None,
        "regions": view.regions,
        "threshold": view.threshold,
        "chosen_threshold": view.chosen_threshold,
        "palette": list(view.palette.items()),
        **store_history(state),
        "mode_chosen": view.mode_chosen,
        "last_pair": view.last_pair,
        "selection": view.selection,
        "asked": view.asked,
        "topics": view.topics,
        "groups": list(view.groups.items()),
        "colours": _store_colours(state.colours),
        "custom": _store_colours(view.custom) if view.custom else None,
        "findings": store_findings(state, losses),
    }


def _store_colours(colours: Colours) -> dict[str, Any]:
    return {
        "key": colours.key,
        "title": colours.title,
        "values": colours.values,
        "names": colours.names,
        "codes": colours.codes,
    }


def restore_view(state: State, stored: dict[str, Any]) -> State:
    count = state.dataset.count
    for name in ("epoch", "limits", "camera", "hidden", "fade"):
        if stored[name] is not None:
            state = SETTERS[name](state, stored[name])
    check_dims(stored["dims"])
    state = restore_history(state, stored).with_view(
        threshold=stored.get("threshold"), chosen_threshold=stored.get("chosen_threshold")
    )
    state = state.with_view(
        dims=stored["dims"],
        thumbnails=bool(stored["thumbnails"]),
        regions=stored.get("regions"),
        palette={int(code): int(colour) for code, colour in stored.get("palette", ())},
        mode_chosen=stored["mode_chosen"],
        last_pair=tuple(stored["last_pair"]) if stored["last_pair"] else None,
        selection=frozen(parse_positions(stored["selection"], count, "The selection")),
        asked=frozen(parse_positions(stored.get("asked"), count, "The rows asked")),
        topics=stored.get("topics"),
        groups={name: frozen(parse_positions(rows, count, name)) for name, rows in stored["groups"]},
        colours=_restore_colours(stored["colours"], count),
        custom=_restore_colours(stored["custom"], count) if stored["custom"] else None,
    )
    return restore_findings(state, stored["findings"])


def _restore_colours(stored: dict[str, Any], count: int) -> Colours:
    require_rows(count, stored["values"], stored["codes"])
    return Colours(stored["key"], stored["title"], stored["values"], stored["names"], stored["codes"])
