"""Choosing rows by an expression or a text, and getting everything out."""

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal

import featviz_widget as fv
from featviz_widget._session.questions import find
from tests import state_of

RANDOM = np.random.default_rng(0)
ROWS = pd.DataFrame(
    {
        "age": RANDOM.integers(20, 70, 60),
        "net income": np.where(RANDOM.random(60) < 0.2, np.nan, RANDOM.normal(size=60)),
        "region": pd.Categorical(RANDOM.choice(list("NESW"), 60)),
        "note": RANDOM.choice(["Good film", "no goodness", "a & b", None], 60),
        "day": pd.date_range("2024-01-01", periods=60),
    },
    np.arange(60) * 3,
)
FEATURES, Y = RANDOM.standard_normal((60, 2)), RANDOM.integers(2, size=60)
WRONG = (FEATURES[:, 0] > 0) != Y


def view_of(rows=ROWS):
    return fv.explore_features(FEATURES, [1, 0], y=Y, display=rows, class_names=["cat", "dog"], test=range(20))


@pytest.mark.parametrize("rows", [ROWS, pl.from_pandas(ROWS)], ids=["pandas", "polars"])
def test_an_expression_selects_what_pandas_would(rows):
    view, known = view_of(rows), ROWS.assign(error=WRONG, label=Y, test=np.arange(60) < 20)
    for expression in (
        'region == "W" and age > 40',
        "30 <= age < 50 or not error",
        "age > 30 & ~test | label == 1",
        "region not in ['N', 'S']",
        "`net income` * 10 - 1 > -age / 7",
        "`net income` != 0",
        "day >= '2024-02-01'",
        "note == 'a & b'",
    ):
        assert_array_equal(view.query(expression), np.flatnonzero(known.eval(expression, engine="python")))
    for expression, mask in {
        "`net income` is None": ROWS["net income"].isna(),
        "'good' in words(note)": ROWS.note == "Good film",
        "'good' in note": ROWS.note.isin(["Good film", "no goodness"]),
        "label == 'dog' and confidence > 0.7": (Y == 1) & (np.abs(FEATURES[:, 0]) > np.log(7 / 3)),
    }.items():
        assert_array_equal(view.query(expression), np.flatnonzero(mask))
        assert_array_equal(view.selection, np.flatnonzero(mask))
    assert_array_equal(view.search("GOOD f"), np.flatnonzero(ROWS.note == "Good film"))
    assert_array_equal(find(state_of(view), "Good film"), view.selection)
    assert_array_equal(find(state_of(view), "error"), np.flatnonzero(WRONG))


@pytest.mark.parametrize(
    ("expression", "cause"),
    [
        ("agee > 3", "no column 'agee'"),
        ("label == 'cow'", "no class 'cow'"),
        ("age === 3", "not an expression"),
        ("age ** 9 > 1", "not known"),
        ("age == 'old'", "holds numbers"),
        ("note > 3", "different kinds"),
        ("age", "not true or false"),
        ("note * 999 == 'a'", "not a number"),
        ("print('x') == age", "not known"),
        ("age.__class__ == 1", "not known"),
        ("(lambda: age)() > 1", "not known"),
    ],
)
def test_anything_else_names_the_cause_and_runs_nothing(expression, cause, capsys):
    view = view_of()
    view.selection = [4]
    with pytest.raises(ValueError, match=cause):
        view.query(expression)
    assert view.selection.tolist() == [4]
    assert not capsys.readouterr().out


def test_one_table_holds_everything():
    view = view_of()
    view.groups["old"], scores = ROWS.age.to_numpy() > 60, view.outliers().scores
    view.relabel(1 - Y[5], [5])
    view.drop([6])
    table = view.to_frame()
    pd.testing.assert_frame_equal(table[ROWS.columns], ROWS)
    expected = {
        "label": view.labels,
        "was": Y,
        "prediction": view.predictions,
        "dropped": ~view.kept,
        "outliers": scores,
    }
    for name, values in (
        expected | {"group:old": ROWS.age > 60, "x": view.coords[:, 0], "edited": np.arange(60) == 5}
    ).items():
        assert_array_equal(table[name], values)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('region = "W"', ROWS.region == "W"),
        ("region ≠ “W”", ROWS.region != "W"),
        ("age ≥ 60", ROWS.age >= 60),
        ("age ≤ 30 AND NOT test", (ROWS.age <= 30) & (np.arange(60) >= 20)),
        ("note = 'a & b'", ROWS.note == "a & b"),
        ("misclassified", WRONG),
        ("held out", np.arange(60) < 20),
        ("Held-out and misclassified", WRONG & (np.arange(60) < 20)),
        ("training", np.arange(60) >= 20),
        (" Dog ", Y == 1),
        ("cat and error", WRONG & (Y == 0)),
        ('"film"', ROWS.note == "Good film"),
    ],
)
def test_the_find_box_reads_what_people_type(text, expected):
    assert_array_equal(find(state_of(view_of()), text), np.flatnonzero(expected))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("test and eror", r"no column 'eror'. Did you mean error\?"),
        ("Age > 3", "Did you mean age"),
        ("test and", "not an expression"),
        ("region = W", "Put text in quotes"),
        ("age = 0 or 1", "not true or false"),
    ],
)
def test_the_find_box_names_the_cause_of_a_slip(text, cause):
    with pytest.raises(ValueError, match=cause):
        find(state_of(view_of()), text)


def test_words_that_only_look_like_an_expression_are_searched_for():
    state = state_of(view_of(["a test and trace app", "an error", "x = 3"] * 20))
    assert_array_equal(find(state, "test and trace"), np.arange(0, 60, 3))
    assert_array_equal(find(state, '"error"'), np.arange(1, 60, 3))
    assert_array_equal(find(state, "x = 3"), np.arange(2, 60, 3))
    assert not len(find(state, "cash and carry"))


def test_a_wide_frame_is_not_read_again_for_each_column(monkeypatch):
    reads, wrap = [], nw.from_native
    monkeypatch.setattr(nw, "from_native", lambda *given, **options: reads.append(1) or wrap(*given, **options))
    counts = []
    for width in (5, 300):
        view = fv.explore_features(np.ones((4, 1)), [1], display=pd.DataFrame(np.eye(4, width)).add_prefix("c"))
        reads.clear()
        assert view.query("c1 > 0").tolist() == np.flatnonzero(view.to_frame().c1).tolist() == [1]
        counts.append(len(reads))
    assert 0 < counts[0] == counts[1]
