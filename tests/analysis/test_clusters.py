import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression

import featviz_widget as fv
from featviz_widget._analysis import density_peaks
from featviz_widget._analysis.clusters import clusters
from tests.analysis import blobs, classifier, regressor


def with_failing_subgroup(random, rows=600, width=64):
    """Three blobs. The last 40 rows are a fourth, which is labelled 'b' and predicted 'a'."""
    features, blob, weights = blobs(random, rows, width, classes=3)
    labels = (blob == 1).astype(int)
    features[-40:] = np.maximum(4.0 * (np.arange(width) % 3 != 1) + 0.5 * random.standard_normal((40, width)), 0)
    labels[-40:] = 1
    return features, weights[:, 1] - weights[:, 0] - weights[:, 2], labels


@pytest.mark.parametrize("count", [None, 4])
@pytest.mark.parametrize("width", [3, 64])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
def test_a_failing_subgroup_comes_first(random, count, width, form):
    features, weights, labels = with_failing_subgroup(random, width=width)
    found = clusters(*classifier(form(features), weights, labels), count)
    worst = found.table[0]
    assert np.flatnonzero(found.labels == 0).tolist() == list(range(560, 600))
    assert (worst.size, worst.mix, worst.error) == (40, {"b": 40}, 1.0)
    assert (
        [line.cluster for line in found.table] == [found.labels[line.typical] for line in found.table] == [0, 1, 2, 3]
    )


def test_rows_outside_the_sample_join_their_cluster(random, monkeypatch):
    monkeypatch.setattr(density_peaks, "_MOST_ROWS", 300)
    model = classifier(*with_failing_subgroup(random, rows=1000))
    found = clusters(*model)
    assert np.flatnonzero(found.labels == 0).tolist() == list(range(960, 1000))
    np.testing.assert_array_equal(clusters(*model).labels, found.labels)


@pytest.mark.parametrize("width", [1, 2, 5, 20, 384])
def test_noise_is_one_cluster(random, width):
    assert len(clusters(*classifier(random.standard_normal((1500, width)), np.ones(width), None))) == 1


def test_only_drawn_rows_of_the_selection_are_clustered(random):
    features, labels, weights = blobs(random)
    features[5] = np.nan
    found = clusters(*classifier(features, weights, labels), within=np.arange(100))
    assert np.flatnonzero(found.labels < 0).tolist() == [5, *range(100, 300)]
    assert [line.mix for line in found.table] == [{"a": 50}, {"b": 49}]


def test_without_labels_the_mix_is_of_predictions_and_the_error_is_unknown(random):
    features, _, weights = blobs(random, rows=301)
    found = clusters(*classifier(features, weights, None))
    assert [line.mix for line in found.table] == [{"a": 151}, {"b": 150}]
    assert found.to_frame()["error"].isna().all()


def test_a_regression_is_ordered_by_mean_absolute_error(random):
    far = np.arange(200) >= 150
    features = (20 * far + random.uniform(size=200))[:, None]
    found = clusters(*regressor(features, np.ones(1), features[:, 0] + np.where(far, -3, 0.5)), 2)
    assert [(line.size, line.mix, round(line.error, 9)) for line in found.table] == [(50, {}, 3), (150, {}, 0.5)]
    assert found.table[0].typical == np.abs(features - features[far].mean()).argmin()


@pytest.mark.parametrize("count", [None, 1])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
@pytest.mark.parametrize("shape", [(1, 80), (3, 2), (60, 2), (60, 80)])
@pytest.mark.parametrize("value", [0.0, 0.1])
def test_identical_rows_are_one_cluster(count, form, shape, value):
    found = clusters(*classifier(form(np.full(shape, value)), np.ones(shape[1]), None), count)
    assert found.labels.tolist() == [0] * shape[0]


@pytest.mark.parametrize("count", [None, 5])
def test_duplicates_give_as_many_clusters_as_there_are_distinct_rows(random, count):
    features = np.repeat(random.uniform(size=(3, 80)), 30, axis=0)
    assert [line.size for line in clusters(*classifier(features, np.ones(80), None), count).table] == [30] * 3


def test_the_table_reads_as_a_frame_and_as_text(random):
    found = clusters(*classifier(*with_failing_subgroup(random)))
    assert found.to_frame().columns.tolist() == ["cluster", "size", "mix", "error", "typical", "name", "scored", "rule"]
    assert "4 clusters of 600 rows" in repr(found)
    assert "b: 40" in repr(found)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"count": 0}, "count must be a whole number"),
        ({"count": 4, "within": np.arange(3)}, "Ask for 3 or fewer"),
        ({"within": np.zeros(0, np.int64)}, "selection is empty"),
    ],
)
def test_bad_arguments_say_what_is_needed(random, options, message):
    with pytest.raises(ValueError, match=message):
        clusters(*classifier(*with_failing_subgroup(random)), **options)


def test_few_digits_are_left_out_and_each_cluster_is_named_after_its_digit():
    X, y = load_digits(return_X_y=True)
    model = LogisticRegression(C=1e-4).fit(X, y)
    found = fv.explore(model, X, y, display=X.reshape(-1, 8, 8)).clusters()
    assert np.mean(found.labels < 0) < 0.1
    assert np.mean(found.labels[model.predict(X) != y] < 0) < 0.1
    assert found.to_frame()["size"].sum() == len(X)
    assert all(next(iter(line.mix)) in line.name for line in found.table)
    assert len({line.name for line in found.table}) == len(found) >= 10


def test_a_name_gives_the_mistake_and_the_column_and_far_rows_are_the_last_line(random):
    features, weights, labels = with_failing_subgroup(random)
    features[:2] = 9 * np.eye(64)[:2]
    table = pd.DataFrame({"age": random.random(600), "town": np.where(np.arange(600) < 560, "Oslo", "Lima")})
    found = fv.explore_features(features, weights, 0, np.array(["a", "b"])[labels], display=table).clusters()
    assert found.table[0].name == "b, taken for a: town is Lima"
    assert found.table[0].rule == 'town == "Lima"'
    assert found.to_frame().iloc[-1][["cluster", "size", "name"]].tolist() == [-1, 2, "in no cluster"]
