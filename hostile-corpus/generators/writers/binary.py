"""Word, Excel and PowerPoint's binary formats, by [MS-DOC], [MS-XLS], [MS-XLSB] and [MS-PPT]."""

from collections.abc import Sequence
from itertools import accumulate
from struct import pack, pack_into

from generators.writers import archive, compound, ooxml

Cell = tuple[int, int, int]  # row, column and shared string, each from 0
_TEXT_START = 2048


def doc(text: str, pieces: Sequence[tuple[int, int]] = ()) -> bytes:
    """The document is the pieces of `text`, each a start and a length; by default all of it."""
    pieces = pieces or [(0, len(text))]
    positions = [0, *accumulate(length for _, length in pieces)]
    table = pack(f"<{len(positions)}I", *positions)
    table += b"".join(pack("<2xI2x", _TEXT_START + 2 * start) for start, _ in pieces)
    table = pack("<BI", 2, len(table)) + table
    stream = bytearray(_TEXT_START) + text.encode("utf-16-le")
    pack_into("<2H2xH2x2H", stream, 0, 0xA5EC, 0xC1, 0x409, 0x1204, 0xBF)
    pack_into("<H28xHI8xI", stream, 32, 14, 22, len(stream), positions[-1])
    pack_into("<H", stream, 152, 93)
    pack_into("<2I", stream, 418, 0, len(table))  # where the piece table is
    return compound.pack({"WordDocument": bytes(stream), "1Table": table})


def _biff(kind: int, data: bytes = b"") -> bytes:
    return pack("<2H", kind, len(data)) + data


def _biff_stream(kind: int, records: bytes) -> bytes:
    return _biff(0x809, pack("<4H2I", 0x600, kind, 0xDBB, 1997, 0, 6)) + records + _biff(0xA)


def xls(strings: Sequence[str], cells: Sequence[Cell], declared: int | None = None) -> bytes:
    count = declared or len(strings)
    items = b"".join(pack("<HB", len(text), 0) + text.encode() for text in strings)

    def workbook(sheet_offset: int) -> bytes:
        sheet = _biff(0x85, pack("<I2x2B", sheet_offset, 6, 0) + b"Sheet1")
        return _biff_stream(5, sheet + _biff(0xFC, pack("<2I", count, count) + items))

    last_row, last_column, _ = cells[-1]
    records = _biff(0x200, pack("<2I2H2x", 0, last_row + 1, 0, min(last_column + 1, 0xFFFF)))
    records += b"".join(_biff(0xFD, pack("<2H2xI", *cell)) for cell in cells)
    return compound.pack({"Workbook": workbook(len(workbook(0))) + _biff_stream(16, records)})


def _seven_bits(number: int) -> bytes:
    high, low = divmod(number, 128)
    return bytes([low | 128]) + _seven_bits(high) if high else bytes([low])


def xlsb_record(kind: int, data: bytes = b"", size: int | None = None) -> bytes:
    return _seven_bits(kind) + _seven_bits(size or len(data)) + data


def _wide(text: str) -> bytes:
    return pack("<I", len(text)) + text.encode("utf-16-le")


def xlsb(strings: Sequence[str], cells: Sequence[Cell], after: bytes = b"") -> bytes:
    """`after` follows the cells."""
    record = xlsb_record
    sheet = record(156, pack("<2I", 0, 1) + _wide("rId1") + _wide("Sheet1"))
    book = [record(131), record(143), sheet, record(144), record(132)]
    items = [record(19, b"\0" + _wide(text)) for text in strings]
    shared = [record(159, pack("<2I", len(cells), len(strings))), *items, record(160)]
    grid = [record(129), record(148, pack("<4xI4xI", *cells[-1][:2])), record(145)]
    previous = None
    for row, column, string in cells:
        if row != previous:
            grid.append(record(0, pack("<I4xH7x", row, 300)))
        grid.append(record(7, pack("<I4xI", column, string)))
        previous = row
    grid += [after, record(146), record(130)]
    contents = {
        "xl/workbook.bin": ("sheet.binary.macroEnabled.main", book),
        "xl/worksheets/sheet1.bin": ("worksheet", grid),
        "xl/sharedStrings.bin": ("sharedStrings", shared),
    }
    types = {name: f"application/vnd.ms-excel.{kind}" for name, (kind, _) in contents.items()}
    links = [("worksheet", "worksheets/sheet1.bin"), ("sharedStrings", "sharedStrings.bin")]
    parts = ooxml.package(types, links)
    for name, (_, records) in contents.items():
        parts[name] = [b"".join(records)]
    return archive.pack(parts)


def ppt_header(kind: int, size: int, *, container: bool = False) -> bytes:
    return pack("<2HI", 15 if container else 0, kind, size)


def _atom(kind: int, data: bytes) -> bytes:
    return ppt_header(kind, len(data)) + data


def _container(kind: int, data: bytes) -> bytes:
    return ppt_header(kind, len(data), container=True) + data


def _text_box(text: str) -> bytes:
    atoms = _atom(3999, pack("<I", 4)) + _atom(4008, text.encode())
    return _container(0xF004, _container(0xF00D, atoms))


def ppt(between: bytes = b"", *, edit_follows_itself: bool = False) -> bytes:
    """One slide, with the records `between` amid the text boxes BEFORE and AFTER."""
    shapes = _container(0xF003, _text_box("BEFORE") + between + _text_box("AFTER"))
    slide = _container(1006, _container(1036, _container(0xF002, shapes)))
    deck = _container(1000, _container(4080, _atom(1011, pack("<5I", 2, 4, 0, 256, 0))))
    directory_at = len(deck + slide)
    stream = deck + slide + _atom(6002, pack("<3I", 2 << 20 | 1, 0, len(deck)))
    edit_at = len(stream)
    previous = edit_at if edit_follows_itself else 0
    stream += _atom(4085, pack("<I3xB4IH2x", 256, 3, previous, directory_at, 1, 3, 1))
    user = _atom(4086, pack("<3I2H2B2xI", 20, 0xE391C05F, edit_at, 0, 0x3F4, 3, 0, 8))
    return compound.pack({"PowerPoint Document": stream, "Current User": user})
