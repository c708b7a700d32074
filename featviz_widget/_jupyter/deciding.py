"""The members of a view that help to decide: who the model fails, where to cut, and what would change its mind."""

from typing import Any

from .._analysis.report import Report
from .._analysis.threshold_choice import ThresholdChoice, parse_goal
from .._analysis.trials import Counterfactuals, WhatIf
from .._models.attribution import Attribution
from .._protocol.connection import Connection
from .._protocol.deciding import describe_ghosts
from .._session.reasons import attribution
from .._session.scoring import report_of, threshold_choice, with_chosen_threshold
from .._session.session import Session
from .._session.trying import counterfactuals, what_if


class Deciding:
    _session: Session
    _connection: Connection

    def report(self, by: Any = None, within: Any = None) -> Report:
        """How the model does on the held-out rows, with intervals: by class, or by the groups of a column.

        Parameters
        ----------
        by : a column's name, or a value for each row, optional
            Each level is a group. Numbers and dates with over 20 values make five ranges.
        within : positions, a mask, a group's name or an expression, optional
            Only these rows.

        Returns
        -------
        Report
            Also with `.auc`, `.calibration` and `.confusions`.
        """
        return report_of(self._session.state, by, within)

    def choose_threshold(
        self, *, costs: Any = None, precision: float | None = None, recall: float | None = None
    ) -> ThresholdChoice:
        """Set `threshold` for one goal, by the held-out rows. The second class is the positive one.

        Parameters
        ----------
        costs : (float, float), optional
            What a false positive costs, and what a false negative does. The threshold makes their sum least.
        precision : float, optional
            The lowest threshold with this precision or more.
        recall : float, optional
            The highest threshold with this recall or more.

        Returns
        -------
        ThresholdChoice
            What to expect on new rows, by cross-validation.
        """
        with self._session.lock:
            choice = threshold_choice(self._session.state, parse_goal(costs, precision, recall))
            self._session.apply(with_chosen_threshold, choice)
        return choice

    def what_if(self, row: int, changes: Any) -> WhatIf:
        """Run the model on a row with some changes. The plot shows where it goes, and nothing is added to the view.

        Parameters
        ----------
        row : int
        changes : dict, or a raw row
            From columns to values, with None for a gap. Or a whole new row, such as a text or a picture.

        Returns
        -------
        WhatIf
            With `.prediction`, `.probabilities` and `.coords`.
        """
        with self._session.lock:
            state = self._session.state
            found, tried = what_if(state, row, changes)
            self._connection.show_ghosts(describe_ghosts(state, row, tried))
        return found

    def counterfactuals(self, row: int, *, to: Any = None, vary: Any = None, k: int = 3) -> Counterfactuals:
        """The fewest and smallest changes that get a row another prediction: other cells, or words removed.

        A changed row of a table is about as near to the training rows as held-out rows are. The plot shows each.

        Parameters
        ----------
        row : int
        to : a class, a value or (low, high), optional
            By default, any other class. A regression needs the value to reach or pass, or a range.
        vary : list or dict, optional
            The columns that may change; by default all. A dict bounds each: `(low, high)` for numbers and dates, a
            list of levels, or None. For a text, the words that may be removed.
        k : int, default 3
            The most to give. Each changes other columns.

        Returns
        -------
        Counterfactuals
            With the changed rows as `.X`. Empty if none was found.
        """
        with self._session.lock:
            state = self._session.state
            found, tried = counterfactuals(state, row, to, vary, k)
            self._connection.show_ghosts(describe_ghosts(state, row, tried))
        return found

    def attribute(self, row: Any) -> Attribution:
        """What the model used in a row or a group: the share of its score for each pixel, word or column of X.

        Parameters
        ----------
        row : int; or positions, a mask, a group's name or an expression
            Of several rows, the shares are their mean.

        Returns
        -------
        Attribution
        """
        with self._session.lock:
            return attribution(self._session.state, row)
