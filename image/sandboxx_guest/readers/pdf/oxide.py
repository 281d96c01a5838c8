"""PDF, by pdf_oxide: for the pages that MuPDF gives up on or dies of."""

import json
import logging
import re
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress

from pdf_oxide import PdfDocument

from sandboxx_guest.containers.document import Document
from sandboxx_guest.output.blocks import Aside, Paragraph
from sandboxx_guest.output.writer import Output
from sandboxx_guest.readers.pdf.memory import allocation_failed, forget_failures
from sandboxx_guest.readers.pdf.messages import (
    NO_LETTERS,
    NO_TEXT_LAYER,
    REPAIRED,
    UNREADABLE,
    lacks_letters,
)
from sandboxx_guest.shared.errors import Locked, Refusal

# The library keeps some of its loggers from passing records up to the first.
_LOGGERS = ("", ".parser", ".content", ".fonts", ".document")
_LOSS = re.compile(
    r"failed to (decode|load|parse content)|partial recovery|not found \(xref|returning empty"
    r"|skipping|truncat|limit|exceed|depth",
    re.IGNORECASE,
)
_TELLTALE = re.compile(rb"/(EmbeddedFile|EF|JS|Launch)[\s/<(>]")
_XMP_NAMES = {
    "title": "dc_title",
    "author": "dc_creator",
    "subject": "dc_description",
    "keywords": "pdf_keywords",
    "language": "dc_language",
    "application": "xmp_creator_tool",
}
_LIGATURE = re.compile("[\ufb00-\ufb06]")


class _Log(logging.Handler):
    """pdf_oxide drops what it cannot read or has no memory for, and only logs that."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.repaired = False
        self._losses: set[int | None] = set()
        self._starved = False
        forget_failures()
        for name in _LOGGERS:
            logging.getLogger("pdf_oxide" + name).handlers = [self]

    def emit(self, record: logging.LogRecord) -> None:
        # It gives a page's text without a font that it has no room for.
        self._starved |= allocation_failed() and not record.name.startswith("pdf_oxide.fonts")
        forget_failures()
        message = record.getMessage()
        self.repaired = self.repaired or "reconstruction" in message
        if _LOSS.search(message):
            # It looks at other pages too, for running headers, and then says which it means.
            page = re.search(r"for page (\d+)", message)
            self._losses.add(int(page[1]) if page else None)

    def lost_content(self, index: int | None = None) -> bool:
        """Whether a page lost content since the last call; MemoryError if memory ran out."""
        if self._starved:
            raise MemoryError
        losses, self._losses = self._losses, set()
        return None in losses or index in losses


def read(document: Document, out: Output) -> None:
    log = _Log()
    pdf, count = _open(document, out, log)
    if out.wants_details:
        _report_details(document, pdf, out)
        log.lost_content()
    wanted = out.pages(count)
    titles: dict[int, list[str]] = {}
    with out.part("the bookmarks"):
        for number, title in _bookmarks(pdf, count):
            titles.setdefault(number, []).append(title)
    broken = log.repaired or b"%%EOF" not in document.data[-1024:]
    if broken:
        out.warn("damaged", REPAIRED)
    blank_pages = 0
    for number in wanted:
        with out.page(number):
            log.lost_content()
            text = pdf.extract_text(number - 1)
            text = _LIGATURE.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)
            out.add(_paragraphs(text))
            lost = log.lost_content(number - 1)
            if lacks_letters(text):
                out.warn("no_text_layer", NO_LETTERS)
            if not lost and not text.strip():
                if _is_picture(pdf, number - 1) and not broken:
                    out.warn("no_text_layer", NO_TEXT_LAYER)
                else:
                    # Were every page truly blank, the first reader would not have failed.
                    blank_pages += 1
                    lost = broken or blank_pages == count or pdf.has_text_layer(number - 1)
            with out.part("the annotations"):
                out.add([Aside("comment", _unsaid(_comments(pdf, number - 1), text))])
                out.add(_unsaid(titles.get(number, ()), text))
            if lost:
                raise Refusal("corrupt", UNREADABLE)
    log.lost_content()


def _open(document: Document, out: Output, log: _Log) -> tuple[PdfDocument, int]:
    try:
        pdf = PdfDocument.from_bytes(document.data)
        if not pdf.authenticate(""):
            if not pdf.authenticate(document.password or ""):
                raise Locked(document.password)
            out.encrypted = True
        count = int(pdf.page_count())
    except (OSError, RuntimeError, ValueError) as error:
        if allocation_failed():
            raise MemoryError from error
        count = 0
    log.lost_content()
    if not count:
        raise Refusal("corrupt", UNREADABLE)
    return pdf, count


def _report_details(document: Document, pdf: PdfDocument, out: Output) -> None:
    """pdf_oxide gives no access to objects, so only what the file's bytes show is found."""
    names = set(_TELLTALE.findall(document.data))
    if b"EmbeddedFile" in names or b"EF" in names:
        out.warn("embedded_files", "it holds embedded files, which were not read")
    if b"JS" in names:
        out.active("javascript", "a JavaScript action")
    if b"Launch" in names:
        out.active("launch", "a launch action")
    with suppress(OSError, RuntimeError, ValueError):
        xmp = pdf.xmp_metadata() or {}
        for key, name in _XMP_NAMES.items():
            value = xmp.get(name) or ""
            out.metadata(**{key: ", ".join(value) if isinstance(value, list) else value})


def _paragraphs(text: str) -> Iterator[Paragraph]:
    for index, found in enumerate(re.finditer(r"(?>[^\n]++\n?)++", text)):
        yield from [Paragraph("")] * bool(index)
        yield Paragraph(found[0].rstrip(), "wrapped")


def _unsaid(notes: Iterable[str], text: str) -> Iterator[Paragraph]:
    lines = dict.fromkeys(" ".join(note.split()) for note in notes)
    said = " ".join(text.split()) if lines else ""
    return (Paragraph(line) for line in lines if line not in said)


def _is_picture(pdf: PdfDocument, index: int) -> bool:
    return bool(json.loads(pdf.classify_page(index))["signals"]["image_area_ratio"])


def _comments(pdf: PdfDocument, index: int) -> Iterator[str]:
    for annotation in pdf.get_annotations(index):
        if annotation.get("subtype") not in ("Link", "Popup"):
            yield annotation.get("contents") or ""


def _bookmarks(pdf: PdfDocument, count: int) -> Iterator[tuple[int, str]]:
    waiting = list(reversed(pdf.get_outline() or ()))
    while waiting:
        item = waiting.pop()
        index = item.get("page")
        yield (index + 1 if isinstance(index, int) and index < count else count), item["title"]
        waiting += reversed(item["children"])
