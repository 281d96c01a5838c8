"""The media type of each format, and the choice among those that a client accepts."""

from contextlib import suppress

from python_multipart.multipart import parse_options_header

from sandboxx_guest.shared.formats import PICTURES

JSON, TEXT, MARKDOWN = "application/json", "text/plain", "text/markdown"
HTML = "text/html"
XML = ("text/xml", "application/xml", "application/xhtml+xml")

_OOXML = "application/vnd.openxmlformats-officedocument."
_ODF = "application/vnd.oasis.opendocument."
MEDIA_TYPES = {
    "pdf": "application/pdf",
    "docx": _OOXML + "wordprocessingml.document",
    "doc": "application/msword",
    "rtf": "application/rtf",
    "xlsx": _OOXML + "spreadsheetml.sheet",
    "xlsb": "application/vnd.ms-excel.sheet.binary.macroenabled.12",
    "xls": "application/vnd.ms-excel",
    "pptx": _OOXML + "presentationml.presentation",
    "ppt": "application/vnd.ms-powerpoint",
    "odt": _ODF + "text",
    "ods": _ODF + "spreadsheet",
    "odp": _ODF + "presentation",
    "odg": _ODF + "graphics",
    "wordml": "application/vnd.ms-wordml",
    "spreadsheetml": "application/vnd.ms-spreadsheetml",
    "eml": "message/rfc822",
    "mhtml": "multipart/related",
    "mbox": "application/mbox",
    "msg": "application/vnd.ms-outlook",
    "tnef": "application/vnd.ms-tnef",
    "zip": "application/zip",
    "tar": "application/x-tar",
    "gz": "application/gzip",
    "bz2": "application/x-bzip2",
    "xz": "application/x-xz",
    "7z": "application/x-7z-compressed",
    "rar": "application/x-rar-compressed",
    "html": HTML,
    "xml": "application/xml",
    "epub": "application/epub+zip",
    "markdown": MARKDOWN,
    "csv": "text/csv",
    "txt": TEXT,
    **{name: f"image/{name}" for name in PICTURES},
}


def media_type(format_name: str | None) -> str:
    return MEDIA_TYPES.get(format_name or "", "application/octet-stream")


def preferred(accept: str, *offered: str) -> str:
    """The first that is offered, unless the Accept header puts another above it."""
    weights: dict[str, float] = {}
    for item in accept.split(","):
        kind, options = parse_options_header(item.strip())
        with suppress(ValueError):
            weights[kind.decode("latin-1").lower()] = float(options.get(b"q", 1))
    return max(
        offered, key=lambda kind: weights.get(kind, weights.get(kind.split("/")[0] + "/*", 0))
    )
