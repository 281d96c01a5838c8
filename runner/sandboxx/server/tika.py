"""A result in the words of Apache Tika's server."""

import json
from collections.abc import Iterable, Iterator
from html import escape

from sandboxx import render
from sandboxx.model import ranges
from sandboxx.model.result import Child, Notice, Result
from sandboxx.server.media_types import media_type

Values = dict[str, list[str]]

_PAGED = ("pdf", "pptx", "ppt", "odp", "odg", "tiff")
_MAIL = ("eml", "msg", "tnef")
_METADATA = {
    "title": "dc:title",
    "author": "dc:creator",
    "language": "dc:language",
    "keywords": "meta:keyword",
    "application": "xmp:CreatorTool",
    "created": "dcterms:created",
    "modified": "dcterms:modified",
    "to": "Message-To",
    "cc": "Message-Cc",
}
_CONTENT = "X-TIKA:content"
# Tika 4's names for Tika 3's.
_RENAMED = {
    _CONTENT: "tk:content",
    "resourceName": "tk:resource-name",
    "X-TIKA:Parsed-By": "tk:parsed-by",
    "X-TIKA:EXCEPTION:write_limit_reached": "tk:exception:write-limit-reached",
    "X-TIKA:EXCEPTION:warn": "tk:exception:warn",
}
_SLICE = 1 << 18
_LONGEST_PATH = 1024  # bytes; every child repeats the names of those that hold it


def _warning(notice: Notice) -> str:
    where = f" (pages {ranges.show(ranges.of(notice.pages))})" if notice.pages else ""
    return f"{notice.code}{where}: {notice.message}"


def _values(file: Result | Child, name: str | None, size: int) -> Values:
    known = file.metadata
    readers = [page.reader for page in file.pages] or [a.reader for a in file.attempts if a.reader]
    is_mail = file.format in _MAIL
    subjects = known.get("title" if is_mail else "subject"), known.get("keywords")
    return {
        "Content-Type": [media_type(file.format)],
        "Content-Length": [str(size)],
        "resourceName": [name] if name else [],
        **{theirs: [known[ours]] for ours, theirs in _METADATA.items() if ours in known},
        "dc:subject": list(filter(None, subjects)),
        "Message-From": [known["author"]] if is_mail and "author" in known else [],
        "xmpTPg:NPages": [str(file.page_count)]
        if file.format in _PAGED and file.page_count
        else [],
        "X-TIKA:Parsed-By": list(dict.fromkeys(readers)) or ["sandboxx"],
        "X-TIKA:EXCEPTION:warn": [_warning(notice) for notice in file.warnings if _is_news(notice)],
        "sandboxx:active": [f"{item.kind}: {item.detail}" for item in file.active],
    }


def _is_news(notice: Notice) -> bool:
    return notice.code != "truncated"  # which has a key of its own


def _document_values(result: Result, size: int) -> Values:
    cut = {"X-TIKA:EXCEPTION:write_limit_reached": ["true"] * result.truncated}
    return _values(result, result.file, size) | cut


def _object(values: Values, content: Iterable[str] | None, version: int = 3) -> Iterator[str]:
    """Tika's values are strings: one alone, or several in a list."""
    names = _RENAMED if version == 4 else {}
    plain = {
        names.get(k, k): found if found[1:] else found[0] for k, found in values.items() if found
    }
    if content is None:
        yield json.dumps(plain)
        return
    yield json.dumps(plain).removesuffix("}") + f', "{names.get(_CONTENT, _CONTENT)}": "'
    yield from (json.dumps(piece, ensure_ascii=False)[1:-1] for piece in content)
    yield '"}'


def _content(result: Result, file: Result | Child, start: int, end: int, to: str) -> Iterator[str]:
    if to == "html":
        title = escape(file.metadata.get("title", "")).translate({0xFFFE: None, 0xFFFF: None})
        yield '<html xmlns="http://www.w3.org/1999/xhtml">\n'
        yield f"<head><title>{title}</title></head>\n<body>\n"
    yield from (result.text[at : min(at + _SLICE, end)] for at in range(start, end, _SLICE))
    if to == "html":
        yield "\n</body></html>"


def whole_content(result: Result, to: str) -> Iterator[str]:
    """The document's text with its children's."""
    start, end = 0, len(result.text)
    if to == "html":
        around = render.renderer(to)
        if result.text.startswith(around.opening):
            start, end = len(around.opening), end - len(around.closing)
    return _content(result, result, start, end, to)


def one_object(result: Result, size: int, to: str | None, version: int = 3) -> Iterator[str]:
    """With no `to`, metadata alone."""
    return _object(
        _document_values(result, size), whole_content(result, to) if to else None, version
    )


def array(result: Result, size: int, to: str | None) -> Iterator[str]:
    """The document, and then each child, each with its own text."""
    start, end = (result.pages[0].start, result.pages[-1].end) if result.pages else (0, 0)
    yield "["
    values = _document_values(result, size) | {"X-TIKA:embedded_depth": ["0"]}
    yield from _object(values, _content(result, result, start, end, to) if to else None)
    for index, child in enumerate(result.children):
        names, at = [], index
        while at >= 0:
            holder = result.children[at]
            names.append(holder.name or f"embedded-{at + 1}")
            at = -1 if holder.parent is None else holder.parent
        path = ("/" + "/".join(reversed(names))).encode()[-_LONGEST_PATH:].decode(errors="ignore")
        values = _values(child, child.name, child.size) | {
            "X-TIKA:embedded_resource_path": [path],
            "X-TIKA:embedded_depth": [str(len(names))],
            "X-TIKA:EXCEPTION:embedded_exception": [f"{child.reason}: {child.message}"]
            * bool(child.reason),
        }
        content = _content(result, child, child.start, child.end, to) if to else None
        yield ", "
        yield from _object(values, content)
    yield "]"
