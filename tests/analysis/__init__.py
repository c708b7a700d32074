"""Made-up models for the tests of the analyses."""

import numpy as np

from featviz_widget._data.dataset import Dataset
from featviz_widget._data.numbering import Numbering
from featviz_widget._data.table import parse_table
from featviz_widget._data.tasks import Classes, Targets
from featviz_widget._models.arrays import linear_output


def blobs(random, rows=300, width=64, classes=2, noise=0.5):
    """Rectified features in a blob for each class, the labels, and weights that classify them."""
    labels = np.arange(rows) % classes
    centres = 4.0 * (np.arange(width) % classes == np.arange(classes)[:, None])
    return np.maximum(centres[labels] + noise * random.standard_normal((rows, width)), 0), labels, centres.T / width


def classifier(features, weights, labels, bias=0.0):
    """A reading and a dataset whose classes are 'a', 'b' and so on."""
    model_output = linear_output(features, weights, bias, "softmax" if weights.ndim == 2 else "sigmoid")
    names = tuple("abcde"[: model_output.class_count])
    codes = np.full(features.shape[0], -1) if labels is None else labels
    return model_output, _dataset(features, Classes(np.array(names), names, codes.astype(np.int32)))


def regressor(features, weights, targets):
    return linear_output(features, weights, 0.0, "identity"), _dataset(features, Targets(targets, "target"))


def _dataset(features, labels):
    return Dataset(
        parse_table(features), None, labels, np.zeros(features.shape[0], bool), (), Numbering(features.shape[0])
    )
