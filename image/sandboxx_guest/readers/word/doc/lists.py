"""The list records of a Word 97-2003 file ([MS-DOC] 2.4.6.3 and 2.4.6.4)."""

import struct
from collections.abc import Iterator
from dataclasses import replace

from sandboxx_guest.readers.word.doc import records as doc_records
from sandboxx_guest.readers.word.doc.records import Records, counted_text, u8, u16, u32
from sandboxx_guest.readers.word.lists import LEVELS, PLACEHOLDERS, STYLES, Level, Numbering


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
        for depth in range(1 if u8(table, entry + 26) & 1 else LEVELS):
            levels[depth], at = _level(table, at)
    return definitions


def numberings(records: Records) -> Iterator[Numbering]:
    """Paragraphs count them from 1."""
    record = b"" if records.is_word_6 else records.record(doc_records.LIST_OVERRIDES)
    if not record:
        return
    definitions = _definitions(records)
    at = 4 + 16 * u32(record, 0)
    for entry in range(4, at, 16):
        identifier = u32(record, entry)
        levels, restarts = dict(definitions.get(identifier, {})), set()
        at += 4
        for _ in range(u8(record, entry + 12)):
            start, flags = struct.unpack_from("<iI", record, at)
            depth, at = flags & 15, at + 8
            if flags & 0x20:
                levels[depth], at = _level(record, at)
            elif flags & 0x10 and depth in levels:
                levels[depth] = replace(levels[depth], start=start)
            if flags & 0x10:
                restarts.add(depth)
        yield Numbering(identifier, levels, restarts)
