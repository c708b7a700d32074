"""The view that users hold. Each member is a docstring and a line that calls the session."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal, cast

import pandas as pd

from .._analysis.changes import Changes
from .._analysis.clusters import Clusters
from .._analysis.drift import Drift
from .._analysis.duplicates import Duplicates
from .._analysis.dynamics import Dynamics
from .._analysis.explain import Explanation
from .._analysis.ranking import Ranking
from .._analysis.weak_spots import WeakSpots
from .._arrays import Array, Positions, counted
from .._data.edited_y import edited_y
from .._data.edits_table import read_edits
from .._data.limits import Limits
from .._data.tagged_sentences import nested
from .._files import PathLike, parse_target
from .._io.animation import save_animation
from .._io.figures import make_figure
from .._io.page import save_page
from .._io.pictures.palette import palette_by_label
from .._io.run_file import SAVED_BYTES, require_continues, save_run
from .._layouts.camera import Camera
from .._session.adding import add
from .._session.applying import apply_edits
from .._session.edits import confirm, confirmed_rows, drop, edit_table, redo, relabel, undo
from .._session.groups import Groups
from .._session.questions import (
    changes_of,
    drift_of,
    dynamics_of,
    everything,
    query,
    search,
)
from .._session.recording import metrics_table, record, record_any
from .._session.selected import Selected
from .._session.session import Session
from .._session.state import AddedRows
from .channel import Channel
from .deciding import Deciding
from .probing import Probing
from .setting import Checked, setting
from .showing import LiveFirst
from .teaching import Teaching


class FeatureView(Checked, Teaching, Deciding, Probing, LiveFirst, Channel):
    """A model's feature space or input space, with its prediction behind the points. `explore` makes one.

    Display it, drag to lasso, and read `selection` or `selected`. Rows are named by position, whatever index X has.
    A setting can be watched with `view.observe(function, name)`. A bad value raises `ValueError` and changes nothing.
    """

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        session.listeners.append(self._announce)

    # The rows

    @setting
    def selection(self) -> Positions:
        """The selected rows' positions, sorted. Set it with positions, a mask, `[]` or `None`."""
        return self._session.state.selection

    @property
    def selected(self) -> Selected:
        """Those rows: `.indices`, `.X`, `.y`, `.display`, `.index`, `.features`, `.coords`, `.predictions` and more."""
        return Selected(self._session.state)

    @property
    def groups(self) -> Groups:
        """Named sets of rows, like a dict: `view.groups["odd"] = view.selection`. The panel shows the same ones."""
        return Groups(self._session)

    @groups.setter
    def groups(self, groups: Mapping[str, Any]) -> None:
        self.groups.replace(groups)

    @property
    def coords(self) -> Array:
        """(N, dims), as drawn; NaN for a row that is not. With one output, the first is the logit or the value."""
        return self._session.state.coords

    @property
    def screen_coords(self) -> Array:
        """(N, 2) places in the picture, in the units of `limits`. In 2D these are `coords`."""
        return self._session.state.screen_coords

    @property
    def predictions(self) -> Array:
        """The model's own label or value for each row, at the epoch shown; None or NaN where it has none."""
        return self._session.state.predictions

    def predict_at(self, coords: Any) -> Array:
        """What the background shows at some places.

        Parameters
        ----------
        coords : array of shape (M, dims)

        Returns
        -------
        array of shape (M,)
            Labels or values; None where the background says "another class".
        """
        with self._session.lock:
            return self._session.state.predict_at(coords)

    # What is drawn

    @setting
    def limits(self) -> Limits:
        """`((x0, x1), (y0, y1))` of the plot area. Set it to zoom, or to `None` to fit the rows."""
        return self._session.state.limits

    @setting
    def camera(self) -> Camera:
        """The turn and the tilt of the 3D view, in degrees. (0, 0) looks along the boundary."""
        return self._session.state.camera

    @setting
    def dims(self) -> int:
        """2 or 3. Four classes have a plane only in 3D, so this can move them between "plane" and "lanes"."""
        return self._session.state.dims

    @setting
    def mode(self) -> str:
        """What is drawn: "map" or "plane"; and for three classes or more, "lanes", "pair" or "rest"."""
        return self._session.state.mode

    @setting
    def pair(self) -> tuple[Any, ...] | None:
        """Two class labels, at first the most confused. Setting it enters "pair" mode."""
        return self._session.state.pair

    @property
    def outputs(self) -> list[str]:
        """The names of a multi-label or multi-output model's outputs; for any other model, one name."""
        return [dataset.output for dataset in self._session.state.datasets]

    @setting
    def output(self) -> int:
        """The number of the output that is drawn. Set it with a number or a name."""
        return self._session.state.output

    @setting
    def color_by(self) -> str:
        """What the points' fill shows.

        Set it to "label", "prediction", "error", "confidence", "outliers", "novelty", "label_issues", "cluster",
        "topic", "weak_spots", "duplicates", "suggest", "neighbors", "similar", "mean_margin", "learned_at",
        "forgotten", the name of a frame's column, the result of an analysis, or a value for each row (it then reads
        "custom").
        """
        return self._session.state.color_by

    @setting
    def thumbnails(self) -> bool:
        """Whether images are drawn round the border of each class."""
        return self._session.state.thumbnails

    @setting
    def palette(self) -> Mapping[Any, str]:
        """From each class to its colour. Set it to a mapping for any of them, or to `None` for the usual ones."""
        return palette_by_label(self._session.state)

    # The map

    @setting
    def embedding(self) -> Any:
        """The space that the map and the analyses use; `None` for the features that the head reads.

        Set it to one of `layers`, an (N, D) array, or a function of a batch of rows.
        """
        return self._session.state.embedding

    @property
    def layers(self) -> list[str]:
        """The names that `embedding` accepts, in the order that data flows."""
        return list(layers.named()) if (layers := self._session.state.layers) else []

    @setting
    def regions(self) -> bool:
        """Whether the map holds each point inside the region of its predicted class.

        By default, and when set to `None`, it does so only for the features that the head reads.
        """
        return self._session.state.regions

    @property
    def fidelity(self) -> dict[str, float]:
        """How well the plot keeps neighbours: "trustworthiness", and the "recall" of each row's ten nearest.

        On the map, "moved" is the share of the points that had to be moved into their region.
        """
        return self._session.state.fidelity

    @setting
    def topics(self) -> bool:
        """Whether the map names its topics. By default, and when set to `None`, it does where nothing predicts."""
        return self._session.state.topics

    # A decision boundary

    @setting
    def plane(self) -> tuple[Any, ...] | None:
        """The two columns of X on a decision boundary's axes; `None` for the first two principal components."""
        return self._session.state.plane

    @setting
    def through(self) -> int | None:
        """The row whose values a slice holds fixed, which shows "what if" for that row; `None` for typical values."""
        return self._session.state.through

    @setting
    def fade(self) -> bool:
        """Whether a decision boundary's background fades where no training row is near."""
        return self._session.state.fade

    @property
    def agreement(self) -> float:
        """The share of the drawn rows whose own prediction is the one behind them. Only a slice's is below 1.

        It is NaN where there is no background.
        """
        return self._session.state.agreement

    # Analysis, in the full feature space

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

    # From finding a fault to fixing it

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

    @setting
    def threshold(self) -> float | None:
        """Of two classes: the probability from which the second is predicted; `None` for the model's own."""
        return self._session.state.threshold

    def relabel(self, to: Any, rows: Any = None, *, new: bool = False) -> None:
        """Give rows other labels. Your own y is never changed; read `labels`.

        Parameters
        ----------
        to : a label, or one for each of the rows
            A class's label or name, a regression's target, or None for no label.
        rows : positions, a mask, a group's name or an expression, optional
            By default, the selection.
        new : bool, default False
            Make any class that the model lacks. Its rows then count as wrong. A view with no model always makes it.
        """
        self._session.apply(relabel, to, rows, new)

    def drop(self, rows: Any = None) -> None:
        """Leave rows out of the plot, the scores, the analyses and `kept`. Positions do not shift.

        Parameters
        ----------
        rows : positions, a mask, a group's name or an expression, optional
            By default, the selection.
        """
        self._session.apply(drop, rows)

    def confirm(self, rows: Any = None) -> None:
        """Say that some rows' labels are right, as Keep does in a review. `label_issues` then lists them no more.

        Parameters
        ----------
        rows : positions, a mask, a group's name or an expression, optional
            By default, the selection.
        """
        self._session.apply(confirm, rows)

    @property
    def confirmed(self) -> Positions:
        """The positions of the rows whose label was kept in a review, or by `confirm`."""
        return confirmed_rows(self._session.state)

    def undo(self) -> None:
        """Take back the last edit, if there is one, whether it was made here or in the page."""
        self._session.apply(undo)

    def redo(self) -> None:
        """Make again the last edit that was taken back, if there is one."""
        self._session.apply(redo)

    @property
    def labels(self) -> Any:
        """The labels as edited, in the kind of container that y came in. A tagger's have a list for each sentence."""
        state = self._session.state
        labels, count = edited_y(state.datasets, state.output), state.dataset.sentence_count
        return nested(labels, state.dataset.sentences, count) if count else labels

    @property
    def kept(self) -> Array:
        """A mask of the rows that are not dropped, as in `model.fit(X[view.kept], view.labels[view.kept])`."""
        return self._session.state.numbering.to_caller_values(self._session.state.dataset.kept, True)

    @property
    def edits(self) -> pd.DataFrame:
        """A line for each row that is relabelled or dropped, under X's index: `row`, `was`, `now` and `dropped`."""
        return edit_table(self._session.state)

    def apply_edits(self, edits: pd.DataFrame | PathLike, *, new: bool = False) -> None:
        """Make edits that were made elsewhere, as one step to undo. If any line is refused, nothing changes.

        Parameters
        ----------
        edits : data frame, or path
            A frame like `edits`, or the CSV file from the page's Save edits, also as a spreadsheet saves it again.
            Edits of other data are refused.
        new : bool, default False
            Make any class that the model lacks, as in `relabel`.
        """
        self._session.apply(apply_edits, read_edits(edits), new)

    def restore(self) -> int:
        """Bring back the edits, the review and the groups that the last view of the same data left in its journal.

        What this view has decided for itself stays. `undo` takes the edits back.

        Returns
        -------
        int
            How many rows that changed; 0 if there is nothing to restore.
        """
        return self._connection.restore()

    def to_frame(self) -> pd.DataFrame:
        """Everything in one table.

        Returns
        -------
        pandas.DataFrame
            A line for each row, under X's index: its own columns or text, "label", "prediction", "error",
            "confidence", "test", a "probability:name" for each class, its edits, its coordinates, a "group:name" for
            each group, and the scores so far.
            `attrs["out_of_date"]` names any of those scores that predate an edit, added rows or an epoch.
        """
        return everything(self._session.state)

    # Change

    def add(self, X: Any, y: Any = None, *, display: Any = None, name: str | None = None) -> Positions:
        """Run the model on new rows, and place them in the picture as it stands. They count as held out.

        It works in every mode and on a decision boundary, but not in a diff, a linked view or a loaded file.

        Parameters
        ----------
        X, y, display
            As in `explore`.
        name : str, optional
            The group to put them in.

        Returns
        -------
        array of int
            Their positions, which follow those of the rows before.
        """
        return cast(AddedRows, self._session.apply(add, X, y, display, name).after.added).positions

    def drift(self, rows: Any = None) -> Drift:
        """Whether some rows differ from the others. `explain(rows)` says how.

        Parameters
        ----------
        rows : positions, a mask, a group's name or an expression, optional
            By default, the selection; with none, all the rows that were added.

        Returns
        -------
        Drift
        """
        return drift_of(self._session.state, rows)

    def changes(self) -> Changes:
        """In a view from `diff`: the change on the held-out rows, by class, and whether it is more than chance.

        Returns
        -------
        Changes
        """
        return changes_of(self._session.state)

    # Training

    @property
    def model(self) -> Any:
        """The model that `record` evaluates; None for a view of arrays or of a file."""
        return next((adapter.model for adapter in self._session.state.source.adapters), None)

    @model.setter
    def model(self, _: Any) -> None:
        raise AttributeError("To show a newly trained model, call view.record(new_model).")

    def record(self, features: Any = None, weights: Any = None, bias: Any = None, **metrics: Any) -> None:
        """Add an epoch, from the view's model as it is now. Call it as often as you like: sending is throttled.

        Parameters
        ----------
        features, weights, bias : arrays, optional
            In place of a model, as in `explore_features`. Those left out stay as they were. Or, first and alone, a
            newly trained model of the same type and classes, which becomes the view's.
        **metrics : float
            Such as `loss=0.3`.
        """
        self._session.apply(record_any, metrics, features, weights, bias)

    def record_steps(self, steps: int, metrics: Mapping[str, Any], unit: str = "epoch") -> None:
        """Like `record`, for a callback that does not record at every step.

        Parameters
        ----------
        steps : int
            How many have passed since the last record. With 0, the metrics are added to that record.
        metrics : mapping
            From a name to a number.
        unit : str, default "epoch"
            What a step is called on the timeline.
        """
        self._session.apply(record, metrics, (), steps, unit)

    def flush(self) -> None:
        """Send the page what the throttle is holding back, and the newest frame again in case it was dropped."""
        self._flush()

    @property
    def epochs(self) -> list[int]:
        """The epochs held. 0 is the state that the view was made from."""
        return [epoch.number for epoch in self._session.state.timeline.epochs]

    @setting
    def epoch(self) -> int:
        """The epoch shown, which `coords` and `predictions` follow. Set the newest, or `None`, to follow training.

        Features, and so `selected.features` and every analysis, are kept for the newest epoch alone.
        """
        return self._session.state.epoch

    @property
    def metrics(self) -> pd.DataFrame:
        """A line for every epoch recorded: your metrics, and the accuracy or R² on each side of the split."""
        return metrics_table(self._session.state)

    @property
    def dynamics(self) -> Dynamics:
        """How each row fared over all epochs: `.mean_margin`, `.learned_at` and `.forgotten`."""
        return dynamics_of(self._session.state)

    # Files and figures

    def save(self, path: PathLike, *, max_bytes: float = SAVED_BYTES) -> None:
        """Write a run file, which `load` opens with no model or framework. An older file is replaced only when whole.

        Parameters
        ----------
        path : str or path
        max_bytes : int, default 256 MiB
            The previews, the newest features and X go in, in that order, while they fit. Analyses and changes of mode
            need the features. The epochs, labels, groups, settings and latest results always go in.
        """
        save_run(self._session.state, parse_target(path), max_bytes)

    def _require_continues(self, path: PathLike) -> None:
        """For the callbacks, which never save over another run's epochs."""
        require_continues(self._session.state, parse_target(path))

    def save_html(
        self,
        path: PathLike,
        *,
        title: str | None = None,
        epochs: int | Iterable[int] | None = None,
        previews: bool = True,
    ) -> None:
        """Write one page that works offline: timeline, 3D, previews and lasso, in the current mode.

        Parameters
        ----------
        path : str or path
        title : str, optional
            The page's heading. By default, the file's name.
        epochs : list of int, or int, optional
            Only these epochs, or this many, evenly spread. By default, all.
        previews : bool, default True
            Whether the page holds the rows' images, texts or cells. Whoever has the page can read them.
        """
        save_page([self._session.state], parse_target(path), title, epochs, previews)

    def figure(
        self,
        *,
        epochs: int | Iterable[int] | None = None,
        thumbnails: bool | None = None,
        dims: int | Iterable[int] | None = None,
        ax: Any = None,
        figsize: tuple[float, float] | None = None,
        legend: bool = True,
        title: str | None = None,
        markers: bool = False,
    ) -> Any:
        """The plot as a matplotlib figure, with the view's mode, zoom, colours, hidden classes and selection.

        Parameters
        ----------
        epochs : list of int, or int, optional
            A strip of these epochs, or of this many, evenly spread. By default, the epoch shown.
        thumbnails : bool, optional
            Whether images are drawn round the border of each class. By default, as in the view.
        dims : 2, 3 or (2, 3), optional
            By default, as in the view. `(2, 3)` puts the two side by side.
        ax : Axes, or one for each plot, optional
            Where to draw, in a figure of your own.
        figsize : (float, float), optional
            The width and height of a new figure, in inches. A small one has less round the plot.
        legend : bool, default True
            Whether there is a legend, and any colour bar.
        title : str, optional
        markers : bool, default False
            Whether classes differ by shape as well as by colour, for print in grey.

        Returns
        -------
        matplotlib.figure.Figure
            Or `ax`, if it was given: a notebook would otherwise show your figure twice.
        """
        return make_figure(
            self._session, epochs, thumbnails, dims, ax=ax, figsize=figsize, legend=legend, title=title, markers=markers
        )

    def save_animation(self, path: PathLike, *, epochs: int | Iterable[int] | None = None, fps: float = 5) -> None:
        """Write the epochs as a GIF, or as an MP4 where matplotlib finds ffmpeg.

        Parameters
        ----------
        path : str or path
        epochs : list of int, or int, optional
            Only these epochs, or this many, evenly spread. By default, all.
        fps : float, default 5
            Epochs in a second.
        """
        save_animation(self._session.state, parse_target(path), epochs, fps)

    def _pictured(self) -> list[tuple[str, Session]]:
        return [("", self._session)]

    def __repr__(self) -> str:
        if self._session.closed:
            return "<FeatureView: closed>"
        return f"<FeatureView: {counted(self._session.state.dataset.count, 'row')}, {len(self.selection):,} selected>"
