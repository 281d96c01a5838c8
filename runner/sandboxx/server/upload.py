"""What a request asks for, and its document, which is spooled and never looked at."""

import asyncio
import base64
import zlib
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Iterable
from contextlib import ExitStack
from dataclasses import dataclass
from tempfile import SpooledTemporaryFile
from typing import IO

from python_multipart.multipart import parse_options_header
from starlette.datastructures import Headers, UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import Request as HttpRequest

from sandboxx.config.settings import Settings, for_one_call
from sandboxx.files.source import too_large
from sandboxx.model import ranges, units
from sandboxx.model.errors import ConfigError
from sandboxx.model.request import Request
from sandboxx.server.disk import IN_MEMORY
from sandboxx.server.rules import Refusal, Rules, bad_request, no_space

PARAMETERS = ("pages", "layout", "to")
PASSWORD, PASSWORD_IN_BASE64 = "Password", "Password_Base64_UTF-8"  # as Tika names them
_LONGEST_PASSWORD = 1 << 12
_LONGEST_FIELD = 1 << 12  # fields wait in memory
_PIECE = 1 << 16
_ENVELOPE = 1 << 16  # what a form may hold beside its file
_ONE_FILE = "send one file, as in `curl -F file=@report.pdf`"


@dataclass(frozen=True)
class Upload:
    name: str | None
    file: IO[bytes]
    size: int
    fields: list[tuple[str, str]]


def _password(headers: Headers) -> str | None:
    try:
        if encoded := headers.get(PASSWORD_IN_BASE64):
            password = base64.b64decode(encoded, validate=True).decode()
        else:
            password = headers.get(PASSWORD, "").encode("latin-1").decode()
    except ValueError:
        raise bad_request(
            f"send the password as UTF-8 in {PASSWORD}, or in base64 in {PASSWORD_IN_BASE64}"
        ) from None
    if len(password) > _LONGEST_PASSWORD:
        raise bad_request(f"the password is longer than {_LONGEST_PASSWORD} characters")
    return password or None


def asked(
    http: HttpRequest, fields: Iterable[tuple[str, str]], rules: Rules, settings: Settings
) -> tuple[Request, Settings]:
    given: dict[str, str] = {}
    for name, value in (*http.query_params.multi_items(), *fields):
        if name not in PARAMETERS:
            raise bad_request(
                f"{name[:40]!r} is no parameter; there are pages, layout and to, and the"
                f" {PASSWORD} header"
            )
        if name in given:
            raise bad_request(f"{name} is given twice")
        given[name] = value
    try:
        pages, layout = ranges.parse(given.get("pages")), units.switch(given.get("layout", False))
        settings = for_one_call(settings, {"to": given.get("to")})
    except ConfigError as error:
        raise bad_request(str(error)) from None
    except ValueError as error:
        raise bad_request(f"layout cannot be {given['layout'][:40]!r}: {error}") from None
    if layout and not rules.allow_layout:
        raise Refusal(403, "forbidden", "layout needs a server started with --allow-layout")
    return Request(pages, layout, _password(http.headers)), settings


class _Form(MultiPartParser):
    spool_max_size = IN_MEMORY
    complete = False  # without its last boundary, a form's file may be cut short

    def on_end(self) -> None:
        self.complete = True


async def _inflated(pieces: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
    """This undoes HTTP's encoding. A document that is itself a gzip file has no such header."""
    inflater = zlib.decompressobj(zlib.MAX_WBITS | 16)
    async for rest in pieces:
        while rest:
            if inflater.eof:  # a further member
                inflater = zlib.decompressobj(zlib.MAX_WBITS | 16)
            try:
                yield inflater.decompress(rest, _PIECE)
            except zlib.error:
                raise bad_request("the body is not gzip, as its Content-Encoding says") from None
            rest = inflater.unused_data if inflater.eof else inflater.unconsumed_tail
            await asyncio.sleep(0)
    if not inflater.eof:
        raise bad_request("the gzip body is cut off")


class Body:
    """A request's body. Making one checks what its headers say, and reads nothing.

    `make_room` is awaited with the most that it may take on disk, before any of it goes there.
    """

    def __init__(
        self, http: HttpRequest, max_input: int, make_room: Callable[[int], Awaitable[None]]
    ) -> None:
        self._http = http
        self._make_room = make_room
        self._max_input = max_input
        kind, _ = parse_options_header(http.headers.get("content-type"))
        self._is_form = kind == b"multipart/form-data"
        self._most = max_input + _ENVELOPE * self._is_form
        encoding = http.headers.get("content-encoding", "identity").lower()
        self._is_gzip = encoding in ("gzip", "x-gzip")
        if not self._is_gzip and encoding != "identity":
            raise Refusal(415, "bad_request", "the only Content-Encoding that it takes is gzip")
        if (length := int(http.headers.get("content-length", 0))) > self._most:
            raise too_large(max_input)
        is_known = not self._is_gzip and "transfer-encoding" not in http.headers
        self._length = length if is_known else None

    async def spool(self, held: ExitStack) -> Upload:
        """Into a file that has no name, and goes when `held` closes."""
        if self._length and self._length > IN_MEMORY:
            await self._make_room(self._length)
        try:
            return await (self._spool_form if self._is_form else self._spool_raw)(held)
        except OSError as error:
            raise no_space("upload", error) from None

    def _pieces(self) -> AsyncGenerator[bytes, None]:
        sent = self._bounded(self._http.stream())
        pieces = self._bounded(_inflated(sent)) if self._is_gzip else sent
        return self._with_room(pieces) if self._length is None else pieces

    async def _with_room(self, pieces: AsyncIterator[bytes]) -> AsyncGenerator[bytes, None]:
        """A body of unknown length takes none while it fits in memory."""
        size = 0
        async for piece in pieces:
            if size <= IN_MEMORY < (size := size + len(piece)):
                await self._make_room(self._most)
            yield piece

    async def _bounded(self, pieces: AsyncIterator[bytes]) -> AsyncGenerator[bytes, None]:
        size = 0
        async for piece in pieces:
            if (size := size + len(piece)) > self._most:
                raise too_large(self._max_input)
            yield piece

    async def _spool_raw(self, held: ExitStack) -> Upload:
        file = held.enter_context(SpooledTemporaryFile(IN_MEMORY))  # noqa: SIM115
        spool = UploadFile(file)  # type: ignore[arg-type]
        async for piece in self._pieces():
            await spool.write(piece)
        _, options = parse_options_header(self._http.headers.get("content-disposition"))
        name = options.get(b"filename", b"").decode(errors="surrogateescape")
        return Upload(name or None, file, file.tell(), [])

    async def _spool_form(self, held: ExitStack) -> Upload:
        form = _Form(
            self._http.headers,
            self._pieces(),
            max_files=1,
            max_fields=8,
            max_part_size=_LONGEST_FIELD,
        )
        try:
            parts = (await form.parse()).multi_items()
        except MultiPartException as error:
            raise bad_request(f"{error.message.rstrip('.')}; {_ONE_FILE}") from None
        file = next((part for _, part in parts if isinstance(part, UploadFile)), None)
        if file:
            held.enter_context(file.file)
        if not form.complete:
            raise bad_request("the form ends before its last boundary")
        if not file:
            raise bad_request(f"no part of the form has a file name; {_ONE_FILE}")
        if (file.size or 0) > self._max_input:
            raise too_large(self._max_input)
        fields = [(name, part) for name, part in parts if isinstance(part, str)]
        return Upload(file.filename or None, file.file, file.size or 0, fields)
