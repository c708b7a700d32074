import numpy as np
import pytest
from playwright.sync_api import expect

from .cells import cloud
from .plot import blob, inside, to_shares

MODES = {"Boundary": "plane", "By class": "lanes", "Two classes": "pair", "Two and the rest": "rest"}


def classes(count, rows=1500, options=""):
    if count > 4 and "mode" not in options:
        options = f"mode='lanes', {options}"
    return f"""
random = np.random.default_rng(0)
weights, y = random.standard_normal((12, {count})), random.integers(0, {count}, {rows})
features = weights.T[y] * 0.6 + random.standard_normal(({rows}, 12))
logits = features @ weights
view = fv.explore_features(features, weights, 0, y, link="softmax", {options})
view
"""


@pytest.mark.parametrize(
    ("count", "mode"), [(3, "Boundary"), (3, "By class"), (10, "Two classes"), (10, "Two and the rest")]
)
def test_a_lasso_in_each_mode_returns_the_rows_inside_it(lab, count, mode):
    plot = lab.show(classes(count))
    lab.do("view.selection = [1, 2, 3]")
    plot.button(mode).click()
    expect(plot.button(mode)).to_have_attribute("aria-pressed", "true")
    assert lab.eval("view.mode, view.selection") == [MODES[mode], [1, 2, 3]]
    expected = inside(plot.drag(blob((0.5, 0.5), 0.25)), to_shares(*lab.eval("view.coords, view.limits")))
    assert len(expected) > 20
    assert lab.eval("view.selection") == expected


@pytest.mark.parametrize(("count", "mode"), [(3, "plane"), (12, "lanes"), (12, "rest")])
def test_each_region_on_screen_has_the_colour_of_the_class_predicted_there(lab, count, mode):
    plot = lab.show(classes(count, options=f"mode={mode!r}"))
    keys = plot.root.locator(".featviz-legend .featviz-keys").first.get_by_role("button")
    inks = keys.locator("i").evaluate_all("all => all.map(dot => dot.style.background.match(/\\d+/g).map(Number))")
    inks = 255 - np.array([*inks, [0x8B, 0x93, 0xA1]])
    for key in keys.all():
        key.click()
    places = np.random.default_rng(0).random((400, 2)) * 0.98 + 0.01
    (x0, x1), (y0, y1) = lab.eval("view.limits")
    around = [places + step for step in ([0, 0], [0.006, 0], [-0.006, 0], [0, 0.01], [0, -0.01])]
    shown = np.array([lab.eval(f"view.predict_at({(at * [x1 - x0, y0 - y1] + [x0, y1]).tolist()})") for at in around])
    clear = (shown == shown[0]).all(axis=0)
    if mode == "lanes":  # a white line divides them on both sides
        clear &= np.abs((places[:, 1] * count) % 1 - 0.5) < 0.4
    tints = 255 - plot.colours_at(places[clear])
    nearest = (tints @ (inks / np.linalg.norm(inks, axis=1, keepdims=True)).T).argmax(axis=1)
    assert nearest.tolist() == [count if label is None else label for label in shown[0, clear]]
    assert len(set(nearest)) == {"plane": 3, "lanes": 13, "rest": 3}[mode]


def test_3d_needs_no_kernel_and_a_lasso_works_from_any_angle(lab, tmp_path):
    plot = lab.show(cloud(2000))
    flat = plot.pixels()
    lab.run(f"import os, time\nwhile not os.path.exists({str(tmp_path / 'go')!r}): time.sleep(0.02)", wait=False)
    try:
        plot.button("3D").click()
        plot.button("Orbit").click()
        plot.drag([(0.5, 0.5), (0.6, 0.55), (0.75, 0.62)])
        assert plot.pixels().shape != flat.shape
        plot.button("Lasso").click()
        outline = plot.drag(blob((0.52, 0.48), 0.08))
    finally:
        (tmp_path / "go").touch()
    (turn, tilt), coords, bounds = lab.eval("np.radians(view.camera), view.coords, view._session.state.frame.bounds")
    assert turn > 1
    low, high = np.transpose(bounds)
    about_y = [[np.cos(turn), 0, np.sin(turn)], [0, 1, 0], [-np.sin(turn), 0, np.cos(turn)]]
    about_x = [[1, 0, 0], [0, np.cos(tilt), -np.sin(tilt)]]
    seen = (2 * (coords - low) / (high - low) - 1) @ (np.array(about_x) @ about_y).T
    assert np.allclose(seen, lab.eval("view.screen_coords"))
    places = to_shares(seen, lab.eval("view.limits"))
    assert lab.eval("view.selection") == inside(outline, places) != []
    expect(plot.hover(places[places[:, 0].argmax()])).to_contain_text(f"Row {places[:, 0].argmax()}")
    plot.button("Along boundary").click()
    assert lab.eval("view.camera") == [0, 0]


def test_a_large_view_of_many_classes_gets_its_third_axis_for_a_lasso_in_3d(lab):
    plot = lab.show(classes(10, 8000, "mode='rest'"))
    for dims, coords in (("3D", "screen_coords"), ("2D", "coords")):
        plot.button(dims).click()
        expect(plot.button(dims)).to_have_attribute("aria-pressed", "true")
        outline = plot.ready().drag(blob((0.5, 0.5), 0.15))
        assert lab.eval("view.selection") == inside(outline, to_shares(*lab.eval(f"view.{coords}, view.limits"))) != []


def test_a_cell_of_the_confusion_matrix_selects_its_rows_and_opens_its_pair(lab):
    plot = lab.show(classes(5) + "view.record(bias=0)\nview")
    plot.button("3 predicted as 1").click()
    expect(plot.button("Two classes")).to_have_attribute("aria-pressed", "true")
    assert lab.eval("view.pair, view.selection") == [
        [1, 3],
        lab.eval("np.flatnonzero((y == 3) & (logits.argmax(1) == 1))"),
    ]
    plot.root.get_by_role("slider", name="Epoch").press("Home")
    expect(plot.root.get_by_label("Timeline")).to_contain_text("epoch 0 of 1")
    assert lab.eval("view.epoch, view.mode") == [0, "pair"]
    plot.button("Follow").click()
    plot.root.get_by_label("against").select_option("4")
    assert lab.eval("view.pair") == [1, 4]


def test_the_legend_of_a_pair_counts_the_rows_that_are_drawn(lab):
    plot = lab.show("""
        y = np.arange(500) % 5
        logits = 4 * np.eye(5)[y]
        logits[:20:5, 2] = logits[3:200:5, 4] = 9  # four of class 0 are taken for 2, and forty of 3 for 4
        view = fv.explore_features(logits, np.eye(5), 0, y, link="softmax", class_names=list("abcde"), pair=(0, 1))
        view""")
    expect(plot.root.locator(".featviz-key")).to_have_text(["a100", "b100", "c", "third class4", "misclassified4"])
    plot.button("misclassified").click()
    assert lab.eval("view.selection") == [0, 5, 10, 15]


def test_a_thousand_classes_open_small_and_can_be_searched_and_scrolled(lab):
    before = lab.sockets()["down"]
    plot = lab.show(classes(1000, 50_000, "class_names=[f'kind {k}' for k in range(1000)]"))
    assert lab.sockets()["down"] - before < 5e6  # N by K floats would be 200 MB
    expect(plot.root).to_contain_text("Worst confusions")
    plot.root.get_by_label("Find a class").fill("Kind 617")
    expect(plot.root.locator(".featviz-left")).to_contain_text("kind 617")
    assert lab.eval("view.limits[1]") == [-622.5, -611.5]
    plot.click((0.99, 0.5))
    lab.page.mouse.wheel(0, 440)
    expect(plot.root.locator(".featviz-left")).to_contain_text("kind 628")
    expect(plot.root.locator(".featviz-left")).not_to_contain_text("kind 617")


def test_the_output_chooser_changes_the_labels_and_the_plot(lab):
    plot = lab.show("""
        features = np.random.default_rng(0).standard_normal((200, 3))
        view = fv.explore_features(features, np.eye(3), 0, features > 0, class_names=["red", "round", "ripe"])
        view""")
    plot.root.get_by_label("Output").select_option("ripe")
    plot.button("not ripe").click()
    plot.drag([(0.01, 0.01), (0.99, 0.01), (0.99, 0.99), (0.01, 0.99)])
    assert lab.eval("view.output, view.selection") == [2, lab.eval("np.flatnonzero(features[:, 2] > 0)")]
