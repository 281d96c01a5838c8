"""The XML of a document's content, in pieces, and what one quick pass over it can tell."""

import base64
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain

from sandboxx_guest.containers import markup
from sandboxx_guest.containers.document import Document
from sandboxx_guest.containers.package import Package

CONTENT = "content.xml"
PIECE = 1 << 18

_TABLE_SPACE = b"urn:oasis:names:tc:opendocument:xmlns:table:1.0"
_TAG_REST = rb"""(?>[^<>"']++|"[^"<]*+"|'[^'<]*+')*+>"""
_TABLE_TAG = re.compile(rb":table(?=[\s/>])(?<=table:table)(?=(%s))" % _TAG_REST)
_START_TAG = re.compile(rb"<(?:[\w.-]++:)?([\w.-]++)(?=\s)" + _TAG_REST)
_PICTURE = re.compile(rb"<office:binary-data>([^<]*+)")
_FORMULA = re.compile(rb":formula=[^<]*+")
_RESULT = re.compile(rb"""[:-]value=["'](?!0(?:\.0*)?["']|["'])|value-type=["']string""")
_OFFICE_SUITE = re.compile(rb"(?i):generator>[^<]{0,80}(?:office|gnumeric|calligra|collabora)")
_HYPERLINK = b"a"
_MAX_TAGS, _MAX_TAG = 1 << 15, 1 << 11


def package_of(document: Document) -> Package | None:
    return document.package if document.data.startswith(b"PK") else None


def content_pieces(document: Document) -> Iterator[bytes]:
    package = package_of(document)
    pieces = cut_before_tags(package.stream(CONTENT) if package else _flat_pieces(document.data))
    yield markup.without_idle_doctype(next(pieces))
    yield from pieces


def _flat_pieces(data: bytes) -> Iterator[bytes]:
    """A picture may be longer than libxml2 takes, so only its place in the file is left."""
    start = 0
    for picture in chain(_PICTURE.finditer(data), [None]):
        end = picture.start(1) if picture else len(data)
        yield from (data[at : min(at + PIECE, end)] for at in range(start, end, PIECE))
        if picture:
            yield b"%d:%d" % picture.span(1)
            start = picture.end()


def flat_picture(document: Document, place: str) -> Iterator[bytes]:
    if found := re.fullmatch("([0-9]{1,15}):([0-9]{1,15})", place):
        yield base64.b64decode(document.data[int(found[1]) : int(found[2])])


def has_dummy_results(document: Document) -> bool:
    """A library that cannot calculate gives every formula the result 0, or none."""
    if survey(document).has_result or not survey(document).has_formulas:
        return False
    package = package_of(document)
    facts = package.head("meta.xml", PIECE) if package else document.data[:PIECE]
    return not _OFFICE_SUITE.search(facts)


def cut_before_tags(pieces: Iterable[bytes]) -> Iterator[bytes]:
    """The same bytes, in pieces that split no tag, but for one longer than libxml2 takes."""
    held: list[bytes] = []
    size = 0
    for piece in pieces:
        size += len(piece)
        if size >= PIECE and ((cut := piece.rfind(b"<")) >= 0 or size > 1 << 24):
            yield b"".join([*held, piece[:cut]])
            held, size = [piece[cut:]], len(piece[cut:])
        else:
            held.append(piece)
    yield b"".join(held)


@dataclass
class Survey:
    """Each search of a large sheet takes a tenth of a second, so there are as few as will do."""

    size: int = 0
    sheets: int | None = 0  # None where only a parser could count them exactly
    has_formulas: bool = False
    has_result: bool = False  # whether any formula has one other than 0
    reaching: dict[bytes, str] = field(default_factory=dict)  # start tags, with their local names
    _depth: int = 0
    _in_body: bool = False

    def add(self, piece: bytes, *, is_spreadsheet: bool) -> None:
        self.size += len(piece)
        narrow = piece.replace(b"\0", b"") if b"\0" in piece else piece  # to see through UTF-16
        words = [word for word in (b"href", b"dde-") if word in narrow]
        if is_spreadsheet:
            if b"dde-" in words or narrow is not piece:  # a DDE link keeps a table of its own
                self.sheets = None
            self._count_sheets(piece)
            if b":formula=" in narrow:
                self._find_result(narrow)
                words += b"DDE(", b"WEBSERVICE("
        self._find_reaching(narrow, words)

    def _count_sheets(self, piece: bytes) -> None:
        """Where there is no comment, CDATA section or instruction, every "<" starts a tag."""
        is_renamed = b"xmlns" in piece and not (
            piece.count(b'xmlns:table="' + _TABLE_SPACE)
            == piece.count(b"xmlns:table=")
            == piece.count(_TABLE_SPACE)
        )
        if self.sheets is None or is_renamed or has_opaque_markup(piece):
            self.sheets = None
            return
        start = 0 if self._in_body else piece.find(b"<office:spreadsheet")
        self._in_body = start >= 0
        for tag in _TABLE_TAG.finditer(piece, start) if self._in_body else ():
            if piece.endswith(b"</table", 0, tag.start()):
                self._depth -= 1
            elif piece.endswith(b"<table", 0, tag.start()):
                self.sheets += self._depth == 0
                self._depth += not tag[1].endswith(b"/>")

    def _find_result(self, piece: bytes) -> None:
        self.has_formulas = True
        for formula in () if self.has_result else _FORMULA.finditer(piece):
            if _RESULT.search(piece, piece.rfind(b"<", 0, formula.start()), formula.end()):
                self.has_result = True
                break

    def _find_reaching(self, piece: bytes, words: list[bytes]) -> None:
        """Only a tag with one of the words in it can reach out of the document."""
        found = {}
        for word in words:
            end = 0
            while (at := piece.find(word, end)) >= 0:
                tag = _START_TAG.match(piece, max(piece.rfind(b"<", end, at), end))
                if tag and at < tag.end() and (tag[1] != _HYPERLINK or b"script:" in tag[0]):
                    found[tag.start()] = tag
                if (end := piece.find(b"<", at)) < 0:
                    break
        for _, tag in sorted(found.items()):
            if len(self.reaching) < _MAX_TAGS:
                self.reaching[tag[0][:_MAX_TAG]] = tag[1].decode()


def has_opaque_markup(piece: bytes) -> bool:
    """Whether a comment, a CDATA section or an instruction starts in it. One byte is found fast."""
    start = piece.find(b"<?xml ", 0, 10) + 1
    return (b"!" in piece and b"<!" in piece) or (b"?" in piece and piece.find(b"<?", start) >= 0)


@lru_cache(maxsize=1)  # the details and the reader both ask
def survey(document: Document) -> Survey:
    found = Survey()
    for piece in content_pieces(document):
        found.add(piece, is_spreadsheet=document.format == "ods")
    return found
