"""Values that JSON lacks come back from a run file as they were."""

import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal, assert_series_equal

import featviz_widget as fv

NUMBERS = np.random.default_rng(0).standard_normal(40)
DAYS = pd.Series(pd.date_range("2020-01-01", periods=40, freq="25h"))
COLUMNS = {
    "dates": DAYS.dt.date,
    "times": DAYS.dt.time,
    "periods": DAYS.dt.to_period("M"),
    "bins": pd.qcut(NUMBERS, 3),
    "intervals": pd.interval_range(0, 40),
    "decimals": [Decimal(number) / 8 for number in range(39)] + [None],
    "mixed": [datetime.datetime(2020, 1, 1, 12), datetime.timedelta(days=3), "text", 1] * 10,
}


def reloaded(view, tmp_path):
    view.selection = np.arange(40)
    view.save(tmp_path / "run.fv")
    return fv.load(tmp_path / "run.fv")


@pytest.mark.parametrize("name", COLUMNS)
def test_a_column_keeps_its_values_and_type(name, tmp_path):
    frame = pd.DataFrame({"a": NUMBERS, "b": NUMBERS**2, name: COLUMNS[name]}).set_index(DAYS.dt.date.rename("day"))
    loaded = reloaded(fv.decision_boundary(lambda rows: rows.a > 0, frame, plane=("b", "a")), tmp_path)
    assert_frame_equal(loaded.selected.X, frame)
    assert loaded.plane == ("b", "a")


def test_labels_that_are_intervals_stay_intervals(tmp_path):
    X, y = np.column_stack([NUMBERS, NUMBERS**2]), pd.Series(COLUMNS["bins"])
    view = fv.explore_features(X, np.array([[-9, 0, 9], [0, 0, 0]]), [0, 2, 0], y, link="softmax")
    loaded = reloaded(view, tmp_path)
    assert_series_equal(loaded.selected.y, y)
    assert loaded.predictions.tolist() == view.predictions.tolist()
