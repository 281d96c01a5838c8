"""The details of Office and OpenDocument files."""

from sandboxx_guest.containers.document import Document
from sandboxx_guest.output.writer import Output
from sandboxx_guest.readers.details import binary, ooxml, opendocument
from sandboxx_guest.readers.details.findings import Findings


def report(document: Document, out: Output) -> None:
    findings = Findings(document, out)
    if document.format in ("doc", "xls", "ppt"):
        binary.report(findings)
    elif document.format in ("docx", "xlsx", "xlsb", "pptx"):
        ooxml.report(findings)
    else:
        opendocument.report(findings)
