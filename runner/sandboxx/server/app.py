"""The routes, and what every request passes on its way to them."""

import logging
import os
import time
import traceback
from collections.abc import Awaitable, Callable
from contextlib import ExitStack
from http import HTTPStatus
from importlib.resources import files

from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse, PlainTextResponse
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from sandboxx._version import __version__
from sandboxx.model.errors import Cancelled, TooLarge
from sandboxx.model.result import Result
from sandboxx.server import access, answers, description, tika_routes
from sandboxx.server.client import Client
from sandboxx.server.meters import Meters
from sandboxx.server.rules import Refusal, gone
from sandboxx.server.service import Service, Task

_HEALTH = "/healthz"
_PAGE = {
    "/": ("index.html", "text/html"),
    "/page.js": ("page.js", "text/javascript"),
    "/page.css": ("page.css", "text/css"),
}
_OPEN = {_HEALTH, "/tika", *_PAGE}  # GET needs no token, for it tells nothing
_POLLED = {_HEALTH, "/metrics"}  # logged only with -v, while all is well

log = logging.getLogger("sandboxx")


async def _on_error(request: Request, error: Exception) -> Response:
    path = request.scope["path"]
    if isinstance(error, TooLarge):
        result = Result(status="unreadable", reason="too_large", message=str(error))
        return answers.of_result(path, result).response()
    if isinstance(error, Refusal | Cancelled):
        return answers.of_refusal(path, error if isinstance(error, Refusal) else gone())
    if isinstance(error, HTTPException):
        message = f"{HTTPStatus(error.status_code).phrase}; /openapi.json lists the routes"
        response = answers.of_refusal(path, Refusal(error.status_code, "no_route", message))
        response.headers.update(error.headers or {})
        return response
    return answers.of_refusal(path, Refusal(500, "bug", "this is a bug; see the server's log"))


def _constant(content: bytes, kind: str) -> Callable[[Request], Awaitable[Response]]:
    async def get(_: Request) -> Response:
        return Response(content, media_type=kind)

    return get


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

    @app.post("/v1/extract", openapi_extra=description.EXTRACT)
    async def extract(http: Request) -> Response:
        """The result that `sandboxx extract --json` prints."""
        task = Task(lambda *asked: asked, lambda result, _: answers.of_result("/v1/", result))
        return (await service.read(http, task)).response()

    app.router.routes += tika_routes.router(service).routes
    for path, (name, kind) in _PAGE.items():
        content = (files("sandboxx.server") / "page" / name).read_bytes()
        app.router.add_route(path, _constant(content, kind), include_in_schema=False)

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
        scope["path"] = tika_routes.usual_path(scope["path"])
        facts: dict[str, object] = {}
        scope["state"]["facts"] = facts
        client = Client(scope, receive, send, self._rules.client_timeout)
        with ExitStack() as scope["state"]["until_answered"]:
            await self._answer(scope, client)
        seconds = time.monotonic() - began
        route = scope["path"] if scope["path"] in self._paths else "other"
        self._meters.count(route, client.status, seconds)
        # Every word of the line is a number or from a fixed list.
        log.log(
            logging.INFO if route in _POLLED and client.status == 200 else logging.WARNING,
            "id=%s route=%s status=%d format=%s size=%d seconds=%.3f reason=%s",
            *(client.id, route, client.status, facts.get("format") or "-", facts.get("size", 0)),
            *(seconds, client.reason or "-"),
        )
        await client.finish()

    async def _answer(self, scope: Scope, client: Client) -> None:
        try:
            if scope["path"] not in _OPEN or scope["method"] not in ("GET", "HEAD"):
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
