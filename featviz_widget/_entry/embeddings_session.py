"""From the arguments of `explore_embeddings` to a session."""

from dataclasses import replace
from typing import Any

import numpy as np

from .._arrays import Array, dense, finite_rows, listed
from .._data.matching import own_classes
from .._data.numbering import Numbering
from .._data.parsed import ParsedX
from .._data.table import parse_table
from .._errors import InputError
from .._layouts import LAYOUTS
from .._layouts.frame import undrawn_notes
from .._layouts.map import MapLayout
from .._models.arrays import parse_features
from .._models.embeddings import held_features
from .._models.model_output import ModelOutput
from .._session.session import Session
from .._session.sources import FeaturesSource, Source
from .._storage.blocks import collected
from .sessions import ViewOptions, new_session


def embeddings_session(
    embeddings: Any, y: Any, probabilities: Any, coords: Any, encoder: Any, options: ViewOptions
) -> Session:
    encode = _parse_encoder(encoder)
    inputs, arguments = options.parse(ParsedX(parse_table(embeddings, "embeddings"), y))
    features, given, numbering = parse_features(inputs.table.source, "embeddings"), arguments.y, inputs.numbering
    drawn, layouts = collected(finite_rows, features), dict(LAYOUTS)
    if coords is not None:
        coords = dense(held_features(coords, numbering, "coords"), np.float64)
        if coords.shape[1] != 2:
            raise InputError(f"coords must have two columns, but has {coords.shape[1]}. Pass coords[:, :2].")
        drawn, layouts["map"] = drawn & finite_rows(coords), MapLayout(coords)
    if probabilities is None:
        classes = own_classes(given, options.task)
        dataset, problems = replace(inputs, y=given).matched(None if classes is None else len(classes), classes, drawn)
        output = ModelOutput.unpredicted(features, drawn, dataset.labels.task)
    else:
        chances = _parse_probabilities(probabilities, numbering)
        chances[~(drawn & finite_rows(chances))] = np.nan
        output = ModelOutput.of_probabilities(features, chances)
        inputs = replace(inputs, y=given and replace(given, categories=None))  # the columns are in sorted order
        dataset, problems = inputs.matched(output.class_count, None, output.predicted)
    if not output.drawn.any():
        raise InputError("Every row holds NaN or infinity, so there is nothing to draw.")
    options = replace(options, mode=options.mode or "map")
    source = FeaturesSource(layouts, encoder=encode) if probabilities is None else Source(layouts, encoder=encode)
    return new_session(source, [dataset], problems + undrawn_notes(output.drawn), [output], options)


def _parse_probabilities(values: Any, numbering: Numbering) -> Array:
    """A column for each class. One column is the second of two."""
    values = parse_table(values, "probabilities").to_numpy()
    chances = held_features(values.reshape(len(values), -1), numbering, "probabilities").astype(np.float64)
    remedy = "If they are logits, pass scipy.special.softmax(logits, axis=1)."
    if (beyond := (chances < 0) | (chances > 1 + 1e-6)).any():
        raise InputError(f"probabilities must lie from 0 to 1, but hold {listed(chances[beyond], 3)}. {remedy}")
    if chances.shape[1] == 1:
        return np.hstack([np.maximum(1 - chances, 0), chances])
    if len(odd := np.flatnonzero(np.abs(chances.sum(axis=1) - 1) > 0.02)):
        total, row = chances[odd[0]].sum(), numbering.position(int(odd[0]))
        raise InputError(f"Each row of probabilities must sum to 1, but row {row} sums to {total:.3g}. {remedy}")
    return chances


def _parse_encoder(encoder: Any) -> Any:
    """A sentence transformer can be called too, but only on tokens."""
    encode = getattr(encoder, "encode", None) or getattr(encoder, "transform", encoder)
    if encoder is not None and (isinstance(encoder, str) or not callable(encode)):
        raise InputError(f"encoder must be a function from a list of rows to their embeddings, not {encoder!r}.")
    return encode
