"""Hostile OpenDocument files, zipped and flat."""

from generators.registry import document
from generators.writers import doctype, odf
from generators.writers.deflate import Content, Piece, Repeat
from generators.writers.odf import cell, paragraph, row


def _text(*body: Piece) -> Content:
    return [paragraph("BEFORE"), *body, paragraph("AFTER")]


def _sheet(rows: str) -> Content:
    return odf.sheet(row(cell("BEFORE")), rows, row(cell("AFTER")))


def _slide(*body: Piece) -> Content:
    start = '<draw:page draw:name="page1"><draw:frame><draw:text-box>'
    return [start, *_text(*body), "</draw:text-box></draw:frame></draw:page>"]


def _repeated_cell(text: str, times: int) -> str:
    return cell(text, f'office:value-type="string" table:number-columns-repeated="{times}"')


@document("odt-space-count.odt")
def space_count() -> bytes:
    return odf.zipped("text", _text(paragraph(f'a<text:s text:c="{10**11}"/>b')))


@document("odt-entity-bomb.odt")
def entity_bomb() -> bytes:
    declaration = doctype.entity_bomb("office:document-content")
    return odf.zipped("text", _text(paragraph("&payload;")), declaration)


@document("odt-repeated-table.odt")
def repeated_table() -> bytes:
    return odf.zipped("text", _text(*odf.sheet(row(_repeated_cell("again " * 20, 10**9), 10**9))))


@document("ods-repeated-cell.ods")
def repeated_cell() -> bytes:
    return odf.zipped("spreadsheet", _sheet(row(_repeated_cell("x" * 1000, 1000), 50_000)))


@document("ods-repeated-blanks.ods")
def repeated_blanks() -> bytes:
    """Clean-up removes all that these cells hold, so a budget on clean text never runs out."""
    return odf.zipped("spreadsheet", _sheet(row(_repeated_cell("<text:s/>", 10**9), 10**9)))


@document("odp-deep-spans.odp")
def deep_spans() -> bytes:
    nest = Repeat("<text:span>", 200_000), "MIDDLE", Repeat("</text:span>", 200_000)
    return odf.zipped("presentation", _slide("<text:p>", *nest, "</text:p>"))


@document("fodt-external-entity.fodt")
def external_entity() -> bytes:
    declaration = doctype.external_entity("office:document", f"{doctype.MISSING_HOST}/entity")
    return odf.flat("text", _text(paragraph("&payload;")), declaration)


@document("fods-empty-gap.fods")
def empty_gap() -> bytes:
    return odf.flat("spreadsheet", _sheet(odf.empty_rows(10**11, 10**11)))


@document("fodp-bad-counts.fodp")
def bad_counts() -> bytes:
    counts = ["-1", "1e9", "", "9" * 100_000]
    return odf.flat(
        "presentation", _slide(*(paragraph(f'a<text:s text:c="{c}"/>b') for c in counts))
    )
