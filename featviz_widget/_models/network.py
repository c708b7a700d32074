"""What a deep learning framework provides, so that one search can find the head of any of their networks."""

from collections.abc import Callable, Hashable, Iterable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, Protocol, TypeAlias

import numpy as np

from .._arrays import Array, Positions, dense
from .._data.streams import Signature
from .._data.table import Table
from .model_output import ModelOutput

PRECISIONS = ("bfloat16", "float16", "float32", "float64")  # coarsest first


@dataclass(frozen=True)
class Call:
    """One application of a linear map in a pass: a dense layer, or a convolution of size one."""

    key: Hashable  # the same in every pass
    name: str
    shape: tuple[int, ...]  # of its result: rows, any positions, units
    precision: str
    inputs: Callable[[], Array]  # rows, any positions, features
    parameters: Callable[[], tuple[Any, Any]]  # weights of shape (features, units), and the bias
    is_constant: bool = False  # a softmax over one unit
    tensor: Callable[[], Any] | None = None  # `inputs` as the framework holds them


Watcher: TypeAlias = Callable[[Call], Array | None]
"""Returns logits to put in place of the call's own, or None."""

Tap: TypeAlias = Callable[[Any], tuple[Array, Array]]
"""From a batch to one call's inputs and one output. It may fail for a model that an ordinary pass can run."""


@dataclass(frozen=True)
class Activation:
    """What one layer gave in a pass."""

    name: str
    layer: Any
    shape: tuple[int, ...]
    values: Callable[[], Array]  # to be read at once: a later layer may work in place
    channels_first: bool | None  # None where the layer works on either order
    tokens: Array | None = None  # (rows, tokens), true where there is no padding; from a layer that knows


class Network(Protocol):
    model: Any
    name: str
    signature: Signature
    class_names: list[str] | None
    images_channels_first: bool
    expects: str
    failed_short_cuts: set[str]  # which are not tried again
    own_batch_rows: int | None = None  # where its entry point cuts the rows into batches itself

    @property
    def embeds_tokens(self) -> bool:
        """Whether it has a layer that turns whole numbers into vectors."""

    def prepared(self, table: Table) -> Table:
        """The rows as arrays, in the structure that the model takes."""

    def inference_mode(self) -> AbstractContextManager[None]:
        """Holds the model in inference mode, and puts back any state that a pass moves."""

    def own_batches(self, table: Table, rows: Positions) -> Iterable[tuple[Positions, Any]]:
        """Those rows as batches for which `outputs` goes through the model's own entry point."""
        return table.groups_of(rows)

    def as_reported(self, output: ModelOutput, outputs: Array) -> ModelOutput:
        """The output with the labels and probabilities that the entry point makes of these `outputs`."""
        return output

    def outputs(self, batch: Any, watcher: Watcher | None = None) -> dict[str, Array]:
        """One eager pass. Each output by name, in order."""

    def fast_pass(self, key: Hashable, output: str, example: Any) -> Tap | None:
        """A faster pass for many batches like `example`, if the framework has one."""

    def watching_layers(self, watcher: Callable[[Activation], None]) -> AbstractContextManager[None]:
        """Shows each layer's floating-point output to `watcher`, in every pass while it is open."""

    def gradients(
        self, batch: Any, name: Any, steps: Array | None, key: Hashable, output: str, weights: Array
    ) -> tuple[Array, Array]:
        """Each row's score, and its gradient by the batch's part `name`.

        The score is `weights` times the mean input of the call `key`, or without a key times the output. With `steps`,
        each row's token embeddings are scaled by its step, and the gradient is by each token's scale.
        """

    def token_mask(self, batch: Any) -> Array | None:
        """The batch's attention mask, if it has one: true where there is no padding."""

    def loss(self, output: str) -> str:
        """The name of an output's loss, in lower case without underscores; empty if unknown.

        It ends in "of probabilities" if the loss is known to take the output as those, and not as logits.
        """

    def names_in(self, layer: Any) -> set[str]:
        """The names of the calls that a layer, or a layer's name, stands for."""

    def lacks_head(self) -> bool:
        """Whether it says that its head was left off."""

    def precision(self) -> str:
        """The coarsest type that the model computes in."""

    def size(self) -> int:
        """How many parameters it has."""

    def ending(self) -> str:
        """A few words on its last layer, for a refusal."""


def batch_rows(network: Network, table: Table) -> int:
    return int(np.clip((1 << 17) // _size(table.probe(1)), 16, 32 if network.size() > 5_000_000 else 4096))


def row_count(batch: Any) -> int:
    if isinstance(batch, dict | tuple | list):
        return row_count(next(iter(batch.values() if isinstance(batch, dict) else batch)))
    return int(batch.shape[0])


def _size(batch: Any) -> int:
    if isinstance(batch, dict | tuple | list):
        return sum(map(_size, batch.values() if isinstance(batch, dict) else batch))
    return max(1, dense(batch).size)
