"""What is asked of one document."""

from collections.abc import Callable
from dataclasses import dataclass, field

from sandboxx.model import ranges
from sandboxx.model.deadline import Deadline


@dataclass(frozen=True, eq=False)
class Request:
    """With no `pages` at all, they are only counted."""

    pages: ranges.Ranges = ranges.ALL
    layout: bool = False
    password: str | None = field(default=None, repr=False)
    deadline: Deadline = field(default_factory=Deadline)  # the setting of that name shortens it
    name: str | None = None  # for a source that has none; its ending tells Markdown from text
    on_job: Callable[[], None] | None = None  # called, from any thread, as each job begins
    # Told, from any thread, how many "files" or "scanned pages" are done, and of how many so far.
    on_progress: Callable[[str, int, int], None] | None = None
