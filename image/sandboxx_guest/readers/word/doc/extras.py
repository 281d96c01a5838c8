"""Records of a Word 97-2003 file with text outside its stories: form values, WordArt, fonts."""

import struct
from collections.abc import Iterator

from sandboxx_guest.readers.word.doc import records as doc_records
from sandboxx_guest.readers.word.doc.records import Records, counted_text, u16, u32
from sandboxx_guest.readers.word.text import checkbox

_CHECKBOX, _DROP_DOWN, _UNSET = 1, 2, 25
_SHAPE_PROPERTIES, _WORD_ART_TEXT = 0xF00B, 0xC0
_COMPLEX = 0x8000


def form_value(data: bytes, at: int) -> str:
    """The state of a check box or the chosen entry of a drop-down list (FFData)."""
    at += u16(data, at + 4)
    if u32(data, at) != 0xFFFFFFFF:
        return ""
    kind, value = data[at + 4] & 3, data[at + 4] >> 2 & 31
    at = counted_text(data, at + 10)[1] + 2  # past the name
    value = u16(data, at) if value == _UNSET else value
    if kind != _DROP_DOWN:
        return checkbox(bool(value)) if kind == _CHECKBOX else ""
    at += 2
    for _ in ("format", "help", "status", "entry macro", "exit macro"):
        at = counted_text(data, at)[1] + 2
    if value >= min(u16(data, at + 2), _UNSET):
        return ""
    text, at = "", at + 6
    for _ in range(value + 1):
        text, at = counted_text(data, at)
    return text[:255]


def font_names(records: Records) -> Iterator[str]:
    record, at = records.record(doc_records.FONTS), 4
    while at < len(record):
        end = at + 1 + record[at]
        yield record[at + 40 : end].decode("utf-16-le", "replace").partition("\0")[0].lower()
        at = end


def word_art(records: Records) -> Iterator[str]:
    """The text of floating WordArt, watermarks among it ([MS-ODRAW] 2.3.22)."""
    record = records.record(doc_records.DRAWINGS)
    at = end_of_drawing = 8 + u32(record, 4) if record else 0
    while at + 9 <= len(record):
        if at >= end_of_drawing:  # a byte before each drawing says whether it is the body's
            at += 1
            end_of_drawing = at + 8 + u32(record, at + 4)
        flags, kind, size = struct.unpack_from("<HHI", record, at)
        at += 8
        if kind == _SHAPE_PROPERTIES:
            shape = record[at : at + size]
            start = 6 * (flags >> 4)
            for key, length in struct.iter_unpack("<HI", shape[:start]):
                if key & _COMPLEX:
                    if key & 0x3FFF == _WORD_ART_TEXT:
                        text = shape[start : start + length].decode("utf-16-le", "replace")
                        yield text.rstrip("\0")
                    start += length
        if flags & 15 != 15:  # a container's records follow its header
            at += size
