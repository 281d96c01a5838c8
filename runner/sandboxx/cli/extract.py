import os
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from sandboxx.cli import options, terminal
from sandboxx.cli.exits import Exit, code_of
from sandboxx.config.settings import Settings
from sandboxx.files.atomic import write_atomically
from sandboxx.files.source import Listed, Source
from sandboxx.model import ranges
from sandboxx.model.errors import ConfigError
from sandboxx.model.request import Request
from sandboxx.model.result import json_pieces, text_pieces
from sandboxx.pipeline.extractor import Extractor

EXAMPLES = (
    "sandboxx extract report.pdf",
    "sandboxx extract manual.pdf --pages 1-20 --layout -o manual.txt",
    "cat upload | sandboxx extract - --json --memory 512m --timeout 20",
)


def source_of(file: str) -> Source:
    if file != "-":
        return file
    return sys.stdin.buffer if sys.stdin else Listed(file, problem="stdin is closed; name a file")


@options.with_settings(*options.READING)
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
    with suppress(OSError):
        document = 0 if file == "-" else file
        if output and os.path.isfile(output) and os.path.samefile(document, output):
            raise ConfigError("--output is the document itself; name another file")
    with Extractor(settings) as extractor:
        result = replace(extractor.read(source_of(file), request), file=file)
        if json or result.status == "ok":
            pieces = json_pieces(result) if json else text_pieces(result)
            if output is None or output == "-":
                terminal.emit(pieces)
            else:
                with suppress(BrokenPipeError):
                    write_atomically(Path(output), pieces)
        terminal.report(result)
    return code_of(result) or (Exit.OUTPUT if extractor.lost_metrics else Exit.OK)
