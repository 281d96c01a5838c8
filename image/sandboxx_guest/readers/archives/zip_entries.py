"""The entries of a zip, one at a time (APPNOTE.TXT 4.3).

zipfile holds the whole directory, at 500 bytes an entry, and has nothing to give without one.
"""

import struct
from collections.abc import Iterator
from typing import NamedTuple

from sandboxx_guest.shared.errors import Refusal

_CENTRAL = struct.Struct("<4s2x2x3H2x3I3H4x2I")
_LOCAL = struct.Struct("<4s2x3H2x3I2H")
_ZIP64 = 0x0001
_SEE_ZIP64 = 0xFFFFFFFF
_SIZES_FOLLOW = 8


class Entry(NamedTuple):
    name: bytes
    flags: int
    method: int
    time: int
    crc: int | None  # none, like the size, where the end of the entry is lost
    packed_size: int
    size: int | None
    offset: int  # of the local header
    extra: bytes
    mode: int = 0

    @property
    def is_encrypted(self) -> bool:
        return bool(self.flags & 1)

    @property
    def is_folder(self) -> bool:
        return self.name.endswith((b"/", b"\\")) and not self.size

    @property
    def has_sizes_after(self) -> bool:
        return bool(self.flags & _SIZES_FOLLOW)


def extra_field(extra: bytes, wanted: int) -> bytes:
    at = 0
    while at + 4 <= len(extra):
        kind, size = struct.unpack_from("<HH", extra, at)
        if kind == wanted:
            return extra[at + 4 : at + 4 + size]
        at += 4 + size
    return b""


def _widened(extra: bytes, *values: int) -> list[int]:
    if _SEE_ZIP64 not in values:
        return list(values)
    field = extra_field(extra, _ZIP64)
    wide = (int.from_bytes(field[at : at + 8], "little") for at in range(0, 24, 8))
    return [next(wide) if value == _SEE_ZIP64 else value for value in values]


def listed(data: bytes, directory: range) -> Iterator[Entry]:
    at = directory.start
    while at < directory.stop:
        if at + _CENTRAL.size > directory.stop or not data.startswith(b"PK\1\2", at):
            raise Refusal("corrupt", "its zip directory is broken")
        _, flags, method, time, crc, packed, size, *lengths, attributes, offset = (
            _CENTRAL.unpack_from(data, at)
        )
        name_end = at + _CENTRAL.size + lengths[0]
        name, extra = data[at + _CENTRAL.size : name_end], data[name_end : name_end + lengths[1]]
        size, packed, offset = _widened(extra, size, packed, offset)
        yield Entry(name, flags, method, time, crc, packed, size, offset, extra, attributes >> 16)
        at += _CENTRAL.size + sum(lengths)


def _end_by_descriptor(data: bytes, start: int) -> tuple[int, int] | None:
    """The packed size and the checksum, from the record after the data that states that size."""
    at = start
    while 0 <= (at := data.find(b"PK\7\x08", at)) <= len(data) - 16:
        crc, packed = struct.unpack_from("<II", data, at + 4)
        if packed == at - start:
            return packed, crc
        at += 4
    return None


def salvaged(data: bytes) -> Iterator[Entry]:
    """By the header that each entry has before its data, for a zip whose directory is lost."""
    at = 0
    while 0 <= (at := data.find(b"PK\3\4", at)) <= len(data) - _LOCAL.size:
        _, flags, method, time, crc, packed, size, *lengths = _LOCAL.unpack_from(data, at)
        name_end, start = at + _LOCAL.size + lengths[0], at + _LOCAL.size + sum(lengths)
        if start > len(data):
            return
        name, extra = data[at + _LOCAL.size : name_end], data[name_end:start]
        size, packed = _widened(extra, size, packed)
        if flags & _SIZES_FOLLOW:
            size = None
            packed, crc = _end_by_descriptor(data, start) or (len(data), None)
        yield Entry(name, flags, method, time, crc, packed, size, at, extra)
        at = start + packed
        if at >= len(data):
            return


def packed_bytes(data: bytes, entry: Entry) -> memoryview:
    """Fewer than the entry states if the file is cut off."""
    at = min(entry.offset, len(data))
    if not data.startswith(b"PK\3\4", at) and data.startswith(b"PK\3\4", at + 4):
        at += 4  # the marker of a split archive was not counted
    if not data.startswith(b"PK\3\4", at) or at + _LOCAL.size > len(data):
        raise Refusal("corrupt", "it is not where the zip directory says")
    start = at + _LOCAL.size + sum(_LOCAL.unpack_from(data, at)[-2:])
    return memoryview(data)[start : start + entry.packed_size]
