"""Whose turn it is. A short document goes ahead of long ones, and those still finish.

Nobody knows beforehand how long a document takes, so each gets a short trial, and a longer one each
time that it has used one up. It is stopped only to make room for one that has had fewer, and the
oldest long ones are never stopped: they are the slow lane, which has every place but one.
"""

import asyncio
import itertools
import math
import time
from dataclasses import dataclass, field

from sandboxx.model.deadline import Deadline

FIRST_TRIAL_SECONDS = 1.2
_GROWTH = 4
_TICK_SECONDS = 0.05
_arrivals = itertools.count()


@dataclass(eq=False)
class Ticket:
    trials: int = 0  # that it has used up
    arrival: int = field(default_factory=lambda: next(_arrivals))
    turn: Deadline = field(default_factory=Deadline)  # cancelled when it must make room
    began: float = math.inf
    called: asyncio.Event = field(default_factory=asyncio.Event)

    def begin(self) -> None:
        """From any thread, once it has a sandbox: the wait for one is not the document's doing."""
        self.began = min(self.began, time.monotonic())

    def trials_by_now(self) -> int:
        trials = self.trials
        while time.monotonic() - self.began > FIRST_TRIAL_SECONDS * _GROWTH**trials:
            trials += 1
        return trials


class Turns:
    """All in the event loop. With one job, a second place opens beside a long document."""

    def __init__(self, jobs: int) -> None:
        self.places = max(jobs, 2)
        self.stopped = 0  # so far
        self._jobs = jobs
        self._running: list[Ticket] = []
        self._waiting: list[Ticket] = []
        self._timer: asyncio.TimerHandle | None = None

    @property
    def waiting(self) -> int:
        return len(self._waiting)

    def join(self, ticket: Ticket) -> None:
        """`ticket.called` is set when its turn has come."""
        ticket.turn, ticket.began = Deadline(), math.inf
        ticket.called.clear()
        self._waiting.append(ticket)
        self._arrange()

    def leave(self, ticket: Ticket) -> None:
        ticket.trials = ticket.trials_by_now()
        (self._running if ticket in self._running else self._waiting).remove(ticket)
        self._arrange()

    def _arrange(self) -> None:
        while self._waiting and (ticket := self._next()):
            self._waiting.remove(ticket)
            self._running.append(ticket)
            ticket.called.set()
        if self._timer:
            self._timer.cancel()
        if self._waiting:
            self._make_room()
            self._timer = asyncio.get_running_loop().call_later(_TICK_SECONDS, self._arrange)

    def _long(self) -> list[Ticket]:
        return [t for t in self._running if t.trials_by_now() and not t.turn.cancelled]

    def _next(self) -> Ticket | None:
        long = self._long()
        if len(self._running) >= (self.places if long else self._jobs):
            return None
        if not long and (stopped := [ticket for ticket in self._waiting if ticket.trials]):
            return min(stopped, key=lambda ticket: ticket.arrival)
        return min(self._waiting, key=_rank)

    def _make_room(self) -> None:
        long = self._long()
        if (
            len(long) == self.places
            and min(map(_rank, self._waiting))[0] < long[-1].trials_by_now()
        ):
            long[-1].turn.cancel()
            self.stopped += 1


def _rank(ticket: Ticket) -> tuple[int, int]:
    return ticket.trials, ticket.arrival
