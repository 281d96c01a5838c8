"""What an HTML page says of itself, what it would run or load, and whether it hides text."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import date, datetime
from itertools import islice

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from sandboxx_guest.output.writer import Output
from sandboxx_guest.readers.web.flow import NO_TEXT

_META_NAMES = {
    "author": "author",
    "creator": "author",
    "description": "subject",
    "keywords": "keywords",
    "generator": "application",
    "language": "language",
    "title": "title",
}
_META_DATES = {
    "date": "created",
    "created": "created",
    "published_time": "created",
    "modified": "modified",
    "changed": "modified",
    "modified_time": "modified",
}
_ADDRESSES = ("href", "src", "action", "formaction", "data", "to", "values")
_LOADERS = {"iframe": "src", "frame": "src", "embed": "src", "object": "data"}
_SCRIPT_ADDRESS = re.compile(r"(?i)(?:java|vb)script:|data:text/html")
_IGNORED_IN_ADDRESS = dict.fromkeys(range(0x21))
_REMOTE = re.compile(r"(?i)\s*(?:(?!about:|data:|cid:|javascript:)[a-z][\w+.-]*:|//|\\\\)")
_HIDING = re.compile(
    r"(?i)(?<![\w-])(?:display\s*:\s*none|visibility\s*:\s*(?:hidden|collapse)|mso-hide\s*:\s*all"
    r"|color\s*:\s*transparent|opacity\s*:\s*0*\.?0+(?![\d.])"
    r"|font-size\s*:\s*(?:0*\.?0+(?![\d.])|(?:1|0?\.\d+)p[xt])"
    r"|(?:left|top|text-indent|margin-left)\s*:\s*-\d{4}"
    r"|(?:max-)?height\s*:\s*0(?![\d.])(?=[^{}]{0,200}overflow\s*:\s*hidden))"
)
_WHITE = r"\s*(?:white|#fff(?:fff)?\b|rgb\(\s*255\s*,\s*255\s*,\s*255\s*\))"
_WHITE_TEXT = re.compile(rf"(?i)(?<![\w-])color\s*:{_WHITE}")
_COLOURED_GROUND = re.compile(rf"(?i)background(?:-color|-image)?\s*:(?!{_WHITE})")
_NO_RULES = re.compile(
    r"/\*.*?(?:\*/|\Z)|<!--|-->|@media[^{}]*+\{(?>[^{}]*+\{[^{}]*+\})*+", re.DOTALL
)
_MOST_RULES = 100


def moment(text: str) -> date | None:
    with suppress(ValueError):
        return date.fromisoformat(text) if len(text) == 10 else datetime.fromisoformat(text)
    return None


def report_metadata(tree: LexborHTMLParser, out: Output) -> None:
    title = tree.css_first("title:not(svg title)")
    out.metadata(title=title.text() if title else None)
    out.metadata(language=tree.root.attrs.get("lang") if tree.root else None)
    for meta in tree.css("meta[content]"):
        attributes = meta.attributes
        name = attributes.get("name") or attributes.get("property") or ""
        name, content = re.split("[.:]", name.lower())[-1], attributes.get("content") or ""
        if name in _META_NAMES:
            out.metadata(**{_META_NAMES[name]: content})
        elif name in _META_DATES:
            out.metadata(**{_META_DATES[name]: moment(content.strip())})


def report_element(tag: str, attributes: Mapping[str, str | None], out: Output) -> None:
    """For an element of HTML or of SVG."""
    if tag == "script" and not re.search("json|template", attributes.get("type") or ""):
        out.active("javascript", attributes.get("src") or "a script element")
    for name, value in attributes.items():
        if not value:
            continue
        if name.startswith("on") or name == "srcdoc":
            out.active("javascript", f"the attribute {name}")
        elif name.rpartition(":")[2] in _ADDRESSES and _SCRIPT_ADDRESS.match(
            value.translate(_IGNORED_IN_ADDRESS)
        ):
            out.active("javascript", "an address that is a script")
    address = attributes.get(_LOADERS[tag]) if tag in _LOADERS else None
    if tag == "meta" and (attributes.get("http-equiv") or "").lower() == "refresh":
        address = (attributes.get("content") or "").partition("=")[2].strip("'\" ")
    if address and _REMOTE.match(address):
        out.active("external_reference", address)


def report_active(tree: LexborHTMLParser, out: Output) -> None:
    for node in tree.root.traverse() if tree.root else ():
        if node.is_element_node and ((attributes := node.attributes) or node.tag == "script"):
            report_element(node.tag or "", attributes, out)


def _has_words(node: LexborNode) -> bool:
    texts = (inner for inner in node.traverse(include_text=True) if inner.is_text_node)
    return any(
        re.search(r"\w", text.text_content or "") and text.parent and text.parent.tag not in NO_TEXT
        for text in texts
    )


def _is_on_white(node: LexborNode | None) -> bool:
    while node is not None and node.is_element_node:
        attributes = node.attributes
        ground = attributes.get("bgcolor") or attributes.get("background")
        if ground and not re.match(_WHITE, ground, re.IGNORECASE):
            return False
        if _COLOURED_GROUND.search(attributes.get("style") or ""):
            return False
        node = node.parent
    return True


def _hidden_elements(tree: LexborHTMLParser) -> Iterator[LexborNode]:
    sheet = _NO_RULES.sub("", "\n".join(style.text() for style in tree.css("style")))
    has_grounds = _COLOURED_GROUND.search(sheet)  # then white text may well be seen
    for node in tree.css("[hidden], [style], font[color]"):
        attributes = node.attributes
        style = f"{attributes.get('style') or ''};color:{attributes.get('color')}"
        is_white = not has_grounds and _WHITE_TEXT.search(style)
        if "hidden" in attributes or _HIDING.search(style) or (is_white and _is_on_white(node)):
            yield node
    rules = (rule.rpartition("{") for rule in sheet.split("}"))
    hiding = (selector for selector, _, style in rules if _HIDING.search(style))
    for selector in islice(hiding, _MOST_RULES):
        with suppress(SelectolaxError):  # a browser too skips a rule that it cannot parse
            yield from tree.css(selector.rpartition(";")[2].strip())


def hides_text(tree: LexborHTMLParser) -> bool:
    return any(map(_has_words, _hidden_elements(tree)))
