"""The rows of sheets and tables."""

import itertools
import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from sandboxx_guest.containers.markup import Element
from sandboxx_guest.output.blocks import Aside, Block, Cell, Paragraph, Row, Table, flattened, plain
from sandboxx_guest.readers.common.styled_runs import PLAIN, shown
from sandboxx_guest.readers.opendocument.styles import PLAIN_FONT, Font
from sandboxx_guest.readers.opendocument.xml import (
    DRAW,
    JOINED_CELLS,
    OFFICE,
    TABLE,
    integer,
    one_line,
)
from sandboxx_guest.shared.errors import Refusal
from sandboxx_guest.shared.marks import MAX_COLUMNS, MAX_SPAN
from sandboxx_guest.shared.text import MAX_TABS

if TYPE_CHECKING:
    from sandboxx_guest.readers.opendocument.text import Walker

COLUMN = TABLE + "table-column"
GROUPS = {
    TABLE + f"table-{name}"
    for kind in ("row", "column")
    for name in (f"{kind}s", f"header-{kind}s", f"{kind}-group")
}
_CELLS = (TABLE + "table-cell", TABLE + "covered-table-cell", JOINED_CELLS)
_COLUMNS_REPEATED, _ROWS_REPEATED = (
    TABLE + "number-columns-repeated",
    TABLE + "number-rows-repeated",
)
_COLUMNS_SPANNED, _ROWS_SPANNED = TABLE + "number-columns-spanned", TABLE + "number-rows-spanned"
_STYLE, _DEFAULT_STYLE = TABLE + "style-name", TABLE + "default-cell-style-name"
_FORMULA, _VISIBILITY = TABLE + "formula", TABLE + "visibility"
_MAX_REPEAT = 1 << 24  # the rows of LibreOffice's largest sheet
_MAX_HELD = 1 << 24  # roughly the characters of one cell or one embedded object
_CELL_WEIGHT = 8

# A row is a list. None ends a table, so that the next does not run on from it.
Item = Block | list[str | Cell] | None


def with_tables(items: Iterable[Item]) -> Iterator[Block]:
    """Rows that follow one another are a table."""
    for kind, group in itertools.groupby(items, type):
        if kind is list:
            yield Table(group)  # type: ignore[arg-type]
        else:
            yield from filter(None, group)


class Room:
    """Bounds blocks that are kept. Unlike those that are written, no budget ends their repeats."""

    def __init__(self) -> None:
        self._left = _MAX_HELD

    def _take(self, size: int) -> None:
        self._left -= size + _CELL_WEIGHT
        if self._left < 0:
            raise Refusal("corrupt", f"a cell or object has more than {_MAX_HELD:,} characters")

    def _row(self, row: Row) -> Row:
        texts = (cell if isinstance(cell, str) else plain(cell.content) for cell in row)
        self._take(_CELL_WEIGHT * len(row) + sum(map(len, texts)))
        return row

    def held(self, blocks: Iterable[Block]) -> list[Block]:
        kept: list[Block] = []
        for block in blocks:
            if isinstance(block, Table):
                block = block._replace(rows=list(map(self._row, block.rows)))
            elif isinstance(block, Aside):
                block = block._replace(blocks=self.held(block.blocks))
            else:
                self._take(len(plain(block.content)))
            kept.append(block)
        return kept


def _stored_value(cell: Element) -> str:
    """The value of a cell whose writer left out the text that is shown."""
    kind = cell.get(OFFICE + "value-type")
    if kind in ("string", "date", "time", "boolean"):
        value = one_line(cell.get(f"{OFFICE}{kind}-value", ""))
        return value.upper() if kind == "boolean" else value
    value = cell.get(OFFICE + "value", "") if kind else ""
    try:
        return f"{float(value) * 100:.15g}%" if kind == "percentage" else f"{float(value):.15g}"
    except ValueError:
        return one_line(value)


def _as_cell(blocks: list[Block]) -> str | Cell:
    parts = flattened(blocks)
    if all(isinstance(part, str) for part in parts):
        return one_line(plain(parts)).strip(" ")
    return Cell(parts)


def _has_rows(block: Block) -> bool:
    return isinstance(block, Table) and len(list(itertools.islice(block.rows, 2))) > 1


class Grid:
    """One table. Its columns come before its rows."""

    def __init__(self, walker: "Walker", table: Element | None) -> None:
        self.table = table
        self._walker = walker
        self._hidden = bytearray()  # by column
        self._styles: list[str | None] = []
        self._has_hidden_columns = False
        self._spanned = 0  # how many of the next rows a cell reaches into

    def add_column(self, column: Element) -> None:
        count = min(integer(column, _COLUMNS_REPEATED, 1) or 1, MAX_COLUMNS - len(self._hidden))
        is_hidden = column.get(_VISIBILITY, "visible") != "visible"
        self._hidden += bytes([is_hidden]) * count
        self._has_hidden_columns |= is_hidden
        self._styles += [column.get(_DEFAULT_STYLE)] * count

    def rows(self, row: Element) -> Iterator[Item]:
        """What a row gives: itself as often as it is repeated, and the tables inside it."""
        cells: list[str | Cell] = []
        inner: list[Block] = []
        column = gap = 0
        for cell in row.iterchildren(*_CELLS):
            if cell.tag == JOINED_CELLS:
                *whole_rows, last = self._joined(cell).split("\n")
                for texts in (line.split("\t") for line in whole_rows):
                    yield self._checked(texts, 0) if self._has_hidden_columns else texts  # type: ignore[misc]
                self._spanned = max(self._spanned - len(whole_rows), 0)
                found = self._checked(last.split("\t"), column)
                count = len(found)
            else:
                count = integer(cell, _COLUMNS_REPEATED, 1) if cell.get(_COLUMNS_REPEATED) else 1
                count = min(count or 1, MAX_COLUMNS)
                if not (content := self._cell(cell, row, column, inner)):
                    column, gap = column + count, gap + count
                    continue
                found = self._checked([content] * count, column)
            cells += [""] * min(gap, MAX_TABS) + found
            column, gap = column + count, 0
            if len(cells) > MAX_COLUMNS:  # more than any program writes
                yield cells
                cells = []
        times = min(integer(row, _ROWS_REPEATED, 1), _MAX_REPEAT) or 1
        if has_text := any(isinstance(cell, Cell) or cell.strip() for cell in cells):
            if row.get(_VISIBILITY, "visible") != "visible":
                self._warn_of_hidden("rows")
        else:  # it only counts for the cells that reach across it
            cells = []
        yield from itertools.repeat(cells, times if has_text else min(times, self._spanned))
        self._spanned = max(self._spanned - times, 0)
        if inner:
            yield from inner
            yield None

    def _joined(self, cells: Element) -> str:
        """In a table within a cell, they have the look of that cell."""
        text, look = cells.text or "", self._walker.font.look
        return text if look == PLAIN else re.sub("[^\t\n]+", lambda m: shown(m[0], look), text)

    def _checked(self, cells: list[str] | list[str | Cell], column: int) -> list[str | Cell]:
        if self._has_hidden_columns and any(
            itertools.compress(cells, self._hidden[column : column + len(cells)])
        ):
            self._has_hidden_columns = False
            self._warn_of_hidden("columns")
        return cells  # type: ignore[return-value]

    def _warn_of_hidden(self, lines: str) -> None:
        self._walker.context.out.warn("hidden_text", f"a sheet has text in hidden {lines}")

    def _font(self, cell: Element, row: Element, column: int) -> Font:
        name = cell.get(_STYLE) or row.get(_DEFAULT_STYLE)
        if name is None and column < len(self._styles):
            name = self._styles[column]
        return self._walker.styles.font("table-cell", name, self._walker.font)

    def _cell(self, cell: Element, row: Element, column: int, inner: list[Block]) -> str | Cell:
        walker, size = self._walker, len(cell)
        if not size and cell.get(OFFICE + "value-type") is None and cell.get(_FORMULA) is None:
            return ""
        font = self._font(cell, row, column) if walker.styles.marking_cells else walker.font
        content: str | Cell
        if walker.context.has_dummy_results and cell.get(_FORMULA) and not walker.is_embedded:
            content = self._content(cell, font, inner)
            if isinstance(content, str) and not content.strip(" 0.,%$€£-"):
                walker.context.out.warn("damaged", "some formulas were saved without their results")
                return ""
        elif size == 1 and font is PLAIN_FONT and walker.is_plain(only := cell[0]):
            content = one_line(only.text or "")
        else:
            content = self._content(cell, font, inner) if size else ""
        content = content or shown(_stored_value(cell), font.look)
        if walker.is_embedded and content == "NaN":  # a chart's missing value
            return ""
        if content and (cell.get(_COLUMNS_SPANNED) or cell.get(_ROWS_SPANNED)):
            columns, rows = (integer(cell, name, 1) for name in (_COLUMNS_SPANNED, _ROWS_SPANNED))
            if (columns > 1 or rows > 1) and (isinstance(content, Cell) or content.strip()):
                self._spanned = max(self._spanned, min(rows, MAX_SPAN))
                return Cell(content if isinstance(content, str) else content.content, columns, rows)
        return content

    def _content(self, cell: Element, font: Font, inner: list[Block]) -> str | Cell:
        """A table of several rows cannot lie in a cell, so it and what follows go to `inner`."""
        children = []
        for child in cell:
            if str(child.tag).startswith(DRAW):
                self._walker.defer(child)
            else:
                children.append(child)
        with self._walker.writing_in(font):
            blocks = Room().held(self._walker.blocks(children))
        if (at := next((at for at, b in enumerate(blocks) if _has_rows(b)), None)) is None:
            has_blanks = any(isinstance(b, Paragraph) and b.content for b in blocks)
            return _as_cell(blocks) or " " * has_blanks
        is_frame = len(cell.getparent()) == 1  # type: ignore[arg-type]
        inner += blocks[0 if is_frame else at :]
        return "" if is_frame else _as_cell(blocks[:at])
