"""What the benchmarks share: timing, made-up features, and a report that fails when a target is missed."""

import time
from collections.abc import Callable
from typing import Self

import numpy as np


def best_time(run: Callable[[], object], repeats: int = 5) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    return min(times)


def best_in_turns(runs: list[Callable[[], object]], rounds: int = 5) -> list[float]:
    """The best time of each, taken in turns, so that a slow spell of the machine falls on all of them."""
    return np.min([[best_time(run, 1) for run in runs] for _ in range(rounds)], axis=0).tolist()


def relu_features(rows: int, width: int, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """A ReLU layer over 64 causes of falling strength, with noise on every unit, and weights for a head."""
    random = np.random.default_rng(seed)
    mixing = (random.standard_normal((64, width)) / np.arange(1, 65)[:, None] ** 0.5).astype(np.float32)
    features = np.empty((rows, width), np.float32)
    for block in np.array_split(features, 20):
        causes = random.standard_normal((len(block), 64), np.float32)
        np.maximum(causes @ mixing + 0.5 * random.standard_normal(block.shape, np.float32), 0, out=block)
    return features, mixing[0] + random.standard_normal(width)


class Report:
    """Prints each figure beside its target, and exits with 1 if any missed."""

    def __enter__(self) -> Self:
        self.missed = False
        return self

    def __exit__(self, kind: object, *_: object) -> None:
        if kind is None and self.missed:
            raise SystemExit(1)

    def at_least(self, name: str, value: float, target: float) -> None:
        self._line(name, value, f"≥ {target}", value >= target)

    def at_most(self, name: str, value: float, target: float) -> None:
        self._line(name, value, f"≤ {target}", value <= target)

    def _line(self, name: str, value: float, target: str, met: bool) -> None:
        self.missed |= not met
        print(f"{'ok  ' if met else 'MISS'} {name}: {value:.5g} (target {target})", flush=True)
