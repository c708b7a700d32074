"""The caller's rows come back from a run file as they were, or saving says otherwise."""

import datetime
import sys
from collections import namedtuple

import numpy as np
import pandas as pd
import polars as pl
import pytest
from dateutil import tz
from pandas.testing import assert_series_equal
from PIL import Image
from scipy import sparse

import featviz_widget as fv
from tests.export.fixtures import CELLS, DAYS, EVERY_KIND, PANDAS, POLARS, assert_identical, holding

NUMBERS = np.random.default_rng(0).standard_normal(40)


def reloaded(view, tmp_path):
    view.save(tmp_path / "run.fv")
    return fv.load(tmp_path / "run.fv")


def assert_kept(X, tmp_path):
    view = holding(X)
    assert_identical(reloaded(view, tmp_path).selected.X, view.selected.X)


@pytest.mark.parametrize("library", EVERY_KIND)
def test_every_kind_of_column_keeps_its_values_and_type(library, tmp_path):
    frame = EVERY_KIND[library]()
    assert_identical(reloaded(holding(frame), tmp_path).selected.X, frame)


def drawn_column(random, count):
    if random.random() < 0.25:
        some = random.choice(len(CELLS), random.integers(1, 6))
        return pd.Series([CELLS[number] for number in random.choice(some, count)], dtype=object)
    return PANDAS[random.choice(list(PANDAS))].iloc[random.integers(4, size=count)].reset_index(drop=True)


def drawn_index(random, count):
    unfit = ("float16", "lists", "arrow list", "arrow struct", "arrow dict", "Sparse")
    column = PANDAS[random.choice([name for name in PANDAS if not name.startswith(unfit)])]
    labels = pd.Index(column.iloc[random.integers(4, size=count)], name=("a", 1))
    return [
        pd.RangeIndex(count),
        pd.RangeIndex(3 * count, 0, -3, name="back"),
        pd.date_range("2020", periods=count, freq=random.choice(["B", "W-WED", "90min", "QE"]), tz="Asia/Tokyo"),
        pd.timedelta_range(0, periods=count, freq="2h"),
        pd.MultiIndex.from_arrays([random.choice(["x", "y"], count), random.permutation(count)], names=[None, 0]),
        *[labels] * 3,
    ][random.integers(8)]


@pytest.mark.parametrize("seed", range(40))
def test_any_pandas_frame_loads_equal(seed, tmp_path):
    random = np.random.default_rng(seed)
    count, width = random.choice([2, 5, 30]), random.integers(1, 7)
    frame = pd.DataFrame({number: drawn_column(random, count) for number in range(width)})
    frame.index = drawn_index(random, count)
    names = drawn_index(random, width)
    frame.columns = names if names.is_unique and not names.to_flat_index().hasnans else frame.columns
    assert_kept(frame, tmp_path)


@pytest.mark.parametrize("seed", range(20))
def test_any_polars_frame_loads_equal(seed, tmp_path):
    random = np.random.default_rng(seed)
    rows = random.integers(4, size=random.choice([2, 5, 30]))
    names = random.choice(list(POLARS), random.integers(1, 7), replace=False).tolist()
    assert_kept(pl.DataFrame({name: POLARS[name][rows] for name in names}), tmp_path)


@pytest.mark.parametrize(
    "X",
    [
        [[1, "a", None], [2.5, "b", b"c"]],
        [np.ones((4, 4)), np.ones((5, 3), "uint8")],
        np.array([[1, "a", datetime.date.min], [None, 2.5, b""]], object),
        pd.Series(["a", "b"], name=("c", 1)),
        pl.Series("words", ["a", None]),
    ],
    ids=["rows", "images", "objects", "series", "polars series"],
)
def test_other_containers_load_equal(X, tmp_path):
    assert_kept(X, tmp_path)


@pytest.mark.parametrize("kind", [sparse.csr_array, sparse.csc_matrix, sparse.coo_array])
def test_a_sparse_matrix_keeps_its_format(kind, tmp_path):
    found = reloaded(holding(kind(np.eye(3))), tmp_path).selected.X
    assert (type(found), found.toarray().tolist()) == (kind, np.eye(3).tolist())


def test_without_polars_its_frames_come_back_as_pandas_with_every_digit(tmp_path, monkeypatch):
    holding(pl.DataFrame({"id": [2**53 + 1, None], "word": ["a", "b"]})).save(tmp_path / "run.fv")
    monkeypatch.setitem(sys.modules, "polars", None)
    found = fv.load(tmp_path / "run.fv").selected.X
    assert (found["id"].tolist(), found["word"].tolist()) == ([2**53 + 1, pd.NA], ["a", "b"])


POINT = namedtuple("Point", "x")(1)
ODD_DAYS = [day.replace(tzinfo=tz.tzstr("EST5EDT")) for day in DAYS.to_pydatetime()]
WORKING_DAYS = pd.date_range("2020", periods=4, freq=pd.offsets.CustomBusinessDay(holidays=["2020-01-02"]))


@pytest.mark.parametrize(
    ("column", "warning", "kept"),
    [
        (pd.Series([[POINT], 1]), "type Point are kept as their text", [["Point(x=1)"], 1]),
        (pd.Series(ODD_DAYS, dtype=object), "but not that zone", ODD_DAYS),
        (pd.Series(1, WORKING_DAYS), "not its frequency", [1] * 4),
        (pd.Series(1, pd.date_range("2020", periods=4, freq=pd.DateOffset(months=1))), "not its frequency", [1] * 4),
    ],
)
def test_what_cannot_be_kept_is_warned_of(column, warning, kept, tmp_path):
    with pytest.warns(UserWarning, match=warning):
        found = reloaded(holding(pd.DataFrame({"n": 1, "odd": column})), tmp_path).selected.X
    assert (found["odd"].tolist(), found.index.tolist()) == (kept, column.index.tolist())


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame({"n": [1, 2]}, pd.Index([None, 1], dtype="Int64")),
        pd.DataFrame({"cells": [None, [1, 2]]}),
        pd.DataFrame({"cells": [[1, [2, 3]], "a"]}),
    ],
    ids=["a gap in the index", "lists after a gap", "ragged lists"],
)
def test_an_awkward_first_row_is_shown_and_kept(frame, tmp_path):
    assert_kept(frame, tmp_path)


def test_text_that_arrow_refuses_keeps_its_dtype(tmp_path):
    assert_kept(pd.DataFrame({"n": 1, "text": pd.Series(["\ud800", None], dtype="string[python]")}), tmp_path)


def test_a_value_that_was_blanked_is_not_in_the_file(tmp_path):
    secret = 0x1122334455667788
    column = pd.array([secret, 1], "Int64")
    column[0] = pd.NA
    assert_kept(pd.DataFrame({"n": column}), tmp_path)
    assert np.int64(secret).tobytes() not in (tmp_path / "run.fv").read_bytes()


def test_an_x_that_no_budget_could_hold_is_warned_of(tmp_path):
    with pytest.warns(UserWarning, match="X is left out"):
        reloaded(holding([Image.new("L", (4, 4))] * 3), tmp_path)


def test_labels_that_are_intervals_stay_intervals(tmp_path):
    X, y = np.column_stack([NUMBERS, NUMBERS**2]), pd.Series(pd.qcut(NUMBERS, 3))
    view = fv.explore_features(X, np.array([[-9, 0, 9], [0, 0, 0]]), [0, 2, 0], y, link="softmax")
    view.selection = np.arange(40)
    loaded = reloaded(view, tmp_path)
    assert_series_equal(loaded.selected.y, y)
    assert loaded.predictions.tolist() == view.predictions.tolist()
