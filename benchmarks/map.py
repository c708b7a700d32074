"""The map beside umap-learn and openTSNE, on a perceptron's features of digits, with one thread for each."""

import subprocess
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import normalize
from threadpoolctl import threadpool_limits

from benchmarks.digits import Layer, last_layer, training
from benchmarks.measure import Report, best_in_turns, best_time
from featviz_widget._projection.neighbour_graph import NeighbourGraph
from featviz_widget._projection.neighbour_map import NeighbourMap, fit_map
from featviz_widget._projection.search import nearest
from featviz_widget._projection.space import measure


def frame(layer: Layer, earlier: NeighbourMap | None = None) -> NeighbourMap:
    """All the work of a frame: predictions, the map with its regions, and its fidelity."""
    logits, drawn = layer.features @ layer.weights + layer.bias, np.ones(len(layer.features), bool)
    second, first = np.sort(logits)[:, -2:].T
    start = (earlier.coords, earlier.ties) if earlier else ()
    return fit_map(NeighbourGraph.of(layer.features, "learned"), drawn, logits.argmax(axis=1), first - second, *start)


def ours(layer: Layer) -> np.ndarray:
    return frame(layer).coords


# On unit rows, the peers' default Euclidean distance finds the same neighbours as the map's cosine distance.
def umap(layer: Layer, default: bool = True) -> np.ndarray:
    from umap import UMAP

    return UMAP(n_jobs=1, compatibility_layout=default).fit_transform(normalize(layer.features))


def tsne(layer: Layer) -> np.ndarray:
    from openTSNE import TSNE

    return np.asarray(TSNE(n_jobs=1, random_state=0).fit(normalize(layer.features)))


def quality(layer: Layer, coords: np.ndarray) -> tuple[float, float]:
    """Trustworthiness and recall of 10 neighbours, from the exact ranks of up to 5,000 rows' neighbours in the plot."""
    points, ranks = normalize(layer.features), []
    asked = np.random.default_rng(0).choice(len(points), 5000, replace=False)
    for rows in np.array_split(asked, 50):
        for similar, shown in zip(points[rows] @ points.T, KDTree(coords).query(coords[rows], 11)[1], strict=True):
            ranks += [np.count_nonzero(similar > value) for value in similar[shown[1:]]]
    excess = np.maximum(np.array(ranks) - 10, 0)
    return 1 - 2 * excess.mean() / (2 * len(points) - 31), np.mean(excess == 0)


def scored(name: str, method: Callable[[Layer], np.ndarray], layer: Layer, repeats: int = 1) -> tuple[float, ...]:
    found = []
    seconds = best_time(lambda: found.append(method(layer)), repeats)
    trust, recall = quality(layer, found[0])
    print(
        f"     {name}, {len(layer.features):,} rows: {seconds:.2f} s, trustworthiness {trust:.4f}, recall {recall:.3f}"
    )
    return seconds, trust, recall


def beside_umap(report: Report, layer: Layer, repeats: int, targets: tuple[float, float, float]) -> None:
    peer, own = scored("umap-learn", umap, layer, repeats), scored("the map", ours, layer, repeats)
    scored("umap-learn, compatibility_layout=False", partial(umap, default=False), layer, repeats)
    ratios = peer[0] / own[0], own[1] / peer[1], own[2] / peer[2]
    for name, ratio, target in zip(["speed", "trustworthiness", "recall"], ratios, targets, strict=True):
        report.at_least(f"{len(layer.features):,} rows: times UMAP's {name}", ratio, target)


def epoch_share(before: Layer, after: Layer, rounds: int) -> float:
    start = frame(before)
    first, later = best_in_turns([lambda: frame(after), lambda: frame(after, start)], rounds)
    return later / first


def first_use(layer: Layer) -> float:
    """The first call in a new process over a later one; the median of five processes."""
    script = (
        "import sys, numpy; from benchmarks.map import Layer, best_time, ours; "
        "layer = Layer(**numpy.load(sys.argv[1])); "
        "print(best_time(lambda: ours(layer), 1) / best_time(lambda: ours(layer), 1))"
    )
    with tempfile.TemporaryDirectory() as folder:
        np.savez(path := Path(folder) / "layer.npz", **layer._asdict())
        return float(
            np.median([float(subprocess.check_output([sys.executable, "-c", script, path])) for _ in range(5)])
        )


def planted(report: Report, layer: Layer) -> None:
    """Plant a row in a random direction, and 20 rows round another that are predicted as a class of their own."""
    features, random = layer.features.copy(), np.random.default_rng(0)
    far, rare = random.standard_normal((2, features.shape[1]))
    features[0], features[1:21] = far.clip(0), (rare + 0.25 * random.standard_normal((20, len(rare)))).clip(0)
    drawn, predicted = np.ones(len(features), bool), (features @ layer.weights + layer.bias).argmax(axis=1)
    predicted[1:21] = 10
    for name, classes in [("with regions", predicted), ("without", None)]:
        coords = fit_map(NeighbourGraph.of(features, "learned"), drawn, classes).coords
        crowd = KDTree(coords[21:])
        gaps = crowd.query(coords[:21], 10)[0][:, -1] / np.median(crowd.query(coords[21::20], 11)[0][:, -1])
        report.at_least(f"a far row, {name}: times the usual distance to the tenth nearest", gaps[0], 5)
        report.at_least(f"a class of 20, {name}: times the usual distance to the tenth nearest", gaps[1:].min(), 5)


def growth(report: Report, layer: Layer, tenfold: Layer) -> None:
    small, large = best_in_turns([lambda: ours(layer), lambda: ours(tenfold)], 2)
    report.at_most(f"times as long for 1,000,000 rows as for 100,000 ({large:.1f} s, {small:.1f} s)", large / small, 12)
    tracemalloc.start()
    ours(tenfold)
    report.at_most(
        "extra memory over the features' size", tracemalloc.get_traced_memory()[1] / tenfold.features.nbytes, 1
    )
    tracemalloc.stop()


def exact_search(report: Report, layer: Layer, queries: int, members: int) -> None:
    """The search that the map and the analyses share, beside scikit-learn's in whichever precision is faster."""
    space = measure(layer.features, np.ones(len(layer.features), bool))
    rows, pool = np.arange(queries), np.arange(members)

    def peer(kind: type) -> None:
        search = NearestNeighbors(n_neighbors=11, algorithm="brute").fit(space.points(pool).astype(kind, copy=False))
        search.kneighbors(space.points(rows).astype(kind, copy=False))

    own, *theirs = best_in_turns(
        [lambda: nearest(space, rows, pool, 10), partial(peer, np.float32), partial(peer, np.float64)], 3
    )
    name = f"the exact search, {queries:,} among {members:,} ({own:.3f} s): times as fast as NearestNeighbors"
    report.at_least(name, min(theirs) / own, 1)


def compare(report: Report) -> None:
    few = [last_layer(network, 5000) for network in training(64, 5000, 15)]
    many = []
    for network in training(128, 20_000, 5):
        many = [*many[-1:], last_layer(network, 100_000)]
    began = time.perf_counter()
    umap(few[0])
    print(f"     umap-learn's first call, which compiles: {time.perf_counter() - began:.0f} s", flush=True)
    umap(few[0], default=False)
    beside_umap(report, few[-1], 3, (5, 1, 1))
    scored("openTSNE", tsne, few[-1])
    beside_umap(report, many[-1], 1, (15, 1, 0.9))
    report.at_most("5,000 rows: an epoch's time over the first map's", epoch_share(*few[-2:], 5), 0.333)
    report.at_most("100,000 rows: an epoch's time over the first map's", epoch_share(*many, 3), 0.333)
    report.at_most("first use over a later one", first_use(few[-1]), 1.2)
    planted(report, many[-1])
    exact_search(report, few[-1], 5000, 5000)  # the map's graph
    for members in (1024, 8192, 100_000):  # a batch of the outliers' three rounds
        exact_search(report, many[-1], 3072, members)
    growth(report, many[-1], last_layer(network, 1_000_000))


if __name__ == "__main__":
    with Report() as report, threadpool_limits(1):
        compare(report)
