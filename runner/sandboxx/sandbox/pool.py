"""Sandboxes from start to removal, with those that wait in between."""

import logging
import threading
import time
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress

from sandboxx.config.settings import Settings
from sandboxx.model.deadline import Deadline
from sandboxx.model.errors import EngineError, SandboxxError
from sandboxx.sandbox import engines
from sandboxx.sandbox.engines.base import Engine, Limits
from sandboxx.sandbox.session import Session

_TICK_SECONDS = 0.1
_KEEPER_SECONDS = 2
_RETRY_SECONDS = 5  # a failed build is not repeated for every document
_REMOVALS_BEHIND = 4

log = logging.getLogger("sandboxx")


class Pool:
    """Safe across threads. `warm` sandboxes are kept started, with the parsers loaded.

    From the second request on, one more is started ahead of need for each that is taken, so that a
    batch waits neither for a start nor for a removal.

    Sandboxes start in the pool's own threads. No interrupt lands there, so none is lost between
    its creation and its registration; and bubblewrap's die with the thread that made them.
    """

    def __init__(self, settings: Settings, warm: int = 0) -> None:
        self.limits = Limits.of(settings)
        self.trouble: str | None = None  # why the last start failed
        self.has_started = False  # whether any sandbox has
        self._settings = settings
        self._warm = warm
        self._threads = ThreadPoolExecutor(4096, "sandboxx-pool")  # started only when all are busy
        self._closing = threading.Event()
        self.lifetime = Deadline()  # cancelled when it closes
        self._removals = threading.Semaphore(_REMOVALS_BEHIND)
        self._lock = threading.Lock()
        self._live: set[Session] = set()
        self._in_use: set[Session] = set()
        self._standby: deque[Future[Session]] = deque()
        self._has_served = False
        self._preparing = threading.Lock()
        self._prepared: tuple[Engine, str] | None = None
        self._failed_at = -float("inf")
        if warm:
            threading.Thread(target=self._keep_warm, name="sandboxx-keeper", daemon=True).start()

    def prepare(self) -> tuple[Engine, str]:
        """The engine, with its image ready, and a name that tells the image's content."""
        with self._preparing:
            self.lifetime.check()
            if self._prepared is None:
                if time.monotonic() - self._failed_at < _RETRY_SECONDS:
                    raise EngineError(self.trouble)
                try:
                    engine = engines.create(self._settings)
                    self._prepared = engine, engine.prepare(self.lifetime)
                except EngineError as error:
                    self._failed_at, self.trouble = time.monotonic(), str(error)
                    raise
                self._threads.submit(engine.remove_orphans)  # `prune` reports what goes wrong here
            return self._prepared

    def take(
        self, limits: Limits, deadline: Deadline, *, unused: bool, is_trend: bool = False
    ) -> Session:
        """A sandbox that is ready for a job. With `unused`, one that has seen no document."""
        session = self._take(limits, deadline, unused)
        if is_trend and limits == self.limits and self._settings.reuse == 1 and not self._warm:
            with self._lock:
                in_use = len(self._in_use) + 1
                if self._has_served and len(self._standby) < in_use and not self._closing.is_set():
                    self._standby.append(self._threads.submit(self._start, limits, False))
                self._has_served = True
        self._in_use.add(session)
        return session

    def give_back(self, session: Session) -> None:
        """Keep a sandbox that may serve again, and remove any other."""
        self._in_use.discard(session)
        if self._prepared and (format_name := session.last_format):
            self._prepared[0].expect(format_name)
        session.documents += 1
        spent = session.documents >= self._settings.reuse or session.limits != self.limits
        if session.takes_a_job and not spent:
            ready: Future[Session] = Future()
            ready.set_result(session)
            with self._lock:
                self._standby.appendleft(ready)
        elif session.sound and not session.box.is_gone and self._removals.acquire(blocking=False):
            removal = self._threads.submit(self.discard, session)
            removal.add_done_callback(lambda _: self._removals.release())
        else:  # it takes no time, or it may still be running, so that its successor must wait
            self.discard(session)

    def discard(self, session: Session) -> None:
        try:
            session.box.destroy()
        except EngineError as error:
            log.info("%s", error)  # it stops by itself, and the next run removes it
        with self._lock:
            self._live.discard(session)
            self._in_use.discard(session)

    def stop(self) -> None:
        """Make all who wait for a sandbox, or talk to one, give up."""
        with self._lock:
            self._closing.set()
            self.lifetime.cancel()

    def close(self) -> None:
        """Remove every sandbox. Nobody may be using one."""
        self.stop()
        try:
            self._threads.shutdown()
        finally:
            removals = [threading.Thread(target=self.discard, args=[c]) for c in list(self._live)]
            for removal in removals:
                try:
                    removal.start()
                except RuntimeError:  # the interpreter is shutting down
                    removal.run()
            for removal in filter(threading.Thread.is_alive, removals):
                removal.join()
            if self._prepared:
                self._prepared[0].close()

    def _take(self, limits: Limits, deadline: Deadline, unused: bool) -> Session:
        while limits == self.limits and (waiting := self._next_standby(unused)):
            with suppress(EngineError):  # the trouble may be over by now
                session = self._await(waiting, deadline)
                if session.is_waiting():
                    return session
                self.discard(session)
            if self._warm:
                deadline.check()
                break
        self.prepare()
        preload = limits == self.limits and self._settings.reuse > 1
        return self._await(self._threads.submit(self._start, limits, preload), deadline)

    def _start(self, limits: Limits, preload: bool) -> Session:
        try:
            box = self.prepare()[0].launch(limits, preload=preload)
            session = Session(box, limits, for_documents=True)
            with self._lock:
                self._live.add(session)
            try:
                box.verify(session.greet(self.lifetime))
            except SandboxxError:
                self.discard(session)
                raise
        except EngineError as error:
            self.trouble = str(error)
            raise
        self.trouble, self.has_started = None, True
        return session

    def _await(self, starting: Future[Session], deadline: Deadline) -> Session:
        try:
            while not (starting.done() or wait([starting], _TICK_SECONDS).done):
                deadline.check()
        except BaseException:
            starting.add_done_callback(self._abandon)
            raise
        return starting.result()

    def _abandon(self, started: Future[Session]) -> None:
        if not started.exception():
            self.discard(started.result())

    def _next_standby(self, unused: bool) -> Future[Session] | None:
        with self._lock:
            for waiting in self._standby:
                if not (unused and _is_ready(waiting) and waiting.result().documents):
                    self._standby.remove(waiting)
                    self._top_up()
                    return waiting
        return None

    def _top_up(self) -> None:
        while len(self._standby) < self._warm and not self._closing.is_set():
            self._standby.append(self._threads.submit(self._start, self.limits, True))

    def _keep_warm(self) -> None:
        """Replace the waiting sandboxes that have died, are about to expire or never started.

        After a failed start one is replaced in any case, to find out whether the trouble is over.
        """
        while not self._closing.is_set():
            with self._lock:
                all_ready = self._standby and all(map(_is_ready, self._standby))
                if self.trouble and all_ready and not self._closing.is_set():
                    self._threads.submit(self._abandon, self._standby.popleft())
                for waiting in list(self._standby):
                    if self._closing.is_set() or not waiting.done():
                        continue
                    if waiting.exception() or not waiting.result().is_waiting():
                        self._standby.remove(waiting)
                        self._threads.submit(self._abandon, waiting)
                self._top_up()
            self._closing.wait(_KEEPER_SECONDS)


def _is_ready(starting: Future[Session]) -> bool:
    return starting.done() and not starting.exception()
