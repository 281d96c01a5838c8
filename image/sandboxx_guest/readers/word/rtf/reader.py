"""Rich Text Format, as a document and as the body of a mail."""

from collections.abc import Iterator

from sandboxx_guest.containers.document import Document
from sandboxx_guest.output.blocks import Block
from sandboxx_guest.output.writer import Output
from sandboxx_guest.readers.word.findings import Findings, with_code_joined
from sandboxx_guest.readers.word.rtf.parser import Parser


def blocks(document: Document, out: Output) -> Iterator[Block]:
    """For a page that is open. The metadata is left to the file that holds this one."""
    findings = Findings(out)
    yield from with_code_joined(Parser(document, findings).blocks())
    findings.warn_of_hidden_text()


def read(document: Document, out: Output) -> None:
    findings = Findings(out)
    parser = Parser(document, findings)
    try:
        findings.write_page(parser.blocks())
    finally:  # also when the text is cut at its limit
        out.metadata(**parser.metadata)
