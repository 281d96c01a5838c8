"""From bytes to a document that a reader can take."""

from sandboxx_guest import wire
from sandboxx_guest.detect import detect
from sandboxx_guest.document import Document
from sandboxx_guest.output import Output


def open_document(document: Document, out: Output) -> Document:
    document.format = detect(document)
    out.record(wire.READER, format=document.format, reader=None)
    return document
