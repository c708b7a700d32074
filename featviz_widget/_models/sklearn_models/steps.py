"""A pipeline's steps and a perceptron's hidden layers, as embeddings."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial, reduce
from typing import Any

import numpy as np
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import Pipeline

from ..._arrays import Features, Positions, spans, stacked
from ..._data.table import Table
from ..estimators import as_fitted
from .linear import hidden_layer
from .split import as_numbers

_Path = list[Callable[[Any], Any]]


class Steps:
    def __init__(self, model: Any, table: Table) -> None:
        self._model, self._table = model, table

    def on(self, table: Table) -> "Steps":
        return Steps(self._model, table)

    def named(self) -> dict[str, Any]:
        """The steps that give numbers, by name."""
        named, probe = {}, np.argsort(~self._table.complete(), kind="stable")[:2]
        for name, (step, path) in _paths(self._model, []).items():
            with suppress(ValueError, TypeError):
                self._through(path, probe)
                named[name] = step
        return named

    def features(self, name: str) -> Features:
        path = _paths(self._model, [])[name][1]

        def read(positions: Positions) -> Features:
            found = stacked([self._through(path, positions[span]) for span in spans(len(positions), 16384)])
            # A row that the model cannot take borrows a neighbour's place; it has no score, so it is not drawn.
            return found[np.searchsorted(positions, np.arange(self._table.count)).clip(max=len(positions) - 1)]

        return self._table.where_accepted(read)

    def _through(self, path: _Path, positions: Positions) -> Features:
        batch = reduce(lambda batch, step: step(batch), path, as_fitted(self._model, self._table.take(positions)))
        return as_numbers(batch, finite=False)


def _paths(model: Any, before: _Path) -> dict[str, tuple[Any, _Path]]:
    """Each step, with the calls that lead to its output."""
    model, paths = getattr(model, "best_estimator_", model), {}
    if isinstance(model, MLPClassifier | MLPRegressor):
        depths = range(1, len(model.coefs_))
        return {f"hidden_{depth}": (None, [*before, partial(hidden_layer, model, depth)]) for depth in depths}
    for name, step in model.steps if isinstance(model, Pipeline) else ():
        if step is not model.steps[-1][1] and hasattr(step, "transform"):
            paths[name] = step, (before := [*before, step.transform])
        else:
            paths |= _paths(step, before)
    return paths
