"""Runs the notebooks and saves them as a reader without a kernel should see them: `make notebooks`."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat
from nbclient import NotebookClient

WIDGET = "application/vnd.jupyter.widget-view+json"


def is_kept(output: dict) -> bool:
    """Not the frameworks' logs, which name local paths, nor progress bars."""
    data = output.get("data", {})
    return output.get("name") != "stderr" and (WIDGET not in data or "image/png" in data)


def refresh(path: Path) -> None:
    notebook = nbformat.read(path, 4)
    with TemporaryDirectory() as folder:
        resources = {"metadata": {"path": folder}}
        NotebookClient(notebook, resources=resources, store_widget_state=False, record_timing=False).execute()
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs = list(filter(is_kept, cell.outputs))
            for output in cell.outputs:
                output.get("data", {}).pop(WIDGET, None)
    nbformat.write(notebook, path)


if __name__ == "__main__":
    for path in sorted(Path(__file__).parent.parent.glob("notebooks/*.ipynb")):
        if path.stem in (sys.argv[1:] or [path.stem]):
            refresh(path)
