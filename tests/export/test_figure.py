import io
from itertools import combinations

import matplotlib as mpl
import nbformat
import numpy as np
import pandas as pd
import pytest
from matplotlib.collections import LineCollection, PathCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.text import Text
from nbclient import NotebookClient
from PIL import Image
from scipy.spatial import KDTree
from sklearn.datasets import load_digits, make_blobs, make_moons
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.svm import SVC, SVR
from sklearn.tree import DecisionTreeClassifier

import featviz_widget as fv
from tests import from_page

# The widget's own, from js/render/palette.ts: six classes, and grey for "another class".
INKS = np.array(
    [list(bytes.fromhex(ink)) for ink in ("2a72d4", "ee7f1b", "12a182", "cf5c9f", "58bdee", "8c4a2f", "8b93a1")]
)
MOONS = make_moons(120, noise=0.15, random_state=0)
HEIGHTS = np.sin(2 * MOONS[0][:, 0]) + MOONS[0][:, 1]


def blobs(classes, rows=120, **settings):
    X, y = make_blobs(rows, 5, centers=classes, cluster_std=4, random_state=0)
    view = fv.explore(LogisticRegression(C=0.01).fit(X[:120], y[:120]), X, y)
    for name, value in settings.items():
        setattr(view, name, value)
    return view


def sliced():
    X, y = make_blobs(120, 4, centers=3, cluster_std=4, random_state=0)
    return fv.decision_boundary(DecisionTreeClassifier(max_depth=3, random_state=0).fit(X, y), X, y, resolution=256)


CLASSIFIERS = {
    "one output": lambda: blobs(2),
    "zoomed": lambda: blobs(2, limits=((-1, 3), (-2, 9))),
    "plane": lambda: blobs(3),
    "lanes": lambda: blobs(6, mode="lanes"),
    "pair": lambda: blobs(6, pair=(4, 1)),
    "rest": lambda: blobs(6, pair=(4, 1), mode="rest"),
    "boundary": lambda: fv.decision_boundary(SVC(gamma=2).fit(*MOONS), *MOONS, resolution=256),
    "slice": sliced,
}
REGRESSORS = {
    "features": lambda: fv.explore(Ridge().fit(MOONS[0], HEIGHTS), MOONS[0], HEIGHTS),
    "boundary": lambda: fv.decision_boundary(SVR().fit(MOONS[0], HEIGHTS), MOONS[0], HEIGHTS, resolution=256),
}
SOLIDS = {
    "one output": lambda: blobs(2, dims=3),
    "plane": lambda: blobs(4, dims=3, camera=(200, -30)),
    "lanes": lambda: blobs(6, dims=3),
    "pair": lambda: blobs(6, dims=3, pair=(4, 1)),
}


def to_pixels(view, places, pixels):
    (x0, x1), (y0, y1) = view.limits
    return (places - [x0, y1]) / [x1 - x0, y0 - y1] * pixels.shape[1::-1]


def clear_background(view, pixels):
    """Colours of a plot area away from points, lines and corner tags, and `predict_at` for each."""
    low, high = np.transpose(view.limits)
    places = low + (high - low) * np.random.default_rng(0).uniform((0.01, 0.09), (0.99, 0.91), (1500, 2))
    at, drawn = to_pixels(view, places, pixels), view.coords[~np.isnan(view.coords[:, 0])]
    clear = KDTree(to_pixels(view, drawn, pixels)).query(at)[0] > 9
    shown = view.predict_at(places)
    if shown.dtype.kind != "f":
        for step in [(-4, -4), (-4, 4), (4, -4), (4, 4)]:
            clear &= view.predict_at(places + (high - low) * step / pixels.shape[1::-1]) == shown
    if view.mode == "lanes":
        clear &= np.abs(places[:, 1] - places[:, 1].round()) < 0.4
    assert clear.sum() > 500
    return pixels[tuple(at[clear].astype(int).T[::-1])], shown[clear]


def classes_of(colours):
    """The class of which each colour is a tint; None for grey."""
    directions = (255 - INKS) / np.linalg.norm(255 - INKS, axis=1, keepdims=True)
    return [None if code == 6 else code for code in ((255 - colours) @ directions.T).argmax(axis=1).tolist()]


def check_classes(view, pixels):
    colours, shown = clear_background(view, pixels)
    assert len(set(shown)) > 1
    assert (colours.min(axis=1) < 250).all()
    assert classes_of(colours) == shown.tolist()


def check_values(view, pixels, tolerance):
    colours, shown = clear_background(view, pixels)
    viridis = 255 * mpl.colormaps["viridis"](0.95 * np.interp(shown, (HEIGHTS.min(), HEIGHTS.max()), (0, 1)))
    assert np.abs(255 + 0.32 * (viridis[:, :3] - 255) - colours).max() < tolerance


def check_points(view, pixels, labels):
    """Each row that no other overlaps is a dot of its label's colour."""
    at = to_pixels(view, view.screen_coords, pixels)
    alone = KDTree(at).query(at, 2)[0][:, 1] > 9
    colours = pixels[tuple(at[alone].astype(int).T[::-1])]
    assert alone.sum() > 20
    assert (colours.min(axis=1) < 170).all()
    assert classes_of(colours) == labels[alone].tolist()


def plot_area(ax):
    figure = ax.figure
    figure.set_dpi(96)
    figure.canvas.draw()
    pixels = np.asarray(figure.canvas.buffer_rgba())[::-1, :, :3].astype(int)
    left, bottom, right, top = ax.bbox.extents.round().astype(int)
    return pixels[bottom:top, left:right][::-1]


def only(ax, kind):
    (collection,) = [each for each in ax.collections if type(each) is kind]
    return collection


def assert_points_are(ax, coords):
    drawn = np.asarray(only(ax, PathCollection).get_offsets())
    assert KDTree(drawn).query(coords)[0].max() < 1e-6
    assert KDTree(coords).query(drawn)[0].max() < 1e-6


def words(figure):
    return [text.get_text() for text in figure.findobj(Text) if text.get_visible()]


def trained(random, epochs=6):
    features, weights = random.standard_normal((80, 4)), random.standard_normal(4)
    view = fv.explore_features(features, -weights, 0.0, features @ weights > 0)
    for share in np.linspace(-1, 1, epochs + 1)[1:]:
        view.record(features, share * weights + 0.1, 0.0)
    return view


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_the_background_is_the_prediction_and_the_points_are_the_coords(name):
    view = CLASSIFIERS[name]()
    (ax,) = view.figure().axes
    assert (ax.get_xlim(), ax.get_ylim()) == view.limits
    check_classes(view, plot_area(ax))
    low, high = np.transpose(view.limits)
    assert_points_are(ax, view.coords[((view.coords >= low) & (view.coords <= high)).all(axis=1)])


@pytest.mark.parametrize("name", REGRESSORS)
def test_a_regressions_background_is_its_prediction_on_the_scale_of_the_colour_bar(name):
    view = REGRESSORS[name]()
    ax, bar = view.figure().axes
    assert bar.get_ylim() == pytest.approx((HEIGHTS.min(), HEIGHTS.max()))
    check_values(view, plot_area(ax), 6)
    assert_points_are(ax, view.coords)


@pytest.mark.parametrize("name", ["one output", "plane", "rest", "boundary"])
def test_the_prediction_changes_across_the_line(name):
    view = CLASSIFIERS[name]()
    lines = np.array(only(view.figure().axes[0], LineCollection).get_segments())
    steps = np.ptp(view.limits, axis=1) * 0.005 * np.array([(1, 1), (1, -1), (-1, 1), (-1, -1)])
    round_each = np.transpose([view.predict_at(lines.mean(axis=1) + step) for step in steps])
    assert all(len(set(shown)) > 1 for shown in round_each)


def test_a_point_has_the_colour_of_its_label():
    view = CLASSIFIERS["boundary"]()
    check_points(view, plot_area(view.figure().axes[0]), MOONS[1])


@pytest.mark.parametrize("name", SOLIDS)
def test_3d_points_are_seen_from_the_views_camera(name):
    view = SOLIDS[name]()
    assert_points_are(view.figure().axes[0], view.screen_coords[~np.isnan(view.coords[:, 0])])


def test_the_3d_boundary_seen_edge_on_parts_the_predictions():
    view = blobs(2, dims=3, camera=(0, 20))
    across = only(view.figure().axes[0], PolyCollection).get_paths()[-1].vertices[:, 0]
    assert np.ptp(across) < 1e-9
    assert ((view.screen_coords[:, 0] > across[0]) == view.predictions).all()


def test_a_zoomed_boundary_asks_the_model_again_or_says_that_it_could_not():
    view = CLASSIFIERS["boundary"]()
    view.record()
    line = np.linspace((0, 1), (0, 0.4), 1000)
    x, y = line[np.argmax(view.predict_at(line) == 1)]
    view.limits = ((x - 0.01, x + 0.01), (y - 0.01, y + 0.01))
    check_classes(view, plot_area(view.figure().axes[0]))
    assert ["Coarse mesh" in words(ax) for ax in view.figure(epochs=[0, 1]).axes] == [True, False]


def test_a_slice_and_a_sample_say_so(random):
    assert any(text.startswith("Slice · background matches") for text in words(sliced().figure()))
    view = fv.explore_features(random.standard_normal((2000, 3)), np.ones(3), sample=100)
    assert "sample: 100 of 2,000 rows" in words(view.figure())


def test_a_strip_draws_each_epoch_as_the_view_does(random):
    view = trained(random)
    axes = view.figure(epochs=3, figsize=(10, 4)).axes
    assert view.epoch == 6
    assert [ax.get_title("left") for ax in axes] == ["epoch 0", "epoch 3", "epoch 6"]
    for view.epoch, ax in zip([0, 3, 6], axes, strict=True):
        assert_points_are(ax, view.coords)
        check_classes(view, plot_area(ax))


def test_a_diverged_epoch_has_no_background(random):
    view = trained(random, 1)
    view.record(weights=np.full(4, np.nan))
    (ax,) = view.figure().axes
    assert "Training diverged" in words(ax)
    assert (plot_area(ax)[50:-3, 3:-3] == 255).all()


def test_thumbnails_in_2d_and_3d_show_their_own_rows_and_do_not_overlap():
    digits = load_digits()
    rows = np.flatnonzero(np.isin(digits.target, [4, 9]))[:150]
    X, y, images = digits.data[rows], digits.target[rows], (digits.images[rows] * 15.9).astype(np.uint8)
    view = fv.explore(LogisticRegression().fit(X, y), X, y, display=images)
    axes = view.figure(thumbnails=True, dims=(2, 3)).axes
    assert (view.dims, view.thumbnails) == (2, False)
    for view.dims, ax in zip([2, 3], axes, strict=True):
        thumbnails = [image for image in ax.images if image.get_array().shape[:2] == (8, 8)]
        assert len(thumbnails) > 12
        for leader, thumbnail in zip(ax.lines, thumbnails, strict=True):
            distance, row = KDTree(view.screen_coords).query(leader.get_xydata()[0])
            assert distance < 1e-6
            assert np.array_equal(thumbnail.get_array()[..., 0], images[row])
        assert not any(a.get_window_extent().overlaps(b.get_window_extent()) for a, b in combinations(thumbnails, 2))


def test_many_rows_are_shaded_and_a_lone_one_stays_visible(random):
    features = np.vstack([random.standard_normal((30_000, 2)), [[9, 9]]])
    view = fv.explore_features(features, [1, 0], 0.0, features[:, 0] > 0)
    figure = view.figure()
    pixels = plot_area(figure.axes[0])
    x, y = to_pixels(view, view.coords[-1], pixels).astype(int)
    assert pixels[y - 1 : y + 2, x - 1 : x + 2].min() < 150
    figure.savefig(file := io.BytesIO(), format="pdf")
    assert file.tell() < 300_000


def test_hidden_classes_are_left_out_and_unselected_rows_are_dimmed():
    view = CLASSIFIERS["boundary"]()
    from_page(view, name="hidden", value=[0])
    view.selection = np.flatnonzero(MOONS[1])[:5]
    (ax,) = view.figure().axes
    assert_points_are(ax, view.coords[MOONS[1] == 1])
    points = only(ax, PathCollection)
    lit = np.asarray(points.get_offsets())[points.get_facecolors()[:, 3] > 0.5]
    assert np.array_equal(np.unique(lit, axis=0), np.unique(view.coords[view.selection], axis=0))


def test_the_legend_names_what_the_colours_mean():
    view = blobs(2, color_by=pd.Series(["north", "south"] * 60, name="site"))
    assert words(view.figure().legends[0])[:4] == ["site north", "site south", "predicted 0", "predicted 1"]


@pytest.mark.parametrize("options", [{"dims": (2, 3)}, {"epochs": [0, 1]}])
def test_users_text_is_not_read_as_mathematics(random, options):
    names = [r"$\oops{$", "_$5 to $10"]
    features = random.standard_normal((40, 3))
    view = fv.explore_features(features, np.ones(3), 0.0, features[:, 0] > 0, class_names=names)
    view.record(features)
    figure = view.figure(**options)
    figure.savefig(io.BytesIO(), format="svg")  # raises if the first name is parsed
    assert words(figure.legends[0])[:2] == names


def test_the_names_of_lanes_and_of_a_colour_bar_are_not_either(random):
    features, names = random.standard_normal((40, 5)), [rf"$\oops{k}$" for k in range(5)]
    view = fv.explore_features(
        features, np.eye(5), np.zeros(5), np.arange(40) % 5, link="softmax", class_names=names, mode="lanes"
    )
    view.color_by = pd.Series(features[:, 0], name=r"$\oops$")
    figure = view.figure()
    figure.savefig(io.BytesIO(), format="svg")
    assert [label.get_text() for label in figure.axes[0].get_yticklabels()] == names
    assert figure.axes[1].get_ylabel() == r"$\oops$"


def test_it_leaves_the_settings_of_matplotlib_alone():
    before = mpl.rcParams.copy()
    png, _ = blobs(2).figure(figsize=(4, 3))._repr_png_()
    assert Image.open(io.BytesIO(png)).size == (800, 600)
    assert mpl.rcParams.copy() == before


def test_a_notebook_shows_it_once_with_or_without_pyplot(tmp_path):
    cells = [
        "import featviz_widget as fv; view = fv.explore_features([[0, 1], [1, 0], [-1, 2]], [1, 0]); view.figure()",
        "import matplotlib.pyplot as plt; view.figure(ax=plt.gca())",
        "view.figure()",
        "figure = view.figure()",
    ]
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell) for cell in cells])
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    pictures = [sum("image/png" in output.get("data", {}) for output in cell.outputs) for cell in notebook.cells]
    assert pictures == [1, 1, 1, 0]


@pytest.mark.parametrize("layout", [None, "constrained"])
def test_it_draws_on_the_callers_axes_and_returns_them(random, layout):
    view, figure = trained(random), Figure(layout=layout)
    mine, given = figure.subfigures(2)[0].subplots(2, 2)
    assert view.figure(epochs=[0, 6], ax=given) is given
    assert_points_are(given[1], view.coords)
    assert not any(ax.has_data() for ax in mine)
    assert not figure.legends


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"epochs": [0, 7]}, "There is no epoch 7"),
        ({"epochs": 0}, "epochs must be"),
        ({"epochs": "all"}, "epochs must be"),
        ({"dims": 4}, "dims must be 2 or 3"),
        ({"dims": []}, "dims must be 2 or 3"),
        ({"thumbnails": True}, "not images"),
        ({"epochs": 2, "ax": Figure().subplots()}, "2 plots"),
        ({"ax": Figure().subplots(), "figsize": (3, 3)}, "not both"),
    ],
)
def test_bad_options_are_named(random, options, message):
    with pytest.raises(ValueError, match=message):
        trained(random).figure(**options)


def test_a_picture_that_would_not_be_exact_is_refused():
    with pytest.raises(ValueError, match="needs 3 dimensions"):
        SOLIDS["plane"]().figure(dims=2)
    with pytest.raises(ValueError, match="no 3D view"):
        sliced().figure(dims=3)
