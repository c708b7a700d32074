"""A Jupyter server on loopback, with settings of its own."""

import json
import os
import secrets
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager
from pathlib import Path

SETTINGS = {
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    "docmanager-extension/plugin": {"autosave": False},
    "notebook-extension/tracker": {"windowingMode": "none"},  # keeps cells that are off screen in the page
}
FOLDERS = (
    "JUPYTER_CONFIG_DIR",
    "JUPYTER_DATA_DIR",
    "JUPYTER_RUNTIME_DIR",
    "IPYTHONDIR",
    "JUPYTERLAB_SETTINGS_DIR",
    "JUPYTERLAB_WORKSPACES_DIR",
)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def fetch(url, method="GET"):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with opener.open(urllib.request.Request(url, method=method), timeout=30) as response:
        return response.read()


def serving(arguments, folder, ready_url, python=sys.executable):
    return running([python, "-m", *arguments], folder, ready_url, python)


@contextmanager
def running(command, folder, ready_url, python=sys.executable):
    """Run a command in `folder` until the block ends, entering it once `ready_url` answers."""
    environment = os.environ | {name: str(folder / f".{name}") for name in FOLDERS} | {"TF_CPP_MIN_LOG_LEVEL": "3"}
    environment["PATH"] = f"{Path(python).parent}{os.pathsep}{environment['PATH']}"
    for plugin, values in SETTINGS.items():
        path = folder / ".JUPYTERLAB_SETTINGS_DIR" / "@jupyterlab" / f"{plugin}.jupyterlab-settings"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(values))
    log = folder / "server.log"
    with log.open("w") as output:
        process = subprocess.Popen(
            command,
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
        )
    try:
        deadline = time.monotonic() + 90
        while True:
            try:
                fetch(ready_url)
                break
            except OSError:
                if process.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"{command} did not start:\n{log.read_text()}") from None
                time.sleep(0.1)
        yield
    finally:
        process.terminate()  # on SIGTERM a Jupyter server stops its own kernels
        try:
            process.wait(20)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()


class Server:
    def __init__(self, folder):
        self.folder, self.port, self.token = folder, free_port(), secrets.token_hex(16)

    def url(self, path):
        return f"http://127.0.0.1:{self.port}/{path}?token={self.token}"

    def flags(self):
        return [
            "--ip=127.0.0.1",
            f"--port={self.port}",
            f"--IdentityProvider.token={self.token}",
            "--ServerApp.port_retries=0",
            "--expose-app-in-browser",
            "--LabApp.news_url=None",
            "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
            "--LabApp.extension_manager=readonly",
        ]

    def running(self, app="jupyterlab", python=sys.executable):
        return serving(
            [app, "--no-browser", "--allow-root", *self.flags()], self.folder, self.url("api/status"), python
        )

    def stop_kernel(self, notebook):
        for session in json.loads(fetch(self.url("api/sessions"))):
            if session["path"] == notebook:
                fetch(self.url(f"api/sessions/{session['id']}"), "DELETE")
