"""Projecting 8 GB of features from a file, and how a view's time and memory grow from a million rows to ten."""

import tempfile
import time
import tracemalloc
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import zarr

import featviz_widget as fv
from benchmarks.measure import Report, best_in_turns, relu_features

ROWS, WIDTH, CHUNK = 4_000_000, 512, 10_000


@contextmanager
def memory_map(path: Path, blocks: Iterator[np.ndarray]) -> Iterator[Any]:
    with path.open("wb") as file:
        for block in blocks:
            block.tofile(file)
    yield np.memmap(path, np.float32, "r", shape=(ROWS, WIDTH))


@contextmanager
def zarr_array(path: Path, blocks: Iterator[np.ndarray]) -> Iterator[Any]:
    # Uncompressed like the others, or the time would be the codec's.
    array = zarr.create_array(path, shape=(ROWS, WIDTH), dtype="f4", chunks=(CHUNK, WIDTH), compressors=None)
    yield filled(array, blocks)


@contextmanager
def hdf5_dataset(path: Path, blocks: Iterator[np.ndarray]) -> Iterator[Any]:
    with h5py.File(path, "w") as file:
        yield filled(file.create_dataset("features", (ROWS, WIDTH), "f4", chunks=(CHUNK, WIDTH)), blocks)


def filled(array: Any, blocks: Iterator[np.ndarray]) -> Any:
    start = 0
    for block in blocks:
        array[start : (start := start + len(block))] = block
    return array


def allocated(run: Callable[[], Any]) -> tuple[Any, int]:
    """What a call returns, and the most bytes that it held at once."""
    tracemalloc.start()
    try:
        return run(), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def project_file(report: Report, name: str, opened: Callable[..., Any]) -> None:
    # Each block is the same rows at another scale, which is quick to write and gives every row's logit.
    block, weights = relu_features(4 * CHUNK, WIDTH)
    scales = np.linspace(0.8, 1.2, ROWS // len(block), dtype=np.float32)
    logits = np.outer(scales, block @ weights).ravel()
    projection = fv.CompatibleProjection(weights, n_components=3)
    blocks = (block * scale for scale in scales)
    with tempfile.TemporaryDirectory() as folder, opened(Path(folder, "features"), blocks) as features:
        start = time.perf_counter()
        coords, peak = allocated(lambda: projection.fit_transform(features))
        middle = time.perf_counter()
        view, view_peak = allocated(lambda: fv.explore_features(features, weights, 0, logits > 0))
        end = time.perf_counter()
        view.close()
    name = f"{ROWS:,} × {WIDTH} from {name}"
    error = np.abs(coords @ projection.coef_ - logits).max() / np.abs(logits).max()
    report.at_most(f"{name}: MB allocated by fit_transform ({middle - start:.1f} s)", peak / 1e6, 1000)
    report.at_most(f"{name}: MB allocated by explore_features ({end - middle:.1f} s)", view_peak / 1e6, 1000)
    report.at_most(f"{name}: largest error of a logit, over the largest logit", error, 1e-5)


def viewer(rows: int) -> Callable[[], None]:
    features, weights = relu_features(rows, 32)
    logits = features @ weights.astype(np.float32)
    bias = -float(np.median(logits))
    y = (logits + bias + np.random.default_rng(0).logistic(size=rows) > 0).astype(int)
    return lambda: fv.explore_features(features, weights, bias, y).close()


def growth(report: Report) -> None:
    """The million rows are few enough for the view to copy, so their figures include 128 MB that the others lack."""
    shows = [viewer(1_000_000), viewer(10_000_000)]
    seconds = best_in_turns(shows, 10)
    megabytes = [allocated(show)[1] / 1e6 for show in shows]
    for name, unit, (small, large) in [("time", "s", seconds), ("allocated memory", "MB", megabytes)]:
        figures = f"{small:.4g} {unit}, {large:.4g} {unit}"
        report.at_most(f"explore_features, 1M to 10M × 32: growth of {name} ({figures})", large / small, 10)


if __name__ == "__main__":
    with Report() as report:
        growth(report)
        for source in [("a memory map", memory_map), ("Zarr", zarr_array), ("HDF5", hdf5_dataset)]:
            project_file(report, *source)
