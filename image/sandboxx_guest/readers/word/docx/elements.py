"""The elements of WordprocessingML by their local names, so that its three dialects read alike."""

import re
from collections.abc import Iterable, Iterator

from sandboxx_guest.containers import markup
from sandboxx_guest.containers.markup import Element

WORD_2003 = "{http://schemas.microsoft.com/office/word/2003/wordml}"
_TRANSITIONAL = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_STRICT = "{http://purl.oclc.org/ooxml/wordprocessingml/main}"
_DIALECTS = (_TRANSITIONAL, _STRICT, WORD_2003)
_INTEGER = re.compile(r"\s*-?\d{1,10}")

BLOCKS = ("p", "tr", "altChunk")
NO_TEXT = {"del", "moveFrom", "pPr", "sdtPr", "sdtEndPr", "tblPr", "trPr", "tcPr", "sectPr"}


class _LocalNames(dict[object, str]):
    """Looking a tag up is several times faster than splitting it."""

    def __missing__(self, tag: object) -> str:
        return self.setdefault(tag, str(tag).rpartition("}")[2])


NAMES = _LocalNames()


def attribute(element: Element | None, name: str = "val") -> str:
    if element is None:
        return ""
    for key, value in element.items():
        if NAMES[key] == name and key.startswith(_DIALECTS):
            return value
    return ""


def integer(element: Element | None, default: int, name: str = "val") -> int:
    found = _INTEGER.match(attribute(element, name))
    return int(found[0]) if found else default


def is_on(element: Element | None) -> bool:
    return element is not None and attribute(element) not in ("0", "false", "off")


def has_flag(element: Element, name: str) -> bool:
    return attribute(element, name) in ("1", "true", "on")


def settings(element: Element, holder: str) -> dict[str, Element]:
    """What an element's w:tcPr, w:trPr or the like holds, by name."""
    for child in element:
        if NAMES[child.tag] == holder:
            return {NAMES[setting.tag]: setting for setting in child}
    return {}


def find(element: Element, names: tuple[str, ...]) -> Iterator[Element]:
    """The outermost elements of these names that have not been deleted."""
    for child in element:
        name = NAMES[child.tag]
        if name in names:
            yield child
        elif name == "AlternateContent":
            yield from next(filter(None, (list(find(branch, names)) for branch in child)), ())
        elif name not in NO_TEXT:
            yield from find(child, names)


def _is_outermost(element: Element) -> bool:
    """Whether a block is part of no other block, and is neither deleted nor a second copy."""
    for ancestor in element.iterancestors():
        name = NAMES[ancestor.tag]
        if name in BLOCKS or name in NO_TEXT:
            return False
        if name in ("Choice", "Fallback") and ancestor.getprevious() is not None:
            return False
    return True


def _is_in_row(cell: Element) -> bool:
    return (row := cell.getparent()) is not None and NAMES[row.tag] == "tr"


def outermost(stream: Iterable[Element]) -> Iterator[Element]:
    """The outermost of a stream's elements. Each is dropped when the next is asked for."""
    holder, is_outermost = None, False
    for element in stream:
        parent = element.getparent()
        if parent is not holder:
            if parent is None or (NAMES[parent.tag] == "tc" and _is_in_row(parent)):
                continue
            holder, is_outermost = parent, _is_outermost(element)
        if is_outermost and parent is not None:
            yield element
            markup.empty(element)
            while (before := element.getprevious()) is not None:
                markup.detach(before)
