import os
import time
from collections import Counter
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from sandboxx.cli import options, progress, signals, terminal
from sandboxx.cli.exits import Exit
from sandboxx.cli.search import Db
from sandboxx.cli.status import outlook
from sandboxx.config.settings import Settings
from sandboxx.files.open_limit import with_jobs_that_fit
from sandboxx.index import store
from sandboxx.index.catalog import Catalog
from sandboxx.index.indexer import Indexer, Survey, resolve
from sandboxx.model import units
from sandboxx.model.errors import ConfigError, InputError
from sandboxx.model.request import Request
from sandboxx.model.result import Result
from sandboxx.pipeline.extractor import Extractor

EXAMPLES = (
    "sandboxx index ~/Documents",
    "sandboxx index archive --db archive.sqlite3 --jobs 4 --reuse 200",
    "sandboxx index --forget /media/old-disk",
)
_PAUSE_SECONDS = 0.2


def _pause(given: str | None, settings: Settings) -> float:
    if given is None:
        return _PAUSE_SECONDS if settings.jobs == settings.reuse == 1 else 0
    try:
        return units.seconds(given)
    except ValueError as error:
        raise ConfigError(f"--pause cannot be {given[:60]!r}: {error}") from None


class _Tally:
    def __init__(self, survey: Survey, documents: bool, began: float) -> None:
        self._survey = survey
        self._began = began
        self.counts = Counter({"read": 0} if documents else {"by name only": survey.files})
        self.counts["unchanged"] = survey.files - len(survey.due) if documents else 0
        self.counts["dropped"] = survey.dropped

    def read(self, indexer: Indexer, pause: float) -> None:
        due = self._survey.due
        with (
            progress.over_documents() as bar,
            closing(indexer.read(due, pause, Request(on_progress=bar.report))) as outcomes,
        ):
            bar.set_total(len(due))
            for result, failures in outcomes:
                self._count(result, failures)
                bar.advance()

    def _count(self, result: Result | None, failures: int) -> None:
        state = result.status if result else "dropped"
        self.counts["read" if state == "ok" else state] += 1
        if result and state == "failed":
            terminal.say(f"{result.file}: {result.reason}: {result.message}; {outlook(failures)}")
        elif result and state == "error":
            terminal.report(result)

    def summary(self) -> str:
        seconds = time.monotonic() - self._began
        parts = [f"{n} {state}" for state, n in self.counts.items() if n or state == "read"]
        line = f"{_files(self._survey.files)} in {seconds:.1f} s: {', '.join(parts)}"
        return line.removesuffix(": ") + "; see `sandboxx status`" * bool(self.counts["unreadable"])


def _files(count: int) -> str:
    return f"{count} file{'s' * (count != 1)}"


def _forget(paths: list[str], index_file: Path) -> None:
    if not all(paths):
        raise ConfigError("--forget needs a path")
    if not os.path.exists(index_file):
        raise store.no_index(index_file)
    with store.writing(index_file) as index:
        dropped = {path: Catalog(index).forget(os.path.realpath(path)) for path in paths}
    for path, count in dropped.items():
        if count:
            terminal.say(f"{path}: {_files(count)} dropped")
    if unknown := [path for path, count in dropped.items() if not count]:
        raise InputError(f"the index has no file at or below {unknown[0]}; check the path")


@options.with_settings(
    *options.LIMITS,
    *options.CONTENT,
    "metrics_file",
    *options.BULK,
    defaults={"jobs": 1, "max_text": "16Mi"},
)
def command(
    settings: Settings,
    folder: Annotated[
        str | None, typer.Argument(metavar="DIR", help="The folder, with all below it.")
    ] = None,
    db: Db = None,
    documents: Annotated[
        bool | None,
        typer.Option(
            envvar="SANDBOXX_DOCUMENTS",
            show_default=False,
            help="Keep the files' text, or erase it and keep only names. The index remembers this.",
        ),
    ] = None,
    rebuild: Annotated[bool, typer.Option("--rebuild", help="Read every file again.")] = False,
    forget: Annotated[
        list[str] | None,
        typer.Option(metavar="PATH", help="Drop this file or folder from the index."),
    ] = None,
    pause: Annotated[
        str | None,
        typer.Option(
            metavar="TIME",
            envvar="SANDBOXX_PAUSE",
            help="Rest between documents. Default: 200ms, or none with --jobs or --reuse.",
        ),
    ] = None,
) -> int:
    """Bring the index up to date with a folder, for `sandboxx search`.

    Exit codes: 0 done, 1 a file failed, 66 no folder, 69 no sandbox, 74 the index is not writable.
    """
    began, seconds = time.monotonic(), _pause(pause, settings)
    if (folder is None) == (not forget):
        raise ConfigError("name one folder to index, or else give --forget; see --help")
    path = store.locate(db)
    if folder is None:
        _forget(forget or [], path)
        return Exit.OK
    top = resolve(folder)
    # A cache would answer for --rebuild, and keep the text that --no-documents erases.
    settings = replace(with_jobs_that_fit(settings), cache=None, to="text")
    with Extractor(settings) as extractor, store.writing(path) as index:
        catalog = Catalog(index)
        documents = catalog.switch_documents(documents)
        indexer = Indexer(catalog, extractor, documents=documents)
        survey = indexer.survey(top, store.own_files(path), rebuild=rebuild)
        for found in survey.unlisted:
            terminal.say(f"{found.path}: {found.problem}; what the index has below it stays")
        for root, count in survey.away.items():
            terminal.say(
                f"{root} is empty or missing, as if its disk were away; the index keeps its"
                f" {_files(count)} until you drop them with --forget"
            )
        tally = _Tally(survey, documents, began)
        try:
            if documents and survey.due:
                tally.read(indexer, seconds)
        except signals.Stopped:
            terminal.say(f"stopped, and the next run goes on from here; {tally.summary()}")
            raise
    terminal.say(tally.summary())
    if extractor.lost_metrics:
        return Exit.OUTPUT
    trouble = survey.unlisted or survey.away or tally.counts["failed"] or tally.counts["error"]
    return Exit.SOME_FAILED if trouble else Exit.OK
