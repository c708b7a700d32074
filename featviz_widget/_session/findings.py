"""The analyses of a run, and the latest result of each, which the points can be coloured by."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from .._arrays import Positions, listed
from .._data.labels import Classes
from .._data.previews import TablePreviews
from .run import Run
from .._analysis.clusters import Clusters, clusters
from .._analysis.colours import Colours, by_column, by_values
from .._analysis.label_issues import label_issues
from .._analysis.neighbours import neighbors
from .._analysis.outliers import novelty, outliers
from .._analysis.ranking import Ranking

_IN_BROWSER = ("label", "prediction", "error", "confidence")
_TITLES = {
    "outliers": "outlier score",
    "label_issues": "label issue score",
    "novelty": "distance from training",
    "neighbors": "nearness",
    "cluster": "cluster",
}
DYNAMICS = {"mean_margin": "mean margin", "learned_at": "when learned", "forgotten": "times forgotten"}
_LEAST_EPOCHS = 3  # for a mean margin to say more than the newest one
_MOST_OFFERED_COLUMNS = 200


class Findings:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._latest: dict[str, Any] = {}
        self.custom: Colours | None = None

    def outliers(self, k: int = 20, within: Positions | None = None) -> Ranking:
        self._latest["outliers"] = outliers(self._run.model_output_with_features, self._run.dataset, k, within)
        return self._latest["outliers"]

    def novelty(self, k: int = 20, within: Positions | None = None) -> Ranking:
        self._latest["novelty"] = novelty(self._run.model_output_with_features, self._run.dataset, k, within)
        return self._latest["novelty"]

    def label_issues(self, k: int = 20, within: Positions | None = None) -> Ranking:
        run = self._run
        trained = isinstance(run.dataset.labels, Classes) and len(run.metrics) >= _LEAST_EPOCHS
        mean_margin = run.dynamics.mean_margin if trained else None
        self._latest["label_issues"] = label_issues(run.model_output_with_features, run.dataset, k, within, mean_margin)
        return self._latest["label_issues"]

    def neighbors(self, row: int, k: int = 10, within: Positions | None = None) -> Ranking:
        self._latest["neighbors"] = neighbors(self._run.model_output_with_features, self._run.dataset, row, k, within)
        return self._latest["neighbors"]

    def clusters(self, count: int | None = None, within: Positions | None = None) -> Clusters:
        self._latest["cluster"] = clusters(self._run.model_output_with_features, self._run.dataset, count, within)
        return self._latest["cluster"]

    def forget(self) -> None:
        """Drop the results, because the features have changed."""
        self._latest = {}

    def is_finding(self, key: str) -> bool:
        return key in _TITLES

    def is_current(self, key: str) -> bool:
        return key in self._latest

    def choices(self) -> list[tuple[str, str]]:
        """The key and the title of each colouring that the kernel can provide."""
        computed = [(key, title) for key, title in _TITLES.items() if key != "neighbors" or key in self._latest]
        labels = self._run.dataset.labels
        if len(self._run.metrics) > 1 and labels.known.any():
            computed += list(DYNAMICS.items())[: None if isinstance(labels, Classes) else 1]
        columns = [(f"column:{name}", name) for name in self._columns()][:_MOST_OFFERED_COLUMNS]
        return [*computed, *columns, *([(self.custom.key, self.custom.title)] if self.custom else [])]

    def colours(self, choice: Any) -> Colours:
        """The colouring for a key, a column's name, a result, or a value for each row."""
        count = self._run.dataset.count
        if not isinstance(choice, str):
            with suppress(TypeError, KeyError):  # unless it names a column, as a tuple or a date may
                choice = {table.names[at]: f"column:{key}" for key, (table, at) in self._columns().items()}[choice]
        choice = str(choice) if isinstance(choice, int) else choice  # a column's name
        if not isinstance(choice, str):
            numbering = self._run.dataset.numbering
            if isinstance(choice, Ranking | Clusters):
                colours = _of_result("custom", "score", choice, numbering.total)
            else:
                colours = by_column("custom", choice, numbering.total)
            values, codes = (None if each is None else numbering.from_caller_values(each) for each in (colours.values, colours.codes))
            self.custom = replace(colours, values=values, codes=codes)
            return self.custom
        if choice in _IN_BROWSER:
            return Colours(choice, choice)
        if choice == "custom" and self.custom:
            return self.custom
        if choice in DYNAMICS:
            return by_values(choice, DYNAMICS[choice], getattr(self._run.dynamics, choice))
        if choice in _TITLES:
            if choice not in self._latest:
                if choice == "neighbors":
                    raise ValueError("There are no neighbours to colour by yet. Call view.neighbors(row) first.")
                getattr(self, "clusters" if choice == "cluster" else choice)()
            return _of_result(choice, _TITLES[choice], self._latest[choice], count)
        name = choice.removeprefix("column:")
        if name not in (columns := self._columns()):
            known = [*_IN_BROWSER, *_TITLES, *DYNAMICS, *columns]
            raise ValueError(f"Cannot colour by {choice!r}. Pass a value for each row, or one of {listed(known, 20)}.")
        table, number = columns[name]
        return by_column(f"column:{name}", table.measures(np.arange(count), [number])[0], count, name)

    def _columns(self) -> dict[str, tuple[TablePreviews, int]]:
        dataset = self._run.dataset
        tables = [TablePreviews(rows) for rows in (dataset.table, dataset.display) if rows and rows.frame is not None]
        return {str(name): (table, number) for table in tables for number, name in enumerate(table.names)}


def _of_result(key: str, title: str, result: Ranking | Clusters, count: int) -> Colours:
    values = result.scores if isinstance(result, Ranking) else result.labels
    if len(values) != count:
        raise ValueError(f"That result is about {len(values):,} rows, but this view has {count:,}.")
    if isinstance(result, Ranking):
        return by_values(key, title, values)
    return Colours(key, "cluster", names=[str(cluster.cluster) for cluster in result.table], codes=values)
