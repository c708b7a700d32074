from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist, pdist
from sklearn.datasets import make_classification
from sklearn.decomposition import PCA
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import cross_val_predict
from sklearn.preprocessing import normalize

import featviz_widget as fv
from featviz_widget._analysis import neighbours
from featviz_widget._analysis.label_issues import label_issues
from featviz_widget._analysis.neighbours import neighbors
from featviz_widget._analysis.outliers import outliers
from featviz_widget._projection import search
from tests.analysis import blobs, classifier, regressor


def exact_outlier_scores(features, labels):
    distances = cdist(features, features, "cosine")
    np.fill_diagonal(distances, np.inf)
    within = np.where(labels[:, None] == labels, distances, np.inf)
    apart = np.sort(within)[:, :20].mean(axis=1)
    mutual = np.array([pdist(features[rows], "cosine").mean() for rows in np.argsort(within)[:, :20]])
    return apart / (mutual + apart / 10) ** 0.25


@pytest.mark.parametrize("form", [np.float32, np.float64, np.int64])
def test_outlier_scores_match_a_full_distance_matrix(random, form):
    features, labels, weights = blobs(random, noise=2)
    features = np.round(100 * features)
    found = outliers(*classifier(form(features), weights, labels), k=5)
    expected = exact_outlier_scores(features, labels)
    np.testing.assert_allclose(found.scores, expected, rtol=1e-4)
    assert found.indices.tolist() == np.argsort(-expected)[:5].tolist()


def test_a_pool_of_many_tiles_gives_the_same_scores(random, monkeypatch):
    features, labels, weights = blobs(random, rows=515, noise=2)
    monkeypatch.setattr(search, "_TILE_VALUES", 1)
    np.testing.assert_allclose(
        outliers(*classifier(features, weights, labels)).scores, exact_outlier_scores(features, labels), rtol=5e-3
    )


def test_features_far_from_the_origin_keep_their_precision(random):
    features = 1e4 + random.standard_normal((200, 64))
    found = outliers(*classifier(features, np.ones(64), None))
    np.testing.assert_allclose(found.scores, exact_outlier_scores(features, np.ones(200)), rtol=1e-3)


def exact_blended_scores(features, labels):
    points = normalize(features)
    leading = PCA(24, svd_solver="full").fit(points)
    along = leading.transform(points)
    beside = np.linalg.norm(points - leading.inverse_transform(along), axis=1)
    looks = np.column_stack([along / along.std(axis=0) ** 0.75, (beside - beside.mean()) / along[:, -1].std() ** 0.75])
    among_all = exact_outlier_scores(features, np.zeros(len(labels)))
    return (exact_outlier_scores(features, labels) * exact_outlier_scores(looks, labels) ** 4 * among_all**2) ** (1 / 7)


def activations(random, rows):
    """As in a network's last layer, a few axes hold most of the variance."""
    features, labels, weights = blobs(random, rows, noise=0.02)
    hidden = random.standard_normal((rows, 24)) / np.arange(2, 26)
    return features + hidden @ random.standard_normal((24, 64)), labels, weights


def test_features_with_few_leading_axes_are_also_compared_along_those(random):
    features, labels, weights = activations(random, 400)
    found = outliers(*classifier(features, weights, labels))
    np.testing.assert_allclose(found.scores, exact_blended_scores(features, labels), rtol=1e-3)


def test_a_row_that_leaves_the_leading_axes_is_the_first_outlier(random):
    features, labels, weights = activations(random, 1000)
    features[17] += 4 * np.linalg.svd(features)[2][-1]
    assert outliers(*classifier(features, weights, labels)).indices[0] == 17


@pytest.mark.parametrize(
    ("make", "exact", "close", "estimated"),
    [(partial(blobs, noise=1.2), exact_outlier_scores, 1e-4, 0.05), (activations, exact_blended_scores, 0.03, 0.2)],
)
def test_screening_gives_the_top_rows_their_exact_scores(random, monkeypatch, make, exact, close, estimated):
    features, labels, weights = make(random, 1200)
    features[:8] = np.maximum(random.standard_normal((8, features.shape[1])), 0)
    for name, value in {"_EXACT_PAIRS": 0, "_FINALISTS": 50, "_ROUNDS": [(100, 0.25), (400, 0)]}.items():
        monkeypatch.setattr(neighbours, name, value)
    model, expected = classifier(features, weights, labels), exact(features, labels)
    found = outliers(*model, k=8)
    assert sorted(found.indices) == list(range(8))
    np.testing.assert_allclose(found.scores[:8], expected[:8], rtol=close)
    assert np.median(found.scores / expected) == pytest.approx(1, abs=estimated)
    np.testing.assert_array_equal(outliers(*model, k=8).scores, found.scores)


@pytest.mark.parametrize("width", [1, 2])
def test_a_far_value_in_a_raw_column_is_the_first_outlier_whatever_the_units(random, width):
    features = (5 + random.standard_normal((300, width))) * [1, 1e6][:width]
    features[17, 0] = 15
    assert outliers(*classifier(features, np.ones(width), None)).indices[0] == 17


@pytest.mark.parametrize("search", [outliers, label_issues])
def test_a_selection_is_ranked_with_the_scores_that_it_has_among_all_rows(random, search):
    features, labels, weights = blobs(random)
    model, within = classifier(features, weights, labels), np.array([3, 50, 51, 200])
    found = search(*model, within=within)
    assert sorted(found.indices) == np.flatnonzero(~np.isnan(found.scores)).tolist() == within.tolist()
    np.testing.assert_allclose(found.scores[within], search(*model).scores[within], rtol=1e-4)


@pytest.mark.parametrize("search", [outliers, label_issues, lambda *model: neighbors(*model, 0)])
@pytest.mark.parametrize("width", [2, 64])
def test_undrawn_rows_are_not_scored(random, search, width):
    features, labels, weights = blobs(random, width=width)
    features[5], features[9, 0] = np.nan, np.inf
    scores = search(*classifier(features, weights, labels)).scores
    assert (np.flatnonzero(np.isnan(scores[1:])) + 1).tolist() == [5, 9]


@pytest.mark.parametrize("search", [outliers, label_issues, lambda *model: neighbors(*model, 0)])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
@pytest.mark.parametrize("shape", [(2, 1), (2, 80), (40, 3), (40, 80)])
@pytest.mark.parametrize("value", [0.0, 0.1])
def test_identical_rows_and_a_class_of_one_have_finite_scores(search, form, shape, value):
    labels = np.arange(shape[0]) == 1
    found = search(*classifier(form(np.full(shape, value)), np.ones(shape[1]), labels))
    assert np.isfinite(found.scores[1:]).all()


def test_rows_of_zeros_are_like_each_other(random):
    features, labels, weights = blobs(random)
    features[:30] = 0
    model = classifier(features, weights, labels)
    assert outliers(*model).indices.min() >= 30
    assert neighbors(*model, 0).indices.tolist() == list(range(1, 11))


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
def test_neighbours_are_the_most_similar_other_rows(random, form):
    features, labels, weights = blobs(random)
    similarity = 1 - cdist(features[[7]], features, "cosine")[0]
    model = classifier(form(features), weights, labels)
    found = neighbors(*model, 7, k=4)
    assert found.indices.tolist() == np.argsort(-similarity)[1:5].tolist()
    np.testing.assert_allclose(found.scores[found.indices], similarity[found.indices])
    assert sorted(neighbors(*model, 7, within=np.array([1, 7, 90])).indices) == [1, 90]


def test_neighbours_in_raw_columns_are_nearest_in_standard_deviations(random):
    features = random.standard_normal((100, 2)) * [1, 1000] + 50
    distances = cdist(features[[0]], features, "seuclidean", V=features.var(axis=0))[0]
    np.testing.assert_allclose(neighbors(*classifier(features, np.ones(2), None), 0).scores[1:], -distances[1:])


@pytest.mark.parametrize(("classes", "width"), [(2, 2), (2, 64), (5, 64)])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
def test_flipped_labels_come_first_with_their_true_label(random, classes, width, form):
    features, truth, weights = blobs(random, classes=classes, width=width)
    labels = truth.copy()
    labels[:6] = (truth[:6] + 1) % classes
    found = label_issues(*classifier(form(features), weights, labels), k=6)
    assert sorted(found.indices) == list(range(6))
    assert found.likelier.tolist() == ["abcde"[code] for code in truth[found.indices]]


def test_flipped_labels_are_found_after_the_model_has_memorised_them(random):
    features, labels, _ = blobs(random)
    labels[:6] = 1 - labels[:6]
    features[:, 0] = 3 * labels
    found = label_issues(*classifier(features, np.eye(64)[0], labels, bias=-1.5), k=6)
    assert sorted(found.indices) == list(range(6))


def test_a_low_mean_margin_raises_the_doubt(random):
    features, labels, weights = blobs(random)
    mean_margin = np.ones(len(labels))
    mean_margin[[40, 41]] = -3, np.nan
    found = label_issues(*classifier(features, weights, labels), mean_margin=mean_margin)
    assert found.indices[0] == 40
    assert np.isfinite(found.scores).all()


def test_unlabelled_rows_have_no_label_issue(random):
    features, labels, weights = blobs(random)
    labels[:100] = -1
    model = classifier(features, weights, labels)
    assert np.flatnonzero(np.isnan(label_issues(*model).scores)).tolist() == list(range(100))
    with pytest.raises(ValueError, match="Select some labelled rows"):
        label_issues(*model, within=np.arange(5))
    with pytest.raises(ValueError, match="Pass the labels as y"):
        label_issues(*classifier(features, weights, None))


def test_a_wrong_target_comes_first_with_its_neighbours_value(random):
    features = random.uniform(size=(400, 1))
    targets = 3 * features[:, 0]
    targets[11] += 2
    found = label_issues(*regressor(features, np.array([3.0]), targets))
    assert found.indices[0] == 11
    assert found.likelier[0] == pytest.approx(3 * features[11, 0], abs=0.1)


def test_a_ranking_reads_as_a_table_and_as_text(random):
    features, labels, weights = blobs(random)
    found = label_issues(*classifier(features, weights, labels), k=3)
    assert found.to_frame().to_dict("list") == {
        "position": found.indices.tolist(),
        "score": found.scores[found.indices].tolist(),
        "likelier": found.likelier.tolist(),
    }
    assert len(found) == 3
    assert str(found.indices.tolist()) in repr(found)


@pytest.mark.parametrize(
    ("search", "options", "message"),
    [
        (outliers, {"k": 0}, "k must be a whole number"),
        (outliers, {"k": 2.5}, "k must be a whole number"),
        (outliers, {"within": np.zeros(0, np.int64)}, "selection is empty"),
        (outliers, {"within": np.array([5])}, "Choose rows that are drawn"),
        (label_issues, {"mean_margin": np.zeros(3)}, "one value for each of 300 rows"),
        (neighbors, {"row": 300}, "from 0 to 299"),
        (neighbors, {"row": -1}, "from 0 to 299"),
        (neighbors, {"row": 5}, "Choose a row that is drawn"),
        (neighbors, {"row": 1, "within": np.array([1])}, "at least one other"),
    ],
)
def test_bad_arguments_say_what_is_needed(random, search, options, message):
    features, labels, weights = blobs(random)
    features[5] = np.nan
    with pytest.raises(ValueError, match=message):
        search(*classifier(features, weights, labels), **options)


@pytest.mark.parametrize("kind", [sparse.csr_matrix, sparse.csr_array, sparse.coo_array])
def test_sparse_rows_score_their_distance_within_the_class(kind):
    features, y = kind(sparse.random(200, 300, 0.1, random_state=0)), np.arange(200) % 2
    distances = np.where((y[:, None] == y) & ~np.eye(200, dtype=bool), cdist(*[features.toarray()] * 2, "cosine"), 9)
    found = fv.explore_embeddings(features, y).outliers()
    np.testing.assert_allclose(found.scores, np.sort(distances)[:, :10].mean(axis=1), rtol=1e-5)


@pytest.mark.parametrize("width", [5, 64])
@pytest.mark.parametrize(("copies", "jitter"), [(12, 0), (40, 0), (12, 0.01)])
def test_a_far_row_stays_first_with_its_copies_and_before_a_wrong_label(random, width, copies, jitter):
    features, labels, weights = blobs(random, rows=1000, width=width)
    features[:copies] = 9 * (np.arange(width) < width / 2) + jitter * random.random((copies, width))
    features[-1], labels[:copies], labels[-1] = features[copies + 1 :: 2].mean(axis=0), 0, 0
    found = fv.explore_features(features, weights, 0, labels, link="softmax").outliers(copies)
    assert sorted(found.indices) == list(range(copies))


def test_a_boosters_flips_are_found_as_well_as_by_refitting_it():
    X, y = make_classification(2000, 10, n_informative=5, flip_y=0, random_state=0)
    y[:100] = 1 - y[:100]
    model = HistGradientBoostingClassifier(random_state=0).fit(X, y)
    refitted = cross_val_predict(model, X, y, cv=3, method="predict_proba")
    by_refits = (np.argsort(refitted[np.arange(2000), y])[:100] < 100).sum()
    view = fv.explore(model, X, y)
    assert (view.label_issues(100).indices < 100).sum() >= by_refits
    assert (view.label_issues(100, refitted).indices < 100).sum() >= by_refits


def test_given_probabilities_outweigh_the_model_and_bad_ones_are_refused(random):
    features, labels, weights = blobs(random, classes=3)
    view, chances = fv.explore_features(features, weights, 0, labels, link="softmax"), np.eye(3)[labels]
    chances[7] = 0, 0, 1
    found = view.label_issues(probabilities=chances)
    assert (found.indices[0], found.likelier[0], (found.scores > 0.5).sum()) == (7, 2, 1)
    for bad, cause in [(chances[:, :2], "each of 3 classes"), (chances * 3, "sum to 1"), ("high", "must be numbers")]:
        with pytest.raises(ValueError, match=cause):
            view.label_issues(probabilities=bad)


@pytest.mark.parametrize("column", ["age", "income"])
def test_a_far_value_is_the_first_outlier_though_it_ends_in_an_ordinary_leaf(random, tmp_path, column):
    X = pd.DataFrame({"age": random.uniform(20, 70, 400), "income": random.normal(5e4, 1e4, 400)})
    X["town"], y = pd.Categorical(random.choice(list("abc"), 400)), X.age > 45
    X.loc[17, column], X.loc[3, "income"] = 3 * X[column].max(), np.nan
    view = fv.explore(HistGradientBoostingClassifier(max_iter=10).fit(X, y), X, y)
    assert view.outliers().indices[0] == 17
    view.save(tmp_path / "run.fv")
    np.testing.assert_array_equal(fv.load(tmp_path / "run.fv").outliers().scores, view.outliers().scores)
