import numpy as np
import pytest
from playwright.sync_api import expect

from .cells import MOONS, cloud
from .plot import EVERYTHING, blob, inside, to_shares

TRAINED = MOONS + "model.fit(X, y, epochs=8, verbose=0)\nview = fv.explore(model, X, y)\nview"


def shares(lab):
    return to_shares(*lab.eval("view.coords, view.limits"))


def assert_lasso_is_exact(lab, plot, outline):
    expected = inside(plot.drag(outline), shares(lab))
    assert len(expected) > 5
    assert lab.eval("view.selection") == expected
    plot.expect_selected(len(expected))
    return expected


def test_a_lasso_on_the_moons_network_returns_the_rows_inside_it(lab):
    plot = lab.show(TRAINED)
    rows = assert_lasso_is_exact(lab, plot, blob((0.62, 0.5), 0.27))
    assert lab.eval("view.selected.X") == lab.eval(f"X[{rows}]")


def test_the_boundary_is_drawn_where_the_model_changes_its_mind(lab):
    plot = lab.show(TRAINED)
    logits = lab.eval("np.log((p := model.predict(X, verbose=0)[:, 0].astype(float)) / (1 - p))")
    (x0, x1), _ = lab.eval("view.limits")
    assert np.allclose(lab.eval("view.coords[:, 0]"), logits, atol=1e-2)
    top = plot.pixels()[3]  # above every point
    line = top.sum(axis=1)[2:-2].argmin() + 2
    assert abs(line + 0.5 + x0 / (x1 - x0) * len(top)) <= 1
    bluer = top[:, 2] > top[:, 0]
    assert bluer[2 : line - 2].all()
    assert not bluer[line + 3 : -2].any()


def test_rows_keep_the_callers_order_across_classes_and_splits(lab):
    plot = lab.show("""
        features = np.array([[-1, 0], [1, 1], [-1, 2], [1, 3], [-1, 4], [1, 5]])
        view = fv.explore_features(features, [1, 0], 0, [0, 1] * 3, test=[0, 3]); view""")
    (x3, y3), (x4, y4) = shares(lab)[[3, 4]]
    plot.drag([(x3 + 0.02, y3 - 0.03), (x3 + 0.02, y3 + 0.03), (x4 - 0.02, y4 + 0.03), (x4 - 0.02, y4 - 0.03)])
    assert lab.eval("view.selection") == [3, 4]


def test_the_lasso_follows_zoom_pan_and_resize(lab):
    plot = lab.show(cloud(3000))
    lab.do("view.limits = ((-1, 3), (-2, 1))")
    assert_lasso_is_exact(lab, plot, blob((0.4, 0.4), 0.2))
    plot.button("Pan").click()
    (start, end) = plot.drag([(0.5, 0.5), (0.75, 0.5)])
    assert lab.eval("view.limits[0][0]") == pytest.approx(-1 - 4 * (end - start)[0])
    plot.button("Lasso").click()
    wide = plot.area.bounding_box()["width"]
    lab.page.set_viewport_size({"width": 560, "height": 900})
    lab.page.wait_for_function(
        "([area, wide]) => area.clientWidth < wide / 1.5", arg=[plot.area.element_handle(), wide]
    )
    assert_lasso_is_exact(lab, plot, blob((0.5, 0.5), 0.3))
    assert plot.root.locator(".featviz-panel").bounding_box()["y"] > plot.area.bounding_box()["y"] + 400
    plot.button("Reset view").click()
    assert ((shares(lab) > 0) & (shares(lab) < 1)).all()


def test_reset_and_redo_show_only_when_they_can_act_and_move_no_other_button(lab):
    plot = lab.show(cloud(300))
    reset, redo, undo = (plot.button(name) for name in ("Reset view", "Redo", "Undo"))
    place = undo.bounding_box()
    expect(reset.or_(redo)).to_have_count(0)
    lab.do("view.limits = ((-1, 3), (-2, 1)); view.drop([0]); view.undo()")
    expect(reset.or_(redo)).to_have_count(2)
    assert undo.bounding_box() == place
    reset.click()
    redo.click()
    expect(reset.or_(redo)).to_have_count(0)
    assert not lab.eval("bool(view.kept[0])")


def test_lasso_skips_hidden_classes(lab):
    plot = lab.show(cloud(500))
    plot.button("cat").click()
    plot.drag(EVERYTHING)
    assert lab.eval("view.selection") == lab.eval("np.flatnonzero(y == 1)")


def test_shift_adds_alt_subtracts_escape_clears_and_the_notebook_is_untouched(lab):
    plot = lab.show(cloud(2000))
    lab.run("pass")
    cells = lab.sources()
    expected = set(inside(plot.drag(blob((0.4, 0.5), 0.1), "Shift"), shares(lab)))
    expected |= set(inside(plot.drag(blob((0.6, 0.5), 0.1), "Shift"), shares(lab)))
    plot.button("Box").click()
    (left, top), (right, bottom) = plot.drag([(0.3, 0.45), (0.7, 0.55)], "Alt")
    expected -= set(inside([(left, top), (right, top), (right, bottom), (left, bottom)], shares(lab)))
    assert lab.eval("view.selection") == sorted(expected)
    for key in "axddm":
        lab.page.keyboard.press(key)
    lab.page.keyboard.press("Escape")
    assert lab.eval("view.selection") == []
    assert lab.sources() == cells
    assert lab.page.locator(".jp-Cell.jp-mod-multiSelected").count() == 0


def test_hover_describes_a_row_and_a_click_selects_it(lab):
    plot = lab.show("""
        names = ["<img src=x onerror=alert(1)>", "dog"]
        view = fv.explore_features([[-3, 0], [1, 1], [2, -4]], [1, 0], 0, [0, 0, 1], test=[1], class_names=names)
        view""")
    tooltip = plot.hover(shares(lab)[1])
    for text in ("Row 1", "held out", "misclassified", "label<img src=x", "predictiondog", "probability73.1%"):
        expect(tooltip).to_contain_text(text)
    assert plot.root.locator("img[src=x]").count() == 0
    expect(plot.root).to_contain_text("training accuracy 100%held-out accuracy 0%")
    plot.click(shares(lab)[1])
    plot.click(shares(lab)[2], "Shift")
    plot.click((0.3, 0.5))
    assert lab.eval("view.selection") == [1, 2]


def test_a_selection_from_python_dims_the_rest_and_observers_can_rewrite_a_lasso(lab):
    plot = lab.show(cloud(12))
    before = plot.colours_at(shares(lab))
    lab.do("view.selection = [4]")
    plot.expect_selected(1)
    lighter = (plot.colours_at(shares(lab)) - before).sum(axis=1) > 100
    assert np.flatnonzero(~lighter).tolist() == [4]
    lab.do("view.observe(lambda change: setattr(view, 'selection', change.new[:3]), 'selection')")
    plot.drag(EVERYTHING)
    plot.expect_selected(3)


def test_the_wheel_scrolls_the_page_until_the_plot_is_clicked(lab):
    plot = lab.show(cloud(100))
    lab.run("print('\\n' * 90)")
    fitted, top = lab.eval("view.limits"), plot.ready().area.bounding_box()["y"]
    plot.hover((0.5, 0.9))
    lab.page.mouse.wheel(0, 60)
    lab.page.wait_for_function(
        "([a, top]) => a.getBoundingClientRect().y <= top - 59", arg=[plot.area.element_handle(), top]
    )
    assert lab.eval("view.limits") == fitted
    plot.click((0.01, 0.02))
    top = plot.area.bounding_box()["y"]
    lab.page.mouse.wheel(0, -200)
    plot.ready().click((0.01, 0.02))
    assert np.ptp(lab.eval("view.limits[0]")) < np.ptp(fitted[0])
    assert plot.area.bounding_box()["y"] == top


def test_touch_and_pen_at_pixel_ratio_two(own_lab):
    lab = own_lab(pixel_ratio=2, touch=True)
    plot = lab.show(cloud(30))
    device = lab.page.context.new_cdp_session(lab.page)

    def circle(row):
        return plot.ready().to_page(blob(shares(lab)[row], 0.008))

    def touch(kind, *points):
        fingers = [{"x": x, "y": y, "id": finger} for finger, (x, y) in enumerate(points)]
        device.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})

    plot.drag(blob(shares(lab)[3], 0.008))
    assert lab.eval("view.selection") == [3]

    path = circle(5)
    for kind, (x, y) in [("mousePressed", path[0]), *(("mouseMoved", p) for p in path), ("mouseReleased", path[-1])]:
        device.send("Input.dispatchMouseEvent", {"type": kind, "x": x, "y": y, "button": "left", "pointerType": "pen"})
    assert lab.eval("view.selection") == [5]

    path = plot.to_page(EVERYTHING)
    touch("touchStart", path[0])
    for point in path[1:]:
        touch("touchMove", point)
    touch("touchEnd")
    plot.expect_selected(30)

    span = np.ptp(lab.eval("view.limits[0]"))
    touch("touchStart", *plot.to_page([(0.4, 0.5), (0.6, 0.5)]))
    touch("touchMove", *plot.to_page([(0.3, 0.5), (0.7, 0.5)]))
    touch("touchEnd")
    plot.ready().expect_selected(30)
    assert np.ptp(lab.eval("view.limits[0]")) == pytest.approx(span / 2, rel=0.01)


def test_a_million_points_draw_pan_and_lasso(lab):
    plot = lab.show(cloud(1_000_000))
    left, right = plot.colours_at([(0.45, 0.5), (0.55, 0.5)])
    assert left[2] > left[0] + 50
    assert right[0] > right[2] + 50
    plot.drag([(0.5, 0.5), (0.55, 0.5), (0.6, 0.4)], "Control")
    outline = plot.drag(blob((0.6, 0.4), 0.1))
    lab.do(f"""
        from matplotlib.path import Path
        (x0, x1), (y0, y1) = view.limits
        outline = np.array({outline.tolist()}) * [x1 - x0, y0 - y1] + [x0, y1]
        expected = np.flatnonzero(Path(outline).contains_points(view.coords))""")
    assert lab.eval("len(expected)") > 100_000
    assert lab.eval("np.setxor1d(expected, view.selection)") == []


def test_millions_of_selected_rows_all_arrive_in_small_messages(lab):
    count = 4_500_000  # enough for two pieces
    closed = lab.sockets()["closed"]
    lab.show(cloud(count)).drag(EVERYTHING)
    assert lab.eval(f"np.array_equal(view.selection, np.arange({count}))")
    assert lab.sockets()["closed"] == closed
    assert lab.sockets()["largestUp"] < 1_000_000
