"""Decision boundaries side by side."""

from collections.abc import Iterator, Mapping
from typing import Any

import ipywidgets as widgets

from .._arrays import Positions, counted
from .._data.limits import Limits
from .._io.figures import still_picture
from .._session.link import Link, disagreements
from .setting import Checked, setting
from .view import FeatureView


class Comparison(Checked, widgets.VBox):
    """Views side by side, with one plane, one zoom and one selection. `comparison[name]` is a model's view."""

    def __init__(self, views: Mapping[Any, FeatureView]) -> None:
        self._views, self._sessions = dict(views), [view._session for view in views.values()]
        self._session = self._sessions[0]  # the others follow it
        self._link = Link(self._sessions, ["selection", "plane", "through", "limits", "fade"])
        self._button = widgets.Button(layout={"width": "auto", "align_self": "flex-start"})
        self._button.on_click(lambda _: setattr(self, "selection", self.disagreements))
        for view in views.values():
            view.observe(self._count, ["epoch", "plane"])
        self._count(None)
        column = {"flex": "1 1 320px", "min_width": "0", "margin": "0 3px", "overflow": "hidden"}
        columns = [widgets.VBox([widgets.Label(str(name)), view], layout=column) for name, view in views.items()]
        for box in columns:
            box.children[0].style.font_weight = "600"  # as an argument, ipywidgets 7 would warn of it
        super().__init__([self._button, widgets.HBox(columns, layout={"flex_flow": "row wrap"})])
        self._session.listeners.append(self._announce)

    @property
    def views(self) -> dict[Any, FeatureView]:
        """Each model's view, by name."""
        return self._views

    @property
    def disagreements(self) -> Positions:
        """The drawn rows that are given different labels, or values over 5% of the range of all predictions apart."""
        return disagreements(self._sessions)

    @setting
    def selection(self) -> Positions:
        """As in `FeatureView`, for all the views."""
        return self._session.state.selection

    @setting
    def limits(self) -> Limits:
        """As in `FeatureView`, for all the views."""
        return self._session.state.limits

    @setting
    def plane(self) -> tuple[Any, Any] | None:
        """As in `FeatureView`. If one of the views cannot move to it, none does."""
        return self._session.state.plane

    @setting
    def through(self) -> int | None:
        """As in `FeatureView`, for all the views."""
        return self._session.state.through

    @setting
    def fade(self) -> bool:
        """As in `FeatureView`, for all the views."""
        return self._session.state.fade

    def _count(self, _: Any) -> None:
        count = 0 if any(session.closed for session in self._sessions) else len(self.disagreements)
        self._button.description = f"Select the {counted(count, 'row')} on which the models disagree"
        self._button.disabled = not count

    def __getitem__(self, name: Any) -> FeatureView:
        return self.views[name]

    def __iter__(self) -> Iterator[Any]:
        return iter(self.views)

    def __repr__(self) -> str:
        return f"<Comparison of {', '.join(map(str, self.views))}>"

    def _repr_mimebundle_(self, **options: Any) -> Any:
        return super()._repr_mimebundle_(**options) | still_picture(zip(self.views, self._sessions, strict=True))
