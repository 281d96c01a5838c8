"""The next reader for odt and odp, on the document model of anydoc."""

import io
import re
import zipfile
from collections.abc import Iterable, Iterator

import anydoc

from sandboxx_guest.containers import markup
from sandboxx_guest.containers.document import Document
from sandboxx_guest.output.writer import Output
from sandboxx_guest.shared.errors import Refusal

_ROOT = re.compile(rb"<office:document(?:-content)?(\s[^<>]*)>")
_SLIDE = re.compile(rb"<draw:page(?=[\s/>])")


def _inline(content: Iterable[anydoc.Inline]) -> str:
    return "".join(
        "\n" if item.kind == "line_break" else item.text or item.alt or _inline(item.content or ())
        for item in content
    )


def _lines(blocks: Iterable[anydoc.Block]) -> Iterator[str]:
    for block in blocks:
        if block.list:
            for item in block.list.items:
                yield from _lines(item.blocks)
        elif block.table:
            for row in block.table.grid:
                cells = (" ".join(_lines(slot.cell.blocks if slot.cell else ())) for slot in row)
                yield "\t".join(" ".join(cell.split()) for cell in cells)
        elif block.blocks:
            yield from _lines(block.blocks)
        else:
            yield block.text or _inline(block.content or ())


def write_model(model: anydoc.Document, out: Output) -> None:
    for holder in (model.blocks, *(note.blocks for note in model.notes)):
        for line in _lines(holder):
            out.write(line + "\n")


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
