"""One HTML file that holds the view, its data and its code."""

import base64
import hashlib
import html
import json
from pathlib import Path
from typing import Any

import numpy as np

from .._errors import InputError
from .._files import replacing
from .._protocol.messages import (
    describe_all,
    describe_colours,
    describe_frame,
    describe_marks,
    describe_newest,
    describe_previews,
    describe_rows,
)
from .._protocol.results import describe_topics
from .._protocol.schema import ComparisonMessage, NoPreviews, Previews
from .._protocol.wire import pack
from .._session.findings import with_topics
from .._session.state import State
from .epochs import parse_epochs
from .withheld import shown_colours, shown_frame, shown_marks, shown_previews

MOST_PAGE_BYTES = 200 << 20

_STATIC = Path(__file__).parent.parent / "static"
_STYLE = """
:root { color-scheme: light dark; background: light-dark(#fff, #15171c); font-family: system-ui, sans-serif; }
body { max-width: 1280px; margin: 24px auto; padding: 0 16px; }
h1 { font-size: 20px; font-weight: 600; margin: 0 0 16px; }
"""


def save_page(
    states: list[State],
    target: Path,
    title: Any,
    epochs: Any,
    previews: bool,
    comparison: ComparisonMessage | None = None,
) -> None:
    packed = pack({"views": [_described(state, epochs, previews) for state in states], "comparison": comparison})
    _write_page(target, target.stem if title is None else str(title), packed["json"], packed["buffers"])


def _described(state: State, epochs: Any, previews: bool) -> dict[str, Any]:
    dataset, held = state.dataset, state.timeline.epochs
    if previews and (size := dataset.previews.size()) > MOST_PAGE_BYTES:
        raise InputError(
            f"The previews alone would take {size >> 20:,} MiB, and a page holds {MOST_PAGE_BYTES >> 20}. "
            "Pass previews=False, or make the view with sample=."
        )
    if epochs is not None:
        chosen = parse_epochs(epochs, state)
        held = tuple(epoch for epoch in held if epoch.number in chosen)
    cells: Previews = NoPreviews(kind="none")
    if previews:
        cells = shown_previews(describe_previews(dataset, np.arange(dataset.count)), dataset)
    *older, newest = (
        describe_frame(shown_frame(frame, state, previews), dataset, 3)
        for epoch in held
        if (frame := state.frames.get(epoch.number))
    )
    rows = describe_rows(state, cells) | {"planes": None}  # the names of X's columns, for a menu that needs a kernel
    rows["marks"] = shown_marks(describe_marks(state, np.arange(dataset.count)), dataset.kept, previews)
    if previews and state.topics:
        rows["topics"] = describe_topics(with_topics(state))
    colours = shown_colours(state.colours, dataset.kept, previews)
    message = describe_newest(state, held, 3)
    message["frame"], message["layout"]["tries"] = newest, False  # no model is there to try a change on
    traits = describe_all(state, rows, message, False)
    return traits | {"colours": describe_colours(state, colours), "older": older}


def _write_page(target: Path, title: str, document: Any, buffers: list[memoryview]) -> None:
    """Write the page that js/standalone.ts reads. Its content security policy forbids requests and other scripts."""
    # With no "<" in it, users' text cannot end the element that holds it.
    data = json.dumps(document).replace("<", "\\u003c")
    if (size := len(data) + sum(map(len, buffers)) * 4 // 3) > MOST_PAGE_BYTES:
        raise InputError(
            f"The page would take {size >> 20:,} MiB, and browsers struggle past {MOST_PAGE_BYTES >> 20}. "
            "Pass fewer epochs=, or previews=False; or make the view with sample=."
        )
    script = (_STATIC / "standalone.js").read_text("utf-8")
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    policy = f"default-src 'none'; script-src 'sha256-{digest}'; style-src 'unsafe-inline'; img-src data:"
    head = f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>{html.escape(title)}</title>
<!-- {(_STATIC / "THIRD_PARTY.txt").read_text("utf-8")} -->
<style>{_STYLE}{(_STATIC / "widget.css").read_text("utf-8")}</style>
<h1>{html.escape(title)}</h1>
<main></main>
<noscript>This plot needs JavaScript.</noscript>
<script id="data" type="application/json">{data}</script>
"""
    with replacing(target) as file:
        file.write(head.encode(errors="replace"))
        for buffer in buffers:
            file.writelines([b'<script class="buffer" type="text/plain">', base64.b64encode(buffer), b"</script>\n"])
        file.write(f'<script type="module">{script}</script>\n</html>\n'.encode())
