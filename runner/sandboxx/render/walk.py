"""A page's text and marks as one stream of events, so that no page is ever held whole."""

import re
from collections.abc import Iterator

from sandboxx.render.base import PageSource
from sandboxx_guest.shared import marks

OPEN, CLOSE, TEXT, BREAK, SHORT = range(5)
# The event, a mark's kind and level, and text. TEXT holds no line break, and is never empty.
# SHORT is a label or a note's mark with its whole text.
Event = tuple[int, int, int, str]

_LONGEST_SHORT = 64
_BREAKS = re.compile("[\t\n]")
_BREAK: Event = (BREAK, 0, 0, "")
_OPEN_LINE: Event = (OPEN, marks.PARAGRAPH, 0, "")
_CLOSE_LINE: Event = (CLOSE, marks.PARAGRAPH, 0, "")


class _Cursor:
    def __init__(self, page: PageSource) -> None:
        self.at = 0
        self._pieces = iter(page.text)
        self._piece, self._used = "", 0

    def up_to(self, end: int) -> Iterator[str]:
        while self.at < end:
            if self._used == len(self._piece):
                self._piece, self._used = next(self._pieces), 0
            taken = self._piece[self._used : self._used + end - self.at]
            self._used += len(taken)
            self.at += len(taken)
            yield taken


def _stretch(pieces: Iterator[str], holder: int) -> Iterator[Event]:
    """The text between two marks' edges, as it counts inside a mark of this tier."""
    in_line = False
    for piece in pieces:
        if holder > marks.BLOCK_TIER:
            yield TEXT, 0, 0, _BREAKS.sub(" ", piece)
            continue
        for index, line in enumerate(piece.split("\n")):
            if holder == marks.BLOCK_TIER:
                if index:
                    yield _BREAK
            elif index and in_line:
                in_line = False
                yield _CLOSE_LINE
            if line and holder < marks.BLOCK_TIER and not in_line:
                in_line = True
                yield _OPEN_LINE
            if line:
                yield TEXT, 0, 0, line
    if in_line:
        yield _CLOSE_LINE


def events(page: PageSource) -> Iterator[Event]:
    cursor = _Cursor(page)
    holders = [(marks.HEADER, 0, page.length)]  # the page holds what an aside does

    def up_to(place: int) -> Iterator[Event]:
        while True:
            kind, level, end = holders[-1]
            if cursor.at < min(end, place):
                yield from _stretch(cursor.up_to(min(end, place)), marks.tier(kind))
            if end > place or len(holders) == 1:
                return
            holders.pop()
            yield CLOSE, kind, level, ""

    for kind, level, start, end in page.marks:
        if start >= page.length:
            break
        end = min(end, page.length)
        is_short = kind in (marks.LABEL, marks.NOTE_MARK)
        if (is_short and end - start > _LONGEST_SHORT) or (
            kind == marks.LINK and not page.targets[level]
        ):
            continue
        yield from up_to(start)
        if is_short:
            yield SHORT, kind, 0, _BREAKS.sub(" ", "".join(cursor.up_to(end)))
        else:
            holders.append((kind, level, end))
            yield OPEN, kind, level, ""
    yield from up_to(page.length)


def note_name(label: str, page: PageSource) -> str | None:
    """What ties a note to its mark, for a label such as "[12]"."""
    found = re.fullmatch(r"\[([^\W_]{1,20})\]", label)
    return found and page.scope + found[1]


def is_bullet(label: str) -> bool:
    return not re.search(r"[\w☐☑☒]", label)
