"""A PDF as OCR needs it: each page as a picture, and what the page holds beside its print."""

from collections.abc import Iterator
from functools import cached_property

from sandboxx_guest.containers.document import Document
from sandboxx_guest.output.blocks import Block
from sandboxx_guest.output.writer import Output
from sandboxx_guest.readers.pdf import forms, notes
from sandboxx_guest.readers.pdf.binding import mupdf
from sandboxx_guest.readers.pdf.mupdf import Log, Page, grey_bytes, page_box
from sandboxx_guest.readers.pdf.opening import count_pages, open_document
from sandboxx_guest.readers.pdf.printed import page_drawing
from sandboxx_guest.readers.pdf.text import PageText


class PdfPictures:
    """Pages are counted from 0."""

    def __init__(self, document: Document, out: Output) -> None:
        self._log = Log()
        self._out = out
        self._document = document  # MuPDF reads its bytes in place
        self._pdf = open_document(document, out)
        self.page_count, _ = count_pages(self._pdf)

    def size(self, index: int) -> tuple[float, float]:
        """In points, as displayed."""
        left, top, right, bottom = page_box(self._page(index))
        return right - left, bottom - top

    def picture(self, index: int, dpi: float) -> tuple[int, int, bytes]:
        """Width, height and a byte of grey for each pixel; upright, and without annotations."""
        pixmap = mupdf.pdf_new_pixmap_from_page_contents_with_usage(
            self._page(index),
            mupdf.fz_scale(dpi / 72, dpi / 72),
            mupdf.fz_device_gray(),
            0,
            None,
            mupdf.FZ_CROP_BOX,
        )
        mupdf.fz_empty_store()  # the decoded scan, which no other page needs
        self._log.lost_content()
        width, height = mupdf.fz_pixmap_width(pixmap), mupdf.fz_pixmap_height(pixmap)
        return width, height, grey_bytes(pixmap)

    def text(self, index: int) -> str:
        """The lines that a page has as text, such as a stamp on a scan."""
        page = self._page(index)
        return PageText(page_drawing(page), page_box(page)).text

    def asides(self, index: int) -> Iterator[Block]:
        """Annotations, form values and bookmarks. Call it inside `out.page`, for it may warn."""
        yield from notes.Annotations(self._page(index)).blocks(self._out)
        if titles := self._bookmarks.get(index + 1):
            yield from notes.new_titles(titles, self.text(index))
        if index + 1 == self.page_count:
            with self._out.part("the form"):
                yield from forms.unplaced_values(self._pdf)

    def _page(self, index: int) -> Page:
        return mupdf.pdf_load_page(self._pdf, index)

    @cached_property
    def _bookmarks(self) -> dict[int, list[str]]:
        with self._out.part("the bookmarks"):
            return notes.bookmarks(self._pdf, self.page_count)
        return {}
