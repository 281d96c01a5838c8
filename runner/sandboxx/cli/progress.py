"""Progress on stderr, if that is a terminal. Rich is imported only when there is some to show."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from sandboxx.cli.terminal import is_terminal

if TYPE_CHECKING:
    from rich.progress import Progress

_SHORT_SECONDS = 1.5
_STALE_SECONDS = 5


def _display() -> "Progress":
    from rich import progress
    from rich.console import Console

    display = progress.Progress(
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TextColumn("{task.description}"),
        progress.TimeRemainingColumn(),
        progress.TextColumn("{task.fields[inside]}"),
        console=Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True),
        transient=True,
        redirect_stdout=is_terminal(sys.stdout),  # so that lines go above the bar
    )
    display.add_task("", total=None, inside="")
    return display


class Bar:
    def __init__(self, display: "Progress | None") -> None:
        self.shown = display is not None
        self._display = display
        self._lock = threading.Lock()
        self._longest, self._stale_at = 0, 0.0

    def set_total(self, total: int) -> None:
        if self._display:
            self._display.update(self._display.task_ids[0], total=total)

    def advance(self) -> None:
        if self._display:
            task = self._display.tasks[0]
            self._display.update(task.id, advance=1, description=f"{task.speed or 0:.1f}/s")
            self.report("", 0, 0)  # a document that met a limit never tells of its last part

    def report(self, what: str, done: int, total: int) -> None:
        """A request's `on_progress`. Of documents that are read at once, the longest shows."""
        if not self._display:
            return
        with self._lock:
            if total < self._longest and time.monotonic() < self._stale_at:
                return
            self._longest = total if done < total else 0
            self._stale_at = time.monotonic() + _STALE_SECONDS
            inside = f"and {done:,}/{total:,} {what} of one document" if self._longest else ""
            self._display.update(self._display.task_ids[0], inside=inside)


@contextmanager
def over_documents() -> Iterator[Bar]:
    if not is_terminal(sys.stderr):
        yield Bar(None)
        return
    with _display() as display:
        yield Bar(display)


class _LateBar:
    """Safe across threads."""

    def __init__(self) -> None:
        self._due_at = time.monotonic() + _SHORT_SECONDS
        self._lock = threading.Lock()
        self._timer: threading.Timer | None = None
        self._display: Progress | None = None
        self._latest = "", 0, 0

    def report(self, what: str, done: int, total: int) -> None:
        with self._lock:
            self._latest = what, done, total
            self._update()
            if not self._timer:
                self._timer = threading.Timer(self._due_at - time.monotonic(), self._show)
                self._timer.start()

    def close(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer.join()
        if self._display:
            self._display.stop()

    def _show(self) -> None:
        with self._lock:
            self._display = _display()
            self._update()
            self._display.start()

    def _update(self) -> None:
        if self._display:
            what, done, total = self._latest
            task = self._display.task_ids[0]
            self._display.update(task, description=what, completed=done, total=total)


@contextmanager
def within_a_document() -> Iterator[Callable[[str, int, int], None] | None]:
    """Gives a request's `on_progress`. A document that is read soon shows nothing."""
    if not is_terminal(sys.stderr):
        yield None
        return
    bar = _LateBar()
    try:
        yield bar.report
    finally:
        bar.close()
