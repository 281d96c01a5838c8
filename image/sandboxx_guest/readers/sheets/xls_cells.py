"""The cells and number formats of an xls file, decoded by xlrd.

xlrd gives up on a whole workbook over a defined name, a drawing or a wrong count, and builds each
sheet as a full grid. So it is handed the records that bear on values, one by one, and its cells go
straight to the page. That leans on its internals, which the lock pins.
"""

import io
import re
import struct
from collections.abc import Container, Iterable, Iterator, Mapping
from functools import partial
from itertools import islice
from typing import Any

import xlrd  # type: ignore[import-untyped]

from sandboxx_guest.readers.common.number_format.codes import BUILT_IN
from sandboxx_guest.readers.common.number_format.styles import Styles
from sandboxx_guest.readers.common.styled_runs import PLAIN
from sandboxx_guest.readers.sheets import biff
from sandboxx_guest.readers.sheets.sheet import Sheet

FORMULAS = {0x0006, 0x0206, 0x0406}
FORMULA_RESULTS = {0x0007, 0x0207}
_LABEL, _RICH_LABEL, _SHARED = 0x0204, 0x00D6, 0x00FD
CELLS = {*FORMULAS, _LABEL, _RICH_LABEL, _SHARED, 0x0203, 0x0205, 0x027E, 0x00BD}
BIFF2_CELLS = {0x0002, 0x0003, 0x0004, 0x0005}

_CODE_PAGE, _DATE_SYSTEM = 0x0042, 0x0022
_FORMATS, _STYLES = (0x001E, 0x041E), (0x0243, 0x0443, 0x00E0)
_FONTS = (0x0031, 0x0231)
SETTINGS = {_CODE_PAGE, _DATE_SYSTEM, *_FONTS, *_FORMATS, *_STYLES}

_TEXT_RESULT = re.compile(rb"\x00.{5}\xff\xff", re.DOTALL)  # in place of a formula's number
_CELLS_IN_A_STEP = 2048
_shared_cell = struct.Struct("<HHHI").unpack_from


class Cells:
    def __init__(self, stream: biff.Stream) -> None:
        self._stream = stream
        self._book = book = xlrd.Book()
        book.logfile, book.verbosity = io.StringIO(), 0
        book.formatting_info, book.ragged_rows = False, True
        book.biff_version = {2: 21, 5: 70}.get(stream.version, 10 * stream.version)
        book.encoding = "latin-1"  # which cannot fail; `_recode` applies the code page
        xlrd.formatting.initialise_book(book)
        book._position, book._sheet_visibility = 0, [0]

    def _recode(self, text: str) -> str:
        return text if self._stream.version == 8 else self._stream.decode(text.encode("latin-1"))

    def styles(self, settings: Iterable[int]) -> Styles:
        """Take in the records of SETTINGS at these offsets."""
        book, date1904 = self._book, False
        book.initialise_format_info()
        fonts = self._stream.fonts = {}
        # xlrd forgets the format of a style that comes before it, so formats go first.
        for kind, data in sorted(map(self._stream.record, settings), key=lambda r: r[0] in _STYLES):
            if kind == _CODE_PAGE:
                self._stream.set_code_page(biff.number(data, 0))
            elif kind == _DATE_SYSTEM:
                date1904 = any(data)
            elif kind in _FONTS:
                script = biff.number(data, 8) if self._stream.version >= 5 else 0
                # No font has the index 4.
                fonts[len(fonts) + (len(fonts) >= 4)] = biff.font_look(biff.number(data, 2), script)
            elif kind in _FORMATS:
                book.handle_format(data, kind)
            else:
                book.handle_xf(data.ljust(20, b"\0"))
        codes = {item.format_key: self._recode(item.format_str) for item in book.format_list}
        if self._stream.version < 5:  # no format is built in
            codes = dict.fromkeys(BUILT_IN, "") | codes
        ids = range(64) if self._stream.version == 2 else [xf.format_key for xf in book.xf_list]
        looks = [fonts.get(xf.font_index, PLAIN) for xf in book.xf_list]
        return Styles(ids, codes, date1904, looks)

    def _put_own(
        self, at: int, kind: int, data: bytes, results: Mapping[int, int], sheet: Sheet
    ) -> bool:
        """Put a cell that xlrd would read slowly or wrongly; False for any other."""
        stream = self._stream
        if kind == _SHARED:
            if len(data) >= 10:
                sheet.shared(*_shared_cell(data))
            return len(data) >= 10
        if kind not in FORMULAS or not _TEXT_RESULT.match(data, 6 + (stream.version == 2)):
            return False
        if at in results:  # xlrd miscounts a text result with characters beyond the basic plane
            text = stream.continued(results[at]).string(1 + (stream.version > 2))
            style = biff.number(data, 4) if stream.version > 2 else 0
            sheet.text(biff.number(data, 0), biff.number(data, 2), style, text)
        return True

    def put(
        self,
        offsets: Iterable[int],
        results: Mapping[int, int],
        hidden_rows: Container[int],
        sheet: Sheet,
    ) -> Iterator[None]:
        """Put the records of CELLS at these offsets; `results` has each formula's text record."""
        stream, runs = self._stream, b""

        def records(step: list[int]) -> Iterator[tuple[int, int, bytes]]:
            nonlocal runs
            for at in step:
                kind, data = stream.record(at)
                sheet.row_is_hidden = bool(hidden_rows) and biff.number(data, 0) in hidden_rows
                is_rich = kind == _RICH_LABEL and stream.version < 8
                runs = data[9 + biff.number(data, 6) :] if is_rich else b""
                if not self._put_own(at, kind, data, results, sheet):
                    yield _LABEL if kind == _RICH_LABEL else kind, len(data), data

        def put(row: int, column: int, kind: int | None, value: Any, style: int) -> None:
            if kind is None:
                sheet.number(row, column, style, value)
            elif kind == xlrd.XL_CELL_TEXT:
                text = biff.rich_text(self._recode(value), runs, stream.fonts, "<BB")
                sheet.text(row, column, style, text)
            elif kind == xlrd.XL_CELL_BOOLEAN:
                sheet.boolean(row, column, value)
            else:
                sheet.error(row, column, value)

        decoder = xlrd.sheet.Sheet(self._book, 0, "", 0)
        decoder.put_cell = put
        decoder.fixed_BIFF2_xfindex = lambda attributes, *_: attributes[1] & 0x3F  # the format
        offsets = iter(offsets)
        while step := list(islice(offsets, _CELLS_IN_A_STEP)):
            self._book.get_record_parts = partial(next, records(step), (biff.EOF, 0, b""))
            while True:  # a broken record costs its own cell only
                with sheet.out.part("some cells"):
                    decoder.read(self._book)
                    break
            yield
