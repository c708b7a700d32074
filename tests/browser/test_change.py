"""Two models, views side by side, and rows that arrive."""

import numpy as np
import pytest
from playwright.sync_api import expect

import featviz_widget as fv

from .axe import serious_findings
from .cells import BUSY, cloud
from .plot import EVERYTHING, Plot, blob, inside, to_shares

MODELS = """
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier
X, y = load_digits(return_X_y=True)
before = DecisionTreeClassifier(random_state=0).fit(X[:900], y[:900])
after = LogisticRegression(max_iter=500).fit(X[:300] / 16, y[:300])
after.coef_ /= 16
"""


def test_the_broken_rows_are_lassoed(lab):
    plot = lab.show(MODELS + "X, y = X[900:], y[900:]\nview = fv.diff(before, after, X, y)\nview")
    was, now, y = map(np.array, lab.eval("before.predict(X), after.predict(X), y"))
    broken, fixed = np.flatnonzero((was == y) & (now != y)), np.flatnonzero((was != y) & (now == y))
    for text in (f"broken {len(broken)}", f"fixed {len(fixed)}", f"wrong in both {np.sum((was != y) & (now != y))}"):
        expect(plot.root.locator(".featviz-names")).to_contain_text(text)
    expect(plot.root).to_contain_text(f"{100 * np.mean(was == y):.1f}% to {100 * np.mean(now == y):.1f}%")
    expect(plot.root).to_contain_text("More than chance")
    assert serious_findings(plot) == []

    coords, limits = lab.eval("view.coords, view.limits")
    places, (x0, y0) = to_shares(coords, limits), to_shares([0, 0], limits)[0]
    outline = plot.drag([(x0, y0), (0.999, y0), (0.999, 0.999), (x0, 0.999)])
    assert lab.eval("view.selection") == inside(outline, places)
    assert len(np.setxor1d(broken, lab.eval("view.selection"))) <= 2  # those within a pixel of the line
    row = broken[np.argmax(places[broken, 1])]
    expect(plot.hover(places[row])).to_contain_text(f"before{was[row]}after{now[row]}")

    lab.do(f"view.selection = None; view.relabel({now[row]}, [{row}])")
    expect(plot.root).to_contain_text(f"to {100 * (np.sum(now == y) + 1) / len(y):.1f}%")
    plot.button("fixed").click()
    assert lab.eval("view.selection") == sorted([*fixed, row])


@pytest.mark.parametrize("mode", ["plane", "map"])
def test_rows_arrive_from_a_loop_and_only_they_travel(lab, mode):
    plot = lab.show(cloud(30_000 if mode == "plane" else 1000, f"mode={mode!r}"))
    count, sent = lab.eval("len(y)"), lab.sockets()["down"]
    plot.drag(blob((0.4, 0.5), 0.03))
    selected = lab.eval("view.selection")
    loop = "for batch in np.split(features[:60] * 1.1, 6):\n    view.add(batch, batch[:, 0] < 0, name='new')"
    lab.run(loop + BUSY, wait=False)
    expect(plot.button("added")).to_have_text("added60")
    expect(plot.button("new")).to_contain_text("60")
    expect(plot.root).to_contain_text("held-out accuracy 0%")
    plot.expect_selected(len(selected))
    (lab.server.folder / "go on").touch()
    outline = plot.drag(blob((0.5, 0.5), 0.3))
    assert lab.eval("len(view.coords)") == count + 60
    assert lab.sockets()["down"] - sent < 150_000  # a frame of 30,000 rows is 360 kB
    expected = inside(outline, to_shares(*lab.eval("view.coords, view.limits")))
    assert lab.eval("view.selection") == expected
    assert max(expected) >= count

    lab.do("view.record(bias=0.5); view.add(features[:5]); view.epoch = 0")
    expect(plot.root).to_contain_text("added later are not drawn here")
    plot.drag(EVERYTHING)
    assert lab.eval("view.selection") == list(range(count + 60))


def test_the_page_gives_the_verdict_on_added_rows_and_a_click_selects_a_group(lab):
    plot = lab.show("""
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression
X, y = load_digits(return_X_y=True)
known = np.random.default_rng(0).permutation(np.flatnonzero(y != 9))
model = LogisticRegression(max_iter=500).fit(X[known[:800]] / 16, y[known[:800]])
view = fv.explore(model, X[known[:1250]] / 16, y[known[:1250]], test=range(800, 1250), mode="map")
view""")
    verdict = plot.root.get_by_role("region", name="Drift")
    lab.do("view.add(X[known[1250:]] / 16)")
    expect(verdict).to_have_text("No drift is seen in 367 added rows")
    lab.do("nines = view.add(X[y == 9][:81] / 16)")
    expect(verdict).to_contain_text("Drift in 448 added rows")
    group = lab.eval("next(iter(view.drift().groups.values()))")
    verdict.get_by_role("button").first.click()
    plot.expect_selected(len(group))
    assert lab.eval("view.selection") == group
    assert np.isin(group, lab.eval("nines")).mean() > 0.9


def test_a_reloaded_page_gets_the_rows_that_it_missed(lab):
    plot = lab.show(cloud(200))
    for total in (10, 20):
        lab.do("view.add(features[:10] / 2)")
        expect(plot.button("added")).to_have_text(f"added{total}")
    lab.reload()
    plot = Plot(lab.page.locator(".featviz").first)
    expect(plot.button("added")).to_have_text("added20")
    plot.drag(EVERYTHING)
    assert lab.eval("view.selection") == list(range(220))


def test_views_share_a_toolbar_a_selection_and_a_size(lab):
    first = lab.show(f"""{MODELS}
views = {{mode: fv.explore(after, X, y, mode=mode) for mode in ("map", "lanes", "pair")}}
both = fv.compare(views)
both""")
    plots = [Plot(first.root, number).ready() for number in range(3)]
    boxes = [plot.area.bounding_box() for plot in plots]
    assert np.ptp([[box["y"], box["width"], box["height"]] for box in boxes], axis=0).max() < 1
    expect(first.root.locator(".featviz-toolbar")).to_have_count(1)
    outline = plots[1].drag(blob((0.6, 0.5), 0.25))
    expected = inside(outline, to_shares(*lab.eval("both['lanes'].coords, both['lanes'].limits")))
    assert lab.eval("[view.selection for view in views.values()]") == [expected] * 3 != [[]] * 3
    first.root.get_by_label("Colour by").select_option("error")
    assert lab.eval("[view.color_by for view in views.values()]") == ["error"] * 3
    first.button("Two and the rest").click()
    assert lab.eval("[view.mode for view in views.values()]") == ["map", "rest", "pair"]
    assert serious_findings(first) == []


def test_an_offline_comparison_has_one_selection_and_one_palette(open_page, random):
    X = random.standard_normal((200, 3))
    y = np.where(X[:, 0] > 0, "dog", "cat")
    left = fv.explore_features(X, [1, 0, 0], 0, y == "dog", class_names=["cat", "dog"])
    right = fv.explore_features(X, [-1, 0.5, 0], 0, y == "cat", class_names=["dog", "cat"])
    left.palette = {"cat": "#00c000"}
    first = open_page(fv.compare({"left": left, "right": right}))
    second = Plot(first.root, 1)
    for red, green, blue in (first.colours_at((0.02, 0.02))[0], second.colours_at((0.98, 0.02))[0]):
        assert green > max(red, blue) + 20
    expected = inside(first.drag(blob((0.5, 0.5), 0.3)), to_shares(left.coords, left.limits))
    first.button("right").click()
    first.expect_selected(len(expected))
    first.button("disagree").click()
    first.expect_selected(np.sum((X[:, 0] > 0) != (X[:, 0] - 0.5 * X[:, 1] > 0)))


def test_only_the_colours_of_new_rows_travel(lab):
    plot = lab.show("""
        import pandas as pd
        X = np.random.default_rng(0).standard_normal((100_000, 2))
        about = pd.DataFrame({"age": X[:, 1], "town": np.where(X[:, 0] > 0, "Ely", "York")})
        view = fv.explore_features(X, [1, 0], display=about)
        add = lambda x, age, town: view.add([[x, 0]] * 9, display=pd.DataFrame({"age": [age] * 9, "town": town}))
        view""")
    legend = plot.root.locator(".featviz-legend")
    for number, (choice, title) in enumerate([("X[:, 0]", "your values"), ("'town'", "town"), ("'age'", "age")], 1):
        lab.do(f"view.color_by = {choice}")
        expect(legend).to_contain_text(title)
        sent = lab.sockets()["down"]
        lab.do(f"add({6 + number}, {4 + number / 10}, 'York')")
        expect(plot.button("added")).to_have_text(f"added{9 * number}")
        if title == "town":
            expect(plot.button("York")).to_contain_text(f"{lab.eval('int(sum(X[:, 0] <= 0))') + 18:,}")
        place = to_shares(*lab.eval("view.coords[-1], view.limits"))
        assert lab.sockets()["down"] - sent < 50_000  # all the colours take 100 kB or more
    red, green, blue = plot.colours_at(place)[0]
    assert min(red, green) > blue + 100  # the yellow end of the ramp

    lab.do("view.color_by = 'town'; add(0, 0, 'Bath'); add(0, 0, 'York')")
    expect(plot.button("Bath")).to_have_text("Bath9")
    expect(plot.button("York")).to_contain_text(f"{lab.eval('int(sum(X[:, 0] <= 0))') + 36:,}")


def test_a_new_class_reaches_the_page_and_is_not_taken_for_no_class(lab):
    plot = lab.show("""
        X = np.random.default_rng(0).standard_normal((200, 3))
        X[7] = np.nan
        y = np.where(np.arange(200) < 5, -100, np.nan_to_num(X).argmax(axis=1))
        view = fv.explore_features(X, np.eye(3), y=y, link="softmax")
        view.record(bias=[0, 0, 1e-9])
        view""")
    lab.do("view.relabel('owl', range(10, 14), new=True); view.add(X[20:22], ['yak', 'owl']); view.epoch = 0")
    for name, count in (("owl", 5), ("yak", 1), ("no label", 5), ("misclassified", 4)):
        expect(plot.root.locator(".featviz-legend").get_by_role("button", name=name)).to_have_text(f"{name}{count}")
    lab.do("view.epoch = None")
    expect(plot.root.locator(".featviz-scores").first).to_contain_text(f"accuracy {round(100 * 190 / 194, 1)}%")
