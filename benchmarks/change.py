"""What an edit, an addition and a diff cost, and how often `drift` is right."""

import time
from functools import partial

import numpy as np
import torch
from sklearn.datasets import load_digits
from sklearn.neural_network import MLPClassifier

import featviz_widget as fv
from benchmarks.measure import Report, best_in_turns, best_time, relu_features


def editing_and_adding(report: Report, classes: int) -> None:
    features = relu_features(1_000_000, 128)[0]
    weights = np.random.default_rng(0).standard_normal((128, classes))
    y = (features @ weights.astype(np.float32)).argmax(axis=1)
    mode = "plane" if classes < 4 else "lanes"
    opening = best_time(lambda: fv.explore_features(features, weights, y=y, link="softmax", mode=mode).close(), 2)
    view = fv.explore_features(features, weights, y=y, link="softmax", mode=mode)
    labels = iter([0, 1] * 3)
    edit = best_time(lambda: view.relabel(next(labels), [5]))
    report.at_most(
        f"{classes} classes: an edit ({edit * 1e3:.0f} ms) over opening ({opening:.2f} s)", edit / opening, 0.1
    )
    times = []
    for start in range(0, 200_000, 1000):
        began = time.perf_counter()
        view.add(features[start : start + 1000], y[start : start + 1000])
        times.append(time.perf_counter() - began)
    report.at_most(
        f"{classes} classes: adding 1,000 rows ({times[0] * 1e3:.0f} ms) over opening", times[0] / opening, 0.05
    )
    report.at_most(
        "the last ten additions of 200 over the first ten", np.median(times[-10:]) / np.median(times[:10]), 2
    )
    print(f"     the first read after them: {best_time(lambda: view.selection, 1):.2f} s", end="; ")
    view.add(features[:1000])
    print(f"after one more: {best_time(lambda: view.selection, 1):.3f} s")


def comparing(report: Report) -> None:
    nn = torch.nn
    layers = [
        lambda: nn.Conv2d(1, 32, 3),
        nn.ReLU,
        lambda: nn.Conv2d(32, 32, 3),
        nn.ReLU,
        lambda: nn.AdaptiveAvgPool2d(1),
        nn.Flatten,
    ]
    models = [nn.Sequential(*(make() for make in layers), nn.Linear(32, 10)) for _ in range(2)]
    X, y = torch.rand(5000, 1, 28, 28), torch.arange(5000) % 10

    @torch.no_grad()
    def predict(size: int) -> list[torch.Tensor]:
        return [model(batch) for model in models for batch in X.split(size)]

    # One batch size alone can be twice as slow from run to run, so the models get the best of three.
    sizes = [partial(predict, size) for size in (32, 64, 256)]
    ours, *times = best_in_turns([lambda: fv.diff(*models, X, y).close(), *sizes])
    own = min(times)
    report.at_most(f"diff of two networks over their predictions ({ours:.2f} s, {own:.2f} s)", ours / own, 1.3)


def drifting(report: Report) -> None:
    """Each seed hides one digit, trains on 600 others, holds 500 out, and adds 500 with and without that digit."""
    (X, y), alarms, found = load_digits(return_X_y=True), 0, 0
    for seed in range(100):
        random = np.random.default_rng(seed)
        rows, unseen = (
            random.permutation(np.flatnonzero(y != seed % 10)),
            random.permutation(np.flatnonzero(y == seed % 10)),
        )
        model = MLPClassifier(64, max_iter=40, learning_rate_init=0.003, random_state=seed).fit(
            X[rows[:600]], y[rows[:600]]
        )
        view = fv.explore(model, X[rows[:1100]], y[rows[:1100]], test=range(600, 1100))
        alarms += view.drift(view.add(X[rows[1100:1600]])).p_value < 0.05
        found += view.drift(view.add(X[np.r_[rows[1100:1550], unseen[:50]]])).p_value < 0.05
        view.close()
    report.at_most("drift: false alarms in 100 seeds", alarms, 10)
    report.at_least("drift: an unseen class found in 100 seeds", found, 95)


if __name__ == "__main__":
    with Report() as report:
        editing_and_adding(report, 2)
        editing_and_adding(report, 10)
        comparing(report)
        drifting(report)
