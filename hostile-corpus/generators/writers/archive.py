"""Zip files whose headers may lie, which `zipfile` will not write."""

import struct
import zlib
from collections.abc import Mapping
from typing import NamedTuple

from generators.writers import deflate

_STORED, _DEFLATED = 0, 8
_NEW_YEAR_2020 = 40 << 9 | 1 << 5 | 1


class Entry(NamedTuple):
    packed: bytes
    size: int
    crc: int
    method: int = _DEFLATED


Parts = dict[str, deflate.Content | Entry]


def deflated(content: deflate.Content) -> Entry:
    size = crc = 0
    for block, times in deflate.runs(content):
        size += len(block) * times
        for _ in range(times):
            crc = zlib.crc32(block, crc)
    return Entry(deflate.raw(content), size, crc)


def stored(data: bytes) -> Entry:
    return Entry(data, len(data), zlib.crc32(data), _STORED)


def _fields(name: bytes, entry: Entry) -> bytes:
    """What a local header and a directory record have in common."""
    start = struct.pack("<5H", 20, 0, entry.method, 0, _NEW_YEAR_2020)
    return start + struct.pack("<3I2H", entry.crc, len(entry.packed), entry.size, len(name), 0)


def pack(parts: Parts, aliases: Mapping[str, str] | None = None) -> bytes:
    """An alias is one more directory record for the bytes of the part that it maps to."""
    body, directory = bytearray(), bytearray()
    placed = {}
    for name, part in parts.items():
        entry = part if isinstance(part, Entry) else deflated(part)
        placed[name] = entry, len(body)
        body += b"PK\3\4" + _fields(name.encode(), entry) + name.encode() + entry.packed
    placed |= {alias: placed[name] for alias, name in (aliases or {}).items()}
    for name, (entry, offset) in placed.items():
        directory += b"PK\1\2\x14\0" + _fields(name.encode(), entry)
        directory += struct.pack("<10xI", offset) + name.encode()
    end = struct.pack("<4x2H2I2x", len(placed), len(placed), len(directory), len(body))
    return bytes(body + directory + b"PK\5\6" + end)
