"""PDF, by MuPDF."""

from collections.abc import Callable
from typing import NamedTuple

from sandboxx_guest.containers.document import Document
from sandboxx_guest.output.blocks import Block
from sandboxx_guest.output.writer import Output
from sandboxx_guest.readers.pdf import details, forms, hidden, notes, scans
from sandboxx_guest.readers.pdf.binding import MupdfError, mupdf, take_bytes
from sandboxx_guest.readers.pdf.messages import REPAIRED, UNREADABLE
from sandboxx_guest.readers.pdf.mupdf import Log, Object, Page, Pdf, get, page_box
from sandboxx_guest.readers.pdf.opening import count_pages, open_document
from sandboxx_guest.readers.pdf.printed import page_drawing
from sandboxx_guest.readers.pdf.text import PageText
from sandboxx_guest.shared.errors import Refusal

# Takes a page's number and its text. Gives its blocks, or None to leave them to this reader.
Arrange = Callable[[int, str], list[Block] | None]


def read(document: Document, out: Output, arrange: Arrange | None = None) -> None:
    log = Log()
    try:
        pdf = open_document(document, out)
        if out.wants_details:
            details.report(document, pdf, log, out)
        reader = _Reader(pdf, log, out, arrange)
        for number in reader.begin():
            reader.write_page(number)
    except Exception:
        log.lost_content()  # the error may be no more than the sequel of a failed allocation
        raise


def _is_empty_stream(stream: Object) -> bool:
    """Some writers call a blank page's content compressed, which MuPDF takes for cut off."""
    return bool(mupdf.pdf_is_stream(stream)) and not take_bytes(mupdf.pdf_load_raw_stream(stream))


class _Content(NamedTuple):
    """As much of a page as could be loaded."""

    page: Page | None = None
    annotations: notes.Annotations | None = None
    text: PageText | None = None
    lost: bool = True


class _Reader:
    def __init__(self, pdf: Pdf, log: Log, out: Output, arrange: Arrange | None) -> None:
        self._pdf = pdf
        self._log = log
        self._out = out
        self._arrange = arrange
        self._count = 0
        self._bookmarks: dict[int, list[str]] = {}

    def begin(self) -> list[int]:
        """Announce the pages, warn about the whole document, and return the pages wanted."""
        out = self._out
        self._count, mended = count_pages(self._pdf)
        self._log.lost_content()
        if self._count < 1:
            raise Refusal("corrupt", "it is cut off, or has no pages")
        wanted = out.pages(self._count)
        with out.part("the bookmarks"):
            self._bookmarks = notes.bookmarks(self._pdf, self._count)
            if self._log.lost_content():
                raise Refusal("corrupt", "its outline is broken")
        if mended or mupdf.pdf_was_repaired(self._pdf):
            out.warn("damaged", REPAIRED)
        return wanted

    def _content(self, number: int) -> _Content:
        self._log.lost_content()
        page = annotations = None
        try:
            page = mupdf.pdf_load_page(self._pdf, number - 1)
            annotations = notes.Annotations(page)
            self._log.lost_content()
            text = PageText(
                page_drawing(page), page_box(page), annotations.links, annotations.fields
            )
        except MupdfError:
            self._log.lost_content()
            return _Content(page, annotations)
        entries = mupdf.PdfPage_obj(page)
        lost = self._log.lost_content() and not _is_empty_stream(get(entries, "Contents"))
        return _Content(page, annotations, text, lost or not mupdf.pdf_is_dict(entries))

    def write_page(self, number: int) -> None:
        out = self._out
        was_sound = not mupdf.pdf_was_repaired(self._pdf)
        content = self._content(number)
        # MuPDF repairs a file when it first meets a misplaced object, which can be this late.
        repaired = was_sound and mupdf.pdf_was_repaired(self._pdf)
        _, annotations, text, lost = self._content(number) if repaired else content
        # Outside the page, so that its errors end this reader and do not pass as damage.
        arranged = (
            self._arrange(number, text.text) if self._arrange and text and text.lines else None
        )
        with out.page(number):
            if text and annotations:
                out.add(arranged or text.blocks(annotations.values_beside(text.lines.get(0, []))))
                self._warn_of(text)
            if repaired:
                out.warn("damaged", REPAIRED)
            if annotations:
                out.add(annotations.blocks(out))
            if titles := self._bookmarks.get(number):
                out.add(notes.new_titles(titles, text.text if text else ""))
            if number == self._count:
                with out.part("the form"):
                    out.add(forms.unplaced_values(self._pdf))
            if self._log.lost_content() or lost:
                # A broken font is logged as it is loaded. Let the next page meet it afresh.
                mupdf.fz_empty_store()
                raise Refusal("corrupt", UNREADABLE)

    def _warn_of(self, text: PageText) -> None:
        with self._out.part("a picture"):
            pictures = scans.Pictures(text)
            if reason := scans.why_unread(text, pictures):
                self._out.warn("no_text_layer", reason)
            for how in hidden.ways(text, pictures):
                self._out.warn("hidden_text", f"a page has text that is {how}")
        self._log.lost_content()  # a flaw in a picture loses no text
