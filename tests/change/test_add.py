"""New rows in an old picture."""

from dataclasses import asdict

import lightgbm
import numpy as np
import pandas as pd
import polars as pl
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial import KDTree
from sklearn.datasets import load_digits, make_classification
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline

import featviz_widget as fv
from tests import state_of

X, Y = make_classification(260, 8, n_informative=6, n_classes=5, random_state=0)
DIGITS, NUMBERS = load_digits(return_X_y=True)


def network():
    torch.manual_seed(0)
    return torch.nn.Sequential(torch.nn.Linear(8, 16), torch.nn.ReLU(), torch.nn.Linear(16, 5)).double()


CASES = [(LogisticRegression, mode, 5) for mode in ("lanes", "pair", "rest", "map")] + [
    (LogisticRegression, "plane", 2),
    (LogisticRegression, "plane", 3),
    (KNeighborsClassifier, "plane", 3),
    (KNeighborsClassifier, "map", 5),
    (lambda: lightgbm.LGBMClassifier(n_estimators=9, verbose=-1), "plane", 2),
    (network, "map", 5),
]


@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
@pytest.mark.parametrize(("make", "mode", "classes"), CASES)
def test_new_rows_lie_on_their_prediction_and_nothing_else_changes(make, mode, classes, tmp_path):
    model, y = make(), Y % classes
    own = model(torch.tensor(X)).argmax(1).numpy() if make is network else model.fit(X[:200], y[:200]).predict(X)
    view = fv.explore(model, X[:200], y[:200], mode=mode)
    view.selection, view.groups["odd"] = [1, 2], [3]
    view.relabel(1 - y[0] % 2, [0])
    view.drop([4])
    coords = view.coords
    assert view.add(X[200:259], y[200:259], name="new").tolist() == list(range(200, 259))
    assert view.add(X[259:], name="new").tolist() == [259]
    assert view.add(X[10:20], y[10:20]).tolist() == list(range(260, 270))
    view.save(tmp_path / "run.fv")
    for each in (view, fv.load(tmp_path / "run.fv")):
        assert_array_equal(each.coords[:200], coords)
        assert_array_equal(each.predictions[:260], own)
        behind = each.predict_at(each.coords)
        named = np.not_equal(behind, None) & (np.isin(each.predictions, each.pair) | (mode != "pair"))
        assert named[200:].any()
        assert_array_equal(behind[named], each.predictions[named])
        assert_allclose(each.coords[260:], coords[10:20], atol=1e-4)  # a copy lies on its original
        assert (each.selection.tolist(), each.groups["odd"].tolist(), each.edits.row.tolist()) == ([1, 2], [3], [0, 4])
        assert each.groups["new"].tolist() == list(range(200, 260))
        assert each.labels[200:260].tolist() == [*y[200:259], None]
        assert each.to_frame().added.sum() == 70
    view.record()
    assert_array_equal(view.predictions[:260], own)
    assert len(view.outliers(300)) == 269


def test_earlier_epochs_say_that_they_lack_the_rows():
    model = LinearRegression().fit(X, Y)
    view = fv.explore(model, X[:200], Y[:200])
    model.fit(X[:200], -Y[:200])
    with pytest.raises(ValueError, match=r"has changed.*record"):
        view.add(X[200:])
    view.record()
    view.add(X[200:])
    assert_allclose(view.coords[:, 0], model.predict(X), rtol=1e-5)
    view.epoch = 0
    assert np.isnan(view.coords[200:]).all()
    assert "added later" in state_of(view).frame.notes[-1]


@pytest.mark.parametrize("kind", [pd.DataFrame, pl.from_pandas])
def test_columns_in_another_order_just_work_and_others_are_refused(kind):
    frame = pd.DataFrame(X, columns=list("abcdefgh"))
    model = LogisticRegression().fit(frame, Y)
    view = fv.explore(model, kind(frame[:200]), Y[:200], display=[f"row {number}" for number in range(200)])
    view.color_by, coords = "c", view.coords
    for arguments, cause in (
        ((frame.drop(columns="c"),), "lacks the columns 'c'"),
        ((frame, Y + 0.5), "look like values"),
        ((X[:, :3],), "the new X is an array"),
        ((frame.assign(b="x"),), "column 'b'"),
    ):
        with pytest.raises(ValueError, match=cause):
            view.add(*arguments)
    assert_array_equal(view.coords, coords)
    view.selection = view.add(frame[200:].iloc[:, ::-1], Y[200:])
    assert_array_equal(view.selected.X, X[200:])
    assert_array_equal(view.selected.y, Y[200:])
    assert_array_equal(view.predictions, model.predict(frame))
    assert len(state_of(view).colours.values) == 260


def test_texts_features_embeddings_and_a_sample_take_rows():
    texts = [f"{'good' if label % 2 else 'bad'} film {label}" for label in Y]
    model = make_pipeline(TfidfVectorizer(), LogisticRegression()).fit(texts, Y % 2)
    view = fv.explore(model, texts[:200], Y[:200] % 2, sample=50)
    view.selection = view.add(["a good one"])
    assert (view.selection.tolist(), view.selected.X, view.selected.predictions.tolist()) == (
        [200],
        ["a good one"],
        [1],
    )
    view = fv.explore_features(X[:200], np.eye(8)[0], y=Y[:200] % 2)
    assert_allclose(view.add(X[200:]), range(200, 260))
    assert_allclose(view.coords[:, 0], X[:, 0], rtol=1e-6)
    view = fv.explore_embeddings(X[:200], Y[:200])
    view.add(X[:3])
    assert_allclose(view.coords[200:], view.coords[:3], atol=1e-4)


def test_on_the_map_a_strange_row_lies_apart_and_a_new_class_gets_a_region():
    model, seen = MLPClassifier(32, max_iter=30, random_state=0).fit(DIGITS, NUMBERS), NUMBERS != 9
    seen &= model.predict(DIGITS) != 9
    view = fv.explore(model, DIGITS[seen][:800], NUMBERS[seen][:800], mode="map")
    coords, strange = view.coords, np.random.default_rng(0).normal(0, 80, (8, 64))
    strange = strange[model.predict(strange) != 9]
    usual, far = view.add(DIGITS[seen][800:1000]), view.add(strange)
    view.add(DIGITS[NUMBERS == 9][:20])
    view.add(DIGITS[NUMBERS == 9][20:40])
    assert_array_equal(view.predict_at(view.coords), view.predictions)
    assert 9 in view.predictions
    gaps = KDTree(coords).query(view.coords)[0]
    assert gaps[far].min() > 4 * np.median(gaps[usual])


def test_drift_is_seen_when_a_tenth_of_the_rows_are_of_an_unseen_class():
    rows = np.random.default_rng(0).permutation(np.flatnonzero(NUMBERS != 9))
    view = fv.explore_embeddings(DIGITS[rows[:1000]], NUMBERS[rows[:1000]])
    view.add(DIGITS[rows[1000:1300]], name="same")
    view.add(np.vstack([DIGITS[rows[1300:1570]], DIGITS[NUMBERS == 9][:30]]), name="mixed")
    same, mixed = view.drift("same"), view.drift("mixed")
    assert mixed.p_value < 0.01 < 0.05 < same.p_value
    assert abs(same.score - 0.5) < 0.06
    assert (mixed.indices >= 1570).mean() > 0.5
    assert mixed.to_frame().position.tolist() == mixed.indices.tolist()


@pytest.mark.parametrize(
    "column",
    [X[:, 0], Y, Y > 2, np.array(["a", None, "b", "c", "d"])[Y], np.arange(260) // 100, [None] * 200 + [*Y[200:]]],
)
def test_added_rows_are_coloured_as_if_they_had_been_there(column):
    about = pd.DataFrame({"it": column})
    whole, view = (fv.explore_features(X[:count], np.eye(8)[0], display=about[:count]) for count in (260, 200))
    whole.color_by = view.color_by = "it"
    for rows in (slice(200, 201), slice(201, 260)):
        view.add(X[rows], display=about[rows])
    np.testing.assert_equal(asdict(state_of(view).colours), asdict(state_of(whole).colours))
    view.add(X[:1])
    last = state_of(view).colours.cells[260]
    assert last == -1 or np.isnan(last)
