import copy
import pickle

import keras
import numpy as np
import pandas as pd
import polars as pl
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, special
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_iris, make_blobs, make_moons
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.svm import SVC, SVR

import featviz_widget as fv
from tests import state_of

X, y = make_moons(200, noise=0.25, random_state=0)
IRIS, SPECIES = load_iris(return_X_y=True)


def places(view, count=4000):
    low, high = np.transpose(view.limits)
    return np.random.default_rng(1).uniform(low, high, (count, 2))


def drawn_at(view, at):
    """From the mesh that the page draws, since predict_at asks the model."""
    shown = state_of(view).frame.background.at(at)
    return shown if view.predictions.dtype.kind == "f" else state_of(view).dataset.labels.decode(shown.astype(int))


def assert_shows(view, predict, share=0.996):
    at = places(view)
    assert np.mean(drawn_at(view, at) == predict(at)) >= share
    assert_array_equal(view.predict_at(at), predict(at))


@pytest.mark.parametrize(
    "model",
    [
        KNeighborsClassifier(1),
        SVC(gamma=2),
        RandomForestClassifier(20, random_state=0),
        make_pipeline(StandardScaler(copy=False), LogisticRegression()),
        FixedThresholdClassifier(LogisticRegression(), threshold=0.8),
    ],
    ids=lambda model: type(model).__name__,
)
@pytest.mark.parametrize("labels", [y, 2 * y - 1, np.array(["b", "a"])[y]], ids=["0 and 1", "signs", "text"])
def test_the_background_is_the_models_own_prediction(model, labels):
    model = copy.deepcopy(model).fit(X.copy(), labels)
    before = pickle.dumps(model.predict(X.copy()))
    view = fv.decision_boundary(model, X, labels, test=range(150, 200))
    assert_shows(view, lambda at: model.predict(at.copy()))
    assert_allclose(view.coords, X, rtol=1e-6)
    assert_array_equal(view.predictions, model.predict(X.copy()))
    assert state_of(view).frame.scores["test accuracy"] == model.score(X[150:].copy(), labels[150:])
    assert pickle.dumps(model.predict(X.copy())) == before
    assert view.agreement == 1


def test_twelve_classes_have_no_false_bands():
    rows, labels = make_blobs(360, centers=12, random_state=0)
    model = KNeighborsClassifier().fit(rows, labels * 7)
    view = fv.decision_boundary(model, rows, labels * 7)
    assert_shows(view, model.predict, 0.99)
    assert set(state_of(view).frame.background.runs) == set(range(12))


def test_an_island_round_one_row_is_kept():
    centre = X[7]
    view = fv.decision_boundary(lambda at: np.hypot(*(at - centre).T) < 0.006, X)
    assert drawn_at(view, X[[7]]).tolist() == [True]


@pytest.mark.parametrize("model", [LinearRegression(), SVR(), RandomForestRegressor(10, random_state=0)], ids=repr)
def test_a_regressors_values_are_drawn(model):
    target = np.sin(2 * X[:, 0]) + X[:, 1]
    view = fv.decision_boundary(model.fit(X, target), X, target)
    at = places(view)
    assert np.quantile(np.abs(drawn_at(view, at) - model.predict(at)), 0.95) < 0.01 * np.ptp(target)
    assert_allclose(view.predictions, model.predict(X))


def test_the_window_and_the_cost_do_not_depend_on_units():
    counts = []
    for scale in ([1, 1], [2.0**-20, 2.0**30]):
        calls = []
        view = fv.decision_boundary(
            lambda at, s=scale, calls=calls: calls.append(len(at)) or (at / s)[:, 1] > np.sin(3 * (at / s)[:, 0]),
            X * scale,
            padding=0.2,
        )
        assert_allclose(np.ptp(view.limits, axis=1), 1.4 * np.ptp(X * scale, axis=0))
        counts.append(calls)
    assert counts[0] == counts[1]
    assert len(counts[0]) < 12
    assert sum(counts[0]) < 0.06 * 1024**2


def test_shading_follows_the_probability_and_fades_away_from_training():
    model = LogisticRegression().fit(X, y)
    view = fv.decision_boundary(model, X, y, padding=1)
    mesh = state_of(view).frame.background
    nodes = np.stack(np.meshgrid(*(np.linspace(*ends, 65) for ends in view.limits)), -1).reshape(-1, 2)
    assert_allclose(mesh.certainty.ravel() / 255, 2 * model.predict_proba(nodes).max(axis=1) - 1, atol=0.003)
    gaps = cdist(nodes, X).min(axis=1)
    assert (mesh.nearness.ravel()[gaps < 0.04] == 255).all()
    assert (mesh.nearness.ravel()[gaps > 1.5] == 0).all()


@pytest.mark.parametrize("container", [np.asarray, np.ndarray.tolist, sparse.csr_matrix, pd.DataFrame, pl.DataFrame])
def test_more_columns_give_the_real_model_on_the_principal_plane(container):
    model = RandomForestClassifier(10, random_state=0).fit(IRIS, SPECIES)
    view = fv.decision_boundary(model, container(IRIS), SPECIES)
    pca = PCA(2).fit(IRIS)
    assert_allclose(view.coords, pca.transform(IRIS), atol=1e-5)
    assert_shows(view, lambda at: model.predict(pca.inverse_transform(at)), 0.99)
    unmatched = model.predict(pca.inverse_transform(pca.transform(IRIS))) != model.predict(IRIS)
    assert unmatched.any()
    assert_array_equal(state_of(view).frame.unmatched, unmatched)
    assert view.agreement == pytest.approx(1 - unmatched.mean())
    assert state_of(view).frame.tag.text.startswith("Slice")


@pytest.fixture
def people(random):
    frame = pd.DataFrame(
        {
            "age": random.integers(18, 80, 301),
            "city": pd.Categorical(random.choice(["Oslo", "Rome", "Lima"], 301, p=[0.2, 0.6, 0.2])),
            "income": random.lognormal(10, 0.5, 301),
            "rooms": random.integers(1, 4, 301),
            "owner": random.random(301) < 0.3,
        },
        index=random.permutation(301) + 1000,
    )
    labels = (frame.age / 30 + frame.income / 3e4 + (frame.city == "Oslo") > 2.6).to_numpy()
    steps = make_column_transformer(
        (StandardScaler(), ["age", "income"]), (OneHotEncoder(), ["city", "rooms", "owner"])
    )
    return make_pipeline(steps, LogisticRegression()).fit(frame, labels), frame, labels


@pytest.mark.parametrize("convert", [lambda frame: frame, lambda frame: pl.DataFrame(frame.to_dict("list"))])
def test_a_slice_holds_the_other_columns_at_typical_values_or_at_a_row(people, convert):
    model, frame, labels = people
    view = fv.decision_boundary(model, convert(frame), labels, plane=("age", "income"))

    def with_others(**held):
        return lambda at: model.predict(pd.DataFrame({"age": at[:, 0], "income": at[:, 1], **held}))

    assert_shows(view, with_others(city="Rome", rooms=int(frame.rooms.median()), owner=False))
    row = int(np.argmax(frame.city == "Oslo"))
    view.through = row
    assert_shows(view, with_others(**frame.iloc[row][["city", "rooms", "owner"]]))
    assert not state_of(view).frame.unmatched[row]


def test_a_categorical_or_encoded_column_can_be_an_axis(people):
    model, frame, labels = people
    view = fv.decision_boundary(model, frame, labels, plane=("income", "city"), through=0)
    assert state_of(view).frame.levels == [None, ["Lima", "Oslo", "Rome"]]
    cities = np.array(["Lima", "Oslo", "Rome"])
    others = frame.iloc[0].to_dict()
    assert_shows(
        view,
        lambda at: model.predict(
            pd.DataFrame(others | {"income": at[:, 0], "city": cities[np.rint(at[:, 1]).astype(int)]})
        ),
    )
    for view.plane in (("income", "rooms"), None):
        assert state_of(view).frame.background.kind == "mesh"
        assert not state_of(view).frame.notes


def test_a_model_fitted_on_names_gets_them_even_from_an_array():
    model = LogisticRegression().fit(pd.DataFrame(X, columns=["a", "b"]), y)
    assert_shows(fv.decision_boundary(model, X, y), lambda at: model.predict(pd.DataFrame(at, columns=["a", "b"])))


def test_refit_draws_a_clone_that_saw_only_the_training_rows():
    model, test = KNeighborsClassifier(3).fit(IRIS, SPECIES), np.arange(150) % 3 == 0
    view = fv.decision_boundary(model, IRIS, SPECIES, test=test, refit=True)
    pca = PCA(2).fit(IRIS[~test])
    clone = KNeighborsClassifier(3).fit(pca.transform(IRIS[~test]), SPECIES[~test])
    assert_shows(view, clone.predict)
    assert_array_equal(view.predictions, clone.predict(pca.transform(IRIS)))
    assert model.n_features_in_ == 4
    assert "Refitted" in state_of(view).frame.tag.text


def small_keras(activation, loss):
    keras.utils.set_random_seed(0)
    model = keras.Sequential([keras.Input((2,)), keras.layers.Dense(8, "tanh"), keras.layers.Dense(1, activation)])
    model.compile("adam", loss)
    return model


def test_networks_and_functions_are_drawn():
    torch.manual_seed(0)
    module = torch.nn.Sequential(torch.nn.Linear(2, 8), torch.nn.Tanh(), torch.nn.Dropout(), torch.nn.Linear(8, 2))
    twin = copy.deepcopy(module).eval()
    chances, logits = small_keras("sigmoid", "bce"), small_keras(None, keras.losses.BinaryCrossentropy(True))
    cases = [
        (chances, lambda at: chances.predict(at, 4000, verbose=0)[:, 0] > 0.5),
        (logits, lambda at: logits.predict(at, 4000, verbose=0)[:, 0] > 0),
        (module, lambda at: twin(torch.tensor(at).float()).argmax(1).numpy()),
        (lambda at: special.expit(at[:, 0] - at[:, 1]), lambda at: at[:, 0] > at[:, 1]),
        (lambda at: at[:, 0] - at[:, 1], lambda at: at[:, 0] > at[:, 1]),
        (lambda at: special.softmax(at, axis=1), lambda at: at[:, 0] < at[:, 1]),
        (lambda at: (at[:, 0] > 1).astype(float), lambda at: at[:, 0] > 1),
        (kmeans := KMeans(2, random_state=0).fit(X), kmeans.predict),
    ]
    for model, predict in cases:
        assert_shows(fv.decision_boundary(model, X, y), predict)
    assert module.training


def test_training_is_recorded_and_an_unrecorded_change_is_refused():
    model = small_keras("sigmoid", "bce")
    view = fv.decision_boundary(model, X, y, resolution=256)
    at = places(view)
    first = drawn_at(view, at)
    model.fit(X, y, epochs=2, batch_size=4, verbose=0, callbacks=[fv.KerasCallback(view)])
    assert_shows(view, lambda at: model.predict(at, 4000, verbose=0)[:, 0] > 0.5, 0.99)
    model.fit(X, y, verbose=0)
    with pytest.raises(ValueError, match=r"call view\.record"):
        state_of(view).detail(((0, 1), (0, 1)))
    view.epoch = 0
    assert_array_equal(view.predict_at(at), first)


def test_a_row_with_nan_is_counted_and_a_constant_column_has_finite_axes():
    rows = np.column_stack([X[:, 0], np.ones(200)])
    model = LogisticRegression().fit(rows, y)
    rows[3, 0] = np.nan
    with pytest.warns(UserWarning, match="1 row with NaN"):
        view = fv.decision_boundary(model, rows, y)
    assert np.flatnonzero(np.isnan(view.coords[:, 0])).tolist() == [3]
    assert_array_equal(view.predictions[4:], model.predict(rows[4:]))
    assert np.isfinite(view.limits).all()
    assert 3 not in view.outliers().indices


def test_one_column_is_drawn_in_bands():
    model = KNeighborsClassifier().fit(X[:, :1], y)
    assert_shows(fv.decision_boundary(model, X[:, :1], y), lambda at: model.predict(at[:, :1]), 0.98)


def test_a_model_that_refuses_the_margin_is_drawn_over_the_rows_alone():
    def roots(rows):
        if (rows < 0).any():
            raise ValueError("negative values")
        return np.sqrt(rows)

    rows = X - X.min(axis=0)
    model = make_pipeline(FunctionTransformer(roots), LogisticRegression()).fit(rows, y)
    with pytest.warns(UserWarning, match="negative values"):
        view = fv.decision_boundary(model, rows, y)
    assert_shows(view, model.predict)
    assert view.predict_at([[-5, -5]]).tolist() == [None]


def test_novelty_is_the_distance_to_the_nearest_training_row():
    test = np.arange(200) >= 150
    view = fv.decision_boundary(SVC().fit(X[~test], y[~test]), X, y, test=test)
    scaled = X / X.std(axis=0)
    assert_allclose(view.novelty().scores[test], cdist(scaled[test], scaled[~test]).min(axis=1), atol=1e-6)


def test_every_analysis_works_over_the_input_space(people):
    model, frame, labels = people
    labels = labels.copy()
    flipped = int(np.argmax(model.decision_function(frame)))
    labels[flipped] = False
    view = fv.decision_boundary(model, frame, labels, plane=("age", "income"))
    assert flipped in view.label_issues(3).indices
    view.selection = (frame.city == "Lima").to_numpy()
    assert view.explain().columns[0] == "city"
    assert len(view.clusters(3).table) == 3
    assert_allclose(view.selected.to_frame().probability, model.predict_proba(view.selected.X).max(axis=1), atol=1e-6)
    assert fv.dashboard(view).children[0] is view


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"plane": (0, "age")}, "no column 'age'"),
        ({"plane": (1, 1)}, "two different"),
        ({"y": SPECIES[:5]}, "150 rows but y has 5"),
        ({"X": IRIS[:0]}, "no rows"),
        ({"y": None, "refit": True}, "needs y"),
        ({"through": 150}, "out of range"),
        ({"padding": -1}, "padding"),
        ({"resolution": 10**6}, "resolution"),
        ({"model": lambda at: np.random.default_rng().random(len(at)), "y": None}, "random"),
        ({"model": LinearRegression().fit(IRIS, IRIS), "y": None}, "4 separate outputs"),
    ],
)
def test_bad_input_names_its_cause(options, cause):
    with pytest.raises(ValueError, match=cause):
        fv.decision_boundary(**{"model": SVC().fit(IRIS, SPECIES), "X": IRIS, "y": SPECIES} | options)


def test_an_unfitted_model_is_refused_and_a_bad_setting_changes_nothing():
    with pytest.raises(NotFittedError, match="fit"):
        fv.decision_boundary(SVC(), X, y)
    view = fv.decision_boundary(SVC().fit(IRIS, SPECIES), IRIS, SPECIES)
    before = view.coords
    for name, value in {"dims": 3, "mode": "lanes", "pair": (0, 1), "plane": (0, 9), "through": [1, 2]}.items():
        with pytest.raises(ValueError, match=r"\w"):
            setattr(view, name, value)
    assert_array_equal(view.coords, before)


def test_compared_models_share_zoom_and_selection_and_name_their_disagreements():
    models = {"line": LogisticRegression().fit(X, y), "nearest": KNeighborsClassifier(1).fit(X, y)}
    both = fv.compare(models, X, y)
    assert_array_equal(both.disagreements, np.flatnonzero(models["line"].predict(X) != y))
    both["nearest"].selection, both["line"].limits = [3, 4], ((0, 1), (0, 2))
    assert both["line"].selection.tolist() == [3, 4]
    assert both["nearest"].limits == ((0, 1), (0, 2))
    both["nearest"].limits = None
    assert both["line"].limits == both["nearest"].limits != ((0, 1), (0, 2))


def test_link_shares_a_selection_until_it_is_undone():
    model = LogisticRegression().fit(X, y)
    a, b = fv.decision_boundary(model, X, y), fv.explore(model, X, y)
    b.selection = [1]
    link = fv.link(a, b)
    assert a.selection.tolist() == [1]
    a.selection = [2, 5]
    link.unlink()
    a.selection = []
    assert b.selection.tolist() == [2, 5]
    with pytest.raises(ValueError, match="same rows"):
        fv.link(a, fv.explore(model, X[:9], y[:9]))


@pytest.mark.parametrize("as_function", [False, True])
def test_a_step_with_copy_false_leaves_the_callers_frame_alone(as_function):
    frame = pd.DataFrame(X.copy(), columns=["a", "b"])
    model = make_pipeline(StandardScaler(copy=False), LogisticRegression()).fit(frame.copy(), y)
    view = fv.decision_boundary(model.predict if as_function else model, frame, y)
    assert_array_equal(frame, X)
    assert_array_equal(view.predictions, model.predict(frame.copy()))


def test_a_forest_gives_its_class_and_its_certainty_in_one_call(monkeypatch):
    model = RandomForestClassifier(2, random_state=0).fit(X, y)  # two trees often tie
    calls, own = [], model.predict_proba
    monkeypatch.setattr(model, "predict_proba", lambda at: calls.append(len(at)) or own(at))
    view = fv.decision_boundary(model, X, y)
    assert len(calls) == 7  # the rows, some again, their places, the first grid and three halvings
    assert_shows(view, model.predict)
    nodes = np.stack(np.meshgrid(*(np.linspace(*ends, 65) for ends in view.limits)), -1).reshape(-1, 2)
    assert_allclose(state_of(view).frame.background.certainty.ravel() / 255, 2 * own(nodes).max(axis=1) - 1, atol=0.003)


def test_a_forest_with_a_rule_of_its_own_is_drawn_by_that_rule():
    class Cautious(RandomForestClassifier):
        def predict(self, X):
            return (self.predict_proba(X)[:, 1] > 0.85).astype(int)

    model = Cautious(10, random_state=0).fit(X, y)
    assert_shows(fv.decision_boundary(model, X, y), model.predict)


WORDS = np.array(["low", "mid", "high"])
BANDS = np.digitize(X[:, 0], [0, 1])


@pytest.mark.parametrize("model", [LogisticRegression(), SVC(), RandomForestClassifier(5)], ids=type)
@pytest.mark.parametrize(
    "held",
    [pd.Series, pl.Series, list, lambda words: words.astype(object), lambda words: pd.Categorical(words, WORDS)],
)
def test_text_labels_in_any_container_give_the_models_own_background(model, held):
    labels = held(WORDS[BANDS])
    view = fv.decision_boundary(model.fit(X, labels), X, labels)
    assert_array_equal(view.predictions, model.predict(X))
    assert (drawn_at(view, at := places(view)) == model.predict(at)).mean() > 0.99


@pytest.mark.parametrize("method", ["predict", "predict_proba", "predict_log_proba", "decision_function"])
def test_a_models_method_has_that_models_order_of_classes(method):
    labels = pd.Series(pd.Categorical(WORDS[BANDS], WORDS))
    model = LogisticRegression().fit(X, labels)
    assert_array_equal(fv.decision_boundary(getattr(model, method), X, labels).predictions, model.predict(X))


def test_categories_out_of_sorted_order_are_ambiguous_for_a_function():
    labels = pd.Series(pd.Categorical(WORDS[BANDS], WORDS))
    model = LogisticRegression().fit(X, labels)
    with pytest.warns(UserWarning, match="class_names"):
        fv.decision_boundary(lambda rows: model.predict_proba(rows), X, labels)
    view = fv.decision_boundary(lambda rows: model.predict_proba(rows), X, labels, class_names=model.classes_)
    assert_array_equal(view.predictions, model.predict(X))
    with pytest.raises(ValueError, match="pairs of classes"):
        fv.decision_boundary(SVC(decision_function_shape="ovo").fit(X, labels).decision_function, X, labels)


def test_a_function_may_have_no_label_for_some_places():
    view = fv.decision_boundary(lambda rows: pd.cut(rows[:, 0], [X.min() - 0.01, 0.5, 9], labels=["a", "b"]), X)
    assert view.predict_at([[X.min() - 0.1, 0], [0, 0], [1, 0]]).tolist() == [None, "a", "b"]


def test_without_a_background_there_is_no_agreement():
    def fussy(rows):
        if len(rows) > 1000:
            raise RuntimeError("too many")
        return (rows[:, 0] > 5).astype(int) + (rows[:, 0] > 6)

    with pytest.warns(UserWarning, match="too many"):
        assert np.isnan(fv.decision_boundary(fussy, IRIS).agreement)


def test_rows_that_the_model_imputes_stay_on_the_principal_plane():
    gappy = np.where(np.random.default_rng(0).random(IRIS.shape) < 0.05, np.nan, IRIS)
    model = make_pipeline(SimpleImputer(), KNeighborsClassifier()).fit(gappy, SPECIES)
    view = fv.decision_boundary(model, gappy, SPECIES)
    assert_array_equal(view.predictions, model.predict(gappy))
    assert view.agreement == (view.predict_at(view.coords) == view.predictions).mean()


def test_free_text_is_refused_with_the_cause():
    texts = [f"film {number}0" for number in range(200)]
    with pytest.raises(ValueError, match="not numeric and has 200 values"):
        fv.decision_boundary(make_pipeline(CountVectorizer(), LogisticRegression()).fit(texts, y), texts, y)


def test_an_ordered_category_keeps_its_order_on_an_axis():
    frame = pd.DataFrame({"size": pd.Categorical(WORDS[BANDS], WORDS, ordered=True), "height": X[:, 1]})
    view = fv.decision_boundary(lambda rows: rows["size"].astype(str), frame)
    assert_array_equal(view.coords[:, 0].round(), BANDS)
    assert view.predict_at([[0, 0], [1, 0], [2, 0]]).tolist() == WORDS.tolist()


def test_link_refuses_the_same_index_in_another_order(people):
    model, frame, _ = people
    with pytest.raises(ValueError, match="another order"):
        fv.link(fv.explore(model, frame), fv.explore(model, frame.sort_index()))
