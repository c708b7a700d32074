"""A few words for each cluster: its classes, and what sets it apart from the other rows of those."""

from collections import Counter

import numpy as np

from .._arrays import Array, Mask, Positions
from .._data.dataset import Dataset
from .._data.previews import ImagePreviews
from .._data.row_frames import Column
from .._models.model_output import ModelOutput
from .._projection.space import sample
from .conditions import Conditions, parse_conditions, readable_columns
from .rules import RuleSearch
from .traits import traits_of

_MOST_ROWS = 6000
_MOST_COLUMNS = 128  # of an array. With more they are pixels or features, of which one says little
_MOST_RULES = 150
_PLACES = ["top left", "top", "top right", "left", "centre", "right", "bottom left", "bottom", "bottom right"]


def named_sample(labels: Array) -> Positions:
    """Enough of each cluster's rows to name it by."""
    clustered = np.flatnonzero(labels >= 0)
    firsts = np.unique(labels[clustered], return_index=True)[1]
    return np.union1d(sample(clustered, _MOST_ROWS), clustered[firsts])


def nameable_columns(dataset: Dataset) -> dict[str, Column]:
    columns = readable_columns(dataset)
    return columns if len(columns) <= _MOST_COLUMNS or dataset.named_columns else {}


def cluster_names(model_output: ModelOutput, dataset: Dataset, labels: Array) -> tuple[list[str], list[str]]:
    """A different name, and a rule or "", for each of the clusters that `labels` numbers from 0."""
    rows, columns, previews = named_sample(labels), nameable_columns(dataset), dataset.previews
    classes, groups = [], []
    for number in range(labels.max() + 1):
        inside = labels[rows] == number
        words, peers = _classes(model_output, dataset, rows, inside)
        # A cluster that holds nearly all of its classes is compared with all rows, if the columns have names.
        if (peers & ~inside).sum() <= inside.sum() / 5:
            peers = np.ones(len(rows), bool) if _has_named_columns(dataset) else inside
        classes.append(words)
        groups.append((inside, peers))
    traits = traits_of(columns, rows).distinct_names(groups)
    if isinstance(previews, ImagePreviews):
        brightness = _brightness(previews, rows)
        traits = [trait or _describe_brightness(brightness, *each) for trait, each in zip(traits, groups, strict=True)]
    names = [
        ": ".join(filter(None, parts)) or f"cluster {number}"
        for number, parts in enumerate(zip(classes, traits, strict=True))
    ]
    counts, conditions = Counter(names), parse_conditions(columns, rows)
    names = [name if counts[name] == 1 else f"{name} (cluster {number})" for number, name in enumerate(names)]
    return names, [_rule(conditions, inside) for inside, _ in groups[:_MOST_RULES]] + [""] * len(groups[_MOST_RULES:])


def _has_named_columns(dataset: Dataset) -> bool:
    return bool(dataset.named_columns) or dataset.previews.kind == "text"


def _classes(model_output: ModelOutput, dataset: Dataset, rows: Positions, inside: Mask) -> tuple[str, Mask]:
    """The words for the classes or targets inside, and which rows have those classes."""
    labels, predicted, everyone = dataset.labels, model_output.predicted[rows], np.ones(len(rows), bool)
    own = np.where(labels.known[rows], labels.cells[rows], predicted)
    if labels.task == "regression":
        values = own[inside & np.isfinite(own)]
        if not len(values):
            return "", everyone
        low, high = np.quantile(values, [0.1, 0.9])
        return f"{labels.name} {low:.3g} to {high:.3g}", everyone
    counts = np.bincount(own[inside & (own >= 0)], minlength=len(labels.names))
    if not counts.any():
        return "", everyone
    order = np.argsort(-counts, kind="stable")
    main = order[: np.searchsorted(np.cumsum(counts[order]), 0.8 * counts.sum()) + 1]
    if len(main) > 3:
        return "mixed classes", everyone
    words = (" and " if len(main) < 3 else ", ").join(labels.names[code] for code in np.sort(main))
    called = np.bincount(predicted[inside & (predicted >= 0)], minlength=len(labels.names))
    if called.argmax() not in main and 2 * called.max() > inside.sum():
        words += f", taken for {labels.names[called.argmax()]}"
    return words, np.isin(own, main) | inside


def _rule(conditions: Conditions, inside: Mask) -> str:
    """A rule that holds for many of the inside and far fewer of the others, if there is one."""
    rows = np.arange(len(inside))
    search = RuleSearch(conditions, inside.astype(float), rows)
    for most_conditions, least_gap in ((1, 0.7), (2, 0.3)):
        if (rule := search.best(most_conditions)) and search.score(rule) > 0:
            holds = np.isin(rows, conditions.matching(rule, rows))
            if holds[inside].mean() - holds[~inside].mean() > least_gap:
                return conditions.text(rule)
    return ""


def _brightness(images: ImagePreviews, rows: Positions) -> Array:
    """The mean brightness of each ninth of each picture."""
    grey = images.thumbnails(rows).mean(axis=3, dtype=np.float32)
    parts = (part for band in np.array_split(grey, 3, axis=1) for part in np.array_split(band, 3, axis=2))
    return np.column_stack([part.sum(axis=(1, 2)) / max(part[0].size, 1) for part in parts])


def _describe_brightness(brightness: Array, inside: Mask, among: Mask) -> str:
    if inside[among].all():
        return ""
    gaps = brightness[inside].mean(axis=0) - brightness[among & ~inside].mean(axis=0)
    gaps /= brightness[among].std(axis=0) + 5  # of 255, so that a nearly blank corner does not win
    place = np.abs(gaps).argmax()
    gap = gaps[place]
    if abs(gap) < 0.4:
        return ""
    is_even = (gaps / gap > 0.6).all()
    return f"{'brighter' if gap > 0 else 'darker'} {'all over' if is_even else f'at the {_PLACES[place]}'}"
