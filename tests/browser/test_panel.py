import base64
import io
from itertools import combinations

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from .cells import cloud
from .plot import EVERYTHING, blob, to_shares

IMAGES = """
images = np.zeros(({count}, 28, 28), "uint8")
images[:, 0, :2] = np.column_stack(np.divmod(np.arange({count}), 256))  # each image spells its row
images[:, 9:19, 9:19] = 255
"""


def spelled_rows(images):
    sources = images.evaluate_all("all => all.map(image => image.src)")
    pictures = [np.asarray(Image.open(io.BytesIO(base64.b64decode(source.split(",")[1])))) for source in sources]
    return [int(picture[0, 0, 0]) * 256 + int(picture[0, 1, 0]) for picture in pictures]


@pytest.mark.parametrize("count", [600, 9000], ids=["sent up front", "fetched"])
def test_a_lasso_shows_its_thumbnails_and_a_named_group_reaches_python(lab, count):
    plot = lab.show(IMAGES.format(count=count) + cloud(count, "display=images"))
    plot.drag(blob((0.55, 0.5), 0.15))
    rows = lab.eval("view.selection")
    gallery = plot.root.locator(".featviz-gallery img")
    for page in (rows[:24], rows[24:48]):
        expect(gallery.last).to_have_attribute("alt", f"Row {page[-1]}")
        assert spelled_rows(gallery) == page
        plot.button("Next page").click()

    plot.root.get_by_label("Group name").press_sequentially("<b>odd dd</b>\n")
    expect(plot.button("Delete <b>odd dd</b>")).to_be_visible()
    assert lab.eval("dict(view.groups)") == {"<b>odd dd</b>": rows}
    plot.button("Rename <b>").click()
    expect(plot.root.get_by_label("New name")).to_be_focused()
    plot.root.get_by_label("New name").fill("core")
    plot.root.get_by_label("New name").press("Enter")
    plot.button("Clear").click()
    plot.root.get_by_title("Select core").click()
    assert lab.eval("view.selection") == lab.eval("view.groups['core']") == rows
    plot.button("Delete core").click()
    assert lab.eval("len(view.groups)") == 0
    expect(plot.button("Delete core")).to_have_count(0)
    plot.button("Undo").click()
    assert lab.eval("dict(view.groups)") == {"core": rows}


def test_border_thumbnails_do_not_overlap_and_follow_the_zoom(lab):
    plot = lab.show(IMAGES.format(count=900) + cloud(900, "display=images"))
    plot.button("Thumbnails").click()
    shown = []
    for limits in ("None", "((0.5, 3), (-1, 1))"):
        lab.do(f"view.limits = {limits}")
        thumbnails = plot.ready().area.locator("img")
        boxes = [image.bounding_box() for image in thumbnails.all()]
        assert len(boxes) > 10
        assert all(abs(a["x"] - b["x"]) >= 32 or abs(a["y"] - b["y"]) >= 32 for a, b in combinations(boxes, 2))
        shown.append(set(spelled_rows(thumbnails)))
        places = to_shares(*lab.eval("view.coords, view.limits"))[list(shown[-1])]
        assert ((places >= 0) & (places <= 1)).all()
    assert shown[0] != shown[1]


def test_each_result_in_the_panel_is_pythons_and_a_click_selects_it(lab):
    plot = lab.show(cloud(400))
    lab.do("view.relabel(0, np.flatnonzero(features[:, 0] > 2)[:3])")
    tab = plot.root.locator(".featviz-tab:visible")
    for name, call in [("Outliers", "outliers"), ("Labels", "label_issues")]:
        plot.open(name)
        tab.get_by_role("button", name="Select row").first.click()
        assert lab.eval("view.selection") == lab.eval(f"view.{call}(1).indices")

    plot.root.get_by_role("tab", name="Labels").click()
    tab.get_by_role("button", name="In selection").click()
    plot.button("List more").click()
    plot.drag(blob((0.6, 0.5), 0.15))  # the list follows
    expected = lab.eval("np.sort(view.label_issues(24, within=view.selection).indices)")
    tab.get_by_role("button", name="Select these").click()
    assert lab.eval("view.selection") == expected

    plot.open("Clusters")
    tab.get_by_label("Number of clusters").fill("5")
    tab.get_by_label("Number of clusters").press("Enter")
    tab.get_by_role("button", name="Cluster 4").click()
    assert lab.eval("view.selection") == lab.eval("np.flatnonzero(view.clusters(5).labels == 4)")

    lab.do("view.selection = features[:, 2] > 0.7")
    plot.open("Why")
    expect(tab.locator(".featviz-trait").first).to_contain_text("column 2")
    expected = lab.eval("view.explain().rows_like(2)")
    tab.locator(".featviz-trait").first.click()
    plot.expect_selected(len(expected))

    lab.do("view.selection = [7]")
    plot.open("Rows")
    plot.button("More like this").click()
    tab.get_by_role("button", name="Select these").click()
    assert lab.eval("view.selection") == lab.eval("np.sort(view.neighbors(7, 24).indices)")


def test_a_failure_in_the_kernel_shows_in_the_panel(lab):
    plot = lab.show(cloud(50))
    plot.drag(EVERYTHING)
    plot.open("Why")
    expect(plot.root.get_by_role("alert")).to_contain_text("Every row is selected")


def test_colouring_changes_the_points_and_keeps_selection_and_zoom(lab):
    plot = lab.show(cloud(10))
    lab.do("view.limits = ((-8, 8), (-4, 4)); view.selection = range(10); view.color_by = np.arange(10) < 5")
    expect(plot.root.get_by_title("Select True")).to_be_visible()
    colours = plot.colours_at(to_shares(*lab.eval("view.coords, view.limits")))
    assert (colours[:, 0] > colours[:, 1]).tolist() == [True] * 5 + [False] * 5
    plot.root.get_by_label("Colour by").select_option("outliers")
    expect(plot.root.get_by_label("Legend")).to_contain_text("outlier score")
    assert lab.eval("view.color_by, view.limits, len(view.selection)") == ["outliers", [[-8, 8], [-4, 4]], 10]


def test_text_rows_stay_text(lab):
    text = "<img src=x onerror=alert(1)></script>"
    plot = lab.show(cloud(3, f"display=[{text!r}, 'b', 'c']"))
    place = to_shares(*lab.eval("view.coords[0], view.limits"))[0]
    expect(plot.hover(place)).to_contain_text(text)
    plot.click(place)
    expect(plot.root.locator(".featviz-prose")).to_have_text(text)
    assert plot.root.locator("img").count() == 0


def test_flat_square_rows_are_offered_as_pictures(lab):
    plot = lab.show("view = fv.explore_features(np.random.default_rng(0).random((50, 784)), np.ones(784), -392)\nview")
    plot.button("show each row as 28 × 28 pixels").click()
    expect(plot.button("Pictures")).to_have_count(0)
    lab.do("view.selection = [4, 7]")
    expect(plot.root.get_by_role("img", name="Row 7")).to_be_visible()


def test_the_heading_lines_up_with_the_row_numbers_and_a_long_row_says_that_it_goes_on(lab):
    lab.do("import pandas as pd")
    table = "display=pd.DataFrame(np.ones((30, {}))).add_prefix('c')"
    left_of_text = """cell => {
        const range = new Range();
        range.selectNodeContents(cell);
        return range.getBoundingClientRect().x; }"""
    short = lab.show(cloud(30, table.format(1)))
    lab.do("view.selection = [1, 2]")
    cells = short.open("Rows").locator(".featviz-cells tr > :first-child")
    expect(cells).to_have_count(3)
    assert cells.first.evaluate(left_of_text) == pytest.approx(cells.last.evaluate(left_of_text), abs=0.5)
    lab.do("view.selection = [1]")
    expect(short.root.get_by_role("region", name="Row 1 in full")).to_contain_text("c0")
    expect(short.ready().root.get_by_text("Scroll for more")).to_have_count(0)

    long = lab.show(cloud(30, table.format(60)))
    lab.do("view.selection = [1]")
    cue = long.root.get_by_text("Scroll for more")
    expect(cue).to_be_in_viewport()
    whole = long.root.get_by_role("region", name="Row 1 in full")
    whole.press("End")
    expect(whole.get_by_text("c59")).to_be_in_viewport()
    expect(cue).to_have_count(0)


def test_an_open_analysis_is_asked_again_only_after_a_change_that_it_reads(lab):
    plot = lab.show(cloud(400))
    tab = plot.open("Outliers")
    expect(tab).to_contain_text("Of 400 rows")
    lab.do(
        "commands, apply = [], view._session.apply\n"
        "view._session.apply = lambda command, *given: commands.append(command) or apply(command, *given)"
    )
    lab.do("view.confirm([1])")
    lab.do("view.drop([2])")
    expect(tab).to_contain_text("Of 399 rows")
    assert lab.eval("[getattr(each, '__name__', '') for each in commands].count('analyse')") == 1
