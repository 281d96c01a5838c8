"""What readers have given, once checked. The bulk of it lies in a spool, not in memory."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from sandboxx.model.result import Active
from sandboxx_guest.shared import wire

Remark = tuple[str, str]  # a warning's code and message
Extent = tuple[int, int]  # an offset in a spool, and a size


@dataclass(slots=True)
class PageText:
    """One page, by its places in a spool."""

    number: int
    label: str | None
    reader: str
    length: int = 0  # in characters
    text: tuple[Extent, ...] = ()  # UTF-8, each of whole characters
    marks: tuple[Extent, ...] = ()
    targets: tuple[Extent, ...] = ()  # UTF-8, one a line
    remarks: tuple[Remark, ...] = ()
    cut: bool = False
    rescued: bool = False  # read by a later reader than the first
    stored: bool = False  # came from the cache
    doubtful: bool = False  # from a job that then failed


@dataclass(slots=True)
class Attachment:
    """A file that a reader found inside its own. With a `reason`, it could not be had."""

    name: str | None
    size: int = 0
    sha256: str | None = None
    reason: str | None = None
    message: str | None = None
    offset: int | None = None  # in the spool of its siblings; none if it came from the cache

    @property
    def weight(self) -> int:
        """Roughly the bytes that it takes in memory."""
        return 250 + text_weight((self.name or "", self.message or ""))


@dataclass(slots=True)
class Details:
    """What a reader says of a file beside its pages."""

    metadata: dict[str, str] = field(default_factory=dict)
    active: list[Active] = field(default_factory=list)
    children: list[Attachment] = field(default_factory=list)
    more_children: bool = False  # than it was allowed to send
    unpacked: int = 0


def text_weight(texts: Iterable[str]) -> int:
    return sum(len(text) * (1 if text.isascii() else 4) for text in texts)


def merged_active(known: list[Active], found: list[Active]) -> list[Active]:
    """Each once, and no more of a kind than one reader may report."""
    merged: list[Active] = []
    for item in (*known, *found):
        if (
            item not in merged
            and sum(other.kind == item.kind for other in merged) < wire.MAX_ACTIVE
        ):
            merged.append(item)
    return merged
