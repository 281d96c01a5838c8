"""Tell a document's format by its content."""

import re
import struct

from sandboxx_guest.containers.document import Document
from sandboxx_guest.shared.errors import Refusal

OLE_MAGIC = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
_HEAD = 1 << 16

_OOXML_ROOTS = {"document": "docx", "workbook": "xlsx", "presentation": "pptx"}
_OOXML_FOLDERS = {"word": "docx", "xl": "xlsx", "ppt": "pptx"}
_BEGIN_BOOK = b"\x83\x01"  # the first record of an xlsb workbook
_ODF_KINDS = {b"text": "odt", b"spreadsheet": "ods", b"presentation": "odp"}
_ODF_TYPE = rb"application/vnd\.oasis\.opendocument\.([a-z]+)"
_ODF_BODY = rb"<[\w-]+:body>\s*<[\w-]+:([a-z]+)"
_OLE_STREAMS = {
    "WordDocument": "doc",
    "Workbook": "xls",
    "Book": "xls",
    "PowerPoint Document": "ppt",
}


def without_preamble(data: bytes) -> bytes:
    """Drop what a printer, a mailer or a careless web script has put before the document."""
    if data.startswith((b"%PDF-", b"PK", b"{\\rt", OLE_MAGIC)):
        return data
    head = data[:_HEAD]
    if found := re.match(rb"(?:\xef\xbb\xbf|\s)+(?=%PDF-|PK\x03\x04|\{\\rt)", head):
        return data[found.end() :]
    # An object has to follow the header, or this is just a text that speaks of PDF.
    start = head.find(b"%PDF-")
    if start > 0 and re.search(rb"\d\s\d{1,5}\s{1,4}obj", data[start : start + _HEAD]):
        return data[start:]
    return data


def detect(document: Document) -> str:
    """The name of the format, or a Refusal that says what the file is instead."""
    data = document.data
    if not data:
        raise Refusal("unsupported", "the file is empty")
    if data.startswith(b"%PDF-"):
        name: str | None = "pdf"
    elif data.startswith(b"{\\rt"):
        name = "rtf"
    elif data.startswith((b"PK\x03\x04", b"PK\x05\x06", b"PK\x07\x08")):
        name = _office_open_xml(document) or _open_document(document)
    elif data.startswith(OLE_MAGIC):
        name = next((n for stream, n in _OLE_STREAMS.items() if document.ole.exists(stream)), None)
        if name is None and any(
            "out of range" in issue for _, issue in vars(document.ole)["parsing_issues"]
        ):
            raise Refusal("corrupt", "it is cut off, or its directory is broken")
    elif _is_bare_biff(data):
        name = "xls"
    else:
        name = _flat_open_document(data)
    if name is None:
        from sandboxx_guest.identify.lookalikes import describe

        raise Refusal("unsupported", describe(document))
    return name


def _office_open_xml(document: Document) -> str | None:
    from sandboxx_guest.containers import markup

    main = document.package.main_part()
    if main is None:
        return None
    head = document.package.head(main, _HEAD)
    if head.startswith(_BEGIN_BOOK):
        return "xlsb"
    if name := _OOXML_ROOTS.get(markup.root_name(head)):
        return name
    # The main part is broken. Its folder tells which readers may say how, or rescue the rest.
    name = _OOXML_FOLDERS.get(main.lower().partition("/")[0])
    return "xlsb" if name == "xlsx" and main.endswith(".bin") else name


def _open_document(document: Document) -> str | None:
    package = document.package
    found = None
    if "mimetype" in package:
        found = re.search(_ODF_TYPE, package.head("mimetype", _HEAD))
    if not found and "content.xml" in package:
        found = re.search(_ODF_BODY, package.read("content.xml"))
    return _ODF_KINDS.get(found[1]) if found else None


def _flat_open_document(data: bytes) -> str | None:
    head = data[:_HEAD].replace(b"\0", b"")  # which is enough to see through UTF-16
    is_xml = head.lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n").startswith(b"<")
    if not is_xml or not re.search(rb"<[\w-]+:document\s[^<>]*:opendocument:xmlns:office:", head):
        return None
    found = re.search(rb"mimetype\s*=\s*[\"']" + _ODF_TYPE, head) or re.search(_ODF_BODY, data)
    return _ODF_KINDS.get(found[1]) if found else None


def _is_bare_biff(data: bytes) -> bool:
    """Excel 2 to 4, and many report writers since, save the records with no container."""
    if len(data) < 8:
        return False
    record, size, _version, kind = struct.unpack_from("<4H", data)
    is_begin_of_file = record in (0x0009, 0x0209, 0x0409, 0x0809) and 4 <= size <= 20
    # Some of them state no known kind of sheet. Their file still ends in an EOF record.
    is_known = kind in (0x0005, 0x0010, 0x0020, 0x0040, 0x0100)
    return is_begin_of_file and (is_known or data.endswith(b"\x0a\0\0\0"))
