"""Stdout and stderr. Names and messages pass through `one_line` on their way to a person."""

import io
import json
import logging
import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from typing import TextIO

from sandboxx.model import ranges
from sandboxx.model.errors import OutputError
from sandboxx.model.result import Result
from sandboxx_guest.shared.text import one_line

_ADVICE = {
    "corrupt": "get another copy",
    "unsafe": "treat it as hostile",
    "oom": "retry later, or raise --memory",
    "timeout": "retry later, or raise --timeout",
    "crash": "retry later",
}
_LONGEST_PAGE_LIST = 100

log = logging.getLogger("sandboxx")


class _Handler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


def set_up() -> None:
    if sys.stdout is not None:
        # With PYTHONUNBUFFERED, Python's own stdout silently drops the rest of a write that a
        # signal or a full disk cuts short.
        sys.stdout = open(sys.stdout.fileno(), "w", closefd=False)  # noqa: SIM115
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    log.addHandler(_Handler())
    log.propagate = False


def _silence(stream: TextIO) -> None:
    """Or Python would try to flush it again at exit, and complain."""
    with suppress(OSError), open(os.devnull, "wb") as null:
        os.dup2(null.fileno(), stream.fileno())


def say(message: str) -> None:
    if sys.stderr is None:
        return
    try:
        sys.stderr.write(f"sandboxx: {one_line(message)}\n")
        sys.stderr.flush()
    except OSError:
        _silence(sys.stderr)


def emit(pieces: Iterable[str]) -> bool:
    """Write to stdout. False means that its reader has left, which needs no message."""
    if sys.stdout is None:
        return False
    try:
        for piece in pieces:
            sys.stdout.write(piece)
        sys.stdout.flush()
    except OSError as error:
        _silence(sys.stdout)
        if isinstance(error, BrokenPipeError):
            return False
        raise OutputError(f"stdout cannot be written: {error.strerror}; check the disk") from None
    return True


def emit_json(value: object) -> bool:
    return emit([json.dumps(value), "\n"])


def emit_table(headings: Iterable[str], rows: Iterable[Iterable[str]]) -> None:
    """A heading that starts with ">" aligns its column to the right."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for heading in headings:
        right = heading.startswith(">")
        table.add_column(heading.lstrip(">"), justify="right" if right else "left", overflow="fold")
    for row in rows:
        table.add_row(*(Text(one_line(cell)) for cell in row))
    console = Console(width=None if is_terminal(sys.stdout) else 1000)
    with console.capture() as captured:
        console.print(table)
    emit(line.rstrip() + "\n" for line in captured.get().splitlines())


def is_terminal(stream: TextIO | None) -> bool:
    return stream is not None and stream.isatty()


def explain(result: Result) -> str:
    """Why a document was not read, and what to do about it."""
    advice = _ADVICE.get(result.reason or "")
    if result.reason == "encrypted" and result._locked:
        advice = "give it with --password-file or SANDBOXX_PASSWORD"
    reason = "" if result.status == "error" else f"{result.reason}: "
    return f"{reason}{result.message}" + (f"; {advice}" if advice else "")


def report(result: Result) -> None:
    """Tell stderr what went wrong with a document, or what its text lacks."""
    if result.status != "ok":
        say(explain(result) if result.reason == "engine" else f"{result.file}: {explain(result)}")
        return
    for notice in result.warnings:
        listed = ranges.show(ranges.of(notice.pages))
        if len(listed) > _LONGEST_PAGE_LIST:
            listed = listed[:_LONGEST_PAGE_LIST].rpartition(",")[0] + ",…"
        where = f" (page{'s' * (len(notice.pages) > 1)} {listed})" if listed else ""
        say(f"{result.file}: warning: {notice.code}{where}: {notice.message}")
