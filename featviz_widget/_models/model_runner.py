"""A model with its family and its transform: all that is needed to run it on rows, now or later."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice
from typing import Any

from .._data.parsed import ParsedX
from .._data.table import Table
from .failures import Result, first_accepted
from .family import Family, ModelArguments


@dataclass
class ModelRunner:
    model: Any
    family: Family
    transform: Any
    arguments: ModelArguments | None = None  # as `explore` posed it, for a model that takes this one's place
    _accepted_input: int | None = None  # which of the family's candidate inputs the model took

    def parse(self, X: Any, y: Any, has_display: bool) -> ParsedX:
        return self.family.parse(X, y, has_display, self.transform)

    def run(self, table: Table, evaluate: Callable[[Table], Result]) -> Result:
        tried: list[Table] = []

        def attempt(preprocessed: Table) -> Result:
            tried.append(preprocessed)
            return evaluate(preprocessed)

        result = first_accepted(
            self.model, self.family, table, self.family.candidate_inputs(table, self.transform), attempt
        )
        self._accepted_input = len(tried) - 1 if self._accepted_input is None else self._accepted_input
        return result

    def preprocessed(self, table: Table) -> Table:
        """The model's input for a table that begins with the first rows, preprocessed as those were."""
        return next(islice(self.family.candidate_inputs(table, self.transform), self._accepted_input, None))
