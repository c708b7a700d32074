"""The commands that change a setting. Each checks the caller's value, and gives the next state."""

from collections.abc import Callable, Mapping
from contextvars import ContextVar
from dataclasses import replace
from itertools import chain, count
from numbers import Real
from typing import Any

from .._arrays import evenly, frozen, listed, spans
from .._data.limits import parse_limits
from .._data.names import parse_classes, parse_output, parse_pair
from .._data.table import Table
from .._errors import InputError
from .._layouts import check_dims, check_mode, default_mode
from .._layouts.boundary.layout import PlaneOptions
from .._layouts.camera import DEFAULT_CAMERA, parse_camera
from .._layouts.layout import LayoutKey
from .._layouts.map import MapOptions
from .._layouts.pair import PairOptions
from .._models.embeddings import parse_embedding
from .colouring import colour_by
from .state import State
from .timeline import Epoch, thinned

_MOST_EARLIER_MAPS = 10  # each takes a quarter of the first one's time, or more

shows_coarse: ContextVar[bool] = ContextVar("shows_coarse", default=False)
"""Whether the running command may end on a coarse frame, because its session will show it and then refine it."""


def lay_out(state: State, key: LayoutKey) -> State:
    """Draw the newest output another way. So are the older epochs whose features are kept."""
    if key == state.view.key:
        return state
    timeline, epochs = state.timeline, list(state.timeline.epochs)
    place = [epoch.number for epoch in epochs].index(timeline.evaluated_at)
    # A loaded view may have no model or no features, and then shows what it has.
    can_draw = state.layout.can_draw(state.model_output)
    if key not in epochs[place].frames and (can_draw or not any(key in epoch.frames for epoch in epochs)):
        epochs[place] = epochs[place].also(key, state.draw(key, len(epochs) == 1 and shows_coarse.get()))
    if can_draw and key in epochs[place].frames:
        _draw_earlier(state, key, epochs, place)
    pinned = state.view.epoch
    if any(epoch.number == pinned and not epoch.frame(key) for epoch in epochs):
        raise InputError(_why_not_drawn(state, key))
    held = thinned(tuple(epochs), state.history_bytes, {timeline.evaluated_at, pinned})
    state = replace(state, timeline=replace(timeline, epochs=held))
    return state.with_view(key=key, limits=None, last_pair=key.options_as(PairOptions).pair or state.view.last_pair)


def is_coarse(state: State) -> bool:
    return any(frame.is_coarse for frame in state.timeline.epochs[-1].frames.values())


def refined(state: State) -> State:
    """With the true frame in place of a coarse one. It is the same as if there had been none."""
    (epoch,) = state.timeline.epochs
    epoch = replace(epoch, frames={key: frame for key, frame in epoch.frames.items() if not frame.is_coarse})
    state = replace(state, timeline=replace(state.timeline, epochs=(epoch,)))
    return replace(state, timeline=replace(state.timeline, epochs=(epoch.also(state.key, state.draw(state.key)),)))


def _draw_earlier(state: State, key: LayoutKey, epochs: list[Epoch], newest: int) -> None:
    places = [place for place, epoch in enumerate(epochs[:newest]) if state.earlier_output(key, epoch)]
    if state.source.layouts[key.mode].is_map and places:
        shown = [place for place in places if epochs[place].number == state.view.epoch]
        places = sorted({*shown, *(places[number] for number in evenly(len(places), _MOST_EARLIER_MAPS))})
    later = epochs[newest].frames[key]
    for span in spans(len(places), 1, "Drawing earlier epochs", "epochs"):
        if key not in (epoch := epochs[place := places[-span.stop]]).frames:
            epochs[place] = epoch.also(key, state.draw_earlier(key, epoch, later))
        later = epochs[place].frames[key]


def _why_not_drawn(state: State, key: LayoutKey) -> str:
    unit, name = (
        state.timeline.unit,
        state.source.layouts[key.mode].describe(key, state.datasets[key.output].labels),
    )
    if not state.source.keeps_outputs:
        name, reason = "another plane", "that needs the model as it was then"
    elif state.timeline.epoch(state.epoch).outputs:
        reason = "a layer is read from the model as it is now"
    else:
        reason = "its features are no longer kept"
    return (
        f"{unit.capitalize()} {state.epoch} cannot be drawn in {name}: {reason}. "
        f"Go to the newest {unit} first, with Follow or view.epoch = None."
    )


def select(state: State, rows: Any) -> State:
    _ = state.dataset  # unless the view is closed
    return state.with_view(selection=frozen(state.numbering.from_caller_rows(rows, "selection")))


def set_dims(state: State, dims: Any) -> State:
    check_dims(dims)
    layouts, mode = state.source.layouts, state.mode
    # Four classes have a plane only in 3D, and a map is only flat.
    if mode == "plane" or (mode in ("lanes", "map") and not state.view.mode_chosen):
        mode = default_mode(layouts, state.model_output, dims)
    check_mode(layouts, mode, state.model_output, dims)
    limits = state.view.limits if dims == state.dims else None
    return lay_out(
        state.with_view(dims=int(dims), limits=limits), state.view.key if mode == state.mode else state.key_for(mode)
    )


def set_mode(state: State, mode: Any, pair: tuple[int, int] | None = None) -> State:
    state = state.with_view(dims=2) if mode == "map" else state
    check_mode(state.source.layouts, mode, state.model_output, state.dims)
    return lay_out(state, state.with_view(last_pair=pair or state.view.last_pair).key_for(mode)).with_view(
        mode_chosen=True
    )


def set_pair(state: State, pair: Any) -> State:
    check_mode(state.source.layouts, "pair", state.model_output, state.dims)
    return lay_out(state, state.with_view(last_pair=parse_pair(pair, state.dataset.labels)).key_for("pair"))


def set_output(state: State, output: Any) -> State:
    number = parse_output(output, [dataset.output for dataset in state.datasets])
    if number == state.output:
        return state
    state = state.with_view(last_pair=None, hidden=(), threshold=None, palette={})
    moved = state.with_view(key=LayoutKey(output=number))
    mode = state.mode if state.layout.is_map else default_mode(state.source.layouts, moved.model_output, state.dims)
    return lay_out(state, moved.key_for(mode))


def with_embedding(state: State, choice: Any) -> State:
    if choice is None:
        return replace(state, space=None)
    # Frames and findings go by the name, so each array or function has a new one.
    keys = (key for epoch in state.timeline.epochs for key in epoch.frames)
    taken = {key.options_as(MapOptions).embedding for key in keys} | {state.space_name}
    taken |= {finding.inputs.get("layer") for finding in state.findings.values()}
    names = chain(["your embedding"], (f"your embedding {number}" for number in count(2)))
    space = parse_embedding(choice, next(name for name in names if name not in taken), state.layers, state.dataset)
    if not (space.finite & state.model_output.drawn).any():
        raise InputError("Every row of the embedding holds NaN or infinity, so there is nothing to draw.")
    return replace(state, space=space)


def set_embedding(state: State, choice: Any) -> State:
    if isinstance(choice, str) and choice == state.space_name:
        return state
    state = with_embedding(state, choice)
    return lay_out(state, state.key_for(state.mode))


def set_regions(state: State, regions: Any) -> State:
    if regions and not state.can_have_regions:
        raise InputError("Regions need a map of our own making, and a classifier's prediction for each row.")
    state = state.with_view(regions=None if regions is None else bool(regions))
    return lay_out(state, state.key_for(state.mode))


def set_epoch(state: State, number: Any) -> State:
    held = [epoch.number for epoch in state.timeline.epochs]
    if number is not None and number not in held:
        thinned_out = (
            " It was dropped to keep the history within its budget." if number in state.timeline.metrics else ""
        )
        raise InputError(f"There is no epoch {number!r}: the view holds {listed(held, 12)}.{thinned_out}")
    if number is not None and number not in state.frames:
        raise InputError(
            f"Epoch {number} was not recorded in {state.layout_name}, and its features are not kept. "
            f"Go back to the {'plane' if state.source.plots_columns else 'mode'} that it was recorded in."
        )
    return state.with_view(epoch=None if number is None or number == held[-1] else int(number))


def show_nearest(state: State, number: float | None) -> State:
    """Show the nearest epoch that is held. A gesture's own may have been thinned out while it waited for a cell."""
    return set_epoch(state, None if number is None else min(state.frames, key=lambda held: abs(held - number)))


def show_as_recorded(state: State, number: int) -> State:
    epoch = min(state.timeline.epochs, key=lambda epoch: abs(epoch.number - number))
    key = next(iter(epoch.frames), state.view.key)
    state.source.require_current()
    state = set_output(state.with_view(epoch=None), key.output)
    if isinstance(options := key.options, MapOptions):
        if options.embedding != state.space_name:
            state = with_embedding(state, options.embedding)
        state = state.with_view(threshold=options.threshold)
        state = state if state.regions == options.regions else state.with_view(regions=options.regions)
    if state.source.layouts[key.mode].refusal(state.model_output, state.dims):
        state = state.with_view(dims=3 if state.dims == 2 else 2)
    return set_epoch(lay_out(state, key), epoch.number)


def set_plane(state: State, plane: Any) -> State:
    state.source.require_movable()
    return lay_out(state, _on_plane(state.key, plane=state.source.parse_plane(plane)))


def set_through(state: State, row: Any) -> State:
    state.source.require_movable()
    key = _on_plane(state.key, through=state.numbering.optional_row(row, "through"))
    return lay_out(state, key).with_view(limits=state.view.limits)


def _on_plane(key: LayoutKey, **changes: Any) -> LayoutKey:
    return replace(key, options=replace(key.options_as(PlaneOptions), **changes))


def set_threshold(state: State, value: Any) -> State:
    if value is not None and (isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) <= 1):
        raise InputError(f"threshold must be a probability from 0 to 1, or None for the model's own, not {value!r}.")
    if value is not None and not state.threshold_scale:
        raise InputError(
            "A threshold needs a view from explore() of two classes, and a model that gives probabilities."
        )
    state = state.with_view(threshold=None if value is None else float(value))
    return lay_out(state, state.key_for(state.mode))


def set_palette(state: State, palette: Any) -> State:
    from matplotlib.colors import is_color_like, to_hex

    if palette is not None and not (isinstance(palette, Mapping) and state.dataset.labels.names):
        raise InputError("palette must map a classifier's classes to colours, as in {'cat': 'teal', 'dog': '#e69f00'}.")
    palette = palette or {}
    if odd := [colour for colour in palette.values() if not is_color_like(colour)]:
        raise InputError(f"{odd[0]!r} is not a colour. Use a name such as 'teal', or a code such as '#e69f00'.")
    colours = (int(to_hex(colour)[1:], 16) for colour in palette.values())
    return state.with_view(palette=dict(zip(parse_classes(list(palette), state.dataset.labels), colours, strict=True)))


def show_as_pictures(state: State) -> State:
    """Rows of a square number of columns, such as MNIST's 784."""
    dataset = state.dataset
    if not (side := dataset.square_side):
        raise InputError("The rows are not images. Pass display= with an image for each row.")
    shown = Table(dataset.table.to_numpy().reshape(-1, side, side), dataset.count)
    datasets = [replace(each, display=shown) for each in state.datasets]
    return replace(state, datasets=datasets)


def set_fade(state: State, fade: Any) -> State:
    if fade and not state.source.plots_columns:
        raise InputError("Only a decision boundary fades. Make one with decision_boundary().")
    return state.with_view(fade=bool(fade))


def set_thumbnails(state: State, shown: Any) -> State:
    if shown and state.dataset.previews.kind != "image":
        state = show_as_pictures(state)
    return state.with_view(thumbnails=bool(shown))


def set_topics(state: State, shown: Any) -> State:
    if shown and not state.can_name_topics:
        raise InputError("Topics are named from texts, pictures or a table's columns. Pass them as display=.")
    return state.with_view(topics=None if shown is None else bool(shown))


SETTERS: dict[str, Callable[[State, Any], State]] = {
    "selection": select,
    "limits": lambda state, value: state.with_view(limits=None if value is None else parse_limits(value)),
    "camera": lambda state, value: state.with_view(camera=DEFAULT_CAMERA if value is None else parse_camera(value)),
    "hidden": lambda state, value: state.with_view(hidden=tuple(value)),
    "dims": set_dims,
    "mode": set_mode,
    "pair": set_pair,
    "output": set_output,
    "embedding": set_embedding,
    "regions": set_regions,
    "epoch": set_epoch,
    "plane": set_plane,
    "through": set_through,
    "fade": set_fade,
    "palette": set_palette,
    "threshold": set_threshold,
    "color_by": colour_by,
    "thumbnails": set_thumbnails,
    "topics": set_topics,
}
