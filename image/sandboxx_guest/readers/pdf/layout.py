"""PDF in reading order, by liteparse.

MuPDF reads each page first and gives all but the order: annotations, forms, bookmarks and warnings.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator

from liteparse import LiteParse
from liteparse.types import LayoutBlock

from sandboxx_guest.containers.document import Document
from sandboxx_guest.output.writer import Output
from sandboxx_guest.readers.pdf import reader as pdf
from sandboxx_guest.readers.pdf.text import has_right_to_left

_ASCII = str.maketrans("‘’‚‛′“”„‟″‐‑‒–—―−", "'" * 5 + '"' * 5 + "-" * 7)


def read(document: Document, out: Output) -> None:
    def arrange(number: int, text: str) -> str:
        if has_right_to_left(text):  # liteparse scrambles it
            return text
        password = document.password if out.encrypted else None
        blocks = _blocks(document.data, password, number)
        arranged = "\n\n".join("\n".join(_lines(block, text)) for block in blocks)
        return _completed(_with_typography(arranged, text), text)

    pdf.read(document, out, arrange)


def _blocks(data: bytes, password: str | None, number: int) -> list[LayoutBlock]:
    """One page at a time, or its layout would depend on the other pages asked for."""
    parser = LiteParse(
        ocr_enabled=False,
        quiet=True,
        password=password,
        target_pages=str(number),
        extract_blocks=True,
        extract_links=False,
        keep_headers_footers=True,
        preserve_very_small_text=True,
    )
    return [block for page in parser.parse(data).pages for block in page.blocks or ()]


def _without_markdown(marked: str, page_text: str) -> str:
    """liteparse escapes asterisks that are text, but neither backticks nor tildes."""
    if marked in page_text:
        return marked
    for mark in ("`", "~~"):
        if mark not in page_text:
            marked = marked.replace(mark, "")
    return re.sub(r"\\([\\*_])|\*", lambda found: found[1] or "", marked)


def _lines(block: LayoutBlock, page_text: str) -> Iterator[str]:
    if block.text:
        text = _without_markdown(block.text, page_text)
        yield f"{block.marker} {text}" if block.marker else text
    yield from block.lines or ()
    for row in filter(None, [block.header, *(block.rows or ())]):
        yield "\t".join(" ".join(cell.text.split()) for cell in row)


def _with_typography(arranged: str, page_text: str) -> str:
    """liteparse turns quotation marks and dashes into ASCII. Spell each word as the page does."""
    words = set(page_text.split())
    spelling = {word.translate(_ASCII): word for word in sorted(words)}
    return re.sub(
        r"\S+",
        lambda word: word[0] if word[0] in words else spelling.get(word[0], word[0]),
        arranged,
    )


def _completed(arranged: str, page_text: str) -> str:
    """Add the lines that liteparse takes for noise, such as page numbers.

    If it has dropped more than whole lines, a better order is not worth the loss.
    """
    missing = _letters(page_text) - _letters(arranged)
    dropped = []
    for line in page_text.splitlines() if missing else ():
        letters = _letters(line)
        if letters and letters <= missing:
            missing -= letters
            dropped.append(line)
    return page_text if missing else "\n\n".join([arranged, *dropped])


def _letters(text: str) -> Counter[str]:
    return Counter(filter(str.isalnum, unicodedata.normalize("NFKC", text)))
