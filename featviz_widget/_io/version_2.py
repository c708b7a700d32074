"""Upgrading a document of version 2, which had a form for each type of result and for more of pandas' arrays.

It may have `unlike`, a mask of strange added rows, which loads as the group "unlike any". It has three more kinds of
values: `"masked"` (`values`, `missing`), `"period"` (`ordinals`, `dtype`) and `"string"` (*`cells`*, `storage`,
`nan`).

In place of `findings` its view has these keys, for current results alone. Their arrays are not in containers.

- `rankings`: for each: `key`, `indices`, `scores`, and `likelier` as a container or null
- `clusters`, `duplicates`: the result's fields, or null. A cluster's number is its place in the `table`
- `weak_spots`: `labels`, `summary`, and the spots as `table`; or null
- `scopes`: each result's scope, by its key. Without one, it is about every row
"""

import re
from typing import Any

import numpy as np
import pandas as pd

from .._analysis.clusters import REST
from .._arrays import counted
from .containers import store_container, store_values
from .stored_frames import require_rows

_MASKED = {"f": pd.arrays.FloatingArray, "b": pd.arrays.BooleanArray}


def upgrade(document: dict[str, Any]) -> None:
    for key, item in document.items():
        if key != "epochs":  # which are most of a long run, and hold no container
            _upgrade_values(item)
    view = document["view"]
    view["findings"] = [
        {
            "key": key,
            "result": result | {"scope": view.get("scopes", {}).get(key, result.get("scope", ""))},
            "inputs": None,
        }
        for key, result in _results(view, document["count"]).items()
    ]
    unlike = document.get("unlike")
    if unlike is not None and unlike.any():
        require_rows(document["count"], unlike)
        view["groups"].insert(0, ["unlike any", np.flatnonzero(unlike)])


def _upgrade_values(item: Any) -> None:
    match item:
        case {"kind": "masked", "values": values, "missing": missing}:
            masked = _MASKED.get(values.dtype.kind, pd.arrays.IntegerArray)(values, missing)
            item.update(store_values(masked, set()))
        case {"kind": "period", "ordinals": ordinals, "dtype": dtype}:
            item.update(store_values(pd.arrays.PeriodArray(ordinals, pd.PeriodDtype(dtype)), set()))
        case {"kind": "string", "storage": storage, "nan": nan}:
            item.update(kind="objects", shape=[-1], dtype={"name": "string", "storage": storage, "nan": nan})
        case dict():
            _upgrade_values(list(item.values()))
        case list():
            for member in item:
                if isinstance(member, dict | list):
                    _upgrade_values(member)


def _results(view: dict[str, Any], count: int) -> dict[str, dict[str, Any]]:
    results = {}
    for ranking in view["rankings"]:
        results[ranking["key"]] = _arrays(ranking, "indices", "scores") | {"likelier": ranking["likelier"]}
    if clusters := view["clusters"]:
        table = [_cluster(line, number) for number, line in enumerate(clusters["table"])]
        noise = _cluster(clusters["noise"], -1) if clusters["noise"] else None
        results["cluster"] = _arrays(clusters, "labels") | {"table": table, "noise": noise}
    if weak_spots := view.get("weak_spots"):
        # The first files of version 2 give the count of rows that were scored only in the summary.
        stated = re.search(r" in ([\d,]+) rows", weak_spots["summary"])
        scored = int(stated[1].replace(",", "")) if stated else count
        spots = [
            {"rows_elsewhere": scored - len(line["rows"])} | line | _arrays(line, "rows")
            for line in weak_spots["table"]
        ]
        results["weak_spots"] = _arrays(weak_spots, "labels") | {"spots": spots, "scope": counted(scored, "row")}
    if duplicates := view.get("duplicates"):
        results["duplicates"] = _arrays(duplicates, "pairs", "distances", "exact", "leak", "conflict", "labels")
    return results


def _arrays(stored: dict[str, Any], *names: str) -> dict[str, Any]:
    return {name: store_container(stored[name], set()) for name in names}


def _cluster(line: dict[str, Any], number: int) -> dict[str, Any]:
    name = REST if number < 0 else f"cluster {number}"
    return {"cluster": number, "name": name, "scored": line["size"]} | line
