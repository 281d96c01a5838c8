"""Text as the terms that the index stores. What this module returns is part of the stored format.

Each character is folded alone, so that a term can be traced back to its place in the text.
"""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Mapping
from itertools import accumulate

# The term for punctuation after an unspaced script, so that 東京 is not found in 東。京.
STOP = "。"

# Scripts that put no space between words, or none before a particle: each letter is a term.
# Thai and Lao, Myanmar, Hangul's initials, Khmer, 々〆〇, kana, Bopomofo, and Han.
UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1100-\u115f\u1780-\u17ff\u3005-\u3007\u3041-\u3096\u309d-\u312f"
    "\u31f0-\u31ff\u3400-\u9fff\ufa0e-\ufa29\U00020000-\U0003ffff"
)
REST_OF_LETTER = "\u1160-\u11ff\u3099\u309a"  # of a Hangul syllable; kana's voicing marks
_TERM = re.compile(rf"([{UNSPACED}][{REST_OF_LETTER}]*)( *\.)?|([^ .{UNSPACED}]+)")
# Accents, Hebrew and Arabic vowel signs, the tatweel, and variation selectors.
_IGNORED = re.compile(
    "[\u0300-\u036f\u0483-\u0489\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7\u0640"
    "\u064b-\u065f\u0670\u1ab0-\u1aff\u1dc0-\u1dff\u20d0-\u20ff\ufe00-\ufe2f\U000e0100-\U000e01ef]"
)
# What Unicode does not decompose. The first is a zero-width space.
_PLAIN = {"\u200b": " ", "æ": "ae", "œ": "oe"} | dict(zip("øłđðħŧı", "olddhti", strict=True))


class Folded(dict[int, str]):
    """A table for `str.translate`. A letter stays, bare and in lower case, and so do the `kept`.

    White space becomes a blank, and all else that shows becomes `other`.
    """

    def __init__(self, kept: Mapping[str, str], other: str) -> None:
        self._plain = {
            "\u02bc": other,
            "\t": other,
            **_PLAIN,
            **kept,
        }  # an apostrophe, a cell's end
        self._kept, self._other = kept, other

    def __missing__(self, code: int) -> str:
        if (character := chr(code)) in self._kept:
            return self.setdefault(code, self._kept[character])
        bare = _IGNORED.sub("", unicodedata.normalize("NFKD", character))
        folded = "".join(map(self._fold, bare.casefold()))
        stands_apart = unicodedata.category(character) in ("So", "Sc", "No")  # ™, ₨, ², ½
        if stands_apart and not unicodedata.decomposition(character).startswith("<sub>"):
            folded = f" {folded} "
        self[code] = folded
        return folded

    def _fold(self, character: str) -> str:
        if character in self._plain:
            return self._plain[character]
        category = unicodedata.category(character)
        if category == "Cf":
            return ""
        return character if category[0] in "LMN" else " " if character.isspace() else self._other


_FOLDED = Folded({}, other=".")


def terms(text: str) -> str:
    """The terms, with a blank between them. None holds ASCII other than letters and digits."""
    found = _TERM.findall(text.translate(_FOLDED))
    joined = " ".join([word or (f"{sign} {STOP}" if stop else sign) for sign, stop, word in found])
    return unicodedata.normalize("NFC", joined)


def spans(text: str) -> list[tuple[int, int]]:
    """The start and the end in the text of each of its terms."""
    pieces = [_FOLDED[ord(character)] for character in text]
    ends = list(accumulate(map(len, pieces)))
    found = []
    for match in _TERM.finditer("".join(pieces)):
        for start, end in match.regs[1:]:
            if start >= 0:  # the end takes in the accents that follow
                last = max(bisect_left(ends, end) + 1, bisect_right(ends, end))
                found.append((bisect_right(ends, start), last))
    return found
