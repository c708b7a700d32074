"""From a model's output to a frame. Each layout has a file."""

from collections.abc import Mapping

from .._errors import InputError
from .._models.model_output import ModelOutput
from .._projection.space import MOST_REDUCED_ROWS
from .lanes import LanesLayout
from .layout import Layout, needs_classes
from .map import MapLayout
from .pair import PairLayout
from .plane import PlaneLayout
from .rest import RestLayout

_ORDER: list[Layout] = [PlaneLayout(), LanesLayout(), PairLayout(), RestLayout(), MapLayout()]
LAYOUTS: Mapping[str, Layout] = {layout.mode: layout for layout in _ORDER}
"""The layouts of a feature space. A view opens on the plane if that holds all its classes, else on the map."""


def check_dims(dims: object) -> None:
    if dims not in (2, 3):
        raise InputError(f"dims must be 2 or 3, not {dims!r}.")


def check_mode(layouts: Mapping[str, Layout], mode: object, model_output: ModelOutput, dims: int) -> None:
    check_dims(dims)
    if not isinstance(mode, str) or mode not in {*LAYOUTS, *layouts}:
        *others, last = (repr(each) for each in LAYOUTS)
        raise InputError(f"mode must be {', '.join(others)} or {last}, not {mode!r}.")
    if refusal := layouts[mode].refusal(model_output, dims) if mode in layouts else needs_classes(mode, model_output):
        raise InputError(refusal)


def default_mode(layouts: Mapping[str, Layout], model_output: ModelOutput, dims: int) -> str:
    usable = [mode for mode, layout in layouts.items() if not layout.refusal(model_output, dims)] or list(layouts)
    can_map = "map" in usable and len(model_output.drawn) <= MOST_REDUCED_ROWS
    return "map" if can_map and "plane" not in usable else usable[0]
