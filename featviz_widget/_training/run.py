"""A run: the rows, the model's reading of them, and what is drawn."""

from .._arrays import Array
from .._inputs.dataset import Dataset
from .._inputs.labels import Classes
from .._models.head import Reading
from .._projection.axes import AxesRule
from .._projection.frame import build_frame


class Run:
    def __init__(self, dataset: Dataset, reading: Reading, rule: AxesRule) -> None:
        self.dataset = dataset
        self.reading = reading
        self.frame = build_frame(reading, dataset, rule)

    def decode(self, predicted: Array) -> Array:
        """Class codes as the caller's labels; a regressor's values as they are."""
        labels = self.dataset.labels
        return labels.decode(predicted) if isinstance(labels, Classes) else predicted
