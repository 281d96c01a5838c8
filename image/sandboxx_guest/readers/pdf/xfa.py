"""The wording and the data of an XFA form."""

from collections.abc import Iterator

from lxml import etree

from sandboxx_guest.containers import markup
from sandboxx_guest.shared.errors import Refusal

_DATA = "{http://www.xfa.org/schema/xfa-data/1.0/}data"
_XHTML = "{http://www.w3.org/1999/xhtml}"


def xfa_lines(xml: bytes, known: set[str], *, wording: bool) -> Iterator[str]:
    """The form's wording, if asked for, and then each value that is not known already."""
    try:
        root = markup.parse(xml.strip())
    except Refusal as refusal:  # the pages are safe to read without it
        raise Refusal("corrupt", str(refusal)) from None
    if wording:
        for content in root.iterfind("{*}template//{*}value/*"):
            if etree.QName(content).localname in ("text", "exData") and (text := _text(content)):
                yield text
    known = {" ".join(value.split()) for value in known}
    waiting = list(root.iter(_DATA))[:1]
    while waiting:
        node = waiting.pop()
        if len(node) and not str(node[0].tag).startswith(_XHTML):
            waiting += reversed(node)
        elif not _is_picture(node) and (value := _text(node)) and value not in known:
            yield f"{etree.QName(node).localname}: {value}"


def _is_picture(node: markup.Element) -> bool:
    return any(str(value).startswith("image/") for value in node.attrib.values())


def _text(node: markup.Element) -> str:
    for paragraph in node.iter(_XHTML + "p", _XHTML + "br"):
        paragraph.tail = " " + (paragraph.tail or "")
    return " ".join("".join(node.itertext()).split())
