"""Views of the same rows that move together."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import ipywidgets as widgets
import numpy as np

from .._arrays import Positions, counted, frozen
from .._data.dataset import is_reordered
from .picturing import still_picture
from .view import FeatureView


class Link:
    """Keeps some settings equal in some views, until `unlink()`."""

    def __init__(self, views: Sequence[FeatureView], names: Sequence[str]) -> None:
        self._views, self._names, self._spreading = list(views), list(names), False
        for view in self._views:
            view.observe(self._spread, self._names)

    def _spread(self, change: Any) -> None:
        if self._spreading:
            return
        source, name = change.owner, change.name
        # A view that fits its rows has no zoom to pass on.
        value = source._shared(name) if name == "limits" else change.new
        self._spreading = True
        try:
            for view in self._views:
                if view is not source and view._open and not np.array_equal(getattr(view, name), change.new):
                    setattr(view, name, value)
        finally:
            self._spreading = False

    def unlink(self) -> None:
        for view in self._views:
            view.unobserve(self._spread, self._names)
        self._views = []

    def __repr__(self) -> str:
        return f"<Link of {counted(len(self._views), 'view')}>"


def link(*views: FeatureView) -> Link:
    """Share the selection between views of the same rows. The result's `unlink()` parts them again."""
    if len(views) < 2 or not all(isinstance(view, FeatureView) for view in views):
        raise TypeError("link() takes two views or more, as in link(a, b).")
    counts = [view._numbering.total for view in views]
    if len(set(counts)) > 1:
        raise ValueError(f"Linked views must show the same rows, but these have {counts} rows.")
    if not all(view._numbering.matches(views[0]._numbering) for view in views):
        raise ValueError("Linked views must show the same sample. Make them with the same y, test and sample.")
    if any(is_reordered(views[0]._run.dataset.table, view._run.dataset.table) for view in views):
        raise ValueError(
            "These views have the same index in another order, but rows are linked by position. Sort X alike."
        )
    selection = next((view.selection for view in views if len(view.selection)), None)
    for view in views:
        view.selection = selection
    return Link(views, ["selection"])


class Comparison(widgets.VBox):
    """Views side by side, with one zoom and one selection. `comparison[name]` is a model's view."""

    def __init__(self, views: Mapping[Any, FeatureView]) -> None:
        self.views = dict(views)
        self._link = Link(list(views.values()), ["selection", "limits", "plane", "through", "fade"])
        self._button = widgets.Button(layout={"width": "auto", "align_self": "flex-start"})
        self._button.on_click(lambda _: setattr(self, "selection", self.disagreements))
        for view in views.values():
            view.observe(self._count, "epoch")
        self._count(None)
        column = {"flex": "1 1 320px", "min_width": "0", "margin": "0 3px", "overflow": "hidden"}
        columns = [widgets.VBox([widgets.Label(str(name)), view], layout=column) for name, view in views.items()]
        for box in columns:
            box.children[0].style.font_weight = "600"  # as an argument, ipywidgets 7 would warn of it
        super().__init__([self._button, widgets.HBox(columns, layout={"flex_flow": "row wrap"})])

    def _count(self, _: Any) -> None:
        count = len(self.disagreements)
        self._button.description = f"Select the {counted(count, 'row')} on which the models disagree"
        self._button.disabled = not count

    @property
    def disagreements(self) -> Positions:
        """The drawn rows that are given different labels, or values over 5% of the range of all predictions apart."""
        drawn = np.all([~np.isnan(view._run.frame.columns[0]) for view in self.views.values()], axis=0)
        predictions = [view._run.decode(view._run.frame.predicted[drawn]) for view in self.views.values()]
        if self._first._run.model_output.head.task == "regression" and drawn.any():
            differs = np.ptp(predictions, axis=0) > 0.05 * np.ptp(predictions)
        else:
            differs = np.any([other != predictions[0] for other in predictions[1:]], axis=0)
        return self._first._numbering.to_caller_rows(frozen(np.flatnonzero(drawn)[differs].astype(np.int64)))

    @property
    def selection(self) -> Positions:
        return self._first.selection

    @selection.setter
    def selection(self, value: Any) -> None:
        self._first.selection = value

    @property
    def _first(self) -> FeatureView:
        return next(iter(self.views.values()))

    def __getitem__(self, name: Any) -> FeatureView:
        return self.views[name]

    def __iter__(self) -> Iterator[Any]:
        return iter(self.views)

    def __repr__(self) -> str:
        return f"<Comparison of {', '.join(map(str, self.views))}>"

    def _repr_mimebundle_(self, **options: Any) -> Any:
        return super()._repr_mimebundle_(**options) | still_picture(self.views.items())
