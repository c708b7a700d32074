"""What the user set in a view, as the `view` of a run file, and back."""

from dataclasses import replace
from typing import Any

import numpy as np

from .._analysis.clusters import REST, Cluster, Clusters
from .._analysis.colours import Colours
from .._analysis.duplicates import Duplicates
from .._analysis.ranking import Ranking
from .._analysis.weak_spots import WeakSpot, WeakSpots
from .._arrays import frozen
from .._data.judging import name_rows
from .._data.positions import parse_positions
from .._layouts import check_dims
from .._session.commands import SETTERS
from .._session.state import Finding, State
from .containers import restore_container, store_container
from .stored_frames import require_rows
from .stored_history import restore_history, store_history

_OF_DUPLICATES = ("pairs", "distances", "exact", "leak", "conflict", "labels")
_OF_WEAK_SPOT = ("rule", "rows", "error", "error_elsewhere", "p_value", "rows_elsewhere")


def store_view(state: State, losses: set[str]) -> dict[str, Any]:
    view = state.view
    rankings = {key: result for key, result in state.results.items() if isinstance(result, Ranking)}
    found, spots, copies = map(state.results.get, ("cluster", "weak_spots", "duplicates"))
    return {
        "dims": view.dims,
        "height": state.height,
        "epoch": view.epoch,
        "limits": view.limits,
        "camera": view.camera,
        "hidden": view.hidden,
        "fade": view.fade,
        "thumbnails": view.thumbnails,
        "plane": state.plane and store_container(state.plane, losses),
        "regions": view.regions,
        "threshold": view.threshold,
        "palette": list(view.palette.items()),
        **store_history(state),
        "mode_chosen": view.mode_chosen,
        "last_pair": view.last_pair,
        "selection": view.selection,
        "groups": list(view.groups.items()),
        "colours": _store_colours(state.colours),
        "custom": view.custom and _store_colours(view.custom),
        "rankings": [
            {
                "key": key,
                "indices": ranking.indices,
                "scores": ranking.scores,
                "likelier": None if ranking.likelier is None else store_container(ranking.likelier, losses),
            }
            for key, ranking in rankings.items()
        ],
        "scopes": {key: result.scope for key, result in state.results.items()},
        "clusters": None if found is None else _store_clusters(found),
        "weak_spots": None if spots is None else _store_weak_spots(spots),
        "duplicates": None if copies is None else {name: getattr(copies, name) for name in _OF_DUPLICATES},
    }


def _store_colours(colours: Colours) -> dict[str, Any]:
    return {
        "key": colours.key,
        "title": colours.title,
        "values": colours.values,
        "names": colours.names,
        "codes": colours.codes,
    }


def _store_clusters(found: Clusters) -> dict[str, Any]:
    def line(cluster: Cluster) -> dict[str, Any]:
        return {
            "size": cluster.size,
            "mix": [*cluster.mix.items()],
            "error": cluster.error,
            "typical": cluster.typical,
            "name": cluster.name,
            "scored": cluster.scored,
        }

    return {"labels": found.labels, "table": list(map(line, found.table)), "noise": found.noise and line(found.noise)}


def _store_weak_spots(found: WeakSpots) -> dict[str, Any]:
    table = [{name: getattr(spot, name) for name in _OF_WEAK_SPOT} for spot in found._spots]
    return {"table": table, "summary": found.summary, "labels": found.labels}


def restore_view(state: State, stored: dict[str, Any]) -> State:
    count = state.dataset.count
    results: dict[str, Any] = {ranking["key"]: _restore_ranking(ranking, count) for ranking in stored["rankings"]}
    if stored["clusters"]:
        results["cluster"] = _restore_clusters(stored["clusters"], count)
    if spots := stored.get("weak_spots"):
        require_rows(count, spots["labels"])
        lines = ({"rows_elsewhere": count - len(line["rows"])} | line for line in spots["table"])
        table = [WeakSpot(*(line[name] for name in _OF_WEAK_SPOT)) for line in lines]
        results["weak_spots"] = WeakSpots(table, spots["labels"])
    if copies := stored.get("duplicates"):
        require_rows(count, copies["labels"])
        results["duplicates"] = Duplicates(*(copies[name] for name in _OF_DUPLICATES))
    scopes, every_row = stored.get("scopes", {}), name_rows(state.dataset, np.arange(count))
    results = {key: replace(result, scope=scopes.get(key, every_row)) for key, result in results.items()}
    for name in ("epoch", "limits", "camera", "hidden", "fade"):
        state = state if stored[name] is None else SETTERS[name](state, stored[name])
    check_dims(stored["dims"])
    state = restore_history(state, stored).with_view(threshold=stored.get("threshold"))
    return replace(state, findings={key: Finding(result, state.basis) for key, result in results.items()}).with_view(
        dims=stored["dims"],
        thumbnails=bool(stored["thumbnails"]),
        regions=stored.get("regions"),
        palette={int(code): int(colour) for code, colour in stored.get("palette", ())},
        mode_chosen=stored["mode_chosen"],
        last_pair=stored["last_pair"] and tuple(stored["last_pair"]),
        selection=frozen(parse_positions(stored["selection"], count, "The selection")),
        groups={name: frozen(parse_positions(rows, count, name)) for name, rows in stored["groups"]},
        colours=_restore_colours(stored["colours"], count),
        custom=stored["custom"] and _restore_colours(stored["custom"], count),
    )


def _restore_colours(stored: dict[str, Any], count: int) -> Colours:
    require_rows(count, stored["values"], stored["codes"])
    return Colours(stored["key"], stored["title"], stored["values"], stored["names"], stored["codes"])


def _restore_ranking(stored: dict[str, Any], count: int) -> Ranking:
    require_rows(count, stored["scores"])
    return Ranking(stored["indices"], stored["scores"], stored["likelier"] and restore_container(stored["likelier"]))


def _restore_clusters(stored: dict[str, Any], count: int) -> Clusters:
    def line(number: int, cluster: dict[str, Any]) -> Cluster:
        name = cluster.get("name", REST if number < 0 else f"cluster {number}")
        size, mix = cluster["size"], dict(cluster["mix"])
        return Cluster(number, size, mix, cluster["error"], cluster["typical"], name, cluster.get("scored", size))

    require_rows(count, stored["labels"])
    table = [line(number, cluster) for number, cluster in enumerate(stored["table"])]
    return Clusters(stored["labels"], table, stored["noise"] and line(-1, stored["noise"]))
