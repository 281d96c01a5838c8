import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Annotated

import typer

from sandboxx.cli import options, progress, terminal
from sandboxx.cli.exits import Exit, code_of
from sandboxx.config.settings import Settings
from sandboxx.files.access import access_of, took_password
from sandboxx.files.atomic import write_atomically
from sandboxx.files.open_limit import with_jobs_that_fit
from sandboxx.files.source import Listed, Source
from sandboxx.model import ranges
from sandboxx.model.errors import ConfigError
from sandboxx.model.request import Request
from sandboxx.model.result import Result, json_pieces, text_pieces
from sandboxx.pipeline.extractor import Extractor

EXAMPLES = (
    "sandboxx extract report.pdf",
    "sandboxx extract manual.pdf --pages 1-20 --layout -o manual.txt",
    "sandboxx extract mail.eml --to markdown",
    "cat upload | sandboxx extract - --json --memory 512m --timeout 20",
)
_MOST_CHILDREN_TOLD = 5


def source_of(file: str) -> Source:
    if file != "-":
        return file
    return sys.stdin.buffer if sys.stdin else Listed(file, problem="stdin is closed; name a file")


def _troubles_of_children(result: Result) -> Iterator[str]:
    """Those that were not read come first."""
    named = [(child.name or f"file {n}", child) for n, child in enumerate(result.children, 1)]
    for name, child in named:
        is_empty = child.reason == "unsupported" and not child.size
        if child.status != "ok" and not is_empty:
            yield f"{name} was not read: {child.reason}: {child.message}"
    for name, child in named:
        for notice in child.warnings:
            if notice.code != "embedded_files":
                yield f"{name}: warning: {notice.code}: {notice.message}"


def _report_children(result: Result) -> None:
    troubles = _troubles_of_children(result)
    for trouble in islice(troubles, _MOST_CHILDREN_TOLD):
        terminal.say(f"{result.file}: {trouble}")
    if more := sum(1 for _ in troubles):
        terminal.say(f"{result.file}: and {more:,} more of the kind; --json lists them all")


@options.with_settings(*options.READING, "jobs")
def command(
    settings: Settings,
    file: options.File,
    output: Annotated[
        str | None,
        typer.Option("--output", "-o", metavar="FILE", help="Write here, whole or not at all."),
    ] = None,
    json: options.Json = False,
    pages: options.Pages = None,
    layout: options.Layout = False,
    password_file: options.PasswordFile = None,
) -> int:
    """Print the text of one document.

    Exit codes: 0 read, 2 not readable, 64 usage, 66 input, 69 no sandbox, 74 output, 75 retry.
    """
    request = Request(ranges.parse(pages), layout, options.password(password_file))
    document = 0 if file == "-" else file
    with suppress(OSError):
        if output and os.path.isfile(output) and os.path.samefile(document, output):
            raise ConfigError("--output is the document itself; name another file")
    with Extractor(with_jobs_that_fit(settings)) as extractor:
        with progress.within_a_document() as on_progress:
            result = extractor.read(source_of(file), replace(request, on_progress=on_progress))
        result = replace(result, file=file)
        if json or result.status == "ok":
            pieces = json_pieces(result) if json else text_pieces(result)
            if output is None or output == "-":
                terminal.emit(pieces)
            else:
                private = took_password(result, offered=bool(request.password))
                with suppress(BrokenPipeError):
                    write_atomically(Path(output), pieces, access_of(document, private=private))
        terminal.report(result)
        _report_children(result)
    return code_of(result) or (Exit.OUTPUT if extractor.lost_metrics else Exit.OK)
