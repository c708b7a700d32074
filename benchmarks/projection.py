"""CompatibleProjection beside scikit-learn's PCA(3): time, variance kept and extra memory."""

import tracemalloc

import numpy as np
from sklearn.decomposition import PCA

from benchmarks.measure import Report, best_time, relu_features
from featviz_widget import CompatibleProjection

SHAPES = [(1_000_000, 128), (200_000, 768), (50_000, 2048)]


def covariance(features: np.ndarray) -> np.ndarray:
    mean = features.mean(axis=0, dtype=np.float64)
    blocks = (block - mean for block in np.array_split(features, 50))
    return sum(block.T @ block for block in blocks) / len(features)


def share_of_best(scatter: np.ndarray, components: np.ndarray, axes: str) -> float:
    """The variance on the two fitted axes over the most that any two could hold. The first axis would flatter it."""
    first = components[0]
    if axes == "residual":
        rest = scatter - np.outer(scatter @ first, scatter @ first) / (first @ scatter @ first)
    else:
        away = np.eye(len(first)) - np.outer(first, first)
        rest = away @ scatter @ away
    return float(np.trace(components[1:] @ rest @ components[1:].T) / np.linalg.eigvalsh(rest)[-2:].sum())


def compare(report: Report, rows: int, width: int) -> None:
    features, weights = relu_features(rows, width)
    scatter = covariance(features)
    peer = best_time(lambda: PCA(3, random_state=0).fit_transform(features))
    for axes in ("residual", "variance"):
        projection = CompatibleProjection(weights, n_components=3, axes=axes)
        ours = best_time(lambda projection=projection: projection.fit_transform(features))
        tracemalloc.start()
        projection.fit_transform(features)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        name = f"{rows:,} × {width} {axes}"
        report.at_least(f"{name}: times as fast as PCA ({ours:.3f} s, {peer:.3f} s)", peer / ours, 3)
        report.at_least(f"{name}: % of best variance", 100 * share_of_best(scatter, projection.components_, axes), 99.9)
        report.at_most(f"{name}: extra memory over the features' size", peak / features.nbytes, 0.25)


if __name__ == "__main__":
    with Report() as report:
        for shape in SHAPES:
            compare(report, *shape)
