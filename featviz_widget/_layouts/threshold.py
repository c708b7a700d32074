"""A frame of two classes, cut at another probability than the model's own."""

import numpy as np
from scipy import special

from .._arrays import frozen
from .._models.model_output import cut_at
from .backgrounds import Regions
from .frame import Frame, Tag


def threshold_tag(threshold: float) -> Tag:
    return Tag(f"Threshold {threshold:.3g}: not the model's own", False)


def thresholded(frame: Frame, threshold: float, scale: str) -> Frame:
    """Redraw the regions of a frame whose first axis is the score, for another threshold."""
    across, cut = frame.columns[0], cut_at(threshold, scale)
    predicted = np.where(frame.drawn, across >= across.dtype.type(cut), -1).astype(np.int8)
    chance = special.expit(across) if scale == "logit" else (1 + across) / 2
    return frame.amended(
        predicted=frozen(predicted),
        confidence=np.where(predicted == 1, chance, 1 - chance),
        background=Regions([1, 0], [[1.0, 0.0, 0.0], [0.0, 0.0, 0.0]], [-cut, 0.0], False),
        tag=threshold_tag(threshold),
    )
