import functools
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sandboxx import queue, render
from sandboxx.cli import options, progress, signals, terminal
from sandboxx.cli.exits import Exit
from sandboxx.config.settings import ReadOptions, Settings
from sandboxx.files import database
from sandboxx.files.batch_texts import BatchTexts
from sandboxx.files.line_file import LineFile
from sandboxx.files.listing import OwnFiles, Walker, names_in
from sandboxx.files.open_limit import with_jobs_that_fit
from sandboxx.files.output_tree import OutputTree
from sandboxx.files.source import Listed
from sandboxx.files.stamp import Stamp
from sandboxx.files.text_names import common_folder
from sandboxx.model import ranges, units
from sandboxx.model.errors import ConfigError, EngineError, InputError, OutputError
from sandboxx.model.request import Request
from sandboxx.model.result import Result, json_pieces
from sandboxx.pipeline.extractor import Extractor
from sandboxx_guest.shared.text import one_line

if TYPE_CHECKING:
    from sandboxx.queue.client import Client

EXAMPLES = (
    "sandboxx batch inbox > results.jsonl",
    "sandboxx batch archive --out texts --resume --reuse 200 >> results.jsonl",
    "find . -name '*.pdf' -print0 | sandboxx batch --files-from - -0",
    "sandboxx batch /mnt/documents --broker redis://queue.example:6379/0 > results.jsonl",
)
_SKIPPED = "done before"
_MANY_HOSTS = "Many hosts"
_SENT = tuple(ReadOptions.__annotations__)
_WORKERS_OWN = tuple(name for name in (*options.READING, "reuse") if name not in _SENT)
_WAIT = "10m"


class _Batch:
    def __init__(self, own: OwnFiles, texts: BatchTexts | None, bar: progress.Bar) -> None:
        self.counts: Counter[str] = Counter()
        self._warned = 0
        self._list_broke = False
        self._errors: set[str | None] = set()
        self._own = own
        self._texts = texts
        self._bar = bar
        self._stamps: dict[int, Stamp] = {}  # by the id of each input that is being read
        self._walker = self._new_walker()
        self._began = time.monotonic()

    def _new_walker(self) -> Walker:
        return Walker(skip=str(self._texts.tree.folder) if self._texts else None)

    def count_ahead(self, names: Iterable[str | None]) -> None:
        def count() -> None:
            walker = self._new_walker()
            with suppress(InputError):  # the batch itself reports a bad list
                self._bar.set_total(sum(1 for name in names if name for _ in walker.walk(name)))

        threading.Thread(target=count, daemon=True).start()

    def inputs(self, names: Iterable[str | None], *, resume: bool) -> Iterator[Listed | None]:
        try:
            for name in names:
                for found in self._walker.walk(name) if name is not None else [None]:
                    if found and not found.problem and not self._admit(found, resume):
                        self._bar.advance()
                        found = None
                    yield found
        except InputError as error:  # the documents named so far still get their lines
            terminal.say(str(error))
            self._list_broke = True

    def _admit(self, found: Listed, resume: bool) -> bool:
        if found in self._own:
            return False
        if not self._texts:
            return True
        if self._texts.tree.holds(found):
            return False
        if resume and self._texts.is_done(found):
            self.counts[_SKIPPED] += 1
            return False
        self._stamps[id(found)] = Stamp.of(found.path)
        return True

    def record(self, found: Listed, result: Result, stdout: LineFile) -> bool:
        """Write a document's text file and its line. False if stdout is gone."""
        stamp = self._stamps.pop(id(found), Stamp())
        with signals.deferred():
            try:
                if self._texts:
                    self._texts.keep(found, stamp, result)
            except OutputError as error:
                message = one_line(str(error))
                result = replace(result, status="error", reason="output", message=message)
            self._count(result)
            with stdout.line():
                if not terminal.emit(json_pieces(result)):
                    return False
            try:
                if self._texts and result.status == "ok":
                    self._texts.finish(found, stamp, result)
            except OutputError as error:
                terminal.say(f"{found.path}: it will be read again, since {error}")
                self._errors.add("output")
            return True

    def _count(self, result: Result) -> None:
        said_before = result.reason == "engine" and "engine" in self._errors
        if result.status != "ok" and not said_before:
            terminal.report(result)
        if result.status == "error":
            self._errors.add(result.reason)
        self.counts["read" if result.status == "ok" else result.status] += 1
        self._warned += result.status == "ok" and bool(result.warnings)
        self._bar.advance()

    def summary(self) -> str:
        seconds, total = time.monotonic() - self._began, self.counts.total()
        line = f"{total} input{'s' * (total != 1)} in {seconds:.1f} s: {self.counts['read']} read"
        if self._warned:
            line += f" ({self._warned} with warnings)"
        for state in ("unreadable", "failed", "error", _SKIPPED):
            if count := self.counts[state]:
                line += f", {count} {state}{'s' * (state == 'error' and count > 1)}"
        if passed_over := self._walker.passed_over:
            line += f"; symlinks and special files passed over: {passed_over}"
        return line

    def exit_code(self) -> Exit:
        if self._errors & {"engine", "output"}:
            return Exit.ENGINE if "engine" in self._errors else Exit.OUTPUT
        if self._list_broke:
            return Exit.INPUT
        return Exit.SOME_FAILED if set(self.counts) - {"read", _SKIPPED} else Exit.OK


def _names(paths: list[str], files_from: str | None, null: bool) -> Iterator[str | None]:
    yield from paths
    if files_from is not None:
        yield from names_in(files_from, null=null)


def _cache_files(settings: Settings) -> set[str]:
    if not settings.cache:
        return set()
    from sandboxx.cache.store import FILE_NAME

    return database.files_of(settings.cache / FILE_NAME)


def _client(url: str, wait: str, settings: Settings, context: typer.Context) -> "Client":
    queue.require_extra()
    from sandboxx.queue.broker import Broker
    from sandboxx.queue.client import Client

    if flags := [name for name in _WORKERS_OWN if context.params[name] is not None]:
        flag = "--" + flags[0].replace("_", "-")
        raise ConfigError(f"with a broker, {flag} is each worker's own; give it to the workers")
    try:
        if (patience := units.seconds(wait)) < 2:
            raise ValueError("expected at least 2 s")
    except ValueError as error:
        raise ConfigError(f"--wait cannot be {wait[:60]!r}: {error}") from None
    changed = {name for name, usual in vars(Settings()).items() if getattr(settings, name) != usual}
    asked = [name for name in _SENT if name in changed or context.params[name] is not None]
    client = Client(Broker(url), settings.jobs, patience, {n: getattr(settings, n) for n in asked})
    if unused := [name for name in _WORKERS_OWN if name in changed]:
        terminal.say(f"workers use their own settings, not this host's {', '.join(unused)}")
    return client


def _version_of_readers(reader: "Client | Extractor") -> Callable[[], str | None]:
    if not isinstance(reader, Extractor):
        return lambda: reader.readers

    @functools.cache
    def image_name() -> str | None:
        with suppress(EngineError):  # each document will say so
            return reader.image_name()
        return None

    return image_name


@options.with_settings(*options.READING, *options.BULK)
def command(
    settings: Settings,
    context: typer.Context,
    paths: Annotated[
        list[str] | None, typer.Argument(metavar="PATH...", help="Files and folders.")
    ] = None,
    files_from: Annotated[
        str | None, typer.Option(metavar="FILE", help="More paths, one a line; - for stdin.")
    ] = None,
    null: Annotated[
        bool, typer.Option("--null", "-0", help="That list ends each name with NUL.")
    ] = False,
    out: Annotated[
        str | None, typer.Option(metavar="DIR", help="Also write a text file for each document.")
    ] = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Skip documents whose text file is up to date.")
    ] = False,
    pages: options.Pages = None,
    layout: options.Layout = False,
    password_file: options.PasswordFile = None,
    broker: Annotated[
        str | None,
        typer.Option(
            metavar="URL",
            envvar="SANDBOXX_BROKER",
            help="Have the workers on this Redis or RabbitMQ read the documents.",
            rich_help_panel=_MANY_HOSTS,
        ),
    ] = None,
    wait: Annotated[
        str | None,
        typer.Option(
            metavar="TIME",
            help=f"Give up after this long with no worker, or no broker. Default: {_WAIT}.",
            rich_help_panel=_MANY_HOSTS,
        ),
    ] = None,
) -> int:
    """Read many documents, and print a line of JSON for each as it finishes.

    Exit codes: 0 all were read, 1 some were not, 66 bad list, 69 no sandbox, 74 cannot write.
    """
    paths = paths or []
    if not paths and files_from is None:
        raise ConfigError("there is nothing to read; name files or folders, or use --files-from")
    if null and files_from is None:
        raise ConfigError("-0 describes the list in --files-from; add --files-from - for stdin")
    if resume and out is None:
        raise ConfigError("--resume goes by the manifest in --out; name that folder")
    request = Request(ranges.parse(pages), layout, options.password(password_file))
    if broker and (request.password or password_file):
        raise ConfigError("a password is never sent to a broker; give it to the workers")
    if wait is not None and not broker:
        raise ConfigError("--wait is about workers; add --broker")
    stdout = LineFile(1)
    client = _client(broker, wait or _WAIT, settings, context) if broker else None
    with ExitStack() as stack:
        tree = texts = None
        if out is not None:
            base = common_folder(paths) if files_from is None else Path.cwd()
            tree = OutputTree(out, base, render.ENDINGS[settings.to], paths)
            stack.callback(tree.close)
        reader = client or stack.enter_context(Extractor(with_jobs_that_fit(settings)))
        if tree:
            texts = BatchTexts(tree, settings, request, _version_of_readers(reader))
            if client and resume and not tree.is_new:
                client.ask_for_readers()
        bar = stack.enter_context(progress.over_documents())
        batch = _Batch(OwnFiles(settings.metrics_file, *_cache_files(settings)), texts, bar)
        if bar.shown and (files_from is None or (files_from != "-" and Path(files_from).is_file())):
            batch.count_ahead(_names(paths, files_from, null))
        inputs = batch.inputs(_names(paths, files_from, null), resume=resume)
        request = replace(request, on_progress=bar.report)
        try:
            with closing(reader.read_many(inputs, request)) as results:
                if not all(batch.record(found, result, stdout) for found, result in results):
                    return Exit.OUTPUT
        except signals.Stopped:
            terminal.say(f"stopped after {batch.summary()}")
            raise
    terminal.say(batch.summary())
    lost_metrics = isinstance(reader, Extractor) and reader.lost_metrics
    return Exit.OUTPUT if lost_metrics else batch.exit_code()
