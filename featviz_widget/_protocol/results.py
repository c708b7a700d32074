"""What the page is sent for a result. A type that has a panel of its own registers its message here."""

from functools import singledispatch
from typing import cast

import numpy as np

from .._analysis import ANALYSES
from .._analysis.analysis import Reads
from .._analysis.clusters import Clusters
from .._analysis.drift import LEVEL, Drift
from .._analysis.duplicates import Duplicates
from .._analysis.label_issues import EVEN_ODDS
from .._analysis.probes import Probes
from .._analysis.ranking import Ranking
from .._analysis.result import Result
from .._analysis.topics import Topics
from .._analysis.weak_spots import WeakSpots
from .._data.dataset import Dataset
from .._session.findings import current_topics
from .._session.state import State
from . import schema
from .wire import encode_rows, small_codes

_MOVED = 3  # columns that the panel names
_PAGE_INPUTS: dict[schema.Input, Reads] = {
    "labels": Reads.LABELS | Reads.TRAINING_CLASSES,
    "drops": Reads.DROPS,
    "confirmations": Reads.CONFIRMATIONS,
    "threshold": Reads.THRESHOLD,
    "epoch": Reads.EPOCH,
}


def describe_finding(state: State, key: str) -> schema.Finding:
    result = state.findings[key].result
    reads = [name for name, flags in _PAGE_INPUTS.items() if flags & ANALYSES[key].reads]
    return _for_panel(result, state.dataset, {"scope": result.scope, "reads": reads})


def describe_topics(state: State) -> schema.Topics | None:
    return cast(schema.Topics, describe_finding(state, "topic")) if current_topics(state) else None


def describe_drift(found: Drift, dataset: Dataset) -> schema.Drift:
    groups: list[schema.DriftGroup] = [
        {"name": name, "size": len(rows), **encode_rows(rows, dataset.count)} for name, rows in found.groups.items()
    ]
    moved, more = ", ".join(found.columns[:_MOVED]), len(found.columns) - _MOVED
    return {
        "scope": found.scope,
        "summary": found.summary,
        "differs": found.p_value < LEVEL,
        "moved": f"{moved} and {more:,} more" if more > 0 else moved,
        "groups": groups,
    }


@singledispatch
def _for_panel(found: Result, dataset: Dataset, common: schema.Finding) -> schema.Finding:
    """With no panel of its own, a result shows as a colouring, which is sent apart."""
    return common


@_for_panel.register
def _ranking(ranking: Ranking, dataset: Dataset, common: schema.Finding) -> schema.Ranking:
    labels = dataset.labels
    likelier = None if ranking.likelier is None else ranking.likelier.tolist()
    if likelier is not None and labels.names:
        codes = {label: code for code, label in enumerate(labels.values.tolist())}
        likelier = [codes.get(label, len(codes)) for label in likelier]
    scores = ranking.scores[ranking.indices]
    return {
        **common,
        "rows": ranking.indices.tolist(),
        "scores": scores.tolist(),
        "likelier": likelier,
        "doubted": int(np.count_nonzero(scores > EVEN_ODDS)),
    }


@_for_panel.register
def _weak_spots(found: WeakSpots, dataset: Dataset, common: schema.Finding) -> schema.WeakSpots:
    table = found.to_frame()[["rule", "rows", "error", "error_elsewhere"]]
    spots: list[schema.WeakSpot] = [
        {"rule": rule, "size": size, "errors": (inside, elsewhere), **encode_rows(found.rows(line), dataset.count)}
        for line, (rule, size, inside, elsewhere) in enumerate(table.itertuples(index=False))
    ]
    return {**common, "summary": found.summary, "spots": spots}


@_for_panel.register
def _duplicates(found: Duplicates, dataset: Dataset, common: schema.Finding) -> schema.Duplicates:
    marks = (found.exact + 2 * found.leak + 4 * found.conflict).astype(np.uint8)
    return {**common, "summary": found.summary, "pairs": found.pairs.astype(np.uint32), "marks": marks}


@_for_panel.register
def _clusters(found: Clusters, dataset: Dataset, common: schema.Finding) -> schema.Clusters:
    table: list[schema.Cluster] = [
        {
            "name": entry.name,
            "size": entry.size,
            "mix": list(entry.mix.items()),
            "error": entry.error,
            "typical": entry.typical,
        }
        for entry in found.table
    ]
    noise = schema.Noise(size=found.noise.size, error=found.noise.error) if found.noise else None
    return {**common, "codes": small_codes(found.labels, len(table)), "table": table, "noise": noise}


@_for_panel.register
def _topics(found: Topics, dataset: Dataset, common: schema.Finding) -> schema.Topics:
    codes = small_codes(found.labels, found.count)
    return {**common, "codes": codes, "names": found.names, "broad": found.broad, "typical": found.typical.tolist()}


@_for_panel.register
def _probes(found: Probes, dataset: Dataset, common: schema.Finding) -> schema.Probes:
    return {**common, "layers": found.layers, "accuracy": found.accuracy.tolist(), "control": found.control.tolist()}
