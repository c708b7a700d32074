"""Models that decide by a rule of their own, in `explore`, `decision_boundary` and `diff` alike."""

import catboost
import keras
import lightgbm
import numpy as np
import pytest
import xgboost
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from sklearn.ensemble import IsolationForest
from sklearn.linear_model import LogisticRegression
from sklearn.mixture import GaussianMixture
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVC

import featviz_widget as fv

RANDOM = np.random.default_rng(0)
X = RANDOM.standard_normal((240, 2))
TWO = (X[:, 0] + 0.7 * RANDOM.standard_normal(240) > 0).astype(int)
THREE = np.digitize(X[:, 0] + 0.5 * RANDOM.standard_normal(240), [-0.5, 0.5])
TAGS = (X + 0.3 * RANDOM.standard_normal((240, 2)) > 0).astype(int)
CAT = {"iterations": 10, "verbose": 0, "allow_writing_files": False, "thread_count": 1}


class OnlyProbabilities:
    def predict_proba(self, rows):
        return np.column_stack([expit(-rows[:, 0]), expit(rows[:, 0])])


class Cautious(OnlyProbabilities):
    def predict(self, rows):
        return (self.predict_proba(rows)[:, 1] > 0.8).astype(int)


def by_its_methods(model):
    return model, model.predict(X), model.predict_proba(X)


def only_probabilities():
    return OnlyProbabilities(), X[:, 0] > 0, OnlyProbabilities().predict_proba(X)


def stored_threshold(folder):
    fitted = catboost.CatBoostClassifier(**CAT).fit(X, TWO)
    fitted.set_probability_threshold(0.7)
    fitted.save_model(str(folder / "model"))
    return catboost.CatBoost().load_model(str(folder / "model")), fitted.predict(X), fitted.predict_proba(X)


def competing_sigmoids():
    model = lightgbm.train({"objective": "multiclassova", "num_class": 3, "verbose": -1}, lightgbm.Dataset(X, THREE), 9)
    return model, model.predict(X).argmax(axis=1), model.predict(X)


def linear_keras(loss):
    model = keras.Sequential([keras.Input((2,)), keras.layers.Dense(1)])
    model.set_weights([np.array([[0.1], [0.02]]), np.array([0.45])])
    model.compile("sgd", loss)
    own = model.predict(X, verbose=0)
    return model, own[:, 0] > 0.5, np.hstack([1 - own, own]) if loss != "mse" else None


def keras_wrapper():
    def build(X, y):
        model = keras.Sequential([keras.Input((2,)), keras.layers.Dense(3, "softmax")])
        model.compile("adam", "categorical_crossentropy")
        return model

    model = keras.wrappers.SKLearnClassifier(build).fit(X, THREE, verbose=0)
    return model, model.predict(X), None


def raw_logits():
    model = xgboost.XGBClassifier(objective="binary:logitraw", n_estimators=8, max_depth=3, n_jobs=1).fit(X, TWO)
    return model, model.predict(X), None


MODELS = {
    "a threshold in predict": lambda _: by_its_methods(Cautious()),
    "only predict_proba": lambda _: only_probabilities(),
    "an outlier detector": lambda _: (
        model := IsolationForest(n_estimators=20, random_state=0).fit(X),
        model.predict(X),
        None,
    ),
    "a mixture": lambda _: by_its_methods(GaussianMixture(3, random_state=0).fit(X)),
    "a fixed threshold": lambda _: by_its_methods(
        FixedThresholdClassifier(LogisticRegression(), threshold=0.8).fit(X, TWO)
    ),
    "probabilities fitted apart": lambda _: by_its_methods(SVC(probability=True, random_state=0).fit(X, TWO)),
    "a threshold stored in a booster": stored_threshold,
    "sigmoids that compete": lambda _: competing_sigmoids(),
    "raw logits": lambda _: raw_logits(),
    "a linear output trained as a probability": lambda _: linear_keras("binary_crossentropy"),
    "a linear output fitted to 0 and 1": lambda _: linear_keras("mse"),
    "Keras's estimator": lambda _: keras_wrapper(),
}


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("kind", MODELS)
def test_every_entry_point_shows_the_models_own_labels_and_probabilities(kind, tmp_path):
    model, labels, chances = MODELS[kind](tmp_path)
    explored = fv.explore(model, X[:200], task="classification")
    explored.add(X[200:])
    explored.save(tmp_path / "run.fv")
    boundary = fv.decision_boundary(model, X, task="classification", resolution=32)
    for view in (explored, fv.load(tmp_path / "run.fv"), boundary, fv.diff(model, model, X, task="classification")):
        assert_array_equal(view.predictions, labels)
        if chances is not None:
            assert_allclose(view.to_frame().confidence, chances[np.arange(240), labels.astype(int)], atol=1e-5)
    assert_array_equal(boundary.predict_at(X), labels)


@pytest.mark.parametrize("y", [None, TAGS], ids=["no y", "y"])
def test_a_native_booster_of_several_labels_has_an_output_for_each(y):
    extreme = xgboost.train({"objective": "binary:logistic", "nthread": 1}, xgboost.DMatrix(X, TAGS), 8)
    cat = catboost.CatBoost(CAT | {"loss_function": "MultiLogloss"}).fit(X, TAGS)
    for model, chances in [(extreme, extreme.predict(xgboost.DMatrix(X))), (cat, cat.predict(X, "Probability"))]:
        view = fv.explore(model, X, y)
        assert len(view.outputs) == 2
        for view.output, own in enumerate(chances.T):
            assert_array_equal(view.predictions, own > 0.5)
            assert_allclose(view.to_frame().confidence, np.maximum(own, 1 - own), atol=1e-5)


def test_quantiles_are_all_of_one_target():
    options = {"objective": "reg:quantileerror", "quantile_alpha": [0.1, 0.5, 0.9], "n_estimators": 8, "n_jobs": 1}
    model = xgboost.XGBRegressor(**options).fit(X, y := X[:, 0] + RANDOM.standard_normal(240))
    for view in (fv.explore(model, X, y), fv.explore(lambda rows: model.predict(rows), X, y)):
        for view.output, own in enumerate(model.predict(X).T):
            assert_allclose(view.to_frame().error, np.abs(own - y), atol=1e-5)
        view.relabel(7.0, [3])
        assert_array_equal(view.labels, np.where(np.arange(240) == 3, 7, y))


def test_a_label_that_two_outputs_share_is_right_for_either():
    names = ["crane", "owl", "crane"]
    scores = RANDOM.standard_normal((240, 3))
    view = fv.explore(lambda rows: rows, scores, y := np.array(names)[scores.argmax(axis=1)], class_names=names)
    assert view.report().accuracy == 1
    assert_array_equal(view.predictions, y)


def test_a_model_that_looks_at_the_whole_batch_is_given_all_the_rows_at_once():
    rows = np.sort(RANDOM.standard_normal((40_000, 1)), axis=0)
    model = make_pipeline(FunctionTransformer(lambda each: each - each.mean()), LogisticRegression())
    model.fit(rows, rows[:, 0] > 0)
    assert_array_equal(fv.explore(model, rows).predictions, model.predict(rows))
    with pytest.raises(ValueError, match="depends on the other rows"):
        fv.decision_boundary(model, rows[::100])


def test_a_boundary_takes_a_transform():
    model = LogisticRegression().fit(X**3, TWO)
    view = fv.decision_boundary(model, X, TWO, transform=lambda row: row**3, resolution=32)
    places = RANDOM.standard_normal((50, 2))
    assert_array_equal(view.predictions, model.predict(X**3))
    assert_array_equal(view.predict_at(places), model.predict(places**3))
    view.add(places)
    assert_array_equal(view.predictions[240:], model.predict(places**3))


def test_a_models_own_error_is_reported_as_its_failure_however_it_ends():
    def fussy(rows):
        raise ValueError("Not today.")

    with pytest.raises(ValueError, match=r"fussy failed on X.*Not today"):
        fv.explore(fussy, X)
