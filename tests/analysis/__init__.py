"""Made-up models for the tests of the analyses."""

import numpy as np

from featviz_widget._inputs.dataset import Dataset
from featviz_widget._inputs.labels import Classes, Targets
from featviz_widget._inputs.numbering import Numbering
from featviz_widget._inputs.rows import read_rows
from featviz_widget._models.given import read_given


def blobs(random, rows=300, width=64, classes=2):
    """Rectified features in a blob for each class, the labels, and weights that classify them."""
    labels = np.arange(rows) % classes
    centres = 4.0 * (np.arange(width) % classes == np.arange(classes)[:, None])
    return np.maximum(centres[labels] + 0.5 * random.standard_normal((rows, width)), 0), labels, centres.T / width


def classifier(features, weights, labels, bias=0.0):
    """A reading and a dataset whose classes are 'a', 'b' and so on."""
    reading = read_given(features, weights, bias, "softmax" if weights.ndim == 2 else "sigmoid")
    names = tuple("abcde"[: reading.head.class_count])
    codes = np.full(features.shape[0], -1) if labels is None else labels
    return reading, _dataset(features, Classes(np.array(names), names, codes.astype(np.int32)))


def regressor(features, weights, targets):
    return read_given(features, weights, 0.0, "identity"), _dataset(features, Targets(targets, "target"))


def _dataset(features, labels):
    return Dataset(
        read_rows(features), None, labels, np.zeros(features.shape[0], bool), (), Numbering(features.shape[0])
    )
