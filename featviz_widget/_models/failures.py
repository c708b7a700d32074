"""Saying, in place of a framework's error, what was passed, what was expected and what would work."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from .._data.pictures import Pictures
from .._data.previews import parse_previews
from .._data.table import Table
from .._errors import FeatvizError, InputError
from .family import Family

Result = TypeVar("Result")


def first_accepted(
    model: Any, family: Family, table: Table, candidates: Iterable[Table], run: Callable[[Table], Result]
) -> Result:
    """The result of `run` on the first of the candidate inputs that the model accepts."""
    errors = []
    for preprocessed in candidates:
        try:
            return run(preprocessed)
        except (FeatvizError, MemoryError, Warning):
            raise
        except Exception as error:
            errors.append(error)
    said = " ".join(str(errors[0]).split())[:400]
    raise InputError(
        f"{getattr(model, '__name__', type(model).__name__)} failed on X, which is {table.describe()}. It takes "
        f"{family.expects}. {_remedy(table, family)} It said: {type(errors[0]).__name__}: {said}"
    ) from errors[0]


def _remedy(table: Table, family: Family) -> str:
    if isinstance(table, Pictures):
        return "Call explore(model, X, y, transform=f), where f turns one PIL image into one input."
    if family.signature and parse_previews(table.shown).kind == "text":
        return "Call explore(model, X, y, transform=tokenizer)."
    return "Pass X as the model takes it, or call explore(model, X, y, transform=f), where f prepares one row."
