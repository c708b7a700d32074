import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit

import featviz_widget as fv
from tests import state_of


@pytest.fixture
def view(random):
    frame = pd.DataFrame(random.standard_normal((60, 3)), columns=list("abc"), index=np.arange(60) * 10)
    return fv.explore_features(frame, [1, 0, 0], 0, np.where(frame.a > 0.3, "yes", "no"))


def test_groups_are_a_mapping_of_names_to_positions(view):
    view.groups["odd"] = np.arange(60) % 20 == 1
    view.groups["first"] = [0]
    view.groups.rename("odd", "rare")
    assert [(name, rows.tolist()) for name, rows in view.groups.items()] == [("rare", [1, 21, 41]), ("first", [0])]
    del view.groups["rare"]
    assert list(view.groups) == ["first"]


def test_a_bad_change_to_the_groups_loses_nothing(view):
    view.groups = {"a": [1], "b": [2]}
    with pytest.raises(ValueError, match="already a group"):
        view.groups.rename("a", "b")
    with pytest.raises(ValueError, match="holds 60"):
        view.groups = {"a": [3], "c": [60]}
    with pytest.raises(ValueError, match="blank"):
        view.groups[" "] = [1]
    assert {name: rows.tolist() for name, rows in view.groups.items()} == {"a": [1], "b": [2]}


def test_the_selection_as_a_frame(view):
    view.selection = [2, 5]
    frame, logits = view.selected.to_frame(), view.selected.X["a"]
    assert list(frame) == ["position", "index", "label", "prediction", "probability", "x", "y", "probability of yes"]
    assert frame[["position", "index"]].to_numpy().tolist() == [[2, 20], [5, 50]]
    assert frame["label"].tolist() == view.selected.y.tolist()
    assert frame["prediction"].tolist() == np.where(logits > 0, "yes", "no").tolist()
    assert_allclose(frame["probability"], expit(abs(logits)), rtol=1e-6)
    assert_allclose(frame["probability of yes"], expit(logits), rtol=1e-6)
    view.selection = []
    assert view.selected.to_frame().empty


def test_colour_by_a_name_a_column_a_result_or_values(view):
    for name in ("prediction", "error", "confidence", "outliers", "label_issues", "cluster", "b", "label"):
        view.color_by = name
        assert view.color_by == name
    view.color_by = ranking = view.neighbors(3)
    assert_allclose(state_of(view).colours.values, ranking.scores, rtol=1e-6)
    view.color_by = ["x", "y", None] * 20
    assert (state_of(view).colours.names, state_of(view).colours.codes[:3].tolist()) == (["x", "y"], [0, 1, -1])
    for bad, cause in [("size", "Cannot colour by 'size'"), ([1, 2], "color_by has 2")]:
        with pytest.raises(ValueError, match=cause):
            view.color_by = bad
    assert view.color_by == "custom"


def test_analyses_keep_to_the_rows_given(view):
    view.selection = range(20, 40)
    for ranking in (view.outliers(5, within=view.selection), view.label_issues(5, within=view.selection)):
        assert np.isin(ranking.indices, view.selection).all()
    assert (view.clusters(2, within=view.selection).labels >= 0).nonzero()[0].tolist() == view.selection.tolist()
