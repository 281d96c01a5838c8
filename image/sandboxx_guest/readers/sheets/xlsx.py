"""Excel workbooks in XML: xlsx, xlsm, xltx and xltm, transitional or strict."""

import re
from collections import deque
from collections.abc import Iterable
from functools import cache, partial

from sandboxx_guest.containers import markup
from sandboxx_guest.containers.document import Document
from sandboxx_guest.containers.package import Package
from sandboxx_guest.output.writer import Output
from sandboxx_guest.readers.common.drawingml import local_name
from sandboxx_guest.readers.common.number_format.styles import Styles
from sandboxx_guest.readers.common.styled_runs import PLAIN, Look
from sandboxx_guest.readers.sheets.parts import SheetParts, workbook_part
from sandboxx_guest.readers.sheets.references import index_of
from sandboxx_guest.readers.sheets.sheet import sheet_page
from sandboxx_guest.readers.sheets.xlsx_cells import Worksheet
from sandboxx_guest.readers.sheets.xml_parts import Comments, SharedStrings, with_property
from sandboxx_guest.shared.errors import Refusal

_ON = ("1", "true")
# XlsxWriter and its kin state this engine. They store 0 for each formula that is given no result.
_BORROWED_ENGINE = "124519"
_REAL_RESULT = re.compile(rb"(?:f>|<f [^<>]{0,200}/>)\s*<(?:\w+:)?v>(?!0<|0\.0<)[^<]")


def _index(element: markup.Element, name: str) -> int:
    return index_of(element.get(name, "").strip())


def _look(font: markup.Element) -> Look:
    look = PLAIN
    for child in font.iter("{*}strike", "{*}vertAlign"):
        look = with_property(look, local_name(child), child.get("val"))
    return look


def _styles(root: markup.Element, date1904: bool) -> Styles:
    formats = root.iterfind("{*}numFmts/{*}numFmt")
    codes = {_index(item, "numFmtId"): item.get("formatCode", "") for item in formats}
    fonts = dict(enumerate(map(_look, root.iterfind("{*}fonts/*"))))
    # Some writers give a style twice, as the branches of an AlternateContent.
    styles = [next(item.iter("{*}xf"), item) for item in root.iterfind("{*}cellXfs/*")]
    looks = [fonts.get(_index(style, "fontId"), PLAIN) for style in styles]
    return Styles((_index(style, "numFmtId") for style in styles), codes, date1904, looks)


def _comments(pieces: Iterable[bytes]) -> list[tuple[str, str]]:
    comments = Comments()
    deque(comments.parse(pieces), 0)
    return comments.found


def _zero_is_dummy(workbook: markup.Element, package: Package, part: str) -> bool:
    """A writer that cannot calculate asks the application to. Some that can, ask all the same."""
    if (settings := workbook.find("{*}calcPr")) is None:
        return False
    asks = settings.get("fullCalcOnLoad") in _ON
    if settings.get("calcId") == _BORROWED_ENGINE:
        return asks or settings.get("calcOnSave") == "0"
    if not (asks or settings.get("calcId") == "0"):
        return False
    end = b""
    for piece in package.stream(part):
        if _REAL_RESULT.search(end + piece):
            return False
        end = piece[-256:]
    return True


def read(document: Document, out: Output) -> None:
    package = document.package
    main = package.main_part() or ""
    workbook = package.xml(main)
    entries = workbook.findall("{*}sheets/{*}sheet")
    if not entries:
        raise Refusal("corrupt", "its workbook lists no sheet")
    numbers = out.pages(len(entries))
    links = package.relationships(main)

    date1904 = any(item.get("date1904") in _ON for item in workbook.iterfind("{*}workbookPr"))
    styles = Styles((), {}, date1904)
    with out.part("the number formats"):
        if name := workbook_part(package, main, "styles"):
            styles = _styles(package.xml(name), date1904)
    shared = SharedStrings()
    with out.part("the shared strings"):
        if name := workbook_part(package, main, "sharedStrings"):
            deque(shared.parse(package.stream(name)), 0)

    for number in numbers:
        entry = entries[number - 1]
        name, hidden = entry.get("name", ""), entry.get("state") in ("hidden", "veryHidden")
        with sheet_page(out, number, name, styles, shared.strings, hidden=hidden) as sheet:
            link_id = next((v for k, v in entry.items() if k.rpartition("}")[2] == "id"), None)
            if link_id == "":  # a macro module from Excel 95 has a name and no part
                sheet.write_cells(())
                continue
            link = links.get(link_id or "")
            part = link.target if link else f"xl/worksheets/sheet{number}.xml"
            parts = SheetParts(sheet, package, part)
            zero_is_dummy = cache(partial(_zero_is_dummy, workbook, package, part))
            parser = Worksheet(sheet, parts.targets, zero_is_dummy)
            sheet.write_cells(parser.parse(package.stream(part)))
            parts.write(_comments)
