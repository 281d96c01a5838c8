"""Excel 2003 XML, which many programs export under the name of an xls file."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime

from sandboxx_guest.containers import markup
from sandboxx_guest.containers.document import Document
from sandboxx_guest.containers.markup import Element
from sandboxx_guest.output.writer import Output
from sandboxx_guest.readers.common.drawingml import local_name
from sandboxx_guest.readers.common.number_format.dates import serial_of
from sandboxx_guest.readers.common.number_format.styles import Styles
from sandboxx_guest.readers.common.styled_runs import PLAIN, Look, RichText
from sandboxx_guest.readers.sheets.overlay import Area
from sandboxx_guest.readers.sheets.references import index_of
from sandboxx_guest.readers.sheets.sheet import Sheet, sheet_page
from sandboxx_guest.shared.errors import Refusal, is_damage

_SPACE = "{urn:schemas-microsoft-com:office:spreadsheet}"
_NAMED_FORMATS = {
    "General Number": "General",
    "General Date": "m/d/yyyy h:mm",
    "Long Date": "dddd, mmmm d, yyyy",
    "Medium Date": "d-mmm-yy",
    "Short Date": "m/d/yyyy",
    "Long Time": "h:mm:ss AM/PM",
    "Medium Time": "h:mm AM/PM",
    "Short Time": "h:mm",
    "Currency": "$#,##0.00_);($#,##0.00)",
    "Euro Currency": "[$€-2] #,##0.00_);([$€-2] #,##0.00)",
    "Fixed": "0.00",
    "Standard": "#,##0.00",
    "Percent": "0.00%",
    "Scientific": "0.00E+00",
    "Yes/No": '"Yes";"Yes";"No"',
    "True/False": '"True";"True";"False"',
    "On/Off": '"On";"On";"Off"',
}
_TEXTS = {"Title": "title", "Author": "author", "Subject": "subject", "Keywords": "keywords"}
_TIMES = {"Created": "created", "LastSaved": "modified"}
_SHIFTS = {"Superscript": 1, "Subscript": -1, "Sup": 1, "Sub": -1}
_ROWS_IN_A_STEP = 64
_MIDNIGHT = re.compile(r"T00:00:00(\.0*)?$|\.0+$")


def _get(element: Element, name: str) -> str:
    """Some writers leave the prefix off an attribute."""
    return element.get(_SPACE + name) or element.get(name) or ""


def _is_on(element: Element, name: str) -> bool:
    return _get(element, name) in ("1", "true")


def _place(element: Element, following: int) -> int:
    given = index_of(_get(element, "Index"))
    return given - 1 if given else following


def _runs(element: Element, look: Look | None) -> Iterator[tuple[str, Look | None]]:
    yield element.text or "", look
    for child in element:
        name, inner = local_name(child), look or PLAIN
        inner = Look(_SHIFTS.get(name, inner.shift), inner.struck or name == "S")
        yield from _runs(child, inner)
        yield child.tail or "", look


def _text(data: Element) -> str:
    """Rich text is HTML."""
    return RichText(list(_runs(data, None))) if len(data) else data.text or ""


def _release(element: Element) -> None:
    markup.empty(element)
    if (parent := element.getparent()) is not None and element.getprevious() is not None:
        markup.detach(parent[0])


class _Outline:
    """All but the cells. It takes a pass of its own, since the sheets are counted first."""

    def __init__(self, data: bytes, out: Output) -> None:
        self.sheets: list[Element] = []
        self.calculated: set[Element] = set()  # the sheets where a formula has a real result
        self.is_from_excel = False
        self._date1904 = False
        self._styles: dict[str, tuple[str, Look]] = {}
        tags = ("DocumentProperties", "Date1904", "WindowHeight", "Style", "Worksheet", "Row")
        try:
            for element in markup.stream(data, [f"{{*}}{tag}" for tag in tags]):
                self._take(element, out)
        except Exception as error:
            if not (is_damage(error) and self.sheets):
                raise
            out.warn("damaged", "its workbook is cut off")
        self.style_indexes = {name: index for index, name in enumerate(self._styles)}
        codes = dict(enumerate(code for code, _ in self._styles.values()))
        looks = [look for _, look in self._styles.values()]
        self.styles = Styles(codes, codes, self._date1904, looks)

    def _take(self, element: Element, out: Output) -> None:
        match local_name(element):
            case "Row":
                if (sheet := next(element.iterancestors("{*}Worksheet"), None)) is not None:
                    self._take_sheet(sheet)
                    if sheet not in self.calculated and any(map(_has_real_result, element)):
                        self.calculated.add(sheet)
                _release(element)
            case "Worksheet":
                self._take_sheet(element)
            case "Style":
                self._take_style(element)
            case "Date1904":
                self._date1904 = True
            case "WindowHeight":
                self.is_from_excel = True
            case "DocumentProperties":
                _report_metadata(element, out)

    def _take_sheet(self, sheet: Element) -> None:
        if not self.sheets or self.sheets[-1] is not sheet:
            self.sheets.append(sheet)

    def _take_style(self, style: Element) -> None:
        code, look = self._styles.get(_get(style, "Parent") or "Default", ("", PLAIN))
        for number_format in style.iterfind("{*}NumberFormat"):
            code = _get(number_format, "Format")
        for font in style.iterfind("{*}Font"):
            look = Look(_SHIFTS.get(_get(font, "VerticalAlign"), 0), _is_on(font, "StrikeThrough"))
        self._styles[_get(style, "ID")] = _NAMED_FORMATS.get(code, code), look


def _has_real_result(cell: Element) -> bool:
    return bool(_get(cell, "Formula")) and cell.findtext("{*}Data") not in (None, "", "0")


def _report_metadata(properties: Element, out: Output) -> None:
    for child in properties:
        name, text = local_name(child), (child.text or "").strip()
        if name in _TEXTS:
            out.metadata(**{_TEXTS[name]: text})
        elif name in _TIMES:
            with suppress(ValueError):
                out.metadata(**{_TIMES[name]: datetime.fromisoformat(text)})


class _Cells:
    """One sheet's. A cell with no style has its row's, its column's or its table's."""

    def __init__(self, sheet: Sheet, outline: _Outline, zero_is_dummy: bool) -> None:
        self.comments: list[str] = []
        self._sheet = sheet
        self._indexes = outline.style_indexes
        self._zero_is_dummy = zero_is_dummy
        self._column_styles: dict[int, str] = {}

    def put(self, elements: Iterator[Element]) -> Iterator[None]:
        """Takes the columns and rows up to the end of the sheet."""
        row = column = 0
        for count, element in enumerate(elements):
            name, more = local_name(element), index_of(_get(element, "Span"))
            if name == "Worksheet":
                return
            if name == "Column":
                column = _place(element, column)
                self._take_columns(element, column, column + more)
                column += 1 + more
                continue
            row = _place(element, row)
            self._put_row(element, row)
            row += 1 + more
            _release(element)
            if not count % _ROWS_IN_A_STEP:
                yield

    def _take_columns(self, element: Element, first: int, last: int) -> None:
        if _is_on(element, "Hidden"):
            self._sheet.hide_columns(first, last)
        if style := _get(element, "StyleID"):
            self._column_styles |= dict.fromkeys(range(first, min(last + 1, 256)), style)

    def _put_row(self, element: Element, row: int) -> None:
        sheet, column, table = self._sheet, 0, element.getparent()
        sheet.row_is_hidden = _is_on(element, "Hidden")
        row_style = _get(element, "StyleID")
        table_style = (table is not None and _get(table, "StyleID")) or "Default"
        for cell in element.iterchildren("{*}Cell"):
            name, across = "", 0
            if has_attributes := bool(cell.attrib):
                column, name = _place(cell, column), _get(cell, "StyleID")
                across, down = (index_of(_get(cell, key)) for key in ("MergeAcross", "MergeDown"))
                if across or down:
                    sheet.overlay.merge(Area(row, row + down, column, column + across))
                sheet.overlay.link(Area(row, row, column, column), _get(cell, "HRef"))
            data = None
            for child in cell:
                if local_name(child) == "Data":
                    data = child
                else:
                    self.comments += map(_text, child.iterchildren("{*}Data"))
            name = name or row_style or self._column_styles.get(column, table_style)
            formula = _get(cell, "Formula") if has_attributes else ""
            self._put_cell(data, formula, (row, column, self._indexes.get(name, -1)))
            column += 1 + across

    def _put_cell(self, data: Element | None, formula: str, place: tuple[int, int, int]) -> None:
        sheet = self._sheet
        kind, text = ("", "") if data is None else (_get(data, "Type"), _text(data))
        if formula:
            sheet.formula(formula)
            if self._zero_is_dummy if text == "0" else not text and kind != "String":
                sheet.no_result()
                return
        try:
            if kind == "Number":
                sheet.number(*place, float(text))
            elif kind == "Boolean" and text:
                sheet.boolean(*place[:2], text.strip().lower() not in ("0", "false"))
            elif kind == "DateTime" and sheet.styles[place[2]].is_date:
                sheet.number(*place, serial_of(text.strip(), sheet.styles.date1904))
            else:
                sheet.text(*place, _MIDNIGHT.sub("", text) if kind == "DateTime" else text)
        except ValueError:  # not what its type says, but still text
            sheet.text(*place, text)


def _margins(worksheet: Element, name: str) -> list[str]:
    found = worksheet.iterfind("{*}WorksheetOptions/{*}PageSetup/{*}" + name)
    return [str(v) for margin in found for k, v in margin.items() if str(k).endswith("Data")]


def read(document: Document, out: Output) -> None:
    outline = _Outline(document.data, out)
    if not outline.sheets:
        raise Refusal("corrupt", "its workbook lists no sheet")
    wanted = set(out.pages(len(outline.sheets)))
    has_links = b"HRef" in document.data
    elements = markup.stream(document.data, ("{*}Worksheet", "{*}Column", "{*}Row"))
    for number, worksheet in enumerate(outline.sheets[: max(wanted, default=0)], 1):
        if number not in wanted:
            while (element := next(elements, None)) is not None and local_name(
                element
            ) != "Worksheet":
                _release(element)
            continue
        state = worksheet.findtext("{*}WorksheetOptions/{*}Visible") or ""
        name, hidden = _get(worksheet, "Name"), state.strip().endswith("Hidden")
        with sheet_page(out, number, name, outline.styles, (), hidden=hidden) as sheet:
            sheet.headers, sheet.footers = (_margins(worksheet, n) for n in ("Header", "Footer"))
            sheet.has_links = has_links
            # Excel itself calculates before it saves.
            cells = _Cells(
                sheet, outline, not (outline.is_from_excel or worksheet in outline.calculated)
            )
            sheet.write_cells(cells.put(elements))
            for comment in cells.comments:
                sheet.comment(comment)
