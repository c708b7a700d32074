"""The selected rows, as arrays."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from scipy import special

from .._arrays import Array, Positions, counted
from .._data.dataset import Dataset
from .._data.labels import Classes
from .._models.head import ModelOutput
from .._layouts.frame import Frame
from .run import with_features

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, repr=False)
class Selected:
    """The rows that were selected when this was read from the view. Each member is computed when asked for."""

    indices: Positions
    """Their positions in the caller's rows, sorted."""
    _places: Positions
    _dataset: Dataset
    _model_output: ModelOutput
    _frame: Frame
    _dims: int

    @property
    def X(self) -> Any:
        """Those rows of X, in the kind of container that was given."""
        if self._dataset.stand_in:
            raise ValueError("The file that this view was loaded from does not hold X. Index your own with .indices.")
        return self._dataset.table.give(self._places)

    @property
    def y(self) -> Any:
        """Those rows of y as it was given, or None without y."""
        return self._dataset.y and self._dataset.y.give(self._places)

    @property
    def index(self) -> Any:
        """Their labels in the index of a pandas X. For other containers, their positions."""
        index = self._dataset.table.index(self._places)
        return self.indices if index is self._places else index

    @property
    def features(self) -> Any:
        """What the model's head sees of them, (rows, D)."""
        return with_features(self._model_output).features[self._places]

    @property
    def coords(self) -> Array:
        """Where they are drawn, (rows, dims)."""
        return self._frame.coords(self._dims, self._places)

    @property
    def predictions(self) -> Array:
        """The model's label or value for each."""
        predicted, labels = self._frame.predicted[self._places], self._dataset.labels
        return labels.decode(predicted) if isinstance(labels, Classes) else predicted

    def to_frame(self) -> "pd.DataFrame":
        """A line for each: position, index, label, prediction, the prediction's probability, and coordinates.

        Where the plot has a probability scale, a last column has its title and its values.
        """
        import pandas as pd

        labels, rows = self._dataset.labels, self._places
        columns = {
            "position": self.indices,
            "index": list(self.index),
            "label": labels.decode(labels.codes[rows]) if isinstance(labels, Classes) else labels.values[rows],
            "prediction": self.predictions,
            "probability": self._frame.probability(rows),
        }
        columns |= dict(zip("xyz", self.coords.T, strict=False))
        return pd.DataFrame(columns | ({self._frame.odds: special.expit(columns["x"])} if self._frame.odds else {}))

    def __len__(self) -> int:
        return len(self._places)

    def __repr__(self) -> str:
        return f"<Selected: {counted(len(self), 'row')} of {self._dataset.numbering.total:,}>"
