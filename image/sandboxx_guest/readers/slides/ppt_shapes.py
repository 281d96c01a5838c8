"""The shapes of a ppt page: titles, outlines, text boxes, table cells and WordArt."""

import re
import struct
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from sandboxx_guest.readers.slides.ppt_records import TEXT_HEADER, Margins, Outline, Record
from sandboxx_guest.shared.text import MAX_TABS

_DRAWING_PATH = (0x040C, 0xF002, 0xF003)  # drawing, its container, the group of all shapes
_GROUP = 0xF003
_SHAPE = 0xF004
_SHAPE_ATOM = 0xF00A
_OPTIONS = (0xF00B, 0xF122)
_TEXT_BOX = 0xF00D
_CHILD_ANCHOR = 0xF00F
_CLIENT_DATA = 0xF011
_MARGIN_PLACEHOLDER = 0x0420
_OBJECT_REFERENCE = 0x0BC1
_PLACEHOLDER = 0x0BC3
_OUTLINE_REFERENCE = 0x0F9E
_TEXT_CHARS = 0x0FA0
_TEXT_BYTES = 0x0FA8

_WORD_ART_TEXT = 0x00C0
_TABLE_PROPERTIES = 0x039F
_LINE, _PICTURE_FRAME = 20, 75
_DELETED = 8
_OTHER_TEXT = 4  # the type of text that is no title, outline or notes

# The records that say what an asterisk in the text stands for.
_SLIDE_NUMBER, _DATE, _HEADER, _FOOTER = 0x0FD8, 0x0FF8, 0x0FF9, 0x0FFA
_TODAY = (0x0FF7, 0x1015)

_ROLES = {0: "text", 7: "date", 8: "number", 9: "footer", 10: "header"}


class Shape(NamedTuple):
    role: str  # "text", "picture", "content" (a title, an outline or their like), or a margin
    stored: list[str]  # the lines as the file has them
    shown: list[str]  # with the fields filled in and the cells in rows
    object_id: int = 0


def split(text: str) -> list[str]:
    """The lines that are not empty."""
    return [line for piece in re.split("[\r\n\v]", text) if (line := piece.strip())]


def _options(shape: Record) -> Iterator[tuple[int, int, memoryview]]:
    """Each property's id and value. Longer values follow the table, in the same order."""
    for table in shape.children():
        if table.kind in _OPTIONS:
            at = 6 * min(table.instance, len(table.body) // 6)
            for key, value in struct.iter_unpack("<HI", table.body[:at]):
                size = value if key & 0x8000 else 0
                yield key & 0x3FFF, value, table.body[at : at + size]
                at += size


def _role(shape: Record) -> str:
    data = shape.first(_CLIENT_DATA)
    kind = data.first(_PLACEHOLDER).number(4, 1) or data.first(_MARGIN_PLACEHOLDER).number(0, 1)
    header = shape.first(_TEXT_BOX, TEXT_HEADER)
    if not kind and header.body and header.number(0) != _OTHER_TEXT:
        return "content"
    return _ROLES.get(kind, "content")


def _text_records(shape: Record, outline: Outline) -> Iterator[Record]:
    """A placeholder may hold no more than the index of its text in the slide's outline."""
    for record in shape.first(_TEXT_BOX).children():
        if record.kind == _OUTLINE_REFERENCE and record.number(0) < len(outline):
            yield from outline[record.number(0)]
            return
        yield record


def _shape(shape: Record, fields: dict[int, str], outline: Outline) -> Shape:
    role = _role(shape)
    if role == "number":
        fields = fields | {_SLIDE_NUMBER: ""}
    units = b""
    values = {}
    for record in _text_records(shape, outline):
        if record.kind == _TEXT_CHARS:
            units = bytes(record.body)
        elif record.kind == _TEXT_BYTES:
            units = str(record.body, "latin-1").encode("utf-16-le")
        elif record.kind in fields:
            values[record.number(0)] = fields[record.kind]
    if not units:
        units = b"".join(data for key, _, data in _options(shape) if key == _WORD_ART_TEXT)
    stored = str(units, "utf-16-le", "replace").rstrip("\0")
    first, *rest = stored.split("*") if values else [stored]
    pieces, position = [first], -1
    for piece in rest:
        position += 1 + len(pieces[-1].encode("utf-16-le")) // 2  # a field counts UTF-16 units
        pieces += (values.get(position, "*"), piece)
    object_id = shape.first(_CLIENT_DATA, _OBJECT_REFERENCE).number(0)
    if not (stored or object_id) and shape.first(_SHAPE_ATOM).instance == _PICTURE_FRAME:
        role = "picture"
    return Shape(role, split(stored), split("".join(pieces)), object_id)


def _table(group: Record, fields: dict[int, str]) -> Shape:
    """A table is a group of boxes and lines. Only the boxes' places tell rows and columns."""
    rows: dict[int, dict[int, list[str]]] = defaultdict(lambda: defaultdict(list))
    stored = []
    for box in list(group.all(_SHAPE))[1:]:
        cell = _shape(box, fields, [])
        left, top, right, bottom = struct.unpack("<4i", box.first(_CHILD_ANCHOR).body or bytes(16))
        if cell.stored or (
            box.first(_SHAPE_ATOM).instance != _LINE and left < right and top < bottom
        ):
            rows[top][left] += cell.shown
            stored += cell.stored
    columns = {left: i for i, left in enumerate(sorted(set().union(*rows.values())))}
    shown = []
    for _, row in sorted(rows.items()):
        pieces, column = [], 0
        for left, lines in sorted(row.items()):
            pieces += [
                "\t" * min(columns[left] - column, MAX_TABS),
                " ".join(lines).replace("\t", " "),
            ]
            column = columns[left]
        shown.append("".join(pieces))
    return Shape("text", stored, [line for line in shown if line.strip()])


def _group(group: Record, fields: dict[int, str], outline: Outline) -> Iterator[Shape]:
    if any(
        key == _TABLE_PROPERTIES and value & 1 for key, value, _ in _options(group.first(_SHAPE))
    ):
        yield _table(group, fields)
        return
    for child in group.children():
        if child.kind == _GROUP:
            yield from _group(child, fields, outline)
        elif child.kind == _SHAPE and not child.first(_SHAPE_ATOM).number(4) & _DELETED:
            yield _shape(child, fields, outline)


def shapes(page: Record, number: int, margins: Margins, outline: Outline) -> Iterator[Shape]:
    fields = dict.fromkeys(_TODAY, "") | {_SLIDE_NUMBER: str(number), _DATE: margins.date}
    fields |= {_HEADER: margins.header, _FOOTER: margins.footer}
    for group in page.all(*_DRAWING_PATH):
        yield from _group(group, fields, outline)
