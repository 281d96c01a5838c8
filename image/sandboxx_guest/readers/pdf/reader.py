"""PDF, by MuPDF."""

import unicodedata
from collections.abc import Callable, Iterator

from sandboxx_guest.containers.document import Document
from sandboxx_guest.output.writer import Output
from sandboxx_guest.readers.pdf import forms, notes
from sandboxx_guest.readers.pdf import text as pdf_text
from sandboxx_guest.readers.pdf.binding import MupdfError, mupdf, take_bytes
from sandboxx_guest.readers.pdf.messages import NO_TEXT_LAYER, REPAIRED, UNREADABLE
from sandboxx_guest.readers.pdf.mupdf import Log, Object, Page, Pdf, get, items
from sandboxx_guest.shared import wire
from sandboxx_guest.shared.errors import Locked, Refusal, is_damage

# Where it differs from Latin-1.
_PDF_DOC_ENCODING = dict(enumerate("•†‡…—–ƒ⁄‹›−‰„“”‘’‚™ﬁﬂŁŒŠŸŽıłœšž\x9f€", 0x80))


def read(document: Document, out: Output, arrange: Callable[[int, str], str] | None = None) -> None:
    """`arrange` takes a page's number and its text, and gives the text in another order."""
    log = Log()
    try:
        reader = _Reader(_open(document, out), log, out)
        for number in reader.begin():
            reader.write_page(number, arrange)
    except Exception:
        log.lost_content()  # the error may be no more than the sequel of a failed allocation
        raise


def _open(document: Document, out: Output) -> Pdf:
    data = document.data
    try:
        stream = mupdf.fz_open_memory(mupdf.python_buffer_data(data), len(data))
        pdf = mupdf.pdf_open_document_with_stream(stream)
    except MupdfError as error:
        if not is_damage(error):
            raise
        if "crypt" in str(error):
            raise Refusal("encrypted", "its encryption is of an unsupported kind") from None
        raise Refusal("corrupt", "it is cut off, or its structure is broken") from None
    if mupdf.pdf_needs_password(pdf):
        given = document.password or ""
        if not any(mupdf.pdf_authenticate_password(pdf, one) for one in _spellings(given)):
            raise Locked(given)
        out.encrypted = True
    return pdf


def _spellings(password: str) -> Iterator[str]:
    """The forms in which a writer may have taken a password."""
    yield password
    yield unicodedata.normalize("NFKC", password)  # as the newest encryption asks
    # The older kinds ask for PDFDocEncoding, into which MuPDF turns what it is given.
    for encoding in ("cp1252", "utf-8"):
        yield password.encode(encoding, "replace").decode("latin-1").translate(_PDF_DOC_ENCODING)


def _declared_pages(node: Object) -> int:
    return int(mupdf.pdf_to_int64(get(node, "Count")))


def _mend_page_count(tree: Object) -> bool:
    """MuPDF believes the root's count, and never reads a page beyond it. Ask the root's kids."""
    kids = get(tree, "Kids")
    if mupdf.pdf_array_len(kids) in (0, _declared_pages(tree)):
        return False  # nothing to ask, or one long list of pages that need not be loaded
    count = 0
    for kid in items(kids):
        below = get(kid, "Kids")
        is_branch = mupdf.pdf_is_array(below)
        count += (_declared_pages(kid) or mupdf.pdf_array_len(below)) if is_branch else 1
    if count == _declared_pages(tree):
        return False
    mupdf.pdf_dict_puts(tree, "Count", mupdf.pdf_new_int(count))
    return True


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
        tree = get(mupdf.pdf_trailer(self._pdf), "Root/Pages")
        mended = _mend_page_count(tree)
        # Refused here, or the next reader would walk a tree that MuPDF merely calls broken.
        if (declared := _declared_pages(tree)) > wire.MAX_PAGES:
            return out.pages(declared)
        try:
            self._count = mupdf.pdf_count_pages(self._pdf)
        except MupdfError as error:
            if not is_damage(error):
                raise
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
        except MupdfError as error:
            if not is_damage(error):
                raise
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
                notes.write_annotations(page, out)
            for line in notes.new_titles(self._bookmarks.get(number, []), text):
                out.write(line)
            if number == self._count:
                with out.part("the form"):
                    form = get(mupdf.pdf_trailer(self._pdf), "Root/AcroForm")
                    forms.write_unplaced_values(form, out)
            if self._log.lost_content() or lost:
                # A broken font is logged as it is loaded. Let the next page meet it afresh.
                mupdf.fz_empty_store()
                raise Refusal("corrupt", UNREADABLE)

    def _warn_if_no_text(self, page: Page, text: str) -> None:
        with self._out.part("a picture"):
            if pdf_text.is_picture(page, text):
                self._out.warn("no_text_layer", NO_TEXT_LAYER)
        self._log.lost_content()  # a flaw in a picture loses no text
        if "\ufffd" in text and 2 * text.count("\ufffd") > len("".join(text.split())):
            self._out.warn("no_text_layer", "a page's fonts do not say which letters they show")
