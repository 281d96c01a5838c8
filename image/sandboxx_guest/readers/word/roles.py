"""What a paragraph is, by its outline level and the name of its style."""

import re
from collections.abc import Iterable
from typing import Literal, NamedTuple

MAX_ANCESTORS = 32  # of a style
_OUTLINE_LEVELS = range(9)  # the next one stands for body text


class Role(NamedTuple):
    name: Literal["body", "heading", "item", "code", "quote", "caption"] = "body"
    level: int = 0


BODY_TEXT = Role()

# Files give Word's own styles their English names. The others are LibreOffice's and pandoc's.
_NAMED = {
    "title": Role("heading", 1),
    **dict.fromkeys(("caption", "tablecaption", "imagecaption"), Role("caption")),
    **dict.fromkeys(("quote", "intensequote", "blocktext", "blockquote"), Role("quote")),
    **dict.fromkeys(("quotations", "blockquotation"), Role("quote")),
    **dict.fromkeys(("htmlpreformatted", "preformattedtext", "macro", "macrotext"), Role("code")),
    **dict.fromkeys(("code", "sourcecode", "codeblock"), Role("code")),
}
_LEVELLED = re.compile(r"(heading|listbullet|listnumber)([1-9])")


def _named(name: str) -> Role | None:
    name = name.partition(",")[0].lower().replace(" ", "")  # aliases follow a comma
    if found := _LEVELLED.fullmatch(name):
        # "List Bullet 2" is the first level of a list of its own, which only its indent nests.
        level = int(found[2])
        return Role("heading", level) if found[1] == "heading" else Role("body", level - 1)
    return _NAMED.get(name)


def outlined(role: Role, outline_level: int | None) -> Role:
    if outline_level is None:
        return role
    if outline_level in _OUTLINE_LEVELS:
        return Role("heading", outline_level + 1)
    return BODY_TEXT if role.name == "heading" else role


def of_style(lineage: Iterable[tuple[str, int | None]]) -> Role:
    """For the name and the outline level of a style, and then of each of its ancestors."""
    role = BODY_TEXT
    for name, outline_level in reversed(list(lineage)):
        named = _named(name)
        role = (
            named if named and named.name == "heading" else outlined(named or role, outline_level)
        )
    return role
