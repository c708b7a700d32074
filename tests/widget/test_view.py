import gc
import subprocess
import sys
import weakref

import numpy as np
import pandas as pd
import polars as pl
import pytest
import traitlets
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import featviz_widget as fv
from tests import state_of

FEATURES = np.array([[-2.0, 1], [3, 0], [-1, 2]])


@pytest.fixture
def view():
    return fv.explore_features(FEATURES, [1, 0], 0.5, [0, 1, 1])


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ([], []),
        (None, []),
        ([2, 0, 2], [0, 2]),
        (np.array([True, False, True]), [0, 2]),
        (pd.Series([False, True, False], index=[7, 8, 9]), [1]),
        (np.where([0, 1, 1]), [1, 2]),
        ({1}, [1]),
        (range(2), [0, 1]),
        (np.uint8(2), [2]),
    ],
)
def test_the_selection_is_sorted_positions_that_can_index_x(view, value, expected):
    view.selection = value
    assert view.selection.tolist() == expected
    assert view.selection.dtype == np.int64
    assert_array_equal(FEATURES[view.selection], view.selected.X)


@pytest.mark.parametrize(
    ("value", "cause"), [([3], "holds 3"), ([-1], "holds -1"), ([0.5], "0.5"), (["a"], "'a'"), ([True], "length 1")]
)
def test_a_bad_selection_names_the_value_and_keeps_the_old_one(view, value, cause):
    view.selection = [1]
    with pytest.raises(ValueError, match=cause):
        view.selection = value
    assert view.selection.tolist() == [1]


def test_observers_hear_each_change_once(view):
    heard = []
    view.observe(lambda change: heard.append(change.new.tolist()), "selection")
    for value in ([0, 1], [1, 0], [1], [], None):
        view.selection = value
    assert heard == [[0, 1], [1], []]


def test_traits_can_be_linked(view):
    other = fv.explore_features(FEATURES, [0, 1])
    traitlets.dlink((other, "selection"), (view, "selection"))
    other.selection = [0, 2]
    assert view.selection.tolist() == [0, 2]


def test_a_frames_rows_are_selected_by_position_even_after_it_is_changed_in_place():
    frame = pd.DataFrame(FEATURES, index=[30, 10, 20])
    view = fv.explore_features(frame, [1, 0], 0, pd.Series(["a", "b", "a"], index=frame.index))
    frame.index, frame.iloc[0, 0] = [1, 2, 3], 99.0
    view.selection = [0]
    selected = view.selected
    assert selected.indices.tolist() == [0]
    assert list(selected.index) == list(selected.X.index) == list(selected.y.index) == [30]
    assert selected.features.tolist() == [[-2, 1]]
    assert selected.predictions.tolist() == ["a"]
    assert_array_equal(selected.coords, view.coords[:1])


@pytest.mark.parametrize("wrap", [np.asfortranarray, np.ndarray.tolist, pd.DataFrame, pl.DataFrame, sparse.csr_matrix])
@pytest.mark.parametrize("rows", [[], [0, 2]])
def test_selected_rows_come_back_in_the_kind_given(view, wrap, rows):
    other = fv.explore_features(wrap(FEATURES), [1, 0], 0.5)
    other.selection = rows
    assert type(other.selected.X) is type(wrap(FEATURES))
    assert np.shape(other.selected.X)[0] == len(rows)
    assert other.selected.y is None
    assert_allclose(other.coords, view.coords)


def test_limits_fit_the_rows_and_the_boundary_until_they_are_set(view):
    (x0, x1), (y0, y1) = fitted = view.limits
    assert ((view.coords > [x0, y0]) & (view.coords < [x1, y1])).all()
    view.limits = [[0, 1], [2, 3]]
    for bad in ([[1, 0], [2, 3]], [[0, np.inf], [2, 3]], [0, 1]):
        with pytest.raises(ValueError, match="limits must"):
            view.limits = bad
    assert view.limits == ((0, 1), (2, 3))
    view.limits = None
    assert view.limits == fitted


@pytest.mark.parametrize("features", [np.ones((4, 3)), np.ones((1, 3)), np.arange(12.0).reshape(4, 3) * [1, 0, 0]])
def test_constant_features_give_finite_axes(features):
    view = fv.explore_features(features, [1, 2, 3])
    assert np.isfinite(view.coords).all()
    assert (np.diff(view.limits) > 0).all()


def test_values_far_from_zero_keep_their_spread(random):
    features = random.standard_normal((50, 3))
    view = fv.explore_features(features, [1, 0, 0], 1.7e9, link="identity")
    assert_allclose(view.coords[:, 0] - 1.7e9, features[:, 0], atol=1e-6)


def test_no_point_lies_on_a_background_that_contradicts_its_logit():
    view = fv.explore_features([[0.0], [1e-60], [-1e-60], [5.0]], [1])
    assert view.predictions.tolist() == view.predict_at(view.coords).tolist() == [0, 1, 0, 1]


def test_close_frees_the_features(random):
    view = fv.explore_features(random.standard_normal((50, 3)), [1, 0, 0])
    features = weakref.ref(state_of(view).model_output.features)
    view.close()
    gc.collect()
    assert features() is None
    with pytest.raises(RuntimeError, match="closed"):
        _ = view.coords


def test_importing_loads_no_framework():
    code = (
        "import sys, featviz_widget; print([m for m in ('keras', 'tensorflow', 'torch', 'bqplot') if m in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
