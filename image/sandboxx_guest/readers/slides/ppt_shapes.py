"""The shapes of a ppt page: titles, outlines, text boxes, tables and WordArt ([MS-ODRAW])."""

import struct
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sandboxx_guest.output.blocks import Block, Cell, Paragraph, Row, Table, flattened, plain
from sandboxx_guest.readers.common import office_art
from sandboxx_guest.readers.slides.ppt_records import NUMBERING, TAG_DATA, Record, Texts
from sandboxx_guest.readers.slides.ppt_text import Context, Text
from sandboxx_guest.readers.slides.reading_order import Box, Placed, in_reading_order
from sandboxx_guest.readers.slides.roles import MARGINS, Role, in_role
from sandboxx_guest.shared.text import MAX_TABS

_DRAWING_PATH = (0x040C, 0xF002, 0xF003)  # drawing, its container, the group of all shapes
_GROUP = 0xF003
_SHAPE = 0xF004
_SHAPE_ATOM = 0xF00A
_OPTIONS = (0xF00B, 0xF122)
_TEXT_BOX = 0xF00D
_CHILD_ANCHOR, _CLIENT_ANCHOR = 0xF00F, 0xF010
_CLIENT_DATA = 0xF011
_MARGIN_PLACEHOLDER = 0x0420
_OBJECT_REFERENCE = 0x0BC1
_PLACEHOLDER = 0x0BC3
_OUTLINE_REFERENCE = 0x0F9E

_TABLE_PROPERTIES = 0x039F
_LINE, _PICTURE_FRAME = 20, 75
_DELETED = 8
_MAX_DEPTH = 64  # of groups; the members of deeper ones count as their holder's
_TITLES, _OTHER_TEXT = (0, 6), 4  # types of text

SLIDE_NUMBER = 0x0FD8
_ROLES: dict[int, Role] = {0: "text", 7: "date", 8: "number", 9: "footer", 10: "header"}


class Shape(NamedTuple):
    role: Role
    blocks: Sequence[Block]
    box: Box | None = None
    is_hidden: bool = False


def _properties(shape: Record) -> office_art.Properties:
    tables = (table for table in shape.children() if table.kind in _OPTIONS)
    return dict(p for t in tables for p in office_art.shape_properties(t.body, t.instance))


def _box(shape: Record) -> Box | None:
    if len(anchor := shape.first(_CHILD_ANCHOR).body) == 16:
        return Box(*struct.unpack("<4i", anchor))
    if len(anchor := shape.first(_CLIENT_ANCHOR).body) not in (8, 16):
        return None
    top, left, right, bottom = struct.unpack("<4h" if len(anchor) == 8 else "<4i", anchor)
    return Box(left, top, right, bottom)


def _role(data: Record, text: Text) -> Role:
    kind = data.first(_PLACEHOLDER).number(4, 1) or data.first(_MARGIN_PLACEHOLDER).number(0, 1)
    if text.type in _TITLES:
        return "title"
    if not kind and text.type not in (None, _OTHER_TEXT):
        return "content"
    return _ROLES.get(kind, "content")


def _sample(blocks: Sequence[Block]) -> str:
    first = blocks[0]
    return plain(first.content) if isinstance(first, Paragraph) else ""


def _in_order(shapes: list[Shape]) -> list[Shape]:
    """Headers and footers come last, and so do pictures, which have no text."""
    placed = [
        Placed(shape, shape.box, shape.role == "title", _sample(shape.blocks))
        for shape in shapes
        if shape.blocks and shape.role not in MARGINS
    ]
    rest = [shape for shape in shapes if not shape.blocks or shape.role in MARGINS]
    return [found.shape for found in in_reading_order(placed)] + rest


def _grid(cells: list[tuple[Box, Sequence[Block]]]) -> Iterator[Row]:
    """Only the boxes' places tell rows, columns and merges."""
    lefts, tops = sorted({box.left for box, _ in cells}), sorted({box.top for box, _ in cells})
    by_top: dict[float, list[tuple[Box, Sequence[Block]]]] = defaultdict(list)
    for box, blocks in sorted(cells, key=lambda cell: cell[0].left):
        by_top[box.top].append((box, blocks))
    for number, top in enumerate(tops):
        row: list[str | Cell] = []
        for box, blocks in by_top[top]:
            column = bisect_left(lefts, box.left)
            row += [""] * min(column - len(row), MAX_TABS)
            # Neighbours may overlap by the width of their border.
            columns = bisect_left(lefts, box.right - (box.right - box.left) / 50) - column
            rows = bisect_left(tops, box.bottom - (box.bottom - box.top) / 50) - number
            row.append(Cell(flattened(blocks), columns, rows))
        yield row


class Drawing:
    """`texts` are those that the slide keeps in the list of slides, for its placeholders."""

    def __init__(self, page: Record, texts: Texts, context: Context) -> None:
        self._page = page
        self._unused = dict(enumerate(texts))
        self._context = context

    def shapes(self) -> list[Shape]:
        """In reading order, with the members of groups in their group's place."""
        shapes = [s for group in self._page.all(*_DRAWING_PATH) for s in self._members(group, 0)]
        for records in self._unused.values():
            text = Text(records, self._context)
            role: Role = "title" if text.type in _TITLES else "content"
            shapes.append(Shape(role, in_role(role, list(text.paragraphs()))))
        return _in_order(shapes)

    def _text(self, shape: Record, context: Context) -> Text:
        records = list(shape.first(_TEXT_BOX).children())
        for reference in [record for record in records if record.kind == _OUTLINE_REFERENCE]:
            records = self._unused.pop(reference.number(0), records)
        return Text([*records, *shape.all(_CLIENT_DATA, *TAG_DATA, NUMBERING)], context)

    def _shape(self, shape: Record) -> Shape:
        data, context, properties = shape.first(_CLIENT_DATA), self._context, _properties(shape)
        if _role(data, Text((), context)) == "number":
            context = context._replace(fields={**context.fields, SLIDE_NUMBER: ""})
        text = self._text(shape, context)
        role, paragraphs = _role(data, text), list(text.paragraphs())
        if not paragraphs:
            paragraphs = [Paragraph(line) for line in office_art.word_art(properties).splitlines()]
        is_picture = shape.first(_SHAPE_ATOM).instance == _PICTURE_FRAME
        if is_picture and not (paragraphs or data.first(_OBJECT_REFERENCE).body):
            role = "picture"
        return Shape(role, in_role(role, paragraphs), _box(shape), office_art.is_hidden(properties))

    def _table(self, group: Record) -> Table:
        """A table is a group of boxes and lines."""
        cells = []
        for record in list(group.all(_SHAPE))[1:]:
            shape = self._shape(record)
            box = shape.box or Box(0, 0, 0, 0)
            is_flat = box.left >= box.right or box.top >= box.bottom
            if shape.blocks or not (is_flat or record.first(_SHAPE_ATOM).instance == _LINE):
                cells.append((box, shape.blocks))
        return Table(list(_grid(cells)))

    def _group(self, group: Record, depth: int) -> Shape:
        """Its first shape is the group itself."""
        properties, box = _properties(group.first(_SHAPE)), _box(group.first(_SHAPE))
        is_hidden = office_art.is_hidden(properties)
        if properties.get(_TABLE_PROPERTIES, office_art.UNSET).value & 1:
            return Shape("text", [self._table(group)], box, is_hidden)
        members = _in_order(list(self._members(group, depth)))
        blocks = [block for member in members for block in member.blocks]
        is_picture = not blocks and any(member.role == "picture" for member in members)
        is_hidden |= any(member.is_hidden for member in members if member.blocks)
        return Shape("picture" if is_picture else "text", blocks, box, is_hidden)

    def _members(self, group: Record, depth: int) -> Iterator[Shape]:
        waiting = list(group.children())[::-1]
        while waiting:
            child = waiting.pop()
            if child.kind == _GROUP and depth == _MAX_DEPTH:
                waiting += list(child.children())[::-1]
            elif child.kind == _GROUP:
                yield self._group(child, depth + 1)
            elif child.kind == _SHAPE and not child.first(_SHAPE_ATOM).number(4) & _DELETED:
                yield self._shape(child)
