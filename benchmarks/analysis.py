"""The cost of outliers, label issues and clusters, beside scikit-learn's brute-force search of all rows."""

import tracemalloc

import numpy as np
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import normalize

from benchmarks.digits import images, last_layer, training
from benchmarks.measure import Report, best_time, relu_features
from featviz_widget._analysis.clusters import clusters
from featviz_widget._analysis.label_issues import label_issues
from featviz_widget._analysis.outliers import outliers
from featviz_widget._data.dataset import Dataset
from featviz_widget._data.numbering import Numbering
from featviz_widget._data.table import parse_table
from featviz_widget._data.tasks import Classes
from featviz_widget._models.arrays import linear_output
from featviz_widget._models.model_output import ModelOutput

ROWS, WIDTH = 100_000, 128


def classifier(
    features: np.ndarray, weights: np.ndarray, bias: object, labels: np.ndarray
) -> tuple[ModelOutput, Dataset]:
    """What the analyses take, for labels that count from 0."""
    model_output = linear_output(features, weights, bias, "softmax" if weights.size > len(weights) else "sigmoid")
    values = np.arange(model_output.class_count)
    classes = Classes(values, tuple(map(str, values)), labels.astype(np.int32))
    return model_output, Dataset(
        parse_table(features), None, classes, np.zeros(len(labels), bool), (), Numbering(features.shape[0])
    )


def made_up(rows: int) -> tuple[ModelOutput, Dataset]:
    """Two equal classes, with 2% of the labels flipped."""
    features, weights = relu_features(rows, WIDTH)
    logits = features @ weights.astype(np.float32)
    flipped = np.random.default_rng(1).random(rows) < 0.02
    return classifier(features, weights, -np.median(logits), (logits > np.median(logits)) ^ flipped)


def digits(rows: int) -> tuple[ModelOutput, Dataset]:
    """A perceptron's last layer, whose few leading axes give `outliers` two more searches."""
    *_, network = training(WIDTH, 10_000, 5)
    return classifier(*last_layer(network, rows), np.concatenate([labels for _, labels in images(rows)]))


def brute_force(features: np.ndarray) -> float:
    points = normalize(features)  # Euclidean on unit rows is scikit-learn's fastest way to cosine neighbours
    return best_time(lambda: NearestNeighbors(n_neighbors=20, algorithm="brute").fit(points).kneighbors(), 1)


def exact_top(model: tuple[ModelOutput, Dataset], count: int) -> np.ndarray:
    """Asking for half of the rows makes every score exact."""
    return outliers(*model, k=model[1].count // 2).indices[:count]


def compare(report: Report) -> None:
    small, large = made_up(ROWS), made_up(10 * ROWS)
    peer = brute_force(small[0].features)
    found = len(np.intersect1d(outliers(*small, k=100).indices, exact_top(small, 100)))
    report.at_least("outliers: found of the exact top 100", found, 95)
    real = digits(ROWS)
    found = len(np.intersect1d(outliers(*real, k=100).indices, exact_top(real, 100)))
    report.at_least("outliers among digits: found of the exact top 100", found, 95)
    ours = best_time(lambda: outliers(*real), 2)
    report.at_least(f"outliers among digits: times as fast as brute force ({ours:.2f} s)", peer / ours, 10)
    for analysis, target in [(outliers, 10), (clusters, 1), (label_issues, 1)]:
        name = analysis.__name__
        ours = best_time(lambda analysis=analysis: analysis(*small), 2)
        report.at_least(f"{name}: times as fast as brute force ({ours:.2f} s, {peer:.1f} s)", peer / ours, target)
        tenfold = best_time(lambda analysis=analysis: analysis(*large), 1)
        report.at_most(f"{name}: times as long for ten times the rows ({tenfold:.1f} s)", tenfold / ours, 15)
        tracemalloc.start()
        analysis(*small)
        report.at_most(f"{name}: peak extra memory, MB", tracemalloc.get_traced_memory()[1] / 1e6, 250)
        tracemalloc.stop()


if __name__ == "__main__":
    with Report() as report:
        compare(report)
