"""The view that users hold. Its members only delegate."""

from collections.abc import Mapping
from typing import Any, TypeVar

import numpy as np

from .._analysis.clusters import Clusters
from .._analysis.colours import Colours
from .._analysis.explain import Explanation, explain
from .._analysis.findings import Findings
from .._analysis.ranking import Ranking
from .._arrays import Array, Positions, counted, finite_rows, frozen
from .._inputs.groups import Groups
from .._inputs.limits import Limits, read_coords, read_limits
from .._inputs.positions import read_positions
from .._selected import Selected
from .._training.run import Run
from .channel import Channel
from .messages import describe_colours, describe_frame, describe_rows
from .panel import answer
from .setting import setting
from .wire import decode_rows, encode_rows, pack

Result = TypeVar("Result")


class FeatureView(Channel):
    """A model's feature space, with its prediction behind the points. `explore` and `explore_features` make one.

    Display it, drag to lasso, and read `selection` or `selected`.
    """

    def __init__(self, run: Run, height: int) -> None:
        self._open: tuple[Run, Findings] | None = (run, Findings(run))
        self._selection: Positions = frozen(np.zeros(0, np.int64))
        self._zoom: Limits | None = None
        self._colours = Colours("label", "label")
        self._groups = Groups(run.dataset.count, self._send_groups)
        super().__init__(
            rows=describe_rows(run.dataset) | {"height": height},
            frame=describe_frame(run.frame),
            colours=describe_colours(self._colours, self._findings.choices()),
        )
        self._settings["color_by"] = {"value": "label", "stamp": ["kernel", 0]}

    def _parts(self) -> tuple[Run, Findings]:
        if self._open is None:
            raise RuntimeError("This view is closed. Make a new one with explore().")
        return self._open

    @property
    def _run(self) -> Run:
        return self._parts()[0]

    @property
    def _findings(self) -> Findings:
        return self._parts()[1]

    @setting
    def selection(self) -> Positions:
        """The selected rows' positions, sorted. Set it with positions, a mask, `[]` or `None`."""
        return self._selection

    @selection.writer
    def _select(self, value: Any) -> None:
        count = self._run.dataset.count
        self._selection = frozen(read_positions(value, count, "selection"))
        self._share("selection", encode_rows(self._selection, count))

    @property
    def selected(self) -> Selected:
        """Those rows: `.indices`, `.X`, `.y`, `.index`, `.features`, `.coords`, `.predictions`, `.to_frame()`."""
        return Selected(self._selection, self._run.dataset, self._run.reading, self._run.frame, 2)

    @setting
    def limits(self) -> Limits:
        """`((x0, x1), (y0, y1))` of the plot area. Set it to zoom, or to `None` to fit the rows."""
        return self._zoom or (self._run.frame.bounds[0], self._run.frame.bounds[1])

    @limits.writer
    def _zoom_to(self, value: Any) -> None:
        self._zoom = None if value is None else read_limits(value)
        self._share("limits", self._zoom)

    @property
    def coords(self) -> Array:
        """(N, 2), as drawn; NaN for a row that is not. The first column is the logit, or the predicted value."""
        return self._run.frame.coords(2)

    @property
    def predictions(self) -> Array:
        """The model's own label or value for each row; None or NaN for a row that is not drawn."""
        return self._run.decode(self._run.frame.predicted.copy())

    def predict_at(self, coords: Any) -> Array:
        """The label or value that the background shows at each of these (M, 2) places."""
        places = read_coords(coords, 2)
        finite = finite_rows(places)
        shown = self._run.frame.background.at(np.where(finite[:, None], places, 0))
        shown[~finite] = np.nan if shown.dtype.kind == "f" else -1
        return self._run.decode(shown)

    @property
    def groups(self) -> Groups:
        """Named sets of rows, like a dict: `view.groups["odd"] = view.selection`. The panel shows the same ones."""
        return self._groups

    @groups.setter
    def groups(self, groups: Mapping[str, Any]) -> None:
        self._groups.replace(groups)

    def _send_groups(self) -> None:
        count = self._run.dataset.count
        named = [{"name": name, "size": len(rows), **encode_rows(rows, count)} for name, rows in self._groups.items()]
        self._wire_groups = pack({"groups": named})

    @setting
    def color_by(self) -> str:
        """What the points' fill shows.

        Set it to "label", "prediction", "error", "confidence", "outliers", "label_issues", "neighbors", "cluster",
        the name of a frame's column, the result of an analysis, or a value for each row (it then reads "custom").
        """
        return self._colours.key.removeprefix("column:")

    @color_by.writer
    def _colour(self, choice: Any) -> None:
        self._colours = self._findings.colours("label" if choice is None else choice)
        with self.hold_sync():
            self._wire_colours = pack(describe_colours(self._colours, self._findings.choices()))
            self._share("color_by", self._colours.key)

    @setting
    def thumbnails(self) -> bool:
        """Whether images are drawn round the border of each class."""
        return bool(self._settings.get("thumbnails", {}).get("value"))

    @thumbnails.writer
    def _show_thumbnails(self, shown: bool) -> None:
        if shown and self._run.dataset.previews.kind != "image":
            raise ValueError("The rows are not images. Pass display= with an image for each row.")
        self._share("thumbnails", bool(shown))

    def _found(self, key: str, result: Result) -> Result:
        """A result, after bringing up to date a colouring that shows it."""
        if self._colours.key == key:
            self._colours = self._findings.colours(key)
        if key in (self._colours.key, "neighbors"):
            self._wire_colours = pack(describe_colours(self._colours, self._findings.choices()))
        return result

    def outliers(self, k: int = 20, *, within: Any = None) -> Ranking:
        """The `k` rows least like the others of their class: `.indices`, strongest first, and `.scores` for all.

        Like every analysis, it works in the full feature space. `within=view.selection` keeps it to those rows.
        """
        return self._found("outliers", self._findings.outliers(k, within))

    def label_issues(self, k: int = 20, *, within: Any = None) -> Ranking:
        """The `k` rows whose label or target is most probably wrong, with `.likelier` for each."""
        return self._found("label_issues", self._findings.label_issues(k, within))

    def neighbors(self, i: int, k: int = 10, *, within: Any = None) -> Ranking:
        """The `k` rows nearest to row `i`, nearest first."""
        return self._found("neighbors", self._findings.neighbors(i, k, within))

    def clusters(self, count: int | None = None, *, within: Any = None) -> Clusters:
        """Groups that the model treats alike: `.labels` for all rows, and a table, worst first, in `.to_frame()`.

        HDBSCAN finds how many there are. With a `count`, k-means makes that many.
        """
        return self._found("cluster", self._findings.clusters(count, within))

    def explain(self, rows: Any = None) -> Explanation:
        """What sets the selection, or these `rows`, apart from the rest of their class. See `.to_frame()`."""
        dataset = self._run.dataset
        chosen = self._selection if rows is None else read_positions(rows, dataset.count, "rows")
        return explain(self._run.reading, dataset, dataset.inputs, chosen)

    def close(self) -> None:
        """Remove the view from the page, and free its features and frames."""
        super().close()
        self._open = None

    def _accept(self, name: str, value: Any, data: bytes) -> None:
        if name == "selection":
            self.selection = decode_rows(value["encoding"], data, self._run.dataset.count)
        elif name in ("limits", "color_by", "thumbnails"):
            setattr(self, name, value)
        else:
            self._share(name, value)  # the browser's own business, kept here so that it outlives a reload

    def _answer(self, question: str, asked: dict[str, Any], data: bytes) -> Any:
        return answer(self, question, asked, data)

    def __repr__(self) -> str:
        if self._open is None:
            return "<FeatureView: closed>"
        return f"<FeatureView: {counted(self._run.dataset.count, 'row')}, {len(self._selection):,} selected>"
