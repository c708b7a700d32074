"""What a view was made from. Each kind answers for itself: how it evaluates rows, and what it refuses."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from typing import Any, cast

import numpy as np

from .._analysis.changes import Changes, changed_groups, changes
from .._arrays import Array, Positions, evenly, finite_rows
from .._data.dataset import Dataset
from .._data.joining import sampled_table
from .._data.parsed import ParsedX
from .._data.table import Table, parse_table
from .._errors import InputError
from .._layouts import LAYOUTS
from .._layouts.boundary.layout import IMMOVABLE, Boundary, LiveBoundary
from .._layouts.boundary.planes import Chosen
from .._layouts.diff import DiffLayout
from .._layouts.layout import Layout
from .._models.arrays import parse_features, updated_output
from .._models.failures import first_accepted
from .._models.family import Adapter, ModelArguments
from .._models.head import Head
from .._models.model_output import ModelOutput
from .._models.model_runner import ModelRunner

_PROBED_ROWS = 4  # that are run again, to tell whether the model is still the one that is drawn
_SLACK = 0.02  # of their largest score, between batches of other sizes in half precision


def are_same_scores(now: Array, drawn: Array, usual: Array) -> bool:
    """Whether a model gives the scores that were drawn, as far as rounding allows among scores like the `usual`."""
    slack = _SLACK * np.nanmax(np.abs(usual), initial=0)
    return now.shape == drawn.shape and np.allclose(now, drawn, rtol=0, atol=slack, equal_nan=True)


class Source:
    """A run file, or probabilities: the view has what it was given, and can work out nothing more.

    The other sources change what differs for them.
    """

    allows_threshold = True
    keeps_outputs = True  # of earlier epochs, to draw them in other layouts
    plots_columns = False  # its axes are the rows' own columns, and stay put as the model trains
    can_attribute = False
    is_taught = False  # its predictions are of a head that the user taught
    can_redraw = False  # its background, for any window

    def __init__(
        self,
        layouts: Mapping[str, Layout] = LAYOUTS,
        adapters: Sequence[Adapter] = (),
        encoder: Callable[[Any], Any] | None = None,
    ) -> None:
        self.layouts, self._adapters = layouts, adapters
        self.encoder = encoder  # from raw rows to features, where the view's rows are features already
        self.saved_recipe: dict[str, Any] = {}

    @property
    def adapters(self) -> Sequence[Adapter]:
        """An adapter for each of the model's heads; none without a model."""
        return self._adapters

    @property
    def has_network(self) -> bool:
        return any(hasattr(adapter.layers, "features_of") for adapter in self._adapters)

    def evaluate(self) -> list[ModelOutput]:
        """The model as it is now, on all the rows."""
        if not self.adapters:
            raise InputError("This view has no model to read. Pass record() the new features, weights and bias.")
        return [adapter.evaluate() for adapter in self.adapters]

    def runner_to_replace(self) -> ModelRunner:
        """The runner of the model whose place a newly trained one can take."""
        raise InputError("Only a view from explore() can record another model. Make a new view, or use diff().")

    def recipe(self) -> dict[str, Any]:
        """How its model was opened, as far as a file can say, so that a loaded run can go on."""
        return self.saved_recipe

    # More rows

    def parse_more(self, X: Any, y: Any, has_display: bool) -> ParsedX:
        raise InputError(
            "This view has no model to run on new rows: it was loaded from a file, or made from probabilities. "
            "Make a new view of them all."
        )

    def evaluate_more(
        self, table: Table, first: Table | None, olds: list[ModelOutput]
    ) -> tuple[list[ModelOutput], Sequence[Adapter]]:
        """The outputs of new rows, and the adapters that gave them. `first` and `olds` are of the leading rows.

        Some of `first` are run again, if it is given, to see that the model has not changed.
        """
        raise NotImplementedError

    def with_more(self, table: Table, dataset: Dataset, outputs: list[ModelOutput]) -> "Source":
        """The source once the rows of `table` have joined the others, in `dataset` and `outputs`."""
        return self

    @property
    def takes_rows(self) -> bool:
        """Whether `evaluate_more` works."""
        return type(self).evaluate_more is not Source.evaluate_more

    # A second model

    def earlier_predictions(self) -> Array | None:
        """The predictions of the model that this one is set against, if there is one."""
        return None

    def groups(self, output: ModelOutput, dataset: Dataset) -> dict[str, Positions]:
        """The groups that it keeps up to date."""
        return {}

    def changes(self, output: ModelOutput, dataset: Dataset) -> Changes:
        raise InputError("This view shows one model. Make one of two with diff(before, after, X, y).")

    # A plane through the rows' own columns

    def require_current(self) -> None:
        """Refuses if a new picture would need the model, and that has changed since it was recorded."""

    def require_movable(self) -> None:
        raise InputError(IMMOVABLE)

    def parse_plane(self, plane: Any) -> Chosen:
        raise InputError(IMMOVABLE)

    def column_names(self, columns: Sequence[int]) -> tuple[Any, ...]:
        raise InputError(IMMOVABLE)

    def plane_choices(self) -> tuple[dict[int, str], bool]:
        """The titles of the columns that the plane can be moved to, and whether principal components can be drawn."""
        return {}, False


class FeaturesSource(Source):
    """X is the features of a linear head, or embeddings with no head."""

    def parse_more(self, X: Any, y: Any, has_display: bool) -> ParsedX:
        return ParsedX(parse_table(X), y)

    def evaluate_more(
        self, table: Table, first: Table | None, olds: list[ModelOutput]
    ) -> tuple[list[ModelOutput], Sequence[Adapter]]:
        features, (old,) = parse_features(table.source), olds
        if old.head:
            return [updated_output(old, features, None, None)], ()
        return [ModelOutput.unpredicted(features, finite_rows(features), old.task)], ()


class ModelSource(Source):
    """A model, from `explore`. With `rows`, its adapters have yet to be pointed at those."""

    can_attribute = True

    def __init__(
        self, runner: ModelRunner, adapters: Sequence[Adapter], rows: Callable[[], Table] | None = None
    ) -> None:
        super().__init__(LAYOUTS, adapters)
        self.runner, self._rows = runner, rows

    @property
    def adapters(self) -> Sequence[Adapter]:
        if rows := self._rows:  # not before they are needed, since it joins the rows that were added
            preprocessed = self.runner.preprocessed(rows())
            self._adapters, self._rows = [adapter.on(preprocessed, False) for adapter in self._adapters], None
        return self._adapters

    def runner_to_replace(self) -> ModelRunner:
        return self.runner

    def recipe(self) -> dict[str, Any]:
        arguments = cast(ModelArguments, self.runner.arguments)
        choices = {"layer": arguments.layer, "output": arguments.output}
        named: dict[str, Any] = {name: choice for name, choice in choices.items() if isinstance(choice, str | int)}
        if arguments.answers is not None:
            named |= {"answers": list(map(str, arguments.answers))}
        return named | {"has_transform": self.runner.transform is not None}

    def parse_more(self, X: Any, y: Any, has_display: bool) -> ParsedX:
        return self.runner.parse(X, y, has_display)

    def evaluate_more(
        self, table: Table, first: Table | None, olds: list[ModelOutput]
    ) -> tuple[list[ModelOutput], Sequence[Adapter]]:
        def run(preprocessed: Table) -> tuple[list[ModelOutput], Sequence[Adapter]]:
            adapters = [adapter.on(preprocessed, True) for adapter in self._adapters]
            return [adapter.evaluate() for adapter in adapters], adapters

        if first is None:
            return self.runner.run(table, run)
        rows = evenly(min(first.count, *(len(old.scores) for old in olds)), 4 * _PROBED_ROWS)
        rows = rows[np.all([~np.isnan(old.scores[rows, 0]) for old in olds], axis=0)][:_PROBED_ROWS]
        if len(rows):
            rows = self.runner.family.with_context(first, rows)
            again, _ = self.runner.run(sampled_table(first, rows), run)
            for old, now in zip(olds, again, strict=True):
                was = old.scores[rows]
                if not are_same_scores(now.scores, was, was):
                    raise InputError(
                        "The model has changed since it was last drawn. Call view.record(), and then add the rows."
                    )
        return self.runner.run(table, run)

    def with_more(self, table: Table, dataset: Dataset, outputs: list[ModelOutput]) -> Source:
        return ModelSource(self.runner, self._adapters, lambda: dataset.table)


class TaughtSource(Source):
    """A source with no predictions of its own, under a head that the user taught."""

    is_taught = True
    keeps_outputs = False

    def __init__(self, untaught: Source) -> None:
        super().__init__(untaught.layouts, untaught._adapters, untaught.encoder)
        self._untaught = untaught

    @property
    def adapters(self) -> Sequence[Adapter]:
        return self._untaught.adapters

    @property
    def takes_rows(self) -> bool:
        return self._untaught.takes_rows

    def recipe(self) -> dict[str, Any]:
        return self._untaught.recipe() | {"is_taught": True}

    def parse_more(self, X: Any, y: Any, has_display: bool) -> ParsedX:
        return self._untaught.parse_more(X, y, has_display)

    def evaluate_more(
        self, table: Table, first: Table | None, olds: list[ModelOutput]
    ) -> tuple[list[ModelOutput], Sequence[Adapter]]:
        (old,) = olds
        (new,), adapters = self._untaught.evaluate_more(table, first, [old.untaught()])
        return [ModelOutput.of_taught(new.features, cast(Head, old.head), new.drawn, like=old)], adapters

    def with_more(self, table: Table, dataset: Dataset, outputs: list[ModelOutput]) -> Source:
        return TaughtSource(self._untaught.with_more(table, dataset, outputs))


class DiffSource(Source):
    """Two models. The view is of the second, and `before` has its classes in the second's order."""

    allows_threshold = False

    def __init__(self, before: ModelOutput, moments: Sequence[str], adapters: Sequence[Adapter] = ()) -> None:
        super().__init__({"diff": DiffLayout(before, moments), **LAYOUTS}, adapters)
        self.before, self.moments, self.can_attribute = before, moments, bool(adapters)

    def parse_more(self, X: Any, y: Any, has_display: bool) -> ParsedX:
        raise InputError("A view of two models cannot take new rows. Call diff() on all of them.")

    def earlier_predictions(self) -> Array:
        return self.before.predicted

    def groups(self, output: ModelOutput, dataset: Dataset) -> dict[str, Positions]:
        return changed_groups(self.before, output, dataset)

    def changes(self, output: ModelOutput, dataset: Dataset) -> Changes:
        return changes(self.before, output, dataset)


class SavedBoundarySource(Source):
    """A decision boundary from a run file, which has only the planes that were drawn."""

    allows_threshold = keeps_outputs = False
    plots_columns = True

    def __init__(self, layout: Boundary, adapters: Sequence[Adapter] = ()) -> None:
        super().__init__({layout.mode: layout}, adapters)
        self._layout = layout

    def require_movable(self) -> None:
        pass

    def parse_plane(self, plane: Any) -> Chosen:
        return self._layout.parse_plane(plane)

    def column_names(self, columns: Sequence[int]) -> tuple[Any, ...]:
        return tuple(self._layout.names[column] for column in columns)


class BoundarySource(SavedBoundarySource):
    """A model over its input space, from `decision_boundary`."""

    can_redraw = can_attribute = True

    def __init__(self, runner: ModelRunner, layout: LiveBoundary) -> None:
        super().__init__(layout, [layout.surface.box])
        self._runner, self._live = runner, layout

    def recipe(self) -> dict[str, Any]:
        surface = self._live.surface
        grid = None if surface.fixed else asdict(surface.grid)
        return {"grid": grid, "has_transform": self._runner.transform is not None}

    def parse_more(self, X: Any, y: Any, has_display: bool) -> ParsedX:
        return self._runner.parse(X, y, has_display)

    def evaluate_more(
        self, table: Table, first: Table | None, olds: list[ModelOutput]
    ) -> tuple[list[ModelOutput], Sequence[Adapter]]:
        if first is not None:
            self.require_current()
        runner, box = self._runner, self._live.surface.box_for(table)
        return [first_accepted(runner.model, runner.family, table, [table], lambda _: box.evaluate())], [box]

    def with_more(self, table: Table, dataset: Dataset, outputs: list[ModelOutput]) -> Source:
        return BoundarySource(self._runner, self._live.with_more(table, dataset.table, outputs[0]))

    def require_current(self) -> None:
        self._live.surface.box.require_unchanged()

    def require_movable(self) -> None:
        if self._live.surface.fixed:
            raise InputError(IMMOVABLE)
        self.require_current()

    def plane_choices(self) -> tuple[dict[int, str], bool]:
        return self._live.choices()
