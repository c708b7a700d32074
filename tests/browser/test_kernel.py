"""A slow page, a kernel that has gone, and a Python with no threads."""

import re

import pytest
from playwright.sync_api import expect

from .cells import cloud
from .lab import KERNEL
from .plot import EVERYTHING, blob, inside, to_shares

# anywidget gives up on a view whose code has not loaded after 2 s. This holds ours back for longer, on any machine.
SLOW_LOADING = """() => {
    const create = URL.createObjectURL, pause = 'await new Promise(done => setTimeout(done, 2500));';
    URL.createObjectURL = blob => create(new Blob([pause, blob], {type: blob.type})); }"""


def test_a_view_that_loads_slowly_catches_up_while_training_runs(own_lab, tmp_path):
    lab = own_lab()
    lab.page.evaluate(SLOW_LOADING)
    cell = f"""{cloud(200)}
import pathlib, time
display(fv.dashboard(view))
view.selection = [1, 2, 3]
while not pathlib.Path({str(tmp_path)!r}, "stop").exists():
    view.record(bias=len(view.epochs) / 100, loss=1)
    time.sleep(1)"""
    try:
        plot = lab.show(cell, wait=False)
        readout = plot.root.locator(".featviz-readout")
        expect(readout).not_to_have_text(readout.text_content())
    finally:
        (tmp_path / "stop").touch()
    last = lab.eval("view.epoch")
    expect(readout).to_contain_text(f"epoch {last} of {last}")
    plot.expect_selected(3)
    plot.root.get_by_role("slider").fill("1")
    expect(readout).to_contain_text(f"epoch 1 of {last}")
    plot.drag(EVERYTHING)
    assert lab.eval("len(view.selection)") == 200
    lab.errors[:] = [error for error in lab.errors if "Failed to initialize" not in error]


def test_a_view_says_that_python_is_gone(own_lab):
    lab = own_lab()
    for end in ("restart", "shutdown"):
        plot = lab.show("""
            import numpy as np, featviz_widget as fv
            X = np.random.default_rng(0).standard_normal((80, 2))
            view = fv.decision_boundary(lambda X: X[:, 0] > 0, X)
            view""")
        places = to_shares(*lab.eval("view.coords, view.limits"))
        expect(plot.root.get_by_role("alert")).to_have_count(0)
        lab.page.evaluate(f"async () => {{ await {KERNEL}.{end}(); }}")
        plot.expect_selected(len(inside(plot.drag(blob((0.5, 0.5), 0.2)), places)))
        expect(plot.root.get_by_role("alert")).to_contain_text("Python is gone")
        expect(plot.root.locator(".featviz-tag")).to_have_text("Mesh of 1,024 × 1,024 cells")
        expect(plot.button("Outliers")).to_have_count(0)


def test_without_threads_records_are_throttled_and_the_last_arrives(lab):
    plot = lab.show(cloud(20))
    before = lab.sockets()["messages"]
    lab.run("""
        import threading, time
        from unittest import mock
        start = time.monotonic()
        with mock.patch.object(threading.Thread, "start", side_effect=RuntimeError("can't start new thread")):
            for step in range(300):
                view.record(bias=step / 300)
        seconds = time.monotonic() - start""")
    expect(plot.root.locator(".featviz-readout")).to_have_text("epoch 300 of 300")
    assert lab.sockets()["messages"] - before < 40 + 40 * lab.eval("seconds")
    lab.run("view.record(bias=2)")
    expect(plot.root.locator(".featviz-readout")).to_have_text("epoch 301 of 301")


@pytest.mark.parametrize("gestures", ["brush", "brush lasso", "brush lasso brush"])
def test_a_click_and_a_brush_during_training_mean_the_epoch_that_was_drawn(lab, tmp_path, gestures):
    plot = lab.show(cloud(400) + "\nfv.dashboard(view)")
    charts = lab.page.locator(".bqplot.figure")
    lab.run(
        f"""
        import pathlib, time
        for epoch in range(1, 13):
            view.record(features * epoch, loss=1 / epoch)
            while epoch == 4 and not pathlib.Path({str(tmp_path)!r}, "go").exists():
                time.sleep(0.02)""",
        wait=False,
    )

    def tick(chart, text):
        """Where a value is on the horizontal axis, a little above it."""
        mark = chart.locator(".axis").first.locator(".tick").filter(has=lab.page.get_by_text(text, exact=True))
        return mark.locator("line").bounding_box()["x"], chart.bounding_box()["y"] + 100

    try:
        expect(plot.root).to_contain_text("epoch 4 of 4")
        expect(charts.nth(2).locator(".axis").first).to_contain_text("20")
        plot.ready()
        charts.nth(2).scroll_into_view_if_needed()
        lab.page.mouse.click(*tick(charts.nth(0), "3"))
        for number, gesture in enumerate(order := gestures.split()):
            if gesture == "lasso":
                plot.drag(EVERYTHING)
                plot.expect_selected(400)
                expect(plot.root.locator(".featviz-late")).to_have_count(0)  # it has overtaken the brush
                continue
            charts.nth(2).scroll_into_view_if_needed()
            start, end = ("0", "10") if number == len(order) - 1 else ("20", "10")
            lab.page.mouse.move(*tick(charts.nth(2), start))
            lab.page.mouse.down()
            lab.page.mouse.move(*tick(charts.nth(2), end), steps=4)
            lab.page.mouse.up()
    finally:
        (tmp_path / "go").touch()
    expect(plot.root.locator(".featviz-readout")).to_contain_text("epoch 3 of 12")
    if order[-1] == "lasso":
        lab.do("")  # the brush's end is sent once its start is answered
        assert lab.eval("len(view.selection)") == 400
        return
    expect(plot.root.get_by_role("status").first).not_to_have_text(re.compile("^(Nothing|400) selected"))
    margins = "features[:, 0] * 4 * (2 * y - 1)"
    sure, possible = (set(lab.eval(f"np.flatnonzero(abs({margins} - 5) < {reach})")) for reach in (4.8, 5.2))
    assert set() < sure <= set(lab.eval("view.selection")) <= possible
