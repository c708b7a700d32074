import numpy as np
from playwright.sync_api import expect

from .cells import BUSY, MOONS, cloud
from .plot import Plot, blob, inside, to_shares

FIVE_EPOCHS = "for step in range(1, 6):\n    view.record(features * (1 + step), bias=step, loss=1 / step)"


def scrub(plot, place, readout):
    plot.root.get_by_role("slider").fill(str(place))
    expect(plot.root.locator(".featviz-readout")).to_contain_text(readout)
    plot.ready()


def test_frames_are_painted_and_can_be_scrubbed_hovered_and_lassoed_while_fit_runs(lab, tmp_path):
    # Training waits at each epoch until the test lets it go on, and the kernel stays busy all the while.
    plot = lab.show(
        f"""{MOONS}
import pathlib, time
def wait(epoch, _):
    while not pathlib.Path({str(tmp_path)!r}, str(epoch)).exists():
        time.sleep(0.02)
view = fv.explore(model, X, y)
display(view)
np.savez({str(tmp_path / "start")!r}, coords=view.coords, limits=view.limits)
callbacks = [fv.KerasCallback(view), keras.callbacks.LambdaCallback(on_epoch_end=wait)]
model.fit(X, y, epochs=4, verbose=0, callbacks=callbacks)""",
        wait=False,
    )
    try:
        pictures = set()
        for epoch in range(4):
            expect(plot.root.locator(".featviz-readout")).to_contain_text(f"epoch {epoch + 1} of {epoch + 1} · loss")
            pictures.add(plot.pixels().tobytes())
            if epoch < 3:
                (tmp_path / str(epoch)).touch()
        assert len(pictures) == 4
        scrub(plot, 0, "epoch 0 of 4")
        with np.load(tmp_path / "start.npz") as start:
            places = to_shares(start["coords"], start["limits"])
        expect(plot.hover(places[7])).to_contain_text("Row 7")
        expected = inside(plot.drag(blob((0.5, 0.5), 0.3)), places)
        plot.expect_selected(len(expected))
    finally:
        for epoch in range(4):
            (tmp_path / str(epoch)).touch()
    assert lab.eval("view.selection, view.epoch") == [expected, 0]


def test_a_reload_brings_back_the_epochs_and_the_selection(lab):
    plot = lab.show(cloud(300))
    lab.run(FIVE_EPOCHS)
    expect(plot.root).to_contain_text("epoch 5 of 5")
    expected = inside(plot.drag(blob((0.5, 0.5), 0.2)), to_shares(*lab.eval("view.coords, view.limits")))
    assert lab.eval("view.selection") == expected
    scrub(plot, 2, "epoch 2 of 5")
    before = plot.pixels()
    scrub(plot, 5, "epoch 5 of 5")
    lab.reload()
    plot = Plot(lab.page.locator(".featviz")).ready()
    plot.expect_selected(len(expected))
    scrub(plot, 2, "epoch 2 of 5")
    assert (np.abs(plot.pixels() - before).max(axis=2) > 30).mean() < 0.005


def test_training_first_gives_the_whole_timeline_which_plays_and_steps(lab):
    plot = lab.show(cloud(100) + FIVE_EPOCHS + "\nview.record(bias=np.nan)\nview")
    expect(plot.root.locator(".featviz-readout")).to_contain_text("epoch 6 of 6 · diverged")
    expect(plot.root.locator(".featviz-diverged")).to_have_count(1)
    plot.area.press(",")
    assert lab.eval("view.epoch") == 5
    lab.do("view.epoch = 1")
    expect(plot.root.locator(".featviz-readout")).to_have_text("epoch 1 of 6 · loss 1")
    plot.button("Play").click()
    expect(plot.button("Follow")).to_have_attribute("aria-pressed", "true")
    assert lab.eval("view.epoch") == 6


def test_a_tight_loop_is_throttled_and_its_last_frame_arrives(lab):
    plot = lab.show(cloud(20))
    lab.run("""
        import time
        sent, start = [], time.monotonic()
        view.observe(sent.append, "_wire_frame")
        for step in range(2000):
            view.record(bias=step / 2000)
        seconds = time.monotonic() - start""")
    expect(plot.root.locator(".featviz-readout")).to_have_text("epoch 2000 of 2000")
    assert lab.eval("len(sent)") <= lab.eval("seconds") * 10 + 2


def test_points_glide_unless_motion_is_reduced_and_selected_ones_leave_trails(lab):
    plot = lab.show(cloud(20))
    lab.do("view.limits = ((-12, 12), (-4, 4)); view.selection = [0]; view.record(bias=6)")
    expect(plot.root).to_contain_text("epoch 1 of 1")
    middle = to_shares(*lab.eval("view.coords[0] - [3, 0], view.limits"))
    with_trail = plot.colours_at(middle + np.array([[0, -0.002], [0, 0], [0, 0.002]])).sum(axis=1).min()
    assert with_trail < plot.colours_at(middle * [1, 0] + [0, 0.01]).sum() - 30

    count_paints = """async area => {
        const slider = area.closest('.featviz').querySelector('input[type=range]'), pictures = new Set();
        slider.value = 1 - slider.value; slider.dispatchEvent(new Event('input'));
        while (area.ariaBusy === 'true') {
            await new Promise(requestAnimationFrame); pictures.add(area.querySelectorAll('canvas')[2].toDataURL()); }
        return pictures.size; }"""
    assert plot.area.evaluate(count_paints) > 1
    lab.page.emulate_media(reduced_motion="reduce")
    assert plot.area.evaluate(count_paints) == 1
    lab.page.emulate_media(reduced_motion="no-preference")


def test_the_dashboard_is_linked_both_ways(lab):
    plot = lab.show(cloud(400) + "\nboard = fv.dashboard(view)\nboard")
    charts = lab.page.locator(".bqplot.figure")
    expect(charts.nth(2).locator("rect.bar").first).to_be_attached()
    lab.do(FIVE_EPOCHS)
    expect(charts.nth(0).locator(".axis").first).to_contain_text("5")

    def drag(chart, start, end):
        chart.scroll_into_view_if_needed()
        box = chart.bounding_box()
        lab.page.mouse.move(box["x"] + box["width"] * start, box["y"] + 100)
        lab.page.mouse.down()
        lab.page.mouse.move(box["x"] + box["width"] * end, box["y"] + 100, steps=4)
        lab.page.mouse.up()

    drag(charts.nth(2), 0.4, 0.7)
    expect(plot.root.get_by_role("status").first).not_to_have_text("Nothing selected")
    margins = np.array(lab.eval("(features[:, 0] * 6 + 5) * (2 * y - 1)"))
    low, high = np.sort(margins[lab.eval("view.selection")])[[0, -1]]
    assert lab.eval("view.selection") == np.flatnonzero((margins >= low) & (margins <= high)).tolist()
    expect(charts.nth(1)).to_contain_text("selection")

    drag(charts.nth(0), 0.48, 0.48)
    expect(plot.root.locator(".featviz-readout")).to_contain_text("epoch 2 of 5")
    plot.drag(blob((0.5, 0.5), 0.2))
    assert lab.eval("board._histogram._chosen.y.sum()") == lab.eval("len(view.selection)")


def test_a_lasso_reaches_a_running_cell_once(lab):
    plot = lab.show(cloud(300))
    places = to_shares(*lab.eval("view.coords, view.limits"))
    wait = "import time\nwhile not len(view.selection):\n    time.sleep(0.02)\n"
    cell = lab.run(wait + "heard, view.selection = view.selection, [1, 2, 3]\nview.record(bias=0.1)" + BUSY, wait=False)
    expected = inside(plot.drag(blob((0.5, 0.5), 0.2)), places)
    expect(plot.root).to_contain_text("epoch 1 of 1")
    plot.expect_selected(3)
    (lab.server.folder / "go on").touch()
    assert lab.eval("heard, view.selection") == [expected, [1, 2, 3]]
    assert lab.outputs(cell) == []
    plot.area.press("Escape")  # by the usual route again, so before the next request
    assert lab.eval("view.selection") == []
