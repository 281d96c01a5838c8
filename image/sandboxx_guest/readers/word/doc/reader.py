"""Word 6 to 2003 files: office_oxide, and the records that it does not read."""

import io
from collections import deque
from collections.abc import Iterable, Iterator

from olefile import OleFileIO

from sandboxx_guest.containers.document import Document
from sandboxx_guest.output.writer import Output
from sandboxx_guest.readers.common import losses, office_oxide
from sandboxx_guest.readers.common.office_oxide import Node
from sandboxx_guest.readers.word import text as word_text
from sandboxx_guest.readers.word.doc import extras, word6
from sandboxx_guest.readers.word.doc import records as doc_records
from sandboxx_guest.readers.word.doc.lists import Lists
from sandboxx_guest.readers.word.doc.mends import Mends
from sandboxx_guest.shared.errors import Refusal

_STREAM = "WordDocument"
_NO_LOSS = "heading levels"  # a complaint about these is none about the text
_PARTS = ("elements", "content", "rows", "cells", "items")


def _paragraphs(nodes: Iterable[Node], later: deque[Node]) -> Iterator[Node]:
    """The paragraphs of one story. The stories within it are left for later."""
    for node in nodes:
        if node.get("type") in ("paragraph", "heading"):
            yield node
        elif node.get("type") in ("text_box", "footnote", "endnote"):
            later += node["content"]
        else:
            for key, value in node.items():
                if key in _PARTS:
                    yield from _paragraphs(value, later)
                elif key.endswith(("header", "footer")) and isinstance(value, dict):
                    later += value["content"]
            if node.get("nested"):
                yield from _paragraphs([node["nested"]], later)


def _complete(sections: list[Node], mends: Mends) -> None:
    waiting = deque(sections)
    while waiting:
        for paragraph in _paragraphs([waiting.popleft()], waiting):
            text = mends.apply("".join(office_oxide.lines([paragraph])))
            paragraph["content"] = [{"type": "text", "text": text}]


def _with_stream(data: bytes, stream: bytes) -> bytes:
    copy = io.BytesIO(data)
    OleFileIO(copy).write_stream(_STREAM, stream)
    return copy.getvalue()


def _library_lines(data: bytes, out: Output, mends: Mends | None = None) -> list[str]:
    model = office_oxide.load(data, "doc")
    complaints = model["metadata"].get("warnings", ())
    model["metadata"]["warnings"] = [text for text in complaints if _NO_LOSS not in text]
    office_oxide.warn_of_losses(model, out)
    if mends:
        _complete(model["sections"], mends)
    return list(office_oxide.section_lines(model["sections"]))


def _word_97_lines(document: Document, stream: bytes, out: Output) -> Iterator[str]:
    data, mends, word_art = document.data, None, []
    records = doc_records.find(document.ole, stream)
    with out.part("the list numbers and form values"):
        if records is None:
            raise Refusal("corrupt", "its table of text pieces is missing or broken")
        lists = None
        with out.part("the list numbers"):
            lists = Lists(records)
        with out.part("the WordArt"):
            word_art = list(dict.fromkeys(extras.word_art(records)))
        found = Mends(records)
        found.index(lists)
        if found.stream != stream:
            data = _with_stream(data, bytes(found.stream))
        mends = found
    lines = _library_lines(data, out, mends)
    yield from lines
    if mends:
        yield from mends.left_out(lines)
    yield from word_art


def _word_6_lines(document: Document, stream: bytes, out: Output) -> Iterator[str]:
    data = document.data
    with out.part("the table rows"):
        if (mended := word6.with_row_ends(stream)) != stream:
            data = _with_stream(data, mended)
    return word6.recoded(_library_lines(data, out), stream)


def _lines(document: Document, out: Output) -> Iterator[str]:
    stream = document.ole.openstream(_STREAM).read()
    reader = _word_97_lines if doc_records.is_word_97(stream) else _word_6_lines
    yield from reader(document, stream, out)
    if any(path[0] == "ObjectPool" for path in document.ole.listdir()):
        out.warn("embedded_files", losses.EMBEDDED)


def read(document: Document, out: Output) -> None:
    # Pictures are kept in the Data stream.
    word_text.write_page(out, _lines(document, out), lambda: document.ole.exists("Data"))
