"""The map and the analyses that read its neighbour graph, on a perceptron's features of a million digits."""

import sys
import time
import tracemalloc
from collections.abc import Callable

import numpy as np
from threadpoolctl import threadpool_limits

import featviz_widget as fv
from benchmarks.digits import Layer, images, last_layer, training
from benchmarks.measure import Report, best_time

WIDTH = 128


def seconds(run: Callable[[], object]) -> float:
    return best_time(run, 1)


def mapped(layer: Layer, labels: np.ndarray) -> tuple[fv.FeatureView, float, float]:
    """A view that was switched to its map, and the seconds until the coarse one and the full one were sent."""
    view, sent = fv.explore_features(*layer, labels, link="softmax", mode="lanes"), []
    view._session.listeners.append(lambda _: sent.append(time.perf_counter()))
    began = time.perf_counter()
    view.mode = "map"
    return view, sent[0] - began, sent[-1] - began


def compare(report: Report, rows: int) -> None:
    layers = [last_layer(network, rows) for epoch, network in enumerate(training(WIDTH, 10_000, 10)) if epoch >= 8]
    labels, random = np.resize(next(images(5000))[1], rows), np.random.default_rng(0)
    labels = (labels + (random.random(rows) < 0.02) * random.integers(1, 10, rows)) % 10
    with threadpool_limits(1):
        view, _, alone = mapped(layers[0], labels)
    coords = view.coords
    view.close()
    with threadpool_limits(2):
        view, coarse, whole = mapped(layers[0], labels)
        print(f"     the map of {rows:,} rows: {whole:.1f} s, {view.fidelity}")
        report.at_least(f"the map on two threads, times as fast as on one ({alone:.1f} s)", alone / whole, 1.5)
        report.at_most("coordinates that differ between those", np.count_nonzero(view.coords != coords), 0)
        report.at_most(f"the coarse map, over the full one ({coarse:.1f} s)", coarse / whole, 0.2)
        each = {name: round(seconds(getattr(view, name)), 1) for name in ("outliers", "label_issues", "clusters")}
        report.at_most(f"the analyses, over the map ({each})", sum(each.values()) / whole, 1)
        found = view.label_issues()
        view.relabel(found.likelier[0], found.indices[:1])
        again = seconds(view.label_issues)
        report.at_most(f"label issues after an edit, over the first ({again:.2f} s)", again / each["label_issues"], 0.1)
        epoch = seconds(lambda: view.record(*layers[1]))
        report.at_most(f"a late epoch, over the first map ({epoch:.1f} s, {view.fidelity})", epoch / whole, 0.5)
        view.close()
        view = fv.explore_features(*layers[0], labels, link="softmax", mode="lanes")
        tracemalloc.start()
        view.mode = "map"
        for name in each:
            getattr(view, name)()
        extra = tracemalloc.get_traced_memory()[1] / layers[0].features.nbytes
        report.at_most("extra memory of the map and the analyses, over the features' size", extra, 1)


if __name__ == "__main__":
    with Report() as report:
        compare(report, int(sys.argv[1]) if sys.argv[1:] else 1_000_000)
