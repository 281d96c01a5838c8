"""PowerPoint 97 to 2003, from its records: a page for each slide."""

from collections.abc import Iterable, Iterator

from sandboxx_guest.containers.document import Document
from sandboxx_guest.output.blocks import Aside, Block, Paragraph, flattened, plain
from sandboxx_guest.output.writer import Output
from sandboxx_guest.readers.common import losses
from sandboxx_guest.readers.slides import ppt_records
from sandboxx_guest.readers.slides.ppt_records import (
    NOTES_MARGINS,
    NOTHING,
    SLIDE_MARGINS,
    Margins,
    Presentation,
    Record,
)
from sandboxx_guest.readers.slides.ppt_shapes import SLIDE_NUMBER, Drawing, Shape
from sandboxx_guest.readers.slides.ppt_text import Context, master_bullets
from sandboxx_guest.readers.slides.roles import MARGINS, Role, in_role

# The records that say what an asterisk in a text stands for.
_DATE, _HEADER, _FOOTER = 0x0FF8, 0x0FF9, 0x0FFA
_TODAY = (0x0FF7, 0x1015)


class _Page:
    """One slide with its notes."""

    def __init__(self, presentation: Presentation, number: int, out: Output) -> None:
        self._presentation = presentation
        self._number = number
        self._out = out
        self._written: set[str] = set()  # so that a footer is given once

    def _context(self, margins: Margins, master: Record) -> Context:
        fields = dict.fromkeys(_TODAY, "") | {SLIDE_NUMBER: str(self._number), _DATE: margins.date}
        fields |= {_HEADER: margins.header, _FOOTER: margins.footer}
        presentation = self._presentation
        return Context(fields, master_bullets(master), presentation.fonts, presentation.targets)

    def _blocks(self, shapes: Iterable[Shape], *, only_new: bool = False) -> Iterator[Block]:
        for shape in shapes:
            text = " ".join(plain(flattened(shape.blocks)).split())
            if text and not (text in self._written and (only_new or shape.role in MARGINS)):
                self._written.add(text)
                if shape.is_hidden:
                    self._out.warn("hidden_text", losses.HIDDEN_SHAPE)
                yield from shape.blocks

    def _inherited(self, own: list[Shape], master: Record, margins: Margins) -> Iterator[Block]:
        """The master's text boxes, and the headers and footers that the page has no shape for."""
        roles = {shape.role for shape in own}
        shown = {"text"} | ({"header", "footer"} - roles)
        shapes = Drawing(master, [], self._context(margins, NOTHING)).shapes()
        shapes = [shape for shape in shapes if shape.role in shown]
        fixed: tuple[Role, ...] = ("date", "header", "footer")
        for role, text in zip(fixed, margins, strict=True):
            if role not in roles:
                shapes.append(Shape(role, in_role(role, [Paragraph(text.strip())])))
        return self._blocks(shapes, only_new=True)

    def _write_slide(self, slide: Record) -> None:
        presentation, out, master = self._presentation, self._out, NOTHING
        with out.part("the master"):
            master = presentation.master(slide)
        margins = presentation.margins(slide, SLIDE_MARGINS)
        texts = presentation.texts[self._number - 1]
        shapes = Drawing(slide, texts, self._context(margins, master)).shapes()
        out.add(self._blocks(shapes))
        if not self._written and any(shape.role == "picture" for shape in shapes):
            out.warn("no_text_layer", losses.ONLY_PICTURES)
        if any(s.blocks and s.box and s.box.is_outside(*presentation.size) for s in shapes):
            out.warn("hidden_text", losses.OFF_THE_SLIDE)
        with out.part("the master"):
            shown = master if ppt_records.shows_master(slide) else NOTHING
            out.add(self._inherited(shapes, shown, margins))

    def _write_notes(self, notes: Record) -> None:
        margins = self._presentation.margins(notes, NOTES_MARGINS)
        shapes = Drawing(notes, [], self._context(margins, NOTHING)).shapes()
        self._out.add([Aside("note", self._blocks(shapes))])
        master = self._presentation.notes_master()
        self._out.add([Aside("note", self._inherited(shapes, master, margins))])

    def write(self) -> None:
        presentation, out, slide = self._presentation, self._out, NOTHING
        with out.part("a slide"):  # its title and outline may still be in the list of slides
            slide = presentation.slide(self._number)
        self._write_slide(slide)
        with out.part("the notes"):
            if (notes := presentation.notes(slide)).body:
                self._write_notes(notes)
        out.add(Aside("comment", [Paragraph(text)]) for text in ppt_records.comments(slide))
        if ppt_records.is_hidden(slide) and out.page_has_text():
            out.warn("hidden_text", losses.HIDDEN_SLIDE)
        if self._number == len(presentation.slides):
            with out.part("the handout master"):
                margins = presentation.margins(NOTHING, NOTES_MARGINS)
                out.add(self._inherited([], presentation.handout_master(), margins))


def write(presentation: Presentation, out: Output) -> None:
    for number in out.pages(len(presentation.slides)):
        with out.page(number):
            _Page(presentation, number, out).write()


def read(document: Document, out: Output) -> None:
    ole, presentation = document.ole, None
    with out.part("the list of slides"):
        streams = (ole.openstream(name).read() for name in ("PowerPoint Document", "Current User"))
        presentation = Presentation(*streams)
    if presentation:
        write(presentation, out)
    else:  # the library finds slides with no list to go by
        from sandboxx_guest.readers.common import office_oxide

        office_oxide.read(document, out)
