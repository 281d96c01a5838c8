"""The blocks of an HTML tree, in the order in which a person reads them."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from sandboxx_guest.output import styling
from sandboxx_guest.output.blocks import Block, Cell, Inline, Link, Paragraph, Row, Table, flattened
from sandboxx_guest.output.numbering import ListCounter
from sandboxx_guest.readers.common.numerals import format_number
from sandboxx_guest.readers.plain.lines import indent_step, tab_indented
from sandboxx_guest.shared import marks
from sandboxx_guest.shared.errors import Refusal

MAX_DEPTH = 5000  # old pages leave a <font> open on each line

Role = Literal["body", "heading", "item", "code", "quote", "caption"]

NO_TEXT = {
    *("head", "title", "script", "style", "template", "iframe", "noembed", "noframes", "datalist"),
    *("rp", "annotation", "annotation-xml", "xml", "metadata", "-comment"),
}
_ROLES: dict[str, tuple[Role, int]] = {
    **{f"h{level}": ("heading", level) for level in range(1, 7)},
    **dict.fromkeys(("pre", "xmp", "listing", "plaintext"), ("code", 0)),
    **dict.fromkeys(("caption", "figcaption"), ("caption", 0)),
    "blockquote": ("quote", 0),
}
_BLOCKS = {
    *("address", "article", "aside", "body", "center", "dd", "details", "dialog", "div", "dl"),
    *("dt", "fieldset", "footer", "form", "header", "hr", "legend", "li", "main", "menu", "nav"),
    *("ol", "option", "p", "section", "summary", "table", "td", "text", "textarea", "th", "tr"),
    *("ul", *_ROLES),
}
_STYLES: dict[str, Callable[[str], str]] = {
    "sup": styling.raised,
    "sub": styling.lowered,
    **dict.fromkeys(("s", "del", "strike"), styling.struck),
    "rt": "({})".format,
    "button": " {} ".format,
}
_NUMERALS = {"a": "lowerLetter", "A": "upperLetter", "i": "lowerRoman", "I": "upperRoman"}
_SHOWN_INPUTS = (None, "text", "email", "number", "date", "tel", "url", "search", "submit")
# What only a table that lays out a page holds.
_PAGE_CONTENT = (
    "table table, td h1, td h2, td h3, td pre, td > p:nth-of-type(5), td > br:nth-of-type(8)"
)
_MOST_SPANNED_COLUMNS = 512  # the places that spans cover cost time in each row
_MOST_SPANNED_ROWS = 65_534  # as in a browser
_BREAKS_TO_BLANKS = str.maketrans("\n\r\t\f\xa0", "     ")


def too_deep() -> Refusal:
    return Refusal("unsafe", f"its HTML is nested more than {MAX_DEPTH:,} deep")


def _number(value: str | None) -> int | None:
    found = re.match(r"\s*(-?[0-9]{1,9})", value) if value else None
    return int(found[1]) if found else None


@dataclass
class _List:
    kind: str | None  # HTML's `type`; none for bullets
    first: int
    counter: ListCounter

    def next_label(self, value: int | None) -> str:
        if self.kind is None:
            return "•"
        number = self.counter.count(0, lambda _: self.first, start=value)[0]
        return f"{format_number(number, _NUMERALS.get(self.kind, 'decimal'))}."


class _Context(NamedTuple):
    """What an element passes on to those inside it."""

    role: Role = "body"
    level: int = 0
    target: str = ""
    listing: _List | None = None
    list_depth: int = -1


class _Flow:
    """Walks with a stack of its own, since pages nest deeper than Python does."""

    def __init__(self, layout_tables: set[int]) -> None:
        self._layout_tables = layout_tables
        self._parts: list[Inline] = []
        self._label = ""
        self._ended = 0  # how many paragraphs have

    def blocks(self, root: LexborNode) -> Iterator[Block]:
        stack: list[tuple[LexborNode, str, _Context, int, int]] = []
        context, node = _Context(), root.first_child
        while node is not None or stack:
            if node is None:
                node, tag, outer, ended, start = stack.pop()
                if tag in _BLOCKS:
                    yield from self._end_paragraph(context)
                    self._label = "" if tag == "li" else self._label
                elif tag in _STYLES and ended == self._ended:
                    self._restyle(start, _STYLES[tag])
                context = outer
            elif (tag := node.tag or "") == "-text":
                self._add(node.text_content or "", context)
            elif tag == "br":
                self._parts.append("\n")
            elif tag in ("img", "input"):
                self._add(_stand_in(node), context)
            elif tag == "table" and node.mem_id not in self._layout_tables:
                yield from self._end_paragraph(context)
                yield from self._table(node)
            elif tag not in NO_TEXT:
                if tag in _BLOCKS:
                    yield from self._end_paragraph(context)
                if len(stack) == MAX_DEPTH:
                    raise too_deep()
                stack.append((node, tag, context, self._ended, len(self._parts)))
                context, node = self._inside(node, tag, context), node.first_child
                continue
            node = node.next
        yield from self._end_paragraph(context)

    def _inside(self, node: LexborNode, tag: str, context: _Context) -> _Context:
        if tag in _ROLES:
            return context._replace(role=_ROLES[tag][0], level=_ROLES[tag][1])
        if tag == "a":
            target = (node.attrs.get("href") or "").strip()
            return context._replace(target="" if target.startswith("#") else target)
        if tag in ("ul", "ol", "menu"):
            kind = node.attrs.get("type") or "1" if tag == "ol" else None
            first = _number(node.attrs.get("start"))
            listing = _List(kind, 1 if first is None else first, ListCounter())
            return context._replace(listing=listing, list_depth=context.list_depth + 1)
        if tag == "li":
            value = _number(node.attrs.get("value"))
            self._label = context.listing.next_label(value) if context.listing else "•"
            return context._replace(role="item", level=max(context.list_depth, 0))
        return context

    def _add(self, text: str, context: _Context) -> None:
        if context.role != "code":
            text = text.translate(_BREAKS_TO_BLANKS)
        if not context.target or context.role == "code" or not text.strip():
            self._parts.append(text)
        elif (
            self._parts
            and isinstance(last := self._parts[-1], Link)
            and last.target == context.target
        ):
            self._parts[-1] = Link(last.text + text, last.target)
        else:
            self._parts.append(Link(text, context.target))

    def _restyle(self, start: int, style: Callable[[str], str]) -> None:
        parts = self._parts[start:]
        text = style("".join(part if isinstance(part, str) else part[0] for part in parts))
        link = next((part for part in parts if isinstance(part, Link)), None)
        self._parts[start:] = [Link(text, link.target) if link else text]

    def _end_paragraph(self, context: _Context) -> Iterator[Paragraph]:
        self._ended += 1
        if not (parts := self._parts):
            return
        self._parts = []
        texts = [part for part in parts if isinstance(part, str)]
        content: str | list[Inline] = parts
        if len(texts) == len(parts):
            if not (content := "".join(texts).rstrip().lstrip("\n")):
                return
            if context.role == "code":
                content = tab_indented(content, indent_step(content))
        label, self._label = self._label, ""
        role = "body" if context.role == "item" and not label else context.role
        yield Paragraph(content, role, context.level, label)

    def _table(self, table: LexborNode) -> Iterator[Block]:
        for child in table.iter():
            if child.tag == "caption":
                yield Paragraph(flattened(_Flow(self._layout_tables).blocks(child)), "caption")
        yield Table(self._grid(table))

    def _grid(self, table: LexborNode) -> Iterator[Row]:
        covered: dict[int, int] = {}  # the last row that a cell from above reaches, by column
        for number, cells in enumerate(_rows(table)):
            row: list[str | Cell] = []
            for cell in cells:
                while covered.get(len(row), -1) >= number:
                    row.append("")
                columns, rows = _spans(cell) if len(row) < _MOST_SPANNED_COLUMNS else (1, 1)
                content = self._content(cell)
                if rows > 1:
                    covered |= dict.fromkeys(range(len(row), len(row) + columns), number + rows - 1)
                is_plain = isinstance(content, str) and columns == rows == 1
                row.append(str(content) if is_plain else Cell(content, columns, rows))
                row += [""] * (columns - 1)
            yield row

    def _content(self, cell: LexborNode) -> str | list[Inline]:
        if (only := cell.first_child) is None:
            return ""
        if only.next is None and only.is_text_node:
            return (only.text_content or "").translate(_BREAKS_TO_BLANKS)
        parts = flattened(_Flow(self._layout_tables).blocks(cell))
        texts = [part for part in parts if isinstance(part, str)]
        return "".join(texts) if len(texts) == len(parts) else parts


def _spans(cell: LexborNode) -> tuple[int, int]:
    if not (attributes := cell.attributes):
        return 1, 1
    columns, rows = (_number(attributes.get(name)) or 1 for name in ("colspan", "rowspan"))
    return min(max(columns, 1), marks.MAX_SPAN), min(max(rows, 1), _MOST_SPANNED_ROWS)


def _stand_in(node: LexborNode) -> str:
    """The words that stand for a picture, or that a form's field holds."""
    attributes = node.attributes
    if node.tag == "img":
        text = attributes.get("alt")
    elif attributes.get("type") == "checkbox":
        text = "☒" if "checked" in attributes else "☐"
    else:
        text = attributes.get("value") if attributes.get("type") in _SHOWN_INPUTS else None
    return f" {text} " if text else ""


def _rows(table: LexborNode) -> Iterator[list[LexborNode]]:
    for section in table.iter():
        for row in section.iter() if section.tag in ("thead", "tbody", "tfoot") else ():
            if row.tag == "tr":
                yield [cell for cell in row.iter() if cell.tag in ("td", "th")]


def _layout_tables(tree: LexborHTMLParser) -> set[int]:
    """Tables that only place things, as in most mail. Their cells are read as blocks."""
    if not (tables := tree.css("table")):
        return set()
    found = {
        table.mem_id
        for table in tables
        if table.attrs.get("role") == "presentation" or all(len(row) < 2 for row in _rows(table))
    }
    for content in tree.css(_PAGE_CONTENT):
        table = content.parent
        while table is not None and table.tag != "table":
            table = table.parent
        if table is not None and (content.tag == "table" or not _has_header(table)):
            found.add(table.mem_id)
    return found


def _has_header(table: LexborNode) -> bool:
    return any(cell.tag == "th" for cell in next(_rows(table), ()))


def blocks(tree: LexborHTMLParser) -> Iterator[Block]:
    if tree.root is not None:
        yield from _Flow(_layout_tables(tree)).blocks(tree.root)
