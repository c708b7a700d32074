"""Ours beside a bare canvas, jupyter-scatter, plotly and bqplot in a real JupyterLab, judged from pixels.

`python -m benchmarks.browser 10000 Ours Plotly` runs only some sizes or widgets.
"""

import math
import statistics
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from playwright.sync_api import Error

from benchmarks.measure import Report
from benchmarks.screen import PATIENCE, Screen, differing, inked
from tests.browser.lab import Lab, chromium, start_lab
from tests.browser.plot import blob

AREAS = {
    "Ours": ".featviz-plot",
    "OurMap": ".featviz-plot",
    "Floor": ".jp-OutputArea canvas",
    "JupyterScatter": ".jp-OutputArea canvas",
    "Plotly": ".js-plotly-plot",
    "Bqplot": ".bqplot.figure",
    "BqplotGL": ".bqplot.figure",
}
SIZES = [10_000, 100_000, 1_000_000]
JOBS = {"show": 5, "new coordinates": 10, "lasso to Python": 10, "pan frame": 10}  # the targets at 1M
MOST_POINTS = {"Bqplot": 100_000}  # it makes an SVG element for each
NO_LASSO = {"Floor", "BqplotGL"}  # in bqplot-gl 0.1.1 a lasso is drawn, but no selection reaches Python
REPEATS = 3
PAN_SECONDS = 2
SHARES = ("Python's part of show, with the still picture", "Python's part of new coordinates")
SETUP = f"""
import sys; sys.path.append({str(Path(__file__).parent.parent)!r})
from time import time
from benchmarks import scatters
"""


class Trial:
    """One plot, from its first picture to a lasso."""

    def __init__(self, lab: Lab, screen: Screen, widget: str) -> None:
        self.lab, self.screen, self.widget = lab, screen, widget
        self.area = lab.page.locator(AREAS[widget]).first

    def box(self) -> dict:
        return self.area.bounding_box()

    def place(self, share: tuple[float, float]) -> tuple[float, float]:
        box = self.box()
        return box["x"] + box["width"] * share[0], box["y"] + box["height"] * share[1]

    def use(self, tool: str) -> None:
        self.lab.do(f"scatter.use({tool!r})")
        if self.widget.startswith("Our"):
            self.lab.page.get_by_role("button", name=tool.title(), exact=True).click()
        self.screen.settle()

    def show(self) -> float:
        self.lab.run("start = time(); scatter.show(); busy = time() - start")
        self.screen.settle(lambda: inked(self.screen.now(self.box())) > 0.004)
        return self.since_start()

    def move(self) -> float:
        before = self.screen.now(self.box())
        self.lab.do("start = time(); scatter.move(); busy = time() - start")
        self.screen.settle(lambda: differing(now := self.screen.now(self.box()), before) > 0.01 and inked(now) > 0.004)
        return self.since_start()

    def since_start(self) -> float:
        start = self.lab.eval("start")
        return self.screen.finished_at(self.box(), start) - start

    def pan(self) -> float:
        """The time between pictures, while the pointer goes round as fast as the page takes its moves."""
        self.use("pan")
        mouse, (x, y), steps = self.lab.page.mouse, self.place((0.5, 0.5)), 0
        mouse.move(x, y, steps=2)
        mouse.down()
        start = time.time()
        while time.time() - start < PAN_SECONDS or steps < 4:
            steps += 1
            mouse.move(x + 40 * math.sin(steps / 2), y + 40 * (1 - math.cos(steps / 2)))
        stop = time.time()
        mouse.move(x, y)
        mouse.up()
        self.screen.settle()
        times = self.screen.changes(self.box(), start, math.inf)
        during = [at for at in times if at <= stop] or times[:1]
        return (during[-1] - start) / len(during) if during else math.inf

    def lasso(self) -> float:
        """From the release of the button until Python has the rows, round the densest part of the picture."""
        self.use("lasso")
        ink = np.ptp(self.screen.now(self.box()), axis=2) > 60
        centre = np.median(np.argwhere(ink), axis=0)[::-1] / ink.shape[::-1]
        mouse, path = self.lab.page.mouse, [self.place(share) for share in blob(centre, 0.12)]
        mouse.move(*path[0], steps=2)
        mouse.down()
        for point in path[1:]:
            mouse.move(*point)
            self.lab.page.wait_for_timeout(20)  # some widgets drop moves that come faster
        self.screen.settle()
        start = time.time()
        mouse.up()
        while not (heard := self.lab.eval("scatter.heard")):
            if time.time() - start > PATIENCE or self.lab.sockets()["closed"]:
                raise TimeoutError
            self.lab.page.wait_for_timeout(500)
        return heard[0] - start


def trials(lab: Lab, widget: str, size: int) -> Iterator[tuple[str, float]]:
    """A fresh page and kernel, and a small plot first, so that no import or first compilation is timed."""
    lab.open(width=1280, height=900).do(SETUP)
    lab.page.emulate_media(reduced_motion="reduce")  # no widget animates
    screen = Screen(lab.page)
    for count in [2000] + [size] * REPEATS:
        lab.clear()
        lab.do(f"scatter = scatters.{widget}(scatters.Data({count}))")
        screen.settle()
        del screen.frames[:-1]
        trial = Trial(lab, screen, widget)
        if count != size:
            trial.show()
            continue
        yield "show", trial.show()
        yield SHARES[0], lab.eval("busy")
        before = lab.sockets()["down"]
        yield "new coordinates", trial.move()
        yield SHARES[1], lab.eval("busy")
        yield "bytes", (lab.sockets()["down"] - before) / size
        yield "projection", lab.eval("scatter.data.projection_time()") if widget == "Ours" else 0
        yield "pan frame", trial.pan()
        if widget not in NO_LASSO:
            yield "lasso to Python", trial.lasso()


def measure(lab: Lab, widget: str, size: int) -> dict[str, float]:
    """Medians. A job that never ends, and those that should have followed it, are infinite."""
    found: dict[str, list[float]] = {}
    try:
        for job, value in trials(lab, widget, size):
            found.setdefault(job, []).append(value)
    except (TimeoutError, Error) as error:
        print(f"     {widget} at {size:,} stopped after {list(found)}: {str(error)[:80] or 'no result'}")
    medians = {job: statistics.median(found.get(job, [math.inf])) for job in (*JOBS, *SHARES, "bytes", "projection")}
    times = ", ".join(f"{job} {medians[job] * 1000:,.0f} ms" for job in (*JOBS, *SHARES))
    print(f"     {widget} at {size:,}: {times}; {medians['bytes']:.1f} bytes a point", flush=True)
    return medians


def judge(report: Report, size: int, found: dict[str, dict[str, float]]) -> None:
    ours, floor, _ = found.pop("Ours"), found.pop("Floor", None), found.pop("OurMap", None)
    if floor and size == SIZES[-1]:
        for job in ("show", "new coordinates"):
            name = f"{size:,}: {job}, over the bare canvas's plus one projection of {ours['projection'] * 1000:.0f} ms"
            report.at_most(name, ours[job] / (floor[job] + ours["projection"]), 1.5)
        report.at_most(f"{size:,}: pan frame, over the bare canvas's", ours["pan frame"] / floor["pan frame"], 1.5)
    report.at_most(f"{size:,}: bytes a point in a frame", ours["bytes"], 12)
    for job, target in JOBS.items():
        if size == SIZES[-1] and "JupyterScatter" in found:
            ratio = found["JupyterScatter"][job] / ours[job]
            report.at_least(f"{size:,}: {job}, times as fast as jupyter-scatter", ratio, target)
        elif found:
            ratio = min(peer[job] for peer in found.values()) / ours[job]
            report.at_least(f"{size:,}: {job}, times as fast as the best peer", ratio, 1)


if __name__ == "__main__":
    sizes = [int(word) for word in sys.argv[1:] if word.isdigit()] or SIZES
    widgets = dict.fromkeys(["Ours", *([word for word in sys.argv[1:] if word in AREAS] or AREAS)])
    with Report() as report, chromium(watch_network=False) as browser, start_lab(browser) as lab:
        for size in sizes:
            able = [widget for widget in widgets if size <= MOST_POINTS.get(widget, size)]
            judge(report, size, {widget: measure(lab, widget, size) for widget in able})
