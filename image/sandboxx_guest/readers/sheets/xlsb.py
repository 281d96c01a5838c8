"""Excel's binary workbooks ([MS-XLSB]).

A cell's style, which decides how its value is shown, is in the record of that value, and no fast
library hands it on. So the records that hold text are read here, and all others are skipped.
"""

import struct
from collections.abc import Iterator

from sandboxx_guest.containers.document import Document
from sandboxx_guest.output.writer import Output
from sandboxx_guest.readers.common.number_format.styles import Styles
from sandboxx_guest.readers.sheets.parts import workbook_part, write_parts
from sandboxx_guest.readers.sheets.sheet import Sheet, sheet_page
from sandboxx_guest.shared.errors import Refusal

_ROW, _RK, _ERROR, _BOOL, _REAL, _STRING, _SHARED, _RICH_STRING = 0, 2, 3, 4, 5, 6, 7, 62
_FORMULA_STRING, _FORMULA_REAL, _FORMULA_BOOL, _FORMULA_ERROR = 8, 9, 10, 11
_FIRST_SHORT, _LAST_SHORT = 12, 18  # kinds 1 to 7 again, for the cell after the last
_SHARED_ITEM, _FORMAT, _STYLE, _PROPERTIES, _SHEET, _MARGINS = 19, 44, 47, 153, 156, 479
_BEGIN_CELL_STYLES, _END_CELL_STYLES, _COMMENT, _COMMENT_TEXT = 617, 618, 635, 637
_NO_STRING = 0xFFFFFFFF

_unsigned = struct.Struct("<I").unpack_from
_place = struct.Struct("<II").unpack_from
_real = struct.Struct("<d").unpack_from


def _records(data: bytes) -> Iterator[tuple[int, bytes]]:
    """Each starts with its kind and its size, both in groups of seven bits."""
    at, end = 0, len(data)
    while at < end:
        kind = data[at]
        if kind & 0x80:
            at += 1
            kind = kind & 0x7F | (data[at] & 0x7F) << 7
        size = data[at + 1]
        at += 2
        if size & 0x80:
            size &= 0x7F
            for shift in (7, 14, 21):
                size |= (data[at] & 0x7F) << shift
                at += 1
                if data[at - 1] < 0x80:
                    break
        if at + size > end:
            raise Refusal("corrupt", "one of its records is cut off")
        yield kind, data[at : at + size]
        at += size


def _string(record: bytes, at: int) -> tuple[str, int]:
    """A string, and where it ends."""
    (length,) = _unsigned(record, at)
    end = at + 4 + (0 if length == _NO_STRING else 2 * length)
    return record[at + 4 : end].decode("utf-16-le", "replace"), end


def _sheet_entry(record: bytes) -> tuple[str, str]:
    """A sheet's relationship id and name. Early builds of Excel 2007 put one more field first."""
    for start in (8, 12):
        link_id, at = _string(record, start)
        if at + 4 <= len(record):
            name, end = _string(record, at)
            if end == len(record):
                return link_id, name
    raise Refusal("corrupt", "its list of sheets is broken")


def _styles(data: bytes, date1904: bool) -> Styles:
    codes, ids = {}, []
    of_cells = False
    for kind, record in _records(data):
        if kind == _FORMAT:
            codes[int.from_bytes(record[:2], "little")] = _string(record, 2)[0]
        elif kind in (_BEGIN_CELL_STYLES, _END_CELL_STYLES):
            of_cells = kind == _BEGIN_CELL_STYLES
        elif kind == _STYLE and of_cells:
            ids.append(int.from_bytes(record[2:4], "little"))
    return Styles(ids, codes, date1904)


def _packed_number(packed: int) -> float:
    """An RK number: 30 bits of an integer or of a double, perhaps in hundredths."""
    if packed & 2:
        value: float = (packed >> 2) - (packed >> 31 << 30)
    else:
        (value,) = _real((packed >> 2 << 34).to_bytes(8, "little"))
    return value / 100 if packed & 1 else value


def _read_cells(data: bytes, sheet: Sheet) -> None:
    row, column = 0, -1
    margins: list[str] = []
    for kind, record in _records(data):
        if kind == _ROW:
            row, column = _unsigned(record)[0], -1
            continue
        if kind == _MARGINS:  # the sheet's own come after those of its custom views
            at, margins = 2, []
            while at < len(record):
                code, at = _string(record, at)
                margins.append(code)
        if _FIRST_SHORT <= kind <= _LAST_SHORT:
            kind, record = kind - _FIRST_SHORT + 1, (column + 1).to_bytes(4, "little") + record
        elif kind > _FORMULA_ERROR and kind != _RICH_STRING:
            continue
        column, style = _place(record)
        style &= 0xFFFFFF
        if kind == _SHARED:
            sheet.shared(row, column, style, _unsigned(record, 8)[0])
        elif kind == _RK:
            sheet.number(row, column, style, _packed_number(_unsigned(record, 8)[0]))
        elif kind in (_REAL, _FORMULA_REAL):
            sheet.number(row, column, style, _real(record, 8)[0])
        elif kind in (_STRING, _FORMULA_STRING, _RICH_STRING):
            sheet.text(row, column, style, _string(record, 8 + (kind == _RICH_STRING))[0])
        elif kind in (_BOOL, _FORMULA_BOOL):
            sheet.boolean(row, column, record[8])
        elif kind in (_ERROR, _FORMULA_ERROR):
            sheet.error(row, column, record[8])
    sheet.margins(margins)


def _comments(data: bytes) -> Iterator[tuple[str, str]]:
    cell = ""
    for kind, record in _records(data):
        if kind == _COMMENT:
            cell, column = str(_unsigned(record, 4)[0] + 1), _unsigned(record, 12)[0] + 1
            while column:
                column, letter = divmod(column - 1, 26)
                cell = chr(ord("A") + letter) + cell
        elif kind == _COMMENT_TEXT:
            yield cell, _string(record, 1)[0]


def read(document: Document, out: Output) -> None:
    package = document.package
    main = package.main_part() or ""
    entries, date1904 = [], False
    for kind, record in _records(package.read(main)):
        if kind == _SHEET:
            entries.append(_sheet_entry(record))
        elif kind == _PROPERTIES and record:
            date1904 = bool(record[0] & 1)
    if not entries:
        raise Refusal("corrupt", "its workbook lists no sheet")
    numbers = out.pages(len(entries))
    links = package.relationships(main)

    styles = Styles((), {}, date1904)
    with out.part("the number formats"):
        styles = _styles(workbook_part(package, main, "styles") or b"", date1904)
    strings: list[str] = []
    with out.part("the shared strings"):
        items = _records(workbook_part(package, main, "sharedStrings") or b"")
        strings.extend(_string(record, 1)[0] for kind, record in items if kind == _SHARED_ITEM)

    for number in numbers:
        link_id, name = entries[number - 1]
        with sheet_page(out, number, name, styles, strings) as sheet:
            if link_id:  # a macro module from Excel 95 has a name and no part
                part = links[link_id].target
                _read_cells(package.read(part), sheet)
                write_parts(sheet, package, part, _comments)
