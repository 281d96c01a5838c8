"""Find records in a Word 6 to 2003 file ([MS-DOC]): where its characters and their properties are.

A record that is cut off raises struct.error, which counts as damage.
"""

import itertools
import re
import struct
from bisect import bisect_right
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from sandboxx_guest.readers.word.doc import properties
from sandboxx_guest.shared.errors import Refusal, is_damage

if TYPE_CHECKING:
    from olefile import OleFileIO

# Places in FibRgFcLcb97.
STYLES, FOOTNOTE_MARKS, FOOTNOTES, COMMENTS, SECTIONS, MARGINS = 1, 2, 3, 5, 6, 11
CHARACTER_PAGES, PARAGRAPH_PAGES, FONTS, SETTINGS, PIECES = 12, 13, 15, 31, 33
SHAPES, MARGIN_SHAPES, ENDNOTE_MARKS, ENDNOTES, DRAWINGS = 40, 41, 46, 47, 50
BOXES, MARGIN_BOXES, LISTS, LIST_OVERRIDES = 56, 58, 73, 74
STORIES = ("body", "footnote", "margin", "macro", "comment", "endnote", "box", "margin box")

PAGE = 512
_FIRST_97_VERSION, _FIRST_6_VERSION = 0xC0, 101
_FAST_SAVED, _SECOND_TABLE, _WIDE = 0x4, 0x200, 0x1000
_NARROW_PIECE = 1 << 30
_WORD_6_PAGE_COUNTS = {CHARACTER_PAGES: 0x18E, PARAGRAPH_PAGES: 0x190}
_WORD_6_GAP = 38  # ten other bytes come before this place
_ASTRAL = re.compile("[\U00010000-\U0010ffff]")


def u8(data: bytes, at: int) -> int:
    return int(struct.unpack_from("B", data, at)[0])


def u16(data: bytes, at: int) -> int:
    return int(struct.unpack_from("<H", data, at)[0])


def u32(data: bytes, at: int) -> int:
    return int(struct.unpack_from("<I", data, at)[0])


def counted_text(data: bytes, at: int) -> tuple[str, int]:
    """A count and so many UTF-16 units (Xst), and where they end."""
    end = at + 2 + 2 * u16(data, at)
    return data[at + 2 : end].decode("utf-16-le", "replace"), end


def _halves(found: re.Match[str]) -> str:
    high, low = divmod(ord(found[0]) - 0x10000, 0x400)
    return chr(0xD800 + high) + chr(0xDC00 + low)


class Streams(NamedTuple):
    main: bytes
    table: bytes
    data: Callable[[], bytes]  # pictures and form fields

    @classmethod
    def of(cls, ole: "OleFileIO[str]") -> "Streams":
        def stream(name: str) -> bytes:
            return ole.openstream(name).read() if ole.exists(name) else b""

        main = stream("WordDocument")
        names = ["0Table", "1Table"][:: -1 if u16(main, 10) & _SECOND_TABLE else 1]
        return cls(main, stream(names[0]) or stream(names[1]), lambda: stream("Data"))


class Piece(NamedTuple):
    """Characters `start` to `end` of the document, at `offset` in the stream."""

    start: int
    end: int
    offset: int
    width: int  # bytes to a character
    properties: bytes  # what a fast save changed


class Runs(NamedTuple):
    """Stretches of the stream's bytes, in order, with their properties."""

    starts: list[int]
    ends: list[int]
    properties: list[bytes]


class Records:
    def __init__(self, streams: Streams) -> None:
        self.stream = stream = streams.main
        self._data = streams.data
        if u16(stream, 2) < _FIRST_6_VERSION or stream[1] not in b"\xa5\xa6\x80":
            raise Refusal("corrupt", "its header is not that of Word 6 or later")
        self.is_word_6 = u16(stream, 2) < _FIRST_97_VERSION
        self.table = stream if self.is_word_6 else streams.table
        self.pieces = list(self._pieces())
        self._piece_ends = [piece.end for piece in self.pieces]
        self._refuse_more_text_than_bytes()

    def _story_sizes(self) -> tuple[int, ...]:
        return struct.unpack_from("<8I", self.stream, 52 if self.is_word_6 else 76)

    @cached_property
    def stories(self) -> dict[str, range]:
        """The positions of each of STORIES."""
        length = self.pieces[-1].end if self.pieces else 0
        sizes = self._story_sizes() if any(self._story_sizes()) else (length, *[0] * 7)
        limits = [min(end, length) for end in itertools.accumulate(sizes, initial=0)]
        return dict(zip(STORIES, itertools.starmap(range, itertools.pairwise(limits)), strict=True))

    def _refuse_more_text_than_bytes(self) -> None:
        size = len(self.stream)
        if self.pieces and self.pieces[-1].end > size:
            stored = (min(p.end - p.start, max(size - p.offset, 0)) for p in self.pieces)
            if sum(stored) > size:
                raise Refusal("unsafe", "its table of text pieces lists the same text repeatedly")
            raise TooMuchText("corrupt", "its table of text pieces lists more text than it holds")

    def is_cut_off(self) -> bool:
        size = len(self.stream)
        return any(p.offset + (p.end - p.start) * p.width > size for p in self.pieces)

    @cached_property
    def data(self) -> bytes:
        return self.stream if self.is_word_6 else self._data()

    def place(self, index: int) -> slice:
        at = 88 + 10 * (index >= _WORD_6_GAP) if self.is_word_6 else 154
        start, size = struct.unpack_from("<II", self.stream, at + 8 * index)
        return slice(start, start + size)

    def record(self, index: int) -> bytes:
        return self.table[self.place(index)]

    def listing(self, index: int, size: int = 0) -> tuple[tuple[int, ...], list[bytes]]:
        """A Plc: positions, and between each two an entry of `size` bytes."""
        record = self.record(index)
        if len(record) < 4:
            return (), []
        count = (len(record) - 4) // (4 + size)
        starts = (4 * count + 4 + size * number for number in range(count))
        return struct.unpack_from(f"<{count + 1}I", record), [record[a : a + size] for a in starts]

    def _pieces(self) -> Iterator[Piece]:
        record, at, changes = self.record(PIECES), 0, []
        flags, place = u16(self.stream, 10), self.place(PIECES)
        old_width = 2 if flags & _WIDE else 1
        if place.start == place.stop or (self.is_word_6 and not flags & _FAST_SAVED and not record):
            start, end = struct.unpack_from("<II", self.stream, 24)  # the text is in one piece
            length = min(sum(self._story_sizes()) or max(end - start, 0), len(self.stream))
            is_wide = end - start >= 2 * length and old_width == 2
            yield Piece(0, length, start, 2 if is_wide else 1, b"")
            return
        while u8(record, at) == 1:
            changes.append(record[at + 3 : at + 3 + u16(record, at + 1)])
            at += 3 + len(changes[-1])
        count = max(u32(record, at + 1) - 4, 0) // 12
        limits = struct.unpack_from(f"<{count + 1}I", record, at + 5)
        if record[at] != 2 or not count or limits[0] or list(limits) != sorted(limits):
            raise Refusal("corrupt", "its table of text pieces is broken")
        for number, (start, end) in enumerate(itertools.pairwise(limits)):
            offset, change = struct.unpack_from("<2xIH", record, at + 9 + 4 * count + 8 * number)
            if change & 1:
                changed = b"".join(changes[change >> 1 : (change >> 1) + 1])
            else:
                changed = properties.in_piece(change, self.is_word_6)
            if offset & _NARROW_PIECE:
                yield Piece(start, end, (offset ^ _NARROW_PIECE) // 2, 1, changed)
            else:
                yield Piece(start, end, offset, old_width if self.is_word_6 else 2, changed)

    def locate(self, position: int) -> tuple[Piece, int]:
        """The piece that holds a character, and the character's offset in the stream."""
        piece = self.pieces[bisect_right(self._piece_ends, position)]
        return piece, piece.offset + (position - piece.start) * piece.width

    def characters(self) -> str:
        """All stories, with one character to a position: surrogates stay apart, and the bytes
        of Word 6, whose encoding depends on their font, are left as Latin-1."""
        texts = []
        for start, end, offset, width, _ in self.pieces:
            size = (end - start) * width
            raw = self.stream[offset : offset + size].ljust(size, b"\0")
            if width == 1:
                texts.append(raw.decode("latin-1" if self.is_word_6 else "cp1252", "replace"))
            elif len(text := raw.decode("utf-16-le", "surrogatepass")) == end - start:
                texts.append(text)
            else:
                texts.append(_ASTRAL.sub(_halves, text))
        return "".join(texts)

    def _pages(self, index: int) -> Iterator[bytes]:
        _, entries = self.listing(index, 2 if self.is_word_6 else 4)
        numbers = [int.from_bytes(entry, "little") & 0x3FFFFF for entry in entries]
        if self.is_word_6 and numbers:  # the listing may stop short; the rest follow its last
            missing = u16(self.stream, _WORD_6_PAGE_COUNTS[index]) - len(numbers)
            numbers += range(numbers[-1] + 1, numbers[-1] + 1 + missing)
        for number in set(numbers):
            if len(page := self.stream[number * PAGE : (number + 1) * PAGE]) == PAGE:
                yield page

    def runs(self, index: int) -> Runs:
        """The runs of CHARACTER_PAGES, or of PARAGRAPH_PAGES, whose properties follow a style."""
        of_paragraphs = index == PARAGRAPH_PAGES
        runs: list[tuple[int, int, bytes]] = []
        step = (7 if self.is_word_6 else 13) if of_paragraphs else 1
        for page in self._pages(index):
            count = page[-1]
            if 4 + count * (4 + step) >= PAGE:
                continue
            limits = struct.unpack_from(f"<{count + 1}I", page)
            places = page[4 * count + 4 :: step][:count]
            found = {at: self._on_page(page, 2 * at, of_paragraphs) for at in set(places)}
            runs += zip(limits[1:], limits, map(found.__getitem__, places), strict=False)
        runs.sort()
        runs = [run for run in runs if run[1] < run[0]]
        return Runs([r[1] for r in runs], [r[0] for r in runs], [r[2] for r in runs])

    def _on_page(self, page: bytes, at: int, of_paragraphs: bool) -> bytes:
        size = page[at] if at else 0
        if at and of_paragraphs:
            if self.is_word_6:
                size *= 2
            else:
                at, size = (at, 2 * size - 1) if size else (at + 1, 2 * page[at + 1])
        return page[at + 1 : at + 1 + size]


class TooMuchText(Refusal):
    """No other reader should believe this piece table."""


def refuse_more_text_than_bytes(streams: Streams) -> None:
    try:
        Records(streams)
    except Exception as error:
        if isinstance(error, TooMuchText) or not is_damage(error):
            raise
