"""The `featviz` command, which shows a run file as an offline page."""

import argparse
import sys
import tempfile
import webbrowser
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import NoReturn

from .._errors import InputError
from .._files import parse_target
from .._io.page import save_page
from .._io.run_file import LOADED_BYTES, load_run

_OPTIONS = {"previews=False": "--no-previews", "epochs=": "--epochs", "max_bytes": "--max-bytes"}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"featviz: {message}. See featviz --help.\n")


def _parser() -> argparse.ArgumentParser:
    parser = _Parser("featviz", description="Open a run file in your browser, as a page that needs no server.")
    parser.add_argument("file", type=Path, help="a run file, from view.save() or a callback's save=")
    parser.add_argument("-o", "--output", type=Path, metavar="PAGE", help="only write the page, to this file")
    parser.add_argument("--title", help="the page's heading; by default, the run file's name")
    parser.add_argument("--epochs", type=int, metavar="N", help="only this many epochs, evenly spread")
    parser.add_argument("--no-previews", action="store_true", help="leave out the rows' images, texts and cells")
    parser.add_argument("--max-bytes", type=float, default=LOADED_BYTES, metavar="N", help="the most to unpack (2 GiB)")
    parser.add_argument("--version", action="version", version=version("featviz-widget"))
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    given = _parser().parse_args(argv)
    run = given.file.expanduser()
    try:
        target = given.output and parse_target(given.output)
        if target and (target == run.resolve() or target.suffix == ".fv"):
            raise InputError(f"-o would write a page over the run file {target.name}. Name an .html file.")
        state = load_run(run, given.max_bytes)
        target = target or Path(tempfile.mkdtemp(prefix="featviz-")) / f"{run.stem}.html"
        save_page([state], target, given.title or run.stem, given.epochs, not given.no_previews)
    except (OSError, ValueError) as error:
        print(f"featviz: {_in_one_line(error)}", file=sys.stderr)
        return 1
    if not given.output and not webbrowser.open(target.as_uri()):
        print("featviz: no browser could be started, so open this page yourself.", file=sys.stderr)
    print(target)
    return 0


def _in_one_line(error: Exception) -> str:
    """With the command's options in place of the arguments that Python takes."""
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}."
    message = " ".join(str(error).split())
    for argument, option in _OPTIONS.items():
        message = message.replace(argument, option)
    return message
