"""What the user set in a view, as the `view` of a run file, and back."""

from dataclasses import dataclass
from typing import Any

from .._analysis.clusters import Cluster, Clusters
from .._analysis.colours import Colours
from .._analysis.ranking import Ranking
from .._arrays import Positions, frozen
from .._data.limits import Limits, parse_limits
from .._data.positions import parse_positions
from .._layouts.camera import Camera, parse_camera
from .containers import restore_container, store_container
from .stored_frames import require_rows


@dataclass(frozen=True)
class ViewState:
    """Rows are places among those held. A setting that was never touched is None."""

    dims: int
    height: int
    epoch: int | None
    limits: Limits | None
    camera: Camera | None
    hidden: list[Any] | None
    fade: bool | None
    thumbnails: bool | None
    plane: tuple[Any, Any] | None  # the columns' names
    mode_chosen: bool
    last_pair: tuple[int, int] | None
    selection: Positions
    groups: dict[str, Positions]
    colours: Colours
    custom: Colours | None
    results: dict[str, Any]  # the latest of each analysis, by the key of its colouring


def store_view(state: ViewState, losses: set[str]) -> dict[str, Any]:
    rankings = {key: result for key, result in state.results.items() if key != "cluster"}
    found = state.results.get("cluster")
    return {
        "dims": state.dims,
        "height": state.height,
        "epoch": state.epoch,
        "limits": state.limits,
        "camera": state.camera,
        "hidden": state.hidden,
        "fade": state.fade,
        "thumbnails": state.thumbnails,
        "plane": state.plane and store_container(state.plane, losses),
        "mode_chosen": state.mode_chosen,
        "last_pair": state.last_pair,
        "selection": state.selection,
        "groups": list(state.groups.items()),
        "colours": _store_colours(state.colours),
        "custom": state.custom and _store_colours(state.custom),
        "rankings": [
            {
                "key": key,
                "indices": ranking.indices,
                "scores": ranking.scores,
                "likelier": None if ranking.likelier is None else store_container(ranking.likelier, losses),
            }
            for key, ranking in rankings.items()
        ],
        "clusters": None if found is None else _store_clusters(found),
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
        return {"size": cluster.size, "mix": [*cluster.mix.items()], "error": cluster.error, "typical": cluster.typical}

    return {"labels": found.labels, "table": list(map(line, found.table)), "noise": found.noise and line(found.noise)}


def restore_view(stored: dict[str, Any], count: int) -> ViewState:
    results: dict[str, Any] = {ranking["key"]: _restore_ranking(ranking, count) for ranking in stored["rankings"]}
    if stored["clusters"]:
        results["cluster"] = _restore_clusters(stored["clusters"], count)
    return ViewState(
        dims=stored["dims"],
        height=stored["height"],
        epoch=stored["epoch"],
        limits=stored["limits"] and parse_limits(stored["limits"]),
        camera=stored["camera"] and parse_camera(stored["camera"]),
        hidden=stored["hidden"],
        fade=stored["fade"],
        thumbnails=stored["thumbnails"],
        plane=stored["plane"] and restore_container(stored["plane"]),
        mode_chosen=stored["mode_chosen"],
        last_pair=stored["last_pair"] and tuple(stored["last_pair"]),
        selection=parse_positions(stored["selection"], count, "The selection"),
        groups={name: frozen(parse_positions(rows, count, name)) for name, rows in stored["groups"]},
        colours=_restore_colours(stored["colours"], count),
        custom=stored["custom"] and _restore_colours(stored["custom"], count),
        results=results,
    )


def _restore_colours(stored: dict[str, Any], count: int) -> Colours:
    require_rows(count, stored["values"], stored["codes"])
    return Colours(stored["key"], stored["title"], stored["values"], stored["names"], stored["codes"])


def _restore_ranking(stored: dict[str, Any], count: int) -> Ranking:
    require_rows(count, stored["scores"])
    return Ranking(stored["indices"], stored["scores"], stored["likelier"] and restore_container(stored["likelier"]))


def _restore_clusters(stored: dict[str, Any], count: int) -> Clusters:
    def line(number: int, cluster: dict[str, Any]) -> Cluster:
        return Cluster(number, cluster["size"], dict(cluster["mix"]), cluster["error"], cluster["typical"])

    require_rows(count, stored["labels"])
    table = [line(number, cluster) for number, cluster in enumerate(stored["table"])]
    return Clusters(stored["labels"], table, stored["noise"] and line(-1, stored["noise"]))
