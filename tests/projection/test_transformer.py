import doctest

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from featviz_widget import CompatibleProjection
from featviz_widget._projection import transformer

RULES = ["residual", "variance", "uncentered"]


def random_case(seed):
    """Features of any shape and rank, perhaps with dead units, duplicates or an offset."""
    random = np.random.default_rng(seed)
    rows, width = random.choice([1, 2, 3, 7, 60, 300]), random.choice([1, 2, 3, 5, 20, 90])
    rank = random.integers(0, min(rows, width) + 1)
    features = random.standard_normal((rows, rank)) @ random.standard_normal((rank, width))
    features += random.choice([0, 0, 5]) * random.standard_normal(width)
    features[:, random.random(width) < random.choice([0, 0.4])] = 0
    if random.random() < 0.3:
        features = features[random.integers(0, rows, rows)]
    features *= 10.0 ** random.integers(-6, 7)
    return features.astype(random.choice(["float32", "float64"])), random.standard_normal(width), random


def deflated(features, weights, rule):
    """The matrix whose top right singular vectors the method names."""
    first = weights / np.linalg.norm(weights)
    values = features.astype(float)
    centred = values if rule == "uncentered" else values - values.mean(axis=0)
    along = centred @ first
    return centred - np.outer(along, along @ centred / (along @ along) if rule == "residual" else first)


def share_of_best(features, weights, rule, components):
    rest = deflated(features, weights, rule)
    best = np.linalg.eigvalsh(rest.T @ rest if len(rest) > rest.shape[1] else rest @ rest.T)[1 - len(components) :]
    return np.sum((rest @ components[1:].T) ** 2) / best.sum()


def relu_layer(random, rows, width):
    mixing = random.standard_normal((20, width)) / np.arange(1, 21)[:, None]
    noisy = random.standard_normal((rows, 20)) @ mixing + 0.2 * random.standard_normal((rows, width))
    return np.maximum(noisy, 0).astype(np.float32), random.standard_normal(width)


@pytest.mark.parametrize("rule", RULES)
def test_axes_are_orthonormal_and_the_reduced_model_is_the_full_one(rule):
    for seed in range(300):
        features, weights, random = random_case(seed)
        count = random.integers(1, 6)
        projection = CompatibleProjection(weights, 0.5, n_components=count, axes=rule)
        coords = projection.fit_transform(features)
        axes = projection.components_
        present = np.any(axes != 0, axis=1)
        scale = np.abs(features).max() * (3e-5 if features.dtype == np.float32 else 1e-10) + 1e-15

        assert coords.shape == (len(features), count)
        assert_allclose(axes @ axes.T, np.diag(present), atol=1e-9, err_msg=str(seed))
        assert_allclose(axes[0], weights / np.linalg.norm(weights), atol=1e-12)
        assert_allclose(coords @ projection.coef_ + projection.intercept_, features @ weights + 0.5, atol=scale * 10)
        assert_allclose(coords, features @ axes.T, atol=scale, err_msg=str(seed))
        assert_allclose(coords, projection.transform(features), atol=scale)
        assert not coords[:, projection.rank_ :].any()
        if features.shape[1] >= count + len(features) + 1:
            assert present.all()


def test_variance_axes_keep_no_less_than_any_other_compatible_projection():
    for seed in range(200):
        features, weights, random = random_case(seed)
        features = features.astype(float)
        count = min(random.integers(2, 5), len(weights))
        kept = {
            rule: CompatibleProjection(weights, n_components=count, axes=rule).fit_transform(features).var(axis=0).sum()
            for rule in RULES
        }
        for trial in range(10):
            rival = np.linalg.qr(np.column_stack([weights, random.standard_normal((len(weights), count - 1))]))[0]
            kept[trial] = (features @ rival).var(axis=0).sum()
        assert kept["variance"] >= max(kept.values()) * (1 - 1e-9) - 1e-25 * np.abs(features).max() ** 2, seed


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize(
    ("shape", "least"),
    [
        ((400, 30), 1 - 1e-9),
        ((30, 900), 1 - 1e-9),
        ((900, 1500), 0.9999),
        ((60_000, 48), 0.999),
        ((14_000, 400), 0.999),
    ],
)
def test_other_axes_are_the_top_singular_vectors(random, rule, shape, least):
    features, weights = relu_layer(random, *shape)
    before = features.copy()
    projection = CompatibleProjection(weights, n_components=3, axes=rule)
    coords = projection.fit_transform(features)
    assert share_of_best(features, weights, rule, projection.components_) >= least
    assert_allclose(projection.components_ @ projection.components_.T, np.eye(3), atol=1e-9)
    assert_allclose(coords, features @ projection.components_.T, atol=1e-4)
    assert np.array_equal(features, before)


@pytest.mark.parametrize("rule", ["residual", "variance"])
def test_float32_features_far_from_the_origin_keep_their_second_axis(random, rule):
    features = (random.standard_normal((200_000, 16)) * np.r_[1, 1, 3, np.ones(13)] + 1e4).astype(np.float32)
    projection = CompatibleProjection(np.eye(16)[0], axes=rule).fit(features)
    assert abs(projection.components_[1, 2]) > 0.999


@pytest.mark.parametrize("shape", [(150_000, 40), (20_000, 300)])
@pytest.mark.parametrize("seed", range(4))
def test_a_few_extreme_rows_get_their_axis(shape, seed):
    random = np.random.default_rng(seed)
    features, weights = relu_layer(random, *shape)
    features[:, 7], weights[7] = 0, 0
    features[random.choice(len(features), 2), 7] = 4000
    assert abs(CompatibleProjection(weights).fit(features).components_[1, 7]) > 0.999


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("width", [40, 300])
def test_large_features_on_one_line_have_no_second_axis(random, rule, width):
    weights = random.standard_normal(width)
    features = np.outer(random.standard_normal(60_000), weights).astype(np.float32)
    projection = CompatibleProjection(weights, n_components=3, axes=rule)
    assert not projection.fit_transform(features)[:, 1:].any()
    assert_allclose(projection.components_ @ projection.components_.T, np.eye(3), atol=1e-9)


@pytest.mark.parametrize("rows", [80, 50_000])
def test_sparse_features_give_the_dense_result(random, rows):
    features = sparse.random_array((rows, 60), density=0.1, rng=random).tocsr() * np.linspace(1, 4, 60) ** 3
    weights = random.standard_normal(60)
    fitted = CompatibleProjection(weights, n_components=3).fit(features)
    assert share_of_best(features.toarray(), weights, "residual", fitted.components_) > 0.999


def test_inverse_transform_keeps_the_prediction_and_the_coordinates(random):
    features, weights = relu_layer(random, 100, 12)
    projection = CompatibleProjection(weights, n_components=3).fit(features)
    coords = random.standard_normal((5, 3))
    assert_allclose(projection.transform(projection.inverse_transform(coords)), coords, atol=1e-9)
    assert_allclose(projection.inverse_transform(coords) @ weights, coords @ projection.coef_, atol=1e-9)


def test_it_is_a_scikit_learn_transformer(random):
    frame = pd.DataFrame(random.standard_normal((20, 3)), columns=list("abc"))
    pipeline = clone(make_pipeline(StandardScaler(), CompatibleProjection([1, 2, 3]))).set_output(transform="pandas")
    assert list(pipeline.fit_transform(frame).columns) == ["compatibleprojection0", "compatibleprojection1"]
    with pytest.raises(NotFittedError):
        CompatibleProjection([1, 2, 3]).transform(frame)
    assert doctest.testmod(transformer).failed == 0


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"weights": [0, 0]}, "all zero"),
        ({"weights": [1, np.nan]}, "NaN"),
        ({"weights": [1, 2, 3]}, "2 columns"),
        ({"weights": [1, 2], "axes": "pca"}, "'pca'"),
        ({"weights": [1, 2], "n_components": 0}, "positive integer"),
    ],
)
def test_bad_parameters_are_named(options, cause):
    with pytest.raises(ValueError, match=cause):
        CompatibleProjection(**options).fit([[1, 2], [3, 5]])


@pytest.mark.parametrize("rows", [10, 100_000])
@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_a_row_that_is_not_finite_is_named(random, rows, bad):
    features = random.standard_normal((rows, 30))
    features[7, 3] = bad
    with pytest.raises(ValueError, match=r"NaN or infinity in 1 row \(7\)"):
        CompatibleProjection(np.eye(30)[0]).fit(features)
