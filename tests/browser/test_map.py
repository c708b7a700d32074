"""The map in the page: its lasso, its regions, its names and its controls."""

from functools import partial
from itertools import combinations

import numpy as np
import pytest
from playwright.sync_api import expect

import featviz_widget as fv

from .cells import HOSTILE
from .plot import blob, inside, to_shares
from .test_modes import classes

NETWORK = """
import warnings
from sklearn.datasets import load_digits
from sklearn.neural_network import MLPClassifier
digits = load_digits()
X, y = digits.data[:600] / 16, digits.target[:600]
with warnings.catch_warnings(action="ignore"):
    model = MLPClassifier((48, 24), max_iter=60, random_state=0).fit(X, y)
view = fv.explore(model, X, y, display=digits.images[:600], mode="map")
view
"""
# The colour behind each place, before any point or name is drawn over it.
BEHIND = """(canvas, shares) => shares.map(([x, y]) =>
  [...canvas.getContext("2d").getImageData(x * canvas.width, y * canvas.height, 1, 1).data.slice(0, 3)])"""
# Notes every distinct picture of the points from now on.
FILM = """canvas => {
  const seen = window.pictures = new Set();
  (function look() { seen.add(canvas.toDataURL()); if (window.pictures === seen) requestAnimationFrame(look); })();
}"""


def lasso(lab, plot):
    expected = inside(plot.drag(blob((0.5, 0.5), 0.3)), to_shares(*lab.eval("view.coords, view.limits")))
    assert len(expected) > 20
    assert lab.eval("view.selection") == expected
    return expected


def names(plot):
    return plot.ready().root.locator(".featviz-names text")


def overlaps(*locators):
    read = "all => all.map(each => each.getBoundingClientRect()).map(box => [box.left, box.top, box.right, box.bottom])"
    boxes = [np.array(box) for locator in locators for box in locator.evaluate_all(read)]
    return sum((np.maximum(a[:2], b[:2]) < np.minimum(a[2:], b[2:])).all() for a, b in combinations(boxes, 2))


def crowds(random, count, each, **options):
    weights, y = random.standard_normal((16, count)), random.permutation(np.arange(count * each) % count)
    features = weights.T[y] + random.standard_normal((len(y), 16))
    return fv.explore_features(features, weights, 0, y, link="softmax", mode="map", **options)


def test_the_map_is_the_first_mode_and_keeps_the_selection_and_a_lasso_returns_the_rows_inside_it(lab):
    plot = lab.show(classes(10, 800))
    modes = plot.root.get_by_role("group", name="Mode").get_by_role("button")
    expect(modes).to_have_text(["Map", "By class", "Two classes", "Two and the rest"])
    lab.do("view.selection = [1, 2, 3]")
    plot.area.locator("canvas").last.evaluate(FILM)
    modes.first.click()
    expect(modes.first).to_have_attribute("aria-pressed", "true")
    assert set(names(plot).all_text_contents()) == set("0123456789")
    assert set(lab.eval("[text.get_text() for text in view.figure().axes[0].texts]")) == set("0123456789")
    assert lab.page.evaluate("() => { const count = pictures.size; pictures = null; return count; }") > 3
    assert lab.eval("view.mode, view.selection") == ["map", [1, 2, 3]]
    expect(plot.button("3D")).to_have_count(0)
    trust = lab.eval("view.fidelity['trustworthiness']")
    expect(plot.root.locator(".featviz-notes .featviz-tag")).to_have_text("Exact regions")
    plot.root.locator("summary").click()
    expect(plot.root.get_by_text(f"is {trust:.2f}.")).to_be_visible()
    lasso(lab, plot)
    plot.area.press("+")
    lasso(lab, plot)


@pytest.mark.parametrize("count", [2, 3, 7, 12, 40, 200])
def test_no_point_lies_on_another_classes_colour(open_page, count):
    view = crowds(np.random.default_rng(count), count, max(8, 600 // count))
    plot = open_page(view)
    keys = plot.root.locator(".featviz-legend .featviz-keys").first.locator("i")
    inks = np.array(keys.evaluate_all("all => all.map(dot => dot.style.background.match(/\\d+/g).map(Number))"))
    places = to_shares(view.coords, view.limits).tolist()
    behind = np.array(plot.area.locator("canvas").first.evaluate(BEHIND, places))
    # A region is a fifth of its class's ink on white. A border's white line may lighten that, but no hue may change.
    tints, own = 255 - behind, (255 - inks[view.predictions]) / 5
    strength = (tints * own).sum(axis=1) / (own * own).sum(axis=1)
    assert np.abs(tints - own * strength[:, None]).max() < 1.5
    assert strength.min() > 0.5
    assert np.mean(np.abs(tints - own).max(axis=1) < 1.5) > 0.99


def test_names_are_text_and_keep_apart_and_more_appear_on_zooming_in(open_page, random):
    class_names = [HOSTILE, *(f"a kind of bird {number}" for number in range(1, 150))]
    view = crowds(random, 150, 8, class_names=class_names)
    plot = open_page(view)
    before = set(names(plot).all_text_contents())
    assert 10 < len(before) < 150
    assert overlaps(names(plot)) == 0
    for _ in range(3):
        plot.area.press("+")
    assert len(set(names(plot).all_text_contents()) - before) > 5
    assert overlaps(names(plot)) == 0
    assert plot.page.evaluate("() => window.hacked") is None


def test_the_offline_page_steps_through_a_maps_epochs(open_page, random):
    view = crowds(random, 5, 60)
    view.record(random.standard_normal((300, 16)))
    plot = open_page(view)
    plot.root.get_by_role("slider").fill("0")
    view.epoch = 0
    plot.expect_selected(len(inside(plot.drag(blob((0.5, 0.5), 0.3)), to_shares(view.coords, view.limits))))
    expect(plot.button("Regions")).to_have_count(0)


def test_the_chooser_steps_through_the_layers_and_regions_can_be_turned_on_in_any(lab):
    plot = lab.show(NETWORK)
    layers, chooser = lab.eval("view.layers[:-1]"), plot.root.get_by_label("Layer", exact=True)
    expect(chooser.locator("option")).to_have_text([*layers, "last"])
    expect(plot.button("Next layer")).to_be_disabled()
    chosen = lasso(lab, plot)
    for layer in layers[::-1]:
        plot.button("Previous layer").click()
        expect(plot.root.locator("summary")).to_contain_text(f"Layer {layer}")
        assert lab.eval("view.embedding, view.selection") == [layer, chosen]
    expect(plot.button("Previous layer")).to_be_disabled()
    assert lab.eval("view.regions") is False
    assert np.median(plot.pixels()) == 255
    lasso(lab, plot)

    plot.button("Regions").click()
    expect(plot.button("Regions")).to_have_attribute("aria-pressed", "true")
    assert lab.eval("view.regions, (view.predict_at(view.coords) == model.predict(X)).all()") == [True, True]
    assert np.median(plot.pixels()) < 250
    lab.do("view.embedding = None")
    expect(chooser.locator("option:checked")).to_have_text("last")

    plot.button("Thumbnails").click()
    expect(thumbnails := plot.root.locator(".featviz-thumbnails > div")).not_to_have_count(0)
    assert overlaps(names(plot), thumbnails) == 0
    plot.root.evaluate("root => { root.style.width = '900px'; }")
    assert plot.root.locator(".featviz-toolbar").bounding_box()["height"] < 40


def test_a_long_map_shows_its_progress(lab):
    plot = lab.show(classes(10, 40_000))
    plot.root.evaluate("""root => new MutationObserver(() => {
      const bar = root.querySelector(".featviz-pending progress");
      if (bar) window.tasks = [...(window.tasks ?? []), bar.parentElement.textContent];
    }).observe(root, {subtree: true, childList: true, attributes: true})""")
    plot.button("Map").click()
    expect(plot.button("Map")).to_have_attribute("aria-pressed", "true")
    expect(plot.root.locator(".featviz-pending")).to_have_count(0)
    assert "Arranging the map…" in lab.page.evaluate("() => window.tasks")


@pytest.mark.parametrize(
    ("arguments", "modes", "colourings", "tabs"),
    [
        ("", [], ["nothing"], ["Outliers", "Clusters"]),
        ("y, coords=X[:, :2]", [], ["label"], ["Labels", "Outliers", "Clusters"]),
        ("X[:, 0] + 0.5", [], ["target"], ["Labels", "Outliers", "Clusters"]),
        (
            "y, probabilities=np.eye(3)[X[:, :3].argmax(axis=1)] * 0.7 + 0.1",
            ["Map", "Boundary", "By class", "Two classes", "Two and the rest"],
            ["label", "prediction", "error", "confidence"],
            ["Labels", "Outliers", "Clusters"],
        ),
    ],
)
def test_all_that_a_view_with_no_model_offers_works(lab, arguments, modes, colourings, tabs):
    plot = lab.show(f"""
        y = np.arange(240) % 3
        X = np.random.default_rng(0).standard_normal((240, 6)) + 3 * np.eye(6)[y]
        view = fv.explore_embeddings(X, {arguments})
        view""")
    assert (np.median(plot.pixels()) < 255) == bool(modes) == bool(plot.button("Regions").count())
    lasso(lab, plot)
    place = to_shares(*lab.eval("view.coords[0], view.limits"))[0]
    assert ("prediction" in plot.hover(place).text_content()) == bool(modes)
    analyses = plot.open("Overview").locator(".featviz-leads b").all_text_contents()
    assert [name for name in analyses if name in ("Labels", "Outliers", "Clusters")] == tabs
    colour = plot.root.get_by_label("Colour by")
    offered = colour.locator("option").all_text_contents()
    own = ("nothing", "label", "target", "prediction", "error", "confidence")
    assert [name for name in offered if name in own] == colourings
    mode_buttons = plot.root.get_by_role("group", name="Mode").get_by_role("button")
    assert mode_buttons.all_text_contents() == modes
    for act in [
        *(partial(plot.open, name) for name in ("Rows", "Why", *analyses) if name != "Teach"),
        *(partial(colour.select_option, label=name) for name in offered),
        *(button.click for button in mode_buttons.all()),
    ]:
        act()
        expect(plot.ready().root.locator(".featviz-waiting")).to_have_count(0)
        assert plot.root.get_by_role("alert").all_text_contents() == []


def test_of_a_thousand_classes_only_those_that_occur_are_listed(open_page, random):
    weights, y = random.standard_normal((32, 1000)), random.choice(1000, 8, replace=False)[np.arange(86) % 8]
    features = weights.T[np.roll(y, 1)] * (np.arange(86) < 4)[:, None] * 4 + weights.T[y] * 2
    class_names = [f"kind {number}" for number in range(1000)]
    view = fv.explore_features(features, weights, 0, y, link="softmax", class_names=class_names, mode="lanes")
    occurring = [class_names[code] for code in np.union1d(y, (features @ weights).argmax(axis=1))]
    root = open_page(view).root
    lanes = [class_names[code] for code in np.unique(y)]
    expect(root.locator(".featviz-lane")).to_have_text(lanes)
    expect(root.locator(".featviz-keys").first.locator("span")).to_have_text(occurring)
    root.get_by_role("button", name="Show all").click()
    expect(root.locator(".featviz-matrix small")).to_have_text(["", *occurring, *occurring])
    assert [label.get_text() for label in view.figure().axes[0].get_yticklabels()] == lanes
