"""What the properties of a paragraph or of a run of characters mean for its text."""

import struct
from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from sandboxx_guest.output.writer import Output
from sandboxx_guest.readers.common.symbols import SYMBOL_FONTS, symbol
from sandboxx_guest.readers.word import code_pages, flow, roles
from sandboxx_guest.readers.word.code_pages import Font
from sandboxx_guest.readers.word.doc import lists, records, styles
from sandboxx_guest.readers.word.doc import properties as codes
from sandboxx_guest.readers.word.doc.properties import Properties, number
from sandboxx_guest.readers.word.doc.records import Records, u16
from sandboxx_guest.readers.word.lists import Level, Numbering
from sandboxx_guest.readers.word.tables import Layout, Merge

_SWITCHES = {codes.STRUCK: flow.STRUCK, codes.STRUCK_TWICE: flow.STRUCK_TWICE}
_SWITCHES |= {codes.HIDDEN: flow.HIDDEN}
_ON, _AS_STYLE, _UNLIKE_STYLE = 1, 0x80, 0x81
_SCRIPTS = {1: flow.RAISED, 2: flow.LOWERED}
_MACINTOSH, _MAC_ROMAN = 256, 10000
_OLD_ITEMS = (10, 11)  # numbered and bulleted
_UNNUMBERED = Numbering(None, {0: Level(style="bullet")})
_FIRST_ROW = 0x20
_MOST_REMEMBERED = 1 << 14


class ParagraphFormat(NamedTuple):
    style: int
    role: roles.Role
    numbering: Numbering | None
    list_depth: int
    table_depth: int
    ends_nested_cell: bool
    ended_row: Layout | None


class CharacterFormat(NamedTuple):
    look: int
    deleted: bool
    symbol: str  # what each "(" stands for
    symbols: dict[int, str] | None
    data_offset: int | None
    font: Font | None  # for the bytes of Word 6
    code_page: int


def _merge(flags: int) -> Merge:
    return "above" if flags & 0x60 == 0x20 else "left" if flags & 3 == 2 else ""


def _layout(row: Properties, is_word_6: bool) -> Layout:
    look = number(row, codes.TABLE_LOOK) >> 16
    layout = Layout(bool(number(row, codes.HEADER_ROW) or look & _FIRST_ROW or not look))
    cells = row.get(codes.CELLS, b"\0")
    if cells and len(cells) >= (start := 3 + 2 * cells[0]):
        layout.edges = list(struct.unpack_from(f"<{cells[0] + 1}h", cells, 1))
        layout.merges = [_merge(flags) for flags in cells[start :: 10 if is_word_6 else 20]]
    return layout


def _is_on(code: int, own: Properties, inherited: Properties) -> bool:
    value = number(own, code, _AS_STYLE)
    by_style = number(inherited, code) in (_ON, _UNLIKE_STYLE)
    return by_style != (value == _UNLIKE_STYLE) if value >= _AS_STYLE else value == _ON


class Formatting:
    def __init__(self, source: Records, out: Output) -> None:
        self._source = source
        self._styles = styles.Styles()
        self._numberings: dict[int, Numbering] = {}
        with out.part("the styles"):
            self._styles = styles.Styles(source)
        with out.part("the list numbers"):
            self._numberings = dict(enumerate(lists.numberings(source), 1))
        self._fonts = dict(enumerate(styles.fonts(source)))
        self._paragraph_runs = source.runs(records.PARAGRAPH_PAGES)
        self._run_ends: list[int] = []
        self._run_properties: list[tuple[bytes, bytes]] = []
        for end, stored, changed in self._character_runs():
            self._run_ends.append(end)
            self._run_properties.append((stored, changed))
        self._paragraphs: dict[tuple[bytes, bytes], ParagraphFormat] = {}
        self._characters: dict[tuple[tuple[bytes, bytes], int], CharacterFormat] = {}

    def _character_runs(self) -> Iterator[tuple[int, bytes, bytes]]:
        """Where each run ends among the positions. Together they cover all of them."""
        starts, ends, stored = self._source.runs(records.CHARACTER_PAGES)
        for start, end, offset, width, changed in self._source.pieces:
            reached, index = start, bisect_right(ends, offset)
            while reached < end and index < len(ends):
                if (first := min(start + (starts[index] - offset) // width, end)) > reached:
                    yield (reached := first), b"", changed
                if (last := min(start + (ends[index] - offset) // width, end)) > reached:
                    yield (reached := last), stored[index], changed
                index = bisect_right(ends, offset + (reached - start + 1) * width - 1, index + 1)
            if reached < end:
                yield end, b"", changed

    def runs(self, start: int, end: int, style: int) -> Iterator[tuple[int, int, CharacterFormat]]:
        """The runs of these positions, in a paragraph of this style."""
        index = bisect_right(self._run_ends, start)
        while start < end:
            key = self._run_properties[index], style
            if (found := self._characters.get(key)) is None:
                if len(self._characters) > _MOST_REMEMBERED:
                    self._characters.clear()
                found = self._characters[key] = self._character_format(*key[0], style)
            stop = min(self._run_ends[index], end)
            yield start, stop, found
            start, index = stop, index + 1

    def _parse(self, data: bytes) -> Properties:
        return codes.parse(data, self._source.is_word_6) if data else {}

    def _character_format(self, stored: bytes, changed: bytes, style: int) -> CharacterFormat:
        own = self._parse(stored) | self._parse(changed)
        inherited = self._styles[style].characters
        if codes.CHARACTER_STYLE in own:
            inherited = inherited | self._styles[number(own, codes.CHARACTER_STYLE)].characters
        found = inherited | own
        look = sum(bit for code, bit in _SWITCHES.items() if _is_on(code, own, inherited))
        look |= _SCRIPTS.get(number(found, codes.SCRIPT), 0)
        look |= flow.moved(number(found, codes.POSITION, signed=True))
        font = self._fonts.get(number(found, codes.FONT, self._styles.default_font), Font())
        old_font, code_page = self._encoding(font, found) if self._source.is_word_6 else (None, 0)
        return CharacterFormat(
            look=look,
            deleted=_is_on(codes.DELETED, own, {}),
            symbol=self._symbol(number(own, codes.SYMBOL)) if codes.SYMBOL in own else "",
            symbols=SYMBOL_FONTS.get(font.name),
            data_offset=number(own, codes.DATA_OFFSET) if codes.DATA_OFFSET in own else None,
            font=old_font,
            code_page=code_page,
        )

    def _symbol(self, operand: int) -> str:
        code, font = divmod(operand, 0x10000)
        return symbol(self._fonts.get(font, Font()).name, code)

    def _encoding(self, font: Font, found: Properties) -> tuple[Font, int]:
        """Before Windows 95 every font called itself Western, so then the language tells."""
        stream = self._source.stream
        if u16(stream, 20) == _MACINTOSH:
            code_page = _MAC_ROMAN
        else:
            code_page = (
                code_pages.of_language(number(found, codes.LANGUAGE))
                or code_pages.of_language(u16(stream, 6))
                or 1252
            )
        return font if font.script() else Font(font.name), code_page

    def paragraph(self, last: int) -> ParagraphFormat:
        """That of the paragraph that ends at this position."""
        piece, offset = self._source.locate(last)
        starts, ends, stored = self._paragraph_runs
        index = bisect_right(ends, offset)
        is_listed = index < len(ends) and starts[index] <= offset
        key = stored[index] if is_listed else b"", piece.properties
        if (found := self._paragraphs.get(key)) is None:
            if len(self._paragraphs) > _MOST_REMEMBERED:
                self._paragraphs.clear()
            found = self._paragraphs[key] = self._paragraph_format(*key)
        return found

    def _paragraph_format(self, stored: bytes, changed: bytes) -> ParagraphFormat:
        own = self._parse(stored[2:])
        for code in codes.STORED_ELSEWHERE:
            if code in own:
                data, at = self._source.data, number(own, code) + 2
                own |= self._parse(data[at : at + int.from_bytes(data[at - 2 : at], "little")])
        own |= self._parse(changed)
        key = number(own, codes.STYLE, int.from_bytes(stored[:2], "little"))
        style = self._styles[key]
        found = style.paragraph | own
        numbering = self._numberings.get(abs(number(found, codes.LIST, signed=True)))
        if self._source.is_word_6 and number(found, codes.OLD_LIST) in _OLD_ITEMS:
            numbering = _UNNUMBERED
        ends_row = number(own, codes.ROW_END) or number(own, codes.NESTED_ROW_END)
        return ParagraphFormat(
            style=key,
            role=roles.outlined(style.role, styles.outline_level(own)),
            numbering=numbering,
            list_depth=number(found, codes.LIST_DEPTH),
            table_depth=number(own, codes.TABLE_DEPTH, min(number(own, codes.IN_TABLE), 1)),
            ends_nested_cell=bool(number(own, codes.NESTED_CELL_END)),
            ended_row=_layout(own, self._source.is_word_6) if ends_row else None,
        )
