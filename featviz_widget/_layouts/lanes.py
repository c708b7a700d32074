"""A lane for each label, with the label's lead over the best other class across."""

import numpy as np
from scipy import sparse

from .._arrays import spans
from .._storage.blocks import subsets
from .backgrounds import Lanes
from .drawing import Drawing
from .frame import Frame
from .layout import Layout, Request
from .residuals import Residuals, percent, total_variance

_REACH = 0.4  # of a row from the middle of its lane, in lanes


class LanesLayout(Layout):
    mode = "lanes"
    hint = "A lane for each class: right or wrong, and by how much"

    def draw(self, request: Request) -> Frame:
        output, axes = request.model_output, Residuals(request)
        labels, count = axes.classes, len(axes.classes.names)
        own, weights = labels.own(output.predicted), axes.head.weights - axes.head.weights.mean(axis=1, keepdims=True)
        order = np.flatnonzero(output.drawn)
        order = order[np.argsort(own[order].astype(np.min_scalar_type(count)), kind="stable")]
        members = np.split(order, np.searchsorted(own[order], np.arange(1, count)))
        others = np.full((2, len(own)), np.nan)
        held = total = 0.0
        steps = spans(count, 1, "Laying out lanes", "lanes")
        for span, features in zip(steps, subsets(axes.features, members), strict=True):
            if len(rows := members[lane := span.start]):
                coords = axes.fit(features, rows, weights[:, [lane]], 2)
                if sparse.issparse(features):
                    held, total = held + len(rows) * coords[0].var(), total + len(rows) * total_variance(features)
                reach = np.abs(coords).max(axis=1, keepdims=True)
                others[:, rows] = coords * (_REACH / np.where(reach > 0, reach, 1)) - [[lane], [0]]
        whose = "label" if labels.known.any() else "prediction"
        across = f"lead of the {whose} over the best other class ({axes.unit}s)"
        titles = [f"← wrong   ·   {across}   ·   right →" if whose == "label" else across, whose, axes.titles(2)[1]]
        caption = f"A lane for each {whose}. Right of the line the model predicts that class; left of it, another."
        notes = [axes.head.note] if axes.head.note else []
        if total:
            notes.append(f"Of the features' variance within the lanes, their heights hold {percent(held / total)}.")
        columns, lanes = [output.margins(labels), *others], {1: (0.5 - count, 0.5)}
        return Drawing(columns, Lanes(count), titles, caption, {0: (0,)}, notes=notes, ranges=lanes).frame(request)
