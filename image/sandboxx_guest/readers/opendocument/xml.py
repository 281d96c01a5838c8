"""OpenDocument XML: its names, and its body as a stream of blocks."""

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence

from sandboxx_guest.containers import markup
from sandboxx_guest.containers.markup import Element
from sandboxx_guest.shared.errors import Refusal

_OASIS = "{urn:oasis:names:tc:opendocument:xmlns:%s:1.0}"
DRAW = _OASIS % "drawing"
FO = _OASIS % "xsl-fo-compatible"
FORM = _OASIS % "form"
OFFICE = _OASIS % "office"
PRESENTATION = _OASIS % "presentation"
STYLE = _OASIS % "style"
SVG = _OASIS % "svg-compatible"
TABLE = _OASIS % "table"
TEXT = _OASIS % "text"
LOEXT = "{urn:org:documentfoundation:names:experimental:office:xmlns:loext:1.0}"
HREF = "{http://www.w3.org/1999/xlink}href"
XML_ID = "{http://www.w3.org/XML/1998/namespace}id"

BODY = OFFICE + "body"
HEADING = TEXT + "h"
JOINED_CELLS = TABLE + "joined"
LIST = TEXT + "list"
PARAGRAPH = TEXT + "p"
ROW = TABLE + "table-row"
SHEET = TABLE + "table"
SECTION = TEXT + "section"
SLIDE = DRAW + "page"
# Impress writes comments in a namespace of its own.
COMMENTS = (OFFICE + "annotation", "{http://openoffice.org/2009/office}annotation")
UNSEEN = {
    TEXT + "number",  # a cached list number
    TEXT + "script",
    TEXT + "note-citation",
    TABLE + "tracked-changes",
    TABLE + "content-validations",
    TABLE + "dde-links",
    OFFICE + "event-listeners",
    OFFICE + "binary-data",
}

# What may be cut into blocks, because its children read the same without it.
_CONTAINERS = {SHEET, SECTION} | {
    TABLE + name for name in ("table-rows", "table-header-rows", "table-row-group")
}
_CELL = TABLE + "table-cell"
_SPENT = "spent"
_LENGTH = re.compile(r"\s*(-?(?:\d{1,12}(?:\.\d*)?|\.\d+))\s*(in|cm|mm|pt|pc|px)(?:ch)?\s*")
_PER_INCH = {"in": 1, "cm": 2.54, "mm": 25.4, "pt": 72, "pc": 6, "px": 96}

# The body's child that a block is, or is in, and the block.
Placed = tuple[Element, Element]


def integer(element: Element, attribute: str, default: int) -> int:
    """An attribute that holds a count, or the default if it holds none."""
    value = element.get(attribute, "").strip()
    return int(value[:18]) if value.isdecimal() else default


def square_inches(frame: Element) -> float:
    return (inches(frame.get(SVG + "width")) or 0) * (inches(frame.get(SVG + "height")) or 0)


def inches(length: str | None) -> float | None:
    found = _LENGTH.fullmatch(length or "")
    return float(found[1]) / _PER_INCH[found[2]] if found else None


def one_line(text: str) -> str:
    """In OpenDocument XML a raw tab or newline is a blank."""
    return text.replace("\n", " ").replace("\t", " ")


def _path(parent: Element) -> list[Element]:
    """The elements from office:text, or its like, down to `parent`, if that holds blocks."""
    path = [parent, *parent.iterancestors()][::-1]
    if len(path) > 2 and path[1].tag == BODY and all(e.tag in _CONTAINERS for e in path[3:]):
        return path[2:]
    return []


def _take(parent: Element, before: Element | None, top: Element | None) -> Iterator[Placed]:
    while (child := next(iter(parent), before)) is not before and child is not None:
        if child.tag != _SPENT:
            yield (child if top is None else top), child
        markup.detach(child)


def _blocks(data: Iterable[bytes], tags: Sequence[str]) -> Iterator[Placed]:
    path: list[Element] = []
    top = spent = None
    for element in markup.stream(data, [*tags, BODY]):
        parent = element.getparent()
        if parent is None:
            break
        if parent.tag == _CELL:  # the commonest place that is no cut, and the quickest to tell
            continue
        if element.tag == BODY:
            if parent.getparent() is None:
                for content in element:
                    yield from _take(content, None, None)
                yield element, element
                return
            continue
        if not path or parent is not path[-1]:
            if not (found := _path(parent)):
                continue
            path = found
            top = path[1] if len(path) > 1 else None
            for outer, inner in itertools.pairwise(path):
                yield from _take(outer, inner, None if outer is path[0] else top)
        if (before := element.getprevious()) is not None and before is spent:
            parent.remove(before)
        else:
            yield from _take(parent, element, top)
        yield (element if top is None else top), element
        # The parser still points to the element, so it can only go when the next one has ended.
        markup.empty(element)
        element.tag, spent = _SPENT, element
    raise Refusal("corrupt", "it has no body")


def open_body(data: Iterable[bytes], tags: Sequence[str]) -> tuple[Element, Iterator[Placed]]:
    """The root with all that precedes the body, and the whole body in order.

    The body is cut at the elements with these tags, and each block is dropped from memory when the
    next is asked for. The last block is the emptied office:body.
    """
    blocks = _blocks(data, tags)
    first = next(blocks)
    return first[1].getroottree().getroot(), itertools.chain([first], blocks)
