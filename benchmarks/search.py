"""The neighbour graph beside faiss-cpu and usearch, on a perceptron's features of digits, with one thread for each."""

import sys
import time
from collections.abc import Callable
from functools import partial

import numpy as np
from sklearn.preprocessing import normalize
from threadpoolctl import threadpool_limits

from benchmarks.digits import last_layer, training
from benchmarks.measure import Report
from featviz_widget._projection.neighbour_graph import NEIGHBOURS, NeighbourGraph


def ours(features: np.ndarray) -> np.ndarray:
    return NeighbourGraph.of(features, "learned").edges.neighbours


def faiss_index(features: np.ndarray, description: str, settings: str) -> np.ndarray:
    import faiss

    faiss.omp_set_num_threads(1)
    points = normalize(features)
    index = faiss.index_factory(points.shape[1], description, faiss.METRIC_INNER_PRODUCT)
    index.train(points[:: len(points) // 40_000])
    index.add(points)
    faiss.ParameterSpace().set_index_parameters(index, settings)
    return index.search(points, NEIGHBOURS + 1)[1]


def usearch_index(features: np.ndarray) -> np.ndarray:
    from usearch.index import Index

    index = Index(ndim=features.shape[1], metric="cos", connectivity=8, expansion_add=32, expansion_search=24)
    index.add(np.arange(len(features)), features, threads=1)
    return index.search(features, NEIGHBOURS + 1, threads=1).keys


def measured(name: str, search: Callable[[np.ndarray], np.ndarray], features: np.ndarray) -> tuple[float, float]:
    """The processor's seconds, and the share of 500 rows' true neighbours that was found."""
    began = time.process_time()
    found = search(features)
    seconds, points = time.process_time() - began, normalize(features)
    rows = np.random.default_rng(0).choice(len(points), 500, replace=False)
    true = (np.setdiff1d(np.argpartition(points @ -points[row], NEIGHBOURS)[: NEIGHBOURS + 1], row) for row in rows)
    recall = np.mean([np.isin(each, found[row]).mean() for row, each in zip(rows, true, strict=True)])
    print(f"     {name}: {seconds:.1f} s, recall {recall:.3f}", flush=True)
    return seconds, float(recall)


def compare(report: Report, rows: int) -> None:
    *_, network = training(128, 10_000, 5)
    features, lists = last_layer(network, rows).features, f"IVF{int(2 * rows**0.5)},Flat"
    seconds, recall = measured("ours", ours, features)
    peers = {
        "faiss, an inverted file with 2 probes": partial(faiss_index, description=lists, settings="nprobe=2"),
        "faiss, HNSW": partial(faiss_index, description="HNSW8", settings="efSearch=24"),
        "usearch": usearch_index,
    }
    for name, search in peers.items():
        theirs, their_recall = measured(name, search, features)
        if their_recall >= recall - 0.05:
            report.at_least(f"{rows:,} rows: times as fast as {name}", theirs / seconds, 0.8)


if __name__ == "__main__":
    with Report() as report, threadpool_limits(1):
        compare(report, int(sys.argv[1]) if sys.argv[1:] else 200_000)
