"""Units, wild cells and types, as they come in users' tables."""

import datetime
import tracemalloc
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import adjusted_rand_score
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.neural_network import MLPClassifier

import featviz_widget as fv

BLOB = np.arange(300) % 3


def view_of(features, y=None, **options):
    return fv.explore_features(features, np.eye(features.shape[1])[0], 0, y, **options)


@pytest.mark.parametrize("width", [3, 4, 12, 30, 63, 64, 200])
@pytest.mark.parametrize("apart", [10, 1000])
def test_blobs_along_their_own_columns_are_three_clusters(random, width, apart):
    features = random.standard_normal((300, width)) + apart * np.eye(width)[BLOB]
    assert adjusted_rand_score(BLOB, view_of(features).clusters().labels) > 0.98


def test_blobs_along_one_column_are_found_beside_a_column_in_another_unit(random):
    features = random.standard_normal((300, 30)) + 12 * BLOB[:, None] * np.eye(30)[0]
    features[:, -1] *= 1e5
    assert adjusted_rand_score(BLOB, view_of(features).clusters().labels) > 0.98


@pytest.mark.parametrize("width", [10, 70, 200])
@pytest.mark.parametrize("has_units", [False, True])
def test_a_table_is_compared_by_its_scaled_columns_however_many(random, width, has_units):
    table = random.standard_normal((300, width)) + 3 * (BLOB == 0)[:, None]
    table[17, 1:5] += 10
    if has_units:
        table[:, 0] = random.lognormal(10.5, 0.4, 300)
    view = fv.explore(LinearDiscriminantAnalysis().fit(table, BLOB == 0), table, BLOB == 0)
    assert view.outliers().indices[0] == view.novelty().indices[0] == 17


@pytest.mark.filterwarnings("ignore:Stochastic Optimizer")
@pytest.mark.parametrize("width", [8, 100])
def test_activations_are_compared_by_cosine_however_few(random, width, tmp_path):
    table = random.standard_normal((300, 5))
    model = MLPClassifier((width,), activation="tanh", max_iter=5, random_state=0).fit(table, BLOB)
    hidden = np.tanh(table @ model.coefs_[0] + model.intercepts_[0])
    fv.explore(model, table, BLOB).save(tmp_path / "run.fv")
    scores = fv.load(tmp_path / "run.fv").neighbors(0).scores
    np.testing.assert_allclose(scores[1:], cosine_similarity(hidden[:1], hidden[1:])[0], atol=1e-6)


def test_income_does_not_drown_age(random):
    table = np.column_stack([25 + 20 * BLOB + random.standard_normal(300), random.uniform(2e4, 9e4, 300)])
    assert adjusted_rand_score(BLOB, view_of(table).clusters().labels) > 0.9


def boundary_of(features, y):
    return fv.decision_boundary(lambda rows: rows[:, 0] > 5, features, y, plane=(0, 2), resolution=16)


def sparse_view_of(features, y):
    return view_of(sparse.csr_matrix(features), y)


@pytest.mark.parametrize("width", [3, 30, 80])
@pytest.mark.parametrize(
    ("make", "row", "wild"),
    [(boundary_of, 0, 1e300), (boundary_of, 17, -1e300), (view_of, 17, 1e9), (sparse_view_of, 0, 1e100)],
)
def test_a_wild_cell_is_first_and_the_rest_keep_their_order(random, width, make, row, wild):
    features, y = random.standard_normal((300, width)) + 10 * np.eye(width)[BLOB], BLOB == 0
    rest = np.delete(np.arange(300), row)
    without = make(features[rest], y[rest])
    features[row, 1] = wild
    view = make(features, y)
    for search in ("outliers", "novelty"):
        assert getattr(view, search)().indices[0] == row
        np.testing.assert_allclose(getattr(view, search)().scores[rest], getattr(without, search)().scores, 0.01)
    assert view.neighbors(rest[40]).indices.tolist() == rest[without.neighbors(40).indices].tolist()
    assert np.isfinite(view.label_issues().scores).all()
    for count in (None, 3):
        assert adjusted_rand_score(BLOB[rest], view.clusters(count).labels[rest]) == 1
    assert view.explain([row]).columns[0] == 1


@pytest.mark.parametrize("form", [np.asarray, pd.DataFrame])
@pytest.mark.parametrize("row", [0, 200])
def test_a_wild_cell_does_not_hide_its_column_from_explain(random, form, row):
    table = random.standard_normal((300, 4))
    table[:50] += [0, 3, 2, 1]
    table[row, 1] = 1e300
    assert view_of(np.ones((300, 1)), display=form(table)).explain(range(50)).columns == [1, 2, 3, 0]


DAYS = pd.date_range("2020-01-01", periods=300)
ORDERED = {
    "date": (DAYS.date, 2020 + 24.5 / 365.25),
    "period": (DAYS.to_period("D"), 2020 + 24.5 / 365.25),
    "datetime": (pd.Series(DAYS.tz_localize("UTC").to_pydatetime(), dtype=object), 2020 + 24.5 / 365.25),
    "decimal": ([Decimal(number) / 10 for number in range(299)] + [None], 2.45),
    "timedelta": (pd.Series([datetime.timedelta(days) for days in range(300)], dtype=object), 24.5),
    "time": ([datetime.time(*divmod(minutes, 60)) for minutes in range(300)], 24.5 / 60),
}


@pytest.mark.parametrize(
    ("frame", "kind"),
    [*((pd.DataFrame, kind) for kind in ORDERED), (pl.DataFrame, "decimal"), (pl.DataFrame, "time")],
)
def test_dates_periods_and_decimals_are_ordered(random, frame, kind):
    cells, mean = ORDERED[kind]
    table = frame({"noise": random.random(300), "when": cells})
    found = view_of(np.ones((300, 1)), display=table).explain(range(50))
    first = found.to_frame().iloc[0]
    assert (first.name, first["level"], first["inside"]) == ("when", None, pytest.approx(mean, abs=0.002))
    assert found.rows_like("when").tolist() == list(range(100))


@pytest.mark.parametrize(
    "names",
    [pd.MultiIndex.from_product([["temp"], ["min", "max"]]), pd.to_datetime(["2020", "2021"]), [0.5, 1.5]],
    ids=["tuples", "dates", "floats"],
)
def test_any_column_name_can_be_coloured_by(names):
    table = pd.DataFrame({0: np.arange(300.0), 1: BLOB}).set_axis(names, axis=1)
    view = view_of(np.arange(300.0)[:, None], display=table)
    view.color_by = names[1]
    assert view.color_by == str(names[1])
    legend = [text.get_text() for text in view.figure().legends[0].get_texts()]
    assert legend[:3] == [f"{names[1]} {value}" for value in range(3)]


@pytest.mark.parametrize("form", [list, pd.Series, pl.Series, lambda cells: np.array(cells, object)])
def test_one_long_cell_does_not_widen_every_row(form):
    cells = form(["long " * 4000, None, *["short"] * 1998])
    tracemalloc.start()
    try:
        view = view_of(np.arange(2000.0)[:, None], cells, display=pd.DataFrame({"note": list(cells), "number": 1}))
        view.color_by = cells
        view.color_by = "note"
        assert view.predictions[-1] == "short"
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 2000 * 20_000 / 4
