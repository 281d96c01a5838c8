"""A worksheet part of an xlsx. Its declared size is never looked at."""

from collections.abc import Callable, Mapping

from sandboxx_guest.readers.common.number_format.dates import serial_of
from sandboxx_guest.readers.sheets.references import area_of, column_of, index_of
from sandboxx_guest.readers.sheets.sheet import Sheet
from sandboxx_guest.readers.sheets.xlsx_rows import ZEROS, PlainRows
from sandboxx_guest.readers.sheets.xml_parts import PartParser, unescape

_MARGINS = {page + edge for page in ("odd", "even", "first") for edge in ("Header", "Footer")}
_TEXTS = ("str", "inlineStr")
_ON = ("1", "true")


class Worksheet(PartParser):
    """`targets` are the sheet's links by id. `zero_is_dummy` is asked if a formula gives 0."""

    ITEM, ITEM_DEPTH = b'<row r="', 2

    def __init__(
        self, sheet: Sheet, targets: Mapping[str, str], zero_is_dummy: Callable[[], bool]
    ) -> None:
        super().__init__()
        self._sheet = sheet
        self._targets = targets
        self._zero_is_dummy = zero_is_dummy
        self._plain_rows = PlainRows(sheet, zero_is_dummy)
        self._row = self._column = -1
        self._cell: dict[str, str] = {}
        self._value = ""
        self._has_formula = False

    def plain_items(self, xml: str) -> None:
        if self._took(xml):
            return
        self._plain_rows.learn(xml)
        if not self._took(xml):
            for rest in xml.split('<row r="')[1:]:
                if not self._took(row := '<row r="' + rest):
                    self.feed(row)

    def _took(self, xml: str) -> bool:
        last = self._plain_rows.read(xml) if self.is_between_items() else None
        self._row = self._row if last is None else last
        return last is not None

    def start(self, name: str, attributes: dict[str, str]) -> None:
        if name == "c":
            self._cell, self._value, self._has_formula = attributes, "", False
        elif name == "v":
            pass
        elif name == "f":
            self._has_formula = True
        elif name == "row":
            number = index_of(attributes.get("r", ""))
            self._row, self._column = number - 1 if number else self._row + 1, -1
            self._sheet.end_row()
            self._sheet.row_is_hidden = attributes.get("hidden") in _ON
        elif name == "col" and attributes.get("hidden") in _ON:
            first, last = (index_of(attributes.get(key, "")) - 1 for key in ("min", "max"))
            self._sheet.hide_columns(first, last)
        elif name == "mergeCell" and (area := area_of(attributes.get("ref", ""))):
            self._sheet.overlay.merge(area)
        elif name == "hyperlink" and (area := area_of(attributes.get("ref", ""))):
            link_id = next((value for key, value in attributes.items() if key.endswith(":id")), "")
            target = self._targets.get(link_id, "")
            self._sheet.overlay.link(area, target, attributes.get("location", ""))

    def end(self, name: str) -> None:
        if name == "v":
            self._value = "".join(self.characters)
        elif name == "c":
            self._end_cell()
        elif name == "f":
            self._sheet.formula("".join(self.characters))
        elif name == "row":
            self._sheet.end_row()
        elif name in _MARGINS and self.depth == 2:  # deeper ones belong to custom views
            margins = self._sheet.headers if name.endswith("Header") else self._sheet.footers
            margins.append(unescape("".join(self.characters)))

    def _end_cell(self) -> None:
        sheet, cell, value = self._sheet, self._cell, self._value
        # A cell need not say where it is; then it follows the last.
        given = column_of(cell["r"].rstrip("0123456789")[:6]) if "r" in cell else -1
        self._column = given if given >= 0 else self._column + 1
        place = max(self._row, 0), self._column, index_of(cell["s"]) if "s" in cell else 0
        kind = cell.get("t", "n")
        if text := self.take_text():
            sheet.text(*place, text)
        elif self._has_formula and (
            self._zero_is_dummy() if value in ZEROS else not value and kind not in _TEXTS
        ):
            sheet.no_result()
        elif value:
            try:
                self._write(*place, kind, value)
            except ValueError:  # not what its type says, but still text
                sheet.text(*place, value)

    def _write(self, row: int, column: int, style: int, kind: str, value: str) -> None:
        sheet = self._sheet
        if kind in ("n", ""):
            sheet.number(row, column, style, float(value))
        elif kind == "s":
            sheet.shared(row, column, style, int(value))
        elif kind == "b":
            sheet.boolean(row, column, value.strip().lower() not in ("0", "false"))
        elif kind == "d" and sheet.styles[style].is_date:
            sheet.number(row, column, style, serial_of(value, sheet.styles.date1904))
        else:
            sheet.text(row, column, -1 if kind == "e" else style, unescape(value))
