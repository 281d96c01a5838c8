"""Recognised lines as blocks. Tesseract finds columns and paragraphs, but takes tables apart."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise
from statistics import median

from sandboxx_guest.output.blocks import Block, Paragraph, Table
from sandboxx_guest.readers.pictures.recognition import Line

_CELL_GAP = 2  # in heights of a word
_PROSE_LETTERS = 24  # of a usual line in a column of running text
_HEADING_SIZE = 1.45
_IDEOGRAPH = "[\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]"
_BETWEEN_IDEOGRAPHS = re.compile(f"(?<={_IDEOGRAPH}) (?={_IDEOGRAPH})")
_BROKEN_WORD = re.compile(r"(?<=[^\W\d_]{2})-\n([^\W\d_]\S*) ?")


@dataclass
class Piece:
    """A line, or the part of one between two wide gaps."""

    left: int
    right: int
    middle: float  # its height on the page, as if that lay straight
    size: float
    block: int
    paragraph: int
    text: str


Row = list[Piece]


def rows_of(lines: list[Line]) -> list[Row]:
    slopes = [
        (line[-1].bottom - line[0].bottom) / (line[-1].left - line[0].left)
        for line in lines
        if len(line) > 3 and line[-1].left > line[0].left
    ]
    slope = median(slopes) if slopes else 0
    return _rejoined([list(_pieces(line, slope)) for line in lines])


def _pieces(line: Line, slope: float) -> Iterator[Piece]:
    size = max(word.bottom - word.top for word in line)
    gaps = [max(b.left - a.right, a.left - b.right) for a, b in pairwise(line)]
    edges = [at for at, gap in enumerate(gaps, 1) if gap > _CELL_GAP * size]
    for start, end in pairwise([0, *edges, len(line)]):
        words = line[start:end]
        yield Piece(
            min(word.left for word in words),
            max(word.right for word in words),
            median((w.top + w.bottom) / 2 - slope * w.left for w in words),
            median(word.bottom - word.top for word in words),
            *words[0][:2],
            _BETWEEN_IDEOGRAPHS.sub("", " ".join(word.text for word in words)),
        )


def _rejoined(rows: list[Row]) -> list[Row]:
    """Short lines side by side are one row, if their blocks have several or one is a figure."""
    prose = {
        block
        for block, own in groupby(rows, lambda row: row[0].block)
        if len(lengths := [max(len(piece.text) for piece in row) for row in own]) > 1
        and median(lengths) >= _PROSE_LETTERS
    }
    level: list[tuple[int, int]] = []
    by_height = sorted(range(len(rows)), key=lambda at: rows[at][0].middle)
    for place, one in enumerate(by_height):
        for other in by_height[place + 1 : place + 30]:
            a, b = rows[one][0], rows[other][0]
            if b.middle - a.middle > max(a.size, b.size) / 2:
                break
            if a.block != b.block:
                level.append((min(one, other), max(one, other)))
    pairs = Counter((rows[a][0].block, rows[b][0].block) for a, b in level)
    home = list(range(len(rows)))
    for first, second in sorted(level):
        blocks = rows[first][0].block, rows[second][0].block
        figures = [_is_figure(rows[at]) for at in (first, second)]
        if (figures[1] and blocks[1] not in prose) or (pairs[blocks] > 1 and not prose & {*blocks}):
            home[second] = min(home[second], home[first])
    members = Counter(home)
    for pair in level:  # a lone line beside a row is one more of its cells
        for lone, other in (pair, pair[::-1]):
            is_lone = members[home[lone]] == 1 and rows[lone][0].block not in prose
            if is_lone and (members[home[other]] > 1 or len(rows[other]) > 1):
                home[lone] = home[other]
    joined: dict[int, Row] = {}
    for at, row in enumerate(rows):
        joined.setdefault(home[at], []).extend(row)
    return [sorted(row, key=lambda piece: piece.left) for row in joined.values()]


def _is_figure(row: Row) -> bool:
    text = "".join(piece.text for piece in row)
    return 2 * sum(map(str.isdigit, text)) >= len(text)


def blocks_of(rows: list[Row]) -> Iterator[Block]:
    usual = median(piece.size for row in rows for piece in row for _ in piece.text) if rows else 0
    for paragraph, group in groupby(rows, lambda r: (r[0].block, r[0].paragraph) * (len(r) == 1)):
        own = list(group)
        if not paragraph and len(own) > 1:
            yield _table(own)
        else:
            text = "\n".join("\t".join(piece.text for piece in row) for row in own)
            text = _BROKEN_WORD.sub(_mended, text)
            is_large = len(own) <= 2 and min(row[0].size for row in own) > _HEADING_SIZE * usual
            yield Paragraph(text, "heading", 1) if is_large else Paragraph(text, "wrapped")
        yield Paragraph("")


def _mended(broken: re.Match[str]) -> str:
    return broken[1] + "\n" * broken[0].endswith(" ") if broken[1][0].islower() else broken[0]


def _table(rows: list[Row]) -> Table:
    """The fullest row gives the columns. A cell of a shorter one goes to the nearest."""
    columns = max(rows, key=len)
    grid = []
    for row in rows:
        cells, free = [""] * len(columns), 0
        for at, piece in enumerate(row):
            places = range(free, len(columns) - (len(row) - at) + 1)
            place = min(places, key=lambda n: _distance(piece, columns[n]))
            cells[place], free = piece.text, place + 1
        grid.append(cells)
    return Table(grid)


def _distance(a: Piece, b: Piece) -> int:
    return min(abs(a.left - b.left), abs(a.right - b.right))
