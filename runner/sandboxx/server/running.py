"""The server from its start to its last answer."""

import asyncio
import logging
import math
import socket
import time

import uvicorn

from sandboxx.server import client
from sandboxx.server.app import App
from sandboxx.server.service import Service

_TICK_SECONDS = 0.1
_BACKLOG = 4096

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:;"
    " base-uri 'none'; form-action 'none'; frame-ancestors 'none';"
    " require-trusted-types-for 'script'"
)
_HEADERS = [
    ("X-Content-Type-Options", "nosniff"),
    ("Cache-Control", "no-store"),
    ("Content-Security-Policy", _POLICY),
]

log = logging.getLogger("sandboxx")


class Server:
    """`run` belongs in a thread other than the main one, where uvicorn leaves the signals alone."""

    def __init__(self, service: Service, listener: socket.socket) -> None:
        self._service = service
        self._listener = listener
        self._hang_up_at = math.inf
        self._trouble: str | None = None
        config = uvicorn.Config(
            App(service),
            http=client.protocol(service.rules.client_timeout),
            ws="none",
            lifespan="off",
            log_config=None,
            log_level=logging.ERROR,  # or every malformed request would write a line
            access_log=False,
            proxy_headers=False,
            server_header=False,
            backlog=_BACKLOG,
            headers=_HEADERS,
        )
        logging.getLogger("python_multipart").setLevel(logging.CRITICAL)
        self._uvicorn = uvicorn.Server(config)

    def run(self) -> None:
        asyncio.run(self._serve())

    def stop(self, seconds: float) -> None:
        """Take no more requests, and hang up on those that are not answered in this time."""
        self._hang_up_at = time.monotonic() + seconds
        self._uvicorn.should_exit = True

    async def _serve(self) -> None:
        serving = asyncio.create_task(self._uvicorn.serve([self._listener]))
        while not serving.done():
            await asyncio.wait([serving], timeout=_TICK_SECONDS)
            self._report_trouble()
            if time.monotonic() > self._hang_up_at:
                for connection in list(self._uvicorn.server_state.connections):
                    connection.transport.abort()
        serving.result()

    def _report_trouble(self) -> None:
        trouble = self._service.extractor.pool.trouble
        if bool(trouble) != bool(self._trouble):
            log.warning("%s", trouble or "sandboxes start again")
        self._trouble = trouble
