"""A stretch of text on one baseline, and how such stretches are joined."""

import re
from collections.abc import Iterable, Sequence
from operator import attrgetter

from sandboxx_guest.output.blocks import Content, Inline, Link, Table
from sandboxx_guest.output.styling import raised

Box = tuple[float, float, float, float]  # left, top, right, bottom
LinkSpan = tuple[int, int, str]  # start and end in a text, and the target

BULLETS = "•◦▪▫■□●○◆◇♦❖➢➤►▶▸‣⁃∙·✓✔❑❒➔→⮚"
_RIGHT_TO_LEFT = re.compile("[\u05d0-\u08ff]")
_LAST_WORD = re.compile(r"[\w-]*\Z")
_FIRST_WORD = re.compile(r"[\w-]*")
_SUSPENDED = ("and", "or", "und", "oder", "bzw", "en", "of", "och", "og", "eller", "ja")

by_left = attrgetter("left")
by_base = attrgetter("base")
by_order = attrgetter("order")


class Line:
    """Its text reads from `left` to `right`: a page is turned or mirrored to make that so.

    It is no dataclass, for importing those takes longer than reading a small PDF.
    """

    order = 0  # in which it was drawn
    font = ""
    colour = 0
    bold = italic = fixed_pitch = False  # all of it
    links: Sequence[LinkSpan] = ()
    spread = False  # it was joined across a wide gap
    is_apart = False  # it follows a gap that is no blank between words, however narrow
    is_value = False  # of a form's field, and so a word of its own
    table: Table | None = None  # then it stands for that table, and has no text

    def __init__(self, text: str, left: float, right: float, base: float, size: float) -> None:
        self.text = text
        self.left, self.right = left, right
        self.base, self.size = base, size
        self.top, self.bottom = base - 0.7 * size, base + 0.15 * size

    def but(self, **changes: object) -> "Line":
        changed = object.__new__(Line)
        changed.__dict__ = self.__dict__ | changes
        return changed


def standing_for(table: Table, lines: Sequence[Line], box: Box) -> Line:
    left, top, right, bottom = box
    line = Line("", left, right, bottom, lines[0].size)
    return line.but(top=top, bottom=bottom, order=min(map(by_order, lines)), table=table)


def median(values: Iterable[float]) -> float:
    """The lower one of two."""
    ordered = sorted(values)
    return ordered[(len(ordered) - 1) // 2]


def bounds(lines: Sequence[Line]) -> Box:
    return (
        min(line.left for line in lines),
        min(line.top for line in lines),
        max(line.right for line in lines),
        max(line.bottom for line in lines),
    )


def is_unspaced(letter: str) -> bool:
    """Whether it is of a script that puts no blanks between words."""
    return (
        "\u2e80" <= letter < "\ua000"
        or "\uf900" <= letter < "\ufb00"
        or "\uff00" <= letter < "\ufff0"
    )


def reads_right_to_left(text: str) -> bool:
    return not text.isascii() and 2 * len(_RIGHT_TO_LEFT.findall(text)) > sum(
        map(str.isalpha, text)
    )


def rows_of(lines: Iterable[Line]) -> list[list[Line]]:
    """Those that share a baseline, from the top down, and each row from the left."""
    rows: list[list[Line]] = []
    for line in sorted(lines, key=by_base):
        if rows and _is_level_with(rows[-1][0], line):
            rows[-1].append(line)
        else:
            rows.append([line])
    for row in rows:
        if len(row) > 1:
            row.sort(key=by_left)
    return rows


def _is_level_with(upper: Line, lower: Line) -> bool:
    """A note's mark is raised by about half the size of the type that it follows."""
    step = lower.base - upper.base
    is_mark = len(upper.text) < 4 and 0.4 < upper.size / lower.size < 0.9
    is_near = step < 0.7 * lower.size if is_mark else step < 0.5 * min(upper.size, lower.size)
    return is_near and not (upper.table or lower.table)


def joined(row: Sequence[Line]) -> Line:
    """One line of a row's."""
    if len(row) == 1:
        return row[0]
    main = max(row, key=lambda line: len(line.text))
    texts: list[str] = []
    links: list[LinkSpan] = []
    length, spread = 0, False
    for before, line in zip([None, *row], row, strict=False):
        text = line.text
        if (
            line.size < 0.9 * main.size
            and main.base - line.base > 0.2 * main.size
            and not line.links
        ):
            text = raised(text) if len(text) < 8 else text
        if before:
            gap = (line.left - before.right) / main.size
            spread = spread or gap > 3
            if (
                not -0.3 < gap < 0.12
                or before.text[-1] in BULLETS
                or before.is_value
                or line.is_value
            ):
                texts.append(" ")
                length += 1
        links += ((start + length, end + length, target) for start, end, target in line.links)
        texts.append(text)
        length += len(text)
    worded = [line for line in row if any(map(str.isalpha, line.text))] or row
    return main.but(
        text="".join(texts),
        left=row[0].left,
        right=max(line.right for line in row),
        order=min(map(by_order, row)),
        bold=all(line.bold for line in worded),
        italic=all(line.italic for line in worded),
        fixed_pitch=all(line.fixed_pitch for line in row),
        links=links,
        spread=spread or any(line.spread for line in row),
    )


class Joiner:
    """Makes a paragraph's content of its lines, and mends the words that they break."""

    def __init__(self, lines: Sequence[Line]) -> None:
        self._lines = lines
        self._words: set[str] | None = None

    def content(self, lines: Sequence[Line], between: str = "\n", skip: int = 0) -> Content:
        """`skip` leaves out that many characters at the start."""
        texts = [line.text for line in lines]
        ends = [between] * (len(texts) - 1) + [""]
        for index, text in enumerate(texts[:-1]):
            if text[-1] in "-\u00ad\u2010":
                texts[index], ends[index] = self._at_hyphen(text, texts[index + 1], between)
            elif between == " " and is_unspaced(text[-1]) and is_unspaced(texts[index + 1][0]):
                ends[index] = ""
        whole = "".join(map(str.__add__, texts, ends))
        if not any(line.links for line in lines):
            return whole[skip:]
        parts: list[Inline] = []
        done, offset = skip, 0
        for line, text, end in zip(lines, texts, ends, strict=True):
            for first, last, target in line.links:
                first, last = max(offset + first, done), offset + min(last, len(text))
                previous = parts[-1] if parts else None
                if isinstance(previous, Link) and previous.target == target and first - done < 2:
                    parts[-1], done = (
                        Link(previous.text + whole[done:last], target),
                        max(last, done),
                    )
                elif first < last:
                    parts += (whole[done:first], Link(whole[first:last], target))
                    done = last
            offset += len(text) + len(end)
        return [*parts, whole[done:]]

    def _at_hyphen(self, text: str, following: str, between: str) -> tuple[str, str]:
        """The line, without its hyphen if that is the typesetter's, and what follows it."""
        if text[-1] == "\u00ad":
            return text[:-1], ""
        head = _LAST_WORD.search(text[-40:-1])[0]  # type: ignore[index]
        tail = _FIRST_WORD.match(following)[0]  # type: ignore[index]
        if not (head and tail) or tail in _SUSPENDED:  # as in "pre- and post-war"
            return text, between
        is_break = len(head) > 1 and head[-1].islower() and tail[0].islower() and "-" not in head
        if not is_break or "/" in text.rpartition(" ")[2] or self._is_compound(head, tail):
            return text, ""
        return text[:-1], ""

    def _is_compound(self, head: str, tail: str) -> bool:
        """With no dictionary at hand, the page's own spelling decides."""
        if self._words is None:
            page = "\n".join(line.text for line in self._lines).lower().replace("-\n", "\0")
            self._words = {word.strip(".,;:!?()[]\"'“”‘’") for word in page.split()}
        head, tail, words = head.lower(), tail.lower(), self._words
        if head + tail in words:
            return False
        if f"{head}-{tail}" in words:
            return True
        if "-" in tail or head in ("self", "well", "non", "half", "long", "short", "high", "low"):
            return tail not in ("er", "est", "ing", "ly", "ish", "ness")
        return len(head) > 3 < len(tail) and head in words and tail in words
