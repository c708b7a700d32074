"""Linear probes: how well each layer's features give some labels.

See Alain and Bengio (2016), "Understanding intermediate layers using linear classifier probes".
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import optimize, special
from sklearn.linear_model import Ridge, RidgeCV

from .._arrays import Array, Features, Mask, Positions, counted, dense, finite_rows, reported
from .._data.dataset import Dataset
from .._errors import InputError
from .._models.embeddings import Layers, features_of, main_layers
from .._models.head import Head
from .._models.model_output import ModelOutput
from .._models.verify import classified
from .._projection.space import sample
from .._storage.blocks import collected
from .result import Result

_MOST_TRAINING_ROWS = 10_000
_MOST_FEATURES = 20_000
_PENALTIES = np.logspace(-4, 1, 6)  # for each training row, on features of unit variance
_FOLDS = 4  # of which one is held out, where the view holds none out itself
_NEVER = 30  # how far the logit of a class with no training row lies below the others


class FittedProbe(NamedTuple):
    output: ModelOutput
    dataset: Dataset  # with the probe's labels, and the rows that it did not see as held out


@dataclass(frozen=True, eq=False)
class Probes(Result):
    """A linear probe of each layer, in the order that data flows.

    Attributes
    ----------
    layers : list of str
    accuracy : array
        On rows that the probes did not see.
    control : array
        The same for probes that were fitted to shuffled labels. A layer holds the labels only as far as it beats this.
    scope : str
        Which rows those are.
    """

    layers: list[str]
    accuracy: Array
    control: Array
    _fitted: Callable[[str], FittedProbe] | None = None
    _show: Callable[[FittedProbe], Any] | None = field(default=None, kw_only=True)

    def __len__(self) -> int:
        return len(self.layers)

    def __repr__(self) -> str:
        return f"<Probes of {self.scope}>\n{self.to_frame()}"

    def to_frame(self) -> pd.DataFrame:
        """The table.

        Returns
        -------
        pandas.DataFrame
            A line for each "layer", with its "accuracy" and "control".
        """
        return pd.DataFrame({"layer": self.layers, "accuracy": self.accuracy, "control": self.control})

    def view(self, layer: str | int) -> Any:
        """Open one layer's probe as a model.

        Parameters
        ----------
        layer : str or int
            Its name, or its line in the table.

        Returns
        -------
        FeatureView
            With the probe's exact predictions. The rows that it did not see are held out.
        """
        assert self._show
        return self._show(self._probe_of(layer))

    def _probe_of(self, layer: str | int) -> FittedProbe:
        is_line = isinstance(layer, int | np.integer) and -len(self) <= layer < len(self)
        if not is_line and layer not in self.layers:
            raise InputError(f"No layer {layer!r} was probed. Pass one of the table's, such as {self.layers[-1]!r}.")
        if not self._fitted:
            raise InputError("A run file keeps the probes' scores, and not their layers. Load it with model=.")
        return self._fitted(self.layers[int(layer)] if is_line else str(layer))


def probe(
    model_output: ModelOutput,
    dataset: Dataset,
    model_layers: Layers | None = None,
    layers: list[str] | None = None,
    labelled: Dataset | None = None,
    within: Positions | None = None,
) -> Probes:
    """`labelled` has other labels than the view's. All the layers come from one pass over the rows."""
    names, dataset = _layer_names(model_layers, layers), labelled or dataset
    labels = dataset.labels
    if labels.task == "regression" or not labels.known.any():
        raise InputError("A probe needs a class for each row. Pass probe(labels), with any values cut into ranges.")
    usable = dataset.kept & labels.known & model_output.drawn
    dataset = _with_unseen_rows(dataset, usable)
    training = sample(np.flatnonzero(usable & ~dataset.held_out), _MOST_TRAINING_ROWS)
    if len(np.unique(labels.cells[training])) < 2 or not (usable & dataset.held_out).any():
        raise InputError("A probe needs training rows of two classes or more, and other rows to be scored on.")
    assert model_layers
    features = features_of(model_layers, names)
    heads, scores = {}, []
    with reported(len(names), "Fitting probes") as advance:
        for name in names:
            heads[name], control = _heads(name, features[name], training, labels.cells, len(labels.names))
            scores.append([_accuracy(head, features[name], dataset, usable) for head in (heads[name], control)])
            advance(1)
    accuracy, control_accuracy = np.transpose(scores)
    scope = f"{counted(int((usable & dataset.held_out & dataset.may_judge).sum()), 'row')} that the probes did not see"
    return Probes(names, accuracy, control_accuracy, _fitter(features, heads, dataset, model_output.drawn), scope=scope)


def _layer_names(model_layers: Layers | None, names: Any) -> list[str]:
    named = model_layers.named() if model_layers else {}
    if not named:
        raise InputError("This view has no layers to probe. Make it with explore(network, X).")
    if names is None:
        return main_layers(named)
    names = [names] if isinstance(names, str) else list(names)
    if not names or not set(names) <= set(named):
        raise InputError(f"layers must be some of view.layers, such as {list(named)[-1]!r}, not {names!r}.")
    return [name for name in named if name in names]


def _with_unseen_rows(dataset: Dataset, usable: Mask) -> Dataset:
    """The view's own split, if both of its sides have labels. Otherwise a quarter is held out."""
    is_test = usable & dataset.may_judge & dataset.held_out
    if is_test.any() and (usable & ~dataset.held_out).any():
        return dataset
    return dataset.changed(held_out=dataset.folds(_FOLDS, np.arange(dataset.count)) == 0, audited=None)


def _heads(name: str, features: Features, rows: Positions, codes: Array, class_count: int) -> tuple[Head, Head]:
    """A ridge classifier with its penalty chosen by leaving one row out, and the same for shuffled labels."""
    if features.shape[1] > _MOST_FEATURES:
        raise InputError(f"The layer {name!r} has {features.shape[1]:,} features, too many to probe. Pass layers=.")
    points = dense(features[rows], np.float64)
    is_finite = finite_rows(points)
    points, codes = points[is_finite], codes[rows[is_finite]]
    centre, scale = points.mean(axis=0), points.std(axis=0)
    scale = np.maximum(scale, 1e-3 * scale.mean() or 1)
    points = (points - centre) / scale
    classes, columns = np.unique(codes, return_inverse=True)
    targets, penalties = np.eye(len(classes))[columns], _PENALTIES * len(points)
    mode = "svd" if len(points) > points.shape[1] else "eigen"
    fitted = RidgeCV(penalties, gcv_mode=mode, scoring="neg_mean_squared_error", store_cv_results=True)
    fitted.fit(points, targets)
    sharpness = _sharpness(fitted.cv_results_[..., np.abs(penalties - fitted.alpha_).argmin()], columns)
    control = Ridge(fitted.alpha_).fit(points, np.random.default_rng(0).permutation(targets))

    def head(ridge: Any) -> Head:
        weights, bias = np.zeros((len(scale), class_count)), np.full(class_count, -_NEVER - sharpness)
        weights[:, classes] = sharpness * ridge.coef_.T / scale[:, None]
        bias[classes] = sharpness * ridge.intercept_ - centre @ weights[:, classes]
        return Head(weights, bias, "softmax", "classification")

    return head(fitted), head(control)


def _sharpness(scores: Array, columns: Array) -> float:
    """The factor that makes logits of a ridge's scores: temperature scaling, on rows that were left out."""

    def loss(factor: float) -> float:
        return -float(special.log_softmax(factor * scores, axis=1)[np.arange(len(scores)), columns].mean())

    return float(optimize.minimize_scalar(loss, bounds=(0.1, 50), options={"xatol": 0.05}).x)


def _accuracy(head: Head, features: Features, dataset: Dataset, usable: Mask) -> float:
    rows = np.flatnonzero(usable & dataset.held_out & dataset.may_judge)
    return float(np.mean(head.logits(features[rows]).argmax(axis=1) == dataset.labels.cells[rows]))


def _fitter(
    features: Mapping[str, Features], heads: Mapping[str, Head], dataset: Dataset, drawn: Mask
) -> Callable[[str], FittedProbe]:
    def fitted(name: str) -> FittedProbe:
        output = classified(features[name], heads[name], heads[name].logits(features[name]))
        return FittedProbe(output.drawing_only(drawn & collected(finite_rows, features[name])), dataset)

    return fitted
