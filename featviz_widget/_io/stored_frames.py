"""The epochs of a run as arrays and JSON, and back.

A frame has these keys:

- `columns`: an array for each axis; NaN for a row that is not drawn
- `predicted`, `confidence`, `margins`: class codes or values; the other two only with three classes or more, or for a
  decision boundary
- `bounds`, `titles`, `odds`, `caption`, `details`, `notes`: each axis's range and title, the probability scale's
  title, and the lines under the plot
- `scores`: accuracy or R², as `[rows measured, value]`
- `depth_step`: if set, the third column is a multiple of it
- `slice`: for a decision boundary: `tag`, `exact`, the `unmatched` mask, and the `levels` of a categorical axis
- `names`, `fidelity`: of a map: where its classes' names go, as `classes`, `x` and `y`; and its measures
- `background`: one of the kinds below

Each `kind` of background gives the prediction at a place:

- `"regions"`: of `classes`, the one with the highest `slopes · coords + offsets`; `softmax` says that these are
  logits
- `"cells"`: as for regions, from arrays, on a map. A class may have several cells
- `"values"`: the first coordinate
- `"lanes"`: the k-th of `classes`, or without that key of `count` classes, where the second coordinate rounds to −k
  and the first is positive
- `"mesh"`: a grid of `size` × `size` nodes over `window`, from the bottom left, as `runs` of equal nodes that begin
  at `starts`; `certainty` and `nearness` are coarser grids of bytes
- `"blank"`, `"plain"`: none
"""

from collections.abc import Mapping
from dataclasses import asdict, fields
from typing import Any

from .._errors import InputError
from .._layouts.backgrounds import Background, Blank, Cells, Lanes, Mesh, Regions, Values
from .._layouts.frame import ClassNames, Frame, Tag
from .._layouts.layout import Layout, LayoutKey
from .._session.timeline import Epoch


def store_epoch(epoch: Epoch) -> dict[str, Any]:
    frames = [{"layout": store_layout(layout), **_store_frame(frame)} for layout, frame in epoch.frames.items()]
    return {"number": epoch.number, "frames": frames, "blank": _store_frame(epoch.blank) if epoch.blank else None}


def store_layout(layout: LayoutKey) -> dict[str, Any]:
    return {"mode": layout.mode, "output": layout.output, **asdict(layout.options)}


def _store_frame(frame: Frame) -> dict[str, Any]:
    names = frame.names
    return {
        "columns": frame.columns,
        "predicted": frame.predicted,
        "confidence": frame.confidence,
        "margins": frame.margins,
        "background": _store_background(frame.background),
        "bounds": frame.bounds,
        "titles": frame.titles,
        "odds": frame.odds,
        "caption": frame.caption,
        "scores": [*frame.scores.items()],
        "notes": frame.notes,
        "details": frame.details,
        "slice": _store_slice(frame),
        "names": {"classes": names.classes, "x": names.x, "y": names.y} if names else None,
        "fidelity": [*frame.fidelity.items()] if frame.fidelity else None,
        "depth_step": frame.depth_step,
    }


def _store_slice(frame: Frame) -> dict[str, Any] | None:
    if frame.tag is None:
        return None
    return {"tag": frame.tag.text, "exact": frame.tag.exact, "unmatched": frame.unmatched, "levels": frame.levels}


def _store_background(shown: Background) -> dict[str, Any]:
    match shown:
        case Regions(classes, slopes, offsets, softmax):
            return {"kind": "regions", "classes": classes, "slopes": slopes, "offsets": offsets, "softmax": softmax}
        case Mesh(window, size, starts, runs, certainty, nearness):
            grids = {"starts": starts, "runs": runs, "certainty": certainty, "nearness": nearness}
            return {"kind": "mesh", "window": window, "size": size, **grids}
        case Cells():
            return {"kind": "cells", "classes": shown.classes, "slopes": shown.slopes, "offsets": shown.offsets}
        case Lanes(classes):
            return {"kind": "lanes", "count": len(classes), "classes": classes}
        case Values():
            return {"kind": "values"}
        case Blank(kind):
            return {"kind": kind}


def restore_epoch(
    stored: dict[str, Any], metrics: dict[int, dict[str, float]], count: int, layouts: Mapping[str, Layout]
) -> Epoch:
    frames = {restore_layout(frame["layout"], layouts): _restore_frame(frame, count) for frame in stored["frames"]}
    blank = _restore_frame(stored["blank"], count) if stored["blank"] else None
    return Epoch(stored["number"], metrics[stored["number"]], frames, blank)


def restore_layout(stored: dict[str, Any], layouts: Mapping[str, Layout]) -> LayoutKey:
    kind = layouts[stored["mode"]].options_type
    given = {each.name: stored[each.name] for each in fields(kind) if each.name in stored}
    options = {name: tuple(value) if isinstance(value, list) else value for name, value in given.items()}
    return LayoutKey(stored["mode"], stored["output"], kind(**options))


def _restore_frame(stored: dict[str, Any], count: int) -> Frame:
    sliced, names, fidelity = stored["slice"], stored.get("names"), stored.get("fidelity")
    frame = Frame(
        columns=tuple(stored["columns"]),
        predicted=stored["predicted"],
        confidence=stored["confidence"],
        margins=stored["margins"],
        background=_restore_background(stored["background"]),
        bounds=tuple(map(tuple, stored["bounds"])),
        titles=tuple(stored["titles"]),
        odds=stored["odds"],
        caption=stored["caption"],
        scores=dict(stored["scores"]),
        notes=tuple(stored["notes"]),
        details=tuple(stored.get("details", ())),
        tag=Tag(sliced["tag"], sliced["exact"]) if sliced else None,
        unmatched=sliced["unmatched"] if sliced else None,
        levels=sliced["levels"] if sliced else None,
        names=ClassNames(names["classes"], names["x"], names["y"]) if names else None,
        fidelity=dict(fidelity) if fidelity else None,
        depth_step=stored["depth_step"],
    )
    frame.require_count(count)
    return frame


def _restore_background(stored: dict[str, Any]) -> Background:
    match stored["kind"]:
        case "regions":
            return Regions(stored["classes"], stored["slopes"], stored["offsets"], stored["softmax"])
        case "mesh":
            (left, right), (bottom, top) = stored["window"]
            grids = stored["starts"], stored["runs"], stored["certainty"], stored["nearness"]
            return Mesh(((left, right), (bottom, top)), stored["size"], *grids)
        case "lanes":
            return Lanes(stored.get("classes") or list(range(stored["count"])))
        case "cells":
            return Cells(stored["classes"], stored["slopes"], stored["offsets"])
    return {"values": Values(), "blank": Blank(), "plain": Blank("plain")}[stored["kind"]]  # type: ignore[return-value]


def require_rows(count: int, *arrays: Any) -> None:
    """Refuse an array of another length, which would pair rows with their neighbours' values."""
    for array in arrays:
        if array is not None and (found := array.shape[0] if hasattr(array, "shape") else len(array)) != count:
            raise InputError(f"an array has {found:,} rows, not {count:,}")
