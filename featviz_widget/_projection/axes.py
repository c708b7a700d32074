"""Finding the axes that follow the head's own directions."""

from dataclasses import dataclass
from functools import partial
from typing import Literal, get_args

import numpy as np
from scipy import linalg

from .._arrays import Array, Features, dense
from .._errors import InputError
from .._storage.blocks import at_once, collected
from .._storage.threads import threads_for
from .subspace import Candidates, iterate, require_finite

AxesRule = Literal["residual", "variance", "uncentered"]

_EXACT_VALUES = 1 << 19
_EXACT_WORK = 5e8  # multiplications in the scatter matrix


@dataclass(frozen=True)
class Projected:
    """Orthonormal axes and the rows' coordinates on them. An axis past `rank` is missing, and all zero."""

    components: Array  # (count, D)
    mean: Array  # (D,), from a sample of the rows when there are many
    rank: int
    _found: Candidates
    _rotation: Array

    def coords(self) -> Array:
        """(N, count), from the origin."""
        return self._turned(self._rotation, self.components @ self._found.shift, "C")

    def centred(self, count: int) -> Array:
        """(count, N): the last axes' coordinates, less their means."""
        rotation = self._rotation[:, -count:]
        return self._turned(rotation, -self._found.centre @ rotation, "F").T

    def centring(self, count: int) -> tuple[Array, Array]:
        """The (D, count) axes and the offsets with which `features @ axes - offsets` gives `centred(count)`."""
        axes = self.components[-count:].T
        return axes, self._found.shift @ axes + self._found.centre @ self._rotation[:, -count:]

    def _turned(self, rotation: Array, offset: Array, order: Literal["C", "F"]) -> Array:
        coords = self._found.coords
        rotation, offset = rotation.astype(coords.dtype), offset.astype(coords.dtype)
        out = np.empty((len(coords), len(offset)), coords.dtype, order)
        with threads_for(coords):
            collected(lambda block: block @ rotation, coords, out)
        if offset.any():
            out += offset
        return out


def check_rule(rule: str) -> None:
    if rule not in get_args(AxesRule):
        raise InputError(f"axes must be 'residual', 'variance' or 'uncentered', not {rule!r}.")


def head_basis(weights: Array) -> Array:
    """Orthonormal columns that span all that the (D, K) head can tell apart: none when it is constant."""
    if weights.shape[1] > 1:
        # A softmax ignores what all logits share, so only the differences between classes count.
        weights = weights[:, 1:] - weights[:, :1]
    scale = np.abs(weights).max(axis=0)
    columns = weights[:, scale > 0] / scale[scale > 0]  # the norm of raw weights can overflow or underflow
    basis = np.zeros((len(weights), 0))
    for column in columns.T:
        rest = column - basis @ (basis.T @ column)
        rest -= basis @ (basis.T @ rest)
        if np.linalg.norm(rest) > 1e-12:
            basis = np.column_stack([basis, rest / np.linalg.norm(rest)])
    return basis


def project(features: Features, basis: Array, count: int, rule: AxesRule) -> Projected:
    """Project on `basis`, then on the best directions orthogonal to it, `count` axes in all."""
    rows, width = features.shape
    known = basis.shape[1]
    wanted = min(count - known, width - known, rows)
    with threads_for(features):
        if rows * width <= _EXACT_VALUES and rows * width * min(rows, width) <= _EXACT_WORK:
            found = at_once(partial(_solve, basis, wanted, rule), features)
        else:
            found = iterate(features, basis, wanted, centred=rule != "uncentered", residual=rule == "residual")

    axes = found.directions @ found.rotation
    rank = known + _count_real(axes[:, known:], found, _precision(features.dtype), rows)
    signs = np.zeros(axes.shape[1])
    signs[:rank] = np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(axes.shape[1])])[:rank]
    signs[:known] = 1
    rotation = np.pad(found.rotation * signs, ((0, 0), (0, count - axes.shape[1])))
    return Projected((found.directions @ rotation).T, found.mean, rank, found, rotation)


def _solve(basis: Array, wanted: int, rule: AxesRule, features: Features) -> Candidates:
    """The exact answer, from the smaller of the two scatter matrices."""
    values = dense(features, np.float64)
    require_finite(values)
    mean = values.mean(axis=0)
    centred = values - mean
    rest = values if rule == "uncentered" else centred
    if rule == "residual":
        # Removing the head's directions is not enough: ReLU features repeat the logit in other directions.
        along, spread, _ = np.linalg.svd(centred @ basis, full_matrices=False)
        along = along[:, spread > 1e-14 * np.linalg.norm(values)]
        rest = rest - along @ (along.T @ rest)
    rest = rest - (rest @ basis) @ basis.T

    axes = np.zeros((len(basis), 0))
    if wanted > 0:
        wide = len(rest) < len(basis)
        scatter = rest @ rest.T if wide else rest.T @ rest
        _, vectors = linalg.eigh(scatter, subset_by_index=(len(scatter) - wanted, len(scatter) - 1))
        axes = (rest.T @ vectors if wide else vectors)[:, ::-1]
        axes = np.linalg.qr(np.column_stack([basis, axes]))[0][:, basis.shape[1] :]
    directions = np.column_stack([basis, axes])
    return Candidates(
        directions=directions,
        rotation=np.eye(directions.shape[1]),
        coords=centred @ directions,
        centre=np.zeros(directions.shape[1]),
        shift=mean,
        mean=mean,
        spread=np.linalg.norm(rest @ axes, axis=0) / np.sqrt(len(rest)),
        magnitude=np.sqrt(np.mean(values**2, axis=0)),
    )


def _precision(dtype: np.dtype) -> float:
    return float(np.finfo(dtype if dtype.kind == "f" else np.float64).eps)


def _count_real(axes: Array, found: Candidates, precision: float, rows: int) -> int:
    """How many of the leading axes carry more than the rounding of the features would put there."""
    if not axes.shape[1]:
        return 0
    rounding = precision * np.linalg.norm(axes * found.magnitude[:, None], axis=0) * (2 + np.sqrt(len(axes) / rows))
    solver = max(1e-13 * float(np.linalg.norm(found.magnitude)), 2e-7 * found.spread[0])
    return int(np.cumprod(found.spread > np.maximum(rounding, solver)).sum())
