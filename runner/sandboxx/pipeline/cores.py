"""Lending free cores to documents that can use several."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from sandboxx.model.deadline import Deadline

_TICK_SECONDS = 0.1


class Cores:
    """Each document runs one job at a time by right, and more while some of `count` are free."""

    def __init__(self, count: Callable[[], int]) -> None:
        self._count = count  # it may ask a daemon, which a cache hit need not wait for
        self.threads = ThreadPoolExecutor(4096, "sandboxx-step")  # started only when all are busy
        self._changed = threading.Condition()
        self._documents = self._lent = 0

    @property
    def count(self) -> int:
        return self._count()

    @property
    def free(self) -> int:
        return max(self.count - self._documents - self._lent, 0)

    @property
    def is_wanted(self) -> bool:
        """Whether a document waits for a core that is out on loan."""
        return bool(self._lent) and self._documents + self._lent > self.count

    @contextmanager
    def document(self, deadline: Deadline) -> Iterator[None]:
        """Waits for a core that is out on loan to come back."""
        with self._changed:
            self._documents += 1
        try:
            with self._changed:
                while self.is_wanted and deadline.left:
                    deadline.check_wanted()
                    self._changed.wait(_TICK_SECONDS)
            yield
        finally:
            with self._changed:
                self._documents -= 1
                self._changed.notify_all()

    def borrow(self) -> bool:
        with self._changed:
            self._lent += (granted := self.free > 0)
            return granted

    def give_back(self) -> None:
        with self._changed:
            self._lent -= 1
            self._changed.notify_all()
