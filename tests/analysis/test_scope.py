"""Naming the rows that an analysis is to read, and what its result says that it read."""

from html import escape

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.datasets import load_iris
from sklearn.linear_model import LinearRegression
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import featviz_widget as fv
from tests import state_of

X, Y = load_iris(return_X_y=True)
TEST = np.arange(150) % 3 == 0
SEARCHES = ["outliers", "novelty", "label_issues", "clusters", "weak_spots", "duplicates", "report"]


@pytest.fixture
def view():
    model = make_pipeline(StandardScaler(), MLPClassifier(8, solver="lbfgs", random_state=0))
    return fv.explore(model.fit(X[~TEST], Y[~TEST]), X, Y, test=TEST)


@pytest.mark.parametrize("name", SEARCHES)
def test_within_takes_a_group_or_an_expression_and_leaves_the_selection(view, name):
    mask, search = TEST & (X[:, 0] > 5), getattr(view, name)
    view.selection, view.groups["long"] = [1, 2], mask
    for within, words in (("long", "in the group 'long'"), ("test and x0 > 5", "where test and x0 > 5")):
        found = search(within=within)
        assert found.to_frame().equals(search(within=mask).to_frame())
        assert found.scope == f"{mask.sum()} held-out rows, {words}"
        assert found.scope in repr(found)
        assert escape(found.scope) in found._repr_html_()
    assert view.selection.tolist() == [1, 2]


def test_rows_takes_an_expression_and_leaves_the_selection(view):
    view.selection = [1, 2]
    assert view.explain("x0 > 7").columns == view.explain(X[:, 0] > 7).columns
    assert view.drift("x0 > 7").p_value == view.drift(X[:, 0] > 7).p_value
    view.relabel(0, "x0 > 7")
    view.confirm("x1 > 4")
    view.drop("held out and label == 1")
    assert_array_equal(view.labels, np.where(X[:, 0] > 7, 0, Y))
    assert_array_equal(view.confirmed, np.flatnonzero(X[:, 1] > 4))
    assert_array_equal(~view.kept, TEST & (Y == 1))
    assert view.selection.tolist() == [1, 2]


@pytest.mark.parametrize(
    ("within", "cause"),
    [("odd", "no group 'odd'"), ("test and eror", "Did you mean error"), ("x0 > 99", "nothing matches")],
)
def test_rows_that_cannot_be_found_are_refused_with_the_cause(view, within, cause):
    with pytest.raises(ValueError, match=cause):
        view.outliers(within=within)


def test_a_result_names_its_epoch_and_its_layer_and_keeps_them_in_a_run_file(view, tmp_path):
    assert view.label_issues().scope == "100 training rows"
    view.record()
    view.record()
    view.epoch = 1
    assert view.report().scope == "50 held-out rows, at epoch 1"
    assert view.attribute(3).scope == "row 3, at epoch 2"
    view.epoch, view.embedding = None, view.layers[0]
    assert view.label_issues().scope == f"100 training rows, at epoch 2, in the layer {view.layers[0]!r}"
    assert view.weak_spots().scope == "50 held-out rows, at epoch 2"
    view.clusters(2, within="test")
    view.save(tmp_path / "run.fv")
    scopes = [
        {key: found.result.scope for key, found in state_of(each).findings.items()}
        for each in (view, fv.load(tmp_path / "run.fv"))
    ]
    assert len(scopes[0]) == 3
    assert scopes[0] == scopes[1]


def test_a_result_names_its_sample_and_its_output():
    model = LinearRegression().fit(X[~TEST, :2], X[~TEST, 2:])
    view = fv.explore(model, X[:, :2], X[:, 2:], test=TEST, sample=90, output=1)
    assert view.report().scope == f"30 held-out rows, in a sample of 90 of 150, for the output {view.outputs[1]!r}"


def test_drift_names_the_rows_that_it_tested(view):
    view.add(X[:60] + 3)
    assert "Tested 60 added rows: these rows differ" in repr(view.drift())
    view.selection = [1, 2, 4, 5, 7]
    assert "Tested 5 training rows, from the selection, and none of the 60 added rows" in repr(view.drift())
