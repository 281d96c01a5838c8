"""What a PDF holds beside its pages' content: annotations and bookmarks."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

from sandboxx_guest.output.blocks import Aside, Block, Paragraph
from sandboxx_guest.output.writer import Output
from sandboxx_guest.readers.pdf import forms
from sandboxx_guest.readers.pdf.binding import MupdfError, mupdf
from sandboxx_guest.readers.pdf.lines import PageLink
from sandboxx_guest.readers.pdf.mupdf import Object, Page, Pdf, get, items, text_of, transformed
from sandboxx_guest.readers.pdf.printed import annotation_drawing
from sandboxx_guest.readers.pdf.structure.line import Box, Line
from sandboxx_guest.readers.pdf.text import drawn_text

_MOST_PAIRS = 1_000_000  # of a value and a line that may be its label
# These may show words of their own, which are nowhere but in their appearance.
_SHOWING = ("Stamp", "Watermark", "FreeText", "Widget")


class Annotations:
    """A page's. What cannot be read of them here is met again, and warned of, in `blocks`."""

    def __init__(self, page: Page) -> None:
        self._page = page
        self.links: list[PageLink] = []
        self._notes: list[tuple[str, Object]] = []
        self._entries: dict[int, forms.Entry] = {}  # by their place among the notes
        self._placed: set[int] = set()
        for annotation in items(get(mupdf.PdfPage_obj(page), "Annots")):
            with suppress(MupdfError):
                self._sort(annotation)

    def _sort(self, annotation: Object) -> None:
        kind = mupdf.pdf_to_name(get(annotation, "Subtype"))
        if kind == "Link":  # its own text describes what the page already says
            if target := mupdf.pdf_to_text_string(get(annotation, "A/URI")).strip():
                self.links.append((self._box(annotation), target))
        elif kind != "Popup":  # which repeats its parent's text
            self._notes.append((kind, annotation))
            if kind == "Widget" and (entry := forms.entry(annotation, self._box(annotation))):
                self._entries[len(self._notes) - 1] = entry

    def _box(self, annotation: Object) -> Box:
        box = mupdf.pdf_to_rect(get(annotation, "Rect"))
        return transformed((box.x0, box.y0, box.x1, box.y1), self._matrix)

    @cached_property
    def _matrix(self) -> Object:
        matrix = mupdf.fz_scale(1, 1)
        mupdf.pdf_page_transform(self._page, mupdf.new_FzRect(), matrix)
        return matrix

    @property
    def fields(self) -> list[Box]:
        return [entry.box for entry in self._entries.values()]

    def values_beside(self, lines: list[Line]) -> list[Line]:
        """The form's values that have a printed label among the lines. `blocks` then omits them."""
        if len(lines) * len(self._entries) > _MOST_PAIRS:
            return []
        placed = {index: forms.placed(entry, lines) for index, entry in self._entries.items()}
        self._placed = {index for index, line in placed.items() if line}
        return [line for line in placed.values() if line]

    def blocks(self, out: Output) -> list[Block]:
        """Comments, stamps and form values, each on a line of its own."""
        blocks: list[Block] = []
        # A field can have several widgets.
        fields = {forms.field_line(self._notes[index][1]) for index in self._placed} - {""}
        for index, (kind, annotation) in enumerate(self._notes):
            if index in self._placed:
                continue
            with out.part("an annotation"):
                text = forms.field_line(annotation) if kind == "Widget" else _comment(annotation)
                if kind == "Widget" and text:
                    if text in fields:
                        continue
                    fields.add(text)
                if (not text or kind == "Stamp") and _may_show_text(annotation, kind):
                    drawn = self._drawn(annotation)
                    text = text if drawn in text else f"{drawn}\n{text}".strip()
                if text:
                    blocks.append(_block(kind, text))
        return blocks

    def _drawn(self, annotation: Object) -> str:
        loaded = self._loaded.get(mupdf.pdf_to_num(annotation))
        return drawn_text(annotation_drawing(loaded)).strip() if loaded else ""

    @cached_property
    def _loaded(self) -> dict[int, Object]:
        return _loaded_annotations(self._page)


def _block(kind: str, text: str) -> Block:
    if kind in ("Widget", "Stamp", "Watermark"):
        return Paragraph(text)
    return Aside("text_box" if kind == "FreeText" else "comment", [Paragraph(text)])


def _comment(annotation: Object) -> str:
    if plain := text_of(get(annotation, "Contents")):
        return plain
    if rich := text_of(get(annotation, "RC")):
        import html

        rich = re.sub(r"</p>|<br\s*/?>", "\n", rich)
        return html.unescape(re.sub(r"<[^<>]*>", "", rich)).strip()
    return ""


def _may_show_text(annotation: Object, kind: str) -> bool:
    """A tick box is left out: it has an appearance for each state, drawn in a symbol font."""
    return kind in _SHOWING and bool(mupdf.pdf_is_stream(get(annotation, "AP/N")))


def _loaded_annotations(page: Page) -> dict[int, Object]:
    """The annotations that MuPDF can draw, by object number."""
    loaded = {}
    for annotation, following in (
        (mupdf.pdf_first_annot(page), mupdf.pdf_next_annot),
        (mupdf.pdf_first_widget(page), mupdf.pdf_next_widget),
    ):
        while annotation.m_internal:
            loaded[mupdf.pdf_to_num(mupdf.pdf_annot_obj(annotation))] = annotation
            annotation = following(annotation)
    return loaded


def bookmarks(pdf: Pdf, count: int) -> dict[int, list[str]]:
    """Titles by the number of the page that they point to; the last page if they point to none."""
    titles: dict[int, list[str]] = {}
    outline = mupdf.pdf_load_outline(pdf)
    waiting = [outline.m_internal]
    while waiting:
        if item := waiting.pop():
            number = item.page.page + 1
            titles.setdefault(number if 1 <= number <= count else count, []).append(
                item.title or ""
            )
            waiting += item.next, item.down
    return titles


def new_titles(titles: list[str], text: str) -> Iterator[Paragraph]:
    """A line for each bookmark that does not merely repeat a heading of its page."""
    said = " ".join(text.split()) if titles else ""
    for title in dict.fromkeys(" ".join(title.split()) for title in titles):
        if title not in said:
            yield Paragraph(title)
