"""What a view's model used in a row, or in a group of rows."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from .._arrays import Positions, counted
from .._errors import InputError
from .._models.attribution import Attribution, attribute
from .asking import one_row, scorer
from .questions import held_rows, name_choice
from .scope import scoped
from .state import State


def attribution(state: State, rows: Any) -> Attribution:
    if isinstance(rows, str) or hasattr(rows, "__len__"):
        return attribution_of(state, held_rows(state, rows, "row"), name_choice(state, rows))
    return attribution_of(state, np.array([one_row(state, rows)]), "")


def attribution_of(state: State, rows: Positions, choice: str) -> Attribution:
    if not len(rows):
        raise InputError("attribute() needs a row or more, and was given none.")
    if state.dataset.sentence_count:
        raise InputError("A tagger's row is one word, so it has no parts for attribute() to weigh.")
    output, sampler = state.timeline.parts[state.output], partial(scorer, state) if state.source.takes_rows else None
    found, used = attribute(state.adapter, output, state.dataset, rows, state.part_number, sampler)
    if len(rows) == 1:
        return scoped(state, replace(found, scope=f"row {state.numbering.position(int(rows[0]))}"))
    which = counted(used, "row") if used == len(rows) else f"{used:,} of {len(rows):,} rows"
    return scoped(state, replace(found, scope=which), choice)
