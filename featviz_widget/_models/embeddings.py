"""Another space for the map and the analyses than the head's features: a layer, an array or a function."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Annotated, Any, Protocol

import numpy as np
from scipy import sparse

from .._arrays import Features, Mask, dense, evenly, finite_rows, listed, spans, stacked
from .._data.dataset import Dataset
from .._data.joining import sampled_table
from .._data.numbering import Numbering
from .._data.per_row import Each, PerRow
from .._data.table import Table, parse_table
from .._data.tensors import to_array
from .._errors import InputError
from .._storage.blocks import collected
from .arrays import parse_features
from .model_output import ModelOutput

_BATCH_ROWS = 256


class Layers(Protocol):
    """The steps of a model at which its rows can be read."""

    def named(self) -> Mapping[str, Any]:
        """Each step by name, in the order that data flows."""

    def features(self, name: str) -> Features:
        """What that step gives for every row, as the model is now."""

    def on(self, table: Table) -> "Layers":
        """The same steps, for other rows."""


def features_of(layers: Layers, names: list[str]) -> Mapping[str, Features]:
    """What several steps give. A network gives them all from one pass."""
    if hasattr(layers, "features_of"):
        return layers.features_of(names)
    return {name: layers.features(name) for name in names}


def main_layers(named: Mapping[str, Any]) -> list[str]:
    """The steps along a model's trunk: each of a network's repeated blocks, and not the parts within one."""

    def is_opened(name: str) -> bool:
        """Whether it holds a list of blocks, and is not itself one of several alike."""
        parent, _, own = name.rpartition(".")
        inside = (other.removeprefix(f"{name}.") for other in named if other.startswith(f"{name}."))
        alike = [
            other for other in named if other.rpartition(".")[0] == parent and type(named[other]) is type(named[name])
        ]
        holds_list = any(part.isdigit() for path in inside for part in path.split("."))
        return holds_list and not (own.isdigit() and len(alike) > 1)

    closed = [name for name in named if not is_opened(name)]
    return [name for name in closed if not any(name.startswith(f"{other}.") for other in closed)]


@dataclass(frozen=True, eq=False)
class Embedding(PerRow):
    name: str
    choice: Any  # what `view.embedding` gives
    features: Annotated[Features, Each()]  # None in a view whose run file had no room for them
    compute: Callable[[], Features] | None = None  # anew, as the model trains

    @cached_property
    def finite(self) -> Mask:
        return collected(finite_rows, self.features)

    def refreshed(self) -> "Embedding":
        return replace(self, features=self.compute()) if self.compute else self

    def is_like(self, features: Features) -> bool:
        """Whether it is those features under another name, as the layer before the head is."""
        if features is None or self.features is None or features.shape != self.features.shape:
            return False
        rows = evenly(features.shape[0], 16)
        return np.allclose(dense(self.features[rows]), dense(features[rows]), 1e-3, 1e-4, equal_nan=True)

    def beside(self, output: ModelOutput) -> ModelOutput:
        output = output.in_space(self.features, output.drawn if self.features is None else self.finite, self._derived)
        is_step = isinstance(self.choice, str) and output.origin != "learned"  # of a pipeline, such as a scaler
        return replace(output, origin="unknown" if is_step else "learned")

    @cached_property
    def _derived(self) -> dict[str, Any]:
        return {}


def parse_embedding(choice: Any, own_name: str, layers: Layers | None, dataset: Dataset) -> Embedding:
    """Parse `embedding=`. `own_name` is what to call an array or a function."""
    named = layers.named() if layers else {}
    choice = next((name for name, layer in named.items() if layer is choice), choice)
    if isinstance(choice, str):
        if not layers or choice not in named:
            known = f"Its layers are {listed(list(named), 40)}" if named else "Pass an array or a function"
            raise InputError(f"The view has no layer {choice!r} to take as its embedding. {known}.")
        compute = partial(layers.features, choice)
    elif callable(choice):
        compute = partial(_from_function, choice, dataset)
    else:
        return Embedding(own_name, choice, held_features(choice, dataset.numbering, "embedding"))
    return Embedding(choice if isinstance(choice, str) else own_name, choice, compute(), compute)


def embedder(choice: Any, layers: Layers | None, dataset: Dataset) -> Callable[[], Features]:
    """What computes a view's embedding for other rows, or from another model."""
    if isinstance(choice, str) and layers:
        return partial(layers.features, choice)
    if not callable(choice):
        raise InputError("The view's embedding is an array, which has no lines for new rows. Set it to None first.")
    return partial(_from_function, choice, dataset)


def held_features(values: Any, numbering: Numbering, name: str) -> Features:
    """Our own copy of the held rows of an array with a line for each of the caller's rows."""
    table = parse_table(values, name)
    if table.count != numbering.total:
        raise InputError(
            f"The view has {numbering.total:,} rows, but {name} has {table.count:,}. Pass a line for each."
        )
    table = table.copied() if numbering.sample is None else sampled_table(table, numbering.sample)
    return parse_features(table.source, name)


def _from_function(function: Callable[[Any], Any], dataset: Dataset) -> Features:
    if dataset.lacks_X:
        raise InputError("The file that this view was loaded from does not hold X. Pass the embedding as an array.")
    parts = []
    for span in spans(dataset.count, _BATCH_ROWS, "Computing the embedding"):
        part, count = function(dataset.table.give(np.r_[span])), span.stop - span.start
        part = part if sparse.issparse(part) else to_array(part)
        if part.shape[:1] != (count,):
            raise InputError(
                f"The embedding must give a line for each row, but for {count} gave the shape {part.shape}."
            )
        parts.append(part.reshape(count, -1))
    return parse_features(stacked(parts), "embedding")
