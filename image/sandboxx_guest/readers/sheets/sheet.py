"""One sheet's page, whichever Excel format it comes from."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain

from sandboxx_guest.output.blocks import Aside, Batches, Block, Paragraph, Row, Table
from sandboxx_guest.output.writer import Output
from sandboxx_guest.readers.common.losses import HIDDEN_SHEET
from sandboxx_guest.readers.common.number_format.styles import Styles
from sandboxx_guest.readers.sheets.overlay import Overlay
from sandboxx_guest.shared.errors import is_damage
from sandboxx_guest.shared.marks import MAX_COLUMNS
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
_HIDDEN_CELLS = "a sheet has text in hidden {}"
_ROWS, _COLUMNS, _BY_FORMAT = "rows", "columns", "cells, whose number format shows nothing"
# Merges and links are stored after the cells, so rows wait for them, up to about this many bytes.
_WAITING, _WAITING_FOR_LINKS, _CELL_SIZE = 4 << 20, 256 << 20, 56
# A font, a size, a colour, a page number with an offset, or one of the single letters.
_MARGIN_CODE = re.compile(r'&(?:"[^"]*"?|\d{1,3}|K[0-9A-Fa-f+-]{6}|P[-+]\d+|\[\w+\]|.)', re.DOTALL)
# What a new sheet has, in any language: its name above, "Page 1" below.
_STOCK_MARGINS = re.compile(r"&A\n\w+ &P")
_MARGIN_STYLE = re.compile(r'&(?:C|"[^"]*"|\d{1,3}|K[0-9A-Fa-f+-]{6})')
# As in =cmd|'/c calc'!A0. Quoted texts and sheet names, which may hold a bar, are passed over.
_DDE_CALL = re.compile(
    r""""[^"]*+"|((?:'[^']*+'|[\w.]++)\s*+\|\s*+(?:'[^']*+'|[\w.]++))\s*+!|'[^']*+'|[\w.]++"""
)

# A parser that puts a sheet's cells, and pauses after every few thousand so that they are written.
Steps = Iterable[None]


class Sheet:
    """Gathers cells into rows. Rows and columns count from 0."""

    def __init__(self, out: Output, name: str, styles: Styles, strings: Sequence[str]) -> None:
        self.out = out
        self.styles = styles
        self.strings = strings
        self.overlay = Overlay()
        self.has_links = False
        self.has_text = False
        self.row_is_hidden = False
        self.headers: list[str] = []
        self.footers: list[str] = []
        # Rows that are not yet written. One whose gaps were shortened has the number -1.
        self.rows: list[Sequence[str]] = []
        self.row_numbers: list[int] = []
        self._name = " ".join(name.split())
        self._cells: list[str] = []
        self._row = self._column = -1
        self._hidden_columns = bytearray(MAX_COLUMNS)
        self._told: set[str] = set()

    def hide_columns(self, first: int, last: int) -> None:
        if (count := min(last + 1, MAX_COLUMNS) - max(first, 0)) > 0:
            self._hidden_columns[max(first, 0) : last + 1] = b"\1" * count

    def untold_hiding(self, column: int, style: int, in_hidden_row: bool = False) -> str | None:
        """What hides such a cell, unless there has been a warning of that."""
        in_hidden_column = 0 <= column < MAX_COLUMNS and self._hidden_columns[column]
        if in_hidden_row and _ROWS not in self._told:
            return _ROWS
        if in_hidden_column and _COLUMNS not in self._told:
            return _COLUMNS
        return _BY_FORMAT if self.styles[style].hides and _BY_FORMAT not in self._told else None

    def end_row(self) -> None:
        self._row = -1

    def _put(self, row: int, column: int, style: int, text: str) -> None:
        if not text:
            return
        while hiding := self.untold_hiding(column, style, self.row_is_hidden):
            self._told.add(hiding)
            self.out.warn("hidden_text", _HIDDEN_CELLS.format(hiding))
        if row != self._row or column <= self._column or len(self._cells) >= MAX_COLUMNS:
            self._cells, self._row, self._column = [], row, -1
            self.rows.append(self._cells)
            self.row_numbers.append(row)
        if gap := column - self._column - 1:
            if gap > MAX_TABS:
                gap, self.row_numbers[-1] = MAX_TABS, -1
            self._cells += [""] * gap
        self._cells.append(text)
        self._column = column

    def number(self, row: int, column: int, style: int, value: float) -> None:
        self._put(row, column, style, self.styles[style].number(value))

    def text(self, row: int, column: int, style: int, value: str) -> None:
        self._put(row, column, style, self.styles[style].text(value))

    def shared(self, row: int, column: int, style: int, index: int) -> None:
        if 0 <= index < len(self.strings):
            self.text(row, column, style, self.strings[index])
        else:
            self.out.warn("damaged", "the text of some cells is missing from the file")

    def boolean(self, row: int, column: int, value: object) -> None:
        self._put(row, column, -1, "TRUE" if value else "FALSE")

    def error(self, row: int, column: int, code: int) -> None:
        self._put(row, column, -1, _ERRORS.get(code, "#VALUE!"))

    def no_result(self) -> None:
        """For a formula that was never calculated. Its cell stays empty."""
        self.out.warn("damaged", "some formulas were saved without their results")

    def formula(self, source: str) -> None:
        for call in filter(None, _DDE_CALL.findall(source[:8192])) if "|" in source else ():
            self.out.active("dde", call.replace("'", ""))

    def _take_rows(self, *, but_last: bool) -> tuple[list[int], list[Sequence[str]]]:
        count = max(len(self.rows) - (but_last and self._row >= 0), 0)
        taken = self.row_numbers[:count], self.rows[:count]
        del self.row_numbers[:count], self.rows[:count]
        return taken

    def _batches(self, steps: Steps) -> Iterator[Sequence[Row]]:
        limit = _WAITING_FOR_LINKS if self.has_links else _WAITING
        size = weighed = 0
        try:
            for _ in steps:
                if size <= limit:
                    cells = list(chain.from_iterable(self.rows[weighed:]))
                    size += _CELL_SIZE * len(cells) + sum(map(len, cells))
                    weighed = len(self.rows)
                if size > limit:
                    yield self._take_rows(but_last=True)[1]
        except Exception as error:
            if is_damage(error):
                yield self._take_rows(but_last=False)[1]
            raise
        numbers, rows = self._take_rows(but_last=False)
        yield self.overlay.applied(numbers, rows) if size <= limit else rows

    def write_cells(self, steps: Steps) -> None:
        """The name waits for the first row: a sheet that fails before that counts as lost."""
        batches = filter(None, self._batches(steps))
        first = next(batches, ())
        self.has_text = bool(first)
        self.out.add([Paragraph(self._name, "heading", 1)])
        self.out.add([Table(Batches(chain([first], batches)))])
        self.add(Paragraph(text) for _, _, text in self.overlay.controls)
        self._write_margins()

    def add(self, blocks: Iterable[Block]) -> None:
        """What follows the cells."""
        for block in blocks:
            if not isinstance(block, Paragraph) or block.content:
                self.has_text = True
                self.out.add([block])

    def comment(self, text: str) -> None:
        if lines := paragraphs_of(text):
            self.add([Aside("comment", lines)])

    def text_box(self, blocks: Sequence[Paragraph]) -> None:
        if filled := [block for block in blocks if block.content]:
            self.add([Aside("text_box", filled)])

    def _write_margins(self) -> None:
        """Headers and footers, each once, without their formatting, page numbers and dates."""
        meanings = {"&&": "&", "&L": "\n", "&C": "\n", "&R": "\n", "&A": self._name[:255]}
        headers = dict.fromkeys(filter(None, self.headers))
        different = headers | dict.fromkeys(filter(None, self.footers))
        if _STOCK_MARGINS.fullmatch(_MARGIN_STYLE.sub("", "\n".join(different))):
            return
        for code in different:
            text = _MARGIN_CODE.sub(lambda match: meanings.get(match[0], ""), code[:32_767])
            if lines := paragraphs_of(text):
                self.add([Aside("header" if code in headers else "footer", lines)])


def paragraphs_of(text: str) -> list[Paragraph]:
    return [Paragraph(line) for line in text.splitlines() if line.strip()]


@contextmanager
def sheet_page(
    out: Output, number: int, name: str, styles: Styles, strings: Sequence[str], *, hidden: bool
) -> Iterator[Sheet]:
    with out.page(number, name or None):
        sheet = Sheet(out, name, styles, strings)
        try:
            yield sheet
        finally:
            if hidden and sheet.has_text:
                out.warn("hidden_text", HIDDEN_SHEET)
