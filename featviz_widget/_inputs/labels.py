"""The caller's y: reading it, and matching it to the model's outputs."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

import narwhals.stable.v2 as nw
import numpy as np

from .._arrays import Array, Mask, counted, listed
from .._storage.stored import Stored
from .rows import Rows, read_rows


@dataclass(frozen=True)
class Given:
    """y as the caller gave it, before the model says what it means."""

    rows: Rows
    values: Array  # (N,) or (N, K); arbitrary where missing
    missing: Mask
    name: str | None
    categories: list[Any] | None

    @property
    def likely_task(self) -> Literal["classification", "regression"] | None:
        known = self.values[~self.missing]
        if not known.size:
            return None
        if known.dtype.kind not in "iuf" or self.categories:
            return "classification"
        if (known != np.round(known)).any():
            return "regression"
        return "classification" if len(np.unique(known)) <= 2 else "regression"


@dataclass(frozen=True)
class Classes:
    """A classifier's classes, in the order of its outputs, and each row's class."""

    values: Array
    names: tuple[str, ...]
    codes: Array  # (N,) int32; -1 without a label that the model knows

    @property
    def known(self) -> Mask:
        return self.codes >= 0

    def decode(self, codes: Array) -> Array:
        """The labels with these codes, and None for -1."""
        if (codes >= 0).all():
            return self.values[codes]
        return np.array([*self.values.tolist(), None], object)[codes]


@dataclass(frozen=True)
class Targets:
    """A regressor's target for each row."""

    values: Array  # (N,) float64; NaN without one
    name: str

    @property
    def known(self) -> Mask:
        return ~np.isnan(self.values)


def read_labels(y: Any, count: int, name: str = "y") -> Given:
    """Read labels, or any other value for each row, from an array, a list, a series or a frame."""
    rows = read_rows(y, name)
    if rows.count != count:
        raise ValueError(f"X has {count:,} rows but {name} has {rows.count:,}. Pass one value for each row.")
    column = nw.from_native(rows.source, allow_series=True, pass_through=True)
    if isinstance(column, nw.DataFrame) and len(column.columns) == 1:
        column = column.get_column(column.columns[0])
    title, categories = None, None
    if isinstance(column, nw.Series):
        title, missing = str(column.name or "") or None, column.is_null().to_numpy().astype(bool)
        known = column.drop_nulls().to_numpy()
        if column.dtype == nw.Enum or (column.dtype == nw.Categorical and column.implementation.is_pandas_like()):
            categories = column.cat.get_categories().to_list()
    elif isinstance(column, nw.DataFrame):
        known, missing = rows.to_numpy(), np.zeros(count, bool)
    else:
        categories = list(y.categories) if hasattr(y, "categories") else None
        # As objects, or NumPy would spell a NaN among strings as the label "nan".
        cells = column.toarray() if hasattr(column, "toarray") else column
        cells = np.asarray(cells) if isinstance(cells, np.ndarray | Stored) else np.array(cells, object)
        cells = cells[:, 0] if cells.shape[1:] == (1,) else cells
        missing = np.zeros(count, bool)
        if cells.dtype == object and cells.ndim == 1:
            missing = np.array([_is_missing(cell) for cell in cells])
        known = cells[~missing]
    if known.dtype == object:
        if len({isinstance(cell, str) for cell in known.flat}) > 1:
            raise ValueError(f"{name} mixes text and numbers. Convert it to one or the other.")
        known = np.array(known.tolist())
    if known.ndim > 2:
        raise ValueError(f"{name} must have one value for each row, but has the shape {known.shape}.")
    values = np.zeros((count, *known.shape[1:]), known.dtype)
    values[~missing] = known
    if values.dtype.kind == "f":
        missing = missing | ~np.isfinite(values).reshape(count, -1).all(axis=1)
    return Given(rows, values, missing, title, categories)


def _is_missing(cell: Any) -> bool:
    differs = cell != cell  # pandas' NA answers with itself
    return cell is None or not isinstance(differs, bool | np.bool_) or bool(differs)


def match_targets(given: Given | None, count: int) -> Targets:
    if given is None:
        return Targets(np.full(count, np.nan), "value")
    if given.values.dtype.kind not in "biuf":
        raise ValueError(f"The model is a regressor, but y holds {listed(given.values, 3)} instead of numbers.")
    if given.values.ndim > 1:
        raise ValueError(f"The model predicts one value, but y has {given.values.shape[1]} columns.")
    return Targets(np.where(given.missing, np.nan, given.values.astype(np.float64)), given.name or "target")


def match_classes(
    given: Given | None, count: int, class_count: int, own: Array | None, class_names: Any
) -> tuple[Classes, list[str], list[str]]:
    """Match labels to the model's `own` classes or to its outputs. Also returns warnings and remarks."""
    names = listed_names(class_names, class_count)
    codes = np.full(count, -1, np.int32)
    classes = np.arange(class_count) if own is None else own
    warnings: list[str] = []
    remarks: list[str] = []
    if names and own is not None and set(names) == set(own.tolist()):
        names = None  # the labels themselves, in whatever order
    if given is not None and given.values.ndim == 2:
        codes = _from_one_hot(given, class_count)
        columns = None if given.rows.frame is None else [_spell(name) for name in given.rows.frame.columns]
        order = columns and _named_order(columns, [_spell(label) for label in (names or classes.tolist())])
        if order:
            codes = np.array([*order, -1], np.int32)[codes]
        elif own is None:
            names = names or columns
    elif given is not None and not given.missing.all():
        distinct, inverse = _distinct(given.values[~given.missing])
        if own is None:
            classes, assumed = _infer_classes(distinct, given.categories, names, class_count)
            if assumed:
                rule = "the order of their categories" if given.categories else "sorted order"
                remark = f"Labels are matched to the model's outputs in {rule}: {listed(classes)}."
                if (np.sort(classes) == classes).all():
                    remarks.append(remark)
                else:  # category codes follow one order, and scikit-learn's encoders the other
                    warnings.append(f"{remark} scikit-learn would sort them. Pass class_names in the outputs' order.")
        lookup = {value: code for code, value in enumerate(classes.tolist())}
        if names and lookup.keys().isdisjoint(distinct.tolist()):
            lookup = {name: code for code, name in enumerate(names)}
        matched = np.array([lookup.get(value, -1) for value in distinct.tolist()], np.int32)
        codes[~given.missing] = matched[inverse]
        if (matched < 0).all():
            raise ValueError(
                f"The model knows none of the labels in y: it predicts {listed(classes)}, and y holds "
                f"{listed(distinct)}. Pass the labels that it was trained on."
            )
        if (matched < 0).any():
            warnings.append(
                f"y has labels that the model does not know ({listed(distinct[matched < 0])}; it knows "
                f"{listed(classes)}) in {counted(int((matched[inverse] < 0).sum()), 'row')}, drawn as unlabelled."
            )
    if isinstance(class_names, Mapping):
        if strange := [key for key in class_names if key not in classes.tolist()]:
            raise ValueError(f"class_names has the keys {listed(strange)}, but the classes are {listed(classes)}.")
        names = [class_names.get(value, _spell(value)) for value in classes.tolist()]
    return Classes(classes, tuple(map(_spell, names or classes.tolist())), codes), warnings, remarks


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
        raise ValueError(f"class_names has {counted(len(names), 'name')}, but the model has {class_count} classes.")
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


def _from_one_hot(given: Given, class_count: int) -> Array:
    if given.values.shape[1] != class_count:
        raise ValueError(f"y has {given.values.shape[1]} columns, but the model has {class_count} classes.")
    values = np.where(given.missing[:, None], 0, given.values).astype(np.float64)
    totals = values.sum(axis=1)
    if (odd := np.flatnonzero((np.abs(totals - 1) > 0.01) & (totals != 0))).size:
        raise ValueError(f"y has a column for each class, but is not one-hot in the rows {listed(odd)}.")
    return np.where(totals == 0, -1, values.argmax(axis=1)).astype(np.int32)


def _infer_classes(
    distinct: Array, categories: list[Any] | None, names: list[Any] | None, class_count: int
) -> tuple[Array, bool]:
    """The label of each output of a model that only numbers them, and whether that order is an assumption."""
    numbers = np.arange(class_count)
    numeric = distinct.dtype.kind in "biuf"
    if numeric and (distinct != np.round(distinct.astype(float))).any():
        raise ValueError(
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
    raise ValueError(
        f"The model has {class_count} classes, but y holds {counted(len(distinct), 'distinct label')} "
        f"({listed(distinct)}), so which output means which is unknown. Number the labels from 0, or pass "
        "class_names with the label of each output, in order."
    )
