"""Drive a real JupyterLab in headless Chromium."""

import ast
import json
import re
import secrets
import shlex
import shutil
import sys
import tempfile
import textwrap
from contextlib import contextmanager
from pathlib import Path

import nbformat
from playwright.sync_api import sync_playwright

from .plot import Plot
from .server import Server

FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
    "--disable-quic",
    "--use-angle=swiftshader",
    "--enable-unsafe-swiftshader",
    "--disable-gpu-compositing",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",  # so that nothing can come from a CDN
]
PANEL = "window.jupyterapp?.shell.currentWidget"
KERNEL = f"{PANEL}?.sessionContext?.session?.kernel"
WATCH_SOCKETS = """(() => {
  const seen = window.sockets = {messages: 0, down: 0, largestUp: 0, closed: 0};
  const size = data => data.byteLength ?? data.size ?? data.length;
  window.WebSocket = class extends WebSocket {
    constructor(...args) {
      super(...args);
      this.addEventListener('message', event => { seen.messages++; seen.down += size(event.data); });
      this.addEventListener('close', () => { seen.closed++; });
    }
    send(data) { seen.largestUp = Math.max(seen.largestUp, size(data)); super.send(data); }
  };
})()"""


@contextmanager
def chromium(watch_network=True):
    """The Chromium on PATH, or else Playwright's own.

    Playwright has the browser copy it every message as text, which for a large frame takes more time and memory than
    the widget does. It has no switch for that, so benchmarks rewrite the request on its way down the pipe.
    """
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        path = shutil.which("chromium") or shutil.which("chromium-browser")
        if not watch_network:
            real, path = shlex.quote(path or playwright.chromium.executable_path), Path(folder, "chromium")
            path.write_text(f'#!/bin/bash\nexec {real} "$@" 3< <(sed -zu s/Network.enable/Network.disable/ <&3)\n')
            path.chmod(0o700)
        browser = playwright.chromium.launch(executable_path=path, args=FLAGS)
        try:
            yield browser
        finally:
            browser.close()


@contextmanager
def firefox():
    """An ordinary Firefox, driven over WebDriver BiDi."""
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        path = shutil.which("firefox") or shutil.which("firefox-esr")
        quiet = {"browser.download.alwaysOpenPanel": False}  # which would take the focus
        with playwright.firefox.launch(
            channel="moz-firefox", executable_path=path, downloads_path=folder, firefox_user_prefs=quiet
        ) as browser:
            browser.downloads = Path(folder)  # Playwright hears of no download there
            yield browser


@contextmanager
def start_lab(browser, python=sys.executable, app="jupyterlab"):
    with tempfile.TemporaryDirectory(prefix="lab-") as folder:
        server = Server(Path(folder))
        with server.running(app, python):
            lab = Lab(browser, server, app)
            yield lab
            lab.close()


class Lab:
    """One notebook at a time, each with a fresh kernel."""

    def __init__(self, browser, server, app):
        self.browser, self.server, self.app = browser, server, app
        self.page = self.notebook = None
        self.errors = []

    def close(self):
        if self.page:
            self.page.context.close()
        self.page = None
        self.server.stop_kernel(self.notebook)

    def open(self, **page):
        self.close()
        name = f"nb{secrets.token_hex(3)}"
        self.notebook = f"{name}.ipynb"
        notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell()])
        notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
        nbformat.write(notebook, self.server.folder / self.notebook)
        route = f"lab/workspaces/{name}/tree" if self.app == "jupyterlab" else "notebooks"
        return self.visit(self.server.url(f"{route}/{self.notebook}"), **page)

    def visit(self, url, width=1280, height=1000, pixel_ratio=1, touch=False):
        self.page = page = self.browser.new_page(
            viewport={"width": width, "height": height}, device_scale_factor=pixel_ratio, has_touch=touch
        )
        page.set_default_timeout(60_000)
        page.add_init_script(WATCH_SOCKETS)
        # Only ours: the bundle is loaded from a blob, and JupyterLab has uncaught errors of its own.
        page.on("pageerror", lambda error: "blob:" in (error.stack or "") and self.errors.append(error.stack))
        page.on(
            "console", lambda line: line.type == "error" and "anywidget" in line.text and self.errors.append(line.text)
        )
        page.goto(url)
        self._ready()
        return self

    def _ready(self):
        self.page.wait_for_function(f"() => {KERNEL}?.connectionStatus === 'connected'", polling=100)
        self.page.wait_for_selector("#jupyterlab-splash", state="detached")  # it swallows mouse events
        self.page.evaluate("() => jupyterapp.shell.collapseLeft()")

    def reload(self):
        self.command("docmanager:save")
        self.page.reload()
        self._ready()

    def command(self, name, **arguments):
        self.page.evaluate(
            "async ([name, args]) => { await jupyterapp.commands.execute(name, args); }", [name, arguments]
        )

    def clear(self):
        """Leave one empty cell, and close the kernel's widgets."""
        self.eval("__import__('ipywidgets').Widget.close_all()")
        self.page.evaluate(
            f"""() => {{ const cells = {PANEL}.content.model.sharedModel;
            cells.insertCell(0, {{cell_type: 'code', source: ''}}); cells.deleteCellRange(1, cells.cells.length); }}"""
        )

    def add(self, source):
        """Add a cell at the end, and make it the active one. Returns its number."""
        return self.page.evaluate(
            f"""async source => {{
            const notebook = {PANEL}.content, index = notebook.widgets.length;
            notebook.model.sharedModel.insertCell(index, {{
                cell_type: 'code', source, metadata: {{trusted: true, jupyter: {{source_hidden: true}}}} }});
            notebook.activeCellIndex = index; notebook.deselectAll();
            await notebook.widgets[index].ready;
            return index; }}""",
            textwrap.dedent(source).strip(),
        )

    def run(self, source, wait=True):
        """Add a cell and run it. With `wait`, raise if it fails. Returns the cell's number."""
        index = self.add(source)
        self.page.evaluate(
            "async wait => { const done = jupyterapp.commands.execute('notebook:run-cell'); if (wait) await done; }",
            wait,
        )
        for output in self.outputs(index) if wait else ():
            if output["output_type"] == "error":
                raise RuntimeError(re.sub(r"\x1b\[[\d;]*m", "", "\n".join(output["traceback"][-3:])))
        return index

    def show(self, source, wait=True):
        """Run a cell that displays a view, and return that view's plot once it is drawn."""
        cell = self.page.locator(".jp-Notebook .jp-Cell").nth(self.run(source, wait))
        return Plot(cell.locator(".featviz").first).ready()

    def outputs(self, index):
        return self.page.evaluate(f"i => {PANEL}.content.widgets[i].model.outputs?.toJSON() ?? []", index)

    def sources(self):
        return self.page.evaluate(f"() => {PANEL}.content.widgets.map(cell => cell.model.sharedModel.getSource())")

    def _execute(self, code, expressions):
        reply = self.page.evaluate(
            f"""([code, user_expressions]) => Promise.race([
            {KERNEL}.requestExecute({{code, silent: true, user_expressions}}).done,
            new Promise((_, fail) => setTimeout(fail, 120000, new Error('the kernel did not answer')))
            ]).then(reply => reply.content)""",
            [code, expressions],
        )
        for result in (reply, *reply.get("user_expressions", {}).values()):
            if result["status"] != "ok":
                raise RuntimeError(f"{code or expressions}: {result.get('ename')}: {result.get('evalue')}")
        return reply

    def do(self, code):
        """Run code in the kernel without a cell."""
        self._execute(textwrap.dedent(code), {})

    def eval(self, expression):
        """The value of an expression in the kernel, with arrays as lists."""
        code = f"__import__('json').dumps(({expression}), default=lambda array: array.tolist())"
        text = self._execute("", {"value": code})["user_expressions"]["value"]["data"]["text/plain"]
        return json.loads(ast.literal_eval(text))

    def sockets(self):
        return self.page.evaluate("() => window.sockets")
