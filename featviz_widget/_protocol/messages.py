"""What the browser is told about the rows and about a frame. js/state/types.ts has the same shapes."""

from collections.abc import Sequence
from itertools import islice
from typing import Any

import numpy as np

from .._arrays import compact
from .._data.dataset import Dataset
from .._data.previews import PREVIEW_BUDGET
from .._layouts.frame import MANY_ROWS, Frame
from .._session.findings import colour_choices
from .._session.state import State
from .._session.timeline import Epoch
from .wire import encode_rows, in_steps, small_codes

_MOST_PLANE_COLUMNS = 1000


def describe_rows(state: State, every: dict[str, Any] | None = None) -> dict[str, Any]:
    """Unless `every` row's preview is given, they are sent only if they fit the budget."""
    dataset, sample, total = state.dataset, state.numbering.sample, state.numbering.total
    columns, principal = state.boundary.choices() if state.boundary else ({}, False)
    planes = {"columns": list(islice(columns.items(), _MOST_PLANE_COLUMNS)), "principal": principal}
    if every is None and dataset.previews.size() <= PREVIEW_BUDGET:
        every = dataset.previews.describe(np.arange(dataset.count))
    return {
        "count": dataset.count,
        "positions": None if sample is None else sample.astype(np.uint32 if total < 1 << 32 else np.float64),
        "height": state.source.height,
        "heldOut": dataset.held_out if dataset.held_out.any() else None,
        "notes": dataset.notes,
        "outputs": [each.output for each in state.source.datasets],
        "planes": planes if len(columns) > 1 else None,
        "redraws": bool(state.boundary and state.source.adapters),
        "previewKind": every["kind"] if every else dataset.previews.kind,
        "previews": every,
    }


def describe_labels(dataset: Dataset) -> dict[str, Any]:
    labels = dataset.labels
    if labels.task == "classification":
        return {"kind": "classes", "names": labels.names, "codes": small_codes(labels.codes, len(labels.names))}
    return {"kind": "targets", "name": labels.name, "values": compact(labels.values)}


def sends_depth(frame: Frame, dims: int) -> bool:
    """A large frame has 12 bytes a row in 2D. With three classes or more, its predictions take the third axis's."""
    return dims == 3 or frame.margins is None or len(frame.predicted) <= MANY_ROWS


def page_serial(frame: Frame, dims: int) -> int:
    """What the page knows a frame by. One without its third axis is another."""
    return 2 * frame.serial + sends_depth(frame, dims)


def describe_frame(frame: Frame, dataset: Dataset, dims: int) -> dict[str, Any]:
    predicted, classes = None, len(dataset.labels.names)
    if not frame.first_axis_is_score:
        predicted = (
            small_codes(frame.predicted, classes)
            if dataset.labels.task == "classification"
            else compact(frame.predicted)
        )
    columns: list[Any] = list(frame.columns[: 2 + sends_depth(frame, dims)])
    if frame.depth_step and len(columns) == 3:
        columns[2] = in_steps(columns[2], frame.depth_step)
    confidence: Any = frame.confidence
    if confidence is not None and dataset.count > MANY_ROWS:
        confidence = in_steps(confidence, 1 / 32767)
    tag = frame.tag
    return {
        "serial": page_serial(frame, dims),
        "columns": columns,
        "predicted": predicted,
        "confidence": confidence,
        "background": frame.background,
        "bounds": frame.bounds,
        "titles": frame.titles,
        "odds": frame.odds,
        "caption": frame.caption,
        "notes": frame.notes,
        "slice": frame.levels
        and tag
        and {"tag": tag.text, "exact": tag.exact, "unmatched": frame.unmatched, "levels": frame.levels},
        "scores": list(frame.scores.items()),
    }


def describe_newest(state: State, held: Sequence[Epoch], dims: int) -> dict[str, Any]:
    """The newest frame of those `held`, with its layout and the list of all of them, so that they change together."""
    frames = state.frames
    epochs = [
        {
            "number": epoch.number,
            "serial": page_serial(frames[epoch.number], dims) if epoch.number in frames else None,
            "diverged": epoch.diverged,
            "metrics": list(epoch.metrics.items()),
        }
        for epoch in held
    ]
    newest = max(epoch.number for epoch in held if epoch.number in frames)
    return {
        "frame": describe_frame(frames[newest], state.dataset, dims),
        "layout": vars(state.view.key) | {"name": state.layout_name},
        "epochs": epochs,
        "unit": state.timeline.unit,
    }


def describe_settings(state: State) -> dict[str, Any]:
    """What both the page and the kernel may set, apart from the selection."""
    names = ("limits", "hidden", "epoch", "dims", "camera", "fade", "thumbnails")
    return {name: getattr(state.view, name) for name in names} | {"color_by": state.view.colours.key}


def describe_groups(state: State) -> dict[str, Any]:
    groups, count = state.view.groups, state.dataset.count
    return {"groups": [{"name": name, "size": len(rows), **encode_rows(rows, count)} for name, rows in groups.items()]}


def describe_colours(state: State, live: bool = True) -> dict[str, Any]:
    """A page with no kernel can choose only the colouring that it was sent."""
    colours = state.colours
    codes = None if colours.codes is None else small_codes(colours.codes, len(colours.names or ()))
    only = [(colours.key, colours.title)] * (colours.values is not None or codes is not None)
    return {"current": vars(colours) | {"codes": codes}, "choices": colour_choices(state) if live else only}
