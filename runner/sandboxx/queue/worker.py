"""The worker's side: a Celery worker whose threads share one Extractor."""

import logging
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from celery.worker import state

from sandboxx.model import ranges
from sandboxx.model.deadline import Deadline
from sandboxx.model.errors import Cancelled, EngineError, Violation
from sandboxx.model.request import Request
from sandboxx.model.result import Result
from sandboxx.model.units import show_size
from sandboxx.pipeline.extractor import Extractor
from sandboxx.queue import mailbox, messages
from sandboxx.queue.broker import TASK, Broker
from sandboxx.queue.consumer import JobsOnly
from sandboxx.queue.messages import Job, Note
from sandboxx.queue.root import Root
from sandboxx_guest.shared.text import one_line

_ENGINE_RETRY_SECONDS = 2
_LARGE_TEXT = 1 << 17  # no broker refuses less

log = logging.getLogger("sandboxx")


class _Relay(logging.Handler):
    """Celery's warnings, as one line each: the rest is tracebacks and message bodies."""

    def __init__(self, broker: Broker) -> None:
        super().__init__(logging.WARNING)
        self._broker = broker

    def emit(self, record: logging.LogRecord) -> None:
        words = self._broker.redact(record.getMessage()).strip().partition("\n")[0]
        log.warning("%s: %.300s", record.name.partition(".")[0], words)


class Worker:
    def __init__(
        self, broker: Broker, extractor: Extractor, root: Root, password: str | None, layout: bool
    ) -> None:
        self._broker = broker
        self._extractor = extractor
        self._root = root
        self._password = password
        self._allows_layout = layout
        self._stopping = threading.Event()
        self._posting = threading.Lock()
        self._mail: mailbox.Mail | None = None

    def run(self) -> None:
        """Until `stop`. Raises EngineError if there is no broker or no sandbox to begin with."""
        app = self._broker.app
        for name in ("celery", "kombu", "amqp", "py.warnings"):
            logging.getLogger(name).addHandler(_Relay(self._broker))
        logging.captureWarnings(True)
        with self._broker.errors():
            self._mail = mailbox.connect(self._broker)
        if trouble := self._engine_trouble():
            raise EngineError(trouble)

        def read(task: Any, untrusted: object) -> None:
            self._take(untrusted, bool(task.request.delivery_info.get("redelivered")))

        def ready(_: object) -> None:
            where = self._root.folder, self._broker, self._extractor.jobs
            log.warning("ready to read below %s for %s, %d at a time", *where)

        app.set_default()  # where the pool's threads look for tasks
        app.task(read, name=TASK, bind=True, shared=False)
        app.WorkController(
            pool_cls="threads",
            concurrency=self._extractor.jobs,
            consumer_cls=JobsOnly,
            without_mingle=True,
            ready_callback=ready,
        ).start()
        if not self._stopping.is_set():
            raise EngineError(f"the worker cannot go on with the broker {self._broker}")

    def stop(self, *, at_once: bool) -> None:
        """Running jobs are finished or, `at_once`, returned. For a signal handler."""
        state.should_stop = 0  # an exit code
        self._stopping.set()
        if at_once:
            self._extractor.pool.stop()

    def _take(self, untrusted: object, redelivered: bool) -> None:
        try:
            job = messages.decode(Job, untrusted)
        except Violation as error:
            log.warning("a message from the broker was dropped: %s", error)
            return
        note = Note(kind="running", number=job.number, delivery=job.delivery)
        if redelivered or self._stopping.is_set():
            self._post(job, replace(note, kind="redelivered" if redelivered else "returned"))
            return
        try:
            with self._beating(job, note) as cancel:
                result = self._read(job, cancel)
        except Cancelled:
            self._post(job, replace(note, kind="returned"))
        except EngineError as error:
            trouble = one_line(f"the worker on {socket.gethostname()} has no sandbox: {error}")
            self._post(job, replace(note, kind="returned", trouble=trouble))
            self._await_engine(error)
        else:
            self._deliver(job, replace(note, kind="done"), replace(result, file=None))

    def _deliver(self, job: Job, note: Note, result: Result) -> None:
        if self._post(job, replace(note, result=result)) is None and len(result.text) > _LARGE_TEXT:
            message = (
                f"the broker did not take a text of {show_size(len(result.text.encode()))};"
                " raise its limit on a message's size, or lower the workers' --max-text"
            )
            refusal = Result(status="error", reason="engine", message=message)
            self._post(job, replace(note, result=refusal))

    @contextmanager
    def _beating(self, job: Job, note: Note) -> Iterator[Deadline]:
        """Tell the batch that its job is running. The event is set if the batch has left."""
        cancel, over = Deadline(), threading.Event()

        def beat() -> None:
            while not over.wait(messages.BEAT_SECONDS):
                if self._post(job, note) is False:
                    cancel.cancel()

        if not self._post(job, note):  # first, so that a job that kills its worker is counted
            raise Cancelled("nobody waits for this document")
        beats = threading.Thread(target=beat, name="sandboxx-beat")
        beats.start()
        try:
            yield cancel
        finally:
            over.set()
            beats.join()

    def _read(self, job: Job, cancel: Deadline) -> Result:
        """Raises EngineError if the engine is down for any document, and not just for this one."""
        if job.layout and not self._allows_layout:
            message = "--layout needs workers that were started with --allow-layout"
            return Result(status="error", reason="engine", message=message)
        request = Request(ranges.parse(job.pages), job.layout, self._password, deadline=cancel)
        source = self._root.locate(*map(messages.unquote_path, (job.path, job.below)))
        for _ in range(2):  # the engine may have been away for just a moment
            result = self._extractor.read(source, request)
            if result.reason != "engine":
                break
            if trouble := self._engine_trouble():
                raise EngineError(trouble)
        return result

    def _engine_trouble(self) -> str | None:
        pool = self._extractor.pool
        try:
            pool.discard(pool.take(pool.limits, pool.lifetime, unused=True))
        except EngineError as error:
            return str(error)
        return None

    def _await_engine(self, error: EngineError) -> None:
        """Until its task ends, the broker sends this thread no other job."""
        log.warning("%s; taking no jobs until there is a sandbox again", error)
        while not self._stopping.wait(_ENGINE_RETRY_SECONDS):
            try:
                if not self._engine_trouble():
                    log.warning("the engine is back")
                    return
            except Cancelled:
                return

    def _post(self, job: Job, note: Note) -> bool | None:
        """Whether the batch is there; None with no broker. A batch makes up for any lost note."""
        encoded = messages.encode(note)
        with self._posting:
            for last in (False, True):  # an idle connection may have been dropped
                try:
                    with self._broker.errors():
                        self._mail = self._mail or mailbox.connect(self._broker)
                        return self._mail.post(job.batch, encoded)
                except EngineError as error:
                    if self._mail:
                        self._mail.close()
                    self._mail = None
                    if last and note.result:
                        log.warning("a result was not delivered: %s", error)
        return None
