"""One page's blocks, as plain text and the marks over it."""

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import chain

from sandboxx_guest.output.blocks import (
    Aside,
    Batches,
    Block,
    Cell,
    Content,
    Link,
    NoteMark,
    Paragraph,
    Row,
    Table,
)
from sandboxx_guest.shared import marks
from sandboxx_guest.shared.errors import Enough
from sandboxx_guest.shared.text import Cleaner

_PIECE = 1 << 16
# Text that cleaning removes costs time too, so raw text has a looser budget of its own.
_RAW_FACTOR = 4
_RAW_SLACK = 1 << 24
_LONG_ROW = 32
_ROWS_AT_ONCE, _TEXT_AT_ONCE = 256, 1 << 20
_BREAKS = re.compile("[\t\n\u2028\u2029]")
_ROLES = {
    "body": marks.PARAGRAPH,
    "wrapped": marks.WRAPPED,
    "heading": marks.HEADING,
    "item": marks.LIST_ITEM,
    "code": marks.CODE,
    "quote": marks.QUOTE,
    "caption": marks.CAPTION,
}
_ASIDES = {
    "header": marks.HEADER,
    "footer": marks.FOOTER,
    "note": marks.NOTE,
    "comment": marks.COMMENT,
    "text_box": marks.TEXT_BOX,
}
_KIND, _LEVEL, _START, _END = range(4)

Mark = list[int]


class Allowance:
    """What one job may still send. Past the limits on marks, text goes on without structure."""

    def __init__(self, max_text: int) -> None:
        self.characters = max_text + 1  # one more than fits tells the host that the text goes on
        self.raw = _RAW_FACTOR * max_text + _RAW_SLACK
        self.marks = marks.MAX_IN_JOB
        self.targets = marks.MAX_TARGETS


class PageWriter:
    """Raises Enough when the text's budget is spent, which unwinds the reader."""

    def __init__(self, send: Callable[[str], None], allowance: Allowance) -> None:
        self.length = 0
        self.targets: dict[str, int] = {}
        self._send = send
        self._allowance = allowance
        self._cleaner = Cleaner()
        self._raw: list[str] = []
        self._raw_size = 0
        self._marks: list[Mark] = []
        self._unplaced: list[Mark] = []  # opened, and waiting for their first character
        self._in_aside = False

    def add(self, blocks: Iterable[Block]) -> None:
        for block in blocks:
            if isinstance(block, Paragraph):
                self._paragraph(block)
            elif isinstance(block, Table):
                self._table(block)
            else:
                self._aside(block)

    def packed_marks(self) -> bytes:
        """A mark that an error or the budget left open ends with the text."""
        placed = (mark for mark in self._marks if 0 <= mark[_START] < self.length)
        pack, length = marks.MARK.pack, self.length
        return b"".join(pack(k, n, start, min(end, length)) for k, n, start, end in placed)

    def write(self, text: str) -> None:
        self._raw.append(text)
        self._raw_size += len(text)
        if self._raw_size >= _PIECE:
            self.flush()

    def flush(self) -> None:
        text, allowance = "".join(self._raw), self._allowance
        self._raw.clear()
        self._raw_size = 0
        for start in range(0, len(text), _PIECE):
            piece = text[start : start + _PIECE]
            if clean := self._cleaner.feed(piece)[: allowance.characters]:
                for mark in self._unplaced:
                    # A row may start with empty cells.
                    blanks = " \n" if mark[_KIND] < marks.SPAN else " \n\t"
                    mark[_START] = self.length + len(clean) - len(clean.lstrip(blanks))
                self._unplaced.clear()
                self.length += len(clean)
                allowance.characters -= len(clean)
                self._send(clean)
            allowance.raw -= len(piece)
            if allowance.characters <= 0 or allowance.raw <= 0:
                raise Enough

    def _open(self, kind: int, level: int = 0) -> Mark:
        self.flush()
        mark = [kind, level, -1, 1 << 32]
        if self._allowance.marks and len(self._marks) < marks.MAX_ON_PAGE:
            self._allowance.marks -= 1
            self._marks.append(mark)
            self._unplaced.append(mark)
        return mark

    def _close(self, mark: Mark) -> None:
        self.flush()
        mark[_END] = self.length
        while mark[_START] < 0 and self._unplaced and self._unplaced[-1] is mark:  # it had no text
            self._unplaced.pop()
            self._marks.pop()
            self._allowance.marks += 1

    def _marked(self, kind: int, text: str, level: int = 0) -> None:
        mark = self._open(kind, level)
        self.write(_BREAKS.sub(" ", text))
        self._close(mark)

    def _target(self, target: str) -> int | None:
        if (known := self.targets.get(target)) is not None:
            return known
        size = len(target.encode("utf-8", "replace")) + 1
        fits = size <= min(marks.MAX_TARGET, self._allowance.targets)
        if not (target and fits and target.isprintable() and len(self.targets) < marks.MAX_LINKS):
            return None
        self._allowance.targets -= size
        return self.targets.setdefault(target, len(self.targets))

    def _content(self, content: Content, *, one_line: bool = False) -> None:
        for part in (content,) if isinstance(content, str) else content:
            if isinstance(part, NoteMark):
                self._marked(marks.NOTE_MARK, f"[{part.label}]")
            elif isinstance(part, Link) and (place := self._target(part.target)) is not None:
                self._marked(marks.LINK, part.text, place)
            else:
                text = part if isinstance(part, str) else part.text
                self.write(_BREAKS.sub(" ", text) if one_line else text)

    def _paragraph(self, paragraph: Paragraph) -> None:
        content, role, level, label = paragraph
        kind = _ROLES[role]
        if kind <= marks.WRAPPED and not label and isinstance(content, str) and "\n" not in content:
            self.write(content + "\n")
            return
        levels = marks.LEVELS[kind]
        mark = self._open(kind, max(levels[0], min(level, levels[-1])))
        try:
            if label:
                self._marked(marks.LABEL, label)
                self.write(" ")
            self._content(content)
        finally:
            self._end_block(mark)

    def _end_block(self, mark: Mark) -> None:
        if self._allowance.characters > 0 and self._allowance.raw > 0:
            self._close(mark)
            self.write("\n")

    def _aside(self, aside: Aside) -> None:
        blocks = iter(aside.blocks)
        if aside.label:
            first = next(blocks, Paragraph(""))
            label = f"[{aside.label}]"
            if isinstance(first, Paragraph) and not first.label:
                blocks = chain([Paragraph(first.content, label=label)], blocks)
            else:
                blocks = chain([Paragraph("", label=label), first], blocks)
        if self._in_aside:  # marks of one tier do not nest
            self.add(blocks)
            return
        mark, self._in_aside = self._open(_ASIDES[aside.kind]), True
        try:
            self.add(blocks)
        finally:
            self._in_aside = False
            if self._allowance.characters > 0 and self._allowance.raw > 0:
                self._close(mark)

    def _table(self, table: Table) -> None:
        mark = self._open(marks.TABLE if table.header else marks.HEADLESS_TABLE, 1)
        spans: list[tuple[Mark, int]] = []  # those that reach down, each with its last row
        try:
            if not isinstance(table.rows, Batches):
                self._rows(enumerate(table.rows), mark, spans)
                return
            number = 0
            for batch in table.rows.batches:
                for start in range(0, len(batch), _ROWS_AT_ONCE):
                    rows = batch[start : start + _ROWS_AT_ONCE]
                    if spans or not self._rows_at_once(rows, mark):
                        self._rows(enumerate(rows, number), mark, spans)
                    number += len(rows)
        finally:
            if self._allowance.characters > 0 and self._allowance.raw > 0:
                self._close(mark)

    def _rows_at_once(self, rows: Sequence[Row], table: Mark) -> bool:
        """False if one of them needs a closer look."""
        if sum(map(len, chain.from_iterable(rows))) > _TEXT_AT_ONCE:
            return False
        try:
            lines = list(map("\t".join, rows))  # type: ignore[arg-type]
        except TypeError:  # one holds a Cell
            return False
        text, widths = "".join(lines), list(map(len, rows))
        if _has_breaks(text, sum(widths) - len(rows)) or not all(map(str.strip, lines)):
            return False
        if max(widths) > table[_LEVEL]:
            _widen(table, max(map(_width, rows)))
        self.write("\n".join(lines) + "\n")
        return True

    def _rows(
        self, rows: Iterable[tuple[int, Row]], table: Mark, spans: list[tuple[Mark, int]]
    ) -> None:
        for number, row in rows:
            if (line := _plain_row(row)) is None:
                _widen(table, _width(row))
                has_text = self._row(row, number, spans)
            elif has_text := bool(line) and not line.isspace():
                if len(row) > table[_LEVEL]:
                    _widen(table, _width(row))
                self.write(line + "\n")
            if not has_text:
                self.write(" ")  # so that the raw budget ends a table of nothing
            if spans:
                for span, _ in () if has_text else spans:
                    span[_LEVEL] -= marks.MAX_SPAN
                spans[:] = [(span, last) for span, last in spans if last > number]

    def _row(self, row: Row, number: int, spans: list[tuple[Mark, int]]) -> bool:
        self.flush()
        before = self.length
        if not (width := _width(row)):
            return False
        for column, cell in enumerate(row[:width]):
            self.write("\t" * bool(column))
            if isinstance(cell, str) or cell.columns <= 1 >= cell.rows:
                self._content(cell if isinstance(cell, str) else cell.content, one_line=True)
                continue
            columns, rows = (max(min(n, marks.MAX_SPAN), 1) - 1 for n in cell[1:])
            span = self._open(marks.SPAN, columns + marks.MAX_SPAN * rows)
            self._content(cell.content, one_line=True)
            self._close(span)
            if rows:
                spans.append((span, number + rows))
        self.write("\n")
        self.flush()
        return self.length > before


def _plain_row(row: Row) -> str | None:
    """The line of a row of modest strings with no breaks, which nearly all rows are."""
    if len(row) > _LONG_ROW and sum(map(len, row)) > _PIECE:
        return None
    try:
        line = "\t".join(row)  # type: ignore[arg-type]
    except TypeError:  # it holds a Cell
        return None
    return None if _has_breaks(line, max(len(row) - 1, 0)) else line


def _has_breaks(cells: str, tabs_between: int) -> bool:
    breaks = "\n" in cells or "\u2028" in cells or "\u2029" in cells
    return breaks or cells.count("\t") > tabs_between


def _widen(table: Mark, width: int) -> None:
    table[_LEVEL] = max(table[_LEVEL], min(width, marks.MAX_COLUMNS))


def _is_blank(cell: str | Cell) -> bool:
    content = cell if isinstance(cell, str) else cell.content
    parts = (content,) if isinstance(content, str) else content
    return not any((part if isinstance(part, str) else part[0]).strip() for part in parts)


def _width(row: Row) -> int:
    return next((at for at in range(len(row), 0, -1) if not _is_blank(row[at - 1])), 0)
