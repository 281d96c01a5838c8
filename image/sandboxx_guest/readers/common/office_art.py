"""The properties of a shape in an xls or ppt file ([MS-ODRAW] 2.3)."""

import struct
from collections.abc import Iterator, Mapping
from typing import NamedTuple

_WORD_ART_TEXT, _GROUP_FLAGS = 0x00C0, 0x03BF
_HIDDEN = 0x0002_0002  # the flag, and the one that says it is set


class Property(NamedTuple):
    value: int = 0
    data: bytes | memoryview = b""


Properties = Mapping[int, Property]
UNSET = Property()


def shape_properties(table: bytes | memoryview, count: int) -> Iterator[tuple[int, Property]]:
    """Each with its id. Longer values follow the table, in the same order."""
    at = 6 * min(count, len(table) // 6)
    for key, value in struct.iter_unpack("<HI", table[:at]):
        size = value if key & 0x8000 else 0
        yield key & 0x3FFF, Property(value, table[at : at + size])
        at += size


def word_art(properties: Properties) -> str:
    return str(properties.get(_WORD_ART_TEXT, UNSET).data, "utf-16-le", "replace").rstrip("\0")


def is_hidden(properties: Properties) -> bool:
    return properties.get(_GROUP_FLAGS, UNSET).value & _HIDDEN == _HIDDEN
