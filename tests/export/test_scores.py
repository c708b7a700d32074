"""A figure says which rows, epoch and layer its scores are of."""

import base64
import io

import numpy as np
import pytest
from PIL import Image
from sklearn.datasets import make_classification
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.tree import DecisionTreeClassifier

import featviz_widget as fv

X, Y = make_classification(300, 6, flip_y=0.3, random_state=0)
TEST = np.arange(300) >= 200
MODEL = LogisticRegression().fit(X[~TEST], Y[~TEST])


def percent(model, rows, y=Y):
    return f"{round(100 * model.score(X[rows], y[rows]), 1):g}%"


def scores(view, **options):
    return " ".join(view.figure(**options).axes[0].get_title("right").split())


@pytest.mark.parametrize("make", [fv.explore, fv.decision_boundary])
def test_the_score_as_given_stands_beside_that_of_edited_held_out_rows(make, tmp_path):
    view, given = make(MODEL, X, Y, test=TEST), percent(MODEL, TEST)
    assert scores(view) == f"train accuracy {percent(MODEL, ~TEST)} test accuracy {given}"
    view.drop([0, 1])
    assert "as given" not in scores(view)
    wrong = np.flatnonzero(TEST & (MODEL.predict(X) != Y))
    view.relabel(1 - Y[wrong[:9]], wrong[:9])
    view.drop(wrong[9:12])
    view.save(tmp_path / "run.fv")
    both = f"test accuracy {percent(MODEL, TEST & view.kept, view.labels)} test accuracy as given {given}"
    assert scores(view).endswith(both)
    assert scores(fv.load(tmp_path / "run.fv"), figsize=(3, 3)) == both
    view.undo(), view.undo()
    assert "as given" not in scores(view)


def test_a_regression_has_its_score_as_given():
    y = X[:, 0] + Y
    view = fv.explore(model := LinearRegression().fit(X[~TEST], y[~TEST]), X, y, test=TEST)
    view.drop(np.arange(200, 250))
    now, given = model.score(X[250:], y[250:]), model.score(X[TEST], y[TEST])
    assert scores(view).endswith(f"test R² {now:.3f} test R² as given {given:.3f}")


def test_with_no_split_a_score_may_be_of_training_rows_even_after_rows_are_added():
    view, caveat = fv.explore(MODEL, X[~TEST], Y[~TEST]), f"accuracy {percent(MODEL, ~TEST)} (may be training rows)"
    assert scores(view) == scores(view, figsize=(3, 3)) == caveat
    view.add(X[TEST], Y[TEST])
    assert scores(view) == f"{caveat} test accuracy {percent(MODEL, TEST)}"


def test_a_diff_scores_both_models_and_counts_held_out_rows_apart():
    tree = DecisionTreeClassifier(random_state=0).fit(X[~TEST], Y[~TEST])
    view = fv.diff(MODEL, tree, X, Y, test=TEST)
    assert scores(view).endswith(f"test accuracy {percent(MODEL, TEST)} → {percent(tree, TEST)}")
    fixed = (MODEL.predict(X) != Y) & (tree.predict(X) == Y)
    assert f"fixed {fixed.sum()} ({fixed[TEST].sum()} held out)" in [t.get_text() for t in view.figure().axes[0].texts]


def test_a_figure_names_its_epoch_and_layer_even_under_a_title():
    view = fv.explore(MLPClassifier((8, 4), random_state=0).partial_fit(X, Y, classes=[0, 1]), X, Y)
    view.record()
    view.color_by, view.epoch = "outliers", 0
    assert view.figure().axes[1].get_ylabel().endswith("at epoch 1")
    view.epoch, view.embedding, view.mode = None, "hidden_1", "map"
    assert view.figure().axes[0].get_title("left") == "epoch 1 · hidden_1"
    assert scores(view, title="Mine").startswith("epoch 1 · hidden_1")


def test_a_still_picture_says_that_it_is_one():
    picture = Image.open(io.BytesIO(base64.b64decode(fv.explore(MODEL, X, Y)._repr_mimebundle_()[0]["image/png"])))
    assert picture.info["Description"].startswith("A still picture. For the live view, run")
    assert np.asarray(picture.convert("L"))[-20:].min() < 100
