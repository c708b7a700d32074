import os
import subprocess
import sys
from pathlib import Path

from .cells import cloud
from .plot import EVERYTHING


def test_the_wheel_builds_without_node_and_does_the_main_job_outside_the_checkout(own_lab, tmp_path):
    without_node = os.environ | {"PATH": str(tmp_path)}
    install = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-build-isolation"]
    subprocess.run([*install, "--target", tmp_path / "site", Path(__file__).parents[2]], check=True, env=without_node)

    lab = own_lab()
    lab.do(f"""
        import sys
        sys.path.insert(0, {str(tmp_path / "site")!r})
        for name in [name for name in sys.modules if name.startswith("featviz_widget")]:
            del sys.modules[name]
        import featviz_widget as fv""")
    lab.show(cloud(50)).drag(EVERYTHING)
    assert lab.eval("fv.__file__").startswith(str(tmp_path))
    assert lab.eval("view.selection") == list(range(50))

    lab.do(f"view.save({str(tmp_path / 'run.fv')!r})")
    command, site = tmp_path / "site" / "bin" / "featviz", {"PYTHONPATH": str(tmp_path / "site")}
    subprocess.run([command, "run.fv", "-o", "run.html"], check=True, cwd=tmp_path, env=without_node | site)
    assert "<title>run</title>" in (tmp_path / "run.html").read_text()
