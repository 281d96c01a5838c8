"""Where a run of lines breaks into paragraphs."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from sandboxx_guest.readers.pdf.structure.line import BULLETS, Line, is_unspaced

LIST_LABEL = re.compile(
    rf"([{BULLETS}\uf020-\uf0ff]) ?(?=\S)"
    r"|([-–*☐☒☑]|\(?(?:\d{1,3}|[a-zA-Z]|[ivx]{1,4})\)|(?:\d{1,3}|[a-z]|[ivx]{1,4})\.) +(?=\S)"
)
CAPTION = re.compile(
    r"(?i)(?:fig(?:ure|ura)?|tab(?:le|elle|leau|la)?|abb(?:ildung)?|chart|diagram|graph|exhibit|plate"
    r"|photo|image|map|listing|рис(?:унок)?|таблица|[図表图])\.? ?(?:[a-z]?[.-]?\d|[ivx]+\b|:)"
)
_NARROWEST_PROSE = 9
_SINGLE_SPACING = 1.25
_SENTENCE_ENDS = ".!?:。"


def is_prose(lines: list[Line]) -> bool:
    """Its lines fill their column, and sentences run on from one to the next."""
    if len(lines) < 3:
        return False
    widths = sorted((line.right - line.left) / line.size for line in lines)
    measure = widths[len(widths) * 3 // 4]
    full = sum(width > 0.8 * measure for width in widths)
    running = sum(line.text[0].isalpha() and not line.text[0].isupper() for line in lines)
    wordy = sum(" " in line.text or is_unspaced(line.text[0]) for line in lines)
    return measure > _NARROWEST_PROSE and 2 * min(full, wordy, 2 * running) >= len(lines)


def usual_leading(runs: list[list[Line]]) -> float:
    """From baseline to baseline, where a sentence runs on."""
    steps = Counter(
        round(20 * (b.base - a.base) / a.size)
        for run in runs
        for a, b in pairwise(run)
        if len(a.text) > 30 and a.text[-1] not in _SENTENCE_ENDS and not b.text[:1].isupper()
    )
    usual = [step for step in steps if 18 <= step <= 52]
    return max(usual, key=steps.__getitem__) / 20 if usual else _SINGLE_SPACING


def paragraphs(runs: list[list[Line]], leading: float) -> Iterator[list[Line]]:
    """One may go on in the next column."""
    paragraph: list[Line] = []
    for run in runs:
        margin = max(line.right for line in run)
        if paragraph and not _goes_on(paragraph[-1], run[0]):
            yield paragraph
            paragraph = []
        paragraph.append(run[0])
        for before, line in pairwise(run):
            if _starts_paragraph(paragraph, before, line, leading, margin):
                yield paragraph
                paragraph = []
            paragraph.append(line)
    if paragraph:
        yield paragraph


def _goes_on(before: Line, line: Line) -> bool:
    is_open = len(before.text) > 20 and before.text[-1] not in _SENTENCE_ENDS
    return is_open and line.text[:1].islower() and before.size == line.size


def leaves_room(line: Line, following: Line, margin: float) -> bool:
    """Whether the next line's first word would have fitted, so that the break is the author's."""
    text = following.text
    word = 2 if is_unspaced(text[0]) else len(text.partition(" ")[0]) + 1
    return margin - line.right > word * (following.right - following.left) / len(text) + line.size


def _starts_paragraph(
    paragraph: list[Line], before: Line, line: Line, leading: float, margin: float
) -> bool:
    if before.table or line.table:
        return True
    size = line.size
    step = (line.base - before.base) / size
    if step > max(leading * 1.15, 1.45) + 0.05 or abs(before.size - size) > 0.09 * size:
        return True
    first = line.text[0]
    runs_on = first.islower() and before.text[-1] not in _SENTENCE_ENDS
    if before.bold != line.bold and not runs_on:
        return True
    if before.fixed_pitch != line.fixed_pitch:
        return before.text[-1] in _SENTENCE_ENDS or leaves_room(before, line, margin)
    if (label := LIST_LABEL.match(line.text)) and (
        label[1]
        or before.text[-1] in _SENTENCE_ENDS + ";"
        or LIST_LABEL.match(paragraph[0].text)
        or leaves_room(before, line, margin)
    ):
        return True
    if runs_on or line.fixed_pitch:
        return False
    if step > leading * 1.2 + 0.05 and len(paragraph) > 1:
        return step > 1.15 * (before.base - paragraph[-2].base) / size
    if len(before.text) > 40:  # the paragraph may be narrower than its column
        margin = max(line.right, *(other.right for other in paragraph[-3:]))
    if before.font != line.font or before.colour != line.colour:
        return leaves_room(before, line, margin)
    indent = (line.left - before.left) / size
    is_centred = abs(line.left + line.right - before.left - before.right) < size
    if abs(indent) < 0.7 or (is_centred and indent):
        return (
            before.text[-1] in ".!?。" and len(paragraph) > 1 and leaves_room(before, line, margin)
        )
    if len(paragraph) == 1:  # a first line is indented, or hangs
        return leaves_room(before, line, margin)
    return True
