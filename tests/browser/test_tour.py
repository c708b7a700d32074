"""The README's command, and then the tour by keyboard, as on a first visit."""

import re
import shutil
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect

from .lab import Lab
from .plot import Plot, blob, inside, to_shares
from .server import Server, running

ROOT = Path(__file__).parents[2]


@pytest.fixture
def tour(browser, tmp_path, monkeypatch):
    """`make demo` in a copy, with this environment in place of a new one, and the page that it opens."""
    assert re.search(r"^make demo\b", (ROOT / "README.md").read_text(), re.MULTILINE)
    shutil.copy(ROOT / "Makefile", tmp_path)
    shutil.copytree(ROOT / "notebooks", tmp_path / "notebooks")
    opener = tmp_path / "browser"
    opener.write_text('#!/bin/sh\necho "$1" > address && mv address opened\n')
    opener.chmod(0o700)
    monkeypatch.setenv("BROWSER", str(opener))
    monkeypatch.delenv("MAKEFLAGS", raising=False)
    server = Server(tmp_path)
    flags = " ".join(server.flags())
    command = ["make", "demo", f"VENV={sys.prefix}", f"--old-file={sys.prefix}/demo.stamp", f"LAB_FLAGS={flags}"]
    with running(command, tmp_path, server.url("api/status")):
        lab = Lab(browser, server, "jupyterlab")
        deadline = time.monotonic() + 30
        while not (tmp_path / "opened").exists() and time.monotonic() < deadline:
            time.sleep(0.05)
        yield lab.visit((tmp_path / "opened").read_text().strip())
        lab.close()
    assert lab.errors == []


def test_a_lasso_and_shift_enter_print_the_rows_that_were_circled(tour):
    page, sources = tour.page, tour.sources()
    cells = page.locator(".jp-Notebook .jp-Cell")
    assert sources[0].startswith("# A tour")
    printing = next(number for number, source in enumerate(sources) if "view.selection" in source)
    for number in range(printing):
        expect(cells.nth(number)).to_have_class(re.compile("jp-mod-active"))
        page.keyboard.press("Shift+Enter")
    plot = Plot(cells.nth(printing - 1).locator(".featviz"))
    plot.area.wait_for(timeout=180_000)

    places = to_shares(*tour.eval("view.coords, view.limits"))
    expected = inside(plot.drag(blob(np.median(places, axis=0), 0.25)), places)
    assert 0 < len(expected) < 500
    page.keyboard.press("Shift+Enter")
    output = cells.nth(printing).locator(".jp-OutputArea-output")
    expect(output).to_contain_text(re.compile(rf"^\(array\(\[\s*{expected[0]},"))
    assert list(map(int, re.findall(r"\d+", output.text_content().split("]")[0]))) == expected
    plot.expect_selected(len(expected))

    for number in range(printing + 1, len(sources)):
        expect(cells.nth(number)).to_have_class(re.compile("jp-mod-active"))
        page.keyboard.press("Shift+Enter")
    expect(page.locator(".featviz")).to_have_count(3, timeout=180_000)
    assert tour.eval("len(cancer.selection) > 0")
    assert [out for number in range(len(sources)) for out in tour.outputs(number) if "ename" in out] == []
