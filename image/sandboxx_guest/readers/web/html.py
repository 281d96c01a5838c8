"""HTML, parsed as a browser does. Scripts and styles are no text."""

import re
from collections.abc import Iterator

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, SelectolaxError

from sandboxx_guest.containers.document import Document
from sandboxx_guest.output.blocks import Block
from sandboxx_guest.output.writer import Output
from sandboxx_guest.readers.plain.decoding import decoded
from sandboxx_guest.readers.web import facts, flow

_HEAD = 1 << 16
_CHARSET = (
    rb"""(?i)<(?:meta\s[^<>]{0,200}?charset|\?xml\s[^<>]{0,200}?encoding)\s*=[\s"']*([\w:.-]+)"""
)
_VOID = "area|base|br|col|embed|hr|img|input|link|meta|param|source|track|wbr"
_END_IS_OPTIONAL = "p|li|dd|dt|tr|td|th|option"
_NESTING_TAG = rf"(?i)<(/?)(?!(?:{_VOID}|{_END_IS_OPTIONAL})\b)[a-z]"
_EMPTY_ELEMENT = rf"<(?!(?:{_VOID})\b)([a-z][\w:]*+)((?:\s[^<>]*)?)/>"


def declared_charset(data: bytes) -> str:
    """A declaration that can be read as ASCII is wrong if it says UTF-16."""
    found = re.search(_CHARSET, data[:_HEAD])
    name = found[1].decode().lower() if found else "ascii"
    return "ascii" if name.startswith(("utf-16", "unicode")) else name


def _tree(text: str) -> LexborHTMLParser:
    try:
        return LexborHTMLParser(text, options=LexborDocumentOptions.WO_EVENTS)
    except SelectolaxError:  # any text is HTML, so the parser fails only when it cannot allocate
        raise MemoryError from None


def _refuse_deep_nesting(text: str) -> None:
    """Parsing is quadratic in the depth. Tags only suggest a depth, so their start is tried."""
    depth = 0
    for tag in re.finditer(_NESTING_TAG, text):
        depth = max(depth - 1, 0) if tag[1] else depth + 1
        if depth > 2 * flow.MAX_DEPTH:
            node, depth = _tree(text[: tag.start()]).root, 0
            while node:
                node, depth = node.last_child, depth + 1
            if depth > flow.MAX_DEPTH:
                raise flow.too_deep()
            return


def parse(data: bytes | str) -> LexborHTMLParser:
    text = data if isinstance(data, str) else decoded(data, declared_charset(data))
    if "http://www.w3.org/1999/xhtml" in text[:_HEAD]:  # or a <title/> would swallow the page
        text = re.sub(_EMPTY_ELEMENT, r"<\1\2></\1>", text)
    if text.count("<") > 2 * flow.MAX_DEPTH:
        _refuse_deep_nesting(text)
    return _tree(text)


def blocks(data: bytes | str) -> Iterator[Block]:
    return flow.blocks(parse(data))


def add(tree: LexborHTMLParser, out: Output) -> None:
    """Add a page's text to the open page, and report what it runs or hides."""
    if out.wants_details:
        facts.report_active(tree, out)
    if facts.hides_text(tree):
        out.warn("hidden_text", "the HTML has text that is not shown")
    out.add(flow.blocks(tree))


def read(document: Document, out: Output) -> None:
    tree = parse(document.data)
    facts.report_metadata(tree, out)
    for number in out.pages(1):
        with out.page(number):
            add(tree, out)
