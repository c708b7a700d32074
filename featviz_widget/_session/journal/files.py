"""Where journals are kept, and for how long. Each view has a file, with a line of JSON for each change."""

import json
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeAlias

from platformdirs import user_state_path

Entry: TypeAlias = dict[str, Any]

SETTING = "FEATVIZ_JOURNAL"
SUFFIX = ".journal"
_OFF = ("off", "0", "false", "no")
_MOST_SECONDS = 30 * 24 * 3600
_MOST_BYTES = 64 << 20
_MOST_FILES = 300


def journal_folder() -> Path | None:
    """The folder of the journals, or None if the user has turned journals off."""
    setting = os.environ.get(SETTING, "").strip()
    if setting.lower() in _OFF:
        return None
    chosen = Path(os.path.expanduser(setting))
    return chosen if chosen.is_absolute() else user_state_path("featviz-widget", appauthor=False) / "journal"


def journals(folder: Path, prefix: str = "") -> list[Path]:
    with suppress(OSError):
        return [folder / name for name in os.listdir(folder) if name.startswith(prefix) and name.endswith(SUFFIX)]
    return []


def read_entries(path: Path) -> Iterator[Entry]:
    """Up to a line that a kill cut short. A file that is too old has none."""
    with suppress(OSError, ValueError):
        if time.time() - path.stat().st_mtime <= _MOST_SECONDS:
            for line in path.read_bytes().splitlines():
                yield json.loads(line)


def start(path: Path, entry: Entry) -> int:
    """Write the file anew, whole or not at all. Returns its size."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    draft = path.with_name(f"draft-{path.name}")
    size = _write(draft, os.O_CREAT | os.O_TRUNC, entry)
    draft.replace(path)
    prune(path.parent, spared=path)
    return size


def append(path: Path, entry: Entry) -> None:
    _write(path, os.O_APPEND, entry)


def _write(path: Path, flags: int, entry: Entry) -> int:
    with open(os.open(path, os.O_WRONLY | flags, 0o600), "ab") as file:
        file.write(json.dumps(entry, separators=(",", ":")).encode() + b"\n")
        return file.tell()


def prune(folder: Path, spared: Path | None = None) -> None:
    """Delete the journals that are too old, and then the oldest until the rest fit."""
    found = []
    with suppress(OSError), os.scandir(folder) as entries:  # with no Path for each, since a view waits for this
        for entry in entries:
            with suppress(OSError):  # another kernel may be pruning too
                if entry.name.endswith(SUFFIX):
                    found.append((entry.stat().st_mtime, entry.stat().st_size, entry.name))
    total = 0
    for newer, (changed, size, name) in enumerate(sorted(found, reverse=True)):
        total += size
        is_surplus = time.time() - changed > _MOST_SECONDS or total > _MOST_BYTES or newer >= _MOST_FILES
        if is_surplus and folder / name != spared:
            with suppress(OSError):
                (folder / name).unlink()
