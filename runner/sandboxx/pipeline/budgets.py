"""What all the jobs of one document draw on."""

import threading
from collections.abc import Iterable

from sandboxx.model.content import Attachment
from sandboxx.model.errors import TooMuchUnpacked
from sandboxx.model.units import show_size

_ROOM_FOR_WAITING = 32 << 20  # 100,000 children with names of 85 letters


class Unpacked:
    """All that has been inflated for one document. Safe across threads."""

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self._used = 0
        self._lock = threading.Lock()

    @property
    def left(self) -> int:
        return max(self.limit - self._used, 0)

    def charge(self, size: int) -> None:
        with self._lock:
            self._used += size
            if size > 0 and self._used > self.limit:
                raise TooMuchUnpacked(
                    f"it unpacks to more than {show_size(self.limit)}; --max-unpacked is the limit"
                )


class Waiting:
    """The host's memory for the children that are listed and not yet read. Safe across threads."""

    def __init__(self, max_text: int) -> None:
        self.ran_out = False
        self._left = _ROOM_FOR_WAITING + max_text // 8  # names become part of the text
        self._lock = threading.Lock()

    def admit(self, child: Attachment) -> bool:
        with self._lock:
            if fits := (weight := child.weight) <= self._left:
                self._left -= weight
            self.ran_out |= not fits
            return fits

    def release(self, children: Iterable[Attachment]) -> None:
        with self._lock:
            self._left += sum(child.weight for child in children)
