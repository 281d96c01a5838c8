"""Prometheus metrics. Every label is a word from a fixed list, checked at the trust boundary."""

import logging
import threading
from collections.abc import Iterator
from pathlib import Path

from prometheus_client import CollectorRegistry, Counter, Histogram, Metric, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from sandboxx.files.atomic import write_atomically
from sandboxx.model.errors import OutputError
from sandboxx.model.result import Attempt, Result
from sandboxx.protocol.transcript import Transcript
from sandboxx.sandbox.session import Session
from sandboxx_guest.shared import formats

REFRESH_SECONDS = 2
_SECONDS = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300)
_BYTES = [1 << power for power in range(24, 34)]
_UNKNOWN = "none"
_READERS = sorted({_UNKNOWN, *formats.SPECIAL_READERS}.union(*formats.READERS.values()))

log = logging.getLogger("sandboxx")


class _Running(Collector):
    """What the supervisors report of their readers, twice a second."""

    def __init__(self, running: set[tuple[Session, Transcript]]) -> None:
        self._running = running

    def collect(self) -> Iterator[Metric]:
        jobs = self._running.copy()
        gauges = [
            GaugeMetricFamily(f"sandboxx_running_{name}", meaning, labels=["reader"])
            for name, meaning in (
                ("sandboxes", "Sandboxes that are reading a document."),
                ("memory_bytes", "Resident memory of the running readers."),
                ("cpu_seconds", "CPU time that the running readers have used so far."),
            )
        ]
        for reader in _READERS:
            usages = [talk.usage for talk, said in jobs if (said.reader or _UNKNOWN) == reader]
            gauges[0].add_metric([reader], len(usages))
            gauges[1].add_metric([reader], sum(usage.memory for usage in usages))
            gauges[2].add_metric([reader], sum(usage.cpu_seconds or 0 for usage in usages))
        yield from gauges


class Metrics:
    def __init__(self, running: set[tuple[Session, Transcript]], file: Path | None) -> None:
        self.registry = registry = CollectorRegistry()
        registry.register(_Running(running))

        def counter(name: str, meaning: str, *labels: str) -> Counter:
            return Counter(name, meaning, labels, namespace="sandboxx", registry=registry)

        by_run = ("format", "reader", "outcome")
        self._documents = counter("documents", "Documents, by their last reader.", *by_run)
        self._attempts = counter("attempts", "Reader runs.", *by_run)
        self._cpu = counter("attempt_cpu_seconds", "CPU time of reader runs.", "reader")
        self._lookups = counter("cache_lookups", "Documents looked up in the cache.", "result")
        self._cached_pages = counter("cache_pages", "Pages that came from the cache.")
        self._seconds, self._memory = (
            Histogram(name, meaning, ["reader"], "sandboxx", registry=registry, buckets=buckets)
            for name, meaning, buckets in (
                ("attempt_duration_seconds", "Duration of reader runs.", _SECONDS),
                ("attempt_peak_memory_bytes", "Peak memory of reader runs.", _BYTES),
            )
        )

        self.trouble: OutputError | None = None  # why the file's last write failed
        self._file = file
        self._closing = threading.Event()
        self._refresher = threading.Thread(target=self._refresh, daemon=True)
        if file:
            self._refresher.start()

    def count_attempt(self, format_name: str | None, attempt: Attempt) -> None:
        reader = attempt.reader or _UNKNOWN
        self._attempts.labels(format_name or _UNKNOWN, reader, attempt.outcome).inc()
        self._seconds.labels(reader).observe(attempt.seconds)
        self._cpu.labels(reader).inc(attempt.cpu_seconds or 0)
        if attempt.peak_memory is not None:
            self._memory.labels(reader).observe(attempt.peak_memory)

    def count_document(self, result: Result) -> None:
        last = result.attempts[-1].reader if result.attempts else None
        reader = "cache" if result.cached else last or _UNKNOWN
        self._documents.labels(result.format or _UNKNOWN, reader, result.reason or "ok").inc()

    def count_lookup(self, *, hit: bool, pages: int) -> None:
        self._lookups.labels("hit" if hit else "partial" if pages else "miss").inc()
        self._cached_pages.inc(pages)

    def close(self) -> None:
        self._closing.set()
        if self._file:
            self._refresher.join()
            self._write(self._file)

    def _refresh(self) -> None:
        while self._file and not self._closing.wait(REFRESH_SECONDS):
            self._write(self._file)

    def _write(self, file: Path) -> None:
        try:
            write_atomically(file, [generate_latest(self.registry).decode()])
            self.trouble = None
        except OutputError as error:
            if not self.trouble:
                log.warning("%s", error)
            self.trouble = error
