"""What the committed run files were saved from. Those files never change, so neither may these values."""

import datetime
from decimal import Decimal
from fractions import Fraction
from uuid import UUID
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
from dateutil import tz
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import featviz_widget as fv

ROWS = np.arange(24)
CUTS = [0.0, 0.3, 0.6]  # the model at each epoch: `a > cut`


def typed_frame():
    days = pd.Series(pd.date_range("2020-01-01", periods=24, freq="25h", unit="us"))
    columns = {
        "a": np.cos(ROWS),
        "b": np.sin(ROWS).astype("float32"),
        "date": days.dt.date,
        "time": days.dt.time,
        "zoned": days.dt.tz_localize("Asia/Tokyo"),
        "month": days.dt.to_period("M"),
        "bins": pd.cut(ROWS, [-1, 10, 30]),
        "count": pd.array([None, *ROWS[1:]], "Int64"),
        "price": [Decimal(number) / 8 for number in range(23)] + [None],
        "mixed": [datetime.datetime(2020, 1, 1, 12), datetime.timedelta(days=3), "text", 1] * 6,
    }
    return pd.DataFrame(columns).set_axis(pd.Index(100 - ROWS, name="id"))


def typed_boundary():
    frame, cuts = typed_frame(), CUTS[:1]
    y = pd.Series(frame.a > 0.5, name="answer")
    view = fv.decision_boundary(lambda rows: rows.a > cuts[-1], frame, y, plane=("b", "a"), resolution=16, fade=True)
    for cut in CUTS[1:]:
        cuts.append(cut)
        view.record(loss=1 - cut)
    view.selection, view.groups, view.color_by, view.epoch = ROWS, {"ends": [0, 23]}, ROWS % 3, 1
    return view


DAYS = pd.date_range("2020-10-24", periods=4, freq="13h", unit="us")
ZONES = {
    "zoneinfo": ZoneInfo("Europe/Paris"),
    "dateutil": tz.gettz("Europe/Paris"),
    "tzoffset": tz.tzoffset("IST", 19800),
    "tzutc": tz.tzutc(),
    "named": datetime.timezone(datetime.timedelta(hours=-3), "BRT"),
    "utc": datetime.UTC,
}
CELLS = [
    *(None, pd.NA, pd.NaT, float("nan"), -0.0, True, 1, 2**70, 1j, "", "\ud800", "$array", b"\xff\0", bytearray(b"a")),
    *([1, [2.5, None]], (), {"a": {1: (2,)}, "$array": 0}, {1}, frozenset("a"), Fraction(1, 3), UUID(int=7)),
    *(Decimal("1.50"), Decimal("-Infinity"), datetime.date.min, datetime.datetime.max, datetime.timedelta.max),
    *(datetime.time(1, 2, 3, 4, datetime.UTC), datetime.datetime(2020, 10, 25, 2, 30, 0, 0, ZONES["zoneinfo"], fold=1)),
    *(pd.Timestamp("2020-01-01 00:00:00.000000001"), pd.Timedelta(1), pd.Period("2020Q1"), pd.Interval(0, 1, "both")),
    *(np.float32(0.1), np.str_("a"), np.datetime64("2020-01"), np.eye(2, dtype="int8"), np.array([None, "a"])),
    *(DAYS[0].tz_localize(zone) for zone in ZONES.values()),
    *(datetime.datetime(2020, 7, 1, tzinfo=zone) for zone in ZONES.values()),
]
NUMBERS = ("int8", "uint64", "float16", "float32", "complex128", "bool")
PANDAS = {
    **{name: pd.Series([0, 1, 2, 3], dtype="int64").astype(name) for name in NUMBERS},
    **{name: pd.Series([0, 1, None, 1], dtype=name) for name in ("Int8", "UInt64", "Float32", "boolean", "Sparse[f8]")},
    **{name: pd.Series(["a", "", None, "é"], dtype=name) for name in ("str", "string[python]", "string[pyarrow]")},
    **{name: pd.Series(DAYS.tz_localize("UTC").tz_convert(zone).insert(0, pd.NaT)[:4]) for name, zone in ZONES.items()},
    "ids": pd.Series([2**53 + 1, None, -(2**63), 0], dtype="Int64"),
    "seconds": pd.Series(np.array(["1066-10-14", "NaT", "9000-01-01", "1970"], "M8[s]")),
    "ages": pd.Series(np.array([10**14, "NaT", 0, -1], "m8[s]")),
    "long timedeltas": pd.Series([datetime.timedelta(days=900_000_000), None] * 2, dtype=object),
    "byte categories": pd.Series([b"\xff", b"\xfe", None, b"a"], dtype="category"),
    "ordered": pd.Series(pd.Categorical([3, 1, None, 1], [3, 2, 1], ordered=True)),
    "bins": pd.Series(pd.cut(DAYS, 2)),
    "periods": pd.Series(DAYS.to_period("W-WED")).shift(),
    "intervals": pd.Series(pd.arrays.IntervalArray.from_tuples([None, (0.0, 1), (1, 2), (2, 3)], "left")),
    "lists": pd.Series([[1, 2], [], None, ["a"]]),
    "bytes": pd.Series([b"\xff", b"", None, b"a\0"]),
    "texts": pd.Series(["a", None, np.nan, "b"], dtype=object),
    "mixed": pd.Series([1, "1", 1.0, True], dtype=object),
    **{
        f"arrow {kind}": pd.Series(pd.arrays.ArrowExtensionArray(pa.array([value, None] * 2, kind)))
        for kind, value in {
            pa.int64(): 2**53 + 1,
            pa.string(): "a",
            pa.binary(): b"\xff",
            pa.decimal128(9, 2): Decimal("1.25"),
            pa.date32(): datetime.date(2020, 1, 1),
            pa.timestamp("ms", "Asia/Tokyo"): 5,
            pa.list_(pa.int8()): [1, None],
            pa.struct({"a": pa.string()}): {"a": "b"},
            pa.dictionary(pa.int8(), pa.string()): "a",
        }.items()
    },
}
POLARS = {
    str(kind): pl.Series([value, None] * 2, dtype=kind)
    for kind, value in [
        (pl.Int64, 2**53 + 1),
        (pl.UInt8, 255),
        (pl.Int128, 2**100),
        (pl.Float32, float("nan")),
        (pl.Boolean, True),
        (pl.String, "é"),
        (pl.Binary, b"\xff"),
        (pl.Categorical, "a"),
        (pl.Enum(["z", "a"]), "a"),
        (pl.Decimal(9, 2), Decimal("1.25")),
        (pl.Date, datetime.date(2020, 1, 1)),
        (pl.Time, datetime.time(1, 2)),
        (pl.Datetime("ms", "Asia/Tokyo"), 5),
        (pl.Duration("ms"), 10**15),
        (pl.List(pl.Int8), [1, None]),
        (pl.Array(pl.Int8, 2), [1, 2]),
        (pl.Struct({"a": pl.String}), {"a": "b"}),
        (pl.Null, None),
        (pl.Object, Fraction(1, 3)),
    ]
}


def pandas_frame():
    rows = np.arange(len(CELLS))
    columns = {name: column.iloc[rows % 4].reset_index(drop=True) for name, column in PANDAS.items()}
    frame = pd.DataFrame(columns | {"cells": pd.Series(CELLS, dtype=object)})
    frame.attrs = {"unit": "cm"}
    return frame.set_axis(pd.date_range("2020", periods=len(rows), freq="2h", unit="s", name="hour"))


def polars_frame():
    return pl.DataFrame(POLARS)


EVERY_KIND = {"pandas": pandas_frame, "polars": polars_frame}


def holding(X):
    """A view with every row selected, of a model that ignores X."""
    rows = np.arange(X.shape[0] if hasattr(X, "shape") else len(X))
    ones = FunctionTransformer(lambda some: np.ones((some.shape[0] if hasattr(some, "shape") else len(some), 1)))
    view = fv.explore(make_pipeline(ones, LinearRegression()).fit(X, rows), X)
    view.selection = rows
    return view


def assert_identical(found, given):
    """Stricter than the libraries' own checks, for which 1 is 1.0, and a zone is its offset."""
    assert type(found) is type(given)
    if isinstance(given, pl.DataFrame):
        assert found.schema == given.schema
        assert repr(found.to_dict(as_series=False)) == repr(given.to_dict(as_series=False))
    elif isinstance(given, pd.DataFrame):
        assert found.attrs == given.attrs
        for name in ("index", "columns"):
            assert_identical(getattr(found, name), getattr(given, name))
        for (_, column), (_, original) in zip(found.items(), given.items(), strict=True):
            assert_identical(column, original)
    else:
        for name in ("dtype", "name", "names", "freq", "shape"):
            assert repr(getattr(found, name, None)) == repr(getattr(given, name, None))
        assert getattr(found, "dtype", None) == getattr(given, "dtype", None)
        assert [(type(cell), repr(cell)) for cell in found] == [(type(cell), repr(cell)) for cell in given]


def worked_on():
    """A view with added rows, of which the last three are far from all others, edits, and every analysis."""
    rows = np.arange(412)
    X = pd.DataFrame({"a": np.cos(rows), "b": np.sin(rows * 0.7), "c": np.cos(rows * 0.31)})
    X.iloc[5], X.iloc[-3:] = X.iloc[4], X.iloc[-3:] + 40
    y = np.where((X.a > 0) & (X.b < 0.5), "yes", "no")
    view = fv.explore_features(X[:400], [4, 0, 0], 0, y[:400])
    view.relabel("yes", [2, 3])
    view.drop([7])
    view.add(X[400:], name="later")
    view.outliers(5), view.label_issues(5), view.novelty(5), view.neighbors(0, 3)
    view.clusters(3), view.weak_spots(), view.duplicates()
    view.color_by = "cluster"
    return view
