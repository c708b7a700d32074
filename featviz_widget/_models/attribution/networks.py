"""Attribution to a network's pixels, tokens or columns."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ..._arrays import Array, dense
from ..._data.previews import TextPreviews
from ..._errors import InputError
from ..network import Activation, Network
from ..network_adapter import NetworkAdapter
from ..scored import ScoredModel
from .result import Attribution, Target, integrated, refusal


def of_network(adapter: NetworkAdapter | ScoredModel, target: Target) -> Attribution:
    network, table = _network_and_output(adapter)[0], adapter.table
    batch = table.take(target.rows)
    parts = (
        dict(batch)
        if isinstance(batch, Mapping)
        else dict(enumerate(batch))
        if isinstance(batch, tuple | list)
        else {0: batch}
    )
    name = "input_ids" if "input_ids" in parts else max(parts, key=lambda name: np.size(dense(parts[name])))
    row = dense(parts[name])[0]
    if row.dtype.kind not in "biuf":
        raise refusal(adapter.model, "reads text itself, which has no gradient")

    def repeated(rows: Array) -> Any:
        each = {key: rows if key == name else np.repeat(dense(part), len(rows), 0) for key, part in parts.items()}
        return (
            each if isinstance(batch, Mapping) else tuple(each.values()) if isinstance(batch, tuple | list) else each[0]
        )

    with network.inference_mode():
        if target.output.head and row.ndim > 1 and (found := _activation_map(network, batch, target, row)):
            return found
        slopes = _differentiator(adapter, target, batch)
        is_tokens = row.dtype.kind in "iu" and row.ndim == 1 and network.embeds_tokens
        baseline = 0.0
        if (
            row.ndim == 1
            and not is_tokens
            and table.is_uniform
            and len(parts) == 1
            and not isinstance(batch, Mapping | tuple | list)
        ):
            baseline = dense(table.probe(64)).mean(axis=0)

        def along(steps: Array) -> tuple[Array, Array]:
            """The scores at those steps from the baseline, and their slopes times the whole way."""
            if is_tokens:
                return slopes(repeated(np.repeat(row[None], len(steps), 0)), name, steps)
            points = baseline + np.multiply.outer(steps, row - np.float64(0) - baseline)
            scores, gradients = slopes(repeated(points.astype(np.float32)), name, None)
            return scores, gradients * (row - np.float64(0) - baseline)

        start, end = map(float, along(np.array([0.0, 1.0]))[0])
        if abs(end - target.score) > 0.05 * (1 + abs(target.score)):
            raise InputError("The model no longer gives this row the score that is drawn. Call view.record().")
        values = integrated(lambda steps: along(steps)[1], end - start)
    method, previews = "integrated gradients", target.dataset.previews
    if is_tokens:
        return _words(target, target.result(values, row.tolist(), method, start), getattr(table, "tokenizer", None))
    if row.ndim > 1 and previews.kind == "image":
        return target.result(
            values.sum(axis=_channel_axis(network, row)) if row.ndim == 3 else values, None, method, start
        )
    frame = target.dataset.table.frame
    is_named = frame is not None and len(frame.columns) == values.size
    return target.result(
        values.ravel(),
        frame.columns if frame is not None and is_named else [f"x{n}" for n in range(values.size)],
        method,
        start,
    )


def _network_and_output(adapter: NetworkAdapter | ScoredModel) -> tuple[Network, str]:
    owner: Any = adapter.predictor if isinstance(adapter, ScoredModel) else adapter
    return owner.network, owner.output


def _differentiator(
    adapter: NetworkAdapter | ScoredModel, target: Target, batch: Any
) -> Callable[..., tuple[Array, Array]]:
    """The score is read from the head's input, since probabilities saturate; with no head, from the output."""
    network, output = _network_and_output(adapter)
    split = adapter.current_split() if isinstance(adapter, NetworkAdapter) else None
    if split and split.pooling == "mean":
        key, (weights, bias) = split.key, target.head
    else:
        outputs = network.outputs(batch)[output].ravel()
        key, weights, bias = None, np.eye(len(outputs))[target.column + target.part], 0.0
        if len(outputs) == 2 and target.output.class_count == 2 and target.output.width == 1:
            weights = min((weights, np.array([-1.0, 1.0])), key=lambda each: abs(outputs @ each - target.score))
        if outputs.dtype.kind != "f" or abs(outputs @ weights - target.score) > 0.05 * (1 + abs(target.score)):
            raise refusal(adapter.model, "has no linear head and gives no logits")

    def slopes(rows: Any, name: Any, steps: Array | None) -> tuple[Array, Array]:
        try:
            scores, gradients = network.gradients(rows, name, steps, key, output, weights)
        except (RuntimeError, LookupError, NotImplementedError) as error:
            raise refusal(adapter.model, f"gives no gradient ({error})") from error
        return scores + bias, gradients

    return slopes


def _channel_axis(network: Network, row: Array) -> int:
    return 0 if row.shape[0] <= 4 and (network.images_channels_first or row.shape[2] > 4) else 2


def _activation_map(network: Network, batch: Any, target: Target, row: Array) -> Attribution | None:
    """Where the head reads a layer's average over space, each place's share of the score is exact."""
    features, maps = dense(target.output.features[target.rows])[0], []

    def keep(activation: Activation) -> None:
        for axis in (1, 3) if len(activation.shape) == 4 else ():
            if activation.shape[axis] == len(features) < np.prod(activation.shape):
                cells = np.moveaxis(activation.values(), axis, 3)[0]
                if np.allclose(cells.mean(axis=(0, 1)), features, 1e-3, 1e-4 * np.abs(features).max()):
                    maps.append(cells @ target.head[0] / (cells.size / len(features)))

    with network.watching_layers(keep):
        network.outputs(batch)
    if not maps or row.ndim > 3:
        return None
    height, width = np.delete(row.shape, _channel_axis(network, row)) if row.ndim == 3 else row.shape
    values = _spreader(height, maps[-1].shape[0]) @ maps[-1] @ _spreader(width, maps[-1].shape[1]).T
    return target.result(values, None, "the class activation map")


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
