"""The still picture in a view's output, beside a bare matplotlib scatter plot of as many points."""

import base64
import io

import numpy as np
from matplotlib.figure import Figure
from sklearn.datasets import make_moons
from sklearn.ensemble import RandomForestClassifier

import featviz_widget as fv
from benchmarks.measure import Report, best_in_turns, relu_features


def bare_scatter() -> None:
    x, y = np.random.default_rng(0).standard_normal((2, 1500))
    figure = Figure((6, 4), dpi=100)
    figure.subplots().scatter(x, y, 16, x > 0)
    figure.savefig(io.BytesIO(), format="png")


def measure(report: Report, name: str, view: fv.FeatureView) -> None:
    ours, bare = best_in_turns([view._repr_mimebundle_, bare_scatter], 10)
    report.at_most(f"{name}: the picture over a bare scatter plot ({ours:.3f} s, {bare:.3f} s)", ours / bare, 2.5)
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
        measure(report, "1M rows", fv.explore_features(features, weights, bias, labels))
        measure(report, "1M rows in 3D", fv.explore_features(features, weights, bias, labels, dims=3))
        measure(
            report,
            "1M rows in lanes",
            fv.explore_features(features, many, biases, classes, link="softmax", mode="lanes"),
        )
        measure(report, "a forest's boundary", fv.decision_boundary(forest, X, y))
