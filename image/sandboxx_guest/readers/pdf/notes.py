"""What a PDF holds beside its pages' content: annotations and bookmarks."""

import re
from collections.abc import Iterator

from sandboxx_guest.output.blocks import Block, Paragraph
from sandboxx_guest.output.writer import Output
from sandboxx_guest.readers.pdf.binding import mupdf
from sandboxx_guest.readers.pdf.forms import field_line
from sandboxx_guest.readers.pdf.messages import ATTACHED
from sandboxx_guest.readers.pdf.mupdf import Object, Page, Pdf, get, items, text_of
from sandboxx_guest.readers.pdf.text import annotation_drawing, drawn_text

# A pop-up repeats its parent's text, and a link's text describes what the page already says.
_REPEATING = ("Popup", "Link")
# These may show words of their own, which are nowhere but in their appearance.
_SHOWING = ("Stamp", "Watermark", "FreeText", "Widget")


def annotations(page: Page, out: Output) -> list[Block]:
    """Comments, stamps and form values, each on a line of its own."""
    blocks: list[Block] = []
    fields = set()
    shown = None
    for annotation in items(get(mupdf.PdfPage_obj(page), "Annots")):
        with out.part("an annotation"):
            kind = text_of(get(annotation, "Subtype"))
            if kind == "FileAttachment":
                out.warn("embedded_files", ATTACHED)
            if kind == "Widget":
                text = field_line(annotation)
                if text in fields:  # a field can have several widgets
                    continue
                fields |= {text} - {""}
            else:
                text = "" if kind in _REPEATING else _comment(annotation)
            if (not text or kind == "Stamp") and _may_show_text(annotation, kind):
                shown = _loaded_annotations(page) if shown is None else shown
                if loaded := shown.get(mupdf.pdf_to_num(annotation)):
                    drawn = drawn_text(annotation_drawing(loaded)).strip()
                    text = text if drawn in text else f"{drawn}\n{text}"
            if text:
                blocks.append(Paragraph(text))
    return blocks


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
