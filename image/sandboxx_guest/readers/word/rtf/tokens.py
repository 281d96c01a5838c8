"""The syntax of RTF 1.9.1: groups, control words and text."""

import re
from collections.abc import Iterator

_TOKEN = re.compile(
    rb"\\([a-zA-Z]{1,32})(-?\d{1,10})? ?"  # a control word and its parameter
    rb"|([{}])"
    rb"|([^\\{}\r\n\0]{1,65536})"
    rb"|((?:\\'[0-9a-fA-F]{2}){1,4096})"
    rb"|\\(.)",  # a control symbol
    re.DOTALL,
)
_STRUCTURE = re.compile(rb"\{|\}|\\bin(\d{1,10}) ?|\\[\\{}]")
# A brace or a backslash after a raw 8-bit byte, unless it starts an escape or a control word.
_TRAIL = re.compile(rb"(?<=[\x81-\xfe])(?:[{}]|\\(?![\\{}'a-z]))")


class Tokens:
    """Yields (word, parameter, text). Braces and control symbols are words; text has no word."""

    def __init__(self, data: bytes, yields_binary: bool = False) -> None:
        self._data = data
        self._yields_binary = yields_binary
        self.position = 0

    def __iter__(self) -> Iterator[tuple[bytes, int | None, bytes]]:
        while found := _TOKEN.search(self._data, self.position):
            self.position = found.end()
            word, number, brace, text, escapes, symbol = found.groups()
            if word == b"bin":
                self._pass_binary(int(number or 0))
                if self._yields_binary:
                    yield word, None, self._data[found.end() : self.position]
            elif word or brace:
                yield word or brace, int(number) if number else None, b""
            elif escapes:
                yield b"", None, bytes.fromhex(escapes.replace(b"\\'", b"").decode())
            elif text or symbol in b"\\{}":
                yield b"", None, text or symbol
            else:
                yield symbol, None, b""

    def may_be_at_trail_byte(self) -> bool:
        """Whether the syntax that comes next could be the second half of a raw character."""
        return _TRAIL.match(self._data, self.position) is not None

    def take_byte(self) -> bytes:
        self.position += 1
        return self._data[self.position - 1 : self.position]

    def _pass_binary(self, length: int) -> None:
        if 0 < length <= len(self._data) - self.position:
            self.position += length

    def take_group(self) -> bytes:
        """The rest of the open group, which is skipped."""
        start = self.position
        self.skip_group()
        return self._data[start : self.position]

    def skip_group(self) -> None:
        """Go on at the brace that closes the open group."""
        depth = 1
        while found := _STRUCTURE.search(self._data, self.position):
            self.position = found.end()
            if found[1]:
                self._pass_binary(int(found[1]))
            depth += (found[0] == b"{") - (found[0] == b"}")
            if not depth:
                self.position = found.start()
                return
        self.position = len(self._data)
