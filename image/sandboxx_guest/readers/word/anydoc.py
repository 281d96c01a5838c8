"""The next reader for doc and rtf: the body and the notes, from anydoc's document model."""

import anydoc

from sandboxx_guest.containers.document import Document
from sandboxx_guest.output.writer import Output
from sandboxx_guest.readers.common.anydoc import write_model
from sandboxx_guest.readers.word.doc import records


def read(document: Document, out: Output) -> None:
    if document.format == "doc":  # the library believes any piece table
        records.refuse_more_text_than_bytes(records.Streams.of(document.ole))
    for number in out.pages(1):
        with out.page(number):
            model = anydoc.to_document(document.data, "doc" if document.format == "doc" else "rtf")
            out.warn("damaged", "headers, footers and comments were not read")
            write_model(model, out)
