"""Kernel machines, in the part of their implicit feature space that the support vectors span."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from scipy import linalg, sparse
from sklearn.base import is_classifier
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics.pairwise import pairwise_kernels

from ..._arrays import Array, Features, dense, spans
from ..head import Head, NoHeadError, parse_weights
from .split import EstimatorSplit, as_numbers, require_room

_MOST_VECTORS = 4000  # the eigendecomposition is cubic in them
_FLOOR = 1e-10  # of the largest eigenvalue
_INDEFINITE = -1e-6  # likewise
_BLOCK_ROWS = 1024


def split_kernel_machine(model: Any, rows: int) -> EstimatorSplit:
    name, is_ridge = type(model).__name__, isinstance(model, KernelRidge)
    if is_classifier(model) and len(model.classes_) > 2:
        raise NoHeadError(f"{name} decides among three classes or more by votes between pairs, not by one head.")
    if callable(model.kernel) or model.kernel == "precomputed":
        raise NoHeadError(f"This {name} has a precomputed or custom kernel, so its feature space is not known.")
    is_shifted = model.kernel in ("poly", "polynomial") and model.coef0 < 0
    if is_shifted or model.kernel in ("sigmoid", "additive_chi2"):
        raise _indefinite(model)

    vectors = (model.X_fit_ if is_ridge else model.support_vectors_).astype(np.float64)
    duals = dense(model.dual_coef_, np.float64)
    duals = duals.reshape(len(duals), -1) if is_ridge else duals.T
    features: Callable[[Any], Features]
    if model.kernel == "linear" or not len(duals):
        features, weights = as_numbers, vectors.T @ duals
    else:
        features, weights = _span(model, vectors, duals, rows)
    weights, bias = parse_weights(weights, 0.0 if is_ridge else model.intercept_, len(weights))
    # Even with probability=True, the class follows this score and not the probability, which is fitted apart.
    if is_classifier(model):
        split = EstimatorSplit(features, {"decision_function": Head(weights, bias, "identity", "classification")})
    else:
        split = EstimatorSplit(features, {"predict": Head(weights, bias, "identity", "regression")})
    return split if features is as_numbers else replace(split, origin="learned")


def _span(model: Any, vectors: Features, duals: Array, rows: int) -> tuple[Callable[[Any], Array], Array]:
    """With K = U L Uᵀ among the support vectors S, the features k(x, S) U L^(−1/2) Uᵀ and the weights U L^(1/2) Uᵀ a.

    The last Uᵀ only rotates the space. It gives the columns like scales, so that standardising them is harmless.
    """
    count = len(duals)
    if count > _MOST_VECTORS:
        raise NoHeadError(
            f"This {type(model).__name__} has {count:,} support vectors, and the limit is {_MOST_VECTORS:,}."
        )
    require_room(model, rows, 8 * count)
    kernel = _kernel(model, vectors)
    values, basis = linalg.eigh(kernel(vectors), overwrite_a=True, driver="evd")
    if values[0] < _INDEFINITE * values[-1]:
        raise _indefinite(model)
    # Small eigenvalues are raised, not dropped: L cancels in the product, which so stays exact.
    roots = np.sqrt(np.maximum(values, _FLOOR * values[-1] or 1.0))
    whitening = (basis / roots) @ basis.T

    def features(batch: Any) -> Array:
        points = as_numbers(batch, np.float64)
        mapped = np.empty((points.shape[0], count))
        for span in spans(len(mapped), _BLOCK_ROWS):
            np.matmul(kernel(points[span]), whitening, out=mapped[span])
        return mapped

    return features, (basis * roots) @ (basis.T @ duals)


def _kernel(model: Any, vectors: Features) -> Callable[[Features], Array]:
    """The kernel between some points and the support vectors."""
    is_ridge = isinstance(model, KernelRidge)
    gamma = model.gamma if is_ridge else model._gamma  # what "scale" came to on the training rows
    between = partial(
        pairwise_kernels, metric=model.kernel, filter_params=True, gamma=gamma, degree=model.degree, coef0=model.coef0
    )
    if is_ridge or model.kernel != "rbf" or sparse.issparse(vectors):
        return lambda points: between(points, vectors)
    # libsvm subtracts before it squares. Far from the origin, expanding the square would lose the digits that it keeps.
    centre = vectors.mean(axis=0)
    return lambda points: between(points - centre, vectors - centre)


def _indefinite(model: Any) -> Exception:
    return NoHeadError(
        f"The {model.kernel} kernel of this {type(model).__name__} is not positive semi-definite, "
        "so it has no feature space."
    )
