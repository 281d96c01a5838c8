"""Page ranges: sorted, disjoint (first, last) pairs."""

import re
from collections.abc import Iterable, Iterator

from sandboxx.model.errors import ConfigError
from sandboxx_guest.shared import wire

Ranges = tuple[tuple[int, int], ...]

ALL: Ranges = ((1, wire.MAX_PAGES),)
_RANGE = re.compile(r"(\d{1,9})\s*(?:([-–])\s*(\d{1,9})?)?", re.ASCII)


def merge(pairs: Iterable[tuple[int, int]]) -> Ranges:
    merged: list[tuple[int, int]] = []
    for first, last in sorted(pairs):
        if merged and first <= merged[-1][1] + 1:
            merged[-1] = (merged[-1][0], max(last, merged[-1][1]))
        else:
            merged.append((first, last))
    return tuple(merged)


def parse(text: str | None) -> Ranges:
    """Read "1-20,35,40-". None is every page."""
    if text is None:
        return ALL
    pairs = []
    for item in str(text).split(","):
        match = _RANGE.fullmatch(item.strip())
        first = int(match[1]) if match else 0
        last = int(match[3] or max(first, wire.MAX_PAGES)) if match and match[2] else first
        if not 1 <= first <= last:
            raise ConfigError(
                f"pages cannot be {item[:40]!r}: expected rising ranges from 1, as in 1-20,35,40-"
            )
        pairs.append((first, last))
    return merge(pairs)


def numbers(ranges: Ranges, page_count: int) -> Iterator[int]:
    for first, last in ranges:
        yield from range(first, min(last, page_count) + 1)


def count(ranges: Ranges, page_count: int) -> int:
    return sum(max(min(last, page_count) - first + 1, 0) for first, last in ranges)


def of(pages: Iterable[int]) -> Ranges:
    return merge((number, number) for number in pages)


def show(ranges: Ranges) -> str:
    return ",".join(str(first) if first == last else f"{first}-{last}" for first, last in ranges)
