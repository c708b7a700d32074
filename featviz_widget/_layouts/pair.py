"""The paper's view of two classes' rows, with the difference of their weights as the head."""

from dataclasses import dataclass

import numpy as np

from .._arrays import Positions
from .._data.tasks import Classes, Labels, class_margins
from .._models.model_output import ModelOutput
from .backgrounds import either_side
from .drawing import Drawing
from .frame import Frame
from .layout import Choices, Layout, LayoutKey, Options, Request
from .residuals import Residuals


@dataclass(frozen=True)
class PairOptions(Options):
    pair: tuple[int, int] | None = None  # class codes

    @property
    def classes(self) -> tuple[int, int]:
        return self.pair or (0, 1)


class TwoClassLayout(Layout):
    """A layout that is about two chosen classes."""

    options_type = PairOptions

    def options_for(self, choices: Choices) -> Options:
        return PairOptions(choices.pair_codes)

    def describe(self, key: LayoutKey, labels: Labels) -> str:
        first, second = key.options_as(PairOptions).classes
        return f"{self.mode} mode for {labels.names[first]} and {labels.names[second]}"


class PairLayout(TwoClassLayout):
    mode = "pair"
    label = "Two classes"
    hint = "The rows of two classes"

    def relabelled(self, request: Request, frame: Frame, rows: Positions) -> Frame:
        is_inside = np.isin(request.dataset.labels.cells[rows], request.key.options_as(PairOptions).classes)
        stays = np.array_equal(is_inside, frame.drawn[rows]) or not self.can_draw(request.model_output)
        return frame if stays else self.draw(request)

    def draw(self, request: Request) -> Frame:
        output, axes, (first, second) = (
            request.model_output,
            Residuals(request),
            request.key.options_as(PairOptions).classes,
        )
        rows = output.drawn & np.isin(axes.classes.own(output.predicted), (first, second))
        across = np.where(rows, output.scores[:, second] - output.scores[:, first], np.nan)
        weights = axes.weights[:, [first, second]]
        columns = [across, *axes.columns(rows, weights, 2)]
        details = axes.details(rows, weights, {"in 2D": columns[1:2], "in 3D": columns[1:]})
        a, b = axes.classes.names[first], axes.classes.names[second]
        return Drawing(
            columns,
            either_side(first, second, axes.is_logit),
            [axes.between(first, second), *axes.titles(columns[1:])],
            f"Only the rows of {a} and {b}. The side is exactly which of the two the model prefers; "
            "a hollow point is predicted as a third class.",
            {0: (0,)},
            f"probability of {b}, given that it is {a} or {b}" if axes.is_logit else None,
            [] if rows.any() else [f"No row is {a} or {b}."],
            details=details,
        ).frame(request)


def most_confused(model_output: ModelOutput, labels: Classes) -> tuple[int, int]:
    """The two classes most often taken for each other; with no mistakes, most often each other's runner-up."""
    labels, count = labels.with_cells(np.where(labels.codes < model_output.width, labels.codes, -1)), model_output.width
    wrong = model_output.margins(labels) < 0
    rows = wrong if wrong.any() else model_output.drawn
    own = labels.own(model_output.predicted)[rows].astype(np.int64)
    rivals = class_margins(model_output.scores[rows], own)[1]
    pairs, times = np.unique(np.minimum(own, rivals) * count + np.maximum(own, rivals), return_counts=True)
    return divmod(int(pairs[times.argmax()]), count)
