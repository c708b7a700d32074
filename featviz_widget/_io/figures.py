"""A session as a matplotlib figure, and as the still picture of a notebook's output.

Above the plot, a figure names the epoch, the layer if the picture depends on one, and the scores:

- train accuracy, test accuracy: each side of `test=`. Added rows are held out. A narrow plot leaves out the first
- test accuracy as given: the held-out rows before any was relabelled or dropped
- accuracy (may be training rows): the rows of a view with no `test=`

A regression has R² under the same names, and a diff has both models' scores.

In a small figure the probability scale goes, and then the legend shortens, until the plot has 60% of the height.
"""

import base64
from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import Any

import numpy as np

from .._arrays import counted
from .._data.previews import ImagePreviews
from .._layouts import check_mode
from .._session.colouring import colour_by
from .._session.commands import set_thumbnails
from .._session.findings import with_topics
from .._session.session import Session
from .._session.state import State
from .._warn import warn
from .epochs import parse_epochs
from .pictures.scene import build_scenes, with_detail


def make_figure(session: Session, epochs: Any, thumbnails: bool | None, dims: Any, **options: Any) -> Any:
    from .pictures.figure import FigureOptions, draw_figure

    with session.lock:  # a zoomed boundary asks the model
        state = session.state if thumbnails is None else set_thumbnails(session.state, thumbnails)
        state = with_topics(state) if state.topics else state
        chosen, asked = parse_epochs(epochs, state), state.dims if dims is None else dims
        states = [_in_dims(state, each) for each in np.ravel(asked).tolist() or [asked]]
        rows = [[with_detail(scene, each) for scene in build_scenes(each, chosen)] for each in states]
    previews = state.dataset.previews
    images = previews.thumbnails if state.thumbnails and isinstance(previews, ImagePreviews) else None
    if isinstance(epochs, Integral) and len(chosen) < min(int(epochs), len(state.timeline.epochs)):
        few = counted(len(chosen), "epoch")
        warn(f"Only {few} can be drawn in {state.layout_name}: the others' features are not kept.")
    figure = draw_figure(rows, images, FigureOptions(**options))
    return figure if options["ax"] is None else options["ax"]


def make_grid(sessions: Mapping[str, Session], **options: Any) -> Any:
    """One legend serves all, so each is coloured by label unless all have one colouring on one scale."""
    from .pictures.figure import FigureOptions, draw_figure

    keys, rows = {session.state.color_by for session in sessions.values()}, []
    for name, session in sessions.items():
        with session.lock:
            state = session.state if keys in ({"prediction"}, {"error"}) else colour_by(session.state, "label")
            scene = with_detail(build_scenes(state, [state.epoch])[0], state)
        rows.append([scene.named(name)])
    figure = draw_figure(rows, None, FigureOptions(**options))
    return figure if options["ax"] is None else options["ax"]


def _in_dims(state: State, dims: Any) -> State:
    check_mode(state.source.layouts, state.mode, state.model_output, dims)
    return state if dims == state.dims else state.with_view(dims=int(dims), limits=None)


def still_picture(sessions: Iterable[tuple[Any, Session]]) -> dict[str, str]:
    """The part of an output that shows some named views where widgets do not run. Closed views are left out."""
    from .pictures.snapshot import MOST_ROWS, snapshot

    try:
        # A zoomed boundary needs a new mesh from the model, and there is no telling how long that takes.
        states = [(str(name), session.state) for name, session in sessions if not session.closed]
        states = [
            (name, state.with_view(limits=None) if state.source.plots_columns else state) for name, state in states
        ]
        scenes = [(name, build_scenes(state, [state.epoch], MOST_ROWS)[0]) for name, state in states]
        return {"image/png": base64.b64encode(snapshot(scenes)).decode()} if scenes else {}
    except Exception as error:  # an error here would keep the widget itself from being shown
        warn(f"The output has no static picture. {type(error).__name__}: {error}")
        return {}
