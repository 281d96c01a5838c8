"""What lies over a sheet's cells: merges, links and check boxes."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from typing import NamedTuple

from sandboxx_guest.output.blocks import Cell, Link, Row
from sandboxx_guest.readers.common.symbols import checkbox
from sandboxx_guest.shared.marks import MAX_SPAN

_MAX_AREAS = 1 << 18
_MAX_VISITS = 1 << 21  # areas may overlap, and each may cover the whole sheet


class Area(NamedTuple):
    """From 0, with the last row and column included."""

    top: int
    bottom: int
    left: int
    right: int


class Control(NamedTuple):
    row: int
    column: int
    text: str


class Overlay:
    def __init__(self) -> None:
        self.controls: list[Control] = []  # those that have found no cell
        self._merges: list[Area] = []
        self._links: list[tuple[Area, str]] = []
        self._visits = 0

    def merge(self, area: Area) -> None:
        if len(self._merges) < _MAX_AREAS:
            self._merges.append(area)

    def link(self, area: Area, target: str, fragment: str = "") -> None:
        """One with no target leads to another place in the workbook, and stays plain text."""
        if target and len(self._links) < _MAX_AREAS:
            self._links.append((area, f"{target}#{fragment}" if fragment else target))

    def check_box(self, area: Area | None, caption: str, *, checked: bool) -> None:
        """It belongs to the cell under its middle, since the label may be in the cell beside it."""
        text = f"{checkbox(checked)} {caption}".strip()
        row, column = ((area.top + area.bottom) // 2, area.left) if area else (-1, -1)
        self.controls.append(Control(row, column, text))

    def applied(self, numbers: list[int], texts: Sequence[Sequence[str]]) -> Sequence[Row]:
        """A whole sheet's rows with all this in place."""
        if not (self.controls or self._merges or self._links):
            return texts
        rows = list(map(_trimmed, texts))
        if self.controls and numbers == sorted(numbers) and -1 not in numbers:
            self.controls = [c for c in self.controls if not _place(c, numbers, rows)]
        by_number = dict(zip(numbers, rows, strict=True))
        by_number.pop(-1, None)
        filled, width = sorted(by_number), max(map(len, rows), default=0)

        def rows_in(area: Area) -> list[list[str | Cell]]:
            first, last = bisect_left(filled, area.top), bisect_right(filled, area.bottom)
            self._visits += max(last - first, 0) * max(min(area.right, width) - area.left + 1, 1)
            return [by_number[n] for n in filled[first:last]] if self._visits < _MAX_VISITS else []

        for area, target in self._links:
            for row in rows_in(area):
                for column, cell in enumerate(row[area.left : area.right + 1], area.left):
                    if cell and isinstance(cell, str):
                        row[column] = Cell([Link(cell, target)])
        for area in self._merges:
            if area.top in by_number and (covered := rows_in(area)[:MAX_SPAN]):
                _span(covered, area.left, min(area.right + 1, width, area.left + MAX_SPAN))
        return rows


def _trimmed(texts: Sequence[str]) -> list[str | Cell]:
    row: list[str | Cell] = list(texts)
    while row and not row[-1]:
        row.pop()
    return row


def _place(control: Control, numbers: list[int], rows: list[list[str | Cell]]) -> bool:
    if not (control.row >= 0 and 0 <= control.column < MAX_SPAN):
        return False
    at = bisect_left(numbers, control.row)
    if numbers[at : at + 1] != [control.row]:
        numbers.insert(at, control.row)
        rows.insert(at, [])
    row = rows[at]
    row += [""] * (control.column + 1 - len(row))
    if len(row[control.column]) > 4096:  # or thousands of controls would each copy it
        return False
    row[control.column] = f"{row[control.column]} {control.text}".strip()
    return True


def _span(rows: list[list[str | Cell]], start: int, end: int) -> None:
    """A merge may cover values that it does not show. Those keep their cells."""
    first, *others = [cell for row in rows for cell in row[start:end]] or [""]
    if first and start < len(rows[0]) and not any(others):
        content = first if isinstance(first, str) else first.content
        rows[0][start] = Cell(content, end - start, len(rows))
