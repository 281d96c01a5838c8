"""The sandboxes of one document and of the files inside it."""

import threading

from sandboxx.model.deadline import Deadline
from sandboxx.sandbox.engines.base import Limits
from sandboxx.sandbox.pool import Pool
from sandboxx.sandbox.session import Session


class Lease:
    """Where sandboxes are slow to start, the jobs of one document take turns in the same ones.

    Each job is still a process of its own. Safe across threads.
    """

    def __init__(self, pool: Pool, *, shared: bool) -> None:
        self.limits = pool.limits
        self._pool = pool
        self._shared = shared
        self._lock = threading.Lock()
        self._idle: list[Session] = []
        self._has_taken = False

    def take(self, limits: Limits, deadline: Deadline, *, fresh: bool) -> Session:
        while limits == self.limits and not fresh and (session := self._next_idle()):
            if session.is_waiting():
                return session
            self._pool.discard(session)
        # More jobs of a document that shares its sandboxes are no sign that more will be needed.
        is_trend, self._has_taken = not (self._shared and self._has_taken), True
        return self._pool.take(limits, deadline, unused=fresh, is_trend=is_trend)

    def give_back(self, session: Session) -> None:
        if self._shared and session.takes_a_job and session.limits == self.limits:
            with self._lock:
                self._idle.append(session)
        else:
            self._pool.give_back(session)

    def close(self) -> None:
        while session := self._next_idle():
            self._pool.give_back(session)

    def _next_idle(self) -> Session | None:
        with self._lock:
            return self._idle.pop() if self._idle else None
