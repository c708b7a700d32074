"""Ten times the size costs at most twelve times as much."""

import tracemalloc
from collections.abc import Callable

import numpy as np
import pandas as pd

import featviz_widget as fv
from benchmarks.measure import Report, best_in_turns


def view_of(rows: int, display: pd.DataFrame | None = None) -> fv.FeatureView:
    return fv.explore_features(np.random.default_rng(0).standard_normal((rows, 2)), [1, 0], display=display)


def explaining(columns: int) -> Callable[[], object]:
    view = view_of(1000, pd.DataFrame(np.random.default_rng(0).standard_normal((1000, columns))).add_prefix("x"))
    return lambda: view.explain(range(100))


def saving_groups(count: int) -> Callable[[], object]:
    view = view_of(10_000)

    def save() -> None:
        view.groups = {}
        for number in range(count):
            view.groups[f"group {number}"] = np.arange(number, number + 50)

    return save


def colouring_bytes(rows: int, longest: int) -> int:
    """The most memory in use while colouring by a text column with one long cell."""
    view = view_of(rows, pd.DataFrame({"note": ["x" * longest] + ["short"] * (rows - 1), "number": 1}))
    tracemalloc.start()
    view.color_by = "note"
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


if __name__ == "__main__":
    with Report() as report:
        # First, or the trace would also see an earlier view send its last change, from its timer.
        small, large = colouring_bytes(1000, 2000), colouring_bytes(10_000, 20_000)
        name = f"color_by memory: ten times the rows and the longest cell ({large / 2**20:.2f} MiB)"
        report.at_most(name, large / small, 12)
        for name, make, size in (("explain, columns", explaining, 300), ("saving groups", saving_groups, 100)):
            small, large = best_in_turns([make(size), make(10 * size)], 3)
            report.at_most(f"{name}: {10 * size:,} over {size} ({large:.3f} s, {small:.3f} s)", large / small, 12)
