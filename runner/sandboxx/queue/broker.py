"""A broker's address, and the Celery application that both sides use."""

import os
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import unquote, urlsplit

from amqp.exceptions import AMQPError  # type: ignore[import-untyped]
from celery import Celery
from kombu.entity import Queue
from kombu.exceptions import KombuError
from redis import RedisError

from sandboxx.model.errors import ConfigError, EngineError

TASK = "sandboxx.read"
_JOBS = "sandboxx.jobs"
JOBS: Any = Queue(_JOBS, _JOBS, _JOBS, queue_arguments={"x-queue-type": "quorum"})  # type: ignore[no-untyped-call]
ERRORS = (OSError, AMQPError, KombuError, RedisError)

_SCHEMES = ("redis", "rediss", "amqp", "amqps")
_CONNECT_SECONDS = 3
_SOCKET_SECONDS = 10
_REDIS = {
    # Celery's usual keys are shared with other applications, whose jobs this timeout would cut.
    "unacked_key": "sandboxx.unacked",
    "unacked_index_key": "sandboxx.unacked.index",
    "unacked_mutex_key": "sandboxx.unacked.mutex",
    "unacked_mutex_expire": 30,
    "visibility_timeout": 60,  # a job may take longer, since a redelivered copy is never run
    "socket_connect_timeout": _CONNECT_SECONDS,
    "socket_timeout": _SOCKET_SECONDS,
}
_AMQP = {"confirm_publish": True, "read_timeout": _SOCKET_SECONDS, "write_timeout": _SOCKET_SECONDS}


def _is_plain(url: str) -> bool:
    """An unescaped password may spill into other parts of a URL, which messages show."""
    try:
        parts = urlsplit(url)
        if parts.scheme not in _SCHEMES or not parts.hostname or parts.port == 0:
            return False
    except ValueError:
        return False
    if parts.scheme.startswith("redis") and parts.path.removeprefix("/").strip("0123456789"):
        return False
    return url.isprintable() and not set(url) & set("?#; ") and "@" not in parts.path


class Broker:
    """Its `str` is the address without user and password."""

    def __init__(self, url: str) -> None:
        if not _is_plain(url):
            raise ConfigError(
                "the broker must be like redis://HOST:6379/0 or amqp://USER:PASSWORD@HOST/VHOST,"
                " with no query, and with the punctuation in a password percent-encoded"
            )
        self._parts = urlsplit(url)
        self.is_redis = self._parts.scheme.startswith("redis")
        for name in [name for name in os.environ if name.startswith("CELERY_")]:
            del os.environ[name]  # another application's, which would win over all of this
        self.app = Celery("sandboxx", set_as_current=False, fixups=[])
        self.app.conf.update(
            broker_url=url,
            broker_transport="sandboxx.queue.redis_transport:Transport" if self.is_redis else None,
            broker_use_ssl=self._tls(),
            broker_transport_options=_REDIS if self.is_redis else _AMQP,
            broker_connection_timeout=_CONNECT_SECONDS,
            broker_connection_max_retries=None,
            broker_channel_error_retry=True,
            accept_content=["json"],
            task_serializer="json",
            task_queues=[JOBS],
            task_default_queue=JOBS.name,
            task_create_missing_queues=False,
            task_ignore_result=True,
            task_publish_retry=False,
            task_acks_late=True,
            worker_prefetch_multiplier=1,
            worker_enable_prefetch_count_reduction=False,
            worker_enable_remote_control=False,
        )

    def __str__(self) -> str:
        parts = self._parts
        return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"

    def _tls(self) -> dict[str, object] | None:
        """Left to itself, Celery would not check the certificate."""
        if self._parts.scheme == "rediss":
            return {"ssl_cert_reqs": ssl.CERT_REQUIRED, "ssl_check_hostname": True}
        if self._parts.scheme == "amqps":
            return {"cert_reqs": ssl.CERT_REQUIRED, "server_hostname": self._parts.hostname}
        return None

    def redact(self, words: str) -> str:
        if password := self._parts.password:
            return words.replace(password, "***").replace(unquote(password), "***")
        return words

    @contextmanager
    def errors(self) -> Iterator[None]:
        try:
            yield
        except ERRORS as error:
            cause = self.redact(str(error)).rstrip(".") or type(error).__name__
            raise EngineError(f"the broker {self} cannot be used: {cause}") from None

    def connect(self) -> Any:
        connection = self.app.connection_for_write(heartbeat=0)
        connection.ensure_connection(max_retries=0)
        return connection
