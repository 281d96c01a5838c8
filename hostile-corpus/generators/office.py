"""Hostile XML inside sound docx, xlsx and pptx packages."""

from collections.abc import Sequence

from generators.registry import TERMINAL_CODES, document
from generators.writers import archive, deflate, doctype, ooxml
from generators.writers.deflate import Piece, Repeat
from generators.writers.ooxml import paragraph, shape

_MARKERS = ["BEFORE", "AFTER"]


def marked_docx(*body: Piece, prolog: str = "", links: Sequence[ooxml.Link] = ()) -> archive.Parts:
    return ooxml.docx([paragraph("BEFORE"), *body, paragraph("AFTER")], prolog, links)


def marked_pptx(*slides: deflate.Content, order: Sequence[int] = ()) -> archive.Parts:
    return ooxml.pptx([[shape("BEFORE")], *slides, [shape("AFTER")]], order)


def marked_rows(*rows: Piece, column: str = "A", row: int = 2) -> list[Piece]:
    """Shared string 0 in A1, then the rows, then shared string 1 in the given cell."""
    one = '<row r="{1}"><c r="{0}{1}" t="s"><v>{2}</v></c></row>'
    return [one.format("A", 1, 0), *rows, one.format(column, row, 1)]


@document("docx-entity-bomb.docx")
def entity_bomb() -> bytes:
    prolog = doctype.entity_bomb("w:document")
    return archive.pack(marked_docx(paragraph("&payload;"), prolog=prolog))


@document("docx-external-entity-utf16.docx")
def external_entity_utf16() -> bytes:
    """A guard that searches the bytes for "<!DOCTYPE", or only the first few KB, misses this."""
    prolog = f'\ufeff<?xml version="1.0" encoding="UTF-16"?><!--{" " * 100_000}-->'
    prolog += doctype.external_entity("w:document", doctype.MISSING_FILE)
    body = paragraph("&payload;")
    xml = f"{prolog}<w:document {ooxml.WORD}><w:body>{body}</w:body></w:document>"
    return archive.pack(marked_docx() | {"word/document.xml": [xml.encode("utf-16-le")]})


@document("docx-deep-tables.docx")
def deep_tables() -> bytes:
    opening, closing = "<w:tbl><w:tr><w:tc>", "</w:tc></w:tr></w:tbl>"
    nest = Repeat(opening, 66_667), paragraph("MIDDLE"), Repeat(closing, 66_667)
    return archive.pack(marked_docx(*nest))


@document("docx-paragraph-flood.docx")
def paragraph_flood() -> bytes:
    return archive.pack(marked_docx(Repeat(paragraph("a"), 6_000_000)))


@document("docx-column-span.docx")
def column_span() -> bytes:
    cell = f'<w:tc><w:tcPr><w:gridSpan w:val="2000000000"/></w:tcPr>{paragraph("wide")}</w:tc>'
    skip = '<w:trPr><w:gridBefore w:val="2000000000"/></w:trPr>'
    return archive.pack(marked_docx(f"<w:tbl><w:tr>{skip}{cell}{cell}</w:tr></w:tbl>"))


@document("docx-includes-itself.docx")
def includes_itself() -> bytes:
    links = [("aFChunk", "document.xml"), ("header", "document.xml")]
    header = '<w:sectPr><w:headerReference w:type="default" r:id="rId2"/></w:sectPr>'
    body = '<w:altChunk r:id="rId1"/>', f"<w:p><w:pPr>{header}</w:pPr></w:p>"
    return archive.pack(marked_docx(*body, links=links))


@document("docx-external-links.docx")
def external_links() -> bytes:
    links = [("aFChunk", doctype.MISSING_FILE), ("subDocument", f"{doctype.MISSING_HOST}/a.docx")]
    field = f'<w:fldSimple w:instr="INCLUDETEXT {doctype.MISSING_FILE}"/>'
    body = f'<w:altChunk r:id="rId1"/><w:p><w:subDoc r:id="rId2"/>{field}</w:p>'
    return archive.pack(marked_docx(body, links=links))


@document("xlsx-shared-string-bomb.xlsx")
def shared_string_bomb() -> bytes:
    row = "<row>" + '<c t="s"><v>2</v></c>' * 100 + "</row>"
    rows = marked_rows(Repeat(row, 20_000), row=20_002)
    return archive.pack(ooxml.xlsx(rows, [*_MARKERS, "x" * 32_000], dimension="A1:CV20002"))


@document("xlsx-merged-range.xlsx")
def merged_range() -> bytes:
    merge = '<mergeCells count="1"><mergeCell ref="B3:XFD1048576"/></mergeCells>'
    return archive.pack(ooxml.xlsx(marked_rows(), _MARKERS, dimension="A1:A2", after=merge))


@document("xlsx-far-cell.xlsx")
def far_cell() -> bytes:
    rows = marked_rows(column="XFD", row=1_048_576)
    return archive.pack(ooxml.xlsx(rows, _MARKERS, dimension="A1:XFD1048576"))


@document("xlsx-cell-off-the-grid.xlsx")
def cell_off_the_grid() -> bytes:
    return archive.pack(ooxml.xlsx(marked_rows(column="ZZZZZZZZ", row=10**11), _MARKERS))


@document("xlsx-string-count.xlsx")
def string_count() -> bytes:
    rows = marked_rows('<row r="2"><c r="A2" t="s"><v>3999999999</v></c></row>', row=3)
    return archive.pack(ooxml.xlsx(rows, _MARKERS, dimension="A1:A3", declared_strings=4 * 10**9))


@document("xlsx-extreme-numbers.xlsx")
def extreme_numbers() -> bytes:
    values = ["1e308", "-1e308", "1e999999999", "NaN", "9" * 100_000]
    cells = "".join(f'<c s="{style}"><v>{v}</v></c>' for v in values for style in range(4))
    rows = marked_rows(f'<row r="2">{cells}</row>', row=3)
    return archive.pack(ooxml.xlsx(rows, _MARKERS, dimension="A1:T3"))


@document("xlsx-terminal-codes.xlsx")
def terminal_codes() -> bytes:
    """XML cannot hold ESC, but a cell's own escapes can."""
    codes = "".join(c if c >= " " else f"_x{ord(c):04X}_" for c in TERMINAL_CODES)
    return archive.pack(ooxml.xlsx(marked_rows(), [f"BEFORE {codes}", "AFTER"], dimension="A1:A2"))


@document("pptx-repeated-slide.pptx")
def repeated_slide() -> bytes:
    slide = [shape(*["again " * 167] * 1000)]
    return archive.pack(marked_pptx(slide, order=[1, *[2] * 10_000, 3]))


@document("pptx-deep-groups.pptx")
def deep_groups() -> bytes:
    nest = Repeat("<p:grpSp>", 200_000), shape("MIDDLE"), Repeat("</p:grpSp>", 200_000)
    return archive.pack(marked_pptx(nest))


@document("pptx-relationship-loop.pptx")
def relationship_loop() -> bytes:
    links = ooxml.relationships(("slideLayout", "slide2.xml"), ("notesSlide", "slide2.xml"))
    parts = marked_pptx([shape("MIDDLE")])
    return archive.pack(parts | {"ppt/slides/_rels/slide2.xml.rels": links})
