"""The base type of whatever shows as a table in a notebook."""

from dataclasses import dataclass, field
from html import escape

import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Tabular:
    """Shows as its table in a notebook, under what it found and what it is about."""

    scope: str = field(default="", kw_only=True)
    """Which rows it is about, in plain words; and which epoch, layer and output, where there is a choice."""

    def to_frame(self) -> pd.DataFrame:
        raise NotImplementedError

    @property
    def _heading(self) -> str:
        summary = getattr(self, "summary", "")
        return summary if self.scope in summary else f"{summary} Of {self.scope}.".lstrip()

    def _repr_html_(self) -> str | None:
        table = self.to_frame()
        if not self._heading:
            return table._repr_html_()
        with pd.option_context("display.max_colwidth", 200):
            body = table._repr_html_() if len(table) else None
        return f"<p>{escape(self._heading)}</p>{body or ''}"


def beside(ours: pd.DataFrame, own: pd.DataFrame, own_first: bool = False) -> pd.DataFrame:
    """Join two frames side by side. A column of the caller's that has one of our names gets " (X)" after it."""
    own = own.rename(columns={name: f"{name} (X)" for name in ours})
    return pd.concat([own, ours] if own_first else [ours, own], axis=1)
