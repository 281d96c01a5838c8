"""A batch's mailbox on the broker, which lasts only as long as the batch.

Celery's result backends would keep results for a batch that has left, and cannot tell a worker so.
"""

from abc import ABC, abstractmethod
from collections import deque
from contextlib import suppress

from amqp import Message, NotFound  # type: ignore[import-untyped]

from sandboxx.queue.broker import ERRORS, Broker

_ABANDONED_SECONDS = 60


def _name(batch: str) -> str:
    return f"sandboxx.batch.{batch}"


class Mail(ABC):
    """One connection, for one thread at a time. Its methods raise the broker's ERRORS."""

    def __init__(self, broker: Broker) -> None:
        self.connection = broker.connect()

    @abstractmethod
    def post(self, batch: str, note: bytes) -> bool:
        """False if the mailbox is gone."""

    @abstractmethod
    def open(self, batch: str) -> None: ...

    @abstractmethod
    def keep(self, batch: str) -> bool:
        """To be called every few seconds. False if the mailbox is gone."""

    @abstractmethod
    def receive(self, batch: str, seconds: float) -> bytes | str | None: ...

    @abstractmethod
    def remove(self, batch: str) -> None: ...

    def close(self) -> None:
        with suppress(*ERRORS):
            self.connection.collect(socket_timeout=1)


class _RedisMail(Mail):
    """A list of notes, beside a key that expires unless the batch keeps it."""

    _POST = """
        if redis.call('exists', KEYS[1]) == 0 then return 0 end
        redis.call('rpush', KEYS[2], ARGV[1])
        return redis.call('expire', KEYS[2], ARGV[2])
    """

    def __init__(self, broker: Broker) -> None:
        super().__init__(broker)
        with self.connection.default_channel.conn_or_acquire() as client:
            self._redis = client

    def _keys(self, batch: str) -> tuple[str, str]:
        return _name(batch), f"{_name(batch)}.notes"

    def post(self, batch: str, note: bytes) -> bool:
        return bool(self._redis.eval(self._POST, 2, *self._keys(batch), note, _ABANDONED_SECONDS))

    def open(self, batch: str) -> None:
        self._redis.set(_name(batch), "", ex=_ABANDONED_SECONDS)

    def keep(self, batch: str) -> bool:
        kept = [self._redis.expire(key, _ABANDONED_SECONDS) for key in self._keys(batch)]
        return bool(kept[0])

    def receive(self, batch: str, seconds: float) -> bytes | None:
        notes = self._keys(batch)[1]
        if not seconds:
            note: bytes | None = self._redis.lpop(notes)
            return note
        found: tuple[bytes, bytes] | None = self._redis.blpop([notes], seconds)
        return found[1] if found else None

    def remove(self, batch: str) -> None:
        self._redis.delete(*self._keys(batch))


class _AmqpMail(Mail):
    """A queue that the broker deletes when its consumer leaves."""

    def __init__(self, broker: Broker) -> None:
        super().__init__(broker)
        self._channel = self.connection.channel()
        self._received: deque[bytes | str] = deque()

    def post(self, batch: str, note: bytes) -> bool:
        if there := self.keep(batch):
            self._channel.basic_publish(Message(note), routing_key=_name(batch))
        return there

    def open(self, batch: str) -> None:
        expiry = {"x-expires": _ABANDONED_SECONDS * 1000}
        self._channel.queue_declare(_name(batch), durable=True, auto_delete=True, arguments=expiry)
        self._channel.basic_consume(
            _name(batch), no_ack=True, callback=lambda message: self._received.append(message.body)
        )

    def keep(self, batch: str) -> bool:
        try:
            self._channel.queue_declare(_name(batch), passive=True)
        except NotFound:  # the channel reopens itself
            return False
        return True

    def receive(self, batch: str, seconds: float) -> bytes | str | None:
        if not self._received:
            with suppress(TimeoutError):
                self.connection.drain_events(timeout=max(seconds, 0.001))
        return self._received.popleft() if self._received else None

    def remove(self, batch: str) -> None:
        self._channel.queue_delete(_name(batch))


def connect(broker: Broker) -> Mail:
    return _RedisMail(broker) if broker.is_redis else _AmqpMail(broker)
