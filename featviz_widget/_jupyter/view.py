"""The view that users hold. Its members only delegate."""

from typing import Any

from .._arrays import counted
from .exporting import Exporting
from .._protocol.requests import answer
from .picturing import Picturing
from .recording import Recording


class FeatureView(Picturing, Exporting, Recording):
    """A model's feature space or input space, with its prediction behind the points. See `explore`.

    Display it, drag to lasso, and read `selection` or `selected`.
    """

    def _answer(self, question: str, asked: dict[str, Any], data: bytes) -> Any:
        return answer(self, question, asked, data)

    def __repr__(self) -> str:
        if self._open is None:
            return "<FeatureView: closed>"
        return f"<FeatureView: {counted(self._run.dataset.count, 'row')}, {len(self._selection):,} selected>"
