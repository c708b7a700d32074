"""The members of a view that look into a network: what a generative model would say, and what each layer holds."""

from dataclasses import replace
from typing import Any, cast

import pandas as pd

from .._analysis.probes import Probes
from .._session.probing import probe_state, with_other_labels
from .._session.questions import top_tokens
from .._session.session import Session


class Probing:
    _session: Session

    @property
    def answer_share(self) -> float | None:
        """How much of a generative model's probability its `answers` hold, on average over the prompts."""
        return self._session.state.model_output.answer_share

    def top_tokens(self, row: int, k: int = 5) -> pd.DataFrame:
        """What a generative model would really say next, whatever the `answers`.

        Parameters
        ----------
        row : int
        k : int, default 5

        Returns
        -------
        pandas.DataFrame
            Each "token" and its "probability", likeliest first.
        """
        with self._session.lock:
            return top_tokens(self._session.state, row, k)

    def probe(self, labels: Any = None, *, layers: Any = None) -> Probes:
        """Fit a linear probe to each layer of a network, from one pass over the rows.

        Parameters
        ----------
        labels : a class for each row, or a column's name, optional
            By default, the view's own.
        layers : list of str, optional
            Some of `view.layers`. By default those along the trunk: each block, and not the parts within it.

        Returns
        -------
        Probes
            Scored on the held-out rows or, with none, on a random quarter that the probes do not see.
        """
        with self._session.lock:
            state = self._session.state
            labelled = None if labels is None else with_other_labels(state, labels)
            found = self._session.analyse("probe", layers=layers, labelled=labelled)
        return replace(found, _show=lambda probe: cast(Any, type(self))(Session(probe_state(state, probe))))
