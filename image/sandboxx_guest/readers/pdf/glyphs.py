"""Lines from single glyphs, for the PDF pages that MuPDF's own lines get wrong.

Writers draw right-to-left text in any order, so only the places of the glyphs tell how it reads.
"""

import math
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from sandboxx_guest.output.styling import lowered, raised
from sandboxx_guest.readers.pdf.bidi import logical_order
from sandboxx_guest.readers.pdf.binding import Device, mupdf
from sandboxx_guest.readers.pdf.lines import Lines, PageLink, angle_of, is_bold, overlaps, turned
from sandboxx_guest.readers.pdf.printed import Drawing, run
from sandboxx_guest.readers.pdf.scripts import has_right_to_left
from sandboxx_guest.readers.pdf.spelling import respelled
from sandboxx_guest.readers.pdf.structure.line import Box, Line, LinkSpan

# Distances, in font sizes.
_WORD_GAP = 0.15
_LINE_GAP = 0.6
_CELL_GAP = 0.8
_OVERPRINT = 0.05

_MOST_LINKS = 500


@dataclass(slots=True)
class _Glyph:
    text: str  # in logical order, if it is a ligature
    start: float  # along the line
    end: float
    baseline: float  # across the line
    size: float
    angle: int
    font: str


def _is_mark(text: str) -> bool:
    return unicodedata.category(text[0]) == "Mn"


def _letters(code: int) -> str:
    """Ligatures and the positional forms of Arabic become plain letters."""
    if 0xFB00 <= code <= 0xFDFF or 0xFE70 <= code <= 0xFEFC:
        return unicodedata.normalize("NFKC", chr(code)).lstrip(" ")
    return chr(code) if 0 < code <= 0x10FFFF else "\ufffd"


class _GlyphDevice(Device):
    """A MuPDF device that keeps the glyphs drawn on it."""

    def __init__(self) -> None:
        text = ("fill_text", "stroke_text", "clip_text", "ignore_text")
        super().__init__(*text, "begin_metatext", "end_metatext")
        self.glyphs: list[_Glyph] = []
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
        self._spans.append((len(self.glyphs), replacement))

    def end_metatext(self, _context: object) -> None:
        """Make one glyph of those that an /ActualText stands for."""
        first, replacement = self._spans.pop() if self._spans else (0, None)
        covered = self.glyphs[first:] if replacement is not None else []
        del self.glyphs[first : first + len(covered)]
        if covered and replacement:
            solid = [glyph for glyph in covered if glyph.end > glyph.start] or covered
            whole = solid[0]
            whole.text = "".join(_letters(ord(letter)) for letter in replacement)
            whole.start = min(glyph.start for glyph in solid)
            whole.end = max(glyph.end for glyph in solid)
            self.glyphs.append(whole)

    def _add(self, span: Any, matrix: Any) -> None:
        font = span.trm
        items = mupdf.new_FzTextSpan(span)
        a, b, c, d, e, f = matrix.a, matrix.b, matrix.c, matrix.d, matrix.e, matrix.f
        right, down = font.a * a + font.b * c, font.a * b + font.b * d
        width = math.hypot(right, down) or 1.0
        size = math.hypot(font.c * a + font.d * c, font.c * b + font.d * d)
        right, down = right / width, down / width
        angle, name = angle_of(right, down), mupdf.ll_fz_font_name(span.font)
        if not angle:
            right, down = 1, 0
        for index in range(span.len):
            item = mupdf.FzTextSpan_items(items, index)
            if item.ucs < 0:
                continue
            text = respelled(_letters(item.ucs), name)
            if item.gid < 0 and self.glyphs:  # a further letter of a ligature
                self.glyphs[-1].text += text
                continue
            x, y = item.x, item.y
            x, y = x * a + y * c + e, x * b + y * d + f
            start = x * right + y * down
            end = start + item.adv * width
            self.glyphs.append(_Glyph(text, start, end, y * right - x * down, size, angle, name))


def glyph_lines(draw: Drawing, page: Box, links: Sequence[PageLink]) -> Lines:
    """Like `LineMaker.lines`, but a line lies as it is seen, whichever way it reads."""
    device = _GlyphDevice()
    run(draw, device)
    found: Lines = {}
    rows = _lines(_with_marks_attached([glyph for glyph in device.glyphs if glyph.text]))
    for order, piece in enumerate(piece for row in rows for piece in _pieces(row)):
        line, angle = _line(piece), piece[0].angle
        box = turned((line.left, line.top, line.right, line.bottom), -angle % 360)
        if line.text and overlaps(box, page):
            line.order = order
            line.links = [] if angle else _links(piece, line, links[:_MOST_LINKS])
            found.setdefault(angle, []).append(line)
    return found


def _pieces(row: list[_Glyph]) -> Iterator[list[_Glyph]]:
    """Cut at wide gaps. The pieces come in the order in which they were begun."""
    drawn = {id(glyph): index for index, glyph in enumerate(row)}
    pieces: list[list[_Glyph]] = []
    reach = -math.inf
    for glyph in sorted(row, key=lambda glyph: glyph.start + glyph.end):
        if glyph.text != " ":
            if glyph.start - reach > _CELL_GAP * glyph.size or not pieces:
                pieces.append([])
            reach = max(reach, glyph.end)
        if pieces:
            pieces[-1].append(glyph)
    for piece in sorted(pieces, key=lambda piece: drawn[id(piece[0])]):
        if not has_right_to_left("".join(glyph.text for glyph in piece)):
            piece.sort(key=lambda glyph: drawn[id(glyph)])  # a vowel may stand left of its letter
        yield piece


def _line(piece: list[_Glyph]) -> Line:
    solid = [glyph for glyph in piece if glyph.text != " "]
    main = sorted(solid, key=lambda glyph: glyph.size)[len(solid) // 2]
    for glyph in solid:
        if glyph.size < 0.9 * main.size and glyph.text.isdigit():
            shift = (main.baseline - glyph.baseline) / main.size
            glyph.text = (raised if shift > 0.15 else lowered if shift < -0.08 else str)(glyph.text)
    left, right = min(glyph.start for glyph in solid), max(glyph.end for glyph in solid)
    size = max(round(main.size, 1), 0.1)
    line = Line(_line_text(piece).strip(), left, right, main.baseline, size)
    line.font, line.bold = main.font, all(map(is_bold, {glyph.font for glyph in solid}))
    return line


def _links(piece: list[_Glyph], line: Line, links: Sequence[PageLink]) -> list[LinkSpan]:
    found = []
    for (left, top, right, bottom), target in links:
        if top <= (line.top + line.bottom) / 2 <= bottom:
            covered = [glyph for glyph in piece if left <= (glyph.start + glyph.end) / 2 <= right]
            if (text := _line_text(covered).strip()) and (start := line.text.find(text)) >= 0:
                found.append((start, start + len(text), target))
    return sorted(found)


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
