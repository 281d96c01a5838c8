"""The order in which boxes on a slide are read: an XY-cut at the widest gaps."""

from collections.abc import Sequence
from typing import NamedTuple

_COLUMN_WEIGHT = 3  # a gap between columns parts more than one between rows
_ALIKE = 0.8
_OVERLAP = 0.1  # the share of a box that may lie under its neighbour
_MAX_DEPTH = 24


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float


def reading_order(boxes: Sequence[Box]) -> list[int]:
    """The numbers of the boxes, in that order."""

    def with_gaps(numbers: list[int], axis: int) -> list[tuple[float, int]]:
        found: list[tuple[float, int]] = []
        reach = None
        for number in sorted(numbers, key=lambda number: boxes[number][axis]):
            start, end = boxes[number][axis::2]
            slack = min(_OVERLAP * (end - start), _OVERLAP)
            found.append((0 if reach is None else start + slack - reach, number))
            reach = end - slack if reach is None else max(reach, end - slack)
        return found

    def cut(numbers: list[int], depth: int) -> list[int]:
        across, down = with_gaps(numbers, 0), with_gaps(numbers, 1)
        gaps = across if _COLUMN_WEIGHT * max(across)[0] > max(down)[0] else down
        if (widest := max(gaps)[0]) <= 0 or depth == _MAX_DEPTH:
            return sorted(numbers, key=lambda number: (boxes[number].top, number))
        groups: list[list[int]] = [[]]
        for gap, number in gaps:
            groups += [[]] * (gap >= _ALIKE * widest)
            groups[-1].append(number)
        return [number for group in groups for number in cut(group, depth + 1)]

    return cut(list(range(len(boxes))), 0) if boxes else []
