"""Adding rows loses nothing that the view had: labels, their container, the index, or earlier features."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import make_classification
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC

import featviz_widget as fv

X, Y = make_classification(140, 6, n_informative=5, n_redundant=0, n_classes=5, random_state=0)
WORDS = np.array(["ant", "bee", "cat", "dog", "eel"])
MODEL = LogisticRegression().fit(X, Y)
CONTAINERS = {
    "array": lambda y: y,
    "names": lambda y: WORDS[y],
    "list": lambda y: WORDS[y].tolist(),
    "series": lambda y: pd.Series(y, np.arange(len(y)) * 3, name="kind"),
    "category": lambda y: pd.Series(pd.Categorical(WORDS[y], WORDS)),
    "frame": lambda y: pd.DataFrame({"kind": y}),
    "polars": lambda y: pl.Series("kind", y),
    "one-hot": lambda y: np.eye(5)[y],
    "tensor": torch.tensor,
}


@pytest.mark.parametrize("sample", [None, 40])
@pytest.mark.parametrize("kind", CONTAINERS)
def test_the_old_labels_stay_in_their_container_and_new_ones_are_spelt_alike(kind, sample):
    held = CONTAINERS[kind]
    view = fv.explore(MODEL, X[:100], held(Y[:100]), class_names=WORDS, sample=sample)
    view.add(X[100:120], Y[100:120])
    view.add(X[120:])
    labels = view.labels
    assert type(labels) is type(held(Y))
    assert len(labels) == 140
    assert np.asarray(labels[:120]).tolist() == np.asarray(held(Y[:120])).tolist()
    view.selection = range(110, 125)
    assert np.asarray(view.selected.y[:10]).tolist() == np.asarray(held(Y[110:120])).tolist()
    assert view.selected.to_frame().label[10:].isna().all()


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_several_labels_or_targets_keep_their_columns(tmp_path):
    tags = (X[:, :3] > 0).astype(int)
    for model, y in [
        (MLPClassifier(8, max_iter=5).fit(X, tags), tags),
        (LinearRegression().fit(X, X[:, :3]), X[:, :3]),
    ]:
        view = fv.explore(model, X[:100], y[:100])
        view.add(X[100:120])
        view.add(X[120:], y[120:])
        view.save(tmp_path / "run.fv")
        for each in (view, fv.load(tmp_path / "run.fv")):
            assert_array_equal(np.delete(each.labels, range(100, 120), 0), np.delete(y, range(100, 120), 0))
            assert pd.isna(each.labels[100:120]).all()


@pytest.mark.parametrize("sample", [None, 40])
@pytest.mark.parametrize("first", [np.arange(100), np.arange(100)[::-1] * 7])
def test_every_row_keeps_its_index(first, sample, tmp_path):
    frame = pd.DataFrame(X, np.r_[first, 5000:5040])
    view = fv.explore(MODEL, frame[:100], Y[:100], sample=sample)
    view.add(frame[100:130], Y[100:130])
    view.add(X[130:])
    with pytest.raises(ValueError, match="is a pandas index"):
        view.selection = frame.index[100:103]
    view.save(tmp_path / "run.fv")
    for each in (view, fv.load(tmp_path / "run.fv")):
        each.selection = np.isfinite(each.coords[:, 0])
        expected = np.r_[frame.index[:130], 130:140][each.selection]
        assert each.selected.index.tolist() == each.selected.X.index.tolist() == expected.tolist()


@pytest.mark.parametrize("model", [GaussianNB(), SVC()], ids=type)
def test_a_model_with_no_head_takes_rows_between_reads(model):
    view = fv.explore(model.fit(X, Y), X[:100], Y[:100])
    for start in (100, 120):
        view.add(X[start : start + 20])
        assert_array_equal(view.predictions, model.predict(X[: start + 20]))


def test_earlier_epochs_keep_their_features():
    model = MLPClassifier(8, random_state=0).partial_fit(X, Y, classes=range(5))
    views = [fv.explore(model, X[:100], Y[:100]) for _ in range(2)]
    for _ in range(3):
        model.partial_fit(X, Y)
        for view in views:
            view.record()
    views[1].add(X[100:])
    for view in views:
        view.pair, view.epoch = (0, 1), 1
    assert_allclose(views[1].coords[:100, 0], views[0].coords[:, 0])
    assert np.isnan(views[1].coords[100:]).all()


def test_epochs_that_share_their_features_are_continued_apart():
    view = fv.explore_features(X[:100], np.eye(6)[:, :5], link="softmax")
    view.add(X[100:120])
    view.record(weights=-np.eye(6)[:, :5])
    view.selection = view.add(X[120:])
    assert_array_equal(view.selected.features, X[120:])
    view.mode, view.epoch = "rest", 0
    view.epoch = None
    assert_array_equal(view.selected.features, X[120:])
    assert_array_equal(view.selected.X, X[120:])
