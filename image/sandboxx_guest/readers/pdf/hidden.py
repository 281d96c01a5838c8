"""Text that a person who opens the page does not see."""

from sandboxx_guest.readers.pdf.binding import mupdf
from sandboxx_guest.readers.pdf.lines import overlaps
from sandboxx_guest.readers.pdf.mupdf import grey_bytes
from sandboxx_guest.readers.pdf.printed import Shape, Span, run
from sandboxx_guest.readers.pdf.scans import Pictures, is_unpainted
from sandboxx_guest.readers.pdf.text import PageText

TINY, INVISIBLE, CAMOUFLAGED = "too small to see", "invisible", "in the colour of its background"

_SMALLEST = 2.0  # points
_FAINTEST = 13  # of 255, for opacity and for a difference in colour
_PAPER = 0xFFFFFF
_MOST_WORK = 500_000  # shapes held against spans
_MOST_LOOKS = 4


def ways(text: PageText, pictures: Pictures) -> list[str]:
    """In which some of a page's text is hidden. A scan's text layer is not."""
    fills = [shape for shape in text.printed.shapes if _is_area(shape)]
    grounds = {_PAPER, *(fill["color"] for fill in fills[:1000])}
    is_suspect: dict[int, bool] = {}
    found = set()
    work, looks = _MOST_WORK, _MOST_LOOKS
    for line in text.printed.lines:
        for span in line["spans"]:
            if (colour := span["color"]) not in is_suspect:
                work -= len(grounds)
                is_suspect[colour] = work > 0 and any(_is_like(colour, other) for other in grounds)
            is_faint = span["alpha"] < _FAINTEST or is_unpainted(span)
            if not (is_faint or is_suspect[colour] or span["size"] < _SMALLEST):
                continue
            box = span["bbox"]
            if sum(map(str.isalnum, span["text"])) < 2 or not overlaps(box, text.page):
                continue
            if is_faint:
                if INVISIBLE not in found and not pictures.may_lie_at(box):
                    found.add(INVISIBLE)
            elif _is_tiny(span):
                found.add(TINY)
            elif is_suspect[colour] and CAMOUFLAGED not in found and work > 0 and looks:
                work -= len(fills)
                ground = _ground(span, fills)
                if _is_like(colour, ground) and not pictures.may_lie_at(box):
                    # A shape's box says little of where it has ink. Only drawing it tells.
                    looks -= bool(text.printed.shapes)
                    if not text.printed.shapes or _shows_nothing(text, span):
                        found.add(CAMOUFLAGED)
    return sorted(found)


def _is_area(shape: Shape) -> bool:
    left, top, right, bottom = shape["bbox"]
    return not shape["stroked"] and right - left > 3 < bottom - top and shape["alpha"] > 127


def _is_like(one: int, other: int) -> bool:
    return all(abs((one >> at & 255) - (other >> at & 255)) < _FAINTEST for at in (0, 8, 16))


def _is_tiny(span: Span) -> bool:
    """Its length must agree, for a Type 3 font has units of its own."""
    left, top, right, bottom = span["bbox"]
    length = max(right - left, bottom - top) / len(span["text"])
    return bool(span["size"] < _SMALLEST and length < 0.75 * _SMALLEST)


def _ground(span: Span, fills: list[Shape]) -> int:
    left, top, right, bottom = span["bbox"]
    middle = ((left + right) / 2, (top + bottom) / 2) * 2
    return next(
        (fill["color"] for fill in reversed(fills) if overlaps(middle, fill["bbox"])), _PAPER
    )


def _shows_nothing(text: PageText, span: Span) -> bool:
    """Whether the middle of a span is all one shade."""
    left, top, right, bottom = span["bbox"]
    x, y = (left + right) / 2, (top + bottom) / 2
    wide, high = min((right - left) * 0.4, 100), min((bottom - top) * 0.15, 100)
    area = mupdf.new_FzIrect(int(x - wide), int(y - high), int(x + wide) + 1, int(y + high) + 1)
    pixmap = mupdf.fz_new_pixmap_with_bbox(
        mupdf.fz_device_gray(), area, mupdf.new_FzSeparations(), 0
    )
    mupdf.fz_clear_pixmap_with_value(pixmap, 255)
    run(text.printed.draw, mupdf.fz_new_draw_device(mupdf.new_FzMatrix(), pixmap))
    shades = grey_bytes(pixmap)
    return max(shades) - min(shades) < _FAINTEST
