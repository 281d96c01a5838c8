"""Writing one sheet's page, whichever Excel format it comes from."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from sandboxx_guest.output.writer import Output
from sandboxx_guest.readers.common.number_format.styles import Styles
from sandboxx_guest.shared.text import MAX_TABS

_ERRORS = {
    0x00: "#NULL!",
    0x07: "#DIV/0!",
    0x0F: "#VALUE!",
    0x17: "#REF!",
    0x1D: "#NAME?",
    0x24: "#NUM!",
    0x2A: "#N/A",
    0x2B: "#GETTING_DATA",
}
_TABS = ["\t" * count for count in range(MAX_TABS + 1)]
_BREAKS = re.compile("[\t\n\u2028\u2029]")
# A font, a size, a colour, a page number with an offset, or one of the single letters.
_MARGIN_CODE = re.compile(r'&(?:"[^"]*"?|\d{1,3}|K[0-9A-Fa-f+-]{6}|P[-+]\d+|\[\w+\]|.)', re.DOTALL)
# What a new sheet has, in any language: its name above, "Page 1" below.
_STOCK_MARGINS = re.compile(r"&A\n\w+ &P")
_MARGIN_STYLE = re.compile(r'&(?:C|"[^"]*"|\d{1,3}|K[0-9A-Fa-f+-]{6})')


class Sheet:
    """Rows as lines, with a tab for each column; empty rows are left out.

    Every cell is written at once, so that the text budget sees it. The name waits for the first
    text: a sheet that fails before that counts as lost.
    """

    def __init__(self, out: Output, name: str, styles: Styles, strings: Sequence[str]) -> None:
        self.out = out
        self.styles = styles
        self._strings = strings
        self._name = _BREAKS.sub(" ", name)
        self._unwritten = self._name
        self._row = self._column = -1

    def _put(self, row: int, column: int, text: str) -> None:
        if row == self._row and column > self._column:
            gap = column - self._column
        else:
            self.out.write(self._unwritten + "\n")
            self._unwritten, self._row, gap = "", row, column
        self._column = column
        self.out.write(_TABS[gap if gap < MAX_TABS else MAX_TABS] + text)

    def number(self, row: int, column: int, style: int, value: float) -> None:
        if text := self.styles[style].number(value):
            self._put(row, column, text)

    def text(self, row: int, column: int, style: int, value: str) -> None:
        if value:
            value = self.styles[style].text(value)
            self._put(row, column, value if value.isprintable() else _BREAKS.sub(" ", value))

    def shared(self, row: int, column: int, style: int, index: int) -> None:
        if 0 <= index < len(self._strings):
            self.text(row, column, style, self._strings[index])
        else:
            self.out.warn("damaged", "the text of some cells is missing from the file")

    def boolean(self, row: int, column: int, value: object) -> None:
        self._put(row, column, "TRUE" if value else "FALSE")

    def error(self, row: int, column: int, code: int) -> None:
        self._put(row, column, _ERRORS.get(code, "#VALUE!"))

    def lines(self, lines: Iterable[str]) -> None:
        """Text that follows the cells."""
        for line in lines:
            if line.strip():
                self.out.write(self._unwritten + "\n")
                self._unwritten = ""
                self.out.write(line.replace("\r\n", "\n").replace("\r", "\n").strip("\n"))

    def margins(self, codes: Iterable[str]) -> None:
        """Headers and footers, each once, without their formatting, page numbers and dates."""
        meanings = {"&&": "&", "&L": "\n", "&C": "\n", "&R": "\n", "&A": self._name[:255]}
        different = dict.fromkeys(filter(None, codes))
        if _STOCK_MARGINS.fullmatch(_MARGIN_STYLE.sub("", "\n".join(different))):
            return
        for code in different:
            text = _MARGIN_CODE.sub(lambda match: meanings.get(match[0], ""), code[:32_767])
            self.lines(text.splitlines())

    def close(self) -> None:
        self.out.write(self._unwritten + "\n")


@contextmanager
def sheet_page(
    out: Output, number: int, name: str, styles: Styles, strings: Sequence[str]
) -> Iterator[Sheet]:
    with out.page(number, name or None):
        sheet = Sheet(out, name, styles, strings)
        yield sheet
        sheet.close()
