"""Results and refusals as HTTP responses."""

import asyncio
from collections.abc import AsyncIterator, Iterable
from contextlib import suppress
from dataclasses import dataclass
from tempfile import SpooledTemporaryFile
from typing import IO

from starlette.responses import JSONResponse, Response, StreamingResponse

from sandboxx.model.result import Result, json_pieces
from sandboxx.server.disk import IN_MEMORY
from sandboxx.server.media_types import JSON
from sandboxx.server.rules import Refusal, no_space
from sandboxx_guest.shared.text import one_line

_RETRY_AFTER = {429: "1", 503: "10"}
_BATCH = 1 << 16


def _status(result: Result) -> int:
    if result.status == "unreadable":
        return 413 if result.reason == "too_large" else 422
    return 200 if result.status == "ok" else 503


def _error_headers(status: int, reason: str | None, message: str | None) -> dict[str, str]:
    headers = {
        "X-Sandboxx-Reason": reason,
        "X-Sandboxx-Message": one_line(message or "").encode("ascii", "backslashreplace").decode(),
        "Retry-After": _RETRY_AFTER.get(status),
        "WWW-Authenticate": "Bearer" if status == 401 else None,
    }
    return {name: value for name, value in headers.items() if value}


def _headers(result: Result) -> dict[str, str]:
    if result.status != "ok":
        return _error_headers(_status(result), result.reason, result.message)
    codes = ", ".join(dict.fromkeys(notice.code for notice in result.warnings))
    return {"X-Sandboxx-Warnings": codes} if codes else {}


@dataclass(frozen=True)
class Answer:
    """A response whose body is written, and waits in memory or, if it is long, on disk."""

    status: int
    headers: dict[str, str]
    media_type: str | None
    format: str | None
    body: IO[bytes]
    size: int

    @property
    def on_disk(self) -> int:
        return self.size if self.size > IN_MEMORY else 0

    def response(self) -> Response:
        self.body.seek(0)
        if not self.on_disk:
            return Response(self.body.read(), self.status, self.headers, self.media_type)
        return StreamingResponse(self._in_turns(), self.status, self.headers, self.media_type)

    def close(self) -> None:
        self.body.close()

    async def _in_turns(self) -> AsyncIterator[bytes]:
        while batch := self.body.read(_BATCH):
            yield batch
            await asyncio.sleep(0)  # a fast client would keep all others waiting


def of_pieces(result: Result, pieces: Iterable[str], media_type: str | None) -> Answer:
    body = SpooledTemporaryFile(IN_MEMORY)  # noqa: SIM115
    try:
        size = sum(body.write(piece.encode()) for piece in pieces)
        body.flush()
    except OSError as error:
        with suppress(OSError):
            body.close()
        raise no_space("answer", error) from None
    return Answer(_status(result), _headers(result), media_type, result.format, body, size)


def _takes_error_body(path: str) -> bool:
    """Tika's Python client takes any body for content, on the routes that are not here too."""
    return path.startswith("/v1/")


def of_result(path: str, result: Result) -> Answer:
    if _takes_error_body(path):
        return of_pieces(result, json_pieces(result), JSON)
    return of_pieces(result, (), None)


def of_refusal(path: str, refusal: Refusal) -> Response:
    headers = _error_headers(refusal.status, refusal.reason, refusal.message)
    if not _takes_error_body(path):
        return Response(None, refusal.status, headers)
    body = {"status": "error", "reason": refusal.reason, "message": one_line(refusal.message)}
    return JSONResponse(body, refusal.status, headers)
