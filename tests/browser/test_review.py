"""A review, and the one undo history, which the kernel keeps; and gestures that had to wait for it."""

import numpy as np
import pytest
from playwright.sync_api import expect
from sklearn import metrics
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

import featviz_widget as fv

from .cells import BUSY
from .plot import EVERYTHING, Plot, blob

FLIPPED = """
import pandas as pd
from sklearn.linear_model import LogisticRegression
random = np.random.default_rng(0)
X = pd.DataFrame(random.standard_normal((600, 3)), columns=["age", "income", "debt"])
y = (X.age > 0).to_numpy().astype(int)
y[np.flatnonzero(X.age.abs() > 0.7)[:30]] ^= 1
test = np.arange(600) % 3 == 0
model = LogisticRegression().fit(X[~test], y[~test])
view = fv.explore(model, X, y, test=test)
view
"""
DECIDED = "np.flatnonzero(view.labels != y), np.flatnonzero(~view.kept), view.confirmed"


def percent(share):
    return f"{round(100 * share + 1e-9, 1):g}%"


def press(plot, *keys):
    for key in keys:
        plot.page.keyboard.press(key)


def reviewing(lab):
    plot = lab.show(FLIPPED)
    rows = lab.eval("view.label_issues(None).indices")
    listed = plot.open("Labels")
    expect(listed.get_by_role("heading")).to_have_text(f"{len(rows)} look wrong")
    listed.get_by_role("button", name="Review", exact=True).click()
    review = plot.root.get_by_role("region", name="Review")
    expect(review).to_contain_text(f"1 of {len(rows)}")
    return plot, review, rows


def test_a_review_survives_a_reload_shows_in_a_second_display_and_is_saved(lab):
    plot, review, rows = reviewing(lab)
    assert not any(row % 3 == 0 for row in rows)
    press(plot, "a", "k", "d", "k", "ArrowRight")
    assert lab.eval(DECIDED) == [[rows[0]], [rows[2]], sorted([rows[1], rows[3]])]

    lab.reload()
    plot = Plot(lab.page.locator(".featviz").first).ready()
    review = plot.root.get_by_role("region", name="Review")
    expect(review).to_contain_text(f"6 of {len(rows)}")
    review.click(position={"x": 2, "y": 40})
    press(plot, "u")
    expect(review).to_contain_text(f"4 of {len(rows)}")
    assert lab.eval("view.confirmed") == [rows[1]]
    lab.do("view.undo()")
    expect(review).to_contain_text(f"3 of {len(rows)}")
    plot.button("Redo").click()
    assert lab.eval(DECIDED) == [[rows[0]], [rows[2]], [rows[1]]]

    for source in ("view", "view.save('run.fv'); view = fv.load('run.fv'); view"):
        other = lab.show(source)
        expect(other.root.get_by_role("region", name="Review")).to_contain_text(f"4 of {len(rows)}")
    other.area.press("u")
    assert lab.eval(DECIDED) == [[rows[0]], [], [rows[1]]]


@pytest.mark.parametrize("busy", [False, True])
def test_the_last_key_decides_a_row_and_undo_stops_at_the_start_of_the_review(lab, busy):
    plot, review, rows = reviewing(lab)
    bulk = [row for row in range(1, 20) if row not in rows]
    press(plot, "Escape")
    lab.do(f"view.drop({bulk})")
    rows = lab.eval("view.label_issues(None).indices")
    expect(plot.root.locator(".featviz-edited")).to_contain_text(f"{len(bulk)} edited")
    expect(plot.root.locator("td button").first).to_have_text(str(rows[0]))
    plot.root.get_by_role("button", name="Review", exact=True).click()
    if busy:
        lab.run(BUSY, wait=False)
        review.focus()
    press(plot, "k", "u", "u")
    expect(review.get_by_role("alert")).to_contain_text("no decision of this review")
    press(plot, "d", "ArrowLeft", "a", "a", "ArrowLeft")
    expect(review.locator(".featviz-reason")).to_contain_text("It is now")
    press(plot, "k")
    for _ in range(10):  # held down
        lab.page.keyboard.down("d")
    lab.page.keyboard.up("d")
    expect(review).to_contain_text(f"4 of {len(rows)}")
    expect(plot.root.locator(".featviz-edited")).to_contain_text(f"{len(bulk) + 2} edited")
    if busy:
        (lab.server.folder / "go on").touch()
    assert lab.eval(DECIDED) == [[rows[0]], sorted([*bulk, rows[2]]), [rows[1]]]
    expect(review).to_contain_text(f"4 of {len(rows)}")


def test_the_keys_work_from_the_plot_and_on_any_layout_or_say_why_not(lab):
    plot, review, rows = reviewing(lab)
    plot.click((0.01, 0.01))
    press(plot, "d")
    plot.area.dispatch_event("keydown", {"key": "л", "code": "KeyK"})
    assert lab.eval(DECIDED) == [[], [rows[0]], [rows[1]]]
    plot.area.dispatch_event("keydown", {"key": "я", "code": "KeyZ", "ctrlKey": True})
    assert lab.eval("view.confirmed") == []
    press(plot, "7")
    expect(review.get_by_role("alert")).to_contain_text("No class has the key 7")
    press(plot, "c", *"owl", "Enter")
    expect(review.get_by_role("alert").first).to_contain_text("There is no class “owl”.")
    press(plot, "Escape")
    expect(review).to_be_focused()


def test_an_undo_that_waited_never_takes_back_an_edit_that_came_before_it_arrived(lab):
    plot, review, rows = reviewing(lab)
    press(plot, "d")
    assert lab.eval(DECIDED)[1] == [rows[0]]
    lab.run(BUSY + "view.drop([0])", wait=False)
    review.press("u")
    (lab.server.folder / "go on").touch()
    expect(plot.root.get_by_role("alert")).to_contain_text("Other edits were made")
    assert lab.eval(DECIDED)[1] == sorted([0, rows[0]])


def test_a_search_that_waited_never_overrules_a_later_lasso_and_a_failed_one_keeps_it(lab):
    plot = lab.show(FLIPPED)
    box = plot.root.get_by_label("Find rows")
    lab.run(BUSY, wait=False)
    box.fill("income > 1")
    box.press("Enter")
    plot.drag(blob((0.5, 0.5), 0.1))
    shown = plot.root.get_by_role("status").first.locator("b").text_content()
    (lab.server.folder / "go on").touch()
    expect(plot.root.locator(".featviz-find .featviz-waiting")).to_have_count(0)
    selected = lab.eval("view.selection")
    assert shown == f"{len(selected)} selected"
    assert selected != lab.eval("np.flatnonzero(X.income > 1)")
    for text, answer in [("income > 99", "None of the 600 rows"), ("test and eror", "eror")]:
        box.fill(text)
        box.press("Enter")
        expect(plot.root.locator(".featviz-find")).to_contain_text(answer)
        assert lab.eval("view.selection") == selected


def test_a_search_that_waited_never_overrules_a_later_lasso_in_a_linked_view(lab):
    first = lab.show(FLIPPED)
    second = lab.show("other = fv.explore(model, X, y, test=test); fv.link(view, other); other")
    lab.run(BUSY, wait=False)
    first.root.get_by_label("Find rows").fill("income > 1")
    first.root.get_by_label("Find rows").press("Enter")
    second.drag(EVERYTHING)
    (lab.server.folder / "go on").touch()
    expect(first.root.locator(".featviz-find .featviz-waiting")).to_have_count(0)
    assert lab.eval("len(view.selection), len(other.selection)") == [600, 600]
    first.expect_selected(600)


def test_every_figure_is_of_the_held_out_rows_and_follows_the_threshold(lab):
    plot = lab.show(FLIPPED)
    y, predicted, test = map(np.array, lab.eval("y, model.predict(X), test"))
    overview = plot.open("Overview")
    counts = metrics.confusion_matrix(y[test], predicted[test]).ravel()
    expect(overview.locator(".featviz-matrix button")).to_have_text([str(count) for count in counts])
    expect(overview).to_contain_text(f"recall {percent(metrics.recall_score(y[test], predicted[test]))}")
    expect(overview).to_contain_text("Of 200 held-out rows.")
    overview.locator(".featviz-matrix button").nth(1).click()
    wrong = np.flatnonzero(test & (y == 0) & (predicted == 1))
    assert lab.eval("view.selection") == wrong.tolist()

    plot.open("Rows").get_by_role("button", name="Drop").click()
    kept = np.setdiff1d(np.flatnonzero(test), wrong)
    scores = plot.root.locator(".featviz-scores").first
    expect(scores).to_contain_text(f"held-out accuracy {percent(np.mean((y == predicted)[kept]))}")
    expect(scores).to_contain_text(f"held-out accuracy as given {percent(np.mean((y == predicted)[test]))}")

    lab.do("view.undo(); view.selection = X.income.to_numpy() > 0")
    why, inside = plot.open("Why"), test & np.array(lab.eval("X.income.to_numpy() > 0"))
    expect(why).to_contain_text(f"Inside {percent(np.mean((y != predicted)[inside]))} wrong")
    plot.root.get_by_role("separator", name="Threshold").press("PageUp")
    predicted = np.array(lab.eval("model.predict_proba(X)[:, 1] > 0.6"))
    expect(why).to_contain_text(f"Inside {percent(np.mean((y != predicted)[inside]))} wrong")


def test_an_offline_page_goes_on_with_a_review_and_its_comparison_shares_edits(open_page):
    X, y = make_classification(90, 2, n_redundant=0, flip_y=0.3, random_state=0)
    models = {"line": LogisticRegression().fit(X, y), "tree": DecisionTreeClassifier(max_depth=2).fit(X, y)}
    plot = open_page(fv.compare(models, X, y))
    wrong = np.flatnonzero(models["line"].predict(X) != y)
    plot.button("Review").click()
    press(plot, "a")
    Plot(plot.root, 1).click((0.01, 0.01))
    press(plot, "d", "k", "a", "u")
    labels, kept = y.copy(), np.arange(90) != wrong[1]
    labels[wrong[0]] ^= 1
    for name, model in models.items():
        scores = plot.root.get_by_role("region", name=name).locator(".featviz-scores")
        expect(scores).to_contain_text(f"accuracy {percent(model.score(X[kept], labels[kept]))}")
    press(plot, "u", "u", "u", "u")
    expect(plot.root.get_by_role("alert")).to_contain_text("no decision of this review")
    expect(scores).to_contain_text(f"accuracy {percent(model.score(X, y))}")


def test_a_narrow_view_shows_the_plot_and_the_review_together(lab):
    plot = lab.show(FLIPPED)
    lab.page.set_viewport_size({"width": 760, "height": 800})
    lab.do("view.selection = range(20)")
    plot.button("Review").click()
    for part in (plot.area, plot.root.locator(".featviz-verdict"), plot.button("Keep")):
        expect(part).to_be_in_viewport(ratio=0.99)
    assert plot.button("Keep").bounding_box()["y"] > plot.area.bounding_box()["y"] + plot.area.bounding_box()["height"]


def test_the_selected_rows_say_their_label_and_what_they_are_taken_for(lab):
    plot = lab.show(FLIPPED)
    lab.do("wrong = model.predict(X) != y; view.selection = np.r_[wrong.argmax(), wrong.argmin()]")
    pairs = lab.eval("np.c_[y, model.predict(X)][view.selection]")
    words = [f"{label}" if label == predicted else f"{label} taken for {predicted}" for label, predicted in pairs]
    expect(plot.root.locator(".featviz-cells td:nth-child(2)")).to_have_text(words)
