"""What an output is."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from typing import NamedTuple

Mark = tuple[int, int, int, int]  # kind, level, start, end


class PageSource(NamedTuple):
    """A page to render, up to `length` characters. Its text comes in pieces, once."""

    text: Iterable[str]
    length: int
    marks: Iterable[Mark]
    targets: list[str]
    scope: str  # tells this page's notes from those of the document's other pages and files


class Renderer(ABC):
    """The document's text is never markup: a renderer escapes all of it, wherever it stands."""

    opening = closing = ""  # around the whole document
    gap = "\n\n"  # between two pages or files
    page_opening = page_closing = ""  # with these, a page with no text is written too

    @abstractmethod
    def page(self, page: PageSource) -> Iterator[str]: ...

    @abstractmethod
    def name_line(self, name: str) -> str:
        """What stands above a child's text, without the break that follows it."""

    after_name = "\n\n"
