"""The members of a view that find rows: its analyses, in the full feature space, and its searches."""

from typing import Any, Literal

from .._analysis.clusters import Clusters
from .._analysis.duplicates import Duplicates
from .._analysis.explain import Explanation
from .._analysis.ranking import Ranking
from .._analysis.weak_spots import WeakSpots
from .._arrays import Positions
from .._session.questions import (
    query,
    search,
)
from .._session.session import Session


class Analysing:
    _session: Session

    def outliers(self, k: int = 20, *, within: Any = None) -> Ranking:
        """The rows least like the others of their class.

        Parameters
        ----------
        k : int, default 20
            How many to list.
        within : positions, a mask, a group's name or an expression, optional
            Only these rows, such as `view.selection`.

        Returns
        -------
        Ranking
        """
        return self._session.analyse("outliers", within, k=k)

    def novelty(self, k: int = 20, *, within: Any = None) -> Ranking:
        """The rows farthest from any training row, where the model extrapolates.

        Parameters
        ----------
        k : int, default 20
            How many to list.
        within : positions, a mask, a group's name or an expression, optional
            Only these rows, such as `view.selection`.

        Returns
        -------
        Ranking
        """
        return self._session.analyse("novelty", within, k=k)

    def label_issues(self, k: int | None = 20, probabilities: Any = None, *, within: Any = None) -> Ranking:
        """The training rows whose label or target is most probably wrong, as proposals for a person to review.

        No held-out label has a say in a training row's score. Rows that were confirmed are not listed.

        Parameters
        ----------
        k : int or None, default 20
            How many to list. None lists all that look wrong.
        probabilities : array with a column for each class, optional
            Out-of-fold probabilities, as from `cross_val_predict` on the training rows, to use in place of the model's
            own scores. A line for each training row, or for each row.
        within : positions, a mask, a group's name or an expression, optional
            These rows, in place of the training rows: `"test"` checks the held-out labels.

        Returns
        -------
        Ranking
            With the `likelier` label of each.
        """
        return self._session.analyse("label_issues", within, k=k, probabilities=probabilities)

    def neighbors(self, i: int, k: int = 10, *, within: Any = None) -> Ranking:
        """The rows nearest to one row, nearest first.

        Parameters
        ----------
        i : int
            That row's position.
        k : int, default 10
            How many to list.
        within : positions, a mask, a group's name or an expression, optional
            Only these rows, such as `view.selection`.

        Returns
        -------
        Ranking
        """
        return self._session.analyse("neighbors", within, row=self._session.state.numbering.held_row(i, "i"), k=k)

    def clusters(self, count: int | None = None, *, within: Any = None) -> Clusters:
        """Groups of rows that the model treats alike, worst first.

        Parameters
        ----------
        count : int, optional
            How many k-means should make. By default they are the peaks of the rows' density, and few rows are left out.
        within : positions, a mask, a group's name or an expression, optional
            Only these rows, such as `view.selection`.

        Returns
        -------
        Clusters
        """
        return self._session.analyse("cluster", within, count=count)

    def weak_spots(self, k: int = 10, *, within: Any = None) -> WeakSpots:
        """Rules of up to three conditions under which the model does worst, such as `region == "W" and age >= 60`.

        Parameters
        ----------
        k : int, default 10
            The most to list. Only those that hold up on rows that did not choose them are listed.
        within : positions, a mask, a group's name or an expression, optional
            Only these rows. The held-out ones among them are searched, if there are any.

        Returns
        -------
        WeakSpots
        """
        return self._session.analyse("weak_spots", within, k=k)

    def duplicates(self, *, within: Any = None) -> Duplicates:
        """Pairs of rows that are exact or near copies, with those marked that cross the split or differ in label.

        Parameters
        ----------
        within : positions, a mask, a group's name or an expression, optional
            Only these rows, such as `view.selection`.

        Returns
        -------
        Duplicates
        """
        return self._session.analyse("duplicates", within)

    def explain(self, rows: Any = None, *, by: Literal["X", "display"] | None = None) -> Explanation:
        """What sets some rows apart from the rest of their class.

        Parameters
        ----------
        rows : positions, a mask, a group's name or an expression, optional
            By default, the selection.
        by : {"X", "display"}, optional
            Which of the two to read, where both were given.

        Returns
        -------
        Explanation
        """
        return self._session.explain(rows, by)

    def query(self, expression: str) -> Positions:
        """Select the rows that match an expression. It is never run as code.

        Parameters
        ----------
        expression : str
            Such as `"age > 60 and error"`. It can name the rows' columns, and `label`, `prediction`, `error`,
            `confidence`, `test`, `dropped` and `confirmed`.

        Returns
        -------
        array of int
            Their positions.
        """
        return self._session.select_by(query, expression)

    def search(self, text: str) -> Positions:
        """Select the rows whose text holds some text, in any case of letters.

        Parameters
        ----------
        text : str

        Returns
        -------
        array of int
            Their positions.
        """
        return self._session.select_by(search, text)
