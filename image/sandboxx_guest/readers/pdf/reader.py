"""PDF, by MuPDF."""

from collections.abc import Callable

from sandboxx_guest.containers.document import Document
from sandboxx_guest.output.writer import Output
from sandboxx_guest.readers.pdf import forms, notes, scans
from sandboxx_guest.readers.pdf import text as pdf_text
from sandboxx_guest.readers.pdf.binding import MupdfError, mupdf, take_bytes
from sandboxx_guest.readers.pdf.messages import REPAIRED, UNREADABLE
from sandboxx_guest.readers.pdf.mupdf import Log, Object, Page, Pdf, get
from sandboxx_guest.readers.pdf.opening import count_pages, open_document
from sandboxx_guest.shared.errors import Refusal


def read(document: Document, out: Output, arrange: Callable[[int, str], str] | None = None) -> None:
    """`arrange` takes a page's number and its text, and gives the text in another order."""
    log = Log()
    try:
        reader = _Reader(open_document(document, out), log, out)
        for number in reader.begin():
            reader.write_page(number, arrange)
    except Exception:
        log.lost_content()  # the error may be no more than the sequel of a failed allocation
        raise


def _is_empty_stream(stream: Object) -> bool:
    """Some writers call a blank page's content compressed, which MuPDF takes for cut off."""
    return bool(mupdf.pdf_is_stream(stream)) and not take_bytes(mupdf.pdf_load_raw_stream(stream))


class _Reader:
    def __init__(self, pdf: Pdf, log: Log, out: Output) -> None:
        self._pdf = pdf
        self._log = log
        self._out = out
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
        attached = get(mupdf.pdf_trailer(self._pdf), "Root/Names/EmbeddedFiles")
        if any(mupdf.pdf_array_len(get(attached, key)) for key in ("Names", "Kids")):
            out.warn("embedded_files", "attached files were not read")
        if mended or mupdf.pdf_was_repaired(self._pdf):
            out.warn("damaged", REPAIRED)
        return wanted

    def _content(self, number: int) -> tuple[Page | None, str, bool]:
        """A page if it can be loaded, its text, and whether some of that was lost."""
        self._log.lost_content()
        page = None
        try:
            page = mupdf.pdf_load_page(self._pdf, number - 1)
            self._log.lost_content()
            text = pdf_text.drawn_text(pdf_text.page_drawing(page))
        except MupdfError:
            self._log.lost_content()
            return page, "", True
        entries = mupdf.PdfPage_obj(page)
        lost = self._log.lost_content() and not _is_empty_stream(get(entries, "Contents"))
        return page, text, lost or not mupdf.pdf_is_dict(entries)

    def write_page(self, number: int, arrange: Callable[[int, str], str] | None) -> None:
        out = self._out
        was_sound = not mupdf.pdf_was_repaired(self._pdf)
        page, text, lost = self._content(number)
        # MuPDF repairs a file when it first meets a misplaced object, which can be this late.
        repaired = was_sound and mupdf.pdf_was_repaired(self._pdf)
        if repaired:
            page, text, lost = self._content(number)
        # Outside the page, so that its errors end this reader and do not pass as damage.
        body = arrange(number, text) if arrange and text.strip() else text
        with out.page(number):
            out.write(body + "\n")
            if repaired:
                out.warn("damaged", REPAIRED)
            if page:
                self._warn_if_no_text(page, text)
                out.add(notes.annotations(page, out))
            out.add(notes.new_titles(self._bookmarks.get(number, []), text))
            if number == self._count:
                with out.part("the form"):
                    out.add(forms.unplaced_values(self._pdf))
            if self._log.lost_content() or lost:
                # A broken font is logged as it is loaded. Let the next page meet it afresh.
                mupdf.fz_empty_store()
                raise Refusal("corrupt", UNREADABLE)

    def _warn_if_no_text(self, page: Page, text: str) -> None:
        with self._out.part("a picture"):
            if reason := scans.why_unread(page, text):
                self._out.warn("no_text_layer", reason)
        self._log.lost_content()  # a flaw in a picture loses no text
