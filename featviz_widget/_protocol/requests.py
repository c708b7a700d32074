"""What the page sets and asks, and the kernel's answers."""

from typing import Any, cast

import narwhals.stable.v2 as nw
import numpy as np

from .._analysis import ANALYSES
from .._analysis.explain import Explanation
from .._analysis.probes import Probes
from .._arrays import Positions, frozen
from .._data.limits import parse_limits
from .._data.names import parse_classes, typed_label
from .._errors import InputError
from .._session.classes import with_classes
from .._session.commands import SETTERS, set_mode, show_as_pictures, show_as_recorded, show_nearest
from .._session.edits import rename_class
from .._session.examples import parse_example
from .._session.findings import analyse, explanation, with_topics
from .._session.groups import Groups
from .._session.probing import probe_state
from .._session.questions import drift_of_added, find, layer_choices, top_tokens
from .._session.reasons import attribution_of
from .._session.session import Session
from .._session.state import State
from .._session.teaching import begin_audit, next_round
from . import schema
from .deciding import choose, describe_cells, describe_report, find_changes, try_changes
from .history import take_action
from .messages import (
    describe_all,
    describe_frame,
    describe_marks,
    describe_mesh,
    describe_newest,
    describe_previews,
    describe_rows,
    page_serial,
)
from .results import describe_drift, describe_finding, describe_topics
from .rows import as_bytes, describe_attribution, describe_whole, diverging
from .wire import decode_rows, encode_rows

_ANALYSIS_KEYS = {"clusters": "cluster"}  # where the page's question has another name
_EXPLAINED = 10
_TOKENS = 5


def accept(state: State, name: str, value: Any, data: bytes) -> State:
    """The command for a setting that the page changed."""
    if name == "selection":
        return state.with_view(selection=frozen(decode_rows(value["encoding"], data, state.dataset.count)))
    return (show_nearest if name == "epoch" else SETTERS[name])(state, value)


def answer(session: Session, question: str, asked: dict[str, Any], data: bytes) -> Any:
    return _answers(session, question, asked, data).get(question)


def _answers(session: Session, question: str, asked: dict[str, Any], data: bytes) -> schema.Answers:
    """The answer, under its question so that its type is checked. The rows meant come with the question."""
    state, groups = session.state, Groups(session)
    dataset = state.dataset
    cut = len(data) - 8 * asked.get("numbers", 0)
    rows: Any = decode_rows(asked["encoding"], data[:cut], dataset.count) if "encoding" in asked else None
    chosen = state.view.selection if rows is None else rows

    if question == "similar":
        example = parse_example(state, asked["text"], None) if "text" in asked else {"example": None, "like": rows}
        return {"similar": cast(schema.Ranking, _analysed(session, question, asked | example, None))}
    if (key := _ANALYSIS_KEYS.get(question, question)) in ANALYSES:
        return cast(schema.Answers, {question: _analysed(session, key, asked, rows)})
    match question:
        case "previews":
            return {"previews": describe_previews(dataset, chosen)}
        case "marks":
            return {"marks": describe_marks(state, chosen)}
        case "row":
            speaks = state.model_output.answer_share is not None and state.is_live and state.adapter
            tokens = top_tokens(state, state.numbering.position(asked["row"]), _TOKENS) if speaks else None
            return {"row": describe_whole(dataset, asked["row"], tokens)}
        case "probe_view":
            return {"probe_view": _describe_probe(state, asked["layer"])}
        case "attribution":
            asked_of = np.array([asked["row"]]) if "row" in asked else chosen
            used = attribution_of(state, asked_of, "from the selection")
            return {"attribution": describe_attribution(used, dataset, int(asked_of[0]))}
        case "report":
            return {"report": describe_report(state, asked["by"], rows)}
        case "choose_threshold":
            return {"choose_threshold": choose(session, asked)}
        case "cells":
            return {"cells": describe_cells(state, asked["row"])}
        case "what_if":
            return {"what_if": try_changes(state, asked["row"], asked["changes"])}
        case "counterfactuals":
            return {"counterfactuals": find_changes(state, asked["row"], asked)}
        case "find":
            return {"find": _select(session, find(state, asked["text"]), "replace")}
        case "act":
            session.apply(take_action, asked, rows, np.frombuffer(data[cut:], "<f8"))
        case "explain":
            return {"explain": _explanation(explanation(state, chosen), dataset.inputs.table.frame)}
        case "drift":
            return {"drift": describe_drift(drift_of_added(state), dataset)}
        case "rows_like":
            traits = explanation(state, chosen)
            return {"rows_like": _select(session, traits._held_rows_like(traits.columns[asked["rank"]]), asked["how"])}
        case "mesh":
            is_current = page_serial(state.frame, state.dims) == asked["serial"]
            mesh = state.detail(parse_limits(asked["limits"])) if is_current else None
            return {"mesh": describe_mesh(mesh) if mesh else None}
        case "frames":
            wanted = (frame for frame in state.frames.values() if page_serial(frame, state.dims) in asked["serials"])
            return {"frames": [describe_frame(frame, dataset, state.dims) for frame in wanted]}
        case "layers":  # asked for, since naming them runs the model
            return {"layers": layer_choices(state)}
        case "lay_out":
            session.apply(_lay_out, asked)
        case "show_pictures":
            session.apply(show_as_pictures)
        case "topics":
            return {"topics": describe_topics(session.apply(with_topics).after)}
        case "teach" | "audit":
            if asked["after"] != (state.review and state.review.id):  # another display has asked already
                return cast(schema.Answers, {question: None})
            review = session.apply(next_round if question == "teach" else begin_audit).after.review
            return cast(schema.Answers, {question: review and review.id})
        case "new_class":
            label = typed_label(asked["name"], dataset.labels)
            labels = session.apply(with_classes, state.output, [label]).after.dataset.labels
            return {"new_class": parse_classes([label], labels)[0]}
        case "rename_class":
            old = dataset.labels.values.tolist()[asked["code"]]
            session.apply(rename_class, old, typed_label(asked["to"], dataset.labels))
        case "set_group":
            groups[asked["name"]] = state.numbering.to_caller_rows(chosen)
        case "save_group":
            groups.add(asked["name"], state.numbering.to_caller_rows(chosen))
        case "rename_group":
            if asked["name"] not in groups:
                raise InputError(f"There is no longer a group named {asked['name']!r}.")
            groups.rename(asked["name"], asked["to"])
        case "delete_group":
            groups.pop(asked["name"], None)
        case _:
            raise InputError(f"The page asked for {question!r}, which this kernel does not know.")
    return {}


def _describe_probe(state: State, layer: str) -> dict[str, Any]:
    """As an offline page is described. The page takes the previews from the view itself."""
    shown = probe_state(state, cast(Probes, state.findings["probe"].result)._probe_of(layer))
    rows = describe_rows(shown, schema.NoPreviews(kind="none"))
    return describe_all(shown, rows, describe_newest(shown, shown.timeline.epochs, 2), False) | {"older": []}


def _analysed(session: Session, key: str, asked: dict[str, Any], within: Positions | None) -> schema.Finding:
    options = {name: value for name, value in asked.items() if name in ANALYSES[key].defaults}
    state = session.apply(analyse, key, options | {"within": within}).after
    return describe_finding(state, key)


def _select(session: Session, found: Positions, how: str) -> schema.Found:
    """Select in the gesture's own turn, so that it cannot overrule a later one in any view."""
    if not len(found) or session.is_overtaken:
        return {"count": len(found), "selection": None}
    if how != "replace":
        found = (np.union1d if how == "add" else np.setdiff1d)(session.state.view.selection, found)
    state = session.apply(lambda state: state.with_view(selection=frozen(found))).after
    return {"count": len(found), "selection": encode_rows(found, state.dataset.count)}


def _lay_out(state: State, asked: dict[str, Any]) -> State:
    if "epoch" in asked:
        return show_as_recorded(state, asked["epoch"])
    if (layout := state.source.layouts.get(asked.get("mode", ""))) and layout.refusal(state.model_output, state.dims):
        state = state.with_view(dims=3 if state.dims == 2 else 2)
    if asked.get("pair"):
        return set_mode(state, asked["mode"], tuple(asked["pair"]))
    if asked.get("plane"):
        asked["plane"] = state.source.column_names(asked["plane"])
    if asked.get("through") is not None:
        asked["through"] = state.numbering.position(asked["through"])
    for name in ("dims", "mode", "output", "embedding", "regions", "plane", "through"):
        state = SETTERS[name](state, asked[name]) if name in asked else state
    return state


def _explanation(found: Explanation, frame: Any) -> schema.Explanation:
    traits: list[schema.FeatureEffect] = []
    errors = found.error_inside, found.error_outside
    described = schema.Explanation(
        scope=found.scope,
        against=found.against,
        errors=errors,
        standsOut=bool(found.stands_out),
        traits=traits,
        images=None,
    )
    if found.mean_image is not None and found.difference_image is not None:
        pixels = np.stack([as_bytes(found.mean_image * np.ones(3)), as_bytes(diverging(found.difference_image))])
        return described | {"images": {"kind": "image", "shape": pixels.shape[1:], "pixels": pixels}}
    strongest = found.to_frame().head(_EXPLAINED)[["level", "low", "high", "share_inside", "share_outside"]]
    types = {} if frame is None else frame.schema
    for column, (level, low, high, inside, outside) in zip(
        found.stands_out, strongest.itertuples(index=False), strict=False
    ):
        histogram = found.histogram(column)
        traits.append(
            {
                "name": column if isinstance(column, str) else f"column {column}",
                "level": level if isinstance(level, str) else None,
                "isDate": types.get(column) in (nw.Datetime, nw.Date),
                "range": (low, high) if low <= high else None,
                "shares": (inside, outside),
                "histogram": None if histogram is None else histogram.tolist(),
            }
        )
    return described
