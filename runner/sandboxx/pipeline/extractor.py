"""The one path from a source to a result, which the library and every command take."""

import logging
import threading
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Self, TypeVar

from sandboxx.config.settings import Settings
from sandboxx.files.source import InputFile, Source, name_of, open_input
from sandboxx.model.errors import EngineError, InputError, NotInCache, TooLarge, TooMuchUnpacked
from sandboxx.model.request import Request
from sandboxx.model.result import Attempt, Result, Status
from sandboxx.model.units import show_size
from sandboxx.pipeline.budgets import Unpacked, Waiting
from sandboxx.pipeline.cores import Cores
from sandboxx.pipeline.jobs import JobRunner
from sandboxx.pipeline.progress import Progress
from sandboxx.pipeline.reading import Context, File
from sandboxx.pipeline.tree import Tree
from sandboxx.protocol.transcript import Transcript
from sandboxx.sandbox import engines
from sandboxx.sandbox.lease import Lease
from sandboxx.sandbox.pool import Pool
from sandboxx.sandbox.session import Session
from sandboxx_guest.shared.text import one_line

if TYPE_CHECKING:
    from sandboxx.cache.store import Cache
    from sandboxx.metrics import Metrics
    from sandboxx.pipeline.caching import Caching

SourceT = TypeVar("SourceT", bound=Source)

_CLOSE_SECONDS = 15

log = logging.getLogger("sandboxx")


class Extractor:
    """Safe across threads. It reaches for an engine only when a document needs one.

    Without `lend_cores`, a document never has more than one sandbox at a time.
    """

    def __init__(
        self, settings: Settings, *, warm: int = 0, metered: bool = False, lend_cores: bool = True
    ) -> None:
        self.settings = settings
        self.engine = engines.name_of(settings)
        self._cores = Cores(lambda: self.jobs if lend_cores else 1)
        self._running: set[tuple[Session, Transcript]] = set()
        self._calls = 0
        self._idle = threading.Condition()
        self._cache: Cache | None = None
        self.metrics: Metrics | None = None
        if settings.cache:
            from sandboxx.cache import store as cache

            self._cache = cache.Cache(settings.cache, settings.cache_size)
        if metered or settings.metrics_file:
            from sandboxx import metrics

            self.metrics = metrics.Metrics(self._running, settings.metrics_file)
        self.pool = Pool(settings, warm)

    @cached_property
    def jobs(self) -> int:
        return engines.jobs_of(self.settings)

    def read(self, source: Source, request: Request, settings: Settings | None = None) -> Result:
        """Raises only Cancelled: when the request is cancelled, or the extractor closed.

        `settings` may change, for this document, what is read and how it is rendered.
        """
        settings = settings or self.settings
        deadline = request.deadline.within(settings.deadline, also=self.pool.lifetime)
        request = replace(request, deadline=deadline)
        result = Result(file=name_of(source), status="ok")
        with self._call(request), self._cores.document(deadline):
            try:
                with open_input(source, settings.max_input) as document:
                    result = replace(result, sha256=document.sha256, engine=self.engine)
                    try:
                        result = self._read(document, request, settings, result, True)
                    except NotInCache:
                        result = self._read(document, request, settings, result, False)
            except TooLarge as error:
                result = _ended(result, "unreadable", "too_large", error)
            except InputError as error:
                result = _ended(result, "error", "input", error)
            if self.metrics:
                self.metrics.count_document(result)
        return result

    def probe(self, source: Source, password: str | None) -> tuple[Result, bool]:
        """A result with no pages, and whether the document takes a password."""
        result = self.read(source, Request((), password=password))
        return result, result._locked or result.reason == "encrypted"

    def read_many(
        self,
        sources: Iterable[SourceT | None],
        request: Request,
        settings: Settings | None = None,
        *,
        ordered: bool = False,
    ) -> Generator[tuple[SourceT, Result], None, None]:
        """A source of None means "none yet": it lets finished results out while input is slow."""
        request = replace(request, deadline=request.deadline.within())
        running: dict[Future[Result], SourceT] = {}

        def finished(seconds: float | None) -> Iterator[tuple[SourceT, Result]]:
            wait(list(running)[:1] if ordered else running, seconds, FIRST_COMPLETED)
            for future in list(running):
                if future.done():
                    yield running.pop(future), future.result()
                elif ordered:
                    return

        with ThreadPoolExecutor(self.jobs, "sandboxx-job") as threads:
            try:
                for source in sources:
                    if source is not None:
                        running[threads.submit(self.read, source, request, settings)] = source
                    yield from finished(None if len(running) > self.jobs else 0)
                while running:
                    yield from finished(None)
            finally:
                request.deadline.cancel()

    def image_name(self) -> str:
        """A name that changes with the readers and the OCR data. It may have to build the image."""
        return engines.known_image(self.settings) or self.pool.prepare()[1]

    def close(self) -> None:
        try:
            self.pool.stop()
            with self._idle:
                self._idle.wait_for(lambda: not self._calls, _CLOSE_SECONDS)
        finally:
            self.pool.close()
            self._cores.threads.shutdown(wait=False)
            if self._cache:
                self._cache.close()
            if self.metrics:
                self.metrics.close()

    @property
    def lost_metrics(self) -> bool:
        """Whether the last write of the metrics file failed. It has been logged."""
        return bool(self.metrics and self.metrics.trouble)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @contextmanager
    def _call(self, request: Request) -> Iterator[None]:
        with self._idle:
            request.deadline.check_wanted()
            self._calls += 1
        try:
            yield
        finally:
            with self._idle:
                self._calls -= 1
                self._idle.notify_all()

    def _read(
        self,
        document: InputFile,
        request: Request,
        settings: Settings,
        result: Result,
        cached_children: bool,
    ) -> Result:
        def on_attempt(format_name: str | None, attempt: Attempt) -> None:
            if log.isEnabledFor(logging.INFO):
                log.info("%s: %s", one_line(result.file or "document"), _describe(attempt))
            if self.metrics:
                self.metrics.count_attempt(format_name, attempt)

        root = Progress(request.pages, settings.max_text)
        file = File(
            document=document,
            sha256=document.sha256,
            name=request.name or result.file,
            depth=0,
            max_children=settings.max_children,
        )
        lease = Lease(self.pool, shared=self.engine == "docker")
        budgets = Unpacked(settings.max_unpacked), Waiting(settings.max_text)
        runner = JobRunner(
            settings, lease, request.deadline.within(), *budgets, self._running, request.on_job
        )
        try:
            caching = self._caching(request, runner, cached_children)
            context = Context(settings, request, runner, self._cores, caching, on_attempt)
            return Tree(context, root).read(file, result)
        except TooMuchUnpacked as error:
            result = _ended(replace(result, format=root.format), "unreadable", "unsafe", error)
        except EngineError as error:
            result = _ended(result, "error", "engine", error)
        except InputError as error:
            result = _ended(result, "error", "input", error)
        finally:
            lease.close()
        return replace(result, attempts=tuple(root.attempts))

    def _caching(
        self, request: Request, runner: JobRunner, with_children: bool
    ) -> "Caching | None":
        if not self._cache or not request.pages or request.password:
            return None
        from sandboxx.pipeline.caching import Caching

        def on_lookup(hit: bool, pages: int) -> None:
            if self.metrics and with_children:
                self.metrics.count_lookup(hit=hit, pages=pages)

        limits = runner.settings, runner.unpacked, runner.waiting
        return Caching(self._cache, self.image_name(), *limits, with_children, on_lookup)


def _ended(result: Result, status: Status, reason: str, message: object) -> Result:
    return replace(result, status=status, reason=reason, message=one_line(str(message)))


def _describe(attempt: Attempt) -> str:
    words = f"{attempt.reader or 'no reader yet'}: {attempt.outcome} after {attempt.seconds:g} s"
    if attempt.peak_memory is None:
        return words
    return f"{words}, CPU {attempt.cpu_seconds:g} s, peak memory {show_size(attempt.peak_memory)}"
