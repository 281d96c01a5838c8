"""The next reader for ods: the cells' stored values, without their number formats."""

import io

from python_calamine import CalamineWorkbook

from sandboxx_guest.containers.document import Document
from sandboxx_guest.output.writer import Output
from sandboxx_guest.shared.errors import Refusal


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
    names = workbook.sheet_names
    for number in out.pages(len(names)):
        with out.page(number, names[number - 1]):
            out.write(names[number - 1] + "\n")
            sheet = workbook.get_sheet_by_index(number - 1)
            if sheet.start is None:
                continue
            margin = "\t" * sheet.start[1]
            for row in sheet.iter_rows():
                if line := "\t".join(map(_text, row)).rstrip("\t"):
                    out.write(margin + line + "\n")
