"""The details of Office and OpenDocument files."""

from sandboxx_guest.containers.document import Document
from sandboxx_guest.output.writer import Output


def report(document: Document, out: Output) -> None:
    """The readers warn of embedded files themselves."""
