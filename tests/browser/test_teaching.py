"""From no labels to a classifier, in the page."""

from pathlib import Path

import numpy as np
from playwright.sync_api import expect
from scipy.stats import binomtest

import featviz_widget as fv

from ..teaching.heaps import TOPICS, encode, heap
from .plot import Plot

TEXTS, TRUTH = heap()
HEAP = (Path(__file__).parent.parent / "teaching" / "heaps.py").read_text()
VIEW = f"""{HEAP}
texts, truth = heap()
view = fv.explore_embeddings(encode(texts), display=texts, encoder=encode)
view"""


def click_topic(plot, name):
    box = plot.ready().root.locator("[data-topic]").get_by_text(name).bounding_box()
    plot.page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)


def shown_row(plot):
    return int(plot.root.locator(".featviz-review .featviz-whole b").first.inner_text().split()[1])


def type_class(plot, name):
    plot.page.keyboard.press("c")
    plot.page.keyboard.type(name)
    plot.page.keyboard.press("Enter")


def test_a_topic_becomes_a_class_and_classes_merge(lab):
    plot = lab.show(VIEW)
    click_topic(plot, TOPICS["card"])
    plot.expect_selected((TRUTH == "card").sum())
    plot.button("Label as").click()
    expect(plot.root.get_by_role("button", name="edited")).to_be_visible()
    click_topic(plot, TOPICS["fee"])
    field = plot.root.get_by_label("Relabel as")
    field.fill("card")
    field.press("Enter")
    expect(plot.root.get_by_role("alert")).to_contain_text("Enter again makes a new class")
    field.press("Enter")
    count = np.isin(TRUTH, ["card", "fee"]).sum()
    expect(plot.open("Overview")).to_contain_text(f"{count} labelled in 2 classes · {400 - count} left")
    assert lab.eval("list(view.labels)") == [{"card": TOPICS["card"], "fee": "card"}.get(each) for each in TRUTH]

    plot.open("Classes").get_by_role("button", name="Rename card").click()
    plot.root.get_by_label("New name").fill(TOPICS["card"])
    plot.button("Merge").click()
    expect(plot.open("Overview")).to_contain_text(f"{count} labelled in 1 class ")
    plot.button("Undo").click()
    expect(plot.open("Overview")).to_contain_text("in 2 classes")


def test_find_offers_meaning_and_a_selection_joins_a_group(lab):
    plot = lab.show(VIEW)
    lab.do("view.groups['kept'] = [0]")
    find = plot.root.get_by_label("Find rows")
    find.fill("euro stolen")
    find.press("Enter")
    plot.root.get_by_role("tabpanel", name="Similar").get_by_role("button", name="Select these").click()
    nearest = np.argsort(-(encode(TEXTS) @ encode(["euro stolen"])[0]))[:24]
    plot.button("Add the selection to kept").click()
    assert lab.eval("view.groups['kept']") == sorted({0, *nearest.tolist()})


def test_the_loop_goes_by_keyboard_through_a_reload_and_an_audit_gives_the_accuracy(own_lab):
    lab = own_lab()
    plot = lab.show(VIEW)
    plot.root.locator(".featviz-leads").get_by_text("Teach", exact=True).click()
    review, asked = plot.root.get_by_role("region", name="Review"), []
    for place in range(20):
        expect(review).to_contain_text(f"{place + 1} of 20")
        asked.append(shown_row(plot))
        if place < 8:
            type_class(plot, TRUTH[asked[-1]])
        else:
            lab.page.keyboard.press("s")
    expect(review).to_contain_text("Is this")
    assert (row := shown_row(plot)) not in asked
    lab.page.keyboard.press("a")
    expect(review).to_contain_text("9 labelled in 4 classes")
    assert lab.eval(f"view.labels[{row}]") == TRUTH[row]
    expect(plot.root).not_to_contain_text("accuracy 1")

    lab.reload()
    plot = Plot(lab.page.locator(".featviz").first).ready()
    review = plot.root.get_by_role("region", name="Review")
    expect(review).to_contain_text("2 of 20")
    plot.button("Done").click()
    plot.root.locator(".featviz-leads").get_by_text("Audit", exact=True).click()
    for place in range(5):
        expect(review).to_contain_text(f"{place + 1} of 50")
        expect(review).not_to_contain_text("guess")
        truth = TRUTH[shown_row(plot)]
        type_class(plot, truth if place else "pin" if truth == "fee" else "fee")
    low, high = binomtest(4, 5).proportion_ci(method="wilson")
    scores = plot.root.locator(".featviz-panel > .featviz-scores")
    expect(scores).to_contain_text(f"accuracy 80% ({100 * low:.0f}–{high:.0%}, from 5 rows)")
    assert lab.eval("view.report().accuracy") == 0.8


def test_an_offline_page_names_topics_unless_it_has_no_previews(open_page, tmp_path):
    view = fv.explore_embeddings(encode(TEXTS), display=TEXTS)
    plot = open_page(view)
    click_topic(plot, TOPICS["pin"])
    plot.expect_selected((TRUTH == "pin").sum())
    plot.button("Topics").click()
    expect(plot.root.locator("[data-topic]")).to_have_count(0)
    view.color_by = "topic"
    view.save_html(tmp_path / "bare.html", previews=False)
    assert "stolen" not in (tmp_path / "bare.html").read_text()


def test_teach_adds_a_round_only_when_it_has_something_to_learn(lab):
    plot = lab.show(VIEW)
    lab.do("view.relabel(truth[:20], np.arange(20))")
    for _ in range(2):
        plot.button("Teach").click()
        plot.button("Done").click()
    assert lab.eval("view.epochs") == [0, 1]
