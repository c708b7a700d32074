import pickle
import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.special import expit
from sklearn import linear_model as linear
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.cross_decomposition import PLSRegression
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier, RandomForestRegressor
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.metrics import r2_score
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC, LinearSVC, LinearSVR

import featviz_widget as fv
from tests import state_of

X = np.random.default_rng(0).standard_normal((120, 5)) + 1
TARGET = np.exp(0.4 * X[:, 0] - 0.2 * X[:, 1] * X[:, 2])
LABELS = np.where(TARGET > 1.3, "high", "low")
SMALL = {"hidden_layer_sizes": (8, 6), "max_iter": 60, "random_state": 0}


@pytest.mark.parametrize(
    "model",
    [
        *(MLPClassifier(activation=name, **SMALL) for name in ("relu", "tanh", "logistic", "identity")),
        linear.LogisticRegression(),
        linear.SGDClassifier(loss="log_loss", random_state=0),
        LinearDiscriminantAnalysis(),
        make_pipeline(StandardScaler(copy=False), MLPClassifier(**SMALL)),
    ],
    ids=str,
)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_the_first_coordinate_is_the_logit_of_the_models_probability(model, dtype):
    inputs = X.astype(dtype)
    model = clone(model).fit(inputs.copy(), LABELS)
    before = pickle.dumps(model)
    view = fv.explore(model, inputs, LABELS)
    assert_array_equal(inputs, X.astype(dtype))
    assert pickle.dumps(model) == before
    assert_allclose(expit(view.coords[:, 0]), model.predict_proba(inputs.copy())[:, 1], atol=1e-5)
    assert_array_equal(view.predictions, model.predict(inputs.copy()))
    assert_array_equal(view.predict_at(view.coords), view.predictions)
    assert state_of(view).frame.background.softmax


@pytest.mark.parametrize(
    "model",
    [
        linear.RidgeClassifier(),
        linear.Perceptron(),
        linear.SGDClassifier(loss="modified_huber", random_state=0),
        LinearSVC(),
        SVC(kernel="linear"),
    ],
    ids=str,
)
def test_scores_that_are_not_logits_get_no_probability_scale(model):
    view = fv.explore(model.fit(X, LABELS), X, LABELS)
    assert_allclose(view.coords[:, 0], model.decision_function(X), atol=1e-5)
    assert_array_equal(view.predict_at(view.coords), model.predict(X))
    assert not state_of(view).frame.background.softmax


@pytest.mark.parametrize(
    "model",
    [
        MLPRegressor(**SMALL),
        linear.LinearRegression(),
        linear.Ridge(fit_intercept=False),
        linear.Lasso(0.01),
        linear.Lasso(1000),
        linear.BayesianRidge(),
        linear.HuberRegressor(),
        linear.PoissonRegressor(),
        LinearSVR(random_state=0),
        PLSRegression(2),
    ],
    ids=str,
)
def test_the_first_coordinate_is_a_regressors_prediction(model):
    view = fv.explore(model.fit(X, TARGET), X, TARGET)
    assert_allclose(view.predictions, model.predict(X), rtol=1e-12)
    assert_allclose(view.predict_at(view.coords), model.predict(X), rtol=1e-6)
    assert state_of(view).frame.scores == {"R²": pytest.approx(r2_score(TARGET, model.predict(X)))}
    assert np.isfinite(view.limits).all()


def test_a_model_with_no_weights_says_that_it_is_constant():
    view = fv.explore(linear.Lasso(1000).fit(X, TARGET), X, TARGET)
    assert "all zero" in state_of(view).frame.notes[0]
    assert np.ptp(view.coords[:, 1]) > 0


def test_a_pipeline_that_picks_columns_by_name_gives_no_warning():
    frame = pd.DataFrame(X, columns=list("abcde")).assign(note="text")
    picker = make_column_transformer((StandardScaler(), ["c", "a"]))
    for model, inputs in [
        (make_pipeline(picker, linear.LogisticRegression()), frame),
        (linear.LogisticRegression(), frame[["a", "b"]]),
    ]:
        model.fit(inputs, LABELS)
        assert_array_equal(fv.explore(model, inputs, LABELS).predictions, model.predict(inputs))


@pytest.mark.parametrize(
    "wrap", [np.array, pd.DataFrame, lambda rows: pd.DataFrame(rows).convert_dtypes(), np.ndarray.tolist]
)
def test_rows_with_nan_are_left_out_unless_the_model_imputes(wrap):
    gappy = X.copy()
    gappy[[0, 9], 2] = np.nan
    model = linear.LogisticRegression().fit(X, LABELS)
    with pytest.warns(UserWarning, match="2 rows with NaN"):
        view = fv.explore(model, wrap(gappy), LABELS)
    assert_allclose(view.coords[:, 0], np.where(np.isnan(gappy[:, 2]), np.nan, model.decision_function(X)), atol=1e-5)
    imputing = make_pipeline(SimpleImputer(), linear.LogisticRegression()).fit(gappy, LABELS)
    assert np.isfinite(fv.explore(imputing, wrap(gappy), LABELS).coords).all()


def test_an_unfitted_model_is_told_to_fit():
    with pytest.raises(NotFittedError, match=r"not fitted yet. Call model.fit"):
        fv.explore(MLPClassifier(), X, LABELS)


def test_text_features_stay_sparse():
    texts = [" ".join(f"w{column}n{int(9 * abs(value))}" for column, value in enumerate(row)) for row in X]
    model = make_pipeline(TfidfVectorizer(), linear.LogisticRegression()).fit(texts, LABELS)
    features = state_of(fv.explore(model, texts, LABELS)).model_output.features
    assert sparse.issparse(features)
    assert (features != model[0].transform(texts)).nnz == 0


def test_a_moved_threshold_is_stated_and_has_no_probability_scale():
    model = FixedThresholdClassifier(linear.LogisticRegression(), threshold=0.8).fit(X, LABELS)
    frame = state_of(fv.explore(model, X, LABELS)).frame
    assert not frame.background.softmax
    assert frame.odds is None
    assert "threshold of 0.8" in frame.details[0]


def test_the_features_of_support_vectors_have_the_fitted_kernel_as_their_products():
    model = SVC().fit(3 * X, LABELS)
    vectors = model.support_vectors_
    features = state_of(fv.explore(model, vectors)).model_output.features
    assert_allclose(features @ features.T, rbf_kernel(vectors, gamma=1 / (5 * (3 * X).var())), atol=1e-8)


def test_a_kernel_machine_with_too_many_support_vectors_is_drawn_from_its_scores():
    rows = np.linspace(0, 1, 4002)[:, None]
    model = SVC(C=1e-3).fit(rows, np.arange(4002) % 2)
    view = fv.explore(model, rows[::99])
    assert_allclose(view.coords[:, 0], model.decision_function(rows[::99]), rtol=1e-5)
    assert "no linear head" in " ".join(state_of(view).frame.details)


@pytest.mark.parametrize("family", [RandomForestClassifier, GradientBoostingClassifier])
def test_leaves_are_sparse_features_and_their_share_of_variance_is_reported(family):
    model = family(n_estimators=8, max_depth=4, random_state=0).fit(X, LABELS)
    view = fv.explore(model, X, LABELS)
    leaves = OneHotEncoder(sparse_output=False).fit_transform(model.apply(X).reshape(len(X), -1))
    features, weights = state_of(view).model_output.features, state_of(view).model_output.head.weights[:, 0]
    assert_array_equal(features.toarray(), leaves)
    sizes = [tree.get_n_leaves() for tree in np.ravel(model.estimators_)]
    assert_allclose([part.sum() for part in np.split(weights, np.cumsum(sizes)[:-1])], 0, atol=1e-12)
    held = np.var(leaves @ weights / np.linalg.norm(weights)) + view.coords[:, 1].var()
    stated = re.search(r"holds ([\d.]+)% in 2D", state_of(view).frame.details[-1])[1]
    assert float(stated) == pytest.approx(100 * held / leaves.var(axis=0).sum(), abs=0.06)


def test_recording_follows_a_forest_that_grows():
    model = RandomForestRegressor(3, warm_start=True, random_state=0).fit(X, TARGET)
    view = fv.explore(model, X, TARGET)
    model.set_params(n_estimators=6).fit(X, TARGET)
    view.record()
    assert_allclose(view.coords[:, 0], model.predict(X), rtol=1e-6)
