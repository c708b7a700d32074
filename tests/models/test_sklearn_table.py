"""Every family of scikit-learn models, against the model's own outputs."""

import copy
import pickle
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.special import logit
from sklearn import ensemble, svm, tree
from sklearn import linear_model as linear
from sklearn.base import clone, is_regressor
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.feature_selection import RFE, RFECV
from sklearn.frozen import FrozenEstimator
from sklearn.gaussian_process import GaussianProcessClassifier, GaussianProcessRegressor
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics import f1_score, make_scorer
from sklearn.model_selection import (
    FixedThresholdClassifier,
    GridSearchCV,
    HalvingGridSearchCV,
    RandomizedSearchCV,
    TunedThresholdClassifierCV,
)
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import ComplementNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, PowerTransformer, StandardScaler
from sklearn.semi_supervised import SelfTrainingClassifier

import featviz_widget as fv
from featviz_widget._models.head import apply_link
from tests import state_of

# Fitting warns of this in scikit-learn 1.9, but such models are still about.
pytestmark = pytest.mark.filterwarnings("ignore:.*probability.* deprecated:FutureWarning")

RANDOM = np.random.default_rng(0)
X = RANDOM.standard_normal((150, 5)) + 1
VALUE = np.exp(0.4 * X[:, 0] - 0.2 * X[:, 1] * X[:, 2] + 0.2 * RANDOM.standard_normal(150))
TWO = np.where(VALUE > 1.3, "high", "low")
THREE, FIVE = (np.argsort(np.argsort(VALUE)) * count // 150 for count in (3, 5))
VALUES = np.column_stack([VALUE, X[:, 3] ** 2])
TAGS = (X[:, :3] > 1).astype(int)
SINGLE = X.astype(np.float32)
SPARSE = sparse.csr_matrix(X * (X > 1))
GAPPY = np.where(RANDOM.random(X.shape) < 0.1, np.nan, X)
NUMBERS = pd.DataFrame(X, columns=list("abcde"), index=RANDOM.permutation(150))
TEXTS = [" ".join(f"{name}{int(2 * abs(value))}" for name, value in zip("abcde", row, strict=True)) for row in X]
MIXED = NUMBERS.assign(kind=pd.Categorical(np.array(["x", "y", "z"])[THREE * (X[:, 4] > 1)]), text=TEXTS)

SMALL = {"hidden_layer_sizes": (8, 6), "max_iter": 30}
FEW = {"n_estimators": 10}
LOGISTIC = linear.LogisticRegression()
FOREST = ensemble.RandomForestClassifier(**FEW)
PICKER = make_column_transformer((StandardScaler(), ["c", "a"]), (OneHotEncoder(), ["kind"]))


def logits(model, rows):
    with np.errstate(divide="ignore"):
        logs = np.log(model.predict_proba(rows))
    return logs if logs.shape[1] > 2 else logs[:, 1] - logs[:, 0]


def scores(model, rows):
    return model.decision_function(rows)


def votes(model, rows):
    chances = model.predict_proba(rows)
    return chances if chances.shape[1] > 2 else chances[:, 1] - chances[:, 0]


def values(model, rows):
    return model.predict(rows)


def less(across, cut):
    return lambda model, rows: across(model, rows) - (cut(model) if callable(cut) else cut)


def platt_logits(model, rows):
    (member,) = model.calibrated_classifiers_
    return np.column_stack(
        [
            logit(each.predict(score))
            for each, score in zip(member.calibrators, scores(member.estimator, rows).T, strict=True)
        ]
    )


@dataclass
class Case:
    model: Any
    across: Any  # what the axes should show, from the model; or the cause of its refusal
    y: Any = None
    rows: Any = None
    shown: Any = None  # the rows to explore, if not in the form that was fitted

    def __post_init__(self):
        self.rows = X if self.rows is None else self.rows
        self.y = (VALUE if is_regressor(self.model) else TWO) if self.y is None else self.y

    def fitted(self):
        model = clone(self.model)
        model.set_params(**{name: 0 for name in model.get_params() if name.endswith("random_state")})
        return model.fit(copy.deepcopy(self.rows), self.y)


def fixed(model, threshold, **options):
    return FixedThresholdClassifier(model, threshold=threshold, **options)


def once(model, method="sigmoid"):
    return CalibratedClassifierCV(model, method=method, ensemble=False, cv=2)


def target(model, func, inverse):
    return TransformedTargetRegressor(model, func=func, inverse_func=inverse)


MODELS = {
    **{f"mlp {name}": Case(MLPClassifier(activation=name, **SMALL), logits) for name in ("relu", "tanh", "logistic")},
    "mlp identity float32": Case(MLPClassifier(activation="identity", **SMALL), logits, rows=SINGLE),
    "mlp five": Case(MLPClassifier(**SMALL), logits, FIVE),
    "mlp regressor": Case(MLPRegressor(**SMALL), values),
    # Linear models and their links
    "logistic": Case(LOGISTIC, logits),
    "logistic three float32": Case(LOGISTIC, logits, THREE, SINGLE),
    "lda": Case(LinearDiscriminantAnalysis(), logits),
    "sgd log loss": Case(linear.SGDClassifier("log_loss", alpha=0.1), logits, rows=SINGLE),
    "sgd log loss three": Case(linear.SGDClassifier("log_loss"), scores, THREE),
    "modified huber": Case(linear.SGDClassifier("modified_huber"), scores),
    "ridge classifier five": Case(linear.RidgeClassifier(), scores, FIVE),
    "perceptron": Case(linear.Perceptron(), scores),
    "linear svc three": Case(svm.LinearSVC(), scores, THREE),
    "least squares": Case(linear.LinearRegression(), values),
    "ridge two outputs": Case(linear.Ridge(fit_intercept=False), values, VALUES),
    "lasso": Case(linear.Lasso(0.01), values),
    "lasso constant": Case(linear.Lasso(1000), values),
    "bayesian ridge": Case(linear.BayesianRidge(), values),
    "huber": Case(linear.HuberRegressor(), values),
    "linear svr": Case(svm.LinearSVR(), values),
    "poisson": Case(linear.PoissonRegressor(), values),
    "gamma tiny": Case(linear.GammaRegressor(), values, VALUE * 1e-7),
    "tweedie log": Case(linear.TweedieRegressor(power=1.5), values),
    "tweedie identity": Case(linear.TweedieRegressor(power=0), values),
    "pls": Case(PLSRegression(2), values),
    "pls two outputs": Case(PLSRegression(1), values, VALUES),
    # Pipelines and containers
    "copy=False": Case(make_pipeline(StandardScaler(copy=False), MLPClassifier(**SMALL)), logits),
    "copy=False frame": Case(make_pipeline(StandardScaler(copy=False), LOGISTIC), logits, rows=NUMBERS),
    "nested": Case(
        make_pipeline(make_pipeline(StandardScaler()), "passthrough", make_pipeline(PCA(3), LOGISTIC)), logits
    ),
    "columns by name": Case(make_pipeline(PICKER, LOGISTIC), logits, rows=MIXED),
    "pandas output": Case(
        make_pipeline(StandardScaler(), svm.SVC()).set_output(transform="pandas"), scores, rows=NUMBERS
    ),
    "polars": Case(make_pipeline(StandardScaler(), LOGISTIC), logits, rows=pl.DataFrame(X, list("abcde"))),
    "array for a frame": Case(LOGISTIC, logits, rows=NUMBERS, shown=X),
    "frame for an array": Case(LOGISTIC, logits, shown=NUMBERS),
    "columns reordered": Case(FOREST, votes, rows=NUMBERS, shown=MIXED[MIXED.columns[::-1]]),
    "text list": Case(make_pipeline(TfidfVectorizer(), LOGISTIC), logits, rows=TEXTS),
    "text series": Case(make_pipeline(CountVectorizer(), svm.LinearSVC()), scores, FIVE, MIXED["text"]),
    "text column": Case(
        make_pipeline(make_column_transformer((TfidfVectorizer(), "text")), LOGISTIC), logits, rows=MIXED
    ),
    "multinomial bayes": Case(make_pipeline(CountVectorizer(), MultinomialNB()), logits, rows=TEXTS),
    "complement bayes": Case(make_pipeline(CountVectorizer(), ComplementNB()), logits, THREE, TEXTS),
    # Wrappers
    "grid search": Case(GridSearchCV(make_pipeline(PICKER, svm.SVC()), {"svc__C": [1, 9]}, cv=2), scores, rows=MIXED),
    "random search": Case(RandomizedSearchCV(linear.Ridge(), {"alpha": [1, 2, 3]}, n_iter=2, cv=2), values),
    "halving search": Case(HalvingGridSearchCV(LOGISTIC, {"C": [1, 9]}, cv=2), logits),
    "frozen": Case(FrozenEstimator(clone(LOGISTIC).fit(X, TWO)), logits),
    "rfe": Case(RFE(LOGISTIC), logits, rows=NUMBERS),
    "rfecv": Case(RFECV(linear.Ridge(), cv=2), values),
    "ransac": Case(linear.RANSACRegressor(), values, rows=NUMBERS),
    "self-training": Case(SelfTrainingClassifier(LOGISTIC), logits, np.where(X[:, 4] > 2, -1, THREE)),
    "scaled target": Case(TransformedTargetRegressor(svm.SVR(), transformer=StandardScaler()), values, VALUE * 1e6),
    "log target": Case(target(linear.Ridge(), np.log, np.exp), values),
    "log1p target": Case(target(ensemble.RandomForestRegressor(**FEW), np.log1p, np.expm1), values, rows=NUMBERS),
    # Thresholds
    "tuned": Case(
        TunedThresholdClassifierCV(LOGISTIC, scoring="f1", cv=2, thresholds=10),
        less(logits, lambda model: logit(model.best_threshold_)),
        (TWO == "high").astype(int),
    ),
    "tuned for the first class": Case(
        TunedThresholdClassifierCV(svm.SVC(), scoring=make_scorer(f1_score, pos_label="high"), cv=2, thresholds=10),
        less(scores, lambda model: -model.best_threshold_),
    ),
    "fixed": Case(fixed(make_pipeline(PICKER, LOGISTIC), 0.8), less(logits, logit(0.8)), rows=MIXED),
    "fixed auto": Case(fixed(LOGISTIC, "auto"), logits),
    "fixed first class": Case(fixed(LOGISTIC, 0.8, pos_label="high"), less(logits, logit(0.2))),
    "fixed score": Case(fixed(LOGISTIC, 1, response_method="decision_function", pos_label="high"), less(scores, -1)),
    "fixed on tied votes": Case(fixed(FOREST, 0.7), less(votes, 0.4)),
    "fixed in a pipeline": Case(make_pipeline(PCA(3), fixed(MLPClassifier(**SMALL), 0.4)), less(logits, logit(0.4))),
    "fixed on platt": Case(fixed(once(svm.SVC()), 0.3), less(logits, logit(0.3))),
    # Calibration
    "svc probability": Case(svm.SVC(probability=True), scores),
    "platt": Case(once(make_pipeline(StandardScaler(), svm.LinearSVC())), logits, rows=NUMBERS),
    "platt frozen forest": Case(CalibratedClassifierCV(FrozenEstimator(clone(FOREST).fit(X, TWO))), logits),
    "platt three": Case(once(svm.LinearSVC()), platt_logits, THREE),
    "temperature": Case(once(svm.SVC(), "temperature"), logits),
    "temperature three": Case(once(LOGISTIC, "temperature"), logits, THREE),
    # Kernels
    "svc linear": Case(svm.SVC(kernel="linear"), scores),
    "svc linear sparse": Case(svm.SVC(kernel="linear"), scores, rows=SPARSE),
    "svc rbf": Case(svm.SVC(), scores, rows=X * 3),
    "svc far from the origin": Case(svm.SVC(), scores, rows=X + 1e6),
    "svc singular": Case(svm.SVC(C=1e4, gamma=1e-3), scores, rows=X[:, :2].round()),
    "svc poly": Case(svm.SVC(kernel="poly", degree=2, coef0=1), scores),
    "svc sparse": Case(svm.SVC(), scores, rows=SPARSE),
    "nu svc": Case(svm.NuSVC(gamma="auto"), scores, rows=SINGLE),
    "svr": Case(svm.SVR(), values),
    "svr no vectors": Case(svm.SVR(epsilon=100), values),
    "nu svr": Case(svm.NuSVR(kernel="poly"), values),
    "kernel ridge": Case(KernelRidge(1e-6, kernel="rbf"), values, rows=NUMBERS),
    "kernel ridge float32": Case(KernelRidge(kernel="laplacian"), values, VALUES, SINGLE),
    "kernel ridge linear": Case(KernelRidge(), values, rows=SPARSE),
    # Trees
    "tree": Case(tree.DecisionTreeClassifier(max_depth=3), votes, THREE),
    "tree regressor": Case(tree.ExtraTreeRegressor(), values),
    "forest": Case(FOREST, votes, rows=GAPPY),
    **{
        f"forest of ties {count}": Case(ensemble.RandomForestClassifier(2), votes, y)
        for count, y in {2: TWO, 3: THREE, 5: FIVE}.items()
    },
    "extra trees": Case(ensemble.ExtraTreesClassifier(max_depth=4, **FEW), votes, FIVE, SPARSE),
    "forest two outputs": Case(ensemble.RandomForestRegressor(**FEW), values, VALUES),
    "boosting": Case(ensemble.GradientBoostingClassifier(**FEW), logits, rows=NUMBERS),
    "boosting exponential": Case(ensemble.GradientBoostingClassifier(loss="exponential", **FEW), logits),
    "boosting three": Case(ensemble.GradientBoostingClassifier(init="zero", **FEW), logits, THREE, SPARSE),
    "boosting huber": Case(ensemble.GradientBoostingRegressor(loss="huber", **FEW), values),
    "histogram": Case(ensemble.HistGradientBoostingClassifier(max_iter=5), logits, rows=GAPPY),
    "histogram categories": Case(ensemble.HistGradientBoostingClassifier(max_iter=5), logits, FIVE, MIXED.iloc[:, :-1]),
    "histogram poisson": Case(ensemble.HistGradientBoostingRegressor("poisson", max_iter=5), values),
}


def as_bytes(rows):
    return pickle.dumps(rows.toarray() if sparse.issparse(rows) else np.asarray(rows).tolist())


@pytest.mark.parametrize("case", MODELS.values(), ids=MODELS)
def test_the_plot_is_the_models_own_prediction(case):
    model, shown = case.fitted(), copy.deepcopy(case.rows if case.shown is None else case.shown)
    predicted = model.predict(copy.deepcopy(case.rows))
    across = case.across(model, copy.deepcopy(case.rows))
    before = pickle.dumps(model), as_bytes(shown)
    view = fv.explore(model, shown)
    assert (pickle.dumps(model), as_bytes(shown)) == before

    if case.across is values:
        for view.output, column in enumerate(predicted.reshape(len(X), -1).T):
            model_output = state_of(view).model_output
            assert_allclose(view.predictions, column, rtol=1e-12)
            assert_allclose(view.predict_at(view.coords), column, rtol=1e-6)
            assert_allclose(
                apply_link(model_output.head.link, model_output.head.logits(model_output.features))[:, 0],
                column,
                1e-4,
                1e-6,
            )
        return

    assert_array_equal(view.predictions, predicted)
    assert_array_equal(view.predict_at(view.coords), predicted)
    view.selection = np.arange(len(X))
    chances = view.selected.to_frame()["probability"]
    if case.across is logits:
        assert_allclose(chances, model.predict_proba(copy.deepcopy(case.rows)).max(axis=1), atol=1e-5)
    elif hasattr(model, "predict_proba"):
        own = model.predict_proba(case.rows)[np.arange(len(chances)), np.searchsorted(model.classes_, view.predictions)]
        assert_allclose(chances, own, atol=1e-5)
    else:
        assert chances.isna().all()
    if across.ndim > 1:
        view.pair, view.mode = (2, 1), "rest"
        across = across[:, 1] - across[:, 2]
        among = np.isin(predicted, (1, 2))
        assert_array_equal(view.predict_at(view.coords), np.where(among, predicted, None))
    assert_allclose(view.coords[:, 0], across, rtol=1e-5, atol=1e-5)


class Cautious(linear.LogisticRegression):
    def predict(self, X):
        return self.classes_[(self.decision_function(X) > 2).astype(int)]


class Clipped(Pipeline):
    def predict(self, X):
        return super().predict(X).clip(1, 2)


HEADLESS = {
    "neighbours": Case(KNeighborsClassifier(), None),
    "one against the rest": Case(OneVsRestClassifier(LOGISTIC), None, THREE),
    "voting": Case(ensemble.VotingClassifier([("a", LOGISTIC), ("b", FOREST)]), None),
    "own predict": Case(Cautious(), None),
    "outer predict": Case(Clipped([("ridge", linear.Ridge())]), None),
    "one against one": Case(svm.SVC(kernel="linear"), None, THREE),
    "one against one, rbf": Case(make_pipeline(StandardScaler(), svm.NuSVC()), None, FIVE),
    "sigmoid kernel": Case(svm.SVC(kernel="sigmoid"), None),
    "negative coef0": Case(svm.SVR(kernel="poly", coef0=-1), None),
    "precomputed": Case(svm.SVC(kernel="precomputed"), None, rows=X @ X.T),
    "custom kernel": Case(svm.SVR(kernel=lambda a, b: a @ b.T), None),
    "calibrated ensemble": Case(CalibratedClassifierCV(LOGISTIC, cv=2), None),
    "isotonic": Case(once(LOGISTIC, "isotonic"), None),
    "platt on a sigmoid": Case(once(MLPClassifier(**SMALL)), None),
    "threshold on libsvm's platt": Case(fixed(svm.SVC(probability=True), 0.3), None),
    "threshold of 0": Case(fixed(LOGISTIC, 0.0), None),
    "power target": Case(TransformedTargetRegressor(transformer=PowerTransformer()), None),
    "two links": Case(target(linear.PoissonRegressor(), np.log1p, np.expm1), None),
    "boosting from a model": Case(ensemble.GradientBoostingRegressor(init=linear.Ridge(), **FEW), None),
    "multi-label forest": Case(FOREST, None, TAGS),
    "multi-label ridge": Case(linear.RidgeClassifier(), None, TAGS),
    "five neighbours": Case(make_pipeline(PICKER, KNeighborsClassifier(4)), None, FIVE, rows=MIXED),
    "neighbours on text": Case(make_pipeline(TfidfVectorizer(), KNeighborsClassifier(2)), None, THREE, rows=TEXTS),
    "gaussian process": Case(GaussianProcessClassifier(optimizer=None), None, THREE),
    "two gaussian values": Case(GaussianProcessRegressor(), None, VALUES),
    "stacking": Case(ensemble.StackingClassifier([("a", LOGISTIC), ("b", FOREST)], cv=2), None),
    "hard voting": Case(ensemble.VotingClassifier([("a", LOGISTIC), ("b", FOREST)]), None, FIVE),
    "bagging": Case(ensemble.BaggingClassifier(), None, FIVE),
    "adaboost": Case(ensemble.AdaBoostClassifier(**FEW), None, THREE),
    "platt against the score": Case(svm.SVC(probability=True), None, FIVE),
    "multi-label, one against the rest": Case(OneVsRestClassifier(LOGISTIC), None, TAGS),
}
REFUSALS = {
    "transformer": Case(make_pipeline(StandardScaler()), "neither a classifier"),
    "no last step": Case(make_pipeline(StandardScaler(), "passthrough"), "neither a classifier", TWO),
    "one class": Case(FOREST, "one class", np.zeros(len(X))),
    "refit=False": Case(GridSearchCV(LOGISTIC, {"C": [1]}, cv=2, refit=False), "refit=False"),
}


@pytest.mark.parametrize("case", REFUSALS.values(), ids=REFUSALS)
def test_a_refusal_names_its_cause_and_the_way_round(case):
    model = case.fitted()
    with pytest.raises(fv.UnsupportedModelError, match=f"{case.across}.*explore_features"):
        fv.explore(model, case.rows)


@pytest.mark.parametrize("case", HEADLESS.values(), ids=HEADLESS)
def test_an_estimator_with_no_head_is_drawn_from_its_own_scores(case):
    model = case.fitted()
    view, own = fv.explore(model, case.rows), model.predict(case.rows).reshape(len(case.rows), -1)
    assert view.mode == ("plane" if own.dtype.kind == "f" or len(np.unique(own)) <= 3 else "map")
    assert "no linear head" in " ".join(state_of(view).frame.details)
    for number, column in enumerate(own.T):
        view.output = number
        same = partial(assert_allclose, rtol=1e-5) if own.dtype.kind == "f" else assert_array_equal
        same(view.predictions, column)
        same(view.predict_at(view.coords), column)
