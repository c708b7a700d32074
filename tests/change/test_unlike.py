"""New rows that are unlike anything seen."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.datasets import load_breast_cancer, load_digits
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression

import featviz_widget as fv
from tests import state_of

X = np.random.default_rng(0).standard_normal((400, 12))
X[:, -1] *= 0.01
# They differ only in a column that no axis shows, so their own places are those of five old rows.
STRANGE = X[:5] + np.eye(12)[-1]


def marked(view):
    unlike = state_of(view).dataset.unlike
    return [] if unlike is None else np.flatnonzero(unlike).tolist()


def view_of(classes, **options):
    """Of 300 rows, with the five strange ones, five copies and 100 ordinary ones added."""
    weights = np.eye(12)[:, : classes if classes > 2 else 1]
    link = {0: "identity", 2: "sigmoid"}.get(classes, "softmax")
    view = fv.explore_features(X[:300], weights, link=link, **options)
    if options.get("mode") == "pair":
        view.pair = tuple(np.unique(view.predictions[:5])[:2])
    for rows in (STRANGE[:2], np.vstack([STRANGE[2:], X[:5]]), X[300:]):
        view.add(rows)
    return view


@pytest.mark.parametrize(
    ("classes", "mode", "dims", "axis"),
    [(0, "plane", 2, 1), (2, "plane", 2, 1), (5, "pair", 2, 1), (3, "plane", 3, 2), (5, "rest", 3, 2)],
)
def test_a_strange_row_goes_beyond_the_crowd_along_a_free_axis(classes, mode, dims, axis, tmp_path):
    view = view_of(classes, mode=mode, dims=dims)
    view.save(tmp_path / "run.fv")
    assert_allclose(view.coords[305:310], view.coords[:5], atol=1e-4)
    view.record(bias=np.zeros(classes if classes > 2 else 1))  # which draws all the rows afresh
    for each in (fv.load(tmp_path / "run.fv"), view):
        coords = each.coords
        assert marked(each) == [300, 301, 302, 303, 304]
        assert_allclose(coords[300:305, :axis], coords[:5, :axis], atol=1e-4)
        assert np.nanmin(coords[300:305, axis]) > np.nanmax(coords[:300, axis]) + 0.3
        assert any("drawn beyond the others" in text.get_text() for text in each.figure().axes[0].texts)


def test_a_strange_row_goes_to_the_edge_of_its_lane():
    view = view_of(5, mode="lanes")
    heights = view.coords[:, 1] - view.coords[:, 1].round()
    assert heights[300:305].min() > heights[:300].max() + 0.05
    assert_array_equal(view.predict_at(view.coords), view.predictions)


@pytest.mark.parametrize(("classes", "mode", "dims"), [(3, "plane", 2), (5, "rest", 2), (4, "plane", 3)])
def test_with_no_free_axis_a_strange_row_stays_and_the_figure_marks_it(classes, mode, dims):
    view = view_of(classes, mode=mode, dims=dims)
    assert_allclose(view.coords[300:305], view.coords[:5], atol=1e-4)
    figure = view.figure()
    assert "5 new rows unlike anything seen" in [text.get_text() for text in figure.axes[0].texts]
    assert "unlike any" in " ".join(text.get_text() for text in figure.legends[0].get_texts())
    assert 5 in [len(each.get_offsets()) for each in figure.axes[0].collections]


@pytest.mark.parametrize("make", [fv.explore, fv.decision_boundary])
def test_trees_and_boundaries_judge_a_row_by_its_columns(make):
    frame, y = pd.DataFrame(X).add_prefix("x").assign(town=[True, False] * 200), X[:, 0] > 0
    view = make(RandomForestClassifier(5, random_state=0).fit(frame, y), frame[:300], y[:300])
    view.add(pd.concat([frame[:2].assign(x11=1.0), frame[300:]]))
    assert marked(view) == [300, 301]


def test_on_a_map_of_trees_a_strange_row_leaves_the_crowd_whose_leaves_it_shares():
    y = X[:, 0] > 0
    view = fv.explore(RandomForestClassifier(20, random_state=0).fit(X, y), X[:300], y[:300], mode="map")
    view.add(STRANGE)
    gaps = cdist(view.coords[300:], view.coords[:300]).min(axis=1)
    assert marked(view) == [300, 301, 302, 303, 304]
    assert gaps.min() > 0.03 * np.ptp(view.coords[:300], axis=0).max()
    assert_array_equal(view.predict_at(view.coords), view.predictions)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_false_marks_are_rare():
    random = np.random.default_rng(0)
    made = [random.standard_normal((6000, 2)), random.lognormal(size=(6000, 6)), random.random((6000, 6)).round()]
    for rows in (*made, load_digits().data, load_breast_cancer().data):
        rows, half = random.permutation(rows), len(rows) // 2
        view = fv.explore(LogisticRegression(max_iter=5).fit(rows, np.arange(len(rows)) % 2), rows[:half])
        view.add(rows[half:])
        assert len(marked(view)) < 0.01 * half
