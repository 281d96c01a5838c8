"""What the host asks of one reader. The reader's answer is held to it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from sandboxx.model import ranges


@dataclass(frozen=True, kw_only=True, eq=False)
class Job:
    """It is sent as JSON, ahead of the document."""

    readers: Mapping[str, str]  # the reader for each format that may be read
    pages: ranges.Ranges = ranges.ALL
    exact: bool = False  # each of these pages is known to exist
    share: int | None = None  # of a long PDF, read only so many of the pages
    max_text: int = 128 << 20
    password: str | None = field(default=None, repr=False)
    hint: str = ""  # the format that the file's name suggests
    details: bool = True  # send metadata, active content and children
    descend: bool = True  # without it, children are only warned of
    max_children: int = 100_000
    max_child: int = 128 << 20
    max_unpacked: int = 2 << 30
    ocr: bool = False  # whether a scan that is pasted into a document is wanted as a child
    languages: str | None = None

    def options(self) -> dict[str, object]:
        return dict(vars(self))
