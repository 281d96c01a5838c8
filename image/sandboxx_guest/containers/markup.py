"""XML behind its guards: no document type declaration, no nesting past MAX_DEPTH."""

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence

from lxml import etree

from sandboxx_guest.shared.errors import Refusal

MAX_DEPTH = 256  # libxml2 enforces this very limit, unless it is told to take huge documents
_PIECE = 1 << 16
_RESOURCE_LIMIT = 114  # XML_ERR_RESOURCE_LIMIT: nested too deep, or a text that is too long
_IS_TOO_DEEP = etree.XPath(f"boolean({'/*' * (MAX_DEPTH + 1)})")
_IS_LARGE = etree.XPath("boolean(descendant::*[500])")
_DOCTYPE = "!DOCTYPE"
_IDLE_DOCTYPE = re.compile(
    rb"((?:\xef\xbb\xbf)?(?:<\?xml [^<>]*+>)?\s*+)"
    rb"""<!DOCTYPE\s++[\w:.-]++(?:\s++(?:PUBLIC|SYSTEM|"[^"<>]*+"|'[^'<>]*+')){0,3}\s*+>"""
)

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


def _raise_if_out_of_memory(error: etree.XMLSyntaxError) -> None:
    if error.code == etree.ErrorTypes.ERR_NO_MEMORY:
        raise MemoryError from None


def _pieces(data: bytes, size: int) -> Iterator[bytes]:
    return (data[start : start + size] for start in range(0, len(data), size))


def _root_tag(pieces: Iterable[bytes]) -> str:
    parser = etree.XMLParser(target=_Prolog(), resolve_entities=False)  # type: ignore[call-overload]
    try:
        for piece in pieces:
            for small in _pieces(piece, 1024):
                parser.feed(small)
    except _Reached as reached:
        return str(reached)
    except etree.XMLSyntaxError as error:
        _raise_if_out_of_memory(error)
    return ""


def root_name(data: bytes) -> str:
    """The root element's local name, from the start of a part in whatever encoding it is.

    It is "!DOCTYPE" if a declaration comes first, and empty if this is no XML.
    """
    return _root_tag([data]).rpartition("}")[2]


def _has_doctype() -> Refusal:
    return Refusal("unsafe", "its XML has a document type declaration")


def refuse_doctype(data: bytes) -> None:
    if root_name(data) == _DOCTYPE:
        raise _has_doctype()


def without_idle_doctype(data: bytes) -> bytes:
    """Drop a declaration that only names a DTD, which is never fetched, and declares nothing.

    OpenOffice.org wrote one into its manifests, formulas and script libraries.
    """
    found = _IDLE_DOCTYPE.match(data)
    return found[1] + data[found.end() :] if found else data


def parse(data: bytes) -> Element:
    """The whole tree, for a part of modest size. A text may be as long as a picture in base64."""
    refuse_doctype(data)
    parser = etree.XMLParser(
        resolve_entities=False, remove_comments=True, remove_pis=True, huge_tree=True
    )
    try:
        root = etree.fromstring(data, parser)
    except etree.XMLSyntaxError as error:
        _raise_if_out_of_memory(error)
        if error.code == _RESOURCE_LIMIT:
            raise too_deep() from None
        raise
    try:
        if _IS_TOO_DEEP(root):
            raise too_deep()
    except etree.XPathEvalError:  # the path is sound, so there was no room for its nodes
        raise MemoryError from None
    return root


def _joints(element: Element) -> Iterator[tuple[Element, Element]]:
    """Each large element with each of its children, in the document's order."""
    for child in element if _IS_LARGE(element) else ():
        yield element, child
        yield from _joints(child)


def detach(element: Element) -> None:
    """Take it out of its tree, whole, since a reader may still hold it or a part of it.

    lxml's time for that grows with the square of its size, so a large one is moved piece by piece.
    """
    if (parent := element.getparent()) is not None:
        joints = list(_joints(element))
        for holder, child in reversed(joints):
            holder.remove(child)
        parent.remove(element)
        for holder, child in joints:
            holder.append(child)


def empty(element: Element) -> None:
    if _IS_LARGE(element):
        for child in list(element):
            detach(child)
    element.clear(keep_tail=True)


def _keeping(pieces: Iterator[bytes], kept: list[bytes]) -> Iterator[bytes]:
    for piece in pieces:
        kept.append(piece)
        yield piece


def _open_depth(element: Element | None) -> int:
    """How deep the parser was when it stopped."""
    depth = 0
    while element is not None:
        depth, element = depth + 1, next(element.iterchildren(reversed=True), None)
    return depth


def stream(data: bytes | Iterable[bytes], tags: Sequence[str]) -> Iterator[Element]:
    """Each element with one of these tags, as it ends. The caller empties what it is done with."""
    pieces = _pieces(data, _PIECE) if isinstance(data, bytes) else iter(data)
    prolog: list[bytes] = []
    root_tag = _root_tag(_keeping(pieces, prolog))
    if root_tag == _DOCTYPE:
        raise _has_doctype()
    # The root is asked for too, since only the tree can tell which limit stopped the parser.
    root_tags = ["{*}" + root_tag.rpartition("}")[2]] if root_tag else []
    parser = etree.XMLPullParser(
        ("start", "end"),
        tag=[*tags, *root_tags],
        resolve_entities=False,
        remove_comments=True,
        remove_pis=True,
    )
    wants_root = not {root_tag, *root_tags}.isdisjoint(tags)
    root: Element | None = None
    for piece in itertools.chain(prolog, pieces, [None]):
        failure = None
        try:
            parser.close() if piece is None else parser.feed(piece)
        except etree.XMLSyntaxError as error:
            _raise_if_out_of_memory(error)
            if piece is None:  # lxml now reports the elements that were cut off as ended
                raise
            failure = error
        for event, element in parser.read_events():
            if root is None:
                root = element
            if event == "end" and (wants_root or element.tag != root_tag):
                yield element
        if failure:
            is_too_deep = failure.code == _RESOURCE_LIMIT and _open_depth(root) >= MAX_DEPTH
            raise too_deep() if is_too_deep else failure
