"""What an analysis declares about itself."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from enum import Flag, auto
from functools import cached_property
from typing import Any, get_type_hints

from .result import Result


class Reads(Flag):
    """What an analysis depends on besides the rows themselves. Its result is out of date once any of that changes."""

    LAYER = auto()
    EPOCH = auto()
    THRESHOLD = auto()
    LABELS = auto()
    TRAINING_CLASSES = auto()  # the labels of the training rows alone, and not a regression's targets
    DROPS = auto()
    CONFIRMATIONS = auto()

    FEATURES = LAYER | EPOCH
    PREDICTIONS = THRESHOLD | EPOCH
    EVERYTHING = FEATURES | PREDICTIONS | LABELS | DROPS | CONFIRMATIONS


@dataclass(frozen=True)
class Analysis:
    """An entry of `ANALYSES`."""

    title: str  # of the colouring by its result
    run: Callable[..., Result]  # takes a model's output, the dataset, `within` and other options by name
    reads: Reads = Reads.EVERYTHING
    is_offered: bool = True  # as a colouring, before it has been run
    is_stored_whole: bool = True  # if not, a result from a run file is only shown, and asking again runs it

    def __post_init__(self) -> None:
        kind = self.result_type
        if not (isinstance(kind, type) and issubclass(kind, Result)):
            raise TypeError(f"{self.run.__name__} must be annotated to return a subclass of Result.")

    @cached_property
    def result_type(self) -> Any:
        return get_type_hints(self.run).get("return")

    @cached_property
    def defaults(self) -> dict[str, Any]:
        """Each option's default, or `inspect.Parameter.empty`."""
        _model_output, _dataset, *options = inspect.signature(self.run).parameters.values()
        return {option.name: option.default for option in options}

    @property
    def required_options(self) -> list[str]:
        """The options with no default. If there are any, choosing its colouring is not enough to run it."""
        return [name for name, default in self.defaults.items() if default is inspect.Parameter.empty]

    @property
    def has_row_values(self) -> bool:
        """Whether its result can colour the rows, and has a column in the view's table."""
        return self.result_type._has_row_values()

    @property
    def reads_features(self) -> bool:
        return Reads.FEATURES in self.reads
