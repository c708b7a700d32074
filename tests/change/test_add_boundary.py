"""New rows on a decision boundary."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_classification
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier

import featviz_widget as fv
from tests import state_of

X, Y = make_classification(260, 5, n_informative=4, n_redundant=0, n_classes=3, random_state=0)


@pytest.mark.parametrize("plane", [None, (0, 2)])
def test_new_rows_are_hollow_where_the_slice_differs_and_the_tag_counts_them(plane, tmp_path):
    model = DecisionTreeClassifier(max_depth=4, random_state=0).fit(X[:200], Y[:200])
    view = fv.decision_boundary(model, X[:200], Y[:200], plane=plane, resolution=64)
    coords, mesh = view.coords, state_of(view).frame.background
    view.add(X[200:230], Y[200:230])
    view.add(X[230:])
    assert len(view.coords) == 260
    view.add(X[:5])
    own = model.predict(np.vstack([X, X[:5]]))
    differs = view.predict_at(view.coords) != own
    assert differs[200:].any()
    assert state_of(view).frame.background is mesh
    view.save(tmp_path / "run.fv")
    for each in (view, fv.load(tmp_path / "run.fv")):
        assert_array_equal(each.coords[:200], coords)
        assert_allclose(each.coords[260:], coords[:5], rtol=1e-6)
        assert_array_equal(each.predictions, own)
        assert_array_equal(state_of(each).frame.unmatched, differs)
        assert state_of(each).frame.details[0].split()[3] == f"{np.floor(1000 * np.mean(~differs)) / 10:g}%"
    with pytest.raises(ValueError, match="no model to run"):
        each.add(X[:5])

    view.plane, view.through = (1, 3), 250
    assert_array_equal(view.coords[:260], X[:, [1, 3]])
    assert view.predict_at(view.coords[[250]]) == own[250]
    model.fit(X, (Y + 1) % 3)
    with pytest.raises(ValueError, match="record"):
        view.add(X[:5])
    view.record()
    view.add(X[5:9])
    assert_array_equal(view.predictions, model.predict(np.vstack([X, X[:9]])))


def test_a_whole_plane_stays_exact_and_grows_to_hold_the_new_rows():
    model, first = LogisticRegression().fit(X[:, :2], Y), X[:200, :2].round().astype(np.float32).astype(float)
    view = fv.decision_boundary(model, first, Y[:200], resolution=256)
    view.add(new := np.vstack([X[200:, :2], [[40, 1]]]))
    assert_array_equal(view.coords[200:], new)  # though the first rows fitted in float32
    assert (state_of(view).frame.tag.text, view.agreement) == ("Exact", 1)
    assert view.limits[0][1] > 40
    assert len(view.figure().axes) == 1


def test_a_regression_and_a_refitted_clone_take_rows():
    model = LinearRegression().fit(X, X[:, 0] + 0.1 * X[:, 4])
    view = fv.decision_boundary(model, X[:200], plane=(0, 1), resolution=32)
    view.add(X[200:])
    assert_allclose(view.predictions, model.predict(X))
    off = np.abs(view.predict_at(view.coords) - view.predictions) > 0.05 * np.ptp(view.predictions[:200])
    assert view.agreement == pytest.approx(1 - off.mean())

    view = fv.decision_boundary(LogisticRegression(), X[:200], Y[:200], plane=(0, 1), refit=True, resolution=32)
    view.add(X[200:])
    view.record()
    view.add(X[:1])
    clone = LogisticRegression().fit(X[:200, :2], Y[:200])
    assert_array_equal(view.predictions, clone.predict(np.vstack([X, X[:1]])[:, :2]))


def test_a_category_goes_to_its_band_and_a_new_one_has_no_place():
    frame = pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "town": np.array(["Ely", "Bath", "York"])[Y]})
    encoder = make_column_transformer((OneHotEncoder(handle_unknown="ignore"), ["town"]), remainder="passthrough")
    model = make_pipeline(encoder, LogisticRegression()).fit(frame, Y)
    view = fv.decision_boundary(model, frame[:200], Y[:200], plane=("a", "town"), resolution=32)
    view.add(frame[200:][Y[200:] == 2])
    with pytest.warns(UserWarning, match="no place for 1 new row"):
        (row,) = view.add(frame[:1].assign(town="Hull"))
    coords = view.coords
    assert_array_equal(coords[200:].round()[:, 1], [2] * (row - 200) + [np.nan])
    view.record()
    assert_array_equal(view.coords, coords)
    view.plane, view.through = ("a", "b"), row
    assert view.predictions[row] == model.predict(frame[:1].assign(town="Hull"))
