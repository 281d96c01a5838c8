"""The first reader for PowerPoint's XML formats: a page for each slide."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache, partial

from sandboxx_guest.containers.document import Document
from sandboxx_guest.containers.markup import Element
from sandboxx_guest.containers.package import Package
from sandboxx_guest.output.blocks import Aside, Block, Cell, Paragraph, Table, flattened, plain
from sandboxx_guest.output.writer import Output
from sandboxx_guest.readers.common import losses
from sandboxx_guest.readers.common.drawingml import (
    Links,
    graphic_blocks,
    integer,
    local_name,
    paragraphs,
    text_blocks,
)
from sandboxx_guest.readers.slides.pptx_parts import (
    Part,
    box_of,
    has_content,
    list_styles,
    placeholder_type,
    shapes_of,
)
from sandboxx_guest.readers.slides.reading_order import Placed, in_reading_order
from sandboxx_guest.readers.slides.roles import MARGINS, Role, in_role

_OFF, _ON = ("0", "false"), ("1", "true")
_ROLES: dict[str | None, Role] = {
    None: "text",
    "title": "title",
    "ctrTitle": "title",
    "hdr": "header",
    "ftr": "footer",
    "dt": "date",
    "sldNum": "number",
}
_PARENTS = ("slideLayout", "slideMaster", "notesMaster")


def _role(shape: Element) -> Role:
    return _ROLES.get(placeholder_type(shape), "content")


def _cell(cell: Element, links: Links) -> Cell:
    spans = (integer(cell.get(name), 1) for name in ("gridSpan", "rowSpan"))
    return Cell(flattened(text_blocks(cell, links)), *spans)


def _table(table: Element, links: Links) -> Table:
    """A cell that a merge covers is in the file too, and nearly always empty."""
    rows = table.iterchildren("{*}tr")
    return Table([_cell(cell, links) for cell in row.iterchildren("{*}tc")] for row in rows)


def _slide_names(package: Package, presentation: Element, main: str) -> list[str]:
    """A slide whose relationship is missing has an empty name, and keeps its place."""
    links = package.relationships(main)
    names = []
    for entry in presentation.iterfind("{*}sldIdLst/{*}sldId"):
        ids = [value for key, value in entry.items() if key.endswith("}id")]
        names.append(next((links[id_].target for id_ in ids if id_ in links), ""))
    return names


class _Reader:
    def __init__(self, package: Package, main: str, size: Element | None, out: Output) -> None:
        self._package = package
        self._main = main
        self._width, self._height = (
            0 if size is None else integer(size.get(n)) for n in ("cx", "cy")
        )
        self._out = out
        self._shared = cache(partial(Part, package))
        self._authors = cache(self._load_authors)
        self._number = 0
        self._margins: set[str] = set()  # the headers and footers of this slide and its notes

    def _load_authors(self) -> dict[str | None, str]:
        names = (
            n for k in ("commentAuthors", "authors") for n in self._package.related(self._main, k)
        )
        authors = (a for name in names if name in self._package for a in self._package.xml(name))
        return {author.get("id"): author.get("name", "") for author in authors}

    def _parents(self, part: Part) -> list[Part]:
        parents = []
        with self._out.part("the layout or master"):
            for kind in _PARENTS:
                if names := part.related(kind):
                    parents.append(part := self._shared(names[0]))
        return parents

    def _shape(self, part: Part, shape: Element, parents: Sequence[Part]) -> Iterable[Block]:
        if local_name(shape) == "grpSp":
            return self._shapes(part, shapes_of(shape), parents, in_group=True)
        if local_name(shape) != "graphicFrame":
            role = _role(shape)
            for field in shape.iterfind(".//{*}fld[@type='slidenum']/{*}t"):
                field.text = "" if role == "number" else str(self._number)
            blocks = list(text_blocks(shape, part.links, list_styles(shape, parents)))
            self._margins.update(plain(block.content) for block in blocks if role in MARGINS)
            return in_role(role, blocks)
        if (table := shape.find(".//{*}tbl")) is not None:
            return [_table(table, part.links)]
        found: list[Block] = []
        with self._out.part("a chart or diagram"):
            found.extend(graphic_blocks(self._package, shape, part.links))
        return found

    def _shapes(
        self,
        part: Part,
        shapes: Iterable[Element],
        parents: Sequence[Part],
        *,
        in_group: bool = False,
    ) -> Iterator[Block]:
        placed, margins = [], []
        for shape in filter(has_content, shapes):
            role, text = _role(shape), "".join(t.text or "" for t in shape.iter("{*}t"))
            is_drawn = next(shape.iter("{*}graphicFrame"), None) is not None
            if role in MARGINS:
                margins.append(Placed(shape, None, False, text))
            elif text.strip() or is_drawn:
                placed.append(Placed(shape, box_of(shape, parents), role == "title", text))
        is_slide = local_name(part.root) == "sld"
        for shape, box, _, text in (*in_reading_order(placed), *margins):
            if text and any(p.get("hidden") in _ON for p in shape.iterfind("*/{*}cNvPr")):
                self._out.warn("hidden_text", losses.HIDDEN_SHAPE)
            elif (
                text
                and box
                and is_slide
                and not in_group
                and box.is_outside(self._width, self._height)
            ):
                self._out.warn("hidden_text", losses.OFF_THE_SLIDE)
            yield from self._shape(part, shape, parents)

    def _showing_through(self, part: Part, parents: Sequence[Part]) -> Iterator[Block]:
        """What its layout and its master add to a slide or a notes page."""
        for parent in parents:
            if part.root.get("showMasterSp") in _OFF:
                break
            yield from self._shapes(parent, (s for s in parent.shapes if _role(s) == "text"), ())
            part = parent

    def _comments(self, name: str) -> Iterator[Aside]:
        for comment in self._package.xml(name).iter("{*}cm", "{*}reply"):
            # A modern comment has a text body, and its replies stand inside it.
            lines = [text.text or "" for text in comment.iterchildren("{*}text")]
            lines += (
                line for body in comment.iterchildren("{*}txBody") for line in paragraphs(body)
            )
            author = self._authors().get(comment.get("authorId"))
            if any(lines):
                text = (f"{author}: " if author else "") + "\n".join(lines)
                yield Aside("comment", [Paragraph(text)])

    def write_slide(self, name: str, number: int) -> None:
        out, self._number = self._out, number
        self._margins.clear()
        slide = Part(self._package, name)
        parents = self._parents(slide)
        out.add(self._shapes(slide, slide.shapes, parents))
        if not out.page_has_text() and slide.root.find("{*}cSld//{*}pic") is not None:
            out.warn("no_text_layer", losses.ONLY_PICTURES)
        out.add(self._showing_through(slide, parents))
        if slide.related("control"):
            out.warn("embedded_files", losses.ACTIVE_X)
        for part in slide.related("notesSlide"):
            with out.part("the notes"):
                notes = Part(self._package, part)
                parents = self._parents(notes)
                out.add([Aside("note", self._shapes(notes, notes.shapes, parents))])
                out.add([Aside("note", self._showing_through(notes, parents))])
        for part in slide.related("comments"):
            with out.part("the comments"):
                out.add(self._comments(part))
        if slide.root.get("show") in _OFF and out.page_has_text():
            out.warn("hidden_text", losses.HIDDEN_SLIDE)

    def write_handout(self) -> None:
        """The text that printed handouts carry, which belongs to no slide."""
        with self._out.part("the handout master"):
            for name in self._package.related(self._main, "handoutMaster")[:1]:
                part = Part(self._package, name)
                for shape in part.shapes:
                    for field in shape.iterfind(".//{*}fld/{*}t") if _role(shape) != "text" else ():
                        field.text = ""
                new = (s for s in part.shapes if not self._margins.issuperset(paragraphs(s)))
                self._out.add(self._shapes(part, new, ()))


def read(document: Document, out: Output) -> None:
    package = document.package
    main = package.main_part() or "ppt/presentation.xml"
    presentation = package.xml(main)
    names = _slide_names(package, presentation, main)
    reader = _Reader(package, main, presentation.find("{*}sldSz"), out)
    numbers = out.pages(len(names))
    package.expect(names[number - 1] for number in numbers)
    for number in numbers:
        with out.page(number):
            reader.write_slide(names[number - 1], number)
            if number == len(names):
                reader.write_handout()
