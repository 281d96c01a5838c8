"""Word documents and templates (docx, docm, dotx, dotm), strict or transitional."""

from collections.abc import Iterable, Iterator
from functools import cached_property, partial
from itertools import groupby
from typing import Literal

from sandboxx_guest.containers import markup
from sandboxx_guest.containers.document import Document
from sandboxx_guest.containers.markup import Element
from sandboxx_guest.containers.package import Relationship
from sandboxx_guest.output.blocks import Block, Paragraph, Table
from sandboxx_guest.output.writer import Output
from sandboxx_guest.readers.common import drawingml
from sandboxx_guest.readers.common.losses import ACTIVE_X
from sandboxx_guest.readers.common.symbols import checkbox
from sandboxx_guest.readers.word import fields
from sandboxx_guest.readers.word.docx import elements, pictures
from sandboxx_guest.readers.word.docx.bindings import Bindings
from sandboxx_guest.readers.word.docx.elements import NAMES, attribute, has_flag, integer, is_on
from sandboxx_guest.readers.word.docx.lists import Lists
from sandboxx_guest.readers.word.docx.story import Story
from sandboxx_guest.readers.word.docx.styles import Styles
from sandboxx_guest.readers.word.findings import (
    BODY,
    NOTE_KINDS,
    Findings,
    NoteKind,
    Notes,
    aside,
    note,
    until_damage,
)
from sandboxx_guest.shared.errors import Refusal

_STREAMED = ["{*}" + name for name in elements.BLOCKS]


def _held(blocks: Iterable[Block]) -> Iterator[Block]:
    """Blocks that can be kept, as in a cell, and gone through more than once."""
    for block in blocks:
        if isinstance(block, Table):
            yield block._replace(rows=list(block.rows))
        elif isinstance(block, Paragraph):
            yield block
        else:
            yield block._replace(blocks=list(_held(block.blocks)))


def _note_around(block: Element) -> Element | None:
    return next(block.iterancestors("{*}footnote", "{*}endnote", "{*}comment"), None)


class _Parts:
    """The main part of a package, or its building blocks, with the parts that belong to it."""

    def __init__(self, document: Document, main: str, findings: Findings, inserted: bool) -> None:
        self.document = document
        self.package = package = document.package
        self.findings = findings
        self.inserted = inserted
        self.bindings = Bindings(package, main)
        self.links: dict[str, Relationship] = {}
        self._main = main
        self._out = out = findings.out
        with out.part("the headers, footers and notes"):
            self.links = package.relationships(main)
        self.styles = Styles()
        with out.part("the styles"):
            self.styles = Styles(self._optional("styles"))
        self.lists = Lists(None, self.styles)
        with out.part("the list numbers"):
            self.lists = Lists(self._optional("numbering"), self.styles)

    def _related(self, kind: str) -> list[str]:
        """Sorted so that header2 comes before header10."""
        links = (link for link in self.links.values() if link.kind == kind and not link.external)
        return sorted({link.target.lower() for link in links}, key=lambda name: (len(name), name))

    def _optional(self, kind: str) -> Element | None:
        """Word passes over missing settings."""
        return next((self.package.xml(n) for n in self._related(kind) if n in self.package), None)

    @cached_property
    def notes(self) -> Notes:
        notes = self.findings.notes
        with self._out.part("the format of the note numbers"):
            root = None if self.inserted else self._optional("settings")
            for kind in NOTE_KINDS:
                if root is not None and (found := root.find(f"{{*}}{kind}Pr")) is not None:
                    notes.styles[kind] = attribute(found.find("{*}numFmt")) or notes.styles[kind]
                    notes.starts[kind] = integer(found.find("{*}numStart"), 1)
        return notes

    def _story(self, part: str, place: str) -> Story:
        links = self.links if part == self._main else self.package.relationships(part)
        if any(link.kind == "control" and not link.external for link in links.values()):
            self._out.warn("embedded_files", ACTIVE_X)
        return Story(_Part(self, links), self.findings, place)

    def _stream(self, part: str) -> Iterator[Element]:
        """One paragraph or table row at a time."""
        return elements.outermost(markup.stream(self.package.stream(part), _STREAMED))

    def blocks(self) -> Iterator[Block]:
        yield from self._margins("header")
        body = self._story(self._main, BODY).blocks(self._stream(self._main))
        yield from until_damage(body, self._out)
        yield from self._margins("footer")
        for kind in (*NOTE_KINDS, "comment"):
            for part in self._related(kind + "s"):
                with self._out.part(f"the {kind}s"):
                    yield Paragraph("")
                    yield from self._notes(kind, part)
        for part in self._related("glossaryDocument"):
            with self._out.part("the building blocks"):
                yield from _Parts(self.document, part, self.findings, True).building_blocks()

    def _margins(self, kind: Literal["header", "footer"]) -> Iterator[Block]:
        for part in self._related(kind):
            with self._out.part(f"a {kind}"):
                blocks = self._story(part, f"a {kind}").blocks(self._stream(part))
                yield from self.findings.margin(kind, list(blocks))

    def _notes(self, kind: str, part: str) -> Iterator[Block]:
        story = self._story(part, f"the {kind}s")
        for holder, inside in groupby(self._stream(part), _note_around):
            blocks = list(story.blocks(inside))
            if kind == "comment":
                yield from aside("comment", blocks)
            else:
                key = (self, kind, attribute(holder, "id"))
                yield from note(blocks, self.findings.notes.labels.get(key, ""))

    def building_blocks(self) -> Iterator[Block]:
        """A template's stored passages, without the prompts of its content controls."""
        story = self._story(self._main, "the building blocks")
        for block in self.package.xml(self._main).iterfind("{*}docParts/{*}docPart"):
            if attribute(block.find("{*}docPartPr/{*}category/{*}gallery")) != "placeholder":
                yield from story.within(block)


class _Part:
    """What the elements of one part refer to."""

    def __init__(self, parts: _Parts, links: dict[str, Relationship]) -> None:
        self.styles = parts.styles
        self.lists = parts.lists
        self._parts = parts
        self._links = links
        self._out = parts.findings.out
        self._read: set[str] = set()

    def _named_by(self, element: Element) -> Iterator[Relationship]:
        ids = (value for key, value in element.items() if "relationships}" in key)
        return filter(None, map(self._links.get, ids))

    def link_target(self, link: Element) -> str:
        target = next((found.target for found in self._named_by(link) if found.external), "")
        return fields.address(target, attribute(link, "anchor"))

    def bound_value(self, control: Element) -> str:
        with self._out.part("the data of a content control"):
            return self._parts.bindings.value(control)
        return ""

    def form_value(self, begin: Element) -> str:
        if (box := begin.find("{*}ffData/{*}checkBox")) is not None:
            state = box.find("{*}checked")
            return checkbox(is_on(box.find("{*}default") if state is None else state))
        if (choice := begin.find("{*}ffData/{*}ddList")) is not None:
            entries = [attribute(entry) for entry in choice.iterchildren("{*}listEntry")]
            chosen = integer(choice.find("{*}result"), integer(choice.find("{*}default"), 0))
            return fields.form_value(fields.DROP_DOWN, chosen, entries)
        return ""

    def note_label(self, kind: NoteKind, reference: Element) -> str:
        key = (self._parts, kind, attribute(reference, "id"))
        return self._parts.notes.label(kind, key, not has_flag(reference, "customMarkFollows"))

    def note_picture(self, picture: Element) -> None:
        package = self._parts.package
        for _, name, external in self._named_by(picture):
            if not external and pictures.RASTER.search(name) and name in package:
                self._parts.findings.picture(
                    (package, name),
                    name.rpartition("/")[2],
                    partial(package.stream, name),
                    *pictures.placement(picture),
                )

    def referred_blocks(self, reference: Element) -> Iterator[Block]:
        """No part is read twice, however often it is named."""
        names = [link.target for link in self._named_by(reference) if not link.external]
        unread = [name for name in names if name not in self._read]
        self._read.update(unread)
        if unread and NAMES[reference.tag] == "altChunk":
            with self._out.part("an inserted document"):
                yield from _held(self._chunk(unread[0]))
        elif unread:
            with self._out.part("a chart or diagram"):
                yield from _held(
                    drawingml.graphic_blocks(self._parts.package, reference, self._links)
                )

    def _chunk(self, name: str) -> Iterator[Block]:
        from sandboxx_guest.readers.word.docx import chunks

        parts = self._parts
        chunk = parts.document.holding(parts.package.read(name))
        if chunk.data.startswith(b"PK") and not parts.inserted:
            chunks.report_embedded(chunk, self._out)
            return _blocks(chunk, parts.findings, inserted=True)
        return chunks.blocks(chunk, name, parts.findings)


def _blocks(document: Document, findings: Findings, inserted: bool = False) -> Iterator[Block]:
    main = document.package.main_part()
    if main is None:
        raise Refusal("corrupt", "its main part is missing")
    yield from _Parts(document, main, findings, inserted).blocks()


def read(document: Document, out: Output) -> None:
    findings = Findings(out)
    findings.has_pictures = any("media/" in name for name in document.package.names())
    findings.write_page(_blocks(document, findings))
