"""Functions, plain objects and exported models, drawn from their own scores."""

import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, softmax
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier

import featviz_widget as fv
from tests.models.checks import assert_draws

RANDOM = np.random.default_rng(0)
X = RANDOM.standard_normal((120, 6)).astype(np.float32)
WEIGHTS = RANDOM.standard_normal((6, 5)).astype(np.float32)
FIVE, TWO = (X @ WEIGHTS).argmax(axis=1), (X[:, 0] > 0).astype(int)


def test_a_function_may_give_probabilities_scores_values_or_labels():
    view = fv.explore(lambda rows: softmax(rows @ WEIGHTS, axis=1), X, FIVE)
    assert view.mode == "map"
    assert_draws(view, X @ WEIGHTS, "logits")
    assert_draws(fv.explore(lambda rows: expit(rows[:, 0]), X, TWO), X[:, 0], "logits")
    assert_draws(fv.explore(lambda rows: rows[:, 0] ** 2, X), X[:, 0] ** 2, "values")
    view = fv.explore(lambda rows: rows[:, :3] ** 3, X)
    assert view.mode == "plane"
    assert_array_equal(view.predict_at(view.coords), X[:, :3].argmax(axis=1))
    words = np.where(TWO, "up", "down")
    view = fv.explore(lambda rows: np.where(rows[:, 0] > 0, "up", "down"), X, words)
    assert_array_equal(view.predict_at(view.coords), words)


@pytest.mark.parametrize("seed", range(12))
def test_every_mode_follows_predict_whatever_the_ties_and_the_rule(seed):
    random = np.random.default_rng(seed)
    count, odd = int(random.integers(2, 7)), random.choice([0, 0.05, 0.5])
    votes = random.multinomial(3, np.ones(count) / count, 80) / 3
    own = np.where(random.random(80) < odd, random.integers(count, size=80), count - 1 - votes[:, ::-1].argmax(axis=1))

    class Voter:
        classes_ = np.arange(count)

        def predict_proba(self, rows):
            return votes[rows[:, 0].astype(int)]

        def predict(self, rows):
            return own[rows[:, 0].astype(int)]

    view = fv.explore(Voter(), np.column_stack([np.arange(80), random.random(80)]))
    for mode in (view.mode, "map", *(["lanes"] if count > 2 else [])):
        view.mode = mode
        assert_array_equal(view.predictions, own)
        assert_array_equal(view.predict_at(view.coords), own)


def test_a_function_of_texts_is_given_texts():
    texts = [f"{'good' if flag else 'bad'} film number {number}" for number, flag in enumerate(TWO)]
    view = fv.explore(lambda rows: np.array([0.9 if "good" in text else 0.2 for text in rows]), texts, TWO)
    assert_array_equal(view.predictions, TWO)
    view.selection = [3]
    assert view.selected.X == view.selected.display == [texts[3]]


def test_a_transform_prepares_each_row_for_an_estimator():
    texts = [" ".join(map(str, row)) for row in X]
    model = LogisticRegression().fit(X, TWO)
    view = fv.explore(model, texts, TWO, transform=lambda text: np.array(text.split(), np.float32))
    assert_allclose(view.coords[:, 0], model.decision_function(X), atol=1e-4)


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (lambda rows: RANDOM.random(len(rows)), "different outputs"),
        (lambda rows: np.zeros((len(rows), 4, 4)), "output of shape"),
        (lambda rows: [{"label": "a"} for _ in rows], "a dict"),
        (lambda rows: np.zeros(3), "for 120 rows"),
        (object(), "no predict"),
    ],
)
def test_what_gives_no_usable_scores_is_refused(model, cause):
    with pytest.raises(fv.UnsupportedModelError, match=cause):
        fv.explore(model, X)


def test_labels_as_lists_of_numbers_equal_their_indicators(tmp_path):
    tags = (X[:, :3] > 0.3).astype(int)
    model, lists = (
        OneVsRestClassifier(LogisticRegression()).fit(X, tags),
        [np.flatnonzero(row).tolist() for row in tags],
    )
    view, plain = fv.explore(model, X, lists), fv.explore(model, X, tags)
    view.save(tmp_path / "run.fv")
    for each in (view, plain, fv.load(tmp_path / "run.fv")):
        each.output, each.selection = 2, range(120)
        assert_array_equal(each.selected.to_frame().label, tags[:, 2])
        assert_array_equal(each.predictions, model.predict(X)[:, 2])
    assert view.selected.y == lists
    pairs = fv.explore(model, X[:3], [[0, 2], [1, 2], [0, 1]], output=2)
    pairs.selection = range(3)
    assert pairs.selected.to_frame().label.tolist() == [1, 1, 0]
    with pytest.raises(ValueError, match="label number 7, but the model has 3"):
        fv.explore(model, X[:2], [[7], []])


@pytest.mark.parametrize("batch", [7, "any"])
def test_an_onnx_session(batch):
    import onnx
    import onnxruntime
    from onnx import helper

    ends = [
        helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [batch, size])
        for name, size in (("x", 6), ("p", 5))
    ]
    nodes = [helper.make_node("MatMul", ["x", "w"], ["z"]), helper.make_node("Softmax", ["z"], ["p"])]
    graph = helper.make_graph(nodes, "model", ends[:1], ends[1:], [onnx.numpy_helper.from_array(WEIGHTS, "w")])
    model = helper.make_model(graph, ir_version=9, opset_imports=[helper.make_opsetid("", 18)])
    assert_draws(
        fv.explore(onnxruntime.InferenceSession(model.SerializeToString()), X.astype(float), FIVE),
        X @ WEIGHTS,
        "logits",
    )


def test_no_model_library_is_imported_for_another_ones_model():
    code = """
import sys, numpy as np, featviz_widget as fv
fv.explore(lambda X: X[:, 0], np.eye(3)), fv.LightningCallback, fv.TrainerCallback
print(*{"xgboost", "lightgbm", "catboost", "torch", "keras", "transformers", "datasets", "lightning"} & {*sys.modules})
"""
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, check=True, text=True).stdout == "\n"
