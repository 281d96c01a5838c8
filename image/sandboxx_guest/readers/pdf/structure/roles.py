"""What each paragraph is: a heading, an item of a list, a caption, code or body text."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, groupby, pairwise
from typing import NamedTuple

from sandboxx_guest.output.blocks import Block, Paragraph
from sandboxx_guest.readers.pdf.structure.line import Joiner, Line, is_unspaced
from sandboxx_guest.readers.pdf.structure.paragraphs import CAPTION, LIST_LABEL, leaves_room

_CREDIT = re.compile(r"(?i)(?:sources?|notes?|quelle)\s?:")
_SECTION = re.compile(r"(?:(\d{1,2}(?:\.\d{1,2})*)\.?|[A-Z](?:\.\d+)+\.?|[IVX]+\.|[A-Z]\.) +(?=\w)")
_DIVISION = re.compile(
    r"(?i)(?:chapter|part|appendix|kapitel|chapitre|cap[ií]tulo) \w{1,5}\.?|\d{1,2}"
)
_DATE = re.compile(
    r"(?i)(?:\d\d?\.? )?(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\w*\.? (?:\d\d?, )?\d{4}"
)
_STOCK_TITLE = re.compile(
    r"(?i)(?:table of )?contents|abstract|introduction|conclusions?|references|bibliography"
    r"|acknowledge?ments|preface|foreword"
)
_WORD = re.compile(r"[^\W\d_]{3}")
_LEADER = re.compile(r"(?:\. ?){4}|……")  # in a table of contents
_FORMULA_OR_ADDRESS = re.compile(r"[=<>≤≥@]|https?:|www\.")
_GAP = Paragraph("")


class Body(NamedTuple):
    """The type in which most of a page is set."""

    size: float
    font: str
    colour: int
    bold: bool
    italic: bool
    fixed_pitch: bool


def body_of(lines: list[Line]) -> Body:
    styles: Counter[tuple[float, str, int, bool, bool, bool]] = Counter()
    for line in lines:
        style = line.size, line.font, line.colour, line.bold, line.italic, line.fixed_pitch
        styles[style] += len(line.text) // 4 + 1 if line.fixed_pitch else len(line.text)
    sizes: Counter[float] = Counter()
    for style, count in styles.items():
        sizes[style[0]] += count
    # Footnotes and tables may outweigh the text that they belong to.
    most = max(sizes.values())
    long_lines = Counter(
        line.size for line in lines if len(line.text) > 45 and not line.fixed_pitch
    )
    size = max(s for s, n in sizes.items() if n == most or (4 * n > most and long_lines[s] > 3))
    return Body(*max((style for style in styles if style[0] == size), key=styles.__getitem__))


def blocks_of(
    paragraphs: list[list[Line]], marginal: set[Line], body: Body, joiner: Joiner
) -> Iterator[Block]:
    """An empty line parts them, but not the items of a list."""
    indents: list[float] = []
    paragraphs = paragraphs if body.fixed_pitch else _with_listings(paragraphs)
    for index, lines in enumerate(paragraphs):
        first = lines[0]
        before = paragraphs[index - 1] if index else None
        after = paragraphs[index + 1] if index + 1 < len(paragraphs) else None
        block: Block
        if first.table:
            block = first.table
        elif _is_code(lines) and not body.fixed_pitch:
            block = Paragraph("\n".join(line.text for line in lines), "code")
        elif CAPTION.match(first.text) and (len(lines) < 4 or first.size < body.size):
            block = Paragraph(joiner.content(lines), "caption")
        elif first not in marginal and _is_heading(lines, before, after, body):
            block = Paragraph(joiner.content(lines, " "), "heading", _level(first, body))
        elif label := LIST_LABEL.match(first.text):
            yield from [_GAP] * (not indents)
            while indents and indents[-1] > first.left - 0.5 * first.size:
                indents.pop()
            indents.append(first.left)
            mark = "•" if "\ue000" <= label[0] < "\uf900" else label[0].strip()
            content = joiner.content(lines, " ", skip=label.end())
            yield Paragraph(content, "item", len(indents) - 1, mark)
            continue
        else:
            block = Paragraph(joiner.content(lines), "wrapped" if _is_wrapped(lines) else "body")
        indents.clear()
        yield _GAP
        yield block


def _is_code(lines: list[Line]) -> bool:
    return all(
        line.fixed_pitch and not line.links and not is_unspaced(line.text[0]) for line in lines
    )


def _with_listings(paragraphs: list[list[Line]]) -> list[list[Line]]:
    """An empty line does not end a listing."""
    result: list[list[Line]] = []
    for is_code, group in groupby(paragraphs, _is_code):
        parts = list(group)
        result += [list(chain(*parts))] if is_code else parts
    return result


def _is_wrapped(lines: list[Line]) -> bool:
    """An address or a poem is not."""
    lines = [line for line in lines[:4] if line.left < lines[0].right]  # those of one column
    margin = max((line.right for line in lines), default=0)
    broken = sum(
        leaves_room(a, b, margin) or a.spread or (len(a.text) < 30 and not b.text[0].islower())
        for a, b in pairwise(lines)
    )
    return 2 * broken < len(lines) - 1


def _level(line: Line, body: Body) -> int:
    """By this page alone, so that it is the same whichever pages are read."""
    if (section := _SECTION.match(line.text)) and section[1]:
        return min(2 + section[1].count("."), 6)
    ratio = line.size / body.size
    return 1 if ratio >= 1.6 else 2 if ratio >= 1.2 else 3


def _is_heading(
    lines: list[Line], before: list[Line] | None, after: list[Line] | None, body: Body
) -> bool:
    first = lines[0]
    ratio = first.size / body.size
    if len(lines) > (4 if ratio > 1.3 else 2) or ratio < 0.88:
        return False
    text = " ".join(line.text for line in lines)
    label = LIST_LABEL.match(text)
    below = after[0] if after else None
    if _DIVISION.fullmatch(text) and below:  # the number above a chapter's title
        return ratio > 1.3 or not text.isdigit()
    if _STOCK_TITLE.fullmatch(text) and text[0].isupper() and below:
        return True
    if text[-1].isdigit() and any(_LEADER.search(near[0].text) for near in (before, after) if near):
        return False
    if _DATE.fullmatch(text) or (
        below
        and not below.table
        and below.size > 1.4 * first.size
        and below.base > first.base
        and len(below.text) > 10
    ):
        return False  # what stands above larger type only announces it
    has_word = (
        _WORD.search(text) or sum(letter >= "\u2e80" and letter.isalpha() for letter in text) > 1
    )
    if len(text) > 200 or not has_word or (label and label[1]):
        return False
    if (
        _LEADER.search(text)
        or _FORMULA_OR_ADDRESS.search(text)
        or _CREDIT.match(text)
        or text[-1] in ",;"
    ):
        return False
    if first.spread and not (_SECTION.match(text) and not text[-1].isdigit()):
        return False
    if ratio < 1.15 and ": " in text and text[-1].isdigit():  # a label and its value
        return False
    if text[0].islower() and ratio < 1.5:
        return False
    words = len(text.split())
    is_sentence = text[-1] == "." and words > 8
    if ratio >= 1.15:
        return not is_sentence or ratio > 1.5
    if not (after and below) or is_sentence or words > 16:
        return False
    if before and CAPTION.match(before[0].text) and len(before[0].text) < 14:
        return False  # the caption's title
    heads_text = below.size > 0.85 * body.size and (
        len(below.text) > 30 or bool(below.table) or len(after) > 1 or below.bold
    )
    if all(line.bold for line in lines) and not body.bold:
        return heads_text or text.isupper() or bool(LIST_LABEL.match(below.text))
    space_above = (first.base - before[-1].base) / first.size if before else 9
    if not heads_text or text[-1] in ".:" or 0 < space_above < 1.6:
        return False
    differs = (first.font != body.font) + (first.colour != body.colour) + (ratio > 1.05)
    section = _SECTION.match(text)
    if section and not label:
        return (
            bool(differs)
            or text.isupper()
            or ("." in section[0] and words < 10 and not text[-1].isdigit() and len(after) > 1)
        )
    if text.isupper() and len(text) > 5 and not below.text.isupper():
        return True
    return (
        differs >= 1 + first.italic
        and words < 10
        and len(after) > 1
        and not first.links
        and not first.fixed_pitch
    )
