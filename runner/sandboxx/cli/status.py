from collections.abc import Iterator
from typing import Any

from sandboxx.cli import options, terminal
from sandboxx.cli.search import Db
from sandboxx.index import reports, store
from sandboxx_guest.shared.text import one_line

EXAMPLES = ("sandboxx status", "sandboxx status --db archive.sqlite3 --json")


def outlook(failures: int) -> str:
    if failures >= store.MOST_FAILURES:
        return f"given up after {failures} runs"
    return f"failed in {failures} of {store.MOST_FAILURES} runs"


def _lines(report: dict[str, Any]) -> Iterator[str]:
    yield f"index: {one_line(report['index'])}"
    yield f"documents: {'on' if report['documents'] else 'off, so files are found by name only'}"
    yield f"files: {report['files']}"
    yield from (f"  {state}: {count}" for state, count in report["counts"].items())
    if report["not_read"]:
        yield "\nNot read:"
    for file in report["not_read"]:
        runs = f"; {outlook(file['failures'])}" if file["state"] == "failed" else ""
        yield "  " + one_line(f"{file['file']}: {file['reason']}: {file['message']}{runs}")
    if report["warnings"]:
        yield "\nRead, with warnings:"
    for file in report["warnings"]:
        yield "  " + one_line(f"{file['file']}: {', '.join(file['codes'])}")


def command(db: Db = None, json: options.Json = False) -> None:
    """Count the indexed files by state, and tell which were not read and why."""
    path = store.locate(db)
    with store.reading(path) as index:
        report = reports.status(index) | {"index": str(path)}
    if json:
        terminal.emit_json(report)
    else:
        terminal.emit(f"{line}\n" for line in _lines(report))
