"""What the browser is told about the rows and about a frame. js/state/types.ts has the same shapes."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from .._analysis.colours import Colours
from .._arrays import Positions, compact
from .._data.dataset import Dataset
from .._data.labels import Classes
from .._data.previews import PREVIEW_BUDGET
from .._layouts.frame import MANY_ROWS, Frame
from .._session.run import Run
from .._session.timeline import Epoch
from .wire import encode_rows, in_steps, small_codes

_MOST_PLANE_COLUMNS = 1000


def describe_rows(run: Run, height: int, every: dict[str, Any] | None = None) -> dict[str, Any]:
    """Unless `every` row's preview is given, they are sent only if they fit the budget."""
    dataset = run.dataset
    sample, total = dataset.numbering.sample, dataset.numbering.total
    previews, slicer = dataset.previews, run.options.slicer
    columns = slicer.columns if slicer and not slicer.fixed and len(slicer.columns.names) > 2 else None
    if every is None and previews.size() <= PREVIEW_BUDGET:
        every = previews.describe(np.arange(dataset.count))
    return {
        "count": dataset.count,
        "positions": None if sample is None else sample.astype(np.uint32 if total < 1 << 32 else np.float64),
        "height": height,
        "heldOut": dataset.held_out if dataset.held_out.any() else None,
        "notes": dataset.notes,
        "outputs": [each.output for each in run.datasets],
        "planes": columns and [columns.title(number) for number in range(len(columns.names))][:_MOST_PLANE_COLUMNS],
        "redraws": slicer is not None,  # whether a model is there to draw the newest epoch's mesh for any zoom
        "previewKind": every["kind"] if every else previews.kind,
        "previews": every,
    }


def describe_labels(dataset: Dataset) -> dict[str, Any]:
    labels = dataset.labels
    if isinstance(labels, Classes):
        return {"kind": "classes", "names": labels.names, "codes": small_codes(labels.codes, len(labels.names))}
    return {"kind": "targets", "name": labels.name, "values": compact(labels.values)}


def sends_depth(frame: Frame, dims: int) -> bool:
    """A large frame has 12 bytes a row in 2D. With three classes or more, its predictions take the third axis's."""
    return dims == 3 or frame.margins is None or len(frame.predicted) <= MANY_ROWS


def page_serial(frame: Frame, dims: int) -> int:
    """What the page knows a frame by. One without its third axis is another."""
    return 2 * frame.serial + sends_depth(frame, dims)


def describe_frame(frame: Frame, dataset: Dataset, dims: int) -> dict[str, Any]:
    labels = dataset.labels
    # With two classes, the first coordinate gives the prediction.
    classes = len(labels.names) if isinstance(labels, Classes) else 0
    predicted = None
    if classes > 2 or frame.slice:
        predicted = small_codes(frame.predicted, classes) if classes else compact(frame.predicted)
    columns: list[Any] = list(frame.columns[: 2 + sends_depth(frame, dims)])
    if frame.depth_step and len(columns) == 3:
        columns[2] = in_steps(columns[2], frame.depth_step)
    confidence: Any = frame.confidence
    if confidence is not None and dataset.count > MANY_ROWS:
        confidence = in_steps(confidence, 1 / 32767)
    shown = ("background", "bounds", "titles", "odds", "caption", "notes", "slice")
    return {name: getattr(frame, name) for name in shown} | {
        "serial": page_serial(frame, dims),
        "columns": columns,
        "predicted": predicted,
        "confidence": confidence,
        "scores": list(frame.scores.items()),
    }


def describe_newest(run: Run, held: Sequence[Epoch], dims: int) -> dict[str, Any]:
    """The newest frame of those `held`, with its layout and the list of all of them, so that they change together."""
    epochs = [
        {
            "number": epoch.number,
            "serial": page_serial(frame, dims) if (frame := epoch.frame(run.layout)) else None,
            "diverged": epoch.diverged,
            "metrics": list(epoch.metrics.items()),
        }
        for epoch in held
    ]
    return {
        "frame": describe_frame(held[-1].blank or held[-1].frames[run.layout], run.dataset, dims),
        "layout": vars(run.layout) | {"name": run.layout.describe(run.dataset)},
        "epochs": epochs,
        "unit": run.unit,
    }


def describe_groups(groups: Mapping[str, Positions], count: int) -> dict[str, Any]:
    return {"groups": [{"name": name, "size": len(rows), **encode_rows(rows, count)} for name, rows in groups.items()]}


def describe_colours(colours: Colours, choices: list[tuple[str, str]]) -> dict[str, Any]:
    codes = None if colours.codes is None else small_codes(colours.codes, len(colours.names or ()))
    return {"current": vars(colours) | {"codes": codes}, "choices": choices}
