"""What travels over the broker, as JSON. Others can write there too, so all of it is checked."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Annotated, Literal, TypeVar
from urllib.parse import quote, unquote_to_bytes

import msgspec

from sandboxx.model import ranges
from sandboxx.model.errors import ConfigError, Violation
from sandboxx.model.result import FAILURES, REFUSALS, Child, Result

BEAT_SECONDS = 1  # between a worker's notes that a job is still running
PIECE_SIZE = 1 << 19  # in base64 it stays below 1 MB, the least that Redis can be set to take

_NOT_CLEAN = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_REASONS = {
    "ok": (None,),
    "unreadable": REFUSALS,
    "failed": FAILURES,
    "error": ("input", "engine"),
}


@dataclass(frozen=True, kw_only=True)
class Job:
    batch: Annotated[str, msgspec.Meta(pattern=r"\A[0-9a-f]{32}\Z")]  # names the mailbox
    number: int  # of the document, in its batch
    delivery: int  # 1 when it is first sent
    # Both are percent-encoded, so that their bytes need not be UTF-8.
    path: str  # what the user named
    below: str  # where in that folder the document was found; empty if it is no folder
    pages: str
    layout: bool
    options: dict[str, str] = field(default_factory=dict)  # as they would be typed
    takes_pieces: bool = False

    def check(self) -> None:
        try:
            ranges.parse(self.pages)
        except ConfigError:
            raise Violation("it has a wrong page range") from None


@dataclass(frozen=True, kw_only=True)
class Piece:
    """A stretch of a note that is too long for one message."""

    offset: int
    total: int
    data: bytes


@dataclass(frozen=True, kw_only=True)
class Note:
    """A worker's word on a job.

    running:     it is being read; repeated every BEAT_SECONDS, or with each piece of a long note
    done:        here is the result
    returned:    the worker gives it up, through no fault of the document
    redelivered: the broker handed it out a second time, and this copy was not run
    """

    kind: Literal["running", "done", "returned", "redelivered"]
    number: int
    delivery: int
    trouble: str | None = None  # for the batch's user
    result: Result | None = None
    readers: str | None = None  # with a result: changes with the worker's image and its settings
    piece: Piece | None = None

    def check(self) -> None:
        if (self.kind == "done") != (self.result is not None):
            raise Violation("it has a wrong result")
        if result := self.result:
            _check_file(result, len(result.text))
            for index, child in enumerate(result.children):
                placed = 0 <= child.start <= child.end <= len(result.text)
                held = child.parent is None or 0 <= child.parent < index
                if not placed or not held or child.status == "error":
                    raise Violation("it has a wrong child")
                _check_file(child, child.end)


def _check_file(file: Result | Child, end: int) -> None:
    if file.reason not in _REASONS[file.status]:
        raise Violation("it has a wrong reason")
    if not all(0 <= page.start <= page.end <= end for page in file.pages):
        raise Violation("it has a wrong page")


def _is_clean(value: object) -> bool:
    """No text that a terminal would obey, and no negative number."""
    if isinstance(value, dict):
        return all(map(_is_clean, (*value, *value.values())))
    if isinstance(value, list | tuple):
        return all(map(_is_clean, value))
    if isinstance(value, str):
        return not _NOT_CLEAN.search(value)
    return not isinstance(value, int | float) or value >= 0


MessageT = TypeVar("MessageT", Job, Note)


def quote_path(path: str) -> str:
    return quote(os.fsencode(path))


def unquote_path(quoted: str) -> str:
    return os.fsdecode(unquote_to_bytes(quoted))


def encode(message: Job | Note) -> bytes:
    return msgspec.json.encode(message)


def in_pieces(note: Note) -> Iterator[bytes]:
    """The note as messages that any broker takes."""
    whole = encode(note)
    if len(whole) <= PIECE_SIZE:
        yield whole
        return
    carrier = Note(kind="running", number=note.number, delivery=note.delivery)
    for offset in range(0, len(whole), PIECE_SIZE):
        piece = Piece(offset=offset, total=len(whole), data=whole[offset : offset + PIECE_SIZE])
        yield encode(replace(carrier, piece=piece))


def decode(kind: type[MessageT], untrusted: bytes | bytearray | str) -> MessageT:
    """Raises Violation. Unknown keys are dropped: a later release may add some."""
    try:
        message = msgspec.json.decode(untrusted, type=kind)
    except msgspec.ValidationError as error:
        raise Violation(f"it has a wrong form: {str(error)[:200]!a}") from None
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        raise Violation("it is not JSON") from None
    if not _is_clean(msgspec.to_builtins(message, builtin_types=[bytes])):
        raise Violation("it has a control character or a negative number")
    message.check()
    return message
