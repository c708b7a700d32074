"""The cost and the reliability of weak spots, beside sliceline, and of duplicates, beside a brute-force search."""

import sys
import time

import numpy as np
import pandas as pd
from sklearn.neighbors import NearestNeighbors
from sliceline import Slicefinder

import featviz_widget as fv
from benchmarks.measure import Report, best_time, relu_features

ROWS = 100_000


def failing(seed: int, rows: int, is_planted: bool) -> tuple["fv.FeatureView", pd.DataFrame, np.ndarray, np.ndarray]:
    """Of 20 numbers and 10 categories. The model is wrong on 10% of the rows, and on 40% under the planted rule."""
    random = np.random.default_rng(seed)
    columns = {f"n{number}": random.standard_normal(rows) for number in range(19)} | {
        "age": random.uniform(20, 70, rows)
    }
    columns |= {f"c{number}": random.choice(list("abcde"), rows) for number in range(9)}
    table = pd.DataFrame(columns | {"region": random.choice(list("NESW"), rows)})
    weak = ((table.region == "W") & (table.age > 60)).to_numpy() & is_planted
    logits, wrong = random.standard_normal((rows, 1)), random.random(rows) < np.where(weak, 0.4, 0.1)
    return fv.explore_features(logits, [1], 0, (logits[:, 0] > 0) ^ wrong, display=table), table, weak, wrong


def is_first(view: "fv.FeatureView", weak: np.ndarray) -> bool:
    """Whether the first rule's rows and the planted ones share 80% of their union."""
    rows = found.rows(0) if len(found := view.weak_spots()) else []
    return weak[rows].sum() >= 0.8 * len(np.union1d(rows, np.flatnonzero(weak)))


def weak_spots(report: Report) -> None:
    view, table, _, wrong = failing(0, ROWS, True)
    ours = best_time(view.weak_spots, 2)
    # sliceline takes levels alone. It is given fifths, in which the planted rule is one slice, and time to compile.
    # It searches two conditions to our three, at which it asks for 149 GiB.
    codes = table.apply(lambda cells: pd.qcut(cells, 5, False) if cells.dtype.kind == "f" else pd.factorize(cells)[0])
    finder = Slicefinder(alpha=0.95, k=10, max_l=2, min_sup=ROWS // 100, verbose=False)
    Slicefinder(alpha=0.95, k=10, max_l=2, verbose=False).fit(codes.to_numpy()[:500, -4:], wrong[:500].astype(float))
    peer = best_time(lambda: finder.fit(codes.to_numpy(), wrong.astype(float)), 1)
    report.at_least(f"weak_spots: times as fast as sliceline ({ours:.2f} s, {peer:.1f} s)", peer / ours, 5)
    for rows in (ROWS, 5000):
        first = sum(is_first(*failing(seed, rows, True)[::2]) for seed in range(10))
        report.at_least(f"weak_spots, {rows:,} rows: seeds of 10 with the planted rule first", first, 9)
        quiet = sum(not len(failing(seed, rows, False)[0].weak_spots()) for seed in range(20))
        report.at_least(f"weak_spots, {rows:,} rows: seeds of 20 with no rule where none is planted", quiet, 19)


def duplicates(report: Report) -> None:
    """A thousand copies, with noise from none to a fifth of each column's standard deviation."""
    (features, weights), random = relu_features(ROWS, 128), np.random.default_rng(1)
    noise = np.linspace(0, 0.2, 1000)[:, None] * features.std(axis=0) * random.standard_normal((1000, 128))
    features[-1000:] = features[:1000] + noise
    view = fv.explore_features(features, weights)
    ours, pairs = best_time(view.duplicates, 2), view.duplicates().pairs
    start = time.perf_counter()
    NearestNeighbors(n_neighbors=1, algorithm="brute").fit(features).kneighbors()
    peer, found = time.perf_counter() - start, int((pairs[:, 1] - pairs[:, 0] == ROWS - 1000).sum())
    report.at_least(f"duplicates: times as fast as brute force ({ours:.2f} s, {peer:.1f} s)", peer / ours, 10)
    report.at_least("duplicates: found of 1,000 planted pairs", found, 990)
    report.at_most("duplicates: other pairs", len(pairs) - found, 10)


if __name__ == "__main__":
    with Report() as report:
        for part in (duplicates, weak_spots):
            if part.__name__ in (sys.argv[1:] or [part.__name__]):
                part(report)
