"""The check of a page's marks and link targets. Renderers rely on what it lets through."""

import re

from sandboxx.model.errors import Violation
from sandboxx_guest.shared import marks

# Any other scheme could run something, and a relative target would point into the user's own site.
_SAFE_TARGET = re.compile(r"(https?://|ftp://|mailto:|tel:)\S", re.IGNORECASE | re.ASCII)
_BLOCKS = {kind for kind in marks.LEVELS if marks.tier(kind) == marks.BLOCK_TIER}
_NOTHING = -1
# What may directly hold a mark, by its tier.
_HOLDERS: dict[int, set[int]] = {
    marks.ASIDE_TIER: {_NOTHING},
    marks.BLOCK_TIER: {_NOTHING, *(k for k in marks.LEVELS if marks.tier(k) == marks.ASIDE_TIER)},
    marks.CELL_TIER: set(marks.TABLES),
    marks.INLINE_TIER: {*_BLOCKS, marks.SPAN},
}


def checked_targets(untrusted: bytes) -> list[str]:
    """A target that is not safe to follow becomes empty, and its link plain text."""
    try:
        targets = untrusted.decode().split("\n")
    except UnicodeDecodeError:
        raise Violation("it sent a link that is not UTF-8") from None
    if max(map(len, targets)) > marks.MAX_TARGET:
        raise Violation("it sent a link that is too long")
    return [t if _SAFE_TARGET.match(t) and t.isprintable() else "" for t in targets]


class MarkChecker:
    """For one page: each mark has text, follows the last, and lies whole in what may hold it."""

    def __init__(self, length: int, targets: int) -> None:
        self._targets = targets
        self._left = min(marks.MAX_ON_PAGE, 4 * length)  # a character has a mark of each tier
        self._start = 0
        self._open = [(_NOTHING, length)]

    def check(self, untrusted: bytes) -> None:
        self._left -= len(untrusted) // marks.MARK.size
        if self._left < 0 or len(untrusted) % marks.MARK.size:
            raise Violation("it sent too many marks, or part of one")
        holders = self._open
        for kind, level, start, end in marks.MARK.iter_unpack(untrusted):
            if level not in marks.LEVELS.get(kind, ()):
                raise Violation("it sent a mark of an unknown kind or level")
            if not self._start <= start < end <= holders[0][1]:
                raise Violation("it sent a mark out of order or out of bounds")
            while holders[-1][1] <= start:
                holders.pop()
            if holders[-1][0] not in _HOLDERS[marks.tier(kind)] or end > holders[-1][1]:
                raise Violation("it sent marks that do not nest")
            if kind == marks.LINK and level >= self._targets:
                raise Violation("it sent a link with no target")
            self._start = start
            holders.append((kind, end))
