"""Cell references, as in "B3" and "B3:D7"."""

import re
from functools import lru_cache

from sandboxx_guest.readers.sheets.overlay import Area

_AREA = re.compile(r"\$?([A-Z]{1,3})\$?([0-9]{1,9})(?::\$?([A-Z]{1,3})\$?([0-9]{1,9}))?")


@lru_cache(maxsize=1 << 15)
def column_of(letters: str) -> int:
    """From 0; -1 for what is no column."""
    if not (match := re.fullmatch(r"\$?([A-Z]{1,3})\$?", letters.upper())):
        return -1
    index = 0
    for letter in match[1]:
        index = index * 26 + ord(letter) - ord("@")
    return index - 1


def area_of(reference: str) -> Area | None:
    if not (match := _AREA.fullmatch(reference.upper())):
        return None
    left, top, right, bottom = match[1], match[2], match[3] or match[1], match[4] or match[2]
    return Area(int(top) - 1, int(bottom) - 1, column_of(left), column_of(right))


def index_of(text: str, default: int = 0) -> int:
    """An attribute that holds a count or a place in a list."""
    return int(text) if text.isdecimal() and len(text) < 10 else default
