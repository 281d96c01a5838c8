"""The next reader for ods: the cells' stored values, without their number formats."""

import io

from python_calamine import CalamineWorkbook, SheetVisibleEnum

from sandboxx_guest.containers.document import Document
from sandboxx_guest.output.blocks import Paragraph, Table
from sandboxx_guest.output.writer import Output
from sandboxx_guest.readers.common.losses import HIDDEN_SHEET
from sandboxx_guest.shared.errors import Refusal
from sandboxx_guest.shared.text import MAX_TABS, one_line


def _text(value: object) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):
        return f"{value:.15g}"
    return " ".join(str(value).split())


def read(document: Document, out: Output) -> None:
    if not document.data.startswith(b"PK"):
        raise Refusal("corrupt", "its XML is broken")
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(document.data))
    names, listed = workbook.sheet_names, workbook.sheets_metadata
    for number in out.pages(len(names)):
        with out.page(number, names[number - 1]):
            sheet = workbook.get_sheet_by_index(number - 1)
            margin = [""] * min(sheet.start[1], MAX_TABS) if sheet.start else []
            rows = ([*margin, *map(_text, row)] for row in sheet.iter_rows()) if sheet.start else ()
            out.add([Paragraph(one_line(names[number - 1]), "heading", 1), Table(rows)])
            if listed[number - 1].visible != SheetVisibleEnum.Visible:
                out.warn("hidden_text", HIDDEN_SHEET)
