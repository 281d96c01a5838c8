"""Word's rows, whose cells hold blocks and are merged in three ways, as tables on a grid."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal, NamedTuple

from sandboxx_guest.output.blocks import Aside, Block, Cell, Content, Paragraph, Table, flattened

MAX_COLUMNS = 63  # Word's own limit
_MAX_NESTING = 32
_MAX_CELLS = 200_000  # it bounds memory; further rows go on in another table

Merge = Literal["", "above", "left"]


class StoredCell(NamedTuple):
    blocks: list[Block]
    columns: int = 1
    merge: Merge = ""


@dataclass
class Layout:
    """A row's settings. doc and RTF have no grid, only the edges of each row's cells."""

    header: bool | None = None  # None if the file does not say
    edges: list[int] = field(default_factory=list)  # the first cell's left, then each one's right
    merges: list[Merge] = field(default_factory=list)


def _has_rows(block: Block) -> bool:
    if isinstance(block, Aside):
        return any(map(_has_rows, block.blocks))
    return isinstance(block, Table) and len(list(block.rows)) > 1


def _content(blocks: list[Block]) -> Content:
    if len(blocks) == 1 and isinstance(only := blocks[0], Paragraph) and not only.label:
        return only.content
    parts = flattened(blocks)
    texts = [part for part in parts if isinstance(part, str)]
    return "".join(texts).strip() if len(texts) == len(parts) else parts


def _is_empty(cell: StoredCell) -> bool:
    return all(isinstance(b, Paragraph) and not (b.content or b.label) for b in cell.blocks)


def _nearest(grid: Sequence[int], edge: int) -> int:
    at = min(bisect_left(grid, edge), len(grid) - 1)
    return at - 1 if at and edge - grid[at - 1] < grid[at] - edge else at


def _on_grid(cells: list[StoredCell], edges: list[int], grid: list[int]) -> list[StoredCell]:
    """A row with fewer cells than the fullest one spans the columns that its edges enclose."""
    if not len(cells) + 1 == len(edges) < len(grid):
        return cells
    places = [_nearest(grid, edge) for edge in edges]
    widths = [right - left for left, right in pairwise(places)]
    if min(widths, default=0) < 1:
        return cells
    spanned = [cell._replace(columns=width) for cell, width in zip(cells, widths, strict=True)]
    return [StoredCell([])] * places[0] + spanned


class _Grid:
    def __init__(self) -> None:
        self.rows: list[list[str | Cell]] = []
        self._origins: dict[int, list[str | Cell]] = {}  # by column, the row that a merge extends

    def add(self, cells: list[StoredCell]) -> None:
        row: list[str | Cell] = []
        origins, left = {}, 0
        for cell in cells:
            column = len(row)
            merge = cell.merge if cell.merge and _is_empty(cell) else ""
            if merge == "above" and column in self._origins:
                origins[column] = self._origins[column]
                self._extend(origins[column], column, rows=1)
                row.append("")
            elif merge == "left" and row:
                if origins.get(left) is row:
                    self._extend(row, left, columns=cell.columns)
                row.append("")
            else:
                content = _content(cell.blocks)
                is_plain = isinstance(content, str) and cell.columns == 1
                row.append(str(content) if is_plain else Cell(content, cell.columns))
                origins[column], left = row, column
            if cell.columns > 1:
                row += [""] * (cell.columns - 1)
        self._origins = origins
        self.rows.append(row)

    @staticmethod
    def _extend(row: list[str | Cell], column: int, columns: int = 0, rows: int = 0) -> None:
        cell = Cell(found) if isinstance(found := row[column], str) else found
        row[column] = Cell(cell.content, cell.columns + columns, cell.rows + rows)


class TableBuilder:
    """A cell is one line, so a table in a cell follows the row that holds it, with its own rows."""

    def __init__(self) -> None:
        self._rows: list[tuple[list[StoredCell], list[int]]] = []
        self._cells = 0
        self._header: bool | None = None

    def add_row(self, cells: list[StoredCell], layout: Layout) -> list[Block]:
        """Returns the blocks that are finished."""
        if self._header is None:
            self._header = layout.header is not False
        self._rows.append((cells, layout.edges))
        self._cells += len(cells) + 1
        return self.finish() if self._cells > _MAX_CELLS else []

    def finish(self) -> list[Block]:
        blocks = list(self._blocks()) if self._rows else []
        self._rows, self._cells = [], 0
        return blocks

    def _blocks(self) -> Iterator[Block]:
        if len(self._rows) == 1 and len(cells := self._rows[0][0]) == 1:  # a frame around text
            yield from cells[0].blocks
            return
        columns = sorted(max((edges for _, edges in self._rows), key=len)[: MAX_COLUMNS + 1])
        grid = _Grid()
        for cells, edges in self._rows:
            following = self._take_nested(cells)
            grid.add(_on_grid(cells, edges, columns))
            if following:
                yield self._table(grid)
                yield from following
                grid = _Grid()
        if grid.rows:
            yield self._table(grid)

    def _table(self, grid: _Grid) -> Table:
        header, self._header = bool(self._header) and len(grid.rows) > 1, False
        return Table(grid.rows, header)

    @staticmethod
    def _take_nested(cells: list[StoredCell]) -> list[Block]:
        """Remove all from each cell's first table on, or all of a cell that is alone in its row."""
        following: list[Block] = []
        for cell in cells:
            for at, block in enumerate(cell.blocks):
                if not isinstance(block, Paragraph) and _has_rows(block):
                    start = at if len(cells) > 1 else 0
                    # A cell has to end in a paragraph, even after a table.
                    following += cell.blocks[
                        start : -1 if cell.blocks[-1] == Paragraph("") else None
                    ]
                    del cell.blocks[start:]
                    break
        return following


@dataclass
class _OpenTable:
    builder: TableBuilder = field(default_factory=TableBuilder)
    cells: list[list[Block]] = field(default_factory=list)
    blocks: list[Block] = field(default_factory=list)  # of the open cell


class Nesting:
    """Builds tables from paragraphs that say how deep in tables they are, as in doc and RTF."""

    def __init__(self) -> None:
        self.blocks: list[Block] = []  # finished, for the reader to take
        self._open: list[_OpenTable] = []

    def add(self, blocks: list[Block], depth: int = 0) -> None:
        if depth != len(self._open):
            self._reach(depth)
        (self._open[-1].blocks if self._open else self.blocks).extend(blocks)

    def end_cell(self, depth: int) -> None:
        if depth != len(self._open) or not depth:
            self._reach(max(depth, 1))
        table = self._open[-1]
        table.cells.append(table.blocks)
        table.blocks = []

    def end_row(self, depth: int, layout: Layout) -> None:
        self._reach(max(depth, 1))
        table = self._open[-1]
        around = self._open[-2].blocks if len(self._open) > 1 else self.blocks
        if table.cells:
            merges = dict(enumerate(layout.merges[: len(table.cells)]))
            cells = [StoredCell(c, 1, merges.get(at, "")) for at, c in enumerate(table.cells)]
            around += table.builder.add_row(cells, layout)
        if not _is_empty(StoredCell(table.blocks)):  # marked as in a table, but in no cell
            around += (*table.builder.finish(), *table.blocks)
        table.cells, table.blocks = [], []

    def _reach(self, depth: int) -> None:
        depth = max(min(depth, _MAX_NESTING), 0)
        while len(self._open) > depth:
            self.end_row(len(self._open), Layout())
            finished = self._open.pop().builder.finish()
            (self._open[-1].blocks if self._open else self.blocks).extend(finished)
        while len(self._open) < depth:
            self._open.append(_OpenTable())
