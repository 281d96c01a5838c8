"""What hangs on a sheet of an xlsx or xlsb package: comments, drawings and form controls."""

import re
from collections.abc import Callable, Iterator

from lxml import etree

from sandboxx_guest.containers import markup
from sandboxx_guest.containers.package import Package
from sandboxx_guest.readers.common.drawingml import graphic_text, paragraphs
from sandboxx_guest.readers.common.losses import ACTIVE_X, EMBEDDED
from sandboxx_guest.readers.sheets.sheet import Sheet

# Given a comments part: each comment's cell, as in "B3", and its text.
CommentReader = Callable[[bytes], Iterator[tuple[str, str]]]

_SHAPE_OF_NO_COMMENT = re.compile(rb"""ObjectType=["'](?!Note|Pict)""")


def workbook_part(package: Package, workbook: str, kind: str) -> bytes | None:
    """The styles or shared strings, by the workbook's link or else by their usual name."""
    usual = f"xl/{kind}.{workbook.rpartition('.')[2]}"
    name = next((n for n in (*package.related(workbook, kind), usual) if n in package), None)
    return package.read(name) if name else None


def write_parts(sheet: Sheet, package: Package, name: str, comments: CommentReader) -> None:
    parts: dict[str, dict[str, None]] = {}
    with sheet.out.part("a sheet's comments and drawings"):
        for link in package.relationships(name).values():
            if not link.external:
                parts.setdefault(link.kind, {})[link.target] = None
    if "oleObject" in parts or "package" in parts:
        sheet.out.warn("embedded_files", EMBEDDED)
    if "control" in parts:
        sheet.out.warn("embedded_files", ACTIVE_X)

    threaded = set()
    for part in parts.get("threadedComment", ()):
        with sheet.out.part("a sheet's comments"):
            for comment in package.xml(part).iterfind("{*}threadedComment"):
                threaded.add(comment.get("ref"))
                sheet.lines([comment.findtext("{*}text") or ""])
    for part in parts.get("comments", ()):
        with sheet.out.part("a sheet's comments"):
            # A thread has a copy here, wrapped in a notice for older versions of Excel.
            sheet.lines(text for cell, text in comments(package.read(part)) if cell not in threaded)

    drawn = set()
    for part in parts.get("drawing", ()):
        with sheet.out.part("a sheet's drawing"):
            links = package.relationships(part)
            for anchor in _without_notices(package.xml(part)):
                lines = list(paragraphs(anchor))
                drawn.add("".join("".join(lines).split()))
                sheet.lines(lines)
                with sheet.out.part("a chart or diagram"):
                    sheet.lines(graphic_text(package, anchor, links))
    for part in parts.get("vmlDrawing", ()):
        with sheet.out.part("a sheet's form controls"):
            # Excel 2010 and later repeat each control in the drawing.
            captions = _captions(package.read(part))
            sheet.lines(text for text in captions if "".join(text.split()) not in drawn)


def _without_notices(drawing: markup.Element) -> markup.Element:
    """A slicer or a newer kind of chart falls back to a shape that says it cannot be shown."""
    for fallback in drawing.findall(".//{*}Fallback"):
        if fallback.find("../{*}Choice//{*}graphicFrame") is not None:
            fallback.clear()
    return drawing


def _captions(vml: bytes) -> Iterator[str]:
    """The text on buttons, check boxes, labels and old text boxes."""
    if not _SHAPE_OF_NO_COMMENT.search(vml):
        return
    markup.refuse_doctype(vml)
    # Excel writes HTML into these parts, such as a <br> that is never closed.
    parser = etree.XMLParser(recover=True, resolve_entities=False, remove_comments=True)
    root = etree.fromstring(vml.replace(b"<br>", b" "), parser)
    if any("Excessive depth" in error.message for error in parser.error_log):
        raise markup.too_deep()
    for box in root.iterfind(".//{*}textbox"):
        if not box.xpath("../*[@ObjectType='Note']"):
            yield " ".join("".join(box.itertext()).split())
