"""Records of a Word 97-2003 file outside its stories: form values, pictures and drawings."""

import re
import struct
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from sandboxx_guest.readers.word import fields
from sandboxx_guest.readers.word.doc import records
from sandboxx_guest.readers.word.doc.records import Records, u8, u16, u32
from sandboxx_guest.readers.word.findings import Findings

_SHAPE, _SHAPE_PROPERTIES, _WORD_ART_TEXT = 0xF00A, 0xF00B, 0xC0
_IN_GROUP, _COMPLEX = 2, 0x8000
_MAX_ENTRY = 255
# The type, the length, one or two checksums and a tag come before a picture ([MS-ODRAW] 2.2.23).
_RASTER = re.compile(
    rb"[\x1d\x1e\x2a]\xf0(....)(?:.{17}|.{33})(?=(\x89PNG)|\xff\xd8\xff)", re.DOTALL
)
_PICTURE_HEAD = 1 << 12
_TWIPS_IN_INCH = 1440


def form_value(data: bytes, at: int) -> str:
    """The state of a check box or the chosen entry of a drop-down list (FFData)."""
    if not data.startswith(b"\xff" * 4, at):
        return ""
    kind, value = u8(data, at + 4) & 3, u8(data, at + 4) >> 2 & 31
    at += 12 + 2 * u16(data, at + 10) + 2  # past the name
    value = u16(data, at) if value == fields.UNSET else value
    entries = []
    if kind == fields.DROP_DOWN:
        at += 2
        for _ in ("format", "help", "status", "entry macro", "exit macro"):
            at += 2 + 2 * u16(data, at) + 2
        count, at = min(u16(data, at + 2), fields.UNSET), at + 6
        for _ in range(count):
            size = 2 * u16(data, at)
            entry = data[at + 2 : at + 2 + min(size, 2 * _MAX_ENTRY)]
            entries.append(entry.decode("utf-16-le", "replace"))
            at += 2 + size
    return fields.form_value(kind, value, entries)


def note_picture(data: bytes, at: int, findings: Findings) -> None:
    """A picture in the line of text (PICF)."""
    if at + 36 <= len(data) and (found := _RASTER.search(data, at, at + _PICTURE_HEAD)):
        width, height, across, down = struct.unpack_from("<4H", data, at + 28)
        area = width * height * across * down / (1000 * _TWIPS_IN_INCH) ** 2
        start, end = found.end(), min(found.end(1) + u32(found[1], 0), at + u32(data, at))
        name = "picture.png" if found[2] else "picture.jpeg"
        findings.picture(at, name, lambda: [data[start:end]], area)


class Drawings(NamedTuple):
    members: dict[int, list[int]]  # of each group, by the shapes' ids
    word_art: dict[int, str]


def _word_art(shape: bytes, count: int) -> Iterator[str]:
    """[MS-ODRAW] 2.3.22. Watermarks are WordArt too."""
    start = 6 * min(count, len(shape) // 6)
    for key, length in struct.iter_unpack("<HI", shape[:start]):
        if key & _COMPLEX:
            if key & 0x3FFF == _WORD_ART_TEXT:
                yield shape[start : start + length].decode("utf-16-le", "replace").rstrip("\0")
            start += length


def drawings(source: Records) -> Drawings:
    record = source.record(records.DRAWINGS)
    found = Drawings(defaultdict(list), {})
    at = end_of_drawing = 8 + u32(record, 4) if record else 0
    group = shape = 0
    while at + 9 <= len(record):
        if at >= end_of_drawing:  # a byte before each drawing says whether it is the body's
            at += 1
            end_of_drawing = at + 8 + u32(record, at + 4)
        flags, kind, size = struct.unpack_from("<HHI", record, at)
        at += 8
        if flags & 15 == 15:  # a container's records follow its header
            continue
        if kind == _SHAPE:
            shape = u32(record, at)
            if u32(record, at + 4) & _IN_GROUP:
                found.members[group].append(shape)
            else:
                group = shape
        elif kind == _SHAPE_PROPERTIES:
            for text in _word_art(record[at : at + size], flags >> 4):
                found.word_art[shape] = text
        at += size
    return found
