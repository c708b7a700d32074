"""From a fault to its fix, in the page: a row in full, the review, edits, undo, the search box and the threshold."""

import base64
import io

import numpy as np
import pandas as pd
from PIL import Image
from playwright.sync_api import expect

import featviz_widget as fv

from .axe import serious_findings
from .cells import BUSY, cloud
from .plot import EVERYTHING, Plot, blob, inside, to_shares

TABLE = """
import pandas as pd
from sklearn.linear_model import LogisticRegression
random = np.random.default_rng(0)
X = pd.DataFrame(random.standard_normal((400, 15)), columns=[f"c{k}" for k in range(15)])
y = X.to_numpy()[:, :3].argmax(axis=1)
y[:30] = (y[:30] + 1) % 3
view = fv.explore(LogisticRegression().fit(X, y), X, y)
view
"""


def press(plot, *keys):
    for key in keys:
        plot.page.keyboard.press(key)


def expect_accuracy(plot, accuracy):
    expect(plot.root.locator(".featviz-scores").first).to_have_text(
        f"accuracy {round(100 * accuracy + 1e-9, 1):g}% (may be training rows)"
    )


def test_labels_are_reviewed_by_keyboard_even_while_a_cell_runs_and_survive_a_reload(lab):
    plot = lab.show(TABLE)
    rows, likelier, y = lab.eval("(found := view.label_issues(400)).indices, found.likelier, y")
    listed = plot.open("Labels")
    plot.button("List more").click()
    expect(listed.get_by_role("heading")).to_have_text("Most doubtful first")
    listed.get_by_role("button", name="Review", exact=True).click()
    review = plot.root.get_by_role("region", name="Review")
    expect(review.locator(".featviz-verdict")).to_have_text(f"{y[rows[0]]} → {likelier[0]}")
    expect(review).to_contain_text("c14")  # beyond the preview's columns
    plot.button("What the model used").click()
    strongest = lab.eval(f"view.attribute({rows[0]}).to_frame().name[0]")
    expect(review.locator(".featviz-bars bdi").first).to_have_text(strongest)
    assert serious_findings(plot) == []
    plot.button("What the model used").click()

    other = (y[rows[3]] + 1) % 3
    press(plot, "a", "k", "d", str(other), "a", "u", "c", str(other), "Enter", "u")
    expected = np.array(y)
    expected[[rows[0], rows[3]]] = likelier[0], other
    assert lab.eval("view.labels, np.flatnonzero(~view.kept)") == [expected.tolist(), [rows[2]]]
    lab.do("view.undo(); view.redo()")  # the last edit that still stands, not the page's undoing of another
    assert lab.eval("len(view.edits)") == 3

    lab.run(BUSY, wait=False)
    review.focus()
    press(plot, *"a" * 30)
    expected[rows[4:34]] = likelier[4:34]
    expect(review).to_contain_text("A preview, until the kernel is free")
    expect(plot.root.locator(".featviz-edited")).to_contain_text("33 editedwaiting for the kernel")
    (lab.server.folder / "go on").touch()
    assert lab.eval("view.labels") == expected.tolist()
    expect(plot.root).not_to_contain_text("kernel")
    accuracy = lab.eval("np.mean((view.labels == view.predictions)[view.kept])")
    expect_accuracy(plot, accuracy)
    review.evaluate("""review => { for (let k = 0; k < 200; k++)
        review.dispatchEvent(new KeyboardEvent('keydown', {key: 'ArrowRight'})); }""")
    expect(review).to_contain_text(f"235 of {len(rows)}")

    press(plot, "Escape")
    box = plot.root.get_by_label("Find rows")
    box.fill("c3 > 1 and label == 2")
    box.press("Enter")
    found = lab.eval("np.flatnonzero((X.c3 > 1) & (view.labels == 2))")
    plot.expect_selected(len(found))
    assert lab.eval("view.selection") == found
    box.fill("c99 > 1")
    box.press("Enter")
    expect(plot.root.get_by_role("alert")).to_contain_text("c99")

    lab.reload()
    plot = Plot(lab.page.locator(".featviz").first).ready()
    expect_accuracy(plot, accuracy)
    expect(plot.button("dropped")).to_have_text("dropped1")
    plot.drag(EVERYTHING)
    assert rows[2] not in lab.eval("view.selection")


def test_the_review_is_of_the_rows_that_look_wrong_and_remembers_what_was_kept(lab):
    plot = lab.show("""
        import pandas as pd
        from sklearn.ensemble import HistGradientBoostingClassifier
        X = pd.DataFrame({"age": np.random.default_rng(0).uniform(20, 70, 400)}, [f"C{k:03}" for k in range(400)])
        y = (X.age > 45).to_numpy() ^ (np.arange(400) < 5)
        view = fv.explore(HistGradientBoostingClassifier(max_iter=10).fit(X, y), X, y); view""")
    rows, count = lab.eval("(found := view.label_issues()).indices, (found.scores > 0.5).sum()")
    listed = plot.open("Labels")
    expect(listed.get_by_role("heading")).to_have_text(f"{count} look wrong")
    listed.get_by_role("button", name="Review").click()
    review = plot.root.get_by_role("region", name="Review")
    expect(review).to_contain_text(f"indexC{rows[0]:03}")
    plot.button("What the model used").click()
    expect(review).to_contain_text("Estimated by sampled Shapley values")
    expect(review).to_contain_text(f"1 of {count}")
    press(plot, "k", "k", "u", *["ArrowRight"] * (count - 2))
    is_learnt = lab.eval(f"(view.predictions == y)[{rows[count - 1]}]")
    reason = "Rows like it have another label." if is_learnt else "The model takes it for another class."
    expect(review.locator(".featviz-reason")).to_have_text(reason)
    press(plot, "ArrowRight")
    expect(review).to_contain_text("That was the last row.")
    press(plot, "Escape")
    expect(listed.get_by_role("heading")).to_have_text(f"{count - 1} look wrong")
    expect(listed.locator("td button").first).to_have_text(str(rows[1]))
    plot.button("List again").click()
    expect(listed.locator("td button").first).to_have_text(str(rows[0]))


def test_the_overview_leads_to_rules_copies_and_ranges(lab):
    plot = lab.show("""
        import pandas as pd
        from sklearn.compose import make_column_transformer
        from sklearn.linear_model import LogisticRegression
        from sklearn.pipeline import make_pipeline
        random = np.random.default_rng(0)
        X = pd.DataFrame({"x": random.standard_normal(1500), "age": random.uniform(20, 70, 1500)})
        X["seen"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 300, 1500), "D")
        X.iloc[9] = X.iloc[4]
        y = ((X.x > 0) ^ (X.age > 62)).astype(int)
        model = make_pipeline(make_column_transformer(("passthrough", ["x", "age"])), LogisticRegression())
        view = fv.explore(model.fit(X, y), X, y, test=np.arange(1500) % 2 == 1)
        view""")
    rule, rows = lab.eval("(found := view.weak_spots()).rules[0], found.rows(0)")
    plot.open("Weak spots").get_by_role("button", name=rule).click()
    assert lab.eval("view.selection") == rows
    pair = plot.open("Duplicates").locator(".featviz-pair").first
    for text in ("exact", "across the split", "Row 4", "Row 9"):
        expect(pair).to_contain_text(text)

    lab.do("view.selection = X.seen.between('2024-03-01', '2024-03-20').to_numpy()")
    why = plot.open("Why")
    expect(why.locator(".featviz-trait")).to_have_text(["seen2024-03-01 to 2024-03-20: 100% inside, 0% outside"])
    lab.do("view.selection = range(100, 160)")
    expect(why).to_contain_text("Nothing stands out")


def test_a_lasso_is_relabelled_at_once_and_the_threshold_is_dragged(lab):
    plot = lab.show(cloud(100_000))
    plot.drag(blob((0.6, 0.5), 0.05))
    rows, before, sent = lab.eval("view.selection"), plot.colours_at((0.6, 0.5))[0], lab.sockets()["down"]
    plot.root.get_by_label("Relabel as").press_sequentially("cat\n")
    assert lab.eval("np.flatnonzero(view.labels != y)") == rows
    after = plot.colours_at((0.6, 0.5))[0]
    assert (before[0] > before[2], after[0] > after[2]) == (True, False)
    assert lab.sockets()["down"] - sent < 100_000  # less than a byte a row
    plot.area.press("Control+z")
    assert lab.eval("len(view.edits), view.selection") == [0, rows]
    plot.area.press("Control+z")
    plot.expect_selected(0)

    grip = plot.root.get_by_role("separator", name="Threshold")
    lab.run(BUSY, wait=False)
    grip.hover()
    lab.page.mouse.down()
    lab.page.mouse.move(*plot.to_page((0.6, 0)), steps=3)
    lab.page.mouse.up()
    expect(plot.root.locator(".featviz-notes .featviz-tag")).to_contain_text("not the model's own")
    shown = plot.root.locator(".featviz-matrix button").all_text_contents()
    (lab.server.folder / "go on").touch()
    threshold, confusion = lab.eval("view.threshold, np.bincount(2 * y + view.predictions, minlength=4)")
    assert threshold == float(grip.text_content()) > 0.7
    assert shown == [f"{count:,}" if count else "" for count in confusion]
    expect(plot.root).to_contain_text(f"recall {round(100 * confusion[3] / sum(confusion[2:]), 1):g}%")
    left, right = plot.colours_at([(0.58, 0.01), (0.62, 0.01)])
    assert (left[0] > left[2], right[0] > right[2]) == (False, True)
    plot.button("Back to the model's threshold").click()
    assert lab.eval("view.threshold") is None


def test_a_click_opens_the_picture_at_its_own_size_and_all_of_the_text(lab):
    for display in ("pictures", "['word ' * 200 + 'end'] * 5"):
        plot = lab.show(
            "pictures = np.random.default_rng(0).integers(0, 256, (5, 200, 300, 3), 'uint8')"
            + cloud(5, f"display={display}")
        )
        plot.click(to_shares(*lab.eval("view.coords[3], view.limits"))[0])
        whole = plot.root.get_by_role("region", name="Row 3 in full")
        if display != "pictures":
            expect(whole).to_contain_text("word " * 200 + "end")
            continue
        plot.button("Show at 300 × 200").click()
        assert whole.locator("img").bounding_box()["width"] == 300
        picture = Image.open(io.BytesIO(base64.b64decode(whole.locator("img").get_attribute("src").split(",")[1])))
        assert np.asarray(picture)[7].tolist() == lab.eval("pictures[3, 7]")


def test_the_offline_page_makes_edits_and_saves_them_as_text(open_page, random):
    names = ["=1+1", 'a "b",\nc', "حرف"]
    features, y = random.standard_normal((60, 3)), np.arange(60) % 3
    view = fv.explore_features(features, np.eye(3), 0, y, link="softmax", class_names=names)
    view.drop([59])
    plot = open_page(view)
    wrong = np.flatnonzero((y != view.predictions) & view.kept)
    plot.button("Review").click()
    press(plot, "a", "d", "a", "Control+z", "Escape")
    lassoed = inside(plot.drag(blob((0.5, 0.5), 0.2)), to_shares(view.coords[:59], view.limits))
    lassoed = [row for row in lassoed if row != wrong[1]]
    plot.root.get_by_label("Relabel as").press_sequentially("=1+1\n")
    plot.button("Undo").click()
    plot.area.press("Control+Shift+z")

    view.relabel(view.predictions[wrong[0]], [wrong[0]])
    view.drop([wrong[1]])
    view.relabel(0, lassoed)
    expect_accuracy(plot, np.mean((view.labels == view.predictions)[view.kept]))
    saved, expected = pd.read_csv(plot.downloaded("Save edits")).iloc[:, :4], view.edits
    texts = dict(enumerate(["'=1+1", *names[1:]]))
    assert saved.to_dict("list") == expected.assign(was=expected.was.map(texts), now=expected.now.map(texts)).to_dict(
        "list"
    )

    plot.root.get_by_role("tab", name="Rows").press("ArrowLeft")
    expect(plot.root.get_by_role("tab", name="Overview", selected=True)).to_be_focused()
    for scheme, width in (("light", 1280), ("dark", 480)):
        plot.page.emulate_media(color_scheme=scheme)
        plot.page.set_viewport_size({"width": width, "height": 900})
        expect(plot.root).to_have_attribute("data-theme", scheme)
        assert serious_findings(plot.ready()) == []
        assert plot.root.evaluate("root => root.scrollWidth <= root.clientWidth")
