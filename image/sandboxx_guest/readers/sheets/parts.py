"""What hangs on a sheet of an xlsx or xlsb package: links, comments, drawings and controls."""

import re
from collections.abc import Callable, Iterable, Iterator

from lxml import etree

from sandboxx_guest.containers import markup
from sandboxx_guest.containers.package import Package
from sandboxx_guest.output.blocks import Paragraph, plain
from sandboxx_guest.readers.common.drawingml import graphic_blocks, integer, text_blocks
from sandboxx_guest.readers.common.losses import ACTIVE_X, HIDDEN_SHAPE
from sandboxx_guest.readers.sheets.overlay import Area
from sandboxx_guest.readers.sheets.sheet import Sheet

# Given a comments part: each comment's cell, as in "B3", and its text.
CommentReader = Callable[[Iterable[bytes]], Iterable[tuple[str, str]]]

_SHAPE_OF_NO_COMMENT = re.compile(rb"""ObjectType=["'](?!Note|Pict)""")
_HIDDEN_TEXT = (
    ".//*[local-name()='cNvPr'][@hidden='1' or @hidden='true']/../..//*[local-name()='t']"
)
_HALF_A_ROW = 10  # in pixels, at the usual height


def workbook_part(package: Package, workbook: str, kind: str) -> str | None:
    """The styles or shared strings, by the workbook's link or else by their usual name."""
    usual = f"xl/{kind}.{workbook.rpartition('.')[2]}"
    names = (*package.related(workbook, kind), usual)
    return next((name for name in names if name in package), None)


class SheetParts:
    """To be made before the cells are read, since links and check boxes go into them."""

    def __init__(self, sheet: Sheet, package: Package, name: str) -> None:
        self.targets: dict[str, str] = {}  # of its hyperlinks, by id
        self._sheet = sheet
        self._package = package
        self._parts: dict[str, dict[str, None]] = {}  # by kind
        self._captions: dict[str, str] = {}  # of controls; empty for one that is in a cell
        with sheet.out.part("a sheet's comments and drawings"):
            for link_id, link in package.relationships(name).items():
                if not link.external:
                    self._parts.setdefault(link.kind, {})[link.target] = None
                elif link.kind == "hyperlink":
                    self.targets[link_id] = link.target
        for part in self._parts.get("vmlDrawing", ()):
            with sheet.out.part("a sheet's form controls"):
                self._take_controls(package.read(part))
        sheet.has_links = bool(self.targets)

    def _take_controls(self, vml: bytes) -> None:
        for shape in _controls(vml):
            words = (text for box in shape.iterfind("{*}textbox") for text in box.itertext())
            caption = " ".join("".join(map(str, words)).split())
            data = shape.find("{*}ClientData")
            if data is not None and data.get("ObjectType") in ("Checkbox", "Radio"):
                checked = (data.findtext("{*}Checked") or "").strip() == "1"
                self._sheet.overlay.check_box(_anchor(data), caption, checked=checked)
                self._captions[_letters(caption)] = ""
            else:
                self._captions.setdefault(_letters(caption), caption)

    def write(self, comments: CommentReader) -> None:
        if "control" in self._parts:
            self._sheet.out.warn("embedded_files", ACTIVE_X)
        self._write_comments(comments)
        for part in self._parts.get("drawing", ()):
            with self._sheet.out.part("a sheet's drawing"):
                self._write_drawing(part)
        self._sheet.text_box([Paragraph(caption) for caption in self._captions.values()])

    def _write_comments(self, comments: CommentReader) -> None:
        sheet, threaded = self._sheet, set()
        for part in self._parts.get("threadedComment", ()):
            with sheet.out.part("a sheet's comments"):
                for comment in self._package.xml(part).iterfind("{*}threadedComment"):
                    threaded.add(comment.get("ref"))
                    sheet.comment(comment.findtext("{*}text") or "")
        for part in self._parts.get("comments", ()):
            with sheet.out.part("a sheet's comments"):
                for cell, text in comments(self._package.stream(part)):
                    # A thread has a copy here, wrapped in a notice for older versions of Excel.
                    if cell not in threaded:
                        sheet.comment(text)

    def _write_drawing(self, part: str) -> None:
        sheet, links = self._sheet, self._package.relationships(part)
        for anchor in _without_notices(self._package.xml(part)):
            blocks = list(text_blocks(anchor, links))
            letters = _letters("".join(plain(block.content) for block in blocks))
            # Excel 2010 and later repeat each control in the drawing, as a hidden shape.
            if letters and letters not in self._captions:
                sheet.text_box(blocks)
                if anchor.xpath(_HIDDEN_TEXT):
                    sheet.out.warn("hidden_text", HIDDEN_SHAPE)
            with sheet.out.part("a chart or diagram"):
                sheet.add(graphic_blocks(self._package, anchor, links))


def _letters(text: str) -> str:
    return "".join(text.split())


def _anchor(data: markup.Element) -> Area | None:
    """It lists the column and row of two corners, each with an offset in pixels."""
    numbers = [integer(number) for number in (data.findtext("{*}Anchor") or "").split(",", 8)]
    if len(numbers) != 8:
        return None
    left, _, top, top_offset, right, _, bottom, bottom_offset = numbers
    top += top < bottom and top_offset > _HALF_A_ROW
    return Area(top, bottom - (top < bottom and bottom_offset <= _HALF_A_ROW), left, right)


def _without_notices(drawing: markup.Element) -> markup.Element:
    """A slicer or a newer kind of chart falls back to a shape that says it cannot be shown."""
    for fallback in drawing.findall(".//{*}Fallback"):
        if fallback.find("../{*}Choice//{*}graphicFrame") is not None:
            fallback.clear()
    return drawing


def _controls(vml: bytes) -> Iterator[markup.Element]:
    """Buttons, check boxes, labels and old text boxes."""
    if not _SHAPE_OF_NO_COMMENT.search(vml):
        return
    markup.refuse_doctype(vml)
    # Excel writes HTML into these parts, such as a <br> that is never closed.
    parser = etree.XMLParser(recover=True, resolve_entities=False, remove_comments=True)
    root = etree.fromstring(vml.replace(b"<br>", b" "), parser)
    if any(error.type_name == "ERR_RESOURCE_LIMIT" for error in parser.error_log):
        raise markup.too_deep()
    for shape in () if root is None else root.iter(etree.Element):
        has_content = next(shape.iterchildren("{*}textbox", "{*}ClientData"), None) is not None
        if has_content and shape.find("*[@ObjectType='Note']") is None:
            yield shape
