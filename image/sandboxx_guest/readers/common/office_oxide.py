"""The next reader for Office files, on the document model (IR) of office_oxide."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any, cast

import office_oxide

from sandboxx_guest.containers.document import Document
from sandboxx_guest.output.blocks import (
    Aside,
    Block,
    Cell,
    Content,
    Inline,
    NoteMark,
    Paragraph,
    Row,
    Table,
    flattened,
    plain,
)
from sandboxx_guest.output.numbering import ListCounter
from sandboxx_guest.output.writer import Output
from sandboxx_guest.readers.common.losses import HIDDEN_SHEET, HIDDEN_SLIDE
from sandboxx_guest.readers.common.numerals import format_number
from sandboxx_guest.readers.common.styled_runs import Look, Run, content_of
from sandboxx_guest.shared.text import MAX_TABS

Node = dict[str, Any]

_HEADERS = ("first_page_header", "header", "even_page_header")
_FOOTERS = ("first_page_footer", "footer", "even_page_footer")
_SHIFTS = {"superscript": 1, "subscript": -1}
_NUMERALS = {
    "lower_alpha": "lowerLetter",
    "upper_alpha": "upperLetter",
    "lower_roman": "lowerRoman",
    "upper_roman": "upperRoman",
}
_NOTES = {"footnote": "decimal", "endnote": "lowerRoman"}
# The model holds a sheet's first rows only, and then a paragraph that says so.
_ROWS_LEFT_OUT = re.compile(r"\[\d+ of \d+ rows not shown .*\]")


def load(data: bytes, format_name: str) -> Node:
    """The model: `metadata`, and `sections` with one for each slide or sheet."""
    model = office_oxide.Document.from_bytes(data, cast(Any, format_name)).to_ir_json()
    return cast(Node, json.loads(model))


def _run(node: Node) -> Run:
    look = Look(_SHIFTS.get(node.get("vertical_align", ""), 0), bool(node.get("strikethrough")))
    text = "\n" if node["type"] == "line_break" else node.get("text", "")
    return Run(text, look, node.get("hyperlink") or "")


def _content(nodes: Iterable[Node], labels: "_NoteLabels") -> Content:
    parts: list[Inline] = []
    for is_mark, alike in groupby(nodes, lambda n: n["type"] in ("footnote_ref", "endnote_ref")):
        if is_mark:
            parts += (NoteMark(labels[n["type"].removesuffix("_ref"), n["note_id"]]) for n in alike)
        else:
            content = content_of(map(_run, alike))
            parts += [content] if isinstance(content, str) else content
    return parts[0] if len(parts) == 1 and isinstance(parts[0], str) else parts or ""


class _NoteLabels(dict[tuple[str, int], str]):
    """By a note's kind and id. Notes are numbered in the order in which they are first met."""

    def __init__(self) -> None:
        self._counts = dict.fromkeys(_NOTES, 0)

    def __missing__(self, note: tuple[str, int]) -> str:
        self._counts[note[0]] += 1
        return self.setdefault(note, format_number(self._counts[note[0]], _NOTES[note[0]]))


def _grid(table: Node, labels: _NoteLabels) -> Iterator[Row]:
    """The model leaves out the cells that a merge covers; here they are empty."""
    covered_until: dict[int, int] = {}
    for number, row in enumerate(table["rows"]):
        cells: list[str | Cell] = []
        for cell in row["cells"]:
            while covered_until.get(len(cells), 0) > number:
                cells.append("")
            content = flattened(_blocks(cell["content"], labels))
            columns, rows = min(cell["col_span"], MAX_TABS) or 1, cell["row_span"]
            is_plain = columns == 1 >= rows and all(isinstance(part, str) for part in content)
            covered_until.update((len(cells) + at, number + rows) for at in range(columns))
            cells.append(plain(content) if is_plain else Cell(content, columns, rows))
            cells += [""] * (columns - 1)
        yield cells


def _list(listing: Node, labels: _NoteLabels, counter: ListCounter, level: int) -> Iterator[Block]:
    style, start = _NUMERALS.get(listing.get("style", ""), "decimal"), listing.get("start_number")
    for at, item in enumerate(listing["items"]):
        count = counter.count(level, lambda _: 1, start=None if at else start)[level]
        label = f"{format_number(count, style)}." if listing.get("ordered") else ""
        for block in _blocks(item["content"], labels):
            if isinstance(block, Paragraph) and block.content:
                block, label = Paragraph(block.content, "item", level, label), ""
            yield block
        if item.get("nested"):
            yield from _list(item["nested"], labels, counter, level + 1)


def _blocks(elements: Iterable[Node], labels: _NoteLabels) -> Iterator[Block]:
    for element in elements:
        match kind := element["type"]:
            case "paragraph":
                yield Paragraph(_content(element["content"], labels))
            case "heading":
                yield Paragraph(_content(element["content"], labels), "heading", element["level"])
            case "table":
                yield Table(_grid(element, labels))
            case "list":
                yield from _list(element, labels, ListCounter(), 0)
            case "code_block":
                yield Paragraph(element["content"], "code")
            # The model files comments among the endnotes.
            case "endnote" if element.get("marker", "endnote") not in (None, "endnote"):
                yield Aside("comment", _blocks(element["content"], labels))
            case "footnote" | "endnote":
                label = labels.get((kind, element["id"]), "")
                yield Aside("note", _blocks(element["content"], labels), label)
            case _:
                yield from _blocks(element.get("content", ()), labels)


def blocks(elements: Iterable[Node]) -> Iterator[Block]:
    return _blocks(elements, _NoteLabels())


def _margin_blocks(sections: list[Node], keys: Iterable[str]) -> Iterator[Block]:
    """Sections repeat their headers and footers."""
    margins = (section[key]["content"] for section in sections for key in keys if section.get(key))
    for margin in {plain(flattened(blocks(margin))): margin for margin in margins}.values():
        yield from blocks(margin)


def section_blocks(sections: list[Node]) -> Iterator[Block]:
    """Headers, body, speaker notes and footers."""
    labels = _NoteLabels()
    yield Aside("header", _margin_blocks(sections, _HEADERS))
    for section in sections:
        yield from _blocks(section["elements"], labels)
        yield Aside("note", blocks(section.get("speaker_notes") or ()))
    yield Aside("footer", _margin_blocks(sections, _FOOTERS))


def _sheet_blocks(sections: list[Node], out: Output) -> Iterator[Block]:
    yield Paragraph(sections[0].get("title") or "", "heading", 1)
    for block in section_blocks(sections):
        if isinstance(block, Paragraph) and _ROWS_LEFT_OUT.fullmatch(plain(block.content)):
            out.warn("damaged", "only the first rows of a sheet could be read")
        else:
            yield block


def warn_of_losses(model: Node, out: Output) -> None:
    """Pass on the library's complaints, except that it flattened tables, which loses no text."""
    complaints = model["metadata"].get("warnings", ())
    if model["metadata"].get("text_truncated") or any("flattened" not in c for c in complaints):
        out.warn("damaged", "part of the document could not be read")


def read(document: Document, out: Output) -> None:
    model = load(document.data, document.format)
    sections = model["sections"]
    pages = [sections] if document.format == "docx" else [[s] for s in sections]
    if len(pages) > 1 and "sheet_kind" in sections[0] and "sheet_kind" not in sections[-1]:
        pages[-2:] = [sections[-2:]]  # the charts of all sheets follow as one more section
    numbers = out.pages(len(pages))
    warn_of_losses(model, out)
    for number in numbers:
        page = pages[number - 1]
        is_sheet = document.format.startswith("xls")
        with out.page(number, page[0].get("title") if is_sheet else None):
            out.add(_sheet_blocks(page, out) if is_sheet else section_blocks(page))
            if page and page[0].get("hidden") and out.page_has_text():
                out.warn("hidden_text", HIDDEN_SHEET if is_sheet else HIDDEN_SLIDE)
