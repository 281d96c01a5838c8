"""The standard library's parser of mail behind its guards, and the values of headers."""

import binascii
import re
from email.message import Message
from email.parser import BytesFeedParser
from email.policy import Compat32
from itertools import groupby
from typing import Any, cast

from sandboxx_guest.readers.plain.decoding import decoded
from sandboxx_guest.shared.errors import Refusal

MAX_DEPTH = 64
MAX_PARTS = 100_000
MAX_HEADERS = 1 << 20
ATTACHED_MAIL = "attached-"

_PIECE = 1 << 20
_ENCODED_WORD = r"=\?([\w.:-]+)(?:\*[\w-]+)?\?([bBqQ])\?([^?]*)\?="


class _RawHeaders(Compat32):
    """Values come back as they were written, with their bytes above ASCII."""

    def header_fetch_parse(self, name: str, value: str) -> str:
        return value


class Part(Message):
    depth = 0

    def attach(self, payload: Any) -> None:
        payload.depth = self.depth + 1
        if payload.depth > MAX_DEPTH:
            raise Refusal("unsafe", f"its MIME parts are nested more than {MAX_DEPTH} deep")
        super().attach(payload)

    def set_raw(self, name: str, value: str) -> None:
        if len(value) > MAX_HEADERS:
            raise _long_headers()
        super().set_raw(name, value)

    def get_content_type(self) -> str:
        """The parser descends into a `message`. Under this name, it stays the bytes of a child."""
        kind = super().get_content_type()
        return ATTACHED_MAIL + kind if kind.startswith("message/") else kind

    def parts(self) -> list["Part"]:
        inner = self.get_payload() if self.is_multipart() else None
        return [part for part in inner if isinstance(part, Part)] if isinstance(inner, list) else []

    def content(self) -> bytes:
        if encoding := self["Content-Transfer-Encoding"]:  # the library is strict about blanks
            self.replace_header("Content-Transfer-Encoding", encoding.strip())
        data = self.get_payload(decode=True)
        return data if isinstance(data, bytes) else b""

    def header(self, name: str) -> str:
        return ", ".join(self.readable(value) for value in self.get_all(name, []))

    def readable(self, value: str) -> str:
        """RFC 2047. Mailers split a character between two encoded words, so those are joined."""
        if re.search("[\udc80-\udcff]", value):
            raw = value.encode("utf-8", "surrogateescape")
            value = raw.decode() if _is_utf_8(raw) else decoded(raw, self.get_content_charset())
        value = re.sub(r"\s+", " ", value).strip()
        return re.sub(rf"(?:{_ENCODED_WORD}(?: (?==\?))?)+", _decoded_words, value)


def _is_utf_8(raw: bytes) -> bool:
    """RFC 6532 allows it in headers. Older mailers use the charset of the body."""
    return raw.decode("utf-8", "ignore").encode() == raw


def _word_bytes(way: str, text: str) -> bytes:
    data = text.encode("utf-8", "replace")
    if way in "qQ":
        return binascii.a2b_qp(data, header=True)
    try:
        return binascii.a2b_base64(data + b"==")
    except binascii.Error:
        return data


def _decoded_words(run: re.Match[str]) -> str:
    by_charset = groupby(re.findall(_ENCODED_WORD, run[0]), lambda word: word[0].lower())
    return "".join(
        decoded(b"".join(_word_bytes(way, text) for _, way, text in words), charset)
        for charset, words in by_charset
    )


def _long_headers() -> Refusal:
    return Refusal("unsafe", f"its headers are longer than {MAX_HEADERS >> 20} MiB")


def parse(data: bytes) -> Part:
    if len(data) > MAX_HEADERS and not re.search(rb"\n\r?\n", data[:MAX_HEADERS]):
        raise _long_headers()
    count = 0

    def new_part(policy: Any = None) -> Part:
        nonlocal count
        if (count := count + 1) > MAX_PARTS:
            raise Refusal("unsafe", f"it has more than {MAX_PARTS:,} MIME parts")
        return Part(policy)

    parser = BytesFeedParser(new_part, policy=_RawHeaders())
    for start in range(0, len(data), _PIECE):
        parser.feed(data[start : start + _PIECE])
    return cast(Part, parser.close())
