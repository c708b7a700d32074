"""The members of the view that analyse rows, colour them and keep groups of them."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, Literal, TypeVar

from .._analysis.clusters import Clusters
from .._analysis.explain import Explanation, explain
from .._analysis.ranking import Ranking
from .._analysis.renumbered import clusters_in, ranking_in
from .._arrays import Positions
from .._session.groups import Groups
from .._data.previews import parse_previews
from .base import ViewBase
from .._protocol.messages import describe_groups
from .setting import setting
from .._protocol.wire import pack

Result = TypeVar("Result")


class Analysing(ViewBase):
    @cached_property
    def _groups(self) -> Groups:
        return Groups(self._numbering, self._send_groups)

    @property
    def groups(self) -> Groups:
        """Named sets of rows, like a dict: `view.groups["odd"] = view.selection`. The panel shows the same ones."""
        return self._groups

    @groups.setter
    def groups(self, groups: Mapping[str, Any]) -> None:
        self._groups.replace(groups)

    def _send_groups(self) -> None:
        count = self._run.dataset.count
        self._wire_groups = pack(describe_groups(self._groups._places, count))

    @setting
    def color_by(self) -> str:
        """What the points' fill shows.

        Set it to "label", "prediction", "error", "confidence", "outliers", "novelty", "label_issues", "neighbors",
        "cluster", "mean_margin", "learned_at", "forgotten", the name of a frame's column, the result of an analysis,
        or a value for each row (it then reads "custom").
        """
        return self._colours.key.removeprefix("column:")

    @color_by.writer
    def _colour(self, choice: Any) -> None:
        self._colours = self._findings.colours("label" if choice is None else choice)
        with self._changing():
            self._send_colours()
            self._share("color_by", self._colours.key)

    @setting
    def thumbnails(self) -> bool:
        """Whether images are drawn round the border of each class."""
        return bool(self._shared("thumbnails"))

    @thumbnails.writer
    def _show_thumbnails(self, shown: bool) -> None:
        if shown and self._run.dataset.previews.kind != "image":
            raise ValueError("The rows are not images. Pass display= with an image for each row.")
        self._share("thumbnails", bool(shown))

    def _found(self, key: str, result: Result) -> Result:
        """A result, after bringing up to date a colouring that shows it."""
        if self._colours.key == key:
            self._colours = self._findings.colours(key)
        self._send_colours()
        return result

    def _scope(self, within: Any) -> Positions | None:
        return None if within is None else self._numbering.from_caller_rows(within, "within")

    def _ranked(self, key: str, *arguments: Any) -> Ranking:
        return self._found(key, getattr(self._findings, key)(*arguments))

    def outliers(self, k: int = 20, *, within: Any = None) -> Ranking:
        """The `k` rows least like any others, of any label: `.indices`, strongest first, and `.scores` for all.

        Like every analysis, it works in the full feature space. `within=view.selection` keeps it to those rows.
        """
        return ranking_in(self._numbering, self._ranked("outliers", k, self._scope(within)))

    def novelty(self, k: int = 20, *, within: Any = None) -> Ranking:
        """The `k` rows farthest from any training row, where the model extrapolates."""
        return ranking_in(self._numbering, self._ranked("novelty", k, self._scope(within)))

    def label_issues(self, k: int = 20, *, within: Any = None) -> Ranking:
        """The `k` rows whose label or target is most probably wrong, with `.likelier` for each."""
        return ranking_in(self._numbering, self._ranked("label_issues", k, self._scope(within)))

    def neighbors(self, i: int, k: int = 10, *, within: Any = None) -> Ranking:
        """The `k` rows nearest to row `i`, nearest first."""
        row = self._numbering.held_row(i, "i")
        return ranking_in(self._numbering, self._ranked("neighbors", row, k, self._scope(within)))

    def clusters(self, count: int | None = None, *, within: Any = None) -> Clusters:
        """Groups that the model treats alike: `.labels` for all rows, and a table, worst first, in `.to_frame()`.

        HDBSCAN finds how many there are. With a `count`, k-means makes that many.
        """
        return clusters_in(self._numbering, self._found("cluster", self._findings.clusters(count, self._scope(within))))

    def explain(self, rows: Any = None, *, by: Literal["X", "display"] | None = None) -> Explanation:
        """What sets the selection, or these `rows`, apart from the rest of their class. See `.to_frame()`.

        `by` says which of the two to read, where both were given.
        """
        dataset = self._run.dataset
        if by not in (None, "X", "display"):
            raise ValueError(f"by must be 'X' or 'display', not {by!r}.")
        source = parse_previews(dataset.table.shown) if by == "X" else dataset.previews if by else dataset.inputs
        chosen = self._selection if rows is None else self._numbering.from_caller_rows(rows, "rows")
        return explain(self._run.model_output, dataset, source, chosen)
