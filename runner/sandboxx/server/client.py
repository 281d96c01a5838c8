"""Keeping a client to a pace while it sends its head, sends its body and takes its answer."""

import asyncio
import os
from collections.abc import Callable
from contextlib import suppress

from starlette.datastructures import Headers
from starlette.types import Message, Receive, Scope, Send
from uvicorn.protocols.http.h11_impl import H11Protocol

from sandboxx.server.rules import Refusal, gone

SLOWEST = 64 << 10  # bytes a second
_HEAD_TOO_SLOW = (
    b"HTTP/1.1 408 Request Timeout\r\n"
    b"connection: close\r\ncontent-length: 0\r\nx-sandboxx-reason: too_slow\r\n\r\n"
)


def protocol(seconds: float) -> type[asyncio.Protocol]:
    """uvicorn's, which would wait for ever for a request's head, or to flush an answer's tail."""

    class Impatient(H11Protocol):
        _timer: asyncio.TimerHandle | None = None

        def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
            super().connection_made(transport)
            self.app_state = self.app_state | {"hang_up": transport.abort}
            self._wait_for_head()

        def on_response_complete(self) -> None:
            self._wait_for_head()
            super().on_response_complete()

        def connection_lost(self, exc: Exception | None) -> None:
            if self._timer:
                self._timer.cancel()
            super().connection_lost(exc)

        def _wait_for_head(self) -> None:
            if self._timer:
                self._timer.cancel()
            self._timer = self.loop.call_later(seconds, self._give_up)

        def _give_up(self) -> None:
            if self.cycle and not self.cycle.response_complete:
                return
            if self.conn.trailing_data[0] and not self.transport.is_closing():
                self.transport.write(_HEAD_TOO_SLOW)
            self.transport.abort()

    return Impatient


class _Pace:
    """Time that waiting uses up and bytes refill, so that a drip ends as a stall does."""

    def __init__(self, seconds: float) -> None:
        self._most = self.left = seconds

    def count(self, waited: float, size: int) -> None:
        self.left = min(self._most, self.left - waited + size / SLOWEST)


class Client:
    """One request's `receive` and `send`. The answer is complete only after `finish`."""

    def __init__(self, scope: Scope, receive: Receive, send: Send, seconds: float) -> None:
        self.id = os.urandom(8).hex()
        self.status = 0
        self.reason = ""
        self._receive, self._send = receive, send
        self._hang_up: Callable[[], None] = scope["state"]["hang_up"]
        self._seconds = seconds
        self._upload, self._download = _Pace(seconds), _Pace(seconds)
        self._clock = asyncio.get_running_loop().time
        headers = Headers(scope=scope)
        self._sending = "transfer-encoding" in headers or int(headers.get("content-length", 0)) > 0

    async def receive(self) -> Message:
        if not self._sending:
            return await self._receive()
        began = self._clock()
        try:
            async with asyncio.timeout(self._upload.left):
                message = await self._receive()
        except TimeoutError:
            raise Refusal(
                408,
                "too_slow",
                f"the upload fell {self._seconds:g} s behind {SLOWEST >> 10} KiB a second",
            ) from None
        if message["type"] == "http.disconnect":
            raise gone()
        self._upload.count(self._clock() - began, len(message["body"]))
        self._sending = message["more_body"]
        return message

    async def send(self, message: Message) -> None:
        if message["type"] == "http.response.start":
            self.status = message["status"]
            self.reason = Headers(raw=message["headers"]).get("x-sandboxx-reason", "")
            message["headers"] = [*message["headers"], (b"x-request-id", self.id.encode())]
            if self._sending:
                message["headers"] = [*message["headers"], (b"connection", b"close")]
        else:
            message["more_body"] = True
        await self._send_in_time(message)

    async def finish(self) -> None:
        """What is left of a refused upload is read and dropped, for a while.

        Many clients look for an answer only when they have sent everything. Closing on them would
        show them a broken pipe in place of the refusal.
        """
        with suppress(TimeoutError):
            async with asyncio.timeout(self._seconds):
                while self._sending:
                    self._sending = (await self._receive()).get("more_body", False)
        await self._send_in_time({"type": "http.response.body"})

    async def _send_in_time(self, message: Message) -> None:
        began = self._clock()
        timer = asyncio.get_running_loop().call_later(self._download.left, self._hang_up)
        try:
            await self._send(message)
        finally:
            timer.cancel()
        self._download.count(self._clock() - began, len(message.get("body", b"")))
