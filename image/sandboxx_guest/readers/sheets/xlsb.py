"""Excel's binary workbooks ([MS-XLSB]).

A cell's style, which decides how its value is shown, is in the record of that value, and no fast
library hands it on. So the records that hold text are read here, and all others are skipped.
"""

import struct
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache, partial

from sandboxx_guest.containers.document import Document
from sandboxx_guest.containers.package import Package
from sandboxx_guest.output.writer import Output
from sandboxx_guest.readers.common.number_format.styles import Styles
from sandboxx_guest.readers.common.styled_runs import PLAIN, Look
from sandboxx_guest.readers.sheets.biff import font_look, number, rich_text
from sandboxx_guest.readers.sheets.overlay import Area
from sandboxx_guest.readers.sheets.parts import SheetParts, workbook_part
from sandboxx_guest.readers.sheets.sheet import Sheet, sheet_page
from sandboxx_guest.shared.errors import Refusal

_ROW, _RK, _ERROR, _BOOL, _REAL, _STRING, _SHARED, _RICH_STRING = 0, 2, 3, 4, 5, 6, 7, 62
_FORMULA_STRING, _FORMULA_REAL, _FORMULA_BOOL, _FORMULA_ERROR = 8, 9, 10, 11
_FIRST_SHORT, _LAST_SHORT = 12, 18  # kinds 1 to 7 again, for the cell after the last
_SHARED_ITEM, _FONT, _FORMAT, _STYLE, _COLUMNS = 19, 43, 44, 47, 60
_PROPERTIES, _SHEET, _CALCULATION, _MERGE, _MARGINS, _LINK = 153, 156, 157, 176, 479, 494
_BEGIN_CELL_STYLES, _END_CELL_STYLES, _COMMENT, _COMMENT_TEXT = 617, 618, 635, 637
_NO_STRING = 0xFFFFFFFF
_LONGEST_HEADER = 6
_CELLS_IN_A_STEP = 2048

_unsigned = struct.Struct("<I").unpack_from
_place = struct.Struct("<II").unpack_from
_area = struct.Struct("<4I").unpack_from
_real = struct.Struct("<d").unpack_from

Fonts = Mapping[int, Look]


def _records(pieces: Iterable[bytes]) -> Iterator[tuple[int, bytes]]:
    """Each starts with its kind and its size, both in groups of seven bits."""
    held: list[bytes] = []
    missing = 0  # of the record that `held` starts with
    for piece in pieces:
        held.append(piece)
        if (missing := missing - len(piece)) > 0:
            continue
        data = b"".join([*held, bytes(_LONGEST_HEADER)])  # so that a header is never cut off
        start, end = 0, len(data) - _LONGEST_HEADER
        while True:
            kind, size, at = data[start], data[start + 1], start + 2
            if kind & 0x80:
                kind, size, at = kind & 0x7F | (size & 0x7F) << 7, data[at], at + 1
            if size & 0x80:
                size &= 0x7F
                for shift in (7, 14, 21):
                    size |= (data[at] & 0x7F) << shift
                    at += 1
                    if data[at - 1] < 0x80:
                        break
            if at + size > end:
                break
            start = at + size
            yield kind, data[at:start]
        held, missing = [data[start:end]], at + size - end
    if any(held):
        raise Refusal("corrupt", "one of its records is cut off")


def _string(record: bytes, at: int) -> tuple[str, int]:
    """A string, and where it ends."""
    (length,) = _unsigned(record, at)
    end = at + 4 + (0 if length == _NO_STRING else 2 * length)
    return record[at + 4 : end].decode("utf-16-le", "replace"), end


def _rich_string(record: bytes, at: int, fonts: Fonts) -> str:
    text, end = _string(record, at + 1)
    if not record[at] & 1:
        return text
    return rich_text(text, record[end + 4 : end + 4 + 4 * number(record, end, 4)], fonts)


def _sheet_entry(record: bytes) -> tuple[str, str]:
    """A sheet's relationship id and name. Early builds of Excel 2007 put one more field first."""
    for start in (8, 12):
        link_id, at = _string(record, start)
        if at + 4 <= len(record):
            name, end = _string(record, at)
            if end == len(record):
                return link_id, name
    raise Refusal("corrupt", "its list of sheets is broken")


def _styles(pieces: Iterable[bytes], date1904: bool) -> tuple[Styles, Fonts]:
    codes, ids, looks = {}, [], []
    fonts: dict[int, Look] = {}
    of_cells = False
    for kind, record in _records(pieces):
        if kind == _FORMAT:
            codes[number(record, 0)] = _string(record, 2)[0]
        elif kind == _FONT:
            fonts[len(fonts)] = font_look(number(record, 2), number(record, 6))
        elif kind in (_BEGIN_CELL_STYLES, _END_CELL_STYLES):
            of_cells = kind == _BEGIN_CELL_STYLES
        elif kind == _STYLE and of_cells:
            ids.append(number(record, 2))
            looks.append(fonts.get(number(record, 4), PLAIN))
    return Styles(ids, codes, date1904, looks), fonts


def _packed_number(packed: int) -> float:
    """An RK number: 30 bits of an integer or of a double, perhaps in hundredths."""
    if packed & 2:
        value: float = (packed >> 2) - (packed >> 31 << 30)
    else:
        (value,) = _real((packed >> 2 << 34).to_bytes(8, "little"))
    return value / 100 if packed & 1 else value


def _has_only_zeros(package: Package, part: str) -> bool:
    """Whether no formula of a sheet has another result."""
    return not any(
        any(record[8 : {_FORMULA_STRING: 12, _FORMULA_REAL: 16}.get(kind, 9)])
        for kind, record in _records(package.stream(part))
        if _FORMULA_STRING <= kind <= _FORMULA_ERROR
    )


def _take_setting(kind: int, record: bytes, sheet: Sheet, targets: Mapping[str, str]) -> None:
    if kind == _MARGINS:  # the sheet's own come after those of its custom views
        at, margins = 2, list[str]()
        while at < len(record) and len(margins) < 6:
            code, at = _string(record, at)
            margins.append(code)
        sheet.headers, sheet.footers = margins[::2], margins[1::2]
    elif kind == _COLUMNS and number(record, 16) & 1:
        sheet.hide_columns(*_place(record))
    elif kind == _MERGE:
        sheet.overlay.merge(Area(*_area(record)))
    elif kind == _LINK:
        link_id, at = _string(record, 16)
        sheet.overlay.link(Area(*_area(record)), targets.get(link_id, ""), _string(record, at)[0])


def _put_cells(
    pieces: Iterable[bytes],
    sheet: Sheet,
    fonts: Fonts,
    targets: Mapping[str, str],
    zero_is_dummy: Callable[[], bool],
) -> Iterator[None]:
    row, column = 0, -1
    for count, (kind, record) in enumerate(_records(pieces)):
        if not count % _CELLS_IN_A_STEP:
            yield
        if kind == _ROW:
            row, column = _unsigned(record)[0], -1
            sheet.row_is_hidden = bool(number(record, 11, 1) & 0x10)
            continue
        if _FIRST_SHORT <= kind <= _LAST_SHORT:
            following = (column + 1) & 0xFFFFFFFF
            kind, record = kind - _FIRST_SHORT + 1, following.to_bytes(4, "little") + record
        elif kind > _FORMULA_ERROR and kind != _RICH_STRING:
            _take_setting(kind, record, sheet, targets)
            continue
        column, style = _place(record)
        style &= 0xFFFFFF
        if kind == _SHARED:
            sheet.shared(row, column, style, _unsigned(record, 8)[0])
        elif kind == _RK:
            sheet.number(row, column, style, _packed_number(_unsigned(record, 8)[0]))
        elif kind == _FORMULA_REAL and not _real(record, 8)[0] and zero_is_dummy():
            sheet.no_result()
        elif kind in (_REAL, _FORMULA_REAL):
            sheet.number(row, column, style, _real(record, 8)[0])
        elif kind in (_STRING, _FORMULA_STRING):
            sheet.text(row, column, style, _string(record, 8)[0])
        elif kind == _RICH_STRING:
            sheet.text(row, column, style, _rich_string(record, 8, fonts))
        elif kind in (_BOOL, _FORMULA_BOOL):
            sheet.boolean(row, column, number(record, 8, 1))
        elif kind in (_ERROR, _FORMULA_ERROR):
            sheet.error(row, column, number(record, 8, 1))


def _comments(pieces: Iterable[bytes], fonts: Fonts) -> Iterator[tuple[str, str]]:
    cell = ""
    for kind, record in _records(pieces):
        if kind == _COMMENT:
            cell, column = str(_unsigned(record, 4)[0] + 1), _unsigned(record, 12)[0] + 1
            while column:
                column, letter = divmod(column - 1, 26)
                cell = chr(ord("A") + letter) + cell
        elif kind == _COMMENT_TEXT:
            yield cell, _rich_string(record, 0, fonts)


def read(document: Document, out: Output) -> None:
    package = document.package
    main = package.main_part() or ""
    entries, date1904, asks_to_calculate = [], False, False
    for kind, record in _records(package.stream(main)):
        if kind == _SHEET:
            entries.append((*_sheet_entry(record), bool(number(record, 0, 4))))
        elif kind == _PROPERTIES:
            date1904 = bool(number(record, 0) & 1)
        elif kind == _CALCULATION:
            asks_to_calculate = bool(number(record, 24) & 1)
    if not entries:
        raise Refusal("corrupt", "its workbook lists no sheet")
    numbers = out.pages(len(entries))
    links = package.relationships(main)

    styles = Styles((), {}, date1904)
    fonts: Fonts = {}
    with out.part("the number formats"):
        if part := workbook_part(package, main, "styles"):
            styles, fonts = _styles(package.stream(part), date1904)
    strings: list[str] = []
    with out.part("the shared strings"):
        if part := workbook_part(package, main, "sharedStrings"):
            items = (item for kind, item in _records(package.stream(part)) if kind == _SHARED_ITEM)
            strings.extend(_rich_string(item, 0, fonts) for item in items)

    for page in numbers:
        link_id, name, hidden = entries[page - 1]
        with sheet_page(out, page, name, styles, strings, hidden=hidden) as sheet:
            if not link_id:  # a macro module from Excel 95 has a name and no part
                sheet.write_cells(())
                continue
            if link_id not in links:
                raise Refusal("corrupt", "one of its sheets is missing")
            part = links[link_id].target
            parts = SheetParts(sheet, package, part)
            dummy = cache(partial(_has_only_zeros, package, part)) if asks_to_calculate else bool
            sheet.write_cells(_put_cells(package.stream(part), sheet, fonts, parts.targets, dummy))
            parts.write(partial(_comments, fonts=fonts))
