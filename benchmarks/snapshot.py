"""The still picture in a view's output, beside making that view."""

import base64
from collections.abc import Callable

import numpy as np
from sklearn.datasets import make_moons
from sklearn.ensemble import RandomForestClassifier

import featviz_widget as fv
from benchmarks.measure import Report, best_time, relu_features


def measure(report: Report, name: str, make: Callable[[], fv.FeatureView]) -> None:
    making = best_time(lambda: make().close(), 3)
    view = make()
    ours = best_time(view._repr_mimebundle_, 15)
    report.at_most(f"{name}: the picture over the view ({ours:.3f} s, {making:.3f} s)", ours / making, 0.25)
    report.at_most(f"{name}: kB", len(base64.b64decode(view._repr_mimebundle_()[0]["image/png"])) / 1000, 40)
    view.close()


if __name__ == "__main__":
    features, weights = relu_features(1_000_000, 128)
    bias = -np.median(features @ weights)
    labels = features @ weights + bias > np.random.default_rng(1).standard_normal(len(features))
    many = np.random.default_rng(1).standard_normal((128, 10), np.float32)
    biases = -np.median(features @ many, axis=0)
    classes = (features @ many + biases).argmax(axis=1)
    X, y = make_moons(100_000, noise=0.25, random_state=0)
    forest = RandomForestClassifier(30, random_state=0).fit(X[:2000], y[:2000])
    with Report() as report:
        measure(report, "1M rows", lambda: fv.explore_features(features, weights, bias, labels))
        measure(report, "1M rows in 3D", lambda: fv.explore_features(features, weights, bias, labels, dims=3))
        measure(
            report, "1M rows in lanes", lambda: fv.explore_features(features, many, biases, classes, link="softmax")
        )
        measure(report, "a forest's boundary", lambda: fv.decision_boundary(forest, X, y))
