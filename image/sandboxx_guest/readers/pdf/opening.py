"""Open a PDF with MuPDF, and count its pages."""

import unicodedata
from collections.abc import Iterator

from sandboxx_guest.containers.document import Document
from sandboxx_guest.output.writer import Output
from sandboxx_guest.readers.pdf.binding import MupdfError, mupdf
from sandboxx_guest.readers.pdf.mupdf import Object, Pdf, get, items
from sandboxx_guest.shared import wire
from sandboxx_guest.shared.errors import Locked, Refusal

# Where it differs from Latin-1.
_PDF_DOC_ENCODING = dict(enumerate("•†‡…—–ƒ⁄‹›−‰„“”‘’‚™ﬁﬂŁŒŠŸŽıłœšž\x9f€", 0x80))


def open_document(document: Document, out: Output) -> Pdf:
    data = document.data
    try:
        stream = mupdf.fz_open_memory(mupdf.python_buffer_data(data), len(data))
        pdf = mupdf.pdf_open_document_with_stream(stream)
    except MupdfError as error:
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


def count_pages(pdf: Pdf) -> tuple[int, bool]:
    """The number of pages, or 0, and whether the file's own count had to be mended."""
    tree = get(mupdf.pdf_trailer(pdf), "Root/Pages")
    mended = _mend_page_count(tree)
    # Believed, so that it is refused before a reader walks a tree that MuPDF merely calls broken.
    if (declared := _declared_pages(tree)) > wire.MAX_PAGES:
        return declared, mended
    try:
        return mupdf.pdf_count_pages(pdf), mended
    except MupdfError:
        return 0, mended
