"""The kernel's answers to the side panel. js/state/answers.ts has the same shapes."""

from typing import TYPE_CHECKING, Any

import numpy as np

from .._analysis.clusters import Clusters
from .._analysis.explain import Explanation
from .._analysis.ranking import Ranking
from .._arrays import Array
from .._data.labels import Classes
from .messages import describe_frame, page_serial
from .wire import decode_rows, small_codes

if TYPE_CHECKING:
    from .._jupyter.view import FeatureView

_RANKED = 24
_EXPLAINED = 10


def answer(view: "FeatureView", question: str, asked: dict[str, Any], data: bytes) -> Any:
    """Questions that are about some rows carry those rows, so that a running cell cannot change their meaning."""
    dataset, numbering = view._run.dataset, view._numbering
    rows = decode_rows(asked["encoding"], data, dataset.count) if "encoding" in asked else None
    positions = None if rows is None else numbering.to_caller_rows(rows)
    match question:
        case "previews" if rows is not None:
            return dataset.previews.describe(rows)
        case "outliers" | "label_issues" | "novelty":
            return _ranking(view, view._ranked(question, _RANKED, rows))
        case "mesh":
            current = page_serial(view._run.frame, view.dims) == asked["serial"]
            return view._zoomed(asked["limits"]) if current else None
        case "neighbors":
            return _ranking(view, view._ranked(question, asked["row"], _RANKED))
        case "clusters":
            return _clusters(view._found("cluster", view._findings.clusters(asked["count"], rows)))
        case "explain":
            return _explanation(view.explain(positions))
        case "rows_like":
            explanation = view.explain(positions)
            return explanation._held_rows_like(explanation.columns[asked["rank"]]).astype(np.uint32)
        case "frames":
            wanted = (frame for frame in view._frames() if page_serial(frame, view.dims) in asked["serials"])
            return [describe_frame(frame, dataset, view.dims) for frame in wanted]
        case "lay_out":
            return _lay_out(view, asked)
        case "save_group":
            return view.groups.add(asked["name"], positions)
        case "rename_group":
            return view.groups.rename(asked["name"], asked["to"])
        case "delete_group":
            view.groups.pop(asked["name"], None)
            return None
    raise ValueError(f"The page asked for {question!r}, which this kernel does not know.")


def _lay_out(view: "FeatureView", asked: dict[str, Any]) -> None:
    if asked.get("pair"):
        pair = view.pair
        view._open_pair(tuple(asked["pair"]), asked["mode"])
        type(view).pair.announce(view, pair)
    if asked.get("plane") and (slicer := view._run.options.slicer):
        asked["plane"] = [slicer.columns.names[number] for number in asked["plane"]]
    if asked.get("through") is not None:
        asked["through"] = view._numbering.position(asked["through"])
    for name in ("dims", "mode", "output", "plane", "through"):
        if name in asked:
            setattr(view, name, asked[name])


def _ranking(view: "FeatureView", ranking: Ranking) -> dict[str, Any]:
    labels, likelier = view._run.dataset.labels, None
    if ranking.likelier is not None and isinstance(labels, Classes):
        names = dict(zip(labels.values.tolist(), labels.names, strict=True))
        likelier = [names.get(label, "?") for label in ranking.likelier.tolist()]
    elif ranking.likelier is not None:
        likelier = [f"{value:.4g}" for value in ranking.likelier]
    return {"rows": ranking.indices.tolist(), "scores": ranking.scores[ranking.indices].tolist(), "likelier": likelier}


def _clusters(found: Clusters) -> dict[str, Any]:
    table = [
        {"size": entry.size, "mix": list(entry.mix.items()), "error": entry.error, "typical": entry.typical}
        for entry in found.table
    ]
    noise = found.noise and {"size": found.noise.size, "error": found.noise.error}
    return {"codes": small_codes(found.labels, len(table)), "table": table, "noise": noise}


def _explanation(found: Explanation) -> dict[str, Any]:
    described: dict[str, Any] = {"against": found.against, "errors": [found.error_inside, found.error_outside]}
    if found.mean_image is not None and found.difference_image is not None:
        pixels = np.stack([_bytes(found.mean_image * np.ones(3)), _bytes(_diverging(found.difference_image))])
        return described | {"traits": [], "images": {"kind": "image", "shape": pixels.shape[1:], "pixels": pixels}}
    traits = []
    strongest = found.to_frame().head(_EXPLAINED)
    for column, (effect, inside, outside, level) in zip(found.columns, strongest.itertuples(index=False), strict=False):
        histogram = found.histogram(column)
        traits.append(
            {
                "name": column if isinstance(column, str) else f"column {column}",
                "level": level if isinstance(level, str) else None,
                "effect": effect,
                "means": [inside, outside],
                "histogram": None if histogram is None else histogram.tolist(),
            }
        )
    return described | {"traits": traits, "images": None}


def _diverging(difference: Array) -> Array:
    """Red where the inside is brighter and blue where it is darker, on white."""
    signed = difference.mean(axis=2, keepdims=True)
    strength = np.abs(signed) / (np.abs(signed).max() or 1)
    return 1 - strength * (1 - np.where(signed > 0, [0.75, 0.1, 0.15], [0.1, 0.35, 0.7]))


def _bytes(image: Array) -> Array:
    return (image.clip(0, 1) * 255).round().astype(np.uint8)
