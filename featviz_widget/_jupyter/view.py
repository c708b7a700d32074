"""The view that users hold. Each member is a docstring and a line that calls the session."""

from collections.abc import Mapping
from typing import Any, cast

import pandas as pd

from .._analysis.changes import Changes
from .._analysis.drift import Drift
from .._analysis.dynamics import Dynamics
from .._arrays import Array, Positions, counted
from .._data.limits import Limits
from .._io.pictures.palette import palette_by_label
from .._layouts.camera import Camera
from .._session.adding import add
from .._session.groups import Groups
from .._session.questions import (
    changes_of,
    drift_of,
    dynamics_of,
)
from .._session.recording import metrics_table, record, record_any
from .._session.selected import Selected
from .._session.session import Session
from .._session.state import AddedRows
from .analysing import Analysing
from .channel import Channel
from .deciding import Deciding
from .editing import Editing
from .probing import Probing
from .saving import Saving
from .setting import Checked, setting
from .showing import LiveFirst
from .teaching import Teaching


class FeatureView(Checked, Analysing, Editing, Teaching, Deciding, Probing, Saving, LiveFirst, Channel):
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

    @setting
    def threshold(self) -> float | None:
        """Of two classes: the probability from which the second is predicted; `None` for the model's own."""
        return self._session.state.threshold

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

    def _pictured(self) -> list[tuple[str, Session]]:
        return [("", self._session)]

    def __repr__(self) -> str:
        if self._session.closed:
            return "<FeatureView: closed>"
        return f"<FeatureView: {counted(self._session.state.dataset.count, 'row')}, {len(self.selection):,} selected>"
