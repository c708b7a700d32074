"""From the columns that a pipeline's last step reads, back to the caller's."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ..._arrays import Array, dense, evenly
from ..._data.cells import Cells
from ..._data.variants import CellVariants
from ..estimators import transformed
from .result import Attribution, Target

_PROBED_ROWS = 64
_MOST_PROBED_CELLS = 1 << 22


def in_own_columns(found: list[Attribution], model: Any, cells: Cells, target: Target) -> list[Attribution] | None:
    """Each column has the sum of the shares of what is made from it. None if a step mixes columns, as PCA does."""
    if (owners := _owners(model, cells, target, found[0].names)) is None:
        return None
    is_owned = owners >= 0
    if any(each.values[~is_owned].any() for each in found):
        return None
    names = cells.names
    return [
        replace(each, values=np.bincount(owners[is_owned], each.values[is_owned], len(names)), names=names)
        for each in found
    ]


def _owners(model: Any, cells: Cells, target: Target, made: list[Any]) -> Array | None:
    """For each column that is made, the one that moves it; -1 if that is not known."""
    drawn, width = np.flatnonzero(target.output.drawn), len(cells.names)
    most = max(4, min(_PROBED_ROWS, _MOST_PROBED_CELLS // (width * max(width, len(made)))))
    donors = pd.concat([cells.own, cells.frame(drawn[evenly(len(drawn), most)])], ignore_index=True)
    lines = np.arange(len(donors))
    choices = np.tile(lines[None, :, None], (width + 1, 1, width))
    choices[np.arange(width), :, np.arange(width)] = np.roll(lines, 1)
    batch = transformed(model, cells.packed(CellVariants(donors).frame(choices.reshape(-1, width))))
    numbers = dense(batch) if sparse.issparse(batch) else np.asarray(batch)
    if numbers.shape[1] != len(made):
        return None
    *swapped, plain = numbers.reshape(width + 1, len(donors), -1)
    moves = np.array([((each != plain) & ~(pd.isna(each) & pd.isna(plain))).any(axis=0) for each in swapped])
    if (moves.sum(axis=0) > 1).any():
        return None
    # A rare level is in none of those rows, so nothing moved it.
    return np.array(
        [own.argmax() if own.any() else _by_name(name, cells.names) for own, name in zip(moves.T, made, strict=True)]
    )


def _by_name(made: Any, names: list[Any]) -> int:
    """As scikit-learn names them: "onehotencoder__Contract_Two year", or "missingindicator_age"."""
    name = str(made).split("__", 1)[-1].removeprefix("missingindicator_")
    matches = [at for at, own in enumerate(names) if f"{name}_".startswith(f"{own}_")]
    return max(matches, key=lambda at: len(str(names[at])), default=-1)
