"""Apache Tika's routes: what each asks of a document, and in what form it answers."""

from collections.abc import Awaitable, Callable, Iterable
from dataclasses import replace
from functools import partial

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse, PlainTextResponse
from starlette.datastructures import Headers

from sandboxx._version import __version__
from sandboxx.config.settings import Settings, for_one_call
from sandboxx.model.errors import ConfigError
from sandboxx.model.request import Request as Asked
from sandboxx.model.result import REFUSALS, Result, text_pieces
from sandboxx.server import answers, description, tika
from sandboxx.server.media_types import HTML, JSON, MARKDOWN, TEXT, XML, media_type, preferred
from sandboxx.server.rules import bad_request
from sandboxx.server.service import Service, Task
from sandboxx_guest.shared import wire

Pieces = Callable[[Result, int], Iterable[str]]
Choice = tuple[str | None, str, Pieces]  # our output, or none for no text; a media type; the body

# Tika's handlers, which are the last part of a path, as our outputs.
_HANDLERS = {"": "html", "/text": "text", "/html": "html", "/xml": "html"} | dict.fromkeys(
    ("/md", "/markdown"), "markdown"
)
_BARE_TYPES = {"text": TEXT, "markdown": MARKDOWN, "html": HTML}
_NO_PAGE = ((wire.MAX_PAGES + 1, wire.MAX_PAGES + 1),)


def _lowered(settings: Settings, headers: Headers) -> Settings:
    """Tika's headers may make less work, and never more."""

    def at_most(header: str, own: int, least: int) -> int:
        value = headers.get(header, "").strip()
        if value in ("", "-1"):
            return own
        if not (value.isascii() and value.isdecimal() and len(value) < 20):
            raise bad_request(f"{header} must be a whole number, or -1")
        return max(min(int(value), own), least)

    def says(header: str, word: str) -> bool:
        return headers.get(header, "").strip().lower() == word

    no_ocr = says("X-Tika-OCRskipOcr", "true") or says("X-Tika-PDFOcrStrategy", "no_ocr")
    try:
        settings = for_one_call(
            settings, {"ocr_language": headers.get("X-Tika-OCRLanguage") or None}
        )
    except ConfigError:
        raise bad_request("X-Tika-OCRLanguage must be Tesseract's names, such as deu+eng") from None
    return replace(
        settings,
        max_text=at_most("writeLimit", settings.max_text, 1),
        max_children=at_most("maxEmbeddedResources", settings.max_children, 0),
        depth=0 if says("X-Tika-Skip-Embedded", "true") else settings.depth,
        ocr="never" if no_ocr else settings.ocr,
    )


def _bare(to: str, kind: str) -> Choice:
    return to, kind, lambda r, _: tika.whole_content(r, to) if to == "html" else text_pieces(r)


def _tika(handler: str, accept: str) -> Choice:
    """With no wish, `/tika` is plain text and `/tika/text` is JSON."""
    to = _HANDLERS[handler]
    if handler:
        kind = preferred(accept, JSON, _BARE_TYPES[to], *XML * (to == "html"), TEXT)
    else:
        kind = preferred(accept, TEXT, JSON, HTML, *XML, MARKDOWN)
        to = {TEXT: "text", MARKDOWN: "markdown"}.get(kind, "html")
    return (to, JSON, partial(tika.one_object, to=to)) if kind == JSON else _bare(to, kind)


def _tika_4(handler: str, _: str) -> Choice:
    to = _HANDLERS[handler] if handler else "markdown"
    return to, JSON, partial(tika.one_object, to=to, version=4)


def _rmeta(handler: str, _: str) -> Choice:
    to = _HANDLERS.get(handler)
    return to or "text", JSON, partial(tika.array, to=to)


def _meta(_: str, __: str) -> Choice:
    return None, JSON, partial(tika.one_object, to=None)


def router(service: Service) -> APIRouter:
    routes = APIRouter()

    def reading(choose: Callable[[str], Choice]) -> Callable[[Request], Awaitable[Response]]:
        async def read(http: Request) -> Response:
            to, kind, pieces = choose(http.headers.get("accept", ""))

            def adjust(request: Asked, settings: Settings) -> tuple[Asked, Settings]:
                settings = replace(_lowered(settings, http.headers), to=to or "text")
                if to:
                    return request, settings
                return replace(request, pages=_NO_PAGE), replace(settings, depth=0, ocr="never")

            def answer(result: Result, size: int) -> answers.Answer:
                if result.status != "ok":
                    return answers.of_result(http.scope["path"], result)
                result = result if to else replace(result, warnings=())
                return answers.of_pieces(result, pieces(result, size), kind)

            return (await service.read(http, Task(adjust, answer))).response()

        return read

    families = (
        ("/tika", _tika, _HANDLERS, description.TIKA),
        ("/tika/json", _tika_4, _HANDLERS, description.TIKA_OBJECT),
        ("/rmeta", _rmeta, (*_HANDLERS, "/ignore"), description.RMETA),
        ("/meta", _meta, ("",), description.TIKA_OBJECT),
    )
    for start, choose, handlers, described in families:
        for handler in handlers:
            read = reading(partial(choose, handler))
            for method, path in (("PUT", start + handler), ("POST", f"{start}/form{handler}")):
                name = path.strip("/").replace("/", "_")
                routes.add_api_route(
                    path, read, methods=[method], name=name, openapi_extra=described
                )

    @routes.put("/detect", name="detect_file", openapi_extra=description.DETECT)
    @routes.put("/detect/stream", openapi_extra=description.DETECT)
    async def detect(http: Request) -> Response:
        """The media type, which is known of many a file that cannot be read."""

        def answer(result: Result, _: int) -> answers.Answer:
            if result.status != "ok" and result.reason not in REFUSALS:
                return answers.of_result(http.scope["path"], result)
            known = Result(status="ok", format=result.format)
            return answers.of_pieces(known, [media_type(result.format)], TEXT)

        task = Task(lambda request, settings: (replace(request, pages=()), settings), answer)
        return (await service.read(http, task)).response()

    @routes.get("/mime-types", response_class=JSONResponse)
    async def mime_types() -> Response:
        """The media types that this server reads."""
        formats = service.extractor.settings.formats
        return JSONResponse({media_type(name): {"alias": [], "parser": name} for name in formats})

    @routes.get("/tika", response_class=PlainTextResponse, openapi_extra={"security": []})
    async def greeting() -> str:
        """For health checks that were written for Tika."""
        return f"This is sandboxx {__version__}, in the place of Tika Server. Please PUT\n"

    return routes


def usual_path(path: str) -> str:
    """Dovecot ends its path with a slash, and Haystack's base URL ends in /tika."""
    if path.startswith(("/tika/rmeta", "/tika/meta", "/tika/detect", "/tika/tika")):
        path = path.removeprefix("/tika")
    return path.removesuffix("/") or "/"
