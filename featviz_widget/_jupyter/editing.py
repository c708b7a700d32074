"""The members of a view that edit its labels, and give the result back."""

from typing import Any

import pandas as pd

from .._arrays import Array, Positions
from .._data.edited_y import edited_y
from .._data.edits_table import read_edits
from .._data.tagged_sentences import nested
from .._files import PathLike
from .._protocol.connection import Connection
from .._session.applying import apply_edits
from .._session.edits import confirm, confirmed_rows, drop, edit_table, redo, relabel, undo
from .._session.questions import (
    everything,
)
from .._session.session import Session


class Editing:
    _session: Session
    _connection: Connection

    def relabel(self, to: Any, rows: Any = None, *, new: bool = False) -> None:
        """Give rows other labels. Your own y is never changed; read `labels`.

        Parameters
        ----------
        to : a label, or one for each of the rows
            A class's label or name, a regression's target, or None for no label.
        rows : positions, a mask, a group's name or an expression, optional
            By default, the selection.
        new : bool, default False
            Make any class that the model lacks. Its rows then count as wrong. A view with no model always makes it.
        """
        self._session.apply(relabel, to, rows, new)

    def drop(self, rows: Any = None) -> None:
        """Leave rows out of the plot, the scores, the analyses and `kept`. Positions do not shift.

        Parameters
        ----------
        rows : positions, a mask, a group's name or an expression, optional
            By default, the selection.
        """
        self._session.apply(drop, rows)

    def confirm(self, rows: Any = None) -> None:
        """Say that some rows' labels are right, as Keep does in a review. `label_issues` then lists them no more.

        Parameters
        ----------
        rows : positions, a mask, a group's name or an expression, optional
            By default, the selection.
        """
        self._session.apply(confirm, rows)

    @property
    def confirmed(self) -> Positions:
        """The positions of the rows whose label was kept in a review, or by `confirm`."""
        return confirmed_rows(self._session.state)

    def undo(self) -> None:
        """Take back the last edit, if there is one, whether it was made here or in the page."""
        self._session.apply(undo)

    def redo(self) -> None:
        """Make again the last edit that was taken back, if there is one."""
        self._session.apply(redo)

    @property
    def labels(self) -> Any:
        """The labels as edited, in the kind of container that y came in. A tagger's have a list for each sentence."""
        state = self._session.state
        labels, count = edited_y(state.datasets, state.output), state.dataset.sentence_count
        return nested(labels, state.dataset.sentences, count) if count else labels

    @property
    def kept(self) -> Array:
        """A mask of the rows that are not dropped, as in `model.fit(X[view.kept], view.labels[view.kept])`."""
        return self._session.state.numbering.to_caller_values(self._session.state.dataset.kept, True)

    @property
    def edits(self) -> pd.DataFrame:
        """A line for each row that is relabelled or dropped, under X's index: `row`, `was`, `now` and `dropped`."""
        return edit_table(self._session.state)

    def apply_edits(self, edits: pd.DataFrame | PathLike, *, new: bool = False) -> None:
        """Make edits that were made elsewhere, as one step to undo. If any line is refused, nothing changes.

        Parameters
        ----------
        edits : data frame, or path
            A frame like `edits`, or the CSV file from the page's Save edits, also as a spreadsheet saves it again.
            Edits of other data are refused.
        new : bool, default False
            Make any class that the model lacks, as in `relabel`.
        """
        self._session.apply(apply_edits, read_edits(edits), new)

    def restore(self) -> int:
        """Bring back the edits, the review and the groups that the last view of the same data left in its journal.

        What this view has decided for itself stays. `undo` takes the edits back.

        Returns
        -------
        int
            How many rows that changed; 0 if there is nothing to restore.
        """
        return self._connection.restore()

    def to_frame(self) -> pd.DataFrame:
        """Everything in one table.

        Returns
        -------
        pandas.DataFrame
            A line for each row, under X's index: its own columns or text, "label", "prediction", "error",
            "confidence", "test", a "probability:name" for each class, its edits, its coordinates, a "group:name" for
            each group, and the scores so far.
            `attrs["out_of_date"]` names any of those scores that predate an edit, added rows or an epoch.
        """
        return everything(self._session.state)
