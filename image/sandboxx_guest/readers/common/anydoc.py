"""The next reader for odt and odp, on the document model of anydoc."""

import io
import re
import zipfile
from collections.abc import Iterable, Iterator
from itertools import groupby

import anydoc

from sandboxx_guest.containers import markup
from sandboxx_guest.containers.document import Document
from sandboxx_guest.output.blocks import (
    Aside,
    Block,
    Cell,
    Inline,
    Link,
    NoteMark,
    Paragraph,
    Table,
    flattened,
    plain,
)
from sandboxx_guest.output.styling import struck
from sandboxx_guest.output.writer import Output
from sandboxx_guest.readers.common.numerals import format_number
from sandboxx_guest.readers.common.symbols import checkbox
from sandboxx_guest.shared.errors import Refusal

_ROOT = re.compile(rb"<office:document(?:-content)?(\s[^<>]*)>")
_SLIDE = re.compile(rb"<draw:page(?=[\s/>])")
_NUMBER_STYLES = {"decimal": "decimal", "lower_alpha": "lowerLetter", "upper_alpha": "upperLetter"}
_NUMBER_STYLES |= {"lower_roman": "lowerRoman", "upper_roman": "upperRoman"}


class _Model:
    def __init__(self, model: anydoc.Document) -> None:
        self._model = model
        self._labels = {note.id: str(number) for number, note in enumerate(model.notes, 1)}

    def blocks(self) -> Iterator[Block]:
        yield from self._blocks(self._model.blocks)
        for note in self._model.notes:
            yield Aside("note", self._blocks(note.blocks), self._labels[note.id])

    def _inlines(self, content: Iterable[anydoc.Inline]) -> Iterator[Inline]:
        for is_struck, items in groupby(content, lambda item: item.style and item.style.strike):
            parts = [part for item in items for part in self._inline(item)]
            yield from (struck(plain(parts)),) if is_struck else parts

    def _inline(self, item: anydoc.Inline) -> Iterator[Inline]:
        if item.kind == "line_break":
            yield "\n"
        elif item.kind == "checkbox":
            yield checkbox(bool(item.checked))
        elif item.note_id in self._labels:
            yield NoteMark(self._labels[item.note_id])
        elif item.target and item.target.kind != "anchor":
            yield Link(plain(list(self._inlines(item.content or ()))), item.target.value)
        elif text := item.text or item.alt:
            yield text
        else:
            yield from self._inlines(item.content or ())

    def _list(self, listing: anydoc.List, depth: int) -> Iterator[Block]:
        for number, item in enumerate(listing.items, listing.start):
            style = _NUMBER_STYLES.get(listing.marker)
            label = (item.marker_label or f"{format_number(number, style)}.") if style else ""
            for at, block in enumerate(self._blocks(item.blocks, depth + 1)):
                if not at and isinstance(block, Paragraph) and block.role != "item":
                    is_heading = block.role == "heading"
                    block = block._replace(label=label)
                    block = block if is_heading else block._replace(role="item", level=depth)
                yield block

    def _cell(self, cell: anydoc.Cell | None) -> str | Cell:
        if cell is None:
            return ""
        return Cell(flattened(self._blocks(cell.blocks)), cell.col_span, cell.row_span)

    def _table(self, table: anydoc.Table) -> Iterator[Block]:
        grid = table.grid
        if len(grid) == 1 and len(grid[0]) == 1 and (frame := grid[0][0].cell):
            yield from self._blocks(frame.blocks)
        else:
            rows = ([self._cell(slot.cell) for slot in row] for row in grid)
            yield Table(rows, header=len(grid) > 1)

    def _blocks(self, blocks: Iterable[anydoc.Block], depth: int = 0) -> Iterator[Block]:
        for block in blocks:
            if block.list:
                yield from self._list(block.list, depth)
            elif block.table:
                yield from self._table(block.table)
            elif block.blocks:
                for inner in self._blocks(block.blocks, depth):
                    if isinstance(inner, Paragraph) and inner.role == "body":
                        inner = inner._replace(role="quote")
                    yield inner
            elif block.text:
                yield Paragraph(block.text, "code" if block.kind == "code_block" else "body")
            else:
                content = list(self._inlines(block.content or ()))
                yield Paragraph(content, "heading" if block.level else "body", block.level or 0)


def write_model(model: anydoc.Document, out: Output) -> None:
    out.add(_Model(model).blocks())


def _zipped(content: bytes) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as package:
        package.writestr("content.xml", content)
    return packed.getvalue()


def _read_slides(content: bytes, out: Output) -> None:
    """The model does not tell where a slide ends, so the library gets one slide at a time."""
    root = _ROOT.search(content)
    starts = [slide.start() for slide in _SLIDE.finditer(content)]
    if not (root and starts):
        raise Refusal("corrupt", "its slides cannot be found")
    ends = [*starts[1:], content.rfind(b"</office:presentation>")]
    for number in out.pages(len(starts)):
        with out.page(number):
            slide = (
                b"<office:document-content%s><office:body><office:presentation>%s"
                b"</office:presentation></office:body></office:document-content>"
            ) % (root[1], content[starts[number - 1] : ends[number - 1]])
            write_model(anydoc.to_document(_zipped(slide), "odp"), out)


def read(document: Document, out: Output) -> None:
    flat = not document.data.startswith(b"PK")
    content = document.data if flat else document.package.read("content.xml")
    markup.refuse_doctype(content)
    if document.format == "odp":
        _read_slides(content, out)
        return
    if flat:
        content = re.sub(rb"(</?office:document)(?=[\s>])", rb"\1-content", content)
    model = anydoc.to_document(_zipped(content) if flat else document.data, "odt")
    for number in out.pages(1):
        with out.page(number):
            write_model(model, out)
