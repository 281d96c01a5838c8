"""PDF, by MuPDF."""

import pymupdf

from sandboxx_guest.document import Document
from sandboxx_guest.errors import Refusal
from sandboxx_guest.output import Output


def read(document: Document, out: Output) -> None:
    pdf = pymupdf.open(stream=document.data, filetype="pdf")
    if pdf.needs_pass:
        if not pdf.authenticate(document.password or ""):
            raise Refusal("encrypted", "it needs a password")
        out.encrypted = True
    for number in out.pages(pdf.page_count):
        with out.page(number):
            out.write(pdf[number - 1].get_text())
