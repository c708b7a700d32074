"""One view's journal: it writes down each decision as it is made, and offers those that earlier views left."""

import secrets
import time
import zlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from ..._arrays import Positions, counted
from ..._data.fingerprint import added_digest, labels_digest
from ..._warn import warn
from ..edits import changed_rows, is_decided
from ..session import Change, Session
from ..state import State
from . import files
from .files import Entry
from .restoring import lacking_groups, lacking_rows, restore, rows_in_common
from .work import Work, read_work, write_classes, write_decisions, write_review, write_rows

_GROWTH_BYTES = 1 << 20  # that a file may gain beyond twice its first size, before it is written anew


@dataclass(frozen=True)
class Offer:
    """What restoring would bring."""

    rows: int
    groups: int
    time: float


@dataclass(frozen=True)
class _Earlier:
    name: str
    work: Work
    common: int  # see `rows_in_common`


class Journal:
    """Nothing is read or hashed until there is a decision to write, or someone asks what there is to restore."""

    def __init__(self, session: Session) -> None:
        self._session, self._folder = session, files.journal_folder()
        state = session.state
        self._count = state.dataset.first_added or state.dataset.count
        self._touched = [np.zeros(0, np.int64) for _ in state.datasets]  # by output, the rows edited in this view
        self._restored: dict[str, tuple[float, str | None]] = {}  # each journal's time, and the edit that it made
        self._written: Entry = {}  # the last value of each key that is written only when it changes
        self._most_bytes = 0  # of the file; 0 while it needs to be written anew
        self._earlier: list[_Earlier] = []
        self.offer: Offer | None = None
        self.problem: str | None = None  # why the decisions are not backed up
        self.is_unchecked = False  # whether there are journals of this many rows, which may be of these
        if self._folder:
            _prune_once(self._folder)
            self.is_unchecked = bool(files.journals(self._folder, f"{self._count}-"))
            session.listeners.append(self._follow)

    @cached_property
    def _prefix(self) -> str:
        state = self._session.state
        return f"{self._count}-{state.fingerprint.of(state.dataset)}-{labels_digest(state.datasets)}-"

    @cached_property
    def _name(self) -> str:
        return f"{self._prefix}{secrets.token_hex(6)}{files.SUFFIX}"

    # What earlier views left

    def check(self) -> None:
        """Look for the journals of this data, and set `offer`."""
        state, works = self._session.state, {}
        if self._folder and files.journals(self._folder, f"{self._count}-"):
            for path in files.journals(self._folder, self._prefix):
                with suppress(
                    AttributeError, LookupError, TypeError, ValueError, zlib.error
                ):  # one that is damaged is passed over
                    works[path.name] = read_work(files.read_entries(path))
            works.pop(self._name, None)
        included = [pair for work in works.values() for pair in work.includes.items()]
        self._earlier = [
            _Earlier(name, work, rows_in_common(state, work))
            for name, work in sorted(works.items(), key=lambda item: -item[1].time)
            if work.outputs and not any(other == name and when >= work.time for other, when in included)
        ]
        self.is_unchecked = False
        self._renew_offer(state)

    def dismiss(self) -> None:
        """Offer nothing more in this view. The files stay."""
        self._earlier, self.offer, self.is_unchecked = [], None, False

    def restore(self) -> int:
        """Apply the newest journal that has something which the view lacks. Returns how many rows that changed."""
        with self._session.lock:
            self.check()
            if not (earlier := self._renew_offer(self._session.state)) or not (offer := self.offer):
                return 0
            work, common = earlier.work, earlier.common
            waiting = np.unique(np.concatenate([output.rows[output.rows >= common] for output in work.outputs]))

            def command(state: State) -> State:
                after = restore(state, work, common, self._touched)
                if not len(waiting):
                    self._restored[earlier.name] = work.time, after.edits[-1].id if offer.rows else None
                return after

            self._session.apply(command)
        if len(waiting):
            warn(f"The edits of {counted(len(waiting), 'added row')} are left. Add the same rows, and restore again.")
        return offer.rows

    def _renew_offer(self, state: State) -> _Earlier | None:
        included = self._included(state)
        for earlier in self._earlier:
            work = earlier.work
            if included.get(earlier.name) != work.time:
                rows = lacking_rows(state, work, earlier.common, self._touched)
                groups = lacking_groups(state, work, earlier.common)
                if len(rows) or groups:
                    self.offer = Offer(len(rows), len(groups), work.time)
                    return earlier
        self.offer = None
        return None

    def _included(self, state: State) -> dict[str, float]:
        """The journals that were restored, unless that was undone."""
        standing = {None, *(edit.id for edit in state.edits)} if self._restored else set()
        return {name: when for name, (when, edit) in self._restored.items() if edit in standing}

    # Writing

    def _follow(self, change: Change) -> None:
        before, after = change.before, change.after
        if after.added is not before.added:  # no decision, but an earlier view may have had these rows too
            self.is_unchecked |= any(each.work.added for each in self._earlier)
            return
        has_new_review = (after.review and after.review.id) != (before.review and before.review.id)
        groups = _changed_groups(before, after)
        if after.datasets is before.datasets and after.review is before.review and not groups:
            return
        with self._session.lock:
            state = self._session.state
            rows = [changed_rows(*pair) for pair in zip(before.datasets, after.datasets, strict=True)]
            self._touched = [np.union1d(*pair) for pair in zip(self._touched, rows, strict=True)]
            if self._written or groups or any(map(len, rows)):
                self._write(state, rows, groups, has_new_review)
            self._renew_offer(state)

    def _write(self, state: State, rows: Sequence[Positions], groups: list[str], has_new_review: bool) -> None:
        """A failure costs the backup, and never the edit."""
        assert self._folder
        try:
            path = self._folder / self._name
            if path.exists() and path.stat().st_size < self._most_bytes:
                return files.append(path, self._entry(state, rows, groups, has_new_review))
            self._written = {}
            decided = [np.flatnonzero(is_decided(dataset, np.arange(dataset.count))) for dataset in state.datasets]
            rows = [np.union1d(*pair) for pair in zip(self._touched, decided, strict=True)]
            size = files.start(path, self._entry(state, rows, _own_groups(state), True))
            self._most_bytes, self.problem = 2 * size + _GROWTH_BYTES, None
        except Exception as error:  # of the disk, or of rows that cannot be read
            self._most_bytes, self.problem = 0, getattr(error, "strerror", None) or str(error)

    def _entry(self, state: State, rows: Sequence[Positions], groups: list[str], has_new_review: bool) -> Entry:
        dataset, held, review = state.dataset, state.view.groups, state.review
        entry: Entry = {"time": time.time(), "decisions": list(map(write_decisions, state.datasets, rows))}
        if groups:
            entry["groups"] = {name: write_rows(held[name]) if name in held else None for name in groups}
        if has_new_review:
            entry["review"] = review and write_review(review)
        if dataset.count != self._written.get("added", [self._count])[0]:
            entry["added"] = self._written["added"] = [dataset.count, added_digest(dataset, dataset.count)]
        if dataset.audited is not None and dataset.audited is not self._written.get("audited"):
            entry["audited"], self._written["audited"] = write_rows(np.flatnonzero(dataset.audited)), dataset.audited
        lasting = {
            "classes": list(map(write_classes, state.datasets)),
            "includes": self._included(state),
            "place": review.place if review else 0,
        }
        entry |= {key: value for key, value in lasting.items() if self._written.get(key) != value}
        self._written |= lasting
        return entry


def _own_groups(state: State) -> list[str]:
    """The names of the user's own groups. A diff keeps others up to date by itself."""
    kept = state.source.groups(state.model_output, state.dataset)
    return [name for name in state.view.groups if name not in kept]


def _changed_groups(before: State, after: State) -> list[str]:
    old, new = before.view.groups, after.view.groups
    if old is new:
        return []
    deleted = [name for name in old if name not in new]
    return deleted + [name for name in _own_groups(after) if new[name] is not old.get(name)]


@cache
def _prune_once(folder: Path) -> None:
    files.prune(folder)
