"""What the page sets and asks, and the kernel's answers."""

from typing import Any

import numpy as np

from .._analysis.clusters import Clusters
from .._analysis.explain import Explanation
from .._analysis.ranking import Ranking
from .._arrays import Array, frozen
from .._data.limits import parse_limits
from .._data.tasks import Labels
from .._session.commands import SETTERS, set_mode, show_as_recorded, show_nearest
from .._session.findings import analyse, explanation
from .._session.groups import Groups
from .._session.session import Session
from .._session.state import State
from . import schema
from .messages import describe_frame, describe_mesh, describe_previews, page_serial
from .wire import decode_rows, small_codes

_RANKED = 24
_EXPLAINED = 10


def accept(state: State, name: str, value: Any, data: bytes) -> State:
    """The command for a setting that the page changed."""
    if name == "selection":
        return state.with_view(selection=frozen(decode_rows(value["encoding"], data, state.dataset.count)))
    return (show_nearest if name == "epoch" else SETTERS[name])(state, value)


def answer(session: Session, question: str, asked: dict[str, Any], data: bytes) -> Any:
    return _answers(session, question, asked, data).get(question)


def _answers(session: Session, question: str, asked: dict[str, Any], data: bytes) -> schema.Answers:
    """By question, so that its type is checked. Rows come with it, so a running cell cannot change their meaning."""
    state, groups = session.state, Groups(session)
    dataset = state.dataset
    rows: Any = decode_rows(asked["encoding"], data, dataset.count) if "encoding" in asked else None
    chosen = state.view.selection if rows is None else rows

    def found(key: str, **options: Any) -> Any:
        return session.apply(analyse, key, options | {"within": rows}).after.findings[key].result

    match question:
        case "previews":
            return {"previews": describe_previews(dataset, chosen)}
        case "outliers" | "label_issues" | "novelty":
            ranking = _ranking(dataset.labels, found(question, k=_RANKED))
            return {"outliers": ranking, "label_issues": ranking, "novelty": ranking}
        case "neighbors":
            return {"neighbors": _ranking(dataset.labels, found(question, row=asked["row"], k=_RANKED))}
        case "clusters":
            return {"clusters": _clusters(found("cluster", count=asked["count"]))}
        case "explain":
            return {"explain": _explanation(explanation(state, chosen))}
        case "rows_like":
            traits = explanation(state, chosen)
            return {"rows_like": traits._held_rows_like(traits.columns[asked["rank"]]).astype(np.uint32)}
        case "mesh":
            is_current = page_serial(state.frame, state.dims) == asked["serial"]
            mesh = state.detail(parse_limits(asked["limits"])) if is_current else None
            return {"mesh": describe_mesh(mesh) if mesh else None}
        case "frames":
            wanted = (frame for frame in state.frames.values() if page_serial(frame, state.dims) in asked["serials"])
            return {"frames": [describe_frame(frame, dataset, state.dims) for frame in wanted]}
        case "layers":  # asked for, since naming them runs the model
            return {"layers": list(state.layers.named()) if state.layers else []}
        case "lay_out":
            session.apply(_lay_out, asked)
        case "save_group":
            groups.add(asked["name"], state.numbering.to_caller_rows(chosen))
        case "rename_group":
            groups.rename(asked["name"], asked["to"])
        case "delete_group":
            groups.pop(asked["name"], None)
        case _:
            raise ValueError(f"The page asked for {question!r}, which this kernel does not know.")
    return {}


def _lay_out(state: State, asked: dict[str, Any]) -> State:
    if "epoch" in asked:
        return show_as_recorded(state, asked["epoch"])
    if (layout := state.source.layouts.get(asked.get("mode", ""))) and layout.refusal(state.model_output, state.dims):
        state = state.with_view(dims=5 - state.dims)
    if asked.get("pair"):
        return set_mode(state, asked["mode"], tuple(asked["pair"]))
    if asked.get("plane") and state.boundary:
        asked["plane"] = [state.boundary.names[number] for number in asked["plane"]]
    if asked.get("through") is not None:
        asked["through"] = state.numbering.position(asked["through"])
    for name in ("dims", "mode", "output", "embedding", "regions", "plane", "through"):
        state = SETTERS[name](state, asked[name]) if name in asked else state
    return state


def _ranking(labels: Labels, ranking: Ranking) -> schema.Ranking:
    likelier = None
    if ranking.likelier is not None and labels.names:
        names = dict(zip(labels.values.tolist(), labels.names, strict=True))
        likelier = [names.get(label, "?") for label in ranking.likelier.tolist()]
    elif ranking.likelier is not None:
        likelier = [f"{value:.4g}" for value in ranking.likelier]
    return {"rows": ranking.indices.tolist(), "scores": ranking.scores[ranking.indices].tolist(), "likelier": likelier}


def _clusters(found: Clusters) -> schema.Clusters:
    table: list[schema.Cluster] = [
        {"size": entry.size, "mix": list(entry.mix.items()), "error": entry.error, "typical": entry.typical}
        for entry in found.table
    ]
    noise = schema.Noise(size=found.noise.size, error=found.noise.error) if found.noise else None
    return {"codes": small_codes(found.labels, len(table)), "table": table, "noise": noise}


def _explanation(found: Explanation) -> schema.Explanation:
    traits: list[schema.FeatureEffect] = []
    errors = found.error_inside, found.error_outside
    described = schema.Explanation(against=found.against, errors=errors, traits=traits, images=None)
    if found.mean_image is not None and found.difference_image is not None:
        pixels = np.stack([_bytes(found.mean_image * np.ones(3)), _bytes(_diverging(found.difference_image))])
        return described | {"images": {"kind": "image", "shape": pixels.shape[1:], "pixels": pixels}}
    strongest = found.to_frame().head(_EXPLAINED)[["effect", "inside", "outside", "level"]]
    for column, (effect, inside, outside, level) in zip(found.columns, strongest.itertuples(index=False), strict=False):
        histogram = found.histogram(column)
        traits.append(
            {
                "name": column if isinstance(column, str) else f"column {column}",
                "level": level if isinstance(level, str) else None,
                "effect": effect,
                "means": (inside, outside),
                "histogram": None if histogram is None else histogram.tolist(),
            }
        )
    return described


def _diverging(difference: Array) -> Array:
    """Red where the inside is brighter and blue where it is darker, on white."""
    signed = difference.mean(axis=2, keepdims=True)
    strength = np.abs(signed) / (np.abs(signed).max() or 1)
    return 1 - strength * (1 - np.where(signed > 0, [0.75, 0.1, 0.15], [0.1, 0.35, 0.7]))


def _bytes(image: Array) -> Array:
    return (image.clip(0, 1) * 255).round().astype(np.uint8)
