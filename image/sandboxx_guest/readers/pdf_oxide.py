"""PDF, by pdf_oxide."""

from pdf_oxide import PdfDocument

from sandboxx_guest.document import Document
from sandboxx_guest.errors import Refusal
from sandboxx_guest.output import Output


def read(document: Document, out: Output) -> None:
    pdf = PdfDocument.from_bytes(document.data)
    if not pdf.authenticate(""):
        if not pdf.authenticate(document.password or ""):
            raise Refusal("encrypted", "it needs a password")
        out.encrypted = True
    for number in out.pages(len(pdf)):
        with out.page(number):
            out.write(pdf.extract_text(number - 1))
