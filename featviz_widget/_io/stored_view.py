"""What the user set in a view, as the `view` of a run file, and back.

- `dims`, `height`, `epoch`, `limits`, `camera`, `hidden`, `fade`, `thumbnails`, `regions`, `threshold`: those
  settings; null for one that was never set
- `chosen_threshold`: the last that `choose_threshold` set, or null
- `plane`: the names of a decision boundary's two columns, as a container, or null
- `mode_chosen`, `last_pair`: whether the user chose the mode, and the class codes of the pair last shown
- `palette`: optional: `[class code, 0xRRGGBB]` for each colour of the user's
- `edits`, `undone`: optional: for each, the `output`, the `rows`, and as `was` and `now` their codes or values and
  whether they are dropped. Optional in each: whether they were and are `confirmed`, the id of the `review` that it
  was made in, its `place` there, and a `renaming` as a class's code and its two labels
- `confirmed`: optional: for each output, a mask of the rows whose label was kept, or null
- `review`: optional: the open one's `id`, `output`, `rows` in order, their `labels` when it began, `proposals` or
  null, how many of the first are `doubted`, the `place`, and its `purpose`
- `asked`, `topics`: optional: the rows that rounds of teaching have shown; and that setting
- `selection`, `groups`: rows, and `[name, rows]` for each group
- `colours`, `custom`: the colouring shown, and the user's own or null: `key`, `title`, and `values`, or `names` and
  `codes`
- `findings`: the latest result of each analysis, current or not, as in `stored_findings`
"""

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
