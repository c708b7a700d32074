"""What the user decided about rows: each edit, so that it can be undone, and the review that is under way."""

import secrets
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from .._arrays import Array, Mask, Positions

Purpose: TypeAlias = Literal["check", "teach", "audit"]
"""What a review is for: to check labels, to give those that a head learns from, or those that it is scored on."""


def new_id() -> str:
    return secrets.token_hex(6)


class Decisions(NamedTuple):
    """All that an edit can change, for some rows."""

    values: Array  # class codes, or targets
    dropped: Mask
    confirmed: Mask

    def differ(self, other: "Decisions") -> Mask:
        """For each row, whether the two decide it differently."""
        has_other_value = (self.values != other.values) & ~(np.isnan(self.values) & np.isnan(other.values))
        return has_other_value | (self.dropped != other.dropped) | (self.confirmed != other.confirmed)


class Renaming(NamedTuple):
    code: int
    was: Any  # the class's label
    now: Any


@dataclass(frozen=True, eq=False)
class Edit:
    output: int
    rows: Positions
    was: Decisions
    now: Decisions
    id: str = field(default_factory=new_id)  # by which a page that has waited says which edit it means
    review: str | None = None  # the id of the review that it was made in
    place: int = 0  # of its row in that review
    renaming: Renaming | None = None  # such an edit has no rows

    @property
    def name(self) -> str:
        if self.renaming:
            return "renaming"
        if self.review:
            return "decision"
        if not np.array_equal(self.was.dropped, self.now.dropped):
            if not np.array_equal(self.was.values, self.now.values, equal_nan=True):
                return "edits"
            return "drop" if self.now.dropped.any() else "restore"
        return "relabel" if np.array_equal(self.was.confirmed, self.now.confirmed) else "decision"


@dataclass(frozen=True, eq=False)
class Review:
    """Rows to go through one at a time."""

    id: str
    output: int
    rows: Positions  # in the order of the review
    labels: Array  # their class codes or targets when it began, which Keep goes back to
    proposals: Array | None  # likewise; without them, the prediction is proposed
    doubted: int  # how many of the first rows look wrong
    place: int = 0
    purpose: Purpose = "check"
