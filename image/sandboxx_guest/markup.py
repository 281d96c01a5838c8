"""XML behind its guards: no document type declaration, no nesting past MAX_DEPTH."""

import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from lxml import etree

from sandboxx_guest.errors import Refusal

MAX_DEPTH = 256  # libxml2 enforces this very limit

Element = etree._Element


def too_deep() -> Refusal:
    return Refusal("unsafe", f"its XML is nested more than {MAX_DEPTH} deep")


class _RootReached(Exception):
    pass


class _Prolog:
    def doctype(self, *_: object) -> None:
        raise Refusal("unsafe", "its XML has a document type declaration")

    def start(self, *_: object) -> None:
        raise _RootReached

    def close(self) -> None:
        pass


def refuse_doctype(data: bytes) -> None:
    """Look at what stands before the root element, in whatever encoding it is."""
    parser = etree.XMLParser(target=_Prolog(), resolve_entities=False)  # type: ignore[call-overload]
    try:
        for start in range(0, len(data), 1024):
            parser.feed(data[start : start + 1024])
    except (_RootReached, etree.XMLSyntaxError):
        pass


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
