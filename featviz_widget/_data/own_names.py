"""A data set's own class names, set against the model's."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from .._arrays import Array, listed
from .labels import RawLabels
from .tasks import Classes


def reconciled(
    y: RawLabels, own: list[str], names: Any, classes: Array | None, class_count: int
) -> tuple[RawLabels, Any, list[str]]:
    """Labels that mean the model's classes, names for those classes, and what to warn of.

    `y` holds the data set's `own` names or their numbers. `names` and `classes` are the model's, where it has any.
    """
    is_numbered = y.values.dtype.kind in "iu"
    if y.values.ndim > 1 or isinstance(names, Mapping) or (names is not None and len(names) != class_count):
        return y, names if names is not None or len(own) != class_count else own, []
    labels = np.arange(class_count) if classes is None else classes
    spellings = [labels.tolist(), *([] if names is None else [list(names)])]
    places = _places_by_name(spellings)
    codes = y.values if is_numbered else np.searchsorted(own, y.values.astype(str))
    missing = y.missing | (codes < 0) | (codes >= len(own))
    codes = np.where(missing, 0, codes)
    matched = [places.get(name.casefold()) for name in own]
    if None not in matched and matched != list(range(len(own))):
        by_name = classes is None and names is not None
        return (
            replace(y, values=np.asarray(names if by_name else labels)[np.array(matched)[codes]], missing=missing),
            names,
            [],
        )
    if None in matched and len(own) != class_count:
        problem = (
            f"The data set's {len(own)} classes ({listed(own)}) are not the model's {class_count:,}, so the rows are "
            "drawn without labels. To match them, pass y as the model's own labels, or class_names."
        )
        return replace(y, missing=np.ones_like(missing)), names, [problem]
    if classes is None and not is_numbered and len(own) == class_count:
        return (
            replace(y, values=np.asarray(own if names is None else names)[codes], missing=missing),
            own if names is None else names,
            [],
        )
    is_named = names is not None or len(own) != class_count or labels.dtype.kind not in "iub"
    return replace(y, values=labels[codes], missing=missing), names if is_named else own, []


def as_class_names(y: RawLabels, own: list[str], classes: Classes, first_names: Sequence[str]) -> RawLabels:
    """The labels of an added data set, as the names of the view's classes. A class that it lacks keeps its own name.

    `y` holds the data set's `own` names or their numbers. `first_names` are those of the view's data set, if any.
    """
    is_numbered = y.values.dtype.kind in "iu"
    places = _places_by_name([classes.values.tolist(), classes.names])
    ordered = [name.casefold() for name in first_names or (own if is_numbered else ())]
    if len(ordered) == classes.model_count and not places.keys() >= set(ordered):  # as `reconciled` matches them
        places |= {name: place for place, name in enumerate(ordered)}
    names = [classes.names[places[name.casefold()]] if name.casefold() in places else name for name in own]
    codes = y.values if is_numbered else np.searchsorted(own, y.values.astype(str))
    missing = y.missing | (codes < 0) | (codes >= len(own))
    return replace(y, values=np.array(names)[np.where(missing, 0, codes)], missing=missing)


def _places_by_name(spellings: Sequence[Sequence[Any]]) -> dict[str, int]:
    """Each class's number, by every spelling of it in lower case."""
    return {
        part.strip().casefold(): place
        for spelling in spellings
        for place, name in reversed(list(enumerate(map(str, spelling))))
        for part in (*name.split(","), name)  # as in ImageNet's "tench, Tinca tinca"
    }
