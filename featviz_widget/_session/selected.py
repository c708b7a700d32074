"""The selected rows, as arrays."""

from typing import Any

import pandas as pd
from scipy import special

from .._analysis.tabular import Tabular
from .._arrays import Array, Positions, counted
from .._data.edited_y import given_y
from .._errors import InputError
from .state import State


class Selected(Tabular):
    """The rows that were selected when this was read from the view. Each member is computed when asked for."""

    def __init__(self, state: State) -> None:
        self._state, self._rows, self._dataset = state, state.view.selection, state.dataset

    @property
    def indices(self) -> Positions:
        """Their positions in the caller's rows, sorted."""
        return self._state.selection

    @property
    def X(self) -> Any:
        """Those rows of X, in the kind of container that was given."""
        if self._dataset.lacks_X:
            raise InputError("The file that this view was loaded from does not hold X. Index your own with .indices.")
        return self._dataset.table.give(self._rows)

    @property
    def display(self) -> Any:
        """What is shown for them: those rows of `display`; else the extra columns that came with X; else `X`."""
        shown = self._dataset.display or self._dataset.extras
        return shown.give(self._rows) if shown else self.X

    @property
    def y(self) -> Any:
        """Those rows of y as it was given, before any edit; or None without y."""
        y = given_y(self._state.datasets, self._state.output)
        return y and y.give(self._rows)

    @property
    def index(self) -> Any:
        """Their labels in the index of a pandas X. For other containers, their positions."""
        index = self._dataset.table.index(self._rows)
        return self.indices if index is self._rows else index

    @property
    def features(self) -> Any:
        """What the model's head sees of them, (rows, D)."""
        return self._state.model_output.with_features().features[self._rows]

    @property
    def coords(self) -> Array:
        """Where they are drawn, (rows, dims)."""
        return self._state.frame.coords(self._state.dims, self._rows)

    @property
    def predictions(self) -> Array:
        """The model's label or value for each."""
        return self._dataset.labels.decode(self._state.frame.predicted[self._rows])

    def to_frame(self) -> pd.DataFrame:
        """A line for each row.

        Returns
        -------
        pandas.DataFrame
            "position", "index", "label", "prediction", the "probability" of that prediction, and "x", "y" and in 3D
            "z". Where the plot has a probability scale, a last column has its title and its values. In a diff,
            "before" is the first model's prediction.
        """
        frame = self._state.frame
        columns = {
            "position": self.indices,
            "index": list(self.index),
            "label": self._dataset.labels.truth(self._rows),
            "prediction": self.predictions,
            "probability": frame.probability(self._rows),
        }
        if (before := self._state.source.earlier_predictions()) is not None:
            columns["before"] = self._dataset.labels.decode(before[self._rows])
        columns |= dict(zip("xyz", self.coords.T, strict=False))
        return pd.DataFrame(columns | ({frame.odds: special.expit(columns["x"])} if frame.odds else {}))

    def __len__(self) -> int:
        return len(self._rows)

    def __repr__(self) -> str:
        return f"<Selected: {counted(len(self), 'row')} of {self._state.numbering.total:,}>"
