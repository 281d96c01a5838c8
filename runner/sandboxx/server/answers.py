"""Results and refusals as HTTP responses."""

import asyncio
import itertools
from collections.abc import AsyncIterator, Iterable, Iterator

from starlette.responses import JSONResponse, Response, StreamingResponse

from sandboxx.model.result import Result, json_pieces
from sandboxx.server.rules import Refusal
from sandboxx_guest.shared.text import one_line

JSON, TEXT = "application/json", "text/plain"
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


def _batches(pieces: Iterable[str]) -> Iterator[bytes]:
    batch = bytearray()
    for piece in pieces:
        batch += piece.encode()
        if len(batch) >= _BATCH:
            yield bytes(batch)
            batch.clear()
    yield bytes(batch)


async def _in_turns(batches: Iterable[bytes]) -> AsyncIterator[bytes]:
    for batch in batches:
        yield batch
        await asyncio.sleep(0)  # a fast client would keep all others waiting


def of_pieces(result: Result, pieces: Iterable[str], media_type: str) -> Response:
    batches = _batches(pieces)
    if len(first := next(batches)) < _BATCH:
        return Response(first, _status(result), _headers(result), media_type)
    stream = _in_turns(itertools.chain([first], batches))
    return StreamingResponse(stream, _status(result), _headers(result), media_type)


def _takes_error_body(path: str) -> bool:
    """Tika's Python client takes any body for content, on the routes that are not here too."""
    return path.startswith("/v1/")


def of_result(path: str, result: Result) -> Response:
    if _takes_error_body(path):
        return of_pieces(result, json_pieces(result), JSON)
    return Response(None, _status(result), _headers(result))


def of_refusal(path: str, refusal: Refusal) -> Response:
    headers = _error_headers(refusal.status, refusal.reason, refusal.message)
    if not _takes_error_body(path):
        return Response(None, refusal.status, headers)
    body = {"status": "error", "reason": refusal.reason, "message": one_line(refusal.message)}
    return JSONResponse(body, refusal.status, headers)
