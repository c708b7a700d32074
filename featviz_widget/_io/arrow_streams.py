"""Arrow IPC streams. pyarrow is imported only when one is written or read, since that is slow."""

import struct
from typing import Any

from .._errors import InputError

# The places of fields in the tables of Arrow's Message.fbs.
_MESSAGE_HEADER, _DICTIONARY_DATA, _BATCH_NODES, _BATCH_COMPRESSION = 2, 1, 1, 3


def to_arrow(values: Any, kind: str | None = None) -> bytes:
    """A stream with one column."""
    import pyarrow as pa

    table = pa.table({"values": values if isinstance(values, pa.Array | pa.ChunkedArray) else pa.array(values, kind)})
    with pa.ipc.new_stream(sink := pa.BufferOutputStream(), table.schema) as writer:
        writer.write_table(table)
    return sink.getvalue().to_pybytes()


def from_arrow(data: bytes) -> Any:
    import pyarrow as pa

    table = pa.ipc.open_stream(data).read_all()
    table.validate(full=True)  # Arrow's routines trust the offsets
    return table


def flat_column(data: bytes) -> Any:
    """The column of a stream that is to be unpacked. One that could repeat a large value at no cost is refused."""
    import pyarrow as pa

    column = from_arrow(data)[0]
    kind = getattr(column.type, "storage_type", column.type)
    if not pa.types.is_primitive(kind) and kind not in (pa.string(), pa.large_string(), pa.large_binary()):
        raise InputError(f"an Arrow stream holds {kind} in place of plain values")
    return column


def count_values(data: bytes) -> int:
    """How many values a stream says that it holds, found without reading them. A compressed stream is refused.

    A few bytes can stand for any number of nulls, or unpack to any size. pyarrow tells neither before it has read the
    stream, so this looks at the header of each batch.
    """
    import pyarrow as pa

    count = 0
    try:
        for message in pa.ipc.MessageReader.open_stream(data):
            if message.type in ("record batch", "dictionary"):
                count += _count_in_batch(message.metadata.to_pybytes(), message.type == "dictionary")
    except (struct.error, pa.ArrowException) as error:
        raise InputError(f"an Arrow stream cannot be read: {error}") from error
    return count


def _count_in_batch(header: bytes, is_dictionary: bool) -> int:
    batch = _follow(header, _number(header, "<I", 0), _MESSAGE_HEADER)
    if is_dictionary:
        batch = _follow(header, batch, _DICTIONARY_DATA)
    if _follow(header, batch, _BATCH_COMPRESSION):
        raise InputError("an Arrow stream is compressed")
    if not (nodes := _follow(header, batch, _BATCH_NODES)):
        return 0
    # A vector of pairs of 64-bit numbers, after its own length: each array's length, and its count of nulls.
    return sum(_number(header, "<Q", nodes + 4 + 16 * node) for node in range(_number(header, "<I", nodes)))


def _follow(header: bytes, table: int, field: int) -> int:
    """Where the table or vector starts that a field of a FlatBuffers table points to; 0 if the field is absent."""
    offsets = table - _number(header, "<i", table)
    entry = 4 + 2 * field
    if entry >= _number(header, "<H", offsets) or not (offset := _number(header, "<H", offsets + entry)):
        return 0
    return table + offset + _number(header, "<I", table + offset)


def _number(header: bytes, layout: str, place: int) -> int:
    return struct.unpack_from(layout, header, place)[0]
