"""Find records in a Word 97-2003 file ([MS-DOC]): where its characters and their properties are."""

import itertools
import struct
from array import array
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from sandboxx_guest.shared.errors import Refusal

if TYPE_CHECKING:
    from olefile import OleFileIO

# Places in FibRgFcLcb97.
STYLES, CHARACTER_PAGES, PARAGRAPH_PAGES, FONTS, PIECES = 1, 12, 13, 15, 33
DRAWINGS, LISTS, LIST_OVERRIDES = 50, 73, 74

_FIRST_97_VERSION = 0xC0
PAGE = 512
_OPERAND_SIZES = (1, 1, 2, 4, 2, 2, 0, 3)
_TABLE_DEFINITION = 0xD608


def u16(data: bytes | bytearray, at: int) -> int:
    return int(struct.unpack_from("<H", data, at)[0])


def u32(data: bytes | bytearray, at: int) -> int:
    return int(struct.unpack_from("<I", data, at)[0])


def counted_text(data: bytes, at: int) -> tuple[str, int]:
    """A count and so many UTF-16 units (Xst), and where they end."""
    end = at + 2 + 2 * u16(data, at)
    return data[at + 2 : end].decode("utf-16-le", "replace"), end


def operands(properties: bytes) -> Iterator[tuple[int, slice]]:
    """The code of each property (Sprm) in a list of them, and where its operand is."""
    at = 0
    while at + 2 < len(properties):
        code = u16(properties, at)
        at += 2
        size = _OPERAND_SIZES[code >> 13] or properties[at] + 1
        if code == _TABLE_DEFINITION:
            size = int.from_bytes(properties[at : at + 2], "little") + 1
        if at + size <= len(properties):
            yield code, slice(at, at + size)
        at += size


def values(properties: bytes) -> dict[int, int]:
    return {code: int.from_bytes(properties[at], "little") for code, at in operands(properties)}


def is_word_97(stream: bytes) -> bool:
    return u16(stream, 2) >= _FIRST_97_VERSION


class Piece(NamedTuple):
    """Characters `start` to `end` of the document, at `offset` in the stream."""

    start: int
    end: int
    offset: int
    width: int  # bytes to a character
    properties: bytes  # what a fast save changed


class Run(NamedTuple):
    """Bytes `start` to `end` of the stream, whose properties are at `offset`."""

    start: int
    end: int
    offset: int
    properties: bytes


class Records:
    def __init__(self, ole: "OleFileIO[str]", stream: bytes) -> None:
        self._ole = ole
        self.stream = stream
        self.table = ole.openstream("1Table" if u16(stream, 10) & 0x200 else "0Table").read()
        # The body, footnotes, headers, macros, comments, endnotes and two kinds of text boxes.
        self.story_ends = list(itertools.accumulate(struct.unpack_from("<8I", stream, 76)))
        self.pieces = list(self._pieces())
        self._piece_ends = [piece.end for piece in self.pieces]
        self._refuse_more_text_than_bytes()

    def _refuse_more_text_than_bytes(self) -> None:
        size = len(self.stream)
        if self.pieces and self.pieces[-1].end > size:
            stored = (min(p.end - p.start, max(size - p.offset, 0)) for p in self.pieces)
            if sum(stored) > size:
                raise Refusal("unsafe", "its table of text pieces lists the same text repeatedly")
            raise Refusal("corrupt", "its table of text pieces lists more text than it holds")

    @cached_property
    def data(self) -> bytes:
        return self._ole.openstream("Data").read() if self._ole.exists("Data") else b""

    def place(self, index: int) -> slice:
        start, size = struct.unpack_from("<II", self.stream, 154 + 8 * index)
        return slice(start, start + size)

    def record(self, index: int) -> bytes:
        return self.table[self.place(index)]

    def _pieces(self) -> Iterator[Piece]:
        record, at, changes = self.record(PIECES), 0, []
        if not record:  # some writers leave the table out if the text is in one piece
            yield Piece(0, min(self.story_ends[-1], len(self.stream)), u32(self.stream, 24), 1, b"")
            return
        while record[at] == 1:
            changes.append(record[at + 3 : at + 3 + u16(record, at + 1)])
            at += 3 + len(changes[-1])
        count = (u32(record, at + 1) - 4) // 12
        limits = struct.unpack_from(f"<{count + 1}I", record, at + 5)
        if list(limits) != sorted(limits):
            raise ValueError("the pieces are out of order")
        for number, (start, end) in enumerate(itertools.pairwise(limits)):
            offset, change = struct.unpack_from("<2xIH", record, at + 9 + 4 * count + 8 * number)
            changed = changes[change >> 1] if change & 1 and change >> 1 < len(changes) else b""
            if offset & 1 << 30:
                yield Piece(start, end, (offset ^ 1 << 30) // 2, 1, changed)
            else:
                yield Piece(start, end, offset, 2, changed)

    def locate(self, position: int) -> tuple[Piece, int]:
        """The piece that holds a character, and the character's offset in the stream."""
        piece = self.pieces[bisect_right(self._piece_ends, position)]
        return piece, piece.offset + (position - piece.start) * piece.width

    def characters(self, stream: bytes | bytearray) -> str:
        """All stories, with one character to a position, so surrogates stay apart."""
        texts = []
        for start, end, offset, width, _ in self.pieces:
            size = (end - start) * width
            raw = stream[offset : offset + size].ljust(size, b"\0")
            wide = width == 2
            texts.append(
                "".join(map(chr, array("H", raw))) if wide else raw.decode("cp1252", "replace")
            )
        return "".join(texts)

    def runs(self, index: int) -> list[Run]:
        """The runs of CHARACTER_PAGES, or of PARAGRAPH_PAGES, whose properties follow a style."""
        listing, runs = self.record(index), []
        count = max(len(listing) - 4, 0) // 8
        for number in set(
            struct.unpack_from(f"<{count}I", listing, 4 * count + 4) if count else ()
        ):
            base = (number & 0x3FFFFF) * PAGE
            page = self.stream[base : base + PAGE]
            if len(page) < PAGE:
                continue
            limits = struct.unpack_from(f"<{page[-1] + 1}I", page)
            for place, (start, end) in enumerate(itertools.pairwise(limits)):
                at = 2 * page[4 * len(limits) + place * (13 if index == PARAGRAPH_PAGES else 1)]
                size = page[at] if at else 0
                if at and index == PARAGRAPH_PAGES:
                    at, size = (at, 2 * size - 1) if size else (at + 1, 2 * page[at + 1])
                runs.append(Run(start, end, base + at + 1, page[at + 1 : at + 1 + size]))
        return sorted(runs)


def find(ole: "OleFileIO[str]", stream: bytes) -> Records | None:
    """None if the piece table is missing or broken. One that outgrows the file is refused."""
    try:
        return Records(ole, stream) if is_word_97(stream) else None
    except (struct.error, IndexError, OSError, ValueError):
        return None
