"""The worker's side: a Celery worker whose threads share one Extractor."""

import logging
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from celery.worker import state

from sandboxx.config.settings import ReadOptions, Settings
from sandboxx.files.access import took_password
from sandboxx.image.recipe import short_hash
from sandboxx.model import ranges
from sandboxx.model.deadline import Deadline
from sandboxx.model.errors import Cancelled, ConfigError, EngineError, Violation
from sandboxx.model.request import Request
from sandboxx.model.result import Result
from sandboxx.model.units import show_size
from sandboxx.pipeline.extractor import Extractor
from sandboxx.queue import asking, mailbox, messages
from sandboxx.queue.broker import TASK, Broker
from sandboxx.queue.consumer import JobsOnly
from sandboxx.queue.messages import Job, Note
from sandboxx.queue.root import Root
from sandboxx_guest.shared.text import one_line

_ENGINE_RETRY_SECONDS = 2
_LARGE_NOTE = 1 << 17  # no broker refuses less

log = logging.getLogger("sandboxx")


class _Relay(logging.Handler):
    """Celery's warnings, as one line each: the rest is tracebacks and message bodies."""

    def __init__(self, broker: Broker) -> None:
        super().__init__(logging.WARNING)
        self._broker = broker

    def emit(self, record: logging.LogRecord) -> None:
        words = self._broker.redact(record.getMessage()).strip().partition("\n")[0]
        log.warning("%s: %.300s", record.name.partition(".")[0], words)


def _refusal(message: str) -> Result:
    return Result(status="error", reason="engine", message=message)


class Worker:
    def __init__(
        self, broker: Broker, extractor: Extractor, root: Root, password: str | None, layout: bool
    ) -> None:
        self._broker = broker
        self._extractor = extractor
        self._root = root
        self._password = password
        self._allows_layout = layout
        self._readers = ""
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
        self._readers = self._version_of_readers()

        def read(task: Any, untrusted: str) -> None:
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

    def _version_of_readers(self) -> str:
        """With all of this worker's own that shapes a text."""
        names = (*ReadOptions.__annotations__, "max_input", "layout_max_pages")
        own = [getattr(self._extractor.settings, name) for name in names]
        return short_hash(self._extractor.image_name(), repr(own), repr(bool(self._password)))

    def _take(self, untrusted: str, redelivered: bool) -> None:
        try:
            job = messages.decode(Job, untrusted)
        except Violation as error:
            log.warning("a message from the broker was dropped: %s", error)
            return
        note = Note(kind="running", number=job.number, delivery=job.delivery)
        if redelivered or self._stopping.is_set():
            self._post(job, replace(note, kind="redelivered" if redelivered else "returned"))
            return
        done = replace(note, kind="done", readers=self._readers)
        try:
            settings, lessened = asking.grant(self._extractor.settings, job.options)
            with self._beating(job, note) as cancel:
                result = self._read(job, settings, cancel)
        except ConfigError as error:
            message = one_line(f"the worker on {socket.gethostname()} refuses the job: {error}")
            self._post(job, replace(done, result=_refusal(message)))
        except Cancelled:
            self._post(job, replace(note, kind="returned"))
        except EngineError as error:
            trouble = one_line(f"the worker on {socket.gethostname()} has no sandbox: {error}")
            self._post(job, replace(note, kind="returned", trouble=trouble))
            self._await_engine(error)
        else:
            if lessened:
                less = f"allows less than this batch's {', '.join(lessened)}, and keeps to that"
                done = replace(
                    done, trouble=one_line(f"the worker on {socket.gethostname()} {less}")
                )
            private = took_password(result, offered=bool(self._password))
            self._deliver(job, replace(done, result=replace(result, file=None, _locked=private)))

    def _deliver(self, job: Job, note: Note) -> None:
        size = 0
        for encoded in messages.in_pieces(note) if job.takes_pieces else [messages.encode(note)]:
            size += len(encoded)
            if not (taken := self._send(job, encoded, tell=True)):
                break
        if taken is None and size > _LARGE_NOTE:
            message = (
                f"the broker did not take a long result, at {show_size(size)};"
                " raise its limits on memory and on a message's size, or lower --max-text"
            )
            self._post(job, replace(note, result=_refusal(message)))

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

    def _read(self, job: Job, settings: Settings, cancel: Deadline) -> Result:
        """Raises EngineError if the engine is down for any document, and not just for this one."""
        if job.layout and not self._allows_layout:
            return _refusal("--layout needs workers that were started with --allow-layout")
        request = Request(ranges.parse(job.pages), job.layout, self._password, deadline=cancel)
        source = self._root.locate(*map(messages.unquote_path, (job.path, job.below)))
        for _ in range(2):  # the engine may have been away for just a moment
            result = self._extractor.read(source, request, settings)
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
        return self._send(job, messages.encode(note), tell=note.result is not None)

    def _send(self, job: Job, encoded: bytes, *, tell: bool) -> bool | None:
        """Whether the batch is there; None with no broker. A batch makes up for any lost note."""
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
                    if last and tell:
                        log.warning("a result was not delivered: %s", error)
        return None
