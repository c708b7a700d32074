"""Parsing the `epochs=` of a figure or a page."""

from collections.abc import Iterable
from numbers import Integral
from typing import Any

import numpy as np

from .._arrays import listed
from .._errors import InputError
from .._session.state import State


def parse_epochs(epochs: Any, state: State) -> list[int]:
    if epochs is None:
        return [state.epoch]
    held = state.frames
    if isinstance(epochs, Integral) and not isinstance(epochs, bool) and int(epochs) > 0:
        # Even in time, though a thinned history is not; and from the newest, so that one epoch is the last.
        numbers: list[Any] = []
        for aim in np.linspace(max(held), min(held), min(int(epochs), len(held))):
            numbers.append(min(held.keys() - numbers, key=lambda number: (abs(number - aim), number)))
        return sorted(numbers)
    numbers = list(epochs) if isinstance(epochs, Iterable) else []
    if not numbers or not all(isinstance(number, Integral) for number in numbers):
        raise InputError(f"epochs must be a list of epochs, or how many to spread evenly, not {epochs!r}.")
    if missing := [number for number in numbers if number not in held]:
        where = f" in {state.layout_name}" if len(held) < len(state.timeline.epochs) else ""
        raise InputError(f"There is no epoch {listed(missing)}: the view holds {listed(list(held), 12)}{where}.")
    return numbers
