"""Keras and PyTorch networks: which of their outputs are drawn, and with which labels."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from .._arrays import listed
from .._data.labels import RawLabels
from .._data.matching import own_classes
from .._data.pictures import Pictures
from .._data.table import Table
from .._data.tasks import Task
from .._data.tensors import libraries
from .._errors import InputError
from .backbones import Backbone, embedding_output
from .family import Adapter, Branch, Family, ModelArguments
from .head import NoHeadError, UnsupportedModelError, unsupported
from .network import Network
from .network_adapter import NetworkAdapter
from .network_layers import NetworkLayers
from .network_predictor import NetworkPredictor
from .own_transform import own_transform
from .plain import PlainModel
from .predictor import Predictor
from .scored import HeadOrScores, ScoredModel
from .splitting import NetworkSplit, Splitter


def open_keras(model: Any) -> Family | None:
    # By name, so that no framework is imported for another's model. Keras also ships scikit-learn estimators.
    if "keras" not in libraries(model) or "sklearn" in libraries(model):
        return None
    from .keras_models import KerasNetwork, has_own_predict

    return PlainModel(model) if has_own_predict(model) else NetworkFamily(KerasNetwork(model))


def open_torch(model: Any) -> Family | None:
    if "torch" not in libraries(model):
        return None
    from .torch_models import TorchNetwork

    return NetworkFamily(TorchNetwork(model))


class NetworkFamily(Family):
    def __init__(self, network: Network) -> None:
        self._network, self.signature, self.expects = network, network.signature, network.expects

    def candidate_inputs(self, table: Table, transform: Any) -> Iterator[Table]:
        if transform is None and isinstance(table, Pictures):
            transform = self._own_transform
        return super().candidate_inputs(table, transform)

    @cached_property
    def _own_transform(self) -> Any:
        return own_transform(self._network.model)

    def branches(self, arguments: ModelArguments) -> list[Branch]:
        return _branches(self._network, arguments)

    def predictor(self, arguments: ModelArguments) -> Predictor:
        network = self._network
        with network.inference_mode():
            splitter = Splitter(network, network.prepared(arguments.table), None)
            if len(splitter.outputs) != 1:
                raise InputError(f"{network.name} has several outputs. Pass a function that returns the one to draw.")
            (output,) = splitter.outputs
            try:
                return NetworkPredictor(network, output, arguments.task, splitter.split(output))
            except NoHeadError:
                return NetworkPredictor(network, output, arguments.task)


def _scored(network: Network, table: Table, output: str, y: RawLabels | None, task: Task | None) -> Adapter:
    return ScoredModel(NetworkPredictor(network, output, task), table, y, NetworkLayers(network, table))


def _branches(network: Network, arguments: ModelArguments) -> list[Branch]:
    """Every output that has a head; but only one, if there is one y that does not say what it is for."""
    table, targets, layer, output = (
        network.prepared(arguments.table),
        arguments.targets,
        arguments.layer,
        arguments.output,
    )
    splits: dict[str, NetworkSplit] = {}
    refusals: dict[str, UnsupportedModelError] = {}
    with network.inference_mode():
        splitter = Splitter(network, table, layer)
        if layer is None and (embedding := embedding_output(network, splitter.outputs)):
            return [Branch(Backbone(network, table, embedding, own_classes(arguments.y, arguments.task)), arguments.y)]
        names = list(splitter.outputs)
        labels = {_named(key, names): y for key, y in targets.items() if key is not None}
        wanted = [_named(output, names)] if len(names) > 1 and None in targets and output is not None else names
        for name in wanted:
            try:
                splits[name] = splitter.split(name)
            except UnsupportedModelError as refusal:
                refusals[name] = refusal
    if len(wanted) == 1 and isinstance(refusals.get(wanted[0]), NoHeadError) and layer is None:
        y = targets.get(None, labels.get(wanted[0]))
        scored = _scored(network, table, wanted[0], y, arguments.task)
        return [Branch(scored, y, wanted[0] if len(names) > 1 else "output", network.class_names)]
    if not splits and len(refusals) > 1:
        raise unsupported(
            f"None of the outputs of {network.name} ({listed(names)}) has a linear head. Pass output= with y."
        )
    if not splits:
        refused = next(iter(refusals.values()), NoHeadError(f"{network.name} returns no tensor."))
        raise unsupported(str(refused)) if isinstance(refused, NoHeadError) else refused
    if None in targets:
        chosen = _fitting(splits, targets[None])
        splits, labels = {chosen: splits[chosen]}, {chosen: targets[None]}
    notes = tuple(f"The output {name!r} has no linear head, and is left out." for name in refusals if layer is None)

    def adapter(name: str) -> Adapter:
        head = NetworkAdapter(network, table, name, splits[name], labels.get(name), arguments.task, layer)
        scored = _scored(network, table, name, labels.get(name), arguments.task)
        return HeadOrScores(head, scored) if layer is None else head

    return [
        Branch(
            adapter(name),
            labels.get(name),
            name if len(names) > 1 else "output",
            network.class_names,
            notes,
        )
        for name in splits
    ]


def _named(key: Any, names: list[str]) -> str:
    if key in names or len(names) == 1:
        return key if key in names else names[0]
    if isinstance(key, int) and 0 <= key < len(names):
        return names[key]
    raise InputError(f"The model has no output {key!r}. Its outputs are {listed(names, 12)}.")


def _fitting(splits: dict[str, NetworkSplit], y: RawLabels) -> str:
    if y.values.ndim > 1:
        widths = {y.values.shape[1]}
    else:
        distinct = len(np.unique(y.values[~y.missing]))
        widths = {distinct, 1} if distinct == 2 else {1} if y.values.dtype.kind == "f" and distinct > 20 else {distinct}
    fitting = [name for name, split in splits.items() if len(splits) == 1 or len(split.transform.offset) in widths]
    if len(fitting) != 1:
        raise InputError(
            f"The model has the outputs {listed(list(splits), 12)}, and y does not say which it is for. "
            "Pass output=, or a y for each in a dict."
        )
    return fitting[0]
