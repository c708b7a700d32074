"""Checking a head against the model's own output, whatever the framework."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from .._arrays import Array, Features, Mask, block_spans, counted, finite_rows
from .head import Head, LinkFunction, NoHeadError, apply_link, decide
from .model_output import ModelOutput

# Of the sum of the products' sizes. float32 allows for GPUs, which multiply it with a 10-bit mantissa.
_SUM_TOLERANCE = {"float64": 1e-9, "float32": 1e-3, "float16": 4e-3, "bfloat16": 3e-2}
_TAIL_TOLERANCE = {"float64": 1e-7, "float32": 2e-5, "float16": 4e-3, "bfloat16": 3e-2}
_FIT_FLOOR = 0.02  # of the largest entry of a transform's matrix
_LEAST_LEAD = 1e-6  # of a row's largest score: a little more than float32 coordinates lose
_PROBE_SCALES = (1.0, 30.0, 0.02, 3000.0)


@dataclass(frozen=True)
class OutputTransform:
    """What a model does after a linear layer: `link(z @ matrix + offset)`."""

    link: LinkFunction
    matrix: Array
    offset: Array

    def __call__(self, logits: Array) -> Array:
        return apply_link(self.link, logits @ self.matrix + self.offset)


def find_output_transform(respond: Callable[[Array], Array], units: int, precision: str) -> OutputTransform | None:
    """Feed chosen logits through the rest of the model, and name what it does to them, if it is a link.

    Real rows are not enough: a saturated sigmoid hides a temperature, and a ReLU whose inputs happen to be
    positive looks like the identity.
    """
    random = np.random.default_rng(0)

    def probe(count: int) -> tuple[Array, Array]:
        shape = len(_PROBE_SCALES), count, units
        steps = random.integers(1, 97, shape) * random.choice([-1, 1], shape) / 32  # 0 would leave no room for rounding
        steps[:, :2] = [[3.0], [-3.0]]
        logits = (steps * np.reshape(_PROBE_SCALES, (-1, 1, 1))).reshape(-1, units)
        return logits, np.asarray(respond(logits), np.float64)

    def error(transform: OutputTransform) -> float:
        with np.errstate(all="ignore"):
            # A fitted transform's error is shared among its entries, so even one that should be 0 holds some.
            sizes = np.abs(transform.matrix)
            reach = np.abs(logits) @ (sizes + _FIT_FLOOR * sizes.max()) + np.abs(transform.offset)
            slack = _allowance(
                transform.link, logits @ transform.matrix + transform.offset, reach, _TAIL_TOLERANCE[precision]
            )
            return float(np.nan_to_num(np.abs(transform(logits) - outputs) / slack, nan=np.inf).max())

    logits, outputs = probe(6)
    links: tuple[LinkFunction, ...] = (
        ("identity", "softmax", "sigmoid") if outputs.shape[1] > 1 else ("identity", "sigmoid")
    )
    if outputs.shape[1] == units:
        for link in links:
            if error(plain := OutputTransform(link, np.eye(units), np.zeros(units))) <= 1:
                return plain

    logits, outputs = probe(2 * units + 8)
    scales = list(zip(np.split(logits, len(_PROBE_SCALES)), np.split(outputs, len(_PROBE_SCALES)), strict=True))
    # Link by link, because a softmax over two outputs is also a pair of sigmoids.
    for link in links if np.ptp(outputs, axis=0).any() else ():
        best = min(
            (transform for pair in scales if (transform := _fit_transform(link, *pair))), key=error, default=None
        )
        if best and error(best) <= 1:
            return best
    return None


def _fit_transform(link: LinkFunction, logits: Array, outputs: Array) -> OutputTransform | None:
    with np.errstate(all="ignore"):
        inverse = {"identity": outputs, "sigmoid": special.logit(outputs), "softmax": np.log(outputs)}[link]
        if link == "softmax":
            inverse = inverse - inverse.mean(axis=1, keepdims=True)
    usable = finite_rows(inverse)
    if usable.sum() <= logits.shape[1] + 1:
        return None
    design = np.column_stack([logits, np.ones(len(logits))])[usable]
    # An output near 0 or 1 has few digits left, so it says little about its logit.
    trust = (outputs * (1 - outputs))[usable].min(axis=1, keepdims=True) if link == "sigmoid" else 1.0
    solution = np.linalg.lstsq(design * trust, inverse[usable] * trust, rcond=None)[0]
    return OutputTransform(link, solution[:-1], solution[-1])


def _allowance(link: LinkFunction, logits: Array, reach: Array, tolerance: float) -> Array:
    """How far an output may stray when its logit is off by `tolerance` times `reach`."""
    slack = tolerance * reach
    if link == "identity":
        return slack + np.finfo(np.float32).tiny
    if link == "softmax":
        outputs = apply_link(link, logits)
        logits = special.logit(np.clip(outputs, 1e-300, 1 - 1e-16))
        link, slack = "sigmoid", 2 * slack.max(axis=1, keepdims=True)
    return apply_link(link, logits + slack) - apply_link(link, logits - slack) + tolerance


def verified(
    name: str, features: Features, head: Head, outputs: Array, precision: str, usable: Mask, own: Array | None = None
) -> ModelOutput:
    """The output of a model whose (N, K) `outputs` the head reproduces on every usable row.

    `own` holds the model's class codes, where it decides by more than its outputs.
    """
    logits = head.logits(features)
    logits[~(usable & finite_rows(outputs))] = np.nan
    sizes = np.abs(head.weights)
    wrong, worst = 0, 0.0
    with np.errstate(all="ignore"):
        for span in block_spans(features):
            reach = abs(features[span]) @ sizes + np.abs(head.bias)
            error = np.abs(apply_link(head.link, logits[span]) - outputs[span])
            beyond = error > _allowance(head.link, logits[span], reach, _SUM_TOLERANCE[precision])
            if own is not None:
                rival = np.abs(logits[span, 0]) if head.outputs == 1 else _shortfall(logits[span], own[span])
                differs = own[span] != decide(logits[span])
                beyond[:, 0] |= differs & (rival > _SUM_TOLERANCE[precision] * (2 * reach.max(axis=1) + 1))
            if beyond.any():
                wrong, worst = wrong + int(beyond.any(axis=1).sum()), max(worst, float(error[beyond].max()))
    if wrong:
        raise NoHeadError(
            f"The linear head found in {name} does not give the model's own prediction for {counted(wrong, 'row')} "
            f"of {len(logits):,} (outputs differ by up to {worst:.2g}), so its plot would be wrong."
        )
    if head.task == "regression":
        return ModelOutput.of(features, head, np.where(np.isnan(logits), np.nan, outputs))
    if head.is_several:
        is_positive = outputs > 0.5
        return ModelOutput.of(
            features, head, np.where((logits <= 0) & is_positive, 1e-30, logits * (is_positive | (logits < 0)))
        )
    if own is None:
        own = decide(outputs, 0.5 if head.link == "sigmoid" else 0.0)
    return classified(features, head, logits, own)


def classified(features: Features, head: Head, logits: Array, own: Array | None = None) -> ModelOutput:
    """A classifier's output: two logits become their difference, and rounding yields to its `own` decisions."""
    if head.outputs == 2 and not head.is_several:
        link: LinkFunction = "sigmoid" if head.link == "softmax" else head.link
        head = replace(head, weights=np.diff(head.weights), bias=np.diff(head.bias), link=link)
        logits = np.diff(logits)
    if own is not None:
        # Within rounding of the boundary, the model's arithmetic decides, not ours.
        tied = np.flatnonzero((own != decide(logits)) & ~np.isnan(logits[:, 0]))
        if head.outputs == 1:
            logits[tied, 0] = np.where(own[tied], 1e-30, 0.0)
        else:
            logits[tied, own[tied]] = np.nextafter(logits[tied].max(axis=1), np.inf)
    return ModelOutput.of(features, head, logits)


def _shortfall(logits: Array, codes: Array) -> Array:
    return logits.max(axis=1) - logits[np.arange(len(logits)), codes]


def untied(model_output: ModelOutput) -> ModelOutput:
    """Give each predicted class a lead that survives rounding. Votes tie often, and a tie lies on a boundary."""
    scores, rows = model_output.scores.copy(), np.flatnonzero(model_output.drawn)
    winners = rows, model_output.predicted[rows]
    best, lead = scores[winners], _LEAST_LEAD * np.abs(scores[rows]).max(axis=1)
    scores[winners] = -np.inf
    scores[winners] = np.maximum(best, scores[rows].max(axis=1) + lead)
    return replace(model_output, scores=scores)
