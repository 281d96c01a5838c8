"""From MuPDF's lines of spans to the lines that the structure is found in."""

import math
import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

from sandboxx_guest.output.styling import lowered, raised, struck
from sandboxx_guest.readers.pdf.cutting import ACCENTS, LETTER_SPACED, Cuts, Seen, Stretch, recut
from sandboxx_guest.readers.pdf.printed import Printed, RawLine, Span
from sandboxx_guest.readers.pdf.spelling import respelled, unnamed_ligatures
from sandboxx_guest.readers.pdf.structure.line import Box, Line, LinkSpan, is_unspaced
from sandboxx_guest.readers.pdf.structure.ruled import Rule, Rules

PageLink = tuple[Box, str]
Lines = dict[int, list[Line]]  # by the angle at which they run, clockwise in degrees

_ITALIC, _FIXED_PITCH, _BOLD = 2, 8, 16
_BOLD_NAME = re.compile(r"(?i)bold|black|heavy|demi|-medi\b|medi(?:ital)?$|cmbx|sfbx|[-.,]bd?$")
_ACCENT = re.compile(f"[{''.join(ACCENTS)}]")
_SLANT = 6  # degrees. The text layer of a scan is as askew as the scan
_MOST_WORK = 300_000  # rules and links held against lines


def angle_of(dx: float, dy: float) -> int:
    angle = math.degrees(math.atan2(dy, dx))
    square = 90 * round(angle / 90)
    return (square if abs(angle - square) < _SLANT else round(angle)) % 360


def turned(box: Box, angle: int) -> Box:
    """As it is seen when text at that angle is upright."""
    if not angle:
        return box
    cos, sin = math.cos(math.radians(angle)), math.sin(math.radians(angle))
    corners = [(x, y) for x in box[::2] for y in box[1::2]]
    xs, ys = [x * cos + y * sin for x, y in corners], [y * cos - x * sin for x, y in corners]
    return min(xs), min(ys), max(xs), max(ys)


def overlaps(one: Box, other: Box) -> bool:
    return one[0] <= other[2] and other[0] <= one[2] and one[1] <= other[3] and other[1] <= one[3]


def is_bold(font: str) -> bool:
    return bool(_BOLD_NAME.search(font))


class LineMaker:
    """`rules` and `links` cut level lines. Lines that lie off the `page` are left out."""

    def __init__(
        self, printed: Printed, page: Box, rules: Rules, links: Sequence[PageLink]
    ) -> None:
        self._printed = printed
        self._page = page
        self._shown = [
            line for line in printed.lines if line["spans"] and overlaps(line["bbox"], page)
        ]
        self._rules = rules = Rules(rules.across, sorted([*rules.down, *_tab_stops(self._shown)]))
        self._heights = [rule.at for rule in rules.across]
        self._walls = [rule.at for rule in rules.down]
        self._links = links
        self._work = _MOST_WORK
        self._faces: dict[str, tuple[bool, ...]] = {}

    def lines(self) -> Lines:
        self._name_ligatures()
        found: Lines = defaultdict(list)
        shown = self._shown
        doubled, seen = _overprinted(shown), Seen()
        order = 0
        for index, raw in enumerate(shown):
            angle = 0 if raw["dir"] == (1, 0) else angle_of(*raw["dir"])
            for spans in self._pieces(raw, angle, seen if index in doubled else None):
                for place, part in enumerate(_at_gaps(spans) if len(spans) > 2 else (spans,)):
                    if line := self._line(part, angle):
                        line.order = order = order + 1
                        line.is_apart = place > 0
                        found[angle].append(line)
        if 0 in found:
            _stand_up_columns(found)
        return {angle: _once(lines) for angle, lines in found.items() if lines}

    def _name_ligatures(self) -> None:
        spans = [span for line in self._printed.lines for span in line["spans"]]
        unnamed = [span for span in spans if "\ufffd" in span["text"]]
        count = sum(span["text"].count("\ufffd") for span in unnamed)
        if not count or 4 * count > sum(len(span["text"]) for span in spans):
            return
        if len(names := unnamed_ligatures(self._printed.draw)) == count:
            letters = iter(names)
            for span in unnamed:
                span["letters"] = [next(letters) if c == "\ufffd" else c for c in span["text"]]
                span["text"] = "".join(span["letters"])

    def _pieces(self, raw: RawLine, angle: int, seen: Seen | None) -> Iterator[list[Span]]:
        spans = raw["spans"]
        text = spans[0]["text"] if len(spans) == 1 else "".join(span["text"] for span in spans)
        has_more = self._links or self._heights or self._walls
        cuts = self._cuts(raw) if has_more and not angle and self._work > 0 else None
        if not (cuts or seen is not None or _needs_letters(text.rstrip(" "))):
            yield spans
        elif not text.isspace():
            letters = self._printed.letters(raw)
            for letter in letters if angle else ():
                letter["bbox"] = turned(letter["bbox"], angle)
            for piece in recut(spans, letters, cuts or Cuts(), seen):
                for span in piece if angle else ():
                    span["bbox"] = turned(span["bbox"], 360 - angle)
                yield piece

    def _cuts(self, raw: RawLine) -> Cuts | None:
        left, _, right, _ = raw["bbox"]
        base, size = raw["spans"][0]["origin"][1], raw["spans"][0]["size"]
        middle = base - 0.3 * size
        down = self._rules.down[
            bisect(self._walls, left + size / 2) : bisect(self._walls, right - size / 2)
        ]
        through = self._rules.across[
            bisect(self._heights, base - 0.45 * size) : bisect(self._heights, base - 0.17 * size)
        ]
        self._work -= len(down) + len(through) + len(self._links)
        cuts = Cuts(
            [rule.at for rule in down if rule.start < middle < rule.end],
            [
                Stretch(x0, x1, target)
                for (x0, y0, x1, y1), target in self._links
                if y0 <= middle <= y1 and x0 < right and left < x1
            ],
            [Stretch(*rule[1:]) for rule in through if _strikes(rule, left, right, size)],
        )
        return cuts if any(cuts) else None

    def _line(self, spans: list[Span], angle: int) -> Line | None:
        if len(spans) > 1:
            spans = _trimmed(spans)
        if not spans:
            return None
        links: Sequence[LinkSpan] = ()
        main, last = spans[0], spans[-1]
        if main is last and "link" not in main:
            text = main["text"].strip()
            text = text if text.isascii() else respelled(text, main["font"]).strip()
        else:
            main = _main(spans)
            text, links = _styled(spans, main, angle)
        if not text:
            return None
        left, right, base = spans[0]["bbox"][0], last["bbox"][2], main["origin"][1]
        if angle:
            left, right = turned(spans[0]["bbox"], angle)[0], turned(last["bbox"], angle)[2]
            base = _base(main, angle)
        size = round(main["size"], 1) or 0.1
        if last["text"][-1] == " ":
            right -= 0.25 * size
        if len(spans) == 1 and right - left > 2 * size * len(last["text"]):
            size = 2 * (right - left) / len(last["text"])  # a Type 3 font has units of its own
        line = Line(text, left, right if right > left else left, base, size)
        line.font, line.colour, line.links = main["font"], main["color"], links
        face = self._faces.get(line.font) or self._face(main)
        if len(spans) > 1 and any(face):
            worded = [self._face(s) for s in spans if any(map(str.isalpha, s["text"]))]
            face = tuple(map(all, zip(face, *worded, strict=True)))
        line.bold, line.italic, line.fixed_pitch = face
        return line

    def _face(self, span: Span) -> tuple[bool, ...]:
        """Whether it is bold, italic and of fixed pitch."""
        if (font := span["font"]) not in self._faces:
            flags = span["flags"]
            bold = bool(flags & _BOLD) or is_bold(font)
            self._faces[font] = bold, bool(flags & _ITALIC), bool(flags & _FIXED_PITCH)
        return self._faces[font]


def _needs_letters(text: str) -> bool:
    if text[:1] == " " or "  " in text:
        return True
    if ("`" in text or not text.isascii()) and _ACCENT.search(text):
        return True
    return 4 * text.count(" ") > len(text) and bool(LETTER_SPACED.search(text))


def _strikes(rule: Rule, left: float, right: float, size: float) -> bool:
    """A chart's grid line runs on beyond the label that it crosses."""
    return left - size / 2 < rule.start and rule.end < right + size / 2


def _at_gaps(spans: list[Span]) -> Iterator[list[Span]]:
    return (list(part) for is_gap, part in groupby(spans, lambda s: "is_gap" in s) if not is_gap)


def _trimmed(spans: list[Span]) -> list[Span]:
    solid = [index for index, span in enumerate(spans) if span["text"].strip()]
    return spans[solid[0] : solid[-1] + 1] if solid else []


def _main(spans: list[Span]) -> Span:
    """The longest span, but not an exponent that is longer than its number."""
    longest = max(spans, key=lambda span: len(span["text"].strip()))
    if len(longest["text"]) > 6:
        return longest
    return max(spans, key=lambda span: (span["size"] * bool(span["text"].strip()), span is longest))


def _base(span: Span, angle: int) -> float:
    return turned(span["origin"] * 2, angle)[1]


def _styled(spans: list[Span], main: Span, angle: int) -> tuple[str, list[LinkSpan]]:
    base, size = _base(main, angle), main["size"]

    def style(span: Span) -> tuple[int, bool, str]:
        shift = (base - _base(span, angle)) / (size or 1) if span["size"] < 0.9 * size else 0
        return (shift > 0.15) - (shift < -0.08), span.get("struck", False), span.get("link", "")

    text, links = "", []
    for (shift, is_struck, target), group in groupby(spans, style):
        part = "".join(respelled(span["text"], span["font"]) for span in group)
        part = raised(part) if shift > 0 else lowered(part) if shift else part
        part = struck(part) if is_struck else part
        part = part if text else part.lstrip()
        if target and (core := part.strip()):
            start = len(text) + part.index(core)
            links.append((start, start + len(core), target))
        text += part
    return text.rstrip(), links


def _tab_stops(lines: list[RawLine]) -> Iterator[Rule]:
    """MuPDF joins two cells that nearly touch. Other rows show where the second starts."""
    starts: dict[int, list[Span]] = defaultdict(list)
    for before, line in pairwise(lines):
        span = line["spans"][0]
        x, y = span["origin"]
        if abs(y - before["spans"][0]["origin"][1]) < 1 and before["bbox"][2] < x < 1e6:
            starts[round(2 * x)].append(span)
    for spans in starts.values():
        if len(spans) > 1:
            bases, size = [span["origin"][1] for span in spans], spans[0]["size"]
            yield Rule(
                spans[0]["origin"][0] - 0.1 * size, min(bases) - 5 * size, max(bases) + 5 * size
            )


def _overprinted(lines: list[RawLine]) -> set[int]:
    """Text is drawn twice to look bold. Where that is done word by word, MuPDF's lines overlap."""
    found = set()
    right = base = -math.inf
    left = math.inf
    for index, line in enumerate(lines):
        span = line["spans"][0]
        (x, y), reach = span["origin"], 0.15 * span["size"]
        if abs(y - base) < reach and left - reach < x < right - reach and line["dir"] == (1, 0):
            found |= {index - 1, index}
        left, right, base = x, line["bbox"][2], y
    return found


def _once(lines: list[Line]) -> list[Line]:
    """Without the lines that repeat one in the same place, as a shadow does."""
    if len({line.text for line in lines}) == len(lines):
        return lines
    kept = []
    seen: dict[tuple[str, int], list[Line]] = defaultdict(list)
    for line in lines:
        reach, row = 0.2 * line.size, int(line.base / line.size)
        near = (
            other for step in (-1, 0, 1) for other in seen.get((line.text, row + step), [])[-20:]
        )
        if not any(abs(o.left - line.left) < reach > abs(o.base - line.base) for o in near):
            kept.append(line)
            seen[line.text, row].append(line)
    return kept


def _stand_up_columns(found: Lines) -> None:
    """Chinese and Japanese that run down the page may be placed one upright letter at a time."""
    if sum(len(line.text) == 1 for line in found[0]) < 3:
        return
    stacks: list[list[Line]] = []
    for line in found[0]:
        above = stacks[-1][-1] if stacks else None
        if (
            above
            and len(line.text) == len(above.text) == 1
            and abs(line.left - above.left) < 0.7 * line.size
            and 0.3 < (line.base - above.base) / line.size < 1.5
        ):
            stacks[-1].append(line)
        else:
            stacks.append([line])
    found[0] = []
    for stack in stacks:
        first, text = stack[0], "".join(line.text for line in stack)
        if len(stack) > 2 and 2 * sum(map(is_unspaced, text)) > len(text):
            column = Line(text, first.top, stack[-1].bottom, -first.left, first.size)
            column.order = first.order
            found[90].append(column)
        else:
            found[0] += stack
