"""What a request asks for, and its document, which is spooled and never looked at."""

import base64
from collections.abc import AsyncGenerator, Iterable
from contextlib import ExitStack
from dataclasses import dataclass
from tempfile import SpooledTemporaryFile
from typing import IO

from python_multipart.multipart import parse_options_header
from starlette.datastructures import Headers, UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import Request as HttpRequest

from sandboxx.files.source import too_large
from sandboxx.model import ranges, units
from sandboxx.model.errors import ConfigError
from sandboxx.model.request import Request
from sandboxx.server.rules import Refusal, bad_request

PARAMETERS = ("pages", "layout")
PASSWORD, PASSWORD_IN_BASE64 = "Password", "Password_Base64_UTF-8"  # as Tika names them
_LONGEST_PASSWORD = 1 << 12
_IN_MEMORY = 1 << 20
_ENVELOPE = 1 << 16  # what a form may hold beside its file
_ONE_FILE = "send one file, as in `curl -F file=@report.pdf`"


@dataclass(frozen=True)
class Upload:
    name: str | None
    file: IO[bytes]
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


def asked(http: HttpRequest, fields: Iterable[tuple[str, str]], allow_layout: bool) -> Request:
    given: dict[str, str] = {}
    for name, value in (*http.query_params.multi_items(), *fields):
        if name not in PARAMETERS:
            raise bad_request(
                f"{name[:40]!r} is no parameter; there are pages and layout, and the"
                f" {PASSWORD} header"
            )
        if name in given:
            raise bad_request(f"{name} is given twice")
        given[name] = value
    try:
        pages, layout = ranges.parse(given.get("pages")), units.switch(given.get("layout", False))
    except ConfigError as error:
        raise bad_request(str(error)) from None
    except ValueError as error:
        raise bad_request(f"layout cannot be {given['layout'][:40]!r}: {error}") from None
    if layout and not allow_layout:
        raise Refusal(403, "forbidden", "layout needs a server started with --allow-layout")
    return Request(pages, layout, _password(http.headers))


class _Form(MultiPartParser):
    complete = False  # without its last boundary, a form's file may be cut short

    def on_end(self) -> None:
        self.complete = True


class Body:
    """A request's body. Making one checks what its headers say, and reads nothing."""

    def __init__(self, http: HttpRequest, max_input: int) -> None:
        self._http = http
        self._max_input = max_input
        kind, _ = parse_options_header(http.headers.get("content-type"))
        self._is_form = kind == b"multipart/form-data"
        self._most = max_input + _ENVELOPE * self._is_form
        if http.headers.get("content-encoding", "identity").lower() != "identity":
            raise Refusal(415, "bad_request", "send the document without a Content-Encoding")
        if int(http.headers.get("content-length", 0)) > self._most:
            raise too_large(max_input)

    async def spool(self, held: ExitStack) -> Upload:
        """Into a file that has no name, and goes when `held` closes."""
        try:
            return await (self._spool_form if self._is_form else self._spool_raw)(held)
        except OSError as error:
            message = f"the upload cannot be stored: {error.strerror}; check the server's TMPDIR"
            raise Refusal(503, "no_space", message) from None

    async def _pieces(self) -> AsyncGenerator[bytes, None]:
        size = 0
        async for piece in self._http.stream():
            if (size := size + len(piece)) > self._most:
                raise too_large(self._max_input)
            yield piece

    async def _spool_raw(self, held: ExitStack) -> Upload:
        file = held.enter_context(SpooledTemporaryFile(_IN_MEMORY))  # noqa: SIM115
        spool = UploadFile(file)  # type: ignore[arg-type]
        async for piece in self._pieces():
            await spool.write(piece)
        await spool.seek(0)
        _, options = parse_options_header(self._http.headers.get("content-disposition"))
        name = options.get(b"filename", b"").decode(errors="surrogateescape")
        return Upload(name or None, file, [])

    async def _spool_form(self, held: ExitStack) -> Upload:
        form = _Form(self._http.headers, self._pieces(), max_files=1, max_fields=8)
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
        return Upload(file.filename or None, file.file, fields)
