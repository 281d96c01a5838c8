"""Kombu's Redis transport, which would die of an entry in the queue that is no message."""

import logging
from queue import Empty
from typing import Any

from kombu.transport import redis

from sandboxx.queue.broker import ERRORS

log = logging.getLogger("sandboxx")


def _tell_of_junk() -> None:
    log.warning("a message from the broker was dropped: it is no job")


class _Unacknowledged(redis.QoS):
    def restore_by_tag(self, tag: Any, client: Any = None, leftmost: bool = False) -> None:
        try:
            super().restore_by_tag(tag, client, leftmost)  # type: ignore[no-untyped-call]
        except ERRORS:
            raise
        except Exception:
            self._remove_from_indices(tag).execute()  # type: ignore[no-untyped-call]
            _tell_of_junk()


class _Channel(redis.Channel):
    QoS = _Unacknowledged

    def _brpop_read(self, **options: Any) -> Any:
        """The entry has left the queue by the time that it is parsed."""
        try:
            return super()._brpop_read(**options)  # type: ignore[no-untyped-call]
        except (Empty, *ERRORS):
            raise
        except Exception:
            _tell_of_junk()
            raise Empty from None


class Transport(redis.Transport):
    Channel = _Channel
