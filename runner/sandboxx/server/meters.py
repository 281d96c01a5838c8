"""The server's own metrics, beside those of the readers."""

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    generate_latest,
)

from sandboxx.server.service import Service

_SECONDS = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120)


class Meters:
    def __init__(self, service: Service) -> None:
        readers = service.extractor.metrics
        self._registry = registry = readers.registry if readers else CollectorRegistry()
        ProcessCollector(registry=registry)
        for name, meaning, value in (
            ("healthy", "1 while /healthz answers 200.", lambda: service.health == "ok"),
            ("places", "Uploads that may be held at once.", lambda: service.places),
            ("places_taken", "Uploads that are held.", lambda: service.admitted),
            ("queued", "Complete uploads that wait for their turn.", lambda: service.turns.waiting),
            ("stopped", "Times that a long document has made room.", lambda: service.turns.stopped),
            ("spooled_bytes", "Uploads on disk.", lambda: service.uploads.used),
        ):
            Gauge(f"sandboxx_server_{name}", meaning, registry=registry).set_function(value)
        self._requests = Counter(
            "sandboxx_server_requests", "Requests.", ["route", "status"], registry=registry
        )
        self._seconds = Histogram(
            "sandboxx_server_request_duration_seconds",
            "From a request's head to the end of its answer, where that is 200.",
            ["route"],
            registry=registry,
            buckets=_SECONDS,
        )

    def count(self, route: str, status: int, seconds: float) -> None:
        self._requests.labels(route, status).inc()
        if status == 200:
            self._seconds.labels(route).observe(seconds)

    def text(self) -> bytes:
        return generate_latest(self._registry)
