"""`drift` names the columns that moved, and the new rows that cause it."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.datasets import load_digits
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import featviz_widget as fv


def people(random, rows):
    table = pd.DataFrame(random.standard_normal((rows, 3)), columns=["income", "age", "height"])
    return table.assign(
        town=random.choice(["Oslo", "Rome", "Lima"], rows),
        street=[f"s{number}" for number in random.integers(80, size=rows)],
        name=[f"{number:x}" for number in random.integers(1 << 40, size=rows)],
        note=[" ".join(f"w{number}" for number in random.integers(60, size=5)) for _ in range(rows)],
    )


def blind_view(random, new, frame=pd.DataFrame):
    """The features are noise, so only the columns can tell."""
    view = fv.explore_features(random.standard_normal((600, 2)), [1, 0], display=frame(people(random, 600)))
    view.add(random.standard_normal((len(new), 2)), display=frame(new))
    return view


@pytest.mark.parametrize("frame", [pd.DataFrame, np.asarray])
@pytest.mark.parametrize("gaps", [60, 200])
@pytest.mark.parametrize(
    "model", [make_pipeline(SimpleImputer(), LogisticRegression()), HistGradientBoostingClassifier(max_iter=5)]
)
def test_a_column_that_has_gone_missing_is_named(random, model, gaps, frame):
    X = people(random, 800).iloc[:, :3]
    y = X.income > 0
    X.loc[600 : 599 + gaps, "height"] = np.nan
    view = fv.explore(model.fit(frame(X[:400]), y[:400]), frame(X[:600]), y[:600], test=range(400, 600))
    view.add(frame(X[600:]))
    found, name = view.drift(), "height" if frame is pd.DataFrame else "x2"
    assert found.columns == [name]
    assert f"these rows differ, in '{name}'" in found.summary
    assert found.groups[f"{name} is missing"].tolist() == list(range(600, 600 + gaps))


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.from_pandas])
@pytest.mark.parametrize(
    ("column", "cells", "words"),
    [
        ("town", "Kyiv", 'town is "Kyiv"'),
        ("street", [f"t{number}" for number in range(40)], "street is a new category"),
        ("note", [f"w{number} w1{number} refund" for number in range(40)], 'note has "refund"'),
        ("age", 99.0, "age is 99"),
    ],
)
def test_a_new_category_word_or_value_is_a_group(random, frame, column, cells, words):
    new = people(random, 200)
    new.loc[:39, column] = cells
    found = blind_view(random, new, frame).drift()
    assert found.columns == [column]
    assert {name: rows.tolist() for name, rows in found.groups.items()} == {words: list(range(600, 640))}


def test_rows_from_one_source_seldom_differ():
    results = [blind_view(random, people(random, 150)).drift() for random in map(np.random.default_rng, range(20))]
    assert sum(found.p_value < 0.05 for found in results) <= 2
    assert not any(found.columns or found.groups for found in results if found.p_value >= 0.05)


def test_serial_numbers_times_of_arrival_and_a_display_that_was_left_out_are_no_drift(random):
    table = pd.DataFrame({"id": np.arange(400), "at": pd.date_range("2024", periods=400), "x": random.random(400)})
    view = fv.explore_features(random.standard_normal((300, 2)), [1, 0], display=table[:300])
    shown = view.add(random.standard_normal((100, 2)), display=table[300:])
    assert view.drift(shown).columns == view.drift(view.add(random.standard_normal((100, 2)))).columns == []


def test_a_forest_that_knows_all_the_old_rows_by_heart_sees_only_real_drift():
    X, y = load_digits(return_X_y=True)
    known = np.random.default_rng(0).permutation(np.flatnonzero(y != 9))
    old = X[known[:800]], y[known[:800]]
    view = fv.explore(RandomForestClassifier(30, random_state=0).fit(*old), *old)
    usual, mixed = view.add(X[known[800:1200]]), view.add(np.vstack([X[known[1200:]], X[y == 9][:80]]))
    assert view.drift(mixed).p_value < 0.05 < view.drift(usual).p_value


def test_digits_of_an_unseen_class_are_a_group():
    X, y = load_digits(return_X_y=True)
    known = np.random.default_rng(0).permutation(np.flatnonzero(y != 9))
    view = fv.explore_embeddings(X[known[:1200]], y[known[:1200]], sample=1100)
    added = view.add(np.vstack([X[y == 9][:81], X[known[1200:1550]]]))
    grouped = np.concatenate(list(view.drift().groups.values()))
    assert np.isin(added[:81], grouped).mean() > 0.7
    assert np.isin(grouped, added[:81]).mean() > 0.9
