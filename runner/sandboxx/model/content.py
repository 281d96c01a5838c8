"""What readers have given, once checked. The bulk of it lies in a spool, not in memory."""

from dataclasses import dataclass, field

from sandboxx.model.result import Active

Remark = tuple[str, str]  # a warning's code and message
Extent = tuple[int, int]  # an offset in a spool, and a size


@dataclass(slots=True)
class PageText:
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


@dataclass(slots=True)
class Attachment:
    """A file that a reader found inside its own. With a `reason`, it could not be had."""

    name: str | None
    size: int = 0
    sha256: str | None = None
    reason: str | None = None
    message: str | None = None
    offset: int | None = None  # in the spool of its siblings; none if it came from the cache


@dataclass(slots=True)
class Details:
    """What a reader says of a file beside its pages."""

    metadata: dict[str, str] = field(default_factory=dict)
    active: list[Active] = field(default_factory=list)
    children: list[Attachment] = field(default_factory=list)
    more_children: bool = False  # than it was allowed to send
    unpacked: int = 0
