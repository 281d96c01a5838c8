"""Work on a line letter by letter: where its spans must be cut, and which letters must go."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from sandboxx_guest.readers.pdf.printed import Letter, Span
from sandboxx_guest.readers.pdf.structure.line import median

# TeX draws these apart from their letters.
ACCENTS = dict(
    zip(
        "`´ˆ˜¯˘˙¨˚˝ˇ¸˛",
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327\u0328",
        strict=True,
    )
)
LETTER_SPACED = re.compile(r"(?<!\S)\w \w \w(?!\S)")
_LONE_LETTERS = re.compile(r"(?<!\S)\S(?: +\S(?!\S)){2,}")
_FILLERS = " _.…"
_SAME_PLACE = 0.15  # ems
_WIDEST_TRACKING = 0.7


class Stretch(NamedTuple):
    """Of a line, from left to right."""

    start: float
    end: float
    target: str = ""


class Cuts(NamedTuple):
    walls: Sequence[float] = ()  # a rule or the edge of a form's field stands there
    links: Sequence[Stretch] = ()
    strikes: Sequence[Stretch] = ()


Seen = dict[tuple[str, int], list[tuple[float, float]]]


def recut(
    spans: list[Span], letters: list[Letter], cuts: Cuts, seen: Seen | None
) -> Iterator[list[Span]]:
    """The pieces of a level line. With `seen`, a letter that was already drawn there is dropped."""
    row = []
    owners = ((span, text) for span in spans for text in span.get("letters") or span["text"])
    for letter, (span, text) in zip(letters, owners, strict=True):
        letter["span"], letter["c"] = span, text
        if seen is None or text == " " or _is_new(letter, seen):
            row.append(letter)
    for piece in _pieces(_untracked(_with_accents(row)), cuts.walls):
        yield list(_spans(piece, cuts))


def _is_new(letter: Letter, seen: Seen) -> bool:
    (x, y), size = letter["origin"], letter["span"]["size"]
    reach = min(_SAME_PLACE * size, 0.6 * (letter["bbox"][2] - letter["bbox"][0]))
    column = int(x / (size or 1))
    near = (place for step in (-1, 0, 1) for place in seen.get((letter["c"], column + step), ()))
    if any(abs(x - a) < reach and abs(y - b) < _SAME_PLACE * size for a, b in near):
        return False
    places = seen.setdefault((letter["c"], column), [])
    places[:] = [*places[-7:], (x, y)]
    return True


def _middle(letter: Letter) -> float:
    return float(letter["bbox"][0] + letter["bbox"][2]) / 2


def _with_accents(row: list[Letter]) -> list[Letter]:
    for index in [index for index, letter in enumerate(row) if letter["c"] in ACCENTS]:
        accent = row[index]
        for base in row[index + 1 : index + 2] + row[max(index - 1, 0) : index]:
            text = unicodedata.normalize("NFC", base["c"].replace("ı", "i") + ACCENTS[accent["c"]])
            is_stacked = abs(_middle(base) - _middle(accent)) < 0.2 * base["span"]["size"]
            if is_stacked and base["c"].isalpha() and len(text) == 1:
                base["c"], accent["c"] = text, ""
                break
    return [letter for letter in row if letter["c"]]


def _untracked(row: list[Letter]) -> list[Letter]:
    """Drop the blanks that MuPDF puts between letters that are merely set wide."""
    dropped = set()
    for found in _LONE_LETTERS.finditer("".join(x["c"][0] for x in row)):
        gaps = {
            index: (row[index + 1]["bbox"][0] - row[index - 1]["bbox"][2])
            / (row[index]["span"]["size"] or 1)
            for index in range(found.start() + 1, found.end() - 1)
            if row[index]["synthetic"]
        }
        letters = found[0].replace(" ", "")
        is_word = sum(map(str.isalpha, letters)) > 0.6 * len(letters)
        if len(gaps) > 1 and is_word and (tracking := median(gaps.values())) < _WIDEST_TRACKING:
            dropped |= {index for index, gap in gaps.items() if gap < tracking + 0.12}
    return [letter for index, letter in enumerate(row) if index not in dropped]


def _pieces(row: list[Letter], walls: Sequence[float]) -> Iterator[list[Letter]]:
    """Cut at a wall, unless a word runs across it, and where blanks pad a column."""
    start = blanks = 0
    for index, (before, letter) in enumerate(pairwise(row), 1):
        blanks = blanks + 1 if before["c"] == " " else 0
        wide = (
            blanks > 1
            and letter["bbox"][0] - row[index - blanks]["bbox"][0] > letter["span"]["size"]
        )
        if (wide and letter["c"] != " ") or (
            walls
            and (before["c"] in _FILLERS or letter["c"] in _FILLERS)
            and any(_middle(before) < wall <= _middle(letter) for wall in walls)
        ):
            yield row[start:index]
            start = index
    yield row[start:]


def _spans(piece: list[Letter], cuts: Cuts) -> Iterator[Span]:
    def kind(letter: Letter) -> tuple[int, str, bool]:
        if not (cuts.links or cuts.strikes):
            return id(letter["span"]), "", False
        x = _middle(letter)
        target = next((link.target for link in cuts.links if link.start <= x <= link.end), "")
        return id(letter["span"]), target, any(start <= x <= end for start, end, _ in cuts.strikes)

    solid = [index for index, letter in enumerate(piece) if letter["c"] != " "]
    for (_, target, is_struck), group in groupby(
        piece[solid[0] : solid[-1] + 1] if solid else (), kind
    ):
        letters = list(group)
        span, first, last = letters[0]["span"], letters[0], letters[-1]
        yield span | {
            "text": "".join(letter["c"] for letter in letters),
            "origin": first["origin"],
            "bbox": (*first["bbox"][:2], *last["bbox"][2:]),
            "link": target,
            "struck": is_struck,
        }
