"""Where shapes lie, in which order they are read, and which pictures may be scans."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from sandboxx_guest.containers.markup import Element
from sandboxx_guest.readers.common.losses import ONLY_PICTURES
from sandboxx_guest.readers.opendocument.context import Context
from sandboxx_guest.readers.opendocument.styles import Font, Styles
from sandboxx_guest.readers.opendocument.xml import (
    DRAW,
    FO,
    HEADING,
    HREF,
    PARAGRAPH,
    PRESENTATION,
    STYLE,
    SVG,
    inches,
    square_inches,
)
from sandboxx_guest.readers.slides import reading_order
from sandboxx_guest.readers.slides.reading_order import Box

_TRANSLATION = re.compile(r"translate\s*\(\s*([^\s,()]+)[\s,]+([^\s,()]+)")
_OLDER_DISPLAY = "{http://openoffice.org/2010/draw}display"
_CLASS = PRESENTATION + "class"
_PAGE_SIZE = FO + "page-width", FO + "page-height"
_DRAWN = re.compile(r"(?i)\.(?:svm|svg|wmf|emf|pdf|eps|pct)$")
# In square inches. A sheet of A4 that is fitted into wide margins still has 45.
_PAGE_SIZED = 35
_LEGIBLE = 4


def font_of(shape: Element, styles: Styles, outer: Font) -> Font:
    if name := shape.get(PRESENTATION + "style-name"):
        font = styles.font("presentation", name, outer)
    else:
        font = styles.font("graphic", shape.get(DRAW + "style-name"), outer)
    is_hidden = "none" in (shape.get(DRAW + "display"), shape.get(_OLDER_DISPLAY))
    return font._replace(hidden=True) if is_hidden else font


def _box(shape: Element) -> Box | None:
    """In inches. A shape that is turned counts as upright, and a group as all that it holds."""
    if shape.tag in (DRAW + "g", DRAW + "a"):
        boxes = list(filter(None, map(_box, shape)))
        if not boxes:
            return None
        lefts, tops, rights, bottoms = zip(*boxes, strict=True)
        return Box(min(lefts), min(tops), max(rights), max(bottoms))
    x1, y1, x2, y2 = (inches(shape.get(SVG + end)) for end in ("x1", "y1", "x2", "y2"))
    if x1 is not None and y1 is not None and x2 is not None and y2 is not None:
        return Box(min(x1, x2), min(y1, y2), max(x1, x2), max(y1, y2))
    moved = _TRANSLATION.search(shape.get(DRAW + "transform", ""))
    left, top = map(inches, moved.groups() if moved else (shape.get(SVG + at) for at in "xy"))
    if left is None or top is None:
        return None
    width, height = (inches(shape.get(SVG + size)) or 0 for size in ("width", "height"))
    return Box(left, top, left + width, top + height)


def _start_of_text(shape: Element) -> str:
    if not str(shape.tag).startswith(DRAW) or shape.get(PRESENTATION + "placeholder") == "true":
        return ""
    texts = (text for holder in shape.iter(PARAGRAPH, HEADING) for text in holder.itertext())
    return next(filter(str.strip, map(str, texts)), "")


def in_reading_order(elements: Iterable[Element]) -> list[Element]:
    """A file lists shapes as they are stacked. Those with no text keep their place in that list."""
    elements = list(elements)
    placed = {
        at: reading_order.Placed(shape, _box(shape), shape.get(_CLASS) == "title", text)
        for at, shape in enumerate(elements if len(elements) > 1 else ())
        if (text := _start_of_text(shape)) or shape.find(DRAW + "object") is not None
    }
    for at, found in zip(placed, reading_order.in_reading_order([*placed.values()]), strict=True):
        elements[at] = found.shape
    return elements


def has_text_outside(shapes: Iterable[Element], layout: Element | None) -> bool:
    """Whether a shape with text lies beside its page, where a show or a print leaves it out."""
    width, height = (None if layout is None else inches(layout.get(size)) for size in _PAGE_SIZE)
    if not (width and height):
        return False
    boxes = filter(None, map(_box, filter(_start_of_text, shapes)))
    return any(b.left >= width or b.top >= height or b.right < 0 or b.bottom < 0 for b in boxes)


class _Picture(NamedTuple):
    name: str | None
    data: Iterator[bytes]
    is_page: bool


class Pictures:
    """The pictures of one page. In a text, one that is shown large enough may be a scan."""

    def __init__(self, context: Context, styles: Styles) -> None:
        self._context = context
        self._styles = styles
        self._has_any = False
        self._large: dict[object, _Picture] = {}

    def add(self, image: Element) -> None:
        self._has_any = True
        frame = image.getparent()
        if frame is None or self._context.document.format != "odt" or frame[0] is not image:
            return  # what follows the first of a frame only stands in for it
        area, address = square_inches(frame), image.get(HREF, "")
        if area < _LEGIBLE or _DRAWN.search(address):
            return
        layer = self._styles.get("graphic", frame.get(DRAW + "style-name"), STYLE + "run-through")
        is_page = area >= _PAGE_SIZED and layer != "background"
        key = address or image.findtext("{*}binary-data")
        if (is_page or key not in self._large) and (found := self._context.picture(image)):
            self._large[key] = _Picture(*found, is_page)

    def hand_over(self, *, has_text: bool) -> None:
        """Where there is no text to decorate, any picture may be what the document says."""
        out = self._context.out
        scans = [picture for picture in self._large.values() if picture.is_page or not has_text]
        if scans and out.wants_scans:
            for scan in scans:
                out.child(scan.name, scan.data)
        elif self._has_any and not has_text:
            out.warn("no_text_layer", ONLY_PICTURES)
        elif scans:
            out.warn("no_text_layer", "it holds a page-sized picture, which was not read")
