"""Views side by side. It is one widget, so it repeats each view's traits and passes its messages both ways."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import traitlets

from .._arrays import Positions
from .._data.limits import Limits
from .._errors import InputError
from .._files import PathLike, parse_target
from .._io.figures import make_grid
from .._io.page import save_page
from .._protocol.connection import TRAITS
from .._protocol.messages import describe_comparison
from .._protocol.schema import ComparisonMessage
from .._protocol.wire import pack
from .._session.link import Link, disagreements, link_selections
from .._session.session import Change, Session
from .._session.shared_edits import SharedEdits
from .channel import Bundled
from .setting import Checked, setting
from .showing import LiveFirst
from .subshell import listen_on_subshells
from .view import FeatureView

_OF_BOUNDARIES = ("plane", "through", "limits", "fade")


class Comparison(Checked, LiveFirst, Bundled):
    """Views side by side, with one toolbar, one selection and one set of edits. `comparison[name]` is one of them.

    Boundaries that `compare` drew also have one plane and one zoom.
    """

    _wire_comparison = traitlets.Dict().tag(sync=True)
    _mirrors: Sequence[traitlets.dlink] = ()

    def __init__(self, views: Mapping[Any, FeatureView], one_plane: bool = True) -> None:
        self._views, self._sessions = dict(views), [view._session for view in views.values()]
        self._session = self._sessions[0]  # the others follow it
        self._linked = ["selection", *_OF_BOUNDARIES * one_plane]
        self._link = Link(self._sessions, self._linked) if one_plane else link_selections(self._sessions)
        try:
            self._edits = SharedEdits(self._sessions)
        except ValueError:
            self._link.unlink()
            raise
        _share_colours(list(views.values()))
        wires = {
            f"_wire_{name}_{number}": (view, f"_wire_{name}") for number, view in self._numbered() for name in TRAITS
        }
        self.add_traits(**{name: traitlets.Dict().tag(sync=True) for name in wires})
        super().__init__(_wire_comparison=pack(self._described()), **{name: getattr(*of) for name, of in wires.items()})
        self._mirrors = [traitlets.dlink(of, (self, name)) for name, of in wires.items()]
        for number, view in self._numbered():
            view._relays.append(partial(self._relay, number))
            view._connection.frame_listeners.append(self._count)
            view._session.listeners.append(self._follow)
        self.on_msg(self._receive)
        listen_on_subshells(self)
        self._session.listeners.append(self._announce)

    def __setattr__(self, name: str, value: Any) -> None:
        if name in _OF_BOUNDARIES and name not in self._linked:
            raise InputError(f"These views share only their selection. Set {name} on one of them: comparison[name].")
        super().__setattr__(name, value)

    @property
    def views(self) -> dict[Any, FeatureView]:
        """Each view, by name."""
        return self._views

    @property
    def disagreements(self) -> Positions:
        """The drawn rows that are given different labels, or values over 5% of the range of all predictions apart."""
        return self._session.state.numbering.to_caller_rows(disagreements([each.state for each in self._sessions]))

    @setting
    def selection(self) -> Positions:
        """As in `FeatureView`, for all the views."""
        return self._session.state.selection

    @setting
    def limits(self) -> Limits:
        """As in `FeatureView`, for all the views."""
        return self._session.state.limits

    @setting
    def plane(self) -> tuple[Any, ...] | None:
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

    def figure(
        self,
        *,
        ax: Any = None,
        figsize: tuple[float, float] | None = None,
        legend: bool = True,
        title: str | None = None,
        markers: bool = False,
    ) -> Any:
        """The plots as a matplotlib figure, with one legend.

        Parameters
        ----------
        ax : one Axes for each view, optional
        figsize, legend, title, markers
            As in `FeatureView.figure`.

        Returns
        -------
        matplotlib.figure.Figure
            Or `ax`, if it was given.
        """
        named = dict(zip(map(str, self.views), self._sessions, strict=True))
        return make_grid(named, ax=ax, figsize=figsize, legend=legend, title=title, markers=markers)

    def save_html(self, path: PathLike, *, title: str | None = None, previews: bool = True) -> None:
        """Write one page that works offline, with all the views and their one selection.

        Parameters
        ----------
        path, title, previews
            As in `FeatureView.save_html`.
        """
        save_page([each.state for each in self._sessions], parse_target(path), title, None, previews, self._described())

    def close(self) -> None:
        """Remove the comparison from the page. Its views stay open, and go their own ways."""
        for mirror in self._mirrors:
            mirror.unlink()
            self._link.unlink()
            self._edits.close()
        self._mirrors = ()
        super().close()

    def _numbered(self) -> Iterator[tuple[int, FeatureView]]:
        return enumerate(self._views.values())

    def _described(self) -> ComparisonMessage:
        return describe_comparison([*map(str, self._views)], [each.state for each in self._sessions], self._linked)

    def _follow(self, change: Change) -> None:
        if change.of("threshold") or change.before.view.epoch != change.after.view.epoch:
            self._count()

    def _count(self) -> None:
        if self._mirrors and not any(session.closed for session in self._sessions):
            self._wire_comparison = pack(self._described())

    def _relay(self, number: int, message: dict[str, Any], buffers: Any) -> None:
        self.send(message | {"view": number}, buffers)

    def _receive(self, _: Any, message: dict[str, Any], buffers: Sequence[memoryview]) -> None:
        list(self._views.values())[message["view"]]._receive(None, message, buffers)

    def __getitem__(self, name: Any) -> FeatureView:
        return self.views[name]

    def __iter__(self) -> Iterator[Any]:
        return iter(self.views)

    def __repr__(self) -> str:
        return f"<Comparison of {', '.join(map(str, self.views))}>"

    def _pictured(self) -> Iterator[tuple[Any, Session]]:
        return zip(self.views, self._sessions, strict=True)


def _share_colours(views: list[FeatureView]) -> None:
    """A class takes the colour that it has in the first view that knows it."""
    names = [view._session.state.dataset.labels.names for view in views]
    owns = [dict(zip(each, view.palette.values(), strict=True)) for each, view in zip(names, views, strict=True)]
    shared = {name: colour for own in reversed(owns) for name, colour in own.items()}
    for view, own in zip(views, owns, strict=True):
        if not own.items() <= shared.items():
            view.palette = dict(zip(view.palette, map(shared.get, own), strict=True))
