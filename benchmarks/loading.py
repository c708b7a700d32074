"""Loading a run of 100,000 rows and 50 epochs, beside numpy.load of the same arrays; and the journal's cost."""

import os
import tempfile
from pathlib import Path
from unittest.mock import patch

import numpy as np

import featviz_widget as fv
from benchmarks.measure import Report, best_time, relu_features
from featviz_widget._session.journal import Journal, files


def read_all(path: Path) -> dict[str, np.ndarray]:
    with np.load(path) as archive:
        return {name: archive[name] for name in archive if name != "run.json"}


def journal_cost(report: Report) -> None:
    """A view's own journal is made apart and timed, since 1% is lost in the noise of two whole openings."""
    features, weights = relu_features(1_000_000, 128)
    labels = features @ weights > 0
    with tempfile.TemporaryDirectory() as folder, patch.dict(os.environ, {files.SETTING: folder}):
        for number in range(300):  # a full folder, of journals with as many rows
            Path(folder, f"{len(features)}-{number}{files.SUFFIX}").touch()
        opening = best_time(lambda: fv.explore_features(features, weights, 0, labels).close(), 3)
        view = fv.explore_features(features, weights, 0, labels)
        journal = best_time(lambda: (files.prune(Path(folder)), Journal(view._session)))
        name = f"the journal's share of opening a million rows ({1000 * journal:.1f} ms, {opening:.2f} s)"
        report.at_most(name, journal / opening, 0.01)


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
        journal_cost(report)
