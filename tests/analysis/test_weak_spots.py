from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest

import featviz_widget as fv


def people(random, rows=3000):
    table = pd.DataFrame({f"noise {number}": random.standard_normal(rows) for number in range(4)})
    return table.assign(age=random.uniform(20, 70, rows), region=random.choice(list("NESW"), rows))


def failing(random, display, weak, **options):
    """A classifier that is wrong on 60% of the weak rows, and on 5% of the others."""
    logits = random.standard_normal((len(weak), 1))
    wrong = random.random(len(weak)) < np.where(weak, 0.6, 0.05)
    return fv.explore_features(logits, [1], 0, (logits[:, 0] > 0) ^ wrong, display=display, **options)


def overlap(rows, mask):
    return mask[rows].sum() / len(np.union1d(rows, np.flatnonzero(mask)))


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.from_pandas])
def test_a_planted_rule_is_found_once(random, frame):
    table = people(random)
    weak = ((table.region == "W") & (table.age > 60)).to_numpy()
    view = failing(random, frame(table), weak)
    found = view.weak_spots()
    (line,) = found.to_frame().itertuples()
    assert line.rule.count(" and ") == 1
    assert overlap(found.rows(0), weak) > 0.85
    assert view.query(line.rule).tolist() == found.rows(0).tolist()
    wrong = view.predictions != view.labels
    assert (line.rows, line.error) == (len(found.rows(0)), wrong[found.rows(0)].mean())
    assert line.error_elsewhere == np.delete(wrong, found.rows(0)).mean()


KINDS = {
    "range": lambda at: 20 + 50 * np.where(at < 0.1, at + 0.4, np.where(at < 0.5, at - 0.1, at)),
    "float32": lambda at: np.float32(np.round(at - 1, 1) + 0.01),
    "gap": lambda at: np.where(at < 0.1, np.nan, at * 1000 % 1),
    "nullable": lambda at: pd.array(np.where(at < 0.9, at * 1000, None).astype(float).round(), "Int64"),
    "flag": lambda at: at < 0.1,
    "levels": lambda at: pd.Categorical(
        np.array(['a "b" & `c`', "d\\\n", *"efghijklmnopqrstuv"])[(at * 20).astype(int)]
    ),
    "dates": lambda at: pd.Timestamp("2020") + pd.to_timedelta(at * 900, "D"),
    "zoned": lambda at: pd.Timestamp("2020", tz="Europe/Oslo") + pd.to_timedelta(at * 900, "D"),
    "durations": lambda at: pd.to_timedelta(at * 9, "h"),
    "cut": lambda at: pd.cut(at, np.arange(51) / 50),
    "intervals": lambda at: pd.arrays.IntervalArray(pd.cut(at, [0, 0.1, 0.5, 1])),
    "ordered numbers": lambda at: pd.Categorical(np.floor(at * 10) / 4, ordered=True),
    "months": lambda at: pd.period_range("2020-01", periods=10, freq="M")[(at * 10).astype(int)],
    "days": lambda at: (pd.Timestamp("2020") + pd.to_timedelta(at * 900, "D")).date,
    "decimals": lambda at: [Decimal(f"{each:.3f}") for each in at],
    "words": lambda at: [f"{'Not so' if each < 0.1 else 'nothing so'} good {each}" for each in at],
}


@pytest.mark.parametrize("kind", KINDS)
def test_any_kind_of_column_gives_a_rule_that_query_takes(random, kind):
    at = random.random(1500)
    weak = at < (0.15 if kind == "float32" else 0.1)
    view = failing(random, pd.DataFrame({"my `column`": KINDS[kind](at), "empty": None, "lists": [[1]] * 1500}), weak)
    found = view.weak_spots()
    assert overlap(found.rows(0), weak) > 0.8
    assert view.query(found.rules[0]).tolist() == found.rows(0).tolist()


@pytest.mark.parametrize("column", ["contract", "label"])
def test_a_rule_says_where_one_class_is_missed(random, column):
    """Few leave on a long contract, so the model is seldom wrong there, though it catches none who do."""
    is_long = random.random(4000) < 0.45
    leaves = random.random(4000) < np.where(is_long, 0.05, 0.4)
    is_predicted = ~is_long & (leaves ^ (random.random(4000) < 0.2))
    table = people(random, 4000).assign(**{column: np.where(is_long, "long", "monthly")})
    view = fv.explore_features(
        is_predicted[:, None] - 0.5, [1], 0, leaves.astype(int), class_names=["stays", "leaves"], display=table
    )
    found = view.weak_spots()
    (number,) = (number for number, rule in enumerate(found.rules) if '"leaves"' in rule)
    line = found.to_frame().iloc[number]
    assert view.query(line.rule).tolist() == found.rows(number).tolist() == np.flatnonzero(leaves & is_long).tolist()
    assert (line.error, line.error_elsewhere) == (1, (~is_predicted[leaves & ~is_long]).mean())


def test_a_weak_spot_is_a_minority(random):
    """A few fares are flat, and so have no error. The longest trips have the most."""
    table = pd.DataFrame({"miles": random.exponential(3, 4000), "zone": random.random(4000)})
    y = random.standard_normal(4000) * np.where(table.zone < 0.06, 0, np.where(table.miles > 6, 1.4, 1))
    found = fv.explore_features(np.zeros((4000, 1)), [1], 0, y, link="identity", display=table).weak_spots()
    assert "miles >=" in found.rules[0]
    assert found.to_frame().rows.max() < 2000


def test_either_half_of_a_column_with_two_values_is_a_weak_spot(random):
    is_weak = random.random(2000) < 0.51
    assert failing(random, pd.DataFrame({"sex": np.where(is_weak, "f", "m")}), is_weak).weak_spots().rules == [
        'sex == "f"'
    ]


def test_pictures_are_told_apart_by_their_label(random):
    y = np.arange(600) % 3
    logits = np.eye(3)[np.where((y == 1) & (random.random(600) < 0.4), 2, y)]
    view = fv.explore_features(logits, np.eye(3), 0, y, link="softmax", display=random.random((600, 4, 4)))
    assert view.weak_spots().rules == ["label == 1"]
    assert view.query("label == 1").tolist() == view.weak_spots().rows(0).tolist()


def test_a_regression_has_two_weak_spots_and_dropped_rows_are_in_neither(random):
    X = random.random((3000, 4))
    first, second = X[:, 1] > 0.8, (X[:, 2] < 0.3) & (X[:, 3] < 0.5)
    y = X[:, 0] + random.standard_normal(3000) * np.where(first | second, 1, 0.2)
    view = fv.explore_features(X, [1, 0, 0, 0], 0, y, link="identity")
    view.drop(range(50))
    found = view.weak_spots()
    assert [overlap(found.rows(0), first) > 0.85, overlap(found.rows(1), second) > 0.8, len(found)] == [True, True, 2]
    assert found.rows(0).tolist() == [row for row in view.query(found.rules[0]) if row >= 50]
    assert len(view.weak_spots(k=1)) == 1


def test_chance_gives_no_rule():
    for random in map(np.random.default_rng, range(8)):
        found = failing(random, people(random, 1000), np.zeros(1000, bool)).weak_spots()
        assert (len(found), found.to_frame().shape) == (0, (0, 6))
    assert "Nothing stands out" in repr(found)
    assert "Nothing stands out" in found._repr_html_()
    with pytest.raises(IndexError, match="found 0 rules"):
        found.rows(0)


def test_a_sample_speaks_in_positions_and_its_rules_survive_a_file(random, tmp_path):
    table = people(random)
    view = failing(random, table, (table.region == "W").to_numpy(), sample=1000)
    found = view.weak_spots()
    assert found.rows(0).tolist() == view.query('region == "W"').tolist()
    view.color_by = "weak_spots"
    view.duplicates()
    view.save(tmp_path / "run.fvz")
    columns = ["weak_spots", "duplicates"]
    pd.testing.assert_frame_equal(fv.load(tmp_path / "run.fvz").to_frame()[columns], view.to_frame()[columns])


def test_weak_spots_need_labels(random):
    with pytest.raises(ValueError, match="both a label and a prediction"):
        fv.explore_features(random.random((9, 2)), [1, 0]).weak_spots()
    assert not len(fv.explore_features(np.ones((2, 1)), [1], 0, [0, 1]).weak_spots())
