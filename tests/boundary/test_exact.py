"""A boundary that is called exact has every row on its own prediction."""

import re

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier

import featviz_widget as fv
from tests import state_of


def drawn_at(view, at):
    return state_of(view).dataset.labels.decode(state_of(view).frame.background.at(at).astype(int))


def tag(view):
    frame = state_of(view).frame
    return " · ".join([frame.tag.text, *re.findall(r"matches [\d.]+%", " ".join(frame.details))])


@pytest.fixture
def passengers(random):
    return pd.DataFrame({"pclass": random.integers(1, 4, 300), "age": random.uniform(1, 70, 300)})


@pytest.mark.parametrize("unknown", ["ignore", "error"])
@pytest.mark.parametrize(
    "convert", [lambda frame: frame, lambda frame: frame * 0.5, pd.DataFrame.to_numpy, lambda f: pl.DataFrame(dict(f))]
)
def test_a_number_that_codes_a_category_has_a_band_for_each_value(passengers, unknown, convert):
    X, y = convert(passengers), (passengers.pclass == 1) | ((passengers.pclass == 2) & (passengers.age < 30))
    encoder = make_column_transformer((OneHotEncoder(handle_unknown=unknown), [0]), remainder="passthrough")
    model = make_pipeline(encoder, DecisionTreeClassifier(random_state=0)).fit(X, y)
    view = fv.decision_boundary(model, X, y)
    assert tag(view) == "Exact"
    for step in (-0.4, 0, 0.4):
        beside = view.coords + np.array([step * view.coords[:, 0].min(), 0])
        assert_array_equal(view.predict_at(beside), model.predict(X))
        assert np.mean(drawn_at(view, beside) == model.predict(X)) > 0.99


def test_a_number_that_the_model_reads_as_a_number_is_not_banded(passengers):
    model = LogisticRegression().fit(passengers, passengers.pclass * 20 > passengers.age)
    at = pd.DataFrame({"pclass": np.linspace(1, 3, 500), "age": 33.0})
    assert_array_equal(fv.decision_boundary(model, passengers).predict_at(at), model.predict(at))


def test_rows_on_a_threshold_agree_with_the_model(random):
    tenths, hundredths = random.integers(0, 11, (300, 2)) / 10, random.standard_normal((600, 2)).round(2)
    booster = HistGradientBoostingClassifier(max_iter=20).fit(hundredths, random.random(600) < 0.5)
    for predict, X in [(lambda rows: rows[:, 0] >= 0.7, tenths), (booster.predict, hundredths)]:
        view = fv.decision_boundary(predict, X)
        assert_array_equal(view.coords, X)
        assert_array_equal(view.predict_at(view.coords), predict(X))


def test_the_tag_follows_what_is_drawn(random):
    X = random.random((200, 2))
    memorised = fv.decision_boundary(lambda rows: np.isin(rows[:, 0], X[:50, 0]), X)
    assert tag(memorised) == "Mesh · matches 75%"
    by_index = fv.decision_boundary(lambda rows: rows.index.to_numpy() >= 1150, pd.DataFrame(X, range(1000, 1200)))
    assert (tag(by_index), by_index.agreement) == ("Not exact · matches 75%", 0.75)


def test_a_gap_and_the_word_none_are_two_values(random):
    frame = pd.DataFrame({"pet": np.array(["none", None, "cat"] * 20, object), "age": random.random(60)})
    view = fv.decision_boundary(lambda rows: rows.pet.isna().to_numpy(), frame)
    assert len(set(view.coords[:, 0].round())) == 3
    assert_array_equal(view.predict_at(view.coords), frame.pet.isna())


@pytest.mark.parametrize("imputes", [True, False])
@pytest.mark.parametrize("plane", [None, (0, 1), (1, 2)])
@pytest.mark.filterwarnings("ignore:1 row with NaN")
def test_a_slice_goes_through_a_row_with_a_gap(random, imputes, plane):
    X = random.standard_normal((80, 4))
    model = make_pipeline(*[SimpleImputer()] * imputes, LogisticRegression()).fit(X, X.sum(axis=1) > 0)
    X[5, 2] = np.nan
    view = fv.decision_boundary(model, X, plane=plane, through=5, resolution=32)
    assert view.agreement > 0.5
    if plane:
        held = np.where(np.isnan(X[5]), np.nan if imputes else np.nanmedian(X[:, 2]), X[5]) * np.ones((50, 1))
        held[:, plane] = at = random.standard_normal((50, 2))
        assert_array_equal(view.predict_at(at), model.predict(held))


COLUMNS = {
    "float64": lambda random: random.standard_normal(120),
    "float32": lambda random: random.standard_normal(120).astype("f4"),
    "tenths": lambda random: random.integers(0, 11, 120) / 10,
    "far": lambda random: 1.7e9 + random.integers(0, 999, 120) / 8,
    "bool": lambda random: random.random(120) < 0.5,
    "text": lambda random: random.choice(["none", "a", "b"], 120).tolist(),
    "gappy text": lambda random: [["none", "a", None][code] for code in random.integers(0, 3, 120)],
    "date": lambda random: np.datetime64("2020-01-01", "us") + random.integers(0, 5, 120) * np.timedelta64(1, "D"),
    "duration": lambda random: random.integers(0, 5, 120).astype("m8[ms]"),
    **{kind: lambda random, kind=kind: random.integers(1, 9, 120).astype(kind) for kind in ("i1", "i8", "u1", "u4")},
}


@pytest.mark.parametrize("seed", range(40))
def test_a_view_tagged_exact_shows_the_models_prediction_at_every_row(seed):
    random = np.random.default_rng(seed)
    names = list(COLUMNS)
    kinds = names[seed % len(names)], names[random.integers(len(names))]
    X = (pd.DataFrame, pl.DataFrame)[seed % 2]({"a": COLUMNS[kinds[0]](random), "b": COLUMNS[kinds[1]](random)})
    if not seed % 4:
        X = X.convert_dtypes() if seed % 8 or X.a.nunique() > 50 else X.astype({"a": "category"})
    rule = {}

    def predict(rows):
        """Thresholds that lie on a row, and equality where a column is not a number."""
        votes = []
        for name, cell in rule.items():
            cells = np.array(rows[name].to_list(), object)
            is_ordered = isinstance(cell, float | int) and not isinstance(cell, bool) and seed % 3 and cell == cell
            votes.append(cells.astype(float) >= cell if is_ordered else np.array(list(map(str, cells))) == str(cell))
        return np.sum(votes, axis=0).astype(int)

    def retrain():
        rule.update({name: X[name].to_list()[random.integers(120)] for name in "ab"})

    retrain()
    view = fv.decision_boundary(predict, X, np.arange(120) % 3, resolution=128, task="classification")
    for action in random.permutation(["record", "plane", "through", "zoom"]):
        if action == "record":
            retrain()
            view.record()
        elif action == "plane":
            view.plane = ("b", "a")
        elif action == "through":
            view.through = int(random.integers(120))
        else:
            view.limits = ((0, 1), (0, 1))
        assert tag(view).startswith(("Exact", "Mesh"))
        assert_array_equal(view.predictions, predict(X))
        assert_array_equal(view.predict_at(view.coords), predict(X))
