import base64
import io
import subprocess
import sys
import tracemalloc

import matplotlib as mpl
import numpy as np
import pytest
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import RendererAgg
from PIL import Image
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

import featviz_widget as fv
from featviz_widget._io.figures import still_picture

from .test_figure import (
    CLASSIFIERS,
    MOONS,
    REGRESSORS,
    SOLIDS,
    blobs,
    check_classes,
    check_points,
    check_values,
    to_pixels,
    trained,
)


def png_of(view):
    return base64.b64decode(view._repr_mimebundle_()[0]["image/png"])


def pixels_of(png):
    return np.asarray(Image.open(io.BytesIO(png)).convert("RGB")).astype(int)


def plot_area(pixels):
    """The first block of lines that are mostly not white."""
    inked = pixels.min(axis=2) < 250
    rows, columns = (np.flatnonzero(inked.mean(axis=axis) > 0.6) for axis in (1, 0))
    columns = np.split(columns, np.flatnonzero(np.diff(columns) > 5) + 1)[0]  # without a colour bar
    return pixels[rows[0] : rows[-1], columns[0] : columns[-1]]


def peak_memory(view):
    tracemalloc.start()
    try:
        png_of(view)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.fixture
def written(monkeypatch):
    """The text that is drawn."""
    texts, draw = [], RendererAgg.draw_text

    def listen(renderer, context, x, y, text, *others, **options):
        texts.append(text)
        draw(renderer, context, x, y, text, *others, **options)

    monkeypatch.setattr(RendererAgg, "draw_text", listen)
    return texts


def test_the_output_holds_the_widget_as_well():
    assert set(blobs(2)._repr_mimebundle_()[0]) == {
        "application/vnd.jupyter.widget-view+json",
        "image/png",
        "text/plain",
    }


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_the_background_is_the_prediction(name):
    view = CLASSIFIERS[name]()
    check_classes(view, plot_area(pixels_of(png_of(view))))


@pytest.mark.parametrize("name", REGRESSORS)
def test_a_regressions_background_is_its_prediction(name, written):
    view = REGRESSORS[name]()
    check_values(view, plot_area(pixels_of(png_of(view))), 14)  # a PNG this small has 256 colours
    assert "target and prediction" in written


def test_points_are_at_their_coords_in_their_labels_colours(written):
    view = CLASSIFIERS["boundary"]()
    check_points(view, plot_area(pixels_of(png_of(view))), MOONS[1])
    assert not any("sample" in text for text in written)


def test_3d_points_are_seen_from_the_views_camera(monkeypatch):
    X, y = MOONS
    view = fv.explore(LogisticRegression().fit(np.hstack([X, X**2]), y), np.hstack([X, X**2]), y, dims=3)
    boxes, draw = [], Axes.draw  # no frame shows where a 3D plot is
    monkeypatch.setattr(Axes, "draw", lambda ax, renderer: (boxes.append(ax.bbox.extents), draw(ax, renderer)))
    pixels = pixels_of(png_of(view))
    left, bottom, right, top = boxes[0].round().astype(int)
    check_points(view, pixels[400 - top : 400 - bottom, left:right], y)


def test_it_shows_the_epoch_that_the_view_does(random, written):
    view = trained(random)
    view.epoch = 1
    check_classes(view, plot_area(pixels_of(png_of(view))))
    assert "epoch 1" in written


def test_a_boundary_is_shown_whole_since_a_zoom_would_need_the_model():
    view = CLASSIFIERS["boundary"]()
    whole = png_of(view)
    view.limits = ((0, 0.01), (0, 0.01))
    assert png_of(view) == whole


def test_a_large_view_gives_a_labelled_sample_at_a_cost_that_ignores_its_size(random, written):
    features = random.standard_normal((1_000_000, 2), np.float32)
    view = fv.explore_features(features, [1, 0], 0.0, features[:, 0] > 0)
    png = png_of(view)
    assert len(png) < 40_000
    assert "sample: 1,500 of 1,000,000 rows" in written
    assert png_of(view) == png
    small = fv.explore_features(features[:30_000], [1, 0], 0.0, features[:30_000, 0] > 0)
    assert peak_memory(view) - peak_memory(small) < 1_000_000  # less than a byte for each row


def test_a_sample_keeps_a_small_selection(random):
    view = fv.explore_features(np.vstack([random.standard_normal((100_000, 2)), [[9, 9]]]), [1, 0])
    view.selection = [100_000]
    pixels = plot_area(pixels_of(png_of(view)))
    x, y = to_pixels(view, view.coords[-1], pixels).astype(int)
    assert pixels[y, x].min() < 100


@pytest.mark.parametrize("name", SOLIDS)
def test_3d_pictures_are_small_too(name):
    assert len(png_of(SOLIDS[name]())) < 40_000


def test_named_views_stand_side_by_side_and_closed_ones_are_left_out(written):
    models = {"line": LogisticRegression().fit(*MOONS), "gone": SVC().fit(*MOONS), "curve": SVC(gamma=2).fit(*MOONS)}
    views = fv.compare(models, *MOONS, resolution=256).views
    views["gone"].close()
    pixels = pixels_of(
        base64.b64decode(still_picture((name, view._session) for name, view in views.items())["image/png"])
    )
    for name, half in zip(["line", "curve"], np.hsplit(pixels, 2), strict=True):
        check_classes(views[name], plot_area(half))
    assert [text for text in written if text in models] == ["line", "curve"]
    assert still_picture([("gone", views["gone"]._session)]) == {}


def test_a_dashboard_and_a_comparison_carry_pictures_too(random):
    X = random.standard_normal((40, 2))
    models = {"left": lambda X: X[:, 0] > 0, "up": lambda X: X[:, 1] > 0}
    dashboard, comparison = fv.dashboard(fv.explore_features(X, [1, 0])), fv.compare(models, X, X[:, 0] > 0)
    for bundle in (dashboard._repr_mimebundle_()[0], comparison._repr_mimebundle_()[0]):
        assert bundle.keys() > {"image/png", "application/vnd.jupyter.widget-view+json"}


def test_the_live_view_is_shown_before_matplotlib_is_loaded():
    code = """
import sys
from IPython.core.interactiveshell import InteractiveShell
shell, shown = InteractiveShell.instance(), []
shell.display_pub.publish = lambda data, **_: shown.append(("image/png" in data, "matplotlib" in sys.modules))
import featviz_widget as fv
from IPython.display import display
display(fv.explore_features([[0, 1], [1, 0], [-1, 2]], [1, 0]))
assert shown == [(False, False), (True, True)], shown
"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_any_names_can_be_drawn_without_a_warning(random):
    names = ["two\nlines\0" * 99, "猫 \ud800"]
    view = fv.explore_features(random.standard_normal((9, 2)), [1, 0], 0.0, np.arange(9) % 2, class_names=names)
    check_classes(view, plot_area(pixels_of(png_of(view))))


def test_the_users_settings_neither_change_it_nor_are_changed():
    view = blobs(2)
    plain = png_of(view)
    with mpl.rc_context({"text.usetex": True, "figure.facecolor": "black", "font.family": "nonesuch", "font.size": 40}):
        before = mpl.rcParams.copy()
        assert png_of(view) == plain
        assert mpl.rcParams.copy() == before


def test_matplotlib_is_loaded_only_to_draw_and_never_starts_a_backend():
    code = """
import os, sys
os.environ["MPLBACKEND"] = "module://nonesuch"
import featviz_widget as fv
view = fv.explore_features([[0, 1], [1, 0], [-1, 2]], [1, 0], 0.0, [0.5, 1.5, 2.5], link="identity")
assert "matplotlib" not in sys.modules
assert view._repr_mimebundle_()[0]["image/png"]
assert "matplotlib.pyplot" not in sys.modules
assert sys.modules["matplotlib"].get_backend() == "module://nonesuch"
"""
    subprocess.run([sys.executable, "-c", code], check=True)
