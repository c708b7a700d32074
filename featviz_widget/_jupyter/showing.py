"""Showing a widget at once, and its still picture after it."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import ipywidgets
from IPython.display import display

from .._io.figures import still_picture
from .._session.session import Session

_WIDGET = "application/vnd.jupyter.widget-view+json"


class LiveFirst:
    """For a widget that has a still picture, which shows where widgets do not run."""

    def _pictured(self) -> Iterable[tuple[Any, Session]]:
        """The name and the session of each plot."""
        raise NotImplementedError

    def _repr_mimebundle_(self, **options: Any) -> Any:
        """One output with both, for whatever does not go through IPython's `display`."""
        data, metadata = self._live_output()
        return data | still_picture(self._pictured()), metadata

    def _ipython_display_(self) -> None:
        """Two outputs, so that the live one does not wait for matplotlib.

        A host that runs widgets prefers a widget to a picture, so there the second output is one that takes no room.
        """
        data, metadata = self._live_output()
        display(data, metadata=metadata, raw=True)
        if _WIDGET in data and (still := still_picture(self._pictured())):
            display(still | _reference(self._nothing), raw=True)

    def _live_output(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """Its data, and the metadata with which anywidget turns on Colab's widgets."""
        own: Any = getattr(super(), "_repr_mimebundle_", dict)()
        return {"text/plain": repr(self)[:110]} | _reference(self), own[1] if isinstance(own, tuple) else {}

    @cached_property
    def _nothing(self) -> Any:
        return ipywidgets.Box(layout={"display": "none"})

    def close(self) -> None:
        if nothing := vars(self).pop("_nothing", None):
            nothing.layout.close()
            nothing.close()
        super().close()  # type: ignore[misc]


def _reference(widget: Any) -> dict[str, Any]:
    if widget.comm is None:  # closed
        return {}
    return {_WIDGET: {"version_major": 2, "version_minor": 0, "model_id": widget.model_id}}
