import numpy as np
from playwright.sync_api import expect

import featviz_widget as fv

from .plot import Plot, blob, inside, to_shares

MODELS = """
from sklearn.datasets import make_moons
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC
X, y = make_moons(120, noise=0.2, random_state=0)
svc, line = SVC(gamma=2).fit(X, y), LogisticRegression().fit(X, y)
"""


def share_right(lab, plot, name, predict):
    """The share of the background's pixels whose hue is the model's own prediction there."""
    shares = np.random.default_rng(0).uniform(0.02, 0.98, (1500, 2))
    red, _, blue = plot.colours_at(shares).T
    (x0, x1), (y0, y1) = lab.eval(f"{name}.limits")
    at = np.column_stack([x0 + shares[:, 0] * (x1 - x0), y1 - shares[:, 1] * (y1 - y0)])
    is_pale = np.minimum(red, blue) > 200
    assert is_pale.mean() > 0.8
    return np.mean((red > blue)[is_pale] == np.array(lab.eval(f"{predict}(np.array({at.tolist()}))"))[is_pale])


def test_a_zoom_sharpens_the_boundary_and_a_lasso_selects_in_both_compared_views(lab):
    left = lab.show(MODELS + "both = fv.compare({'svc': svc, 'line': line}, X, y)\nboth")
    right = Plot(left.root, 1)
    assert share_right(lab, left, "both['svc']", "svc.predict") > 0.995

    path = left.drag(blob((0.45, 0.5), 0.25))
    expected = inside(path, to_shares(*lab.eval("X, both['svc'].limits")))
    right.expect_selected(len(expected))
    assert lab.eval("both['svc'].selection") == lab.eval("both['line'].selection") == expected != []

    # So close to the boundary that the first mesh has only a node or two in view.
    lab.do("""
        from scipy.optimize import brentq
        edge = brentq(lambda up: svc.decision_function([[0.5, up]])[0], -0.3, 0.8)
        both['line'].limits = ((0.498, 0.502), (edge - 0.002, edge + 0.002))""")
    assert share_right(lab, left, "both['svc']", "svc.predict") > 0.995
    before = lab.eval("both['line'].limits")
    left.area.press("-")
    assert lab.eval("both['line'].limits") == lab.eval("both['svc'].limits") != before

    lab.page.get_by_role("button", name="disagree").click()
    right.expect_selected(lab.eval("int((svc.predict(X) != line.predict(X)).sum())"))


def test_a_model_that_raises_after_a_zoom_shows_its_error_and_keeps_the_picture(lab):
    plot = lab.show(f"""{MODELS}
def fussy(at):
    if np.abs(at).max() > 3:
        raise OverflowError("<b>too far</b>")
    return svc.predict(at)
view = fv.decision_boundary(fussy, X, y)
view""")
    lab.do("view.limits = ((-4, 4), (-4, 4))")
    expect(plot.root.get_by_role("alert")).to_contain_text("OverflowError: <b>too far</b>")
    inner, outer = plot.colours_at(to_shares([[-1.2, 1.3], [-3.5, 3.5]], ((-4, 4), (-4, 4))))
    assert inner[2] > inner[0]
    assert outer.tolist() == [255, 255, 255]


def test_the_plane_and_the_row_are_chosen_in_the_page(lab):
    plot = lab.show("""
        from sklearn.datasets import load_iris
        from sklearn.svm import SVC
        X, y = load_iris(return_X_y=True, as_frame=True)
        view = fv.decision_boundary(SVC().fit(X, y), X, y)
        view""")
    expect(plot.root).to_contain_text("The background matches")
    plot.root.get_by_label("Across").select_option("petal length (cm)")
    plot.root.get_by_label("Up", exact=True).select_option("petal width (cm)")
    lab.do("view.selection = [70]")
    plot.button("Slice through row 70").click()
    expect(plot.root).to_contain_text("the values of row 70")
    assert lab.eval("view.plane, view.through") == [["petal length (cm)", "petal width (cm)"], 70]
    before = plot.colours_at((0.03, 0.03)).sum()
    plot.button("Fade").click()
    assert plot.colours_at((0.03, 0.03)).sum() > before


def test_a_failed_change_of_plane_is_reported_until_one_succeeds(lab):
    plot = lab.show("""
        faults = []
        def flaky(at):
            if faults:
                raise faults.pop()
            return at[:, 0] > 0
        view = fv.decision_boundary(flaky, np.random.default_rng(0).standard_normal((40, 3)), resolution=64)
        view""")
    lab.do("faults.append(OSError('not now'))")
    plot.root.get_by_label("Across").select_option("column 2")
    expect(plot.root.get_by_role("alert")).to_contain_text("not now")
    plot.root.get_by_label("Across").select_option("column 1")
    expect(plot.root.locator(".featviz-bottom")).to_contain_text("column 1")
    expect(plot.root.get_by_role("alert")).to_have_count(0)


def test_a_loaded_boundary_goes_to_an_epoch_that_was_recorded_on_another_plane(lab, tmp_path):
    plot = lab.show(f"""
        X = np.random.default_rng(0).standard_normal((40, 3))
        view = fv.decision_boundary(lambda at: at[:, 0] > 0, X, plane=(0, 1), resolution=64)
        view.record()
        view.plane = (2, 0)
        view.record()
        view.save({str(tmp_path / "run.fv")!r})
        loaded = fv.load({str(tmp_path / "run.fv")!r})
        loaded""")
    expect(plot.root.locator(".featviz-bottom")).to_contain_text("column 2")
    plot.root.get_by_label("Go to").select_option("epoch 0")
    expect(plot.root).to_contain_text("epoch 0 of 2")
    expect(plot.root.locator(".featviz-bottom")).to_contain_text("column 0")
    assert lab.eval("loaded.epoch, np.allclose(loaded.coords, X[:, :2])") == [0, True]


MESH = "Mesh of 1,024 × 1,024 cells"


def tag_of(plot):
    return plot.root.locator(".featviz-notes .featviz-tag")


def test_a_boundary_is_tagged_exact_only_while_its_model_draws_the_window(lab, tmp_path):
    plot = lab.show(f"""{MODELS}
import pathlib, time
hold = pathlib.Path({str(tmp_path)!r}, "hold")
def patient(at):
    while hold.exists():
        time.sleep(0.02)
    return svc.predict(at)
view = fv.decision_boundary(patient, X, y)
view""")
    expect(tag_of(plot)).to_have_text("Exact")
    place = plot.area.bounding_box()
    (tmp_path / "hold").touch()
    try:
        plot.area.press("+")
        expect(tag_of(plot)).to_have_text(MESH)
        assert plot.area.bounding_box() == place
    finally:
        (tmp_path / "hold").unlink()
    expect(tag_of(plot)).to_have_text("Exact")
    lab.do("svc.set_params(gamma=9).fit(X, y); view.record(); view.limits = None; view.epoch = 0")
    expect(tag_of(plot)).to_have_text(MESH)
    lab.do("view.epoch = 1")
    expect(tag_of(plot)).to_have_text("Exact")

    lab.do(f"view.save({str(tmp_path / 'run.fv')!r})")
    loaded = lab.show(f"fv.load({str(tmp_path / 'run.fv')!r})")
    expect(tag_of(loaded)).to_have_text(MESH)
    loaded.area.press("+")
    expect(tag_of(loaded.ready())).to_have_text(MESH)


def test_an_exported_boundary_says_how_coarse_it_is_and_rows_keep_their_own_predictions(open_page, random):
    # Far from zero, where float32 would put all the rows in one place; and two rows within one cell of the mesh.
    X = 1e9 + np.vstack([[[0.5003, 0.5], [0.50031, 0.5]], random.random((60, 2))])
    view = fv.decision_boundary(lambda X: np.where(X[:, 0] > 1e9 + 0.500305, "right", "left"), X)
    plot = open_page(view)
    expect(tag_of(plot)).to_have_text(MESH)
    expected = inside(plot.drag(blob((0.5, 0.5), 0.3)), to_shares(X, view.limits))
    plot.expect_selected(len(expected))
    view.limits = ((1e9 + 0.50029, 1e9 + 0.50032), (1e9 + 0.4999, 1e9 + 0.5001))
    plot = open_page(view)
    expect(tag_of(plot)).to_have_text(MESH)
    for row, side in enumerate(["left", "right"]):
        expect(plot.hover(to_shares(X[row], view.limits)[0])).to_contain_text(f"prediction{side}")

    sliced = fv.decision_boundary(lambda X: X[:, 0] > 0.5, random.random((60, 3)), plane=(0, 1), resolution=256)
    expect(tag_of(open_page(sliced))).to_have_text("Slice · mesh of 256 × 256 cells")


def test_the_background_grows_to_hold_a_new_row(lab):
    plot = lab.show(MODELS + "view = fv.decision_boundary(svc, X, y)\nview")
    lab.do("view.add(np.array([[0.1, 0.9], [5, -3]]), [0, 1])")
    expect(plot.button("added")).to_have_text("added2")
    expect(plot.root.locator(".featviz-tag")).to_have_text("Exact")
    assert share_right(lab, plot, "view", "svc.predict") > 0.99
    plot.drag([(0.8, 0.8), (0.996, 0.8), (0.996, 0.994), (0.8, 0.994)])
    assert lab.eval("view.selection") == [121]
