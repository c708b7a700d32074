"""The attribution of a group, from those of its rows."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ..._errors import InputError
from .result import Attribution


def averaged(found: list[Attribution]) -> Attribution:
    """The mean over the rows. A word counts as 0 in a text that lacks it, so that the shares still add up."""
    first, count = found[0], len(found)
    base, score, gap = np.mean([(each.base, each.score, each.gap) for each in found], axis=0).tolist()
    mean = replace(first, base=base, score=score, gap=gap, spans=[], errors=None)
    if first.kind != "words" and all(each.names == first.names for each in found):
        values = np.array([each.values for each in found])
        if all(each.errors is not None for each in found):
            mean = replace(mean, errors=np.sqrt(np.sum([np.square(each.errors) for each in found], axis=0)) / count)  # type: ignore[arg-type]
        return replace(mean, values=values.mean(axis=0), sizes=np.abs(values).mean(axis=0))
    if first.kind == "pixels":
        raise InputError("These pictures differ in size, so their shares have no mean. Ask about one at a time.")
    shares = pd.concat([pd.Series(each.values, pd.Index(each.names, object)).groupby(level=0).sum() for each in found])
    sums, sizes = (each.groupby(level=0).sum() / count for each in (shares, shares.abs()))
    return replace(mean, names=sums.index.tolist(), values=sums.to_numpy(), sizes=sizes.to_numpy())
