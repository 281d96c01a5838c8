"""Excel workbooks in XML: xlsx, xlsm, xltx and xltm, transitional or strict."""

from collections.abc import Iterator

from sandboxx_guest.containers import markup
from sandboxx_guest.containers.document import Document
from sandboxx_guest.output.writer import Output
from sandboxx_guest.readers.common.number_format.styles import Styles
from sandboxx_guest.readers.sheets.parts import workbook_part, write_parts
from sandboxx_guest.readers.sheets.sheet import sheet_page
from sandboxx_guest.readers.sheets.xlsx_cells import read_cells, read_strings
from sandboxx_guest.shared.errors import Refusal


def _format_id(element: markup.Element) -> int:
    text = element.get("numFmtId", "").strip()
    return int(text) if text.isdecimal() else 0


def _styles(data: bytes, date1904: bool) -> Styles:
    root = markup.parse(data)
    formats = root.iterfind("{*}numFmts/{*}numFmt")
    codes = {_format_id(item): item.get("formatCode", "") for item in formats}
    # Some writers give a style twice, as the branches of an AlternateContent.
    styles = (next(item.iter("{*}xf"), item) for item in root.iterfind("{*}cellXfs/*"))
    return Styles(map(_format_id, styles), codes, date1904)


def _comments(data: bytes) -> Iterator[tuple[str, str]]:
    found: list[tuple[str, str]] = []
    read_strings(data, "comment", lambda item, text: found.append((item.get("ref", ""), text)))
    return iter(found)


def read(document: Document, out: Output) -> None:
    package = document.package
    main = package.main_part() or ""
    workbook = package.xml(main)
    entries = workbook.findall("{*}sheets/{*}sheet")
    if not entries:
        raise Refusal("corrupt", "its workbook lists no sheet")
    numbers = out.pages(len(entries))
    links = package.relationships(main)

    date1904 = any(
        item.get("date1904") in ("1", "true") for item in workbook.iterfind("{*}workbookPr")
    )
    styles = Styles((), {}, date1904)
    with out.part("the number formats"):
        if data := workbook_part(package, main, "styles"):
            styles = _styles(data, date1904)
    strings: list[str] = []
    with out.part("the shared strings"):
        if data := workbook_part(package, main, "sharedStrings"):
            read_strings(data, "si", lambda _, text: strings.append(text))

    for number in numbers:
        entry = entries[number - 1]
        with sheet_page(out, number, entry.get("name", ""), styles, strings) as sheet:
            link_id = next((v for k, v in entry.items() if k.rpartition("}")[2] == "id"), None)
            if link_id == "":  # a macro module from Excel 95 has a name and no part
                continue
            link = links.get(link_id or "")
            part = link.target if link else f"xl/worksheets/sheet{number}.xml"
            read_cells(package.read(part), sheet)
            write_parts(sheet, package, part, _comments)
