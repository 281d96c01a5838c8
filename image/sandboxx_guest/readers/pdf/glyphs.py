"""Lines from single glyphs, for the PDF pages that MuPDF's own lines get wrong.

Writers draw right-to-left text in any order, so only the places of the glyphs tell how it reads.
"""

import math
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from sandboxx_guest.readers.pdf.bidi import logical_order
from sandboxx_guest.readers.pdf.binding import Device, mupdf
from sandboxx_guest.readers.pdf.text import has_right_to_left

# Distances, in font sizes.
_WORD_GAP = 0.15
_LINE_GAP = 0.6
_BLOCK_GAP = 1.5
_OVERPRINT = 0.05
_STACKED = 0.2  # between the middles of an accent and its letter


@dataclass(slots=True)
class _Glyph:
    text: str  # in logical order, if it is a ligature
    start: float  # along the line
    end: float
    baseline: float  # across the line
    size: float
    angle: int


def _is_mark(text: str) -> bool:
    return unicodedata.category(text[0]) == "Mn"


def _letters(code: int) -> str:
    """Ligatures and the positional forms of Arabic become plain letters."""
    if 0xFB00 <= code <= 0xFDFF or 0xFE70 <= code <= 0xFEFC:
        return unicodedata.normalize("NFKC", chr(code)).lstrip(" ")
    return chr(code) if 0 < code <= 0x10FFFF else "\ufffd"


class GlyphDevice(Device):
    """A MuPDF device that keeps the glyphs drawn on it."""

    def __init__(self) -> None:
        text = ("fill_text", "stroke_text", "clip_text", "ignore_text")
        super().__init__(*text, "begin_metatext", "end_metatext")
        self._glyphs: list[_Glyph] = []
        self._spans: list[tuple[int, str | None]] = []  # first glyph, and replacement text
        mupdf.fz_enable_device_hints(self, mupdf.FZ_DONT_DECODE_IMAGES)

    def fill_text(self, _context: object, text: Any, matrix: Any, *_: object) -> None:
        span = text.head
        while span:
            self._add(span, matrix)
            span = span.next

    clip_text = ignore_text = fill_text

    def stroke_text(
        self, context: object, text: Any, _pen: object, matrix: Any, *_: object
    ) -> None:
        self.fill_text(context, text, matrix)

    def begin_metatext(self, _context: object, kind: int, text: str | None) -> None:
        replacement = text if kind == mupdf.FZ_METATEXT_ACTUALTEXT else None
        self._spans.append((len(self._glyphs), replacement))

    def end_metatext(self, _context: object) -> None:
        """Make one glyph of those that an /ActualText stands for."""
        first, replacement = self._spans.pop() if self._spans else (0, None)
        covered = self._glyphs[first:] if replacement is not None else []
        del self._glyphs[first : first + len(covered)]
        if covered and replacement:
            solid = [glyph for glyph in covered if glyph.end > glyph.start] or covered
            whole = solid[0]
            whole.text = "".join(_letters(ord(letter)) for letter in replacement)
            whole.start = min(glyph.start for glyph in solid)
            whole.end = max(glyph.end for glyph in solid)
            self._glyphs.append(whole)

    def _add(self, span: Any, matrix: Any) -> None:
        font = span.trm
        items = mupdf.new_FzTextSpan(span)
        a, b, c, d, e, f = matrix.a, matrix.b, matrix.c, matrix.d, matrix.e, matrix.f
        right, down = font.a * a + font.b * c, font.a * b + font.b * d
        width = math.hypot(right, down) or 1.0
        size = math.hypot(font.c * a + font.d * c, font.c * b + font.d * d)
        right, down = right / width, down / width
        angle = round(math.degrees(math.atan2(down, right)))
        for index in range(span.len):
            item = mupdf.FzTextSpan_items(items, index)
            if item.ucs < 0:
                continue
            text = _letters(item.ucs)
            if item.gid < 0 and self._glyphs:  # a further letter of a ligature
                self._glyphs[-1].text += text
                continue
            x, y = item.x, item.y
            x, y = x * a + y * c + e, x * b + y * d + f
            start = x * right + y * down
            end = start + item.adv * width
            self._glyphs.append(_Glyph(text, start, end, y * right - x * down, size, angle))

    def stacked_pairs(self) -> set[str]:
        """Each two glyphs of which the second is drawn over or under the first."""
        return {
            first.text + second.text
            for first, second in pairwise(self._glyphs)
            if abs(first.start + first.end - second.start - second.end) / 2 < _STACKED * first.size
            and abs(first.baseline - second.baseline) < _LINE_GAP * first.size
        }

    def text(self) -> str:
        lines = []
        baseline = None
        for line in _lines(_with_marks_attached(self._glyphs)):
            first = line[0]
            if baseline is not None and abs(first.baseline - baseline) > _BLOCK_GAP * first.size:
                lines.append("")
            baseline = first.baseline
            lines.append(_line_text(line))
        return "\n".join(lines) + "\n"


def _with_marks_attached(glyphs: list[_Glyph]) -> list[_Glyph]:
    """A vowel sign is drawn before or after its letter, close to the letter's left edge."""
    letters: list[_Glyph] = []
    marks: list[_Glyph] = []
    for glyph in [*glyphs, None]:
        if glyph and _is_mark(glyph.text):
            marks.append(glyph)
            continue
        if marks:
            neighbours = letters[-1:] + ([glyph] if glyph else [])
            for mark in marks if neighbours else ():
                _attach(mark, neighbours)
            marks.clear()
        if glyph:
            letters.append(glyph)
    return letters


def _attach(mark: _Glyph, neighbours: list[_Glyph]) -> None:
    def distance(letter: _Glyph) -> tuple[bool, float]:
        apart = math.hypot(mark.start - letter.start, mark.baseline - letter.baseline)
        return letter.text == " ", apart

    if mark.text < "\u0590" or "\u0900" <= mark.text < "\u2000":  # always drawn after its letter
        neighbours[0].text += mark.text
        neighbours[0].end += mark.end - mark.start
    else:
        min(neighbours, key=distance).text += mark.text


def _lines(glyphs: list[_Glyph]) -> Iterator[list[_Glyph]]:
    line: list[_Glyph] = []
    for glyph in glyphs:
        if line:
            last = line[-1]
            step = abs(glyph.baseline - last.baseline)
            if glyph.angle != last.angle or step > _LINE_GAP * max(glyph.size, last.size):
                yield line
                line = []
        line.append(glyph)
    if line:
        yield line


def _line_text(line: list[_Glyph]) -> str:
    mixed = has_right_to_left("".join(glyph.text for glyph in line))
    if mixed:
        line.sort(key=lambda glyph: glyph.start + glyph.end)
    pieces = []
    last = None
    for glyph in line:
        if last:
            if glyph.text == last.text and abs(glyph.start - last.start) < _OVERPRINT * glyph.size:
                continue  # drawn twice to look bold
            apart = max(glyph.start - last.end, last.start - glyph.end) > _WORD_GAP * glyph.size
            if apart and " " not in (glyph.text, last.text):
                pieces.append(" ")
        pieces.append(glyph.text)
        last = glyph
    return logical_order(pieces) if mixed else "".join(pieces)
