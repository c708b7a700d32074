"""All rows, by the contest between two classes and the best of the others."""

import numpy as np

from .backgrounds import ANOTHER, Regions
from .drawing import Drawing
from .frame import Frame
from .layout import Request
from .pair import PairOptions, TwoClassLayout
from .residuals import Residuals


class RestLayout(TwoClassLayout):
    mode = "rest"
    label = "Two and the rest"
    hint = "Two classes against all the others"

    def draw(self, request: Request) -> Frame:
        output, axes, (first, second) = (
            request.model_output,
            Residuals(request),
            request.key.options_as(PairOptions).classes,
        )
        a, b = output.scores[:, first], output.scores[:, second]
        is_other = ~np.isin(np.arange(output.width), [first, second])
        best = output.scores.max(axis=1, where=is_other, initial=-np.inf)
        weights = axes.weights[:, [first, second]]
        columns = [b - a, best - (a + b) / 2, *axes.columns(output.drawn, weights, 1)]
        regions = Regions([first, second, ANOTHER], [[-0.5, 0, 0], [0.5, 0, 0], [0, 1, 0]], [0, 0, 0], False)
        titles = [axes.between(first, second), "← one of these two   ·   another class →", *axes.titles(columns[2:])]
        names = f"{axes.classes.names[first]}, {axes.classes.names[second]}"
        caption = f"All rows. The regions are exactly where the model predicts {names} or (grey) another class."
        # The second axis is piecewise linear, so it is no direction with a variance of its own.
        details = axes.details(output.drawn, weights, {"on its first axis": []})
        return Drawing(columns, regions, titles, caption, {0: (0,), 1: (0,)}, details=details).frame(request)
