"""The latest result of each analysis, current or not, as the `findings` of a run file's `view`, and back."""

from dataclasses import replace
from typing import Any

import numpy as np

from .._analysis import ANALYSES
from .._analysis.result import with_row_numbers
from .._arrays import Positions
from .._data.judging import name_rows
from .._errors import InputError
from .._session.colouring import colour_by
from .._session.staleness import inputs_of
from .._session.state import Finding, State
from .._warn import warn
from .stored_fields import restore_fields, store_fields


def store_findings(state: State, losses: set[str]) -> list[dict[str, Any]]:
    return [
        {
            "key": key,
            "result": store_fields(finding.result, losses),
            "inputs": dict(finding.inputs),
            "question": finding.question,
            "rows_scope": finding.rows_scope,
        }
        for key, finding in state.findings.items()
    ]


def restore_findings(state: State, stored: list[dict[str, Any]]) -> State:
    """`state` has all else of the file, since a finding is compared with its edits and its threshold."""
    findings = {}
    for each in stored:
        key = each["key"]
        if key in ANALYSES:
            findings[key] = _restore_finding(state, each)
            continue
        warn(f"The file holds a result of {key!r}, an analysis that this release lacks. It is left out.")
        if state.view.colours.key == key:
            state = colour_by(state, "label")
    return replace(state, findings=findings)


def _restore_finding(state: State, stored: dict[str, Any]) -> Finding:
    key, count = stored["key"], state.dataset.count

    def checked(rows: Positions) -> Positions:
        if rows.dtype.kind not in "iu" or (rows < 0).any() or (rows >= count).any():
            raise InputError(f"the result of {key!r} names a row that the file lacks")
        return rows

    result = with_row_numbers(restore_fields(stored["result"], ANALYSES[key].result_type), checked)
    result.require_count(count)
    if stored["inputs"] is not None:
        inputs = stored["inputs"] | {"rows": int(stored["inputs"]["rows"])}
        question = None if key == "probe" else stored["question"]  # asked again, it must get its layers back
        return Finding(result, inputs, question, str(stored["rows_scope"]))
    # Version 2 held only current results, and a result with no scope was about every row.
    scope = result.scope or name_rows(state.dataset, np.arange(count))
    return Finding(replace(result, scope=scope), inputs_of(state, key), None, scope)
