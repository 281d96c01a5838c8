"""The values in a PDF's form, as lines of "label: value"."""

from collections.abc import Iterator

from sandboxx_guest.output.blocks import Paragraph
from sandboxx_guest.readers.pdf.binding import mupdf
from sandboxx_guest.readers.pdf.mupdf import Object, Pdf, get, items, stream_bytes, text_of

_PASSWORD_FLAG = 1 << 13


def _inherited(field: Object, key: str) -> Object:
    return mupdf.pdf_dict_gets_inheritable(field, key)


def _values(field: Object) -> list[str]:
    """What was entered or chosen. A box that is not ticked has no value."""
    if mupdf.pdf_to_int(_inherited(field, "Ff")) & _PASSWORD_FLAG:
        return []
    value = _inherited(field, "V")
    if mupdf.pdf_is_name(value) and text_of(value) == "Off":
        return []
    chosen = items(value) if mupdf.pdf_is_array(value) else [value]
    return [text for text in map(text_of, chosen) if text]


def field_line(field: Object) -> str:
    """Empty if the field is."""
    values = _values(field)
    if not values:
        return ""
    # An option may be a pair of the value that is stored and the text that is shown.
    pairs = (
        [text_of(half) for half in items(option)] for option in items(_inherited(field, "Opt"))
    )
    shown = {pair[0]: pair[1] for pair in pairs if len(pair) == 2}
    value = ", ".join(shown.get(value, value) for value in values)
    label = text_of(_inherited(field, "TU")) or text_of(_inherited(field, "T"))
    return f"{label.rstrip(': ')}: {value}" if label else value


def _fields(form: Object) -> Iterator[Object]:
    """The leaves of the tree of fields."""
    seen = set()
    waiting = list(items(get(form, "Fields")))[::-1]
    while waiting:
        field = waiting.pop()
        if number := mupdf.pdf_to_num(field):
            if number in seen:
                continue
            seen.add(number)
        kids = list(items(get(field, "Kids")))
        waiting += reversed(kids)
        if not kids:
            yield field


def unplaced_values(pdf: Pdf) -> Iterator[Paragraph]:
    """The values that are on no page: those of fields without a widget, and of an XFA form."""
    form = get(mupdf.pdf_trailer(pdf), "Root/AcroForm")
    known = set()
    has_fields = False
    for field in _fields(form):
        has_fields = True
        known.update(_values(field))
        if text_of(get(field, "Subtype")) != "Widget" and (line := field_line(field)):
            yield Paragraph(line)
    xfa = get(form, "XFA")
    packets = [stream_bytes(part) for part in (xfa, *items(xfa)) if mupdf.pdf_is_stream(part)]
    if packets:
        from sandboxx_guest.readers.pdf.xfa import xfa_lines

        # A form with fields has its wording on the pages. Any other has only a notice there.
        for line in xfa_lines(b"".join(packets), known, wording=not has_fields):
            yield Paragraph(line)
