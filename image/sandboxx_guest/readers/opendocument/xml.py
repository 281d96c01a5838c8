"""OpenDocument XML: its names, and its body as a stream of blocks."""

import itertools
import re
from collections.abc import Iterator, Sequence

from sandboxx_guest.containers import markup
from sandboxx_guest.containers.markup import Element
from sandboxx_guest.shared.errors import Refusal

_OASIS = "{urn:oasis:names:tc:opendocument:xmlns:%s:1.0}"
DRAW = _OASIS % "drawing"
FORM = _OASIS % "form"
OFFICE = _OASIS % "office"
PRESENTATION = _OASIS % "presentation"
STYLE = _OASIS % "style"
TABLE = _OASIS % "table"
TEXT = _OASIS % "text"
LOEXT = "{urn:org:documentfoundation:names:experimental:office:xmlns:loext:1.0}"
XML_ID = "{http://www.w3.org/XML/1998/namespace}id"

BODY = OFFICE + "body"
HEADING = TEXT + "h"
JOINED_CELLS = TABLE + "joined"
LIST = TEXT + "list"
PARAGRAPH = TEXT + "p"
ROW = TABLE + "table-row"
SHEET = TABLE + "table"
SLIDE = DRAW + "page"

# What may be cut into blocks, because its children read the same without it.
_CONTAINERS = {SHEET, TEXT + "section"} | {
    TABLE + name for name in ("table-rows", "table-header-rows", "table-row-group")
}
_SPENT = "spent"

# A cell that is not repeated and holds one line of unformatted text. "NaN" is a gap in a chart.
_PLAIN_CELL = (
    rb'<table:table-cell(?: (?!table:number-columns-r)[\w:-]++="[^"<]*+")*+>'
    rb"<text:p>(?!NaN<)(?:[^<&\t\n\r]++|&[a-z]++;|<text:s/>)++</text:p></table:table-cell>"
)
_PLAIN_CELLS = re.compile(b"%s(?:%s)*+" % (_PLAIN_CELL, _PLAIN_CELL))
_plain_texts = re.compile(rb"<text:p>([^<]*+)").findall

# The body's child that a block is, or is in, and the block.
Block = tuple[Element, Element]


def integer(element: Element, attribute: str, default: int) -> int:
    """An attribute that holds a count, or the default if it holds none."""
    value = element.get(attribute, "").strip()
    return int(value[:18]) if value.isdecimal() else default


def without_pictures(flat: bytes) -> bytes:
    """A flat file holds pictures as text, which may be longer than libxml2 takes."""
    return re.sub(rb"<office:binary-data>[^<]*", b"<office:binary-data>", flat)


def with_plain_cells_joined(content: bytes) -> bytes:
    """Turn each run of plain cells into one JOINED_CELLS, with tabs between their texts.

    Most of the time for a large sheet would go into building and dropping their elements.
    """

    def joined(run: re.Match[bytes]) -> bytes:
        texts = _plain_texts(run[0].replace(b"<text:s/>", b" "))
        return b"<table:joined>%s</table:joined>" % b"\t".join(texts)

    return content if b"<![CDATA[" in content else _PLAIN_CELLS.sub(joined, content)


def _path(parent: Element) -> list[Element]:
    """The elements from office:text, or its like, down to `parent`, if that holds blocks."""
    path = [parent, *parent.iterancestors()][::-1]
    if len(path) > 2 and path[1].tag == BODY and all(e.tag in _CONTAINERS for e in path[3:]):
        return path[2:]
    return []


def _take(parent: Element, before: Element | None, top: Element | None) -> Iterator[Block]:
    while (child := next(iter(parent), before)) is not before and child is not None:
        if child.tag != _SPENT:
            yield (child if top is None else top), child
        parent.remove(child)


def _blocks(data: bytes, tags: Sequence[str]) -> Iterator[Block]:
    path: list[Element] = []
    top = None
    for element in markup.stream(data, [*tags, BODY]):
        parent = element.getparent()
        if parent is None:
            break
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
        yield from _take(parent, element, top)
        yield (element if top is None else top), element
        # The parser still points to the element, so it can only go when the next one has ended.
        element.clear(keep_tail=True)
        element.tag = _SPENT
    raise Refusal("corrupt", "it has no body")


def open_body(data: bytes, tags: Sequence[str]) -> tuple[Element, Iterator[Block]]:
    """The root with all that precedes the body, and the whole body in order.

    The body is cut at the elements with these tags, and each block is dropped from memory when the
    next is asked for. The last block is the emptied office:body.
    """
    blocks = _blocks(data, tags)
    first = next(blocks)
    return first[1].getroottree().getroot(), itertools.chain([first], blocks)


_QUICK_COUNT_FROM = 1 << 20
_TABLE_TAG = re.compile(rb"""table:table(?=[\s/>])(?:[^<>"']|"[^"<]*+"|'[^'<]*+')*+>""")


def count_sheets_quickly(data: bytes) -> int:
    """Count a large file's sheets without parsing it, or return 0 if that would not be exact.

    Where there is no comment or CDATA section, every "<" starts a tag.
    """
    if len(data) < _QUICK_COUNT_FROM or b"<!" in data or b"dde-link" in data:
        return 0
    if data.count(b"xmlns:table:1.0") != data.count(f'xmlns:table="{TABLE[1:-1]}"'.encode()):
        return 0  # the namespace has another prefix
    count = depth = 0
    for tag in _TABLE_TAG.finditer(data, max(data.find(b"<office:spreadsheet"), 2)):
        before = data[tag.start() - 2 : tag.start()]
        if before == b"</":
            depth -= 1
        elif before.endswith(b"<"):
            count += depth == 0
            depth += not tag[0].endswith(b"/>")
    return count
