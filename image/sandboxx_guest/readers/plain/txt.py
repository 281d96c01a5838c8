"""Plain text."""

from sandboxx_guest.containers.document import Document
from sandboxx_guest.output.writer import Output
from sandboxx_guest.readers.plain import decoding, lines

decoding.load_models()


def read(document: Document, out: Output) -> None:
    if document.data.startswith(b"#!/"):
        out.active("executable", "a script")
    for number in out.pages(1):
        with out.page(number):
            out.add(lines.blocks(decoding.decoded(document.data)))
