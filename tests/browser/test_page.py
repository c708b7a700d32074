"""The exported page, opened from a file with the network off."""

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from playwright.sync_api import expect
from sklearn.neighbors import KNeighborsClassifier

import featviz_widget as fv

from .cells import HOSTILE
from .plot import blob, inside, to_shares


def trained(random, classes=2, count=400, **options):
    features, weights = random.standard_normal((count, 6)), random.standard_normal((6, classes))
    y = (features @ weights + random.standard_normal((count, classes))).argmax(axis=1)
    view = fv.explore_features(features / 3, weights, 0, y, link="softmax", **options)
    for epoch in (2, 3):
        view.record(features * epoch / 3 + random.normal(0, 0.2, features.shape), loss=1 / epoch)
    return view


def lasso(plot, view):
    expected = inside(plot.drag(blob((0.5, 0.5), 0.2)), to_shares(view.screen_coords, view.limits))
    assert expected
    plot.expect_selected(len(expected))
    assert pd.read_csv(plot.downloaded("Download"))["position"].tolist() == expected


@pytest.mark.parametrize("options", [{}, {"sample": 150}, {"classes": 7, "count": 6000, "mode": "lanes"}], ids=str)
def test_the_page_has_the_timeline_3d_previews_and_lasso(open_page, random, options):
    view = trained(random, display=random.random((options.get("count", 400), 6, 6)), **options)
    plot = open_page(view)
    lasso(plot, view)
    expect(plot.root.locator(".featviz-gallery img").first).to_be_visible()
    plot.root.get_by_role("slider").fill("0")
    expect(plot.root).to_contain_text("epoch 0 of 2")
    view.epoch = 0
    lasso(plot, view)
    plot.button("3D").click()
    view.dims = 3
    lasso(plot, view)


def boundary(random):
    X = random.standard_normal((200, 4))
    return fv.decision_boundary(KNeighborsClassifier().fit(X, X[:, 0] > 0), X, X[:, 0] > 0)


@pytest.mark.parametrize(
    "make", [trained, lambda random: trained(random, 4, dims=3), lambda random: trained(random, 5), boundary]
)
def test_no_control_in_the_page_waits_for_python(open_page, random, make):
    view = make(random)
    view.selection, view.groups, view.color_by = [3], {"few": [1, 2]}, view.outliers()
    plot = open_page(view)
    expect(plot.root.locator("[type=search], [aria-label='Group name']")).to_have_count(0)
    for name in ("Outliers", "Why", "Clusters", "Labels", "Two classes", "Follow", "Rename few", "More like this"):
        expect(plot.root.get_by_role("button", name=name, exact=True)).to_have_count(0)
    chooser = plot.root.get_by_label("Colour by")
    for option in range(chooser.locator("option").count()):
        chooser.select_option(index=option)
        expect(plot.ready().root).not_to_contain_text("kernel")
    plot.area.press("+")
    for button in plot.root.locator("button:enabled:visible").element_handles():
        button.evaluate("button => button.click()")
        expect(plot.root).not_to_contain_text("kernel")
    plot.ready()


def test_users_text_stays_text(open_page, random):
    view = trained(random, class_names=[HOSTILE, "<!--<script>"], display=[f"{HOSTILE} {row}" for row in range(400)])
    view.selection, view.groups = [7], {HOSTILE: [1]}
    plot = open_page(view, title=HOSTILE)
    expect(plot.page.get_by_role("heading", level=1)).to_have_text(HOSTILE)
    expect(plot.root.locator(".featviz-prose")).to_have_text(f"{HOSTILE} 7")
    expect(plot.root.get_by_title(f"Hide {HOSTILE}")).to_be_visible()
    expect(plot.page.locator("img")).to_have_count(0)


def test_previews_and_epochs_can_be_left_out(open_page, random, tmp_path):
    view = trained(random, display=["a secret"] * 400)
    plot = open_page(view, previews=False, epochs=[0, 1])
    assert "secret" not in (tmp_path / "run.html").read_text()
    expect(plot.root).to_contain_text("epoch 1 of 1")
    view.epoch = 1
    lasso(plot, view)


@pytest.mark.parametrize("dims", [2, 3])
def test_the_saved_png_is_the_plot_at_twice_the_size(open_page, random, dims):
    plot = open_page(trained(random, 3, dims=dims))
    shown = plot.pixels()
    area, figure = plot.area.bounding_box(), plot.root.locator(".featviz-figure").bounding_box()
    left, top = (round(2 * (area[side] - figure[side] + 10)) for side in "xy")
    saved = Image.open(plot.downloaded("Save PNG")).convert("RGB")
    cut = saved.crop((left, top, left + 2 * shown.shape[1], top + 2 * shown.shape[0])).reduce(2)
    assert (np.abs(np.asarray(cut) - shown).max(axis=2) > 60).mean() < 0.01
    assert np.asarray(saved)[-60:].min() < 160  # the key
