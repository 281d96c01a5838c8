"""What a reader yields. It says what a thing is; the writer alone decides how that is spelled.

Blocks follow one another on lines of their own. An empty paragraph leaves an empty line.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Literal, NamedTuple


class Link(NamedTuple):
    text: str
    target: str


class NoteMark(NamedTuple):
    """Where a footnote or an endnote belongs. Its label is that of the note's `Aside`."""

    label: str


Inline = str | Link | NoteMark
Content = str | Sequence[Inline]


class Paragraph(NamedTuple):
    """`wrapped` is body text whose line breaks are the typesetter's, as in a PDF.

    `level` is a heading's, from 1, or a list item's, from 0. `label` is its number as shown.
    """

    content: Content
    role: Literal["body", "wrapped", "heading", "item", "code", "quote", "caption"] = "body"
    level: int = 0
    label: str = ""


class Cell(NamedTuple):
    """A cell that holds links or spans others. Any other cell is just a string."""

    content: Content
    columns: int = 1
    rows: int = 1


Row = Sequence[str | Cell]


class Batches:
    """Lazy rows that come many at a time, which the writer is quicker with."""

    def __init__(self, batches: Iterable[Sequence[Row]]) -> None:
        self.batches = batches

    def __iter__(self) -> Iterator[Row]:
        return chain.from_iterable(self.batches)


class Table(NamedTuple):
    """Rows are a grid: a place that is empty, or that another cell spans, holds "".

    They may be lazy. Breaks in a cell become blanks, and rows with no text are left out.
    """

    rows: Iterable[Row]
    header: bool = True


class Aside(NamedTuple):
    kind: Literal["header", "footer", "note", "comment", "text_box"]
    blocks: Iterable["Block"]
    label: str = ""


Block = Paragraph | Table | Aside


def plain(content: Content) -> str:
    """The content as the plain text has it."""
    if isinstance(content, str):
        return content
    return "".join(
        part if isinstance(part, str) else part.text if isinstance(part, Link) else f"[{part[0]}]"
        for part in content
    )


def flattened(blocks: Iterable[Block]) -> list[Inline]:
    """Blocks as the content of one cell."""
    parts: list[Inline] = []
    for block in blocks:
        if isinstance(block, Paragraph):
            parts += (block.label, " ", *_parts(block.content), " ")
        elif isinstance(block, Aside):
            parts += (f"[{block.label}] " if block.label else "", *flattened(block.blocks))
        else:
            for row in block.rows:
                for cell in row:
                    parts += (*_parts(cell if isinstance(cell, str) else cell.content), " ")
    return parts


def _parts(content: Content) -> Sequence[Inline]:
    return (content,) if isinstance(content, str) else content
