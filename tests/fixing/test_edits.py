"""Relabelling, dropping, undoing, and the threshold."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import metrics
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.multiclass import OneVsRestClassifier

import featviz_widget as fv
from tests import state_of

X, FIVE = make_classification(150, 8, n_informative=6, n_classes=5, random_state=0)
TWO, WORDS, TEST = FIVE % 2, np.array(["a", "bb", "ccc", "dddd", "e"]), np.arange(150) % 3 == 0
MODEL = LogisticRegression().fit(X, FIVE)


@pytest.mark.parametrize("seed", range(6))
def test_any_edits_match_a_plain_record_of_them_and_survive_a_run_file(seed, tmp_path):
    random, y = np.random.default_rng(seed), FIVE.copy()
    view = fv.explore(MODEL, X, y, mode=["lanes", "pair", "map"][seed % 3])
    history, place = [(y.copy(), np.ones(150, bool))], 0
    for action in random.choice(["one", "each", "drop", "undo", "redo", "save"], 16):
        rows, (labels, kept) = random.permutation(150)[:7], (each.copy() for each in history[place])
        if action in ("undo", "redo"):
            getattr(view, action)()
            place = int(np.clip(place + (1 if action == "redo" else -1), 0, len(history) - 1))
        elif action == "save":
            view.save(tmp_path / "run.fv")
            view = fv.load(tmp_path / "run.fv")
        else:
            if action == "drop":
                view.selection, kept[rows] = rows, False
                view.drop()
            else:
                labels[rows] = to = random.integers(5, size=7 if action == "each" else None)
                view.relabel(to, rows)
            history[(place := place + 1) :] = [(labels, kept)]
        labels, kept = history[place]
        assert_array_equal(view.labels, labels)
        assert_array_equal(view.kept, kept)
        assert view.edits.row.tolist() == np.flatnonzero((labels != FIVE) | ~kept).tolist()
        accuracy = MODEL.score(X[kept], labels[kept])
        assert view.report().accuracy == state_of(view).frame.scores["accuracy"] == pytest.approx(accuracy)
        if view.mode == "lanes":
            assert_array_equal(np.round(-view.coords[:, 1]), labels)
            assert_array_equal(view.coords[:, 0] > 0, MODEL.predict(X) == labels)
        if view.mode == "pair":
            assert_array_equal(np.isfinite(view.coords[:, 0]), np.isin(labels, view.pair))
    assert_array_equal(y, FIVE)
    assert kept[view.outliers(150).indices].all()


CONTAINERS = {
    "list": lambda y: WORDS[y].tolist(),
    "short strings": lambda y: np.array(WORDS[y].tolist()),
    "series": lambda y: pd.Series(WORDS[y], np.arange(len(y))[::-1] * 2, name="kind"),
    "category": lambda y: pd.Series(pd.Categorical(WORDS[y], WORDS)),
    "frame": lambda y: pd.DataFrame({"kind": y}),
    "polars": lambda y: pl.Series("kind", WORDS[y]),
    "bytes": lambda y: y.astype(np.uint8)[:, None],
    "one-hot": lambda y: np.eye(5, dtype=np.float32)[y],
    "dummies": lambda y: pd.get_dummies(WORDS[y]).iloc[:, ::-1],
    "tensor": torch.tensor,
}


@pytest.mark.parametrize("sample", [None, 100])
@pytest.mark.parametrize("make", CONTAINERS.values(), ids=CONTAINERS)
def test_labels_come_back_in_the_container_of_y(make, sample):
    weights, options = MODEL.coef_.T, {"link": "softmax", "class_names": WORDS, "sample": sample}
    view, expected = fv.explore_features(X, weights, MODEL.intercept_, make(FIVE), **options), FIVE.copy()
    rows = np.flatnonzero(np.isfinite(view.coords[:, 0]))[[9, 2]]
    view.relabel(["dddd", "a"], rows)
    expected[rows] = 3, 0
    assert repr(view.labels) == repr(make(expected))
    assert_array_equal(view.labels, make(expected))
    assert view.kept.sum() == 150


def test_targets_and_several_labels_can_be_edited():
    view = fv.explore(LinearRegression().fit(X, FIVE), X, FIVE)
    view.relabel(2.5, [1])
    assert view.labels[:3].tolist() == [FIVE[0], 2.5, FIVE[2]]
    assert view.report().to_frame().mae[0] == pytest.approx(np.abs(view.predictions - view.labels).mean())
    tags = (X[:, :3] > 0).astype(int)
    model, lists = (
        OneVsRestClassifier(LogisticRegression()).fit(X, tags),
        [np.flatnonzero(row).tolist() for row in tags],
    )
    for y, expected in ((tags, [tags[0, 0], 1 - tags[0, 1], tags[0, 2]]), (lists, sorted({*lists[0]} ^ {1}))):
        view = fv.explore(model, X, y, output=1)
        view.relabel(1 - tags[0, 1], [0])
        assert list(view.labels[0]) == expected


def test_a_fix_is_followed_by_the_analyses_and_by_retraining():
    truth = (X[:, 0] > 0).astype(int)
    y = np.where(np.isin(np.arange(150), np.argsort(X[:, 0])[:3]), 1, truth)
    model = LogisticRegression().fit(X, y)
    view = fv.explore(model, X, y, display=[f"row {number}" for number in range(150)])
    found = view.label_issues(3)
    assert found.to_frame().text.tolist() == [f"row {number}" for number in found.indices]
    view.relabel(found.likelier, found.indices)
    assert_array_equal(view.labels, truth)
    assert not set(view.label_issues(3).indices) & set(found.indices)
    model.fit(X[view.kept], view.labels[view.kept])
    view.record()
    assert view.report().accuracy == model.score(X, truth)


def test_a_bad_edit_names_the_cause_and_changes_nothing():
    view = fv.explore(MODEL, X, FIVE)
    for arguments, cause in (
        ((7, [0]), "no class 7"),
        (([1, 2], [0]), "2 labels for 1 row"),
        ((1,), "Nothing is selected"),
        (([1, 2], [3, 3]), "2 labels for 1 row"),
        ((1, "odd"), "no group 'odd'"),
    ):
        with pytest.raises(ValueError, match=cause):
            view.relabel(*arguments)
    with pytest.raises(ValueError, match="two classes"):
        view.threshold = 0.3
    assert view.edits.empty


def test_the_report_is_scikit_learns():
    report, predicted = fv.explore(MODEL, X, FIVE, test=TEST).report(), MODEL.predict(X)
    assert_array_equal(report.confusion, metrics.confusion_matrix(FIVE[TEST], predicted[TEST]))
    expected = metrics.precision_recall_fscore_support(FIVE[TEST], predicted[TEST])
    assert_allclose(report.to_frame().query("split == 'test'")[["precision", "recall", "f1", "rows"]].T, expected)


@pytest.mark.parametrize("mode", ["plane", "map"])
@pytest.mark.parametrize(
    "model", [LogisticRegression(), RandomForestClassifier(8, random_state=0)], ids=["logit", "votes"]
)
def test_a_threshold_cuts_the_predictions_and_the_background(model, mode, tmp_path):
    view, chances = fv.explore(model.fit(X, TWO), X, TWO, mode=mode), model.predict_proba(X)[:, 1]
    for threshold in (0, 0.25, 0.8):
        view.threshold = threshold
        assert_array_equal(view.predictions, chances >= threshold)
        assert_array_equal(view.predict_at(view.coords), view.predictions)
    assert_allclose(view.to_frame().confidence, np.where(chances >= 0.8, chances, 1 - chances), atol=1e-6)
    assert view.report().accuracy == np.mean((chances >= 0.8) == TWO)
    assert "not the model's own" in state_of(view).frame.tag.text
    with pytest.raises(ValueError, match="from 0 to 1"):
        view.threshold = 1.5
    view.save(tmp_path / "run.fv")
    assert_array_equal(fv.load(tmp_path / "run.fv").predictions, chances >= 0.8)
    view.figure()
    view.threshold = None
    assert_array_equal(view.predictions, model.predict(X))
