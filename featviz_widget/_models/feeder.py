"""A model with its family and its transform: all that is needed to run it on rows, now or later."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice
from typing import Any

from .._data.parsed import ParsedX
from .._data.sources import parse_source
from .._data.streams import Signature
from .._data.table import Table
from .failures import Result, first_accepted
from .family import Family, Problem


@dataclass
class Feeder:
    model: Any
    family: Family
    transform: Any
    problem: Problem | None = None  # as `explore` posed it, for a model that takes this one's place
    _way: int | None = None  # which of the family's feedings the model took

    def parse(self, X: Any, y: Any, has_display: bool) -> ParsedX:
        signature = self.family.signature if self.transform is None else Signature(1)  # a transform takes one row
        return parse_source(X, y, signature, has_display, self.family.columns)

    def run(self, table: Table, evaluate: Callable[[Table], Result]) -> Result:
        tried: list[Table] = []

        def attempt(fed: Table) -> Result:
            tried.append(fed)
            return evaluate(fed)

        result = first_accepted(self.model, self.family, table, self.family.feedings(table, self.transform), attempt)
        self._way = len(tried) - 1 if self._way is None else self._way
        return result

    def fed(self, table: Table) -> Table:
        """In the way that the model took the first rows, with which these begin."""
        return next(islice(self.family.feedings(table, self.transform), self._way, None))
