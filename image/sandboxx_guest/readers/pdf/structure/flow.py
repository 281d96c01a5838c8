"""Reading order: cut a page along its white space into runs of rows that read from the top down.

A strip of white that runs down between text parts either two columns or the cells of a table.
"""

from collections.abc import Iterator
from itertools import chain, pairwise
from operator import attrgetter
from statistics import median
from typing import NamedTuple

from sandboxx_guest.readers.pdf.structure.aligned import aligned_table
from sandboxx_guest.readers.pdf.structure.line import (
    Joiner,
    Line,
    bounds,
    by_left,
    by_order,
    joined,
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
        for gutter in () if is_plain else self._gutters(bands):
            if self._work > 0 and (part := self._part(bands, gutter, free, depth)):
                free[part[0] : part[1]] = [False] * (part[1] - part[0])
                found.append(part)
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

    def _part(
        self, bands: list[Band], gutter: _Gutter, free: list[bool], depth: int
    ) -> tuple[int, int, Iterator[list[Line]]] | None:
        """The bands that a gutter makes columns or tables of, and their runs."""
        indices = [index for index in range(gutter.start, gutter.end) if free[index]]
        if not indices:
            return None
        start = indices[0]
        end = next((a + 1 for a, b in pairwise(indices) if b > a + 1), indices[-1] + 1)
        self._work -= 10 * sum(map(len, bands[start:end]))
        left, right = _sides(bands[start:end], gutter.x)
        if not (left and right):
            return None
        if _are_columns(left, right):
            return start, end, self._columns(bands[start:end], gutter.x, depth + 1)
        shared = [i for i in range(start, end) if all(_sides(bands[i : i + 1], gutter.x))]
        if not shared:
            return None
        first, last = _table_bands(bands, shared, start, end, gutter.x)
        lines = list(chain(*bands[first:last]))
        self._work -= 10 * len(lines)
        if table := aligned_table(lines, self._rules, self._joiner):
            return first, last, iter([[standing_for(table, lines, bounds(lines))]])
        if min(len(left), len(right)) > 1 and not _share_baselines(left, right):
            return start, end, self._columns(bands[start:end], gutter.x, depth + 1)
        return None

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


def _are_columns(left: list[Line], right: list[Line]) -> bool:
    """Columns are drawn one after the other, and a table row by row. Their text can overrule."""
    if any(line.table for line in chain(left, right)):
        return True
    rows = rows_of(left + right)
    on_left = set(left)
    pairs = [(a, b) for row in rows for a, b in pairwise(row) if a in on_left and b not in on_left]
    before, after = [row[-1] for row in rows_of(left)], [row[0] for row in rows_of(right)]
    if len(rows) == 1:
        return False
    sides = [line in on_left for line in sorted(left + right, key=by_order)]
    crossings = sum(a and not b for a, b in pairwise(sides))
    fewer = min(len(before), len(after))
    if is_prose(before) and is_prose(after):
        return crossings < 3 or crossings > 0.7 * fewer or crossings < 0.1 * fewer
    is_level = sum(abs(a.base - b.base) < 0.25 * a.size for a, b in pairs) >= 0.7 * fewer
    if crossings >= max(2, 0.15 * fewer) or fewer == 1:
        return not is_level and len(pairs) < 0.5 * fewer and crossings < 0.5 * fewer + 1
    are_values = sum(a.text.endswith(":") or is_figure(b.text) for a, b in pairs)
    is_grid = median(map(len, rows)) >= 3 and not (is_prose(before) or is_prose(after))
    return not (is_level and (2 * are_values > len(pairs) or is_grid))


def _share_baselines(left: list[Line], right: list[Line]) -> bool:
    ones, others = ({round(line.base) for line in side} for side in (left, right))
    shared = sum(bool(others & {base - 1, base, base + 1}) for base in ones)
    return 2 * shared >= min(len(ones), len(others))


def _table_bands(
    bands: list[Band], shared: list[int], start: int, end: int, x: float
) -> tuple[int, int]:
    """The longest stretch of rows with no wide gap in it, and the last row's further lines."""

    def gap(index: int) -> float:
        above = max(line.bottom for line in bands[index - 1])
        return (bands[index][0].top - above) / bands[index][0].size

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
