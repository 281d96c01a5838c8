"""The next reader for docx, xlsx and pptx, on the document model (IR) of office_oxide."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any, cast

import office_oxide

from sandboxx_guest.containers.document import Document
from sandboxx_guest.output.writer import Output
from sandboxx_guest.readers.common.losses import EMBEDDED
from sandboxx_guest.shared.text import MAX_TABS

Node = dict[str, Any]

_HEADERS = ("first_page_header", "header", "even_page_header")
_FOOTERS = ("first_page_footer", "footer", "even_page_footer")
# The model holds a sheet's first rows only, and then a paragraph that says so.
_ROWS_LEFT_OUT = re.compile(r"\[\d+ of \d+ rows not shown .*\]")


def load(data: bytes, format_name: str) -> Node:
    """The model: `metadata`, and `sections` with one for each slide or sheet."""
    model = office_oxide.Document.from_bytes(data, cast(Any, format_name)).to_ir_json()
    return cast(Node, json.loads(model))


def _inline(content: Iterable[Node]) -> str:
    return "".join("\n" if n["type"] == "line_break" else n.get("text", "") for n in content)


def _rows(table: Node) -> Iterator[str]:
    """The model leaves out the cells that a merge covers; here they are empty."""
    covered_until: dict[int, int] = {}
    for number, row in enumerate(table["rows"]):
        cells: list[str] = []
        for cell in row["cells"]:
            while covered_until.get(len(cells), 0) > number:
                cells.append("")
            text = " ".join(" ".join(lines(cell["content"])).split())
            for column in range(min(cell["col_span"], MAX_TABS) or 1):
                covered_until[len(cells)] = number + cell["row_span"]
                cells.append("" if column else text)
        yield "\t".join(cells)


def _items(listing: Node) -> Iterator[str]:
    for item in listing["items"]:
        yield from lines(item["content"])
        if item.get("nested"):
            yield from _items(item["nested"])


def lines(elements: Iterable[Node]) -> Iterator[str]:
    """A line, without its newline, for each paragraph and table row of the model's elements."""
    for element in elements:
        match element["type"]:
            case "paragraph" | "heading":
                yield _inline(element["content"])
            case "table":
                yield from _rows(element)
            case "list":
                yield from _items(element)
            case "code_block":
                yield element["content"]
            case _:
                yield from lines(element.get("content", ()))


def _margins(sections: list[Node], keys: Iterable[str]) -> Iterable[str]:
    margins = (section[key] for section in sections for key in keys if section.get(key))
    return dict.fromkeys("\n".join(lines(margin["content"])) for margin in margins)


def section_lines(sections: list[Node]) -> Iterator[str]:
    """Headers, body, speaker notes and footers."""
    yield from _margins(sections, _HEADERS)
    for section in sections:
        yield from lines([*section["elements"], *(section.get("speaker_notes") or ())])
    yield from _margins(sections, _FOOTERS)


def write_sections(sections: list[Node], out: Output) -> None:
    for line in section_lines(sections):
        if _ROWS_LEFT_OUT.fullmatch(line) and "sheet_kind" in sections[0]:
            out.warn("damaged", "only the first rows of a sheet could be read")
        else:
            out.write(line + "\n")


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
    if document.data.startswith(b"PK") and any(
        "/embeddings/" in name and not name.endswith(("/", ".xlsx"))  # a chart's data is an xlsx
        for name in document.package.names()
    ):
        out.warn("embedded_files", EMBEDDED)
    for number in numbers:
        page = pages[number - 1]
        name = page[0].get("title") if document.format.startswith("xls") else None
        with out.page(number, name):
            if name:
                out.write(name + "\n")
            write_sections(page, out)
