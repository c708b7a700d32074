"""What the browser is told about the rows and about a frame. js/state/types.ts has the same shapes."""

from typing import Any

import numpy as np

from .._analysis.colours import Colours
from .._arrays import compact
from .._inputs.dataset import Dataset
from .._inputs.labels import Classes
from .._inputs.previews import PREVIEW_BUDGET
from .._projection.frame import Frame
from .._training.run import Run
from .wire import small_codes

_MOST_PLANE_COLUMNS = 1000


def describe_rows(run: Run) -> dict[str, Any]:
    dataset = run.dataset
    previews, slicer = dataset.previews, run.options.slicer
    columns = slicer.columns if slicer and not slicer.fixed and len(slicer.columns.names) > 2 else None
    return {
        "count": dataset.count,
        "heldOut": dataset.held_out if dataset.held_out.any() else None,
        "notes": dataset.notes,
        "outputs": [each.output for each in run.datasets],
        "planes": columns and [columns.title(number) for number in range(len(columns.names))][:_MOST_PLANE_COLUMNS],
        "previewKind": previews.kind,
        "previews": previews.describe(np.arange(dataset.count)) if previews.size() <= PREVIEW_BUDGET else None,
    }


def describe_labels(dataset: Dataset) -> dict[str, Any]:
    labels = dataset.labels
    if isinstance(labels, Classes):
        return {"kind": "classes", "names": labels.names, "codes": small_codes(labels.codes, len(labels.names))}
    return {"kind": "targets", "name": labels.name, "values": compact(labels.values)}


def describe_frame(frame: Frame, dataset: Dataset) -> dict[str, Any]:
    labels = dataset.labels
    # With two classes, the first coordinate gives the prediction.
    classes = len(labels.names) if isinstance(labels, Classes) else 0
    shown = ("serial", "columns", "confidence", "background", "bounds", "titles", "odds", "caption", "notes")
    predicted = None
    if classes > 2 or frame.slice:
        predicted = small_codes(frame.predicted, classes) if classes else compact(frame.predicted)
    return {name: getattr(frame, name) for name in shown} | {
        "predicted": predicted,
        "slice": frame.slice,
        "scores": list(frame.scores.items()),
    }


def describe_newest(run: Run) -> dict[str, Any]:
    """The newest frame, with its layout and the list of all epochs, so that they change together."""
    epochs = [
        {
            "number": epoch.number,
            "serial": frame.serial if (frame := epoch.frame(run.layout)) else None,
            "diverged": epoch.diverged,
            "metrics": list(epoch.metrics.items()),
        }
        for epoch in run.epochs
    ]
    newest = run.epochs[-1]
    return {
        "frame": describe_frame(newest.blank or newest.frames[run.layout], run.dataset),
        "layout": vars(run.layout) | {"name": run.layout.describe(run.dataset)},
        "epochs": epochs,
        "unit": run.unit,
    }


def describe_colours(colours: Colours, choices: list[tuple[str, str]]) -> dict[str, Any]:
    codes = None if colours.codes is None else small_codes(colours.codes, len(colours.names or ()))
    return {"current": vars(colours) | {"codes": codes}, "choices": choices}
