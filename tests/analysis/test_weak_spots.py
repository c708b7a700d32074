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
