"""Everything about the rows that does not change as the model trains."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import isqrt
from typing import Annotated, Any, Self

import numpy as np
import pandas as pd

from .._arrays import Array, Mask, Positions, counted, listed
from .._errors import InputError
from .._storage.stored import Stored
from .._warn import warn
from .column_sample import ColumnSample, sample_columns
from .labels import NO_LABEL, RawLabels
from .matching import listed_names, match_classes, match_targets
from .numbering import Numbering
from .own_names import reconciled
from .parsed import ParsedX
from .per_row import Each, PerRow
from .pictures import as_pictures
from .previews import Previews, TablePreviews, parse_previews
from .sampling import check_count, draw_sample
from .sources import parse_targets
from .table import Table, parse_table
from .tagged_sentences import sentence_numbers
from .tasks import Labels

_REORDERED = "y has the index of X in another order, but is matched by position. Pass y.loc[X.index]."


@dataclass(frozen=True)
class Dataset(PerRow):
    table: Annotated[Table, Each()]
    y: Table | None  # as the caller gave it, for the rows that the view was made with. See `edited_y`
    labels: Annotated[Labels, Each()]
    held_out: Annotated[Mask, Each()]
    notes: tuple[str, ...]
    numbering: Annotated[Numbering, Each()]
    display: Annotated[Table | None, Each()] = None
    output: str = "output"  # its name, among a model's several
    lacks_X: bool = False  # loaded from a file that does not hold X, so `table` only previews it
    extras: Annotated[Table | None, Each()] = None  # columns that came with X, and that the model does not read
    whole_y: Table | None = None  # like `y`, of all the caller's rows, where those held are a sample
    given: Annotated[Labels | None, Each()] = None  # the labels before any edit
    dropped: Annotated[Mask | None, Each()] = None
    first_added: int | None = None  # the rows from this one on came after the view was made
    confirmed: Annotated[Mask | None, Each()] = None  # the rows whose label the user has checked and kept
    audited: Annotated[Mask | None, Each()] = None  # held out at random, for the user to label. None until teaching
    own_names: tuple[str, ...] = ()  # of the classes of the data set or folder that the view was made from
    remarks: tuple[str, ...] = ()  # those of `notes` that ask nothing of the user
    sentence_count: int = 0  # if the rows are words, with the columns of `parse_sentences`

    def changed(self, **changes: Any) -> "Dataset":
        """A copy with those fields changed, which keeps the previews that were already worked out."""
        new = replace(self, **changes)
        vars(new).update({name: value for name, value in vars(self).items() if name not in vars(new)})
        return new

    def append(self, more: "Self | int", **changes: Any) -> Self:
        sentences = self.sentence_count + getattr(more, "sentence_count", 0)
        return super().append(more, **{"sentence_count": sentences} | changes)

    @property
    def kept(self) -> Mask:
        return np.ones(self.count, bool) if self.dropped is None else ~self.dropped

    @property
    def edited(self) -> Mask:
        was, now = (self.given or self.labels).cells, self.labels.cells
        return (was != now) & ((was == was) | (now == now))

    @property
    def may_judge(self) -> Mask:
        """The rows that a score can be of. Labels that a user chose to give while teaching are no fair sample."""
        if self.audited is None:
            return self.kept
        return self.kept & self.held_out & (self.audited | (self.given or self.labels).known)

    @property
    def tampered(self) -> Mask:
        """The rows whose edit could change a score. Answering an audit is no such edit, but dropping its rows is."""
        if self.audited is None:
            return self.edited | ~self.kept
        given = self.as_given.labels
        return given.known & ((given.cells != self.labels.cells) | ~self.kept)

    @property
    def as_given(self) -> "Dataset":
        """The dataset as it was before any label was edited or any row dropped. An audit's answers count as given."""
        labels = self.given or self.labels
        if self.audited is not None:
            labels = labels.with_cells(np.where(self.audited & ~labels.known, self.labels.cells, labels.cells))
        return self.changed(labels=labels, given=None, dropped=None)

    @property
    def sentences(self) -> Array:
        """A number for each row, which is equal for rows that are not independent: the words of one sentence."""
        return sentence_numbers(self.table) if self.sentence_count else np.arange(self.count)

    def folds(self, count: int, rows: Positions) -> Array:
        """A random fold for each of some rows, the same for the words of one sentence."""
        sentences, places = np.unique(self.sentences[rows], return_inverse=True)
        return (np.random.default_rng(0).permutation(len(sentences)) % count)[places]

    @property
    def has_split(self) -> bool:
        """Whether `test=` held rows out. Added rows count as held out, but say nothing about the others."""
        return bool(self.held_out[: self.first_added].any())

    @cached_property
    def previews(self) -> Previews:
        own = parse_previews(self.display or self.table.shown)
        if self.display or not self.extras or own.kind != "table" or self.table.frame is not None:
            return own
        return parse_previews(self.extras)  # rather than tokens, or numbers with no names

    @property
    def square_side(self) -> int | None:
        """The side in pixels, if the rows are shown as a table of numbers but could be square pictures."""
        frame = self.table.frame
        shape: Any = getattr(self.table.source, "shape", ())
        is_numbers = (
            all(each.is_numeric() for each in frame.schema.values()) if frame is not None else self.table.is_numbers
        )
        side = isqrt(shape[1]) if is_numbers and len(shape) == 2 and not self.display else 0
        return side if side >= 8 and side * side == shape[1] and not isinstance(self.table.source, Stored) else None

    @property
    def unreadable(self) -> Mask:
        mask = np.zeros(self.count, bool)
        mask[list(self.table.unreadable)] = True
        return mask

    @cached_property
    def inputs(self) -> Previews:
        """What explains a row: its image, else a frame's named columns, else whatever is shown for it."""
        return (
            self.previews if self.table.frame is None or self.previews.kind == "image" else parse_previews(self.table)
        )

    @cached_property
    def named_columns(self) -> dict[str, tuple[TablePreviews, int]]:
        """Where each column of X and of the display is, if they are frames."""
        tables = self.extras, self.table, self.display
        frames = [TablePreviews(each) for each in tables if each and each.frame is not None]
        return {str(name): (frame, number) for frame in frames for number, name in enumerate(frame.names)}

    @cached_property
    def column_sample(self) -> ColumnSample:
        return sample_columns(self.named_columns, self.count)


@dataclass(frozen=True)
class Inputs(PerRow):
    """The caller's arguments, checked against each other before the model is run."""

    table: Annotated[Table, Each()]
    y: RawLabels | None
    held_out: Annotated[Mask, Each()]
    display: Annotated[Table | None, Each()]
    class_names: Any
    numbering: Numbering
    extras: Annotated[Table | None, Each()] = None
    own_names: list[str] | None = None  # of the data set's classes
    sentence_count: int = 0

    def matched(self, class_count: int | None, classes: Array | None, predicted: Array) -> tuple[Dataset, list[str]]:
        """The dataset for a model with that many classes, or None for a regression; and what to warn of."""
        labels: Labels
        problems: list[str] = []
        remarks: list[str] = []
        extras = self.extras
        if class_count is not None:
            given, names = self.y, self.class_names
            if given and self.own_names:
                given, names, problems = reconciled(given, self.own_names, names, classes, class_count)
                extras = self._with_own_labels() if problems else extras
            labels, more, remarks = match_classes(given, predicted, class_count, classes, names)
            problems += more
        elif self.class_names is not None:
            raise InputError("class_names was given, but the model is a regression. If it is not, pass task=.")
        else:
            labels = match_targets(self.y, self.table.count)
        y = self.y.table if self.y else None
        if y and self.numbering.sample is None and is_reordered(self.table, y):
            problems.append(_REORDERED)
        if failed := self.table.unreadable:
            files = listed([failed[row] for row in sorted(failed)])
            problems.append(f"{counted(len(failed), 'picture')} could not be read, and cannot be drawn: {files}.")
        if self.numbering.sample is not None:
            remarks.append(
                f"A sample of {self.table.count:,} of the {self.numbering.total:,} rows is drawn. "
                "Scores, selections and analyses cover only those."
            )
        notes = *problems, *remarks
        return Dataset(
            self.table,
            y,
            labels,
            self.held_out,
            notes,
            self.numbering,
            self.display,
            extras=extras,
            whole_y=self.y.whole if self.y else None,
            own_names=tuple(self.own_names or ()),
            sentence_count=self.sentence_count,
            remarks=tuple(remarks),
        ), problems

    def _with_own_labels(self) -> Table:
        """The extras, with labels that the model does not know kept as a column."""
        assert self.y
        cells: Any = self.y.values
        cells = pd.Series(cells).map(dict(enumerate(self.own_names or ()))) if cells.dtype.kind in "iu" else cells
        frame = self.extras.source if self.extras else pd.DataFrame()
        return Table(frame.assign(**{"class": pd.Series(cells).mask(self.y.missing)}), self.table.count)

    def for_each_output(self, count: int, is_classifier: bool, title: str) -> tuple[list[Dataset], list[str]]:
        """A dataset for each output of a multi-label or multi-output model; and what to warn of."""
        y = self.y.as_indicators(count) if self.y and is_classifier else self.y
        notes: tuple[str, ...] = ()
        if y and not is_classifier and y.values.ndim == 1:  # as for quantiles
            y, notes = (
                replace(y, values=np.tile(y.values[:, None], count)),
                ("Every output is compared with the one y.",),
            )
        if y and y.values.shape[1:] != (count,):
            hint = " If they are rival classes, the link should be a softmax." if is_classifier else ""
            raise InputError(f"The model has {count} separate outputs, so y needs {count} columns.{hint}")
        frame = y.table.frame if y and not notes else None
        own = self.own_names if len(self.own_names or ()) == count else None
        names = listed_names(self.class_names, count) or own or (frame.columns if frame is not None else None)
        datasets, problems = [], []
        gaps = np.zeros((0, count), bool) if y is None else y.values != y.values
        if y and is_classifier and (y.values == 0).any():  # then -1 is no sign, even in a column without a 0
            gaps |= np.isin(y.values, NO_LABEL)
        for number, name in enumerate(map(str, names or (f"{title} {number}" for number in range(count)))):
            column = y and replace(y, values=y.values[:, number], missing=gaps[:, number], name=name)
            one = replace(self, y=column, class_names=[f"not {name}", name] if is_classifier else None, own_names=None)
            dataset, more = one.matched(2 if is_classifier else None, None, np.zeros(self.table.count))
            datasets.append(replace(dataset, output=name, notes=dataset.notes + notes))
            problems += more
        return datasets, problems


def is_reordered(table: Table, other: Table) -> bool:
    first, second = table.pandas_index, other.pandas_index
    if first is None or second is None:
        return False
    # A reset index on either side is how people say that position is meant.
    plain = np.arange(table.count)
    if np.array_equal(first, plain) or np.array_equal(second, plain):
        return False
    return bool(not first.equals(second) and first.isin(second).all())


def parse_inputs(
    source: ParsedX, test: Any, display: Any, class_names: Any, sample: Any
) -> tuple[Inputs, dict[Any, RawLabels]]:
    """The inputs, as yet without labels, and the labels of each output; both cut down to the sample."""
    table, extras, lengths = source.table, source.extras, source.sentence_lengths
    if lengths is not None:
        if sample is not None:
            raise InputError("sample= would take words out of their sentences. Pass fewer sentences.")
        chosen = Numbering(len(lengths)).from_caller_rows(test, "test, which counts sentences,")
        test = np.repeat(np.isin(np.arange(len(lengths)), chosen), lengths)
    display = source.display if display is None else display
    size = check_count(table.count, sample)
    targets = parse_targets(source.y, table.count)
    held_out = np.zeros(table.count, bool)
    display = display[:] if hasattr(display, "column_name") else display
    shown = None if display is None else as_pictures(parse_table(display, "display"))
    if shown and shown.count != table.count:
        raise InputError(f"X has {table.count:,} rows but display has {shown.count:,}. Pass one item for each row.")
    indexes = (each.pandas_index for each in (table, shown, *(given.table for given in targets.values())) if each)
    numbering = Numbering(table.count, index=next((index for index in indexes if index is not None), None))
    held_out[numbering.from_caller_rows(test, "test")] = True
    if size == table.count:
        targets = {name: replace(given, table=given.table.copied()) for name, given in targets.items()}
        shown = shown and shown.copied()
        inputs = Inputs(table.copied(), None, held_out, shown, class_names, numbering, extras, source.class_names)
        return replace(inputs, sentence_count=0 if lengths is None else len(lengths)), targets
    if any(is_reordered(table, given.table) for given in targets.values()):
        warn(_REORDERED)
    kept = draw_sample(size, next(iter(targets.values()), None), held_out)
    numbering = replace(numbering, sample=kept)
    inputs = Inputs(table, None, held_out, shown, class_names, numbering, extras, source.class_names).take(kept)
    return inputs, {name: replace(given.take(kept), whole=given.table.copied()) for name, given in targets.items()}
