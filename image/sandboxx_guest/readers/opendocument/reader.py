"""The first reader for OpenDocument texts, spreadsheets and presentations, zipped or flat."""

import itertools
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

from lxml import etree

from sandboxx_guest.containers.document import Document
from sandboxx_guest.containers.markup import Element
from sandboxx_guest.output.writer import Output
from sandboxx_guest.readers.common.losses import ONLY_PICTURES
from sandboxx_guest.readers.opendocument import xml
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
    Block,
)
from sandboxx_guest.shared.errors import Refusal

_CUTS = {"odt": (PARAGRAPH, HEADING, LIST, ROW), "ods": (ROW, SHEET), "odp": (SLIDE,)}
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


class _Reader:
    def __init__(self, document: Document, out: Output) -> None:
        self._out = out
        self._has_text = False
        self._count = 0
        self._cuts = _CUTS[document.format]
        self._package = document.package if document.data.startswith(b"PK") else None
        self._declared: dict[tuple[object, str | None], str] = {}
        if self._package:
            self._content = self._package.read("content.xml")
        else:
            self._content = xml.without_pictures(document.data)
        if document.format == "ods":
            self._content = xml.with_plain_cells_joined(self._content)
        self._root, self._blocks = xml.open_body(self._content, self._cuts)
        self._styles = self._master_styles = Styles(self._root)

    def _announce(self, count: int) -> list[int]:
        self._count = count
        numbers = self._out.pages(count)
        if self._package and "styles.xml" in self._package:
            with self._out.part("the styles, headers and footers"):
                shared = self._package.xml("styles.xml")
                # Each of the two parts has automatic styles of its own, under the same names.
                self._styles, self._master_styles = Styles(shared, self._root), Styles(shared)
        return numbers

    def _walker(self, styles: Styles, fields: dict[str, str] | None = None) -> Walker:
        walker = Walker(self._package, styles, self._out)
        walker.fields = fields or {}
        return walker

    def _write(self, pieces: Iterable[str]) -> None:
        for piece in pieces:
            self._out.write(piece)
            self._has_text = self._has_text or bool(piece.strip())

    def _write_blocks(self, walker: Walker, blocks: Iterable[Element]) -> None:
        try:
            for block in blocks:
                self._write(walker.text(block))
        except etree.XMLSyntaxError:
            self._write(walker.asides())
            raise
        self._write(walker.asides())

    def _write_body(self, walker: Walker, blocks: Iterable[Element]) -> None:
        self._has_text = False
        self._write_blocks(walker, blocks)
        if walker.has_pictures and not self._has_text:
            self._out.warn("no_text_layer", ONLY_PICTURES)

    def _write_margins(self, masters: Iterable[Element], kind: str, fields: dict[str, str]) -> None:
        # Page styles often repeat one header, each with the number of another page.
        different = {tuple(_unnumbered_text(m)): m for m in _margins(masters, kind)}
        self._write_blocks(self._walker(self._master_styles, fields), different.values())

    def text(self) -> None:
        for number in self._announce(1):
            with self._out.page(number):
                self._write_margins(self._styles.masters.values(), "header", {})
                self._write_body(self._walker(self._styles), (e for _, e in self._blocks))
                self._write_margins(self._styles.masters.values(), "footer", {})

    def _groups(
        self, blocks: Iterable[Block], tag: str
    ) -> Iterator[tuple[Element, Iterator[Block]]]:
        for top, group in itertools.groupby(blocks, key=lambda block: block[0]):
            if top.tag == tag:
                yield top, group
            elif str(top.tag).endswith("-decl"):
                self._declared[top.tag, top.get(PRESENTATION + "name")] = top.text or ""

    def paged(self, tag: str, write: Callable[[int, Element, Iterator[Element]], None]) -> None:
        """Write each wanted sheet or slide."""
        count = xml.count_sheets_quickly(self._content) if tag == SHEET else 0
        broken = False
        if not count:
            try:
                for _ in self._groups(xml.open_body(self._content, self._cuts)[1], tag):
                    count += 1
            except etree.XMLSyntaxError:
                if not count:
                    raise
                broken = True
        numbers = self._announce(count)
        if broken:
            self._out.warn("damaged", "its XML breaks off, and what follows could not be read")
        groups = self._groups(self._blocks, tag)
        for previous, number in itertools.pairwise([0, *numbers]):
            found = None
            with suppress(etree.XMLSyntaxError):
                found = next(itertools.islice(groups, number - previous - 1, None), None)
            with self._out.page(number, found[0].get(TABLE + "name") if found else None):
                if not found:
                    raise Refusal("corrupt", "its XML breaks off")
                write(number, found[0], (block for _, block in found[1]))

    def sheet(self, _number: int, sheet: Element, blocks: Iterator[Element]) -> None:
        name = sheet.get(TABLE + "name", "")
        self._out.write(name + "\n")
        style = sheet.get(TABLE + "style-name")
        page_style = self._styles.get("table", style, STYLE + "master-page-name") or "Default"
        master = self._styles.masters.get(page_style)
        masters = [] if master is None or _is_stock(master) else [master]
        fields = {TEXT + field: "" for field in _PRINT_FIELDS} | {TEXT + "sheet-name": name}
        self._write_margins(masters, "header", fields)
        self._write_blocks(self._walker(self._styles), blocks)
        self._write_margins(masters, "footer", fields)

    def slide(self, number: int, slide: Element, _blocks: Iterator[Element]) -> None:
        master = self._styles.masters.get(slide.get(DRAW + "master-page-name"))
        self._write_drawing(number, slide, master)
        for notes in slide.iterchildren(PRESENTATION + "notes"):
            notes_master = None if master is None else master.find(PRESENTATION + "notes")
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

        def shapes(holder: Element) -> Iterator[Element]:
            return (shape for shape in holder if shape.tag != PRESENTATION + "notes")

        write = self._write_body if page.tag == SLIDE else self._write_blocks
        write(self._walker(self._styles, fields), shapes(page))
        if master is not None and shown("background-objects-visible"):
            fields |= {TEXT + "date": "", TEXT + "time": ""}
            walker = self._walker(self._master_styles, fields)
            self._write_blocks(walker, filter(is_real, shapes(master)))


def read(document: Document, out: Output) -> None:
    reader = _Reader(document, out)
    if document.format == "ods":
        reader.paged(SHEET, reader.sheet)
    elif document.format == "odp":
        reader.paged(SLIDE, reader.slide)
    else:
        reader.text()
