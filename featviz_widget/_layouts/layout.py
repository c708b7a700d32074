"""Which view of a model is drawn, and whether it fits that model."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from .._data.dataset import Dataset
from .._data.labels import Classes
from .._models.head import ModelOutput

Mode = Literal["plane", "lanes", "pair", "rest"]


@dataclass(frozen=True)
class Layout:
    mode: Mode = "plane"
    pair: tuple[int, int] | None = None  # class codes, in the modes that have a pair
    output: int = 0
    plane: tuple[int, int] | None = None  # of a slice: two columns, or None for principal components
    through: int | None = None  # of a slice: the row that it holds

    def describe(self, dataset: Dataset) -> str:
        if self.plane or self.through is not None:
            return "this plane"
        labels = dataset.labels
        if self.pair and isinstance(labels, Classes):
            return f"{self.mode} mode for {labels.names[self.pair[0]]} and {labels.names[self.pair[1]]}"
        return f"{self.mode} mode" if isinstance(labels, Classes) and len(labels.names) > 2 else "this output"


def check_dims(dims: object) -> None:
    if dims not in (2, 3):
        raise ValueError(f"dims must be 2 or 3, not {dims!r}.")


def default_mode(logits: int, dims: int) -> Mode:
    """K classes span K - 1 directions. A flat picture of more would put points on the wrong background."""
    return "plane" if logits - 1 <= dims else "lanes"


def check_mode(mode: object, logits: int, dims: int) -> None:
    if mode not in ("plane", "lanes", "pair", "rest"):
        raise ValueError(f"mode must be 'plane', 'lanes', 'pair' or 'rest', not {mode!r}.")
    if mode != "plane" and logits == 1:
        raise ValueError(f"The mode {mode!r} is for the feature space of three classes or more. Here, use 'plane'.")
    if mode == "plane" and default_mode(logits, dims) != "plane":
        remedy = "Set dims=3 first, or use" if logits == 4 else "Use"
        raise ValueError(
            f"A plane through {logits} classes needs {logits - 1} dimensions to be exact, and the view has {dims}. "
            f"{remedy} the mode 'lanes', 'pair' or 'rest'."
        )


def most_confused(model_output: ModelOutput, labels: Classes) -> tuple[int, int]:
    """The two classes most often taken for each other; with no mistakes, most often each other's runner-up."""
    own, rival, margin = model_output.margins(labels)
    count = len(labels.names)
    rows = margin < 0 if (margin < 0).any() else model_output.drawn
    low, high = np.minimum(own, rival)[rows].astype(np.int64), np.maximum(own, rival)[rows]
    pairs, times = np.unique(low * count + high, return_counts=True)
    return divmod(int(pairs[times.argmax()]), count)
