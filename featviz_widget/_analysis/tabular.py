"""What all results share."""

from html import escape

import pandas as pd


class Tabular:
    """Shows as its table in a notebook, under its `summary` if it has one."""

    def to_frame(self) -> pd.DataFrame:
        raise NotImplementedError

    def _repr_html_(self) -> str | None:
        summary, table = getattr(self, "summary", ""), self.to_frame()
        if not summary:
            return table._repr_html_()
        with pd.option_context("display.max_colwidth", 200):
            return f"<p>{escape(summary)}</p>{table._repr_html_() or '' if len(table) else ''}"


def beside(ours: pd.DataFrame, own: pd.DataFrame, own_first: bool = False) -> pd.DataFrame:
    """Side by side. A column of the caller's that has one of our names gets " (X)" after it."""
    own = own.rename(columns={name: f"{name} (X)" for name in ours})
    return pd.concat([own, ours] if own_first else [ours, own], axis=1)
