"""Excel 2 to 2003 workbooks: xlrd decodes the cells, and what it leaves is read here."""

import itertools
import struct
from array import array
from collections.abc import Iterator
from typing import NamedTuple

from sandboxx_guest.containers.document import Document
from sandboxx_guest.output.writer import Output
from sandboxx_guest.readers.common.number_format.styles import Styles
from sandboxx_guest.readers.sheets import biff, biff_text, xls_cells
from sandboxx_guest.readers.sheets.biff import Stream
from sandboxx_guest.readers.sheets.overlay import Area
from sandboxx_guest.readers.sheets.sheet import Sheet, sheet_page
from sandboxx_guest.shared.errors import Refusal

_PASSWORD, _SHEET, _BIFF4_SHEET, _SHARED_STRINGS = 0x002F, 0x0085, 0x008F, 0x00FC
_WORKBOOK_TYPES = (b"\x05\x00", b"\x00\x01")  # in a BOF record; the second is BIFF4's
_MACRO_MODULE = 6
_ROW, _COLUMNS, _MERGES, _LINK = 0x0208, 0x007D, 0x00E5, 0x01B8
_AUTHOR, _NOT_CALCULATED, _ENGINE = 0x005C, 0x005E, 0x01C1
_CALCULATE_ON_LOAD = 2  # among a formula's flags
_EMPTY_RESULT = b"\3\0\0\0\0\0\xff\xff"


class _Entry(NamedTuple):
    name: str
    start: int | None  # a macro module has none
    is_hidden: bool = False


class _Substream:
    """Where the records of interest are, between a BOF record and its EOF."""

    def __init__(self, stream: Stream, start: int) -> None:
        self.cells = array("Q")  # row, column and offset in one number, which sorts them
        self.results: dict[int, int] = {}
        self.settings: list[int] = []
        self.margins: list[int] = []
        self.floating: list[int] = []
        self.layout: list[int] = []
        self.formulas = array("Q")
        self.globals: list[tuple[int, int]] = []
        self.origin: dict[int, bytes] = {}  # by kind, the records that tell who calculated it
        self.whole = False
        cell_kinds = xls_cells.CELLS | (xls_cells.BIFF2_CELLS if stream.version == 2 else set())
        charts = formula = 0  # a chart keeps a copy of its data in cell records
        in_chart = False
        for at, kind, data in stream.records(start):
            if kind in cell_kinds:
                if not charts and not in_chart:
                    place = int.from_bytes(data[:4], "little")
                    self.cells.append((place & 0xFFFF) << 48 | place >> 16 << 32 | at)
                    formula = at
                    if kind in xls_cells.FORMULAS:
                        self.formulas.append(at)
            elif kind in xls_cells.FORMULA_RESULTS:
                self.results[formula] = at
            elif kind in biff.BOF and at == start:
                in_chart = data[2:4] == biff.CHART
            elif kind in biff.BOF and data[2:4] == biff.CHART:
                charts += 1
            elif kind == biff.EOF and charts:
                charts -= 1
            elif kind == biff.EOF or kind in biff.BOF:
                self.whole = True
                return
            elif kind in biff_text.FLOATING:
                self.floating.append(at)
            elif charts:
                pass
            elif kind in biff_text.MARGINS:
                self.margins.append(at)
            elif kind in xls_cells.SETTINGS:
                self.settings.append(at)
            elif kind in (_ROW, _COLUMNS, _MERGES, _LINK):
                self.layout.append(at)
            elif kind in (_AUTHOR, _NOT_CALCULATED, _ENGINE):
                self.origin[kind] = data
            elif kind in (_SHEET, _SHARED_STRINGS):
                self.globals.append((kind, at))
            elif kind == _PASSWORD:
                raise Refusal("encrypted", "it is encrypted in a way that cannot be opened")

    def cells_in_order(self) -> Iterator[int]:
        """Their offsets. Some writers go by column, or write a cell twice: the last one counts."""
        for key, following in itertools.pairwise(itertools.chain(sorted(self.cells), [-1])):
            if key >> 32 != following >> 32:
                yield key & 0xFFFFFFFF


def _stream(document: Document) -> Stream:
    if not document.data.startswith(b"\xd0\xcf"):  # up to Excel 4, the file is the stream
        return Stream(document.data)
    name = "Workbook" if document.ole.exists("Workbook") else "Book"
    return Stream(document.ole.openstream(name).read())


def _sheet_starts(stream: Stream) -> Iterator[int]:
    """Where the sheets begin, for a workbook whose own offsets are wrong."""
    depth = 0
    for at, kind, data in stream.records(0):
        if kind in biff.BOF:
            depth = depth + 1 if data[2:4] == biff.CHART else 1
            if depth == 1 and at:
                yield at
        elif kind == biff.EOF:
            depth = max(depth - 1, 0)


def _sheets(stream: Stream, workbook: _Substream) -> list[_Entry]:
    if stream.record(0)[1][2:4] not in _WORKBOOK_TYPES and not workbook.globals:
        return [_Entry("", 0)]
    if stream.version < 5:
        return [
            _Entry(stream.decode(data[5:]), at + 4 + len(data))
            for at, kind, data in stream.records(0)
            if kind == _BIFF4_SHEET
        ]
    sheets = []
    for kind, at in workbook.globals:
        if kind == _SHEET:
            record = stream.continued(at)
            start, state, is_module = (
                record.number(4),
                record.number(1),
                record.number(1) == _MACRO_MODULE,
            )
            sheets.append(_Entry(record.string(1), None if is_module else start, bool(state & 3)))
    stated = [sheet.start for sheet in sheets if sheet.start is not None]
    if all(start and biff.number(stream.data, start) in biff.BOF for start in stated):
        return sheets
    found = list(itertools.islice(_sheet_starts(stream), len(sheets)))
    lost = itertools.repeat(len(stream.data))
    starts = itertools.chain(found, lost)
    return [sheet._replace(start=start) for sheet, start in zip(sheets, starts, strict=False)]


def _shared_strings(stream: Stream, workbook: _Substream) -> list[str]:
    """All that there are: the count that the table declares is often wrong."""
    strings = []
    for kind, at in workbook.globals:
        if kind == _SHARED_STRINGS:
            record = stream.continued(at)
            record.take(8)
            while record:
                strings.append(record.string())
    return strings


def _has_dummy_results(stream: Stream, workbook: _Substream, content: _Substream) -> bool:
    """Writers that cannot calculate give every formula 0 and ask Excel to, or an empty text."""
    # LibreOffice, which calculates, asks that of all formulas, and signs as Calc.
    if stream.version < 5 or workbook.origin.get(_AUTHOR, b"")[3:].rstrip() == b"Calc":
        return False
    for at in content.formulas:
        data = stream.record(at)[1]
        if data[6:14] == _EMPTY_RESULT:
            is_dummy = stream.version == 8 and _ENGINE not in workbook.origin
        else:
            asks = biff.number(data, 14) & _CALCULATE_ON_LOAD or _NOT_CALCULATED in content.origin
            is_dummy = bool(asks) and not any(data[6:14])
        if not is_dummy:
            return False
    return bool(content.formulas)


def _take_layout(stream: Stream, offsets: list[int], sheet: Sheet) -> set[int]:
    """Returns the hidden rows."""
    hidden_rows = set()
    for kind, data in map(stream.record, offsets):
        if kind == _ROW and biff.number(data, 12) & 0x20:
            hidden_rows.add(biff.number(data, 0))
        elif kind == _COLUMNS and biff.number(data, 8) & 1:
            sheet.hide_columns(biff.number(data, 0), biff.number(data, 2))
        elif kind == _MERGES:
            for at in range(2, len(data) - 7, 8):
                sheet.overlay.merge(Area(*struct.unpack_from("<4H", data, at)))
        elif kind == _LINK:
            biff_text.take_link(data, sheet)
            sheet.has_links = True
    return hidden_rows


def _write(
    stream: Stream, workbook: _Substream, start: int, cells: xls_cells.Cells, sheet: Sheet
) -> None:
    content = _Substream(stream, start)
    if stream.version < 5:  # each sheet has its own formats
        with sheet.out.part("the number formats"):
            sheet.styles = cells.styles(content.settings)
    hidden_rows = _take_layout(stream, content.layout, sheet)
    for at in content.margins:
        biff_text.take_margins(stream, at, sheet)
    floating = biff_text.Floating(stream, content.floating, sheet)
    offsets = content.cells_in_order()
    if _has_dummy_results(stream, workbook, content):
        sheet.no_result()
        offsets = itertools.filterfalse(set(content.formulas).__contains__, offsets)
    sheet.write_cells(cells.put(offsets, content.results, hidden_rows, sheet))
    floating.write()
    if not content.whole:
        raise Refusal("corrupt", "a sheet is cut off")


def read(document: Document, out: Output) -> None:
    stream = _stream(document)
    workbook = _Substream(stream, 0)
    cells = xls_cells.Cells(stream)
    styles = Styles((), {}, date1904=False)
    with out.part("the number formats"):
        styles = cells.styles(workbook.settings)  # and the code page, which names need
    sheets = _sheets(stream, workbook)
    if not sheets:
        raise Refusal("corrupt", "its workbook lists no sheet")
    numbers = out.pages(len(sheets))
    if not workbook.whole:
        out.warn("damaged", "its workbook is cut off")
    strings = _shared_strings(stream, workbook)
    for number in numbers:
        name, start, is_hidden = sheets[number - 1]
        with sheet_page(out, number, name, styles, strings, hidden=is_hidden) as sheet:
            if start is None:
                sheet.write_cells(())
            else:
                _write(stream, workbook, start, cells, sheet)
