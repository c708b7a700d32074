"""What a result is about. An analysis names its rows; the rest of its scope is known only to the state."""

from dataclasses import replace
from typing import TypeVar

from .._analysis.analysis import Reads
from .._analysis.tabular import Tabular
from .._data.dataset import Dataset
from .._models.attribution import Attribution
from .state import State

_Result = TypeVar("_Result", bound=Tabular | Attribution)
_SCORES = Reads.PREDICTIONS | Reads.LABELS | Reads.DROPS


def scoped(
    state: State, result: _Result, choice: str = "", *, epoch: int | None = None, reads: Reads = _SCORES
) -> _Result:
    """The result with its full scope: how its rows were chosen, and each setting that it `reads` and that could differ.

    `epoch` is by default the newest.
    """
    timeline, numbering, parts = state.timeline, state.numbering, [result.scope, choice]
    dataset = state.dataset
    if "held-out" in result.scope and (edited := _count_held_out_edits(dataset, reads)):
        parts.append(f"after edits to {edited:,} of the held-out rows")
    if numbering.sample is not None:
        parts.append(f"in a sample of {len(numbering.sample):,} of {numbering.total:,}")
    if len(state.datasets) > 1:
        parts.append(f"for the output {state.dataset.output!r}")
    if Reads.EPOCH in reads and len(timeline.epochs) > 1:
        parts.append(f"at {timeline.unit} {timeline.evaluated_at if epoch is None else epoch}")
    if Reads.LAYER in reads and (space := state.space):
        parts.append(f"in the layer {space.name!r}" if isinstance(space.choice, str) else f"in {space.name}")
    if Reads.THRESHOLD in reads and state.threshold is not None:
        parts.append(f"at a threshold of {state.threshold:.3g}")
    return replace(result, scope=", ".join(filter(None, parts)))


def _count_held_out_edits(dataset: Dataset, reads: Reads) -> int:
    is_edited = dataset.tampered if Reads.LABELS in reads else ~dataset.kept
    return int((dataset.held_out & is_edited).sum())
