"""Loading a run of 100,000 rows and 50 epochs, beside numpy.load of the same arrays."""

import tempfile
from pathlib import Path

import numpy as np

import featviz_widget as fv
from benchmarks.measure import Report, best_time, relu_features


def read_all(path: Path) -> dict[str, np.ndarray]:
    with np.load(path) as archive:
        return {name: archive[name] for name in archive if name != "run.json"}


if __name__ == "__main__":
    features, weights = relu_features(100_000, 128)
    bias = -np.median(features @ weights)
    view = fv.explore_features(features, weights, bias, features @ weights + bias > 0)
    for epoch in range(50):
        view.record(
            weights=weights + np.random.default_rng(epoch).standard_normal(128), bias=bias, loss=1 / (1 + epoch)
        )
    with Report() as report, tempfile.TemporaryDirectory() as folder:
        view.save(run := Path(folder, "run.fv"))
        np.savez(plain := Path(folder, "plain.npz"), *read_all(run).values())
        report.at_least("epochs in the file", len(fv.load(run).epochs), 51)
        ours, peer = best_time(lambda: fv.load(run).close(), 9), best_time(lambda: read_all(plain), 9)
        report.at_most(
            f"load over numpy.load, {run.stat().st_size / 1e6:.0f} MB ({ours:.3f} s, {peer:.3f} s)", ours / peer, 2
        )
