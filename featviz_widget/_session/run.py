"""A run: the rows, the model's newest reading of them, and the frames of the epochs so far."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from .._arrays import Array, listed
from .._data.dataset import Dataset
from .._data.labels import Classes
from .._models.arrays import updated_output
from .._models.head import Adapter, DivergedError, ModelOutput
from .._projection.axes import AxesRule
from .._layouts.frame import Frame, build_frame, diverged_frame
from .._layouts.layout import Layout
from .._layouts.boundary.slices import Slicer
from .._analysis.dynamics import Dynamics
from .timeline import Epoch, thinned


@dataclass(frozen=True)
class Options:
    rule: AxesRule
    history_bytes: int
    slicer: Slicer | None = None  # draws the input space, in place of the feature space


@dataclass(frozen=True)
class History:
    """What a run has recorded."""

    epochs: tuple[Epoch, ...]
    metrics: dict[int, dict[str, float]]  # of every epoch, held or not
    unit: str
    read_at: int  # the epoch of the readings: the newest that did not diverge
    dynamics: list[Dynamics] | None


class Run:
    """Each change is worked out in full and then swapped in, so an error or an interrupt leaves the run as it was."""

    def __init__(
        self,
        datasets: list[Dataset],
        model_outputs: list[ModelOutput],
        adapters: list[Adapter],
        layout: Layout,
        options: Options,
        history: History | None = None,
    ) -> None:
        self.datasets = datasets  # one for each output that can be chosen
        self.adapters = adapters  # one for each reading, if there is a model
        self.layout = layout
        self.options = options
        self.model_outputs, self._parts = model_outputs, _parts_of(model_outputs)
        self._pinned: int | None = None
        self.epochs: tuple[Epoch, ...] = ()
        history = history or History(
            (Epoch(0, {}, {layout: self._draw(self._parts, layout)}),), {0: {}}, "epoch", 0, None
        )
        self.epochs, self.metrics, self.unit = history.epochs, history.metrics, history.unit
        self._read_at, self._dynamics = history.read_at, history.dynamics

    @property
    def history(self) -> History:
        return History(self.epochs, dict(self.metrics), self.unit, self._read_at, self._dynamics)

    @property
    def dataset(self) -> Dataset:
        return self.datasets[self.layout.output]

    @property
    def model_output(self) -> ModelOutput:
        return self._parts[self.layout.output]

    @property
    def model_output_with_features(self) -> ModelOutput:
        return with_features(self.model_output)

    def logits(self, output: int) -> int:
        """How many logits an output's feature space is drawn from."""
        return 1 if self.frame.slice else self._parts[output].head.outputs

    @property
    def dynamics(self) -> Dynamics:
        return self._all_dynamics()[self.layout.output]

    @property
    def available(self) -> list[Epoch]:
        """The epochs that have a frame in the current layout."""
        return [epoch for epoch in self.epochs if epoch.frame(self.layout)]

    @property
    def pinned(self) -> int | None:
        """The epoch that is shown, or None when following the newest."""
        return self._pinned

    @property
    def shown(self) -> Epoch:
        return next((epoch for epoch in self.epochs if epoch.number == self._pinned), self.epochs[-1])

    @property
    def frame(self) -> Frame:
        return self.shown.blank or self.shown.frames[self.layout]

    @property
    def slicer(self) -> Slicer | None:
        """What can ask the model about the frame shown: nothing, for an older epoch."""
        return self.options.slicer if self.shown.number == self._read_at else None

    def decode(self, predicted: Array) -> Array:
        """Class codes as the caller's labels; a regressor's values as they are."""
        labels = self.dataset.labels
        return labels.decode(predicted) if isinstance(labels, Classes) else predicted

    def show(self, number: int | None) -> None:
        if number is not None:
            held = {epoch.number: epoch for epoch in self.epochs}
            if number not in held:
                thinned_out = " It was dropped to keep the history within its budget." if number in self.metrics else ""
                raise ValueError(f"There is no epoch {number!r}: the view holds {listed(list(held), 12)}.{thinned_out}")
            if not held[number].frame(self.layout):
                raise ValueError(
                    f"Epoch {number} was not recorded in {self.layout.describe(self.dataset)}, and its features are "
                    "not kept. Go back to the mode that it was recorded in."
                )
        self._pinned = None if number is None or number == self.epochs[-1].number else int(number)

    def lay_out(self, layout: Layout) -> None:
        """Draw the newest reading another way. Older epochs keep only the frames that they have."""
        epochs = tuple(
            epoch.also(layout, self._draw(self._parts, layout))
            if epoch.number == self._read_at and not epoch.frame(layout)
            else epoch
            for epoch in self.epochs
        )
        pinned = self._pinned if self.shown.frame(layout) else None
        self.epochs, self.layout, self._pinned = self._thin(epochs, self._read_at), layout, pinned

    def record(self, arrays: tuple[Any, Any, Any], metrics: Mapping[str, Any], steps: int = 1) -> None:
        """Add an epoch from the features, weights and bias given, or with none of them from the model."""
        number, values = self.epochs[-1].number + steps, _parse_metrics(metrics)
        dynamics = self._all_dynamics()
        try:
            model_outputs = self._read(arrays)
            parts = _parts_of(model_outputs)
            frame = self._draw(parts, self.layout)
        except DivergedError:
            blank = self.epochs[-1].blank or diverged_frame(self.epochs[-1].frames[self.layout])
            self.epochs = self._thin((*self.epochs, Epoch(number, values, {}, blank)), self._read_at)
        else:
            together = zip(dynamics, parts, self.datasets, strict=True)
            dynamics = [before.after(number, part, dataset.labels) for before, part, dataset in together]
            epochs = self._thin((*self.epochs, Epoch(number, values, {self.layout: frame})), number)
            self.epochs, self.model_outputs, self._parts, self._read_at = epochs, model_outputs, parts, number
        self._dynamics = dynamics
        self.metrics[number] = values

    def _read(self, arrays: tuple[Any, Any, Any]) -> list[ModelOutput]:
        if any(array is not None for array in arrays):
            if self.frame.slice or len(self.model_outputs) > 1:
                raise ValueError("This view can only be recorded from its model. Call record() with metrics alone.")
            before = self.model_outputs[0] if arrays[0] is not None else with_features(self.model_outputs[0])
            model_outputs = [updated_output(before, *arrays)]
        elif self.adapters:
            model_outputs = [adapter.read() for adapter in self.adapters]
        else:
            raise ValueError("This view has no model to read. Pass record() the new features, weights and bias.")
        for before, now in zip(self.model_outputs, model_outputs, strict=True):
            if now.head.outputs != before.head.outputs:
                raise ValueError(f"The head had {before.head.outputs} outputs, but now has {now.head.outputs}.")
            if not now.drawn.any():
                raise DivergedError
        return model_outputs

    def _draw(self, parts: list[ModelOutput], layout: Layout) -> Frame:
        if self.options.slicer:
            return self.options.slicer.draw(parts[0], self.datasets[0], layout)
        previous = next((epoch.frames[layout] for epoch in reversed(self.epochs) if layout in epoch.frames), None)
        model_output = with_features(parts[layout.output])
        return build_frame(model_output, self.datasets[layout.output], layout, self.options.rule, previous)

    def _thin(self, epochs: tuple[Epoch, ...], read_at: int) -> tuple[Epoch, ...]:
        return thinned(epochs, self.options.history_bytes, {read_at, self._pinned})

    def _all_dynamics(self) -> list[Dynamics]:
        # Not before it is needed: most views never record an epoch.
        return self._dynamics or [
            Dynamics.empty(dataset.count).after(0, part, dataset.labels)
            for part, dataset in zip(self._parts, self.datasets, strict=True)
        ]


def with_features(model_output: ModelOutput) -> ModelOutput:
    if model_output.features is None:
        raise ValueError(
            "This needs the features, which were too large for the file that the view was loaded from. "
            "Save it again with a larger max_bytes."
        )
    return model_output


def _parts_of(model_outputs: list[ModelOutput]) -> list[ModelOutput]:
    return [part for model_output in model_outputs for part in model_output.parts()]


def _parse_metrics(metrics: Mapping[str, Any]) -> dict[str, float]:
    values = {}
    for name, value in metrics.items():
        try:
            values[name] = float(value.item() if hasattr(value, "item") else value)
        except (TypeError, ValueError, RuntimeError):
            raise ValueError(f"The metric {name} must be one number, not {value!r}.") from None
    return values
