"""What a shape's part on the slide makes of its paragraphs."""

from collections.abc import Sequence
from typing import Literal

from sandboxx_guest.output.blocks import Aside, Block, Inline, Paragraph

Role = Literal["title", "content", "text", "picture", "header", "footer", "date", "number"]
MARGINS = ("header", "date", "footer", "number")


def in_role(role: Role, paragraphs: Sequence[Paragraph]) -> Sequence[Block]:
    if not any(paragraph.content for paragraph in paragraphs):
        return ()
    if role in MARGINS:
        return [Aside("header" if role == "header" else "footer", paragraphs)]
    if role != "title":
        return paragraphs
    parts: list[Inline] = []
    for content, _, _, label in paragraphs:
        if content:
            parts += ["\n" * bool(parts), label and f"{label} "]
            parts += [content] if isinstance(content, str) else content
    return [Paragraph(parts, "heading", 1)]
