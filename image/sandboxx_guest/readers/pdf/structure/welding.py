"""Put together the pieces in which a line was drawn."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from sandboxx_guest.readers.pdf.structure.line import BULLETS, Line, joined, rows_of

_NARROWEST_CELL_GAP = 0.33
_WORD_GAP = 0.55
_WIDE_WORD_GAP = 1.0  # between pieces that were drawn one after the other
_JUSTIFIED_GAP = 4.0
_NARROW_COLUMN = 25
_LABEL_GAP = 4.0
_LABEL = re.compile(
    rf"[{BULLETS}☐☒☑\uf020-\uf0ff]|\(?(?:\d{{1,2}}|[a-zA-Z]|[ivx]{{1,4}})[.)]|\[\d+\]"
)
_DIGIT = re.compile(r"\d")


def welded(lines: list[Line], *, has_code: bool) -> list[Line]:
    """`has_code` if type of a fixed pitch is an exception on the page."""
    rows = rows_of(_with_justified(list(_with_initials(lines))))
    starts = Counter(
        round(2 * b.left)
        for row in rows
        for a, b in pairwise(row)
        if b.left - a.right > 0.8 * a.size
    )
    tab_stops = {x for x, count in starts.items() if count > 1}
    result: list[Line] = []
    for row in rows:
        if len(row) == 1 or (has_code and all(line.fixed_pitch for line in row)):
            result.append(joined(row))
        else:
            result += map(joined, _stretches(row, tab_stops))
    return result


def _with_justified(lines: list[Line]) -> Iterator[Line]:
    """Words that together fill the measure of a narrow column are one of its lines."""
    drawn: list[list[Line]] = []
    for before, line in zip([None, *lines], lines, strict=False):
        if before and line.base == before.base and line.left > before.left:
            drawn[-1].append(line)
        else:
            drawn.append([line])
    for index, words in enumerate(drawn):
        first, last = words[0], words[-1]
        if (
            first is not last
            and last.right - first.left < _NARROW_COLUMN * first.size
            and not any(word.text.count(" ") > 1 or _DIGIT.search(word.text) for word in words)
            and any(
                other is not words
                and (len(other) == 1 or _runs_on(words))
                and abs(other[0].left - first.left) + abs(other[-1].right - last.right)
                < 0.4 * first.size
                for other in drawn[max(index - 3, 0) : index + 4]
            )
        ):
            yield joined(words).but(spread=False)
        else:
            yield from words


def _runs_on(words: list[Line]) -> bool:
    return all(b.text[0].islower() or a.text[-1] in ".,;?!" for a, b in pairwise(words))


def _with_initials(lines: list[Line]) -> Iterator[Line]:
    """A drop cap is the first letter of the line that is drawn next."""
    initial = None
    for line, following in zip(lines, [*lines[1:], None], strict=False):
        if initial:
            links = [(start + 1, end + 1, target) for start, end, target in line.links]
            line = line.but(text=initial.text + line.text, left=initial.left, links=links)
            initial = None
        elif len(line.text) == 1 and following and _is_initial(line, following):
            initial = line
            continue
        yield line


def _is_initial(letter: Line, line: Line) -> bool:
    return (
        letter.text.isupper()
        and line.text[:1].isalpha()
        and letter.size > 1.8 * line.size
        and letter.top < line.base < letter.base - 0.5 * line.size
        and abs(line.left - letter.right) < line.size
    )


def _stretches(row: list[Line], tab_stops: set[int]) -> Iterator[list[Line]]:
    gaps = [(b.left - a.right) / min(a.size, b.size) for a, b in pairwise(row)]
    stretch = [row[0]]
    for index, gap in enumerate(gaps):
        before, line = row[index], row[index + 1]
        in_turn = 0 < line.order - before.order <= 1
        is_cell = line.is_apart or (gap < _WIDE_WORD_GAP and round(2 * line.left) in tab_stops)
        if (
            gap < (_NARROWEST_CELL_GAP if is_cell else _WORD_GAP)
            or (in_turn and not is_cell and gap < _JUSTIFIED_GAP and _is_word_gap(row, gaps, index))
            or (gap < _LABEL_GAP and len(stretch) == 1 and _is_label(before, line))
        ):
            stretch.append(line)
        else:
            yield stretch
            stretch = [line]
    yield stretch


def _is_label(label: Line, line: Line) -> bool:
    return bool(_LABEL.fullmatch(label.text)) and not _LABEL.fullmatch(line.text)


def _is_word_gap(row: list[Line], gaps: list[float], index: int) -> bool:
    """Justifying a line widens all its spaces alike. A table's gaps go by its cells' widths."""
    before, after, gap = row[index].text, row[index + 1].text, gaps[index]
    runs_on = after[0].islower() and not before[-1].isdigit()
    if gap < _WIDE_WORD_GAP and (runs_on or before[-1] in ".,;:?!"):
        return True
    if " " in before + after or (_DIGIT.search(before) and _DIGIT.search(after)):
        return False
    start = max(index - 1, 0)
    beside = gaps[start:index] + gaps[index + 1 : index + 2]
    in_lower_case = any(line.text[0].islower() for line in row[start : index + 3])
    return in_lower_case and any(abs(other - gap) < 0.02 for other in beside)
