"""The container of a run file: a zip of one JSON document and the arrays and Arrow streams that it refers to."""

import io
import json
import math
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from .._arrays import Array
from .._errors import InputError
from .arrow_streams import count_values

FORMAT = "featviz-run"
VERSION = 3
DAMAGE_ERRORS = (
    LookupError,
    TypeError,
    ValueError,
    AttributeError,
    ArithmeticError,
    RuntimeError,
    OSError,
    StopIteration,
)
"""The exceptions that reading a damaged document can raise."""

_DOCUMENT = "run.json"
_JSON_COST = 8  # parsed JSON takes several times its size, so it counts that much against the limit
_HEADER_BYTES = 1 << 14


def write_archive(file: BinaryIO, content: dict[str, Any]) -> None:
    """Bytes in `content` are Arrow streams. An array or a stream that occurs twice is stored once."""
    arrays: dict[int, tuple[str, Array | bytes]] = {}
    document = json.dumps({"format": FORMAT, "version": VERSION, **_with_references(content, arrays)}, allow_nan=False)
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(_DOCUMENT, document, zipfile.ZIP_DEFLATED, 1)
        for name, array in arrays.values():
            if isinstance(array, bytes):
                archive.writestr(name, array)
                continue
            with archive.open(name, "w", force_zip64=array.nbytes > 1 << 30) as member:
                np.lib.format.write_array(member, array, (1, 0), allow_pickle=False)


def _with_references(item: Any, arrays: dict[int, tuple[str, Array | bytes]]) -> Any:
    if isinstance(item, np.ndarray | bytes):
        name = f"arrays/{len(arrays)}.{'arrows' if isinstance(item, bytes) else 'npy'}"
        return {"$array": arrays.setdefault(id(item), (name, item))[0]}
    if isinstance(item, dict):
        return {key: _with_references(member, arrays) for key, member in item.items()}
    if isinstance(item, list | tuple):
        return [member if type(member) is str else _with_references(member, arrays) for member in item]
    if isinstance(item, np.generic):
        item = item.item()
    return {"$float": str(item)} if isinstance(item, float) and not math.isfinite(item) else item


def read_archive(path: Path, max_bytes: float) -> dict[str, Any]:
    """The document with its arrays in place, read-only. Whatever is wrong with the file is a `ValueError`."""
    with path.open("rb") as file:
        if file.read(2) != b"PK":
            raise InputError(f"{path} is not a run file: it is {'not a zip archive' if file.tell() else 'empty'}.")
        try:
            with zipfile.ZipFile(file) as archive:
                return _read(archive, path, max_bytes)
        except (zipfile.BadZipFile, zlib.error, EOFError, OSError, KeyError, TypeError, RuntimeError) as error:
            raise damaged(path, error) from error


def read_document(path: Path) -> dict[str, Any]:
    """The document without its arrays. It is empty for whatever is not a readable run file."""
    with suppress(zipfile.BadZipFile, zlib.error, EOFError, *DAMAGE_ERRORS), zipfile.ZipFile(path) as archive:
        document = json.loads(_member(archive, _DOCUMENT), object_hook=_with_float)
        return document if document["format"] == FORMAT else {}
    return {}


def _with_float(item: dict[str, Any]) -> Any:
    return float(item["$float"]) if "$float" in item else item


def damaged(path: Path, error: Exception) -> InputError:
    cause = (
        f"it lacks {error}" if isinstance(error, KeyError) else str(error).replace("File is not a zip file", "no end")
    )
    return InputError(f"{path} is cut short or damaged ({cause}). Copy or save it again.")


def _read(archive: zipfile.ZipFile, path: Path, max_bytes: float) -> dict[str, Any]:
    if _DOCUMENT not in archive.namelist():
        raise InputError(f"{path} is not a run file: it is a zip archive without {_DOCUMENT}.")
    size = sum(member.file_size * (_JSON_COST if member.filename == _DOCUMENT else 1) for member in archive.infolist())
    _check_size(path, size, max_bytes)
    references: list[dict[str, Any]] = []

    def parse_object(item: dict[str, Any]) -> Any:
        if "$array" in item:
            references.append(item)
        return _with_float(item)

    try:
        document = json.loads(_member(archive, _DOCUMENT), object_hook=parse_object)
    except ValueError as error:
        raise damaged(path, error) from error
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InputError(f"{path} is not a run file: its {_DOCUMENT} is another program's.")
    if document["version"] > VERSION:
        raise InputError(
            f"{path} has format version {document['version']}, and this release reads up to {VERSION}. "
            "Upgrade featviz-widget."
        )
    try:
        members = ((name, _member(archive, name)) for name in {each["$array"] for each in references})
        arrays = {name: data if name.endswith(".arrows") else _array(data) for name, data in members}
        streams = (data for data in arrays.values() if isinstance(data, bytes))
        # A value takes at least a byte once it is read, however little it takes in its stream.
        size += sum(max(count_values(stream) - len(stream), 0) for stream in streams)
    except DAMAGE_ERRORS as error:
        raise damaged(path, error) from error
    _check_size(path, size, max_bytes)
    return _with_arrays(document, arrays)


def _check_size(path: Path, size: int, max_bytes: float) -> None:
    if size > max_bytes:
        raise InputError(
            f"{path} unpacks to {size:,} bytes, past the limit of {int(max_bytes):,}. If you trust it, raise max_bytes."
        )


def _member(archive: zipfile.ZipFile, name: str) -> bytes:
    # With a size, so that a member which understates its own is never unpacked past it.
    info = archive.getinfo(name)
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise InputError(f"{name} is neither stored nor deflated")
    with archive.open(info) as member:
        return member.read(info.file_size)


def _array(data: bytes) -> Array:
    """Unlike `numpy.load`, this allocates nothing on the header's word."""
    header = io.BytesIO(data[:_HEADER_BYTES])
    np.lib.format.read_magic(header)
    shape, fortran, dtype = np.lib.format.read_array_header_1_0(header)
    return np.frombuffer(data, dtype, offset=header.tell()).reshape(shape, order="F" if fortran else "C")


def _with_arrays(item: Any, arrays: dict[str, Any]) -> Any:
    if isinstance(item, list):
        return [member if type(member) is str else _with_arrays(member, arrays) for member in item]
    if not isinstance(item, dict):
        return item
    return (
        arrays[item["$array"]] if "$array" in item else {key: _with_arrays(each, arrays) for key, each in item.items()}
    )
