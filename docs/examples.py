"""Runs every page's Python as the site is built, and saves the views that the gallery shows: `make site`.

A page that fetches public data runs only where FEATVIZ_DATA names a folder for it, which is then its "data" folder.
"""

import os
import re
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

DOCS = Path(__file__).parent
DATA = os.environ.get("FEATVIZ_DATA") and Path(os.environ["FEATVIZ_DATA"]).resolve()


def blocks(page: str) -> list[str]:
    return re.findall(r"^```python\n(.*?)^```", (DOCS / page).read_text(), re.DOTALL | re.MULTILINE)


def on_post_build(config: Any) -> None:
    live = re.findall(r'src="live/(\w+)\.html"', (DOCS / "gallery.md").read_text())
    (folder := Path(config.site_dir, "live").resolve()).mkdir(exist_ok=True)
    for page in sorted(DOCS.glob("*.md")):
        # That page's example is a file of the package, and tests/test_manual.py runs it as one.
        if page.stem == "development":
            continue
        names: dict[str, Any] = {}
        compiled = [compile(block, f"{page.name}, block {k + 1}", "exec") for k, block in enumerate(blocks(page.name))]
        if "pooch.retrieve" in page.read_text() and not DATA:
            continue
        with TemporaryDirectory() as scratch, chdir(scratch):
            if DATA:
                Path("data").symlink_to(DATA)
            for code in compiled:
                exec(code, names)
                if page.stem in live and "view" in names and not names.get("_is_saved"):
                    names["view"].save_html(folder / f"{page.stem}.html", title=page.read_text().partition("\n")[0][2:])
                    names["_is_saved"] = True
