"""XGBoost, LightGBM and CatBoost, against their own predictions."""

import catboost
import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import featviz_widget as fv
from tests import state_of
from tests.models.checks import assert_draws

RANDOM = np.random.default_rng(0)
X = pd.DataFrame(RANDOM.standard_normal((300, 3)), columns=["a", "b", "c"])
X["kind"] = pd.Categorical(RANDOM.choice(["x", "y", "z"], 300))
VALUE = np.exp(0.5 * X.a + 0.5 * (X.kind == "y") + 0.3 * RANDOM.standard_normal(300)).to_numpy()
X.loc[::9, "b"] = np.nan
TWO, FIVE = (np.argsort(np.argsort(VALUE)) * count // 300 for count in (2, 5))

XGB = {"n_estimators": 12, "enable_categorical": True, "n_jobs": 1}
LGB = {"n_estimators": 12, "verbose": -1, "n_jobs": 1}
CAT = {"iterations": 12, "verbose": 0, "cat_features": ["kind"], "allow_writing_files": False, "thread_count": 1}

CLASSIFIERS = {
    "xgboost": lambda: xgboost.XGBClassifier(**XGB),
    "lightgbm": lambda: lightgbm.LGBMClassifier(**LGB),
    "catboost": lambda: catboost.CatBoostClassifier(**CAT),
    "lightgbm, steeper": lambda: lightgbm.LGBMClassifier(sigmoid=2, **LGB),
}


@pytest.mark.parametrize("y", [TWO, FIVE], ids=["two", "five"])
@pytest.mark.parametrize("kind", CLASSIFIERS)
def test_a_classifier_is_drawn_as_it_predicts(kind, y):
    model = CLASSIFIERS[kind]().fit(X, y)
    view = fv.explore(model, X, y)
    assert view.mode == ("plane" if y is TWO else "map")
    assert_draws(view, model.predict_proba(X), "probabilities")
    assert_array_equal(view.predictions, model.predict(X).ravel())
    assert "their leaves" in " ".join(state_of(view).frame.details)
    assert len(view.outliers(3).indices) == 3


@pytest.mark.parametrize(
    "model",
    [
        xgboost.XGBRegressor(objective="count:poisson", **XGB),
        xgboost.XGBRegressor(objective="reg:gamma", **XGB),
        lightgbm.LGBMRegressor(objective="tweedie", **LGB),
        lightgbm.LGBMRegressor(reg_sqrt=True, **LGB),
        catboost.CatBoostRegressor(**CAT),
        catboost.CatBoostRegressor(loss_function="Poisson", **CAT),
    ],
    ids=range(6),
)
def test_a_regressor_is_drawn_in_the_units_of_its_target(model):
    model.fit(X, VALUE)
    assert_draws(fv.explore(model, X), model.predict(X), "values")


def test_early_stopping_is_followed():
    later = [(X[200:], TWO[200:])]
    for model in (
        xgboost.XGBClassifier(**XGB | {"n_estimators": 99}, early_stopping_rounds=3).fit(
            X[:200], TWO[:200], eval_set=later, verbose=False
        ),
        catboost.CatBoostClassifier(**CAT | {"iterations": 99}, learning_rate=1).fit(
            X[:200], TWO[:200], eval_set=later, early_stopping_rounds=3
        ),
    ):
        assert_draws(fv.explore(model, X, TWO), model.predict_proba(X), "probabilities")
    data, stop = lightgbm.Dataset(X[:200], TWO[:200]), lightgbm.early_stopping(3, verbose=False)
    valid = [data.create_valid(*later[0])]
    options = {"objective": "binary", "verbose": -1, "learning_rate": 0.5}
    native = lightgbm.train(options, data, 99, valid, callbacks=[stop], keep_training_booster=True)
    assert native.best_iteration < native.current_iteration()
    assert_draws(fv.explore(native, X, TWO), native.predict(X), "probabilities")


def matrix(rows, y=None):
    return xgboost.DMatrix(rows, y, enable_categorical=True)


@pytest.mark.parametrize(
    ("objective", "y", "meaning"),
    [
        ("binary:logistic", TWO, "probabilities"),
        ("binary:logitraw", TWO, "logits"),
        ("multi:softprob", FIVE, "probabilities"),
        ("multi:softmax", FIVE, "labels"),
        ("binary:hinge", TWO, "labels"),
        ("reg:tweedie", VALUE, "values"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_native_xgboost_booster(objective, y, meaning):
    model = xgboost.train(
        {"objective": objective, "nthread": 1} | ({"num_class": 5} if y is FIVE else {}), matrix(X, y), 8
    )
    view, own = fv.explore(model, X[X.columns[::-1]], y), model.predict(matrix(X))
    assert view.model is model
    if meaning == "labels":
        assert_array_equal(view.predictions, own)
        assert_array_equal(view.predict_at(view.coords), own)
    else:
        assert_draws(view, own, meaning)


def test_native_lightgbm_and_catboost_boosters():
    for objective, y in (("multiclass", FIVE), ("binary", TWO), ("poisson", VALUE)):
        options = {"objective": objective, "verbose": -1, "num_class": 5 if y is FIVE else 1}
        model = lightgbm.train(options, lightgbm.Dataset(X, y), 8)
        assert_draws(fv.explore(model, X, y), model.predict(X), "values" if y is VALUE else "probabilities")
    words = np.array(["low", "high"])[TWO]
    model = catboost.CatBoost(CAT | {"loss_function": "Logloss"}).fit(X, words)
    assert_array_equal(fv.explore(model, X, words).predictions, model.predict(X, prediction_type="Class"))


@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
@pytest.mark.parametrize("kind", list(CLASSIFIERS)[:3])
def test_a_booster_at_the_end_of_a_pipeline(kind):
    last = catboost.CatBoostClassifier(**CAT | {"cat_features": None}) if kind == "catboost" else CLASSIFIERS[kind]()
    model = make_pipeline(make_column_transformer((OneHotEncoder(), ["kind"]), remainder="passthrough"), last).fit(
        X, TWO
    )
    assert_draws(fv.explore(model, X, TWO), model.predict_proba(X), "probabilities")


def test_across_is_the_margin_and_encoded_labels_can_be_given_as_they_were():
    model, words = xgboost.XGBClassifier(**XGB).fit(X, TWO), np.array(["no", "yes"])
    view = fv.explore(model, X, words[TWO])
    assert_allclose(view.coords[:, 0], model.predict(X, output_margin=True), rtol=1e-6)
    assert_array_equal(view.predictions, words[model.predict(X)])


def test_decision_boundary_takes_boosters():
    rows = X[["a", "c"]]
    native = xgboost.train({"objective": "binary:logistic", "nthread": 1}, matrix(rows, TWO), 8)
    light = lightgbm.train({"objective": "binary", "verbose": -1}, lightgbm.Dataset(rows, TWO), 8)
    cat = catboost.CatBoostClassifier(**CAT | {"cat_features": None}).fit(rows, TWO)
    for model, own in (
        (native, native.predict(matrix(rows)) > 0.5),
        (light, light.predict(rows) > 0.5),
        (cat, cat.predict(rows)),
    ):
        view = fv.decision_boundary(model, rows, TWO, resolution=64)
        assert_array_equal(view.predict_at(view.coords), own)


def test_a_booster_survives_a_run_file(tmp_path):
    view = fv.explore(lightgbm.LGBMClassifier(**LGB).fit(X, FIVE), X, FIVE)
    view.save(tmp_path / "run.fv")
    loaded = fv.load(tmp_path / "run.fv")
    loaded.mode = view.mode = "pair"
    assert_allclose(loaded.coords, view.coords, atol=1e-5)
    assert state_of(loaded).frame.details == state_of(view).frame.details


def test_a_failure_says_what_was_passed_and_what_is_expected():
    model = xgboost.XGBClassifier(**XGB).fit(X, TWO)
    with pytest.raises(
        ValueError, match=r"failed on X, which is a frame with 2 columns.*takes 4 columns \('a'.*Pass X"
    ):
        fv.explore(model, X[["a", "b"]], TWO)


def test_catboost_takes_moved_columns_where_its_own_predict_does():
    numbers = np.random.default_rng(0).normal(size=(len(TWO), 3))
    kinds = {"kind": np.where(numbers[:, 0] > 0, "a", "b"), "place": np.where(numbers[:, 2] > 0, "in", "out")}
    frame = pd.DataFrame(kinds | {"size": numbers[:, 1]})
    model = catboost.CatBoostClassifier(**CAT | {"cat_features": list(kinds)}).fit(frame, TWO)
    swapped = frame[["place", "kind", "size"]]
    assert_draws(fv.explore(model, swapped, TWO), model.predict_proba(swapped), "probabilities")
    moved = frame[["size", "kind", "place"]]  # it looks for its categorical columns by position
    with pytest.raises(catboost.CatBoostError):
        model.predict(moved)
    with pytest.raises(ValueError, match=r"It takes .*'kind', 'place', 'size'"):
        fv.explore(model, moved, TWO)
