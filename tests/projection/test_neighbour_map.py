import threading

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial import KDTree
from sklearn.manifold import trustworthiness
from sklearn.preprocessing import normalize
from threadpoolctl import threadpool_limits

from featviz_widget._projection import neighbour_graph, neighbour_map
from featviz_widget._projection.neighbour_graph import NeighbourGraph
from featviz_widget._projection.neighbour_map import forces
from featviz_widget._projection.neighbour_map.arranging import arrange
from featviz_widget._projection.neighbour_map.fidelity import Probes
from featviz_widget._projection.space import measure
from featviz_widget._storage.stored import Chunked


def blobs(rows, classes, seed=0, width=64, noise=1.0):
    random = np.random.default_rng(seed)
    labels = random.integers(classes, size=rows)
    return random.standard_normal((classes, width))[labels] + noise * random.standard_normal((rows, width)), labels


def fit_map(features, *arguments, **options):
    return neighbour_map.fit_map(NeighbourGraph.of(features, "learned"), *arguments, **options)


def map_fidelity(features, drawn, coords):
    return neighbour_map.map_fidelity(measure(features, drawn, "learned"), drawn, coords)


def everyone(features):
    return np.ones(features.shape[0], bool)


def region_at(found, places):
    return found.cells.classes[(places.astype(np.float64) @ found.cells.slopes.T + found.cells.offsets).argmax(axis=1)]


@pytest.mark.parametrize(("rows", "classes"), [(300, 2), (400, 10), (86, 60), (900, 200), (9000, 30)])
def test_every_row_is_inside_the_region_of_its_predicted_class(rows, classes):
    features, predicted = blobs(rows, classes, seed=classes, noise=2)
    found = fit_map(features, everyone(features), predicted, np.random.default_rng(0).random(rows))
    pixel = np.ptp(found.coords, axis=0).max() / 600
    for shift in [(0, 0), (1, 1), (1, -1), (-1, 1), (-1, -1)]:
        np.testing.assert_array_equal(region_at(found, found.coords + pixel * np.array(shift)), predicted)
    assert set(found.cells.classes) == set(predicted)


AWKWARD = {
    "one row": np.ones((1, 3)),
    "two rows": np.eye(2),
    "identical rows": np.ones((50, 70), np.float16),
    "many identical rows": np.ones((8200, 4), np.uint8),
    "duplicates": np.repeat(np.eye(4), 40, axis=0),
    "one column": np.arange(100.0)[:, None],
    "a wild cell": np.vstack([blobs(100, 3, width=5)[0], [1e300, 0, 0, 0, 0]]),
    "sparse": sparse.random(120, 5000, density=0.004, format="csr", random_state=0),
}


@pytest.mark.parametrize("classes", [1, 3])
@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_features_give_a_finite_map_with_true_regions(name, classes):
    features = AWKWARD[name]
    predicted = 5 + np.arange(features.shape[0]) % classes
    found = fit_map(features, everyone(features), predicted)
    assert np.abs(found.coords).max() < 20
    np.testing.assert_array_equal(region_at(found, found.coords), predicted)
    assert all(0 <= value <= 1 for value in map_fidelity(features, everyone(features), found.coords).values())


@pytest.mark.parametrize("dims", [1, 2, 5])
def test_trustworthiness_equals_that_of_scikit_learn(dims):
    features = blobs(200, 4)[0]
    found = map_fidelity(features, everyone(features), features[:, :dims])
    expected = trustworthiness(normalize(features), features[:, :dims], n_neighbors=10)
    assert found["trustworthiness"] == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(6))
def test_regions_hold_even_predictions_that_ignore_the_features(seed):
    random = np.random.default_rng(seed)
    rows, classes = random.integers(2, 600), random.integers(2, 201)
    features, predicted = random.integers(3, size=(rows, seed + 1)), random.integers(classes, size=rows)
    found = fit_map(features, everyone(features), predicted, start=np.zeros((rows, 2)) if seed % 2 else None)
    np.testing.assert_array_equal(region_at(found, found.coords), predicted)


def test_a_class_in_two_clusters_gets_two_cells_and_no_row_is_moved():
    features, labels = blobs(600, 6)
    found = fit_map(features, everyone(features), labels % 3)
    assert np.bincount(found.cells.classes).tolist() == [2, 2, 2]
    assert found.fidelity["moved"] == 0


def test_rows_that_are_not_drawn_have_no_place_and_no_effect():
    features = blobs(200, 3)[0]
    drawn = np.arange(200) % 7 > 0
    features[~drawn] = np.nan
    coords = fit_map(features, drawn).coords
    assert np.isnan(coords[~drawn]).all()
    np.testing.assert_array_equal(coords[drawn], fit_map(features[drawn], drawn[drawn]).coords)


@pytest.mark.parametrize("rows", [300, 8500])
def test_the_map_is_the_same_for_any_threads_and_storage(rows):
    features, labels = blobs(rows, 5)
    features.flags.writeable = False
    with threadpool_limits(1):
        first = fit_map(features, everyone(features), labels)
    np.testing.assert_array_equal(fit_map(Chunked(features), everyone(features), labels).coords, first.coords)


@pytest.mark.parametrize("kind", ["sparse", "many sparse", "wide"])
def test_topics_come_apart(kind):
    rows, width = {"sparse": (400, 20_000), "many sparse": (8500, 3000), "wide": (1100, 9000)}[kind]
    random, topics = np.random.default_rng(0), np.arange(rows) % 4
    words = np.hstack(
        [40 * topics[:, None] + random.integers(40, size=(rows, 12)), random.integers(width, size=(rows, 8))]
    )
    counts = sparse.csr_matrix((np.ones(words.size), (np.arange(rows).repeat(20), words.ravel())), (rows, width))
    coords = fit_map(counts.astype(np.uint8).toarray() if kind == "wide" else counts, everyone(counts)).coords
    assert np.mean(topics[KDTree(coords).query(coords, 2)[1][:, 1]] == topics) > 0.98


@pytest.mark.parametrize("rows", [600, 2500, 8500])
def test_a_map_drifts_from_its_start(rows):
    features, labels = blobs(rows, 8)
    start = -fit_map(features, everyone(features), labels).coords  # a fresh map would not be upside down
    start[::50] = np.nan
    later = (features + 0.3 * np.random.default_rng(1).standard_normal(features.shape)).repeat(2, axis=1)
    coords = fit_map(later, everyone(later), labels, start=start).coords
    for label in range(8):
        shift = coords[labels == label].mean(axis=0) - np.nanmean(start[labels == label], axis=0)
        assert np.linalg.norm(shift) < np.ptp(coords) / 10


def test_a_start_from_unrelated_features_is_left_behind():
    features, drawn = blobs(600, 8)[0], np.ones(600, bool)
    fresh, resumed = (fit_map(features, drawn, start=start) for start in [None, blobs(600, 8, 1, width=2)[0]])
    fresh, resumed = (trustworthiness(features, found.coords, n_neighbors=10) for found in [fresh, resumed])
    assert resumed > fresh - 0.01 > 0.9


@pytest.mark.parametrize("rows", [1000, 12_000])
@pytest.mark.parametrize("regions", [False, True])
def test_a_far_row_and_a_rare_class_are_drawn_apart(rows, regions):
    features, labels = blobs(rows, 5, noise=0.3)
    features[0] = np.random.default_rng(1).standard_normal(64)
    features[1:21], labels[1:21] = blobs(20, 1, seed=2, noise=0.3)[0], 5
    coords = fit_map(features, everyone(features), labels if regions else None).coords
    crowd = KDTree(coords[21:])
    assert crowd.query(coords[:21], 5)[0][:, -1].min() > np.quantile(crowd.query(coords[21:], 6)[0][:, -1], 0.99)


def test_a_far_row_is_not_taken_for_one_of_a_rare_class_that_is_far_in_another_direction():
    random = np.random.default_rng(0)
    features = blobs(12_000, 5, width=40, noise=0.3)[0] @ random.standard_normal((40, 400))
    features[0], features[1:21] = random.standard_normal(400), blobs(20, 1, seed=2, width=400, noise=0.1)[0]
    source = NeighbourGraph.of(features, "learned")
    graph = arrange(source, Probes.of(source.space, source.rows), None)
    ties = graph.graph.weights.sum(axis=0)[np.argsort(graph.rows)]
    assert ties[0] < 0.1 < ties[1:21].min()


def test_the_map_that_follows_another_keeps_neighbours_as_well():
    features, drawn = blobs(2500, 8, width=12)[0], np.ones(2500, bool)
    first = fit_map(features, drawn).coords
    later, points = fit_map(features, drawn, start=first).coords, normalize(features)
    true, *shown = (KDTree(places).query(places, 11)[1][:, 1:] for places in [points, first, later])
    recalls = [(true[:, :, None] == each[:, None]).sum() / true.size for each in shown]
    assert recalls[1] > 0.93 * recalls[0] > 0.25


def test_fidelity_from_samples_is_near_that_of_all_rows():
    features = blobs(2500, 10, width=64)[0] * 0.8 ** np.arange(64)
    points, coords = normalize(features), features[:, :3]
    true, shown = (KDTree(places).query(places, 11)[1][:, 1:] for places in [points, coords])
    found = map_fidelity(features, everyone(features), coords)
    assert found["recall"] == pytest.approx((true[:, :, None] == shown[:, None]).sum() / true.size, abs=0.03)
    assert found["trustworthiness"] == pytest.approx(trustworthiness(points, coords, n_neighbors=10), abs=0.02)


@pytest.mark.parametrize("regions", [False, True])
def test_copies_make_one_small_heap(regions):
    features, labels = blobs(1000, 4)
    features[600:], labels[600:] = features[0], labels[0]
    coords = fit_map(features, everyone(features), labels if regions else None).coords
    assert np.linalg.norm(coords[600:] - coords[0], axis=1).max() < np.ptp(coords) / 50
    assert len(np.unique(coords[600:], axis=0)) == 400


def test_many_rows_give_the_same_map_on_any_threads_and_where_none_can_start(monkeypatch):
    def refuse(thread):
        raise RuntimeError("can't start new thread")

    monkeypatch.setattr(neighbour_graph, "_FEW", 1000)
    monkeypatch.setattr(forces, "_MANY", 5000)
    features = blobs(8200, 5, width=16)[0]
    with threadpool_limits(2):
        first = fit_map(features, everyone(features)).coords
        monkeypatch.setattr(threading.Thread, "start", refuse)
        np.testing.assert_array_equal(fit_map(features, everyone(features)).coords, first)
