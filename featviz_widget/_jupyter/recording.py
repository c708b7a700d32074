"""The members of the view that follow training."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from .._analysis.renumbered import dynamics_in
from .._data.table import parse_table
from .._data.sampling import sampled_table
from .._analysis.dynamics import Dynamics
from .base import ViewBase
from .setting import setting

if TYPE_CHECKING:
    import pandas as pd


class Recording(ViewBase):
    def record(self, features: Any = None, weights: Any = None, bias: Any = None, **metrics: Any) -> None:
        """Add an epoch: from the view's model as it is now, or from arrays, of which those left out stay as they were.

        Keywords are metrics, such as `loss=0.3`. Call it as often as you like: sending to the page is throttled.
        """
        self._record((self._sampled(features), weights, bias), metrics, 1, "epoch")

    def _sampled(self, features: Any) -> Any:
        if features is None or (sample := self._numbering.sample) is None:
            return features
        table = parse_table(features, "features")
        if table.count != self._numbering.total:
            raise ValueError(f"The view's data has {self._numbering.total:,} rows, but features has {table.count:,}.")
        return sampled_table(table, sample).source

    def _record(self, arrays: tuple[Any, Any, Any], metrics: Mapping[str, Any], steps: int, unit: str) -> None:
        with self._changing("epoch", "limits"):
            run, newest = self._run, self._run.epochs[-1].number
            run.record(arrays, metrics, steps)
            if self._findings.is_current(self._colours.key):
                self._colours = replace(self._colours, title=f"{self._colours.title} at {run.unit} {newest}")
            self._findings.forget()
            run.unit = unit
            self._stream.request()

    @property
    def epochs(self) -> list[int]:
        """The epochs held. 0 is the state that the view was made from."""
        return [epoch.number for epoch in self._run.epochs]

    @setting
    def epoch(self) -> int:
        """The epoch shown, which `coords` and `predictions` follow. Set the newest, or `None`, to follow training.

        Features, and so `selected.features` and every analysis, are kept for the newest epoch alone.
        """
        return self._run.shown.number

    @epoch.writer
    def _show(self, number: int | None) -> None:
        with self._changing("limits"):
            self._run.show(number)
            self._stream.settle()
            self._share("epoch", self._run.pinned)

    @property
    def metrics(self) -> "pd.DataFrame":
        """A line for every epoch recorded, whether or not its frame is still held."""
        import pandas as pd

        recorded = dict(self._run.metrics)
        return pd.DataFrame(list(recorded.values()), pd.Index(list(recorded), name=self._run.unit))

    @property
    def dynamics(self) -> Dynamics:
        """How each row fared over all epochs: `.mean_margin`, `.learned_at` and `.forgotten`."""
        return dynamics_in(self._numbering, self._run.dynamics)

    def _accept(self, name: str, value: Any, data: bytes) -> None:
        if name == "epoch" and value is not None:
            # It may have been thinned out while the message waited for a cell to end.
            value = min((epoch.number for epoch in self._run.available), key=lambda held: abs(held - value))
        super()._accept(name, value, data)
