"""Content in another format that Word merges into a docx on opening it (w:altChunk)."""

import email
import email.policy
import re
from collections.abc import Iterator

from lxml import etree

from sandboxx_guest.containers.markup import Element
from sandboxx_guest.readers.word.text import cell_text

_UNSEEN = {"head", "script", "style"}
_BLOCK = re.compile(r"p|div|h\d|li|d[td]|tr|br|hr|pre|table|caption|blockquote|section|article")
_BLANKS = re.compile(r"[ \t\r\n]+")


def _pieces(element: Element, verbatim: bool = False) -> Iterator[str]:
    def running(text: str | None) -> str:
        return text or "" if verbatim else _BLANKS.sub(" ", text or "")

    verbatim = verbatim or element.tag == "pre"
    yield running(element.text)
    for child in element:
        if child.tag in ("td", "th"):
            yield cell_text(["".join(_pieces(child))]) + "\t"
        elif _BLOCK.fullmatch(str(child.tag)):
            yield from ("\n", *_pieces(child, verbatim), "\n")
        elif child.tag not in _UNSEEN:
            yield from _pieces(child, verbatim)
        yield running(child.tail)


def html_lines(data: bytes, encoding: str | None = None) -> Iterator[str]:
    # HTML's document type declares no entities, and the HTML parser loads nothing.
    parser = etree.HTMLParser(encoding=encoding, remove_comments=True, remove_pis=True)
    root = etree.fromstring(data, parser)
    if root is not None:
        yield from filter(str.strip, "".join(_pieces(root)).split("\n"))


def mhtml_lines(data: bytes) -> Iterator[str]:
    for part in email.message_from_bytes(data, policy=email.policy.default).walk():
        content = part.get_payload(decode=True)
        if part.get_content_type() == "text/html" and isinstance(content, bytes):
            yield from html_lines(content, part.get_content_charset())
