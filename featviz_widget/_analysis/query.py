"""Choosing rows by an expression. It is parsed and walked, and never run: it can only compare columns."""

import ast
import operator
import re
from collections.abc import Callable, Mapping
from difflib import get_close_matches
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

from .._arrays import Mask, listed
from .._errors import InputError
from .words import has_word

_LONGEST = 5000  # characters
_TOKENS = re.compile(
    r"""(?P<text>"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')|[“‘](?P<curly>[^”’]*)[”’]|`(?P<name>(?:``|[^`])*)`"""
    r"""|(?P<held_out>\b[Hh]eld[ -]out\b)|(?P<sign>[&|~≥≤≠]|(?<![=!<>])=(?!=)|\b(?:AND|OR|NOT)\b)"""
)
_SIGNS = {"&": "and", "|": "or", "~": "not", "≥": ">=", "≤": "<=", "≠": "!=", "=": "=="}  # & and | bind as in pandas
_COMPARES = re.compile(r"[<>=≥≤≠`]")
_JOINS = re.compile(r"\b(?:and|or|not|in|is)\b")
_COMPARISONS = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: operator.eq,
}
_ARITHMETIC = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Mod: operator.mod,
}
_GRAMMAR = (
    "An expression can use ==, !=, <, <=, >, >=, in, is None, and, or, not, + - * / %, abs(column), "
    '"part" in column and "word" in words(column). Put a name that has spaces in `backticks`.'
)


def quoted(name: str) -> str:
    """A column's name as an expression writes it."""
    is_plain = name.isidentifier() and name.isascii() and isinstance(_parsed(name), ast.Name)
    return name if is_plain else "`" + name.replace("`", "``") + "`"


def _parsed(text: str) -> ast.expr | None:
    try:
        return ast.parse(text.strip(), mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


class Query:
    """An expression that selects rows.

    `columns` gives each column by name. `classes` turns a class's name or label into its label.

    A class by itself stands for the rows that have it as their label.
    """

    def __init__(
        self, expression: str, columns: Mapping[str, Callable[[], pd.Series]], classes: Mapping[Any, Any] | None = None
    ) -> None:
        if not isinstance(expression, str) or len(expression) > _LONGEST:
            raise InputError(f'The expression must be text of up to {_LONGEST:,} characters, such as "age > 60".')
        self._text, self._columns, self._classes = expression, columns, classes
        self._quoted: dict[str, str] = {}
        self._plain = _TOKENS.sub(self._as_python, expression)
        self._tree = _parsed(self._plain)

    def _as_python(self, piece: re.Match[str]) -> str:
        match piece.lastgroup:
            case "curly":
                return repr(piece["curly"])
            case "name":
                self._quoted[key := f"_quoted_{len(self._quoted)}"] = piece["name"].replace("``", "`")
                return key
            case "held_out":
                return "view.test"
            case "sign" if piece[0] not in self._columns:
                return f" {_SIGNS.get(piece[0], piece[0].lower())} "
        return piece[0]

    @property
    def is_meant(self) -> bool:
        """Whether it reads as an expression, perhaps a mistyped one, and not as words to look for."""
        if _COMPARES.search(self._text):
            return True
        if isinstance(self._tree, ast.Name | ast.Attribute):
            name = ast.unparse(self._tree)
            return name in self._columns and _is_flag(self._columns[name]())
        names_a_column = any(word in self._columns for word in re.findall(r"\w+", self._plain))
        return names_a_column and (self._tree is not None or bool(_JOINS.search(self._plain)))

    def mask(self) -> Mask:
        if self._tree is None:
            raise InputError(f"{self._text!r} is not an expression. {_GRAMMAR}")
        try:
            with np.errstate(all="ignore"):
                return self._test(self._tree)
        except (TypeError, RecursionError, ArithmeticError) as error:
            raise InputError(f"{self._text!r} compares things of different kinds: {error}.") from None

    def _test(self, node: ast.expr) -> Mask:
        match node:
            case ast.BoolOp(joint, parts):
                return reduce(operator.and_ if isinstance(joint, ast.And) else operator.or_, map(self._test, parts))
            case ast.UnaryOp(ast.Not(), part):
                return ~self._test(part)
            case ast.Compare(left, kinds, rights):
                return reduce(operator.and_, map(self._compared, [left, *rights], kinds, rights))
            case ast.Name(name):  # and no constant, or "age == 1 or 2" would take 2 for a class
                name = self._quoted.get(name, name)
                if self._classes and name in self._classes and name not in self._columns:
                    return _filled(self._columns["view.label"]() == self._classes[name])
        if not _is_flag(value := self._value(node)):
            raise InputError(f"{self._source_text(node)} is not true or false for each row. Compare it with something.")
        return _filled(value)

    def _compared(self, left: ast.expr, kind: ast.cmpop, right: ast.expr) -> Mask:
        opposite = {ast.NotEq: ast.Eq(), ast.NotIn: ast.In(), ast.IsNot: ast.Is()}.get(type(kind))
        if opposite:
            return ~self._compared(left, opposite, right)
        match kind, left, right:
            case ast.In(), ast.Constant(str(word)), ast.Call(ast.Name("words"), [column], []):
                return has_word(self._column(column).tolist(), word)
            case ast.In(), ast.Constant(str(part)), ast.Name():
                return has_text(self._column(right), re.escape(part))
            case ast.In(), _, ast.List(items) | ast.Tuple(items) | ast.Set(items):
                nothing = np.zeros(len(self._column(left)), bool)
                return reduce(operator.or_, (self._compared(left, ast.Eq(), item) for item in items), nothing)
            case ast.Is() | ast.Eq(), _, ast.Constant(None):
                return self._column(left).isna().to_numpy()
        if type(kind) not in _COMPARISONS:
            raise InputError(f"{self._text!r} uses an operator in a way that is not known. {_GRAMMAR}")
        first, second = self._operand(left, right), self._operand(right, left)
        if not isinstance(first, pd.Series) and not isinstance(second, pd.Series):
            raise InputError(f"{self._text!r} has a comparison that names no column.")
        for column, other, node in ((first, second, left), (second, first, right)):
            if isinstance(other, str) and isinstance(column, pd.Series) and pd.api.types.is_numeric_dtype(column):
                raise InputError(f"{self._source_text(node)} holds numbers, but is compared with the text {other!r}.")
        return _filled(_COMPARISONS[type(kind)](first, second))

    def _operand(self, node: ast.expr, other: ast.expr) -> Any:
        value = self._value(node)
        named = self._columns.get(ast.unparse(other))
        is_class = named is not None and named in (
            self._columns.get("view.label"),
            self._columns.get("view.prediction"),
        )
        if not (self._classes and is_class) or isinstance(value, pd.Series):
            return value
        if value not in self._classes:
            raise InputError(f"The model has no class {value!r}. Its classes are {listed(list(self._classes), 12)}.")
        return self._classes[value]

    def _column(self, node: ast.expr) -> pd.Series:
        if not isinstance(value := self._value(node), pd.Series):
            raise InputError(f"{self._source_text(node)} must be a column here. {_GRAMMAR}")
        return value

    def _value(self, node: ast.expr) -> Any:
        match node:
            case ast.Constant(str() | int() | float() as value):
                return value
            case ast.Name() | ast.Attribute(ast.Name("view")):
                name = self._quoted.get(spelled := ast.unparse(node), spelled)
                if name not in self._columns:
                    raise InputError(self._no_such_column(name))
                return comparable(self._columns[name]())
            case ast.UnaryOp(ast.USub(), part):
                return -self._number(part)
            case ast.BinOp(left, kind, right) if type(kind) in _ARITHMETIC:
                return _ARITHMETIC[type(kind)](self._number(left), self._number(right))
            case ast.Call(ast.Name("abs"), [part], []):
                return abs(self._number(part))
            case ast.Call(ast.Attribute(part, "isna" | "isnull" | "notna" | "notnull" as test), [], []):
                return self._column(part).isna() == test.startswith("is")
        raise InputError(f"{self._source_text(node)} is not known. {_GRAMMAR}")

    def _no_such_column(self, name: str) -> str:
        known = [each for each in self._columns if not each.startswith("view.")]
        by_lower_case = {each.lower(): each for each in known}
        if close := get_close_matches(name.lower(), by_lower_case, 1, cutoff=0.75):
            return f"There is no column {name!r}. Did you mean {quoted(by_lower_case[close[0]])}?"
        return f"There is no column {name!r}. Put text in quotes. The columns are {listed(known, 20)}."

    def _number(self, node: ast.expr) -> Any:
        value = self._value(node)
        if isinstance(value, str) or (isinstance(value, pd.Series) and not pd.api.types.is_numeric_dtype(value)):
            raise InputError(f"{self._source_text(node)} is not a number, so it cannot be in a sum.")
        return value.astype(float) if isinstance(value, pd.Series) else value

    def _source_text(self, node: ast.expr) -> str:
        return repr(re.sub(r"_quoted_\d+", lambda key: self._quoted.get(key[0], key[0]), ast.unparse(node)))


def comparable(column: pd.Series) -> pd.Series:
    """A column whose cells an expression can write: an interval or a time of day as text, and a decimal as a float."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        if column.cat.ordered:
            return column.cat.rename_categories(str) if is_cut(column) else column
        column = column.astype(object).infer_objects()
    match pd.api.types.infer_dtype(column):
        case "interval" | "time":
            return column.astype(object).map(str, na_action="ignore")
        case "decimal":
            return column.astype(float)
        case "date" if column.dtype == object:
            return pd.to_datetime(column, errors="coerce")
    return column


def is_cut(column: pd.Series) -> bool:
    """Whether it holds intervals in order, as `pandas.cut` gives them."""
    dtype = column.dtype
    return isinstance(dtype, pd.CategoricalDtype) and dtype.ordered and isinstance(dtype.categories, pd.IntervalIndex)


def has_text(column: pd.Series, pattern: str) -> Mask:
    """Which cells match a regular expression, in any case of letters."""
    search = re.compile(pattern, re.IGNORECASE).search
    return np.fromiter((isinstance(cell, str) and bool(search(cell)) for cell in column.tolist()), bool, len(column))


def _is_flag(value: Any) -> bool:
    return isinstance(value, pd.Series) and pd.api.types.infer_dtype(value) == "boolean"


def _filled(flags: pd.Series) -> Mask:
    return flags.to_numpy(bool, na_value=False)
