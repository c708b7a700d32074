import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial import KDTree, procrustes
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.manifold import trustworthiness

import featviz_widget as fv
from featviz_widget._layouts import map as map_layout
from tests import from_page, state_of


def arrays(random, classes, rows=400, width=20):
    weights = random.standard_normal((width, classes))
    labels = random.integers(classes, size=rows)
    return weights.T[labels] + random.standard_normal((rows, width)), weights, labels


def mapped(features, weights, labels=None, **options):
    return fv.explore_features(features, weights, 0, labels, link="softmax", mode="map", **options)


@pytest.mark.parametrize("classes", [2, 3, 4, 10, 37, 200])
def test_no_point_lies_outside_its_predicted_region(classes):
    features, weights, labels = arrays(np.random.default_rng(classes), classes)
    view = mapped(features, weights, labels)
    assert view.regions
    assert_array_equal(view.predictions, (features @ weights).argmax(axis=1))
    assert_array_equal(view.predict_at(view.coords), view.predictions)
    names = state_of(view).frame.names
    assert_array_equal(view.predict_at(np.column_stack([names.x, names.y])), names.classes)
    assert set(names.classes) == set(view.predictions)


def test_fidelity_is_scikit_learns_trustworthiness_and_beats_lanes():
    X, y = (part[:250] for part in load_digits(return_X_y=True))
    view = fv.explore(LogisticRegression(max_iter=50).fit(X, y), X, y, mode="lanes")
    lanes, view.selection = view.fidelity, [3, 5]
    assert (view.mode, set(lanes)) == ("lanes", {"trustworthiness", "recall"})
    view.dims, view.mode = 3, "map"
    assert (view.dims, view.selection.tolist()) == (2, [3, 5])
    expected = trustworthiness(X, view.coords, n_neighbors=10, metric="cosine")
    assert view.fidelity["trustworthiness"] == pytest.approx(expected, abs=1e-3)
    assert view.fidelity["recall"] > 1.2 * lanes["recall"]
    assert 0 <= view.fidelity["moved"] < 0.1
    with pytest.raises(ValueError, match="no 3D view"):
        view.dims = 3


def test_the_same_input_gives_the_same_map(random):
    given = arrays(random, 5)
    assert_array_equal(mapped(*given).coords, mapped(*given).coords)


def test_without_regions_the_background_claims_nothing(random):
    view = mapped(*arrays(random, 5))
    from_page(view, question="lay_out", value={"regions": False})
    assert (view.regions, view.fidelity["moved"], set(view.predict_at(view.coords))) == (False, 0, {None})
    features = random.standard_normal((60, 4))
    regression = fv.explore_features(features, [1, 2, 3, 4], link="identity", mode="map")
    assert_allclose(regression.predictions, features @ [1, 2, 3, 4])
    assert not regression.regions
    assert np.isnan(regression.predict_at(regression.coords)).all()
    with pytest.raises(ValueError, match="Regions need"):
        regression.regions = True


def test_clusters_drift_through_training(random):
    features, weights, labels = arrays(random, 6)
    view = mapped(features, weights, labels)
    for _ in range(3):
        before = view.coords
        view.record(features := features + 0.1 * random.standard_normal(features.shape))
        assert np.median(np.linalg.norm(view.coords - before, axis=1)) < 0.1 * np.ptp(before, axis=0).max()
        assert procrustes(before, view.coords)[2] < 0.1
        assert_array_equal(view.predict_at(view.coords), view.predictions)
    view.epoch = 1
    assert_array_equal(view.predict_at(view.coords), view.predictions)


@pytest.mark.parametrize("rows", [800, 9000])
def test_a_map_follows_small_changes_and_rows_that_jump(random, rows):
    features, _, labels = arrays(random, 8, rows, width=40)
    features = features.astype(np.float32)
    view = fv.explore_embeddings(features)
    first, before = view.fidelity["recall"], view.coords
    for _ in range(3):
        view.record(features := features + 0.05 * random.standard_normal(features.shape, np.float32))
    assert view.fidelity["recall"] > 0.9 * first
    assert procrustes(before, view.coords)[2] < 0.01

    for count in (5, rows // 60, rows):
        moved = random.choice(rows, count, replace=False)
        features[moved], labels[moved] = features[np.roll(moved, 1)], labels[np.roll(moved, 1)]
        view.record(features)
        nearest = KDTree(view.coords).query(view.coords[moved], 2)[1][:, 1]
        assert np.mean(labels[nearest] == labels[moved]) > 0.9


def test_an_interrupted_map_leaves_the_view_as_it_was(random):
    view = mapped(*arrays(random, 5))
    coords = view.coords

    def interrupt(rows):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        view.embedding = interrupt
    assert view.embedding is None
    assert_array_equal(view.coords, coords)


@pytest.mark.parametrize("case", ["two rows", "identical rows", "one class", "never predicted", "NaN"])
def test_odd_inputs_give_a_sensible_picture(random, case):
    features, weights, labels = arrays(random, 4, rows=2 if case == "two rows" else 60)
    if case == "identical rows":
        features[:] = features[0]
    bias = {"one class": [1e3, 0, 0, 0], "never predicted": [-1e3, 0, 0, 0]}.get(case, 0)
    if case == "NaN":
        features[7, 2] = np.nan
        with pytest.warns(UserWarning, match="1 row with NaN"):
            view = mapped(features, weights, labels)
    else:
        view = fv.explore_features(features, weights, bias, labels, link="softmax", mode="map")
    drawn = np.isfinite(features).all(axis=1)
    assert_array_equal(np.isfinite(view.coords).all(axis=1), drawn)
    low, high = np.transpose(view.limits)
    assert ((view.coords[drawn] > low) & (view.coords[drawn] < high)).all()
    assert_array_equal(view.predict_at(view.coords), view.predictions)


def test_a_map_loads_equal_and_goes_on(random, tmp_path):
    features, weights, labels = arrays(random, 6)
    view = mapped(features, weights, labels)
    view.record(features + 0.1)
    view.embedding, view.regions = features[:, :5], True
    view.save(tmp_path / "run.fv")
    loaded = fv.load(tmp_path / "run.fv")
    assert (loaded.mode, loaded.regions, loaded.fidelity) == ("map", True, view.fidelity)
    assert_array_equal(loaded.embedding, features[:, :5])
    assert_array_equal(loaded.outliers().scores, view.outliers().scores)
    for each in (view, loaded):
        assert_array_equal(each.predict_at(loaded.coords), view.predictions)
    loaded.embedding = view.embedding = None
    loaded.epoch = view.epoch = 0
    assert_array_equal(loaded.coords, view.coords)


def test_lanes_are_only_for_the_classes_that_occur(random):
    features, weights, _ = arrays(random, 1000, rows=86, width=64)
    view = fv.explore_features(features, weights, link="softmax", mode="lanes")
    occurring, lanes = np.unique(view.predictions, return_inverse=True)
    assert_array_equal(np.round(-view.coords[:, 1]), lanes)
    assert view.limits[1] == (0.5 - len(occurring), 0.5)
    assert_array_equal(view.predict_at(view.coords), view.predictions)


def test_many_rows_are_shown_coarsely_first_and_a_selection_made_then_is_kept(random, monkeypatch):
    monkeypatch.setattr(map_layout, "_COARSE_FROM", 8000)
    features, weights, labels = arrays(random, 5, 8200)
    view, shown = fv.explore_features(features, weights, 0, labels, link="softmax", mode="lanes"), []

    def look(change):
        if change.after.timeline is not change.before.timeline:
            shown.append((change.after.frame.tag.text, change.after.coords))
            if len(shown) == 1:
                view.selection = [3, 5]

    view._session.listeners.append(look)
    view.mode = "map"
    (first_tag, coarse), (last_tag, _) = shown
    assert ("Coarse" in first_tag, "Coarse" in last_tag, view.selection.tolist()) == (True, False, [3, 5])
    assert np.mean(labels[KDTree(coarse).query(coarse, 2)[1][:, 1]] == labels) > 0.9
    assert_array_equal(view.coords, mapped(features, weights, labels).coords)


def test_an_interrupt_leaves_no_coarse_map(random, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(map_layout, "_COARSE_FROM", 1000)
    monkeypatch.setattr(map_layout, "fit_map", interrupt)
    view = fv.explore_features(*arrays(random, 5, 1100)[:2], link="softmax", mode="lanes")
    with pytest.raises(KeyboardInterrupt):
        view.mode = "map"
    assert view.mode == "lanes"


def test_added_rows_of_a_new_kind_lie_together_and_usual_ones_among_their_like():
    X, y = load_digits(return_X_y=True)
    order = np.random.default_rng(0).permutation(len(y))
    old, new = order[:900][y[order[:900]] != 9], order[900:]
    view = fv.explore_embeddings(X[old])
    view.add(X[new])
    coords, is_nine = view.coords[len(old) :], y[new] == 9
    from_middle = np.linalg.norm(coords[is_nine] - np.median(coords[is_nine], axis=0), axis=1)
    assert np.mean(from_middle < 0.06 * np.ptp(view.coords)) > 0.7
    nearest = KDTree(view.coords[: len(old)]).query(coords[~is_nine])[1]
    assert np.mean(y[old][nearest] == y[new][~is_nine]) > 0.95
