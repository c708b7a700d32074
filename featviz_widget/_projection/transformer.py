"""The method alone, as a scikit-learn transformer."""

from functools import partial
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from .._arrays import Array, Features, affine, finite_rows
from .._errors import InputError
from .._models.head import parse_weights
from .._storage.blocks import as_out_of_core, collected, reduced
from .._storage.dask_rows import DaskRows
from .axes import AxesRule, Projected, check_rule, head_basis, project
from .subspace import require_finite


class CompatibleProjection(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Reduce features to a few orthonormal axes on which a linear model's prediction stays exact.

    The features may be a memory map, or a Zarr or HDF5 array, which are read a block at a time; or a Dask array,
    which is worked on where it is, and whose coordinates are a lazy Dask array.

    Parameters
    ----------
    weights : array of shape (D,) or (D, K)
        The linear model's weights. K classes need K - 1 components.
    bias : float or array of shape (K,), default 0
        Its bias.
    n_components : int, default 2
        The number of axes. The first is ``weights / norm(weights)``.
    axes : {"residual", "variance", "uncentered"}, default "residual"
        How the other axes are chosen: the most variance that the prediction does not explain, the most
        variance, or the largest sum of squares about the origin. All three keep the prediction exact.

    Attributes
    ----------
    components_ : array of shape (n_components, D)
        Orthonormal rows. Where the features have too few directions, the last axes give zero coordinates:
        they point where the data never goes or, if there is no such direction, are rows of zeros.
    coef_, intercept_
        The reduced model: ``transform(X) @ coef_ + intercept_`` equals ``X @ weights + bias``. With K
        classes it does so up to a shift that all of a row's logits share, which no softmax can see.
    rank_ : int
        How many of the axes carry data.

    Examples
    --------
    >>> from featviz_widget import CompatibleProjection
    >>> projection = CompatibleProjection([3.0, 4.0, 0.0], bias=1.0)
    >>> coords = projection.fit_transform([[1, 0, 2], [0, 1, -2], [1, 1, 5]])
    >>> (coords @ projection.coef_ + projection.intercept_).round(6)
    array([4., 5., 8.])
    """

    components_: Array
    _off_axes: Array

    def __init__(self, weights: Any, bias: Any = 0.0, *, n_components: int = 2, axes: AxesRule = "residual") -> None:
        self.weights = weights
        self.bias = bias
        self.n_components = n_components
        self.axes = axes

    def fit(self, X: Any, y: Any = None) -> Self:
        """Find the axes.

        Parameters
        ----------
        X : array or sparse matrix of shape (N, D)
            The features.
        y : ignored

        Returns
        -------
        self
        """
        self._fit(self._validate(X, reset=True))
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Array:
        """Find the axes and the coordinates on them, in one pass over large features.

        Parameters
        ----------
        X : array or sparse matrix of shape (N, D)
            The features.
        y : ignored

        Returns
        -------
        array of shape (N, n_components)
        """
        features = self._validate(X, reset=True)
        projected = self._fit(features)
        if isinstance(features, DaskRows):
            return self.transform(X)
        return projected.coords().astype(_output_dtype(features), copy=False)

    def transform(self, X: Any) -> Array:
        """The coordinates ``X @ components_.T``.

        Parameters
        ----------
        X : array or sparse matrix of shape (N, D)
            The features.

        Returns
        -------
        array of shape (N, n_components)
        """
        check_is_fitted(self)
        features = self._validate(X, reset=False)
        coordinates = partial(_coordinates, self.components_, _output_dtype(features))
        if isinstance(features, DaskRows):
            return features.lazily(coordinates)
        try:
            return collected(coordinates, features)
        except ValueError:
            require_finite(features)
            raise

    def inverse_transform(self, X: Any) -> Array:
        """The points of feature space with these coordinates that lie nearest to the mean of the fitted features.

        Parameters
        ----------
        X : array of shape (M, n_components)

        Returns
        -------
        array of shape (M, D)
        """
        check_is_fitted(self)
        coords = check_array(X)
        if coords.shape[1] != len(self.components_):
            raise InputError(f"Expected {len(self.components_)} coordinates a row, but got {coords.shape[1]}.")
        return coords @ self.components_ + self._off_axes

    def _fit(self, features: Features) -> Projected:
        check_rule(self.axes)
        if not isinstance(self.n_components, Integral) or self.n_components < 1:
            raise InputError(f"n_components must be a positive integer, not {self.n_components!r}.")
        if not features.shape[0]:
            raise InputError("The features have no rows. Pass at least one.")
        weights, bias = parse_weights(self.weights, self.bias, features.shape[1])
        if weights.shape[1] > 1:
            weights = weights - weights.mean(axis=1, keepdims=True)
        basis = head_basis(weights)
        if not basis.shape[1]:
            raise InputError(
                "The weights are all zero or alike, so the prediction is constant and there is no first axis."
            )
        if self.n_components < basis.shape[1]:
            raise InputError(
                f"These {weights.shape[1]} classes span {basis.shape[1]} directions, so their prediction needs "
                f"n_components={basis.shape[1]} or more to stay exact, not {self.n_components}."
            )

        projected = project(features, basis, int(self.n_components), self.axes)
        self.rank_ = projected.rank
        self.components_ = _completed(projected, features)
        single = weights.shape[1] == 1
        self.coef_ = self.components_ @ (weights[:, 0] if single else weights)
        self.intercept_ = float(bias[0]) if single else bias
        self._off_axes = projected.mean - (self.components_ @ projected.mean) @ self.components_
        self._n_features_out = len(self.components_)
        return projected

    def _validate(self, X: Any, reset: bool) -> Features:
        if (stored := as_out_of_core(X)) is None:
            return validate_data(self, X, reset=reset, accept_sparse="csr", ensure_all_finite=False)
        validate_data(self, stored.no_rows, reset=reset, ensure_min_samples=0)
        return stored

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def _output_dtype(features: Features) -> type:
    return np.float32 if features.dtype == np.float32 else np.float64


def _coordinates(components: Array, dtype: type, block: Features) -> Array:
    coords = affine(block, components.T)
    if np.isnan(coords).any() and not finite_rows(block).all():
        raise InputError("The features hold NaN or infinity. Drop or impute those rows.")
    return coords.astype(dtype, copy=False)


def _completed(projected: Projected, features: Features) -> Array:
    """The components, each missing one replaced by a unit vector along which all features are zero."""
    components, rank = projected.components.copy(), projected.rank
    if rank == len(components):
        return components
    # With no variance left, every row is a mix of the mean and of what the coordinates pull on.
    axes = components[:rank].T
    centre = projected.mean @ axes
    pulled = reduced(lambda block: block.T @ np.c_[block @ axes - centre, np.ones(block.shape[0])], features)
    lengths = np.linalg.norm(pulled, axis=0)
    pulled = pulled[:, lengths > 0] / lengths[lengths > 0]
    beyond, strength, _ = np.linalg.svd(pulled - axes @ (axes.T @ pulled), full_matrices=False)
    taken = np.column_stack([axes, beyond[:, strength > (1e-6 if features.dtype == np.float32 else 1e-11)]])
    fresh = np.random.default_rng(0).standard_normal((len(axes), len(components) - rank))
    free = np.linalg.qr(np.column_stack([taken, fresh]))[0][:, taken.shape[1] :]
    components[rank : rank + free.shape[1]] = free.T
    return components
