"""Tables that only the alignment of their cells shows."""

import re
from bisect import bisect, bisect_left
from itertools import accumulate, pairwise

from sandboxx_guest.output.blocks import Cell, Table
from sandboxx_guest.readers.pdf.structure.line import Joiner, Line, joined, median, rows_of
from sandboxx_guest.readers.pdf.structure.ruled import Record, Rule, is_figure, plainest

_MOST_COLUMNS = 60
_NUMBERING = re.compile(r"\W*(?:\d{1,3}(?:\.\d+)*|[a-zA-Z]|[IVX]+|[ivx]+)?\W*|[⁰¹²³⁴-⁹]+")
_PAGE_NUMBER = re.compile(r"[. ]*(\d{1,4}|[ivxl]+)")
_EQUATION_NUMBER = re.compile(r"\((?:\w+\.)*\d{1,2}[a-z]?\)")

Span = list[float]  # a column's left and right


def aligned_table(lines: list[Line], rules: list[Rule], joiner: Joiner) -> Table | None:
    rows = rows_of(lines)
    if any(line.table for line in lines) or max(map(len, rows)) > _MOST_COLUMNS:
        return None
    size = median(line.size for line in lines)
    if 5 * sum(not 0.75 < line.size / size < 1.3 for line in lines) > len(lines):
        return None  # a table is set in one size of type
    columns = _columns(rows)
    if not 2 <= len(columns) <= _MOST_COLUMNS:
        return None
    rights = [right for _, right in columns]
    placed: list[Record] = []
    for row in rows:
        placed.append({})
        for line in row:
            column = min(bisect(rights, line.left), len(columns) - 1)
            if column in placed[-1] and column + 1 < len(columns):
                column += line.right > columns[column + 1][0]
            placed[-1].setdefault(column, []).append(line)
    records = _records(placed, _dividers(rules, columns))
    if not _is_table(records, len(columns)):
        return None
    lefts = [left for left, _ in columns]
    table = []
    for record in records:
        cells: list[str | Cell] = [""] * len(columns)
        for column, following in pairwise([*sorted(record), len(columns)]):
            reach = bisect_left(lefts, max(line.right for line in record[column]))
            content = joiner.content([joined(part) for part in rows_of(record[column])], " ")
            cells[column] = plainest(Cell(content, max(min(reach, following) - column, 1)))
        table.append(cells)
    return Table(table)


def _columns(rows: list[list[Line]]) -> list[Span]:
    """The fullest rows set the columns. A line that reaches over several of them spans them."""
    columns: list[Span] = []
    for row in sorted(rows, key=len, reverse=True):
        for line in row:
            met = [span for span in columns if span[0] < line.right and line.left < span[1]]
            if len(met) == 1:
                met[0][:] = min(met[0][0], line.left), max(met[0][1], line.right)
            elif not met and len(row) > 1 and len(columns) <= _MOST_COLUMNS:
                columns.append([line.left, line.right])
    columns.sort()
    # A heading may be set to the left, and the figures below it to the right.
    users = [
        {
            n
            for n, row in enumerate(rows)
            for line in row
            if left <= line.left and line.right <= right
        }
        for left, right in columns
    ]
    for index in range(len(columns) - 1, 0, -1):
        before, after = users[index - 1], users[index]
        if not before & after and min(len(before), len(after)) <= 1:
            columns[index - 1][1] = columns.pop(index)[1]
            before |= users.pop(index)
    return columns


def _dividers(rules: list[Rule], columns: list[Span]) -> list[float]:
    """An underline is no wider than its text."""
    start, end = columns[-1]
    return [rule.at for rule in rules if rule.start < start - 1 and rule.end > end - 1]


def _records(rows: list[Record], dividers: list[float]) -> list[Record]:
    """Join the rows of text that are one row of the table, whose cells wrap."""
    firsts = [next(iter(row.values()))[0] for row in rows]
    steps = [(b.base - a.base) / b.size for a, b in pairwise(firsts)]
    if not steps:
        return rows
    ruled = [bisect(dividers, a.base) < bisect(dividers, b.base) for a, b in pairwise(firsts)]
    starts = sum(0 in row and not row[0][0].text[0].islower() for row in rows)
    has_row_rules = sum(ruled) >= max(2, starts / 3)
    widest = max(map(len, rows))
    full = [step for step, row in zip(steps, rows[1:], strict=True) if len(row) == widest]
    usual = max(median(full or steps), sorted(steps)[len(steps) * 3 // 4])
    drawn_together = _drawn_together(rows)
    records = [{column: list(lines) for column, lines in rows[0].items()}]
    for index, (row, step) in enumerate(zip(rows[1:], steps, strict=True)):
        last = records[-1]
        stacks_figures = any(
            column in last and is_figure(lines[0].text) and is_figure(last[column][-1].text)
            for column, lines in row.items()
        )
        if ruled[index] or stacks_figures:
            runs_on = False
        elif drawn_together:
            runs_on = drawn_together[index] and step < 2.5
        elif has_row_rules or step < 0.85:
            runs_on = step < 2.5
        else:
            is_lower = all(x[0].text[0].islower() or x[0].text[0] == "(" for x in row.values())
            is_partial = len(row) < widest and (0 not in row or is_lower)
            runs_on = step < 1.7 and (step < 0.8 * usual or is_partial)
        if not runs_on:
            records.append({})
        for column, lines in row.items():
            records[-1].setdefault(column, []).extend(lines)
    return records


def _drawn_together(rows: list[Record]) -> list[bool] | None:
    """For each row but the first, whether it was drawn with the one above.

    Most programs draw a table cell by cell, and so tell where its rows end. None if not so here.
    """
    orders = [[line.order for lines in row.values() for line in lines] for row in rows]
    last_above = list(accumulate(map(max, orders), max))
    first_below = list(accumulate(map(min, reversed(orders)), min))[::-1]
    mingled = [above > below for above, below in zip(last_above, first_below[1:], strict=False)]
    if not any(mingled) or mingled.count(False) < 2:
        return None
    last_column = {line.order: c for row in rows for c, lines in row.items() for line in lines}
    return [
        is_mingled or (min(own) == first and list(row) == [last_column[above]] != [0])
        for is_mingled, row, own, first, above in zip(
            mingled, rows[1:], orders[1:], first_below[1:], last_above, strict=False
        )
    ]


def _is_table(records: list[Record], width: int) -> bool:
    full = [record for record in records if len(record) > 1]
    if len(full) < (2 if width > 2 else 3) or 2 * len(full) < len(records):
        return False
    if sum(map(len, full)) < 0.55 * width * len(full) or 3 * sum(map(_is_level, full)) < 2 * len(
        full
    ):
        return False
    columns = [[record[c][0] for record in full if c in record] for c in range(width)]
    if 4 * sum(map(_is_aligned, columns)) < 3 * width:
        return False
    texts = [[line.text for line in column] for column in columns]
    is_numbered = all(map(_NUMBERING.fullmatch, texts[0]))
    if width == 2 and (is_numbered or 2 * sum(t.endswith(":") for t in texts[0]) > len(full)):
        return False  # a list, or labels with their values
    if all(map(_EQUATION_NUMBER.fullmatch, texts[-1])):
        return False
    if width - is_numbered == 2 and _are_page_numbers(texts[-1]):
        return False
    return any(letter.isalpha() for column in texts for text in column for letter in text)


def _is_level(record: Record) -> bool:
    """Whether most of its cells share their first baseline, their last or their middle."""
    cells = list(record.values())
    for share in (0, 1, 0.5):
        bases = sorted(cell[0].base + share * (cell[-1].base - cell[0].base) for cell in cells)
        close = sum(abs(base - bases[len(bases) // 2]) < 0.25 * cells[0][0].size for base in bases)
        if close >= max(2, 0.6 * len(cells)):
            return True
    return False


def _is_aligned(lines: list[Line]) -> bool:
    """Whether most of them share their left, their right or their middle."""
    if len(lines) < 2:
        return False
    for share in (0, 1, 0.5):
        edges = sorted(line.left + share * (line.right - line.left) for line in lines)
        middle = edges[len(edges) // 2]
        close = sum(abs(edge - middle) < 0.35 * lines[0].size for edge in edges)
        if close >= max(2, 0.6 * len(lines)):
            return True
    return False


def _are_page_numbers(texts: list[str]) -> bool:
    """As in a table of contents."""
    found = [_PAGE_NUMBER.fullmatch(text) for text in texts]
    numbers = [int(one[1]) for one in found if one and one[1].isdigit()]
    return all(found) and numbers == sorted(numbers)
