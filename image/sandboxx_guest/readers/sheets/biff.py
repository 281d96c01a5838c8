"""The records and strings of an xls file's workbook stream ([MS-XLS], and BIFF2 to BIFF7)."""

import codecs
import struct
from collections.abc import Iterator, Mapping
from itertools import pairwise

from sandboxx_guest.readers.common.styled_runs import PLAIN, Look, RichText
from sandboxx_guest.shared.errors import Refusal

BOF = (0x0009, 0x0209, 0x0409, 0x0809)
EOF = 0x000A
CHART = b"\x20\x00"  # as the type in a BOF record

_CONTINUE = 0x003C
_CODE_PAGES = {10000: "mac_roman", 32768: "mac_roman", 10007: "mac_cyrillic", 10029: "mac_latin2"}
_header = struct.Struct("<HH").unpack_from


def number(data: bytes, at: int, size: int = 2) -> int:
    return int.from_bytes(data[at : at + size], "little")


def font_look(flags: int, script: int) -> Look:
    return Look({1: 1, 2: -1}.get(script, 0), struck=bool(flags & 8))


def rich_text(text: str, runs: bytes, fonts: Mapping[int, Look], layout: str = "<HH") -> str:
    """Each run is where it starts, in UTF-16 units, and its font. xlsb has the same."""
    pairs = struct.iter_unpack(layout, runs[: len(runs) - len(runs) % struct.calcsize(layout)])
    looks: dict[int, Look | None] = {0: None, **{at: fonts.get(font, PLAIN) for at, font in pairs}}
    if len(looks) == 1 and looks[0] is None:
        return text
    units = text.encode("utf-16-le")
    ends = pairwise([*sorted(looks), len(units)])
    return RichText(
        [(units[2 * a : 2 * b].decode("utf-16-le", "replace"), looks[a]) for a, b in ends]
    )


class Stream:
    def __init__(self, data: bytes) -> None:
        self.data = data
        self.encoding = "cp1252"  # of strings before BIFF8
        self.fonts: dict[int, Look] = {}
        kind, first = self.record(0) if len(data) >= 4 else (0, b"")
        if kind not in BOF:
            raise Refusal("corrupt", "its workbook does not start as one")
        stated = first[1] if kind == BOF[3] and len(first) > 1 else 2 + BOF.index(kind)
        # Report writers leave the version at 0 and mix the records of the first ones.
        self.version = stated if 2 <= stated <= 5 else 8 if stated or len(first) > 8 else 2

    def set_code_page(self, code_page: int) -> None:
        try:
            self.encoding = codecs.lookup(_CODE_PAGES.get(code_page, f"cp{code_page}")).name
        except LookupError:
            self.encoding = "cp1252"

    def record(self, at: int) -> tuple[int, bytes]:
        kind, size = _header(self.data, at)
        return kind, self.data[at + 4 : at + 4 + size]

    def records(self, at: int) -> Iterator[tuple[int, int, bytes]]:
        """The offset, kind and content of each whole record from an offset on."""
        data, end = self.data, len(self.data)
        while at + 4 <= end:
            kind, size = _header(data, at)
            following = at + 4 + size
            if following > end:
                return
            yield at, kind, data[at + 4 : following]
            at = following

    def continued(self, at: int) -> "Continued":
        """A record with the CONTINUE records that follow it."""
        records = self.records(at)
        pieces = [next(records, (0, 0, b""))[2]]
        for _, kind, piece in records:
            if kind != _CONTINUE:
                break
            pieces.append(piece)
        return Continued(pieces, None if self.version == 8 else self.encoding, self.fonts)

    def decode(self, data: bytes) -> str:
        return data.decode(self.encoding, "replace")


class Continued:
    """A cursor over a record's pieces. It stops at their end without an error."""

    def __init__(
        self, pieces: list[bytes], encoding: str | None, fonts: Mapping[int, Look]
    ) -> None:
        self._fonts = fonts
        self._data = b"".join(pieces)
        self._encoding = encoding
        self._ends = [len(self._data)]  # of each piece, the first one last
        for piece in pieces[:0:-1]:
            self._ends.append(self._ends[-1] - len(piece))
        self._at = 0

    def __bool__(self) -> bool:
        return self._at < len(self._data)

    def take(self, size: int) -> bytes:
        self._at += size
        return self._data[self._at - size : self._at]

    def number(self, size: int) -> int:
        return int.from_bytes(self.take(size), "little")

    def skip_piece(self) -> None:
        self._at = self._ends[-1]

    def string(self, length_size: int = 2) -> str:
        return self.characters(self.number(length_size))

    def characters(self, count: int) -> str:
        """In BIFF8 a byte of flags comes first, and again wherever a new piece begins."""
        if self._encoding:
            return self.take(count).decode(self._encoding, "replace")
        flags = self.number(1)
        formatting = 4 * self.number(2) if flags & 8 else 0
        phonetic = self.number(4) if flags & 4 else 0
        units = []
        while count and self:
            while self._ends[-1] < self._at:
                self._ends.pop()
            width = 1 + (flags & 1)
            here = min(count, (self._ends[-1] - self._at) // width)
            raw = self.take(here * width)
            units.append(raw if flags & 1 else raw.decode("latin-1").encode("utf-16-le"))
            if count := count - here:
                self.skip_piece()
                flags = self.number(1)
        text = b"".join(units).decode("utf-16-le", "replace")
        if formatting:
            text = rich_text(text, self.take(formatting), self._fonts)
        self._at += phonetic
        return text
