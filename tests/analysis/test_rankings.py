from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.datasets import make_classification
from sklearn.decomposition import PCA
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score
from sklearn.model_selection import cross_val_predict
from sklearn.preprocessing import normalize

import featviz_widget as fv
from featviz_widget._analysis import label_check
from featviz_widget._analysis.label_issues import label_issues
from featviz_widget._analysis.neighbours import neighbors
from featviz_widget._analysis.outliers import novelty, outliers
from featviz_widget._projection import neighbour_graph, search
from tests.analysis import blobs, classifier, regressor


def sorted_distances(features, labels):
    """Each row's cosine distances to the others of its label."""
    distances = np.where(labels[:, None] == labels, cdist(features, features, "cosine"), np.inf)
    np.fill_diagonal(distances, np.inf)
    return np.sort(distances)


def exact_outlier_scores(features, labels, is_dense=True):
    from_class = sorted_distances(features, labels)[:, :15].mean(axis=1)
    if not is_dense:
        return np.sqrt(from_class * sorted_distances(features, np.zeros(len(labels)))[:, 4])
    along = PCA(min(64, len(labels) // 10), svd_solver="full").fit_transform(normalize(features))
    from_class = np.sqrt(from_class * sorted_distances(along / along.std(axis=0) ** 0.75, labels)[:, :15].mean(axis=1))
    return np.sqrt(from_class * sorted_distances(features, np.zeros(len(labels)))[:, 14])


@pytest.mark.parametrize("form", [np.float32, np.float64, np.int64])
def test_outlier_scores_match_a_full_distance_matrix(random, form):
    features, labels, weights = blobs(random, rows=700, noise=2)
    features = np.round(100 * features)
    found = outliers(*classifier(form(features), weights, labels), k=5)
    expected = exact_outlier_scores(features, labels)
    np.testing.assert_allclose(found.scores, expected, rtol=1e-4)
    assert found.indices.tolist() == np.argsort(-expected)[:5].tolist()


def test_a_pool_of_many_tiles_gives_the_same_scores(random, monkeypatch):
    features, labels, weights = blobs(random, rows=715, noise=2)
    monkeypatch.setattr(search, "_TILE_VALUES", 1)
    np.testing.assert_allclose(
        outliers(*classifier(features, weights, labels)).scores, exact_outlier_scores(features, labels), rtol=5e-3
    )


def test_features_far_from_the_origin_keep_their_precision(random):
    features = 1e4 + random.standard_normal((700, 64))
    found = fv.explore_embeddings(features).outliers()
    np.testing.assert_allclose(found.scores, exact_outlier_scores(features, np.ones(700)), rtol=1e-3)


@pytest.fixture
def as_if_many(monkeypatch):
    """Call it to have a few thousand rows searched as many would be."""
    return lambda: monkeypatch.setattr(neighbour_graph, "_FEW", 100)


@pytest.mark.parametrize("search", [outliers, novelty, label_issues])
def test_among_many_rows_the_ranked_ones_have_exact_scores(random, as_if_many, search):
    features, labels, weights = blobs(random, 2500, noise=2)
    features[:8] = np.maximum(random.standard_normal((8, features.shape[1])), 0)
    model = partial(regressor, features, weights[:, 0], 5.0 * labels)
    exact = search(*model(), k=8)
    as_if_many()
    found = search(*model(), k=8)
    assert len(np.intersect1d(found.indices, exact.indices)) >= 6
    np.testing.assert_allclose(found.scores[found.indices], exact.scores[found.indices], rtol=1e-4)


@pytest.mark.parametrize("has_model", [False, True])
@pytest.mark.parametrize("is_many", [False, True])
def test_label_issues_follow_an_edit_with_no_new_fit(random, monkeypatch, as_if_many, has_model, is_many):
    features, labels, weights = blobs(random, 3300, classes=3)
    labels[:30] = (labels[:30] + 1) % 3
    if is_many:
        as_if_many()
        monkeypatch.setattr(label_check, "REFERENCE", 1000)
    view = fv.explore_embeddings(features, labels, coords=features[:, :2])
    view = fv.explore_features(features, weights, 0, labels, link="softmax") if has_model else view
    assert sorted(view.label_issues(30).indices) == list(range(30))
    monkeypatch.setattr(label_check, "out_of_fold_head", None)
    view.relabel(0, [0, 100])
    view.drop([1])
    found = view.label_issues(29)
    assert sorted(found.indices) == [*range(2, 30), 100]
    assert found.likelier.tolist() == (found.indices % 3).tolist()


def test_flips_among_many_classes_are_found_as_by_a_cross_validated_head(random):
    truth = np.arange(1500) % 30
    features = normalize(random.standard_normal((30, 48))[truth] + 1.5 * random.standard_normal((1500, 48)))
    flipped = random.random(1500) < 0.05
    labels = (truth + flipped * random.integers(1, 30, 1500)) % 30
    chances = cross_val_predict(LogisticRegression(C=10), features, labels, cv=3, method="predict_proba")
    baseline = average_precision_score(flipped, -chances[np.arange(1500), labels])
    view = fv.explore_embeddings(features, labels, coords=features[:, :2])
    assert average_precision_score(flipped, view.label_issues().scores) > baseline - 0.02
    assert average_precision_score(flipped, view.label_issues(probabilities=chances).scores) >= baseline - 1e-9
    assert flipped[view.label_issues(None).indices].mean() >= 0.8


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
def test_sparse_rows_are_scored_with_no_whitening(kind):
    features, y = kind(sparse.random(200, 300, 0.1, random_state=0)), np.arange(200) % 2
    found = fv.explore_embeddings(features, y).outliers()
    np.testing.assert_allclose(found.scores, exact_outlier_scores(features.toarray(), y, False), rtol=1e-5)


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
