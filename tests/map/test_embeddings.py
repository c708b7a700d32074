"""Embeddings with no model, and arrays and functions in place of a model's features."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, special
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import featviz_widget as fv

CODES = np.arange(150) % 3
WORDS = np.array(["pear", "apple", "fig"])[CODES]


@pytest.fixture
def blobs(random):
    return 10 * np.eye(8)[CODES] + random.standard_normal((150, 8))


def same_space(view, features):
    expected = fv.explore_embeddings(features, coords=np.zeros((features.shape[0], 2))).neighbors(0).scores
    assert_allclose(view.neighbors(0).scores, expected, atol=1e-4)


@pytest.mark.parametrize("wrap", [np.asarray, pd.DataFrame, sparse.csr_matrix, np.ndarray.tolist])
def test_labels_alone_give_outliers_clusters_and_doubtful_labels(blobs, wrap, tmp_path):
    labels, blobs[9, 5] = WORDS.copy(), 60
    labels[4] = "fig"
    view = fv.explore_embeddings(wrap(blobs), labels)
    view.save(tmp_path / "run.fv")
    for each in (view, fv.load(tmp_path / "run.fv")):
        assert (each.mode, each.regions, set(each.predictions), each.layers) == ("map", False, {None}, [])
        assert each.outliers().indices[0] == 9
        issues = each.label_issues()
        assert (issues.indices[0], issues.likelier[0]) == (4, "apple")
        assert adjusted_rand_score(each.clusters().labels, CODES) > 0.95
        each.selection = [0, 3, 6]
        assert each.selected.to_frame()["label"].tolist() == ["pear"] * 3
        assert np.isnan(each.explain().error_inside)
    for name, value in (("mode", "lanes"), ("mode", "plane"), ("color_by", "error")):
        with pytest.raises(ValueError, match="Pass probabilities="):
            setattr(view, name, value)


@pytest.mark.parametrize("y", [None, np.linspace(0, 1, 150), np.zeros(150, int), np.where(CODES, CODES, -100)])
def test_any_labels_or_none_can_be_mapped_recorded_and_drawn(blobs, y, tmp_path):
    if y is not None and y.min() < 0:
        with pytest.warns(UserWarning, match="drawn as unlabelled"):
            view = fv.explore_embeddings(blobs, y)
    else:
        view = fv.explore_embeddings(blobs, y)
    view.record(blobs + 1, loss=0.1)
    assert (view.epochs, np.isfinite(view.coords).all(), len(view.clusters())) == ([0, 1], True, 3)
    assert pd.isna(view.predictions).all()
    view.save_html(tmp_path / "page.html")
    assert view.figure().axes


@pytest.mark.parametrize("classes", [2, 3, 6])
@pytest.mark.parametrize("has_zeros", [False, True])
def test_probabilities_give_regions_errors_and_every_mode(blobs, random, classes, has_zeros):
    chances = special.softmax(random.standard_normal((150, classes)), axis=1)
    chances[0] = np.eye(classes)[1] if has_zeros else chances[0]
    names = np.array(list("abcdef"))[:classes]
    y = pd.Categorical(names[np.arange(150) % classes], names[::-1])
    view = fv.explore_embeddings(blobs, y, probabilities=chances)
    view.selection = range(150)
    for mode in ["map", "plane"] if classes < 4 else ["map", "rest", "lanes"]:
        view.mode = mode
        assert_array_equal(view.predictions, names[chances.argmax(axis=1)])
        assert_allclose(view.selected.to_frame()["probability"], chances.max(axis=1), atol=1e-6)
        shown = view.predict_at(view.coords)
        assert ((shown == view.predictions) | (pd.isna(shown) & (classes > 3) & (mode != "map"))).all()


def test_your_own_coordinates_are_drawn_as_they_are(blobs, random, tmp_path):
    coords = random.standard_normal((150, 2))
    view = fv.explore_embeddings(blobs, CODES, probabilities=np.eye(3)[CODES], coords=coords)
    view.save(tmp_path / "run.fv")
    for each in (view, fv.load(tmp_path / "run.fv")):
        each.mode, each.mode = "lanes", "map"
        assert_array_equal(each.coords, coords)
        assert (each.regions, each.fidelity["trustworthiness"] < 0.6) == (False, True)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"probabilities": np.full((150, 3), 2.0)}, "from 0 to 1"),
        ({"probabilities": np.full((150, 3), 0.5)}, "row 0 sums to 1.5"),
        ({"probabilities": np.full((149, 3), 1 / 3)}, "probabilities has 149"),
        ({"probabilities": np.full((150, 4), 0.25)}, "4 classes, but y holds 3"),
        ({"coords": np.ones((150, 3))}, "two columns"),
        ({"coords": np.ones((15, 2))}, "coords has 15"),
    ],
)
def test_bad_input_is_refused_with_the_cause(blobs, options, cause):
    with pytest.raises(ValueError, match=cause):
        fv.explore_embeddings(blobs, WORDS, **options)


def test_a_pipelines_steps_and_hidden_layers_are_embeddings(blobs):
    network = MLPClassifier((12, 6), max_iter=30, random_state=0)
    model = make_pipeline(StandardScaler(), PCA(4), network).fit(blobs, WORDS)
    view = fv.explore(model, blobs, WORDS, embedding="pca")
    assert (view.mode, view.regions, view.layers) == ("map", False, ["standardscaler", "pca", "hidden_1", "hidden_2"])
    same_space(view, reduced := model[:2].transform(blobs))
    view.embedding = "hidden_1"
    same_space(view, np.maximum(reduced @ network.coefs_[0] + network.intercepts_[0], 0))
    view.embedding = "hidden_2"
    assert view.regions
    for bad, cause in (
        ("pcb", "'standardscaler', 'pca'"),
        (blobs[:9], "embedding has 9"),
        (lambda rows: rows[0], "a line for each"),
    ):
        with pytest.raises(ValueError, match=cause):
            view.embedding = bad
    assert view.embedding == "hidden_2"


def test_a_function_or_an_array_moves_the_analyses_and_leaves_the_predictions(blobs):
    frame = pd.DataFrame(blobs).add_prefix("x")
    view = fv.explore_features(frame, np.eye(8)[:, :3], link="softmax", mode="map")
    view.color_by, heard = "outliers", []
    view.observe(lambda change: heard.append(change.new), "embedding")
    view.embedding = function = lambda rows: rows[["x4", "x5"]]
    assert (view.color_by, heard) == ("label", [function])
    same_space(view, blobs[:, 4:6])
    other = blobs[:, 5:].copy()
    other[3] = np.nan
    view.embedding = other
    assert np.flatnonzero(np.isnan(view.coords[:, 0])).tolist() == [3]
    assert_array_equal(np.delete(view.predictions, 3), np.delete(CODES, 3))


def test_a_sample_takes_its_rows_of_every_array(blobs, random):
    coords = random.standard_normal((150, 2))
    view = fv.explore_embeddings(blobs, CODES, probabilities=np.eye(3)[CODES], coords=coords, sample=60)
    drawn = ~np.isnan(view.coords[:, 0])
    assert_array_equal(view.coords[drawn], coords[drawn])
    assert view.predictions[drawn].tolist() == CODES[drawn].tolist()
