"""Changing the pair of classes, beside scikit-learn's PCA(3) on the same features."""

from itertools import cycle

import numpy as np
from sklearn.decomposition import PCA

import featviz_widget as fv
from benchmarks.measure import Report, best_time, relu_features


def compare(report: Report, classes: int) -> None:
    features, _ = relu_features(100_000, 128)
    weights = np.random.default_rng(1).standard_normal((128, classes))
    bias = -np.median(features @ weights, axis=0)
    view = fv.explore_features(
        features, weights, bias, (features @ weights + bias).argmax(axis=1), link="softmax", mode="lanes"
    )
    pairs = cycle([(0, 1), (1, 2), (0, 2)])  # three, so that none is still held when its turn comes again
    ours = best_time(lambda: setattr(view, "pair", next(pairs)), 15)
    peer = best_time(lambda: PCA(3).fit_transform(features), 15)
    report.at_most(f"a new pair of {classes} classes over PCA ({ours:.3f} s, {peer:.3f} s)", ours / peer, 1)


if __name__ == "__main__":
    with Report() as report:
        compare(report, 10)
        compare(report, 4)
