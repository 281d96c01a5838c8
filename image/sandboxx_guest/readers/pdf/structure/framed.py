"""Tables that are set between level rules, with none between their columns."""

from bisect import bisect
from collections import defaultdict
from functools import partial
from itertools import chain, groupby, pairwise

from sandboxx_guest.readers.pdf.structure.aligned import aligned_table
from sandboxx_guest.readers.pdf.structure.line import Joiner, Line, bounds, rows_of, standing_for
from sandboxx_guest.readers.pdf.structure.paragraphs import CAPTION, is_prose
from sandboxx_guest.readers.pdf.structure.ruled import Rule, adjoining_rows

_SHORTEST = 80  # points
_MOST_WIDTHS = 30


def with_framed_tables(lines: list[Line], rules: list[Rule], joiner: Joiner) -> list[Line]:
    """The lines, with one that stands for each table in place of those in it."""
    alike: dict[tuple[int, int], list[Rule]] = defaultdict(list)
    for rule in rules:
        if rule.end - rule.start > _SHORTEST:
            alike[round(rule.start / 4), round(rule.end / 4)].append(rule)
    taken: set[Line] = set()
    for frame in [frame for frame in alike.values() if len(frame) > 1][:_MOST_WIDTHS]:
        heights, (_, left, right) = [rule.at for rule in frame], frame[0]
        slabs: list[list[Line]] = [[] for _ in range(len(frame) + 1)]
        for line in lines:
            if line.left < right and left < line.right:
                slabs[bisect(heights, (line.top + line.bottom) / 2)].append(line)
        for is_tabular, group in groupby(slabs[1:-1], partial(_is_tabular, left, right)):
            filled = [[line for line in slab if line not in taken] for slab in group]
            while filled and len(rows_of(filled[-1])) == len(filled[-1]):
                filled.pop()  # it lies between this table and the next rule
            inside = list(chain(*filled))
            if not (is_tabular and inside):
                continue
            # Its first and last rows may have a rule on one side only.
            _, top, _, bottom = bounds(inside)
            first, last = (
                bisect(heights, top + 1) - 1,
                min(bisect(heights, bottom - 1), len(heights) - 1),
            )
            inside += chain(
                *adjoining_rows(lines, (left, heights[max(first, 0)], right, heights[last]))
            )
            if table := aligned_table(list(dict.fromkeys(inside)), rules, joiner):
                taken.update(inside)
                lines = [line for line in lines if line not in taken]
                lines.append(standing_for(table, inside, bounds(inside)))
    return lines


def _is_tabular(left: float, right: float, slab: list[Line]) -> bool:
    """Rules of one width also stand around a page's text, and around two tables and all between."""
    if any(
        line.table or line.left < left - 4 or line.right > right + 4 or CAPTION.match(line.text)
        for line in slab
    ):
        return False
    rows = rows_of(slab)
    alone = [row[0] for row in rows if len(row) == 1]
    tenth = (right - left) / 10
    if len(rows) > 1 and any(
        x.left < left + tenth / 2 and x.right > right - 2 * tenth for x in alone
    ):
        return False
    for above, below in pairwise(rows):
        is_spaced = below[0].base - above[0].base > 2.2 * min(above[0].size, below[0].size)
        if is_spaced and any(
            len(row) == 1 and row[0].left < left + tenth for row in (above, below)
        ):
            return False
    if len(rows) > 8 and is_prose([row[0] for row in rows]):
        return False
    return len(alone) < len(rows) or len(rows) < 3
