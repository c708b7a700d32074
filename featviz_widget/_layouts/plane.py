"""Every class at once, on axes that span the differences between their logits."""

import numpy as np
from scipy import linalg

from .._data.tasks import Labels
from .._models.model_output import ModelOutput
from .backgrounds import Regions, Values, either_side
from .drawing import Drawing
from .frame import Frame
from .layout import Layout, LayoutKey, Request, needs_classes
from .residuals import Residuals


class PlaneLayout(Layout):
    mode = "plane"
    label = "Boundary"
    hint = "Every class at once, with exact regions"

    def refusal(self, model_output: ModelOutput, dims: int) -> str | None:
        if not model_output.predicts or model_output.class_total:
            return needs_classes(self.mode, model_output)
        # K classes span K - 1 directions. A flat picture of more would put points on the wrong background.
        if (count := model_output.width) - 1 <= dims:
            return None
        return (
            f"A plane through {count} classes needs {count - 1} dimensions to be exact, and the view has {dims}. "
            f"{'Set dims=3 first, or use' if count == 4 else 'Use'} the mode 'map', 'lanes', 'pair' or 'rest'."
        )

    def describe(self, key: LayoutKey, labels: Labels) -> str:
        return "plane mode" if len(labels.names) > 2 else "this output"

    def draw(self, request: Request) -> Frame:
        return (_one_score if request.model_output.width == 1 else _few_classes)(request).frame(request)


def _one_score(request: Request) -> Drawing:
    """The paper's view of one output: its logit or value across, and what that leaves out on the other axes."""
    output, labels, axes = request.model_output, request.dataset.labels, Residuals(request)
    columns = [output.scores[:, 0], *axes.columns(output.drawn, axes.weights, 2)]
    notes = []
    if output.head and not axes.weights.any():
        notes.append("The head's weights are all zero, so the model predicts the same for every row.")
    elif not np.nan_to_num(columns[1]).any():
        notes.append("The features vary in no other direction, so the rows lie on a line.")
    details = axes.details(output.drawn, axes.weights, {"in 2D": columns[1:2], "in 3D": columns[1:]})
    if labels.task == "regression":
        titles = [f"predicted {labels.name}", *axes.titles(columns[1:])]
        caption = f"Each point's place along “{titles[0]}” is the model's own prediction for it."
        return Drawing(columns, Values(), titles, caption, notes=notes, details=details, first_axis_is_score=True)
    caption = "Each point lies on the side of the boundary that the model predicts for it."
    odds = f"probability of {labels.names[1]}" if axes.is_logit else None
    titles, sides = [axes.between(0, 1), *axes.titles(columns[1:])], either_side(0, 1, axes.is_logit)
    return Drawing(
        columns,
        sides,
        titles,
        caption,
        {0: (0,)},
        odds,
        notes,
        details=details,
        first_axis_is_score=output.link != "probability" and output.probabilities is None,
    )


def _few_classes(request: Request) -> Drawing:
    output, names, axes = request.model_output, request.dataset.labels.names, Residuals(request)
    names = names[: output.width]  # the others have no region
    # Helmert contrasts: orthogonal in the space of logits, so the regions stay put as the model trains.
    contrasts = -linalg.helmert(len(names))
    columns = list(np.sqrt(2) * contrasts @ output.scores.T)
    slopes = np.pad(contrasts.T / np.sqrt(2), ((0, 0), (0, 3 - len(columns))))
    titles = [axes.between(0, 1), f"← those two   ·   {names[2]} →"]
    if len(names) == 3:
        columns += axes.columns(output.drawn, axes.weights, 1)
    titles += axes.titles(columns[2:]) if len(names) == 3 else [f"← those three   ·   {names[3]} →"]
    regions = Regions(list(range(len(names))), slopes.tolist(), [0.0] * len(names), axes.is_logit)
    caption = "Each region is one class, and each point lies in that of its prediction."
    held = {"in 2D": [], "in 3D": columns[2:]} if len(names) == 3 else {"in 3D": []}
    details = axes.details(output.drawn, axes.weights, held)
    anchors: dict[int, tuple[float, ...]] = dict.fromkeys(range(len(names) - 1), (0,))
    return Drawing(columns, regions, titles, caption, anchors, details=details)
