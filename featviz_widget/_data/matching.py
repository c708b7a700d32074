"""Matching the caller's labels to the model's outputs."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np

from .._arrays import Array, Mask, counted, listed
from .._errors import InputError
from .labels import NO_LABEL, RawLabels
from .tasks import Classes, Targets


def match_targets(given: RawLabels | None, count: int) -> Targets:
    if given is None:
        return Targets(np.full(count, np.nan), "value")
    if given.values.dtype.kind not in "biuf":
        raise InputError(f"The model is a regressor, but y holds {listed(given.values, 3)} instead of numbers.")
    if given.values.ndim > 1:
        raise InputError(f"The model predicts one value, but y has {given.values.shape[1]} columns.")
    return Targets(np.where(given.missing, np.nan, given.values.astype(np.float64)), given.name or "target")


def match_classes(
    given: RawLabels | None, predicted: Array, class_count: int, own: Array | None, class_names: Any
) -> tuple[Classes, list[str], list[str]]:
    """Match labels to the model's `own` classes or to its outputs. Also returns warnings and remarks."""
    names = listed_names(class_names, class_count)
    codes = np.full(len(predicted), -1, np.int32)
    classes = np.arange(class_count) if own is None else own
    warnings: list[str] = []
    remarks: list[str] = []
    if names and own is not None and set(names) == set(own.tolist()):
        names = None  # the labels themselves, in whatever order
    if given is not None and given.values.ndim == 2:
        codes = _from_one_hot(given, class_count)
        columns = None if given.table.frame is None else [_spell(name) for name in given.table.frame.columns]
        order = columns and _named_order(columns, [_spell(label) for label in (names or classes.tolist())])
        if order:
            codes = np.array([*order, -1], np.int32)[codes]
        elif own is None:
            names = names or columns
    elif given is not None and not given.missing.all():
        distinct, inverse = _distinct(given.values[~given.missing])
        hint = ""
        if own is None:
            marked = _markers(distinct, class_count) & ~np.isin(distinct, _numbers_in(class_names))
            if np.array_equal(distinct, classes - 1) and marked.any():
                marked &= not _counts_from_minus_one(inverse, predicted[~given.missing], class_count)
                hint = f" If -1 is a class, pass class_names={(classes - 1).tolist()}."
            categories = given.categories and [each for each in given.categories if each not in distinct[marked]]
            classes, assumed = _infer_classes(distinct[~marked], categories, names, class_count)
            if assumed:
                rule = "the order of their categories" if given.categories else "sorted order"
                remark = f"Labels are matched to the model's outputs in {rule}: {listed(classes)}."
                if (np.sort(classes) == classes).all():
                    remarks.append(remark)
                else:  # category codes follow one order, and scikit-learn's encoders the other
                    warnings.append(f"{remark} scikit-learn would sort them. Pass class_names in the outputs' order.")
        spellings = classes.tolist()
        if names and set(spellings).isdisjoint(distinct.tolist()):
            spellings = names
        lookup = {value: code for code, value in enumerate(spellings)}
        matched = np.array([lookup.get(value, -1) for value in distinct.tolist()], np.int32)
        codes[~given.missing] = matched[inverse]
        codes = among_namesakes(codes, predicted, spellings)
        if (matched < 0).all():
            raise InputError(
                f"The model knows none of the labels in y: it predicts {listed(classes)}, and y holds "
                f"{listed(distinct)}. Pass the labels that it was trained on."
            )
        if (matched < 0).any():
            warnings.append(
                f"y has labels that the model does not know ({listed(distinct[matched < 0])}; it knows "
                f"{listed(classes)}) in {counted(int((matched[inverse] < 0).sum()), 'row')}, drawn as unlabelled."
                + hint
            )
    if isinstance(class_names, Mapping):
        if strange := [key for key in class_names if key not in classes.tolist()]:
            raise InputError(f"class_names has the keys {listed(strange)}, but the classes are {listed(classes)}.")
        names = [class_names.get(value, _spell(value)) for value in classes.tolist()]
    return Classes(classes, tuple(map(_spell, names or classes.tolist())), codes), warnings, remarks


def among_namesakes(codes: Array, predicted: Array, spellings: list[Any]) -> Array:
    """A label that two outputs share, as ImageNet's "crane", stands for whichever of them the row is given."""
    last = {value: code for code, value in enumerate(spellings)}
    if len(last) == len(spellings):
        return codes
    predicted = np.nan_to_num(predicted, nan=-1).astype(codes.dtype)
    namesake = np.array([*(last[value] for value in spellings), -1])
    return np.where((codes >= 0) & (namesake[predicted] == codes), predicted, codes)


def own_classes(given: RawLabels | None, task: str | None) -> Array | None:
    """The classes in y, where there is no model to say; None if it holds values, as fractions or many numbers are."""
    if given is None or given.missing.all():
        return np.zeros(0, np.int64)
    if given.values.ndim > 1:
        return np.arange(given.values.shape[1])
    distinct = np.unique(given.values[~given.missing])
    if distinct.dtype.kind in "iuf" and not given.categories and task != "classification":
        is_value = distinct.dtype.kind == "f" and (
            (distinct % 1).any() or len(distinct) > max(20, len(given.values) / 4)
        )
        if is_value or task == "regression":
            return None
    marked = _markers(distinct, len(distinct))
    return distinct if marked.all() else distinct[~marked]


def _markers(distinct: Array, class_count: int) -> Mask:
    """Which of the sorted labels stand for "no label". Taken for a class, one would shift all the others."""
    if distinct.dtype.kind not in "iuf":
        return np.zeros(len(distinct), bool)
    marked = np.isin(distinct, NO_LABEL)
    rest = distinct[~marked]
    if (rest < 0).any() or (class_count == 2 and np.isin(rest, 1).all()):  # -1 is one of some signed labels
        marked &= distinct != -1
    if class_count > 2 and (rest[rest != 255] < class_count).all():  # the marker of labels held as bytes
        marked |= (distinct == 255) & (class_count < 256)
    return marked


def _numbers_in(class_names: Any) -> list[Any]:
    return [name for name in (() if class_names is None else class_names) if isinstance(name, Real)]


def _counts_from_minus_one(places: Array, predicted: Array, class_count: int) -> bool:
    """Whether the model clearly predicts the labels -1, 0, 1 and so on in that order, one for each output."""
    unshifted = np.mean((predicted == places - 1)[places > 0])
    return bool(np.mean(predicted == places) > max(unshifted, (1 + 1 / class_count) / 2))


def _distinct(values: Array) -> tuple[Array, Array]:
    """The sorted distinct values, and each value's place among them. Class numbers need no sorting."""
    if values.dtype.kind not in "biu" or values.min() < 0 or values.max() > 1 << 16:
        return np.unique(values, return_inverse=True)
    numbers = values.astype(np.intp, copy=False)
    present = np.bincount(numbers) > 0
    return np.flatnonzero(present).astype(values.dtype), (present.cumsum() - 1)[numbers]


def listed_names(class_names: Any, class_count: int) -> list[Any] | None:
    if class_names is None or isinstance(class_names, Mapping):
        return None
    names = [class_names] if isinstance(class_names, str) else list(class_names)
    if len(names) != class_count:
        raise InputError(f"class_names has {counted(len(names), 'name')}, but the model has {class_count} classes.")
    return names


def _spell(value: Any) -> str:
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _named_order(columns: list[str], labels: list[str]) -> list[int] | None:
    """The class of each one-hot column, if they are named for the labels, perhaps after a common prefix."""
    for prefix in ("", *(columns[0][: end + 1] for end, letter in enumerate(columns[0]) if letter == "_")):
        bare = [column.removeprefix(prefix) for column in columns]
        if sorted(bare) == sorted(labels):
            return [labels.index(name) for name in bare]
    return None


def _from_one_hot(given: RawLabels, class_count: int) -> Array:
    if given.values.shape[1] != class_count:
        raise InputError(f"y has {given.values.shape[1]} columns, but the model has {class_count} classes.")
    values = np.where(given.missing[:, None], 0, given.values).astype(np.float64)
    totals = values.sum(axis=1)
    if (odd := np.flatnonzero((np.abs(totals - 1) > 0.01) & (totals != 0))).size:
        raise InputError(f"y has a column for each class, but is not one-hot in the rows {listed(odd)}.")
    return np.where(totals == 0, -1, values.argmax(axis=1)).astype(np.int32)


def _infer_classes(
    distinct: Array, categories: list[Any] | None, names: list[Any] | None, class_count: int
) -> tuple[Array, bool]:
    """The label of each output of a model that only numbers them, and whether that order is an assumption."""
    numbers = np.arange(class_count)
    numeric = distinct.dtype.kind in "biuf"
    if numeric and (distinct != np.round(distinct.astype(float))).any():
        raise InputError(
            f"The model is a classifier, but y holds fractions ({listed(distinct, 3)}). "
            "Pass class labels, or task='regression'."
        )
    if distinct.dtype == bool and class_count == 2:
        return np.array([False, True]), False
    if numeric and (np.isin(distinct, numbers).all() or np.isin(numbers, distinct).all()):
        return numbers, False
    if numeric and class_count == 2 and np.isin(distinct, [-1, 1]).all():
        return np.array([-1, 1]), False
    if names and not set(names).isdisjoint(distinct.tolist()):
        return np.array(names), False
    if categories and len(categories) == class_count:
        return np.array(categories), True
    if len(distinct) == class_count:
        return distinct, True
    raise InputError(
        f"The model has {class_count} classes, but y holds {counted(len(distinct), 'distinct label')} "
        f"({listed(distinct)}), so which output means which is unknown. Number the labels from 0, or pass "
        "class_names with the label of each output, in order."
    )
