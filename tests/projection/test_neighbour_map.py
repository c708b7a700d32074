import numpy as np
import pytest
from scipy import sparse
from sklearn.manifold import trustworthiness
from sklearn.preprocessing import normalize

from featviz_widget._projection.neighbour_map import fit_map, map_fidelity


def blobs(rows, classes, seed=0, width=64, noise=1.0):
    random = np.random.default_rng(seed)
    labels = random.integers(classes, size=rows)
    return random.standard_normal((classes, width))[labels] + noise * random.standard_normal((rows, width)), labels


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
