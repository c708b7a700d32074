"""The epochs of a run as arrays and JSON, and back."""

from dataclasses import fields
from typing import Any

from .._projection.backgrounds import Background, Blank, Lanes, Mesh, Regions, Values
from .._projection.frame import Frame, Slice
from .._projection.layout import Layout
from .._training.timeline import Epoch

_BACKGROUNDS = {"regions": Regions, "values": Values, "lanes": Lanes, "blank": Blank, "mesh": Mesh}


def store_epoch(epoch: Epoch) -> dict[str, Any]:
    frames = [{"layout": vars(layout), **_store_frame(frame)} for layout, frame in epoch.frames.items()]
    return {"number": epoch.number, "frames": frames, "blank": epoch.blank and _store_frame(epoch.blank)}


def _store_frame(frame: Frame) -> dict[str, Any]:
    stored = {field.name: getattr(frame, field.name) for field in fields(frame) if field.init}
    background = {field.name: getattr(frame.background, field.name) for field in fields(frame.background)}
    return stored | {
        "background": background,
        "slice": frame.slice and vars(frame.slice),
        "scores": [*frame.scores.items()],
    }


def restore_epoch(stored: dict[str, Any], metrics: dict[int, dict[str, float]], count: int) -> Epoch:
    frames = {restore_layout(frame["layout"]): _restore_frame(frame, count) for frame in stored["frames"]}
    blank = stored["blank"] and _restore_frame(stored["blank"], count)
    return Epoch(stored["number"], metrics[stored["number"]], frames, blank)


def restore_layout(stored: dict[str, Any]) -> Layout:
    pair, plane = (stored[name] and tuple(stored[name]) for name in ("pair", "plane"))
    return Layout(stored["mode"], pair, stored["output"], plane, stored["through"])


def _restore_frame(stored: dict[str, Any], count: int) -> Frame:
    require_rows(count, *stored["columns"], stored["predicted"], stored["confidence"], stored["margins"])
    return Frame(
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
        slice=stored["slice"] and Slice(**stored["slice"]),
        depth_step=stored["depth_step"],
    )


def _restore_background(stored: dict[str, Any]) -> Background:
    parts = {name: value for name, value in stored.items() if name != "kind"}
    if "window" in parts:
        parts["window"] = tuple(map(tuple, parts["window"]))
    return _BACKGROUNDS[stored["kind"]](**parts)


def require_rows(count: int, *arrays: Any) -> None:
    """A short array would pair rows with their neighbours' values."""
    for array in arrays:
        if array is not None and (found := len(array) if isinstance(array, list) else array.shape[0]) != count:
            raise ValueError(f"an array has {found:,} rows, not {count:,}")
