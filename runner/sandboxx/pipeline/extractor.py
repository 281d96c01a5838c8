"""The one path from a source to a result, which the library and every command take."""

import logging
import threading
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Self, TypeVar

from sandboxx.config.host_size import default_jobs
from sandboxx.config.settings import Settings
from sandboxx.files.source import Payload, Source, name_of, open_payload
from sandboxx.model.errors import Cancelled, EngineError, InputError, TooLarge
from sandboxx.model.result import FAILURES, Attempt, Notice, Result, Status
from sandboxx.model.units import show_size
from sandboxx.pipeline.assemble import Draft
from sandboxx.pipeline.reading import Reading, Request, takes_layout
from sandboxx.sandbox import engines
from sandboxx.sandbox.pool import Pool
from sandboxx_guest.shared.text import one_line

if TYPE_CHECKING:
    from sandboxx.cache.store import Cache
    from sandboxx.metrics import Metrics

SourceT = TypeVar("SourceT", bound=Source)

_CLOSE_SECONDS = 15

log = logging.getLogger("sandboxx")


class Extractor:
    """Safe across threads. It reaches for an engine only when a document needs one."""

    def __init__(self, settings: Settings, *, warm: int = 0, metered: bool = False) -> None:
        self.settings = settings
        self.engine = engines.name_of(settings)
        self.jobs = settings.jobs or default_jobs(settings.memory)
        self._readings: set[Reading] = set()
        self._calls = 0
        self._idle = threading.Condition()
        self._cache: Cache | None = None
        self.metrics: Metrics | None = None
        if settings.cache:
            from sandboxx.cache import store as cache

            self._cache = cache.Cache(settings.cache, settings.cache_size)
        if metered or settings.metrics_file:
            from sandboxx import metrics

            self.metrics = metrics.Metrics(self._readings, settings.metrics_file)
        self.pool = Pool(settings, warm)

    def read(self, source: Source, request: Request) -> Result:
        """Raises only Cancelled: when the request is cancelled, or the extractor closed."""
        return self._read(source, request)[0]

    def probe(self, source: Source, password: str | None) -> tuple[Result, bool]:
        """A result with no pages, and whether the document takes a password."""
        result, draft = self._read(source, Request((), password=password))
        return result, draft.encrypted or result.reason == "encrypted"

    def read_many(
        self, sources: Iterable[SourceT | None], request: Request, *, ordered: bool = False
    ) -> Generator[tuple[SourceT, Result], None, None]:
        """A source of None means "none yet": it lets finished results out while input is slow."""
        request = replace(request, cancel=threading.Event())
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
                        running[threads.submit(self.read, source, request)] = source
                    yield from finished(None if len(running) > self.jobs else 0)
                while running:
                    yield from finished(None)
            finally:
                request.cancel.set()

    def close(self) -> None:
        try:
            self.pool.stop()
            with self._idle:
                self._idle.wait_for(lambda: not self._calls, _CLOSE_SECONDS)
        finally:
            self.pool.close()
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
            self.pool.check_open()
            if request.cancel.is_set():
                raise Cancelled("nobody waits for this document")
            self._calls += 1
        try:
            yield
        finally:
            with self._idle:
                self._calls -= 1
                self._idle.notify_all()

    def _read(self, source: Source, request: Request) -> tuple[Result, Draft]:
        result = Result(file=name_of(source), status="ok")
        draft = Draft(request.pages, self.settings.max_text)
        with self._call(request):
            try:
                with open_payload(source, self.settings.max_input) as payload:
                    result = replace(result, sha256=payload.sha256)
                    result = self._read_payload(payload, request, draft, result)
            except TooLarge as error:
                result = _ended(result, "unreadable", "too_large", error)
            except InputError as error:
                result = _ended(result, "error", "input", error)
            except EngineError as error:
                result = _ended(replace(result, engine=self.engine), "error", "engine", error)
            if self.metrics:
                self.metrics.count_document(result)
        return result, draft

    def _read_payload(
        self, payload: Payload, request: Request, draft: Draft, result: Result
    ) -> Result:
        cache = self._cache if request.pages and not request.password else None
        if cache:
            key = payload.sha256, engines.known_image(self.settings) or self.pool.prepare()[1]
            cache.load(key, draft, lambda: request.layout and takes_layout(draft, self.settings))
            hit = draft.page_count is not None and not draft.missing()
            if self.metrics:
                self.metrics.count_lookup(hit=hit, pages=len(draft.pages))
            if hit:
                return self._finish(replace(result, cached=True), request, draft)

        def on_attempt(attempt: Attempt) -> None:
            log.info("%s: %s", one_line(result.file or "document"), _describe(attempt))
            if self.metrics:
                self.metrics.count_attempt(draft.format, attempt)

        reading = Reading(self.pool, self.settings, payload, request, draft, on_attempt)
        self._readings.add(reading)
        try:
            verdict = reading.run()
        except (EngineError, InputError) as error:
            reason = "engine" if isinstance(error, EngineError) else "input"
            result = replace(result, engine=self.engine, attempts=tuple(reading.attempts))
            return _ended(result, "error", reason, error)
        finally:
            self._readings.discard(reading)
        result = replace(result, engine=self.engine, attempts=tuple(reading.attempts))
        if verdict.outcome != "ok":
            status: Status = "failed" if verdict.outcome in FAILURES else "unreadable"
            return draft.fill(_ended(result, status, verdict.outcome, verdict.message))
        if cache:
            cache.store(key, draft)
        return self._finish(result, request, draft)

    def _finish(self, result: Result, request: Request, draft: Draft) -> Result:
        if request.layout and draft.format == "pdf" and not draft.layout:
            message = (
                f"layout mode takes at most {self.settings.layout_max_pages} pages, so the light"
                " reader was used; ask for fewer with --pages, or raise --layout-max-pages"
            )
            result = replace(result, warnings=(Notice(code="layout_skipped", message=message),))
        return draft.fill(result)


def _ended(result: Result, status: Status, reason: str, message: object) -> Result:
    return replace(result, status=status, reason=reason, message=one_line(str(message)))


def _describe(attempt: Attempt) -> str:
    words = f"{attempt.reader or 'no reader yet'}: {attempt.outcome} after {attempt.seconds:g} s"
    if attempt.peak_memory is None:
        return words
    return f"{words}, CPU {attempt.cpu_seconds:g} s, peak memory {show_size(attempt.peak_memory)}"
