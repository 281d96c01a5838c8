"""The syntax of RTF 1.9.1: groups, control words and text."""

import re
from collections.abc import Iterator

# Most control words are about appearance. Those that follow another are passed over in one step.
_APPEARANCE = (
    rb"(?>\\(?:(?:lang|brdr|cl[bfptw]|tr[bfp]|wrap|asp|ltrp|ltrc|rtl)[a-zA-Z]{0,24}+|[a-z]{3,4}rsid"
    rb"|a?fs|af|fcs|[cr]f|a?[bi]|[lr]in?|s[abl]|q[cjlr]|(?:lo|hi|db)ch|(?:no)?widctlpar)"
    rb"(?![a-zA-Z])(?:-?\d{1,10})? ?)*+"
)
_TOKEN = re.compile(
    rb"([{}])"
    rb"|\\(u|bin)(?![a-zA-Z])(-?\d{1,10})? ?"  # what follows these is counted
    rb"|\\([a-zA-Z]{1,32})(-?\d{1,10})? ?"  # a control word and its parameter
    + _APPEARANCE
    + rb"|([^\\{}\r\n\0]{1,65536})"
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
        while True:
            for found in _TOKEN.finditer(self._data, self.position):
                self.position = end = found.end()
                brace, counting, count, word, number, text, escapes, symbol = found.groups()
                if word:
                    yield word, int(number) if number else None, b""
                elif brace:
                    yield brace, None, b""
                elif text:
                    yield b"", None, text
                elif escapes:
                    yield b"", None, bytes.fromhex(escapes.replace(b"\\'", b"").decode())
                elif counting == b"u":
                    yield counting, int(count) if count else None, b""
                elif counting:
                    self._pass_binary(int(count or 0))
                    if self._yields_binary:
                        yield counting, None, self._data[end : self.position]
                else:
                    yield (b"", None, symbol) if symbol in b"\\{}" else (symbol, None, b"")
                if self.position != end:  # something was skipped
                    break
            else:
                return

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
