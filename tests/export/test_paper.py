"""Figures at a journal's column size, in the user's style, and animations."""

from itertools import combinations

import matplotlib as mpl
import numpy as np
import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from sklearn.datasets import load_digits
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.neural_network import MLPClassifier

import featviz_widget as fv

X, Y = (each[:300] for each in load_digits(return_X_y=True))


def view_of(kind):
    y = {"two": Y % 2, "three": Y % 3}.get(kind, Y)
    model = (LinearRegression() if kind == "values" else LogisticRegression()).fit(X[:200], y[:200])
    if kind == "diff":
        return fv.diff(LogisticRegression().fit(X[:40], y[:40]), model, X, y)
    return fv.explore(model, X, y, test=range(200, 300), mode=kind if kind in ("map", "lanes") else None)


@pytest.mark.parametrize("kind", ["two", "three", "lanes", "map", "values", "diff"])
def test_at_a_columns_size_the_plot_has_most_of_the_height_and_nothing_overlaps(kind):
    with mpl.rc_context({"font.family": "serif", "font.size": 8}):
        figure = view_of(kind).figure(figsize=(3.3, 2.5), title="Digits")
        figure.canvas.draw()
    ax = figure.axes[0]
    assert ax.get_position().height >= 0.6
    texts = [each for each in figure.findobj(Text) if each.get_text() and each.get_visible() and each not in ax.texts]
    assert {each.get_fontfamily()[0] for each in texts} == {"serif"}
    assert {each.get_fontsize() for each in texts} == {8}
    boxes = [ax.bbox, *(each.get_window_extent().padded(-1) for each in texts)]
    assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))
    assert all(figure.bbox.contains(*box.min) and figure.bbox.contains(*box.max) for box in boxes)


def test_in_the_callers_axes_the_legend_lies_under_the_plot():
    ax = Figure((3.3, 2.5), layout="constrained").add_subplot()
    view_of("two").figure(ax=ax)
    ax.figure.draw_without_rendering()
    assert 0 <= ax.get_legend().get_window_extent().y0 < ax.get_legend().get_window_extent().y1 < ax.bbox.y0
    assert ax.get_position().height >= 0.6


def test_the_palette_markers_and_legend_are_the_users(tmp_path):
    view = view_of("three")
    view.palette = {1: "teal"}
    for palette, cause in (({7: "red"}, "no class 7"), ({1: "rouge"}, "not a colour")):
        with pytest.raises(ValueError, match=cause):
            view.palette = palette
    view.save(tmp_path / "run.fv")
    assert fv.load(tmp_path / "run.fv").palette == {0: "#2a72d4", 1: "#008080", 2: "#12a182"}
    figure = view.figure(legend=False, markers=True)
    points = max(figure.axes[0].collections, key=lambda each: len(each.get_offsets()))
    is_teal = np.isclose(points.get_facecolors()[:, :3], mpl.colors.to_rgb("teal"), atol=0.01).all(axis=1)
    assert is_teal.sum() == (Y % 3 == 1).sum()
    assert_array_equal([len(path.vertices) == 4 for path in points.get_paths()], is_teal)  # triangles
    assert not figure.legends


def test_a_diff_names_and_counts_its_quadrants():
    view = view_of("diff")
    written = {text.get_text() for text in view.figure().axes[0].texts}
    assert {f"{name} {len(view.groups[name])}" for name in ("fixed", "broken")} < written


def test_earlier_epochs_can_be_seen_in_any_mode_and_saved_as_an_animation(tmp_path):
    model, scores = MLPClassifier(16, random_state=0).partial_fit(X, Y, classes=range(10)), []
    view, tight = fv.explore(model, X, Y), fv.explore(model, X, Y, history_bytes=60_000)
    for _ in range(3):
        scores.append(np.log(model.predict_proba(X)))
        model.partial_fit(X, Y)
        view.record(), tight.record()
    for view.mode in ("map", "rest"):
        for view.epoch in range(3):
            assert_array_equal(view.predictions, scores[view.epoch].argmax(axis=1))
    assert_allclose(view.coords[:, 0], np.diff(scores[2][:, view.pair])[:, 0], atol=1e-4)
    view.save_animation(tmp_path / "run.gif")
    with Image.open(tmp_path / "run.gif") as animation:
        assert animation.n_frames == 4
    tight.mode = "rest"
    with pytest.warns(UserWarning, match="Only 1 epoch can be drawn in rest mode"):
        tight.figure(epochs=4)


def test_flat_square_images_can_be_shown_as_pictures():
    view = view_of("two")
    view.thumbnails, view.selection = True, [3]
    assert_array_equal(view.selected.display, X[[3]].reshape(1, 8, 8))
