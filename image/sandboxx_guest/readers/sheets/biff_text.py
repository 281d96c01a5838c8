"""The text of an xls sheet that is in no cell: headers, comments, text boxes, WordArt, charts."""

from collections.abc import Iterator

from sandboxx_guest.readers.sheets.biff import Stream, number

_HEADER, _FOOTER, _MORE_MARGINS = 0x0014, 0x0015, 0x089C
_NOTE, _OBJECT, _DRAWING, _TEXT_OBJECT, _CHART_TEXT = 0x001C, 0x005D, 0x00EC, 0x01B6, 0x100D

MARGINS = {_HEADER, _FOOTER, _MORE_MARGINS}
FLOATING = {_NOTE, _OBJECT, _DRAWING, _TEXT_OBJECT, _CHART_TEXT}

_OLD_OBJECTS_WITH_TEXT = (6, 7)  # text box, button
_SHAPE_PROPERTIES, _WORD_ART = 0xF00B, 0x00C0  # [MS-ODRAW]


def margins(stream: Stream, at: int) -> Iterator[str]:
    record = stream.continued(at)
    if stream.record(at)[0] != _MORE_MARGINS:
        yield record.string(2 if stream.version == 8 else 1)
    elif not any(record.take(30)[12:28]):  # or it would be those of a custom view
        lengths = [record.number(2) for _ in range(4)]
        yield from (record.string() for length in lengths if length)


def floating(stream: Stream, at: int) -> Iterator[str]:
    kind, data = stream.record(at)
    if kind == _TEXT_OBJECT:  # of a comment, a text box or a control
        record = stream.continued(at)
        record.skip_piece()
        yield record.characters(number(data, 10))
    elif kind == _CHART_TEXT:
        record = stream.continued(at)
        record.take(2)
        yield record.string(1)
    elif kind == _DRAWING:
        yield from _word_art(data)
    elif stream.version < 8 and kind == _NOTE and not _continues_note(kind, data):
        yield _old_note(stream, at)
    elif stream.version < 8 and kind == _OBJECT and number(data, 4) in _OLD_OBJECTS_WITH_TEXT:
        yield _old_text_box(stream, at, data)


def _continues_note(kind: int, data: bytes) -> bool:
    return kind == _NOTE and number(data, 0) == 0xFFFF


def _old_note(stream: Stream, start: int) -> str:
    pieces = []
    for at, kind, data in stream.records(start):
        if at > start and not _continues_note(kind, data):
            break
        pieces.append(data[6:])
    return stream.decode(b"".join(pieces))


def _old_text_box(stream: Stream, at: int, data: bytes) -> str:
    """The text follows the fixed fields, a name (in BIFF5) and a macro, each on an even offset."""
    length_at, start = (44, 70) if stream.version == 5 else (40, 62)
    if stream.version == 5 and number(data, 30):
        start += 1 + number(data, start, 1)
    start += start % 2 + number(data, 26)
    record = stream.continued(at)
    record.take(start + start % 2)
    return record.characters(number(data, length_at))


def _word_art(data: bytes) -> Iterator[str]:
    at = 0
    while at + 8 <= len(data):
        options, kind, size = number(data, at), number(data, at + 2), number(data, at + 4, 4)
        at += 8
        if options & 0xF == 0xF:  # a container: go into it
            continue
        if kind == _SHAPE_PROPERTIES:
            extra = table_end = at + min(6 * (options >> 4), size, len(data) - at)
            for entry in range(at, table_end, 6):
                key, length = number(data, entry), number(data, entry + 2, 4)
                if key & 0x8000:  # its value follows the table
                    if key & 0x3FFF == _WORD_ART:
                        text = data[extra : extra + length].decode("utf-16-le", "replace")
                        yield text.rstrip("\0")
                    extra += length
        at += size
