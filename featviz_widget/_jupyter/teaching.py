"""The members of a view that lead from no labels to a classifier."""

from typing import Any

from .._analysis.ranking import Ranking
from .._arrays import Positions
from .._session.edits import rename_class
from .._session.examples import parse_example
from .._session.session import Session
from .._session.teaching import AUDIT_ROWS, audit, train_classifier, unanswered_audit, with_classifier


class Teaching:
    _session: Session

    def similar(self, example: Any = None, k: int = 20, *, rows: Any = None, within: Any = None) -> Ranking:
        """The rows most like an example, nearest first. Nothing is added to the view.

        Parameters
        ----------
        example : a text, a picture, a row or a vector, optional
            It goes through the view's model or its `encoder`, unless it is an embedding already.
        k : int, default 20
            How many to list.
        rows : positions, a mask, a group's name or an expression, optional
            In place of an example, the mean of these rows. With neither, that of the selection.
        within : positions, a mask, a group's name or an expression, optional
            Only these rows are ranked.

        Returns
        -------
        Ranking
        """
        with self._session.lock:
            return self._session.analyse("similar", within, k=k, **parse_example(self._session.state, example, rows))

    def suggest(self, k: int = 20, *, within: Any = None) -> Ranking:
        """The unlabelled training rows whose labels would teach most. It works from no labels at all.

        Parameters
        ----------
        k : int, default 20
            How many to list. They are chosen to differ from each other.
        within : positions, a mask, a group's name or an expression, optional
            Only these rows.

        Returns
        -------
        Ranking
            With the `likelier` label of each, or None where there is no guess yet.
        """
        return self._session.analyse("suggest", within, k=k)

    def teach(self) -> Any:
        """Fit a linear head to the labels so far, spread to their neighbours, and show it as a new epoch.

        Held-out rows take no part. A view of a model refuses.

        Returns
        -------
        sklearn.linear_model.LogisticRegression
            A classifier of embeddings, which needs only scikit-learn.
        """
        with self._session.lock:
            classifier = train_classifier(self._session.state)
            self._session.apply(with_classifier, classifier)
        return classifier

    def audit(self, k: int = AUDIT_ROWS) -> Positions:
        """Hold out unlabelled rows, drawn at random. Once you label them, `report` scores the taught head on them.

        Parameters
        ----------
        k : int, default 50
            How many more to draw.

        Returns
        -------
        array of int
            The positions of the audit's rows that have no label yet.
        """
        state = self._session.apply(audit, k).after
        return state.numbering.to_caller_rows(unanswered_audit(state))

    def rename_class(self, old: Any, new: Any) -> None:
        """Give a class another name, as one step to undo. With the name of another class, the two are merged.

        Parameters
        ----------
        old, new : a class's label or name
        """
        self._session.apply(rename_class, old, new)
