"""Tables whose cells are drawn: by rules, or by the edges of their backgrounds."""

from bisect import bisect, bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise
from typing import NamedTuple

from sandboxx_guest.output.blocks import Cell, Table
from sandboxx_guest.readers.pdf.structure.line import (
    Box,
    Joiner,
    Line,
    joined,
    rows_of,
    standing_for,
)

_NEAR = 3.0  # points, within which two rules are one, or meet
_MOST_CROSSINGS = 250_000
_MOST_PLACES = 20_000


class Rule(NamedTuple):
    at: float
    start: float
    end: float


class Rules(NamedTuple):
    across: list[Rule]
    down: list[Rule]


Place = tuple[int, int]  # row and column
Record = dict[int, list[Line]]  # a row's lines, by column


def rules_of(boxes: Iterable[Box]) -> Rules:
    """A thin box is a rule, and any other has four."""
    across, down = [], []
    for left, top, right, bottom in boxes:
        if bottom - top <= _NEAR:
            across.append(Rule((top + bottom) / 2, left, right))
        if right - left <= _NEAR:
            down.append(Rule((left + right) / 2, top, bottom))
        elif bottom - top > _NEAR:
            across += Rule(top, left, right), Rule(bottom, left, right)
            down += Rule(left, top, bottom), Rule(right, top, bottom)
    return Rules(_merged(across), _merged(down))


def _merged(rules: list[Rule]) -> list[Rule]:
    levels: list[list[Rule]] = []
    for rule in sorted(rules):
        if levels and rule.at - levels[-1][0].at <= _NEAR:
            levels[-1].append(rule)
        else:
            levels.append([rule])
    merged = []
    for level in levels:
        at = level[len(level) // 2].at
        (start, end), *others = sorted(rule[1:] for rule in level)
        for next_start, next_end in others:
            if next_start > end + _NEAR:
                merged.append(Rule(at, start, end))
                start = next_start
            end = max(end, next_end)
        merged.append(Rule(at, start, end))
    return [rule for rule in merged if rule.end - rule.start > 2 * _NEAR]


def _lattices(rules: Rules) -> Iterator[Rules]:
    """The sets of rules that touch one another."""
    across, down = rules
    if len(across) * len(down) > _MOST_CROSSINGS:
        return
    heights = [rule.at for rule in across]
    met: dict[tuple[int, int], list[tuple[int, int]]] = defaultdict(list)
    for column, (x, top, bottom) in enumerate(down):
        for row in range(bisect_left(heights, top - _NEAR), bisect(heights, bottom + _NEAR)):
            if across[row].start - _NEAR <= x <= across[row].end + _NEAR:
                met[0, row].append((1, column))
                met[1, column].append((0, row))
    while met:
        lattice, waiting = Rules([], []), [next(iter(met))]
        while waiting:
            kind, index = waiting.pop()
            if others := met.pop((kind, index), None):
                lattice[kind].append(rules[kind][index])
                waiting += others
        if len(lattice.across) > 1:
            yield lattice


class _Grid:
    def __init__(self, lattice: Rules) -> None:
        across, down = lattice
        self.xs = _positions(down, across)
        self.ys = _positions(across, down)
        self._across, self._down = _by_position(across), _by_position(down)

    @property
    def box(self) -> Box:
        return self.xs[0], self.ys[0], self.xs[-1], self.ys[-1]

    def take_in_headings(self, lines: list[Line]) -> None:
        """A table with no frame around it may have its headings above its first rule."""
        left, top, right, _ = self.box
        above = [
            x
            for x in lines
            if top - 2 * x.size < x.base < top and left < x.right and x.left < right
        ]
        if left in self._down or not above:
            return
        row = rows_of(above)[-1]
        if len({self.place(line)[1] for line in row}) == len(row) >= max(len(self.xs) - 2, 2):
            self.ys.insert(0, min(line.top for line in row))

    def keeps_apart(self, lines: list[Line]) -> bool:
        """Whether they stand side by side in columns of their own, though no rule parts them."""
        columns = {line: self.place(line)[1] for line in lines}
        fit = all(line.right < self.xs[column + 1] + 1 for line, column in columns.items())
        return fit and any(
            columns[a] != columns[b] and b.left - a.right > a.size
            for row in rows_of(lines)
            for a, b in pairwise(row)
        )

    def cells(self) -> dict[Place, tuple[int, int]]:
        """The rows and columns that each cell covers, by its first place."""
        xs, ys = self.xs, self.ys
        cells, taken = {}, set()
        for row in range(len(ys) - 1):
            for column in range(len(xs) - 1):
                if (row, column) in taken:
                    continue
                right, below = column + 1, row + 1
                while right < len(xs) - 1 and not (
                    (row, right) in taken or _has(self._down[xs[right]], ys[row], ys[row + 1])
                ):
                    right += 1
                while below < len(ys) - 1 and not any(
                    _has(self._across[ys[below]], xs[c], xs[c + 1]) for c in range(column, right)
                ):
                    below += 1
                cells[row, column] = below - row, right - column
                taken |= {(r, c) for r in range(row, below) for c in range(column, right)}
        return cells

    def place(self, line: Line) -> Place:
        x = line.left + min(line.size, (line.right - line.left) / 2)
        column = min(max(bisect(self.xs, x), 1), len(self.xs) - 1)
        return bisect(self.ys, (line.top + line.bottom) / 2) - 1, column - 1


def _positions(rules: list[Rule], crossing: list[Rule]) -> list[float]:
    """A table may be open at its sides. The crossing rules' ends then bound it."""
    found = sorted({rule.at for rule in rules})
    first, last = min(rule.start for rule in crossing), max(rule.end for rule in crossing)
    return (
        [first] * (first < found[0] - 3 * _NEAR) + found + [last] * (last > found[-1] + 3 * _NEAR)
    )


def _by_position(rules: list[Rule]) -> dict[float, list[Rule]]:
    found = defaultdict(list)
    for rule in rules:
        found[rule.at].append(rule)
    return found


def _has(rules: list[Rule], start: float, end: float) -> bool:
    middle = (start + end) / 2
    return any(rule.start <= middle <= rule.end for rule in rules)


def with_ruled_tables(
    lines: list[Line], rules: Rules, joiner: Joiner, *, may_be_striped: bool = False
) -> list[Line]:
    """The lines, with one that stands for each table in place of those in it."""
    grids = [_Grid(lattice) for lattice in _lattices(rules)]
    for grid in sorted(grids, key=lambda grid: grid.xs[-1] - grid.xs[0]):  # inner ones first
        if min(len(grid.xs), len(grid.ys)) < 3 or len(grid.xs) * len(grid.ys) > _MOST_PLACES:
            continue
        grid.take_in_headings(lines)
        left, top, right, bottom = grid.box
        inside = [
            line
            for line in lines
            if top < (line.top + line.bottom) / 2 < bottom
            and left < (line.left + line.right) / 2 < right
        ]
        if any(line.table for line in inside):  # it frames the page
            continue
        if may_be_striped and any(adjoining_rows(lines, grid.box)):
            continue  # its first or last row has no background
        if len(inside) > 1 and (table := _table(grid, inside, joiner)):
            taken = set(inside)
            lines = [line for line in lines if line not in taken]
            lines.append(standing_for(table, inside, grid.box))
    return lines


def adjoining_rows(lines: list[Line], box: Box) -> tuple[list[Line], list[Line]]:
    """The lines of the rows of several cells that go on above a box, and below it."""
    left, top, right, bottom = box
    rows = rows_of(line for line in lines if line.left < right and left < line.right)
    above: list[Line] = []
    below: list[Line] = []
    for found, edge, outwards in (
        (above, top, [row for row in reversed(rows) if row[0].base < top]),
        (below, bottom, [row for row in rows if row[0].top > bottom - 1]),
    ):
        for row in outwards:
            is_near = abs(row[0].base - edge) < 2.2 * row[0].size
            is_spaced = any(b.left - a.right > a.size for a, b in pairwise(row))
            is_terse = sum(line.right - line.left for line in row) < 0.8 * (right - left)
            if not (
                is_near
                and is_spaced
                and is_terse
                and left - 4 < row[0].left < row[-1].right < right + 4
            ):
                break
            found += row
            edge = row[0].base
    return above, below


def _table(grid: _Grid, lines: list[Line], joiner: Joiner) -> Table | None:
    cells = grid.cells()
    owner = {
        (row + r, column + c): (row, column)
        for (row, column), (rows, columns) in cells.items()
        for r in range(rows)
        for c in range(columns)
    }
    held: dict[Place, list[Line]] = defaultdict(list)
    crossing = 0
    for line in lines:
        place = owner[grid.place(line)]
        held[place].append(line)
        crossing += line.right > grid.xs[place[1] + cells[place][1]] + line.size
    for (row, first), (height, width) in list(cells.items()):
        if width > 1 and (row, first) in held and grid.keeps_apart(held[row, first]):
            cells |= {(row, first + step): (height, 1) for step in range(width)}
            for line in held.pop((row, first)):
                held[row, grid.place(line)[1]].append(line)
    if 2 * len({row for (row, _), cell in held.items() if _has_columns(cell)}) > len(
        {row for row, _ in held}
    ):
        return None  # its rules show only some of its columns
    # Padding and double rules make rows and columns in which no text starts.
    rows, columns = (sorted({place[axis] for place in held}) for axis in (0, 1))
    if (
        min(len(rows), len(columns)) < 2
        or 5 * crossing > len(lines)
        or _is_chart(grid, cells, held)
    ):
        return None
    table: list[list[str | Cell]] = []
    for row in rows:
        here = {column: rows_of(held[row, column]) for column in columns if (row, column) in held}
        if all(cells[row, column][0] == 1 for column in here) and (
            records := _records(here, is_body=row != rows[0] and len(rows) <= 3)
        ):
            for record in records:
                table.append(
                    [Cell(joiner.content(record[c], " ")) if c in record else "" for c in columns]
                )
            continue
        table.append([""] * len(columns))
        for column, parts in here.items():
            height, width = cells[row, column]
            first = bisect_left(columns, column)
            table[-1][first] = Cell(
                joiner.content([joined(part) for part in parts], " "),
                bisect_left(columns, column + width) - first,
                bisect_left(rows, row + height) - bisect_left(rows, row),
            )
    return Table([[plainest(cell) for cell in row] for row in table])


def _has_columns(cell: list[Line]) -> bool:
    return any(
        b.left - a.right > 1.5 * a.size
        and len(a.text) > 1
        and is_figure(a.text)
        and is_figure(b.text)
        for row in rows_of(cell)
        for a, b in pairwise(row)
    )


def plainest(cell: str | Cell) -> str | Cell:
    is_plain = isinstance(cell, Cell) and cell.columns == cell.rows == 1
    return cell[0] if is_plain and isinstance(cell[0], str) else cell


def _is_chart(
    grid: _Grid, cells: dict[Place, tuple[int, int]], held: dict[Place, list[Line]]
) -> bool:
    """Bars and grid lines make cells too, but mostly empty ones, and with no row of headings."""
    xs, ys = grid.xs, grid.ys
    size = min(lines[0].size for lines in held.values())
    roomy = [
        (row, column)
        for (row, column), (rows, columns) in cells.items()
        if ys[row + rows] - ys[row] > size and xs[column + columns] - xs[column] > size
    ]
    if 2 * len(held) > len(roomy):
        return len(held) < 3 or len(held) < 0.4 * len({r for r, _ in held}) * len(
            {c for _, c in held}
        )
    by_row: dict[int, list[bool]] = defaultdict(list)
    for place in roomy:
        by_row[place[0]].append(place in held)
    widest = max(map(len, by_row.values()))
    is_regular = 4 * sum(len(row) == widest for row in by_row.values()) >= 3 * len(by_row)
    heads = [by_row[row] for row in sorted(by_row)[:2]]
    return not (is_regular and any(sum(row) >= max(widest - 1, 2) for row in heads))


def _records(cells: dict[int, list[list[Line]]], *, is_body: bool) -> list[Record] | None:
    """The rows of a table's body that has rules between its columns only.

    Figures, one below the other, are no wrapped text. Nor are lines that each start afresh.
    """
    stacks = {column: [joined(part) for part in parts] for column, parts in cells.items()}
    deep = [lines for lines in stacks.values() if len(lines) > 1]
    starts = [lines for lines in deep if all(is_figure(line.text) for line in lines)]
    if is_body and not starts and len({len(lines) for lines in stacks.values()}) == 1:
        starts = [lines for lines in deep[:1] if not any(x.text[0].islower() for x in lines)]
    rows = rows_of(chain(*starts))
    if len(rows) < 3 - is_body * (len(starts) > 1) or sum(2 * len(x) > len(rows) for x in deep) < 2:
        return None
    tops = [row[0].base - 0.5 * row[0].size for row in rows[1:]]
    records: list[Record] = [{} for _ in rows]
    for column, lines in stacks.items():
        for line in lines:
            records[bisect(tops, line.base)].setdefault(column, []).append(line)
    return records


def is_figure(text: str) -> bool:
    """An amount, a date or the like."""
    return len(text) < 30 and sum(map(str.isdigit, text)) > sum(map(str.isalpha, text)) / 2
