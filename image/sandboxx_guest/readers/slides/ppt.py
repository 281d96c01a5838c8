"""PowerPoint 97 to 2003: the slides and notes from office_oxide, completed from the records.

The library gives the cells of most tables one below the other. It has no comments, headers or
footers, nothing of a notes page but its body, and the text of all masters in one heap. It
loses the outline of a slide whose title is empty.
"""

import re
from collections.abc import Iterable

from sandboxx_guest.containers.document import Document
from sandboxx_guest.output.writer import Output
from sandboxx_guest.readers.common import office_oxide
from sandboxx_guest.readers.common.losses import EMBEDDED, ONLY_PICTURES
from sandboxx_guest.readers.common.office_oxide import Node
from sandboxx_guest.readers.slides import ppt_records
from sandboxx_guest.readers.slides.ppt_records import (
    NOTES_MARGINS,
    SLIDE_MARGINS,
    Presentation,
    Record,
)
from sandboxx_guest.readers.slides.ppt_shapes import shapes, split
from sandboxx_guest.shared.errors import Refusal

_DIRECTORY_ENTRY = 128
_MASTERS = "Slide Master"
_PICTURES = re.compile("Pictures\0".encode("utf-16-le"))


def _without_pictures(data: bytes) -> bytes:
    """Rename the stream of pictures, so that the library does not copy them into its model."""
    renamed = "Picture_\0".encode("utf-16-le")
    return _PICTURES.sub(lambda m: m[0] if m.start() % _DIRECTORY_ENTRY else renamed, data)


def _split(elements: Iterable[Node]) -> list[str]:
    return split("\n".join(office_oxide.lines(elements)))


class _Text:
    """The lines of one slide."""

    def __init__(self, elements: Iterable[Node]) -> None:
        self.lines: list[str] = []
        self._known: set[str] = set()
        for element in elements:
            if element["type"] == "table":
                self.lines += office_oxide.lines([element])
                for row in element["rows"]:
                    self._known.update(*(_split(cell["content"]) for cell in row["cells"]))
            else:
                self.lines += _split([element])
        self._known.update(self.lines)

    def add(self, lines: Iterable[str]) -> None:
        new = [line for line in lines if line and line not in self._known]
        self.lines += new
        self._known.update(new)

    def correct(self, stored: list[str], shown: list[str]) -> None:
        """Put a shape's text in the place of the library's version of it, or else add it."""
        if not self._known.issuperset(stored):
            self.add(shown)
        elif stored != shown:
            for at, line in enumerate(self.lines):
                if line == stored[0] and self.lines[at : at + len(stored)] == stored:
                    self.lines[at : at + len(stored)] = shown
                    self._known.update(shown)
                    return


class _Records:
    """Completes the library's text, and writes it."""

    def __init__(self, presentation: Presentation, out: Output) -> None:
        self._presentation = presentation
        self._out = out

    def _complete(self, text: _Text, page: Record, master: Record, kind: int, number: int) -> None:
        margins = self._presentation.margins(page, kind)
        roles = set()
        outline = self._presentation.outlines[number - 1] if kind == SLIDE_MARGINS else []
        for shape in shapes(page, number, margins, outline):
            roles.add(shape.role)
            text.correct(shape.stored, shape.shown)
            if shape.object_id in self._presentation.embedded_ids:
                self._out.warn("embedded_files", EMBEDDED)
        if kind == SLIDE_MARGINS and "picture" in roles and not text.lines:
            self._out.warn("no_text_layer", ONLY_PICTURES)
        inherited = {"text"} | ({"header", "footer"} - roles)
        for shape in shapes(master, number, margins, []):
            if shape.role in inherited:
                text.add(shape.shown)
        for role, margin in margins._asdict().items():
            if role not in roles:
                text.add(split(margin))

    def complete(self, slide_text: _Text, notes_text: _Text, number: int) -> None:
        presentation = self._presentation
        slide = presentation.slide(number)
        with self._out.part("the tables, headers and footers"):
            self._complete(slide_text, slide, presentation.master(slide), SLIDE_MARGINS, number)
        with self._out.part("the notes"):
            if (notes := presentation.notes(slide)).body:
                master = presentation.notes_master()
                self._complete(notes_text, notes, master, NOTES_MARGINS, number)
        notes_text.lines += (line for text in ppt_records.comments(slide) for line in split(text))
        if number == len(presentation.slides):
            with self._out.part("the handout master"):
                handout = presentation.handout_master()
                self._complete(notes_text, ppt_records.NOTHING, handout, NOTES_MARGINS, number)


def _has_text(section: Node) -> bool:
    return bool(_split([*section["elements"], *(section.get("speaker_notes") or ())]))


def _presentation(document: Document, sections: list[Node]) -> Presentation:
    streams = ("PowerPoint Document", "Current User")
    presentation = Presentation(*(document.ole.openstream(name).read() for name in streams))
    # The masters' text, if there is any, is one more section.
    count = len(presentation.slides)
    extra = [section.get("title") for section in sections[count:]]
    if count and not any(_has_text(s) for s in sections if s.get("title") != _MASTERS):
        # Where it finds no text, the library does not keep the slides apart.
        sections[:] = [{"elements": []}] * count
    elif len(sections) < count or extra not in ([], [_MASTERS]):
        raise Refusal("corrupt", "its list of slides is broken")
    return presentation


def read(document: Document, out: Output) -> None:
    document.ole  # noqa: B018 (opening it runs the guards, before the library sees the file)
    model = office_oxide.load(_without_pictures(document.data), "ppt")
    sections = model["sections"]
    presentation = None
    with out.part("the comments, headers and footers"):
        presentation = _presentation(document, sections)
    if model["metadata"].get("text_truncated") or model["metadata"].get("warnings"):
        out.warn("damaged", "part of the document could not be read")
    for number in out.pages(len(presentation.slides if presentation else sections)):
        section = sections[number - 1]
        with out.page(number):
            slide, notes = _Text(section["elements"]), _Text(section.get("speaker_notes") or ())
            if presentation:
                with out.part("the comments, headers and footers"):
                    _Records(presentation, out).complete(slide, notes, number)
            for line in (*slide.lines, *notes.lines):
                out.write(line + "\n")
