"""What the browser is told about the rows and about a frame. js/state/types.ts has the same shapes."""

from typing import Any

import numpy as np

from .._analysis.colours import Colours
from .._inputs.dataset import Dataset
from .._inputs.labels import Classes
from .._inputs.previews import PREVIEW_BUDGET
from .._projection.frame import Frame, compact
from .wire import small_codes


def describe_rows(dataset: Dataset) -> dict[str, Any]:
    labels, previews = dataset.labels, dataset.previews
    if isinstance(labels, Classes):
        described = {"kind": "classes", "names": labels.names, "codes": small_codes(labels.codes, len(labels.names))}
    else:
        described = {"kind": "targets", "name": labels.name, "values": compact(labels.values)}
    return {
        "count": dataset.count,
        "labels": described,
        "heldOut": dataset.held_out if dataset.held_out.any() else None,
        "notes": dataset.notes,
        "previewKind": previews.kind,
        "previews": previews.describe(np.arange(dataset.count)) if previews.size() <= PREVIEW_BUDGET else None,
    }


def describe_frame(frame: Frame) -> dict[str, Any]:
    return {
        "columns": frame.columns,
        "background": frame.background,
        "bounds": frame.bounds,
        "titles": frame.titles,
        "caption": frame.caption,
        "scores": list(frame.scores.items()),
        "notes": frame.notes,
    }


def describe_colours(colours: Colours, choices: list[tuple[str, str]]) -> dict[str, Any]:
    codes = None if colours.codes is None else small_codes(colours.codes, len(colours.names or ()))
    return {"current": vars(colours) | {"codes": codes}, "choices": choices}
