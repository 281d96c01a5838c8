"""The text of an xls sheet that is in no cell: headers, comments, shapes, controls and charts."""

import struct
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from sandboxx_guest.output.blocks import Aside, Block, Paragraph
from sandboxx_guest.readers.common.losses import HIDDEN_SHAPE
from sandboxx_guest.readers.common.office_art import is_hidden, shape_properties, word_art
from sandboxx_guest.readers.sheets.biff import Stream, number, rich_text
from sandboxx_guest.readers.sheets.overlay import Area
from sandboxx_guest.readers.sheets.sheet import Sheet, paragraphs_of

_HEADER, _FOOTER, _MORE_MARGINS = 0x0014, 0x0015, 0x089C
_NOTE, _OBJECT, _DRAWING, _TEXT_OBJECT, _CHART_TEXT = 0x001C, 0x005D, 0x00EC, 0x01B6, 0x100D

MARGINS = {_HEADER, _FOOTER, _MORE_MARGINS}
FLOATING = {_NOTE, _OBJECT, _DRAWING, _TEXT_OBJECT, _CHART_TEXT}

_OLD_OBJECTS_WITH_TEXT = (6, 7)  # text box, button
_CHECK_BOXES, _COMMENT = (0x0B, 0x0C), 0x19  # kinds of object; the second is an option button
_CHECK_BOX_STATE = 0x12
_SHAPE, _SHAPE_PROPERTIES, _ANCHOR = 0xF00A, 0xF00B, 0xF010  # [MS-ODRAW]
_HALF_A_ROW = 128
_LINK_HAS_TARGET, _LINK_HAS_FRAGMENT, _LINK_HAS_NAME = 0x01, 0x08, 0x10
_LINK_HAS_FRAME, _LINK_IS_STRING = 0x80, 0x100
_URL_MONIKER = bytes.fromhex("e0c9ea79f9bace11")


def take_margins(stream: Stream, at: int, sheet: Sheet) -> None:
    kind, record = stream.record(at)[0], stream.continued(at)
    if kind != _MORE_MARGINS:
        code = record.string(2 if stream.version == 8 else 1)
        (sheet.headers if kind == _HEADER else sheet.footers).append(code)
    elif not any(record.take(30)[12:28]):  # or it would be those of a custom view
        lengths = [record.number(2) for _ in range(4)]
        for margins, length in zip((sheet.headers, sheet.footers) * 2, lengths, strict=True):
            margins.append(record.string() if length else "")


class _Shape(NamedTuple):
    """What its drawing record says of a shape. Its object record and then its text follow that."""

    anchor: Area | None = None
    is_hidden: bool = False


class Floating:
    """The records of FLOATING. Check boxes go into the cells, and the rest follows them."""

    def __init__(self, stream: Stream, offsets: Iterable[int], sheet: Sheet) -> None:
        self._stream = stream
        self._sheet = sheet
        self._blocks: list[Block] = []
        self._shape = _Shape()
        self._kind = 0
        self._checked: bool | None = None  # of a check box that waits for its caption
        self._has_hidden_text = False
        for at in offsets:
            self._take(at)
        self._end_check_box("")

    def write(self) -> None:
        self._sheet.add(self._blocks)
        if self._has_hidden_text:
            self._sheet.out.warn("hidden_text", HIDDEN_SHAPE)

    def _add(self, text: str, *, is_comment: bool = False) -> None:
        if lines := paragraphs_of(text):
            self._blocks.append(Aside("comment" if is_comment else "text_box", lines))
            self._has_hidden_text |= self._shape.is_hidden and not is_comment

    def _end_check_box(self, caption: str) -> None:
        if self._checked is not None:
            self._sheet.overlay.check_box(self._shape.anchor, caption, checked=self._checked)
            self._checked = None

    def _take(self, at: int) -> None:
        stream = self._stream
        kind, data = stream.record(at)
        if kind == _TEXT_OBJECT and self._checked is not None:
            self._end_check_box(_object_text(stream, at, data))
        elif kind == _TEXT_OBJECT:
            self._add(_object_text(stream, at, data), is_comment=self._kind == _COMMENT)
        elif kind == _CHART_TEXT:
            record = stream.continued(at)
            record.take(2)
            self._blocks.append(Paragraph(record.string(1).strip(), "caption"))
        elif kind == _DRAWING:
            self._take_drawing(data)
        elif kind == _OBJECT and stream.version == 8:
            self._end_check_box("")
            self._kind = number(data, 4)
            self._checked = _is_checked(data) if self._kind in _CHECK_BOXES else None
        elif kind == _OBJECT and number(data, 4) in _OLD_OBJECTS_WITH_TEXT:
            self._add(_old_text_box(stream, at, data))
        elif stream.version < 8 and kind == _NOTE and not _continues_note(kind, data):
            self._add(_old_note(stream, at), is_comment=True)

    def _take_drawing(self, data: bytes) -> None:
        for kind, instance, body in _drawing_atoms(data):
            if kind == _SHAPE:
                self._end_check_box("")
                self._shape = _Shape()
            elif kind == _ANCHOR and len(body) >= 18:
                left, _, top, down, right, _, bottom, over = struct.unpack_from("<8H", body, 2)
                top += top < bottom and down > _HALF_A_ROW
                bottom -= top < bottom and over <= _HALF_A_ROW
                self._shape = self._shape._replace(anchor=Area(top, bottom, left, right))
            elif kind == _SHAPE_PROPERTIES:
                found = dict(shape_properties(body, instance))
                self._shape = self._shape._replace(is_hidden=is_hidden(found))
                self._add(word_art(found))


def _object_text(stream: Stream, at: int, data: bytes) -> str:
    """Of a comment, a text box or a control. Its runs follow the characters."""
    record = stream.continued(at)
    record.skip_piece()
    text = record.characters(number(data, 10))
    return rich_text(text, record.take(number(data, 12)), stream.fonts, "<HH4x")


def _is_checked(data: bytes) -> bool:
    at = 0
    while at < len(data) and number(data, at) != _CHECK_BOX_STATE:
        at += 4 + number(data, at + 2)
    return number(data, at + 4) == 1


def _continues_note(kind: int, data: bytes) -> bool:
    return kind == _NOTE and number(data, 0) == 0xFFFF


def _old_note(stream: Stream, start: int) -> str:
    pieces = []
    for at, kind, data in stream.records(start):
        if at > start and not _continues_note(kind, data):
            break
        pieces.append(data[6:])
    return stream.decode(b"".join(pieces))


def _old_text_box(stream: Stream, at: int, data: bytes) -> str:
    """The text follows the fixed fields, a name (in BIFF5) and a macro, each on an even offset."""
    length_at, start = (44, 70) if stream.version == 5 else (40, 62)
    if stream.version == 5 and number(data, 30):
        start += 1 + number(data, start, 1)
    start += start % 2 + number(data, 26)
    record = stream.continued(at)
    record.take(start + start % 2)
    return record.characters(number(data, length_at))


def _drawing_atoms(data: bytes) -> Iterator[tuple[int, int, bytes]]:
    """The kind, instance and content of each record that is no container."""
    at = 0
    while at + 8 <= len(data):
        options, kind, size = struct.unpack_from("<HHI", data, at)
        at += 8
        if options & 0xF != 0xF:
            yield kind, options >> 4, data[at : at + size]
            at += size


def take_link(data: bytes, sheet: Sheet) -> None:
    """A hyperlink record: its cells, then a hyperlink object ([MS-OSHARED] 2.3.7.1)."""
    flags, at = number(data, 28, 4), 32

    def string(width: int = 2) -> str:
        nonlocal at
        start, at = at + 4, at + 4 + width * number(data, at, 4)
        return data[start:at].decode("utf-16-le", "replace").partition("\0")[0]

    for name in (_LINK_HAS_NAME, _LINK_HAS_FRAME):
        if flags & name:
            string()
    if flags & _LINK_IS_STRING:
        target = string()
    elif flags & _LINK_HAS_TARGET and data.startswith(_URL_MONIKER, at):
        at += 16
        target = string(1)
    else:  # a file, or a place in the workbook
        return
    fragment = string() if flags & _LINK_HAS_FRAGMENT else ""
    sheet.overlay.link(Area(*struct.unpack_from("<4H", data)), target, fragment)
