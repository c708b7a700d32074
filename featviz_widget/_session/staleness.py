"""Whether a finding is still current, judged by comparing what its analysis read with what the view holds now.

Values are compared, and not counts of changes, so undoing an edit makes a finding current again.
"""

from collections.abc import Callable
from dataclasses import dataclass
from hashlib import sha256
from typing import Any

import numpy as np

from .._analysis import ANALYSES
from .._analysis.analysis import Reads
from .._arrays import Mask
from .._data.judging import teaching_labels
from .._data.tasks import Labels
from .state import State

_ALWAYS = Reads(0)


@dataclass(frozen=True)
class _Input:
    """One thing that an analysis may read."""

    read_by: Reads
    value: Callable[[State], str | float | None]  # small, and equal after saving and loading
    caveat: str  # follows a result's title once the value has changed. It may name the `unit`, and what the value `was`


def digest(*parts: Any) -> str:
    """A short text that stands for some arrays of numbers and plain values."""
    hashed = sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            hashed.update(f"{part.dtype}{part.shape}".encode())
            hashed.update(np.ascontiguousarray(part).data)
        else:
            hashed.update(f"{part!r},".encode())
    return hashed.hexdigest()[:32]


def _digest_labels(labels: Labels) -> str:
    return digest(labels.cells, *map(str, labels.names))


def _digest_training_classes(state: State) -> str | None:
    is_classification = state.dataset.labels.task == "classification"
    return _digest_labels(teaching_labels(state.dataset)) if is_classification else None


def _digest_mask(mask: Mask | None) -> str | None:
    return digest(np.packbits(mask)) if mask is not None and mask.any() else None


_EDITED = "before the edits"
# The count of rows is compared before any array is read, since `add` must not take longer as the rows grow.
_INPUTS = {
    "output": _Input(_ALWAYS, lambda state: state.output, "for another output"),
    "layer": _Input(Reads.LAYER, lambda state: state.space_name, "in another layer"),
    "epoch": _Input(Reads.EPOCH, lambda state: state.timeline.epochs[-1].number, "at {unit} {was}"),
    "rows": _Input(_ALWAYS, lambda state: state.dataset.count, "before rows were added"),
    "threshold": _Input(Reads.THRESHOLD, lambda state: state.threshold, "at another threshold"),
    "labels": _Input(Reads.LABELS, lambda state: _digest_labels(state.dataset.labels), _EDITED),
    "training_classes": _Input(Reads.TRAINING_CLASSES, _digest_training_classes, _EDITED),
    "drops": _Input(Reads.DROPS, lambda state: _digest_mask(state.dataset.dropped), _EDITED),
    "confirmations": _Input(Reads.CONFIRMATIONS, lambda state: _digest_mask(state.dataset.confirmed), _EDITED),
    "audited": _Input(_ALWAYS, lambda state: _digest_mask(state.dataset.audited), "before the audit"),
    "undrawn": _Input(_ALWAYS, lambda state: _digest_mask(~state.embedded.drawn), "when other rows were drawn"),
}


def inputs_of(state: State, key: str) -> dict[str, Any]:
    """The present value of each thing that an analysis reads."""
    return {name: each.value(state) for name, each in _INPUTS.items() if each.read_by in ANALYSES[key].reads}


def caveat(state: State, key: str) -> str:
    """Why a finding is out of date, such as "at epoch 3". It is empty for a finding that is current."""
    inputs = state.findings[key].inputs
    for name, each in _INPUTS.items():
        if name in inputs and inputs[name] != each.value(state):
            return each.caveat.format(unit=state.timeline.unit, was=inputs[name])
    return ""


def is_current(state: State, key: str) -> bool:
    return key in state.findings and not caveat(state, key)


def applies(state: State, key: str) -> bool:
    """Whether there is a finding, current or not, for the output and the layer that are shown."""
    if key not in state.findings:
        return False
    inputs = state.findings[key].inputs
    return all(inputs[name] == _INPUTS[name].value(state) for name in ("output", "layer") if name in inputs)
