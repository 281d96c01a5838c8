"""Text with no markup. An empty line ends a paragraph."""

import re
from collections.abc import Iterator

from sandboxx_guest.output.blocks import Block, Paragraph

_GAP = re.compile(r"\n(?>[ \t]*+\n)++")
_INDENT = re.compile(r"(?m)^ {2,}+(?=\S)")
_SAMPLE = 1 << 16


def normalised(text: str) -> str:
    """With one kind of line end, and without the colour codes that logs have."""
    text = re.sub(r"\x1b\[[\d;]*[mK]", "", text)
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\f", "\n")


def indent_step(text: str) -> int:
    return min([4, *map(len, _INDENT.findall(text[:_SAMPLE]))])


def tab_indented(text: str, step: int) -> str:
    """Indentation can carry meaning, and cleaning drops leading blanks but keeps tabs."""
    return _INDENT.sub(lambda blanks: "\t" * -(-len(blanks[0]) // step), text)


def blocks(text: str) -> Iterator[Block]:
    text = normalised(text)
    start, step = 0, indent_step(text)
    for gap in _GAP.finditer(text):
        yield Paragraph(tab_indented(text[start : gap.start()], step))
        yield Paragraph("")
        start = gap.end()
    yield Paragraph(tab_indented(text[start:], step).rstrip())
