"""Sandboxes from start to removal, with those that wait in between."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress

from sandboxx.config.settings import Settings
from sandboxx.model.errors import Cancelled, EngineError, SandboxxError
from sandboxx.sandbox import engines
from sandboxx.sandbox.engines.base import Engine, Limits
from sandboxx.sandbox.session import Conversation

_TICK_SECONDS = 0.1
_KEEPER_SECONDS = 2
_RETRY_SECONDS = 5  # a failed build is not repeated for every document
_REMOVALS_BEHIND = 4

log = logging.getLogger("sandboxx")


class Pool:
    """Safe across threads. `warm` sandboxes are kept started, with the parsers loaded.

    Sandboxes start in the pool's own threads. No interrupt lands there, so none is lost between
    its creation and its registration; and bubblewrap's die with the thread that made them.
    """

    def __init__(self, settings: Settings, warm: int = 0) -> None:
        self.limits = Limits(settings.memory, settings.cpus, settings.pids)
        self.trouble: str | None = None  # why the last start failed
        self.has_started = False  # whether any sandbox has
        self._settings = settings
        self._warm = warm
        self._threads = ThreadPoolExecutor(4096, "sandboxx-pool")  # started only when all are busy
        self._closing = threading.Event()
        self._removals = threading.Semaphore(_REMOVALS_BEHIND)
        self._lock = threading.Lock()
        self._live: set[Conversation] = set()
        self._standby: deque[Future[Conversation]] = deque()
        self._preparing = threading.Lock()
        self._prepared: tuple[Engine, str] | None = None
        self._failed_at = -float("inf")
        if warm:
            threading.Thread(target=self._keep_warm, name="sandboxx-keeper", daemon=True).start()

    def check_open(self) -> None:
        if self._closing.is_set():
            raise Cancelled("the Sandbox is closed")

    def prepare(self) -> tuple[Engine, str]:
        """The engine, with its image ready, and a name that tells the image's content."""
        with self._preparing:
            self.check_open()
            if self._prepared is None:
                if time.monotonic() - self._failed_at < _RETRY_SECONDS:
                    raise EngineError(self.trouble)
                try:
                    engine = engines.create(self._settings)
                    self._prepared = engine, engine.prepare(self.check_open)
                except EngineError as error:
                    self._failed_at, self.trouble = time.monotonic(), str(error)
                    raise
                self._threads.submit(engine.remove_orphans)  # `prune` reports what goes wrong here
            return self._prepared

    def take(self, limits: Limits, check: Callable[[], None], *, unused: bool) -> Conversation:
        """A sandbox that is ready for a job. With `unused`, one that has seen no document."""
        while limits == self.limits and (waiting := self._next_standby(unused)):
            with suppress(EngineError):  # the trouble may be over by now
                conversation = self._await(waiting, check)
                if conversation.is_waiting():
                    return conversation
                self.discard(conversation)
            if self._warm:
                check()  # what was suppressed may have been its deadline
                break
        self.prepare()
        preload = limits == self.limits and self._settings.reuse > 1
        return self._await(self._threads.submit(self._start, limits, preload), check)

    def give_back(self, conversation: Conversation) -> None:
        """Keep a sandbox that may serve again, and remove any other."""
        conversation.documents += 1
        spent = conversation.documents >= self._settings.reuse or conversation.limits != self.limits
        if conversation.sound and not spent:
            ready: Future[Conversation] = Future()
            ready.set_result(conversation)
            with self._lock:
                self._standby.appendleft(ready)
        elif conversation.sound and self._removals.acquire(blocking=False):
            removal = self._threads.submit(self.discard, conversation)
            removal.add_done_callback(lambda _: self._removals.release())
        else:  # it may still be running, so its successor must wait
            self.discard(conversation)

    def discard(self, conversation: Conversation) -> None:
        try:
            conversation.box.destroy()
        except EngineError as error:
            log.info("%s", error)  # it stops by itself, and the next run removes it
        with self._lock:
            self._live.discard(conversation)

    def stop(self) -> None:
        """Make all who wait for a sandbox, or talk to one, give up."""
        with self._lock:
            self._closing.set()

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

    def _start(self, limits: Limits, preload: bool) -> Conversation:
        try:
            box = self.prepare()[0].launch(limits, preload=preload)
            conversation = Conversation(box, limits)
            with self._lock:
                self._live.add(conversation)
            try:
                box.verify(conversation.greet(self.check_open))
            except SandboxxError:
                self.discard(conversation)
                raise
        except EngineError as error:
            self.trouble = str(error)
            raise
        self.trouble, self.has_started = None, True
        return conversation

    def _await(self, starting: Future[Conversation], check: Callable[[], None]) -> Conversation:
        try:
            while not wait([starting], _TICK_SECONDS).done:
                check()
        except BaseException:
            starting.add_done_callback(self._abandon)
            raise
        return starting.result()

    def _abandon(self, started: Future[Conversation]) -> None:
        if not started.exception():
            self.discard(started.result())

    def _next_standby(self, unused: bool) -> Future[Conversation] | None:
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


def _is_ready(starting: Future[Conversation]) -> bool:
    return starting.done() and not starting.exception()
