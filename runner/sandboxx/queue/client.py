"""The batch's side: what `Extractor.read_many` does, on other hosts."""

import logging
import os
import threading
import time
import uuid
from collections.abc import Generator, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace

from sandboxx.files.source import Listed
from sandboxx.model import ranges
from sandboxx.model.errors import EngineError, Violation
from sandboxx.model.request import Request
from sandboxx.model.result import Result
from sandboxx.queue import asking, mailbox, messages
from sandboxx.queue.broker import ERRORS, JOBS, TASK, Broker
from sandboxx.queue.ledger import Ledger
from sandboxx.queue.messages import Job, Note
from sandboxx_guest.shared.text import one_line

_MOST_IN_FLIGHT = 1024
_LISTEN_SECONDS = 0.1
_REVIEW_SECONDS = 1
_HINT_SECONDS = 3
_LEAVING_SECONDS = 1.5
_MOST_REMARKS = 100

Finished = Iterator[tuple[Listed, Result]]

log = logging.getLogger("sandboxx")


def _error(reason: str, message: str) -> Result:
    return Result(status="error", reason=reason, message=one_line(message))


class Client:
    """Serves one batch. It gives up after `patience` seconds in which no job was running."""

    def __init__(
        self, broker: Broker, jobs: int | None, patience: float, options: Mapping[str, object]
    ) -> None:
        self.readers: str | None = None  # their version, on the worker that gave the last result
        self._options = asking.as_typed(options)
        self._broker = broker
        self._patience = patience
        self._batch = uuid.uuid4().hex
        self._ledger = Ledger(jobs or _MOST_IN_FLIGHT)
        self._mail: mailbox.Mail | None = None
        self._has_connected = False
        self._outage: str | None = None
        self._given_up: str | None = None
        self._heard_at = self._reviewed_at = 0.0
        self._said: set[str] = set()

    def ask_for_readers(self) -> None:
        """Every answer tells them, so a job that names no file will do."""
        for _ in self.read_many([Listed("/")], Request()):
            pass

    def read_many(
        self, sources: Iterable[Listed | None], request: Request
    ) -> Generator[tuple[Listed, Result], None, None]:
        """A source of None means "none yet". The request's password is not sent."""
        try:
            for source, result in self._results(sources, request):
                yield source, replace(result, file=source.path)
        finally:
            leaving = threading.Thread(target=self._leave, daemon=True)  # the broker may hang
            leaving.start()
            leaving.join(_LEAVING_SECONDS)

    def _results(self, sources: Iterable[Listed | None], request: Request) -> Finished:
        checked_at = time.monotonic()
        for source in sources:
            if source and source.problem:
                yield source, _error("input", source.problem)
            elif source:
                self._ledger.add(source)
            idle = 0.0 if source else time.monotonic() - checked_at  # a slow list is waited for
            yield from self._step(request, 0, idle)
            while not self._ledger.has_room():
                yield from self._step(request, _LISTEN_SECONDS)
            checked_at = time.monotonic()
        while self._ledger:
            yield from self._step(request, _LISTEN_SECONDS)

    def _step(self, request: Request, seconds: float, idle: float = 0) -> Finished:
        ledger = self._ledger
        if not ledger:
            self._heard_at = ledger.now
            return
        finished: list[tuple[Listed, Result]] = []
        if not self._given_up:
            began = time.monotonic() - idle
            try:
                with self._broker.errors():
                    finished += self._exchange(request, seconds)
            except EngineError as error:
                self._lose_broker(str(error))
            # Time in which this process was suspended, or waited for its stdout, is no silence.
            spent = time.monotonic() - began
            ledger.now += spent if self._outage else min(spent, _REVIEW_SECONDS)
            self._check_patience()
        yield from finished
        if self._given_up:
            yield from ((source, _error("engine", self._given_up)) for source in ledger.empty())

    def _exchange(self, request: Request, seconds: float) -> Finished:
        """Send what is due, and hear notes up to the first result."""
        ledger, mail = self._ledger, self._mail or self._connect()
        if time.monotonic() - self._reviewed_at >= _REVIEW_SECONDS:
            self._reviewed_at = time.monotonic()
            if not mail.keep(self._batch):
                self._disconnect()
                return
            waiting = JOBS(mail.connection.default_channel).queue_declare().message_count
            yield from ledger.review(queue_is_empty=not waiting)
        for entry in ledger.to_send():
            named = entry.source.top or entry.source.path
            job = Job(
                batch=self._batch,
                number=entry.number,
                delivery=entry.delivery,
                path=messages.quote_path(os.path.realpath(named)),
                below=messages.quote_path(entry.source.path.removeprefix(named).lstrip("/")),
                pages=ranges.show(request.pages),
                layout=request.layout,
                options=self._options,
                takes_pieces=True,
            )
            encoded = messages.encode(job).decode()
            self._broker.app.send_task(TASK, [encoded], connection=mail.connection)
        before = len(ledger)
        for _ in range(before):  # as many as can be beating
            if (untrusted := mail.receive(self._batch, seconds)) is None:
                return
            yield from self._hear(untrusted)
            if len(ledger) < before:
                return
            seconds = 0

    def _hear(self, untrusted: bytes | str) -> Finished:
        try:
            note = messages.decode(Note, untrusted)
            if note.piece and (whole := self._ledger.collect(note, note.piece)):
                note = messages.decode(Note, whole)
        except Violation as error:
            self._say_once(f"a message from the broker was dropped: {error}")
            return
        if note.trouble:
            self._say_once(note.trouble)
        if note.kind in ("running", "done"):
            self._heard_at = self._ledger.now
        if note.result:
            self.readers = note.readers
            if self._options and not note.readers:
                ignored = "a worker of an earlier release ignored this batch's options; upgrade it"
                note = replace(note, result=_error("engine", ignored))
        yield from self._ledger.hear(note)

    def _connect(self) -> mailbox.Mail:
        self._mail = mail = mailbox.connect(self._broker)
        JOBS(mail.connection.default_channel).declare()
        mail.open(self._batch)
        if self._outage:
            log.warning("the broker is back")
        self._has_connected, self._outage = True, None
        return mail

    def _disconnect(self) -> None:
        mail, self._mail = self._mail, None
        if mail:
            mail.close()
        self._ledger.forget_deliveries()

    def _lose_broker(self, trouble: str) -> None:
        self._disconnect()
        if not self._has_connected:
            self._given_up = f"{trouble}; check --broker"
            return
        if not self._outage:
            log.warning("%s; trying again for up to %g s", trouble, self._patience)
        self._outage = trouble
        time.sleep(_REVIEW_SECONDS)

    def _check_patience(self) -> None:
        silence = self._ledger.now - self._heard_at
        nobody = f"no worker on {self._broker} is reading this batch"
        if silence >= self._patience and not self._given_up:
            self._given_up = (
                f"{self._outage or nobody}; gave up after {self._patience:g} s (--wait)"
            )
        elif silence >= _HINT_SECONDS and not (self._outage or self._given_up):
            self._say_once(
                f"{nobody}; waiting for up to {self._patience:g} s; start one with"
                " `sandboxx worker`"
            )

    def _say_once(self, words: str) -> None:
        if words not in self._said and len(self._said) < _MOST_REMARKS:
            self._said.add(words)
            log.warning("%s", words)

    def _leave(self) -> None:
        """With the mailbox gone, workers drop this batch's jobs, even those that are running."""
        if self._mail:
            with suppress(*ERRORS):
                mail = mailbox.connect(self._broker)  # Ctrl-C may have cut the first in mid-reply
                mail.remove(self._batch)
                mail.close()
            self._disconnect()
