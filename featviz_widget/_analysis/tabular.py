"""What all results share."""

import pandas as pd


class Tabular:
    """Shows as its table in a notebook."""

    def to_frame(self) -> pd.DataFrame:
        raise NotImplementedError

    def _repr_html_(self) -> str | None:
        return self.to_frame()._repr_html_()


def beside(ours: pd.DataFrame, own: pd.DataFrame, own_first: bool = False) -> pd.DataFrame:
    """Side by side. A column of the caller's that has one of our names gets " (X)" after it."""
    own = own.rename(columns={name: f"{name} (X)" for name in ours})
    return pd.concat([own, ours] if own_first else [ours, own], axis=1)
