import os
from contextlib import closing
from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated

import typer

from sandboxx.cli import options, progress, terminal
from sandboxx.cli.exits import Exit
from sandboxx.config.settings import Settings
from sandboxx.files.atomic import write_atomically
from sandboxx.files.listing import OwnFiles
from sandboxx.files.open_limit import with_jobs_that_fit
from sandboxx.model.errors import EngineError
from sandboxx.model.request import Request
from sandboxx.model.units import show_size
from sandboxx.pipeline.extractor import Extractor
from sandboxx.sweep import manifest as sweep

EXAMPLES = (
    "sandboxx sweep samples",
    "sandboxx sweep samples --manifest expected.toml --junit report.xml",
    "sandboxx sweep uploads --fail-on macro,javascript,encrypted",
)


def _cells(row: sweep.Row) -> tuple[str, ...]:
    memory = show_size(row.peak_memory) if row.peak_memory else ""
    verdict = f"MISS: {row.miss}" if row.miss else "pass"
    unread = f", {row.unread_children:,} of {row.children:,} children not read"
    outcome = row.outcome + unread * bool(row.unread_children) + ", truncated" * row.truncated
    return row.file, outcome, str(row.attempts), f"{row.seconds:.2f} s", memory, verdict


@options.with_settings(
    *options.LIMITS, *options.CONTENT, *options.LAYOUT, "metrics_file", *options.BULK
)
def command(
    settings: Settings,
    folder: Annotated[str, typer.Argument(metavar="DIR", help="The documents.")],
    manifest: Annotated[
        str | None, typer.Option(metavar="FILE", help="TOML: how each may end.")
    ] = None,
    junit: Annotated[str | None, typer.Option(metavar="FILE", help="Write JUnit XML here.")] = None,
    fail_on: Annotated[
        list[str] | None,
        typer.Option(
            metavar="LIST",
            help="Kinds of active content, warnings and outcomes that no file or child may have.",
        ),
    ] = None,
    json: options.Json = False,
    layout: options.Layout = False,
    password_file: options.PasswordFile = None,
) -> int:
    """Read a folder of hostile documents, and check how each ends.

    Exits 1 if a file misses its expectation or, where it has none, it or a child ends as failed.
    """
    expected = sweep.load_manifest(manifest) if manifest else {}
    unwanted = sweep.parse_findings(fail_on or ())
    inputs = sweep.inputs(folder, expected, OwnFiles(manifest, junit, settings.metrics_file))
    # A sweep tests the readers, and looks for its phrases in plain text.
    settings = replace(with_jobs_that_fit(settings), cache=None, to="text")
    request = Request(layout=layout, password=options.password(password_file))
    rows = []
    with (
        Extractor(settings) as extractor,
        progress.over_documents() as bar,
        closing(extractor.read_many(inputs, replace(request, on_progress=bar.report))) as results,
    ):
        bar.set_total(len(inputs))
        for file, result in results:
            if result.reason == "engine":
                raise EngineError(result.message)
            rows.append(sweep.judge(os.path.relpath(file, folder), result, expected, unwanted))
            bar.advance()
    rows.sort(key=lambda row: row.file)
    missed = sum(bool(row.miss) for row in rows)
    if json:
        terminal.emit_json({"schema": 1, "missed": missed, "files": [asdict(row) for row in rows]})
    else:
        headings = ("File", "Outcome", ">Attempts", ">Time", ">Peak memory", "Verdict")
        terminal.emit_table(headings, map(_cells, rows))
        terminal.emit([f"\n{len(rows) - missed} of {len(rows)} as expected\n"])
    if junit:
        write_atomically(Path(junit), sweep.junit(rows))
    if missed:
        return Exit.SOME_FAILED
    return Exit.OUTPUT if extractor.lost_metrics else Exit.OK
