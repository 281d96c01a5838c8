"""The routes, and what every request passes on its way to them."""

import logging
import os
import time
import traceback
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from http import HTTPStatus

from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse, PlainTextResponse
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from sandboxx._version import __version__
from sandboxx.model.errors import Cancelled, TooLarge
from sandboxx.model.result import Result, json_pieces, text_pieces
from sandboxx.server import access, answers, description, tika
from sandboxx.server.answers import JSON, TEXT
from sandboxx.server.client import Client
from sandboxx.server.meters import Meters
from sandboxx.server.rules import Refusal, gone
from sandboxx.server.service import Service

_HEALTH = "/healthz"

log = logging.getLogger("sandboxx")


async def _on_error(request: Request, error: Exception) -> Response:
    path = request.scope["path"]
    if isinstance(error, TooLarge):
        result = Result(status="unreadable", reason="too_large", message=str(error))
        return answers.of_result(path, result)
    if isinstance(error, Refusal | Cancelled):
        return answers.of_refusal(path, error if isinstance(error, Refusal) else gone())
    if isinstance(error, HTTPException):
        message = f"{HTTPStatus(error.status_code).phrase}; /openapi.json lists the routes"
        response = answers.of_refusal(path, Refusal(error.status_code, "no_route", message))
        response.headers.update(error.headers or {})
        return response
    return answers.of_refusal(path, Refusal(500, "bug", "this is a bug; see the server's log"))


def _routes(service: Service, meters: Meters) -> FastAPI:
    app = FastAPI(
        title="sandboxx",
        version=__version__,
        openapi_url=None,  # and so no docs pages, which load scripts from a CDN
        redirect_slashes=False,
        default_response_class=Response,
        generate_unique_id_function=lambda route: route.name,
        exception_handlers=dict.fromkeys(
            (Refusal, TooLarge, Cancelled, HTTPException, Exception), _on_error
        ),
    )

    async def read(http: Request, pieces: Callable[[Result], Iterable[str]], kind: str) -> Response:
        result = await service.read(http)
        if result.status != "ok":
            return answers.of_result(http.scope["path"], result)
        return answers.of_pieces(result, pieces(result), kind)

    @app.post("/v1/extract", openapi_extra=description.EXTRACT)
    async def extract(http: Request) -> Response:
        """The result that `sandboxx extract --json` prints."""
        return await read(http, json_pieces, JSON)

    @app.put("/tika", openapi_extra=description.TIKA)
    async def tika_plain(http: Request) -> Response:
        """The text alone."""
        return await read(http, text_pieces, TEXT)

    @app.put("/tika/text", openapi_extra=description.TIKA_TEXT)
    async def tika_text(http: Request) -> Response:
        """An object with the text under X-TIKA:content, or the text alone if Accept prefers it."""
        if tika.prefers_text(http.headers.get("accept", "")):
            return await read(http, text_pieces, TEXT)
        return await read(http, tika.object_pieces, JSON)

    @app.put("/rmeta/text", openapi_extra=description.RMETA_TEXT)
    async def rmeta_text(http: Request) -> Response:
        """An array of one object, with the text under X-TIKA:content."""
        return await read(http, tika.array_pieces, JSON)

    @app.get("/version", response_class=PlainTextResponse)
    async def version() -> str:
        """The name and version of this server."""
        return f"sandboxx {__version__}"

    @app.head(_HEALTH, include_in_schema=False)
    @app.get(_HEALTH, response_class=JSONResponse, openapi_extra=description.HEALTH)
    async def health() -> Response:
        """Whether a sandbox is to be had. A full queue is healthy."""
        state = service.health
        return JSONResponse({"status": state}, 200 if state == "ok" else 503)

    @app.get("/metrics", response_class=PlainTextResponse)
    async def metrics() -> Response:
        """Prometheus metrics."""
        return Response(meters.text(), media_type="text/plain; version=0.0.4")

    @app.get("/openapi.json", response_class=JSONResponse)
    async def openapi() -> Response:
        """This description."""
        return JSONResponse(described)

    described = description.describe(app, token=bool(service.rules.token))
    return app


class App:
    def __init__(self, service: Service) -> None:
        self._rules = service.rules
        self._meters = Meters(service)
        self._routes = _routes(service, self._meters)
        self._paths = {route.path for route in self._routes.routes if isinstance(route, Route)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        began = time.monotonic()
        client = Client(scope, receive, send, self._rules.client_timeout)
        with ExitStack() as scope["state"]["until_answered"]:
            await self._answer(scope, client)
        seconds = time.monotonic() - began
        route = scope["path"] if scope["path"] in self._paths else "other"
        self._meters.count(route, client.status, seconds)
        log.info("%s: %d after %.3f s", route, client.status, seconds)
        await client.finish()

    async def _answer(self, scope: Scope, client: Client) -> None:
        try:
            if scope["path"] != _HEALTH:
                access.check(Headers(scope=scope), self._rules)
            await self._routes(scope, client.receive, client.send)
        except Refusal as refusal:
            await answers.of_refusal(scope["path"], refusal)(scope, client.receive, client.send)
        except Exception as error:
            if os.environ.get("SANDBOXX_DEBUG"):
                traceback.print_exc()
            # Not its message, which may quote a header.
            name = type(error).__name__
            log.error("this is a bug: %s; please report it, with SANDBOXX_DEBUG=1 set", name)
            if client.status != 500:  # half an answer must not pass for a whole one
                scope["state"]["hang_up"]()
