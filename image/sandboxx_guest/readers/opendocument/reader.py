"""The first reader for OpenDocument texts, sheets, presentations and drawings, zipped or flat."""

import itertools
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Literal

from lxml import etree

from sandboxx_guest.containers import markup
from sandboxx_guest.containers.document import Document
from sandboxx_guest.containers.markup import Element
from sandboxx_guest.output.blocks import Aside, Block, Paragraph, plain
from sandboxx_guest.output.writer import Output
from sandboxx_guest.readers.common.losses import HIDDEN_SHEET, HIDDEN_SLIDE
from sandboxx_guest.readers.opendocument import source, xml
from sandboxx_guest.readers.opendocument.context import Context
from sandboxx_guest.readers.opendocument.plain_cells import with_plain_cells_joined
from sandboxx_guest.readers.opendocument.shapes import has_text_outside, in_reading_order
from sandboxx_guest.readers.opendocument.styles import Styles
from sandboxx_guest.readers.opendocument.text import Walker
from sandboxx_guest.readers.opendocument.xml import (
    DRAW,
    HEADING,
    LIST,
    LOEXT,
    PARAGRAPH,
    PRESENTATION,
    ROW,
    SHEET,
    SLIDE,
    STYLE,
    TABLE,
    TEXT,
    Placed,
)
from sandboxx_guest.shared.errors import Refusal

_CUTS = {"odt": (PARAGRAPH, HEADING, LIST, ROW), "ods": (ROW, SHEET)}
_NOTES = PRESENTATION + "notes"
# In a sheet's margins and on a master these are filled in at printing; the file holds dummies.
_PRINT_FIELDS = ("page-number", "page-count", "date", "time", "title", "file-name")
_SLIDE_MARGINS = ("header", "footer", "date-time")

_unnumbered_text = etree.XPath(".//text()[local-name(..) != 'page-number']", smart_strings=False)


def _margins(masters: Iterable[Element], kind: str) -> Iterator[Element]:
    """The headers or the footers that are switched on: for first, left and other pages."""
    for margin in itertools.chain.from_iterable(masters):
        name = str(margin.tag).rpartition("}")[2]
        if name.startswith(kind) and margin.get(STYLE + "display") != "false":
            yield margin


def _is_field(margin: Element, field: str, max_words: int) -> bool:
    words = "".join(margin.itertext()).split()
    return margin.find(f".//{TEXT}{field}") is not None and len(words) <= max_words


def _is_stock(master: Element) -> bool:
    """Whether the margins are those of every new sheet: its name above, "Page 1" below."""
    headers, footers = (list(_margins([master], kind)) for kind in ("header", "footer"))
    if len(headers) != 1 or len(footers) != 1:
        return False
    if "".join(headers[0].itertext()).strip() == "???":  # some writers keep only the dummies
        return re.fullmatch(r"\w+ 1", "".join(footers[0].itertext()).strip()) is not None
    return _is_field(headers[0], "sheet-name", 1) and _is_field(footers[0], "page-number", 2)


def _has_text(block: Block) -> bool:
    return not isinstance(block, Paragraph) or bool(plain(block.content).strip())


class _Reader:
    def __init__(self, document: Document, out: Output) -> None:
        self._document = document
        self._out = out
        self._context = Context(document, out)
        self._count = 0
        self._cuts = _CUTS.get(document.format, (SLIDE,))
        self._declared: dict[tuple[object, str | None], str] = {}
        self._root, self._body = xml.open_body(source.content_pieces(document), self._cuts)
        self._styles = self._master_styles = Styles(self._root)
        self._is_large_sheet = False
        if document.format == "ods":
            self._context.has_dummy_results = source.has_dummy_results(document)
            self._is_large_sheet = source.survey(document).size > source.PIECE

    def _reopened(self) -> Iterator[Placed]:
        pieces = source.content_pieces(self._document)
        if self._is_large_sheet:
            pieces = with_plain_cells_joined(
                pieces, self._styles.marking_cells, formulas=not self._context.has_dummy_results
            )
        return xml.open_body(pieces, self._cuts)[1]

    def _announce(self, count: int) -> list[int]:
        self._count = count
        numbers = self._out.pages(count)
        package = source.package_of(self._document)
        if package and "styles.xml" in package:
            with self._out.part("the styles, headers and footers"):
                shared = markup.parse(markup.without_idle_doctype(package.read("styles.xml")))
                # Each of the two parts has automatic styles of its own, under the same names.
                self._styles, self._master_styles = Styles(shared, self._root), Styles(shared)
        return numbers

    def _walker(self, styles: Styles, place: str, fields: dict[str, str] | None = None) -> Walker:
        walker = Walker(self._context, styles, place)
        walker.fields = fields or {}
        return walker

    def _write(self, walker: Walker, elements: Iterable[Element]) -> bool:
        """Write the elements and then their asides. The result is whether they held any text."""
        has_text = False

        def watched(blocks: Iterable[Block]) -> Iterator[Block]:
            nonlocal has_text
            for block in blocks:
                if isinstance(block, Aside) and not has_text:
                    block = block._replace(blocks=watched(block.blocks))
                else:
                    has_text = has_text or _has_text(block)
                yield block

        try:
            self._out.add(watched(walker.blocks(elements)))
        except etree.XMLSyntaxError:
            self._out.add(walker.asides())
            raise
        self._out.add(watched(walker.asides()))
        return has_text

    def _write_aside(
        self, kind: Literal["header", "footer", "note"], walker: Walker, elements: Iterable[Element]
    ) -> None:
        self._out.add([Aside(kind, itertools.chain(walker.blocks(elements), walker.asides()))])

    def _write_margins(
        self, masters: Iterable[Element], kind: Literal["header", "footer"], fields: dict[str, str]
    ) -> None:
        # Page styles often repeat one header, each with the number of another page.
        different = {tuple(_unnumbered_text(m)): m for m in _margins(masters, kind)}
        if different:
            walker = self._walker(self._master_styles, f"a {kind}", fields)
            self._write_aside(kind, walker, different.values())

    def text(self) -> None:
        for number in self._announce(1):
            try:
                with self._out.page(number):
                    self._write_margins(self._styles.masters.values(), "header", {})
                    walker = self._walker(self._styles, "the body")
                    body = walker.within_sections(element for _, element in self._body)
                    walker.pictures.hand_over(has_text=self._write(walker, body))
                    self._write_margins(self._styles.masters.values(), "footer", {})
            finally:  # out here they crowd out none of the few warnings that a page may have
                self._context.warn_of_hidden_text()

    def _groups(
        self, blocks: Iterable[Placed], tag: str
    ) -> Iterator[tuple[Element, Iterator[Placed]]]:
        for top, group in itertools.groupby(blocks, key=lambda block: block[0]):
            if top.tag == tag:
                yield top, group
            elif str(top.tag).endswith("-decl"):
                self._declared[top.tag, top.get(PRESENTATION + "name")] = top.text or ""

    def paged(self, tag: str, write: Callable[[int, Element, Iterator[Element]], None]) -> None:
        """Write each wanted sheet or slide."""
        count = (self._is_large_sheet and source.survey(self._document).sheets) or 0
        broken = False
        if not count:
            try:
                for _ in self._groups(self._reopened(), tag):
                    count += 1
            except etree.XMLSyntaxError:
                if not count:
                    raise
                broken = True
        numbers = self._announce(count)
        if broken:
            self._out.warn("damaged", "its XML breaks off, and what follows could not be read")
        groups = self._groups(self._reopened() if self._is_large_sheet else self._body, tag)
        for previous, number in itertools.pairwise([0, *numbers]):
            found = None
            with suppress(etree.XMLSyntaxError):
                found = next(itertools.islice(groups, number - previous - 1, None), None)
            with self._out.page(number, found[0].get(TABLE + "name") if found else None):
                if not found:
                    raise Refusal("corrupt", "its XML breaks off")
                write(number, found[0], (block for _, block in found[1]))
                self._context.warn_of_hidden_text()

    def sheet(self, _number: int, sheet: Element, blocks: Iterator[Element]) -> None:
        name = sheet.get(TABLE + "name", "")
        self._out.add([Paragraph(xml.one_line(name), "heading", 1)])
        style = sheet.get(TABLE + "style-name")
        if self._styles.get("table", style, TABLE + "display") == "false":
            self._out.warn("hidden_text", HIDDEN_SHEET)
        page_style = self._styles.get("table", style, STYLE + "master-page-name") or "Default"
        master = self._styles.masters.get(page_style)
        masters = [] if master is None or _is_stock(master) else [master]
        fields = {TEXT + field: "" for field in _PRINT_FIELDS} | {TEXT + "sheet-name": name}
        self._write_margins(masters, "header", fields)
        self._write(self._walker(self._styles, "a sheet"), blocks)
        self._write_margins(masters, "footer", fields)

    def slide(self, number: int, slide: Element, _blocks: Iterator[Element]) -> None:
        master = self._styles.masters.get(slide.get(DRAW + "master-page-name"))
        style = slide.get(DRAW + "style-name")
        if self._styles.get("drawing-page", style, PRESENTATION + "visibility") == "hidden":
            self._out.warn("hidden_text", HIDDEN_SLIDE)
        layout = None if master is None else master.get(STYLE + "page-layout-name")
        if has_text_outside(slide, self._master_styles.layouts.get(layout)):
            self._out.warn("hidden_text", "there is text beside the page")
        self._write_drawing(number, slide, master)
        for notes in slide.iterchildren(_NOTES):
            notes_master = None if master is None else master.find(_NOTES)
            self._write_drawing(number, notes, notes_master)

    def _write_drawing(self, number: int, page: Element, master: Element | None) -> None:
        """A slide or its notes page: its own shapes, then those that its master shows on it."""
        fields = {TEXT + "page-number": str(number), TEXT + "page-count": str(self._count)}
        for kind in _SLIDE_MARGINS:
            name = page.get(f"{PRESENTATION}use-{kind}-name")
            fields[PRESENTATION + kind] = self._declared.get(
                (f"{PRESENTATION}{kind}-decl", name), ""
            )
        fields[TEXT + "page-name"] = fields[LOEXT + "page-name"] = page.get(DRAW + "name", "")

        def shown(switch: str) -> bool:
            style = page.get(DRAW + "style-name")
            return self._styles.get("drawing-page", style, PRESENTATION + switch) != "false"

        def is_real(shape: Element) -> bool:
            kind = shape.get(PRESENTATION + "class")
            return kind is None or (kind in _SLIDE_MARGINS and shown(f"display-{kind}"))

        def shapes(holder: Element) -> list[Element]:
            return in_reading_order(shape for shape in holder if shape.tag != _NOTES)

        place = "a slide" if self._document.format == "odp" else "a drawing"
        walker = self._walker(self._styles, place, fields)
        if page.tag == SLIDE:
            walker.pictures.hand_over(has_text=self._write(walker, shapes(page)))
        else:
            self._write_aside("note", walker, shapes(page))
        if master is not None and shown("background-objects-visible"):
            fields |= {TEXT + "date": "", TEXT + "time": ""}
            walker = self._walker(self._master_styles, "a master", fields)
            self._write_aside("footer", walker, filter(is_real, shapes(master)))


def read(document: Document, out: Output) -> None:
    reader = _Reader(document, out)
    try:
        if document.format == "odt":
            reader.text()
        elif document.format == "ods":
            reader.paged(SHEET, reader.sheet)
        else:
            reader.paged(SLIDE, reader.slide)
    except RecursionError:  # each of an object and the document around it may nest to the limit
        raise markup.too_deep() from None
