"""Tell a document's format by its content. Its own signature counts before anything inside it."""

import re

from sandboxx_guest.containers.document import Document
from sandboxx_guest.identify import lookalikes, packages, texts
from sandboxx_guest.identify.programs import program_kind
from sandboxx_guest.identify.signatures import by_signature
from sandboxx_guest.shared.errors import Refusal

OLE_MAGIC = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
_HEAD = 1 << 16

_OLE_STREAMS = {
    "WordDocument": "doc",
    "Workbook": "xls",
    "Book": "xls",
    "PowerPoint Document": "ppt",
    "__properties_version1.0": "msg",
}
_INSTALLER_CLASSES = ("000C1084-", "000C1086-", "000C1082-")  # msi, msp and mst


class Program(Refusal):
    """It would run if a person opened it. `kind` says what it is: "a Windows program"."""

    def __init__(self, kind: str) -> None:
        super().__init__("unsupported", _not_supported(kind))
        self.kind = kind


def _not_supported(kind: str) -> str:
    return f"it is {kind}, which is not a supported format"


def without_preamble(data: bytes) -> bytes:
    """Drop what a printer, a mailer or a careless web script has put before the document."""
    if by_signature(data) or program_kind(data):
        return data
    head = data[:_HEAD]
    if found := re.match(rb"(?:\xef\xbb\xbf|\s)+(?=%PDF-|PK\x03\x04|\{\\rt)", head):
        return data[found.end() :]
    # An object has to follow the header, or this is just a text that speaks of PDF.
    start = head.find(b"%PDF-")
    if start > 0 and re.search(rb"\d\s\d{1,5}\s{1,4}obj", data[start : start + _HEAD]):
        return data if _only_quotes_a_pdf(data, start) else data[start:]
    return data


def _only_quotes_a_pdf(data: bytes, start: int) -> bool:
    before = texts.text_format(data[:start], "")
    if before in ("eml", "mhtml", "mbox"):
        return True
    if data[-1024:].rstrip(b"\0 \t\r\n").endswith(b"%%EOF") or data.startswith(b"\x1b"):
        return False
    # What a script prints around a real PDF leaves the binary streams of that PDF as they are.
    return before is not None and not re.search(rb"[\0-\x08]", data[start : start + _HEAD])


def detect(document: Document) -> str:
    """The name of the format, or a Refusal that says what the file is instead."""
    data = document.data
    if not data:
        raise Refusal("unsupported", "the file is empty")
    name = by_signature(data)
    if name == "zip":
        return _zip_format(document)
    if name == "ole":
        return _compound_format(document)
    if name:
        return name
    if kind := program_kind(data):
        raise Program(kind)
    if kind := lookalikes.by_magic(data):
        raise Refusal("unsupported", _not_supported(kind))
    if name := texts.text_format(data, document.hint):
        return name
    raise Refusal("unsupported", "it is of no known format")


def _zip_format(document: Document) -> str:
    if not packages.may_be_package(document.data):
        return "zip"
    if name := packages.package_format(document):
        return name
    if kind := lookalikes.other_package(document):
        raise Refusal("unsupported", _not_supported(kind))
    package = document.package
    if "classes.dex" in package:
        raise Program("an Android program")
    if "meta-inf/manifest.mf" in package and any(n.endswith(".class") for n in package.names()):
        raise Program("a Java program")
    return "zip"


def _compound_format(document: Document) -> str:
    ole = document.ole
    if name := next((n for stream, n in _OLE_STREAMS.items() if ole.exists(stream)), None):
        return name
    if any("out of range" in issue for _, issue in vars(ole)["parsing_issues"]):
        raise Refusal("corrupt", "it is cut off, or its directory is broken")
    if vars(ole)["root"].clsid.startswith(_INSTALLER_CLASSES):
        raise Program("a Windows installer")
    raise Refusal("unsupported", _not_supported(lookalikes.other_compound_file(document)))
