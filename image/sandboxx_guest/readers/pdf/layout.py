"""PDF in reading order, by liteparse.

MuPDF reads each page first and gives all but the order: annotations, forms, bookmarks and warnings.
"""

import re
import unicodedata
from collections import Counter

from liteparse import LiteParse
from liteparse.types import LayoutBlock

from sandboxx_guest.containers.document import Document
from sandboxx_guest.output.blocks import Block, Paragraph, Table, flattened, plain
from sandboxx_guest.output.writer import Output
from sandboxx_guest.readers.pdf import reader as pdf
from sandboxx_guest.readers.pdf.scripts import has_right_to_left

_ASCII = str.maketrans("‘’‚‛′“”„‟″‐‑‒–—―−", "'" * 5 + '"' * 5 + "-" * 7)


def read(document: Document, out: Output) -> None:
    def arrange(number: int, text: str) -> list[Block] | None:
        if has_right_to_left(text):  # liteparse scrambles it
            return None
        password = document.password if out.encrypted else None
        spelling = _Spelling(text)
        found = (_block(block, spelling) for block in _blocks(document.data, password, number))
        return _completed([block for block in found if block], text)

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


class _Spelling:
    """liteparse writes Markdown, with quotation marks and dashes in ASCII."""

    def __init__(self, page_text: str) -> None:
        self._page_text = page_text
        words = sorted(set(page_text.split()))
        self._words = {word.translate(_ASCII): word for word in words}
        self._words |= {word: word for word in words}

    def of(self, text: str) -> str:
        return re.sub(r"\S+", lambda word: self._words.get(word[0], word[0]), text)

    def without_markdown(self, marked: str) -> str:
        """It escapes asterisks that are text, but neither backticks nor tildes."""
        if marked in self._page_text:
            return marked
        for mark in ("`", "~~"):
            if mark not in self._page_text:
                marked = marked.replace(mark, "")
        return self.of(re.sub(r"\\([\\*_])|\*", lambda found: found[1] or "", marked))


def _block(block: LayoutBlock, spelling: _Spelling) -> Block | None:
    if block.header or block.rows:
        rows = filter(None, [block.header, *(block.rows or ())])
        return Table([[spelling.of(cell.text) for cell in row] for row in rows], bool(block.header))
    if block.lines:
        return Paragraph(
            spelling.of("\n".join(block.lines)), "code" if block.kind == "code" else "body"
        )
    if not block.text:
        return None
    text = spelling.without_markdown(block.text)
    if block.kind == "list_item":
        return Paragraph(text, "item", block.level or 0, block.marker or "")
    return (
        Paragraph(text, "heading", block.level or 1) if block.kind == "heading" else Paragraph(text)
    )


def _completed(blocks: list[Block], page_text: str) -> list[Block] | None:
    """Add the lines that liteparse takes for noise, such as page numbers.

    If it has dropped more than whole lines, or added to them, its order is not worth that.
    """
    wanted, given = _letters(page_text), _letters(plain(flattened(blocks)))
    missing = wanted - given
    for line in page_text.splitlines() if missing else ():
        letters = _letters(line)
        if letters and letters <= missing:
            missing -= letters
            blocks.append(Paragraph(line))
    if missing or given - wanted:
        return None
    spaced: list[Block] = []
    for block in blocks:
        if spaced and not (_is_item(block) and _is_item(spaced[-1])):
            spaced.append(Paragraph(""))
        spaced.append(block)
    return spaced


def _is_item(block: Block) -> bool:
    return isinstance(block, Paragraph) and block.role == "item"


def _letters(text: str) -> Counter[str]:
    """A raised digit is not the plain one: liteparse would make 106 of 10⁶."""
    return Counter(filter(str.isalnum, unicodedata.normalize("NFC", text)))
