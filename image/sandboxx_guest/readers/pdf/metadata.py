"""A PDF's title, author and dates: from its Info dictionary, and what that lacks from its XMP."""

import pyexpat  # lxml takes longer to import than a small PDF takes to read
import re
from collections import defaultdict
from contextlib import suppress
from datetime import date, datetime, timedelta, timezone
from itertools import islice

from sandboxx_guest.output.writer import Output
from sandboxx_guest.readers.pdf.binding import mupdf
from sandboxx_guest.readers.pdf.mupdf import Object, Pdf, get, stream_pieces, text_of

_DC, _XMP = "http://purl.org/dc/elements/1.1/ ", "http://ns.adobe.com/xap/1.0/ "
_PDF = "http://ns.adobe.com/pdf/1.3/ "
# Where each is looked for, in order: at a path from the trailer, or as a property of the XMP.
_SOURCES = {
    "title": ("Info/Title", _DC + "title"),
    "author": ("Info/Author", _DC + "creator"),
    "subject": ("Info/Subject", _DC + "description"),
    "keywords": ("Info/Keywords", _PDF + "Keywords", _DC + "subject"),
    "language": ("Root/Lang", _DC + "language"),
    "application": ("Info/Creator", _XMP + "CreatorTool", "Info/Producer", _PDF + "Producer"),
    "created": ("Info/CreationDate", _XMP + "CreateDate"),
    "modified": ("Info/ModDate", _XMP + "ModifyDate"),
}
_TIME = re.compile(
    r"(?:D:)?(\d{4})-?(\d\d)?-?(\d\d)?(?:[T ]?(\d\d):?(\d\d)?:?(\d\d)?(?:\.\d+)?"
    r"(?:(Z)|([-+])(\d\d)[':]?(\d\d)?)?)?"
)
_MOST_PIECES = 32  # of 64 KiB. The rest is thumbnails and editing history


def report(pdf: Pdf, out: Output) -> None:
    trailer = mupdf.pdf_trailer(pdf)
    xmp = _Xmp(get(trailer, "Root/Metadata")).properties
    for key, sources in _SOURCES.items():
        for source in sources:
            if " " in source:
                values = xmp.get(source, [])
                text = ", ".join(values if key in ("author", "keywords") else values[:1])
            else:
                text = text_of(get(trailer, source))
            out.metadata(**{key: _time(text) if key in ("created", "modified") else text})


def _time(text: str) -> date | None:
    """PDF's own form, or ISO 8601."""
    if not (found := _TIME.match(text)):
        return None
    year, month, day, hour, minute, second, utc, sign, hours, minutes = found.groups()
    try:
        if hour is None:
            return date(int(year), int(month or 1), int(day or 1))
        offset = timedelta(hours=int(hours or 0), minutes=int(minutes or 0))
        zone = timezone(-offset if sign == "-" else offset) if utc or sign else None
        clock = int(hour), int(minute or 0), int(second or 0)
        return datetime(int(year), int(month or 1), int(day or 1), *clock, tzinfo=zone)
    except ValueError:
        return None


class _Xmp:
    """The document's own properties, as far as they can be parsed."""

    def __init__(self, stream: Object) -> None:
        self.properties: dict[str, list[str]] = defaultdict(list)
        self._path: list[str] = []
        self._text: list[str] = []
        if not mupdf.pdf_is_stream(stream):
            return
        parser = pyexpat.ParserCreate(namespace_separator=" ")
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler = self._text.append
        parser.StartDoctypeDeclHandler = self._refuse
        with suppress(pyexpat.ExpatError, ValueError, LookupError):  # or an unknown encoding
            for piece in islice(stream_pieces(stream), _MOST_PIECES):
                parser.Parse(piece)

    def _refuse(self, *_: object) -> None:
        raise ValueError("XMP has no DTD")

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        if self._path or name.endswith("# RDF"):
            self._path.append(name)
        if len(self._path) == 2:  # RDF, Description
            for key, value in attributes.items():
                self.properties[key].append(value)
        self._text.clear()

    def _end(self, _name: str) -> None:
        if len(self._path) > 2 and (text := "".join(self._text).strip()):
            self.properties[self._path[2]].append(text)
        del self._path[-1:]
        self._text.clear()
