"""The main job in one notebook. `make lowest` also runs this on the oldest libraries that we allow, as Colab has."""

from playwright.sync_api import expect

from .cells import cloud
from .plot import blob, inside, to_shares


def test_a_dashboard_is_lassoed_trained_and_clicked(lab):
    plot = lab.show(cloud(300) + "\nfv.dashboard(view)")
    expected = inside(plot.drag(blob((0.5, 0.5), 0.2)), to_shares(*lab.eval("view.coords, view.limits")))
    assert lab.eval("view.selection") == expected != []
    plot.open("Outliers")
    expect(plot.root).to_contain_text("Most unusual first")

    lab.run("for step in range(1, 6):\n    view.record(bias=step, loss=1 / step)")
    expect(plot.root).to_contain_text("epoch 5 of 5")
    chart = lab.page.locator(".bqplot.figure").first
    expect(chart.locator(".axis").first).to_contain_text("5")
    chart.click(position={"x": chart.bounding_box()["width"] * 0.48, "y": 100})
    expect(plot.root).to_contain_text("epoch 2 of 5")


def test_compared_boundaries_are_lassoed_and_zoomed(lab):
    left = lab.show("""
        import pandas as pd
        from sklearn.linear_model import LogisticRegression
        from sklearn.tree import DecisionTreeClassifier
        X = pd.DataFrame(np.random.default_rng(0).standard_normal((100, 2)), columns=["a", "b"])
        y = np.where(X.a > X.b, "over", "under")
        both = fv.compare({"line": LogisticRegression().fit(X, y), "tree": DecisionTreeClassifier().fit(X, y)}, X, y)
        both""")
    expected = inside(left.drag(blob((0.5, 0.5), 0.3)), to_shares(*lab.eval("X.to_numpy(), both['line'].limits")))
    left.expect_selected(len(expected))
    assert lab.eval("both['tree'].selected.index.tolist()") == expected != []
    left.area.press("+")
    expect(left.ready().root.locator(".featviz-notes .featviz-tag").first).to_have_text("Exact")
