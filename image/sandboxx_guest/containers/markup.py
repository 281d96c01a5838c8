"""XML behind its guards: no document type declaration, no nesting past MAX_DEPTH."""

import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from lxml import etree

from sandboxx_guest.shared.errors import Refusal

MAX_DEPTH = 256  # libxml2 enforces this very limit
_DOCTYPE = "!DOCTYPE"

Element = etree._Element


def too_deep() -> Refusal:
    return Refusal("unsafe", f"its XML is nested more than {MAX_DEPTH} deep")


class _Reached(Exception):
    """Ends the look at a prolog, with the root element's tag or _DOCTYPE."""


class _Prolog:
    def doctype(self, *_: object) -> None:
        raise _Reached(_DOCTYPE)

    def start(self, tag: str, *_: object) -> None:
        raise _Reached(tag)

    def close(self) -> None:
        pass


def root_name(data: bytes) -> str:
    """The root element's local name, from the start of a part in whatever encoding it is.

    It is "!DOCTYPE" if a declaration comes first, and empty if this is no XML.
    """
    parser = etree.XMLParser(target=_Prolog(), resolve_entities=False)  # type: ignore[call-overload]
    try:
        for start in range(0, len(data), 1024):
            parser.feed(data[start : start + 1024])
    except _Reached as reached:
        return str(reached).rpartition("}")[2]
    except etree.XMLSyntaxError:
        pass
    return ""


def refuse_doctype(data: bytes) -> None:
    if root_name(data) == _DOCTYPE:
        raise Refusal("unsafe", "its XML has a document type declaration")


@contextmanager
def _depth_guard() -> Iterator[None]:
    try:
        yield
    except etree.XMLSyntaxError as error:
        if "Excessive depth" in str(error):
            raise too_deep() from None
        raise


def parse(data: bytes) -> Element:
    """The whole tree, for a part of modest size."""
    refuse_doctype(data)
    parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
    with _depth_guard():
        return etree.fromstring(data, parser)


def stream(data: bytes, tags: Sequence[str]) -> Iterator[Element]:
    """Each element with one of these tags, as it ends. The caller clears what it is done with."""
    refuse_doctype(data)
    events = etree.iterparse(
        io.BytesIO(data), tag=tags, resolve_entities=False, remove_comments=True, remove_pis=True
    )
    with _depth_guard():
        for _, element in events:
            yield element
