import keras
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, softmax
from sklearn import linear_model as linear
from sklearn.datasets import load_iris
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC

import featviz_widget as fv
from tests import sent, state_of


def softmax_case(classes, seed=0, width=None):
    random = np.random.default_rng([classes, seed])
    width = width or random.choice([1, 2, 5, 40])
    features, weights = random.standard_normal((300, width)), random.standard_normal((width, classes))
    bias = random.standard_normal(classes)
    logits = features @ weights + bias
    return features, weights, bias, (logits + random.standard_normal(logits.shape)).argmax(axis=1), logits


def view_of(classes, **options):
    features, weights, bias, y, logits = softmax_case(classes, width=6)
    return (
        fv.explore_features(
            features, weights, bias, y, link="softmax", **{"mode": None if classes < 5 else "lanes"} | options
        ),
        y,
        logits,
    )


@pytest.mark.parametrize("classes", [2, 3, 4, 5, 6, 10, 17, 30])
@pytest.mark.parametrize("dims", [2, 3])
def test_no_point_lies_on_a_background_that_contradicts_the_model(classes, dims):
    features, weights, bias, y, logits = softmax_case(classes, dims)
    truth, labelled = logits.argmax(axis=1), classes % 5 != 0
    view = fv.explore_features(features, weights, bias, y if labelled else None, link="softmax", dims=dims)
    own = y if labelled else truth
    assert view.mode == ("plane" if classes - 1 <= dims else "map" if dims == 2 else "lanes")
    if view.mode == "map":
        assert_array_equal(view.predict_at(view.coords), truth)
        view.mode = "lanes"
    assert_array_equal(view.predictions, truth)
    if view.mode == "plane":
        assert_array_equal(view.predict_at(view.coords), truth)
    if classes == 2:
        return

    view.mode = "lanes"
    assert_array_equal(view.predict_at(view.coords), np.where(truth == own, truth, None))
    assert_array_equal(np.round(-view.coords[:, 1]), own)

    view.pair = a, b = np.random.default_rng(classes).permutation(classes)[:2]
    drawn = np.isin(own, [a, b])
    assert_array_equal(np.isfinite(view.coords).all(axis=1), drawn)
    assert_allclose(view.coords[drawn, 0], (logits[:, b] - logits[:, a])[drawn], atol=1e-5)
    assert_array_equal(view.predict_at(view.coords[drawn]), np.where(logits[:, b] > logits[:, a], b, a)[drawn])

    view.mode = "rest"
    assert_array_equal(view.predict_at(view.coords), np.where(np.isin(truth, [a, b]), truth, None))
    assert_array_equal(view.predictions, truth)


@pytest.mark.parametrize("classes", [2, 3, 4, 9])
def test_the_transformer_keeps_a_softmax_exact_or_names_the_components_it_needs(classes):
    features, weights, bias, _, logits = softmax_case(classes, width=20)
    projection = fv.CompatibleProjection(weights, bias, n_components=classes)
    reduced = projection.fit_transform(features) @ projection.coef_ + projection.intercept_
    assert_allclose(softmax(reduced, axis=1), softmax(logits, axis=1), atol=1e-9)
    assert_allclose(projection.components_ @ projection.components_.T, np.eye(classes), atol=1e-9)
    if classes > 2:
        with pytest.raises(ValueError, match=f"n_components={classes - 1} "):
            projection.set_params(n_components=classes - 2).fit(features)


def test_the_default_pair_is_the_most_confused():
    view, y, logits = view_of(7)
    counts = pd.crosstab(y, logits.argmax(axis=1)).reindex(index=range(7), columns=range(7), fill_value=0).to_numpy()
    mutual = np.triu(counts + counts.T, 1)
    assert mutual[view.pair] == mutual.max()
    view.selection = range(300)
    assert_allclose(view.selected.to_frame()["probability"], softmax(logits, axis=1).max(axis=1), rtol=1e-6)


@pytest.mark.parametrize(
    ("classes", "name", "value", "cause"),
    [
        (5, "pair", (0, 7), "no class 7"),
        (5, "pair", (1, 1), "different"),
        (5, "mode", "plane", "needs 4 dimensions"),
        (4, "mode", "plane", "dims=3"),
        (2, "mode", "lanes", "three classes or more"),
        (5, "mode", "tsne", "'tsne'"),
        (5, "dims", 4, "2 or 3"),
        (5, "output", 1, "no output 1"),
    ],
)
def test_what_does_not_fit_is_refused_and_the_view_stays(classes, name, value, cause):
    view = view_of(classes)[0]
    coords, mode = view.coords, view.mode
    with pytest.raises(ValueError, match=cause):
        setattr(view, name, value)
    assert view.mode == mode
    assert_array_equal(view.coords, coords)


def test_four_classes_have_their_plane_only_in_three_dimensions():
    view = view_of(4)[0]
    view.dims = 3
    assert view.mode == "plane"
    view.dims = 2
    assert view.mode == "map"


def test_a_class_with_no_rows_is_an_empty_lane():
    features, weights, bias, y, _ = softmax_case(6)
    view = fv.explore_features(features, weights, bias, y % 4, link="softmax", mode="lanes")
    assert view.predict_at([[1, -5]]).tolist() == [5]
    view.pair = (4, 5)
    assert np.isnan(view.coords).all()
    assert state_of(view).frame.notes == ("No row is 4 or 5.",)


def test_an_epoch_whose_features_are_not_kept_is_shown_only_as_it_was_recorded(tmp_path):
    view = view_of(5)[0]
    view.selection, first = [3, 4], view.coords
    view.record(bias=np.arange(5))
    view.save(tmp_path / "run.fv")
    view = fv.load(tmp_path / "run.fv")
    view.epoch = 0
    with pytest.raises(ValueError, match="Epoch 0 cannot be drawn in pair mode"):
        view.pair = (0, 1)
    view.epoch, view.pair = None, (0, 1)
    with pytest.raises(ValueError, match="not recorded in pair mode for 0 and 1"):
        view.epoch = 0
    view.mode, view.epoch = "lanes", 0
    assert_array_equal(view.coords, first)
    assert view.selection.tolist() == [3, 4]


@pytest.mark.parametrize(
    "model",
    [
        linear.LogisticRegression(),
        linear.SGDClassifier(loss="log_loss", random_state=0),
        MLPClassifier(max_iter=50, random_state=0),
    ],
    ids=str,
)
def test_scikit_learn_with_three_classes(model):
    X, y = load_iris(return_X_y=True)
    view = fv.explore(model.fit(X, y), X, y)
    assert_array_equal(view.predict_at(view.coords), model.predict(X))
    view.selection = range(150)
    probability = view.selected.to_frame()["probability"]
    assert probability.isna().all() or np.allclose(probability, model.predict_proba(X).max(axis=1))
    view = fv.explore(voter := SVC(kernel="linear").fit(X, y), X, y)  # whose coef_ is of pairs, and no head
    assert_array_equal(view.predict_at(view.coords), voter.predict(X))


@pytest.mark.parametrize(
    ("activation", "loss", "link"),
    [
        ("sigmoid", "binary_crossentropy", expit),
        (None, keras.losses.BinaryCrossentropy(from_logits=True), None),
        (None, "mse", None),
    ],
)
def test_each_of_several_outputs_is_the_papers_view(random, activation, loss, link):
    X = random.standard_normal((80, 4))
    y = pd.DataFrame((X[:, :3] > 0).astype(int), columns=["red", "round", "ripe"])
    model = keras.Sequential([keras.layers.Dense(6, "relu"), keras.layers.Dense(3, activation)])
    model.compile(loss=loss)
    view = fv.explore(model, X, y)
    assert view.outputs == list(y)
    for number, name in enumerate(y):
        view.output = name
        drawn = view.coords[:, 0]
        assert_allclose(link(drawn) if link else drawn, np.asarray(model(X))[:, number], atol=1e-5)
        assert_allclose(view.predict_at(view.coords), view.predictions, atol=1e-6)
        view.selection = range(80)
        assert_array_equal(view.selected.to_frame()["label"], y[name])


def test_a_thousand_classes_send_a_few_bytes_a_row(random):
    view = fv.explore_features(
        random.standard_normal((3000, 16)), random.standard_normal((16, 1000)), link="softmax", mode="lanes"
    )
    assert sum(map(len, sent(view, "frame")["buffers"])) == 3000 * 18
