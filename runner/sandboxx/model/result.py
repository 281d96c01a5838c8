"""The result of reading one document, and its JSON form."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

Status = Literal["ok", "unreadable", "failed", "error"]

SCHEMA = 1
FAILURES = ("oom", "timeout", "crash")
REFUSALS = ("unsupported", "corrupt", "encrypted", "too_large", "unsafe")
_SLICE = 1 << 18


@dataclass(frozen=True, slots=True, kw_only=True)
class Page:
    """A PDF page, a slide or a sheet. Its text is `result.text[start:end]`."""

    number: int
    label: str | None
    start: int
    end: int
    reader: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Notice:
    """A warning: something is missing from the text, or may be."""

    code: str
    message: str
    pages: tuple[int, ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class Attempt:
    """One run of one reader. `outcome` is "ok" or a reason."""

    reader: str | None
    outcome: str
    seconds: float
    cpu_seconds: float | None
    peak_memory: int | None


@dataclass(frozen=True, slots=True, kw_only=True)
class Active:
    """Something that would run or reach out if a person opened the file."""

    kind: str
    detail: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Child:
    """A file inside the document. Its text is `result.text[start:end]`.

    `parent` is the index of the child that holds it. `name` is untrusted text, and never a path.
    """

    name: str | None
    parent: int | None
    size: int
    sha256: str | None
    format: str | None
    status: Status
    reason: str | None
    message: str | None
    start: int
    end: int
    page_count: int | None
    pages: tuple[Page, ...] = field(default=(), repr=False)
    metadata: dict[str, str] = field(default_factory=dict, hash=False)
    active: tuple[Active, ...] = ()
    warnings: tuple[Notice, ...] = ()
    attempts: tuple[Attempt, ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class Result:
    """What came of one document. A bad document is a result too: look at `status` first."""

    file: str | None = None
    sha256: str | None = None
    status: Status
    reason: str | None = None
    message: str | None = None
    engine: str | None = None
    format: str | None = None
    page_count: int | None = None
    text: str = field(default="", repr=False)
    truncated: bool = False
    cached: bool = False
    pages: tuple[Page, ...] = field(default=(), repr=False)
    warnings: tuple[Notice, ...] = ()
    attempts: tuple[Attempt, ...] = ()
    metadata: dict[str, str] = field(default_factory=dict, hash=False)
    active: tuple[Active, ...] = ()
    children: tuple[Child, ...] = field(default=(), repr=False)
    _locked: bool = field(default=False, repr=False, compare=False)  # it takes a password

    @property
    def retryable(self) -> bool:
        return self.status == "failed"

    def to_dict(self) -> dict[str, Any]:
        """What `sandboxx extract --json` prints."""
        return {key: _plain(value) for key, value in _fields(self).items()}


def _plain(value: Any) -> Any:
    if isinstance(value, tuple):
        return [_plain(item) for item in value]
    if isinstance(value, Page | Notice | Attempt | Active | Child):
        return {name: _plain(getattr(value, name)) for name in value.__slots__}
    return dict(value) if isinstance(value, dict) else value


def _fields(result: Result) -> dict[str, Any]:
    names = [name for name in result.__slots__ if not name.startswith("_")]
    names.insert(names.index("engine"), "retryable")
    return {"schema": SCHEMA} | {name: getattr(result, name) for name in names}


def json_pieces(result: Result) -> Iterator[str]:
    """`to_dict` as one line of JSON, in pieces, so that a long result is never held twice.

    Only the text, which is clean, keeps its letters unescaped.
    """
    for index, (key, value) in enumerate(_fields(result).items()):
        yield f'{", " if index else "{"}"{key}": '
        if key == "text":
            yield '"'
            yield from (json.dumps(piece, ensure_ascii=False)[1:-1] for piece in slices(value))
            yield '"'
        elif isinstance(value, tuple):
            yield "["
            yield from (", " * bool(n) + json.dumps(_plain(item)) for n, item in enumerate(value))
            yield "]"
        else:
            yield json.dumps(value)
    yield "}\n"


def slices(text: str) -> Iterator[str]:
    return (text[start : start + _SLICE] for start in range(0, len(text), _SLICE))


def text_pieces(result: Result) -> Iterator[str]:
    """The text as a file holds it: with a last newline, unless it is empty."""
    yield from slices(result.text)
    if result.text:
        yield "\n"
