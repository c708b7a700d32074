import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import featviz_widget as fv
from tests import sent, state_of

ROWS = 4000


@pytest.fixture
def data(random):
    X = pd.DataFrame(random.standard_normal((ROWS, 3)), np.arange(ROWS)[::-1] * 2, list("abc"))
    y = (X["a"] + 0.3 * random.standard_normal(ROWS) > 0).to_numpy()
    return LogisticRegression().fit(X, y), X, y


def drawn(view):
    return np.flatnonzero(~np.isnan(view.coords[:, 0]))


def test_past_the_limit_the_view_refuses_before_any_work_and_names_sample():
    rows = np.broadcast_to(np.float32(1), (10_000_001, 64))
    for make in (
        lambda: fv.explore_features(rows, np.ones(64)),
        lambda: fv.explore(LogisticRegression(), rows),
        lambda: fv.decision_boundary(LogisticRegression(), rows),
    ):
        with pytest.raises(ValueError, match=r"at most 10,000,000 rows.*sample="):
            make()


@pytest.mark.parametrize("sample", [0, -3, 0.1, 2.5, True, "all", np.inf, np.nan])
def test_sample_must_be_a_count(sample):
    with pytest.raises(ValueError, match="whole number of rows"):
        fv.explore_features(np.ones((5, 2)), [1, 1], sample=sample)


@pytest.mark.parametrize("seed", range(12))
def test_each_class_keeps_its_share_and_none_is_lost(seed):
    random = np.random.default_rng(seed)
    classes, size = int(random.integers(3, 12)), int(random.integers(30, 900))
    y = random.choice(classes - 1, ROWS, p=random.dirichlet(np.ones(classes - 1)))
    y[random.integers(ROWS)] = classes - 1
    weights = random.standard_normal((3, classes))
    view = fv.explore_features(random.standard_normal((ROWS, 3)), weights, 0, y, link="softmax", sample=size)
    whole, kept = np.bincount(y), np.bincount(y[drawn(view)])
    assert kept.sum() == size
    assert ((kept > 0) == (whole > 0)).all()
    assert (np.abs(kept - whole * size / ROWS) <= 2 + classes * whole / ROWS).all()


def test_targets_are_sampled_over_their_range_on_both_sides_of_the_split(random):
    y, test = random.lognormal(size=ROWS), np.arange(ROWS) < 400
    rows = drawn(fv.explore_features(y[:, None], [1], 0, y, link="identity", test=test, sample=400))
    assert abs(test[rows].sum() - 40) <= 18
    assert np.ptp(np.histogram(y[rows], np.quantile(y, np.linspace(0, 1, 5)))[0]) <= 8


def test_every_member_speaks_of_the_full_data(data):
    model, X, y = data
    view = fv.explore(model, X, y, sample=300)
    rows = drawn(view)
    np.testing.assert_allclose(view.coords[rows, 0], model.decision_function(X)[rows], 1e-5, 1e-6)
    assert view.predictions[rows].tolist() == model.predict(X)[rows].tolist()
    assert set(np.delete(view.predictions, rows)) == {None}

    view.selection = view.groups["some"] = chosen = rows[[5, 50, 250]]
    assert view.selection.tolist() == view.groups["some"].tolist() == chosen.tolist()
    pd.testing.assert_frame_equal(view.selected.X, X.iloc[chosen])
    assert view.selected.to_frame()[["position", "index"]].to_numpy().T.tolist() == [[*chosen], [*X.index[chosen]]]

    alone = fv.explore(model, X.iloc[rows], y[rows])
    for found, expected in [
        (view.outliers(within=rows[:99]), alone.outliers(within=range(99))),
        (view.label_issues(), alone.label_issues()),
        (view.neighbors(rows[7]), alone.neighbors(7)),
    ]:
        assert found.indices.tolist() == rows[expected.indices].tolist()
        np.testing.assert_array_equal(found.scores[rows], expected.scores)
    assert view.clusters(3).table[0].typical == rows[alone.clusters(3).table[0].typical]
    assert view.explain().rows_like("a").tolist() == rows[alone.explain([5, 50, 250]).rows_like("a")].tolist()
    np.testing.assert_array_equal(view.dynamics.mean_margin[rows], alone.dynamics.mean_margin)
    view.color_by, alone.color_by = X["b"], X["b"].iloc[rows]
    assert sent(view, "colours") == sent(alone, "colours")


def test_rows_outside_the_sample_are_never_taken_for_others(data):
    view = fv.explore(*data, sample=300)
    rows = drawn(view)
    absent = int(np.setdiff1d(np.arange(ROWS), rows)[0])
    with pytest.warns(UserWarning, match="leaves out 1 row of 2"):
        view.selection = [absent, rows[-1]]
    assert view.selection.tolist() == [rows[-1]]
    with pytest.raises(ValueError, match="not in the sample"):
        view.neighbors(absent)
    with pytest.raises(ValueError, match="same sample"):
        fv.link(view, fv.explore(*data, sample=301))


def test_recording_takes_the_full_features(random):
    features = random.standard_normal((ROWS, 2))
    view = fv.explore_features(features, [1, 0], sample=100)
    view.record(2 * features)
    np.testing.assert_allclose(view.coords[drawn(view), 0], 2 * features[drawn(view), 0], 1e-6)


def test_a_boundary_slices_through_a_position_and_compares_in_positions(data):
    model, X, y = data
    other = LogisticRegression().fit(X, X["b"] > 0)
    both = fv.compare({"a": model, "b": other}, X, y, sample=200, resolution=16)
    rows = drawn(both["a"])
    assert both.disagreements.tolist() == rows[(model.predict(X) != other.predict(X))[rows]].tolist()
    both["a"].through = rows[150]
    assert both["b"].through == rows[150]
    assert f"row {rows[150]}" in state_of(both["b"]).frame.caption


@pytest.mark.parametrize("classes", [2, 3, 4, 10])
def test_a_large_2d_frame_takes_12_bytes_a_row_at_most(random, classes):
    features = random.standard_normal((20_000, 8))
    view = fv.explore_features(
        features, random.standard_normal((8, classes)), link="softmax", mode="plane" if classes < 4 else "lanes"
    )
    assert sum(map(len, sent(view, "frame")["buffers"])) <= 11 * len(features)
    view.dims = 3
    depth = sent(view, "frame")["json"]["frame"]["columns"][2]
    array = depth.get("steps", depth)
    values = np.frombuffer(sent(view, "frame")["buffers"][array["$buffer"]], array["dtype"]) * depth.get("step", 1)
    np.testing.assert_array_equal(values, view.coords[:, 2])
