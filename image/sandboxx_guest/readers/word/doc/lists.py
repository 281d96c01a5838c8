"""The list and style records of a Word 97-2003 file ([MS-DOC] 2.4.6.3 and 2.4.6.4)."""

import struct
from collections.abc import Iterator
from dataclasses import replace

from sandboxx_guest.readers.word.doc import records as doc_records
from sandboxx_guest.readers.word.doc.records import Records, counted_text, u16, u32, values
from sandboxx_guest.readers.word.lists import LEVELS, PLACEHOLDERS, STYLES, Level, Numbering

_DEPTH, _LIST = 0x260A, 0x460B
_MAX_ANCESTORS = 32


def _level(table: bytes, at: int) -> tuple[Level, int]:
    """An LVL, and where it ends."""
    start, style, flags, size1, size2, limit = struct.unpack_from("<iBB18xBBB", table, at)
    pattern, end = counted_text(table, at + 28 + size1 + size2)
    level = Level(
        pattern=pattern.translate(PLACEHOLDERS),
        style=STYLES.get(style, "decimal"),
        start=start,
        legal=bool(flags & 4),
        restart_after=limit if flags & 8 else LEVELS,
    )
    return level, end


def _definitions(records: Records) -> dict[int, dict[int, Level]]:
    table, place = records.table, records.place(doc_records.LISTS)
    count = u16(table, place.start) if place.stop > place.start else 0
    at = place.start + 2 + 28 * count
    definitions: dict[int, dict[int, Level]] = {}
    for entry in range(place.start + 2, at, 28):
        levels = definitions[u32(table, entry)] = {}
        for depth in range(1 if table[entry + 26] & 1 else LEVELS):
            levels[depth], at = _level(table, at)
    return definitions


def _numberings(records: Records) -> Iterator[Numbering]:
    record = records.record(doc_records.LIST_OVERRIDES)
    if not record:
        return
    definitions = _definitions(records)
    at = 4 + 16 * u32(record, 0)
    for entry in range(4, at, 16):
        identifier = u32(record, entry)
        levels, restarts = dict(definitions.get(identifier, {})), set()
        at += 4
        for _ in range(record[entry + 12]):
            start, flags = struct.unpack_from("<iI", record, at)
            depth, at = flags & 15, at + 8
            if flags & 0x20:
                levels[depth], at = _level(record, at)
            elif flags & 0x10 and depth in levels:
                levels[depth] = replace(levels[depth], start=start)
            if flags & 0x10:
                restarts.add(depth)
        yield Numbering(identifier, levels, restarts)


def _styles(records: Records) -> Iterator[tuple[int, bytes]]:
    """Each style's parent and its paragraph properties."""
    record = records.record(doc_records.STYLES)
    if not record:
        return
    at, count, fixed_size = struct.unpack_from("<3H", record)
    at += 2
    for _ in range(count):
        size = int.from_bytes(record[at : at + 2], "little")
        style, at = record[at + 2 : at + 2 + size], at + 2 + size + size % 2
        if len(style) <= fixed_size or style[2] & 15 != 1:
            yield -1, b""
            continue
        rest = style[counted_text(style, fixed_size)[1] + 2 :]
        yield u16(style, 2) >> 4, rest[4 : 2 + int.from_bytes(rest[:2], "little")]


class Lists:
    def __init__(self, records: Records) -> None:
        self._numberings = dict(enumerate(_numberings(records), 1))
        self._styles = dict(enumerate(_styles(records))) if self._numberings else {}
        self._found: dict[bytes, tuple[Numbering | None, int]] = {}

    def find(self, properties: bytes) -> tuple[Numbering | None, int]:
        """The numbering and the level for a paragraph's style and properties."""
        if properties not in self._found:
            settings = values(properties[2:])
            style = int.from_bytes(properties[:2], "little")
            for _ in range(_MAX_ANCESTORS):
                style, inherited = self._styles.get(style, (-1, b""))
                settings = values(inherited) | settings if inherited else settings
            number = settings.get(_LIST, 0)
            number = min(number, 0x10000 - number)  # it is negated to keep the indents
            self._found[properties] = self._numberings.get(number), settings.get(_DEPTH, 0)
        return self._found[properties]
