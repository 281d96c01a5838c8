"""The place in a file that best shows why it matched."""

import re
import sqlite3
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from sandboxx.index import spellings, words
from sandboxx.index.query import Phrase

_LENGTH = 160
_LEAD = 40  # characters before the first match
_LONGEST_WORD = 30  # a longer one may be cut
_MORE = "…"
_BLANKS = re.compile(r"[\s\x00-\x1f\x7f-\x9f]+")
_SYMBOLS = re.compile(r"\+\+?|[#♯]")


class Snippet(NamedTuple):
    """With a `child` and no page, it shows the child's name."""

    child: int | None = None
    page: int | None = None
    label: str | None = None
    text: str = ""
    highlights: Sequence[tuple[int, int]] = ()


class _Match(NamedTuple):
    start: int
    end: int
    phrase: Phrase


def _occurrences(units: Sequence[str], phrases: Sequence[Phrase]) -> Iterator[tuple[int, Phrase]]:
    """Each unit in which a phrase starts. A unit is a term, or a line of terms."""
    numbers = [number for number, unit in enumerate(units) if unit]
    starts = list(accumulate((len(units[number]) + 1 for number in numbers), initial=0))
    joined = " ".join(("", *filter(None, units), ""))
    for phrase in phrases:
        following = 0
        while (at := joined.find(phrase.needle, starts[following])) >= 0:
            following = bisect_right(starts, at)
            yield numbers[following - 1], phrase


def _places(
    db: sqlite3.Connection, file: int, phrases: Sequence[Phrase]
) -> Iterator[tuple[int, Phrase]]:
    """Each passage in which a phrase starts, spelled as it was typed."""
    (body,) = db.execute("SELECT body FROM words WHERE rowid = ?", (file,)).fetchone()
    query = "SELECT text FROM passages WHERE file = ? AND position IN (?, ?) ORDER BY position"
    for position, phrase in _occurrences(body.split("\n"), phrases):
        if phrase.spellings:
            own, *following = (row[0] for row in db.execute(query, (file, position, position + 1)))
            if phrase.has_blank:
                matches = _matches("\n".join((own, *following)), [phrase])
                is_there = any(match.start < len(own) for match in matches)
            else:
                is_there = phrase.is_spelled_in(spellings.of(own))
            if not is_there:
                continue
        yield position, phrase


def is_in_file(db: sqlite3.Connection, file: int, name: str, phrase: Phrase) -> bool:
    return bool(_matches(name, [phrase]) or next(_places(db, file, [phrase]), None))


def _best_passage(db: sqlite3.Connection, file: int, phrases: Sequence[Phrase]) -> int | None:
    """On the first page that has the most phrases, the first passage that has the most."""
    query = "SELECT child, page FROM passages WHERE file = ? ORDER BY position"
    pages = [tuple(row) for row in db.execute(query, (file,))]
    on_page, in_passage = defaultdict(set), defaultdict(set)
    for position, phrase in _places(db, file, phrases):
        on_page[pages[position]].add(phrase)
        in_passage[position].add(phrase)
    return max(
        in_passage, key=lambda at: (len(on_page[pages[at]]), len(in_passage[at]), -at), default=None
    )


def _matches(text: str, phrases: Sequence[Phrase]) -> list[_Match]:
    spans, matches = words.spans(text), []
    for first, phrase in _occurrences(words.terms(text).split(" "), phrases):
        start, end = spans[first][0], spans[first + phrase.terms.count(" ")][1]
        if phrase.spellings:
            if not phrase.is_spelled_in(spellings.around(text, start, end)):
                continue
            end = symbols.end() if (symbols := _SYMBOLS.match(text, end)) else end
        matches.append(_Match(start, end, phrase))
    return sorted(matches, key=lambda match: match[:2])


def _is_same_page(one: sqlite3.Row, other: sqlite3.Row) -> bool:
    return (one["child"], one["page"]) == (other["child"], other["page"])


def _fullest(matches: Sequence[_Match], start: int, end: int) -> _Match:
    """Of the matches that start in this range, the one after which most phrases fit."""
    starts = [match.start for match in matches]

    def fitting(number: int) -> int:
        stop = bisect_right(starts, starts[number] + _LENGTH - _LEAD)
        return len({match.phrase for match in matches[number:stop]})

    inside = [number for number, at in enumerate(starts) if start <= at < end]
    return matches[max(inside, key=fitting)] if inside else _Match(start, start, Phrase("", False))


def _window(text: str, first: _Match, page_end: int) -> tuple[int, int]:
    """Around a match, from blank to blank where the text has them."""
    start = max(first.start - _LEAD, 0)
    if start and (blank := _BLANKS.search(text, start - 1, first.start)):
        start = blank.end()
    end = start + _LENGTH
    if blank := _BLANKS.search(text, end, end + _LONGEST_WORD):
        end = blank.start()
    return start, max(min(end, page_end), first.end)


def make(db: sqlite3.Connection, file: int, phrases: Sequence[Phrase]) -> Snippet:
    """Empty if only the file's name matched."""
    position = _best_passage(db, file, phrases)
    if position is None:
        return Snippet()
    query = "SELECT * FROM passages WHERE file = ? AND position BETWEEN ? AND ?"
    near = {row["position"]: row for row in db.execute(query, (file, position - 1, position + 1))}
    before, passage, after = (near.get(position + step) for step in (-1, 0, 1))
    assert passage
    text = before["text"][-_LENGTH:] if before and _is_same_page(before, passage) else ""
    passage_start = len(text)
    text += passage["text"]
    passage_end = page_end = len(text)
    if after:
        ahead = after["text"][: 2 * _LENGTH + 2 * max(len(phrase.terms) for phrase in phrases)]
        same_page = _is_same_page(after, passage)
        text += ahead if same_page else f"\n{ahead}"  # a phrase may run on to the next page
        page_end += len(ahead) * same_page

    matches = _matches(text, phrases)
    start, end = _window(text, _fullest(matches, passage_start, passage_end), page_end)
    shown, done = _MORE * bool(start), start
    highlights: list[tuple[int, int]] = []
    for match in matches:
        if match.start >= end or match.end <= done:
            continue
        shown += _BLANKS.sub(" ", text[done : match.start])
        begins = highlights.pop()[0] if highlights and match.start <= done else len(shown)
        shown += _BLANKS.sub(" ", text[max(match.start, done) : min(match.end, end)])
        done = min(match.end, end)
        highlights.append((begins, len(shown)))
    shown += _BLANKS.sub(" ", text[done:end]).rstrip() + _MORE * (end < page_end)
    return Snippet(passage["child"], passage["page"] or None, passage["label"], shown, highlights)
