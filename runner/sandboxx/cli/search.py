import os
import sys
from collections.abc import Iterator
from typing import Annotated, Any

import typer

from sandboxx.cli import options, terminal
from sandboxx.cli.exits import Exit
from sandboxx.index import query, reports, store
from sandboxx_guest.shared.text import one_line

EXAMPLES = (
    "sandboxx search invoice 2024",
    "sandboxx search 'annual report' 'budg*' --limit 5 --json",
)
# A flowing text is one page, whose number tells nothing.
_PAGE_NAMES = (
    dict.fromkeys(("pdf", "odg", "tiff"), "page")
    | dict.fromkeys(("pptx", "ppt", "odp"), "slide")
    | dict.fromkeys(("xlsx", "xlsb", "xls", "ods", "spreadsheetml"), "sheet")
)
_BOLD, _MARKED, _PLAIN = "\x1b[1m", "\x1b[1;31m", "\x1b[0m"

Db = Annotated[
    str | None,
    typer.Option(
        metavar="FILE",
        envvar="SANDBOXX_DB",
        help="The index. Default: sandboxx/index.sqlite3 in $XDG_DATA_HOME or ~/.local/share.",
    ),
]


def _child(child: dict[str, Any]) -> str:
    return one_line(child["name"] or child["title"] or f"file {child['index'] + 1}")


def _place(hit: dict[str, Any]) -> str:
    inside = "".join(f" > {_child(child)}" for child in hit["inside"])
    if hit["page"] is None:
        return inside + (f" (by name; {hit['reason']})" if hit["reason"] else " (by name)")
    if not (page := _PAGE_NAMES.get([hit, *hit["inside"]][-1]["format"])):
        return inside
    label = f" ({one_line(hit['label'])})" if hit["label"] else ""
    return f"{inside}, {page} {hit['page']}{label}"


def _lines(hit: dict[str, Any], *, colour: bool) -> Iterator[str]:
    name, snippet = one_line(hit["file"]), hit["snippet"]
    if colour:
        name = f"{_BOLD}{name}{_PLAIN}"
        for span in reversed(hit["highlights"]):
            start, end = span["start"], span["end"]
            snippet = f"{snippet[:start]}{_MARKED}{snippet[start:end]}{_PLAIN}{snippet[end:]}"
    yield f"{name}{_place(hit)}\n"
    if hit["page"] is not None and snippet:
        yield f"    {snippet}\n"


def command(
    words: Annotated[
        list[str],
        typer.Argument(metavar="WORDS...", help='Words, "phrases in quotes" and prefixes*.'),
    ],
    db: Db = None,
    limit: Annotated[
        int, typer.Option(metavar="N", min=1, max=10**9, help="Most files to show.")
    ] = 20,
    json: options.Json = False,
) -> int:
    """Find the indexed files that hold all these words, in their text or their name.

    Case and accents are ignored. Exit codes: 0 found, 1 no match, 66 no index.
    """
    wishes = query.parse(words)
    with store.reading(store.locate(db)) as index:
        found = reports.search(index, wishes, limit)
    hits = found["results"]
    if json:
        terminal.emit_json(found)
    elif hits:
        wanted = not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
        colour = wanted and terminal.is_terminal(sys.stdout)
        taken = terminal.emit(line for hit in hits for line in _lines(hit, colour=colour))
        if taken and found["total"] > len(hits):
            terminal.say(f"{len(hits)} of {found['total']:,} files; raise --limit for more")
    else:
        terminal.say("no file matches" if wishes else "no file matches: give letters or digits")
    return Exit.OK if hits else Exit.SOME_FAILED
