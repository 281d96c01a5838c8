"""What travels over the broker, as JSON. Others can write there too, so all of it is checked."""

import json
import math
import os
import re
from dataclasses import asdict, dataclass, is_dataclass
from functools import cache
from types import UnionType
from typing import Any, Literal, TypeVar, get_args, get_origin, get_type_hints
from urllib.parse import quote, unquote_to_bytes

from sandboxx.model import ranges
from sandboxx.model.errors import ConfigError, Violation
from sandboxx.model.result import FAILURES, REFUSALS, Result

BEAT_SECONDS = 1  # between a worker's notes that a job is still running

_BATCH = re.compile("[0-9a-f]{32}")
_NOT_CLEAN = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_REASONS = {
    "ok": (None,),
    "unreadable": REFUSALS,
    "failed": FAILURES,
    "error": ("input", "engine"),
}


@dataclass(frozen=True, kw_only=True)
class Job:
    batch: str  # names the mailbox
    number: int  # of the document, in its batch
    delivery: int  # 1 when it is first sent
    # Both are percent-encoded, so that their bytes need not be UTF-8.
    path: str  # what the user named
    below: str  # where in that folder the document was found; empty if it is no folder
    pages: str
    layout: bool

    def check(self) -> None:
        ranges.parse(self.pages)
        if not _BATCH.fullmatch(self.batch):
            raise Violation("it has a wrong batch")


@dataclass(frozen=True, kw_only=True)
class Note:
    """A worker's word on a job.

    running:     it is being read; repeated every BEAT_SECONDS
    done:        here is the result
    returned:    the worker gives it up, through no fault of the document
    redelivered: the broker handed it out a second time, and this copy was not run
    """

    kind: Literal["running", "done", "returned", "redelivered"]
    number: int
    delivery: int
    trouble: str | None = None  # for the batch's user
    result: Result | None = None

    def check(self) -> None:
        if (self.kind == "done") != (self.result is not None):
            raise Violation("it has a wrong result")
        if result := self.result:
            if result.reason not in _REASONS[result.status]:
                raise Violation("it has a wrong reason")
            if not all(0 <= page.start <= page.end <= len(result.text) for page in result.pages):
                raise Violation("it has a wrong page")


MessageT = TypeVar("MessageT", Job, Note)


def quote_path(path: str) -> str:
    return quote(os.fsencode(path))


def unquote_path(quoted: str) -> str:
    return os.fsdecode(unquote_to_bytes(quoted))


def encode(message: Job | Note) -> str:
    return json.dumps(asdict(message), ensure_ascii=False)


def decode(kind: type[MessageT], untrusted: object) -> MessageT:
    """Raises Violation. Unknown keys are dropped: a later release may add some."""
    try:
        if not isinstance(untrusted, str | bytes):
            raise ValueError
        message: MessageT = _checked(kind, json.loads(untrusted), "form")
        message.check()
    except ConfigError:
        raise Violation("it has a wrong page range") from None
    except (ValueError, RecursionError):
        raise Violation("it is not JSON") from None
    return message


@cache
def _fields_of(kind: Any) -> dict[str, Any]:
    return get_type_hints(kind)


def _checked(kind: Any, untrusted: Any, name: str) -> Any:
    """The value as the type that its field is annotated with."""
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is UnionType:  # X | None
        return None if untrusted is None else _checked(arguments[0], untrusted, name)
    if origin is tuple and type(untrusted) is list:
        return tuple(_checked(arguments[0], item, name) for item in untrusted)
    if isinstance(kind, type) and is_dataclass(kind) and type(untrusted) is dict:
        fields = _fields_of(kind).items()
        return kind(**{key: _checked(inner, untrusted.get(key), key) for key, inner in fields})
    if origin is Literal:
        sound = untrusted in arguments
    elif kind is str:
        sound = type(untrusted) is str and not _NOT_CLEAN.search(untrusted)
    elif kind is float:
        sound = type(untrusted) in (int, float) and 0 <= untrusted < math.inf
    else:
        sound = type(untrusted) is kind
    if not sound:
        raise Violation(f"it has a wrong {name}")
    return untrusted
