"""Writing a file whole or not at all."""

import os
import secrets
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, TypeAlias

PathLike: TypeAlias = str | os.PathLike[str]

_WRITABLE = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH  # root may write any file, even one with none of these


def parse_target(path: PathLike) -> Path:
    """Where a file is to be written, checked before any work is done."""
    target = Path(path).expanduser().resolve()
    if target.is_dir():
        raise IsADirectoryError(f"{target} is a folder. Name a file in it.")
    if not target.parent.is_dir():
        raise FileNotFoundError(f"There is no folder {target.parent} to save in. Create it first.")
    # Renaming a new file over it would need no right to write it.
    if target.exists() and not (os.access(target, os.W_OK) and target.stat().st_mode & _WRITABLE):
        raise PermissionError(f"{target} is read-only. Save under another name, or make it writable.")
    if not os.access(target.parent, os.W_OK):
        raise PermissionError(f"{target} cannot be written, because its folder is read-only. Save it elsewhere.")
    return target


@contextmanager
def replacing(target: Path) -> Iterator[BinaryIO]:
    """A file beside `target` that takes its place once it is complete and on disk, and keeps its mode."""
    draft = target.with_name(f".{target.name[:100]}.{secrets.token_hex(4)}.tmp")
    try:
        with draft.open("xb") as file:
            with suppress(FileNotFoundError):
                shutil.copymode(target, draft)  # now, so that the rows are never open to more readers
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
