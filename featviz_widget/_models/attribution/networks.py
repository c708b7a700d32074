"""Attribution to a network's pixels, tokens or columns."""

from dataclasses import replace
from typing import Any

import numpy as np

from ..._arrays import Array, dense, evenly
from ..._data.picture_preprocessing import PreprocessedPictures
from ..._data.previews import TextPreviews
from ..network import Activation, Network
from ..network_adapter import NetworkAdapter
from ..scored import ScoredModel
from .integration import integrated
from .network_rows import NetworkRow, Parts, parts_of
from .result import INTEGRATED, SAMPLED, Attribution, Target, adds_up, numbered, outdated, refusal

_TYPICAL_ROWS = 64
_ORDERS = 32  # in which the columns are put in, each into another typical row
_MOST_SAMPLED_COLUMNS = 256  # each takes a pass over that many rows


def of_network(adapter: NetworkAdapter | ScoredModel, target: Target) -> Attribution:
    row = NetworkRow(adapter, target)
    parts = row.parts
    name = "input_ids" if "input_ids" in parts else max(parts, key=lambda name: parts[name].size)
    main = parts[name][0]
    if main.dtype.kind not in "biuf":
        raise refusal(adapter.model, "reads text itself, which has no gradient")
    with row.running():
        if target.output.head and main.ndim > 1 and (found := _activation_map(row, main)):
            return found
        row.find_score()
        if not row.is_drawn(row.scores(parts)[0]):
            raise outdated()
        if main.ndim > 1:
            return _of_array(row, name)
        if name == "input_ids":
            return _of_tokens(row, name)
        return _of_columns(row, name)


def _of_columns(row: NetworkRow, name: Any) -> Attribution:
    """Attribute to columns by gradients; or by swapping values where there are none, as for indices and steps."""
    are_tokens = _are_tokens(row, name)
    can_sample = sum(part.size for part in row.parts.values()) <= _MOST_SAMPLED_COLUMNS and _typical(row) is not None
    if are_tokens or not (row.network.embeds_tokens and can_sample):
        try:
            found = _of_tokens(row, name) if are_tokens else _of_numbers(row)
        except Exception:  # each framework has its own ways to say that there is no gradient
            if not can_sample:
                raise
        else:
            if adds_up(found) or not can_sample:
                return found
    return _sampled(row)


def _are_tokens(row: NetworkRow, name: Any) -> bool:
    """Whether that part is a sequence for an embedding, and any other only its mask or its length."""
    main, others = row.parts[name], [part for key, part in row.parts.items() if key != name]
    masks = (part.shape == main.shape and np.isin(part, (0, 1)).all() for part in others)
    lengths = (part.shape == (1,) and part.dtype.kind in "iu" and part[0] <= main.size for part in others)
    is_sequence = row.network.embeds_tokens and main.dtype.kind in "iu" and main.size > 1
    return is_sequence and all(map(max, masks, lengths))


def _typical(row: NetworkRow) -> Parts | None:
    """A spread of the rows that have this one's shape."""
    drawn = np.flatnonzero(row.target.output.drawn)
    for _, batch in row.table.groups_of(drawn[evenly(len(drawn), _TYPICAL_ROWS)]):
        parts = parts_of(batch)
        if all(parts[name].shape[1:] == part.shape[1:] for name, part in row.parts.items()):
            return parts
    return None


def _of_tokens(row: NetworkRow, name: Any) -> Attribution:
    def along(steps: Array) -> tuple[Array, Array]:
        return row.gradients(row.repeated(len(steps)), name, steps)

    values, base = integrated(along)
    found = row.target.result(values, row.parts[name][0].tolist(), INTEGRATED, base)
    return _words(row.target, found, getattr(row.table, "tokenizer", None))


def _of_numbers(row: NetworkRow) -> Attribution:
    """Attribute to every input together, with the mean row as the baseline."""
    typical = _typical(row) or {name: np.zeros_like(part) for name, part in row.parts.items()}
    values, base = _from_baseline(row, {name: part.mean(axis=0) for name, part in typical.items()})
    return row.target.result(values, _column_names(row), INTEGRATED, base)


def _of_array(row: NetworkRow, name: Any) -> Attribution:
    """Attribute to a picture or a series, with zeros as the baseline. Any other inputs keep their values."""
    main = row.parts[name][0]
    values, base = _from_baseline(row, {name: np.zeros(main.shape)})
    if row.target.dataset.previews.kind != "image":
        return row.target.result(values, numbered(values.size), INTEGRATED, base)
    values = values.reshape(main.shape)
    return _pixels(row, values.sum(_channel_axis(row.network, main)) if main.ndim == 3 else values, INTEGRATED, base)


def _from_baseline(row: NetworkRow, baseline: Parts) -> tuple[Array, float]:
    """Integrated gradients for the parts that have a baseline, flat and end to end; and the baseline's score."""
    candidates = {name: row.parts[name][0].astype(np.float64) - start for name, start in baseline.items()}

    def along(steps: Array) -> tuple[Array, Array]:
        points = row.repeated(len(steps))
        for name, way in candidates.items():
            points[name] = (baseline[name] + np.multiply.outer(steps, way)).astype(np.float32)
        shares = []
        for name, way in candidates.items():
            scores, gradients = row.gradients(points, name)
            shares.append((gradients * way).reshape(len(steps), -1))
        return scores, np.hstack(shares)

    return integrated(along)


def _sampled(row: NetworkRow) -> Attribution:
    """The row's values replace those of typical rows one at a time, in random orders. Each gets the change it makes."""
    typical = _typical(row)
    assert typical
    columns = [(name, place) for name, part in row.parts.items() for place in np.ndindex(part.shape[1:])]
    mixed = {name: part[np.resize(evenly(len(part), _ORDERS), _ORDERS)] for name, part in typical.items()}
    orders = np.random.default_rng(0).permuted(np.tile(np.arange(len(columns)), (_ORDERS, 1)), axis=1)
    values, scores = np.zeros(len(columns)), row.scores(mixed)
    base = float(scores.mean())
    for turn in orders.T:
        for line, column in enumerate(turn):
            name, place = columns[column]
            mixed[name][line, *place] = row.parts[name][0, *place]
        before, scores = scores, row.scores(mixed)
        np.add.at(values, turn, (scores - before) / _ORDERS)
    return row.target.result(values, _column_names(row), SAMPLED, base)


def _column_names(row: NetworkRow) -> list[Any]:
    """The caller's column names for one input. For several, each input's name, numbered if it is wide."""
    if len(row.parts) == 1:
        (part,), own = row.parts.values(), row.target.column_names(row.table)
        return own if own and len(own) == part.size else numbered(part.size)
    names, declared = [], dict(enumerate(row.network.signature.names))
    for key, part in row.parts.items():
        title = key if isinstance(key, str) else declared.get(key, f"input {key}")
        names += [title] if part.size == 1 else [f"{title}[{place}]" for place in range(part.size)]
    return names


def _pixels(row: NetworkRow, values: Array, method: str, base: float) -> Attribution:
    if isinstance(row.table, PreprocessedPictures) and values.ndim == 2:
        values = row.table.upright(int(row.target.rows[0]), values)
    return row.target.result(values, None, method, base)


def _channel_axis(network: Network, row: Array) -> int:
    return 0 if row.shape[0] <= 4 and (network.images_channels_first or row.shape[2] > 4) else 2


def _activation_map(row: NetworkRow, picture: Array) -> Attribution | None:
    """Where the head reads a layer's average over space, each place's share of the score is exact."""
    network, target = row.network, row.target
    features, maps = dense(target.output.features[target.rows])[0], []

    def keep(activation: Activation) -> None:
        for axis in (1, 3) if len(activation.shape) == 4 else ():
            if activation.shape[axis] == len(features) < np.prod(activation.shape):
                cells = np.moveaxis(activation.values(), axis, 3)[0]
                if np.allclose(cells.mean(axis=(0, 1)), features, 1e-3, 1e-4 * np.abs(features).max()):
                    maps.append(cells @ target.head[0] / (cells.size / len(features)))

    with network.watching_layers(keep):
        network.outputs(row.batch)
    if not maps or picture.ndim > 3:
        return None
    height, width = np.delete(picture.shape, _channel_axis(network, picture)) if picture.ndim == 3 else picture.shape
    values = _spreader(height, maps[-1].shape[0]) @ maps[-1] @ _spreader(width, maps[-1].shape[1]).T
    return _pixels(row, values, "the class activation map", target.head[1])


def _spreader(pixels: int, cells: int) -> Array:
    """Shares each cell's value among the pixels round it, and keeps the sum."""
    centres = ((np.arange(pixels) + 0.5) * cells / pixels - 0.5).clip(0, cells - 1)
    shares = np.maximum(max(1, cells / pixels) - np.abs(centres[:, None] - np.arange(cells)), 0)
    return shares / shares.sum(axis=0)


def _words(target: Target, found: Attribution, tokenizer: Any) -> Attribution:
    previews = target.dataset.previews
    if tokenizer is None:
        return replace(found, kind="words")
    spans = []
    if isinstance(previews, TextPreviews) and tokenizer.is_fast:
        encoded = tokenizer(
            previews.take(target.rows)[0], truncation=True, max_length=len(found.names), return_offsets_mapping=True
        )
        if encoded["input_ids"] == found.names:
            spans = [
                (*place, value)
                for place, value in zip(encoded["offset_mapping"], found.values.tolist(), strict=True)
                if place[1]
            ]
    return replace(found, names=tokenizer.convert_ids_to_tokens(found.names), kind="words", spans=spans)
