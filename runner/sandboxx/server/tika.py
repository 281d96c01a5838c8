"""A result in the words of Apache Tika's server."""

import json
from collections.abc import Iterator
from contextlib import suppress

from python_multipart.multipart import parse_options_header

from sandboxx.model import ranges
from sandboxx.model.result import Notice, Result, slices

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
}
_PAGED = ("pdf", "pptx", "ppt", "odp")


def prefers_text(accept: str) -> bool:
    """Whether an Accept header puts plain text above JSON."""
    weights: dict[bytes, float] = {}
    for item in accept.split(","):
        kind, options = parse_options_header(item.strip())
        with suppress(ValueError):
            weights[kind] = float(options.get(b"q", 1))
    return weights.get(b"text/plain", weights.get(b"text/*", 0)) > weights.get(
        b"application/json", 0
    )


def _warning(notice: Notice) -> str:
    where = f" (pages {ranges.show(ranges.of(notice.pages))})" if notice.pages else ""
    return f"{notice.code}{where}: {notice.message}"


def _metadata(result: Result) -> dict[str, str | list[str]]:
    """Tika's values are strings: one alone, or several in a list."""
    values = {
        "Content-Type": [MEDIA_TYPES.get(result.format or "", "application/octet-stream")],
        "resourceName": [result.file] if result.file else [],
        "xmpTPg:NPages": [str(result.page_count)] if result.format in _PAGED else [],
        "X-TIKA:Parsed-By": list(dict.fromkeys(page.reader for page in result.pages)),
        "X-TIKA:EXCEPTION:write_limit_reached": ["true"] if result.truncated else [],
        "X-TIKA:EXCEPTION:warn": [_warning(n) for n in result.warnings if n.code != "truncated"],
    }
    return {key: found if found[1:] else found[0] for key, found in values.items() if found}


def object_pieces(result: Result) -> Iterator[str]:
    yield json.dumps(_metadata(result)).removesuffix("}") + ', "X-TIKA:content": "'
    yield from (json.dumps(piece, ensure_ascii=False)[1:-1] for piece in slices(result.text))
    yield '"}'


def array_pieces(result: Result) -> Iterator[str]:
    yield "["
    yield from object_pieces(result)
    yield "]"
