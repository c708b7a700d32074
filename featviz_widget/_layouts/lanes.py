"""A lane for each label, with the label's lead over the best other class across."""

from dataclasses import replace
from typing import Any, cast

import numpy as np
import pandas as pd
from scipy import sparse

from .._arrays import Positions, frozen, spans
from .._data.tasks import Classes
from .._storage.blocks import subsets
from .backgrounds import Lanes
from .drawing import Drawing
from .frame import Frame
from .layout import Layout, Request
from .residuals import Residuals, percent, total_variance

_REACH = 0.4  # of a row from the middle of its lane, in lanes
_EDGE = 0.48  # which no added row passes
_FEW = 30  # classes, whose names all fit. Each then keeps its lane, even an empty one; of more, only those that occur


class LanesLayout(Layout):
    mode = "lanes"
    label = "By class"
    hint = "A lane for each class: right or wrong, and by how much"

    def relabelled(self, request: Request, frame: Frame, rows: Positions) -> Frame:
        """Each row moves to its new lane, at the height that it had in the old one."""
        output, labels = request.model_output, cast(Classes, request.dataset.labels)
        rows, classes = rows[frame.drawn[rows]], cast(Lanes, frame.background).classes
        some = labels.with_cells(labels.codes[rows])
        own = some.own(output.predicted[rows])
        classes = classes + np.setdiff1d(own, classes).tolist()
        across, up = (column.copy() for column in frame.columns[:2])
        across[rows] = some.margins(output.scores[rows], output.predicted[rows])
        up[rows] += np.round(-up[rows]) - pd.Index(classes).get_indexer(own)
        low, high = frame.bounds[0]
        reach = min(low, 1.05 * across[rows].min(initial=0)), max(high, 1.05 * across[rows].max(initial=0))
        bounds = (float(reach[0]), float(reach[1])), (0.5 - len(classes), 0.5), *frame.bounds[2:]
        columns = frozen(across), frozen(up), *frame.columns[2:]
        return replace(frame, columns=columns, margins=columns[0], background=Lanes(classes), bounds=bounds)

    def draw(self, request: Request) -> Frame:
        output, axes = request.model_output, Residuals(request)
        labels = axes.classes
        own, weights = labels.own(output.predicted), axes.weights - axes.weights.mean(axis=1, keepdims=True)
        weights = np.pad(weights, ((0, 0), (0, len(labels.names) - output.width)))  # for classes that the model lacks
        order = np.flatnonzero(output.drawn)
        classes = np.flatnonzero(np.bincount(own[order]))
        if output.width <= _FEW:
            classes = np.union1d(classes, np.arange(output.width))
        if request.is_more and request.previous:
            before = cast(Lanes, request.previous.background).classes
            classes = np.r_[before, np.setdiff1d(classes, before)].astype(int)
        numbers = np.zeros(len(labels.names), np.min_scalar_type(len(classes)))
        numbers[classes] = np.arange(len(classes))
        order = order[np.argsort(numbers[own[order]], kind="stable")]
        members = np.split(order, np.searchsorted(numbers[own[order]], np.arange(1, len(classes))))
        others = np.full((2, len(own)), np.nan)
        held = total = 0.0
        steps = spans(len(classes), 1, "Laying out lanes", "lanes")
        for span, features in zip(steps, subsets(axes.features, members), strict=True):
            if not len(rows := members[lane := span.start]):
                continue
            coords = axes.fit(features, rows, weights[:, classes[[lane]]], 2, lane)
            if sparse.issparse(features):
                held, total = held + len(rows) * coords[0].var(), total + len(rows) * total_variance(features)
            reach: Any = request.fitted.setdefault(("reach", lane), np.abs(coords).max(axis=1, keepdims=True))
            others[:, rows] = (coords * (_REACH / np.where(reach > 0, reach, 1))).clip(-_EDGE, _EDGE) - [[lane], [0]]
        whose = "label" if labels.known.any() else "prediction"
        across = f"how sure the model is ({axes.unit}s)"
        titles = [
            f"← wrong   ·   {across}   ·   right →" if whose == "label" else across,
            whose,
            "how else the rows differ",
        ]
        caption = f"A lane for each {whose}. Right of the line the model predicts that class; left of it, another."
        notes = [axes.note] if axes.note else []
        notes.append(f"Across is the {axes.unit} of the {whose}, less that of the best other class.")
        if total:
            notes.append(f"Of the features' variance within the lanes, their heights hold {percent(held / total)}.")
        columns, lanes = [output.margins(labels), *others], {1: (0.5 - len(classes), 0.5)}
        background = Lanes(classes.tolist())
        drawing = Drawing(columns, background, titles, caption, {0: (0,)}, details=notes, ranges=lanes)
        return drawing.frame(request)
