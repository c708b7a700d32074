"""Classes that the model lacks, from `relabel` and from `add`."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
import torch
from numpy.testing import assert_array_equal
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier

import featviz_widget as fv

X, Y = make_classification(130, 6, n_informative=5, n_redundant=0, n_classes=5, random_state=0)
CASES = [(2, "plane"), (3, "plane"), (5, "lanes"), (5, "pair"), (5, "rest"), (5, "map")]


@pytest.mark.parametrize(("count", "mode"), CASES)
def test_a_row_of_a_new_class_keeps_its_name_and_counts_as_wrong(count, mode, tmp_path):
    model = LogisticRegression().fit(X, y := Y % count)
    view = fv.explore(model, X[:100], y[:100], mode=mode, test=range(50))
    with pytest.raises(ValueError, match="new=True"):
        view.relabel("owl", [1])
    view.relabel("owl", [1, 2, 60, 61], new=True)
    view.add(X[100:], [*y[100:125], *[9] * 5])
    labels = np.array([*y[:125], *[9] * 5], object)
    labels[[1, 2, 60, 61]] = "owl"
    is_right, is_held_out = model.predict(X) == labels, (np.arange(130) < 50) | (np.arange(130) >= 100)
    for _ in range(2):
        view.record()
    view.save(tmp_path / "run.fv")
    for each in (view, fv.load(tmp_path / "run.fv")):
        assert each.labels.tolist() == labels.tolist()
        assert_array_equal(each.predictions, model.predict(X), strict=True)
        assert each.report().accuracy == pytest.approx(is_right[is_held_out].mean())
        assert each.report().classes.tolist() == [*range(count), "owl", 9]
        assert each.query("label == 'owl' and error").tolist() == [1, 2, 60, 61]
        assert np.isnan(each.dynamics.mean_margin[[1, 129]]).all()
        if mode == "lanes":
            assert_array_equal(each.coords[:, 0] > 0, is_right)
    for result in (view.label_issues(), view.outliers(), view.clusters(2), view.weak_spots(), view.explain(range(9))):
        assert result.to_frame() is not None
    view.save_html(tmp_path / "run.html")
    assert (
        "owl" in [text.get_text() for text in view.figure().findobj(lambda each: hasattr(each, "get_text"))]
    ) or mode == "pair"


def test_undo_leaves_no_trace_of_a_new_class_in_the_scores():
    view = fv.explore(LogisticRegression().fit(X, Y), X, Y)
    before = view.report()
    view.relabel("owl", [1], new=True)
    with pytest.raises(ValueError, match="no score for owl"):
        view.pair = 0, "owl"
    view.undo()
    assert_array_equal(view.labels, Y, strict=True)
    assert_array_equal(view.report().confusion, before.confusion)


@pytest.mark.parametrize("held", [np.array, list, pd.Series, pd.Categorical, torch.tensor, pl.Series])
def test_the_other_labels_stay_as_they_were(held):
    view = fv.explore(LogisticRegression().fit(X, Y), X, held(Y))
    view.relabel(7, [0], new=True)
    assert np.asarray(view.labels).tolist() == [7, *Y[1:]]
    view.relabel("owl", [1], new=True)
    expected = [7, "owl", *Y[2:]]
    assert list(view.labels) == (list(map(str, expected)) if held is pl.Series else expected)


def test_a_view_with_no_model_and_no_labels_makes_its_classes():
    view = fv.explore_embeddings(X)
    view.relabel("card", [0, 1])
    view.add(X[:2], ["loan", "card"])
    view.relabel("fee", [2])
    assert view.labels[[0, 1, 2, 3, 130, 131]].tolist() == ["card", "card", "fee", None, "loan", "card"]


def test_a_boundary_a_comparison_and_a_diff_take_a_new_class():
    models = {"line": LogisticRegression().fit(X[:, :2], Y), "near": KNeighborsClassifier().fit(X[:, :2], Y)}
    comparison, diff = fv.compare(models, X[:, :2], Y, resolution=16), fv.diff(*models.values(), X[:, :2], Y)
    for view in (comparison["line"], diff):
        view.relabel("owl", range(10), new=True)
    for view in (comparison["near"], diff, fv.diff(*comparison.views.values())):
        assert view.report().accuracy == pytest.approx(np.sum((models["near"].predict(X[:, :2]) == Y)[10:]) / 130)
    assert (diff.coords[:10] < 0).all()


def test_one_hot_labels_have_no_room_for_a_new_class():
    view = fv.explore(LogisticRegression().fit(X, Y), X, np.eye(5)[Y])
    with pytest.raises(ValueError, match="a column for each class"):
        view.relabel("owl", [1], new=True)
