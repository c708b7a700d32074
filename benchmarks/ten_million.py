"""Ten million points in a real JupyterLab: an exact lasso, the longest task while panning, and the browser's memory."""

import math
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Self

import psutil

from benchmarks.measure import Report
from tests.browser.lab import Lab, chromium, start_lab
from tests.browser.plot import blob

SETUP = f"""
import sys; sys.path.append({str(Path(__file__).parent.parent)!r})
import numpy as np, featviz_widget as fv
from benchmarks.measure import relu_features
from tests.browser.plot import inside, to_shares
"""
DATA = """
features, weights = relu_features({count}, 32)
logits = features @ weights.astype("float32")
bias = -np.median(logits)
y = logits + bias > np.random.default_rng(0).standard_normal(len(logits))
"""
WATCH_TASKS = """() => { window.longest = 0; new PerformanceObserver(list => {
    for (const task of list.getEntries()) longest = Math.max(longest, task.duration);
}).observe({type: 'longtask'}); }"""


class PeakMemory:
    """The most that all of the browser's processes held together, with shared pages counted once."""

    def __enter__(self) -> Self:
        self.bytes, self._stop = self.now(), threading.Event()
        self._thread = threading.Thread(target=self._watch)
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        self._thread.join()

    def _watch(self) -> None:
        while not self._stop.wait(0.2):
            self.bytes = max(self.bytes, self.now())

    @staticmethod
    def now() -> int:
        total = 0
        for process in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):
                total += process.memory_full_info().pss if "chrom" in process.name() else 0
        return total


def session(report: Report, lab: Lab, count: int) -> tuple[float, float]:
    """The seconds that the view took to show, and the bytes that it added to the browser."""
    lab.open().do(SETUP + DATA.format(count=count))
    empty = PeakMemory.now()
    with PeakMemory() as memory:
        start = time.perf_counter()
        plot = lab.show("view = fv.explore_features(features, weights, bias, y); view")
        seconds = time.perf_counter() - start

        plot.button("Pan").click()
        lab.page.evaluate(WATCH_TASKS)
        plot.drag([(0.5 + 0.1 * math.sin(step / 4), 0.5 + step / 600) for step in range(60)])
        plot.ready()
        longest = lab.page.evaluate("longest")

        plot.button("Lasso").click()
        path = plot.drag(blob((0.5, 0.7), 0.15)).tolist()
        plot.ready()
    lab.do(f"expected = inside({path}, to_shares(view.coords, view.limits))")
    wrong, circled = lab.eval("len(np.setxor1d(view.selection, expected)), len(expected)")
    report.at_least(f"{count:,}: rows in the lasso", circled, count // 20)
    report.at_most(f"{count:,}: rows that differ from matplotlib's polygon test", wrong, 0)
    report.at_most(f"{count:,}: longest task while panning, in ms (0 is under 50)", longest, 200)
    report.at_most(f"{count:,}: peak MB of the browser, {empty / 1e6:.0f} before the view", memory.bytes / 1e6, 1000)
    return seconds, memory.bytes - empty


if __name__ == "__main__":
    with Report() as report, chromium(watch_network=False) as browser, start_lab(browser) as lab:
        (short, small), (long, large) = (session(report, lab, count) for count in (1_000_000, 10_000_000))
        report.at_most(f"time to show, 10M over 1M ({long:.1f} s, {short:.1f} s)", long / short, 10)
        report.at_most(f"added memory, 10M over 1M ({large / 1e6:.0f} MB, {small / 1e6:.0f} MB)", large / small, 10)
