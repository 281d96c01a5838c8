"""Which pages show text that can only be had by OCR."""

from functools import cached_property

from sandboxx_guest.readers.pdf.binding import Device, mupdf
from sandboxx_guest.readers.pdf.lines import overlaps, turned
from sandboxx_guest.readers.pdf.messages import NO_LETTERS, NO_TEXT_LAYER, lacks_letters
from sandboxx_guest.readers.pdf.mupdf import Object, transformed
from sandboxx_guest.readers.pdf.printed import Span, run
from sandboxx_guest.readers.pdf.structure.line import Box
from sandboxx_guest.readers.pdf.text import PageText

_MARGIN = 1 / 8  # stamps and page numbers lie in it
_ENOUGH_TEXT = 100
_PAINTED = mupdf.FZ_STEXT_FILLED | mupdf.FZ_STEXT_STROKED | mupdf.FZ_STEXT_CLIPPED
_MANY_SHAPES = 10  # a blank page's background is one or two


class _PictureDevice(Device):
    def __init__(self) -> None:
        super().__init__("fill_image", "fill_image_mask", "fill_shade")
        self.boxes: list[Box] = []
        self.has_gradient = False

    def fill_image(self, _context: object, _image: object, matrix: Object, *_: object) -> None:
        self.boxes.append(transformed((0, 0, 1, 1), matrix))

    fill_image_mask = fill_image

    def fill_shade(self, *_: object) -> None:
        self.has_gradient = True


class Pictures:
    """Where a page's pictures lie. It is drawn again for this, so few pages are asked."""

    def __init__(self, text: PageText) -> None:
        self._text = text

    @cached_property
    def _found(self) -> _PictureDevice:
        device = _PictureDevice()
        run(self._text.printed.draw, device)
        return device

    def share_of_page(self) -> float:
        left, top, right, bottom = self._text.page
        covered = sum(
            max(min(x1, right) - max(x0, left), 0) * max(min(y1, bottom) - max(y0, top), 0)
            for x0, y0, x1, y1 in self._found.boxes
        )
        return covered / ((right - left) * (bottom - top) or 1)

    def may_lie_at(self, box: Box) -> bool:
        found = self._found
        return (
            found.has_gradient
            or len(found.boxes) > 200
            or any(overlaps(box, one) for one in found.boxes)
        )


def is_unpainted(span: Span) -> bool:
    return not (span["char_flags"] & _PAINTED and span["alpha"])


def why_unread(text: PageText, pictures: Pictures) -> str:
    """Why a page needs OCR; empty if it does not."""
    if lacks_letters(text.text):
        return NO_LETTERS
    if not text.has_lines or (inside := _letters_inside_margins(text)) >= _ENOUGH_TEXT:
        return ""
    spans = (span for line in text.printed.lines for span in line["spans"])
    if any(is_unpainted(span) and span["text"].strip() for span in spans):
        return ""  # OCR has been here
    is_scan = pictures.share_of_page() > (0.5 if inside else 0.05)
    return NO_TEXT_LAYER if is_scan or (not text.lines and _may_be_outlines(text)) else ""


def _letters_inside_margins(text: PageText) -> int:
    left, top, right, bottom = text.page
    x, y = _MARGIN * (right - left), _MARGIN * (bottom - top)
    count = 0
    for angle, lines in text.lines.items():
        inner = turned((left + x, top + y, right - x, bottom - y), angle)
        for line in lines:
            count += len(line.text) * overlaps(
                (line.left, line.top, line.right, line.bottom), inner
            )
            if count >= _ENOUGH_TEXT:
                break
    return count


def _may_be_outlines(text: PageText) -> bool:
    shapes = text.printed.shapes
    curved = any(not (shape["isrect"] or shape["stroked"]) for shape in shapes)
    return curved or len(shapes) >= _MANY_SHAPES or not text.printed.has_all_shapes
