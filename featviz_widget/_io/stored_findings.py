"""The latest result of each analysis, current or not, as the `findings` of a run file's `view`, and back.

- `key`: the analysis, as `color_by` names it. `load` warns of one that it does not know, and leaves it out
- `result`: the result's fields by name, less a leading underscore. An array or a frame is a container, a dict is a
  list of pairs, and a dataclass is again its fields
- `inputs`: what the analysis read. Always the `output`, the count of `rows` and a digest of those `undrawn`; as it
  declares, the `layer`, `epoch` and `threshold`, and digests of the `labels`, `training_classes`, `drops` and
  `confirmations`. The result is out of date if any differs from the view's
- `question`, `rows_scope`: a digest of its options, or null; and the part of its `scope` that names the rows

The fields of each `result`, beside `scope`:

- `outliers`, `label_issues`, `novelty`, `neighbors`, `similar`, `suggest`: `indices`, `scores`, and perhaps
  `likelier`
- `cluster`: `labels`, a `table` of `cluster`, `size`, `mix`, `error`, `typical`, `name`, `scored` and `rule`, and
  perhaps such a line for the `noise`
- `topic`: `labels`; the `names` and `typical` rows of the topics and then of the broad ones; and the `broad` one that
  holds each topic
- `weak_spots`: `labels`, and `spots` of `rule`, `rows`, `error`, `error_elsewhere`, `p_value` and `rows_elsewhere`
- `probe`: `layers`, with the `accuracy` and `control` of each
- `duplicates`: `labels`, and `pairs` with their `distances`, `exact`, `leak` and `conflict`
"""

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
        question = stored["question"] if ANALYSES[key].is_stored_whole else None
        return Finding(result, inputs, question, str(stored["rows_scope"]))
    # Version 2 held only current results, and a result with no scope was about every row.
    scope = result.scope or name_rows(state.dataset, np.arange(count))
    return Finding(replace(result, scope=scope), inputs_of(state, key), None, scope)
