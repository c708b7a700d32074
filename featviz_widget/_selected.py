"""The selected rows, as arrays."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ._arrays import Array, Positions, counted
from ._inputs.dataset import Dataset
from ._inputs.labels import Classes
from ._models.head import Reading
from ._projection.frame import Frame

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, repr=False)
class Selected:
    """The rows that were selected when this was read from the view. Each member is computed when asked for."""

    indices: Positions
    """Their positions in the caller's rows, sorted."""
    _dataset: Dataset
    _reading: Reading
    _frame: Frame
    _dims: int

    @property
    def X(self) -> Any:
        """Those rows of X, in the kind of container that was given."""
        return self._dataset.rows.give(self.indices)

    @property
    def y(self) -> Any:
        """Those rows of y as it was given, or None without y."""
        return self._dataset.y and self._dataset.y.give(self.indices)

    @property
    def index(self) -> Any:
        """Their labels in the index of a pandas X. For other containers, their positions."""
        return self._dataset.rows.index(self.indices)

    @property
    def features(self) -> Any:
        """What the model's head sees of them, (rows, D)."""
        return self._reading.features[self.indices]

    @property
    def coords(self) -> Array:
        """Where they are drawn, (rows, dims)."""
        return self._frame.coords(self._dims, self.indices)

    @property
    def predictions(self) -> Array:
        """The model's label or value for each."""
        predicted, labels = self._frame.predicted[self.indices], self._dataset.labels
        return labels.decode(predicted) if isinstance(labels, Classes) else predicted

    def to_frame(self) -> "pd.DataFrame":
        """A line for each: position, index, label, prediction, the prediction's probability, and coordinates."""
        import pandas as pd

        labels, rows = self._dataset.labels, self.indices
        columns = {
            "position": rows,
            "index": list(self.index),
            "label": labels.decode(labels.codes[rows]) if isinstance(labels, Classes) else labels.values[rows],
            "prediction": self.predictions,
            "probability": self._frame.probability(rows),
        }
        return pd.DataFrame(columns | dict(zip("xyz", self.coords.T, strict=False)))

    def __len__(self) -> int:
        return len(self.indices)

    def __repr__(self) -> str:
        return f"<Selected: {counted(len(self), 'row')} of {self._dataset.count:,}>"
