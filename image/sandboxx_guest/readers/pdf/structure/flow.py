"""Reading order: cut a page along its white space into runs of rows that read from the top down.

A strip of white that runs down between text parts either two columns or the cells of a table.
"""

from collections.abc import Iterator
from functools import partial
from itertools import chain, groupby, pairwise
from operator import attrgetter
from typing import NamedTuple

from sandboxx_guest.readers.pdf.structure.aligned import aligned_table
from sandboxx_guest.readers.pdf.structure.line import (
    Joiner,
    Line,
    bounds,
    by_left,
    by_order,
    joined,
    median,
    rows_of,
    standing_for,
)
from sandboxx_guest.readers.pdf.structure.paragraphs import is_prose
from sandboxx_guest.readers.pdf.structure.ruled import Rule, is_figure

_NARROWEST_GUTTER = 0.33
_DEEPEST = 12
_MOST_WORK = (
    400_000  # lines and gaps looked at. Counted, not timed, so that a page always reads alike
)

Band = list[Line]  # lines that no level strip of white parts


class _Gutter(NamedTuple):
    x: float
    width: float
    start: int  # the bands that it runs through
    end: int


class Flow:
    def __init__(self, size: float, rules: list[Rule], joiner: Joiner) -> None:
        self._size = size
        self._rules = rules
        self._joiner = joiner
        self._work = _MOST_WORK

    def runs(self, bands: list[Band], depth: int = 0) -> Iterator[list[Line]]:
        """Each run's lines are whole rows, or stand for tables."""
        found: list[tuple[int, int, Iterator[list[Line]]]] = []
        free = [True] * len(bands)
        is_plain = depth > _DEEPEST or _is_one_column(bands)
        for gutter in () if is_plain else self._columns_first(self._gutters(bands), bands):
            waiting = [(gutter.start, gutter.end)]
            while waiting and self._work > 0:
                for start, end in _free_stretches(free, *waiting.pop()):
                    if part := self._part(bands, start, end, gutter.x, depth):
                        first, last, runs = part
                        waiting += (start, first), (last, end)
                        if runs:
                            free[first:last] = [False] * (last - first)
                            found.append((first, last, runs))
        done = 0
        for start, end, runs in [
            *sorted(found, key=lambda part: part[0]),
            (len(bands), 0, iter(())),
        ]:
            if done < start:
                yield _rows(bands[done:start])
            yield from runs
            done = end

    def _gutters(self, bands: list[Band]) -> list[_Gutter]:
        """Those with the most text beside them come first."""
        least = _NARROWEST_GUTTER * self._size
        left, _, right, _ = bounds(list(chain(*bands)))
        found = []
        open_: dict[tuple[float, float], int] = {}
        for index, band in enumerate([*bands, None]):
            gaps = _gaps(band, left, right, least) if band else []
            self._work -= len(open_) * len(gaps)
            if self._work < 0:
                return []
            still_open: dict[tuple[float, float], int] = {}
            for (x0, x1), start in open_.items():
                shared = [(max(x0, a), min(x1, b)) for a, b in gaps if a < x1 and x0 < b]
                shared = [gap for gap in shared if gap[1] - gap[0] >= least]
                for gap in shared:
                    still_open[gap] = min(start, still_open.get(gap, start))
                if not shared and left < x0 and x1 < right:
                    found.append(_Gutter((x0 + x1) / 2, x1 - x0, start, index))
            open_ = dict.fromkeys(gaps, index) | still_open

        def beside(gutter: _Gutter) -> tuple[float, float]:
            before = after = 0.0
            for band in bands[gutter.start : gutter.end]:
                self._work -= len(band)
                for line in band if self._work > 0 else ():
                    if line.left < gutter.x:
                        before += line.bottom - line.top
                    else:
                        after += line.bottom - line.top
            return min(before, after), gutter.width

        weights = {gutter: beside(gutter) for gutter in found}
        return sorted((g for g in found if weights[g][0]), key=weights.__getitem__, reverse=True)

    def _columns_first(self, gutters: list[_Gutter], bands: list[Band]) -> list[_Gutter]:
        """A table may stand beside other text, and its gutters then run as far as theirs."""

        def parts_columns(gutter: _Gutter) -> bool:
            self._work -= 10 * sum(map(len, bands[gutter.start : gutter.end]))
            if self._work < 0:
                return False
            left, right = _sides(bands[gutter.start : gutter.end], gutter.x)
            return _stand_side_by_side(left, right) and _are_columns(left, right, 1)

        ordered: list[_Gutter] = []
        while gutters and self._work > 0:
            self._work -= len(gutters)
            _, _, start, end = gutters[0]
            alike = [other for other in gutters if other.start <= start and end <= other.end]
            ordered += sorted(alike, key=parts_columns, reverse=True) if len(alike) > 1 else alike
            gutters = [gutter for gutter in gutters if gutter not in alike]
        return ordered

    def _part(
        self, bands: list[Band], start: int, end: int, x: float, depth: int
    ) -> tuple[int, int, Iterator[list[Line]] | None] | None:
        """The bands that a gutter at `x` makes columns or a table of, and their runs if it does."""
        self._work -= 10 * sum(map(len, bands[start:end]))
        left, right = _sides(bands[start:end], x)
        if not (left and right):
            return None
        shared = [i for i in range(start, end) if all(_sides(bands[i : i + 1], x))]
        crossings = _crossings(left, right)
        if not shared and not _stand_side_by_side(left, right):
            return None  # they take turns, as indented lines do
        columns = start, end, self._columns(bands[start:end], x, depth + 1)
        if not shared or _are_columns(left, right, crossings):
            return columns
        first, last = _table_bands(bands, shared, start, end, x)
        lines = list(chain(*bands[first:last]))
        self._work -= 10 * len(lines)
        if table := aligned_table(lines, self._rules, self._joiner):
            return first, last, iter([[standing_for(table, lines, bounds(lines))]])
        if crossings < 4 and min(len(left), len(right)) > 1 and not _share_baselines(left, right):
            return columns
        gaps = {index: _gap_above(bands, index) for index in range(first + 1, last)}
        if (
            len(gaps) > 2
            and gaps[cut := max(gaps, key=gaps.__getitem__)] > median(gaps.values()) + 0.5
        ):
            return cut, cut, None  # it may be two tables, or a table and something else
        return first, last, None

    def _columns(self, bands: list[Band], x: float, depth: int) -> Iterator[list[Line]]:
        for tier in _tiers(bands, self._size):
            for side in _sides(tier, x):
                if side:
                    yield from self.runs(bands_of(side), depth)


def bands_of(lines: list[Line]) -> list[Band]:
    bands: list[Band] = []
    bottom = float("-inf")
    for line in sorted(lines, key=attrgetter("top")):
        if line.top >= bottom or not bands:
            bands.append([line])
        else:
            bands[-1].append(line)
        if line.bottom > bottom:
            bottom = line.bottom
    return bands


def _is_one_column(bands: list[Band]) -> bool:
    """Most pages are, and are spared the search."""
    return all(len(band) == 1 for band in bands) and all(
        a.order < b.order for (a,), (b,) in pairwise(bands)
    )


def _rows(bands: list[Band]) -> list[Line]:
    rows: list[Line] = []
    for band in bands:
        rows += band if len(band) == 1 else map(joined, rows_of(band))
    return rows


def _gaps(band: Band, left: float, right: float, least: float) -> list[tuple[float, float]]:
    gaps = []
    for line in sorted(band, key=by_left):
        if line.left - left >= least:
            gaps.append((left, line.left))
        left = max(left, line.right)
    return [*gaps, (left, right)] if right - left >= least else gaps


def _sides(bands: list[Band], x: float) -> tuple[list[Line], list[Line]]:
    lines = list(chain(*bands))
    return [line for line in lines if line.left < x], [line for line in lines if line.left >= x]


def _tiers(bands: list[Band], size: float) -> Iterator[list[Band]]:
    """Columns start afresh below a strip of white, if all that is above it was drawn first."""
    first_below = [min(map(by_order, band)) for band in bands]
    for index in range(len(bands) - 2, -1, -1):
        first_below[index] = min(first_below[index : index + 2])
    start, last_above = 0, -1
    for index, (above, below) in enumerate(pairwise(bands), 1):
        last_above = max(last_above, *map(by_order, above))
        gap = below[0].top - max(line.bottom for line in above)
        if gap > 1.2 * size and last_above < first_below[index]:
            yield bands[start:index]
            start = index
    yield bands[start:]


def _free_stretches(free: list[bool], start: int, end: int) -> list[tuple[int, int]]:
    groups = (
        list(group) for is_free, group in groupby(range(start, end), free.__getitem__) if is_free
    )
    return [(group[0], group[-1] + 1) for group in groups]


def _crossings(left: list[Line], right: list[Line]) -> int:
    """How often the drawing goes from left to right."""
    on_left = set(left)
    sides = [line in on_left for line in sorted(left + right, key=by_order)]
    return sum(a and not b for a, b in pairwise(sides))


def _stand_side_by_side(left: list[Line], right: list[Line]) -> bool:
    (_, top, _, bottom), (_, other_top, _, other_bottom) = bounds(left), bounds(right)
    is_apart = max(map(by_order, left)) < min(map(by_order, right)) or max(
        map(by_order, right)
    ) < min(map(by_order, left))
    return is_apart and top < other_bottom and other_top < bottom


def _are_columns(left: list[Line], right: list[Line], crossings: int) -> bool:
    """Columns are drawn one after the other, and a table row by row. Their text can overrule."""
    if any(line.table for line in chain(left, right)):
        return True
    rows = rows_of(left + right)
    on_left = set(left)
    pairs = [(a, b) for row in rows for a, b in pairwise(row) if a in on_left and b not in on_left]
    before, after = [row[-1] for row in rows_of(left)], [row[0] for row in rows_of(right)]
    if len(rows) == 1:
        return False
    fewer = min(len(before), len(after))
    if is_prose(before) and is_prose(after):
        return crossings < 3 or crossings > 0.7 * fewer or crossings < 0.1 * fewer
    is_level = sum(abs(a.base - b.base) < 0.25 * a.size for a, b in pairs) >= 0.7 * fewer
    if crossings >= max(2, 0.15 * fewer) or fewer == 1:
        return not is_level and len(pairs) < 0.5 * fewer and crossings < min(4, 0.5 * fewer + 1)
    are_values = sum(a.text.endswith(":") or is_figure(b.text) for a, b in pairs)
    is_grid = median(map(len, rows)) >= 3 and not (is_prose(before) or is_prose(after))
    has_own_rows = any(
        b.order == a.order + 1 and (a in on_left) == (b in on_left)
        for row in rows
        for a, b in pairwise(row)
    )
    return not (is_level and (2 * are_values > len(pairs) or (is_grid and not has_own_rows)))


def _share_baselines(left: list[Line], right: list[Line]) -> bool:
    ones, others = ({round(line.base) for line in side} for side in (left, right))
    shared = sum(bool(others & {base - 1, base, base + 1}) for base in ones)
    return 2 * shared >= min(len(ones), len(others))


def _gap_above(bands: list[Band], index: int) -> float:
    first = bands[index][0]
    return (first.top - max(line.bottom for line in bands[index - 1])) / first.size


def _table_bands(
    bands: list[Band], shared: list[int], start: int, end: int, x: float
) -> tuple[int, int]:
    """The longest stretch of rows with no wide gap in it, and the last row's further lines."""
    gap = partial(_gap_above, bands)
    gaps = {index: gap(index) for index in range(shared[0] + 1, shared[-1] + 1)}
    widest = max(2.5, 2 * median(gaps[i] for i in shared[1:])) if gaps else 0
    stretches = [[shared[0]]]
    for before, index in pairwise(shared):
        if max(gaps[i] for i in range(before + 1, index + 1)) > widest:
            stretches.append([])
        stretches[-1].append(index)
    longest = max(stretches, key=len)
    first, last = longest[0], longest[-1] + 1
    while last < end and gap(last) < 0.6 and _continues(bands[last], x):
        last += 1
    while first > start and gap(first) < 0.9 and all(line.left > x for line in bands[first - 1]):
        first -= 1
    return first, last


def _continues(band: Band, x: float) -> bool:
    return all(line.left > x or line.text[:1].islower() for line in band)
