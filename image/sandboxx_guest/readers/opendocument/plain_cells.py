"""A fast path for large sheets, where most time would go into the elements of plain cells."""

import re
from collections.abc import Iterable, Iterator, Sequence

from sandboxx_guest.readers.opendocument.source import has_opaque_markup

_MAX_STYLES = 64
# A cell that holds one line of unformatted text, and has no line break among its attributes.
_CELL = (
    rb"<table:table-cell(?> [^<>\t\n\r]*+)?+><text:p>"
    rb"(?>[^<>&\t\n\r]++|&[a-z]++;|<text:s/>)++</text:p></table:table-cell>"
)
_STYLE = rb'(?> table:style-name="\w++")?+'
_EMPTY = rb"<table:table-cell%s/>" % _STYLE
_PADDING = rb'<table:table-cell%s\ntable:number-columns-repeated="\d++"/>' % _STYLE
_ROW = rb"<table:table-row%s>(?>%s|%s)++(?>%s)?+</table:table-row>" % (
    *(_STYLE, _CELL, _EMPTY, _PADDING),
)
_PLAIN = re.compile(rb"%s(?>%s)*+|%s(?>%s)*+" % (_ROW, _ROW, _CELL, _CELL))
_texts = re.compile(rb"<text:p>([^<]*+)").findall


def _joined(run: re.Match[bytes]) -> bytes:
    xml = run[0]
    if b"/>" in xml:  # a blank, or else an empty cell
        xml = xml.replace(b"<text:s/>", b" ").replace(b"/>", b"<text:p><")
    if not xml.startswith(b"<table:table-row"):
        return b"<table:joined>%s</table:joined>" % b"\t".join(_texts(xml))
    xml = xml.replace(b"</table:table-row>", b"<text:p>\n")
    rows = b"\t".join(_texts(xml))[:-2].replace(b"\t\n\t", b"\n")
    return b"<table:table-row><table:joined>%s</table:joined></table:table-row>" % rows


def with_plain_cells_joined(
    pieces: Iterable[bytes], marking_styles: Sequence[str], *, formulas: bool
) -> Iterator[bytes]:
    """Turn each run of plain cells into one JOINED_CELLS, with tabs between their texts.

    A run of rows that hold nothing else becomes one row, with line breaks between theirs. A cell
    is not plain in one of the `marking_styles`, nor with a formula unless `formulas`.
    """
    names = [b'style-name="%s"' % name.encode() for name in marking_styles]
    special = [b"table:number-", *(b"table:" + name for name in names)]
    special += [] if formulas else [b"table:formula="]
    is_safe = len(names) <= _MAX_STYLES
    for piece in pieces:
        is_safe = is_safe and not has_opaque_markup(piece)
        is_safe = is_safe and not any(b"default-cell-" + name in piece for name in names)
        if is_safe:
            for attribute in special:  # to the parser, and in text, this break is still a blank
                piece = piece.replace(b" " + attribute, b"\n" + attribute)
            piece = _PLAIN.sub(_joined, piece)
        yield piece
