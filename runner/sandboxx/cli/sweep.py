import os
from contextlib import closing
from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated

import typer

from sandboxx.cli import options, terminal
from sandboxx.cli.exits import Exit
from sandboxx.config.settings import Settings
from sandboxx.files.atomic import write_atomically
from sandboxx.model.errors import EngineError
from sandboxx.model.request import Request
from sandboxx.model.units import show_size
from sandboxx.pipeline.extractor import Extractor
from sandboxx.sweep import manifest as sweep

EXAMPLES = (
    "sandboxx sweep samples",
    "sandboxx sweep samples --manifest expected.toml --junit report.xml",
)


def _cells(row: sweep.Row) -> tuple[str, ...]:
    memory = show_size(row.peak_memory) if row.peak_memory else ""
    verdict = f"MISS: {row.miss}" if row.miss else "pass"
    return row.file, row.outcome, str(row.attempts), f"{row.seconds:.2f} s", memory, verdict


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
    json: options.Json = False,
    layout: options.Layout = False,
    password_file: options.PasswordFile = None,
) -> int:
    """Read a folder of hostile documents, and check how each ends.

    Exits 1 if a file misses its expectation or, where it has none, ends as failed.
    """
    expected = sweep.load_manifest(manifest) if manifest else {}
    inputs = sweep.inputs(folder, expected, own=[path for path in (manifest, junit) if path])
    request = Request(layout=layout, password=options.password(password_file))
    rows = []
    with (
        Extractor(replace(settings, cache=None)) as extractor,  # a sweep tests the readers
        terminal.progress_bar() as bar,
        closing(extractor.read_many(inputs, request)) as results,
    ):
        bar.set_total(len(inputs))
        for file, result in results:
            if result.reason == "engine":
                raise EngineError(result.message)
            rows.append(sweep.judge(os.path.relpath(file, folder), result, expected))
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
