"""The parts of an xlsx that can be huge, a sheet and the shared strings, as streams.

They go through expat's callbacks, which hold no tree. Items in the plain form that nearly all
writers use can bypass the parser, which is many times faster.
"""

import re
from collections.abc import Iterable, Iterator
from xml.parsers import expat

from sandboxx_guest.containers import markup
from sandboxx_guest.readers.common.styled_runs import PLAIN, Look, RichText
from sandboxx_guest.shared.errors import Refusal

_ESCAPE = re.compile("_x([0-9A-Fa-f]{4})_")
_DECLARATION = re.compile(
    rb"""(?:\xef\xbb\xbf)?(?:<\?xml\s+version=["']1.0["'](?:\s+encoding=["']utf-8["'])?"""
    rb"""(?:\s+standalone=["']\w+["'])?\s*\?>|(?=<\w[^\0]))""",
    re.IGNORECASE,
)
_ENTITIES = {"&lt;": "<", "&gt;": ">", "&quot;": '"', "&apos;": "'", "&amp;": "&"}
_OTHER_REFERENCE = re.compile("&(?!(?:lt|gt|quot|apos|amp);)")
_LONGEST_ITEM = 1 << 20
_NO_MEMORY = expat.errors.codes[expat.errors.XML_ERROR_NO_MEMORY]
_SHIFTS = {"superscript": 1, "subscript": -1}
_PLAIN_STRING = re.compile(r'<t(?: xml:space="preserve")?>([^<]*+)</t></si>\s*+')


def unescape(text: str) -> str:
    """Characters that XML cannot hold are written as in "_x000D_"."""
    if "_x" not in text:
        return text
    units = _ESCAPE.sub(lambda match: chr(int(match[1], 16)), text)
    return units.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")


def plain_text(raw: str) -> str:
    """The text between two tags. ValueError means that it takes the parser."""
    if "<" in raw or "\r" in raw or ("&" in raw and _OTHER_REFERENCE.search(raw)):
        raise ValueError
    if "&" in raw:
        for entity, character in _ENTITIES.items():
            raw = raw.replace(entity, character)
    return unescape(raw) if "_x" in raw else raw


def with_property(look: Look, name: str, value: str | None) -> Look:
    """A font's look after one of its child elements."""
    if name == "strike":
        return look._replace(struck=value not in ("0", "false"))
    return look._replace(shift=_SHIFTS.get(value or "", 0)) if name == "vertAlign" else look


class PartParser:
    """Gathers rich text, without its phonetic runs. A subclass sees each element by local name."""

    ITEM = b""  # how a plain item starts
    ITEM_DEPTH = 0  # how many elements are open around one

    def __init__(self) -> None:
        self.depth = 0
        self.characters: list[str] = []  # since the last start tag
        self._runs: list[tuple[str, Look | None]] = []
        self._look: Look | None = None
        self._phonetic = False
        self._parser = parser = expat.ParserCreate()
        # What lxml could not get through, it did not check.
        parser.StartDoctypeDeclHandler = lambda *_: markup.refuse_doctype(b"<!DOCTYPE a><a/>")
        parser.buffer_text = True
        parser.StartElementHandler = self._start
        parser.EndElementHandler = self._end
        parser.CharacterDataHandler = self.characters.append

    def start(self, name: str, attributes: dict[str, str]) -> None:
        pass

    def end(self, name: str) -> None:
        pass

    def plain_items(self, xml: str) -> None:
        """Take a stretch that starts with ITEM and ends before one. What is not plain is `fed`."""
        raise NotImplementedError

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        self.depth += 1
        if self.depth > markup.MAX_DEPTH:
            raise markup.too_deep()
        self.characters.clear()
        if ":" in name:
            name = name.rpartition(":")[2]
        if name == "rPr":
            self._look = PLAIN
        elif name == "rPh":
            self._phonetic = True
        elif self._look:
            self._look = with_property(self._look, name, attributes.get("val"))
        self.start(name, attributes)

    def _end(self, name: str) -> None:
        self.depth -= 1
        if ":" in name:
            name = name.rpartition(":")[2]
        if name == "t":
            if not self._phonetic:
                self._runs.append((unescape("".join(self.characters)), self._look))
        elif name == "r":
            self._look = None
        elif name == "rPh":
            self._phonetic = False
        else:
            self.end(name)

    def take_text(self) -> str:
        if not (runs := self._runs):
            return ""
        self._runs, self._look = [], None
        return RichText(runs) if any(look for _, look in runs) else "".join(t for t, _ in runs)

    def feed(self, xml: bytes | str, *, last: bool = False) -> None:
        try:
            self._parser.Parse(xml.encode() if isinstance(xml, str) else xml, last)
        except expat.ExpatError as error:
            if error.code == _NO_MEMORY:
                raise MemoryError from None
            raise
        except LookupError as error:
            if type(error) is not LookupError:  # a KeyError or an IndexError is ours
                raise
            raise Refusal("corrupt", "its XML is in an unknown encoding") from None

    def is_between_items(self) -> bool:
        return self.depth == self.ITEM_DEPTH and not (self._runs or self._look or self._phonetic)

    def parse(self, pieces: Iterable[bytes]) -> Iterator[None]:
        """Pauses after each piece."""
        pieces = iter(pieces)
        held = next(pieces, b"")
        markup.refuse_doctype(held)
        if self.ITEM and (declaration := _DECLARATION.match(held)):
            self.feed(declaration[0])
            held = held[declaration.end() :]
            while len(held) < _LONGEST_ITEM and _has_only_tags(held):
                first, last = held.find(self.ITEM), held.rfind(self.ITEM)
                if first < last:
                    self.feed(held[:first])
                    self._stretch(held[first:last])
                    held = held[last:]
                    yield
                try:
                    held += next(pieces)
                except StopIteration:
                    break
                except Refusal:
                    self.feed(held)
                    raise
        self.feed(held)
        for piece in pieces:
            yield
            self.feed(piece)
        self.feed(b"", last=True)

    def _stretch(self, xml: bytes) -> None:
        try:
            text = xml.decode()
        except UnicodeDecodeError:
            self.feed(xml)
        else:
            self.plain_items(text)


def _has_only_tags(xml: bytes) -> bool:
    """Without comments, CDATA sections and instructions, every "<" starts a tag."""
    return not ((b"!" in xml and b"<!" in xml) or (b"?" in xml and b"<?" in xml))


class SharedStrings(PartParser):
    ITEM, ITEM_DEPTH = b"<si>", 1

    def __init__(self) -> None:
        super().__init__()
        self.strings: list[str] = []

    def end(self, name: str) -> None:
        if name == "si":
            self.strings.append(self.take_text())

    def plain_items(self, xml: str) -> None:
        is_ready, match, add = self.is_between_items(), _PLAIN_STRING.fullmatch, self.strings.append
        for item in xml.split("<si>")[1:]:
            if is_ready and (found := match(item)):
                try:
                    add(plain_text(found[1]))
                    continue
                except ValueError:
                    pass
            self.feed("<si>" + item)
            is_ready = self.is_between_items()


class Comments(PartParser):
    def __init__(self) -> None:
        super().__init__()
        self.found: list[tuple[str, str]] = []
        self._cell = ""

    def start(self, name: str, attributes: dict[str, str]) -> None:
        if name == "comment":
            self._cell = attributes.get("ref", "")

    def end(self, name: str) -> None:
        if name == "comment":
            self.found.append((self._cell, self.take_text()))
