"""Each class's probability, from what a view holds of a model's output."""

import numpy as np
from scipy import special

from .._arrays import Array, Positions
from .model_output import ModelOutput


def class_probabilities(output: ModelOutput, rows: Positions) -> Array | None:
    """A line for each of `rows` and a column for each class; None if the model gives none, or they are not held."""
    if output.task == "regression" or output.class_total or not output.predicts:
        return None
    scores = output.scores[rows].astype(np.float64)
    if output.probabilities is not None:
        return np.where(np.isnan(scores[:, :1]), np.nan, output.probabilities[rows].astype(np.float64))
    if output.threshold_scale == "logit":
        return special.expit(np.hstack([-scores, scores]))
    if output.threshold_scale:
        # Votes that are equal must stay so, whatever the rounding of the sums that gave them.
        return ((1 + np.hstack([-scores, scores])) / 2).clip(0, 1).round(12)
    if output.link == "probability":
        return scores.round(12)
    return special.softmax(scores, axis=1) if output.link == "softmax" else None
