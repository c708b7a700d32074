"""What a deep learning framework provides, so that one search can find the head of any of their networks."""

from collections.abc import Callable, Hashable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, Protocol, TypeAlias

from .._arrays import Array
from .._data.streams import Signature
from .._data.table import Table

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


Watcher: TypeAlias = Callable[[Call], Array | None]
"""Returns logits to put in place of the call's own, or None."""

Tap: TypeAlias = Callable[[Any], tuple[Array, Array] | None]
"""From a batch to one call's inputs and one output; None if the model cannot be run this way."""


class Network(Protocol):
    model: Any
    name: str
    signature: Signature
    class_names: list[str] | None

    def prepared(self, table: Table) -> Table:
        """The rows as arrays, in the structure that the model takes."""

    def inference_mode(self) -> AbstractContextManager[None]:
        """Holds the model in inference mode, and puts back any state that a pass moves."""

    def outputs(self, batch: Any, watcher: Watcher | None = None) -> dict[str, Array]:
        """One eager pass. Each output by name, in order."""

    def fast_pass(self, key: Hashable, output: str) -> Tap | None:
        """A faster pass for many batches of one size, if the framework has one."""

    def loss(self, output: str) -> str:
        """The name of an output's loss, in lower case without underscores; empty if unknown."""

    def names_in(self, layer: Any) -> set[str]:
        """The names of the calls that a layer, or a layer's name, stands for."""

    def precision(self) -> str:
        """The coarsest type that the model computes in."""

    def size(self) -> int:
        """How many parameters it has."""

    def ending(self) -> str:
        """A few words on its last layer, for a refusal."""
