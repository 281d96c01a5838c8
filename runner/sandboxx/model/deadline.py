"""When to give up: at a time, or when nobody waits any more."""

import math
import threading
import time
from dataclasses import dataclass, field

from sandboxx.model.errors import Cancelled, Overdue


@dataclass(frozen=True, eq=False)
class Deadline:
    """With no arguments it never passes. Safe across threads."""

    at: float = math.inf  # on the monotonic clock
    _cancels: tuple[threading.Event, ...] = field(default_factory=lambda: (threading.Event(),))

    def within(self, seconds: float = math.inf, *, also: "Deadline | None" = None) -> "Deadline":
        """One that ends with this one, and with `also`. Cancelling it leaves those two alone."""
        at = min(self.at, time.monotonic() + seconds, also.at if also else math.inf)
        return Deadline(at, (threading.Event(), *self._cancels, *(also._cancels if also else ())))

    def cancel(self) -> None:
        self._cancels[0].set()

    @property
    def cancelled(self) -> bool:
        return any(event.is_set() for event in self._cancels)

    @property
    def left(self) -> float:
        return max(self.at - time.monotonic(), 0)

    def check(self) -> None:
        """Long work calls this often."""
        self.check_wanted()
        if not self.left:
            raise Overdue("the deadline has passed")

    def check_wanted(self) -> None:
        if self.cancelled:
            raise Cancelled("the Sandbox is closed, or nobody waits for this document")
