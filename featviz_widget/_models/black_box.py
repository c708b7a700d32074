"""A model over its input space: it is asked about places where there is no row."""

from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np

from .._arrays import Array, Features, Mask
from .._data.labels import RawLabels
from .._data.table import Table, parse_table
from .._data.tasks import class_margins
from .._errors import InputError
from .answers import Answers, ask_in_batches
from .model_output import ModelOutput
from .output_format import OutputFormat
from .predictor import Predictor
from .scored import ScoredModel


class BlackBox(ScoredModel):
    """A model whose features are its inputs. `preprocess` turns the caller's rows into what it is given."""

    def __init__(
        self,
        predictor: Predictor,
        table: Table,
        y: RawLabels | None,
        preprocess: Callable[[Table], Table],
        features: Features,
    ) -> None:
        super().__init__(predictor, preprocess(table), y)
        self._preprocess, self._features = preprocess, features
        self._usual_lead = 1.0

    def on(self, table: Table, is_more: bool, features: Features = None) -> Self:
        """The same model on other rows, whose `features` the caller works out."""
        twin = super().on(self._preprocess(table), is_more)
        twin._features = features
        return twin

    def evaluate(self) -> ModelOutput:
        with self.predictor.running():
            output, _, usable = self.read(self.predictor.answer)
        if output.separate:
            raise InputError(
                f"The model has {output.width} separate outputs, but a boundary shows one. "
                "Pass a function that picks it, such as lambda X: model.predict(X)[:, 0]."
            )
        if not self.is_row_by_row:
            raise InputError(
                f"What {self.predictor.name} gives a row depends on the other rows in the call, so it has no "
                "prediction for a place. Pass a function that treats each row by itself."
            )
        output = replace(output.drawing_only(usable), features=self._features, note="", origin="columns")
        if output.class_count and output.drawn.any():
            leads = class_margins(output.scores[output.drawn], output.predicted[output.drawn])[0]
            self._usual_lead = float(np.median(np.abs(leads))) or 1.0
        return output

    def decide(self, rows: Any) -> Array:
        """The class codes of some rows in the caller's kind of container, -1 for none; or their values."""
        output_format = self._output_format
        return output_format.predictions(self._ask([output_format.decider or output_format.method], rows))

    def scores(self, rows: Any) -> Array:
        """The model's scores for those rows, or its decisions if it has no scores."""
        return self._output_format.as_scored(self._ask(self._output_format.methods, rows)).scores

    def assess(self, rows_at: Callable[[Array], Any], places: Array, shaded: Mask) -> tuple[Array, Array | None]:
        """The prediction at some places; and where the model says, how sure it is at the `shaded`, from 0 to 1."""
        output_format = self._output_format
        deciding = output_format.decider or output_format.method
        answers = self._ask([deciding], rows_at(places))
        codes = output_format.predictions(answers)
        if output_format.kind in ("values", "labels") or not shaded.any():
            return codes, None
        answers = {deciding: answers[deciding][shaded]}
        if others := [method for method in output_format.methods if method != deciding]:
            answers |= self._ask(others, rows_at(places[shaded]))
        output = replace(output_format.as_scored(answers), decisions=codes[shaded])
        if output_format.is_overruled or output.link == "identity" or output.confidence is None:
            return codes, np.tanh(1.5 * class_margins(output.scores, codes[shaded])[0] / self._usual_lead)
        count = max(2, output.width)
        return codes, (output.confidence * count - 1) / (count - 1)

    def require_unchanged(self) -> None:
        """A background from today's model must not go behind yesterday's predictions."""
        if not self.is_unchanged():
            raise InputError(
                "The model no longer gives the same predictions for the same rows. After training, call view.record()."
            )

    @property
    def _output_format(self) -> OutputFormat:
        assert self.output_format, "It has been evaluated."
        return self.output_format

    def _ask(self, methods: Collection[str], rows: Any) -> Answers:
        table = self.predictor.prepared(self._preprocess(parse_table(rows)))
        size = 4 * (self.predictor.batch_rows(table) or table.count)
        with self.predictor.running():
            order, answers = ask_in_batches(table.groups(size), partial(self.predictor.answer, methods))
        return answers if table.is_uniform else {name: each[np.argsort(order)] for name, each in answers.items()}
