"""Tell a document's format by its content."""

from sandboxx_guest.document import Document
from sandboxx_guest.errors import Refusal

_ODF = {b"text": "odt", b"spreadsheet": "ods", b"presentation": "odp"}
_OLE = {"WordDocument": "doc", "Workbook": "xls", "Book": "xls", "PowerPoint Document": "ppt"}


def detect(document: Document) -> str:
    data = document.data
    if not data:
        raise Refusal("unsupported", "the file is empty")
    if data.startswith(b"PK"):
        package = document.package
        if main := package.main_part():
            if main.endswith(".bin"):
                return "xlsb"
            return {"xl": "xlsx", "ppt": "pptx"}.get(main.partition("/")[0], "docx")
        if "mimetype" in package:
            for kind, name in _ODF.items():
                if b"opendocument." + kind in package.read("mimetype"):
                    return name
    elif data.startswith(b"\xd0\xcf\x11\xe0"):
        for stream, name in _OLE.items():
            if document.ole.exists(stream):
                return name
    elif data.startswith(b"{\\rt"):
        return "rtf"
    elif b"%PDF-" in data[:1024]:
        return "pdf"
    else:
        for kind, name in _ODF.items():
            if b'mimetype="application/vnd.oasis.opendocument.' + kind in data[:16384]:
                return name
    raise Refusal("unsupported", "it is no PDF, Office, OpenDocument or RTF file")
