"""The values in a PDF's form, beside their printed labels or as lines of "label: value"."""

from collections.abc import Iterator
from typing import NamedTuple

from sandboxx_guest.output.blocks import Paragraph
from sandboxx_guest.readers.common.symbols import checkbox
from sandboxx_guest.readers.pdf.binding import mupdf
from sandboxx_guest.readers.pdf.mupdf import Object, Pdf, get, items, stream_bytes, text_of
from sandboxx_guest.readers.pdf.structure.line import Box, Line

_PASSWORD_FLAG = 1 << 13
_PUSH_BUTTON_FLAG = 1 << 16


class Entry(NamedTuple):
    """What a widget shows."""

    text: str
    box: Box
    description: str
    is_tick_box: bool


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


def _shown_value(field: Object) -> str:
    if not (values := _values(field)):
        return ""
    options = list(items(_inherited(field, "Opt")))
    if _is_button(field):  # its value is then the place of an option
        shown = {str(index): text_of(option) for index, option in enumerate(options)}
    else:  # an option may be a pair of the value that is stored and the text that is shown
        pairs = ([text_of(half) for half in items(option)] for option in options)
        shown = {pair[0]: pair[1] for pair in pairs if len(pair) == 2}
    return ", ".join(shown.get(value) or value for value in values)


def _is_button(field: Object) -> bool:
    return text_of(_inherited(field, "FT")) == "Btn"


def _labelled(label: str, value: str) -> str:
    return f"{label.rstrip(': ')}: {value}" if label and value else value


def field_line(field: Object) -> str:
    """Empty if the field is."""
    label = text_of(_inherited(field, "TU")) or text_of(_inherited(field, "T"))
    return _labelled(label, _shown_value(field))


def entry(widget: Object, box: Box) -> Entry | None:
    description = text_of(_inherited(widget, "TU"))
    if not _is_button(widget):
        value = _shown_value(widget)
        return Entry(value, box, description, False) if value else None
    if mupdf.pdf_to_int(_inherited(widget, "Ff")) & _PUSH_BUTTON_FLAG:
        return None
    state, values = text_of(get(widget, "AS")), _values(widget)
    if not state and values and mupdf.pdf_is_dict(states := get(widget, "AP/N")):
        state = "Off" if mupdf.pdf_is_null(mupdf.pdf_dict_gets(states, values[0])) else "On"
    return Entry(checkbox(state != "Off" if state else bool(values)), box, description, True)


def placed(entry: Entry, lines: list[Line]) -> Line | None:
    """A value as a line of the page, if a printed label stands near it."""
    left, top, right, bottom = entry.box

    def distance(line: Line) -> float:
        return max(left - line.right, line.left - right, 0) / line.size

    level = [line for line in lines if top < (line.top + line.bottom) / 2 < bottom]
    if entry.is_tick_box:
        labels = [line for line in level if distance(line) < 12]
    else:
        labels = [line for line in level if line.left < left and distance(line) < 25]
        labels = labels or [line for line in level if distance(line) < 3]
    text = entry.text
    if labels:
        label = min(labels, key=lambda line: (distance(line), line.base))
        base = label.base
    else:
        stacked = (line for line in lines if not (distance(line) or entry.is_tick_box))
        labels = [x for x in stacked if max(top - x.bottom, x.top - bottom) < 1.2 * x.size]
        if not labels:
            return None
        label = min(labels, key=lambda line: line.base)
        base, text = (top + bottom) / 2 + 0.3 * label.size, _labelled(entry.description, text)
    width = min(right - left, 0.5 * label.size * len(text))
    line = Line(text, left + 0.15 * label.size, left + width, base, label.size)
    line.order, line.font, line.colour, line.is_value = label.order, label.font, label.colour, True
    return line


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
