"""Two models: each row's margin under the first across, and under the second up."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from .._arrays import Array, Mask, Positions
from .._data.dataset import Dataset
from .._data.tasks import Labels
from .._models.model_output import ModelOutput
from .backgrounds import Blank
from .drawing import Drawing
from .frame import Frame, Tag
from .layout import Layout, Request

_TIE, _LEAST_STEP = 1e-4, 0.005  # of the largest margin


class DiffLayout(Layout):
    """`before` has its classes in the order of the view's own model, which is the second."""

    mode = "diff"
    label = "Before and after"
    hint = "What got fixed and what broke"

    def __init__(self, before: ModelOutput, moments: Sequence[str] = ("before", "after")) -> None:
        self.before, self.moments = before, moments

    def refusal(self, model_output: ModelOutput, dims: int) -> str | None:
        return "Two models' margins make a flat picture, so it has no 3D view." if dims == 3 else None

    def can_draw(self, model_output: ModelOutput) -> bool:
        return True

    def relabelled(self, request: Request, frame: Frame, rows: Positions) -> Frame:
        return self.draw(request)

    def draw(self, request: Request) -> Frame:
        before, after, labels = self.before, request.model_output, request.dataset.labels
        has_labels = labels.known.any()
        if labels.task == "regression":
            columns = [labels.errors(each.predicted) if has_labels else each.predicted for each in (before, after)]
            what = "absolute error" if has_labels else "prediction"
            titles = [f"{what} {when}" for when in self.moments]
            caption = (
                "Below the diagonal a row got better, and above it worse."
                if has_labels
                else "On the diagonal, the models agree."
            )
        else:
            truth = labels if has_labels else labels.with_cells(before.predicted.astype(np.int32))
            columns = [_margins(each, truth) for each in (before, after)]
            titles = [f"← wrong   ·   {when}   ·   right →" for when in self.moments]
            caption = "Each quadrant is exactly what the two models get right and wrong. Farther out is surer."
            if not has_labels:
                titles = [f"how sure of the first model's prediction, {when}" for when in self.moments]
                caption = "Below the line, the second model predicts another class than the first."
        drawn = np.isfinite(columns[0]) & np.isfinite(columns[1])
        anchors: dict[int, tuple[float, ...]] = {0: (0,), 1: (0,)}
        if labels.task == "regression" and drawn.any():
            anchors = dict.fromkeys((0, 1), (float(np.nanmin(columns)), float(np.nanmax(columns))))
        elif drawn.any():  # room for the quadrants' names
            low, high = min(columns[1][drawn].min(), 0), max(columns[1][drawn].max(), 0)
            anchors[1] = (low - 0.1 * (high - low), high + 0.1 * (high - low))
        notes = ["Rows with no label are not drawn."] if has_labels and not labels.known.all() else []
        drawing = Drawing(
            [np.where(drawn, each, np.nan) for each in columns], Blank("plain"), titles, caption, anchors, notes=notes
        )
        frame = drawing.frame(request)
        is_value = labels.task == "regression"  # where rounding could put a row on the diagonal
        return replace(frame, tag=Tag("Exact", True), columns=tuple(drawing.columns) if is_value else frame.columns)


def _margins(output: ModelOutput, labels: Labels) -> Array:
    """Above zero exactly where the model is right, and below it elsewhere."""
    margins = np.where(labels.known & output.drawn, labels.margins(output.scores, output.predicted), np.nan)
    sizes = np.abs(margins)
    largest = np.nanmax(sizes, initial=0)
    is_tie, least = sizes <= _TIE * largest, sizes[sizes > _TIE * largest].min(initial=largest or 2)
    # Votes, as of a few trees, come in steps. A tie would lie on the line, so it is drawn half a step from it.
    sizes[is_tie] = least / 2 if least >= _LEAST_STEP * largest else np.maximum(sizes[is_tie], 1e-30)
    return np.where(labels.correct(output.predicted), sizes, -sizes)


def parts(frame: Frame, dataset: Dataset) -> dict[str, Mask]:
    """The name and the rows of each part of the plot: top right, top left, bottom right, bottom left, as there are."""
    across, up = (np.where(dataset.kept, column, np.nan) for column in frame.columns)
    has_labels, nothing = dataset.labels.known.any(), np.zeros(dataset.count, bool)
    if dataset.labels.task == "regression":
        above, below = ("worse", "better") if has_labels else ("higher", "lower")
        return {"": nothing, above: up > across, below: up < across}
    if not has_labels:
        return {"same": up > 0, "": nothing, "changed": up < 0}
    was, now = (across > 0, across < 0), (up > 0, up < 0)
    names = "right in both", "fixed", "broken", "wrong in both"
    return dict(zip(names, (before & after for after in now for before in was), strict=True))
