import numpy as np
from playwright.sync_api import expect

from .cells import cloud
from .plot import Plot, blob, to_shares


def test_a_regressions_points_and_background_share_one_scale(lab):
    plot = lab.show("""
        values = np.linspace(0, 10, 5)
        view = fv.explore_features(np.column_stack([values, [0, 1, 0, 1, 0]]), [1, 0], 0, values, link="identity")
        view""")
    points = to_shares(*lab.eval("view.coords, view.limits"))
    inks, behind = 255 - plot.colours_at(points), 255 - plot.colours_at(points * [1, 0] + [0, 0.5])
    assert np.allclose(behind / behind.sum(axis=1)[:, None], inks / inks.sum(axis=1)[:, None], atol=0.02)
    assert len(np.unique(inks, axis=0)) == 5
    expect(plot.root).to_contain_text("R² 1.000")


def test_a_crowded_picture_ignores_row_order_and_keeps_a_lone_outlier(lab):
    lab.do("""
        features = np.random.default_rng(0).integers(-300, 300, (60_000, 2)) / 100
        features[0] = [6, 0]
        y = (features[:, 0] > 0).astype(int)""")
    pictures = []
    for order in ("np.argsort(y)", "np.argsort(-y)"):
        plot = lab.show(f"view = fv.explore_features(features[{order}] * [1, 2], [1, 0], 0, y[{order}]); view")
        pictures.append(plot.pixels())
    assert (np.abs(pictures[0] - pictures[1]).max(axis=2) > 8).mean() < 1e-3
    lone = to_shares(*lab.eval("view.coords[view.coords[:, 0].argmax()], view.limits"))
    assert plot.colours_at(lone).sum() < plot.colours_at(lone - [0.05, 0]).sum() - 100


def test_it_follows_the_hosts_theme(lab):
    plot = lab.show(cloud(100))
    assert np.median(plot.pixels()) > 200
    try:
        lab.command("apputils:change-theme", theme="JupyterLab Dark")
        expect(plot.root).to_have_attribute("data-theme", "dark")
        lab.page.wait_for_selector("#jupyterlab-splash", state="detached")
        assert np.median(plot.pixels()) < 70
    finally:
        lab.command("apputils:change-theme", theme="JupyterLab Light")
        expect(plot.root).to_have_attribute("data-theme", "light")
        lab.page.wait_for_selector("#jupyterlab-splash", state="detached")


def test_two_displays_of_one_view_agree_and_outlive_each_other(lab):
    first, second = lab.show(cloud(300)), lab.show("view")
    first.drag(blob((0.5, 0.5), 0.2))
    second.expect_selected(lab.eval("len(view.selection)"))
    lab.command("notebook:clear-cell-output")
    expect(lab.page.locator(".featviz")).to_have_count(1)
    lab.do("view.selection = [1, 2]")
    Plot(lab.page.locator(".featviz")).ready().expect_selected(2)


HUNDRED = """
from sklearn.linear_model import LogisticRegression
random = np.random.default_rng(0)
y = np.arange(1000) % 100
X = random.normal(size=(100, 20))[y] + random.normal(size=(1000, 20)) * 0.3
names = [f"request_about_something_{code:02}" for code in range(100)]
view = fv.explore(LogisticRegression().fit(X, y), X, y, class_names=names)
view
"""


def test_of_a_hundred_classes_a_found_one_is_named_and_a_pair_has_the_first_two_colours(lab):
    plot = lab.show(HUNDRED)
    named = plot.root.locator(".featviz-names text")
    unnamed = min(set(range(100)) - {int(name[-2:]) for name in named.all_text_contents()})
    lab.do(f"view.selection = y == {unnamed}")
    expect(named.first).to_contain_text(f"{unnamed:02}")

    before = lab.eval("dict(view.palette)")
    lab.do("view.pair = (14, 26)")
    dots = plot.root.get_by_role("region", name="Legend").locator(".featviz-key .featviz-dot")
    expect(dots.nth(0)).to_have_css("background-color", "rgb(42, 114, 212)")
    expect(dots.nth(1)).to_have_css("background-color", "rgb(238, 127, 27)")
    assert lab.eval("view.palette[14], view.palette[26]") == ["#2a72d4", "#ee7f1b"]
    lab.do("view.mode = 'map'")
    assert lab.eval("dict(view.palette)") == before
