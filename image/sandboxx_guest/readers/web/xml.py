"""Any other XML, SVG too: a line for each element that holds text."""

import re
from collections.abc import Iterator, Mapping
from html import escape, unescape

from lxml import etree

from sandboxx_guest.containers import markup
from sandboxx_guest.containers.document import Document
from sandboxx_guest.output.blocks import Block, Paragraph
from sandboxx_guest.output.writer import Output
from sandboxx_guest.readers.plain.decoding import decoded
from sandboxx_guest.readers.web import facts
from sandboxx_guest.readers.web.html import declared_charset
from sandboxx_guest.shared.errors import Refusal

_PIECE = 1 << 16
_SVG = "{http://www.w3.org/2000/svg"
_SHOWN_BY_BROWSERS = (_SVG, "{http://www.w3.org/1999/xhtml")
_AMPERSAND = r"(?s)(<!\[CDATA\[.*?(?:\]\]>|\Z))|&(?!#\w+;|(?:amp|lt|gt|quot|apos);)([\w.:-]+;)?"
_INTERNAL_ENTITY = r"""<!ENTITY\s+([\w.:-]+)\s+["']"""
_EXTERNAL_ENTITY = r"""<!ENTITY\s[^<>"']*\s(?:SYSTEM|PUBLIC\s+"[^"]*")\s+["']([^"']*)"""


def _local(name: str) -> str:
    return name.rpartition("}")[2]


class _Lines:
    """The parser's target. An element amid text goes on with that text's line."""

    def __init__(self, out: Output) -> None:
        self.lines: list[str] = []
        self._out = out
        self._open: list[bool] = []  # for each open element, whether it has text of its own
        self._text: list[str] = []
        self._values: Mapping[str, str] = {}  # of the last element, while it is empty
        self._is_drawing = False
        self._skipped_from = 0

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        if len(self._open) == markup.MAX_DEPTH - 1:
            raise markup.too_deep()
        if not (self._open and self._open[-1]):
            self.close()
        space, _, name = tag.rpartition("}")
        self._is_drawing |= not self._open and name == "svg"
        self._open.append(False)
        self._values = attributes
        if self._is_drawing or space in _SHOWN_BY_BROWSERS:
            self._values = {}
            facts.report_element(name, {_local(k): v for k, v in attributes.items()}, self._out)
            if name in ("script", "style") and not self._skipped_from:
                self._skipped_from = len(self._open)

    def data(self, text: str) -> None:
        if self._skipped_from:
            return
        self._text.append(text)
        if self._open and not text.isspace():
            self._open[-1], self._values = True, {}

    def end(self, _tag: str) -> None:
        if self._values:  # data is often kept in the attributes of empty elements
            pairs = (f"{_local(name)}: {value}" for name, value in self._values.items())
            self._text.append(f" {', '.join(pairs)} ")
            self._values = {}
        if self._skipped_from == len(self._open):
            self._skipped_from = 0
        del self._open[-1:]

    def pi(self, target: str, text: str | None) -> None:
        if target == "xml-stylesheet" and (found := re.search(r"\w+://[^\"']*", text or "")):
            self._out.active("external_reference", found[0])

    def close(self) -> None:
        if line := " ".join("".join(self._text).split()):
            self.lines.append(line)
        self._text.clear()


def _blocks(text: str, out: Output) -> Iterator[Block]:
    target = _Lines(out)
    parser = etree.XMLParser(  # type: ignore[call-overload]
        target=target, encoding="utf-8", recover=True, resolve_entities="internal", huge_tree=True
    )
    for start in range(0, len(text), _PIECE):
        parser.feed(text[start : start + _PIECE].encode("utf-8", "replace"))
        yield from map(Paragraph, target.lines)
        target.lines.clear()
    parser.close()
    errors = {error.type_name for error in parser.feed_error_log.filter_from_fatals()}
    if "ERR_NO_MEMORY" in errors:
        raise MemoryError
    if errors & {"ERR_ENTITY_LOOP", "ERR_RESOURCE_LIMIT"}:
        raise Refusal("unsafe", "its XML entities expand without bounds")
    if errors:
        out.warn("damaged", "its XML is cut off or broken")
    yield from map(Paragraph, target.lines)


def _with_known_entities(text: str) -> str:
    """A bare ampersand, or an entity from a file that is not loaded, would cost what follows it."""
    defined = {f"{name};" for name in re.findall(_INTERNAL_ENTITY, text)}

    def mended(found: re.Match[str]) -> str:
        is_fine = found[1] or found[2] in defined
        return found[0] if is_fine else escape(unescape(found[0]))

    return re.sub(_AMPERSAND, mended, text)


def read(document: Document, out: Output) -> None:
    text = decoded(document.data, declared_charset(document.data)).lstrip()
    for address in re.findall(_EXTERNAL_ENTITY, text[:_PIECE]):
        out.active("external_reference", address)
    text = _with_known_entities(text)
    for number in out.pages(1):
        with out.page(number):
            out.add(_blocks(text, out))
