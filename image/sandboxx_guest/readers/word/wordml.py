"""Word 2003 XML: one file, whose elements are those of docx under a few other names."""

import binascii
import re
import zlib
from collections.abc import Iterable, Iterator
from functools import partial

from sandboxx_guest.containers import markup
from sandboxx_guest.containers.document import Document
from sandboxx_guest.containers.markup import Element
from sandboxx_guest.output.blocks import Block, Paragraph
from sandboxx_guest.output.writer import Output
from sandboxx_guest.readers.common.losses import ACTIVE_X
from sandboxx_guest.readers.details import findings as details
from sandboxx_guest.readers.word import fields
from sandboxx_guest.readers.word.doc import extras
from sandboxx_guest.readers.word.docx import elements, pictures
from sandboxx_guest.readers.word.docx.elements import NAMES, attribute, has_flag, integer
from sandboxx_guest.readers.word.docx.elements import WORD_2003 as W
from sandboxx_guest.readers.word.docx.lists import Lists
from sandboxx_guest.readers.word.docx.story import Story
from sandboxx_guest.readers.word.docx.styles import Styles
from sandboxx_guest.readers.word.findings import (
    BODY,
    NOTE_KINDS,
    Findings,
    NoteKind,
    aside,
    note,
    until_damage,
)
from sandboxx_guest.readers.word.lists import STYLES
from sandboxx_guest.shared.errors import Refusal

_ANNOTATION = "{http://schemas.microsoft.com/aml/2001/core}annotation"
_OFFICE = "{urn:schemas-microsoft-com:office:office}"
_RENAMED = {
    "listPr": "numPr",
    "ilfo": "numId",
    "listDef": "abstractNum",
    "list": "num",
    "ilst": "abstractNumId",
    "listStyleLink": "numStyleLink",
    "vmerge": "vMerge",
    "hmerge": "hMerge",
    "hlink": "hyperlink",
    "footnote": "footnoteReference",
    "endnote": "endnoteReference",
}
_DOCX_NAMES = {W + old: W + new for old, new in _RENAMED.items()}
_DOCX_ATTRIBUTES = {W + "listDefId": W + "abstractNumId", W + "ilfo": W + "numId"}
_METADATA = {"Title": "title", "Author": "author", "Subject": "subject", "Keywords": "keywords"}
_TIMES = {"Created": "created", "LastSaved": "modified"}
_WORD_PARTS = ("p", "tr", "styles", "lists", "docPr", "hdr", "ftr", "binData", "ocx", "subDoc")
_STREAMED = [
    *(W + name for name in _WORD_PARTS),
    *(_OFFICE + name for name in ("DocumentProperties", "OLEObject")),
]
# The streaming parser takes no text of over 10 MB, so long ones are kept from it.
_LONG_DATA = re.compile(rb">([A-Za-z0-9+/=\s]{1000000,}+)(?=</\w+:binData>)")
_RASTER = re.compile(rb"iVBOR|/9j/|R0lGOD|SUkq|TU0A|Qk")  # how PNG, JPEG, GIF, TIFF and BMP start
_PIECE = 1 << 16
_ACTIVE_MIME_HEADER = 50
_MACROS = "_VBA_PROJECT".encode("utf-16-le")
_LONGEST_PROJECT = 64 << 20


def _as_docx(root: Element) -> Element:
    for element in root.iter(*_DOCX_NAMES):
        element.tag = _DOCX_NAMES[str(element.tag)]
    return root


def _as_numbering(lists: Element) -> Element:
    for element in _as_docx(lists):
        for old, new in _DOCX_ATTRIBUTES.items():
            element.set(new, element.get(old, ""))
    for code in lists.iter(W + "nfc"):
        code.tag = W + "numFmt"
        code.set(W + "val", STYLES.get(integer(code, 0), "decimal"))
    return lists


def _inflated(data: bytes) -> Iterator[bytes]:
    inflater = zlib.decompressobj()
    while piece := inflater.decompress(data, _PIECE):
        yield piece
        data = inflater.unconsumed_tail


class _File:
    def __init__(self, document: Document, findings: Findings) -> None:
        self.styles = Styles()
        self.lists = Lists(None, self.styles)
        self._document = document
        self._findings = findings
        self._out = findings.out
        self._numbering: Element | None = None
        self._long_data: dict[str, bytes] = {}
        self._pictures: dict[str, str] = {}
        self._stories: dict[str, Story] = {}
        self._asides: dict[str, list[Block]] = {
            kind: [] for kind in ("header", "footer", *NOTE_KINDS, "comment")
        }

    def blocks(self) -> Iterator[Block]:
        """A section's headers are stored at its end, so the body waits for them."""
        story = Story(self, self._findings, BODY)
        rows_and_paragraphs = map(self._prepared, elements.outermost(self._stream()))
        body = list(until_damage(story.blocks(rows_and_paragraphs), self._out))
        yield from (*self._asides.pop("header"), *body, *self._asides.pop("footer"))
        for notes in filter(None, self._asides.values()):
            yield from (Paragraph(""), *notes)

    def _set_aside(self, found: re.Match[bytes]) -> bytes:
        key = f"#{len(self._long_data)}"
        self._long_data[key] = found[1]
        return b">" + key.encode()

    def _stream(self) -> Iterator[Element]:
        data = _LONG_DATA.sub(self._set_aside, self._document.data)
        for element in markup.stream(data, _STREAMED):
            if (name := NAMES[element.tag]) in elements.BLOCKS:
                yield element
            else:
                self._take(name, element)

    def _take(self, name: str, element: Element) -> None:
        match name:
            case "styles":
                self.styles = Styles(_as_docx(element))
                self.lists = Lists(self._numbering, self.styles)
            case "lists":
                self._numbering = _as_numbering(element)
                self.lists = Lists(self._numbering, self.styles)
            case "hdr":
                self._asides["header"] += self._findings.margin(
                    "header", self._read("header", element)
                )
            case "ftr":
                self._asides["footer"] += self._findings.margin(
                    "footer", self._read("footer", element)
                )
            case "docPr":
                self._settings(element)
            case "DocumentProperties":
                self._properties(element)
            case "binData":
                with self._out.part("an embedded object"):
                    self._binary(attribute(element, "name"), element)
            case "OLEObject" if element.get("Type") == "Link":
                self._out.active("external_reference", element.get("Moniker") or "a linked object")
            case "subDoc":
                self._out.active("external_reference", attribute(element, "link"))
            case "ocx":
                self._out.warn("embedded_files", ACTIVE_X)

    def _read(self, kind: str, holder: Element) -> list[Block]:
        if kind not in self._stories:
            place = f"a {kind}" if kind in ("header", "footer") else f"the {kind}s"
            self._stories[kind] = Story(self, self._findings, place)
        return self._stories[kind].within(self._prepared(holder))

    def _prepared(self, block: Element) -> Element:
        """Comments and tracked changes are all annotations."""
        for annotation in list(block.iter(_ANNOTATION)):
            kind = attribute(annotation, "type")
            if kind == "Word.Comment" and annotation.tag == _ANNOTATION:
                annotation.tag = W + "del"  # it is no part of the text around it
                self._asides["comment"] += aside("comment", self._read("comment", annotation))
            elif kind == "Word.Deletion":
                annotation.tag = W + "del"
        return _as_docx(block)

    def _properties(self, properties: Element) -> None:
        for item in properties:
            name, text = NAMES[item.tag], item.text or ""
            if name in _METADATA:
                self._out.metadata(**{_METADATA[name]: text})
            elif name in _TIMES:
                self._out.metadata(**{_TIMES[name]: details.moment(text)})

    def _settings(self, settings: Element) -> None:
        if details.is_remote(template := attribute(settings.find("{*}attachedTemplate"))):
            self._out.active("external_reference", template)
        notes = self._findings.notes
        for kind in NOTE_KINDS:
            if (found := settings.find(f"{{*}}{kind}Pr")) is not None:
                style = attribute(found.find("{*}numFmt"))
                style = re.sub(r"-(\w)", lambda letter: letter[1].upper(), style)
                notes.styles[kind] = style or notes.styles[kind]
                notes.starts[kind] = integer(found.find("{*}numStart"), 1)

    def _decoded(self, text: str) -> Iterator[bytes]:
        yield binascii.a2b_base64(self._long_data.get(text, text))

    def _binary(self, name: str, element: Element) -> None:
        holder = element.getparent()
        text, kind = element.text or "", "" if holder is None else NAMES[holder.tag]
        if kind == "docOleData" and self._out.wants_details:
            self._objects(b"".join(self._decoded(text)))
        elif kind == "docSuppData":  # macros, or just toolbars and keys
            packed = b"".join(self._decoded(text))[_ACTIVE_MIME_HEADER:]
            try:
                storage = zlib.decompressobj().decompress(packed, _LONGEST_PROJECT)
            except zlib.error:
                storage = _MACROS  # what cannot be looked into may well be one
            if _MACROS in storage:
                self._out.active("macro", name)
        elif _RASTER.match(self._long_data.get(text, text.lstrip()[:8].encode()).lstrip()):
            self._pictures[name] = text

    def _objects(self, data: bytes) -> None:
        """A compound file, each of whose streams is a length and a deflated object."""
        ole = self._document.holding(data).ole
        embedder = details.Findings(self._document, self._out)
        for path in ole.listdir():
            with embedder.optional("an embedded object"):
                pieces = []
                for piece in _inflated(ole.openstream(path).read()[4:]):
                    self._document.budget.charge(len(piece))
                    pieces.append(piece)
                    if len(pieces) * _PIECE > self._out.job["max_child"] + _PIECE:
                        raise Refusal("too_large", "an object is over the input limit")
                embedder.embedded(b"".join(pieces))

    def link_target(self, link: Element) -> str:
        return fields.address(attribute(link, "dest"), attribute(link, "bookmark"))

    def bound_value(self, control: Element) -> str:
        return ""

    def form_value(self, begin: Element) -> str:
        """It is stored as in a doc file."""
        with self._out.part("the value of a form field"):
            return extras.form_value(binascii.a2b_base64(begin.findtext("{*}fldData") or ""), 0)
        return ""

    def note_label(self, kind: NoteKind, reference: Element) -> str:
        label = self._findings.notes.label(kind, object(), not has_flag(reference, "suppressRef"))
        story = Story(self, self._findings, f"the {kind}s")
        self._asides[kind] += note(story.within(reference), label)
        return label

    def note_picture(self, picture: Element) -> None:
        name = picture.get("src", "")
        if name in self._pictures:
            data = partial(self._decoded, self._pictures[name])
            self._findings.picture(
                name, name.rpartition("/")[2], data, *pictures.placement(picture)
            )
        elif details.is_remote(name):
            self._out.active("external_reference", name)

    def referred_blocks(self, reference: Element) -> Iterable[Block]:
        return ()


def read(document: Document, out: Output) -> None:
    findings = Findings(out)
    findings.write_page(_File(document, findings).blocks())
