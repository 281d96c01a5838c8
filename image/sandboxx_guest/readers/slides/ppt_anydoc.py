"""The next reader for ppt. The model of anydoc does not tell where a slide ends."""

import anydoc

from sandboxx_guest.containers.document import Document
from sandboxx_guest.output.writer import Output
from sandboxx_guest.readers.common.anydoc import write_model


def read(document: Document, out: Output) -> None:
    model = anydoc.to_document(document.data, "ppt")
    numbers = out.pages(1)
    out.warn("damaged", "its slides could not be told apart, and are given as one page")
    for number in numbers:
        with out.page(number):
            write_model(model, out)
