"""The order in which a person reads a slide's shapes. The file has the order of their stacking."""

import re
from collections.abc import Sequence
from itertools import chain, pairwise
from typing import Generic, NamedTuple, TypeVar

T = TypeVar("T")

_MOST_SHAPES = 400  # more than that are a map or a drawing, where no order is right
_MOST_DEPTH = 12
_COLUMN_WEIGHT = 3  # a gap between columns parts shapes more than one between rows
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff]")
_LETTER = re.compile(r"[^\W\d_]")


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    def is_outside(self, width: int, height: int) -> bool:
        beyond = self.left >= width or self.top >= height
        return bool(width and height) and (beyond or self.right < 0 or self.bottom < 0)


class Placed(NamedTuple, Generic[T]):
    shape: T
    box: Box | None
    is_title: bool
    text: str  # or its start


class _Item(NamedTuple):
    stacked: int
    across: tuple[float, float]
    down: tuple[float, float]


def in_reading_order(shapes: Sequence[Placed[T]]) -> list[Placed[T]]:
    """The title, then rows from the top and columns from the side where lines start."""
    text = "".join(shape.text[:100] for shape in shapes)
    is_mirrored = 2 * len(_RIGHT_TO_LEFT.findall(text)) > len(_LETTER.findall(text))
    items = []
    for at, (_, box, is_title, _) in enumerate(shapes):
        if box and not is_title:
            across = _core(-box.right, -box.left) if is_mirrored else _core(box.left, box.right)
            items.append(_Item(at, across, _core(box.top, box.bottom)))
    ordered = _cut(items, _MOST_DEPTH if len(items) <= _MOST_SHAPES else 0)
    return [
        *(shape for shape in shapes if shape.is_title),
        *(shapes[item.stacked] for item in ordered),
        *(shape for shape in shapes if not (shape.box or shape.is_title)),
    ]


def _core(start: float, end: float) -> tuple[float, float]:
    """Boxes are drawn by hand, and overlap a little."""
    margin = abs(end - start) / 10
    return min(start, end) + margin, max(start, end) - margin


def _split(items: list[_Item], *, in_columns: bool) -> tuple[list[list[_Item]], float]:
    """The groups that clear gaps part, and the narrowest of those gaps."""
    groups: list[list[_Item]] = []
    reach, gaps = 0.0, []
    for item in sorted(items, key=lambda item: item.across if in_columns else item.down):
        start, end = item.across if in_columns else item.down
        if not groups or start > reach:
            gaps += [start - reach] if groups else []
            groups.append([])
            reach = end
        groups[-1].append(item)
        reach = max(reach, end)
    return groups, min(gaps, default=0)


def _is_stacked_so(groups: list[list[_Item]]) -> bool:
    return all(max(one).stacked < min(other).stacked for one, other in pairwise(groups))


def _sections(rows: list[list[_Item]]) -> list[list[_Item]]:
    """Rows that share their columns stay together, so that a column keeps its heading."""
    sections = [rows[0]]
    for row in rows[1:]:
        above = len(_split(sections[-1], in_columns=True)[0])
        if above > 1 and len(_split(sections[-1] + row, in_columns=True)[0]) == above:
            sections[-1] = sections[-1] + row
        else:
            sections.append(row)
    return sections


def _cut(items: list[_Item], depth: int) -> list[_Item]:
    rows, row_gap = _split(items, in_columns=False)
    columns, column_gap = _split(items, in_columns=True)
    if not depth or len(rows) <= 1 >= len(columns):
        return sorted(items, key=lambda item: (item.down[0], item.across[0]))
    if len(rows) == 1 or len(columns) == 1:
        groups = columns if len(rows) == 1 else _sections(rows)
    elif _is_stacked_so(rows) or _is_stacked_so(columns):  # the author's order settles a grid
        groups = rows if _is_stacked_so(rows) else columns
    else:
        side_by_side = len(_split(rows[0], in_columns=True)[0]) > 1
        groups = columns if side_by_side and _COLUMN_WEIGHT * column_gap > row_gap else rows
    return list(chain.from_iterable(_cut(group, depth - 1) for group in groups))
