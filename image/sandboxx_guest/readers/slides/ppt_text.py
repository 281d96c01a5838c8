"""One text of a ppt file, with its lists, fields, links and raised runs ([MS-PPT] 2.9)."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Generic, NamedTuple, TypeVar

from sandboxx_guest.output.blocks import Paragraph
from sandboxx_guest.readers.common.outline import BULLET, Marker, Outline
from sandboxx_guest.readers.common.styled_runs import PLAIN, Look, Run, content_of
from sandboxx_guest.readers.common.symbols import SYMBOL_FONTS
from sandboxx_guest.readers.slides.ppt_records import NUMBERING, TEXT_HEADER, Record

T = TypeVar("T")

_TEXT_CHARS, _STYLES, _MASTER_STYLES, _TEXT_BYTES = 0x0FA0, 0x0FA1, 0x0FA3, 0x0FA8
_LINK, _LINK_ATOM, _LINK_RANGE = 0x0FF2, 0x0FF3, 0x0FDF
_BODY = 1
_BODIES = (_BODY, 7, 8)  # the types of text that have the master's bullets

# Properties are a mask and then the fields that it names. These are the fields' bits and sizes.
_BULLET_FLAGS, _TAB_STOPS = 0xF, 0x100000
_PARAGRAPH = (
    *((_BULLET_FLAGS, 2), (0x80, 2), (0x10, 2), (0x40, 2), (0x20, 4), (0x800, 2), (0x1000, 2)),
    *((0x2000, 2), (0x4000, 2), (0x100, 2), (0x400, 2), (0x8000, 2), (_TAB_STOPS, 2)),
    *((0x10000, 2), (0xE0000, 2), (0x200000, 2)),
)
_FONT_STYLE, _FONT, _SYMBOL_FONT, _POSITION = 0xFFFF, 0x10000, 0x800000, 0x80000
_CHARACTER = (
    *((_FONT_STYLE, 2), (_FONT, 2), (0x200000, 2), (0x400000, 2), (_SYMBOL_FONT, 2)),
    *((0x20000, 2), (0x40000, 4), (_POSITION, 2)),
)
_STRUCK = 0x100  # unused by PowerPoint, and set by LibreOffice and Apache POI
_IS_NUMBERED, _SCHEME, _SMART_TAGS = 0x2000000, 0x1000000, 0x200
_NUMBERED = ((0x800000, 2), (_IS_NUMBERED, 2), (_SCHEME, 4))
_NEWER_CHARACTER = ((0x100000, 4),)
_LANGUAGE = ((0x1, 2), (0x2, 2), (0x4, 2), (0x40, 2), (0x20, 4), (_SMART_TAGS, 4))
_SCHEMES = (
    *("alphaLcPeriod", "alphaUcPeriod", "arabicParenR", "arabicPeriod", "romanLcParenBoth"),
    *("romanLcParenR", "romanLcPeriod", "romanUcPeriod", "alphaLcParenBoth", "alphaLcParenR"),
    *("alphaUcParenBoth", "alphaUcParenR", "arabicParenBoth", "arabicPlain", "romanUcParenBoth"),
    *("romanUcParenR", "ea1Plain", "ea1Period", *["circleNumPlain"] * 3, "ea1Plain", "ea1Period"),
)
_ASTRAL = re.compile("[\U00010000-\U0010ffff]")
_FILLER = "\0"  # follows a character of two UTF-16 units, so that the file's positions hold


class Context(NamedTuple):
    """What a text takes from outside itself."""

    fields: Mapping[int, str]  # by the kind of record that says what an asterisk stands for
    bullets: Sequence[bool]  # whether each level of the master's body has one
    fonts: Sequence[str]
    targets: Mapping[int, str]


class _Cursor:
    """It reads zeros past its record's end."""

    def __init__(self, record: Record) -> None:
        self._record = record
        self._at = 0

    def __bool__(self) -> bool:
        return self._at < len(self._record.body)

    def number(self, size: int) -> int:
        self._at += size
        return self._record.number(self._at - size, size)

    def properties(self, layout: Sequence[tuple[int, int]]) -> tuple[int, dict[int, int]]:
        mask, fields = self.number(4), {}
        for bits, size in layout:
            if mask & bits:
                fields[bits] = self.number(size)
                if (bits, size) in ((_TAB_STOPS, 2), (_SMART_TAGS, 4)):  # the length of a list
                    self._at += 4 * fields[bits]
        return mask, fields

    def has_bullet(self) -> bool | None:
        """From a paragraph's properties; None if they leave it to the master."""
        mask, fields = self.properties(_PARAGRAPH)
        return bool(fields[_BULLET_FLAGS] & 1) if mask & 1 else None


class _Stretches(Generic[T]):
    """A value for each position of a text."""

    def __init__(self, first: T) -> None:
        self.starts, self._values = [0], [first]

    def set_from(self, start: int, value: T) -> None:
        if start >= self.starts[-1] and value != self._values[-1]:
            self.starts.append(start)
            self._values.append(value)

    def at(self, position: int) -> T:
        return self._values[bisect_right(self.starts, position) - 1]


class _Font(NamedTuple):
    look: Look = PLAIN
    name: str = ""
    symbols: str = ""  # the font of its private use characters
    numbering: int = 0  # its place in the text's list of numberings


def master_bullets(master: Record) -> list[bool]:
    styles = [record for record in master.all(_MASTER_STYLES) if record.instance == _BODY]
    bullets: list[bool] = []
    for cursor in map(_Cursor, styles[:1]):
        for _ in range(min(cursor.number(2), 5)):
            own = cursor.has_bullet()
            bullets.append(any(bullets[-1:]) if own is None else own)
            cursor.properties(_CHARACTER)
    return bullets


def _numberings(record: Record) -> Iterator[Marker]:
    cursor = _Cursor(record)
    while cursor:
        fields = cursor.properties(_NUMBERED)[1]
        start, scheme = divmod(fields.get(_SCHEME, 0x1_0003), 1 << 16)
        name = _SCHEMES[scheme] if scheme < len(_SCHEMES) else "arabicPeriod"
        yield Marker(name, start) if fields.get(_IS_NUMBERED) else BULLET
        cursor.properties(_NEWER_CHARACTER)
        cursor.properties(_LANGUAGE)


class Text:
    """From its header and the records after it."""

    def __init__(self, records: Sequence[Record], context: Context) -> None:
        self.type: int | None = None
        self._context = context
        self._text = ""
        self._fields: dict[int, str] = {}
        self._levels = _Stretches[tuple[int, bool | None]]((0, None))
        self._fonts = _Stretches(_Font())
        self._targets = _Stretches("")
        self._numberings: list[Marker] = []
        target = ""
        for record in records:
            if record.kind == TEXT_HEADER:
                self.type = record.number(0)
            elif record.kind == _TEXT_CHARS:
                text = str(record.body, "utf-16-le", "replace")
                self._text = _ASTRAL.sub(lambda found: found[0] + _FILLER, text)
            elif record.kind == _TEXT_BYTES:
                self._text = str(record.body, "latin-1")
            elif record.kind == _STYLES:
                self._take_styles(_Cursor(record))
            elif record.kind == NUMBERING:
                self._numberings = list(_numberings(record))
            elif record.kind in context.fields:
                self._fields[record.number(0)] = context.fields[record.kind]
            elif record.kind == _LINK:
                target = context.targets.get(record.first(_LINK_ATOM).number(4), "")
            elif record.kind == _LINK_RANGE and not record.instance:  # on a click
                self._targets.set_from(record.number(0), target)
                self._targets.set_from(max(record.number(0), record.number(4)), "")

    def _take_styles(self, cursor: _Cursor) -> None:
        """The paragraphs' runs and then the characters', each over the text and one more."""
        at = 0
        while cursor and at <= len(self._text):
            count, level = cursor.number(4), min(cursor.number(2), 8)
            self._levels.set_from(at, (level, cursor.has_bullet()))
            at += count
        at, numbering, names = 0, 0, self._context.fonts
        while cursor and at <= len(self._text):
            count, (mask, fields) = cursor.number(4), cursor.properties(_CHARACTER)
            style, position = fields.get(_FONT_STYLE, 0), fields.get(_POSITION, 0)
            shift = 0 if not position else 1 if position < 0x8000 else -1
            places = (fields.get(font, len(names)) for font in (_FONT, _SYMBOL_FONT))
            name, symbols = (names[place] if place < len(names) else "" for place in places)
            look = Look(shift, bool(mask & style & _STRUCK))
            numbering += ((style >> 10) - numbering) % 16  # only its last four bits are stored
            self._fonts.set_from(at, _Font(look, name, symbols, numbering))
            at += count

    def _run(self, start: int, end: int) -> Run:
        text, font = self._text[start:end], self._fonts.at(start)
        if text == "*" and start in self._fields:
            text = self._fields[start]
        elif table := SYMBOL_FONTS.get(font.name):
            text = text.translate(table)
        elif table := SYMBOL_FONTS.get(font.symbols):
            text = "".join(c.translate(table) if c >= "\uf000" else c for c in text)
        text = text.replace(_FILLER, "").replace("\v", "\n")
        return Run(text, font.look, self._targets.at(start))

    def _marker(self, start: int) -> Marker | None:
        level, has_bullet = self._levels.at(start)
        if has_bullet is None:
            has_bullet = self.type in _BODIES and any(self._context.bullets[: level + 1][-1:])
        place = self._fonts.at(start).numbering
        place = place if place < len(self._numberings) else place % 16
        return (self._numberings[place : place + 1] or [BULLET])[0] if has_bullet else None

    def paragraphs(self) -> Iterator[Paragraph]:
        """Those that are not empty."""
        after_fields = (at + 1 for at in self._fields)
        edges = sorted({*self._fonts.starts, *self._targets.starts, *self._fields, *after_fields})
        outline = Outline()
        for found in re.finditer("[^\r]+", self._text):
            start, end = found.span()
            inner = edges[bisect_right(edges, start) : bisect_right(edges, end - 1)]
            content = content_of(self._run(*ends) for ends in pairwise([start, *inner, end]))
            paragraph = outline.paragraph(content, self._levels.at(start)[0], self._marker(start))
            if paragraph.content:
                yield paragraph
